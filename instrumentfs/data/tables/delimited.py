"""CSV and TSV, with any separator or decimal mark.

`csv` splits the text and pandas writes it. `pandas.read_csv` would fill a short row with blanks,
and does not keep the numbers of the rows that a message must name.
"""

import csv
import io
import logging
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import BinaryIO

import numpy as np
import pandas as pd

from ...errors import InputError
from ...util.wording import count
from .headers import SAMPLE_ROWS, Row, extent, is_number, names_path, split_header

ROW_NUMBERS = "column 1"  # what an unnamed first column is called

_SEPARATORS = "\t;,|"
_SPACED_NUMBER = re.compile(r"\d +[-+.]?\d")

_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
# Python reads 007 and 1_2 as numbers, but they are codes.
_CODE = re.compile(r"_|\n0\d")
_SAMPLED_CELLS, _FEW_CODES = 1_000, 50
_EXACT_INTEGERS = 2**53

# A spreadsheet runs a cell that starts like this. An apostrophe in front stops it.
_FORMULA = re.compile(r"'*\s*(?:[=@]|[+-](?![\d.]+$))")
# Another program may split a cell or a row at these, though `csv` would not quote them.
_OTHER_SEPARATORS = re.compile(r"[;\t\r]")

_log = logging.getLogger(__name__)


def parse_delimited(text: str, keep_row_numbers: bool = False) -> pd.DataFrame:
    """The table in `text`, with numeric columns as numbers and the rest as text."""
    separator = _separator(text)
    rows = list(_rows(text, separator, strict=True))
    if len(rows) < 2:
        raise InputError("the table needs a header row and at least one row below it")
    header, body, declared = split_header(rows)
    cells = np.array([_fit(row, len(header)) for row in body], dtype=object)
    index = pd.Index([number for number, _ in body], name="row")
    columns = _named_columns(header, cells.reshape(-1, len(header)), keep_row_numbers)
    table = pd.DataFrame(_typed_columns(columns, index, separator), index=index)
    table = table.astype(dict.fromkeys(table.columns.intersection(declared.nominal), "category"))
    table.attrs = {"roles": declared.roles} if declared.roles else {}
    return table


def ragged_rows(text: str) -> list[Row]:
    """Rows of any length, cut at the first separator that half of the lines have, or at spaces."""
    lines = [line for line in text.split("\n") if line.strip()]
    common = (x for x in "\t;|," if 2 * sum(x in line for line in lines) >= len(lines))
    rows = _rows(text, next(common, " "), strict=True)
    return [(number, [_unshield(cell.strip()) for cell in cells]) for number, cells in rows]


def _separator(text: str) -> str:
    """The separator that splits the first rows most evenly. A space is the last resort."""
    scores = {each: _regularity(text, each) for each in _SEPARATORS}
    best = max(scores, key=scores.__getitem__)
    is_even = scores[best][0] >= min(SAMPLE_ROWS, text.strip().count("\n") + 1)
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
    sample = [cells for _, cells in islice(_rows(text, separator), SAMPLE_ROWS)]
    # A lone `path` column has no separator, whatever its file names hold.
    if sample and names_path(sample[0]):
        return len(sample) + len(sample[0]), separator == "\t"
    widths = Counter(len(cells) for cells in sample if len(cells) > 1)
    return max(widths.values(), default=0), any(map(names_path, sample))


def _fit(row: Row, width: int) -> list[str]:
    number, cells = row
    if len(cells) < width or extent(cells) > width:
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
        name = _unshield(name) or f"column {position + 1}"
        if name in columns:
            raise InputError(f"two columns are called {name!r}; rename one")
        columns[name] = column
    return columns


def _typed_columns(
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
        texts = [_unshield(cell.strip()) or None for cell in cells]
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


def write_delimited(table: pd.DataFrame, file: BinaryIO, separator: str) -> None:
    """Write UTF-8 rows in which no text is a formula, and every number reads back the same."""
    shielded = table.set_axis(range(table.shape[1]), axis=1)  # names may repeat
    header = [_shield(name) for name in table.columns]
    texts = set(header)
    for position, dtype in enumerate(table.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            codes, values = pd.factorize(shielded[position])
            cells = np.array([*map(_shield, values), ""], object)  # a missing cell's code is -1
            shielded[position] = pd.Series(cells[codes], table.index, dtype=object)
            texts.update(cells)
    needs_quotes = any(map(_OTHER_SEPARATORS.search, texts))
    if table.shape[1] == 1:  # which has no separator to show that a comma is text
        needs_quotes |= any("," in text for text in texts)
    shielded.to_csv(
        file,
        sep=separator,
        header=header,
        index=False,
        quoting=csv.QUOTE_NONNUMERIC if needs_quotes else csv.QUOTE_MINIMAL,
        lineterminator="\n",
        errors="backslashreplace",
    )


def _shield(cell: object) -> str:
    """The cell as text that no spreadsheet takes for a formula."""
    text = str(cell)
    return f"'{text}" if _FORMULA.match(text) else text


def _unshield(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text
