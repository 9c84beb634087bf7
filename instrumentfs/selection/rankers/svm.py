"""Recursive elimination by the weights of linear support vector machines."""

import numpy as np
from sklearn.svm import SVC, SVR

from ...util.progress import Advance, progress
from ..data import FitData
from ..numeric import Numeric, as_numeric, descending, standardized_target, unit_range
from ..parameters import Parameters
from ..threads import thread_map

# Each round drops a tenth of the columns until this many are left, and then one at a time.
SINGLE_STEPS = 200
EQUAL_WEIGHTS = 1e-6  # Relative; about the accuracy of the solver.
EPSILON = 0.1  # SVR's insensitive margin, in standard deviations of the target.
MOST_COLUMNS = 500
MOST_ITERATIONS = 60
CELLS_WORTH_THREADS = 200_000  # On fewer, the threads only wait for each other.
# Stopping just short of the optimum leaves its zero weights slightly apart, so they can be ranked.
DUALITY_GAP = 1e-8


def svm(data: FitData, params: Parameters) -> np.ndarray:
    """Scores from the number of columns (the best) down to 1."""
    numeric = as_numeric(data, by_mode=True)
    scaled = Numeric(unit_range(numeric.matrix), numeric.owners)
    if data.is_measured:
        targets = [standardized_target(data)]
    else:
        classes = range(data.n_classes if data.n_classes > 2 else 1)
        targets = [data.labels == label for label in classes]
    total = len(targets) * data.n_columns
    with progress("SVM elimination", total, show=params.verbose) as advance:
        jobs = params.n_jobs if scaled.matrix.size > CELLS_WORTH_THREADS else 1
        orders = thread_map(lambda y: _eliminate(scaled, y, data, advance), targets, jobs)
    # Merge the classes' rankings round-robin.
    merged = list(dict.fromkeys(np.transpose(orders).ravel().tolist()))
    return (data.n_columns - np.argsort(merged)).astype(np.float64)


def _eliminate(scaled: Numeric, target: np.ndarray, data: FitData, advance: Advance) -> list[int]:
    """Columns from the last survivor to the first eliminated."""
    keep = data.keep
    remaining = np.setdiff1d(scaled.owners, keep)
    eliminated: list[int] = []
    while len(remaining) > 1:
        positions = scaled.positions([*keep, *remaining])
        weights = svm_weights(scaled.matrix[:, positions], target, data.weights)
        strength = np.bincount(scaled.owners[positions], weights**2)[remaining]
        count = max(1, min(len(remaining) // 10, len(remaining) - SINGLE_STEPS))
        weakest = descending(np.log(strength + 1e-300), EQUAL_WEIGHTS)[-count:]
        eliminated = remaining[weakest].tolist() + eliminated
        remaining = np.delete(remaining, weakest)
        advance(count)
    advance(len(keep) + len(remaining))
    return [*keep, *remaining.tolist(), *eliminated]


def svm_weights(
    matrix: np.ndarray, target: np.ndarray, costs: np.ndarray | None = None
) -> np.ndarray:
    """The weights of a linear machine with C = 1: a classifier if the target is boolean.

    `costs` are the sample weights, which multiply each row's loss.
    libsvm is quadratic in the rows, so tall data goes to an interior-point solver instead.
    """
    n_rows, n_columns = matrix.shape
    is_classifier = target.dtype == bool
    if (target == target[0]).all():
        return np.zeros(n_columns)
    if n_columns >= min(n_rows if costs is None else costs.sum(), MOST_COLUMNS):
        machine = SVC(kernel="linear") if is_classifier else SVR(kernel="linear", epsilon=EPSILON)
        return machine.fit(matrix, target, costs).coef_[0]
    rows = np.c_[matrix - matrix.mean(axis=0), np.ones(n_rows)].T
    costs = np.ones(n_rows) if costs is None else costs
    if is_classifier:
        signed, margins = rows * (2.0 * target - 1), np.ones(n_rows)
    else:  # Each row bounds the prediction from below, and from above.
        signed, margins = np.c_[rows, -rows], np.r_[target, -target] - EPSILON
        costs = np.tile(costs, 2)
    return _interior_point(np.ascontiguousarray(signed), margins, costs)[:-1]


def _interior_point(signed: np.ndarray, margins: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """Minimise |w|^2 / 2 + costs @ loss, where loss >= 0 and surplus >= 0.

    The surplus is (w, b) @ signed + loss - margins.
    Mehrotra's predictor-corrector method. Each step solves one system the size of the columns.
    """
    n_weights, n_rows = signed.shape
    penalty = np.r_[np.ones(n_weights - 1), 0.0]
    weights = np.zeros(n_weights)
    # Surplus and loss, then their multipliers, which always sum to C.
    state = np.full((2, 2, n_rows), 0.5)
    slacks, multipliers = state
    slacks[:] = np.maximum([-margins, margins], 0) + 1
    n_slacks = 2 * costs.sum()
    for _ in range(MOST_ITERATIONS):
        gap = np.vdot(slacks, multipliers * costs) / n_slacks
        if gap < DUALITY_GAP:
            break
        scaling = 1 / (slacks / multipliers).sum(axis=0)
        scaled = signed * np.sqrt(scaling * costs)
        try:
            root = np.linalg.inv(np.linalg.cholesky(scaled @ scaled.T + np.diag(penalty)))
        except np.linalg.LinAlgError:  # So near the optimum that rounding has taken over.
            break
        residual = signed @ (multipliers[0] * costs) - penalty * weights
        aim, step = -slacks, np.empty_like(state)
        for is_corrector in (False, True):
            net_step = aim[0] - aim[1]
            change = root @ (residual + signed @ (net_step * scaling * costs)) @ root
            step[1, 0] = (net_step - change @ signed) * scaling
            step[1, 1] = -step[1, 0]
            step[0] = aim - slacks / multipliers * step[1]
            length = 0.995 / max(-(step / state).min(), 0.995)
            if not is_corrector:
                affine_gap = (state + length * step).prod(axis=0).sum(axis=0) @ costs / n_slacks
                aim = (gap * (affine_gap / gap) ** 3 - step[0] * step[1]) / multipliers - slacks
        weights += length * change
        state += length * step
    return weights
