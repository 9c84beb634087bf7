"""Find a table's header: below titles, a cell short as in R, or in several rows as in Orange."""

import logging
import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise, zip_longest
from typing import NamedTuple

from ...errors import InputError
from ...util.cells import MISSING
from ...util.wording import count
from ..paths import is_audio_name

Row = tuple[int, list[str]]  # its number as a spreadsheet shows it, and its cells

SAMPLE_ROWS = 60

_NUMBER = re.compile(r"[+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][+-]?\d+)?")
_ORANGE_TYPE = re.compile(r"continuous|discrete|string|text|time|basket|[cdst]")
_ORANGE_ROLE = re.compile(r"class|meta|ignore|weight|[cmiw]|\S+=.*")
_MOST_LEVELS = 4
_ROWS_BELOW_LEVELS = 30
_HEADER_CHECK_ROWS = 1_000
_WIDEST_MANIFEST = 200  # columns

_log = logging.getLogger(__name__)


class Declared(NamedTuple):
    """What a header says of its columns. A role is "target" or "aside"."""

    nominal: Sequence[str] = ()
    roles: dict[str, str] | None = None


def is_number(text: str) -> bool:
    return _NUMBER.fullmatch(text) is not None


def split_header(rows: list[Row]) -> tuple[list[str], list[Row], Declared]:
    """The columns' names, the rows of data, and what else the header says."""
    start = _find_header(rows[:SAMPLE_ROWS])
    table, declared = _with_one_header(rows[start:])
    is_r = start > 0 and _is_r_header([rows[start - 1], *table[:SAMPLE_ROWS]])
    if is_r:
        start -= 1
        table.insert(0, rows[start])
    (number, written), *below = table
    if start:
        _log.info("Passed over %s above the header in row %d.", count(start, "row"), number)
    header = [name.strip() for name in (["", *written] if is_r else written)]
    body = [row for row in below if row[1] != written]
    if _is_data(header, [cells for _, cells in body[:_HEADER_CHECK_ROWS]]):
        kind = "numbers" if any(map(is_number, header)) else "values"
        raise InputError(
            f"row {number} holds {kind} where the header should be; "
            "put a row above the data that names every column"
        )
    if repeats := len(below) - len(body):
        _log.info("Passed over %s that repeat the header.", count(repeats, "row"))
    return header[: extent(header)], body, declared


def names_path(cells: list[str]) -> bool:
    return any(cell.strip().casefold() == "path" for cell in cells[:_WIDEST_MANIFEST])


def _find_header(rows: list[Row]) -> int:
    """The position of the first row that is as wide as the rest and mostly filled."""
    named = next((n for n, (_, cells) in enumerate(rows) if names_path(cells)), None)
    # Below a full row of three or more cells, or below several, "path" is just a value.
    if named is not None:
        width = extent(rows[named][1])
        full = [cells for _, cells in rows[:named] if extent(cells) >= width > 1]
        if len(full) <= (width < 3):
            return named
    usual = Counter(extent(cells) for _, cells in rows).most_common(1)[0][0]
    most = max(sum(map(bool, cells)) for _, cells in rows)
    for position, (_, cells) in enumerate(rows):
        filled = sum(bool(cell.strip()) for cell in cells)
        if extent(cells) >= usual and 2 * filled > most:
            return position
    return 0


def _is_r_header(rows: list[Row]) -> bool:
    """Whether the first row is a header as R writes it, with no cell above the rows' names."""
    (_, header), (_, first), *rest = rows
    body = [first, *(cells for _, cells in rest)]
    names = {cells[0] for cells in body}
    is_one_short = all(header) and all(len(cells) == len(header) + 1 for cells in body)
    return (
        is_one_short and len(names) == len(body) and _is_data(first[1:], [c[1:] for c in body[1:]])
    )


def _is_data(cells: list[str], below: list[list[str]]) -> bool:
    """Whether half of a row's cells are numbers, files, or words that come again below them.

    Numbers can be names, such as wavelengths, but then they rise.
    """
    cells = [cell.strip() for cell in cells]
    numbers = [float(cell.replace(",", ".")) for cell in cells if is_number(cell)]
    rising = len(numbers) > 2 and all(a < b for a, b in pairwise(numbers))
    words = [(n, cell) for n, cell in enumerate(cells) if cell and not is_number(cell)]
    again = sum(
        is_audio_name(word) or any(n < len(row) and row[n].strip() == word for row in below)
        for n, word in words[:SAMPLE_ROWS]
    )
    return 2 * ((0 if rising else len(numbers)) + again) >= extent(cells)


def extent(cells: list[str]) -> int:
    """The width of a row without its blank end."""
    return next((n for n in range(len(cells), 0, -1) if cells[n - 1].strip()), 0)


def _with_one_header(rows: list[Row]) -> tuple[list[Row], Declared]:
    """The rows from the header on, with no more of it than one row of names."""
    number, names = rows[0]
    below = [(n, [cell.strip() for cell in cells]) for n, cells in rows[1 : 1 + _ROWS_BELOW_LEVELS]]
    if below and any(map(is_audio_name, below[0][1][:_WIDEST_MANIFEST])):  # a manifest's first file
        return rows, Declared()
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
    is_explicit = any(len(x) > 1 and _ORANGE_TYPE.fullmatch(x) for x in types) or "class" in roles
    is_explicit |= any(is_number(cell) for cell in below[-1][1])
    if not (are_types and are_roles and is_explicit and any(map(_ORANGE_TYPE.fullmatch, types))):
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
