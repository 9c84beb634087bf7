"""Ratings as a long table: a row for each pair of sounds, and perhaps for each listener."""

import re
from itertools import combinations

import pandas as pd

from ...errors import InputError
from ...util.cells import tidy_labels
from ...util.wording import abridged
from ..tables.headers import Row, extent, is_number
from .cells import Sounds, is_blank, is_word, rating

_LISTENER = re.compile(
    r"(?i)listener|subj|particip|rater|judge(?!ment)|person|respondent|^(user|pp?)(id)?$"
)
_RATING = re.compile(r"(?i)rating|simil|dissim|distance|judg|score|response|answer|value|mean|^d$")
_NO_RATING = re.compile(
    r"(?i)time|trial|block|order|(?:^|[\W_])(?:rt|sd|std|se|n|count)(?:$|[\W_])"
)


def is_list_of_pairs(rows: list[Row], sounds: Sounds) -> bool:
    """Whether two columns hold words, or there are far more rows than a matrix would have."""
    if sum(bool(sounds.matches(cell)) for cell in filter(is_word, rows[0][1])) > 3:
        return False  # they stand above a matrix
    sample = [cells for _, cells in rows[1:50]]
    with_words = sum(sum(map(is_word, cells)) > 1 for cells in sample)
    width = max(extent(cells) for _, cells in rows)
    return 2 * with_words > len(sample) or (width > 2 and len(rows) > max(width, len(sounds)) + 1)


def read_pairs(rows: list[Row], sounds: Sounds) -> tuple[pd.DataFrame, list[str]]:
    """`first`, `second`, `listener` and `rating`; and the titles of the columns of ratings."""
    table, has_header = _table(rows)
    pair = _sound_columns(table, sounds)
    if (blank := table.index[(table[pair] == "").any(axis=1)]).size:
        raise InputError(f"row {abridged(blank)} does not name two sounds")
    place = sounds.positions(table[pair].to_numpy().ravel())
    listener, rated = _other_columns(table.drop(columns=pair), has_header)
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


def _table(rows: list[Row]) -> tuple[pd.DataFrame, bool]:
    """The cells as text, under their rows' numbers, and whether the columns have names."""
    top = rows[0][1]
    words = [sum(map(is_word, cells)) for _, cells in rows[:2]]
    # pandas may leave the sounds' columns without titles.
    has_header = (words[0] > 2 and not any(map(is_number, top))) or words[0] < 2 <= words[-1]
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
    free = [x for x in table if not _LISTENER.search(x) and not _RATING.search(x)]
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


def _other_columns(table: pd.DataFrame, has_header: bool) -> tuple[str | None, list[str]]:
    """The listeners' column, if any, and that of the ratings or one for each listener."""
    worded = [x for x in table if 2 * table[x].map(is_word).sum() > len(table)]
    numeric = [x for x in table if x not in worded and not _NO_RATING.search(x)]
    stems = {re.sub(r"\d+$", "", name) for name in numeric}
    if has_header and len(numeric) > 1 and len(stems) == 1:  # as L1, L2 and L3
        return None, numeric
    named = [x for x in table if _LISTENER.search(x)] or [
        x for x in table if x.casefold() == "id" and not table[x].is_unique
    ]
    numeric = [x for x in numeric if x not in named]
    if not has_header and len(table.columns) == 2 and len(numeric) == 2:
        # A listener comes as often as the next one does, and ratings do not.
        named = [
            x for x in numeric if table[x].value_counts().nunique() == 1 and not table[x].is_unique
        ]
        numeric = [x for x in numeric if x not in named]
    elif not has_header:
        named = worded
    rated = [x for x in numeric if _RATING.search(x)] or numeric
    if len(rated) != 1:
        found = f"any of {abridged(rated)} could hold" if rated else "no column holds"
        raise InputError(f"{found} the ratings; name the columns rating and, if any, listener")
    return next(iter(named), None), rated
