"""Find a table's columns by name, tell what kind each is, and read them as labels or features."""

import json
import re
from collections.abc import Collection, Iterable, Sequence
from difflib import get_close_matches
from fnmatch import fnmatchcase
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError, NoLabels
from ..features.catalogue import FEATURES
from ..util.cells import (
    NAME_OF_CODES,
    as_numbers,
    as_text,
    holds_quantities,
    is_measured,
    is_missing,
    name_rows,
    tidy_labels,
    typed_column,
)
from ..util.lists import comma_list
from ..util.wording import abridged, count
from .paths import is_audio_name
from .taxonomy import LOOSE_FAMILIES

ORIGIN_COLUMNS = ("path", "start", "end")
# Rows that share a value of one of these stay in one fold.
TYING_COLUMNS = ("original_note", "recording")
LABEL_COLUMNS = ("source", "family", "instrument", "label")
# Those that the public data sets' file names and manifests give.
NAMED_LABELS = ("pitch", "dynamic", "original_note", "production", "subset", "license", "fold")

_EVERYDAY_NAME = re.compile(r"[A-Z][a-z]+\d*")
_CATALOGUE = {name.casefold(): name for name in FEATURES}
_MIN_CASELESS_MATCHES = 5
_NAME_OF_IDS = re.compile(
    r"(?i:(?:^|[\W_])(?:id|idx|index|row|no|nr|file|filename|name|path))\.?$|[a-z]I[dD]$"
)
_NAME_OF_FILES = re.compile(r"(?i)(?:audio[ _]?)?(?:path|file(?:[ _]?(?:name|path))?|fname)")
_FACT_OF_A_FILE = re.compile(
    r"(?i)(?:(?:audio|file)[ _]?(?:duration|length|size)|duration|seconds|sampl(?:e|ing)[ _]?rate"
    r"|sr|fold|(?:n|num)?_?(?:channels|frames|samples)|bit[ _]?depth)(?:[ _](?:s|sec\w*|ms))?"
)
_SAVED_INDEX = re.compile(r"Unnamed: \d+(?:\.\d+)?|level_0|index|__index_level_\d+__|\.\.\.1")
_TARGET_NAMES = ("family", "instrument", "label", "class", "target")
_ENOUGH_ROWS = 12
_MOSTLY = 0.8
_LISTS, _SAMPLED_CELLS = (list, tuple, set, np.ndarray), 200


def as_pandas(table: Any) -> Any:
    """A polars table as a pandas one, and anything else as it is."""
    if type(table).__module__.partition(".")[0] != "polars" or not hasattr(table, "lazy"):
        return table
    columns = table.lazy().collect().get_columns()
    return pd.DataFrame(
        {x.name: x.to_numpy() if x.dtype.is_numeric() else x.to_list() for x in columns}
    )


def with_text_names(table: pd.DataFrame) -> pd.DataFrame:
    """With text as the columns' names, and as JSON in the place of each list of labels."""
    table = table.set_axis([str(name) for name in table.columns], axis=1)
    for position in np.flatnonzero([dtype.kind == "O" for dtype in table.dtypes]):
        cells = table.iloc[:, position]
        if str(cells.name).casefold() != "path" and _holds_lists(cells.iloc[:_SAMPLED_CELLS]):
            table.isetitem(position, cells.map(_as_json))
    return table


def _holds_lists(cells: pd.Series) -> bool:
    """Of words, or of whole numbers if the lists differ in length, as vectors would not."""
    lists = [
        list(x.flat if isinstance(x, np.ndarray) else x) for x in cells if isinstance(x, _LISTS)
    ]
    kinds = str | int | np.integer if len(set(map(len, lists))) > 1 else str
    return any(each and isinstance(each[0], kinds) for each in lists)


def _as_json(cell: Any) -> Any:
    return json.dumps(sorted(map(str, cell))) if isinstance(cell, _LISTS) else cell


def check_names_differ(table: pd.DataFrame) -> None:
    if table.columns.has_duplicates:
        raise InputError(f"two columns are called {table.columns[table.columns.duplicated()][0]!r}")


def find_column(columns: Collection[str], name: str) -> str:
    """The column called `name`, in any letter case as long as that is unambiguous."""
    if not isinstance(name, str | int | np.integer):
        raise InputError(
            f"expected a column's name, not a {type(name).__name__}; put it in the table"
        )
    columns, name = columns.columns if isinstance(columns, pd.DataFrame) else columns, str(name)
    if name in columns:
        return name
    columns = list(columns)
    matches = [column for column in columns if column.casefold() == name.strip().casefold()]
    if len(found := matches or matching_columns(columns, name)) == 1:
        return found[0]
    if found and not matches:
        raise InputError(f"{name!r} must name one column, but matches {abridged(found)}")
    if matches:
        raise InputError(
            f"{name!r} could be any of the columns {abridged(matches)}; match the case"
        )
    close = get_close_matches(name, columns, 1)
    hint = f"did you mean {close[0]!r}?" if close else f"the columns are {abridged(columns, 12)}"
    verb = "matches" if "*" in name else "is called"
    raise InputError(f"no column {verb} {name!r}; {hint}")


