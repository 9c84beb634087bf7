"""What the three selectors share: fitting, and scikit-learn's protocol."""

import warnings
from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import wraps
from inspect import signature
from numbers import Integral, Real
from types import MethodType
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from ..errors import DataWarning, InputError
from .data import FitData, read_data, warn_of_identifiers
from .parameters import Parameters, is_count, read_parameters
from .registry import METHODS, Kind, Method, find_method

LARGEST_DEFAULT_SIZE = 20
LARGEST_AUTO_SIZE = 50


class Chosen(NamedTuple):
    """A selector's `order_`, `scores_` and `curve_`."""

    order: Sequence[int] | np.ndarray
    scores: Sequence[float] | np.ndarray
    curve: dict[str, Any] | None


class _HideUnsupportedWeights:
    """Leaves `sample_weight` out of the signature of `fit` for a method that refuses it.

    The signature is the only way that scikit-learn asks whether an estimator takes weights, so
    such a method would otherwise fail its estimator checks.
    """

    def __init__(self, fit: Callable[..., Any]) -> None:
        @wraps(fit)
        def unweighted(*arguments: Any, **keywords: Any) -> Any:
            return fit(*arguments, **keywords)

        whole = signature(fit)
        rest = [each for each in whole.parameters.values() if each.name != "sample_weight"]
        vars(unweighted)["__signature__"] = whole.replace(parameters=rest)
        self._weighted, self._unweighted = fit, unweighted

    def __get__(self, selector: Any, owner: type) -> Any:
        if selector is None:
            return self._weighted
        method = selector._named_method
        refuses = method is not None and not method.takes_sample_weight
        return MethodType(self._unweighted if refuses else self._weighted, selector)


@dataclass(eq=False, repr=False, kw_only=True)
class BaseSelector(SelectorMixin, BaseEstimator):
    """A selector that remembers the order and the scores of its picks."""

    __metadata_request__fit: ClassVar = {"groups": True, "sample_weight": False}

    _kind: ClassVar[Kind]
    _method_parameter: ClassVar[str]

    keep: Sequence[int | str] = Parameters.keep
    discretize: str | None = Parameters.discretize
    n_bins: int = Parameters.n_bins
    estimator: Any = Parameters.estimator
    scoring: Any = Parameters.scoring
    cv: Any = Parameters.cv
    task: str | None = Parameters.task
    random_state: Any = Parameters.random_state
    n_jobs: int | None = Parameters.n_jobs
    verbose: bool = Parameters.verbose

    @_HideUnsupportedWeights
    def fit(self, X: Any, y: Any = None, groups: Any = None, sample_weight: Any = None) -> Self:
        """Select columns of X.

        Parameters
        ----------
        X : array, DataFrame or sparse matrix of shape (n_rows, n_columns)
            May have nominal columns and missing cells.
        y : array of shape (n_rows,)
            The target, matched to X by position.
        groups : array of shape (n_rows,), optional
            Rows of one group stay on one side of every inner split.
        sample_weight : array of shape (n_rows,), optional
            How many rows each row counts for. relief, relieff, laplacian, boruta and permutation
            refuse it.
        """
        method = self._find_method()
        params = read_parameters(self.get_params(deep=False))
        if y is None and method.needs_target:
            raise InputError(f"{method.name} requires y to be passed, but the target y is None.")
        if not (method.needs_target or params.is_auto or params.across_groups):
            y = None
        validate_data(self, X, skip_check_array=True)
        names = getattr(self, "feature_names_in_", None)
        data = read_data(X, y, groups, sample_weight, names=names, params=params)
        check_suits(method, data, is_weighted=sample_weight is not None)
        order, scores, self.curve_ = self._select(data, method, _size(data, method, params), params)
        self.order_ = np.asarray(order, dtype=np.intp)
        self.scores_ = np.asarray(scores, dtype=np.float64)
        self.task_ = None if y is None else "regression" if data.is_measured else "classification"
        self.n_features_in_ = data.n_columns
        warn_of_identifiers(data, self.order_)
        return self

    def fit_transform(
        self, X: Any, y: Any = None, groups: Any = None, sample_weight: Any = None
    ) -> Any:
        """Select columns of X and return them, in their original order."""
        return self.fit(X, y, groups, sample_weight).transform(X)

    def transform(self, X: Any) -> Any:
        """Return the selected columns, in their original order."""
        if not isinstance(X, pd.DataFrame):
            return super().transform(X)
        # Validation would try to give a frame of mixed columns one numeric type.
        support = self.get_support()
        validate_data(self, X, skip_check_array=True, reset=False)
        stand_in = super().transform(X.iloc[:1].notna())
        chosen = X.iloc[:, support]
        return chosen.to_numpy() if isinstance(stand_in, np.ndarray) else chosen

    @abstractmethod
    def _select(
        self, data: FitData, method: Method, size: int | None, params: Parameters
    ) -> Chosen:
        """Run the method. Under "auto", `size` is the largest to consider."""

    def _find_method(self) -> Method:
        parameter = self._method_parameter
        return find_method(parameter, getattr(self, parameter), self._kind)

    @property
    def _named_method(self) -> Method | None:
        """None for a function, or for a mistake that `fit` will report."""
        return METHODS.get(str(getattr(self, self._method_parameter)))

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self, "order_")
        return np.isin(np.arange(self.n_features_in_), self.order_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        method = self._named_method
        tags.input_tags.allow_nan = True
        tags.input_tags.string = True
        tags.input_tags.sparse = method is None or method.takes_sparse
        tags.target_tags.required = method is None or method.needs_target
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def check_suits(method: Method, data: FitData, *, is_weighted: bool) -> None:
    """Refuse a target, or weights, that have no meaning for the method."""
    if data.is_measured and not method.takes_measured:
        raise InputError(
            f"{method.name} needs classes, and cannot handle a measured target: y is continuous. "
            "Use pearson, relieff, forest, mrmr or sfs; or, if the numbers name classes, set the "
            "task to classification."
        )
    if is_weighted and not method.takes_sample_weight:
        raise InputError(
            f"{method.name} cannot use sample_weight. Leave it out, or use a method that can, "
            "such as ig, fisher, svm, forest or jmi."
        )


def _size(data: FitData, method: Method, params: Parameters) -> int | None:
    n_columns, n_kept = data.n_columns, len(data.keep)
    if params.is_auto:
        return min(n_columns, n_kept + LARGEST_AUTO_SIZE)
    if params.n_features is None:
        default = min(n_kept + 1, n_columns), min(n_columns // 2, LARGEST_DEFAULT_SIZE)
        return None if method.chooses_size else max(default)
    return subset_size(params.n_features, n_columns, n_kept)


def subset_size(wanted: Any, n_columns: int, n_kept: int) -> int:
    """How many columns a number or a fraction asks for, the kept ones included."""
    if isinstance(wanted, Real) and not isinstance(wanted, Integral) and 0 < float(wanted) <= 1:
        # Rounded down, but 0.29 of 100 is 29 though the product falls just short.
        return max(int(round(float(wanted) * n_columns, 5)), n_kept, 1)
    if not is_count(wanted, 1):
        raise InputError(
            "n_features must be a whole number of at least 1, a fraction above 0 and up to 1, "
            f"'auto' or None; got {wanted!r}."
        )
    if wanted < n_kept:
        raise InputError(f"n_features is {wanted}, fewer than the {n_kept} columns in keep.")
    if wanted > n_columns:
        warnings.warn(
            f"{wanted} features were asked for, but there are only {n_columns}.",
            DataWarning,
            stacklevel=4,
        )
    return min(int(wanted), n_columns)
