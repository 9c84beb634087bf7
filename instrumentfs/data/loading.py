"""Load DATA, the argument of every command: a listing of audio, or a table. No audio is read."""

import json
import logging
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from ..audio.not_sound import reason_by_name
from ..audio.sound import Samples
from ..errors import InputError, warn
from ..features.catalogue import CLIP_SET, DEFAULT_SET, Features
from ..features.spec import FeatureSpec
from ..util.cells import is_measured, is_missing
from ..util.output import PathLike
from ..util.wording import abridged, count
from .columns import (
    LABEL_COLUMNS,
    ORIGIN_COLUMNS,
    as_pandas,
    catalogue_columns,
    default_target,
    file_column,
    find_column,
    is_fact_of_a_file,
    label_column,
    matching_columns,
    split_marks,
)
from .dataset import Dataset, new_listing
from .folders import scan_folders
from .joining import join
from .manifests import is_prediction_sheet, label_columns, manifest_listing, merged_listings
from .multi_label import with_label_sets
from .paths import (
    ANSWER_COLUMN,
    as_path_text,
    is_audio_name,
    is_table_name,
    kept_paths,
    paths_and_sounds,
)
from .ready_features import read_ready
from .roles import Roles, columns_to_split_by
from .tables import ROW_NUMBERS, parse_table

# A path, an array of samples, a list of those, or a DataFrame.
Data: TypeAlias = Any

_MEASURED_FOR_A_TABLE = 3  # columns

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Reading:
    """The user's options on how DATA is read and measured. `extract` describes each."""

    features: Features | None = None
    join: Any = None
    layout: str | None = None
    label_pattern: str | None = None
    exclude: Sequence[str] = ()
    split_notes: bool = False
    keep_level: bool = False
    sr: int | None = None
    strict: bool = False

    @cached_property
    def asked(self) -> FeatureSpec | None:
        """The features that the user named, if any."""
        return None if self.features is None else FeatureSpec.of(self.features, self.keep_level)

    @property
    def has_join(self) -> bool:
        is_several = isinstance(self.join, list | tuple | dict)
        return bool(self.join) if is_several else self.join is not None

    def spec(self, default: Features = DEFAULT_SET) -> FeatureSpec:
        return self.asked or FeatureSpec.of(default, self.keep_level)

    def spec_for(self, data: Dataset, default: Features = DEFAULT_SET) -> FeatureSpec:
        """Sounds with several labels are clips, which have a default of their own."""
        return self.spec(CLIP_SET if data.label_sets else default)


def load(
    source: Data,
    reading: Reading,
    roles: Roles,
    *,
    need_labels: bool = True,
    want_audio: bool = False,
    may_be_blank: bool = False,
) -> Dataset:
    """A listing if `source` stands for audio, and otherwise its table.

    With `want_audio`, a table with paths is a manifest wherever it can be. For `may_be_blank`, see
    `labelled`.
    """
    data = open_data(source, reading, roles, need_labels=need_labels, want_audio=want_audio)
    if reading.has_join:
        unexcluded = None
        if reading.exclude:
            whole = replace(reading, exclude=())
            unexcluded = open_data(source, whole, roles, need_labels, want_audio)
        (data,) = with_ready_features([data], reading, roles, unexcluded)
    if need_labels:
        data = with_label_sets(data, roles)
    if data.is_listing:
        return report_labels(labelled(data, roles, may_be_blank) if need_labels else data)
    warn_of_unused_options(data, reading)
    return with_asked_sets(data, reading)


def load_for_model(
    source: Data, reading: Reading, roles: Roles, *, may_be_blank: bool = False
) -> Dataset:
    """`load`, where a model decides the features. For `may_be_blank`, see `labelled`."""
    if reading.has_join:
        raise InputError("a model computes its features from audio, so it takes no --join")
    data = open_data(source, reading, roles, need_labels=True, want_audio=True)
    data = with_label_sets(data, roles)
    return (
        report_labels(labelled(data, roles, may_be_blank or data.has_spans))
        if data.is_listing
        else data
    )


