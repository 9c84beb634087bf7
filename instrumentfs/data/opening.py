"""What DATA stands for: a listing of audio, or a table. No audio is read here."""

import json
import logging
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from ..audio.not_sound import reason_by_name
from ..audio.sound import Samples
from ..errors import InputError
from ..features.catalogue import Features
from ..features.spec import FeatureSpec
from ..util.output import PathLike
from ..util.wording import count, some
from .columns import (
    LABEL_COLUMNS,
    ORIGIN_COLUMNS,
    as_pandas,
    catalogue_columns,
    default_target,
    file_column,
    find_column,
    is_fact_of_a_file,
    is_measured,
    joined_columns,
    with_text_names,
)
from .folders import scan_folders
from .labels import is_missing
from .listing import (
    Listing,
    Opened,
    is_prediction_sheet,
    joined_listings,
    manifest_listing,
)
from .paths import (
    ANSWER_COLUMN,
    as_path_text,
    is_audio_name,
    is_table_name,
    kept_paths,
    paths_and_sounds,
)
from .problem import Roles, columns_to_split_by, label_column, split_marks
from .tables import ROW_NUMBERS, parse_table

# A path, an array of samples, a list of those, or a DataFrame.
Data: TypeAlias = Any

_MEASURED_FOR_A_TABLE = 3  # columns

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class DataOptions(Roles):
    """The options that every function which takes `data` shares.

    target : str, optional
        The column to predict. The default is `family`, else a label column, else the last.
    group : str, optional
        A column whose values are never on both sides of a split. The default is `source`, if the
        data has one, and "none" gives random folds.
    split : str, optional
        A column that marks rows as train and test, or numbers their folds. The default is any
        that does, or is called `fold`.
    task : {"classification", "regression"}, optional
        Whether the target holds classes or a measured quantity. By default its values decide.
    ignore : list of str
        Columns that are not features.
    columns : list of str
        Columns that are features, though they were not extracted or seem to name the rows.
    min_class_size : int
        Leave out the classes that have fewer examples.
    features : str, function or list of them, optional
        What to extract from audio: "timbre44", "auditory44", "robust", "broad", "librosa", a
        pretrained model as "hf:NAME_OR_FOLDER", or a function of ``(y, sr)`` that returns a number
        or a dict of numbers.
    join : path, DataFrame or array, or a list or dict of them, optional
        More features: a table with a `path` column, or a matrix with a row for each of a table's.
    layout : str, optional
        What the levels of subfolders mean, such as ``"source/family/instrument"``.
    label_pattern : str, optional
        A regular expression whose named groups read labels from file names.
    exclude : list of str
        Globs of files or folders to leave out, such as ``"*_loop*"``.
    split_notes : bool
        Make a row, with `start` and `end` in seconds, of each note in a recording.
    keep_level : bool
        Keep the recorded level, instead of scaling each note to a peak of 1.
    sr : int, optional
        The sample rate of arrays that are given in place of paths.
    cache : bool
        Read and write the feature cache.
    strict : bool
        Fail if any file is skipped.
    jobs : int, optional
        Processes. The default is one for each core.
    scheduler : str, optional
        The address of a Dask scheduler whose workers see the same files.
    verbose : bool, optional
        Show progress on standard error. None shows only that of reading audio.
    """

    features: Features | None = None
    layout: str | None = None
    label_pattern: str | None = None
    exclude: Sequence[str] = ()
    split_notes: bool = False
    keep_level: bool = False
    sr: int | None = None
    cache: bool = True
    jobs: int | None = None
    scheduler: str | None = None
    verbose: bool | None = None
    join: Any = None


def open_data(
    data: Data,
    options: DataOptions | None = None,
    need_labels: bool = False,
    want_audio: bool = False,
) -> Opened:
    """See `Loader.open`. With `want_audio`, a table with paths is a manifest wherever it can be."""
    options = options or DataOptions()
    exclude = options.exclude
    folders, loose, opened = [], [], []
    for item in (items := _items(data, options.sr)):
        if isinstance(item, pd.DataFrame):
            opened.append(_table_or_manifest(item, options, want_audio))
        elif isinstance(item, Samples) or (is_audio_name(item) and not os.path.isdir(item)):  # noqa: PTH112
            loose.append(item)
        elif os.path.isdir(item):  # noqa: PTH112 (Path.is_dir raises on a name too long)
            folders.append(Path(item))
        elif is_table_name(item) or len(items) == 1:
            opened.append(_open_file(Path(item), options, want_audio))
        else:
            loose.append(item)
    if loose:
        opened.append(_loose_files(loose))
    if not (opened or folders):
        raise InputError("the list of files is empty")
    if not folders and (options.layout or options.label_pattern):
        raise InputError("--layout and --label-pattern apply to a folder, and DATA is none")
    if any(isinstance(each, pd.DataFrame) for each in opened):
        if len(opened) + len(folders) > 1:
            raise InputError("a feature table cannot be joined with other DATA; give it alone")
        return _without(opened[0], exclude)
    listings = [replace(each, rows=_without(each.rows, exclude)) for each in opened]
    if folders:
        layout, pattern = options.layout, options.label_pattern
        listings.append(
            scan_folders(
                folders,
                layout=layout,
                label_pattern=pattern,
                exclude=exclude,
                need_labels=need_labels,
            )
        )
    return joined_listings(listings)


def paths_in(data: Data) -> list[PathLike]:
    """The files and folders that DATA names itself."""
    items = data if isinstance(data, list | tuple) else [data]
    return [each for each in items if isinstance(each, str | os.PathLike)]


