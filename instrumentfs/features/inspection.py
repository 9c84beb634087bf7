"""One note's features, with the signals that they are taken from."""

from typing import Any

import numpy as np

from ..audio.condition import RATE, condition
from ..audio.excerpt import excerpt
from ..audio.sound import Sound
from .auditory import CHANNEL_HZ, nerve_image
from .catalogue import DEFAULT_SET, feature_set
from .pipeline import read
from .pitch import estimate_pitch

_POINTS = 300


def inspect_sound(sound: Sound) -> dict[str, Any]:
    with read(sound, in_pieces=False) as audio:
        note = condition(next(iter(audio.pieces)), audio.rate)
    features, pitch = feature_set(DEFAULT_SET), estimate_pitch(note)
    return {
        "name": sound.name,
        "features": dict(zip(features.names, features.compute(note).tolist(), strict=True)),
        "seconds": len(note.samples) / RATE,
        "pitch_hz": pitch.hz if pitch.is_clear else None,
        "envelope": _shortened(note.envelope).tolist(),
        "nerve": _shortened(nerve_image(note.samples)).T.tolist(),
        "channel_hz": CHANNEL_HZ.tolist(),
        **excerpt(sound, with_clip=True),
    }


def _shortened(track: np.ndarray) -> np.ndarray:
    return np.array([part.mean(axis=0) for part in np.array_split(track, min(_POINTS, len(track)))])
