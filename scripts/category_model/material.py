"""What the categories are learnt from: whole recordings, and notes to make more sounds from."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import librosa
import numpy as np
import soxr

from instrumentfs.audio.condition import RATE, Note
from instrumentfs.audio.decode import decode
from instrumentfs.data.taxonomy import FAMILY_OF
from instrumentfs.features.pitch import estimate_pitch
from instrumentfs.recognition.categories.names import HIT, NOTE, PHRASE, VOCAL
from model_sources.manifest import (
    RECORDED,
    Places,
    SourceNote,
    listed,
    note_file,
    source_name,
    sources,
    verified_files,
)


class Original(NamedTuple):
    """A file or a note's samples, with its category. Only recorded ones are tested on."""

    sound: Path | np.ndarray
    category: str
    source: str
    is_recorded: bool = True
    bpm: float | None = None  # as its publisher states it
    holds: str = ""

    def samples(self) -> np.ndarray:
        if not isinstance(self.sound, Path):
            return self.sound.astype(np.float32)
        recording = decode(self.sound)
        return soxr.resample(recording.samples[: 40 * recording.rate], recording.rate, RATE)


class Player(NamedTuple):
    """One source's notes of one instrument, with their MIDI numbers. A drum's are 0."""

    instrument: str
    source: str
    notes: list[np.ndarray]
    keys: np.ndarray


def originals(places: Places, notes: list[SourceNote]) -> Iterator[Original]:
    for row in listed("library.csv"):
        path, bpm = note_file(places.recordings, row), float(row["bpm"] or 0) or None
        yield Original(path, row["category"], source_name(row["source"]), True, bpm, row["holds"])
    for row in listed("phrases.csv"):
        yield Original(note_file(places.recordings, row), PHRASE, row["source"])
    for entry in sources()["categories"]["files"]:
        for category, path in verified_files(entry, places.root):
            yield Original(path, category, entry["source"])
    for note in notes:
        family, is_recorded = FAMILY_OF.get(note.instrument), note.kind == RECORDED
        if family and not (is_recorded and family == "synth"):  # those include pads
            category = {"drums": HIT, "voice": VOCAL}.get(family, NOTE)
            yield Original(note.path or note.samples, category, note.source, is_recorded)


def players(notes: list[SourceNote]) -> list[Player]:
    found = defaultdict(list)
    for note in (each for each in notes if each.instrument in FAMILY_OF):
        key = 0.0
        if FAMILY_OF[note.instrument] != "drums":
            pitch = estimate_pitch(Note(note.samples[: RATE // 2].astype(np.float32)))
            if not pitch.is_clear:
                continue
            key = float(librosa.hz_to_midi(pitch.hz))
        found[note.instrument, note.source, note.trait].append((note.samples, key))
    return [
        Player(instrument, source, [samples for samples, _ in own], np.array([x for _, x in own]))
        for (instrument, source, _), own in found.items()
    ]
