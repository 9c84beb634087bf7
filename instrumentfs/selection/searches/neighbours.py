"""Cross-validated k-NN accuracy without refitting.

For one test row, the subset's distances are summed once. Each change then adds or takes away one
term, and only for the training rows that could still be nearest. Memory is linear in the rows.

`queries` is (test rows, columns) and `known` is (columns, training rows). The first `split` columns
are the subset and the rest are the changes, which `changed` holds as (training rows, changes).
`caps` limits each column's squared difference.
"""

from typing import NamedTuple

import numpy as np

from ...errors import InputError
from ...util.compiled import compiled
from ..data import FitData
from ..folds import CrossValidated, Fold
from ..numeric import column_means, filled, inverse_deviations, take
from ..parameters import Parameters, is_count
from ..threads import thread_map
from .search import Columns

# Squared distance between unequal levels: that of one-hot codes, and the mean for a
# standardised column. Codes are spaced more widely, and differences are capped at this.
MISMATCH = 2.0
CELLS_PER_BATCH = 1 << 20
# A later row must be nearer by more than rounding, so ties go to the earlier row.
NEARER = 1 - 1e-10
MOST_CELLS_KEPT = 1 << 21
REFRESH_BOUND = 8
ROW_BITS = (1 << 32) - 1
LANES = 8


class _Fold(NamedTuple):
    train: np.ndarray
    test: np.ndarray
    means: np.ndarray  # of the training rows; a missing level is -1
    scales: np.ndarray
    scaled: tuple[np.ndarray, np.ndarray] | None = None  # every column, if the table is small


