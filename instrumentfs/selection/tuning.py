"""Choosing a size, or a criterion's weights, by inner cross-validation."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from math import comb, log, sqrt
from typing import Any

import numpy as np
from scipy.special import stdtrit

from ..common.progress import progress
from ..errors import DataWarning
from .data import FitData, is_sparse
from .folds import Curve, curve_of, draw_folds
from .numeric import TIE, best
from .objectives.cross_validated import cross_validated
from .parameters import Parameters, is_count
from .rankers.moments import fisher
from .searches.search import Columns

Orderer = Callable[[FitData, Parameters], Sequence[int]]

CHANCE_SHUFFLES = 10
# The selection must beat this many repeats of itself on shuffled rows: a test at the 2% level.
MOST_REPEATS = 49
FEWEST_REPEATS = 4
PLAIN_SHUFFLES = 199
# The repeats end early if one more would match the real score with at most this probability.
SURE = 0.001
# Allows for tails heavier than the normal, and for a spread that is itself an estimate.
CAUTION = 1.5


def tune(
    data: FitData, order: Orderer, settings: Sequence[Parameters], sizes: Sequence[int]
) -> tuple[Parameters, Curve]:
    """The best of the settings, and its curve.

    The columns are ordered afresh in each training fold, so the test rows judge them fairly.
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
                judge = cross_validated(data.take_columns(columns), params, folds)
                for size, by_fold in zip(sizes, by_size, strict=True):
                    by_fold.append(judge.outcome(range(min(size, len(columns))), number))
                advance(1)
    winner = best(np.array([max(map(judge.mean, by_size)) for by_size in outcomes]))
    subsets = [orders[winner][:size] for size in sizes]
    return settings[winner], curve_of(judge, sizes, subsets, outcomes[winner])


def _for_fold(params: Parameters, training: FitData) -> Parameters:
    """Folds given for all the rows do not suit some of them."""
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
    beats_chance = bool(leads[top] > errors[top] + TIE) and (
        _is_beyond_luck(leads / np.maximum(errors, max(spread, TIE)), curve.sizes, data.n_columns)
        or _is_plainly_related(data, params)
        or _beats_repeats(data, params, curve, repeat)
    )
    chosen = curve.sizes[int(np.argmax(leads >= leads[top] - errors[top] - TIE))]
    if not beats_chance:
        chosen = curve.sizes[0]
        warnings.warn(
            f"No subset beats chance, so the smallest is returned. The best inner score is "
            f"{curve.scores[top]:.3g} and chance is {chance:.3g}, and choosing among columns "
            "that are unrelated to the target can gain as much.",
            DataWarning,
            stacklevel=2,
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
    """The features move and the targets stay, so the folds keep their balance and their groups.

    The rows of a group move together: their likeness may flatter a score, and must do so here too.
    """
    rng = np.random.default_rng([seed, data.n_rows])
    groups = np.zeros(data.n_rows, dtype=np.intp) if data.groups is None else data.groups
    places = np.argsort(np.argsort(groups, kind="stable"))
    while True:
        donors = np.lexsort((rng.random(data.n_rows), rng.permutation(groups.max() + 1)[groups]))
        yield data.with_features_of(donors[places])


def _chance(data: FitData, params: Parameters, subset: Columns) -> tuple[float, float]:
    """The mean and deviation of a subset's score once it is unrelated to the target."""
    folds, columns = draw_folds(data, params), range(len(subset))
    shuffles = _shuffles(replace(data.take_columns(list(subset)), groups=None), params.random_state)
    scores = [
        cross_validated(replace(shuffled, groups=data.groups), params, folds).score(columns)
        for shuffled in islice(shuffles, CHANCE_SHUFFLES)
    ]
    return float(np.mean(scores)), float(np.std(scores, ddof=1))


def _is_beyond_luck(deviations: np.ndarray, sizes: Sequence[int], n_columns: int) -> bool:
    """Whether some size leads chance by more than the luckiest of all its subsets could."""
    luckiest = [sqrt(2 * (log(comb(n_columns, size)) - log(SURE))) for size in sizes]
    return bool((deviations > CAUTION * np.array(luckiest)).any())


def _is_plainly_related(data: FitData, params: Parameters) -> bool:
    """A permutation test of the F statistics: quick, and keener than an accuracy on weak shifts."""
    if is_sparse(data.values):
        return False

    def strength(rows: FitData) -> float:
        return np.square(fisher(rows, params)).sum()

    real, shuffles = strength(data), _shuffles(replace(data, table=None), params.random_state)
    return all(strength(shuffled) < real - TIE for shuffled in islice(shuffles, PLAIN_SHUFFLES))


def _beats_repeats(
    data: FitData, params: Parameters, curve: Curve, repeat: Callable[[FitData], Curve]
) -> bool:
    """A permutation test of the whole selection, which allows for all that it gains by choosing."""
    top = best(curve.scores)
    score, rivals = curve.scores[top], []
    shown = progress("Repeats on shuffled rows", None, show=params.verbose)
    with shown as advance, warnings.catch_warnings():
        warnings.simplefilter("ignore", DataWarning)
        for shuffled in islice(_shuffles(data, params.random_state), MOST_REPEATS):
            rivals.append(repeat(shuffled).scores.max())
            advance(1)
            if rivals[-1] >= score - TIE:
                return False
            if (n := len(rivals)) >= FEWEST_REPEATS:
                reach = stdtrit(n - 1, 1 - SURE) * np.std(rivals, ddof=1) * sqrt(1 + 1 / n)
                if score - np.mean(rivals) > max(reach, 2 * curve.errors[top]):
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
