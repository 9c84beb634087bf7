"""Match ready features to DATA's rows, and add them to its table."""

import os
import posixpath
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from ..errors import InputError, Skipped, warn
from ..features.catalogue import FEATURES
from ..util.cells import as_numbers, as_text
from ..util.wording import abridged, count
from .columns import file_column, optional_column, row_names
from .dataset import Dataset
from .paths import folded, is_audio_name, on_disk
from .ready_features import Ready

_NAMED = 20  # rows, in a message


def join(
    readies: list[Ready], sets: Sequence[Dataset], unexcluded: Dataset | None
) -> list[Dataset]:
    """DATA, and any test set, with the ready features. A row that lacks any is skipped.

    `unexcluded` is DATA with the files that the user has left out, if there are any.
    """
    has_folder = any(os.path.isdir(path) for path in sets[0].given_paths)  # noqa: PTH112
    if has_folder and any(ready.paths is None for ready in readies):
        raise InputError(
            "a matrix is joined row by row, and the files of a folder have no order that you "
            "could know. Make its rows follow the list from instrumentfs scan, and give that "
            "list as DATA; or join a table with a path column"
        )
    sets = [
        x if x.rows.index.is_unique else replace(x, rows=x.rows.reset_index(drop=True))
        for x in sets
    ]
    found = [_values_for(ready, sets, unexcluded) for ready in readies]
    return [
        _with_values(data, readies, values)
        for data, values in zip(sets, zip(*found, strict=True), strict=True)
    ]


def _with_values(data: Dataset, readies: list[Ready], found: Sequence[pd.DataFrame]) -> Dataset:
    skipped = Skipped()
    for ready, values in zip(readies, found, strict=True):
        has_row = data.rows.index.isin(values.index)
        is_kept = data.rows.index.isin(values.dropna(how="all").index)
        if not is_kept.any():
            raise InputError(f"{ready.title} has no values for any row of DATA")
        skipped += [
            {"path": name, "reason": f"{ready.title} has no {'values' if x else 'row'} for it"}
            for name, x in zip(row_names(data.rows[~is_kept]), has_row[~is_kept], strict=True)
        ]
        data = data.take(is_kept)
        if (made := ready.metadata).selected:
            data = data.with_metadata(selected=made.selected, fair_test=made.fair_test)
    joined = {ready.name: values for ready, values in zip(readies, found, strict=True)}
    return with_joined(data.skipping(skipped), joined)


def _values_for(
    ready: Ready, sets: Sequence[Dataset], unexcluded: Dataset | None
) -> list[pd.DataFrame]:
    """For each set, the values of those of its rows that have any, under their index."""
    if ready.paths is None:
        if len(sets) > 1:
            raise InputError("with --test, --join takes a table that has the paths of both sets")
        if unexcluded is None or len(unexcluded.rows) != len(ready.values):
            return [_in_order(ready, sets[0])]
        notes = _notes(unexcluded, ready)
        ready = ready._replace(paths=list(notes["file"]), starts=notes.get("start"))
    # Both sets are matched at once, so that no row can serve a file of each.
    notes = pd.concat([_notes(each, ready) for each in sets], keys=range(len(sets)))
    values = _by_path(ready, notes, sets[0].root, name_unused=unexcluded is None)
    numbers = values.index.get_level_values(0)
    if len(set(numbers)) < len(sets):
        raise InputError(f"{ready.title} needs the paths of both the training and the test set")
    return [values[numbers == number].droplevel(0) for number in range(len(sets))]


def _in_order(ready: Ready, data: Dataset) -> pd.DataFrame:
    if len(ready.values) != len(rows := data.rows):
        raise InputError(
            f"{ready.title} has {count(len(ready.values), 'row')} and DATA has {len(rows):,}, so "
            "they cannot be matched; give a row for each, in DATA's order, or a table with paths"
        )
    return ready.values.set_axis(rows.index)


def _notes(data: Dataset, ready: Ready) -> pd.DataFrame:
    """Each row's `path` as it is written, its whole `file`, and any `start`."""
    if (column := file_column(rows := data.rows)) is None:
        raise InputError(f"{ready.title} is matched by path, and DATA has no path column")
    notes = pd.DataFrame({"path": as_text(rows[column])})
    notes["file"] = _whole(data.root, list(notes["path"]))
    if start := optional_column(rows, "start"):
        notes["start"] = as_numbers(rows[start])
    return notes


