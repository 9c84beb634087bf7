"""The orders in which `find` can list its sounds."""

from collections.abc import Callable
from typing import Any

from ..errors import InputError
from ..util.keys import KEYS
from .collection import Entry

_ALIASES = {
    "tempo": "bpm",
    "length": "seconds",
    "lufs": "loudness",
    "class": "type",
    "pitch": "pitch_hz",
    "name": "path",
}
_RANKS: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(("path", "type", "label", "family", "category"), str.casefold),
    "key": lambda key: divmod(KEYS.index(key), 12)[::-1],
    **dict.fromkeys(("bpm", "pitch_hz", "seconds", "loudness", "peak", "brightness"), float),
}


def sort_column(name: str) -> str:
    column = str(name).strip().casefold()
    if (column := _ALIASES.get(column, column)) not in _RANKS:
        known = ", ".join(_RANKS).replace("_hz", "")
        raise InputError(f"--sort takes one of {known}; not {name!r}")
    return column


def in_order(entries: list[Entry], column: str, reverse: bool) -> list[Entry]:
    """Those that have no value come last, in either direction."""
    known, rank = [each for each in entries if each[column] is not None], _RANKS[column]
    known.sort(key=lambda each: rank(each[column]), reverse=reverse)
    return known + [each for each in entries if each[column] is None]
