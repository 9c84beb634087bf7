"""Ratings as a long table: a row for each pair of sounds, and perhaps for each listener."""

import logging
import re
from collections.abc import Iterable
from itertools import combinations

import numpy as np
import pandas as pd

from ...errors import InputError
from ...util.cells import tidy_labels
from ...util.wording import abridged
from ..tables.headers import Row, extent, is_number
from .cells import Sounds, is_blank, is_word, rating

# The titles of columns, from the surest.
_LISTENER = (
    r"(listener|subject|subj|participant|rater|judge|respondent)[ _]?(id|no|nr|number|name)?",
    r".*(listener|subject|participant|rater)(?!ive).*(?<!rating)",
)
_RATING = (
    r"ratings?|(dis)?similarity|dissim|distance|difference",
    r"mean|score|response|answer|value|judge?ment|.*(rating|simil).*",
)
_NO_RATING = (
    r".*(time|trial|block|order|session|condition|repe).*"
    r"|(.*[\W_])?(rt|ms|sd|std|se|n|count)([\W_].*)?"
)

_log = logging.getLogger(__name__)


def _titled(names: Iterable[str], *patterns: str) -> list[str]:
    """The names that fit the first pattern that any does."""
    names = list(names)
    found = ([x for x in names if re.fullmatch(pattern, x, re.I)] for pattern in patterns)
    return next(filter(None, found), [])


def is_list_of_pairs(rows: list[Row], sounds: Sounds) -> bool:
    """Whether two columns hold words or number every pair, or a matrix would have fewer rows."""
    if sum(bool(sounds.matches(cell)) for cell in filter(is_word, rows[0][1])) > 3:
        return False  # they stand above a matrix
    sample = [cells for _, cells in rows[1:50]]
    if 2 * sum(sum(map(is_word, cells)) > 1 for cells in sample) > len(sample):
        return True
    width = max(extent(cells) for _, cells in rows)
    if width == len(sounds) == 3:  # its three pairs would pass for a matrix
        pairs = {frozenset(cells[:2]) for _, cells in rows[-3:] if len(set(cells[:2])) == 2}
        return len(pairs) == 3 and sounds.can_place(set().union(*pairs))
    return width > 2 and len(rows) > max(width, len(sounds)) + 1


def read_pairs(rows: list[Row], sounds: Sounds) -> tuple[pd.DataFrame, list[str]]:
    """`first`, `second`, `listener` and `rating`; and the titles of the columns of ratings."""
    table, has_header = _table(rows, sounds)
    pair = _sound_columns(table, sounds)
    if (blank := table.index[(table[pair] == "").any(axis=1)]).size:
        raise InputError(f"row {abridged(blank)} does not name two sounds")
    place = sounds.positions(table[pair].to_numpy().ravel())
    ends = np.sort([table[name].map(place) for name in pair], axis=0)
    pairs = pd.Series(ends[0] * len(sounds) + ends[1], table.index)
    listener, rated = _other_columns(table.drop(columns=pair), pairs, has_header)
    roles = f"the sounds from {' and '.join(pair)}, and the ratings from {abridged(rated)}"
    _log.info("Read %s%s.", f"the listeners from {listener}, " if listener else "", roles)
    if listener and (unnamed := table.index[table[listener] == ""]).size:
        raise InputError(f"row {abridged(unnamed)} names no {listener}")
    parts = [
        pd.DataFrame(
            {
                "first": table[pair[0]].map(place),
                "second": table[pair[1]].map(place),
                "listener": tidy_labels(table[listener]) if listener else name,
                "rating": [rating(cell, row) for row, cell in table[name].items()],
            }
        )
        for name in rated
    ]
    return pd.concat(parts, ignore_index=True), rated


