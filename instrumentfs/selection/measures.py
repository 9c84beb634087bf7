"""Information measures of discrete variables, in bits, from observed frequencies.

A variable is a sequence of labels of any type; a missing cell is one more label. A table with
several columns stands for their joint variable.
"""

from functools import reduce
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError

__all__ = ["entropy", "interaction_information", "mutual_information"]


def entropy(x: Any, *, given: Any = None, order: float = 1.0) -> float:
    """H(X), or H(X|Z). An `order` other than 1 gives Renyi's entropy, which takes no `given`.

    Parameters
    ----------
    x : sequence or table
        Labels of any type. A table stands for the joint variable of its columns.
    given : sequence or table, optional
        Z, the variable that is already known.
    order : float
        a in Renyi's ``log2(sum p^a) / (1 - a)``. At 1 that is Shannon's ``-sum p log2 p``.

    Examples
    --------
    >>> entropy(["a", "a", "b", "c"])
    1.5
    """
    if not order >= 0 or (order != 1 and given is not None):
        raise InputError(f"order must be at least 0, and 1 if given is used; got {order!r}.")
    (codes,), condition = _read([x], given)
    if order == 1:
        return _conditional([codes], condition)
    shares = np.bincount(codes) / len(codes)
    top = shares.max()
    # Factoring out the largest share keeps high orders from underflowing.
    rest = np.log2(top * ((shares / top) ** order).sum())
    return float(rest / (1 - order) - np.log2(top)) + 0.0


def mutual_information(x: Any, y: Any, *, given: Any = None) -> float:
    """I(X;Y), or I(X;Y|Z). A table as `x` gives the joint information of its columns.

    It is ``H(X|Z) + H(Y|Z) - H(X,Y|Z)``, in bits.

    Parameters
    ----------
    x, y, given : sequence or table
        As in `entropy`.

    Examples
    --------
    >>> mutual_information([0, 0, 1, 1], [0, 1, 1, 0], given=[0, 1, 0, 1])
    1.0
    """
    return max(interaction_information(x, y, given=given), 0.0)


def interaction_information(*variables: Any, given: Any = None) -> float:
    """McGill's interaction of two or more variables: positive for synergy, as in XOR.

    I({S, X}) = I(S|X) - I(S), and for two variables it is their mutual information.

    Parameters
    ----------
    *variables, given : sequence or table
        As in `entropy`.

    Examples
    --------
    >>> interaction_information([0, 0, 1, 1], [0, 1, 0, 1], [0, 1, 1, 0])
    1.0
    """
    if len(variables) < 2:
        raise InputError(f"An interaction needs at least 2 variables; got {len(variables)}.")
    codes, condition = _read(list(variables), given)
    return sum(
        (-1) ** (len(codes) - size + 1) * _conditional(list(part), condition)
        for size in range(1, len(codes) + 1)
        for part in combinations(codes, size)
    )


def _conditional(codes: list[np.ndarray], condition: np.ndarray) -> float:
    return code_entropy(reduce(joined, codes, condition)) - code_entropy(condition)


def _read(variables: list[Any], given: Any) -> tuple[list[np.ndarray], np.ndarray]:
    tables = [pd.DataFrame(variable) for variable in variables]
    if given is not None:
        tables.append(pd.DataFrame(given))
    lengths = [len(table) for table in tables]
    if len(set(lengths)) > 1 or not lengths[0]:
        raise InputError(f"The variables must have one length, above 0; got {lengths}.")
    nothing = np.zeros(lengths[0], dtype=np.intp)
    codes = [
        reduce(joined, (pd.factorize(column)[0] + 1 for _, column in table.items()), nothing)
        for table in tables
    ]
    return codes[: len(variables)], nothing if given is None else codes[-1]


def n_log_n_table(largest: int) -> np.ndarray:
    """n log2 n for n from 0: a look-up in place of a logarithm for each cell."""
    return n_log_n(np.arange(largest + 1))


def n_log_n(counts: np.ndarray) -> np.ndarray:
    return counts * np.log2(np.where(counts > 0, counts, 1))


def count_entropy(counts: np.ndarray) -> float:
    """Entropy of the distribution that the counts, of any shape, describe."""
    shares = counts[counts > 0] / counts.sum()
    return float(0.0 - shares @ np.log2(shares))


def code_entropy(codes: np.ndarray, weights: np.ndarray | None = None) -> float:
    return count_entropy(np.bincount(codes, weights))


def joined(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Codes from 0, with no gaps, of the pairs that occur."""
    pairs = first.astype(np.int64) * (int(second.max()) + 1) + second
    if pairs.max() > 8 * len(pairs):
        return np.unique(pairs, return_inverse=True)[1]
    return (np.cumsum(np.bincount(pairs) > 0) - 1)[pairs]