class NearestNeighbours(CrossValidated):
    """Scores all one-column changes of a subset from one pass over the subset's distances."""

    def __init__(
        self, data: FitData, params: Parameters, folds: list[Fold], k: int, standardize: bool
    ) -> None:
        super().__init__(data, folds)
        fewest = min(len(train) for train, _ in folds)
        if not is_count(k, 1) or k > fewest:
            raise InputError(
                f"The estimator's n_neighbors must be from 1 to the {fewest} rows of the "
                f"smallest training fold; got {k!r}."
            )
        self._k, self._standardize, self._n_jobs = k, standardize, params.n_jobs
        self._labels, self._n_classes = data.labels, data.n_classes
        self._nominal, self._weights = data.nominal, data.weights
        self._columns = np.ascontiguousarray(data.dense().T)
        self._has_gaps = bool(np.isnan(self._columns).any())
        self._caps = np.where(data.nominal, MISMATCH, np.inf)
        weights = self._weigh_rows(balanced=params.scoring == "balanced_accuracy")
        totals = np.array([rows.sum() for rows in weights])
        self._row_weights = [rows / total for rows, total in zip(weights, totals, strict=True)]
        if self.pooled:
            self.fold_weights = totals / totals.sum()
        self._folds: dict[int, _Fold] = {}

    def score(self, subset: Columns) -> float:
        return float(self.added(subset[:-1], subset[-1:])[0])

    def added(self, subset: Columns, columns: Columns) -> np.ndarray:
        return self._mean(subset, columns, remove=False)

    def removed(self, subset: Columns, columns: Columns) -> np.ndarray:
        return self._mean(subset, columns, remove=True)

    def outcome(self, subset: Columns, number: int) -> float:
        return float(self._in_fold(number, subset[:-1], subset[-1:], remove=False)[0])

    def _mean(self, subset: Columns, changes: Columns, *, remove: bool) -> np.ndarray:
        width = max(64, CELLS_PER_BATCH // len(self._labels))
        batches = [changes[at : at + width] for at in range(0, len(changes), width)]

        def in_fold(number: int) -> np.ndarray:
            parts = [self._in_fold(number, subset, batch, remove=remove) for batch in batches]
            return np.concatenate(parts)

        return self.fold_weights @ thread_map(in_fold, range(len(self.folds)), self._n_jobs)

    def _in_fold(
        self, number: int, subset: Columns, changes: Columns, *, remove: bool
    ) -> np.ndarray:
        padding = -len(changes) % LANES if len(changes) > 1 else 0  # full SIMD vectors are quicker
        columns = np.array([*subset, *changes, *[changes[0]] * padding], dtype=np.intp)
        fold = self._fold(number)
        if fold.scaled is None:
            queries, known = self._scaled(fold, columns)
        else:
            queries, known = fold.scaled[0].take(columns, axis=1), fold.scaled[1][columns]
        changed, labels = np.ascontiguousarray(known[len(subset) :].T), self._labels[fold.train]
        arguments = queries, known, len(subset), self._caps[columns], remove, changed
        if self._k == 1:
            predicted = labels[nearest(*arguments)]
        else:
            predicted = nearest_few(*arguments, self._k, labels, self._n_classes)
        is_right = predicted[:, : len(changes)] == self._labels[fold.test, None]
        return self._row_weights[number] @ is_right

    def _fold(self, number: int) -> _Fold:
        if number not in self._folds:
            train, test = self.folds[number]
            training, weights = self._columns[:, train].T, take(self._weights, train)
            means = column_means(training, weights)
            scales = np.ones_like(means)
            if self._standardize:
                scales = inverse_deviations(filled(training, means), weights)
            means[self._nominal], scales[self._nominal] = -1.0, MISMATCH
            fold = _Fold(train, test, means, scales)
            if self._columns.size * len(self.folds) <= MOST_CELLS_KEPT:
                fold = fold._replace(scaled=self._scaled(fold, np.arange(len(means))))
            self._folds[number] = fold
        return self._folds[number]

    def _scaled(self, fold: _Fold, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The centred and scaled test rows (`queries`) and training rows (`known`)."""
        values, means = self._columns[columns], fold.means[columns, None]
        if self._has_gaps:
            values = filled(values, means)
        values -= means
        values *= fold.scales[columns, None]
        return np.ascontiguousarray(values.T[fold.test]), values.take(fold.train, axis=1)

    def _weigh_rows(self, *, balanced: bool) -> list[np.ndarray]:
        """The unnormalised weight of each test row in the accuracy, for each fold."""
        labels, tests = self._labels, [test for _, test in self.folds]
        weights = np.ones(len(labels)) if self._weights is None else self._weights
        if not balanced:
            return [weights[test] for test in tests]
        scored_with = [np.concatenate(tests)] * len(tests) if self.pooled else tests
        sizes = [np.bincount(labels[rows], weights[rows]) for rows in scored_with]
        return [weights[test] / n[labels[test]] for test, n in zip(tests, sizes, strict=True)]


@compiled
def _term(query: float, known: float, cap: float) -> float:
    square = (query - known) * (query - known)
    return square if square < cap else cap


@compiled
def _sum_shared(
    query: np.ndarray,
    known: np.ndarray,
    split: int,
    caps: np.ndarray,
    remove: bool,
    lower_bound: np.ndarray,
    largest: np.ndarray,
) -> None:
    """Fill `lower_bound` with the least distance that any change can leave.

    For removals, that is the sum without its `largest` term; keeping the two apart also
    avoids cancellation when one column dwarfs the rest.
    """
    for row in range(len(lower_bound)):
        lower_bound[row] = largest[row] = 0.0
    for column in range(split):
        value, cap = query[column], caps[column]
        if remove:
            for row in range(len(lower_bound)):
                term, top = _term(value, known[column, row], cap), largest[row]
                lower_bound[row] += term if term < top else top
                largest[row] = top if term < top else term
        else:
            for row in range(len(lower_bound)):
                lower_bound[row] += _term(value, known[column, row], cap)


@compiled
def nearest(
    queries: np.ndarray,
    known: np.ndarray,
    split: int,
    caps: np.ndarray,
    remove: bool,
    changed: np.ndarray,
) -> np.ndarray:
    """The nearest training row, as (test rows, changes)."""
    n_rows, n_changes = changed.shape
    found = np.empty((len(queries), n_changes), np.int64)
    lower_bound, largest, best = np.empty(n_rows), np.empty(n_rows), np.empty(n_changes)
    # Non-negative floats sort as their bit patterns do, and integer comparisons vectorise.
    lower_bound_bits, best_bits = lower_bound.view(np.int64), best.view(np.int64)
    sign, change_caps = -1.0 if remove else 1.0, caps[split:]
    for test in range(len(queries)):
        _sum_shared(queries[test], known, split, caps, remove, lower_bound, largest)
        query, winners = queries[test, split:], found[test]
        # Start from a row with about the least lower bound. The low bits carry the row's number.
        guess = lower_bound_bits[0] | ROW_BITS
        for row in range(n_rows):
            guess = min(guess, lower_bound_bits[row] & ~ROW_BITS | row)
        guess &= ROW_BITS
        for change in range(n_changes):
            term = _term(query[change], changed[guess, change], change_caps[change])
            best[change] = (lower_bound[guess] + (largest[guess] + sign * term)) / NEARER + 1e-300
            winners[change] = guess
        bound, examined = np.inf, 0
        for row in range(n_rows):
            if lower_bound[row] >= bound:
                continue
            least, top = lower_bound[row], largest[row]
            for change in range(n_changes):
                term = _term(query[change], changed[row, change], change_caps[change])
                distance = least + (top + sign * term)
                if distance < best[change]:
                    best[change], winners[change] = distance * NEARER, row
            if examined % REFRESH_BOUND == 0:
                farthest = 0
                for change in range(n_changes):
                    farthest = max(farthest, best_bits[change])
                bound = np.int64(farthest).view(np.float64)
            examined += 1
    return found


@compiled
def nearest_few(
    queries: np.ndarray,
    known: np.ndarray,
    split: int,
    caps: np.ndarray,
    remove: bool,
    changed: np.ndarray,
    k: int,
    labels: np.ndarray,
    n_classes: int,
) -> np.ndarray:
    """The vote of the k nearest rows, as (test rows, changes); a tie goes to the lower class."""
    n_rows, n_changes = changed.shape
    predicted = np.empty((len(queries), n_changes), np.int64)
    lower_bound, largest, votes = np.empty(n_rows), np.empty(n_rows), np.empty(n_classes, np.int64)
    best, voters = np.empty((k, n_changes)), np.zeros((k, n_changes), np.int64)
    sign, change_caps = -1.0 if remove else 1.0, caps[split:]
    for test in range(len(queries)):
        _sum_shared(queries[test], known, split, caps, remove, lower_bound, largest)
        query, bound = queries[test, split:], np.inf
        best.fill(np.inf)
        for row in range(n_rows):
            if lower_bound[row] >= bound:
                continue
            bound = 0.0
            for change in range(n_changes):
                term = _term(query[change], changed[row, change], change_caps[change])
                distance, place = lower_bound[row] + (largest[row] + sign * term), k - 1
                if distance < best[place, change]:
                    while place and distance < best[place - 1, change]:
                        best[place, change] = best[place - 1, change]
                        voters[place, change] = voters[place - 1, change]
                        place -= 1
                    best[place, change], voters[place, change] = distance * NEARER, labels[row]
                bound = max(bound, best[k - 1, change])
        for change in range(n_changes):
            votes.fill(0)
            for place in range(k):
                votes[voters[place, change]] += 1
            predicted[test, change] = votes.argmax()
    return predicted
