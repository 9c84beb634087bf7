"""Write CSV in which a spreadsheet shows text as text, and undo that when reading."""

import re
from typing import BinaryIO

import numpy as np
import pandas as pd

# A spreadsheet runs a cell that starts like this. An apostrophe in front stops it.
_FORMULA = re.compile(r"'*\s*(?:[=@]|[+-](?![\d.]+$))")
_SPECIAL = re.compile(r'[",;\t\r\n]')
_BLOCK_ROWS = 4096


def shield(text: str) -> str:
    """Text that no spreadsheet takes for a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def unshield(text: str) -> str:
    """The inverse of `shield`."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def write_delimited(table: pd.DataFrame, file: BinaryIO, separator: str) -> None:
    """Write UTF-8 rows, with enough digits for every number to read back the same."""
    formats = ["%.9g" if dtype == np.float32 else "%s" for dtype in table.dtypes]
    has_gaps = table.isna().any().to_numpy()
    # One format call a row is several times faster than pandas' writer.
    line = separator.join(np.where(has_gaps, "%s", formats)) + "\n"
    header = separator.join(_cell(str(name)) for name in table.columns) + "\n"
    file.write(header.encode(errors="backslashreplace"))
    for start in range(0, len(table), _BLOCK_ROWS):
        block = table.iloc[start : start + _BLOCK_ROWS]
        columns = [_cells(block.iloc[:, n], gaps) for n, gaps in enumerate(has_gaps)]
        lines = [line % row for row in zip(*columns, strict=True)]
        file.write("".join(lines).encode(errors="backslashreplace"))


def _cells(column: pd.Series, has_gaps: bool) -> list[object]:
    if not pd.api.types.is_numeric_dtype(column):
        codes, values = pd.factorize(column)
        return np.array([*(_cell(str(value)) for value in values), ""], object)[codes].tolist()
    if has_gaps:
        return ["" if pd.isna(value) else str(value) for value in column.to_numpy()]
    return column.tolist()


def _cell(text: str) -> str:
    text = shield(text)
    return '"' + text.replace('"', '""') + '"' if _SPECIAL.search(text) else text
