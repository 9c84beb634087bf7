"""Choosing a size, or a criterion's weights, by inner cross-validation."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from math import comb, log, sqrt
from typing import Any

import numpy as np
from scipy.sparse import issparse
from scipy.special import stdtrit

from ..errors import DataWarning, warn
from ..util.progress import progress
from .data import FitData
from .folds import Curve, curve_of, draw_folds
from .numeric import TIE, best
from .parameters import Parameters, is_count
from .rankers.moments import fisher
from .searches.cross_validated import cross_validated
from .searches.search import Columns

Orderer = Callable[[FitData, Parameters], Sequence[int]]

CHANCE_SHUFFLES = 10
# The selection must beat this many repeats of itself on shuffled rows: a test at the 2% level.
MOST_REPEATS = 49
FEWEST_REPEATS = 4
F_TEST_SHUFFLES = 199
# The repeats end early if one more would match the real score with at most this probability.
TAIL_PROBABILITY = 0.001
# Allows for tails heavier than the normal, and for a spread that is itself an estimate.
SAFETY_FACTOR = 1.5


def tune(
    data: FitData, order: Orderer, settings: Sequence[Parameters], sizes: Sequence[int]
) -> tuple[Parameters, Curve]:
    """The best of the settings, and its curve.

    The columns are ordered afresh in each training fold, so the test scores have no selection bias.
    """
    params = settings[0]
    folds = draw_folds(data, params)
    outcomes: list[list[list[Any]]] = [[[] for _ in sizes] for _ in settings]
    total = len(folds) * len(settings)
    with progress("Inner folds", total, show=params.verbose) as advance, warnings.catch_warnings():
        warnings.simplefilter("ignore", DataWarning)
        for number, (train, _) in enumerate(folds):
            training, orders = data.take_rows(train), []
            if training.groups is not None and np.ptp(training.groups) == 0:
                training = replace(training, groups=None)
            for setting, by_size in zip(settings, outcomes, strict=True):
                columns = list(order(training, _for_fold(setting, training)))[: max(sizes)]
                orders.append(columns)
                scorer = cross_validated(data.take_columns(columns), params, folds)
                for size, by_fold in zip(sizes, by_size, strict=True):
                    by_fold.append(scorer.outcome(range(min(size, len(columns))), number))
                advance(1)
    winner = best(np.array([max(map(scorer.mean, by_size)) for by_size in outcomes]))
    subsets = [orders[winner][:size] for size in sizes]
    return settings[winner], curve_of(scorer, sizes, subsets, outcomes[winner])


def _for_fold(params: Parameters, training: FitData) -> Parameters:
    """Parameters for one training fold. Splits that were given for all rows do not apply to it."""
    across_groups = params.across_groups and training.groups is not None
    cv = params.cv if is_count(params.cv, 2) else None
    return replace(params, verbose=False, across_groups=across_groups, cv=cv)


def choose_size(
    data: FitData, params: Parameters, curve: Curve, repeat: Callable[[FitData], Curve]
) -> dict[str, Any]:
    """The smallest size within a standard error of the best, if that beats chance: a `curve_`.

    `repeat` makes the curve anew, selection included, from other data.
    """
    top = best(curve.scores)
    chance, spread = _chance(data, params, curve.subsets[top])
    leads, errors = curve.scores - chance, curve.errors
    z_scores = leads / np.maximum(errors, max(spread, TIE))
    beats_chance = bool(leads[top] > errors[top] + TIE) and (
        _exceeds_union_bound(z_scores, curve.sizes, data.n_columns)
        or _passes_f_test(data, params)
        or _passes_permutation_test(data, params, curve, repeat)
    )
    chosen = curve.sizes[int(np.argmax(leads >= leads[top] - errors[top] - TIE))]
    if not beats_chance:
        chosen = curve.sizes[0]
        warn(
            f"No subset beats chance, so the smallest is returned. The best inner score is "
            f"{curve.scores[top]:.3g} and chance is {chance:.3g}, and choosing among columns "
            "that are unrelated to the target can gain as much."
        )
    return {
        "sizes": list(curve.sizes),
        "scores": curve.scores.tolist(),
        "errors": errors.tolist(),
        "chance": chance,
        "chosen": chosen,
        "beats_chance": beats_chance,
    }


def _shuffles(data: FitData, seed: int) -> Iterator[FitData]:
    """Endless permutations of the feature rows. Targets and groups stay, and so the folds do.

    A group's rows move as a block, so that the null distribution keeps their correlation.
    """
    rng = np.random.default_rng([seed, data.n_rows])
    groups = np.zeros(data.n_rows, dtype=np.intp) if data.groups is None else data.groups
    places = np.argsort(np.argsort(groups, kind="stable"))
    while True:
        donors = np.lexsort((rng.random(data.n_rows), rng.permutation(groups.max() + 1)[groups]))
        yield data.with_features_of(donors[places])


def _chance(data: FitData, params: Parameters, subset: Columns) -> tuple[float, float]:
    """The mean and standard deviation of a subset's score when its rows are permuted."""
    folds, columns = draw_folds(data, params), range(len(subset))
    shuffles = _shuffles(replace(data.take_columns(list(subset)), groups=None), params.random_state)
    scores = [
        cross_validated(replace(shuffled, groups=data.groups), params, folds).score(columns)
        for shuffled in islice(shuffles, CHANCE_SHUFFLES)
    ]
    return float(np.mean(scores)), float(np.std(scores, ddof=1))


