"""The sounds that DATA names, each with its analysis, its answer and its place among the others."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import replace
from functools import cache, cached_property, partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..audio.sound import Samples
from ..data.columns import finest_label, optional_column
from ..data.copies import copy_groups, group_numbers
from ..data.dataset import Dataset, new_listing
from ..data.loading import Data, Reading, open_data, paths_in
from ..data.manifests import is_unchecked
from ..data.paths import (
    ANSWER_COLUMN,
    CATEGORY_ANSWER_COLUMN,
    GUESS_COLUMN,
    TYPE_ANSWER_COLUMN,
    as_path_text,
    find_sounds,
    is_table_name,
    paths_and_sounds,
)
from ..data.roles import Roles
from ..errors import InputError, warn
from ..features.checksums import digests
from ..recognition.analysis import analyse_listing
from ..recognition.answers import Answer
from ..recognition.categories.names import find_category
from ..recognition.doubts import recording_doubts
from ..recognition.model import Model, class_name
from ..recognition.network import log_softmax, standardise
from ..recognition.notes import note_weights
from ..recognition.prediction import answer_analyses
from ..util.keys import NONE_WORDS, read_bpm, read_key
from ..util.output import identity, is_same_file, relative_path
from ..util.runner import Runner
from ..util.wording import abridged
from .verdicts import Given, Verdict, users_labels, verdict_of

Entry = dict[str, Any]

_FIGURES = (
    *("pitch", "pitch_hz", "seconds", "loudness", "peak", "brightness"),
    *("stated_bpm", "stated_pitch"),
)
_SOUNDS_AT_ONCE = 512
_FEATURE_WEIGHT = 0.5

_log = logging.getLogger(__name__)


def list_sounds(source: Data, reading: Reading) -> Dataset:
    """A listing of whole files. Its labels come only from a manifest, and never from names."""
    if not (is_frame := hasattr(type(source), "columns")):
        source = paths_and_sounds(source, reading.sr)
    if is_frame or any(map(is_table_name, paths_in(source))):
        data = open_data(source, reading, Roles(), want_audio=True)
        if data.is_listing:
            return whole_files(data)
        if not (at_hand := list(data.sounds_at_hand())):
            raise InputError("this needs the audio, and DATA is a feature table without it")
        rows = data.rows[["path"]].iloc[at_hand].astype(str)
        return whole_files(replace(data, rows=rows, skipped=[], is_listing=True))
    sounds, skipped = find_sounds(source, reading.sr, reading.exclude)
    return new_listing(
        Path(),
        pd.DataFrame({"path": [as_path_text(sound.name) for sound in sounds]}, dtype=object),
        skipped=skipped,
        strict=reading.strict,
        arrays={x.name: x.source for x in sounds if isinstance(x.source, Samples)},
        given_paths=paths_in(source),
    )


def whole_files(data: Dataset) -> Dataset:
    """A row for each of a listing's files, under a path that opens from the current folder.

    That path is relative, or absolute if that is shorter. A file's last row gives its labels.
    """
    root = data.root
    start = min(relative_path(root, "."), root.resolve().as_posix(), key=len)
    paths = [
        x if x in data.arrays else as_path_text(str(Path(start, x))) for x in data.rows["path"]
    ]
    last_rows = list({path: position for position, path in enumerate(paths)}.values())
    rows = data.rows.assign(path=paths).iloc[last_rows]
    rows = rows.drop(columns=["start", "end"], errors="ignore")
    return replace(data, rows=rows).with_metadata(root=Path())


def without_links(data: Dataset) -> Dataset:
    """List each file once, whatever links lead to it, and never by a symbolic link if possible."""
    files = [sound.file or "" for sound in data.sounds]
    kept: dict[int, int] = {}  # the position to keep, by the first at which its file was met
    alike: dict[object, list[int]] = {}
    for position, file in enumerate(files):
        first = position
        if file and (place := _file_identity(file)):
            earlier = alike.setdefault(place, [])
            first = next((n for n in earlier if is_same_file(files[n], file)), position)
            if first == position:
                earlier.append(position)
        if first == position or _is_linked(files[kept[first]]) > _is_linked(file):
            kept[first] = position
    return data if len(kept) == len(files) else data.take(list(kept.values()))


def given_labels(data: Dataset) -> set[str]:
    """Those of a manifest's finest column."""
    return set(data.rows[column]) if (column := finest_label(data.rows)) else set()


def _file_identity(file: str) -> tuple[int, ...] | None:
    try:
        status = os.stat(file)  # noqa: PTH116 (a Path for each file would double the time)
    except (OSError, ValueError):
        return None
    return identity(status)


