"""Run a method on a table. The selectors wrap this, which needs no scikit-learn and loads fast."""

import warnings
from numbers import Integral, Real
from pkgutil import resolve_name
from typing import Any

import numpy as np

from ..errors import DataWarning, InputError
from .data import FitData
from .parameters import Parameters, is_count
from .reading import read_data, warn_of_identifiers
from .registry import Method

LARGEST_DEFAULT_SIZE = 20
LARGEST_AUTO_SIZE = 50

# What a fit learns, under the names of a selector's attributes.
Fitted = dict[str, Any]

# Each takes the data, the method, a size and the parameters, and gives at least `order_` and
# `scores_`. Under "auto", the size is the largest to consider.
_RUNNERS = {
    "ranker": "rankers.ranking:run_ranker",
    "criterion": "criteria.picking:run_criterion",
    "search": "searches.searching:run_search",
}


def needed_target(method: Method, params: Parameters, y: Any) -> Any:
    """The target, or None if nothing would read it."""
    if y is None and method.needs_target:
        raise InputError(f"{method.name} requires y to be passed, but the target y is None.")
    return y if method.needs_target or params.is_auto or params.across_groups else None


def fit_method(
    method: Method,
    params: Parameters,
    X: Any,
    y: Any,
    groups: Any = None,
    sample_weight: Any = None,
    names: np.ndarray | None = None,
) -> Fitted:
    """Select columns of X, where `y` is the `needed_target`."""
    data = read_data(X, y, groups, sample_weight, names=names, params=params)
    check_suits(method, data, is_weighted=sample_weight is not None)
    run = resolve_name(f"{__package__}.{_RUNNERS[method.kind]}")
    fitted = {"curve_": None} | run(data, method, _size(data, method, params), params)
    warn_of_identifiers(data, order := np.asarray(fitted["order_"], dtype=np.intp))
    return fitted | {
        "order_": order,
        "scores_": np.asarray(fitted["scores_"], dtype=np.float64),
        "task_": None if y is None else "regression" if data.is_measured else "classification",
        "n_features_in_": data.n_columns,
    }


def check_suits(method: Method, data: FitData, *, is_weighted: bool) -> None:
    """Refuse a target, or weights, that have no meaning for the method."""
    if data.is_measured and not method.takes_measured:
        raise InputError(
            f"{method.name} needs classes, and cannot handle a measured target: y is continuous. "
            "Use pearson, relieff, forest, mrmr or sfs; or, if the numbers name classes, set the "
            "task to classification."
        )
    if is_weighted and not method.takes_weights:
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
            stacklevel=5,
        )
    return min(int(wanted), n_columns)
