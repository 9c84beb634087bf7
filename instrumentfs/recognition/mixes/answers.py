"""The instruments of a whole recording, and the stretches in which each plays."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...data.taxonomy import FAMILY_OF
from ...errors import InputError
from ...features.mix.definitions import DRUMS, INSTRUMENTS, OTHER, PITCHED
from ...features.mix.networks import DECISIONS_A_SECOND, Weights
from ...features.mix.tracking import Pitches, audible
from .pooling import (
    FAMILIES,
    MEMBERSHIP,
    chance_of_several,
    confidences,
    moving_mean,
    solo_shares,
    sounding,
    summarise,
    voices,
)

Entry = dict[str, Any]

# Listing what has a chance of over half the F1 that can be reached gives the best F1.
LISTED = 0.4
LISTED_ALONE = 0.5  # a family in which no instrument is listed
SURE = 0.6

_NAMES = (*INSTRUMENTS, *FAMILIES)
# Which instruments each name stands for.
_MEMBERS = np.hstack([np.eye(len(INSTRUMENTS), dtype=np.float32), MEMBERSHIP])
# In decisions.
_PASSAGE, _HOP, _LONGEST_WHOLE = 400, 100, 600
_SMOOTHED, _LONGEST_REST, _SHORTEST_STRETCH = 5, 12, 6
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
    if not len(decisions := sounding(pitches)):
        return {"instruments": []} | ({"timeline": []} if timeline else {})
    parts, nearest = passages(len(decisions))
    summaries = [summarise(pitches.part(decisions[each])) for each in parts]
    by_passage = np.array([confidences(rows, weights) for rows in summaries])
    by_passage *= is_allowed @ _MEMBERS > 0
    overall = lasting(by_passage)
    if as_solo:
        several = float(lasting(np.array([chance_of_several(x, weights) for x in summaries])))
        if len(parts) > 1:  # the players may take turns
            several = max(several, np.sort(overall[: len(INSTRUMENTS)])[-2])
        probabilities = _solo_probabilities(pitches.part(decisions), as_solo)
        solo = (1 - several) * (probabilities * is_allowed) @ _MEMBERS
        overall, by_passage = several * overall + solo, several * by_passage + solo
    listed = listed_names(overall)
    answer = {"instruments": [_entry(name, overall[name]) for name in listed]}
    if timeline:
        by_decision = np.zeros((len(pitches.level), len(_NAMES)), np.float32)
        by_decision[decisions] = by_passage[nearest]
        answer["timeline"] = _timeline(pitches, listed, by_decision)
    return answer


def passages(n_decisions: int) -> tuple[list[slice], np.ndarray]:
    """Overlapping passages, or one for a short recording; and each decision's nearest."""
    if n_decisions <= _LONGEST_WHOLE:
        return [slice(None)], np.zeros(n_decisions, int)
    nearest = np.rint(np.arange(n_decisions) / _HOP).astype(int)
    middles = _HOP * np.arange(nearest[-1] + 1)
    return [slice(max(x - _PASSAGE // 2, 0), x + _PASSAGE // 2) for x in middles], nearest


def lasting(by_passage: np.ndarray) -> np.ndarray:
    """The most that three passages in a row all reach. Any ten seconds lie in three.

    So one passage's mistake lists nothing, and the length of the rest plays no part.
    """
    return sliding_window_view(by_passage, min(3, len(by_passage)), axis=0).min(axis=-1).max(axis=0)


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
    """The likely instruments, and each likely family in which none is, likeliest first."""
    is_listed = found[: len(INSTRUMENTS)] >= LISTED
    is_fallback = (found[len(INSTRUMENTS) :] >= LISTED_ALONE) & (is_listed @ MEMBERSHIP == 0)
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
    active *= np.where(by_decision[:, listed] > _IN_A_PASSAGE, 1, 0.5) * (
        by_decision[:, listed] > 0
    )
    smooth = moving_mean(np.pad(active, [(_SMOOTHED // 2,) * 2, (0, 0)], "edge"), _SMOOTHED)
    stretches = []
    for name, curve in zip(listed, smooth.T, strict=True):
        playing = np.flatnonzero(curve >= min(_PLAYING, curve.max() / 2))
        runs = np.split(playing, np.flatnonzero(np.diff(playing) > _LONGEST_REST) + 1)
        for run in [x for x in runs if len(x) >= _SHORTEST_STRETCH] or [max(runs, key=len)]:
            entry = _entry(name, by_decision[run, name].mean())
            start, end = (int(each) / DECISIONS_A_SECOND for each in (run[0], run[-1] + 1))
            times = {"start": start, "end": end, "label": _NAMES[name]}
            is_sure = entry["instrument"] and entry["confidence"] >= SURE
            stretches.append(times | entry | {"uncertain": not is_sure})
    return sorted(stretches, key=lambda each: each["start"])
