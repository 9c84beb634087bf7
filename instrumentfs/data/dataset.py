"""The `Dataset`, which goes from loading to the result. Users give and get plain DataFrames."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from ..audio.sound import Samples, Sound
from ..errors import InputError, Skipped, report_skipped
from ..features.catalogue import FEATURE_SETS, FEATURES
from ..features.spec import FeatureSpec
from ..util.cells import as_text, is_missing, tidy_labels
from ..util.output import PathLike
from ..util.wording import MULTI_LABEL, TASKS, abridged
from .columns import (
    file_column,
    label_column,
    measured_column,
    note_names,
    optional_column,
    split_marks,
    with_text_names,
)
from .copies import duplicate_numbers, joined_by, other_formats
from .label_sets import members
from .origins import TEST, TRAIN, UNKNOWN_GROUP, Origins, SplitColumns
from .paths import is_audio_name, on_disk

_FEWEST_FILES = 5  # a `path` with fewer values is a nominal feature, such as a route


@dataclass(frozen=True)
class Metadata:
    """How a table was made. A file keeps it as its record, and a DataFrame in its `attrs`."""

    root: Path | None = None  # where the paths start from, if that is known
    spec: FeatureSpec | None = None  # of the features that were extracted
    split_notes: bool = False
    labels: str | None = None  # how they were read, in a sentence
    label_columns: list[str] | None = None  # those that it had before it had features
    copies: list[list[str]] | None = None  # the `note_names` that sound the same, if that is known
    joined: Mapping[str, list[str]] = field(default_factory=dict)  # each joined set's columns
    roles: Mapping[str, str] = field(default_factory=dict)  # of columns, as its header gives them
    orders: Mapping[str, list[str]] = field(default_factory=dict)  # of its ordered Categoricals
    # The method that chose its features from its own labels, and the command for a fair test.
    selected: str | None = None
    fair_test: str | None = None

    @classmethod
    def recorded(cls, record: Mapping[Any, Any]) -> Self:
        known = {
            key: record[key] for key in cls.__dataclass_fields__ if record.get(key) is not None
        }
        root = Path(known["root"]) if "root" in known else None
        return replace(cls(**known), root=root, spec=FeatureSpec.recorded(record))

    def record(self) -> dict[str, Any]:
        """The same as plain data, without what is unknown."""
        record = {key: x for key, x in vars(self).items() if x is not None and x != {}}
        if self.root:
            record["root"] = str(self.root.resolve())
        if self.spec:
            return {key: x for key, x in record.items() if key != "spec"} | self.spec.record()
        return {key: x for key, x in record.items() if key != "split_notes"}


@dataclass(frozen=True, eq=False)
class Dataset:
    """Rows, with their features and how they were made.

    `load` gives a feature table, or a listing: rows that only name and label audio. `measure` adds
    a listing's features to its rows. `with_target` then sets `target` and the fields after it.
    """

    rows: pd.DataFrame  # every column; its index is how messages name the rows
    metadata: Metadata = field(default_factory=Metadata)
    skipped: Skipped = field(default_factory=list)
    strict: bool = False  # skipping anything is an error
    is_listing: bool = False
    is_scanned: bool = False  # from a folder, so that no person has checked the labels
    arrays: Mapping[str, Samples] = field(default_factory=dict)  # that some paths stand for
    given_paths: Sequence[PathLike] = ()  # the files and folders that the user named
    # The pitch and length that measuring found in passing, by a note's path and span.
    pitches: Mapping[tuple[str, Any], Sequence[float]] = field(default_factory=dict)
    label_sets: str = ""  # the column to be the target, if it gives a sound several labels

    target: str = ""
    labels: np.ndarray = field(default_factory=lambda: np.empty(0, object))  # text, or floats
    features: pd.DataFrame = field(default_factory=pd.DataFrame)  # floats and categories
    split_by: SplitColumns = SplitColumns()  # noqa: RUF009 (a tuple)
    set_aside: tuple[str, ...] = ()  # columns that are the label in another form
    is_test: np.ndarray | None = None  # with a separate test set: its rows
    files: np.ndarray | None = None  # and then the file of every row
    copy_numbers: np.ndarray | None = (
        None  # equal where rows sound the same, unless that is recorded
    )

    @classmethod
    def from_frame(cls, table: pd.DataFrame) -> Self:
        rows, record = with_text_names(table), table.attrs
        rows.attrs = {}
        orders = record.get("orders", {}) | {
            name: as_text(dtype.categories.to_series()).tolist()
            for name, dtype in rows.dtypes.items()
            if getattr(dtype, "ordered", False)
        }
        metadata = replace(Metadata.recorded(record), orders=orders)
        return cls(rows, metadata, list(record.get("skipped") or ()))

    def to_frame(self) -> pd.DataFrame:
        table = self.rows.copy(deep=False)
        table.attrs = self.metadata.record() | {"skipped": self.skipped}
        return table

    def with_metadata(self, **changes: Any) -> Self:
        return replace(self, metadata=replace(self.metadata, **changes))

    def take(self, positions: Sequence[int] | np.ndarray) -> Self:
        """Some of the rows, by position or by mask, with their labels and features."""
        if np.asarray(positions).dtype == bool and np.all(positions):
            return self
        cut: dict[str, Any] = {"rows": self.rows.iloc[positions]}
        if self.target:
            cut |= {"labels": self.labels[positions], "features": self.features.iloc[positions]}
        for name in ("is_test", "files", "copy_numbers"):
            if (values := getattr(self, name)) is not None:
                cut[name] = values[positions]
        return replace(self, **cut)

    def skipping(self, skipped: Skipped) -> Self:
        """Add to `skipped`. The user is told now or, of a listing, when it is measured."""
        if not self.is_listing:
            report_skipped(skipped, self.strict)
        return replace(self, skipped=[*self.skipped, *skipped])

    @property
    def joined_columns(self) -> list[str]:
        return [x for names in self.metadata.joined.values() for x in names if x in self.rows]

    # The audio behind the rows.

    @property
    def root(self) -> Path:
        return self.metadata.root or Path()

    @property
    def has_spans(self) -> bool:
        """Whether the rows are parts of files."""
        return "start" in self.rows and "end" in self.rows

    @cached_property
    def sounds(self) -> list[Sound]:
        """One for each row."""
        paths, root = self.rows["path"].astype(str).tolist(), str(self.root)
        spans = _spans(self.rows) if self.has_spans else [None] * len(paths)
        return [
            Sound(path, self.arrays.get(path) or on_disk(root, path), span=span)
            for path, span in zip(paths, spans, strict=True)
        ]

    def sounds_at_hand(self) -> dict[int, Sound]:
        """By position, those that can still be read. A table may outlive its audio."""
        if "path" not in self.rows:
            return {}
        paths, root = self.rows["path"].astype(str), self.root
        has_file = [os.path.isfile(on_disk(root, path)) for path in paths]  # noqa: PTH113
        is_found = np.array(has_file, bool) | paths.isin(self.arrays).to_numpy()
        if self.has_spans:
            is_found &= _times(self.rows).notna().all(axis=1).to_numpy()
        found = np.flatnonzero(is_found).tolist()
        return dict(zip(found, self.take(found).sounds, strict=True)) if found else {}

    @property
    def has_audio(self) -> bool:
        files = (on_disk(self.root, path) for path in self.rows["path"])
        return bool(self.arrays) or any(map(os.path.isfile, files))

    @property
    def inputs(self) -> list[PathLike]:
        """What no output may replace."""
        listed = self.sounds if self.is_listing else []
        return [*self.given_paths, *(sound.file for sound in listed if sound.file)]

    # The target and the features.

    @cached_property
    def names(self) -> list[str]:
        """Those of the features."""
        return list(self.features.columns)

    @cached_property
    def classes(self) -> list[str]:
        """Or, where a sound has several labels, all of those."""
        if self.label_sets:
            return sorted({label for each in set(self.labels) for label in members(each)})
        return sorted(set(self.labels))

    @property
    def class_sizes(self) -> Counter[str]:
        return Counter(chain(*map(members, self.labels)) if self.label_sets else self.labels)

    @property
    def declared_order(self) -> list[str]:
        """That of the classes, if the target was an ordered Categorical."""
        orders = {name.casefold(): levels for name, levels in self.metadata.orders.items()}
        return orders.get(self.target.casefold(), [])

    @property
    def is_regression(self) -> bool:
        """Whether the target is a quantity, and not classes."""
        return self.labels.dtype.kind == "f"

    @property
    def task(self) -> str:
        return MULTI_LABEL if self.label_sets else TASKS[self.is_regression]

    @property
    def summary(self) -> dict[str, Any]:
        """What every result says of its data."""
        return {
            "target": self.target,
            "task": self.task,
            "skipped": self.skipped,
            "set_aside": list(self.set_aside),
        }

    @cached_property
    def is_audio(self) -> bool:
        """Whether the rows are notes. Those scored directly by a model have no feature columns."""
        is_extracted = self.metadata.spec is not None or not self.names
        return is_extracted or any(name in FEATURES for name in self.names)

    @property
    def has_split_notes(self) -> bool:
        """Whether the rows are notes that were cut from longer recordings."""
        return self.is_audio and {"path", "start"} <= set(self.rows)

    @property
    def used_spec(self) -> FeatureSpec | None:
        """The recorded one, without the sets that give no feature."""
        return self.metadata.spec and self.metadata.spec.enough_for(self.names)

    @cached_property
    def feature_sets(self) -> dict[str, tuple[str, ...]]:
        """Each set that the table was made with, or seems to be, and its features in use."""
        spec, names = self.metadata.spec, set(self.names)
        sets = spec.columns if spec else {name: each.names for name, each in FEATURE_SETS.items()}
        sets = {**sets, **self.metadata.joined}
        used = {name: tuple(filter(names.__contains__, columns)) for name, columns in sets.items()}
        if not spec:
            del used["auditory44"]  # its names are those of timbre44
        return {name: columns for name, columns in used.items() if columns}

    def reduced_to(self, names: list[str]) -> Self:
        """With only these features. Other columns stay before or after the features."""
        columns = [name for name in self.rows if name not in self.set_aside]
        features, first = set(self.names), columns.index(self.names[0])
        after = [name for name in columns[first:] if name not in features]
        rows = self.rows[columns[:first] + names + after]
        rows = rows.assign(**{name: self.features[name].array for name in names})
        return replace(self, rows=rows, features=self.features[names])

    def relabelled(self, target: str) -> Self:
        """With another column as the target, of the same kind."""
        return replace(self, target=target, labels=self.read_labels(self.rows, target))

    def read_labels(self, rows: pd.DataFrame, target: str) -> np.ndarray:
        """A column of any table, as this data set's kind of target."""
        if self.label_sets:
            return rows[target].to_numpy(object)
        return (measured_column if self.is_regression else label_column)(rows, target)

    def require_one_label(self, user: str) -> None:
        if self.label_sets:
            raise InputError(
                f"{user} needs one label for each sound, and {self.label_sets!r} gives several. "
                "evaluate, compare and train take those. For one label, give its 0/1 column as "
                "--target; --task classification makes a class of each combination"
            )

    def require_classes(self, user: str) -> None:
        self.require_one_label(user)
        if self.is_regression:
            raise InputError(
                f"{user} needs classes, and {self.target!r} holds quantities. run, rank, "
                "select, evaluate and compare take a measured target; or choose the classes with "
                "--target or --task classification"
            )

    # What decides the split.

    @property
    def group(self) -> str | None:
        return None if self.split_by.is_ungrouped else self.split_by.group

    @property
    def groups(self) -> np.ndarray | None:
        return self._groups if self.group else None

    def ungrouped(self) -> Self:
        """The same, under random folds."""
        by = self.split_by._replace(split=None, is_group_asked=False, is_ungrouped=True)
        return replace(self, split_by=by)

    @cached_property
    def origins(self) -> Origins:
        """Which rows are copies, or share a recording or a group; and any given split."""
        rows, by, notes, files = self.rows, self.split_by, [], []
        if column := optional_column(rows, "original_note"):
            notes.append(as_text(rows[column]))
        if paths := self._file_column:
            files = [as_text(rows[paths])]
            if self.is_audio and paths == "path":
                notes.append(pd.Series(note_names(rows)))
                (files if self.has_split_notes else notes).append(other_formats(files[0]))
        if (column := optional_column(rows, "recording")) and column not in (
            self.target,
            *self.names,
        ):
            files.append(as_text(rows[column]))
        if self.files is not None:
            files.append(pd.Series(self.files))
        by_sound = self.recorded_copy_numbers() if self.copy_numbers is None else self.copy_numbers
        copies = joined_by(duplicate_numbers(rows, self.features, by_sound), notes)
        marks = None
        if self.is_test is not None:
            marks, by = np.where(self.is_test, TEST[0], TRAIN[0]), by._replace(is_split_asked=True)
        elif by.split:
            marks = np.array([each.casefold() for each in split_marks(rows, by.split)], object)
        # Sets are split as numbers are, since their combinations are no classes to be balanced.
        labels = pd.factorize(self.labels)[0].astype(float) if self.label_sets else self.labels
        return Origins(labels, copies, joined_by(copies, files), self._groups, marks, by)

    def recorded_copy_numbers(self) -> np.ndarray:
        """A number for each row that the metadata lists among copies, and NaN for the others."""
        if not self.metadata.copies or "path" not in self.rows:
            return np.full(len(self.rows), np.nan)
        numbers = {name: n for n, same in enumerate(self.metadata.copies) for name in same}
        return pd.Series(note_names(self.rows)).map(numbers).to_numpy(np.float64)

    @cached_property
    def _groups(self) -> np.ndarray | None:
        """Rows that name no source may all have the same one."""
        if (group := self.split_by.group) is None:
            return None
        if self.split_by.is_group_asked:
            return label_column(self.rows, group)
        names = tidy_labels(self.rows[group])
        return names.mask(is_missing(names), UNKNOWN_GROUP).to_numpy(object)

    @property
    def _file_column(self) -> str | None:
        """In two tables, equal paths need not be one file."""
        column = None if self.is_test is not None else file_column(self.rows)
        if column is None or column in (self.target, self.split_by.group):
            return None
        files = as_text(self.rows[column])
        is_file = self.is_audio or is_audio_name(files.iloc[0]) or files.nunique() >= _FEWEST_FILES
        return column if is_file else None


def new_listing(
    root: Path, rows: pd.DataFrame, labels: str | None = None, **fields: Any
) -> Dataset:
    """`rows` holds `path` and then the label columns. `labels` says how those were read."""
    return Dataset(rows, Metadata(root, labels=labels), is_listing=True, **fields)


def _spans(rows: pd.DataFrame) -> list[Any]:
    if (is_bad := (times := _times(rows)).isna().any(axis=1)).any():
        bad = abridged(rows.index[is_bad.to_numpy()])
        raise InputError(f"start and end must be seconds, in that order; see row {bad}")
    return list(map(tuple, times.to_numpy().tolist()))


def _times(rows: pd.DataFrame) -> pd.DataFrame:
    """Each row's `start` and `end`, or NaN unless they are seconds in that order."""
    times = rows[["start", "end"]].apply(pd.to_numeric, errors="coerce").astype(float)
    start, end = times.to_numpy().T
    times[~((start >= 0) & (start < end) & np.isfinite(end))] = np.nan
    return times
