"""The data that comes with the package: the demo's notes and trio, and the data sets' manifests."""

from pathlib import Path

import numpy as np
import soundfile

from ..audio.condition import RATE, condition
from ..audio.decode import decode
from ..util.output import write_output

_PACKAGE = Path(__file__).resolve().parents[1]
_INSTALLED = _PACKAGE / "data_manifest"

MANIFESTS = _INSTALLED if _INSTALLED.is_dir() else _PACKAGE.parent / "data_manifest"

DEMO_SOURCES = ("salamander", "vsco2")
CREDIT = (
    "The demo's notes are excerpts of VSCO-2 Community Edition (Versilian Studios, CC0) and of the "
    "Salamander Grand Piano (Alexander Holm, CC BY 3.0). The strings are sections. Each instrument "
    "comes from one recording session, so these figures say little about other recordings."
)


def demo_notes() -> Path:
    """The folder of the demo's notes, laid out as family/instrument.

    Examples
    --------
    >>> sorted(folder.name for folder in demo_notes().iterdir())
    ['brass', 'piano', 'string', 'woodwind']
    """
    return Path(__file__).resolve().with_name("demo_notes")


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
