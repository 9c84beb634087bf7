"""Read CSV and TSV as people save them: any separator or decimal mark, titles, blank rows."""

import csv
import io
import logging
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice, pairwise

import numpy as np
import pandas as pd

from ...errors import InputError
from ...util.wording import count
from ..paths import is_audio_name
from .headers import Row, is_number, with_one_header
from .spreadsheet import unshield

ROW_NUMBERS = "column 1"  # what an unnamed first column is called

_SEPARATORS = "\t;,|"
_SAMPLE_ROWS, _HEADER_CHECK_ROWS = 60, 1_000
_WIDEST_MANIFEST = 200  # columns
_SPACED_NUMBER = re.compile(r"\d +[-+.]?\d")

_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
# Python reads 007 and 1_2 as numbers, but they are codes.
_CODE = re.compile(r"_|\n0\d")
_SAMPLED_CELLS, _FEW_CODES = 1_000, 50
_EXACT_INTEGERS = 2**53

_log = logging.getLogger(__name__)


def parse_delimited(text: str, keep_row_numbers: bool = False) -> pd.DataFrame:
    """The table in `text`, with numeric columns as numbers and the rest as text."""
    separator = _separator(text)
    rows = list(_rows(text, separator, strict=True))
    if len(rows) < 2:
        raise InputError("the table needs a header row and at least one row below it")
    start = _find_header(rows[:_SAMPLE_ROWS])
    rows[start:], declared = with_one_header(rows[start:])
    if is_short := start > 0 and _is_r_header(rows[start - 1 : start + _SAMPLE_ROWS]):
        start -= 1
    if start:
        _log.info("Passed over %s above the header in row %d.", count(start, "row"), rows[start][0])
    number, written = rows[start]
    header = [""] * is_short + [unshield(name.strip()) for name in written]
    body = [row for row in rows[start + 1 :] if row[1] != written]
    if _is_data(header, [cells for _, cells in body[:_HEADER_CHECK_ROWS]]):
        kind = "numbers" if any(map(is_number, header)) else "values"
        raise InputError(
            f"row {number} holds {kind} where the header should be; "
            "put a row above the data that names every column"
        )
    if repeats := len(rows) - start - 1 - len(body):
        _log.info("Passed over %s that repeat the header.", count(repeats, "row"))
    width = _extent(header)
    cells = np.array([_fit(row, width) for row in body], dtype=object).reshape(-1, width)
    index = pd.Index([number for number, _ in body], name="row")
    columns = _named_columns(header[:width], cells, keep_row_numbers)
    table = pd.DataFrame(type_columns(columns, index, separator), index=index)
    table = table.astype(dict.fromkeys(table.columns.intersection(declared.nominal), "category"))
    table.attrs = {"roles": declared.roles} if declared.roles else {}
    return table


def _separator(text: str) -> str:
    """The separator that splits the first rows most evenly. A space is the last resort."""
    scores = {each: _regularity(text, each) for each in _SEPARATORS}
    best = max(scores, key=scores.__getitem__)
    is_even = scores[best][0] >= min(_SAMPLE_ROWS, text.strip().count("\n") + 1)
    if is_even or _regularity(text, " ")[0] <= 2 * scores[best][0]:
        return best
    return " " if scores[best][0] or _SPACED_NUMBER.search(text) or '" "' in text else best


def _rows(text: str, separator: str, strict: bool = False) -> Iterator[Row]:
    """The rows that hold something, each with the number that a spreadsheet gives it."""
    number = lines_read = 0
    lines = map(str.strip, io.StringIO(text)) if separator == " " else io.StringIO(text)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    try:
        for number, cells in enumerate(reader, 1):
            lines_read = reader.line_num
            if any(map(str.strip, cells)):
                yield number, cells
    except csv.Error as error:
        if not strict:
            return
        cause = "a quote that is not closed where its cell ends"
        if "field limit" in str(error):
            size = f"a cell that is too long: the limit is {csv.field_size_limit():,} characters"
            cause = size if reader.line_num == lines_read + 1 else f"{cause}, or {size}"
        raise InputError(f"row {number + 1} has {cause}") from error


def _regularity(text: str, separator: str) -> tuple[int, bool]:
    """How many of the first rows this separator cuts into the same number of cells."""
    sample = [cells for _, cells in islice(_rows(text, separator), _SAMPLE_ROWS)]
    # A lone `path` column has no separator, whatever its file names hold.
    if sample and _names_path(sample[0]):
        return len(sample) + len(sample[0]), separator == "\t"
    widths = Counter(len(cells) for cells in sample if len(cells) > 1)
    return max(widths.values(), default=0), any(map(_names_path, sample))


def _names_path(cells: list[str]) -> bool:
    return any(cell.strip().casefold() == "path" for cell in cells[:_WIDEST_MANIFEST])