def matching_columns(columns: Iterable[str], pattern: str) -> list[str]:
    """The columns that a name with `*` or `?` matches, in any letter case."""
    if "*" not in pattern and "?" not in pattern:
        return []
    pattern = pattern.strip().casefold().replace("[", "[[]")
    return [name for name in columns if fnmatchcase(name.casefold(), pattern)]


def _is_label_name(name: str) -> bool:
    """Whether a column of this name says what a row is, or where it came from."""
    return name.casefold() in (*ORIGIN_COLUMNS, *LABEL_COLUMNS, *_TARGET_NAMES)


def is_label(column: pd.Series) -> bool:
    """Also of whole numbers under a name such as `pitch` or `speaker_id`."""
    name = str(column.name)
    may_be_codes = name.casefold() in NAMED_LABELS or NAME_OF_CODES.search(name)
    return _is_label_name(name) or bool(may_be_codes and not (as_numbers(column) % 1 > 0).any())


def find_columns(
    columns: Collection[str], names: Iterable[str] | str, spared: Collection[str | None] = ()
) -> list[str]:
    """`find_column` for each name, and for each in a list with commas that is no column's name.

    A wildcard stands for every column that it matches, but for labels and those that are `spared`.
    """
    known, found = dict.fromkeys(columns), []
    for name in comma_list(names, known):
        matches = [] if name in known else matching_columns(known, str(name))
        if not matches:
            found.append(find_column(known, name))
        elif not (matches := [x for x in matches if not _is_label_name(x) and x not in spared]):
            raise InputError(f"{name!r} matches only labels; name a label in full to use it")
        found += matches
    return found


def optional_column(columns: Iterable[str], name: str) -> str | None:
    """`find_column` for a column that need not be there."""
    matches = [column for column in columns if column.casefold() == name]
    return find_column(matches, name) if matches else None


def catalogue_columns(columns: Iterable[str]) -> dict[str, str]:
    """The columns named in the feature catalogue, each with the catalogue's spelling.

    Chance matches do not count: a lone `lat` is no attack time, and a `Decay` among many other
    columns is the user's own.
    """
    columns = list(columns)
    found = {name: _CATALOGUE[name.casefold()] for name in columns if name.casefold() in _CATALOGUE}
    if not len(found) == len(set(found.values())) >= _MIN_CASELESS_MATCHES:
        found = {name: name for name in columns if name in FEATURES}
    others = set(columns) - {*found, *ORIGIN_COLUMNS, *LABEL_COLUMNS}
    is_chance = all(map(_EVERYDAY_NAME.fullmatch, found.values())) and len(others) >= len(found)
    return {} if is_chance else found


def finest_label(columns: Collection[str]) -> str | None:
    """The column that names most exactly what each sound is."""
    return next((name for name in ("instrument", "label", "family") if name in columns), None)


def default_target(table: pd.DataFrame, candidates: Sequence[str]) -> str:
    """`family`; failing that a column named as a label; failing that the last.

    Folders of drums give a `label` column beside the taxonomy's columns, and then it is the target.
    """
    candidates = [name for name in candidates if name.casefold() not in TYING_COLUMNS] or candidates
    family, instrument = (optional_column(candidates, name) for name in ("family", "instrument"))
    if family and instrument and "label" in candidates and table[family].isin(LOOSE_FAMILIES).any():
        return "label"
    if family and instrument and table[family].nunique() < 2 <= table[instrument].nunique():
        return instrument
    named = [family, *(optional_column(candidates, name) for name in ("label", "class"))]
    if found := next(filter(None, [*named, instrument]), None):
        return found
    if not candidates:
        raise NoLabels(
            "the data has no labels; put each class in its own subfolder, give --label-pattern, "
            "or add a label column"
        )
    text = [name for name in candidates if not pd.api.types.is_numeric_dtype(table[name])]
    if (
        len(text) == 1
        and is_measured(table[candidates[-1]])
        and not row_naming_columns(table[text])
    ):
        return text[0]
    return candidates[-1]


def row_naming_columns(table: pd.DataFrame) -> list[str]:
    """The columns that name or number the rows: file names, ids, or a saved index."""
    is_numeric = np.array([dtype.kind in "fiu" for dtype in table.dtypes], bool)
    numeric = table.loc[:, is_numeric]
    values = numeric.to_numpy(np.float64, na_value=np.nan)
    is_whole = (values % 1 == 0).all(axis=0)
    whole = values[:, is_whole]
    distinct = (np.diff(np.sort(whole, axis=0), axis=0) > 0).sum(axis=0) + 1
    # Without a name like an id's, numbers must increase, or be consecutive in some order.
    counts = (np.diff(whole, axis=0) > 0).all(axis=0) | (np.ptp(whole, axis=0) == len(table) - 1)
    counts &= (distinct == len(table)) & (len(table) >= _ENOUGH_ROWS)
    found = {
        name
        for name, is_counter, levels in zip(
            numeric.columns[is_whole], counts, distinct, strict=True
        )
        if is_counter
        or _SAVED_INDEX.fullmatch(name)
        or (_NAME_OF_IDS.search(name) and levels > _MOSTLY * len(table))
    }
    found |= {name for name, column in table.loc[:, ~is_numeric].items() if _names_rows(column)}
    return [
        name for name in table.columns if name in found and name.casefold() not in _TARGET_NAMES
    ]