def _by_path(ready: Ready, notes: pd.DataFrame, root: Path, name_unused: bool) -> pd.DataFrame:
    assert ready.paths is not None
    ours, theirs = max(
        _spellings(list(notes["file"]), root, ready.paths, ready.metadata.root or Path()),
        key=lambda pair: len(set(pair[0]) & set(pair[1])),
    )
    if set(ours).isdisjoint(theirs):
        raise InputError(
            f"no path in {ready.title} names one file of DATA: its first is {ready.paths[0]}, and "
            f"DATA's is {notes['path'].iloc[0]}"
        )
    if ready.starts is not None and "start" in notes:
        ours = [f"{x} {time:.3f}" for x, time in zip(ours, notes["start"], strict=True)]
        theirs = [f"{x} {time:.3f}" for x, time in zip(theirs, ready.starts, strict=True)]
    keys, written = pd.Index(theirs), pd.Series(ready.paths)
    if (is_repeat := keys.duplicated()).any():
        contents = pd.util.hash_pandas_object(ready.values.set_axis(keys))
        if len(twice := written[is_repeat & ~contents.duplicated().to_numpy()].unique()):
            advice = "keep one" if ready.starts is None else "join it to a table of split notes"
            raise InputError(
                f"{ready.title} has several different rows for {abridged(twice, _NAMED)}; {advice}"
            )
    if name_unused and len(unused := written[~keys.isin(ours)]):
        warn(
            f"{count(len(unused), 'row')} of {ready.title} not in DATA: {abridged(unused, _NAMED)}"
        )
    places = keys[~is_repeat].get_indexer(ours)
    return ready.values[~is_repeat].iloc[places[places >= 0]].set_axis(notes.index[places >= 0])


def _whole(base: Path, paths: list[str]) -> list[str]:
    start = base.resolve()
    return [posixpath.normpath(on_disk(start, x).replace("\\", "/")) for x in paths]


def _spellings(
    files: list[str], root: Path, paths: list[str], folder: Path
) -> Iterator[tuple[list[str], list[str]]]:
    """Each way to read both DATA's files and a table's paths. One way serves every row."""
    as_written = [_whole(base, paths) for base in (folder, Path())]
    ways = [(files, each) for each in as_written]
    found = [each for each in as_written if os.path.isfile(each[0])]  # noqa: PTH113 (never raises)
    if found and os.path.isfile(files[0]):  # noqa: PTH113
        # They name files that are here, and so no others.
        real = [list(map(os.path.realpath, each)) for each in (files, *found)]
        ways += [(real[0], each) for each in real[1:]]
    else:
        # Paths from another machine start with other folders.
        parts = [path.replace("\\", "/").split("/") for path in paths]
        for depth in range(min(map(len, parts))):
            ways.append((files, _whole(root, ["/".join(each[depth:]) for each in parts])))
            if len({each[depth] for each in parts}) > 1:
                break
        ways.append(([posixpath.basename(file) for file in files], paths))
    # Either side may lack the extensions. If both have them, a.wav is not a.mp3.
    if not any(map(is_audio_name, paths)):
        ways += [(list(map(_without_extension, ours)), theirs) for ours, theirs in ways]
    elif not any(map(is_audio_name, files)):
        ways += [(ours, list(map(_without_extension, theirs))) for ours, theirs in ways]
    for ours, theirs in ways:
        for pair in (ours, theirs), (list(map(folded, ours)), list(map(folded, theirs))):
            if len(set(pair[0])) == len(set(files)):  # so no two files are taken for one
                yield pair


def _without_extension(path: str) -> str:
    return path.rpartition(".")[0] if is_audio_name(path) else path


def with_joined(data: Dataset, joined: Mapping[str, pd.DataFrame]) -> Dataset:
    """With the joined sets, which share its index, after its columns.

    A set that shares a column's name with the table adds its own name to its columns.
    """
    rows, sets, spec = data.rows, dict(data.metadata.joined), data.metadata.spec
    extracted = {*FEATURES, *(spec.names if spec else ())}
    for name, values in joined.items():
        values = values.loc[rows.index]
        # One of these might be the target, which must not come back under another name.
        shared = [x for x in values if x in rows and x not in extracted]
        if repeats := [x for x in shared if _are_equal(values[x], rows[x])]:
            warn(f"the set {name} goes without {abridged(repeats)}, which DATA has already")
        values = values.drop(columns=repeats)
        while values.columns.isin(rows.columns).any():
            values = values.add_suffix(f"_{name}")
        rows = pd.concat([rows, values], axis=1)
        sets[name] = [*sets.get(name, ()), *values.columns]
    return replace(data, rows=rows).with_metadata(joined=sets)


def _are_equal(numbers: pd.Series, other: pd.Series) -> bool:
    return np.allclose(numbers, as_numbers(other), atol=0, equal_nan=True)