def describe(listing: Listing) -> None:
    """Say how the labels were read and, if that was from names, what they are."""
    _log.info("Found %s. %s", count(len(listing.rows), "file"), listing.how)
    for name in listing.label_columns if listing.is_scanned else ():
        if name in LABEL_COLUMNS:
            sizes = listing.rows[name].value_counts().sort_index().items()
            _log.info("  %s: %s", name, some((f"{k or '(none)'} {n}" for k, n in sizes), 15))


def _items(data: Data, sr: int | None) -> list[Any]:
    data = as_pandas(data)
    return [data] if isinstance(data, pd.DataFrame) else paths_and_sounds(data, sr)


def labelled(listing: Listing, roles: Roles, may_be_blank: bool = False) -> Listing:
    """Check the labels before any audio is read.

    A file that lies outside a folder's classes is skipped. A manifest must label every row, unless
    the target `may_be_blank`.
    """
    rows = listing.rows
    by = columns_to_split_by(rows, roles)
    candidates = [name for name in listing.label_columns if name not in by.found]
    if listing.is_scanned and by.found and not (candidates or roles.target):
        raise InputError(
            f"the folders {some(sorted(set(rows[by.found[0]])), 3)} are parts of a split, and no "
            "classes; put a subfolder for each class in them, or give --label-pattern or a manifest"
        )
    target = find_column(rows, roles.target) if roles.target else default_target(rows, candidates)
    skipped = list(listing.skipped)
    for name in filter(None, (target, by.split, by.group if by.is_group_asked else None)):
        if listing.is_scanned:
            blank = is_missing(rows[name])
            reason = f"its folder and name give it no {name}"
            skipped += [{"path": path, "reason": reason} for path in rows["path"][blank]]
            rows = rows[~blank]
        else:
            needed = rows[rows[target] != ""] if may_be_blank else rows
            if (needed[name] == "").any():
                (split_marks if name == by.split else label_column)(needed, name)
    return replace(listing, rows=rows, skipped=skipped)


def _open_file(path: Path, options: DataOptions, want_audio: bool) -> Opened:
    if not os.path.exists(path):  # noqa: PTH110
        raise InputError(f"{path} does not exist")
    if path.suffix.lower() != ".zip" and (reason := reason_by_name(path.name)):  # may hold a table
        raise InputError(f"{path}: {reason}")
    if path.suffix.lower() == ".json":
        return _table_or_manifest(_read_predictions(path), options, want_audio)
    try:
        table = parse_table(path, keep_row_numbers=ROW_NUMBERS in str(options.columns))
    except InputError as error:
        if isinstance(error.__cause__, UnicodeError) and not is_table_name(path):
            return _loose_files([str(path)])  # audio under any other name
        raise
    return _table_or_manifest(table, options, want_audio)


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
            columns=["probabilities", "runners_up", "instruments"], errors="ignore"
        )
        table.attrs["root"] = path.parent / document["root"] if "root" in document else "."
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(f"{path}: the only JSON that is DATA is what predict writes") from error
    return table


def _table_or_manifest(table: pd.DataFrame, options: DataOptions, want_audio: bool) -> Opened:
    if table.empty:
        raise InputError("the table has no rows")
    table = with_text_names(table)
    made, features = FeatureSpec.recorded(table.attrs), catalogue_columns(table.columns)
    # ZC is the catalogue's only integer feature, so a `Decay` column of 1 to 5 is a label.
    recorded = [*(made.names if made else ()), *joined_columns(table)]
    if any(name in table for name in recorded) or any(
        known == "ZC" or table[name].dtype.kind == "f" for name, known in features.items()
    ):
        return table
    if (path := file_column(table)) is None:
        return table
    manifest, root = table.rename(columns={path: "path"}), Path(table.attrs.get("root", "."))
    numbers = [
        name
        for name in table.select_dtypes("number")
        if name.casefold() not in (*ORIGIN_COLUMNS, *LABEL_COLUMNS, str(options.target).casefold())
        and not is_fact_of_a_file(name)
    ]
    if is_prediction_sheet(table) or not numbers:
        return manifest_listing(manifest, root, options.sr)
    has_audio = manifest_listing(manifest[["path"]], root, options.sr).has_audio
    measured = list(islice((n for n in numbers if is_measured(table[n])), table.shape[1] // 2 + 1))
    is_mostly_measured = len(measured) >= max(_MEASURED_FOR_A_TABLE, table.shape[1] // 2)
    if not has_audio and (len(numbers) > 1 or measured) and not want_audio:
        _log.info("None of the files under %s is there, so the table's own columns are used.", path)
    elif is_mostly_measured and not want_audio and not options.columns:
        _log.info("The table's own columns are the features; --features measures its audio.")
    else:
        return manifest_listing(manifest, root, options.sr)
    return table


def _without(rows: pd.DataFrame, exclude: Sequence[str]) -> pd.DataFrame:
    if not exclude:
        return rows
    if (column := file_column(rows)) is None:
        raise InputError("--exclude matches paths, and the table has no path column")
    return rows[kept_paths(rows[column].astype(str).tolist(), exclude)]


def _loose_files(items: list[str | Samples]) -> Listing:
    if len(items) == 1 and isinstance(items[0], str) and not os.path.lexists(items[0]):
        raise InputError(f"{items[0]} does not exist")
    names = [
        as_path_text(Path(item).as_posix()) if isinstance(item, str) else f"array {n}"
        for n, item in enumerate(items)
    ]
    sounds = {name: x for name, x in zip(names, items, strict=True) if isinstance(x, Samples)}
    rows = pd.DataFrame({"path": names})
    return Listing(Path(), rows, "Single files have no labels.", sounds=sounds)
