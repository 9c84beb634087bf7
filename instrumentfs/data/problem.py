"""A table made ready for learning: its features, its target, and what decides its split."""

import logging
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError, Skipped, report_skipped, warn
from ..features.catalogue import FEATURE_SETS, FEATURES
from ..features.spec import FeatureSpec
from ..util.targets import TASKS
from ..util.wording import count, some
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
    is_fact_of_a_file,
    is_label,
    is_measured,
    joined_columns,
    listed,
    note_names,
    optional_column,
    row_names,
    row_naming_columns,
    with_text_names,
)
from .feature_types import as_numbers, name_rows, typed_features
from .label_copies import label_copies
from .labels import as_text, is_missing, tidy_labels
from .listing import users_rows
from .origins import (
    TEST,
    TRAIN,
    UNKNOWN_GROUP,
    Origins,
    SplitColumns,
    marks_train_and_test,
    split_columns,
)
from .paths import is_audio_name
from .tables.record import SELECTION_KEYS
from .taxonomy import find_instrument

MOST_CLASSES = 2_000
NO_VALUES = "its features are all missing"

_FEWEST_FILES = 5  # a `path` with fewer values is a nominal feature, such as a route

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Problem:
    """`labels` hold text or, for a measured target, floats. `table` is what it all came from."""

    table: pd.DataFrame
    features: pd.DataFrame
    target: str
    labels: np.ndarray
    split_by: SplitColumns = SplitColumns()  # noqa: RUF009 (a tuple)
    set_aside: tuple[str, ...] = ()  # columns that are the label in another form
    is_test: np.ndarray | None = None  # for two tables: the rows of the second
    sounds: np.ndarray | None = None  # equal where rows sound the same, if the table does not say

    @property
    def group(self) -> str | None:
        return None if self.split_by.is_ungrouped else self.split_by.group

    @property
    def groups(self) -> np.ndarray | None:
        return self._groups if self.group else None

    @cached_property
    def _groups(self) -> np.ndarray | None:
        """Rows that name no source may all have the same one."""
        if (group := self.split_by.group) is None:
            return None
        if self.split_by.is_group_asked:
            return label_column(self.table, group)
        names = tidy_labels(self.table[group])
        return names.mask(is_missing(names), UNKNOWN_GROUP).to_numpy(object)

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
            "set_aside": list(self.set_aside),
        }

    @cached_property
    def is_audio(self) -> bool:
        """Whether the rows are notes. Those scored directly by a model have no feature columns."""
        is_extracted = "feature_set" in self.table.attrs or not self.names
        return is_extracted or any(name in FEATURES for name in self.names)

    @property
    def made_with(self) -> FeatureSpec | None:
        """The table's recorded settings, without the sets that give no feature."""
        made = FeatureSpec.recorded(self.table.attrs)
        return made and made.enough_for(self.names)

    @cached_property
    def feature_sets(self) -> dict[str, tuple[str, ...]]:
        """Each set that the table was made with, or seems to be, and its features in use."""
        made, names = FeatureSpec.recorded(self.table.attrs), set(self.names)
        sets = made.columns if made else {name: each.names for name, each in FEATURE_SETS.items()}
        sets = sets | self.table.attrs.get("joined", {})
        used = {name: tuple(filter(names.__contains__, columns)) for name, columns in sets.items()}
        if not made:
            del used["auditory44"]  # its names are those of timbre44
        return {name: columns for name, columns in used.items() if columns}

    @property
    def is_split(self) -> bool:
        """Whether rows are notes cut from longer recordings."""
        return self.is_audio and {"path", "start"} <= set(self.table)

    @cached_property
    def origins(self) -> Origins:
        """Which rows are copies, or share a recording or a group; and any given split."""
        from .copies import duplicate_numbers, joined_by, other_formats

        table, by, notes, files = self.table, self.split_by, [], []
        if column := optional_column(table, "original_note"):
            notes.append(as_text(table[column]))
        if paths := self._file_column:
            files = [as_text(table[paths])]
            if self.is_audio and paths == "path":
                notes.append(pd.Series(note_names(table)))
                (files if self.is_split else notes).append(other_formats(files[0]))
        copies = joined_by(duplicate_numbers(table, self.features, self.sounds), notes)
        marks = None
        if self.is_test is not None:
            marks, by = np.where(self.is_test, TEST[0], TRAIN[0]), by._replace(is_split_asked=True)
        elif by.split:
            marks = np.array([each.casefold() for each in split_marks(table, by.split)], object)
        return Origins(self.labels, copies, joined_by(copies, files), self._groups, marks, by)

    @property
    def _file_column(self) -> str | None:
        """In two tables, equal paths need not be one file."""
        column = None if self.is_test is not None else file_column(self.table)
        if column is None or column in (self.target, self.split_by.group):
            return None
        files = as_text(self.table[column])
        is_file = self.is_audio or is_audio_name(files.iloc[0]) or files.nunique() >= _FEWEST_FILES
        return column if is_file else None

    def reduced_to(self, names: list[str]) -> pd.DataFrame:
        """The table with only these features. Other columns stay before or after the features."""
        columns = [name for name in self.table if name not in self.set_aside]
        features, first = set(self.names), columns.index(self.names[0])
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

    def ungrouped(self) -> "Problem":
        """The problem under random folds."""
        by = self.split_by._replace(split=None, is_group_asked=False, is_ungrouped=True)
        return replace(self, split_by=by)