def _names_rows(column: pd.Series) -> bool:
    if all(map(is_audio_name, column.iloc[:_ENOUGH_ROWS])):
        return True
    name = str(column.name)
    has_id_name = _NAME_OF_IDS.search(name) or _SAVED_INDEX.fullmatch(name)
    if (len(column) < _ENOUGH_ROWS and not has_id_name) or holds_quantities(column):
        return bool(has_id_name and column.astype(str).is_unique)
    return bool(as_text(column).nunique() > _MOSTLY * len(column))


def file_column(table: pd.DataFrame) -> str | None:
    """The column that says which file each row came from, if one does."""
    if named := optional_column(table, "path"):
        return named
    texts = [name for name, dtype in table.dtypes.items() if dtype.kind == "O"]
    files = [x for x in texts if all(map(is_audio_name, table[x].iloc[:_ENOUGH_ROWS]))]
    return min(files, key=lambda name: not is_name_of_files(name), default=None)


def is_fact_of_a_file(name: str) -> bool:
    """Whether a column holds numbers that data sets list beside their files, such as `duration`."""
    return _FACT_OF_A_FILE.fullmatch(name) is not None


def is_name_of_files(name: str) -> bool:
    """Whether a column is called `path`, `file_name` or the like."""
    return _NAME_OF_FILES.fullmatch(name) is not None


def note_names(table: pd.DataFrame) -> list[str]:
    """A name for each row of a table with paths: its file and, for part of one, where it starts."""
    paths = table["path"].astype(str).tolist()
    if "start" not in table:
        return paths
    starts = pd.to_numeric(table["start"], errors="coerce")
    return [f"{path} at {start:.3f} s" for path, start in zip(paths, starts, strict=True)]


def row_names(table: pd.DataFrame) -> list[str]:
    """What a message calls each row: its file, or else its number."""
    if "path" in table:
        return note_names(table)
    if len(table) and (column := file_column(table)):
        return table[column].astype(str).tolist()
    return [f"{table.index.name or 'row'} {number}" for number in table.index]


def measured_column(table: pd.DataFrame, name: str) -> np.ndarray:
    """A column as floats. Every row must have a number."""
    numbers = as_numbers(table[name]).to_numpy()
    if (bad := ~np.isfinite(numbers)).any():
        label_column(table, name)  # it names the empty rows
        raise InputError(
            f"a measured target holds numbers, but {name!r} has "
            f"{str(table[name].to_numpy()[bad][0])!r} in {name_rows(table.index[bad])}"
        )
    return numbers


def split_marks(table: pd.DataFrame, name: str) -> np.ndarray:
    return label_column(table, name, f"fill it in, or split in another way with --ignore {name}")


def label_column(
    table: pd.DataFrame, name: str, remedy: str = "fill in the label or remove the row"
) -> np.ndarray:
    """A column as tidy text. Every row must have a value."""
    labels = tidy_labels(table[name])
    blank = is_missing(labels).to_numpy()
    if blank.any():
        files = f" ({abridged(table['path'][blank], 3)})" if "path" in table else ""
        marks = abridged(map(repr, sorted(set(labels[blank]) - {""})))
        raise InputError(
            f"{name!r} is missing in {count(blank.sum(), 'row')}: {name_rows(table.index[blank])}"
            f"{files}{marks and f', marked {marks}'}; {remedy}"
        )
    return labels.to_numpy(object)


def typed_features(table: pd.DataFrame) -> pd.DataFrame:
    """Floats and categorical columns. The catalogue's features are float32, as extracted."""
    typed = table.copy(deep=False)
    is_plain = np.array([isinstance(t, np.dtype) and t.kind in "fiu" for t in table.dtypes], bool)
    if not is_plain.all():
        others = {
            name: typed_column(column, name in FEATURES)
            for name, column in typed.loc[:, ~is_plain].items()
        }
        parts = [typed.loc[:, is_plain], pd.DataFrame(others, typed.index)]
        typed = pd.concat(parts, axis=1)[table.columns]
    numeric = typed.select_dtypes("number")
    if extracted := [name for name in numeric if name in FEATURES]:
        with np.errstate(over="ignore"):
            typed = typed.astype(dict.fromkeys(extracted, np.float32))
        numeric = typed[numeric.columns]
    rows, columns = np.nonzero(np.isinf(numeric.to_numpy(np.float64)))
    if len(rows):
        place = name_rows(table.index[rows[:1]])
        raise InputError(f"{numeric.columns[columns[0]]!r} is infinite in {place}")
    return typed


def finite_values(features: pd.DataFrame) -> np.ndarray:
    """The cells as float32. None may be empty."""
    values = features.to_numpy(np.float32)
    rows, columns = np.nonzero(~np.isfinite(values))
    if len(rows):
        place = name_rows(features.index[rows[:1]])
        raise InputError(f"{features.columns[columns[0]]!r} is empty in {place}; extract it again")
    return values
