"""The data of one fit, checked and in the form that every method reads.

Rows are matched by position, never by index.
"""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import is_classifier, is_regressor
from sklearn.utils import check_array, column_or_1d

from ..errors import DataWarning, InputError
from ..util.cells import as_numbers, is_measured, typed_column
from .parameters import Parameters, is_count

# Of the check for identifiers.
FEWEST_ROWS = 12
FIRST_ROWS = slice(200)
MOSTLY_DISTINCT = 0.8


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
    used_rows: np.ndarray | None = None  # Which of the rows given to `fit` are here.
    # For an estimator: all the columns of X in their own types, and where ours are among them.
    table: pd.DataFrame | None = None
    table_positions: np.ndarray | None = None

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
        if sparse.issparse(self.values):
            return self.values[:, [column]].toarray()[rows, 0]
        return self.values[rows, column]

    def dense(self) -> np.ndarray:
        """The values as floats. The caller must not write to them."""
        if sparse.issparse(self.values):
            raise InputError(
                "Sparse input serves ig, gr, su, chi2 and the criteria built on information. "
                "For this method pass X.toarray()."
            )
        return np.asarray(self.values, dtype=np.float64)

    def take_rows(self, rows: np.ndarray) -> "FitData":
        parts = {name: getattr(self, name) for name in ("y", "classes", "groups", "weights")}
        taken = {name: part[rows] for name, part in parts.items() if part is not None}
        return replace(self.with_features_of(rows), used_rows=None, **taken)

    def with_features_of(self, rows: np.ndarray) -> "FitData":
        """The same targets beside the features of other rows."""
        table = None if self.table is None else self.table.iloc[rows]
        return replace(self, values=self.values[rows], table=table)

    def take_columns(self, columns: list[int]) -> "FitData":
        """A few columns, dense."""
        values = self.values[:, columns]
        return replace(
            self,
            values=values.toarray() if sparse.issparse(values) else values,
            nominal=self.nominal[columns],
            names=None if self.names is None else self.names[columns],
            declared_levels=self.declared_levels[columns],
            table_positions=None if self.table_positions is None else self.table_positions[columns],
            keep=(),
        )


def read_data(
    X: Any,
    y: Any,
    groups: Any,
    sample_weight: Any,
    *,
    names: np.ndarray | None,
    params: Parameters,
) -> FitData:
    """Check and code the arguments of `fit`."""
    values, nominal = _read_features(X)
    n_rows, n_columns = values.shape
    target, classes = (None, None) if y is None else _read_target(y, n_rows, params)
    if groups is not None:
        groups = _codes(_read_vector("groups", groups, n_rows))
    declared = np.zeros(n_columns, dtype=np.int64)
    if isinstance(X, pd.DataFrame) and nominal.any():
        declared[:] = [len(getattr(dtype, "categories", ())) for dtype in X.dtypes]
    kept = _read_keep(params.keep, names, n_columns)
    data = FitData(values, nominal, declared, names, target, classes, groups, kept, params.n_bins)
    _refuse_infinity(data)
    if params.estimator is not None and not sparse.issparse(values):
        given = X if isinstance(X, pd.DataFrame | list) or nominal.any() else values
        data = replace(
            data, table=pd.DataFrame(given, copy=False), table_positions=np.arange(n_columns)
        )
    return data if sample_weight is None else _weighted(data, sample_weight)


def _weighted(data: FitData, sample_weight: Any) -> FitData:
    """Weights act as row counts. If their mean is below 1, they are scaled up to a mean of 1."""
    given = _read_vector("sample_weight", sample_weight, data.n_rows)
    weights = pd.to_numeric(given, errors="coerce").to_numpy(dtype=np.float64, na_value=np.nan)
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise InputError("sample_weight must hold finite numbers of at least 0.")
    used = weights > 0
    if used.sum() < 2:
        raise InputError("sample_weight must be above zero for at least 2 rows.")
    weights = weights / min(weights[used].mean(), 1.0)
    data = replace(data, weights=None if (weights[used] == 1).all() else weights)
    if not used.all():
        data = replace(data.take_rows(np.flatnonzero(used)), used_rows=used)
        if data.y is not None and data.n_classes < 2:
            raise InputError("y has 1 class among the rows whose sample_weight is above zero.")
    return data


def _read_features(X: Any) -> tuple[Any, np.ndarray]:
    if isinstance(X, pd.DataFrame):
        if X.size and not all(isinstance(t, np.dtype) and t.kind in "iufc" for t in X.dtypes):
            return _read_frame(X)
        X = X.to_numpy()
    elif isinstance(X, list | tuple) and np.asarray(X, dtype=object).ndim == 2:
        X = np.asarray(X, dtype=object)
    values = _checked(X)
    if values.dtype.kind not in "biuf":
        return _read_frame(pd.DataFrame(values))
    if values.dtype.kind == "b":
        values = values.view(np.uint8)
    elif values.dtype in (np.float16, np.longdouble) or not values.dtype.isnative:
        values = values.astype(np.float64)
    return values, np.zeros(values.shape[1], dtype=bool)


def _checked(X: Any) -> Any:
    """An array or a CSC matrix, checked by scikit-learn."""
    try:
        values = check_array(
            X, accept_sparse="csc", dtype=None, ensure_all_finite=False, ensure_min_samples=2
        )
    except ValueError as error:
        raise InputError(f"X cannot be used: {error}") from error
    if sparse.issparse(values):
        values = sparse.csc_array(values, dtype=np.float64, copy=True)
        values.sum_duplicates()
        values.eliminate_zeros()
    return values


