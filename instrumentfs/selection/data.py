"""The data of one fit, in the form that every method reads."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from ..errors import InputError


@dataclass(frozen=True)
class FitData:
    """Rows by columns, with their target.

    `values` is a numeric array or a CSC matrix. A nominal column holds codes from 0, and a
    missing cell is NaN. `y` is the target as an estimator takes it. `classes` and `groups` are
    codes, and `classes` is None where the target is absent or measured.
    """

    values: Any
    nominal: np.ndarray
    declared_levels: np.ndarray  # Of each categorical column; 0 for the others.
    names: np.ndarray | None
    y: np.ndarray | None
    classes: np.ndarray | None
    groups: np.ndarray | None
    keep: tuple[int, ...]
    target_bins: int
    weights: np.ndarray | None = None  # All above 0: a row of weight 0 is dropped.
    undropped: np.ndarray | None = None  # Which of the rows given to `fit` are here.
    # For an estimator: all the columns of X in their own types, and where ours are among them.
    table: pd.DataFrame | None = None
    origins: np.ndarray | None = None

    @property
    def n_rows(self) -> int:
        return self.values.shape[0]

    @property
    def n_columns(self) -> int:
        return self.values.shape[1]

    @property
    def is_measured(self) -> bool:
        return self.y is not None and self.classes is None

    @property
    def total_weight(self) -> float:
        return self.n_rows if self.weights is None else self.weights.sum()

    @cached_property
    def labels(self) -> np.ndarray:
        """Codes from 0, with no gaps, of the classes or of a measured target's bins."""
        codes = self._binned_target() if self.classes is None else self.classes
        return (np.cumsum(np.bincount(codes) > 0) - 1)[codes]

    @cached_property
    def class_sizes(self) -> np.ndarray:
        return np.bincount(self.labels, self.weights)

    @property
    def n_classes(self) -> int:
        return len(self.class_sizes)

    def _binned_target(self) -> np.ndarray:
        """Bins of equal frequency. Equal values share the bin that holds their middle rank."""
        levels, codes = np.unique(np.asarray(self.y), return_inverse=True)
        if len(levels) <= self.target_bins:
            return codes
        sizes = np.bincount(codes, self.weights)
        middles = np.cumsum(sizes) - sizes / 2
        return (middles * self.target_bins / sizes.sum()).astype(np.intp)[codes]

    def name(self, column: int) -> str:
        return f"x{column}" if self.names is None else str(self.names[column])

    def column(self, column: int, rows: slice = slice(None)) -> np.ndarray:
        if issparse(self.values):
            return self.values[:, [column]].toarray()[rows, 0]
        return self.values[rows, column]

    def dense(self) -> np.ndarray:
        """The values as floats. The caller must not write to them."""
        if issparse(self.values):
            raise InputError(
                "Sparse input serves ig, gr, su, chi2 and the criteria built on information. "
                "For this method pass X.toarray()."
            )
        return np.asarray(self.values, dtype=np.float64)

    def take_rows(self, rows: np.ndarray) -> "FitData":
        parts = {name: getattr(self, name) for name in ("y", "classes", "groups", "weights")}
        taken = {name: part[rows] for name, part in parts.items() if part is not None}
        return replace(self.with_features_of(rows), undropped=None, **taken)

    def with_features_of(self, rows: np.ndarray) -> "FitData":
        """The same targets beside the features of other rows."""
        table = None if self.table is None else self.table.iloc[rows]
        return replace(self, values=self.values[rows], table=table)

    def take_columns(self, columns: list[int]) -> "FitData":
        """A few columns, dense."""
        values = self.values[:, columns]
        return replace(
            self,
            values=values.toarray() if issparse(values) else values,
            nominal=self.nominal[columns],
            names=None if self.names is None else self.names[columns],
            declared_levels=self.declared_levels[columns],
            origins=None if self.origins is None else self.origins[columns],
            keep=(),
        )
