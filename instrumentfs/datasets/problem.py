"""A table made ready for learning: its features, target, groups and copies."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from ..common.targets import TASKS
from ..common.wording import count, some
from ..errors import InputError, warn
from ..features.catalogue import FEATURE_SETS, FEATURES, Settings
from .columns import (
    LABEL_COLUMNS,
    NAMED_LABELS,
    ORIGIN_COLUMNS,
    catalogue_columns,
    check_names_differ,
    default_target,
    file_column,
    find_column,
    find_columns,
    is_label,
    is_measured,
    joined_columns,
    listed,
    note_names,
    optional_column,
    row_naming_columns,
    with_text_names,
)
from .feature_types import as_numbers, name_rows, typed_features
from .labels import as_text, is_missing, tidy_labels
from .taxonomy import find_instrument

MOST_CLASSES = 2_000

_FEWEST_FILES = 5  # a `path` with fewer values is a nominal feature, such as a route

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Problem:
    """`labels` hold text or, for a measured target, floats. `table` is what it all came from."""

    table: pd.DataFrame
    features: pd.DataFrame
    target: str
    labels: np.ndarray
    group: str | None = None
    groups: np.ndarray | None = None
    is_two_tables: bool = False  # so equal paths need not be one file
    copies: np.ndarray | None = None  # for two tables: equal where their rows sound the same

    @cached_property
    def names(self) -> list[str]:
        return list(self.features.columns)

    @cached_property
    def classes(self) -> list[str]:
        return sorted(set(self.labels))

    @property
    def is_measured(self) -> bool:
        return self.labels.dtype.kind == "f"

    @property
    def task(self) -> str:
        return TASKS[self.is_measured]

    @property
    def summary(self) -> dict[str, Any]:
        """What every result says of its data."""
        return {
            "target": self.target,
            "task": self.task,
            "skipped": self.table.attrs.get("skipped", []),
        }

    @cached_property
    def is_audio(self) -> bool:
        """Whether the rows are notes. Those scored directly by a model have no feature columns."""
        is_extracted = "feature_set" in self.table.attrs or not self.names
        return is_extracted or any(name in FEATURES for name in self.names)

    @property
    def made_with(self) -> Settings | None:
        """The table's recorded settings, without the sets that give no feature."""
        made = Settings.recorded(self.table.attrs)
        return made and made.enough_for(self.names)

    @cached_property
    def feature_sets(self) -> dict[str, tuple[str, ...]]:
        """Each set that the table was made with, or seems to be, and its features in use."""
        made, names = Settings.recorded(self.table.attrs), set(self.names)
        sets = made.columns if made else {name: each.names for name, each in FEATURE_SETS.items()}
        sets = sets | self.table.attrs.get("joined", {})
        used = {name: tuple(filter(names.__contains__, columns)) for name, columns in sets.items()}
        if not made:
            del used["auditory44"]  # its names are those of timbre44
        return {name: columns for name, columns in used.items() if columns}

    @property
    def is_split(self) -> bool:
        """Whether rows are notes cut from longer recordings."""
        return self.is_audio and {"path", "start"} <= set(self.table) and not self.is_two_tables

    @cached_property
    def keeps_recordings_whole(self) -> bool:
        """Whether each class has recordings enough to test on one and train on another."""
        classes = np.zeros(len(self.labels)) if self.is_measured else self.labels
        return bool((self.table["path"].groupby(classes).nunique() > 1).all())

    @cached_property
    def duplicates(self) -> np.ndarray:
        """A number for each row, which rows with the same sound or extracted features share."""
        from .copies import duplicate_numbers

        return duplicate_numbers(self.table, self.copies)

    @cached_property
    def originals(self) -> np.ndarray:
        """A number for each row, shared by the rows that must stay on one side of a split."""
        from .copies import original_numbers, other_formats

        keys = []
        if self.is_audio and "path" in self.table and not self.is_two_tables:
            paths = as_text(self.table["path"])
            keys = [other_formats(paths)]
            if self.is_split and self.keeps_recordings_whole:
                keys.append(paths)
        if (same_file := self.same_files) is not None:
            keys.append(same_file)
        return original_numbers(self.table, self.duplicates, keys)

    @cached_property
    def same_files(self) -> pd.Series | None:
        """Each row's file, or its part of one, if any comes twice and they can be kept together."""
        column = None if self.is_two_tables else file_column(self.table)
        if column is None or column in (self.target, self.group):
            return None
        files = as_text(self.table[column])
        if self.is_split:
            files = pd.Series(note_names(self.table), files.index)
        classes = np.zeros(len(self.labels)) if self.is_measured else self.labels
        are_enough = files.groupby(classes).nunique().max() > 1 and files.nunique() >= _FEWEST_FILES
        return files if are_enough and files[files != ""].duplicated().any() else None

    def reduced_to(self, names: list[str]) -> pd.DataFrame:
        """The table with only these features. Other columns stay before or after the features."""
        columns, features = list(self.table.columns), set(self.names)
        first = columns.index(self.names[0])
        after = [name for name in columns[first:] if name not in features]
        table = self.table[columns[:first] + names + after]
        return table.assign(**{name: self.features[name].array for name in names})

    def with_target(self, target: str) -> "Problem":
        read = measured_column if self.is_measured else label_column
        return replace(self, target=target, labels=read(self.table, target))

    def needing_classes(self, user: str) -> "Problem":
        """The problem itself, unless its target is measured."""
        if self.is_measured:
            raise InputError(
                f"{user} needs classes, and {self.target!r} holds quantities. rank, select, "
                "evaluate and compare take a measured target; or choose the classes with --target "
                "or --task classification"
            )
        return self

    def with_group(self, group: str | None) -> "Problem":
        return replace(self, group=group, groups=label_column(self.table, group) if group else None)


