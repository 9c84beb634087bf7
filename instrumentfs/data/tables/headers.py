"""Headers of several rows, as Orange and pandas write them, made into one."""

import logging
import re
from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

from ..labels import MISSING

Row = tuple[int, list[str]]  # its number as a spreadsheet shows it, and its cells

_NUMBER = re.compile(r"[+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][+-]?\d+)?")
_ORANGE_TYPE = re.compile(r"continuous|discrete|string|text|time|basket|[cdst]")
_ORANGE_ROLE = re.compile(r"class|meta|ignore|weight|[cmiw]|\S+=.*")
_MOST_LEVELS, _SAMPLE_ROWS = 4, 30

_log = logging.getLogger(__name__)


class Declared(NamedTuple):
    """What a header says of its columns. A role is "target" or "aside"."""

    nominal: Sequence[str] = ()
    roles: dict[str, str] | None = None


def is_number(text: str) -> bool:
    return _NUMBER.fullmatch(text) is not None


def with_one_header(rows: list[Row]) -> tuple[list[Row], Declared]:
    """The rows from the header on, with no more of it than one row of names."""
    number, names = rows[0]
    below = [(n, [cell.strip() for cell in cells]) for n, cells in rows[1 : 1 + _SAMPLE_ROWS]]
    if found := _orange(names, below):
        return [rows[0], *rows[1 + found[0] :]], found[1]
    if not (levels := _levels(names, [cells for _, cells in below])):
        return rows, Declared()
    are_enough = len(set(names)) == len(names)  # as above a row of units
    how = "Read the first of" if are_enough else "Joined"
    _log.info("%s the header's %d rows, from row %d.", how, len(levels), number)
    joined = [
        "_".join(x.strip() for x in parts if x.strip() and not x.startswith("Unnamed: "))
        for parts in zip_longest(*levels[: 1 if are_enough else None], fillvalue="")
    ]
    # If the last row names the index, the cells above those names only name the levels.
    for position, name in enumerate(levels[-1] if _names_index(levels[-1]) else ()):
        joined[position] = name or joined[position]
    return [(number, joined), *rows[len(levels) :]], Declared()


def _orange(names: list[str], below: list[Row]) -> tuple[int, Declared] | None:
    """How many rows of types and roles follow the names, and what they declare."""
    if len(below) < 2:
        return None
    (number, types), (next_number, roles) = below[:2]
    if next_number > number + 1:  # the row of roles is blank
        roles = []
    are_types = all(_ORANGE_TYPE.fullmatch(x) or " " in x or not x for x in types)
    are_roles = all(_ORANGE_ROLE.fullmatch(word) for cell in roles for word in cell.split()[:1])
    # In a table of letters, a row of c and d is data.
    is_spelt = any(len(x) > 1 and _ORANGE_TYPE.fullmatch(x) for x in types) or "class" in roles
    is_spelt |= any(is_number(cell) for cell in below[-1][1])
    if not (are_types and are_roles and is_spelt and any(map(_ORANGE_TYPE.fullmatch, types))):
        return None
    nominal, declared = [], {}
    for name, kind, role in zip_longest(map(str.strip, names), types, roles, fillvalue=""):
        words = set(role.split())
        if words & {"class", "c"}:
            declared[name] = "target"
        elif words & {"meta", "m", "ignore", "i", "weight", "w"} or kind in ("string", "s", "text"):
            declared[name] = "aside"
        if kind in ("discrete", "d") or " " in kind:
            nominal.append(name)
    return 1 + bool(roles), Declared(nominal, declared)


def _levels(names: list[str], below: list[list[str]]) -> list[list[str]]:
    """The rows of a header with several levels, or none if it has one."""
    levels = [names]
    for depth, row in enumerate(below[: _MOST_LEVELS - 1]):
        columns = list(zip_longest(*levels, fillvalue=""))
        filled = [column for column in columns if any(column)]
        measured = [
            cell
            for n, cell in enumerate(row)
            if (cells := [x[n] for x in below[depth + _MOST_LEVELS :] or below[-1:] if n < len(x)])
            and all(is_number(x) for x in cells)
        ]
        words = [x for x in measured if not is_number(x) and x.casefold() not in MISSING]
        # A level may number the columns, as under mfcc, but then the names need it.
        is_numbering = len(set(filled)) < len(filled) and all(
            x.isdigit() for x in row if is_number(x)
        )
        is_numbering &= any("." in x or "," in x for x in below[-1])
        is_wide = 2 * sum(map(bool, names)) > len(row)
        is_level = measured and is_wide and (2 * len(words) > len(measured) or is_numbering)
        if not (is_level or (depth and _names_index(row))):
            break
        levels.append(row)
    return levels if len(levels) > 1 else []


def _names_index(row: list[str]) -> bool:
    return bool(row[0]) and not is_number(row[0]) and not any(row[2:])
