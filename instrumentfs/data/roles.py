"""Give each column of a table its role: the target, a feature, or what decides the split."""

import logging
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from numbers import Integral

import numpy as np
import pandas as pd

from ..errors import InputError, warn
from ..util.cells import as_numbers, as_text, is_measured
from ..util.lists import as_list
from ..util.wording import MULTI_LABEL, TASKS, abridged
from .columns import (
    LABEL_COLUMNS,
    NAMED_LABELS,
    ORIGIN_COLUMNS,
    TYING_COLUMNS,
    catalogue_columns,
    check_names_differ,
    default_target,
    find_column,
    find_columns,
    is_fact_of_a_file,
    is_label,
    label_column,
    measured_column,
    optional_column,
    row_names,
    row_naming_columns,
    typed_features,
)
from .dataset import Dataset
from .label_copies import label_copies
from .label_sets import members, set_of
from .manifests import with_users_labels
from .origins import SplitColumns, marks_train_and_test, split_columns

MOST_CLASSES, MOST_LABELS = 2_000, 200
NO_VALUES = "its features are all missing"

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Roles:
    """The user's options on the roles of the columns. `evaluate` describes each."""

    target: str | None = None
    group: str | None = None
    split: str | None = None
    task: str | None = None
    ignore: Sequence[str] = ()
    columns: Sequence[str] = ()
    min_class_size: int = 1

    def __post_init__(self) -> None:
        if self.task not in (None, *TASKS, MULTI_LABEL):
            raise InputError(f"task must be {', '.join(TASKS)} or {MULTI_LABEL}, not {self.task!r}")
        if not isinstance(self.min_class_size, Integral) or self.min_class_size < 1:
            raise InputError(f"min_class_size must be at least 1, not {self.min_class_size!r}")

    def of(self, data: Dataset) -> "Roles":
        """With the data's sets of labels as the target, if it has any."""
        return replace(self, target=data.label_sets) if data.label_sets else self


def with_target(data: Dataset, roles: Roles, named: Sequence[str] = ()) -> Dataset:
    """Choose a table's target, group and features, and check every cell that is used.

    Any of `named` that names columns makes them features.
    """
    metadata, joined = data.metadata, set(data.joined_columns)
    check_names_differ(data.rows)
    roles = _with_declared_roles(roles.of(data), data.rows, metadata.roles)
    catalogue = catalogue_columns(name for name in data.rows.columns if name not in joined)
    data = replace(data, rows=data.rows.rename(columns=catalogue))
    sets = list(metadata.spec.columns.values()) if metadata.spec else []
    computed = {*catalogue.values(), *(name for each in sets for name in each if name in data.rows)}
    # Joined to a manifest, they make its other columns no features, as extraction does.
    known = computed if metadata.label_columns is None else computed | joined
    by = columns_to_split_by(data.rows, roles, computed)
    with_joined = replace(roles, columns=[*as_list(roles.columns), *joined])
    listed = metadata.label_columns or ()
    target, names = _target_and_features(data.rows, with_joined, by, known, listed, named)
    data = with_users_labels(data, target)
    data = without_empty_rows(data, names, [*sets, *metadata.joined.values()])
    if data.label_sets:
        labels = _without_rare_labels(data.rows[target], roles.min_class_size)
    elif not _is_regression(data.rows[target], roles.task):
        data = data.take(in_large_classes(data.rows, target, roles.min_class_size))
        labels = label_column(data.rows, target)
    elif roles.min_class_size > 1:
        raise InputError(f"--min-class-size needs classes, and {target!r} is a measured target")
    else:
        labels = measured_column(data.rows, target)
    _check_target(labels, target, bool(data.label_sets))
    features = typed_features(data.rows[names])
    if nominal := list(features.select_dtypes("category")):
        _log.info("Treating as nominal: %s.", abridged(nominal))
    data = replace(data, target=target, labels=labels, features=features, split_by=by)
    asked = {*find_columns(data.rows, roles.columns, [target]), *named}
    return _without_label_copies(data, computed, asked)


def with_labels(data: Dataset, roles: Roles) -> Dataset:
    """`with_target` without features, for rows that a model measures for itself."""
    rows, target = data.rows, target_among_labels(data, roles)
    by = columns_to_split_by(rows, replace(roles, target=target))
    labels = data.read_labels(rows, target)
    return replace(data, target=target, labels=labels, features=rows[[]], split_by=by)


def target_among_labels(data: Dataset, roles: Roles, features: Collection[str] = ()) -> str:
    """The target that was given, or else the default among the columns that have no other role."""
    rows, spec = data.rows, data.metadata.spec
    if target := roles.of(data).target:
        return find_column(rows, target)
    features = {*features, *catalogue_columns(rows.columns), *(spec.names if spec else ())}
    taken = {*features, *ORIGIN_COLUMNS, *columns_to_split_by(rows, roles, features).found}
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