@dataclass(frozen=True)
class Roles:
    """The user's options on the roles of the columns. See `DataOptions` for each."""

    target: str | None = None
    group: str | None = None
    task: str | None = None
    ignore: Sequence[str] = ()
    columns: Sequence[str] = ()
    min_class_size: int = 1

    def __post_init__(self) -> None:
        if self.task not in (None, *TASKS):
            raise InputError(f"task must be {' or '.join(TASKS)}, not {self.task!r}")
        if not isinstance(self.min_class_size, Integral) or self.min_class_size < 1:
            raise InputError(f"min_class_size must be at least 1, not {self.min_class_size!r}")


def make_problem(table: pd.DataFrame, named: Sequence[str] = (), /, **roles: Any) -> Problem:
    """Choose the target, group and features, and check every cell that is used. See `Roles`.

    Any of `named` that names columns makes them features.
    """
    joined = set(joined_columns(table))
    given, attrs, table = Roles(**roles), table.attrs, with_text_names(table)
    table.attrs = {}  # pandas would copy them at every step
    check_names_differ(table)
    given = _with_declared_roles(given, table, attrs.get("roles", {}))
    given = replace(given, columns=[*listed(given.columns), *joined])
    catalogue = catalogue_columns(name for name in table.columns if name not in joined)
    table = table.rename(columns=catalogue)
    made = Settings.recorded(attrs)
    known = {*catalogue.values(), *(name for name in (made.names if made else ()) if name in table)}
    group = find_column(table, given.group) if given.group is not None else None
    if joined and "label_columns" in attrs:  # which are then no features, as after extraction
        known |= joined
    labels = attrs.get("label_columns", ())
    target, names = _target_and_features(table, given, group, known, labels, named)
    measured = _is_regression(table[target], given.task)
    if not measured:
        table = without_small_classes(table, target, given.min_class_size)
    elif given.min_class_size > 1:
        raise InputError(f"--min-class-size needs classes, and {target!r} is a measured target")
    labels = measured_column(table, target) if measured else label_column(table, target)
    _check_target(labels, target)
    features = typed_features(table[names])
    if nominal := list(features.select_dtypes("category")):
        _log.info("Treating as nominal: %s.", some(nominal))
    table.attrs = attrs
    return Problem(table, features, target, labels).with_group(group)


