"""Ratings as a matrix: full or triangular, with or without names and a diagonal."""

import statistics

import numpy as np
import pandas as pd

from ...errors import InputError, warn
from ...util.wording import abridged, count
from ..tables.headers import Row, extent, is_number
from .cells import Sounds, is_word, rating

_ENOUGH_PAIRS, _LEAST_AGREEMENT = 15, 0.3


def read_matrix(rows: list[Row], sounds: Sounds) -> np.ndarray:
    """The square of ratings in the order of the sounds, with NaN wherever none was given."""
    header, rows = _without_header(_names_first(rows, sounds), sounds)
    names, rows = _without_names(rows, sounds, header)
    if names and header and header[0] not in names and not sounds.matches(header[0]):
        has_corner = len(header) >= max(len(cells) for _, cells in rows) + 1 or header[1] in names
        header = header[1:] if has_corner and is_word(header[0]) else header
    if any(map(is_word, names)) and sounds.counted(header) and not all(map(sounds.matches, header)):
        header = []  # the numbers only repeat the rows' order
    values = _values(rows, len(header))
    place = sounds.positions([*header, *names])
    down, across = ([place[name] for name in each] for each in (names, header))
    for positions in (down, across):
        if len(set(positions)) < len(positions):
            twice = next(n for n in positions if positions.count(n) > 1)
            raise InputError(f"{sounds.names[twice]!r} is named twice")
    square = np.full((len(sounds), len(sounds)), np.nan)
    if header and names and down != across:
        square[np.ix_(down, across)] = values
        return _without_filling(square)
    if not (order := down or across):
        order, sounds.is_by_position = list(range(len(sounds))), True
    absent, side = sorted(set(range(len(sounds))) - set(order)), _side(values)
    # Without a diagonal, one sound has no row, and one has no column.
    if len(absent) == 1 and side and _has_moved(values):
        order = [*absent, *order] if (side == "lower") == bool(names) else [*order, *absent]
    if len(order) < len(sounds) and values.shape != (len(order),) * 2:
        raise InputError(f"it names {count(len(order), 'sound')}, but there are {len(sounds)}")
    square[np.ix_(order, order)] = _without_filling(_as_square(values, len(order)))
    _warn_of_slips(square, values, sounds)
    return square


def _warn_of_slips(square: np.ndarray, written: np.ndarray, sounds: Sounds) -> None:
    upper = _halves(square)["upper"]
    both = pd.DataFrame({"upper": square[upper], "lower": square.T[upper]}).dropna()
    if len(both) >= _ENOUGH_PAIRS and both.corr("spearman").iloc[0, 1] < _LEAST_AGREEMENT:
        warn(
            "the two halves of the matrix were averaged, but they hardly agree; if one holds "
            "something else, such as deviations, empty it"
        )
    is_filled = both.empty and (written == 0).mean() > 0.4
    if is_filled and len(zeros := np.argwhere((square == 0) & ~np.eye(len(square), dtype=bool))):
        pairs = abridged((" and ".join(sounds.names[n] for n in pair) for pair in zeros), 3)
        warn(
            f"a 0 fills the unused half, but was read as a rating of {pairs}; check that it is one"
        )


def _names_first(rows: list[Row], sounds: Sounds) -> list[Row]:
    """Of a rectangle's columns of words, only that of the sounds is kept, as the first."""
    if len({len(cells) for _, cells in rows}) > 1:
        return rows
    columns = list(zip(*(cells for _, cells in rows), strict=True))
    worded = [n for n, cells in enumerate(columns) if 2 * sum(map(is_word, cells[1:])) > len(rows)]
    if not worded:
        return rows
    names = max(worded, key=lambda n: sum(bool(sounds.matches(cell)) for cell in columns[n]))
    order = [names, *(n for n in range(len(columns)) if n not in worded)]
    return [(number, [cells[n] for n in order]) for number, cells in rows]


def _without_header(rows: list[Row], sounds: Sounds) -> tuple[list[str], list[Row]]:
    """The names above the columns, if there are any, and the rows below them."""
    cells = rows[0][1][: extent(rows[0][1])]
    named = cells[1:] if not cells[0] else cells
    is_header = 2 * sum(map(is_word, cells[1:])) >= len(cells) > 1
    if len(rows) > len(sounds) and (len(named) == len(sounds) or is_word(cells[0])):
        is_header |= sounds.can_place(named[-len(sounds) :])  # which may be numbers
    if len(rows) >= len(sounds) and (not cells[0] or is_word(cells[0])):
        is_header |= sounds.can_place([*cells[1:], *(each[0] for _, each in rows[1:])])
    return (named, rows[1:]) if is_header else ([], rows)


def _without_names(
    rows: list[Row], sounds: Sounds, header: list[str]
) -> tuple[list[str], list[Row]]:
    """The names before the rows, if there are any, and the rows without them."""
    names, size = [cells[0] for _, cells in rows], len(sounds)
    width = max((sum(map(is_number, cells)) for _, cells in rows), default=0)
    # Numbers are names if there is a column too many, or if rows that grow end in no diagonal.
    ends = {cells[extent(cells) - 1] for _, cells in rows}
    is_wide = max((extent(cells) for _, cells in rows), default=0) > size or width > len(rows)
    is_wide |= len(rows) == size and extent(rows[0][1]) == 1 and len(ends) > 1
    whole = [[*names, extra] for extra in ("1", str(size), *header[:2], *header[-1:])]
    are_numbered = (
        is_wide and len(set(names)) == len(names) and any(map(sounds.can_place, [names, *whole]))
    )
    if are_numbered or 2 * sum(map(is_word, names)) > len(names):
        return names, [(number, cells[1:]) for number, cells in rows]
    return [], rows


