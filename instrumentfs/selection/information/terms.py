"""The information that columns carry about the class, and about each other."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import reduce

import numpy as np

from ..data import FitData
from ..measures import code_entropy, joined
from ..numeric import TIE, next_pick, ratio
from ..parameters import Parameters
from .bitsets import BitCounter, suits_bitsets
from .counting import LARGEST_TABLE, Counter
from .discretize import discretize
from .tables import carried_share, contingency, spread_missing, table_uncertainty

Picks = Iterator[tuple[int, float]]  # each picked column, with its score


@dataclass(frozen=True)
class Pairs:
    """The terms between candidates X and one selected column S, with Y the class."""

    selected: int
    redundancy: np.ndarray  # I(X;S)
    conditional: np.ndarray  # I(X;S|Y)
    gain: np.ndarray  # I(X;Y|S)
    entropy: np.ndarray  # H(X,S,Y)


class Information:
    """Discretised data. `relevance` is I(X;Y), less the `discount` across groups."""

    def __init__(self, data: FitData, params: Parameters) -> None:
        self.labels, self.keep = data.labels, data.keep
        self.codes = discretize(data, params)
        self.columns = np.arange(data.n_columns)
        kind = BitCounter if suits_bitsets(self.codes, self.labels) else Counter
        self._counter = kind(self.codes, self.labels, params.n_jobs)
        self.entropy, self._with_class = self._counter.marginals()
        self.class_entropy = self.entropy_of(self.labels)
        self.is_constant = self.entropy <= TIE
        self.share = carried_share(data, params)
        whole = _zero_if_tiny(self.entropy + self.class_entropy - self._with_class)
        self.relevance = whole * self.share
        self.discount = whole - self.relevance

    def pairs(self, columns: np.ndarray, *, with_class: bool = True) -> Callable[[int], Pairs]:
        """A function from a selected column to its terms with these candidates.

        Without the class, which is quicker, only `redundancy` is meaningful.
        """
        against = self._counter.among(columns)
        alone, relevance = self.entropy[columns], self.relevance[columns]
        given_class = self._with_class[columns] - self.class_entropy

        def terms(selected: int) -> Pairs:
            pair, triple = against(selected, with_class)
            redundancy = _zero_if_tiny(alone + self.entropy[selected] - pair)
            if not with_class:
                return Pairs(selected, redundancy, redundancy, redundancy, pair)
            conditional = given_class + self._with_class[selected] - triple
            gain = relevance - redundancy + conditional
            return Pairs(selected, redundancy, conditional, gain, triple)

        return terms

    def entropy_of(self, codes: np.ndarray) -> float:
        return code_entropy(codes, self.codes.weights)

    def state(self, columns: Iterable[int]) -> np.ndarray:
        """One code for each combination of the columns' levels that occurs."""
        return reduce(joined, map(self.codes.column, columns), np.zeros_like(self.labels))

    def gain(self, state: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """I(X;Y|Z) of these columns, where `state` holds the codes of Z."""
        with_class = joined(state, self.labels)
        before = self.entropy_of(with_class) - self.entropy_of(state)
        after = self._counter.joint(with_class, columns) - self._counter.joint(state, columns)
        return _zero_if_tiny(before - after) - self.discount[columns]

    def choose(self, scores: np.ndarray, picked: list[int]) -> int:
        return next_pick(scores, picked, self.keep, self.is_constant)


def _zero_if_tiny(information: np.ndarray) -> np.ndarray:
    """Set values that are negative or only rounding error to zero, in place."""
    information[information <= TIE] = 0.0
    return information


class Uncertainty:
    """2 I(A;B) / (H(A) + H(B)), treating missing cells as `params.missing` says."""

    def __init__(self, info: Information, params: Parameters) -> None:
        self._info = info
        self._spread = info.codes.has_gaps & (params.missing == "spread")
        self._pairs = info.pairs(info.columns, with_class=False)
        self.with_class = ratio(2 * info.relevance, info.entropy + info.class_entropy)
        for column in np.flatnonzero(self._spread).tolist():
            uncertainty = self._table_su(column, info.labels, False)
            self.with_class[column] = info.share[column] * uncertainty

    def with_column(self, other: int) -> np.ndarray:
        """Every column's symmetric uncertainty with this one."""
        info, spread = self._info, self._spread
        values = ratio(2 * self._pairs(other).redundancy, info.entropy + info.entropy[other])
        small = info.codes.levels * info.codes.levels[other] <= LARGEST_TABLE
        for column in np.flatnonzero((spread | spread[other]) & small).tolist():
            values[column] = self._table_su(column, info.codes.column(other), spread[other])
        return values

    def _table_su(self, column: int, other: np.ndarray, spread_other: bool) -> float:
        codes = self._info.codes
        shape = codes.levels[column], other.max() + 1
        table = contingency(codes.column(column), other, shape, codes.weights)
        return table_uncertainty(spread_missing(table, self._spread[column], spread_other))
