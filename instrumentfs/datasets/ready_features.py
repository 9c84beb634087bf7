"""Read the tables and matrices that `--join` names."""

import logging
import os
import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..common.wording import count, some
from ..errors import InputError, warn
from ..features.catalogue import FEATURE_SETS, FEATURES, Settings
from .columns import (
    as_pandas,
    check_names_differ,
    file_column,
    is_label,
    optional_column,
    row_naming_columns,
    with_text_names,
)
from .feature_types import as_numbers, typed_features
from .labels import as_text
from .tables import parse_table

_MOST_COLUMNS = 65_536
_TAKEN_NAMES = {"all", *FEATURE_SETS, *(feature.group for feature in FEATURES.values())}

_log = logging.getLogger(__name__)


class Ready(NamedTuple):
    """Features under a set's `name`. Without `paths`, they have a row for each row of DATA."""

    name: str
    title: str  # for messages
    values: pd.DataFrame
    paths: list[str] | None = None
    starts: pd.Series | None = None  # if its rows are parts of files
    folder: Path = Path()


def read_ready(given: Any, labels: Collection[str]) -> list[Ready]:
    """Read one file, table or matrix, or a list or dict of them. `labels` are never features."""
    if isinstance(given, Mapping):
        named = [(str(name), each) for name, each in given.items()]
    else:
        items = given if isinstance(given, list | tuple) else [given]
        named = [(Path(x).stem if isinstance(x, str | os.PathLike) else "joined", x) for x in items]
    if len(dict(named)) < len(named):
        raise InputError(f"whatever is joined needs its own name, not {some(x for x, _ in named)}")
    return [_read(name, as_pandas(each), labels) for name, each in named]


def _read(name: str, given: Any, labels: Collection[str]) -> Ready:
    title = name
    if isinstance(given, str | os.PathLike):
        title, path = str(given), Path(given).expanduser()
        given = _read_npy(path) if path.suffix.lower() == ".npy" else parse_table(path)
    try:
        if isinstance(given, pd.DataFrame):
            ready = _from_table(name, title, with_text_names(given), labels)
        else:
            ready = Ready(name, title, _from_matrix(name, np.asarray(given)))
    except InputError as error:
        reason = re.sub("leave .* with --ignore", "remove the column", str(error))
        raise InputError(f"cannot join {title}: {reason}") from error
    columns = ready.values.columns
    _log.info("Joining %s from %s: %s.", count(len(columns), "feature"), title, some(columns, 3))
    if name.casefold() in _TAKEN_NAMES:
        warn(f"{name} is a built-in set or group, so the joined set is called {name}_joined")
        return ready._replace(name=f"{name}_joined")
    return ready


def _read_npy(path: Path) -> np.ndarray:
    try:
        return np.lib.format.open_memmap(path, "r")  # which unpickles nothing
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except ValueError as error:
        raise InputError(f"{path} is no .npy file of plain numbers ({error})") from error


def _from_matrix(name: str, matrix: np.ndarray) -> pd.DataFrame:
    if matrix.dtype.kind not in "biuf":
        raise InputError(f"it holds {matrix.dtype} values, and not numbers")
    if not matrix.size or not matrix.ndim or sum(size > 1 for size in matrix.shape[1:]) > 1:
        raise InputError(f"its shape is {matrix.shape}; pool it into rows x features")
    if (width := matrix[0].size) > _MOST_COLUMNS:
        raise InputError(f"it has {width:,} columns, which is past the limit of {_MOST_COLUMNS:,}")
    values = np.array(matrix, np.result_type(matrix, np.float32)).reshape(len(matrix), width)
    columns = [f"{name}_{number}" for number in range(1, width + 1)]
    return typed_features(pd.DataFrame(values, pd.RangeIndex(1, len(values) + 1), columns))


def _from_table(name: str, title: str, table: pd.DataFrame, labels: Collection[str]) -> Ready:
    check_names_differ(table)
    if (path := file_column(table)) is None:
        raise InputError("it has no path column; add one, or save the rows in order as .npy")
    if method := table.attrs.get("selected"):
        warn(f"the features of {title} were selected by {method} on all its rows, which flatters")
    start, known = optional_column(table, "start"), {each.casefold() for each in labels}
    if Settings.recorded(table.attrs):
        known.update(map(str.casefold, table.attrs.get("label_columns", ())))
    names = [x for x in table if x != path and x.casefold() not in known and not is_label(table[x])]
    values = typed_features(table[names].drop(columns=row_naming_columns(table[names])))
    values = values.select_dtypes("number")
    if others := [x for x in table if x not in (path, start) and x not in values]:
        _log.info(
            "Labels and text come from DATA alone, and not from %s: %s.", title, some(others, 12)
        )
    if values.empty:
        raise InputError("it has no column of numbers")
    paths, starts = as_text(table[path]).tolist(), start and as_numbers(table[start])
    return Ready(name, title, values, paths, starts, Path(table.attrs.get("root", ".")))
