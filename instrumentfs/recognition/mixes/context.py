"""What the rest of a passage says about one note's name, and about one instrument's presence."""

import numpy as np

from ...features.mix.definitions import DRUMS, INSTRUMENTS, OTHER, PITCHED
from ...features.mix.networks import DECISIONS_A_SECOND
from ...features.mix.tracking import Pitches

_STRINGS = ("violin", "violin", "viola", "cello", "double_bass")
_WINDS = PITCHED[:9]
_BAND = ("piano", "guitar", "guitar", "bass_guitar", "organ", "voice", "voice", DRUMS, DRUMS, OTHER)
# What ensembles are drawn from, and how often. The training mixes are drawn in this way.
ENSEMBLES = {
    PITCHED[:13]: 0.3,
    _WINDS: 0.2,
    _WINDS[:4]: 0.04,
    _WINDS[4:]: 0.06,
    _STRINGS: 0.12,
    ("piano",) * 5 + PITCHED[:13]: 0.1,
    _BAND: 0.1,
    (*PITCHED, OTHER, DRUMS): 0.08,
}

_LEAST_PRESENCE = 0.2
# The widths of a Gaussian kernel: in the square roots of the shares, and in semitones.
_ALIKE_SHARES, _ALIKE_KEYS = 0.5, 17
_COMPANY_WEIGHT = 0.6


def _affinities() -> np.ndarray:
    """Instruments x instruments: their pointwise mutual information in `ENSEMBLES`."""
    shares = np.array([[pool.count(name) for name in INSTRUMENTS] for pool in ENSEMBLES], float)
    shares /= shares.sum(axis=1, keepdims=True)
    together = (shares.T * list(ENSEMBLES.values())) @ shares
    alone = together.sum(axis=0)
    return np.log(together / np.outer(alone, alone)) * (1 - np.eye(len(alone)))


_AFFINITIES = _affinities()


def agreed(pitches: Pitches) -> Pitches:
    """Each pitch's shares become a geometric mean over those that sound alike and lie near it.

    Those are probably one player's, so a name that only a few of them get fades away.
    """
    if not (is_heard := pitches.presence > _LEAST_PRESENCE).any():
        return pitches
    # A note is all that is heard of one key in one second.
    seconds, keys = np.nonzero(is_heard)[0] // DECISIONS_A_SECOND, pitches.keys[is_heard]
    _, first, notes = np.unique(128 * seconds + np.rint(keys), True, True)
    presence, heard = pitches.presence[is_heard], pitches.shares[is_heard].astype(np.float32)
    weights = np.bincount(notes, presence).astype(np.float32)
    sums = np.zeros((len(weights), heard.shape[1]), np.float32)
    np.add.at(sums, notes, presence[:, None] * np.log(heard + np.float32(1e-4)))
    roots = np.sqrt(_normalised(sums / weights[:, None]))
    places = np.column_stack([roots / _ALIKE_SHARES, keys[first] / np.float32(_ALIKE_KEYS)])
    squares = np.square(places).sum(axis=1)
    alike = np.exp(2 * places @ places.T - squares - squares[:, None])
    shares = pitches.shares.astype(np.float32)
    shares[is_heard] = _normalised(alike @ sums / (alike @ weights)[:, None])[notes]
    return pitches._replace(shares=shares)


def _normalised(logs: np.ndarray) -> np.ndarray:
    values = np.exp(logs)
    return values / values.sum(axis=1, keepdims=True)


def company_odds(found: np.ndarray) -> np.ndarray:
    """What each instrument's log-odds gain from the others that were `found`, as probabilities.

    A viola is likelier beside a violin and a cello than beside a clarinet and a bassoon.
    """
    return _COMPANY_WEIGHT * (_AFFINITIES @ found) / np.maximum(found.sum() - found, 1)
