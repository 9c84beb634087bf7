"""The start of a note, to look at and listen to."""

import base64
import io
from contextlib import suppress
from typing import Any

import numpy as np
import scipy
import soundfile

from ..errors import AudioError
from .condition import RATE, condition
from .decode import decode, from_array
from .sound import Sound

_SECONDS = 2.5
_FADE_SAMPLES = 1_000
_WINDOW, _HOP = 2048, 768
_LOWEST_HZ, _HIGHEST_HZ, _BANDS = 40.0, 16_000.0, 120
_RANGE_DB = 80


def excerpt(sound: Sound, with_clip: bool) -> dict[str, Any]:
    """A `spectrogram` and, if asked, a `clip`. A sound that cannot be read gives neither."""
    if (samples := _opening(sound)) is None:
        return {}
    return {"spectrogram": spectrogram(samples)} | ({"clip": _mp3(samples)} if with_clip else {})


def clip(sound: Sound) -> str | None:
    """Its start as base64 MP3, if it can be read."""
    return None if (samples := _opening(sound)) is None else _mp3(samples)


def _opening(sound: Sound) -> np.ndarray | None:
    source, span = sound.source, sound.span
    with suppress(AudioError):
        recording = decode(source) if isinstance(source, str) else from_array(*source)
        part = slice(*(round(time * recording.rate) for time in span)) if span else slice(None)
        return condition(recording.samples[part], recording.rate).samples[: int(_SECONDS * RATE)]
    return None


def _mp3(samples: np.ndarray) -> str:
    fade = np.minimum(1, np.arange(len(samples))[::-1] / _FADE_SAMPLES)
    soundfile.write(file := io.BytesIO(), 0.7 * samples * fade, RATE, format="MP3")
    return base64.b64encode(file.getvalue()).decode()


def spectrogram(samples: np.ndarray) -> dict[str, Any]:
    """Log-spaced bands x frames, as base64 bytes from -80 dB (0) to 0 dB (255)."""
    padded = np.pad(samples, _WINDOW // 2)
    hz, _, power = scipy.signal.spectrogram(padded, RATE, "hann", _WINDOW, _WINDOW - _HOP)
    edges = np.searchsorted(hz, np.geomspace(_LOWEST_HZ, _HIGHEST_HZ, _BANDS + 1))
    bands = np.maximum.reduceat(power, edges)[:-1]
    decibels = 10 * np.log10(np.maximum(bands / bands.max(), 10 ** (-_RANGE_DB / 10)))
    levels = np.round(255 * (1 + decibels / _RANGE_DB)).clip(0, 255).astype(np.uint8)
    return {
        "levels": base64.b64encode(levels.tobytes()).decode(),
        "bands": _BANDS,
        "seconds": len(samples) / RATE,
        "hz": [_LOWEST_HZ, _HIGHEST_HZ],
    }
