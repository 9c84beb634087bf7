"""Read ratings in any of their forms, and reduce them to one dissimilarity for each pair."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.spatial.distance import squareform

from ...errors import InputError, warn
from ...util.wording import abridged, count
from ..columns import as_pandas
from ..tables import parse_cells
from ..tables.headers import Row, extent, is_number
from .cells import Sounds
from .matrix import read_matrix
from .pairs import is_list_of_pairs, read_pairs

_CODES = (99, 999, 9999, -1, -9, -99, -999)
_SIMILARITY = re.compile(r"(?i)(?<!dis)(?<!dis-)similarit")


@dataclass(frozen=True)
class Ratings:
    """Dissimilarities of the pairs, in the order of SciPy's `pdist`."""

    by_listener: np.ndarray  # listeners x pairs, with NaN for a pair that one did not rate
    is_by_position: bool  # the rows had no names, and were taken in the order of the files

    @property
    def mean(self) -> np.ndarray:
        return np.nanmean(self.by_listener, axis=0)

    def only(self, kept: Sequence[int]) -> Self:
        """Those among some of the sounds."""
        pairs = squareform(np.arange(self.by_listener.shape[1]))[np.ix_(kept, kept)]
        return replace(self, by_listener=self.by_listener[:, squareform(pairs)])


def read_ratings(source: Any, paths: Sequence[str], are_similarities: bool) -> Ratings:
    """`source` is a file, a DataFrame or an array. Every pair of the `paths` needs a rating."""
    where = "the ratings"
    if isinstance(source, str | os.PathLike):
        where, source = os.fspath(source), parse_cells(Path(source).expanduser())
        rows = source if isinstance(source, list) else _rows_of(source.reset_index(drop=True))
    else:
        rows = _rows_of(as_pandas(source))
    sounds = Sounds(paths)
    try:
        rated, titles = _rated(_without_titles(rows, sounds), sounds)
        _refuse_codes(rated, sounds)
        by_listener = _by_listener(rated, sounds)
    except InputError as error:
        raise InputError(f"{where}: {error}") from error
    if not are_similarities:
        _warn_if_similarities(rated, titles)
    else:  # the scale is turned over
        by_listener = np.nanmax(by_listener) + np.nanmin(by_listener) - by_listener
    lowest = np.nanmean(by_listener, axis=0).min()
    return Ratings(by_listener - min(lowest, 0), sounds.is_by_position)


def _rows_of(table: Any) -> list[Row]:
    """An array or a DataFrame as the rows of a file. Only names that it was given are kept."""
    if not isinstance(table, pd.DataFrame):
        table = table.tolist() if isinstance(table, np.ndarray) else table
        if not isinstance(table, list | tuple) or not all(map(pd.api.types.is_list_like, table)):
            raise InputError("ratings must be a file, a DataFrame, or an array with two dimensions")
        return [(number, list(map(_cell, row))) for number, row in enumerate(table, 1)]

    def are_positions(index: pd.Index) -> bool:
        return pd.api.types.is_integer_dtype(index) and set(index) == set(range(len(index)))

    is_square = table.shape[0] == table.shape[1]
    if is_square and are_positions(table.index):  # the rows may have been reordered
        table = table.sort_index()
    if are_positions(table.columns):
        table = table.sort_index(axis=1)
    header = [] if are_positions(table.columns) else [str(name) for name in table.columns]
    has_names = not pd.api.types.is_integer_dtype(table.index)
    if has_names or (is_square and set(map(str, table.index)) == set(header)):
        header = header and [*(str(name or "") for name in table.index.names), *header]
        table = table.reset_index(allow_duplicates=True)
    cells = table.astype(object).map(_cell)
    return list(enumerate([*filter(None, [header]), *cells.to_numpy().tolist()], 1))


def _cell(value: Any) -> str:
    return "" if pd.isna(value) is True else str(value).strip()


