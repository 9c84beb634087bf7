"""The metadata of how a table was made, which is stored with it but outside its columns."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...errors import InputError, warn
from ...features.spec import FeatureSpec
from ...util.output import relative_path

Record = dict[str, Any]

_FORMAT = 1
_KINDS = {
    "feature_set": str,
    "feature_versions": dict,
    "own_features": dict,
    "own_probes": dict,
    "embeddings": dict,
    "joined": dict,
    "orders": dict,
    "keep_level": bool,
    "split_notes": bool,
    "label_columns": list,
    "copies": list,
    "root": str,
    "selected": str,
    "fair_test": str,
}
_SAMPLED_ROWS = 24


def side_file(table: Path) -> Path:
    """Where the record of a CSV or TSV is, since those have no room for one."""
    return table.with_name(f"{table.name}.meta.json")


def record_of(table: pd.DataFrame, path: Path) -> Record:
    """The record to store with a table at `path`, or nothing if it has none."""
    if not _is_worth_keeping(table.attrs):
        return {}
    record: Record = {"format": _FORMAT, "rows": len(table)} | {
        key: table.attrs[key] for key in _KINDS if key in table.attrs
    }
    if "root" in record:
        record["root"] = relative_path(record["root"], path.parent)
    return record


def with_sample(record: Record, table: pd.DataFrame) -> Record:
    """Add a few rows, by which to tell later that a side file is still this table's."""
    rows = np.unique(np.linspace(0, len(table) - 1, min(len(table), _SAMPLED_ROWS), dtype=int))
    sample = _features(table.iloc[rows], record).copy()
    sample.attrs = {}  # pandas would copy them for every column
    rounded = {name: [float(f"{x:.6g}") for x in cells] for name, cells in sample.items()}
    return record | {"sample": rounded}


def recorded_attrs(stored: str | Record, table: pd.DataFrame, path: Path) -> Record:
    """A table's `attrs`. A record that is damaged, or is of another table, is left out."""
    attrs = {"root": str(path.parent.resolve())}
    try:
        record = json.loads(stored or "{}") if isinstance(stored, str) else stored
        if record.get("format", _FORMAT) > _FORMAT:
            raise InputError("its record is from a newer instrumentfs; upgrade to open it")
        if not _is_worth_keeping(record):
            return attrs
        kept = {key: record[key] for key in _KINDS if key in record}
        if not all(isinstance(value, _KINDS[key]) for key, value in kept.items()):
            raise ValueError
        lists = [*kept.get("joined", {}).values(), *kept.get("orders", {}).values()]
        if not all(isinstance(x, str) for each in lists for x in each):
            raise ValueError
        if problem := _mismatch(record, table):
            where = side_file(path) if "sample" in record else f"the record in {path}"
            warn(f"{where} {problem}, so it is not used")
            return attrs
    except InputError:
        raise
    except (ValueError, TypeError, LookupError, AttributeError):
        warn(f"the record of how {path} was made is damaged, so it is not used")
        return attrs
    root = (path.parent / kept.pop("root", ".")).resolve()
    return kept | ({"root": str(root)} if root.is_dir() else attrs)


def _is_worth_keeping(record: Mapping[Any, Any]) -> bool:
    return bool(record.get("feature_set") or record.get("selected") or record.get("joined"))


def _features(table: pd.DataFrame, record: Record) -> pd.DataFrame:
    spec = FeatureSpec.recorded(record)
    return (table.filter(spec.names) if spec else table).select_dtypes("number")


def _mismatch(record: Record, table: pd.DataFrame) -> str:
    """What shows that rows have come from elsewhere. Rows and columns may have been removed."""
    written = record.get("rows", len(table))
    n_rows = (
        len(table) if len(table) <= written else len(_features(table, record).drop_duplicates())
    )
    mixed = "does not describe all of the table's rows, which may hold another feature set"
    if sample := record.get("sample"):
        found = _rows_held(table, pd.DataFrame(sample))
        if not found.any():
            return "describes other values than the table's"
        # The sample is spread evenly, so a part of the table holds about its share of it.
        if "rows" in record and found.sum() < 0.75 * len(found) * min(n_rows / written, 1) - 2:
            return mixed
    return mixed if n_rows > written else ""


def _rows_held(table: pd.DataFrame, sample: pd.DataFrame) -> np.ndarray:
    """Whether each sampled row is in the columns that are left, as a spreadsheet rounds it."""
    shared = table.filter(sample.columns).select_dtypes("number")
    values = shared.to_numpy(np.float64)
    return np.array(
        [
            row.size
            and np.isclose(values, row, rtol=1e-3, atol=1e-3, equal_nan=True).all(axis=1).any()
            for row in sample[shared.columns].to_numpy(np.float64)
        ],
        bool,
    )
