"""Where each row comes from, which decides the rows that stay on one side of a split."""

from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..errors import InputError
from ..util.cells import as_numbers, as_text, is_missing
from .columns import find_column, optional_column

NO_GROUP = "none"
UNKNOWN_GROUP = "(not given)"
TRAIN, TEST = ("train", "training"), ("test", "testing")
VALIDATION = ("validation", "valid", "val", "dev")
MOST_GIVEN_FOLDS = 100

_SAMPLED_ROWS = 20
_NEARLY_ALL = 0.9  # so that a slip of the hand is reported, and does not undo the split


class SplitColumns(NamedTuple):
    """The columns that decide a split: one of groups, and one that gives the split itself.

    The user may ask for either. Otherwise they are found, and give way if they allow no fair test.
    """

    group: str | None = None
    split: str | None = None
    is_group_asked: bool = False
    is_split_asked: bool = False
    is_ungrouped: bool = False  # the groups are to be on both sides
    found: tuple[str, ...] = ()  # every column of either kind; none is a feature


class Origins(NamedTuple):
    """All that a split is made from. Each array has a value for each row.

    Copies of a note share a number in `copies`, and all that comes from one recording shares a
    number in `recordings`. `marks` are the cells of a column that gives the split.
    """

    labels: np.ndarray
    copies: np.ndarray
    recordings: np.ndarray
    groups: np.ndarray | None = None
    marks: np.ndarray | None = None
    columns: SplitColumns = SplitColumns()

    @classmethod
    def of_separate_rows(cls, labels: np.ndarray, groups: np.ndarray | None = None) -> "Origins":
        return cls(labels, np.arange(len(labels)), np.arange(len(labels)), groups)

    @property
    def has_ties(self) -> bool:
        """Whether any rows must stay together."""
        return self.groups is not None or len(np.unique(self.recordings)) < len(self.labels)

    @property
    def is_held_out(self) -> np.ndarray:
        """The rows that a given split keeps from training, and so from a model that is saved."""
        if self.marks is None or not (is_train := np.isin(self.marks, TRAIN)).any():
            return np.zeros(len(self.labels), bool)
        return ~is_train

    @property
    def clusters(self) -> np.ndarray:
        """The largest sets of rows that belong together."""
        return self.recordings if self.groups is None else self.groups

    def only(self, rows: np.ndarray | slice) -> "Origins":
        """Those of some rows, to be split as the whole would be."""
        parts: list[Any] = [None if each is None else each[rows] for each in self[:-1]]
        return Origins(*parts)._replace(columns=self.columns)

    def take(self, rows: np.ndarray | slice = slice(None)) -> "Origins":
        """Those of some rows, for folds within them. Given folds stay whole, as groups do."""
        columns = self.columns
        group, groups = columns.group, None if columns.is_ungrouped else self.groups
        if groups is None and self.marks is not None and not self.is_held_out.any():
            group, groups = columns.split, self.marks
        if groups is not None and len(set(groups := groups[rows])) < 2:
            groups = None
        parts = self.labels[rows], self.copies[rows], self.recordings[rows]
        return Origins(*parts, groups, columns=SplitColumns(group))


def split_columns(
    table: pd.DataFrame,
    group: str | None,
    split: str | None,
    spared: Collection[str | None] = (),
    ignored: Collection[str] = (),
) -> SplitColumns:
    """The columns that were asked for, or else the table's `source` and any split that it gives.

    `spared` columns have another role, such as the target's. `ignored` ones give no split.
    """
    is_ungrouped = str(group).casefold() == NO_GROUP and group is not None and group not in table
    group = None if group is None or is_ungrouped else find_column(table, group)
    split = find_column(table, split) if split else None
    if group and group == split:
        raise InputError(f"{group!r} cannot be both the group and the split")
    free = table[[name for name in table if name not in (*spared, group, split)]]
    given = [name for name, dtype in free.dtypes.items() if dtype.kind == "O"]
    given = [name for name in given if marks_train_and_test(free[name])]
    fold, source = (_column_of_names(free, name, given) for name in ("fold", "source"))
    if fold and 1 < free[fold].nunique() <= MOST_GIVEN_FOLDS:
        given.append(fold)
    is_decided = bool(group or is_ungrouped)
    return SplitColumns(
        group or source,
        split or next((name for name in given if not is_decided and name not in ignored), None),
        bool(group),
        bool(split),
        is_ungrouped,
        tuple(filter(None, [group, split, source, *given])),
    )


def marks_train_and_test(column: pd.Series) -> bool:
    """Whether the cells say which rows to train on, and which to test."""
    known = {*TRAIN, *TEST, *VALIDATION}
    if not column.iloc[:_SAMPLED_ROWS].astype(str).str.strip().str.casefold().isin(known).any():
        return False
    marks = as_text(column).str.casefold()
    marks = marks[~is_missing(marks)]
    has_both = marks.isin(TRAIN).any() and marks.isin([*TEST, *VALIDATION]).any()
    return bool(has_both and marks.isin(known).mean() >= _NEARLY_ALL)


def _column_of_names(table: pd.DataFrame, name: str, taken: Collection[str]) -> str | None:
    """The column of that name, unless it holds a measurement, such as a fold change."""
    column = optional_column(table, name)
    if column is None or column in taken:
        return None
    numbers = as_numbers(table[column])
    return None if (numbers % 1 > 0).any() and 2 * numbers.nunique() > len(numbers) else column