def without_empty_rows(data: Dataset, names: list[str], sets: list[list[str]]) -> Dataset:
    """Skip the rows with no number in one of the `sets`, or in any of the features.

    Their sound could not be measured, and filling them in would mark them for a classifier.
    """
    table, used, is_empty = data.rows, set(names), np.zeros(len(data.rows), bool)
    for columns in [names, *([name for name in each if name in used] for each in sets)]:
        if columns and all(dtype.kind == "f" for dtype in table[columns].dtypes):
            is_empty |= table[columns].isna().all(axis=1).to_numpy()
    if not is_empty.any():
        return data
    if is_empty.all():
        raise InputError("no row has values for its features")
    skipped = [{"path": name, "reason": NO_VALUES} for name in row_names(table[is_empty])]
    return data.take(~is_empty).skipping(skipped)


def _without_label_copies(data: Dataset, computed: set[str], asked: set[str]) -> Dataset:
    """Set aside the columns that give the target away, unless the user has `asked` for them."""
    own = data.features[[name for name in data.names if name not in computed]]
    found = label_copies(own, data.labels, lambda: len(set(data.origins.recordings)))
    what = f"{data.target!r} in another form"
    if kept := [name for name in found if name in asked]:
        warn(f"the features that you asked for include {what}: {abridged(kept, 10)}")
    if not (aside := [name for name in found if name not in asked]):
        return data
    if len(aside) == len(data.names):
        raise InputError(
            f"the only features are {what}: {abridged(aside, 10)}; --columns uses them all the same"
        )
    _log.info("Set aside as %s (--columns brings a column back): %s.", what, abridged(aside, 10))
    return replace(data, features=data.features.drop(columns=aside), set_aside=tuple(aside))


def _with_declared_roles(given: Roles, table: pd.DataFrame, declared: Mapping[str, str]) -> Roles:
    """The user's options and, where those are silent, the roles that the table's header gives."""
    if not (declared := {name: role for name, role in declared.items() if name in table}):
        return given
    target = given.target or next((name for name in declared if declared[name] == "target"), None)
    asked = find_columns(table, [*as_list(given.columns), *filter(None, [target])])
    aside = [name for name in declared if name not in asked]
    return replace(given, target=target, ignore=[*as_list(given.ignore), *aside])


def in_large_classes(rows: pd.DataFrame, target: str, fewest: int) -> np.ndarray:
    """Which rows are of the classes that have at least `fewest`."""
    if fewest < 2:
        return np.ones(len(rows), bool)
    labels = pd.Series(label_column(rows, target))
    sizes = labels.value_counts().sort_index()
    if (sizes >= fewest).sum() < 2:
        raise InputError(f"fewer than two classes of {target!r} have {fewest} examples")
    if len(small := sizes[sizes < fewest]):
        listed = abridged((f"{name} ({size})" for name, size in small.items()), 10)
        _log.info("Left out the classes with fewer than %d examples: %s.", fewest, listed)
    return ~labels.isin(small.index).to_numpy()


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
    if as_list(given.columns) or named:
        spared += [name for name in labels if name in table and _is_plain_label(table[name])]
    added = set(find_columns(table, given.columns, spared))
    keys = [optional_column(table, name) for name in TYING_COLUMNS]
    keys += ORIGIN_COLUMNS if known else ()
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
            abridged(aside, 12),
        )
    if added := [name for name in others if name not in identifiers]:
        warn(
            f"not used as features, since they were not extracted with the rest: "
            f"{abridged(added, 12)} (--columns adds them, and --ignore leaves them out quietly)"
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


def _without_rare_labels(sets: pd.Series, fewest: int) -> np.ndarray:
    sizes = Counter(label for each in sets for label in members(each))
    if rare := {label for label, size in sizes.items() if size < fewest}:
        _log.info(
            "Left out the labels with fewer than %d examples: %s.",
            fewest,
            abridged(sorted(rare), 10),
        )
    if len(sizes) - len(rare) > MOST_LABELS:
        raise InputError(
            f"{sets.name!r} has {len(sizes) - len(rare):,} labels, which is past the limit of "
            f"{MOST_LABELS}; use --min-class-size"
        )
    return sets.map(lambda each: set_of(set(members(each)) - rare)).to_numpy(object)


def _check_target(labels: np.ndarray, target: str, are_sets: bool) -> None:
    classes = set(labels)
    if len(classes) < 2:
        raise InputError(
            f"{target!r} has only one class ({abridged(classes)}), so there is nothing to tell "
            "apart; add another class, or choose another column with --target"
        )
    if labels.dtype.kind == "f" or are_sets:
        return
    if len(classes) == len(labels) > 2:
        raise InputError(f"every row has its own {target!r}; name the classes with --target")
    if len(classes) > MOST_CLASSES:
        raise InputError(
            f"{target!r} has {len(classes):,} classes, which is past the limit of "
            f"{MOST_CLASSES:,}; choose another column with --target, or use --min-class-size"
        )
