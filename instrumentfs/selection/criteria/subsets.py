"""Criteria that score a subset as a whole, and so can tell when to stop."""

from collections.abc import Sequence
from itertools import islice

import numpy as np
from scipy.special import chdtrc

from ...errors import warn
from ...util.progress import progress
from ..information.terms import Information, Picks, Uncertainty
from ..measures import joined
from ..numeric import TIE, best, descending
from ..objectives.filters import merit
from ..parameters import Parameters
from ..searches.search import Search, Subset
from ..searches.strategies import best_first


def maxdep(info: Information, size: int, params: Parameters) -> Picks:
    for count, (column, gain) in enumerate(_by_gain(info, info.keep)):
        if gain <= TIE and count >= max(len(info.keep), 1):
            warn(
                f"maxdep stopped at {count} of {size} features: given those, no other column "
                "adds information about the target. A pairwise criterion such as jmi can go on."
            )
            return
        yield column, gain


def iamb(info: Information, size: int | None, params: Parameters) -> Picks:
    """Grow while the most informative column is significant, then drop those that no longer are."""
    blanket: list[int] = []
    for column, gain in _by_gain(info, info.keep):
        if column not in info.keep and not _is_significant(info, column, blanket, gain, params):
            break
        blanket.append(column)
    for column in blanket[len(info.keep) :]:
        others = [other for other in blanket if other != column]
        if not _is_significant(info, column, others, _gain(info, column, others), params):
            blanket = others
    return islice(_by_gain(info, blanket), size or _at_least_one(len(blanket)))


def koller_sahami(info: Information, size: int | None, params: Parameters) -> Picks:
    """Repeatedly drop the column with least information given its approximate Markov blanket."""
    remaining = np.ones(len(info.columns), dtype=bool)
    free = np.setdiff1d(info.columns, info.keep)
    blankets = np.full((len(remaining), params.blanket_size), -1)
    losses = np.full(len(remaining), np.inf)
    eliminated: list[tuple[int, float]] = []
    stale, needed = free, 0
    with progress("Elimination", len(free), show=params.verbose) as advance:
        candidates = _BlanketCandidates(info, params.blanket_size)
        for left in range(len(free), 0, -1):
            for column in stale:
                blanket = candidates.blanket(column, remaining)
                blankets[column] = blanket + [-1] * (params.blanket_size - len(blanket))
                losses[column] = (
                    -np.inf if info.is_constant[column] else _gain(info, column, blanket)
                )
            column = len(losses) - 1 - best(-losses[::-1])
            blanket = [other for other in blankets[column] if other >= 0]
            loss = 0.0 if info.is_constant[column] else losses[column]
            if not size and not needed and _is_significant(info, column, blanket, loss, params):
                needed = left
            eliminated.append((column, loss))
            remaining[column], losses[column] = False, np.inf
            stale = np.flatnonzero(remaining & (blankets == column).any(axis=1))
            advance(1)
    picks = [*islice(_by_gain(info, info.keep), len(info.keep)), *reversed(eliminated)]
    return iter(picks[: size or _at_least_one(len(info.keep) + needed)])


class _BlanketCandidates:
    """For each column X, a short list of the S with least I(X;Y|S), refilled when it runs out."""

    SHORTLIST = 64

    def __init__(self, info: Information, blanket_size: int) -> None:
        self._info, self._size = info, blanket_size
        self._pairs = info.pairs(info.columns)
        self._shortlists: dict[int, np.ndarray] = {}

    def blanket(self, column: int, remaining: np.ndarray) -> list[int]:
        listed = self._shortlists.get(column, self._info.columns[:0])
        listed = listed[remaining[listed]]
        if len(listed) < self._size:
            others = np.flatnonzero(remaining & (self._info.columns != column))
            pairs = self._pairs(column)
            # I(X;Y|S) less I(X;Y), which is the same for every S.
            closeness = (pairs.redundancy - pairs.conditional)[others]
            order = descending(closeness) if len(others) else others
            listed = others[order[: self._size + self.SHORTLIST]]
        self._shortlists[column] = listed
        return listed[: self._size].tolist()


def _by_gain(info: Information, first: Sequence[int]) -> Picks:
    """The given columns, then each time the one that adds most; failing that, the most relevant."""
    picked: list[int] = []
    state = info.state(())
    while len(picked) < len(info.columns):
        if len(picked) < len(first):
            column = first[len(picked)]
        else:
            gains = info.gain(state, info.columns)
            column = info.choose(gains, picked)
            if gains[column] <= TIE:
                column = info.choose(info.relevance, picked)
        yield column, info.gain(state, np.array([column]))[0]
        picked.append(column)
        state = joined(state, info.codes.column(column))


def _gain(info: Information, column: int, given: Sequence[int]) -> float:
    return info.gain(info.state(given), np.array([column]))[0]


def _is_significant(
    info: Information, column: int, given: Sequence[int], gain: float, params: Parameters
) -> bool:
    """A G-test of I(X;Y|Z), with a Bonferroni correction for the number of columns.

    Each stratum of Z adds degrees of freedom for the classes that it holds, raised by Williams's
    factor so that strata with few rows do not give false positives.
    """
    state = info.state(given)
    levels = np.count_nonzero(np.bincount(info.codes.column(column)))
    classes = np.bincount(state[np.unique(joined(state, info.labels), return_index=True)[1]])
    sizes = np.bincount(state, info.codes.weights)
    williams = 1 + (levels + 1) * (classes + 1) / (6 * sizes)
    degrees_of_freedom = (levels - 1) * (classes - 1) @ williams
    statistic = 2 * np.log(2) * sizes.sum() * gain
    return gain > TIE and chdtrc(degrees_of_freedom, statistic) < params.alpha / len(info.columns)


def _at_least_one(size: int) -> int:
    if not size:
        warn("No column is significantly related to the target; the best single one is returned.")
    return size or 1


def fcbf(info: Information, size: int | None, params: Parameters) -> Picks:
    """The predominant columns; if more are asked for, the rest follow by relevance."""
    uncertainty = Uncertainty(info, params)
    relevance = uncertainty.with_class
    picked = _add_predominant(uncertainty, info.keep, size or len(info.columns), margin=-TIE)
    while len(picked) < (size or 1):
        picked.append(info.choose(relevance, picked))
    return ((column, relevance[column]) for column in picked)


def cfs(info: Information, size: int | None, params: Parameters) -> Picks:
    """The subset of highest merit. Each score is the merit of the picks so far."""
    uncertainty = Uncertainty(info, params)
    search = Search(merit(uncertainty), len(info.columns), info.keep)
    order = best_first(search, size, params)
    if params.locally_predictive and size is None:
        order = tuple(_add_predominant(uncertainty, order, len(info.columns), margin=0.0))
    return zip(order, search.prefix_scores(order), strict=True)


def _add_predominant(
    uncertainty: Uncertainty, start: Subset, most: int, margin: float
) -> list[int]:
    """Add, by relevance, each column whose SU with the class exceeds its SU with every pick."""
    relevance = uncertainty.with_class
    is_eligible = relevance > TIE
    picked: list[int] = []
    for column in [*start, *descending(relevance).tolist()]:
        if len(picked) < most and (len(picked) < len(start) or is_eligible[column]):
            picked.append(column)
            is_eligible &= uncertainty.with_column(column) <= relevance + margin
            is_eligible[column] = False
    return picked
