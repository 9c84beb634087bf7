"""Read the tables and matrices that `--join` names."""

import logging
import os
import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..errors import InputError
from ..features.catalogue import FEATURE_SETS, FEATURES
from ..util.cells import as_numbers, as_text, holds_quantities
from ..util.wording import abridged, count
from .columns import (
    as_pandas,
    check_names_differ,
    file_column,
    is_label,
    is_name_of_files,
    optional_column,
    row_naming_columns,
    typed_features,
)
from .dataset import Dataset, Metadata
from .tables import parse_table

_ARRAYS = (".npy", ".npz")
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
    metadata: Metadata = Metadata()


def read_ready(given: Any, labels: Collection[str]) -> list[Ready]:
    """Read one file, table or matrix, or a list or dict of them. `labels` are never features."""
    if isinstance(given, Mapping):
        named = [(str(name), each) for name, each in given.items()]
    else:
        items = given if isinstance(given, list | tuple) else [given]
        named = [(Path(x).stem if isinstance(x, str | os.PathLike) else "joined", x) for x in items]
    if len(dict(named)) < len(named):
        raise InputError(
            f"whatever is joined needs its own name, not {abridged(x for x, _ in named)}"
        )
    return [_read(name, as_pandas(each), labels) for name, each in named]


def _read(name: str, given: Any, labels: Collection[str]) -> Ready:
    title = name
    if isinstance(given, str | os.PathLike):
        title, path = str(given), Path(given).expanduser()
        given = _read_array(path) if path.suffix.lower() in _ARRAYS else parse_table(path)
    try:
        if isinstance(given, pd.DataFrame):
            ready = _from_table(name, title, Dataset.from_frame(given), labels)
        else:
            ready = Ready(name, title, _from_matrix(name, np.asarray(given)))
    except InputError as error:
        reason = re.sub("leave .* with --ignore", "remove the column", str(error))
        raise InputError(f"cannot join {title}: {reason}") from error
    columns = ready.values.columns
    _log.info(
        "Joining %s from %s: %s.", count(len(columns), "feature"), title, abridged(columns, 3)
    )
    if name.casefold() in _TAKEN_NAMES:
        _log.info("%s is a built-in set or group, so the joined one is %s_joined.", name, name)
        return ready._replace(name=f"{name}_joined")
    return ready


def _read_array(path: Path) -> np.ndarray:
    """The array of an .npy file, or the only one of an .npz. Nothing is unpickled."""
    try:
        loaded = np.load(path, mmap_mode="r", allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            return loaded
        with loaded:
            if len(names := loaded.files) == 1:
                return np.asarray(loaded[names[0]])
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from error
    except Exception as error:  # NumPy evaluates the header as Python, which fails in many ways
        raise InputError(f"{path} is damaged, or is no NumPy file of plain numbers") from error
    raise InputError(
        f"{path} holds {count(len(names), 'array')} ({abridged(names)}); save the one to join "
        "by itself"
    )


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


def _from_table(name: str, title: str, data: Dataset, labels: Collection[str]) -> Ready:
    check_names_differ(table := data.rows)
    if (path := file_column(table) or next(filter(is_name_of_files, table), None)) is None:
        raise InputError("it has no path column; add one, or save the rows in order as .npy")
    start, known = optional_column(table, "start"), {each.casefold() for each in labels}
    if data.metadata.spec:
        known.update(map(str.casefold, data.metadata.label_columns or ()))
    names = [x for x in table if x != path and x.casefold() not in known and not is_label(table[x])]
    values = typed_features(table[names].drop(columns=row_naming_columns(table[names])))
    for column, cells in values.select_dtypes("category").items():
        if holds_quantities(cells.astype(object)):
            raise InputError(
                f"column {column!r} holds numbers among text; save it as plain numbers"
            )
    values = values.select_dtypes("number")
    if others := [x for x in table if x not in (path, start) and x not in values]:
        _log.info(
            "Labels and text come from DATA alone, and not from %s: %s.",
            title,
            abridged(others, 12),
        )
    if values.empty:
        raise InputError("it has no column of numbers")
    paths, starts = as_text(table[path]).tolist(), start and as_numbers(table[start])
    return Ready(name, title, values, paths, starts, data.metadata)
