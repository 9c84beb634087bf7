"""The sounds whose names disagree with them: in pitch, tempo, key or kind of drum."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise
from pathlib import PurePath

from ..data.columns import optional_column
from ..data.taxonomy import find_instrument
from ..util.keys import named_key, relative_key
from ..util.pitches import midi_number, named_pitch
from ..util.wording import count
from .collection import Library

Fault = tuple[int, str, str]  # a sound's position, the kind of fault, and its detail

_OUT_OF_TUNE = 0.7  # semitones
_FEWEST_FOR_OFFSET, _OFFSET_SHARE = 4, 0.6
_TEMPO = r"(?<![\d.])([5-9]\d|[12]\d\d)(\.\d+)?(?!\d)"
_MARKED_TEMPO = re.compile(rf"0?{_TEMPO}[ _-]?bpm|bpm[ _-]?0?{_TEMPO}", re.IGNORECASE)
_BARE_TEMPO = re.compile(rf"(?<![A-Za-z#]){_TEMPO}(?![A-Za-z])")
_OFF_TEMPO = 0.015
_SURE_KEY, _SURE_OF_RELATIVE = 0.5, 0.9
_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")

_log = logging.getLogger(__name__)


def misnamed(library: Library) -> list[Fault]:
    """A manifest's `pitch` takes the place of the one in a name."""
    rows, stems = library.data.rows, [PurePath(path).stem for path in library.paths]
    column = optional_column(rows, "pitch")
    return [
        *_wrong_pitches(library, rows[column].tolist() if column else [f"{x}." for x in stems]),
        *_wrong_tempos(library, stems),
        *_wrong_keys(library, stems),
        *_wrong_drums(library, stems),
    ]


def _wrong_pitches(library: Library, texts: list[str]) -> Iterator[Fault]:
    """Sounds whose pitch differs from their name.

    An offset that most of a folder shares is allowed: it is another octave numbering, or the
    written pitch of a transposing instrument.
    """
    folders = defaultdict(list)
    pitches = [int(text) if text.isdecimal() else named_pitch(text) for text in texts]
    if unnamed := pitches.count(None):
        _log.info(
            "No note is named for %s of %s, so their pitch is not checked.",
            f"{unnamed:,}",
            count(len(texts), "file"),
        )
    for n, named in enumerate(pitches):
        if named is not None and (hz := library.answer(n)["pitch_hz"]):
            folders[PurePath(library.paths[n]).parent].append((n, midi_number(hz) - named))
    for members in folders.values():
        usual, times = Counter(round(gap) for _, gap in members).most_common(1)[0]
        has_offset = len(members) >= _FEWEST_FOR_OFFSET and times >= _OFFSET_SHARE * len(members)
        for n, gap in members:
            if min(abs(gap - each) for each in ([usual] if has_offset else [0, 12])) > _OUT_OF_TUNE:
                steps = gap - usual * has_offset
                side = "above" if steps > 0 else "below"
                heard = library.answer(n)["pitch"]
                yield n, "pitch", f"it sounds {heard}, {abs(steps):.1f} semitones {side} its name"


def _wrong_tempos(library: Library, stems: list[str]) -> Iterator[Fault]:
    """Half and double time agree. A bare number is a tempo unless its folder's mostly are not."""
    folders = defaultdict(list)
    for n, stem in enumerate(stems):
        marked = ["".join(each) for each in _MARKED_TEMPO.findall(stem)]
        numbers = list(map(float, marked or map("".join, _BARE_TEMPO.findall(stem))))
        if numbers and (bpm := library.verdict(n)["bpm"]):
            gap = min(abs(bpm * speed / x - 1) for x in numbers for speed in (0.5, 1, 2))
            verb = "sounds" if bpm == library.analyses[n].bpm else "is listed"
            detail = f"it {verb} at {bpm:.4g} bpm, and its name says {numbers[0]:g}"
            folder = None if marked else PurePath(library.paths[n]).parent
            folders[folder].append((n, "tempo", detail) if gap > _OFF_TEMPO else None)
    for folder, members in folders.items():
        wrong = list(filter(None, members))
        if folder is None or len(wrong) <= max(2, _OFFSET_SHARE * len(members)):
            yield from wrong


def _wrong_keys(library: Library, stems: list[str]) -> Iterator[Fault]:
    """A relative key has the same notes, so that fault needs more confidence."""
    for n, named in enumerate(map(named_key, stems)):
        if named and (verdict := library.verdict(n))["key"] not in (None, named):
            needed = _SURE_OF_RELATIVE if verdict["key"] == relative_key(named) else _SURE_KEY
            if (verdict["key_confidence"] or 1) >= needed:  # a manifest's key has none
                verb = "sounds" if verdict["key_confidence"] else "is listed"
                yield n, "key", f"it {verb} in {verdict['key']}, and its name says {named}"


def _wrong_drums(library: Library, stems: list[str]) -> Iterator[Fault]:
    """Where a name gives one drum, and the model is sure of another."""
    for n, stem in enumerate(stems):
        words = _WORDS.findall(stem)
        found = map(find_instrument, [*words, *map("".join, pairwise(words))])
        named, answer = {x.name for x in found if x and x.family == "drums"}, library.answer(n)
        is_sure_drum = answer.get("family") == "drums" and not answer["uncertain"]
        if is_sure_drum and not answer["by_category"] and len(named) == 1:
            heard = find_instrument(answer["label"])
            if heard and heard.name not in named:
                detail = f"it sounds like a {heard.name}, and its name says {named.pop()}"
                yield n, "drum", detail.replace("_", " ")
