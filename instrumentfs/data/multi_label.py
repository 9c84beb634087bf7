"""Find out whether the target gives a sound several labels, and bring it to one form if so."""

import logging
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from itertools import chain

import pandas as pd

from ..errors import InputError
from ..util.cells import MISSING, as_text, name_rows
from ..util.wording import MULTI_LABEL, abridged
from .columns import ORIGIN_COLUMNS, find_column, is_label, matching_columns, optional_column
from .dataset import Dataset
from .label_sets import PLURAL_NAMES, SEPARATOR, as_sets, holds_sets, members, set_of
from .paths import ANSWER_COLUMN
from .roles import Roles, columns_to_split_by, target_among_labels

_YES, _NO = {"1", "true", "yes", "y", "x"}, MISSING | {"0", "false", "no", "n"}
_SHARE_WITH_SEVERAL = 0.3  # of the sounds; fewer that are listed twice may be slips

_log = logging.getLogger(__name__)


def with_label_sets(data: Dataset, roles: Roles, known: Collection[str] = ()) -> Dataset:
    """If the target holds sets: one row for each sound, with `label_sets` naming their column.

    `known` are the labels of other data, whose spelling these are to take.
    """
    if roles.task not in (None, MULTI_LABEL):
        return data
    rows, target = data.rows, str(roles.target)
    if target not in rows and len(columns := matching_columns(rows.columns, target)) > (
        not roles.task
    ):
        cells, rows = _from_indicators(rows[columns], target, known), rows.drop(columns=columns)
    elif (target := _target(data, roles)) and (roles.task or _are_sets(rows, target)):
        cells = rows[target]
    else:
        return data
    _log.info("A sound may have several labels in %r (--task classification says not).", target)
    rows = rows.assign(**{target: as_sets(cells, known)})
    data = replace(data, rows=rows, label_sets=target)
    if (sounds := _sound_numbers(rows, target)) is None or sounds.is_unique:
        return data
    for name in columns_to_split_by(rows, roles.of(data)).found:
        if len(torn := rows["path"][as_text(rows[name]).groupby(sounds).transform("nunique") > 1]):
            raise InputError(
                f"the rows of {abridged(torn.unique())} differ in {name!r}; make them agree"
            )
    merged = rows[target].groupby(sounds).transform(lambda x: set_of(chain(*map(members, x))))
    return replace(data, rows=rows.assign(**{target: merged})).take(~sounds.duplicated().to_numpy())


def _target(data: Dataset, roles: Roles) -> str:
    """By default, several instruments come before the family that was derived from them."""
    rows = data.rows
    if roles.target:
        return find_column(rows, roles.target)
    is_named = any(
        optional_column(rows, name) for name in ("family", "instrument", "label", "class")
    )
    for name in ["instrument"] if is_named else ["instruments", "labels"]:
        if (column := optional_column(rows, name)) and _are_sets(rows, column):
            return column
    with suppress(InputError):
        return target_among_labels(data, roles)
    return ""


def _are_sets(rows: pd.DataFrame, target: str) -> bool:
    """Whether cells hold several labels, or a sound has a row for each of its labels."""
    if holds_sets(rows[target]) or (
        target.casefold() == "instruments" and (as_text(rows[target]) == "").any()
    ):
        return True
    if (
        ANSWER_COLUMN in rows
        or (sounds := _sound_numbers(rows, target)) is None
        or sounds.is_unique
    ):
        return False
    has_several = as_text(rows[target]).str.casefold().groupby(sounds).nunique() > 1
    if target.casefold() in PLURAL_NAMES:
        return bool(has_several.any())
    is_text = (
        not pd.api.types.is_float_dtype(rows[target])
        and as_text(rows[target]).str.contains(r"[^\d.,-]").any()
    )
    return bool(is_text and has_several.sum() > 1 and has_several.mean() >= _SHARE_WITH_SEVERAL)


def _sound_numbers(rows: pd.DataFrame, target: str) -> pd.Series | None:
    """A number that the rows of one file, or of one part of it, share.

    Rows that differ in a measurement are different sounds, such as the frames of a note.
    """
    if "path" not in rows:
        return None
    if rows["path"].is_unique:
        return pd.Series(range(len(rows)), rows.index)
    numbers = rows.drop(columns=target).select_dtypes("number")
    measured = [
        x
        for x, cells in numbers.items()
        if cells.dtype.kind == "f" or not (cells.is_unique or is_label(cells))
    ]
    keys = list(dict.fromkeys([*rows.filter(ORIGIN_COLUMNS), *measured]))
    return rows.groupby(keys, sort=False, dropna=False).ngroup()


def _from_indicators(table: pd.DataFrame, pattern: str, known: Collection[str]) -> pd.Series:
    """Each row's labels, from columns of 0 and 1. A label is what the wildcard stands for."""
    before, after = len(pattern.split("*")[0].split("?")[0]), len(pattern.rpartition("*")[2])
    cells, labels = pd.Series("", table.index, dtype=object), []
    for name, column in table.items():
        marks = as_text(column).str.casefold()
        if len(odd := marks[~marks.isin(_YES | _NO)]):
            raise InputError(
                f"{pattern!r} matches several columns, so each must hold 0 or 1 for its label, but "
                f"{name!r} has {odd.iloc[0]!r} in {name_rows(odd.index[:1])}"
            )
        labels.append(name[before : len(name) - after * ("*" in pattern)].strip(" _-.:") or name)
        cells += marks.isin(_YES).map({True: f"{labels[-1]}{SEPARATOR}", False: ""})
    if absent := set(known) - set(as_sets(pd.Series(labels), known)):
        raise InputError(f"the test data has no column for {abridged(sorted(absent))}; add it")
    return cells
