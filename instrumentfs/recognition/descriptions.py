"""Each recording's notes and features, cached once for prediction and the library's tools.

The decoders and the transforms are in `listening`, which is loaded only if a recording is new.
"""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..audio.limits import MAX_RECORDING_SECONDS
from ..data.paths import Sound
from ..errors import InputError
from ..features.batch import Extraction, Work
from ..features.catalogue import Settings
from ..features.jobs import Failure, Job
from ..util.wording import some

FULL_NOTE_SECONDS = 1.0  # a longer note gets no more weight


class HeardNote(NamedTuple):
    """One note of a recording."""

    start: float  # in seconds
    end: float
    peak: float  # as it was recorded
    hz: float | None  # None without a clear pitch
    clipped: float = 0.0  # the share of its loud samples that are clipped
    noise: float = -90.0  # the steady noise, in dB


@dataclass
class Heard:
    """A recording's notes, and what the library's tools show of it."""

    notes: list[HeardNote]
    values: np.ndarray  # float32, notes x features
    signature: np.ndarray  # bytes, by which its copies are found
    outline: np.ndarray  # the peak of each of a few equal stretches, from 0 to 255
    seconds: float
    rate: int
    profile: np.ndarray  # of the whole sound, from which its category is told
    bpm: float  # if it is a loop
    channels: int = 1
    format: str = "array"
    warnings: list[str] = field(default_factory=list)
    # From the model for mixes, unless it is a single note: the chance of several instruments, and
    # the `solo_shares`.
    several: float | None = None
    solo: np.ndarray | None = None
    # The fields of `Pitches`, if they were asked for.
    presence: np.ndarray | None = None
    shares: np.ndarray | None = None
    drums: np.ndarray | None = None
    level: np.ndarray | None = None
    clips: Sequence[np.ndarray] = ()  # each note's samples, on their way to a pretrained model

    def __post_init__(self) -> None:
        self.notes = list(map(HeardNote._make, self.notes))  # the cache gives plain lists


LISTENING = Work(
    "Listening",
    "instrumentfs.recognition.listening:listen_to_batch",
    Heard,
    MAX_RECORDING_SECONDS,
    fewest_to_show=24,
    lone_file_here=True,
)


def describe(
    sounds: list[str | Sound],
    settings: Settings,
    extraction: Extraction,
    every_note: bool = False,
    mix: bool = False,
) -> list[Heard | Failure]:
    """Describe each sound: all its notes with `every_note`, or else the longest and loudest."""
    if missing := settings.missing_functions:
        raise InputError(
            f"this model needs your feature function {some(missing)}, and a model never stores "
            f"code; in Python, open it with load_model(path, features=[{', '.join(missing)}])"
        )
    here = os.getcwd()  # noqa: PTH109 (plain strings, since a library has many files)
    whole = [os.path.join(here, x) if isinstance(x, str) else x for x in sounds]  # noqa: PTH118
    return extraction.run(LISTENING, [Job(sound, every_note, mix=mix) for sound in whole], settings)


def evidence(seconds: np.ndarray, peaks: np.ndarray) -> np.ndarray:
    """Each note's weight in its recording's answer, up to 1: long and loud notes weigh most."""
    return np.minimum(seconds / FULL_NOTE_SECONDS, 1) * np.sqrt(peaks / peaks.max())
