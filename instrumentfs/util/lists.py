"""Lists as users give them: one item, several, or several in one text with commas."""

from collections.abc import Container, Iterable
from typing import Any


def as_list(items: Any) -> list[Any]:
    """The items as a list. A string or another single item becomes a list of one."""
    return list(items) if isinstance(items, Iterable) and not isinstance(items, str) else [items]


def comma_list(items: Any, known: Container[str] = ()) -> list[Any]:
    """`as_list`, with each text split at its commas, unless the whole of it is a `known` name."""
    found: list[Any] = []
    for item in as_list(items):
        if isinstance(item, str) and item not in known:
            found += filter(None, map(str.strip, item.split(",")))
        else:
            found.append(item)
    return found
