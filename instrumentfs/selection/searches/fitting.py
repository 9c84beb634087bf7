"""Fitting a user's estimator, which was written for all the columns, on some of them."""

from inspect import signature
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.base import OneToOneFeatureMixin, clone
from sklearn.compose import ColumnTransformer
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, OrdinalEncoder, TargetEncoder
from sklearn.utils import get_tags

from ...errors import InputError
from ..data import FitData
from ..numeric import as_numeric, column_means, filled, take
from .search import Columns

_NEED_DTYPES = (ColumnTransformer, OneHotEncoder, OrdinalEncoder, TargetEncoder)
_KEEP_COLUMNS = (OneToOneFeatureMixin, SimpleImputer, KNNImputer, str, type(None))


class SubsetFit(NamedTuple):
    """A fitted model, all rows in the form that it takes, and the owner of each column."""

    model: Any
    inputs: Any
    owners: np.ndarray

    def rows(self, rows: np.ndarray) -> Any:
        return self.inputs.take(rows, axis=0)

    def swapped(self, rows: np.ndarray, column: int, donors: np.ndarray) -> Any:
        """These rows, with the donors' values in one column."""
        taken = self.rows(rows)
        for place in np.flatnonzero(self.owners == column).tolist():
            if isinstance(taken, pd.DataFrame):
                taken.isetitem(place, self.inputs.iloc[donors, place].set_axis(taken.index))
            else:
                taken[:, place] = self.inputs[donors, place]
        return taken


class SubsetFitter:
    """Gives an estimator the columns in the form that it needs.

    One that holds a column transformer or an encoder gets them as they were given. Any other
    gets numbers, which carry their names if some part of it might read them.
    """

    def __init__(self, data: FitData, estimator: Any) -> None:
        self._data, self._estimator = data, estimator
        parts = _parts(estimator)
        self._table = data.table if any(isinstance(part, _NEED_DTYPES) for part in parts) else None
        self._is_named = data.names is not None and any(map(_may_read_names, parts))
        if self._table is None:
            self._numeric = as_numeric(data, fill=False)
        self._weight_keywords = [] if data.weights is None else _weight_keywords(estimator)

    def fit(self, subset: Columns, train: np.ndarray) -> SubsetFit:
        if self._table is None:
            fit = self._as_numbers(subset, train)
        else:
            fit = self._as_given(subset, self._table)
        rows, y = fit.rows(train), np.asarray(self._data.y)[train]
        weights = take(self._data.weights, train)
        if isinstance(fit.model, DummyClassifier | DummyRegressor):
            fit.model.fit(rows, y, weights)
        else:
            with config_context(enable_metadata_routing=False):
                fit.model.fit(rows, y, **dict.fromkeys(self._weight_keywords, weights))
        return fit

    def _as_numbers(self, subset: Columns, train: np.ndarray) -> SubsetFit:
        """Gaps are filled from the training rows, unless the estimator takes them."""
        positions = self._numeric.positions(subset)
        inputs, owners = self._numeric.matrix[:, positions], self._numeric.owners[positions]
        if np.isnan(inputs).any() and not get_tags(self._estimator).input_tags.allow_nan:
            inputs = filled(inputs, column_means(inputs[train], take(self._data.weights, train)))
        if self._is_named:
            levels = np.arange(len(owners)) - np.searchsorted(owners, owners)
            names = map(self._data.name, owners)
            columns = [f"{name}={n}" if n else name for name, n in zip(names, levels, strict=True)]
            inputs = pd.DataFrame(inputs, columns=columns)
        return SubsetFit(clone(self._estimator), inputs, owners)

    def _as_given(self, subset: Columns, table: pd.DataFrame) -> SubsetFit:
        positions = np.asarray(self._data.table_positions)
        owners = np.array(sorted(subset, key=positions.__getitem__))
        model, inputs = clone(self._estimator), table.iloc[:, positions[owners]]
        leading = _leading_transformers(model)
        for part in _parts(model):
            if isinstance(part, ColumnTransformer):
                chosen = positions[owners].tolist() if part in leading else None
                part.transformers = [
                    (name, step, _narrowed(columns, table, inputs, chosen))
                    for name, step, columns in part.transformers
                ]
        if any(_drops_all(transformer, inputs) for transformer in leading):
            model = DummyRegressor() if self._data.is_measured else DummyClassifier()
        return SubsetFit(model, inputs, owners)


