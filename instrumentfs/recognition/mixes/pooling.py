"""From the named pitches of a passage to a confidence in each instrument and family.

The pitches of a solo get some wrong names too. What tells a second player from those is that the
two names sound at the same time, or hold for seconds on end. A small network weighs such evidence.
It learnt from sources that the other networks had never heard, which calibrates it.
"""

import numpy as np

from ...data.taxonomy import FAMILY_OF
from ...features.mix.definitions import DRUMS, INSTRUMENTS, PITCHED
from ...features.mix.networks import DECISIONS_A_SECOND, Weights, perceptron, sigmoid
from ...features.mix.tracking import Pitches, audible
from .context import agreed, company_odds

FAMILIES = tuple(dict.fromkeys(FAMILY_OF.get(name, DRUMS) for name in INSTRUMENTS))
# Instruments x families.
MEMBERSHIP = np.array([[FAMILY_OF.get(x, DRUMS) == y for y in FAMILIES] for x in INSTRUMENTS], "f4")

_PLAY_CHORDS = np.isin(INSTRUMENTS, ("piano", "guitar", "organ"))
_PLAYED = 0.3
_HELD_SECONDS = 3


def sounding(pitches: Pitches) -> np.ndarray:
    """The audible decisions within two seconds of a note or a stroke, so not long hiss or hum."""
    is_played = (np.maximum(pitches.presence.max(axis=1), pitches.drums) > _PLAYED) & audible(
        pitches
    )
    reach = 2 * DECISIONS_A_SECOND
    nearby = moving_mean(np.pad(is_played, reach)[:, None], 2 * reach + 1)[:, 0]
    return np.flatnonzero(audible(pitches) & (nearby > 0))


def voices(pitches: Pitches) -> tuple[np.ndarray, np.ndarray]:
    """`presence` and the `shares` of `INSTRUMENTS`, with the drums as one more voice."""
    shares = np.pad(
        pitches.shares[..., : len(PITCHED)].astype(np.float32), [(0, 0), (0, 1), (0, 1)]
    )
    shares[:, -1, -1] = 1
    return np.column_stack([pitches.presence, pitches.drums]), shares


def solo_shares(pitches: Pitches) -> np.ndarray:
    """The share of the playing of each of `INSTRUMENTS`, and of any other, kept above 0."""
    presence, shares = (each[audible(pitches)] for each in voices(pitches))
    totals = np.einsum("tv,tvi->i", presence, shares)
    return np.append(totals, presence.sum() - totals.sum()).clip(0) / (presence.sum() + 1e-6) + 0.02


def summarise(pitches: Pitches) -> np.ndarray:
    """A row of measures for each of `INSTRUMENTS`, and then for each of `FAMILIES`."""
    presence, shares = voices(agreed(pitches.part(audible(pitches))))
    polyphony = presence[:, :-1].sum(axis=1)
    notes = (presence[..., None] * shares).sum(axis=1).mean(axis=0)
    general = [
        polyphony.mean(),
        (polyphony > 1.5).mean(),
        notes[_PLAY_CHORDS].sum(),
        polyphony.mean() - notes[:-1].sum(),  # of other sounds
        np.log(min(len(presence) / DECISIONS_A_SECOND, 30)),
    ]
    own, of_families = _measures(presence, shares), _measures(presence, shares @ MEMBERSHIP)
    family = MEMBERSHIP.argmax(axis=1)
    siblings = (MEMBERSHIP @ MEMBERSHIP.T - np.eye(len(own))) * own[:, 0]
    best = (MEMBERSHIP.T * own[:, 0]).argmax(axis=1)
    rows = np.vstack(
        [
            np.column_stack([own, of_families[family, :2], siblings.max(axis=1), _PLAY_CHORDS]),
            np.column_stack([of_families, own[best, :2], 0 * best, _PLAY_CHORDS[best]]),
        ]
    )
    names = np.array([*INSTRUMENTS, *FAMILIES])
    kinds = [np.arange(len(names)) >= len(INSTRUMENTS), names == DRUMS]
    return np.column_stack([rows, *kinds, np.tile(general, (len(rows), 1))]).astype(np.float32)


def _measures(presence: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Names x measures. The square roots spread out small values."""
    playing = presence[..., None] * shares
    active, mass = playing.max(axis=1), playing.sum(axis=1)
    mean, total = active.mean(axis=0), mass.sum(axis=0) + 1e-3
    order = np.argsort(-mean[:-1])
    rival = np.where(np.arange(len(mean)) == order[0], order[1], order[0])
    # The rival's other pitches, while this name's likeliest one sounds.
    on_that_pitch = np.take_along_axis(playing[..., rival], playing.argmax(axis=1)[:, None], axis=1)
    beside = np.minimum(mass[:, rival] - on_that_pitch[:, 0], 1)
    held = moving_mean(active, _HELD_SECONDS * DECISIONS_A_SECOND)
    roots = [
        mean,
        (playing * shares**3).max(axis=1).mean(axis=0),  # when it is sure
        total / len(mass),
        mean / (mean[order[0]] + 1e-3),
        (active * beside).mean(axis=0),
        held.max(axis=0),
        np.median(held, axis=0),
    ]
    plain = [
        (playing * shares).sum(axis=(0, 1)) / total,
        (active * beside).sum(axis=0) / (active.sum(axis=0) + 1e-3),
        (held - held[:, rival]).max(axis=0),
        np.minimum((mean[:-1, None] > mean).sum(axis=0), 5) / 5,  # its rank
    ]
    return np.column_stack([*np.sqrt(np.clip(roots, 0, 4)), *plain])


def moving_mean(values: np.ndarray, size: int) -> np.ndarray:
    sums, size = np.cumsum(np.pad(values, [(1, 0), (0, 0)]), axis=0), min(size, len(values))
    return (sums[size:] - sums[:-size]) / size


def confidences(rows: np.ndarray, weights: Weights) -> np.ndarray:
    """The probability that each name is there, from its row of `summarise`'s measures."""
    logits = perceptron(weights, "pooling", rows)[:, 0]
    logits[: len(INSTRUMENTS)] += company_odds(sigmoid(logits[: len(INSTRUMENTS)]))
    return sigmoid(logits)


def ensemble_evidence(rows: np.ndarray, weights: Weights) -> np.ndarray:
    """The best instruments' and families' confidences, with the measures of polyphony."""
    found = np.split(confidences(rows, weights), [len(INSTRUMENTS)])
    return np.concatenate([*(np.sort(each)[:-4:-1] for each in found), rows[0, -5:]])


def chance_of_several(rows: np.ndarray, weights: Weights) -> float:
    """The probability that more than one kind of instrument plays, from a passage's summary."""
    row = ensemble_evidence(rows, weights)
    return float(sigmoid(perceptron(weights, "several", row[None]))[0, 0])
