"""The instruments of a whole recording, and the stretches in which each plays."""

from collections.abc import Collection, Mapping
from itertools import pairwise
from typing import Any

import numpy as np

from ...data.taxonomy import FAMILY_OF
from ...errors import InputError
from .networks import DECISIONS_A_SECOND, DRUMS, INSTRUMENTS, OTHER, PITCHED, Weights
from .pooling import (
    FAMILIES,
    MEMBERSHIP,
    Pitches,
    audible,
    chance_of_several,
    confidences,
    moving_mean,
    solo_shares,
    summarise,
    voices,
)

Entry = dict[str, Any]

# Listing what has a chance of over half the F1 that can be reached gives the best F1.
LISTED = 0.4
SURE = 0.6

_NAMES = (*INSTRUMENTS, *FAMILIES)
# Which instruments each name stands for.
_MEMBERS = np.hstack([np.eye(len(INSTRUMENTS), dtype=np.float32), MEMBERSHIP])
# In decisions.
_PASSAGE, _SMOOTHED, _LONGEST_REST, _SHORTEST_STRETCH = 400, 5, 12, 6
_TEMPERING = 0.85  # the two models learnt from the same notes, so they are not independent
_PLAYING, _IN_A_PASSAGE = 0.35, 0.2


def _instrument(name: str) -> str | None:
    """Which of `INSTRUMENTS` a class of the model for notes is, if any."""
    return DRUMS if FAMILY_OF.get(name) == DRUMS else name if name in INSTRUMENTS else None


def covered(classes: Collection[str]) -> list[str]:
    """Those of `INSTRUMENTS` that some classes of the model for notes stand for."""
    names = set(map(_instrument, classes))
    if not (found := [name for name in INSTRUMENTS if name in names]):
        raise InputError(f"--mix knows none of those; it knows {', '.join(INSTRUMENTS)}")
    return found


def mix_answer(
    pitches: Pitches,
    weights: Weights,
    among: Collection[str] = INSTRUMENTS,
    timeline: bool = False,
    as_solo: Mapping[str, float] | None = None,
) -> dict[str, list[Entry]]:
    """`instruments`, likeliest first; and if asked, a `timeline` in order of time.

    `as_solo` has the probabilities of the model for notes, which is the better judge of a solo.
    """
    is_allowed = np.isin(INSTRUMENTS, list(among))
    if not is_allowed.all():
        pitches = _only(pitches, is_allowed, others=False)
    n_passages = max(round(len(pitches.level) / _PASSAGE), 1)
    edges = np.linspace(0, len(pitches.level), n_passages + 1).astype(int)
    passages = [summarise(pitches.part(slice(*each))) for each in pairwise(edges)]
    by_passage = np.array([confidences(rows, weights) for rows in passages])
    by_passage *= np.logical_or.reduceat(audible(pitches), edges[:-1])[:, None]
    by_passage *= is_allowed @ _MEMBERS > 0
    # In a long recording, one passage's mistake should not list an instrument.
    overall = np.sort(by_passage, axis=0)[-int(np.sqrt(n_passages)) :].mean(axis=0)
    if as_solo:
        several = max(chance_of_several(rows, weights) for rows in passages)
        if n_passages > 1:  # the players may take turns
            several = max(several, np.sort(overall[: len(INSTRUMENTS)])[-2])
        solo = (1 - several) * (_solo_probabilities(pitches, as_solo) * is_allowed) @ _MEMBERS
        overall, by_passage = several * overall + solo, several * by_passage + solo
    listed = listed_names(overall)
    answer = {"instruments": [_entry(name, overall[name]) for name in listed]}
    if timeline:
        answer["timeline"] = _timeline(pitches, listed, by_passage.repeat(np.diff(edges), axis=0))
    return answer


def _solo_probabilities(pitches: Pitches, as_solo: Mapping[str, float]) -> np.ndarray:
    """For each of `INSTRUMENTS`, a tempered product of both models' opinions."""
    by_notes = dict.fromkeys([*INSTRUMENTS, OTHER], 0.0)
    for name, probability in as_solo.items():
        by_notes[_instrument(name) or OTHER] += probability
    product = (np.array([*by_notes.values()]) * solo_shares(pitches)) ** _TEMPERING
    presence = voices(pitches)[0][audible(pitches)]
    # Where the pitches give little to go on, as in noise, nothing is sure.
    return product[:-1] / product.sum() * min(3 * presence.max(axis=1).mean(), 1)


def listed_names(found: np.ndarray) -> list[int]:
    """The likely instruments, and each sure family in which none is, likeliest first."""
    is_listed = found[: len(INSTRUMENTS)] >= LISTED
    is_fallback = (found[len(INSTRUMENTS) :] >= SURE) & (is_listed @ MEMBERSHIP == 0)
    names = np.flatnonzero(np.r_[is_listed, is_fallback])
    return names[np.argsort(-found[names], kind="stable")].tolist()


def _entry(name: int, confidence: float) -> Entry:
    instrument = _NAMES[name] if name < len(INSTRUMENTS) else None
    family = FAMILY_OF.get(instrument, DRUMS) if instrument else _NAMES[name]
    return {"instrument": instrument, "family": family, "confidence": float(confidence)}


def _only(pitches: Pitches, is_kept: np.ndarray, others: bool) -> Pitches:
    """The pitches, shared out among some of `INSTRUMENTS` and perhaps `OTHER`."""
    kept = set(np.array(INSTRUMENTS)[is_kept])
    if others:
        kept.add(OTHER)
    shares = (pitches.shares + np.float32(1e-6)) * np.isin([*PITCHED, OTHER], list(kept))
    shares /= shares.sum(axis=2, keepdims=True) + np.float32(1e-20)
    drums = pitches.drums if DRUMS in kept else np.zeros_like(pitches.drums)
    return pitches._replace(shares=shares, drums=drums)


def _timeline(pitches: Pitches, listed: list[int], by_decision: np.ndarray) -> list[Entry]:
    presence, shares = voices(_only(pitches, _MEMBERS[:, listed].sum(axis=1) > 0, others=True))
    active = (presence[..., None] * (shares @ _MEMBERS[:, listed])).max(axis=1)
    # In a passage where an instrument is unlikely, it must be twice as clear.
    active *= audible(pitches)[:, None] * np.where(by_decision[:, listed] > _IN_A_PASSAGE, 1, 0.5)
    smooth = moving_mean(np.pad(active, [(_SMOOTHED // 2,) * 2, (0, 0)], "edge"), _SMOOTHED)
    stretches = []
    for name, curve in zip(listed, smooth.T, strict=True):
        playing = np.flatnonzero(curve >= min(_PLAYING, curve.max() / 2))
        runs = np.split(playing, np.flatnonzero(np.diff(playing) > _LONGEST_REST) + 1)
        for run in [x for x in runs if len(x) >= _SHORTEST_STRETCH] or [max(runs, key=len)]:
            entry = _entry(name, by_decision[run, name].mean())
            start, end = (int(each) / DECISIONS_A_SECOND for each in (run[0], run[-1] + 1))
            times = {"start": start, "end": end, "label": _NAMES[name]}
            stretches.append(times | entry | {"uncertain": entry["confidence"] < SURE})
    return sorted(stretches, key=lambda each: each["start"])
