"""Rankers built on a fitted model's feature importances."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import bdtr
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from ...errors import warn
from ...util.progress import progress
from ..data import FitData
from ..folds import draw_folds
from ..numeric import Numeric, as_numeric, standardized_target, unit_range
from ..parameters import Parameters
from ..searches.cross_validated import Refitted

TREES = 200
# Boruta and permutation average over many forests, so each may be small.
FEW_TREES = 20
# A regression forest would try every column at every split, at several times the cost.
REGRESSION_COLUMNS = 1 / 3

BORUTA_ROUNDS = 20
BORUTA_DEPTH = 5
BORUTA_ALPHA = 0.05
FEWEST_SHADOWS = 5
SHUFFLES = 3


def tree(data: FitData, params: Parameters) -> np.ndarray:
    """Each column's share of the entropy, or of the variance, that the splits remove."""
    model = (
        DecisionTreeRegressor() if data.is_measured else DecisionTreeClassifier(criterion="entropy")
    )
    return _importances(_scaled(data), data, model.set_params(random_state=params.random_state))


def forest(data: FitData, params: Parameters) -> np.ndarray:
    return _importances(_scaled(data), data, _forest(data, params, TREES))


def boruta(data: FitData, params: Parameters) -> tuple[np.ndarray, np.ndarray]:
    """Kursa and Rudnicki's test of each column against the best of shuffled copies.

    Returns each column's mean importance, plus 1 if it is confirmed, and which are confirmed.
    """
    scaled, rng = _scaled(data), np.random.default_rng([params.random_state, data.n_rows])
    hits, rounds, importance = np.zeros((3, data.n_columns))
    confirmed, undecided = np.zeros(data.n_columns, bool), np.ones(data.n_columns, bool)
    with progress("Boruta, rounds", BORUTA_ROUNDS, show=params.verbose) as advance:
        for count in range(1, BORUTA_ROUNDS + 1):
            active = np.flatnonzero(confirmed | undecided)
            real, shadows = _importances_with_shadows(scaled, active, data, params, rng)
            hits[active] += real > shadows.max()
            importance[active] += real
            rounds[active] += 1
            # Binomial tests against a hit rate of 1/2, Bonferroni-corrected for the rounds so far.
            wins = undecided & (bdtr(count - hits, count, 0.5) <= BORUTA_ALPHA / count)
            losses = bdtr(hits, count, 0.5) <= BORUTA_ALPHA / count
            confirmed |= wins
            undecided &= ~(wins | losses)
            advance(1)
            if not undecided.any():
                break
    if not confirmed.any():
        warn("No column is significantly related to the target: Boruta confirmed none.")
    return confirmed + importance / rounds, confirmed


def _importances_with_shadows(
    scaled: Numeric,
    columns: np.ndarray,
    data: FitData,
    params: Parameters,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """The importances of these columns, and of shuffled copies of them, in one forest."""
    copied = np.resize(columns, max(len(columns), FEWEST_SHADOWS))
    by_column = np.split(scaled.matrix, np.flatnonzero(np.diff(scaled.owners)) + 1, axis=1)
    blocks = [by_column[c] for c in columns] + [rng.permutation(by_column[c]) for c in copied]
    owners = np.repeat(np.arange(len(blocks)), [block.shape[1] for block in blocks])
    # A split tries the square root of the columns, so this many trees try each several times.
    model = _forest(data, params, max(FEW_TREES, int(3 * np.sqrt(len(owners)))))
    model.set_params(max_depth=BORUTA_DEPTH, max_features="sqrt", random_state=rng.integers(2**31))
    importances = _importances(Numeric(np.hstack(blocks), owners), data, model)
    return importances[: len(columns)], importances[len(columns) :]


def permutation(data: FitData, params: Parameters) -> np.ndarray:
    """The fall in the cross-validated score when a column of the held-out rows is shuffled.

    The shuffle draws on all rows, since a held-out group may hold one class and vary little.
    """
    if data.n_rows < 2:
        return np.zeros(data.n_columns)
    if params.estimator is None:
        params = replace(params, estimator=_forest(data, replace(params, n_jobs=1), FEW_TREES))
        data = replace(data, values=unit_range(data.dense()))
        if data.is_measured and params.scoring is None:  # Units matter to trees, not to R^2.
            data = replace(data, y=standardized_target(data))
    scorer = Refitted(data, params, draw_folds(data, params))
    columns, rng = range(data.n_columns), np.random.default_rng([params.random_state, data.n_rows])
    fits = [scorer.fitter.fit(columns, train) for train, _ in scorer.folds]

    def score(column: int | None) -> float:
        donors, outcomes = rng.permutation(data.n_rows), []
        for number, (fit, (_, test)) in enumerate(zip(fits, scorer.folds, strict=True)):
            rows = fit.rows(test) if column is None else fit.swapped(test, column, donors[test])
            outcomes.append(scorer.outcome_of(fit.model, rows, number))
        return scorer.mean(outcomes)

    shuffled = np.empty(data.n_columns)
    with progress("Permutation, columns", data.n_columns, show=params.verbose) as advance:
        for column in columns:
            shuffled[column] = np.mean([score(column) for _ in range(SHUFFLES)])
            advance(1)
    return score(None) - shuffled


def _forest(data: FitData, params: Parameters, n_trees: int) -> Any:
    shared = {"random_state": params.random_state, "n_jobs": params.n_jobs}
    if data.is_measured:
        return RandomForestRegressor(n_trees, max_features=REGRESSION_COLUMNS, **shared)
    return RandomForestClassifier(n_trees, criterion="entropy", **shared)


def _scaled(data: FitData) -> Numeric:
    """The trees work in float32 and take values within 1e-7 as equal, so units would matter."""
    numeric = as_numeric(data)
    return Numeric(unit_range(numeric.matrix), numeric.owners)


def _importances(numeric: Numeric, data: FitData, model: Any) -> np.ndarray:
    target = standardized_target(data) if data.is_measured else data.labels
    return numeric.total(model.fit(numeric.matrix, target, data.weights).feature_importances_)
