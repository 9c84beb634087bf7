"""From a sound's notes to its key. One network judges each of the twelve tonics in turn."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...audio.condition import RATE, Note
from ...features.mix.networks import Weights, bundled_weights, perceptron
from ...util.keys import KEYS
from ..network import log_softmax
from .transcription import FRAMES_A_SECOND, LEVEL, LOUDNESS, NOTES, peak_grid, piano_roll

WEIGHTS_FILE = Path(__file__).with_name("weights.npz")
LONGEST_SECONDS = 30  # of a sound, that are listened to
# How well each note fits a major and a minor key, from Krumhansl and Kessler (1982).
PROFILES = np.array(
    [
        [6.35, 2.23, 3.48, 2.33, 4.38, 4.09, 2.52, 5.19, 2.39, 3.66, 2.29, 2.88],
        [6.33, 2.68, 3.52, 5.38, 2.60, 3.53, 2.54, 4.75, 3.98, 2.69, 3.34, 3.17],
    ]
)

_TEMPERING, _PROFILE_WEIGHT = 0.8, 3.5
_LONGEST_LEARNT = 12  # seconds
_LEAST_CONFIDENCE = 0.2
_TURNS = (np.arange(12)[:, None] + np.arange(12)) % 12  # the pitch classes from each tonic up


class Key(NamedTuple):
    name: str | None = None
    confidence: float | None = None


def find_key(whole: Note) -> Key:
    """It has no name unless several pitches are heard, and they suggest some key."""
    grid = peak_grid(whole.samples[: LONGEST_SECONDS * RATE], RATE)
    weights = bundled_weights(WEIGHTS_FILE)
    return likeliest_key(by_tonic(*chromas(grid, piano_roll(grid, weights))), weights)


def likeliest_key(rows: np.ndarray, weights: Weights) -> Key:
    """For each tonic the network scores its major key, its minor key, and having no key."""
    logits = perceptron(weights, "key", rows).T
    chance = _softmax(logits)[:2].sum()
    # The network knows only made-up music, so the listeners' profiles have a say too.
    notes = _centred(rows[:, :12] ** 2)
    shares = chance * _softmax(
        _TEMPERING * logits[:2] + _PROFILE_WEIGHT * _centred(PROFILES) @ notes.T
    )
    if chance < 0.5 or shares.max() < _LEAST_CONFIDENCE:
        return Key()
    return Key(KEYS[shares.argmax()], min(float(shares.max()), 1.0))


def _softmax(logits: np.ndarray) -> np.ndarray:
    """Over every value, whatever the shape."""
    return np.exp(log_softmax(logits.reshape(1, -1))).reshape(logits.shape)


def _centred(rows: np.ndarray) -> np.ndarray:
    """Unit vectors, whose dot products are correlations."""
    rows = rows - rows.mean(axis=1, keepdims=True)
    return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-9)


def by_tonic(profiles: np.ndarray, general: np.ndarray) -> np.ndarray:
    """The network's row for each tonic: the profiles transposed to it, and what is general."""
    turned = np.moveaxis(profiles[..., _TURNS], -2, -3).reshape(*general.shape[:-1], 12, -1)
    return np.concatenate([turned, general[..., None, :].repeat(12, axis=-2)], axis=-1)


def chromas(grid: np.ndarray, roll: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Profiles x pitch classes, of the notes, the bass and the triads at several times.

    And some measures that no transposition changes.
    """
    loudness = np.sqrt(grid[1:-1, 0, LOUDNESS])
    sure = roll**2
    notes, bass, tune = (_folded(x) for x in (roll, _first(sure), _first(sure[:, ::-1])[:, ::-1]))
    notes = np.minimum(notes, 1 + notes / 8)  # a doubled note counts a little more
    major, minor = (
        np.minimum(np.minimum(notes, notes[:, _TURNS[7]]), notes[:, _TURNS[third]])
        for third in (4, 3)
    )
    weights = _spans(len(roll), int((notes.max(axis=1) > notes.max() / 2).argmax())) * loudness
    weights /= weights.sum(axis=1, keepdims=True)
    partials = 10 ** (1.5 * grid[1:-1, NOTES, LEVEL] - 1.5) - 10**-1.5
    registers = np.split(weights[0] @ partials, 3)
    profiles = np.vstack(
        [
            weights @ notes,
            weights @ bass,
            *(weights[:3] @ each for each in (tune, major, minor)),
            (notes * loudness[:, None]).max(axis=0),
            *map(_folded, registers),
        ]
    )
    change = np.abs(notes - profiles[0]).sum(axis=1)
    lowest = weights[0] @ _first(sure) @ (NOTES / 24 - 2)
    general = [
        np.log(min(len(roll) / FRAMES_A_SECOND, _LONGEST_LEARNT)),
        weights[0] @ change,
        lowest,
        loudness.mean(),
    ]
    return np.sqrt(profiles.clip(0), dtype=np.float32), np.array(general, np.float32)


def _spans(n_frames: int, first: int) -> np.ndarray:
    """Weights of the frames: all; from the `first` note; the first quarter; halfway; the end."""
    since = np.arange(n_frames) - first
    along = np.arange(n_frames) / n_frames
    places = [0 * along, since / 2, along / 0.2, (along - 0.55) / 0.06, (1 - along) / 0.2]
    return np.exp(-np.square(places)) + 1e-6


def _first(roll: np.ndarray) -> np.ndarray:
    """The probability that each note is the first of its frame to sound."""
    return -np.diff(np.cumprod(1 - roll, axis=1), axis=1, prepend=1)


def _folded(notes: np.ndarray) -> np.ndarray:
    """Summed over the octaves."""
    return notes.reshape(*notes.shape[:-1], -1, 12).sum(axis=-2)
