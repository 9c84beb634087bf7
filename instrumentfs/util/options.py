"""Show the options that several functions share in each one's signature and docstring."""

import functools
import inspect
import re
from collections.abc import Callable
from dataclasses import fields
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])


def with_options(
    *groups: type, without: tuple[str, ...] = (), **defaults: Any
) -> Callable[[Function], Function]:
    """Spell out a function's `**options` as the fields of dataclasses, which document them."""

    def decorate(function: Function) -> Function:
        signature = inspect.signature(function)
        own = [p for p in signature.parameters.values() if p.kind != p.VAR_KEYWORD]
        shared = [
            p.replace(kind=p.KEYWORD_ONLY, default=defaults.get(name, p.default))
            for group in groups
            for name, p in inspect.signature(group).parameters.items()
            if name not in without and name not in signature.parameters
        ]
        signature = signature.replace(parameters=own + shared)

        @functools.wraps(function)
        def checked(*arguments: Any, **keywords: Any) -> Any:
            if unknown := keywords.keys() - signature.parameters.keys():
                raise TypeError(f"{function.__name__}() has no option {min(unknown)!r}")
            return function(*arguments, **{**defaults, **keywords})

        entries = "\n".join(inspect.cleandoc(x.__doc__ or "").partition("\n\n")[2] for x in groups)
        names = {p.name for p in shared}
        used = [x for x in re.split(r"\n(?=\S)", entries) if x.partition(" ")[0] in names]
        text = inspect.cleandoc(function.__doc__ or "")
        checked.__doc__ = "\n".join([text, "", "Other Parameters", "-" * 16, *used])
        checked.__signature__ = signature  # type: ignore[attr-defined]
        return checked  # type: ignore[return-value]

    return decorate


def take_options(group: type, options: dict[str, Any]) -> dict[str, Any]:
    """Remove a dataclass's fields from `options`, and return them."""
    return {each.name: options.pop(each.name) for each in fields(group) if each.name in options}
