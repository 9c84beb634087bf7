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
    heard, sure = (
        np.column_stack([(pitches.presence[..., None] * x).max(axis=1), pitches.drums])[is_audible]
        for x in (pitches.shares, pitches.shares**3)
    )
    clearest = np.sort(heard, axis=0)[-DECISIONS_A_SECOND:].mean(axis=0)
    names = [heard.mean(axis=0), sure.mean(axis=0), np.quantile(heard, 0.75, axis=0), clearest]
    change = np.abs(np.diff(bands, axis=0, prepend=bands[:1])).mean(axis=0)
    roots = np.sqrt(np.concatenate([*names, units.mean(axis=0)]))
    return np.concatenate([roots, bands.mean(axis=0) - bands.mean(), change])
