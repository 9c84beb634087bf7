"""The sounds of a library that are nearest to a query in timbre."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from ..data.taxonomy import find_class
from ..errors import InputError, warn
from ..recognition.categories.names import CATEGORIES, VOCAL, find_category
from ..util.lists import comma_list
from ..util.output import is_same_file
from ..util.pitches import midi_number, named_pitch
from ..util.wording import abridged
from .collection import Library
from .verdicts import leading_name

_QUERIES_AT_ONCE, _JUDGED_AT_ONCE = 256, 32


@dataclass(frozen=True)
class Filters:
    """What a match must be. See `similar` for each."""

    classes: Sequence[str] = ()
    pitch: str | None = None
    min_length: float | None = None
    max_length: float | None = None

    def __post_init__(self) -> None:
        self.pitch_range(None)
        if (self.min_length or 0) > (np.inf if self.max_length is None else self.max_length):
            raise InputError("--min-length must not be above --max-length")

    def pitch_range(self, query_hz: float | None) -> tuple[float, float] | None:
        """The lowest and highest MIDI number that may match."""
        if self.pitch is None:
            return None
        if self.pitch.casefold() == "same":
            return (round(midi_number(query_hz)),) * 2 if query_hz else None
        ends = [
            named_pitch(name.capitalize()) for name in re.split(r"\s*(?:-|\.\.|:)\s*", self.pitch)
        ]
        if len(ends) > 2 or None in ends:
            raise InputError(
                f"--pitch takes a note (C4), a range (C3-C5) or same, not {self.pitch!r}"
            )
        known = [end for end in ends if end is not None]
        return min(known), max(known)

    def class_names(self, library: Library) -> set[str]:
        """The classes in the spellings of the model and of any manifest."""
        model = library.model
        every = (*model.classes, *model.families, *CATEGORIES, *(x.label for x in library.given))
        known = {name.casefold() for name in every}
        names = set()
        for name in comma_list(self.classes, {*known, *every}):
            category = None if name in model.classes else find_category(name)
            if not (found := category or find_class(name.casefold(), known)):
                listed = abridged(sorted(known - {""}), 60)
                raise InputError(f"no class is called {name!r}; there are {listed}")
            names.add(found)
        return names


def find_similar(
    queries: Library, library: Library, k: int, filters: Filters
) -> list[dict[str, Any]]:
    """For each query, its `k` best matches that pass the filters. It is never its own match.

    Unless classes are asked for, a sure loop, effect, chord or vocal gets only its own kind.
    """
    classes, matches = filters.class_names(library), []
    seconds = np.array([each.seconds for each in library.analyses])
    longest = np.inf if filters.max_length is None else filters.max_length
    allowed = np.flatnonzero((seconds >= (filters.min_length or 0)) & (seconds <= longest))
    for number, similarity in enumerate(_similarities(queries, library)):
        path = queries.paths[number]
        pitches = filters.pitch_range(queries.answer(number)["pitch_hz"])
        if filters.pitch and not pitches:
            warn(f"{path} has no single pitch, so --pitch same does not narrow its matches")
        order = allowed[np.argsort(-similarity[allowed], kind="stable")].tolist()
        query = queries.verdict(number)
        kind = {query["category"]} if query["by_category"] and not query["doubtful"] else set()
        for wanted in [kind, set()] if kind and not classes else [classes]:
            others = (
                n for n in order if not _is_same_file(library.sounds[n], queries.sounds[number])
            )
            if best := list(islice(_passing(library, others, wanted, pitches), k)):
                break
            if wanted is kind:
                warn(f"no other {query['category']} was found for {path}, so other kinds are given")
        matches.append(
            {"query": path, "similar": [_match(library, n, similarity[n]) for n in best]}
        )
    return matches


def _similarities(queries: Library, library: Library) -> Iterator[np.ndarray]:
    """Each query's similarity to every sound."""
    for first in range(0, len(queries), _QUERIES_AT_ONCE):
        asked = queries.vectors[first : first + _QUERIES_AT_ONCE]
        yield from np.hstack([asked @ block.T for block in library.vector_blocks()])


def _passing(
    library: Library,
    positions: Iterator[int],
    classes: set[str],
    pitches: tuple[float, float] | None,
) -> Iterator[int]:
    while batch := list(islice(positions, _JUDGED_AT_ONCE)):
        for position, answer in zip(batch, library.answers(batch), strict=True):
            hz, verdict = answer["pitch_hz"], library.verdict(position)
            if pitches and not (hz and pitches[0] <= round(midi_number(hz)) <= pitches[1]):
                continue
            names = [verdict["category"], leading_name(verdict).casefold()]
            if not verdict["by_category"]:
                names.append(verdict["family"].casefold())
            if verdict["category"] == VOCAL:
                names.append("voice")
            if not classes or classes.intersection(names):
                yield position


def _match(library: Library, position: int, similarity: float) -> dict[str, Any]:
    verdict = library.verdict(position)
    return {
        "path": library.paths[position],
        "similarity": min(float(similarity), 1.0),
        **{key: verdict[key] for key in ("label", "category", "by_category", "bpm")},
        "pitch": library.answer(position)["pitch"],
        "seconds": library.analyses[position].seconds,
    }


def _is_same_file(one: object, other: object) -> bool:
    return isinstance(one, str) and isinstance(other, str) and is_same_file(one, other)
