"""Why an answer may be wrong, in words that a user can act on."""

import numpy as np

from .notes import NoteEvent

CLIPPED, NOISY, SHORT = "clipped", "noisy", "too short"
SEVERAL, UNKNOWN, AMBIGUOUS = "several instruments", "unlike anything known", "ambiguous"
UNLIKELY_SEVERAL, LIKELY_SEVERAL = 0.3, 0.75  # chances

_CLIPPED_SHARE = 0.02
_NOISY_DB = -25
_SHORT_SECONDS = 0.13
_RIVAL_SHARE, _RIVAL_NOTES = 0.2, 2
_CONFIDENT_PROBABILITY = 0.6
_NOTES_IN_A_LOOP = 4


def recording_doubts(notes: list[NoteEvent], weights: np.ndarray, is_hit: bool) -> list[str]:
    """The faults of the recording. A drum is short and noisy by nature."""
    clipped, noise = weights @ [(note.clipped, note.noise) for note in notes] / weights.sum()
    seconds = sum(note.end - note.start for note in notes)
    found = {
        CLIPPED: clipped > _CLIPPED_SHARE,
        NOISY: noise > _NOISY_DB and not is_hit,
        SHORT: seconds < _SHORT_SECONDS and not is_hit,
    }
    return [doubt for doubt, holds in found.items() if holds]


def are_several(
    probabilities: np.ndarray, weights: np.ndarray, families: list[str], chance: float | None
) -> bool:
    """Whether several instruments play, by the `chance` that the model for mixes gives.

    Where it has none, or is unsure, confident notes in several families decide. A loop of mixed
    drums counts too.
    """
    if chance is not None and chance >= LIKELY_SEVERAL:
        return True
    if len(weights) < 2:
        return False
    names, members = np.unique(families, return_inverse=True)
    shares = probabilities @ np.eye(len(names))[members]
    best = shares.argmax(axis=1)
    is_drum = names[best] == "drums"
    if is_drum.sum() >= _NOTES_IN_A_LOOP and weights[is_drum].sum() > _RIVAL_SHARE * weights.sum():
        return len(set(probabilities.argmax(axis=1))) > 1
    if chance is not None and chance < UNLIKELY_SEVERAL:
        return False
    is_confident = shares.max(axis=1) > _CONFIDENT_PROBABILITY
    votes, totals = (np.bincount(best, each * is_confident) for each in (1, weights))
    return bool(((votes >= _RIVAL_NOTES) & (totals > _RIVAL_SHARE * weights.sum())).sum() > 1)