@dataclass(frozen=True)
class Roles:
    """The user's options on the roles of the columns. See `DataOptions` for each."""

    target: str | None = None
    group: str | None = None
    split: str | None = None
    task: str | None = None
    ignore: Sequence[str] = ()
    columns: Sequence[str] = ()
    min_class_size: int = 1
    strict: bool = False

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
    catalogue = catalogue_columns(name for name in table.columns if name not in joined)
    table = table.rename(columns=catalogue)
    made = FeatureSpec.recorded(attrs)
    known = {*catalogue.values(), *(name for name in (made.names if made else ()) if name in table)}
    computed = set(known)
    if joined and "label_columns" in attrs:  # which are then no features, as after extraction
        known |= joined
    by = columns_to_split_by(table, given, computed)
    with_joined = replace(given, columns=[*listed(given.columns), *joined])
    labels = attrs.get("label_columns", ())
    target, names = _target_and_features(table, with_joined, by, known, labels, named)
    sets = [*(made.columns.values() if made else ()), *attrs.get("joined", {}).values()]
    table, skipped = _without_empty_rows(users_rows(table, target), names, sets, given.strict)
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
    table.attrs = (attrs | {"skipped": [*attrs.get("skipped", []), *skipped]}) if skipped else attrs
    problem = Problem(table, features, target, labels, by)
    asked = {*find_columns(table, given.columns, [target]), *named}
    return _without_label_copies(problem, computed, asked)


def problem_of_labels(rows: pd.DataFrame, given: Roles) -> Problem:
    """The problem, without features, of rows that a model measures for itself."""
    target = target_among_labels(rows, given)
    by = columns_to_split_by(rows, replace(given, target=target))
    return Problem(rows, rows[[]], target, label_column(rows, target), by)


def target_among_labels(rows: pd.DataFrame, given: Roles, features: Collection[str] = ()) -> str:
    """The target that was given, or else the default among the columns that have no other role."""
    if given.target:
        return find_column(rows, given.target)
    features = {*features, *catalogue_columns(rows.columns)}
    taken = {*features, *ORIGIN_COLUMNS, *columns_to_split_by(rows, given, features).found}
    return default_target(rows, [name for name in rows if name not in taken])


