"""A large library's catalogue and 8-bit embeddings, each cached whole so that a search is quick."""

import hashlib
from collections.abc import Callable
from pathlib import Path

import numpy as np

from ..data.dataset import Dataset
from ..errors import Skipped
from ..features.checksums import joint_stamp
from ..recognition.model import Model
from ..util.cache import Record
from ..util.runner import Runner
from .collection import Entry, Library

_INDEXED_SIZES = range(1_000, 500_000)  # sounds; more would not fit one row of the cache
_MOST_QUERIES = 64
_SPARE = 32  # matches, since a query may be in the library under several names
_MARGIN = 0.02  # rounding moves a similarity by about 0.0015
_ROWS_AT_ONCE = 256


def likeliest_sounds(data: Dataset, queries: Library, k: int) -> Library:
    """The sounds that may be among the `k` nearest to a query: all, unless the index is fresh.

    Files that were skipped or had warnings are always included, so that they are reported again.
    """
    model, runner = queries.model, queries.runner
    if len(queries) > _MOST_QUERIES:
        return Library(data, model, runner)
    index = _Index("vectors", data, model, runner)
    if found := index.load():
        wanted = {*found["troubled"].tolist(), *_nearest(found, queries.vectors, k).tolist()}
        return Library(data.take(sorted(wanted)), model, runner.quiet())
    library = Library(data, model, runner)
    index.store(library, _vectors_of)
    return library


def catalogue(data: Dataset, model: Model, runner: Runner) -> tuple[list[Entry], Skipped]:
    """Every usable sound's entry, and the files that are skipped."""
    index = _Index("catalogue", data, model, runner, data.rows.to_numpy().tolist(), [*data.rows])
    if not (found := index.load()):
        library = Library(data, model, runner)
        entries = library.entries(range(len(library)))
        columns = {name: [each[name] for each in entries] for name in entries[0]}
        index.store(library, lambda *_: {"columns": columns})
        return entries, library.data.skipped
    # Reading the troubled files reports them again, as long as one usable file is among them.
    again = Library(
        data.take(sorted({found["usable"], *found["troubled"].tolist()})), model, runner.quiet()
    )
    rows = zip(*found["columns"].values(), strict=True)
    return [dict(zip(found["columns"], row, strict=True)) for row in rows], again.data.skipped


class _Index:
    """One for each kind, model and folder, so that a new index takes the place of a stale one.

    It is fresh while the files are unchanged, and whatever else it `rests_on`.
    """

    def __init__(
        self, kind: str, data: Dataset, model: Model, runner: Runner, *rests_on: object
    ) -> None:
        self._runner, self._files = runner, [str(x.source) for x in data.sounds if x.file]
        self._stamp = None
        is_suited = not data.arrays and len(self._files) in _INDEXED_SIZES
        if is_suited and runner.uses_cache and not model.spec.has_own_code:
            self._key = _key(kind, model, self._files)
            if stamp := joint_stamp(self._files):
                self._stamp = stamp + hashlib.sha256(ascii(rests_on).encode()).hexdigest()

    def load(self) -> Record | None:
        if self._stamp is None:
            return None
        with self._runner.cache() as cache:
            found = dict(cache.get([self._key])).get(self._key)
        return found if found and found["stamp"] == self._stamp else None

    def store(self, library: Library, make: Callable[[Library, np.ndarray, int], Record]) -> None:
        """`make` is given each usable sound's number among the files, and their count."""
        if self._stamp is None:
            return
        number_of = {file: number for number, file in enumerate(self._files)}
        numbers = np.array([number_of[str(sound)] for sound in library.sounds])
        untroubled = numbers[[not each.warnings for each in library.analyses]]
        troubled = np.setdiff1d(np.arange(len(self._files)), untroubled)
        record = {"stamp": self._stamp, "troubled": troubled, "usable": int(numbers[0])}
        with self._runner.cache() as cache:
            cache.put({self._key: record | make(library, numbers, len(self._files))})


def _key(kind: str, model: Model, files: list[str]) -> bytes:
    described = [model.spec, model.features, model.classes, model.taxa, model.calibration]
    digest = hashlib.sha256(repr(described).encode())
    categoriser = model.categoriser.network if model.categoriser else ()
    for weights in (*model.network, *categoriser, *(model.loops or ())):
        digest.update(b"" if weights is None else weights.tobytes())
    ends = [Path(file).absolute().parts for file in (files[0], files[-1])]
    folder = [one for one, other in zip(*ends, strict=False) if one == other]
    return b"%a%b%a" % (kind, digest.digest(), folder)


def _vectors_of(library: Library, numbers: np.ndarray, n_files: int) -> Record:
    """A row of bytes and a scale for each file. Those of a skipped one are 0."""
    rows, scales, done = np.zeros(0, np.int8), np.zeros(n_files, "<f4"), 0
    for block in library.vector_blocks():
        rows = rows if done else np.zeros((n_files, block.shape[1]), np.int8)
        places = numbers[done : (done := done + len(block))]
        scales[places] = np.abs(block).max(axis=1) / 127
        rows[places] = np.rint(block / scales[places, None])
    return {"scales": scales, "rows": rows}


def _nearest(index: Record, queries: np.ndarray, k: int) -> np.ndarray:
    scales, rows = index["scales"][:, None], index["rows"]
    blocks = np.array_split(rows, len(rows) // _ROWS_AT_ONCE)
    similarity = scales * np.vstack([block.astype(np.float32) @ queries.T for block in blocks])
    similarity[scales[:, 0] == 0] = -np.inf
    last = np.sort(similarity, axis=0)[max(len(rows) - k - _SPARE, 0)]
    return np.flatnonzero((similarity >= last - _MARGIN).any(axis=1))