def _parts(estimator: Any, *, nested: bool = True) -> list[Any]:
    """The estimator and those within it; unless `nested`, only those directly within it."""
    settings = estimator.get_params(deep=True) if hasattr(estimator, "get_params") else {}
    within = [
        part
        for name, part in settings.items()
        if hasattr(part, "fit") and not isinstance(part, type) and (nested or "__" not in name)
    ]
    return [estimator, *within] if nested else within


def _may_read_names(part: Any) -> bool:
    """A frame costs a millisecond in every fit, so parts known to ignore names get an array."""
    package = type(part).__module__.partition(".")[0]
    return isinstance(part, FunctionTransformer) or package not in ("sklearn", "instrumentfs")


def _leading_transformers(estimator: Any) -> list[ColumnTransformer]:
    """The column transformers that receive the columns of X in their original positions."""
    if isinstance(estimator, ColumnTransformer):
        return [estimator]
    if isinstance(estimator, Pipeline):
        parts = [step for _, step in estimator.steps if not isinstance(step, _KEEP_COLUMNS)][:1]
    else:
        parts = _parts(estimator, nested=False)
    return [transformer for part in parts for transformer in _leading_transformers(part)]


def _narrowed(
    columns: Any, table: pd.DataFrame, inputs: pd.DataFrame, chosen: list[int] | None
) -> Any:
    """A transformer's columns, less those that the inputs lack.

    `chosen` holds the inputs' positions in the table. It is None for a transformer that follows
    steps which move columns, so that only columns given by name can be matched.
    """
    if callable(columns):
        return columns
    keys = [columns.start, columns.stop] if isinstance(columns, slice) else np.ravel(columns)
    by_name = any(isinstance(key, str) for key in keys)
    if chosen is None:
        if not by_name or isinstance(columns, slice):
            return columns
        left: list[Any] = [str(name) for name in keys if name in inputs or name not in table]
    else:
        places = pd.Series(range(table.shape[1]), table.columns)
        try:
            wanted = places.loc[columns] if by_name else places.iloc[columns]
        except (KeyError, IndexError) as error:
            raise InputError(f"estimator asks for a column that X lacks: {error}") from error
        left = [chosen.index(place) for place in np.ravel(wanted) if place in chosen]
    return left[0] if left and np.isscalar(columns) else left


def _drops_all(transformer: ColumnTransformer, inputs: pd.DataFrame) -> bool:
    named, used = set(), False
    for _, step, columns in transformer.transformers:
        columns = np.ravel(columns(inputs) if callable(columns) else columns)
        places = np.flatnonzero(columns) if columns.dtype == bool else columns
        named |= {inputs.columns.get_loc(c) if isinstance(c, str) else c for c in places}
        used |= step != "drop" and len(places) > 0
    return not used and (transformer.remainder == "drop" or len(named) == inputs.shape[1])


def _weight_keywords(estimator: Any) -> list[str]:
    """The keywords of `fit` that take the weights. One nearest neighbour has no use for them."""
    if isinstance(estimator, Pipeline):
        *earlier, (last_name, last) = estimator.steps
        keywords = [f"{name}__sample_weight" for name, step in earlier if _takes_weights(step)]
        return keywords + [f"{last_name}__{keyword}" for keyword in _weight_keywords(last)]
    if _takes_weights(estimator):
        return ["sample_weight"]
    if getattr(estimator, "n_neighbors", None) == 1:
        return []
    raise InputError(f"sample_weight was given, but the estimator {estimator!r} takes none.")


def _takes_weights(step: Any) -> bool:
    return hasattr(step, "fit") and "sample_weight" in signature(step.fit).parameters