def _is_linked(file: str) -> tuple[bool, bool]:
    """Whether it is a symbolic link itself, and whether it is reached through one."""
    return Path(file).is_symlink(), Path(file).resolve() != Path(os.path.abspath(file))  # noqa: PTH100


class Library:
    """Analysed sounds. Every list and array has an entry for each usable one, in order.

    The column that holds a manifest's labels is by default its finest.
    """

    def __init__(
        self, data: Dataset, model: Model, runner: Runner, label_column: str | None = None
    ) -> None:
        self.model, self.runner = model, runner
        self.data, self.analyses = analyse_listing(data, model.spec, runner)
        self.paths: list[str] = self.data.rows["path"].tolist()
        self.sounds = [sound.source for sound in self.data.sounds]
        self.given = _given_in(self.data.rows, label_column or finest_label(data.rows), model)
        self._answers: dict[int, Answer] = {}

    def __len__(self) -> int:
        return len(self.paths)

    def answer(self, position: int) -> Answer:
        """What `predict` says of a sound."""
        return self.answers([position])[0]

    def answers(self, positions: Sequence[int]) -> list[Answer]:
        """What `predict` says of each sound. A batch is several times quicker than single calls."""
        if new := [n for n in positions if n not in self._answers]:
            analyses = [self.analyses[n] for n in new]
            self._answers |= zip(new, answer_analyses(self.model, analyses), strict=True)
        return [self._answers[n] for n in positions]

    def defects(self, position: int) -> list[str]:
        """What is wrong with a recording, whether or not that puts its answer in doubt."""
        notes = self.analyses[position].notes
        is_hit = self.answer(position).get("family") == "drums"
        return recording_doubts(notes, note_weights(notes), is_hit)

    def verdict(self, position: int) -> Verdict:
        given, analysis = self.given[position], self.analyses[position]
        return verdict_of(given, self.answer(position), analysis, self.model)

    def entries(self, positions: Sequence[int]) -> list[Entry]:
        """Each one's line of a catalogue: its path, its verdict and its figures."""
        entries = []
        for n, answer in zip(positions, self.answers(positions), strict=True):
            figures = {name: answer[name] for name in _FIGURES}
            figures[TYPE_ANSWER_COLUMN], verdict = answer["type"], self.verdict(n)
            figures["variant"] = (
                answer.get("variant") if verdict["type"] == answer["label"] else None
            )
            entries.append({"path": self.paths[n]} | verdict | figures)
        return entries

    def said(self) -> list[tuple[str, str | None]]:
        """Each sound's `users_labels`."""
        answers = self.answers(range(len(self)))
        said = [users_labels(*each, self.model) for each in zip(self.given, answers, strict=True)]
        rows = zip(self.paths, self.given, said, strict=True)
        if unsure := [
            path for path, x, own in rows if x.is_unmarked and own[0] in self.model.classes
        ]:
            warn(
                "this file does not say which labels you changed, and an earlier model may have "
                f"given those of {abridged(unsure)}; check them, or download it from a new page"
            )
        return said

    def only(self, is_kept: np.ndarray) -> "Library":
        """Some of the sounds. It must come before any cached property."""
        part, kept = copy(self), np.flatnonzero(is_kept).tolist()
        part.data = self.data.take(kept)
        part.analyses, part.given = [self.analyses[n] for n in kept], [self.given[n] for n in kept]
        part.paths, part.sounds = [self.paths[n] for n in kept], [self.sounds[n] for n in kept]
        part._answers = dict(enumerate(self.answers(kept)))
        return part

    def verdicts(self) -> list[Verdict]:
        """Every sound's `verdict`."""
        self.answers(range(len(self)))
        return list(map(self.verdict, range(len(self))))

    def digests(self, positions: Sequence[int]) -> list[bytes]:
        """The SHA-256 of each one's file. What is no readable file gets bytes of its own."""
        files = {n: x for n in positions if isinstance(x := self.sounds[n], str)}
        found = dict(zip(files, digests(list(files.values()), self.runner), strict=True))
        return [found.get(n) or os.urandom(32) for n in positions]

    @cached_property
    def copy_groups(self) -> list[list[int]]:
        """The sounds whose signatures match: close enough to share a fold, but not confirmed."""
        return copy_groups([each.signature for each in self.analyses], self.runner)

    @property
    def copy_numbers(self) -> np.ndarray:
        return group_numbers(self.copy_groups, len(self))

    def notes(self) -> tuple[np.ndarray, np.ndarray]:
        """The model's features of every note, and the position of each one's sound."""
        sounds = np.repeat(np.arange(len(self)), [len(each.notes) for each in self.analyses])
        values = np.concatenate([each.values for each in self.analyses])
        return values[:, self.model.positions], sounds

    @cached_property
    def features(self) -> np.ndarray:
        """Each sound's features, averaged over its notes."""
        return _stacked(self._pooled(lambda values: values), len(self))

    @cached_property
    def vectors(self) -> np.ndarray:
        """Unit vectors, whose dot product is the similarity of two sounds."""
        return _stacked(self.vector_blocks(), len(self))

    def vector_blocks(self) -> Iterator[np.ndarray]:
        """`vectors`, a few hundred at a time, for work that need not hold them all."""
        categoriser, done = self.model.categoriser, 0
        for block in map(_unit, self._pooled(timbre_of(self.model))):
            if categoriser:
                profiles = self.profiles(slice(done, done := done + len(block)))
                block = _unit(np.hstack([block, categoriser.vectors(profiles)]))
            yield block

    def profiles(self, positions: slice = slice(None)) -> np.ndarray:
        return np.array([each.profile for each in self.analyses[positions]], np.float32)

    def _pooled(self, function: Callable[[np.ndarray], np.ndarray]) -> Iterator[np.ndarray]:
        """The function of each note's features, averaged with its weight in its sound."""
        for first in range(0, len(self), _SOUNDS_AT_ONCE):
            part = self.analyses[first : first + _SOUNDS_AT_ONCE]
            sizes = np.array([len(each.notes) for each in part])
            values = np.concatenate([each.values for each in part])
            rows = function(values.take(self.model.positions, axis=1))
            firsts = np.cumsum(sizes) - sizes
            for n in np.flatnonzero(sizes > 1).tolist():
                weights = (note_weights(part[n].notes) + 1e-30).astype(np.float32)
                rows[firsts[n]] = weights / weights.sum() @ rows[firsts[n] :][: sizes[n]]
            yield rows[firsts] if len(rows) > len(part) else rows


