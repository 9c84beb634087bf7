"""Objectives built on information, which need no estimator."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from ..data import FitData
from ..information.terms import Information, Uncertainty
from ..measures import joined
from ..numeric import TIE
from ..parameters import Parameters
from .search import Columns, Objective

CACHED_CELLS = 1 << 23

# From the summed relevance, the redundancy summed over all ordered pairs, and the size.
Formula = Callable[[np.ndarray, np.ndarray, int], np.ndarray]


class JointInformation(Objective):
    """I(S;Y) of the subset S as one variable."""

    def __init__(self, data: FitData, params: Parameters) -> None:
        self._info = Information(data, params)

    def score(self, subset: Columns) -> float:
        return self._of_state(self._info.state(subset))

    def added(self, subset: Columns, columns: Columns) -> np.ndarray:
        state = self._info.state(subset)
        return self._of_state(state) + self._info.gain(state, np.array(columns))

    def _of_state(self, state: np.ndarray) -> float:
        both = self._info.entropy_of(joined(state, self._info.labels))
        return self._info.entropy_of(state) + self._info.class_entropy - both


class Pairwise(Objective):
    """A formula of relevance and pairwise redundancy, whose rows are computed on demand."""

    def __init__(
        self,
        relevance: np.ndarray,
        redundancy: Callable[[int], np.ndarray],
        diagonal: np.ndarray,
        formula: Formula,
    ) -> None:
        self._relevance, self._diagonal, self._formula = relevance, diagonal, formula
        self._row = lru_cache(max(1, CACHED_CELLS // len(relevance)))(redundancy)

    def score(self, subset: Columns) -> float:
        return float(self.added(subset[:-1], subset[-1:])[0])

    def added(self, subset: Columns, columns: Columns) -> np.ndarray:
        relevance, redundancy, links = self._sums(subset)
        new = list(columns)
        redundancies = redundancy + 2 * links[new] + self._diagonal[new]
        return self._formula(relevance + self._relevance[new], redundancies, len(subset) + 1)

    def removed(self, subset: Columns, columns: Columns) -> np.ndarray:
        relevance, redundancy, links = self._sums(subset)
        old = list(columns)
        redundancies = redundancy - 2 * links[old] - self._diagonal[old]
        return self._formula(relevance - self._relevance[old], redundancies, len(subset) - 1)

    def _sums(self, subset: Columns) -> tuple[float, float, np.ndarray]:
        """The subset's relevance and redundancy, and each column's redundancy with its members."""
        members, links = list(subset), np.zeros(len(self._relevance))
        for member in members:
            own = links[member]
            links += self._row(member)
            links[member] = own
        redundancy = links[members].sum() + self._diagonal[members].sum()
        return self._relevance[members].sum(), redundancy, links


def merit(uncertainty: Uncertainty) -> Pairwise:
    """Hall's k r_cf / sqrt(k + k (k - 1) r_ff)."""
    return Pairwise(
        uncertainty.with_class,
        uncertainty.with_column,
        np.ones_like(uncertainty.with_class),
        lambda relevance, redundancy, size: relevance / np.sqrt(redundancy),
    )


def cfs(data: FitData, params: Parameters) -> Pairwise:
    return merit(Uncertainty(Information(data, params), params))


def mrmr(data: FitData, params: Parameters) -> Pairwise:
    return _peng(data, params, lambda d, r, size: d / size - r / size**2)


def mrmr_quotient(data: FitData, params: Parameters) -> Pairwise:
    return _peng(data, params, lambda d, r, size: d * size / np.maximum(r, TIE))


def _peng(data: FitData, params: Parameters, formula: Formula) -> Pairwise:
    info = Information(data, params)
    pairs = info.pairs(info.columns, with_class=False)
    return Pairwise(info.relevance, lambda column: pairs(column).redundancy, info.entropy, formula)
