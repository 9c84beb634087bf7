"""The sounds that DATA names, each with its cached description."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from itertools import chain, compress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..audio.sound import Sound
from ..data.copies import copy_groups, group_numbers
from ..data.paths import (
    ANSWER_COLUMN,
    CATEGORY_ANSWER_COLUMN,
    GUESS_COLUMN,
    as_path_text,
    find_sounds,
    is_table_name,
    on_disk,
    paths_and_sounds,
)
from ..errors import InputError, Skipped, report_skipped
from ..features.failures import keep_usable
from ..features.fingerprints import digests
from ..recognition.analysis import analyse_sounds
from ..recognition.answers import Answer
from ..recognition.categories.names import OF_THEIR_OWN, find_category
from ..recognition.doubts import recording_doubts
from ..recognition.model import Model, class_name, load_model
from ..recognition.network import log_softmax, standardise
from ..recognition.notes import note_weights
from ..recognition.prediction import answer_analyses
from ..util.output import PathLike, identity, is_same_file, relative_path
from ..util.runner import Runner
from ..util.wording import some
from .verdicts import Given, Verdict, says_category, says_label, stated, verdict_of

if TYPE_CHECKING:
    import pandas as pd

    from ..data.listing import Listing

_SOUNDS_AT_ONCE = 512
_FEATURE_WEIGHT = 0.5

_log = logging.getLogger(__name__)


@dataclass
class LibraryInput:
    """Sounds by name, before any is read. `labels` are a manifest's, with "" where it has none."""

    sounds: list[Sound]
    skipped: Skipped = field(default_factory=list)
    labels: dict[str, str] = field(default_factory=dict)
    corrected: set[str] | None = None  # if the labels are predictions, those that were changed
    guesses: dict[str, str] = field(default_factory=dict)  # unchecked labels, from `GUESS_COLUMN`
    categories: dict[str, str] = field(default_factory=dict)  # from a `category` column
    first_categories: dict[str, str] = field(default_factory=dict)  # `CATEGORY_ANSWER_COLUMN`

    @property
    def files(self) -> list[str]:
        return [sound.file for sound in self.sounds if sound.file]


def list_sounds(data: Any, sr: int | None = None, exclude: Sequence[str] = ()) -> LibraryInput:
    """List the sounds. Labels come only from a manifest, whose loader is slow to import."""
    is_table = hasattr(type(data), "columns") or any(
        isinstance(each, str) and is_table_name(each) for each in paths_and_sounds(data, sr)
    )
    if not is_table:
        return LibraryInput(*find_sounds(data, sr, exclude))
    from ..data.columns import finest_label
    from ..data.listing import Listing
    from ..data.loader import DataOptions, open_data
    from ..data.measuring import listing_of

    opened = open_data(data, DataOptions(sr=sr, exclude=exclude), want_audio=True)
    if not isinstance(opened, Listing):
        if (listing := listing_of(opened)) is None:
            raise InputError("this needs the audio, and DATA is a feature table without it")
        return from_listing(listing)
    return from_listing(opened, finest_label(opened.rows))


def from_listing(listing: "Listing", column: str | None = None) -> LibraryInput:
    """The whole files of a listing, each once, with the labels in `column`."""
    from ..data.columns import optional_column
    from ..data.listing import is_unchecked

    names = openable_names(listing)
    sounds = {name: listing.sounds.get(name) or on_disk(".", name) for name in names}
    labels = dict(zip(names, listing.rows[column], strict=True)) if column else {}
    named = optional_column(map(str, listing.rows), "category")
    guesses, categories, first_categories = (
        dict(zip(names, listing.rows.get(name, ()), strict=False))
        for name in (GUESS_COLUMN, named, CATEGORY_ANSWER_COLUMN)
    )
    corrected = None
    if ANSWER_COLUMN in listing.rows:
        corrected = set(compress(names, ~is_unchecked(listing.rows)))
    return LibraryInput(
        [Sound(*x) for x in sounds.items()],
        listing.skipped,
        labels,
        corrected,
        guesses,
        categories,
        first_categories,
    )


def openable_names(listing: "Listing") -> list[str]:
    """Each row's path: relative to the current folder, or absolute if that is shorter."""
    root = min(relative_path(listing.root, "."), listing.root.resolve().as_posix(), key=len)
    return [
        x if x in listing.sounds else as_path_text(str(Path(root, x))) for x in listing.rows["path"]
    ]


def without_links(listed: LibraryInput) -> LibraryInput:
    """List each file once, whatever links lead to it, and never by a symbolic link if possible."""
    kept: dict[str, Sound] = {}  # by the first name that was met
    alike: dict[object, list[str]] = {}
    for name, sound, *_ in listed.sounds:
        first = name
        if isinstance(sound, str) and (place := _file_identity(sound)):
            names = alike.setdefault(place, [])
            first = next((x for x in names if is_same_file(str(kept[x][1]), sound)), name)
            names += [name] * (first == name)
        if first not in kept or (first != name and _is_linked(kept[first][1]) > _is_linked(sound)):
            kept[first] = Sound(name, sound)
    return replace(listed, sounds=list(kept.values()))


