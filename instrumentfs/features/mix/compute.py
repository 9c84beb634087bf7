"""The `mix` features: what the model for mixes hears in a clip, in which several parts may play."""

import numpy as np

from ...audio.condition import RATE, Note
from .definitions import HIDDEN_UNITS
from .networks import DECISIONS_A_SECOND, bundled_weights
from .tracking import PitchTracker, audible


def mix(note: Note) -> np.ndarray:
    """Version 1 of the set. Its values rest on the weights of the pitch and naming networks."""
    tracker = PitchTracker(RATE, bundled_weights(), keeps_timbre=True)
    tracker.add(note.samples)
    pitches = tracker.finish()
    is_audible, timbre = audible(pitches), np.vstack(tracker.timbre or [])
    units, bands = np.hsplit(timbre[is_audible], [HIDDEN_UNITS])
    named = (pitches.presence[..., None] * pitches.shares).max(axis=1)
    active = np.column_stack([named, pitches.drums])[is_audible]
    clearest = np.sort(active, axis=0)[-DECISIONS_A_SECOND:]
    change = np.abs(np.diff(bands, axis=0, prepend=bands[:1])).mean(axis=0)
    means = [np.sqrt(each.mean(axis=0)) for each in (active, clearest, units)]
    return np.concatenate([*means, bands.mean(axis=0) - bands.mean(), change])
