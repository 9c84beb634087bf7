"""Joint entropies of columns with few levels, by counting bits.

Each level of a column but the last is a set of rows, 64 to a word. Rows are sorted by class and
each class starts a new word, so one AND and popcount over the words gives the counts of a pair
of levels in every class. The last levels follow from the margins. Columns lie side by side in
blocks of LANES, so that the work is vectorised however few the rows are.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from scipy.sparse import issparse

from ...util.compiled import compiled
from ..numeric import aligned_zeros
from ..threads import thread_slices
from .counting import Against, Counter
from .discretize import Codes

LANES = 32

_WORDS = ir.VectorType(ir.IntType(64), LANES)
MOST_LEVELS = 16


# Written in LLVM's portable vector types, which it maps to the widest instructions of the
# processor. Plain loops would keep their sums in memory, not in registers.
def _vector_at(builder: Any, array: Any, index: Any) -> Any:
    return builder.bitcast(
        builder.gep(array, [builder.mul(index, index.type(LANES))]), _WORDS.as_pointer()
    )


def _broadcast(builder: Any, word: Any) -> Any:
    single = builder.insert_element(_WORDS(None), word, ir.IntType(32)(0))
    return builder.shuffle_vector(single, single, ir.VectorType(ir.IntType(32), LANES)(None))


def _count_common_bits(
    _: Any, bits: Any, first: Any, mask: Any, start: Any, count: Any, out: Any, place: Any
) -> Any:
    """Set `out[place]` to the sum of popcount(`bits[first + w] & mask[start + w]`) for w < count.

    `bits` and `out` are read as contiguous rows of LANES 64-bit words, and `mask` as flat.
    Nothing is checked against their bounds.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        bits, first, mask, start, count, out, place = (
            context.make_array(kind)(context, builder, value).data
            if isinstance(kind, types.Array)
            else value
            for kind, value in zip(signature.args, arguments, strict=True)
        )
        popcount = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(_WORDS, [_WORDS]), f"llvm.ctpop.v{LANES}i64"
        )
        total = cgutils.alloca_once(builder, _WORDS)
        builder.store(_WORDS(None), total)
        with cgutils.for_range(builder, count) as loop:
            words = builder.load(_vector_at(builder, bits, builder.add(first, loop.index)), align=8)
            word = builder.load(builder.gep(mask, [builder.add(start, loop.index)]))
            common = builder.call(popcount, [builder.and_(words, _broadcast(builder, word))])
            builder.store(builder.add(builder.load(total), common), total)
        builder.store(builder.load(total), _vector_at(builder, out, place), align=8)

    return types.void(bits, types.intp, mask, types.intp, types.intp, out, types.intp), generate


count_common_bits: Any = intrinsic(_count_common_bits)


def suits_bitsets(codes: Codes, labels: np.ndarray) -> bool:
    """Whether bitsets are faster than counting rows, and no more than a few times as large."""
    levels, n_rows, n_classes = int(codes.levels.max()), len(labels), int(labels.max()) + 1
    few_cells = levels**2 * n_classes <= 4 * n_rows and levels * n_classes <= 2 * n_rows
    is_plain = codes.weights is None and not issparse(codes.values)
    return is_plain and 1 < levels <= MOST_LEVELS and few_cells


