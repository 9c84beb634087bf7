"""What the three selectors share: fitting, and scikit-learn's protocol."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import wraps
from inspect import signature
from types import MethodType
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from .parameters import Parameters, read_parameters
from .registry import METHODS, Kind, Method, find_method
from .running import fit_method, needed_target


class _HideUnsupportedWeights:
    """Leaves `sample_weight` out of the signature of `fit` for a method that refuses it.

    The signature is how scikit-learn asks whether an estimator takes weights.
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
        refuses = method is not None and not method.takes_weights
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
        y = needed_target(method, params, y)
        validate_data(self, X, skip_check_array=True)
        names = getattr(self, "feature_names_in_", None)
        self.__dict__.update(fit_method(method, params, X, y, groups, sample_weight, names))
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

    def _find_method(self) -> Method:
        parameter = self._method_parameter
        return find_method(parameter, getattr(self, parameter), self._kind)

    @property
    def _named_method(self) -> Method | None:
        """None for a function, or for a mistake that `fit` will report."""
        return METHODS.get(str(getattr(self, self._method_parameter)))

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self, "order_")
        fitted = vars(self)
        return np.isin(np.arange(fitted["n_features_in_"]), fitted["order_"])

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Fill in what a selector that was pickled by version 0.1 lacks."""
        fitted = {"curve_": None, "task_": None} if "order_" in state else {}
        super().__setstate__({"task": None, **fitted, **state})

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        method = self._named_method
        tags.input_tags.allow_nan = True
        tags.input_tags.string = True
        tags.input_tags.sparse = method is None or method.takes_sparse
        tags.target_tags.required = method is None or method.needs_target
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