def _exceeds_union_bound(z_scores: np.ndarray, sizes: Sequence[int], n_columns: int) -> bool:
    """Whether some size's z-score exceeds a Gaussian union bound over all subsets of that size."""
    bounds = [sqrt(2 * (log(comb(n_columns, size)) - log(TAIL_PROBABILITY))) for size in sizes]
    return bool((z_scores > SAFETY_FACTOR * np.array(bounds)).any())


def _passes_f_test(data: FitData, params: Parameters) -> bool:
    """A permutation test of the F statistics: quick, and more powerful than accuracy."""
    if issparse(data.values):
        return False

    def statistic(rows: FitData) -> float:
        return np.square(fisher(rows, params)).sum()

    real, shuffles = statistic(data), _shuffles(replace(data, table=None), params.random_state)
    return all(statistic(shuffled) < real - TIE for shuffled in islice(shuffles, F_TEST_SHUFFLES))


def _passes_permutation_test(
    data: FitData, params: Parameters, curve: Curve, repeat: Callable[[FitData], Curve]
) -> bool:
    """A permutation test of the whole selection, which accounts for its selection bias."""
    top = best(curve.scores)
    score, null_scores = curve.scores[top], []
    shown = progress("Repeats on shuffled rows", None, show=params.verbose)
    with shown as advance, warnings.catch_warnings():
        warnings.simplefilter("ignore", DataWarning)
        for shuffled in islice(_shuffles(data, params.random_state), MOST_REPEATS):
            null_scores.append(repeat(shuffled).scores.max())
            advance(1)
            if null_scores[-1] >= score - TIE:
                return False
            if (n := len(null_scores)) >= FEWEST_REPEATS:
                t_quantile = stdtrit(n - 1, 1 - TAIL_PROBABILITY)
                prediction_limit = t_quantile * np.std(null_scores, ddof=1) * sqrt(1 + 1 / n)
                if score - np.mean(null_scores) > max(prediction_limit, 2 * curve.errors[top]):
                    break
    return True


def choose_prefix(
    data: FitData, order: Orderer, settings: Sequence[Parameters], largest: int
) -> tuple[Parameters, dict[str, Any]]:
    """For a method that orders the columns: the best setting, and the `curve_` of its size."""
    sizes = range(len(data.keep) or 1, largest + 1)
    params, curve = tune(data, order, settings, sizes)
    quiet = [replace(setting, verbose=False) for setting in settings]

    def repeat(other: FitData) -> Curve:
        return tune(other, order, quiet, sizes)[1]

    return params, choose_size(data, params, curve, repeat)