def columns_to_split_by(
    table: pd.DataFrame, given: Roles, features: Collection[str] = ()
) -> SplitColumns:
    """A `source` or a `fold` decides no split where it is the target, or alone could be."""
    target = None if given.target is None else find_column(table, given.target)
    spared = {target, *features, *find_columns(table, given.columns, [target])}
    ignored = find_columns(table, given.ignore, [target])
    by = split_columns(table, given.group, given.split, spared, ignored)
    if target and target in (by.group, by.split):
        raise InputError(f"{target!r} cannot be both the target and the group or the split")
    named = [] if by.is_group_asked else [by.group]
    if by.split and not by.is_split_asked and _are_plain_words(table[by.split]):
        named.append(by.split)
    if target or not any(named):
        return by
    others = [name for name in table if name not in {*by.found, *ORIGIN_COLUMNS, *features}]
    last = table.columns[-1]
    if others and not (last in named and is_measured(table[default_target(table, others)])):
        return by
    spared.add(last if last in named else by.group)
    return split_columns(table, given.group, given.split, spared, ignored)


def _are_plain_words(column: pd.Series) -> bool:
    """Whether the cells could be classes, and do not number folds or mark a split."""
    return not marks_train_and_test(column) and not as_text(column).str.contains(r"\d").any()


def _without_empty_rows(
    table: pd.DataFrame, names: list[str], sets: list[list[str]], strict: bool
) -> tuple[pd.DataFrame, Skipped]:
    """Skip the rows with no number in one of the `sets`, or in any of the features.

    Their sound could not be measured, and filling them in would mark them for a classifier.
    """
    used, is_empty = set(names), np.zeros(len(table), bool)
    for columns in [names, *([name for name in each if name in used] for each in sets)]:
        if columns and all(dtype.kind == "f" for dtype in table[columns].dtypes):
            is_empty |= table[columns].isna().all(axis=1).to_numpy()
    if not is_empty.any():
        return table, []
    if is_empty.all():
        raise InputError("no row has values for its features")
    skipped = [{"path": name, "reason": NO_VALUES} for name in row_names(table[is_empty])]
    report_skipped(skipped, strict)
    return table[~is_empty], skipped


def _without_label_copies(problem: Problem, computed: set[str], asked: set[str]) -> Problem:
    """Set aside the columns that give the target away, unless the user has `asked` for them."""
    own = problem.features[[name for name in problem.names if name not in computed]]
    found = label_copies(own, problem.labels, lambda: len(set(problem.origins.recordings)))
    what = f"{problem.target!r} in another form"
    if kept := [name for name in found if name in asked]:
        warn(f"the features that you asked for include {what}: {some(kept, 10)}")
    if not (aside := [name for name in found if name not in asked]):
        return problem
    if len(aside) == len(problem.names):
        raise InputError(
            f"the only features are {what}: {some(aside, 10)}; --columns uses them all the same"
        )
    _log.info("Set aside as %s (--columns brings a column back): %s.", what, some(aside, 10))
    return replace(problem, features=problem.features.drop(columns=aside), set_aside=tuple(aside))


def _with_declared_roles(given: Roles, table: pd.DataFrame, declared: dict[str, str]) -> Roles:
    """The user's options and, where those are silent, the roles that the table's header gives."""
    roles = {name: role for name, role in declared.items() if name in table}
    if not roles:
        return given
    target = given.target or next((name for name in roles if roles[name] == "target"), None)
    asked = find_columns(table, [*listed(given.columns), *filter(None, [target])])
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
    by: SplitColumns,
    known: set[str],
    labels: Sequence[str],
    named: Sequence[str],
) -> tuple[str, list[str]]:
    """With `known` features, only they and those that were asked for are used."""
    target = None if given.target is None else find_column(table, given.target)
    spared = [target, *by.found]
    ignored = set(find_columns(table, given.ignore, spared))
    if listed(given.columns) or named:
        spared += [name for name in labels if name in table and _is_plain_label(table[name])]
    added = set(find_columns(table, given.columns, spared))
    keys = [optional_column(table, "original_note"), *(ORIGIN_COLUMNS if known else ())]
    unused = ignored | set(by.found) | set(keys) - added
    usable = [name for name in table.columns if name not in unused]
    free = [name for name in usable if name not in known and name not in added and name != target]
    identifiers = set(row_naming_columns(table[free]))
    if target is None:
        target = default_target(table, [name for name in free if name not in identifiers] or free)
        _log.info("The target is %r.", target)
    aside = set(free) if known else set(identifiers)
    for name in named:
        with suppress(InputError):  # it may name a set
            aside -= set(find_columns(table, [name], spared))
    names = [name for name in usable if name != target and name not in aside]
    others = [name for name in free if name != target and name in aside]
    listed_too = set(labels).intersection(others)
    expected = [x for x in listed_too if is_fact_of_a_file(x) or not is_measured(table[x])]
    _report_unused(
        others, identifiers, {*expected, *LABEL_COLUMNS, *NAMED_LABELS} if known else set()
    )
    if not names:
        raise InputError("the table has no feature columns")
    return target, names