def _values(rows: list[Row], n_columns: int) -> np.ndarray:
    """The numbers as a rectangle. Rows that get shorter by one are an upper triangle's."""
    lengths = [extent(cells) for _, cells in rows]
    if not any(lengths):
        raise InputError("it holds no ratings")
    steps = set(np.diff(lengths))
    if not (is_upper := steps == {-1}) and steps != {1}:
        _check_lengths(rows, lengths)
    if n_columns and max(lengths) > n_columns:
        number = rows[lengths.index(max(lengths))][0]
        raise InputError(f"row {number} has {max(lengths)} ratings, under {n_columns} names")
    values = np.full((len(rows), n_columns or max(lengths)), np.nan)
    for row, length, (number, cells) in zip(values, lengths, rows, strict=True):
        first = len(row) - length if is_upper else 0
        row[first : first + length] = [rating(cell, number) for cell in cells[:length]]
    return values


def _check_lengths(rows: list[Row], lengths: list[int]) -> None:
    """Rows that are no triangle need a cell in every column, or their ratings would slip."""
    sizes = [len(cells) for _, cells in rows]
    if min(sizes[:-1], default=sizes[0]) >= max(lengths) and sizes[-1] >= max(lengths) - 1:
        return
    # The odd row is the first that departs from the likeliest shape: square, lower or upper.
    shapes = [np.array(lengths) - step * np.arange(len(rows)) for step in (0, 1, -1)]
    odd = min((np.flatnonzero(x != statistics.mode(x)) for x in shapes), key=len)
    position = odd[0] if len(odd) else int(np.argmin(sizes))
    raise InputError(
        f"row {rows[position][0]} has {count(lengths[position], 'rating')}, which does not suit "
        "the other rows; look for a stray or missing cell"
    )


def _as_square(values: np.ndarray, size: int) -> np.ndarray:
    """A triangle without its diagonal lacks a row, a column or both."""
    (height, width), side = values.shape, _side(values)
    square, diagonal = np.full((size, size), np.nan), np.diagonal(values)
    if height == width == size:
        if side and _is_like_ratings(diagonal, values):
            raise InputError(
                f"its diagonal holds ordinary ratings, so it seems to be a triangle of {size + 1} "
                f"sounds, but there are {size}"
            )
        return values
    has_moved = _has_moved(values)
    down, across = int(has_moved and side == "lower"), int(has_moved and side == "upper")
    if side and max(height + down, width + across) == size <= min(height, width) + 1:
        square[down : down + height, across : across + width] = _without_filling(values)
        return square
    raise InputError(
        f"it has {count(height, 'row')} of up to {count(width, 'rating')}, but there are "
        f"{size} sounds; a matrix needs {size} rows, or {size - 1} without its diagonal"
    )


def _has_moved(values: np.ndarray) -> bool:
    """Whether the diagonal holds ratings, as where a triangle has none of its own.

    One number all along it is a true diagonal, unless the next is so too, as for even steps.
    """
    diagonal = np.nan_to_num(np.diagonal(values))
    beside = np.diagonal(values, -1 if _side(values) == "lower" else 1)
    return bool(diagonal.any() and (len(diagonal) < 5 or np.ptp(diagonal) or not np.ptp(beside)))


def _halves(values: np.ndarray) -> dict[str, np.ndarray]:
    """Which cells lie on each side of the diagonal."""
    height, width = values.shape
    return {"lower": np.tri(height, width, -1, bool), "upper": ~np.tri(height, width, 0, bool)}


def _side(values: np.ndarray) -> str:
    """Which triangle holds the ratings, if the other is blank or is filled with one number."""
    lower, upper = (len(set(values[x & ~np.isnan(values)])) for x in _halves(values).values())
    if lower == upper or min(lower, upper) > 1:
        return ""
    return "lower" if lower > upper else "upper"


def _without_filling(values: np.ndarray) -> np.ndarray:
    if side := _side(values):
        return np.where(_halves(values)["upper" if side == "lower" else "lower"], np.nan, values)
    upper = _halves(values)["upper"]
    is_filling = (values == 0) & (np.nan_to_num(values.T) != 0)
    if (is_filling | is_filling.T)[
        upper
    ].mean() > 0.5:  # a triangle, reordered or with a stray cell
        return np.where(is_filling, np.nan, values)
    return values


def _is_like_ratings(diagonal: np.ndarray, values: np.ndarray) -> bool:
    """A sound against itself is rated at one end of the scale."""
    if np.isnan(diagonal).any() or not np.ptp(diagonal):
        return False
    low, high = np.nanpercentile(values[_halves(values)[_side(values)]], [15, 85])
    return bool(low < np.median(diagonal) < high)