def _given_in(rows: pd.DataFrame, label_column: str | None, model: Model) -> list[Given]:
    def cells(name: str | None, otherwise: str | None = "") -> list:
        return rows[name].tolist() if name in rows else [otherwise] * len(rows)

    as_class, is_prediction = cache(partial(class_name, model)), ANSWER_COLUMN in rows
    categories = cells(optional_column(rows, "category"))
    if others := {each for each in categories if each and not find_category(each)}:
        _log.info("These are no categories, so they are passed over: %s.", abridged(sorted(others)))
    tempos = cells(optional_column(rows, "bpm") or optional_column(rows, "tempo"))
    return list(
        map(
            Given,
            map(as_class, cells(label_column)),
            categories,
            [guess and as_class(guess) for guess in cells(GUESS_COLUMN, None)],
            [is_prediction] * len(rows),
            (is_prediction & ~is_unchecked(rows)).tolist(),
            cells(CATEGORY_ANSWER_COLUMN),
            _read_cells(tempos, read_bpm, 0.0, "tempos"),
            _read_cells(cells(optional_column(rows, "key")), read_key, "", "keys"),
        )
    )


def _read_cells(cells: list[str], read: Callable[[str], Any], none: Any, plural: str) -> list[Any]:
    """None for an empty cell, and `none` for one that says that the sound has no such thing."""
    values = {x: none if x.casefold() in NONE_WORDS else read(x) for x in set(cells)}
    if others := sorted(x for x, value in values.items() if x and value is None):
        warn(f"these are no {plural}, so the measured ones are used: {abridged(others)}")
    return [values[each] for each in cells]


def timbre_of(model: Model) -> Callable[[np.ndarray], np.ndarray]:
    """A function from features to embeddings, whose cosine similarity compares two notes' timbre.

    The hidden layer and the class probabilities identify an instrument across recordings, but are
    trained to ignore tone colour and room. The standardised features add those back.
    """
    network = model.network
    middle = network.embed(network.mean + network.scale * network.centres).mean(axis=0)

    def vectors(values: np.ndarray) -> np.ndarray:
        plain = standardise(values, network.mean, network.scale)
        hidden = network.hidden(plain)
        roots = np.exp(log_softmax(hidden @ network.output_weights + network.output_bias) / 2)
        hidden -= middle
        return np.hstack([_unit(hidden), roots, _unit(plain, _FEATURE_WEIGHT)])

    return vectors


def _unit(rows: np.ndarray, length: float = 1.0) -> np.ndarray:
    """The same rows, each scaled in place to that length."""
    rows *= length / (np.sqrt(np.vecdot(rows, rows))[:, None] + np.float32(1e-12))
    return rows


def _stacked(blocks: Iterable[np.ndarray], n_rows: int) -> np.ndarray:
    """As `np.vstack`, without holding every row twice."""
    rows = chain.from_iterable(blocks)
    first = next(rows)
    return np.fromiter(chain([first], rows), (np.float32, len(first)), n_rows)