def _with_declared_roles(given: Roles, table: pd.DataFrame, declared: dict[str, str]) -> Roles:
    """The user's options and, where those are silent, the roles that the table's header gives."""
    roles = {name: role for name, role in declared.items() if name in table}
    if not roles:
        return given
    target = given.target or next((name for name in roles if roles[name] == "target"), None)
    asked = find_columns(table, [*listed(given.columns), *filter(None, [target, given.group])])
    aside = [name for name in roles if name not in asked]
    return replace(given, target=target, ignore=[*listed(given.ignore), *aside])


def without_small_classes(table: pd.DataFrame, target: str, fewest: int) -> pd.DataFrame:
    """The rows of the classes that have at least `fewest`."""
    if fewest < 2:
        return table
    labels = pd.Series(label_column(table, target))
    sizes = labels.value_counts().sort_index()
    if (sizes >= fewest).sum() < 2:
        raise InputError(f"fewer than two classes of {target!r} have {fewest} examples")
    if len(small := sizes[sizes < fewest]):
        listed = some((f"{name} ({size})" for name, size in small.items()), 10)
        _log.info("Left out the classes with fewer than %d examples: %s.", fewest, listed)
    return table[~labels.isin(small.index).to_numpy()]


def _target_and_features(
    table: pd.DataFrame,
    given: Roles,
    group: str | None,
    known: set[str],
    labels: Sequence[str],
    named: Sequence[str],
) -> tuple[str, list[str]]:
    """With `known` features, only they and those that were asked for are used."""
    target = None if given.target is None else find_column(table, given.target)
    ignored = set(find_columns(table, given.ignore, [target, group]))
    spared = [target, group]
    if listed(given.columns) or named:
        spared += [name for name in labels if name in table and _is_plain_label(table[name])]
    added = set(find_columns(table, given.columns, spared))
    unused = ignored | {group, *(ORIGIN_COLUMNS if known else ())} - added
    usable = [name for name in table.columns if name not in unused]
    free = [name for name in usable if name not in known and name not in added and name != target]
    row_names = set(row_naming_columns(table[free]))
    if target is None:
        target = default_target(table, [name for name in free if name not in row_names] or free)
        _log.info("The target is %r.", target)
    if target == group:
        raise InputError(f"{target!r} cannot be both the target and the group")
    aside = set(free) if known else set(row_names)
    for name in named:
        with suppress(InputError):  # it may name a set
            aside -= set(find_columns(table, [name], spared))
    names = [name for name in usable if name != target and name not in aside]
    others = [name for name in free if name != target and name in aside]
    expected = [name for name in set(labels).intersection(others) if not is_measured(table[name])]
    _report_unused(
        others, row_names, {*expected, *LABEL_COLUMNS, *NAMED_LABELS} if known else set()
    )
    if not names:
        raise InputError("the table has no feature columns")
    return target, names


def _is_plain_label(column: pd.Series) -> bool:
    """Of a manifest's columns, whether one is a label and no measurement."""
    return is_label(column) or not is_measured(column)


def _report_unused(unused: list[str], row_names: set[str], labels: set[str]) -> None:
    expected = [name for name in unused if name in labels or name.casefold() in labels]
    if expected:
        _log.info("Not used as features (--columns adds them): %s.", some(expected, 12))
    others = [name for name in unused if name not in labels and name.casefold() not in labels]
    for name in [name for name in others if name in row_names][:12]:
        warn(
            f"{name!r} looks like an identifier: it names or numbers the rows, so it is set aside "
            "(--columns brings it back)"
        )
    if added := [name for name in others if name not in row_names]:
        warn(
            f"not used as features, since they were not extracted with the rest: {some(added, 12)}"
            " (--columns adds them, and --ignore leaves them out quietly)"
        )