def _table(rows: list[Row], sounds: Sounds) -> tuple[pd.DataFrame, bool]:
    """The cells as text, under their rows' numbers, and whether the columns have names."""
    top = rows[0][1]
    words = [sum(map(is_word, cells)) for _, cells in rows[:2]]
    # pandas may leave the sounds' columns without titles.
    has_header = (words[0] > 2 and not any(map(is_number, top))) or words[0] < 2 <= words[-1]
    # Or the listeners' titles may be numbers.
    known = [sum(bool(sounds.matches(x)) for x in filter(is_word, cells)) for _, cells in rows[:2]]
    has_header |= known[0] == 0 < known[-1]
    body = [(number, cells) for number, cells in rows if not (has_header and cells == top)]
    width = max(extent(cells) for _, cells in rows)
    if has_header and (long := [n for n, cells in body if extent(cells) > len(top)]):
        if len(long) < len(body):
            raise InputError(
                f"row {long[0]} has more cells than the header; look for a stray separator"
            )
        top = ["", *top]  # R names no column of row numbers
    titles = dict(enumerate(top)) if has_header else {}
    names = [titles.get(n) or f"column {n + 1}" for n in range(width)]
    if len(set(names)) < width:
        names = [f"{name} (column {n})" for n, name in enumerate(names, 1)]
    cells = [(each + [""] * width)[:width] for _, each in body]
    table = pd.DataFrame(cells, [number for number, _ in body], names, dtype=object)
    unnamed = [name for n, name in enumerate(names) if has_header and not titles.get(n)]
    numbering = [name for name in unnamed if table[name].is_unique and name == names[0]]
    empty = [name for name in table if all(map(is_blank, table[name]))]
    return table.drop(columns=[*numbering, *empty]), has_header


def _sound_columns(table: pd.DataFrame, sounds: Sounds) -> list[str]:
    """The two that name the sounds or, failing that, number them."""
    free = [name for name in table if not _titled([name], *_LISTENER, *_RATING)]
    values = {name: set(table[name]) - {""} for name in free}
    worded = [name for name in free if 2 * sum(map(is_word, values[name])) > len(values[name])]
    if len(worded) > 1:
        known = {name: sum(bool(sounds.matches(x)) for x in values[name]) for name in worded}
        return sorted(worded, key=lambda name: (-known[name], -len(values[name])))[:2]
    pairs = [
        list(x) for x in combinations(free, 2) if sounds.can_place(values[x[0]] | values[x[1]])
    ]
    covered = [
        len({frozenset(x) for x in table[pair].to_numpy() if x[0] != x[1]}) for pair in pairs
    ]
    best = [pair for pair, size in zip(pairs, covered, strict=True) if size == max(covered)]
    if len(best) != 1:
        raise InputError(
            f"it has {len(table):,} rows, so it is no matrix of {len(sounds)} sounds, and it is "
            "not clear which two columns name or number them all; call its columns sound1, sound2, "
            "listener and rating"
        )
    return best[0]


def _other_columns(
    table: pd.DataFrame, pairs: pd.Series, has_header: bool
) -> tuple[str | None, list[str]]:
    """The listeners' column, if any, and that of the ratings or one for each listener."""
    named = _titled(table, *_LISTENER)
    free = [name for name in table if name not in named[:1] and not _titled([name], _NO_RATING)]
    numeric = [name for name in free if 2 * table[name].map(is_word).sum() <= len(table)]
    numbered = [name for name in numeric if re.search(r"\d$", name)]
    if has_header and len(numbered) > 1 and len({x.rstrip("0123456789") for x in numbered}) == 1:
        numbered = [
            name for name in table if name in (*numbered, *named[:1]) and name[-1].isdigit()
        ]
        return None, numbered  # as L1, L2 and L3
    rated = _titled(numeric, *_RATING)
    if not named and pairs.duplicated().any():
        # A listener rates most of the pairs, and none more than a few times.
        sizes = {name: pairs.groupby(table[name]).nunique() for name in free if name not in rated}
        named = [
            x for x, size in sizes.items() if len(size) > 1 and size.min() > pairs.nunique() / 2
        ]
        named = [name for name in named if numeric != [name]]
    rated = rated or [name for name in numeric if name not in named[:1]]
    if len(rated) > 2 and has_header and not named and not _titled(rated, *_RATING):
        return None, rated  # under the listeners' own names
    if len(rated) != 1:
        found = f"any of {abridged(rated)} could hold" if rated else "no column holds"
        raise InputError(f"{found} the ratings; name the columns rating and, if any, listener")
    return next(iter(named), None), rated
