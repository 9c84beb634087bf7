"""Greedy criteria made of terms between a candidate X and each selected column S."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ...errors import InputError
from ..information.terms import Information, Pairs, Picks
from ..numeric import TIE, ratio
from ..parameters import Parameters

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