def _file_identity(file: str) -> tuple[int, ...] | None:
    try:
        status = os.stat(file)  # noqa: PTH116 (a Path for each file would double the time)
    except (OSError, ValueError):
        return None
    return identity(status)


def _is_linked(file: Any) -> tuple[bool, bool]:
    """Whether it is a symbolic link itself, and whether it is reached through one."""
    return Path(file).is_symlink(), Path(file).resolve() != Path(os.path.abspath(file))  # noqa: PTH100


class Library:
    """Described sounds. Every list and array has an entry for each usable one, in order."""

    def __init__(
        self, listed: LibraryInput, model: Model, runner: Runner, strict: bool = False
    ) -> None:
        self.model, self.runner = model, runner
        results = analyse_sounds(listed.sounds, model.spec, runner)
        usable, self.skipped = keep_usable(listed.sounds, results, listed.skipped, strict)
        self.paths = [listed.sounds[n].name for n in usable]
        self.sounds = [listed.sounds[n].source for n in usable]
        self.analyses = list(usable.values())
        self._listed, self._spelt = listed, cache(partial(class_name, model))
        self.given_labels = [self._spelt(listed.labels.get(path, "")) for path in self.paths]
        if others := {x for x in listed.categories.values() if x and not find_category(x)}:
            _log.info("These are no categories, so they are passed over: %s.", some(sorted(others)))
        self._answers: dict[int, Answer] = {}

    def __len__(self) -> int:
        return len(self.paths)

    def skip(self, skipped: Skipped, strict: bool) -> None:
        """Report files as left out."""
        report_skipped(skipped, strict)
        self.skipped += skipped

    def answer(self, position: int) -> Answer:
        """What `predict` says of a sound."""
        return self.answers([position])[0]

    def answers(self, positions: Sequence[int]) -> list[Answer]:
        """What `predict` says of each sound. A batch is several times quicker than single calls."""
        if new := [n for n in positions if n not in self._answers]:
            analyses = [self.analyses[n] for n in new]
            self._answers |= zip(new, answer_analyses(self.model, analyses), strict=True)
        return [self._answers[n] for n in positions]

    def faults(self, position: int) -> list[str]:
        """What is wrong with a recording, whether or not that puts its answer in doubt."""
        notes = self.analyses[position].notes
        is_hit = self.answer(position).get("family") == "drums"
        return recording_doubts(notes, note_weights(notes), is_hit)

    def verdict(self, position: int) -> Verdict:
        analysis = self.analyses[position]
        return verdict_of(self._given(position), self.answer(position), analysis, self.model)

    def said(self, position: int) -> tuple[str, str | None]:
        """The user's own label and category. One that is outweighed, or a model's, is left out."""
        given, answer = self._given(position), self.answer(position)
        label, category = stated(given, answer, self.model)
        is_label_said = says_label(given, answer)
        if not (says_category(given, answer) or (is_label_said and not label)):
            category = None
        return label if is_label_said and category not in OF_THEIR_OWN else "", category

    def only(self, kept: np.ndarray) -> "Library":
        """The sounds that are marked in `kept`. It must come before any cached property."""
        part = copy(self)
        for name in ("paths", "sounds", "analyses", "given_labels"):
            setattr(part, name, list(compress(getattr(self, name), kept)))
        part._answers = {}
        return part

    def _given(self, position: int) -> Given:
        path, listed = self.paths[position], self._listed
        guess = listed.guesses.get(path)
        return Given(
            self.given_labels[position],
            listed.categories.get(path, ""),
            guess and self._spelt(guess),
            listed.corrected is not None,
            path in (listed.corrected or ()),
            listed.first_categories.get(path, ""),
        )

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

    def rows_of(self, listing: "Listing") -> "pd.DataFrame":
        """The listing's row for each sound, with its path as `paths` has it."""
        rows = listing.rows.assign(path=openable_names(listing))
        rows = rows.drop_duplicates("path", keep="last")
        rows = rows.set_index("path").loc[self.paths].reset_index()
        return rows.drop(columns=["start", "end"], errors="ignore")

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


@dataclass
class Listener:
    """The options that the library's functions share. While it is open, it holds the workers.

    model : Model or path, optional
        The model that names and compares the sounds. The default is the bundled one.
    exclude : list of str
        Globs of files or folders to leave out.
    cache : bool
        Read and write the cache.
    strict : bool
        Fail if any file is skipped.
    jobs : int, optional
        Processes. The default is one for each core.
    scheduler : str, optional
        The address of a Dask scheduler whose workers see the same files.
    verbose : bool
        Show progress on standard error.
    """

    model: Model | PathLike | None = None
    exclude: Sequence[str] = ()
    cache: bool = True
    strict: bool = False
    jobs: int | None = None
    scheduler: str | None = None
    verbose: bool = True

    def __enter__(self) -> None:
        self._model = self.model if isinstance(self.model, Model) else load_model(self.model)
        self._extraction = Runner(self.jobs, self.scheduler, self.cache, self.verbose)

    def __exit__(self, *error: object) -> None:
        self._extraction.__exit__(*error)

    def hear(self, listed: LibraryInput, *, quietly: bool = False) -> Library:
        runner = self._extraction.quiet() if quietly else self._extraction
        return Library(listed, self._model, runner, self.strict)