class BitCounter(Counter):
    """Holds bits as (block, level, word, lane) and margins as (block, class, level, lane)."""

    def __init__(self, codes: Codes, labels: np.ndarray, n_jobs: int | None) -> None:
        super().__init__(codes, labels, n_jobs)
        self._sizes = np.bincount(labels)
        self._starts = np.r_[0, np.cumsum(-(-self._sizes // 64))]
        self._bits = self._pack()
        self._margins = self._count_margins()

    def marginals(self) -> tuple[np.ndarray, np.ndarray]:
        alone = self.n_log_n[self._margins.sum(axis=1)].sum(axis=1)
        with_class = self.n_log_n[self._margins].sum(axis=(1, 2))
        return self._entropies(alone, self.columns), self._entropies(with_class, self.columns)

    def among(self, columns: np.ndarray) -> Against:
        bits, margins = self._bits, self._margins
        if not np.array_equal(columns, self.columns):
            bits, margins = _gather(bits, columns), _gather(margins, columns)
        pooled = margins.sum(axis=1, keepdims=True)

        def against(other: int, with_class: bool) -> tuple[np.ndarray, np.ndarray]:
            block, lane = divmod(other, LANES)
            levels = max(self.codes.levels[other], 2)
            masks = self._bits[block, : levels - 1, :, lane].copy()
            totals = self._margins[block, :, :levels, lane].copy()
            own_totals, starts = margins, self._starts
            if not with_class:
                own_totals, starts = pooled, starts[[0, -1]]
                totals = totals.sum(axis=0, keepdims=True)
            pair, triple = np.zeros((2, len(bits), LANES))

            def count(part: slice) -> None:
                shared = masks, totals, starts, self.n_log_n
                _count_pairs(bits[part], own_totals[part], *shared, pair[part], triple[part])

            thread_slices(count, len(bits), self.jobs_for(bits.size * len(masks) // 8))
            pair = pair if len(totals) > 1 else triple
            return self._entropies(pair, columns), self._entropies(triple, columns)

        return against

    def _entropies(self, sums: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return self.entropy_from(sums.ravel()[: len(columns)])

    def _pack(self) -> np.ndarray:
        n_rows, n_columns = self.codes.values.shape
        order = np.argsort(self.labels.astype(np.min_scalar_type(len(self._sizes))), kind="stable")
        padding = 64 * self._starts[:-1] - (np.cumsum(self._sizes) - self._sizes)
        rows = np.full((self._starts[-1], 64), -1)
        rows.ravel()[np.arange(n_rows) + np.repeat(padding, self._sizes)] = order
        shape = -(-n_columns // LANES), self.codes.levels.max() - 1, len(rows), LANES
        bits = aligned_zeros(shape, np.uint64)

        def pack(words: slice) -> None:
            _pack_words(self.codes.values, rows[words], words.start, bits)

        thread_slices(pack, len(rows), self.jobs_for(n_rows * n_columns))
        return bits

    def _count_margins(self) -> np.ndarray:
        counts = np.add.reduceat(np.bitwise_count(self._bits), self._starts[:-1], 2, np.int64)
        last = self._sizes[:, None] - counts.sum(axis=1, keepdims=True)
        return np.ascontiguousarray(np.concatenate([counts, last], axis=1).swapaxes(1, 2))


def _gather(blocks: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """New blocks of these columns, repeated to fill the last."""
    block, lane = np.divmod(np.resize(columns, (-(-len(columns) // LANES), LANES)), LANES)
    chosen = np.moveaxis(blocks[block, :, :, lane], 1, -1)
    gathered = aligned_zeros(chosen.shape, blocks.dtype.type)
    gathered[...] = chosen
    return gathered


@compiled
def _pack_words(codes: np.ndarray, rows: np.ndarray, first_word: int, bits: np.ndarray) -> None:
    n_columns, n_levels = codes.shape[1], bits.shape[1]
    line, words = np.empty(n_columns, np.uint8), np.zeros((n_levels, len(bits) * LANES), np.uint64)
    for word in range(len(rows)):
        words.fill(0)
        for bit in range(64):
            row, flag = rows[word, bit], np.uint64(1) << np.uint64(bit)
            if row < 0:
                break
            for column in range(n_columns):
                line[column] = codes[np.uint64(row), column]
            for level in range(n_levels):
                for column in range(n_columns):
                    words[level, column] |= flag if line[column] == level else np.uint64(0)
        for block in range(len(bits)):
            for level in range(n_levels):
                for lane in range(LANES):
                    bits[block, level, first_word + word, lane] = words[level, block * LANES + lane]


@compiled
def _count_pairs(
    bits: np.ndarray,
    margins: np.ndarray,
    masks: np.ndarray,
    totals: np.ndarray,
    starts: np.ndarray,
    n_log_n: np.ndarray,
    pair: np.ndarray,
    triple: np.ndarray,
) -> None:
    """Add up n log n over each column's table against the masks, by class and (if several) not."""
    _, last_own, n_words, lanes = bits.shape
    last_other, n_classes = len(masks), len(totals)
    table = np.empty((last_own + 1, last_other + 1, lanes), np.int64)
    cells, pooled = table.reshape(-1, lanes), np.empty((table.size // lanes, lanes), np.int64)
    for block in range(len(bits)):
        pooled.fill(0)
        for label in range(n_classes):
            start, count = starts[label], starts[label + 1] - starts[label]
            for own in range(last_own):
                first = (block * last_own + own) * n_words + start
                for lane in range(lanes):
                    table[own, last_other, lane] = margins[block, label, own, lane]
                for other in range(last_other):
                    place = own * (last_other + 1) + other
                    mask = other * n_words + start
                    count_common_bits(bits, first, masks, mask, count, table, place)
                    for lane in range(lanes):
                        table[own, last_other, lane] -= table[own, other, lane]
            for other in range(last_other + 1):
                for lane in range(lanes):
                    table[last_own, other, lane] = totals[label, other]
                for own in range(last_own):
                    for lane in range(lanes):
                        table[last_own, other, lane] -= table[own, other, lane]
            for cell in range(len(cells)):
                for lane in range(lanes):
                    triple[block, lane] += n_log_n[np.uint64(cells[cell, lane])]
                    pooled[cell, lane] += cells[cell, lane]
        for cell in range(len(cells) if n_classes > 1 else 0):
            for lane in range(lanes):
                pair[block, lane] += n_log_n[np.uint64(pooled[cell, lane])]
