"""Ratings as a matrix: full or triangular, with or without names and a diagonal."""

import statistics

import numpy as np

from ...errors import InputError
from ...util.wording import count
from ..tables.headers import Row, extent
from .cells import Sounds, is_word, rating


def read_matrix(rows: list[Row], sounds: Sounds) -> np.ndarray:
    """The square of ratings in the order of the sounds, with NaN wherever none was given."""
    header, rows = _without_header(_names_first(rows, sounds), sounds)
    names, rows = _without_names(rows, sounds)
    if names and header and not sounds.matches(header[0]) and set(header[1:]) & set(names):
        header = header if header[0] in names else header[1:]  # the corner has a title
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
    if len(absent) == 1 and side and not header:  # without a diagonal, one sound has no row
        order = [*absent, *order] if side == "lower" else [*order, *absent]
    if len(order) < len(sounds) and values.shape != (len(order),) * 2:
        raise InputError(f"it names {count(len(order), 'sound')}, but there are {len(sounds)}")
    square[np.ix_(order, order)] = _without_filling(_as_square(values, len(order)))
    return square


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
    return (named, rows[1:]) if is_header else ([], rows)


def _without_names(rows: list[Row], sounds: Sounds) -> tuple[list[str], list[Row]]:
    """The names before the rows, if there are any, and the rows without them."""
    names = [cells[0] for _, cells in rows]
    is_wide = max((extent(cells) for _, cells in rows), default=0) > len(sounds)
    are_numbered = is_wide and len(names) == len(sounds) and sounds.can_place(names)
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
    # Ratings along the diagonal show that the triangle has moved up, or to the left, by one cell.
    has_moved = bool(np.nan_to_num(diagonal).any())
    down, across = int(has_moved and side == "lower"), int(has_moved and side == "upper")
    if side and max(height + down, width + across) == size <= min(height, width) + 1:
        square[down : down + height, across : across + width] = _without_filling(values)
        return square
    raise InputError(
        f"it has {count(height, 'row')} of up to {count(width, 'rating')}, but there are "
        f"{size} sounds; a matrix needs {size} rows, or {size - 1} without its diagonal"
    )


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
    if not np.nan_to_num(values * values.T)[_halves(values)["upper"]].any():
        return np.where(
            (values == 0) & (np.nan_to_num(values.T) != 0), np.nan, values
        )  # a triangle, reordered
    return values


def _is_like_ratings(diagonal: np.ndarray, values: np.ndarray) -> bool:
    """A sound against itself is rated at one end of the scale."""
    if np.isnan(diagonal).any() or not np.ptp(diagonal):
        return False
    low, high = np.nanpercentile(values[_halves(values)[_side(values)]], [15, 85])
    return bool(low < np.median(diagonal) < high)
