"""A selector's parameters, checked, in the form that the methods read."""

import math
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from numbers import Integral, Real
from typing import Any
from weakref import WeakKeyDictionary

from sklearn.utils import check_random_state

from ..errors import InputError
from ..util.wording import TASKS
from .registry import DISCRETIZERS, Method, check_choice

_LEAST = {
    "n_bins": 2,
    "n_neighbors": 1,
    "n_samples": 1,
    "blanket_size": 0,
    "plus": 1,
    "take_away": 0,
    "patience": 1,
    "n_iter": 1,
}
_OPTIONAL = ("n_neighbors", "n_samples")

# A generator runs once, but a selector that holds one as `cv` may be fitted again.
_drawn: WeakKeyDictionary[Generator, list] = WeakKeyDictionary()


@dataclass(frozen=True, kw_only=True)
class MethodOptions:
    """The options of a selection method that every function and command offers.

    keep : list of str
        Features that are always selected. They count towards the number of features.
    discretize : {"mdl", "fayyad-irani", "quantile", "uniform", "none"}, optional
        How the information measures cut numeric columns.
    objective : {"cv", "scatter", "cfs", "information", "mrmr", "mrmr-q"}
        What a subset search maximises.
    beta : float, optional
        The weight of redundancy, for the criteria that have one.
    gamma : float, optional
        The weight of synergy, likewise.
    across_groups : bool
        Favour the features that carry over between groups.
    """

    keep: Sequence[Any] = ()
    discretize: str | None = None
    objective: str = "cv"
    beta: Any = None
    gamma: Any = None
    across_groups: bool = False


@dataclass(frozen=True, kw_only=True)
class Parameters(MethodOptions):
    """Every selector's parameters, which the selectors document. Defaults are defined only here."""

    n_features: Any = None
    task: str | None = None
    n_bins: int = 5
    missing: str = "spread"
    n_neighbors: int | None = None
    n_samples: int | None = None
    rankers: Any = ("ig", "gr", "su", "svm")
    alpha: float = 0.05
    blanket_size: int = 1
    locally_predictive: bool = False
    plus: int = 2
    take_away: int = 1
    patience: int = 5
    n_iter: int = 2000
    estimator: Any = None
    scoring: Any = None
    cv: Any = None
    random_state: Any = 0  # a whole number, once it has been read
    n_jobs: int | None = 1
    verbose: bool = False

    @property
    def is_auto(self) -> bool:
        return isinstance(self.n_features, str) and self.n_features == "auto"

    def for_method(self, method: Method, is_measured: bool) -> "Parameters":
        """With the method's own discretiser unless one was given.

        A measured target defaults to quantiles, since MDL accepts few cuts against its bins.
        """
        default = "quantile" if is_measured else method.discretize
        return replace(self, discretize=self.discretize or default)


def is_count(value: Any, least: int) -> bool:
    """Whether the value is a whole number of at least `least`."""
    return isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= least


def read_parameters(settings: dict[str, Any]) -> Parameters:
    known = {field.name for field in fields(Parameters)}
    given = {name: value for name, value in settings.items() if name in known}
    if isinstance(cv := given["cv"], Iterator):
        given["cv"] = _drawn.setdefault(cv, list(cv)) if isinstance(cv, Generator) else list(cv)
    given["random_state"] = _seed(given["random_state"])
    params = Parameters(**given)
    for name, least in _LEAST.items():
        value = getattr(params, name)
        if not (is_count(value, least) or (value is None and name in _OPTIONAL)):
            raise InputError(f"{name} must be a whole number of at least {least}; got {value!r}.")
    for name in ("beta", "gamma"):
        value = getattr(params, name)
        if not (math.isfinite(value) if isinstance(value, Real) else value in (None, "auto")):
            raise InputError(f"{name} must be a number, 'auto' or None; got {value!r}.")
    if params.discretize is not None:
        check_choice("discretize", params.discretize, DISCRETIZERS)
    if params.task is not None:
        check_choice("task", params.task, TASKS)
    check_choice("missing", params.missing, ("spread", "value"))
    if not (isinstance(params.alpha, Real) and 0 < params.alpha < 1):
        raise InputError(f"alpha must lie between 0 and 1; got {params.alpha!r}.")
    if params.plus == params.take_away:
        raise InputError(f"plus and take_away must differ; both are {params.plus}.")
    jobs = params.n_jobs
    if jobs is not None and (not isinstance(jobs, Integral) or jobs == 0):
        raise InputError(f"n_jobs must be a whole number other than 0, or None; got {jobs!r}.")
    return params


def _seed(random_state: Any) -> int:
    if is_count(random_state, 0) and random_state < 2**32:
        return int(random_state)
    try:
        return int(check_random_state(random_state).randint(2**31 - 1))
    except ValueError as error:
        raise InputError(
            f"random_state must be a seed from 0 to 2**32 - 1, a RandomState or None; "
            f"got {random_state!r}."
        ) from error
