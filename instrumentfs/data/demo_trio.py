"""A short trio for the demo, put together from the bundled notes."""

from pathlib import Path

import numpy as np
import soundfile

from ..audio.condition import RATE, condition
from ..audio.decode import decode
from ..util.output import write_output
from .packaged import demo_notes

# A note for each beat, or - for a rest.
_PARTS = {
    "woodwind/flute": "E5 C5 A4 C5 E5 A5 E5 C5 A4 C5 - - - - - -",
    "string/cello": "- - - A3 C4 F3 A3 C2 D3 F3 G2 G2 D3 G2 D3 G2",
    "woodwind/clarinet": "- - - - - - - - D4 F4 D4 As3 F4 As4 D4 As3",
}
_BEAT, _FADE = RATE, RATE // 20  # samples


def write_trio(path: Path) -> Path:
    """A flute begins, a cello joins it, and a clarinet takes over from the flute."""
    voices = []
    for folder, part in _PARTS.items():
        beats = np.zeros((len(part.split()), _BEAT), np.float32)
        for beat, name in zip(beats, part.split(), strict=True):
            if name != "-":
                recording = decode(demo_notes() / folder / f"{name}.ogg")
                note = condition(recording.samples, recording.rate).samples[:_BEAT]
                fade = np.minimum(np.arange(len(note))[::-1] / _FADE, 1)
                beat[: len(note)] = note * fade / note.std()
        voices.append(beats.ravel())
    trio = np.sum(voices, axis=0)
    trio *= 0.9 / np.abs(trio).max()
    write_output(path, lambda file: soundfile.write(file, trio, RATE, format="WAV"), "trio")
    return path