def _find_header(rows: list[Row]) -> int:
    """The position of the first row that is as wide as the rest and mostly filled."""
    named = next((n for n, (_, cells) in enumerate(rows) if _names_path(cells)), None)
    # Below a full row of three or more cells, or below several, "path" is just a value.
    if named is not None:
        width = _extent(rows[named][1])
        full = [cells for _, cells in rows[:named] if _extent(cells) >= width > 1]
        if len(full) <= (width < 3):
            return named
    usual = Counter(_extent(cells) for _, cells in rows).most_common(1)[0][0]
    most = max(sum(map(bool, cells)) for _, cells in rows)
    for position, (_, cells) in enumerate(rows):
        filled = sum(bool(cell.strip()) for cell in cells)
        if _extent(cells) >= usual and 2 * filled > most:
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
        for n, word in words[:_SAMPLE_ROWS]
    )
    return 2 * (len(numbers) * (not rising) + again) >= _extent(cells)


def _extent(cells: list[str]) -> int:
    return next((n for n in range(len(cells), 0, -1) if cells[n - 1].strip()), 0)


def _fit(row: Row, width: int) -> list[str]:
    number, cells = row
    if len(cells) < width or _extent(cells) > width:
        raise InputError(
            f"row {number} has {count(len(cells), 'cell')}, but the header names {width} columns; "
            "look for a stray or missing separator or quote"
        )
    return cells[:width]


def _named_columns(
    header: list[str], cells: np.ndarray, keep_row_numbers: bool
) -> dict[str, np.ndarray]:
    columns = {}
    for position, (name, column) in enumerate(zip(header, cells.T, strict=True)):
        if not name and not any(map(str.strip, column)):
            continue
        if not name and position == 0 and all(map(str.isdigit, column)) and not keep_row_numbers:
            _log.info(
                "Set aside the unnamed first column, which numbers the rows (--columns %r brings "
                "it back).",
                ROW_NUMBERS,
            )
            continue
        name = name or f"column {position + 1}"
        if name in columns:
            raise InputError(f"two columns are called {name!r}; rename one")
        columns[name] = column
    return columns


def type_columns(
    columns: dict[str, np.ndarray], rows: pd.Index, separator: str
) -> dict[str, np.ndarray]:
    """Numbers where every filled cell of a column is one; otherwise text, with None for blanks."""
    typed = {name: _typed(cells) for name, cells in columns.items()}
    with_commas = {
        name: found
        for name, cells in typed.items()
        if cells.dtype == object and (found := _numbers_with(",", cells))
    }
    if not with_commas:
        return typed
    with_points = {name: _numbers_with(".", cells) for name, cells in columns.items()}
    commas_are_decimal = not all(map(_all_ambiguous, with_commas.values())) or (
        separator == ";" and all(not each or _all_ambiguous(each) for each in with_points.values())
    )
    for name, cells in columns.items():
        commas, points = with_commas.get(name, {}), with_points[name]
        if _all_ambiguous(commas) and (points or not commas_are_decimal):
            raise _ambiguous(name, commas, rows)
        if _all_ambiguous(points):
            raise _ambiguous(name, points, rows)
        if commas:
            cells[list(commas)] = [number.replace(",", ".") for number in commas.values()]
            typed[name] = _typed(cells)
    return typed


def _typed(cells: np.ndarray) -> np.ndarray:
    numbers = _floats(cells)
    if numbers is None:
        texts = [unshield(cell.strip()) or None for cell in cells]
        numbers = _floats(np.array([text or "nan" for text in texts], dtype=object))
        if numbers is None:
            return np.array(texts, dtype=object)
    whole = (np.abs(numbers) < _EXACT_INTEGERS).all() and (numbers == np.trunc(numbers)).all()
    return numbers.astype(np.int64) if whole else numbers


def _floats(cells: np.ndarray) -> np.ndarray | None:
    try:
        numbers = cells.astype(np.float64)
    except ValueError:
        return None
    # A column of few values that holds both 1.1 and 1.10 is codes, not numbers.
    fractions = set(cells[numbers % 1 > 0][:_SAMPLED_CELLS]) if np.isfinite(numbers).all() else ()
    are_codes = len(fractions) <= _FEW_CODES and len(set(map(float, fractions))) < len(fractions)
    return None if are_codes or _CODE.search("\n" + "\n".join(cells)) else numbers


def _numbers_with(mark: str, cells: np.ndarray) -> dict[int, str]:
    """By position, the numbers written with this mark, in a column that is mostly numbers."""
    texts = {position: cell.strip() for position, cell in enumerate(cells) if cell}
    numbers = {position: text for position, text in texts.items() if is_number(text)}
    if 2 * len(numbers) <= len(texts):
        return {}
    return {position: text for position, text in numbers.items() if mark in text}


def _all_ambiguous(numbers: dict[int, str]) -> bool:
    return bool(numbers) and all(map(_MAYBE_THOUSANDS.fullmatch, numbers.values()))


def _ambiguous(name: str, numbers: dict[int, str], rows: pd.Index) -> InputError:
    position, text = next(iter(numbers.items()))
    return InputError(
        f"{text!r} in row {rows[position]} of column {name!r} may be a decimal or thousands; "
        "save the table with decimal points and no thousands separators"
    )