def _is_plain_label(column: pd.Series) -> bool:
    """Of a manifest's columns, whether one is a label and no measurement."""
    return is_label(column) or not is_measured(column)


def _report_unused(unused: list[str], identifiers: set[str], labels: set[str]) -> None:
    others = [name for name in unused if name not in labels and name.casefold() not in labels]
    if aside := [name for name in others if name in identifiers]:
        _log.info(
            "Set aside as naming or numbering the rows (--columns brings a column back): %s.",
            some(aside, 12),
        )
    if added := [name for name in others if name not in identifiers]:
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


def split_marks(table: pd.DataFrame, name: str) -> np.ndarray:
    return label_column(table, name, f"fill it in, or split in another way with --ignore {name}")


def label_column(
    table: pd.DataFrame, name: str, remedy: str = "fill in the label or remove the row"
) -> np.ndarray:
    """A column as tidy text. Every row must have a value."""
    labels = tidy_labels(table[name])
    blank = is_missing(labels).to_numpy()
    if blank.any():
        files = f" ({some(table['path'][blank], 3)})" if "path" in table else ""
        marks = some(map(repr, sorted(set(labels[blank]) - {""})))
        raise InputError(
            f"{name!r} is missing in {count(blank.sum(), 'row')}: {name_rows(table.index[blank])}"
            f"{files}{marks and f', marked {marks}'}; {remedy}"
        )
    return labels.to_numpy(object)


def with_test_rows(problem: Problem, test: pd.DataFrame, strict: bool = False) -> Problem:
    """The problem with another table's rows below its own."""
    test, attrs, by = with_text_names(test), problem.table.attrs, problem.split_by
    wanted = [*problem.names, problem.target]
    if by.group and optional_column(test, by.group.casefold()):
        wanted.append(by.group)
    elif by.group:
        if by.is_group_asked:
            warn(f"the test data has no {by.group!r}, so it cannot be checked for shared groups")
        test = test.assign(**{by.group: "the test set"})
    read = measured_column if problem.is_measured else label_column
    try:
        test = test.rename(columns=dict(zip(find_columns(test, wanted), wanted, strict=True)))
        sets = [list(columns) for columns in problem.feature_sets.values()]
        test, empty = _without_empty_rows(test, problem.names, sets, strict)
        labels = np.concatenate([problem.labels, read(test, problem.target)])
        features = pd.concat([problem.features, typed_features(test[problem.names])])
    except InputError as error:
        raise InputError(f"in the test data, {error}") from error
    is_test = np.arange(len(labels)) >= len(problem.table)
    table = pd.concat([problem.table, test])
    table[problem.target] = labels if problem.is_measured else _merge_variants(labels, is_test)
    skipped = attrs.get("skipped", []) + test.attrs.get("skipped", []) + empty
    # Selecting on the training rows is fair, so only the test set's selection counts.
    kept = {key: attrs[key] for key in attrs.keys() - {"root", "copies", *SELECTION_KEYS}}
    kept |= {key: test.attrs[key] for key in SELECTION_KEYS if key in test.attrs}
    table.attrs = kept | {"skipped": skipped}
    both = replace(problem, table=table, features=typed_features(features), is_test=is_test)
    return replace(both, split_by=by._replace(split=None)).with_target(problem.target)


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