def _is_regression(column: pd.Series, task: str | None) -> bool:
    if task is not None:
        return task == "regression"
    numbers = as_numbers(column).dropna()
    distinct = f"{column.name!r} has {numbers.nunique():,} distinct numbers"
    if is_measured(column):
        warn(
            f"{distinct}, so it is read as a measured target (regression); if they stand for "
            "classes, give --task classification"
        )
        return True
    if numbers.nunique() > 2 and len(numbers) == len(column):
        _log.info("%s, read as classes (--task regression reads them as measured).", distinct)
    return False


def _check_target(labels: np.ndarray, target: str) -> None:
    classes = set(labels)
    if len(classes) < 2:
        raise InputError(
            f"{target!r} has only one class ({some(classes)}), so there is nothing to tell "
            "apart; add another class, or choose another column with --target"
        )
    if labels.dtype.kind == "f":
        return
    if len(classes) == len(labels) > 2:
        raise InputError(f"every row has its own {target!r}; name the classes with --target")
    if len(classes) > MOST_CLASSES:
        raise InputError(
            f"{target!r} has {len(classes):,} classes, which is past the limit of "
            f"{MOST_CLASSES:,}; choose another column with --target, or use --min-class-size"
        )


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


def label_column(table: pd.DataFrame, name: str) -> np.ndarray:
    """A column as tidy text. Every row must have a value."""
    labels = tidy_labels(table[name])
    blank = is_missing(labels).to_numpy()
    if blank.any():
        files = f" ({some(table['path'][blank], 3)})" if "path" in table else ""
        marks = some(map(repr, sorted(set(labels[blank]) - {""})))
        raise InputError(
            f"{name!r} is missing in {count(blank.sum(), 'row')}: {name_rows(table.index[blank])}"
            f"{files}{marks and f', marked {marks}'}; fill in the label or remove the row"
        )
    return labels.to_numpy(object)


def with_test_rows(problem: Problem, test: pd.DataFrame) -> Problem:
    """The problem with another table's rows below its own."""
    test, attrs = with_text_names(test), problem.table.attrs
    wanted = [*problem.names, problem.target]
    if problem.group and optional_column(test, problem.group.casefold()):
        wanted.append(problem.group)
    elif problem.group:
        warn(f"the test data has no {problem.group!r}, so it cannot be checked for shared groups")
        test = test.assign(**{problem.group: "the test set"})
    read = measured_column if problem.is_measured else label_column
    try:
        test = test.rename(columns=dict(zip(find_columns(test, wanted), wanted, strict=True)))
        labels = np.concatenate([problem.labels, read(test, problem.target)])
        features = pd.concat([problem.features, typed_features(test[problem.names])])
    except InputError as error:
        raise InputError(f"in the test data, {error}") from error
    is_test = np.arange(len(labels)) >= len(problem.table)
    table = pd.concat([problem.table, test])
    table[problem.target] = labels if problem.is_measured else _merge_variants(labels, is_test)
    skipped = attrs.get("skipped", []) + test.attrs.get("skipped", [])
    kept = {key: attrs[key] for key in attrs.keys() - {"root", "copies"}}
    table.attrs = kept | {"skipped": skipped}
    both = replace(problem, table=table, features=typed_features(features), is_two_tables=True)
    return both.with_target(problem.target).with_group(problem.group)


def _merge_variants(labels: np.ndarray, is_test: np.ndarray) -> list[str]:
    """Where one set has `saxophone` and the other only its variants, all become `saxophone`."""
    known = {name: found.name for name in set(labels) if (found := find_instrument(name))}
    trained = set(labels[~is_test])
    unmatched = {known[name] for name in set(labels[is_test]) - trained if name in known}
    merged = unmatched & {known[name] for name in trained if name in known}
    if merged:
        _log.info(
            "The two sets name variants differently, so each is one class: %s.",
            some(sorted(merged)),
        )
    return [known[name] if known.get(name) in merged else name for name in labels]
