"""One description of each recording, which every command that listens shares through the cache.

The decoders and the transforms are in `listening`, which is loaded only if a recording is new.
"""

import os
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ..audio.limits import MAX_RECORDING_SECONDS
from ..datasets.paths import Sound
from ..errors import InputError
from ..extraction.batch import Extraction, Work
from ..extraction.jobs import Job, Measured
from ..features.catalogue import Settings
from ..wording import some

FULL_NOTE_SECONDS = 1.0  # a longer note tells no more

_LISTENING = Work(
    "Listening",
    "instrumentfs.recognition.listening:listen_to_batch",
    MAX_RECORDING_SECONDS,
    worth_a_bar=24,
    lone_file_here=True,
)


class HeardNote(NamedTuple):
    """Times are in seconds, `peak` is the recorded one, and `hz` is None without a clear pitch.

    `clipped` is the share of its loud samples that are clipped, and `noise` the steady noise in dB.
    """

    start: float
    end: float
    peak: float
    hz: float | None
    values: np.ndarray
    clipped: float = 0.0
    noise: float = -90.0


@dataclass
class Heard:
    """A recording's notes, and the `signature` by which its copies are found.

    `facts` holds its `seconds`, `rate`, `channels` and `format`, and its `outline`: the peak of
    each of a few equal stretches, as base64 bytes.
    """

    notes: list[HeardNote]
    warnings: list[str] = field(default_factory=list)
    signature: bytes = b""
    facts: dict[str, Any] = field(default_factory=dict)

    def packed(self) -> Measured:
        """As the cache holds it. Each note's span goes on with its other numbers."""
        values = np.array([note.values for note in self.notes], "<f4").tobytes()
        spans: list[Any] = [[*note[:4], *map(float, note[5:])] for note in self.notes]
        return Measured(values, self.signature, spans, self.warnings, facts=self.facts)

    @classmethod
    def unpacked(cls, measured: Measured) -> "Heard":
        rows = np.frombuffer(measured.values, "<f4").reshape(len(measured.spans), -1)
        pairs = zip(measured.spans, rows, strict=True)
        notes = [HeardNote._make([*span[:4], values, *span[4:]]) for span, values in pairs]
        return cls(notes, measured.warnings, measured.signatures, measured.facts)


def describe(
    sounds: list[str | Sound], settings: Settings, extraction: Extraction, every_note: bool = False
) -> list[Measured]:
    """Each sound's `Heard`, packed, or the `error` that left it with none."""
    if missing := settings.missing_functions:
        raise InputError(
            f"this model needs your feature function {some(missing)}, and a model never stores "
            f"code; in Python, open it with load_model(path, features=[{', '.join(missing)}])"
        )
    here = os.getcwd()  # noqa: PTH109 (plain strings, since a library has many files)
    whole = [os.path.join(here, x) if isinstance(x, str) else x for x in sounds]  # noqa: PTH118
    return extraction.measure([Job(sound, every_note) for sound in whole], settings, _LISTENING)


def evidence(seconds: np.ndarray, peaks: np.ndarray) -> np.ndarray:
    """The say that each note has, up to 1: long and loud notes have most."""
    return np.minimum(seconds / FULL_NOTE_SECONDS, 1) * np.sqrt(peaks / peaks.max())
