"""A cached index of 8-bit embeddings, so that a search of a large library reads few records."""

import hashlib
from pathlib import Path

import numpy as np

from ..data.dataset import Dataset
from ..features.checksums import joint_stamp
from ..util.cache import Record
from .collection import Library

_INDEXED_SIZES = range(1_000, 500_000)  # sounds; more would not fit one row of the cache
_MOST_QUERIES = 64
_SPARE = 32  # matches, since a query may be in the library under several names
_MARGIN = 0.02  # rounding moves a similarity by about 0.0015
_ROWS_AT_ONCE = 256


def likeliest_sounds(data: Dataset, queries: Library, k: int) -> Library:
    """The sounds that may be among the `k` nearest to a query: all, unless the index is fresh.

    Files that were skipped or had warnings are always included, so that they are reported again.
    """
    model, runner, files = (
        queries.model,
        queries.runner,
        [str(x.source) for x in data.sounds if x.file],
    )
    is_suited = not data.arrays and len(files) in _INDEXED_SIZES and len(queries) <= _MOST_QUERIES
    if not (is_suited and runner.uses_cache) or model.spec.has_own_code:
        return Library(data, model, runner)
    key, stamp = _key(queries, files), joint_stamp(files)
    with runner.cache() as cache:
        index = dict(cache.get([key])).get(key)
    if index and index["stamp"] == stamp:
        wanted = {*index["troubled"].tolist(), *_nearest(index, queries.vectors, k).tolist()}
        return Library(data.take(sorted(wanted)), model, runner.quiet())
    library = Library(data, model, runner)
    if stamp:
        with runner.cache() as cache:
            cache.put({key: _index_of(library, files, stamp)})
    return library


def _key(queries: Library, files: list[str]) -> bytes:
    """One for each model and folder, so that a new index takes the place of a stale one."""
    digest = hashlib.sha256(repr([queries.model.spec, queries.model.features]).encode())
    categoriser = queries.model.categoriser
    for weights in (*queries.model.network, *(categoriser.network if categoriser else ())):
        digest.update(b"" if weights is None else weights.tobytes())
    ends = [Path(file).absolute().parts for file in (files[0], files[-1])]
    folder = [one for one, other in zip(*ends, strict=False) if one == other]
    return b"index%b%a" % (digest.digest(), folder)


def _index_of(library: Library, files: list[str], stamp: str) -> Record:
    """A row of bytes and a scale for each file. Those of a skipped one are 0."""
    number_of = {file: number for number, file in enumerate(files)}
    numbers = np.array([number_of[str(sound)] for sound in library.sounds])
    rows, scales, done = np.zeros(0, np.int8), np.zeros(len(files), "<f4"), 0
    for block in library.vector_blocks():
        rows = rows if done else np.zeros((len(files), block.shape[1]), np.int8)
        places = numbers[done : (done := done + len(block))]
        scales[places] = np.abs(block).max(axis=1) / 127
        rows[places] = np.rint(block / scales[places, None])
    untroubled = numbers[[not each.warnings for each in library.analyses]]
    troubled = np.setdiff1d(np.arange(len(files)), untroubled)
    return {"stamp": stamp, "troubled": troubled, "scales": scales, "rows": rows}


def _nearest(index: Record, queries: np.ndarray, k: int) -> np.ndarray:
    scales, rows = index["scales"][:, None], index["rows"]
    blocks = np.array_split(rows, len(rows) // _ROWS_AT_ONCE)
    similarity = scales * np.vstack([block.astype(np.float32) @ queries.T for block in blocks])
    similarity[scales[:, 0] == 0] = -np.inf
    last = np.sort(similarity, axis=0)[max(len(rows) - k - _SPARE, 0)]
    return np.flatnonzero((similarity >= last - _MARGIN).any(axis=1))