def _without_titles(rows: list[Row], sounds: Sounds) -> list[Row]:
    """The rows from the first with a number or a sound to the last, and any header above them."""

    def is_data(cells: list[str]) -> bool:
        words = [
            cell for cell in cells if cell and not is_number(cell) and not sounds.matches(cell)
        ]
        others = sum(map(bool, cells)) - len(words)
        return others > len(words) or (others > 0 and extent(cells) > 2)

    rows = [row for row in rows if any(row[1])]
    if (first := next((n for n, (_, x) in enumerate(rows) if is_data(x)), None)) is None:
        raise InputError("it holds no ratings")
    last = next(n for n in reversed(range(len(rows))) if is_data(rows[n][1]))
    width = max(extent(cells) for _, cells in rows[first : last + 1])
    has_header = first > 0 and sum(map(bool, rows[first - 1][1])) >= max(width - 1, 3)
    return rows[first - has_header : last + 1]


def _rated(rows: list[Row], sounds: Sounds) -> tuple[pd.DataFrame, list[str]]:
    """As `read_pairs`, of either form."""
    if is_list_of_pairs(rows, sounds):
        rated, titles = read_pairs(rows, sounds)
        return rated.dropna(), titles
    square = read_matrix(rows, sounds)
    first, second = np.nonzero(~np.isnan(square))
    columns = {"first": first, "second": second, "listener": "", "rating": square[first, second]}
    return pd.DataFrame(columns), []


def _refuse_codes(rated: pd.DataFrame, sounds: Sounds) -> None:
    """Statistics programs mark a missing rating by a number that is off the scale."""
    rated = rated[rated["first"] != rated["second"]]
    is_code = rated["rating"].isin(_CODES)
    low, high = rated["rating"][~is_code].min(), rated["rating"][~is_code].max()
    is_off = (rated["rating"] > 2 * high - low) | (
        (rated["rating"] < 0) & (low >= 0) & (high > 1.5)
    )
    if len(found := rated[is_code & is_off]) and 2 * len(found) < len(rated) and low < high:
        first, second, value = found.iloc[0][["first", "second", "rating"]]
        raise InputError(
            f"{sounds.names[first]} and {sounds.names[second]} have the rating {value:g}, but the "
            f"others lie from {low:g} to {high:g}; if it marks a missing one, empty such cells"
        )


def _by_listener(rated: pd.DataFrame, sounds: Sounds) -> np.ndarray:
    """A pair that was rated twice, or in both orders, takes the mean."""
    rated = rated[rated["first"] != rated["second"]]
    if unrated := sorted(set(range(len(sounds))) - {*rated["first"], *rated["second"]}):
        raise InputError(
            f"it has no rating of {abridged(sounds.names[n] for n in unrated)}; leave a sound that "
            "was not rated out with --exclude"
        )
    pairs = np.transpose(np.triu_indices(len(sounds), 1))
    numbers = squareform(np.arange(len(pairs)))[rated["first"], rated["second"]]
    means = rated["rating"].groupby([rated["listener"], numbers]).mean().unstack()
    if gaps := sorted(set(range(len(pairs))) - set(means.columns)):
        named = abridged((" and ".join(sounds.names[n] for n in pairs[gap]) for gap in gaps), 3)
        raise InputError(
            f"it has no rating of {count(len(gaps), 'pair')} ({named}); every pair needs one from "
            "some listener"
        )
    if means.mean().nunique() < 2:
        raise InputError("every pair has the same rating, so there is no space to find")
    return means.to_numpy(np.float64)


def _warn_if_similarities(rated: pd.DataFrame, titles: list[str]) -> None:
    is_same = rated["first"] == rated["second"]
    if is_same.any() and rated["rating"][is_same].median() > rated["rating"][~is_same].median():
        sign = "a sound against itself is rated high"
    elif any(map(_SIMILARITY.search, titles)):
        sign = f"their column is called {titles[0]!r}"
    else:
        return
    warn(f"the ratings seem to be similarities, since {sign}; if they are, give --similarities")
