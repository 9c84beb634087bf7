"""Joint entropies of many columns of few rows, as gene tables have, by counting in bytes.

With so few rows, looking up n log n for each cell of each column's table is most of the work. So
the cells that hold each count n are tallied instead, which takes a byte a column and vectorises.
"""

import numpy as np

from instrumentfs.compiled import compiled
from instrumentfs.vectors import aligned_empty

from ..data import is_sparse
from ..threads import thread_slices
from .counting import Against, Counter
from .discretize import Codes

MOST_ROWS = 255
MOST_LEVELS = 12
FEWEST_COLUMNS = 500
TILE = 2_048  # columns


def suits_tallies(codes: Codes) -> bool:
    n_rows, n_columns = codes.values.shape
    is_plain = codes.weights is None and not is_sparse(codes.values)
    is_short = n_rows <= MOST_ROWS and n_columns >= FEWEST_COLUMNS
    return is_plain and is_short and codes.levels.max() <= MOST_LEVELS


class TallyCounter(Counter):
    """Holds codes as (tile, row, column). A last row, of no level, pads rows out to fours."""

    def marginals(self) -> tuple[np.ndarray, np.ndarray]:
        return self._entropies(self._tiles(self.columns), 0 * self.labels, True, len(self.columns))

    def among(self, columns: np.ndarray) -> Against:
        tiles = self._tiles(columns)
        return lambda other, with_class: self._entropies(
            tiles, self.codes.column(other), with_class, len(columns)
        )

    def _tiles(self, columns: np.ndarray) -> np.ndarray:
        values = self.codes.values
        if not np.array_equal(columns, self.columns):
            values = values[:, columns]
        n_tiles = -(-len(columns) // TILE)
        width = -(-len(columns) // n_tiles // 256) * 256
        tiles = aligned_empty((n_tiles, len(values) + 1, width), np.uint8)
        tiles.fill(MOST_LEVELS)
        for number, tile in enumerate(tiles):
            part = values[:, number * width : (number + 1) * width]
            tile[:-1, : part.shape[1]] = part
        return tiles

    def _entropies(
        self, tiles: np.ndarray, other: np.ndarray, with_class: bool, n_columns: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """H(X,Z) and, if wanted, H(X,Z,Y), where `other` holds the codes of Z."""
        cells = other * MOST_ROWS + self.labels * with_class
        rows = cells.argsort()
        sums = np.zeros((1 + with_class, len(tiles), tiles.shape[2]))

        def count(part: slice) -> None:
            shared = rows, cells[rows], int(self.codes.levels.max()), with_class, self.n_log_n
            _sum_tables(tiles[part], *shared, sums[0, part], sums[-1, part])

        thread_slices(count, len(tiles), self.jobs_for(tiles.size // 8))
        entropies = self.entropy_from(sums.reshape(len(sums), -1)[:, :n_columns])
        return entropies[0], entropies[-1]


@compiled
def _sum_tables(
    tiles: np.ndarray,
    rows: np.ndarray,
    cells: np.ndarray,
    n_levels: int,
    with_class: bool,
    n_log_n: np.ndarray,
    pair: np.ndarray,
    triple: np.ndarray,
) -> None:
    """Add up n log n over each column's tables. `cells` ascend, and go with `rows`."""
    width = tiles.shape[2]
    cell, pooled = np.zeros(width, np.uint8), np.zeros(width, np.uint8)
    counts = cell if with_class else pooled
    pairs = np.zeros((len(rows) + 1, width), np.uint8)
    triples = np.zeros((len(rows) + 1, width), np.uint8)
    for tile in range(len(tiles)):
        top_pair = top_triple = 0
        for level in range(n_levels):
            wanted, start = np.uint8(level), 0
            while start < len(rows):
                stop = start + 1
                while stop < len(rows) and cells[stop] == cells[start]:
                    stop += 1
                for at in range(start, stop, 4):
                    a = rows[at]
                    b = rows[at + 1] if at + 1 < stop else len(rows)
                    c = rows[at + 2] if at + 2 < stop else len(rows)
                    d = rows[at + 3] if at + 3 < stop else len(rows)
                    for column in range(width):
                        counts[column] += (
                            np.uint8(tiles[tile, a, column] == wanted)
                            + np.uint8(tiles[tile, b, column] == wanted)
                            + np.uint8(tiles[tile, c, column] == wanted)
                            + np.uint8(tiles[tile, d, column] == wanted)
                        )
                if with_class:
                    for column in range(width):
                        pooled[column] += cell[column]
                    top_triple = max(top_triple, _tally(cell, triples))
                if stop == len(rows) or cells[stop] // MOST_ROWS != cells[start] // MOST_ROWS:
                    top_pair = max(top_pair, _tally(pooled, pairs))
                start = stop
        _add_up(pairs, top_pair, n_log_n, pair[tile])
        _add_up(triples, top_triple, n_log_n, triple[tile])


@compiled
def _tally(counts: np.ndarray, tallies: np.ndarray) -> int:
    """Tally the counts and clear them. Returns the highest."""
    top = np.uint8(0)
    for column in range(len(counts)):
        top = max(top, counts[column])
    for n in range(2, top + 1):  # 0 and 1 add nothing
        wanted = np.uint8(n)
        for column in range(len(counts)):
            tallies[n, column] += np.uint8(counts[column] == wanted)
    for column in range(len(counts)):
        counts[column] = 0
    return int(top)


@compiled
def _add_up(tallies: np.ndarray, top: int, n_log_n: np.ndarray, sums: np.ndarray) -> None:
    """Add n log n for each cell that was tallied, and clear the tallies."""
    for n in range(2, top + 1):
        term = n_log_n[n]
        for column in range(len(sums)):
            sums[column] += term * tallies[n, column]
            tallies[n, column] = 0
