"""One way to build the selector for any method."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from instrumentfs import selection
from instrumentfs.errors import InputError

from .registry import METHODS, check_choice

if TYPE_CHECKING:
    from .base import BaseSelector


def make_selector(
    method: str | Callable[..., Any],
    n_features: float | str | None = None,
    *,
    keep: Sequence[int | str] = (),
    discretize: str | None = None,
    objective: str = "cv",
    estimator: Any = None,
    scoring: Any = None,
    cv: Any = None,
    beta: float | str | None = None,
    gamma: float | str | None = None,
    across_groups: bool = False,
    task: str | None = None,
    random_state: Any = 0,
    n_jobs: int | None = 1,
    verbose: bool = False,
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
    check_options(method, objective, beta, gamma, across_groups)
    shared: dict[str, Any] = {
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
    if callable(method):
        return selection.InformationSelector(
            method, n_features, across_groups=across_groups, **shared
        )
    kind = METHODS[method].kind
    if kind == "search":
        return selection.SearchSelector(method, n_features, objective=objective, **shared)
    shared["across_groups"] = across_groups
    if kind == "ranker":
        return selection.RankSelector(method, n_features, **shared)
    return selection.InformationSelector(method, n_features, beta=beta, gamma=gamma, **shared)


def check_options(
    method: str | Callable[..., Any], objective: str, beta: Any, gamma: Any, across_groups: bool
) -> None:
    """Refuse an unknown method, or an option that it cannot honour."""
    if not callable(method):
        check_choice("method", method, METHODS)
    for name, weight in (("beta", beta), ("gamma", gamma)):
        if weight is not None and (callable(method) or name not in METHODS[method].weights):
            takers = ", ".join(key for key, entry in METHODS.items() if name in entry.weights)
            raise InputError(f"{name} is a weight of {takers}; {method} has none.")
    is_search = not callable(method) and METHODS[method].kind == "search"
    if is_search and across_groups and objective != "cv":
        raise InputError(f"across_groups needs a search's objective to be cv; got {objective}.")