def open_data(
    source: Data,
    reading: Reading,
    roles: Roles,
    need_labels: bool = False,
    want_audio: bool = False,
) -> Dataset:
    """The folders, files, arrays, manifests or table of `source`, less what is excluded."""
    want_audio |= reading.asked is not None
    source = as_pandas(source)
    items = [source] if isinstance(source, pd.DataFrame) else paths_and_sounds(source, reading.sr)
    folders, loose, parts = [], list[str | Samples](), []
    for item in items:
        if isinstance(item, pd.DataFrame):
            parts.append(_table_or_manifest(item, reading.sr, roles, want_audio))
        elif isinstance(item, Samples):
            loose.append(item)
        elif os.path.isdir(item):  # noqa: PTH112 (Path.is_dir raises on a name too long)
            folders.append(Path(item))
        elif (
            is_audio_name(item)
            or not (is_table_name(item) or len(items) == 1)
            or (table := _read_file(Path(item), roles)) is None
        ):
            loose.append(item)
        else:
            parts.append(_table_or_manifest(table, reading.sr, roles, want_audio))
    if loose:
        parts.append(_loose_files(loose))
    if not (parts or folders):
        raise InputError("the list of files is empty")
    if not folders and (reading.layout or reading.label_pattern):
        raise InputError("--layout and --label-pattern apply to a folder, and DATA is none")
    if len(parts) + len(folders) > 1 and not all(each.is_listing for each in parts):
        raise InputError("a feature table cannot be joined with other DATA; give it alone")
    parts = [_without_excluded(each, reading.exclude) for each in parts]
    if folders:
        scanned = scan_folders(
            folders,
            layout=reading.layout,
            label_pattern=reading.label_pattern,
            exclude=reading.exclude,
            need_labels=need_labels,
        )
        parts.append(scanned)
    data = parts[0] if len(parts) == 1 else merged_listings(parts)
    if data.is_listing:
        data = data.with_metadata(split_notes=reading.split_notes)
    return replace(data, strict=reading.strict, given_paths=paths_in(source))


def paths_in(source: Data) -> list[PathLike]:
    """The files and folders that an argument names itself."""
    items = source if isinstance(source, list | tuple) else [source]
    return [each for each in items if isinstance(each, str | os.PathLike)]


def with_ready_features(
    sets: list[Dataset], reading: Reading, roles: Roles, unexcluded: Dataset | None = None
) -> list[Dataset]:
    """DATA and any test set, with what `--join` names. If their audio is gone, that is all."""
    labels = [str(name) for name in (roles.target, roles.group) if name is not None]
    files = paths_in([*reading.join.values()] if isinstance(reading.join, dict) else reading.join)
    joined = []
    for data in join(read_ready(reading.join, labels), sets, unexcluded):
        data = replace(data, given_paths=[*data.given_paths, *files])
        if data.is_listing and not (reading.asked or data.has_audio):
            _log.info(
                "None of the files under path is there, so only the joined features are used."
            )
            data = data.with_metadata(labels=None, label_columns=label_columns(data))
            data = replace(data, is_listing=False, skipped=[]).skipping(data.skipped)
        joined.append(data)
    return joined


def labelled(data: Dataset, roles: Roles, may_be_blank: bool = False) -> Dataset:
    """Check a listing's labels, before any audio is read.

    A file that lies outside a folder's classes is skipped. A manifest must label every row, unless
    the target `may_be_blank`.
    """
    rows, roles = data.rows, roles.of(data)
    by = columns_to_split_by(rows, roles, data.joined_columns)
    candidates = [name for name in label_columns(data) if name not in by.found]
    if data.is_scanned and by.found and not (candidates or roles.target):
        raise InputError(
            f"the folders {abridged(sorted(set(rows[by.found[0]])), 3)} are parts of a split, "
            "and no classes; put a subfolder for each class in them, or give --label-pattern or a "
            "manifest"
        )
    target = find_column(rows, roles.target) if roles.target else default_target(rows, candidates)
    for name in filter(None, (target, by.split, by.group if by.is_group_asked else None)):
        if name == data.label_sets:  # an empty cell means that none applies
            continue
        if data.is_scanned:
            blank = is_missing(data.rows[name]).to_numpy()
            reason = f"its folder and name give it no {name}"
            skipped = [{"path": path, "reason": reason} for path in data.rows["path"][blank]]
            data = data.take(~blank).skipping(skipped)
        else:
            needed = rows[rows[target] != ""] if may_be_blank and not data.label_sets else rows
            if (needed[name] == "").any():
                (split_marks if name == by.split else label_column)(needed, name)
    return data


def report_labels(data: Dataset) -> Dataset:
    """Say how a listing's labels were read and, if that was from names, what they are."""
    _log.info("Found %s. %s", count(len(data.rows), "file"), data.metadata.labels)
    for name in label_columns(data) if data.is_scanned else ():
        if name in LABEL_COLUMNS:
            sizes = data.rows[name].value_counts().sort_index().items()
            _log.info("  %s: %s", name, abridged((f"{k or '(none)'} {n}" for k, n in sizes), 15))
    return data


def with_asked_sets(data: Dataset, reading: Reading) -> Dataset:
    """A table without any recorded sets beside those that were asked for."""
    made, asked = data.metadata.spec, reading.asked
    if not (made and asked and set(asked.columns) < set(made.columns)):
        return data
    others = [n for key, names in made.columns.items() if key not in asked.columns for n in names]
    return replace(data, rows=data.rows.drop(columns=others, errors="ignore"))


def warn_of_unused_options(data: Dataset, reading: Reading) -> None:
    made, asked = data.metadata.spec, reading.asked
    if (
        (asked and not (made and set(asked.columns) <= set(made.columns)))
        or (reading.keep_level and not (made and made.keep_level))
        or (reading.split_notes and not data.metadata.split_notes)
    ):
        held = f" of {made!r}" if made else ""
        warn(f"DATA is a feature table{held} already, so the extraction options do nothing")


