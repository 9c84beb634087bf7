"""One way to build the selector for any method."""

from collections.abc import Callable, Sequence
from typing import Any

from ..errors import InputError
from .base import BaseSelector
from .information_selector import InformationSelector
from .parameters import MethodOptions, Parameters
from .rank_selector import RankSelector
from .registry import METHODS, check_choice
from .search_selector import SearchSelector


def make_selector(
    method: str | Callable[..., Any],
    n_features: float | str | None = None,
    *,
    estimator: Any = Parameters.estimator,
    scoring: Any = Parameters.scoring,
    cv: Any = Parameters.cv,
    task: str | None = Parameters.task,
    random_state: Any = Parameters.random_state,
    n_jobs: int | None = Parameters.n_jobs,
    verbose: bool = Parameters.verbose,
    keep: Sequence[int | str] = Parameters.keep,
    discretize: str | None = Parameters.discretize,
    objective: str = Parameters.objective,
    beta: float | str | None = Parameters.beta,
    gamma: float | str | None = Parameters.gamma,
    across_groups: bool = Parameters.across_groups,
) -> BaseSelector:
    """Return the `RankSelector`, `InformationSelector` or `SearchSelector` for a method's name.

    A function in place of the name is a criterion for `InformationSelector`. Parameters mean
    what they do in those classes. `objective` is read by searches only, and a
    cross-validated search is scored across groups whenever `fit` is given them.

    Examples
    --------
    >>> make_selector("jmi", 5)
    InformationSelector(n_features=5)
    """
    if not callable(method):
        check_choice("method", method, METHODS)
    options = MethodOptions(
        objective=objective, beta=beta, gamma=gamma, across_groups=across_groups
    )
    check_options([method], options)
    shared = {
        "keep": keep,
        "discretize": discretize,
        "estimator": estimator,
        "scoring": scoring,
        "cv": cv,
        "task": task,
        "random_state": random_state,
        "n_jobs": n_jobs,
        "verbose": verbose,
    }
    if callable(method) or METHODS[method].kind == "criterion":
        return InformationSelector(
            method, n_features, beta=beta, gamma=gamma, across_groups=across_groups, **shared
        )
    if METHODS[method].kind == "ranker":
        return RankSelector(method, n_features, across_groups=across_groups, **shared)
    return SearchSelector(method, n_features, objective=objective, **shared)


def check_options(methods: Sequence[Any], options: MethodOptions) -> None:
    """Refuse a weight that none of the methods has, or an option that one cannot honour."""
    named = [METHODS[method] for method in methods if isinstance(method, str)]
    for weight in ("beta", "gamma"):
        takers = [name for name, entry in METHODS.items() if weight in entry.coefficients]
        if getattr(options, weight) is not None and not any(m.name in takers for m in named):
            raise InputError(f"{weight} applies only to {', '.join(takers)}.")
    has_search = any(method.kind == "search" for method in named)
    if has_search and options.across_groups and options.objective != "cv":
        raise InputError(
            f"across_groups needs a search's objective to be cv; got {options.objective}."
        )