def _read_frame(frame: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    if len(frame) < 2:
        raise InputError("X has 1 sample; selection needs at least 2 rows.")
    values = np.empty(frame.shape, order="F")
    nominal = np.zeros(frame.shape[1], dtype=bool)
    for position, (_, column) in enumerate(frame.items()):
        typed = typed_column(column)
        nominal[position] = isinstance(typed.dtype, pd.CategoricalDtype)
        values[:, position] = typed.cat.codes.where(typed.notna()) if nominal[position] else typed
    return values, nominal


def _codes(column: pd.Series) -> np.ndarray:
    """Codes in sorted order (a categorical's own order), with -1 for a missing cell."""
    try:
        return pd.factorize(column, sort=True)[0]
    except TypeError:  # Cells that cannot be hashed or compared.
        return pd.factorize(column.map(repr, na_action="ignore"), sort=True)[0]


def _read_vector(name: str, given: Any, n_rows: int) -> pd.Series:
    if not isinstance(given, pd.Series | pd.Categorical):
        try:
            given = column_or_1d(np.asarray(given, dtype=object if _has_none(given) else None))
        except ValueError as error:
            raise InputError(f"{name} must be one column: {error}") from error
    vector = pd.Series(given).infer_objects()
    if len(vector) != n_rows:
        raise InputError(f"{name} has {len(vector)} values, but X has {n_rows} rows.")
    absent = np.flatnonzero(vector.isna())
    if len(absent):
        raise InputError(f"{name} is missing (NaN) at position {absent[0]}; drop or fill that row.")
    return vector


def _has_none(given: Any) -> bool:
    """NumPy would turn a NaN among strings into the word 'nan'."""
    return isinstance(given, list | tuple) and bool(pd.isna(np.asarray(given, dtype=object)).any())


def _read_target(y: Any, n_rows: int, params: Parameters) -> tuple[np.ndarray, np.ndarray | None]:
    """The target, and its class codes unless it is measured."""
    vector = _read_vector("y", y, n_rows)
    target = vector.to_numpy()
    if target.dtype.kind == "f" and np.isinf(target).any():
        raise InputError("y holds infinity; drop or fill those rows.")
    classes = _codes(vector)
    if classes.max() == 0:
        raise InputError("y has 1 class, or 1 value; selection needs at least 2.")
    has_fractions = target.dtype.kind == "f" and bool((target != np.round(target)).any())
    if not _is_measured(vector, has_fractions, params):
        return classes if has_fractions else target, classes  # Classifiers refuse fractions.
    quantities = as_numbers(vector).to_numpy()
    if not (is_number := np.isfinite(quantities)).all():
        raise InputError(f"Regression needs numbers in y; got {target[is_number.argmin()]!r}.")
    return quantities, None


def _is_measured(y: pd.Series, has_fractions: bool, params: Parameters) -> bool:
    task, implied = params.task, _task_of(params.estimator)
    if task and implied and task != implied:
        raise InputError(f"task is {task!r}, but estimator is for {implied}: {params.estimator!r}.")
    if task or implied == "regression":
        return task != "classification"
    if not implied:
        return is_measured(y)
    if has_fractions and is_measured(y):
        raise InputError(
            "Unknown label type: estimator is a classifier, but y is continuous. Pass a "
            "regressor, or task='classification' if the numbers name classes."
        )
    return False


def _task_of(estimator: Any) -> str | None:
    if not hasattr(estimator, "__sklearn_tags__") or isinstance(estimator, type):
        return None
    if is_regressor(estimator):
        return "regression"
    return "classification" if is_classifier(estimator) else None


def _read_keep(keep: Any, names: np.ndarray | None, n_columns: int) -> tuple[int, ...]:
    if keep is None:
        return ()
    if isinstance(keep, str) or not isinstance(keep, Iterable):
        keep = [keep]
    positions = {} if names is None else {name: index for index, name in enumerate(names)}
    columns = []
    for item in keep:
        if isinstance(item, str) and item in positions:
            columns.append(positions[item])
        elif is_count(item, 0) and item < n_columns:
            columns.append(int(item))
        else:
            raise InputError(
                f"keep must hold column names of X or positions from 0 to {n_columns - 1}; "
                f"got {item!r}."
            )
    return tuple(dict.fromkeys(columns))


def _refuse_infinity(data: FitData) -> None:
    values = data.values
    cells = values.data if sparse.issparse(values) else values
    if cells.dtype.kind == "f" and np.isinf(cells).any():
        column = next(j for j in range(data.n_columns) if np.isinf(data.column(j)).any())
        raise InputError(
            f"Column {data.name(column)!r} holds infinity; replace it with a number or NaN."
        )


def warn_of_identifiers(data: FitData, columns: Iterable[int]) -> None:
    """Warn about each of these columns that looks like an identifier."""
    if data.n_rows < FEWEST_ROWS:
        return
    for column in columns:
        if column not in data.keep and _is_identifier(data, column):
            warnings.warn(
                f"Column {data.name(column)!r} looks like an identifier: it numbers or names "
                "the rows, so its score says nothing about new data. Leave it out.",
                DataWarning,
                stacklevel=3,
            )


def _is_identifier(data: FitData, column: int) -> bool:
    if not _mostly_distinct(data.column(column, FIRST_ROWS)):
        return False
    values = data.column(column).astype(np.float64)
    if data.nominal[column]:
        return _mostly_distinct(values)
    steps = np.diff(values)
    if (steps > 0).all() or (steps < 0).all():
        return True
    is_counter = (values == np.round(values)).all() and np.ptp(values) < 3 * len(values)
    return bool(is_counter and len(np.unique(values)) == len(values))


def _mostly_distinct(values: np.ndarray) -> bool:
    return len(np.unique(values)) >= MOSTLY_DISTINCT * len(values)
