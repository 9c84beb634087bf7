"""One way to build the selector for any method."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from instrumentfs import selection

from ..errors import InputError
from ..util.options import with_options
from .parameters import MethodOptions, Parameters
from .registry import METHODS, check_choice

if TYPE_CHECKING:
    from .base import BaseSelector

_SELECTORS = {
    "ranker": "RankSelector",
    "criterion": "InformationSelector",
    "search": "SearchSelector",
}


@with_options(MethodOptions)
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
    **options: Any,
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
    check_options(method, MethodOptions(**options))
    kind = "criterion" if callable(method) else METHODS[method].kind
    selector = getattr(selection, _SELECTORS[kind])(
        method,
        n_features,
        estimator=estimator,
        scoring=scoring,
        cv=cv,
        task=task,
        random_state=random_state,
        n_jobs=n_jobs,
        verbose=verbose,
    )
    return selector.set_params(**{k: v for k, v in options.items() if k in selector.get_params()})


def check_options(method: str | Callable[..., Any], options: MethodOptions) -> None:
    """Refuse an option that the method cannot honour."""
    for name in ("beta", "gamma"):
        is_taken = not callable(method) and name in METHODS[method].weights
        if getattr(options, name) is not None and not is_taken:
            takers = ", ".join(key for key, entry in METHODS.items() if name in entry.weights)
            raise InputError(f"{name} is a weight of {takers}; {method} has none.")
    is_search = not callable(method) and METHODS[method].kind == "search"
    if is_search and options.across_groups and options.objective != "cv":
        raise InputError(
            f"across_groups needs a search's objective to be cv; got {options.objective}."
        )
