"""The material of the training mixes: players, each with notes and perhaps with real lines."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import librosa
import numpy as np
import scipy.ndimage
import soxr

from instrumentfs.audio import condition
from instrumentfs.audio.decode import decode
from instrumentfs.data.taxonomy import FAMILY_OF
from instrumentfs.features.mix.definitions import OTHER, PITCHED
from instrumentfs.features.mix.patches import HOP, RATE
from instrumentfs.features.pitch import estimate_pitch
from model_sources.manifest import RECORDED, SourceNote, listed, note_file, rings

FINE_RATE = 2 * RATE  # at which sounds are kept, so that linear interpolation can retune them

# The lowest and highest key that each is written for.
RANGES = {
    "trumpet": (54, 84),
    "horn": (41, 77),
    "trombone": (40, 72),
    "tuba": (28, 60),
    "flute": (60, 96),
    "oboe": (53, 89),
    "clarinet": (46, 89),
    "bassoon": (34, 72),
    "saxophone": (38, 86),
    "violin": (55, 96),
    "viola": (48, 81),
    "cello": (36, 74),
    "double_bass": (28, 58),
    "piano": (28, 96),
    "guitar": (40, 81),
    "bass_guitar": (28, 55),
    "organ": (29, 89),
    "voice": (43, 81),
    OTHER: (36, 96),
}
_SHORTEST_NOTE = 8  # frames


class Sample(NamedTuple):
    """A note at `FINE_RATE` and of unit power, with its pitch as a MIDI number."""

    samples: np.ndarray
    key: float


class Line(NamedTuple):
    """A real part, with a pitch for each frame, or NaN where it rests."""

    samples: np.ndarray
    keys: np.ndarray
    duet: str


@dataclass
class Player:
    """One source's instrument, played in one way. A drum's notes have no key."""

    instrument: str
    source: str
    is_recorded: bool
    rings: bool  # it is struck or plucked
    notes: list[Sample] = field(default_factory=list)
    line: Line | None = None


def note_players(notes: Iterable[SourceNote]) -> list[Player]:
    found: dict[tuple[str, ...], list[Sample]] = defaultdict(list)
    for note in notes:
        family, samples = FAMILY_OF.get(note.instrument), note.samples.astype(np.float32)
        key = np.nan
        if family and family != "drums":
            pitch = estimate_pitch(condition.Note(samples[: condition.RATE]))
            key = float(librosa.hz_to_midi(pitch.hz)) if pitch.is_clear else np.nan
        low, high = RANGES.get(note.instrument, RANGES[OTHER])
        if family == "drums" or (family and low - 3 <= key <= high + 5):
            name = note.instrument, note.source, note.kind, note.trait
            found[name].append(_sample(_fine(samples, condition.RATE), key))
    players = []
    for (instrument, source, kind, trait), samples in found.items():
        family = FAMILY_OF[instrument]
        is_ringing = rings(instrument) or trait == "pizzicato"
        name = instrument if instrument in PITCHED or family == "drums" else OTHER
        players.append(Player(name, source, kind == RECORDED, is_ringing, samples))
    return players


def phrase_players(folders: list[Path]) -> Iterator[Player]:
    """A player for each solo of `phrases.csv`, with the notes that it holds."""
    for row in listed("phrases.csv"):
        if row["kind"] == "solo":
            recording = decode(note_file(folders, row))
            samples = _fine(recording.samples, recording.rate)
            keys = _pitch_track(samples[::2], RANGES[row["instruments"]])
            playing = np.repeat(np.isfinite(keys), 2 * HOP)[: len(samples)]
            line = Line((samples / samples[playing].std()).astype("f2"), keys, row["duet"])
            yield Player(row["instruments"], row["source"], True, False, _held_notes(line), line)


def _fine(samples: np.ndarray, rate: int) -> np.ndarray:
    return soxr.resample(soxr.resample(samples, rate, RATE), RATE, FINE_RATE)


def _sample(samples: np.ndarray, key: float) -> Sample:
    samples = samples.astype(np.float32)
    return Sample((samples / (samples[: FINE_RATE // 2].std() + 1e-6)).astype("f2"), key)


def _pitch_track(samples: np.ndarray, keys: tuple[int, int]) -> np.ndarray:
    """YIN's pitch, where the line is loud enough and the pitch is steady."""
    low, high = librosa.midi_to_hz([keys[0] - 2, keys[1] + 6])
    framing = {"frame_length": 1024, "hop_length": HOP}
    track = librosa.hz_to_midi(librosa.yin(samples, fmin=low, fmax=high, sr=RATE, **framing))
    level = librosa.feature.rms(y=samples, **framing)[0]
    steps = np.abs(np.diff(track, prepend=track[0], append=track[-1]))
    is_steady = np.minimum(steps[1:], steps[:-1]) < 0.3
    is_loud = level > np.quantile(level, 0.95) / 20
    return np.where(scipy.ndimage.median_filter(is_steady & is_loud, 5), track, np.nan)


def _held_notes(line: Line) -> list[Sample]:
    smooth = scipy.ndimage.median_filter(np.nan_to_num(line.keys), 7)
    edges = [0]
    for frame, key in enumerate(smooth):
        if abs(key - smooth[min(edges[-1] + 2, frame)]) > 0.6:
            edges.append(frame)
    return [
        _sample(line.samples[2 * HOP * start : 2 * HOP * min(end, start + 100)], key)
        for start, end in pairwise(edges)
        if end - start >= _SHORTEST_NOTE and (key := float(np.median(smooth[start:end])))
    ]
