"""The criteria built on mutual information. Each yields its picks, with their scores.

The first are greedy, and made of terms between a candidate X and each selected column S. Those from
`maxdep` on score a subset as a whole, and so can tell when to stop.
"""

from collections.abc import Callable, Sequence
from itertools import islice
from typing import Any

import numpy as np
from scipy.special import chdtrc

from ..errors import InputError, warn
from ..util.progress import progress
from .information.terms import Information, Pairs, Picks, Uncertainty
from .measures import joined
from .numeric import TIE, best, descending, ratio
from .parameters import Parameters
from .searches.filters import merit
from .searches.search import Search, Subset
from .searches.strategies import best_first

FIRST_TIER = 64
# Below any score that means something, yet above that of a constant column.
LOWEST_SCORE = -1e300

# From relevance, redundancy and conditional redundancy to a score for each candidate.
Criterion = Callable[[np.ndarray, np.ndarray, np.ndarray], Any]


def greedy(
    info: Information,
    term: Callable[[Pairs], np.ndarray],
    score: Callable[[np.ndarray, int], np.ndarray] = lambda total, count: total,
    *,
    combine: np.ufunc = np.add,
    with_class: bool = True,
) -> Picks:
    """Pick the most relevant column, then repeatedly the best by `score`.

    `score` is given the terms of the selected columns, combined, and their number.
    """
    pairs = info.pairs(info.columns, with_class=with_class)
    picked: list[int] = []
    scores = total = info.relevance
    for count in range(1, len(info.columns) + 1):
        picked.append(info.choose(scores, picked))
        yield picked[-1], scores[picked[-1]]
        latest = term(pairs(picked[-1]))
        total = combine(total, latest) if count > 1 else latest
        scores = score(total, count)


def mim(info: Information, size: int, params: Parameters) -> Picks:
    picked: list[int] = []
    for _ in range(size):
        picked.append(info.choose(info.relevance, picked))
        yield picked[-1], info.relevance[picked[-1]]


def beta_gamma(info: Information, size: int, params: Parameters) -> Picks:
    return _weighted(info, params.beta, params.gamma)


def mifs(info: Information, size: int, params: Parameters) -> Picks:
    return _weighted(info, params.beta, 0.0)


def cife(info: Information, size: int, params: Parameters) -> Picks:
    return _weighted(info, 1.0, 1.0)


def mifs_u(info: Information, size: int, params: Parameters) -> Picks:
    weights = params.beta * ratio(info.relevance, info.entropy)
    return greedy(
        info,
        lambda pairs: weights[pairs.selected] * pairs.redundancy,
        lambda total, count: info.relevance - total,
        with_class=False,
    )


def mrmr(info: Information, size: int, params: Parameters) -> Picks:
    return _by_mean_redundancy(info, lambda mean: info.relevance - mean)


def mrmr_quotient(info: Information, size: int, params: Parameters) -> Picks:
    return _by_mean_redundancy(info, lambda mean: info.relevance / np.maximum(mean, TIE))


def minred(info: Information, size: int, params: Parameters) -> Picks:
    return _by_mean_redundancy(info, lambda mean: 0.0 - mean - info.discount)


def jmi(info: Information, size: int, params: Parameters) -> Picks:
    return greedy(info, lambda pairs: _joint(info, pairs))


def disr(info: Information, size: int, params: Parameters) -> Picks:
    return greedy(info, lambda pairs: ratio(_joint(info, pairs), pairs.entropy))


def igfs(info: Information, size: int, params: Parameters) -> Picks:
    return greedy(info, lambda pairs: pairs.gain, lambda total, count: total / count)


def informative_fragments(info: Information, size: int, params: Parameters) -> Picks:
    return greedy(info, lambda pairs: pairs.gain, combine=np.minimum)


def icap(info: Information, size: int, params: Parameters) -> Picks:
    return greedy(
        info,
        lambda pairs: np.maximum(pairs.redundancy - pairs.conditional, 0.0),
        lambda total, count: info.relevance - total,
    )


def by_function(criterion: Criterion, info: Information, size: int, params: Parameters) -> Picks:
    """A user's criterion. Constant columns are not candidates, so that it never meets 0 / 0."""
    pairs = info.pairs(info.columns)
    redundancy, conditional = np.empty((2, size, len(info.columns)))
    is_candidate = ~info.is_constant
    picked: list[int] = []
    scores = info.relevance
    for count in range(1, size + 1):
        picked.append(info.choose(np.maximum(scores, LOWEST_SCORE), picked))
        yield picked[-1], scores[picked[-1]]
        is_candidate[picked[-1]] = False
        latest = pairs(picked[-1])
        redundancy[count - 1] = latest.redundancy
        conditional[count - 1] = np.maximum(latest.conditional, 0.0)
        scores = np.zeros(len(info.columns))
        if len(candidates := np.flatnonzero(is_candidate)):
            terms = (term[:count].take(candidates, axis=1).T for term in (redundancy, conditional))
            answer = criterion(info.relevance[candidates], *terms)
            scores[candidates] = _checked_scores(answer, candidates)


def _checked_scores(answer: Any, candidates: np.ndarray) -> np.ndarray:
    scores = np.asarray(answer)
    if scores.shape != candidates.shape or scores.dtype.kind not in "biuf":
        raise InputError(
            f"criterion must return one number for each candidate, in shape {candidates.shape}; "
            f"got {scores.dtype} in shape {scores.shape}. Its redundancy and conditional are "
            "(candidates, picked), so reduce them along axis=1."
        )
    if np.isnan(scores).any():
        column = candidates[np.isnan(scores).argmax()]
        raise InputError(f"criterion returned NaN for column {column}; look for a 0 / 0 in it.")
    return scores


def _joint(info: Information, pairs: Pairs) -> np.ndarray:
    """I(X,S;Y)."""
    return info.relevance[pairs.selected] + pairs.gain


def _weighted(info: Information, beta: float, gamma: float) -> Picks:
    return greedy(
        info,
        lambda pairs: gamma * pairs.conditional - beta * pairs.redundancy,
        lambda total, count: info.relevance + total,
        with_class=gamma != 0,
    )


def _by_mean_redundancy(info: Information, score: Callable[[np.ndarray], np.ndarray]) -> Picks:
    return greedy(
        info,
        lambda pairs: pairs.redundancy,
        lambda total, count: score(total / count),
        with_class=False,
    )


def cmim(info: Information, size: int, params: Parameters) -> Picks:
    """Lazy evaluation: a stale score is an upper bound, so only possible winners are updated.

    Columns are updated in tiers by relevance, each twice as large as the last, for vectorisation.
    """
    n_columns = len(info.columns)
    ranks = np.argsort(np.argsort(-info.relevance, kind="stable"))
    tier_of = np.log2(ranks // FIRST_TIER + 1).astype(np.intp)
    tiers = [np.flatnonzero(tier_of == tier) for tier in range(tier_of.max() + 1)]
    pairs: dict[int, Callable[[int], Pairs]] = {}
    picks_seen = [0] * len(tiers)
    bounds = info.relevance.copy()
    picked: list[int] = []
    while len(picked) < n_columns:
        leader = info.choose(bounds, picked)
        tier = tier_of[leader]
        if picks_seen[tier] == len(picked):
            picked.append(leader)
            yield leader, bounds[leader]
            continue
        columns = tiers[tier]
        if tier not in pairs:
            pairs[tier] = info.pairs(columns)
        gain = pairs[tier](picked[picks_seen[tier]]).gain
        bounds[columns] = np.minimum(bounds[columns], gain)
        picks_seen[tier] += 1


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