def refuse_other_features(data: Dataset, reading: Reading, user: str) -> None:
    """A trained model has its own. But the options may say what a table without a record holds."""
    asks_for_a_set = reading.asked and not all(each.is_own for each in reading.asked.sets)
    if (asks_for_a_set or reading.keep_level) and (data.is_listing or data.metadata.spec):
        raise InputError(f"{user} has its own extraction settings; leave those options out")


def _read_file(path: Path, roles: Roles) -> pd.DataFrame | None:
    """Its table, or None if it may be audio under another name."""
    if not os.path.exists(path):  # noqa: PTH110
        raise InputError(f"{path} does not exist")
    if path.suffix.lower() != ".zip" and (reason := reason_by_name(path.name)):  # may hold a table
        raise InputError(f"{path}: {reason}")
    if path.suffix.lower() == ".json":
        return _read_predictions(path)
    try:
        return parse_table(path, keep_row_numbers=ROW_NUMBERS in str(roles.columns))
    except InputError as error:
        if isinstance(error.__cause__, UnicodeError) and not is_table_name(path):
            return None
        raise


def _read_predictions(path: Path) -> pd.DataFrame:
    """The JSON that `predict` writes, as the table that it would have written."""
    try:
        document = json.loads(path.read_bytes())
        answers = document["predictions"]
        rows = [{"path": a["path"]} | row for a in answers for row in a.get("timeline", [a])]
        for row in rows:
            if shares := row.get("probabilities"):
                row[ANSWER_COLUMN] = max(shares, key=shares.get)
        table = pd.DataFrame(rows).drop(
            columns=["probabilities", "runners_up", "instruments", "labels"], errors="ignore"
        )
        table.attrs["root"] = path.parent / document["root"] if "root" in document else "."
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(f"{path}: the only JSON that is DATA is what predict writes") from error
    return table


def _table_or_manifest(
    table: pd.DataFrame, sr: int | None, roles: Roles, want_audio: bool
) -> Dataset:
    if table.empty:
        raise InputError("the table has no rows")
    data = Dataset.from_frame(table)
    rows, spec, root = data.rows, data.metadata.spec, data.root
    # ZC is the catalogue's only integer feature, so a `Decay` column of 1 to 5 is a label.
    recorded = [*(spec.names if spec else ()), *data.joined_columns]
    if any(name in rows for name in recorded) or any(
        known == "ZC" or rows[name].dtype.kind == "f"
        for name, known in catalogue_columns(rows.columns).items()
    ):
        return data
    if (path := file_column(rows)) is None:
        return data
    manifest = rows.rename(columns={path: "path"})
    numbers = [
        name
        for name in rows.select_dtypes("number")
        if name.casefold() not in (*ORIGIN_COLUMNS, *LABEL_COLUMNS, str(roles.target).casefold())
        and not is_fact_of_a_file(name)
        and not matching_columns([name], str(roles.target))
    ]
    if is_prediction_sheet(rows) or not numbers:
        return manifest_listing(manifest, root, sr).with_metadata(orders=data.metadata.orders)
    has_audio = manifest_listing(manifest[["path"]], root, sr).has_audio
    measured = list(islice((n for n in numbers if is_measured(rows[n])), rows.shape[1] // 2 + 1))
    is_mostly_measured = len(measured) >= max(_MEASURED_FOR_A_TABLE, rows.shape[1] // 2)
    if not has_audio and (len(numbers) > 1 or measured) and not want_audio:
        _log.info("None of the files under %s is there, so the table's own columns are used.", path)
    elif is_mostly_measured and not want_audio and not roles.columns:
        _log.info("The table's own columns are the features; --features measures its audio.")
    else:
        return manifest_listing(manifest, root, sr).with_metadata(orders=data.metadata.orders)
    return data


def _without_excluded(data: Dataset, exclude: Sequence[str]) -> Dataset:
    if not exclude:
        return data
    if (column := file_column(data.rows)) is None:
        raise InputError("--exclude matches paths, and the table has no path column")
    return data.take(kept_paths(data.rows[column].astype(str).tolist(), exclude))


def _loose_files(items: list[str | Samples]) -> Dataset:
    if len(items) == 1 and isinstance(items[0], str) and not os.path.lexists(items[0]):
        raise InputError(f"{items[0]} does not exist")
    names = [
        as_path_text(Path(item).as_posix()) if isinstance(item, str) else f"array {n}"
        for n, item in enumerate(items)
    ]
    arrays = {name: x for name, x in zip(names, items, strict=True) if isinstance(x, Samples)}
    rows = pd.DataFrame({"path": names})
    return new_listing(Path(), rows, "Single files have no labels.", arrays=arrays)
