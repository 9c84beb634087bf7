"""Read a table in the format that its content shows, and write it in that of its name."""

import bz2
import gzip
import io
import json
import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import IO, Any

import pandas as pd

from ...errors import InputError
from ...util.output import Content, PathLike, check_output, is_ours, set_aside, write_output
from ..columns import as_pandas
from .arff import arff_record, format_arff, is_arff, parse_arff
from .delimited import parse_delimited, ragged_rows, write_delimited
from .headers import Row
from .record import Record, record_of, recorded_attrs, side_file, with_sample

_SEPARATORS = {".csv": ",", ".tsv": "\t", ".tab": "\t", ".txt": "\t"}
_PARQUET = {".parquet", ".pq"}
_WORKBOOKS = {".xlsx", ".xls", ".xlsm", ".ods", ".numbers"}
_COMPRESSIONS: dict[str, Callable[..., Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
}
_MOST_MEGABYTES = 4_096
_JSON_OBJECT = re.compile(r'\s*\{\s*"')


def read_table(path: PathLike) -> pd.DataFrame:
    """Read a table, with any record of how it was made.

    Parameters
    ----------
    path : path
        A CSV, TSV, ARFF, JSON Lines or Parquet file.

    Returns
    -------
    DataFrame
        Its rows are numbered from 0. ``attrs["root"]`` is the folder from which any `path` column
        starts. For a table from `extract`, `attrs` also says how it was made.

    Examples
    --------
    >>> write_table(extract(demo_notes() / "brass/tuba", verbose=False), "tuba.csv")
    >>> read_table("tuba.csv").attrs["feature_set"]
    'timbre44'
    """
    return parse_table(Path(path).expanduser()).reset_index(drop=True)


def parse_table(path: Path, keep_row_numbers: bool = False) -> pd.DataFrame:
    """`read_table`, with the row numbers that a user sees in the file as its index.

    It may keep an unnamed first column that only numbers the rows.
    """
    record: str | Record
    with _reading(path):
        content = _unpacked(path)
        if content.startswith(b"PAR1") or path.suffix.lower() in _PARQUET:
            table, record = _read_parquet(content)
        elif is_arff(text := _text(content)):
            table, record = parse_arff(text), arff_record(text)
        else:
            is_json = ".jsonl" in path.name.lower() or _JSON_OBJECT.match(text)
            table = _parse_json_lines(text) if is_json else parse_delimited(text, keep_row_numbers)
            side = side_file(path)
            record = side.read_text("utf-8", "replace") if os.path.isfile(side) else ""  # noqa: PTH113
        if table.empty:
            raise InputError("the table has no rows")
        table.attrs |= recorded_attrs(record, table, path)
    return table


def parse_cells(path: Path) -> list[Row] | pd.DataFrame:
    """A text file's rows, which need no header and may differ in length; or another's table."""
    if path.suffix.lower() in (*_PARQUET, ".arff", ".jsonl"):
        return parse_table(path)
    with _reading(path):
        return ragged_rows(_text(_unpacked(path)))


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    """Whatever goes wrong in the block is an `InputError` that names the file."""
    try:
        if path.suffix.lower() in _WORKBOOKS:
            raise InputError("workbooks cannot be read; save the sheet as CSV")
        yield
    except UnicodeError as error:
        raise InputError(f"{path}: not UTF-8 text; save it as CSV UTF-8") from error
    except (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, gzip.BadGzipFile) as error:
        raise InputError(f"{path}: the compressed file is damaged ({error})") from error
    except MemoryError as error:
        raise InputError(f"{path}: there is not enough memory for it; use fewer rows") from error
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def check_table_output(path: PathLike, inputs: Iterable[object] = ()) -> None:
    """Refuse what `write_table` would, or an input, so that no long job ends in that error."""
    check_table_name(path)
    check_output(path, inputs)


def check_table_name(path: PathLike) -> None:
    """Refuse a name that `write_table` would, so that no long job ends in that error."""
    suffix = Path(path).suffix.lower()
    if suffix in _PARQUET:
        _need_pyarrow()
    elif suffix not in (*_SEPARATORS, ".arff"):
        raise InputError(f"cannot write {path}: end its name in .csv, .tsv, .arff or .parquet")


def write_table(table: pd.DataFrame, path: PathLike) -> None:
    """Write a table whole, without its index, but with any record of how it was made.

    ARFF holds the record in a comment and Parquet in its metadata. That of `x.csv` is the file
    `x.csv.meta.json`. An earlier file is kept as `x.old1.csv`, unless this function wrote it and
    nobody has changed it since.

    Parameters
    ----------
    table : DataFrame
        Any table.
    path : path
        Its ending picks the format: .csv, .tsv, .arff or .parquet.

    Examples
    --------
    >>> write_table(list_features(), "meanings.arff")
    >>> read_table("meanings.arff").shape
    (44, 4)
    """
    save_table(as_pandas(table), path, "table")


def save_table(table: pd.DataFrame, path: PathLike, kind: str) -> None:
    """`write_table`, for a table of some kind. An earlier one that is kept keeps its side file."""
    check_table_name(path)
    path = Path(path).expanduser()
    side, record = side_file(path), record_of(table, path)
    kept = write_output(path, table_content(table, path), kind)
    if path.suffix.lower() not in _SEPARATORS:
        return
    if kept and os.path.isfile(side):  # noqa: PTH113 (never raises)
        side.replace(side_file(kept))
    if record:
        write_output(side, json.dumps(with_sample(record, table)), "record")
    elif os.path.isfile(side):  # noqa: PTH113
        side.unlink() if is_ours(side, "record") else set_aside(side)


def table_content(table: pd.DataFrame, path: Path) -> Content:
    """The table in the format of that name, with its record if the format has room for one."""
    suffix, record = path.suffix.lower(), record_of(table, path)
    bare = table.copy(deep=False)
    bare.attrs = record if suffix in _PARQUET else {}
    if suffix == ".arff":
        return format_arff(bare, path.stem, json.dumps(record) if record else "")
    if suffix in _PARQUET:
        return bare.to_parquet(index=False)
    return lambda file: write_delimited(bare, file, _SEPARATORS[suffix])


def _unpacked(path: Path) -> bytes:
    opener = _COMPRESSIONS.get(path.suffix.lower(), open)
    with _only_member(path) if path.suffix.lower() == ".zip" else opener(path, "rb") as file:
        if file.seekable():  # seeking holds nothing in memory, even in a compressed file
            file.seek(_MOST_MEGABYTES << 20)
            if file.read(1):
                raise InputError(f"it holds more than the limit of {_MOST_MEGABYTES:,} MB")
            file.seek(0)
        return file.read()


def _only_member(path: Path) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:
        names = [n for n in archive.namelist() if not re.search(r"/$|(^|/)(\.|__MACOSX)", n)]
        if len(names) != 1:
            raise InputError(
                f"the archive holds {len(names)} files, not one table; unpack it, and give the "
                "folder that comes out"
            )
        try:
            return archive.open(names[0])
        except RuntimeError as error:
            raise InputError("the archive is locked, or packed in a rare way; unpack it") from error


def _text(content: bytes) -> str:
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b")):
        raise InputError("it is a workbook or a compressed file, whatever its name; save it as CSV")
    text = io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig").read()
    if "\0" in text:
        raise UnicodeError
    return text


def _parse_json_lines(text: str) -> pd.DataFrame:
    """An object on each line, as data sets list their files. Nested values are kept as text."""
    rows = {}
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            cells = json.loads(line).items()
        except (ValueError, AttributeError, RecursionError) as error:
            raise InputError(f"line {number} is no JSON object of one line") from error
        rows[number] = {k: json.dumps(x) if isinstance(x, list | dict) else x for k, x in cells}
    return pd.DataFrame(list(rows.values()), pd.Index(list(rows), name="line"))


def _read_parquet(content: bytes) -> tuple[pd.DataFrame, Record]:
    _need_pyarrow()
    try:
        table = pd.read_parquet(io.BytesIO(content))
    except ValueError as error:
        raise InputError(f"not a Parquet file that can be read ({error})") from error
    record, table.attrs = table.attrs, {}
    table = table.reset_index(drop=not any(table.index.names)).rename(columns=str)
    return table.set_axis(pd.RangeIndex(1, len(table) + 1, name="row")), record


def _need_pyarrow() -> None:
    if find_spec("pyarrow") is None:
        raise InputError("Parquet needs an extra: pip install pyarrow")
