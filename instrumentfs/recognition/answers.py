"""From a network's outputs to answers: for notes, a whole recording, or each stretch of it."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from ..data.taxonomy import find_family, find_instrument
from ..features.mix.definitions import PITCHED
from ..util.pitches import note_name
from . import doubts
from .calibration import Calibration
from .network import Outputs, same_family
from .notes import NoteEvent, note_weights

Answer = dict[str, Any]

_RUNNERS_UP = 2

_PAUSE_SECONDS = 2.0  # a longer silence ends a stretch
_SHORT_GAP_SECONDS = 0.25
# The Viterbi search's penalties for a change of instrument, in nats.
_CHANGE_IN_PHRASE, _CHANGE_AFTER_GAP = 5.0, 3.0
_MOST_PER_NOTE = 4.0  # one note's score is clipped to this size
_OUTLIER_SCORE = 1.0  # the least score of "no class" for an outlier; the best class scores 0

ENSEMBLE = "several"  # the trait of instruments that sound together
# For each trait: its key in an answer, the instruments that can have it, and that key's value when
# they have no trait.
TRAITS = {
    "electric": ("variant", {"guitar"}, "acoustic"),
    "pizzicato": ("technique", {"violin", "viola", "cello", "double_bass"}, None),
    "open": ("variant", {"hat"}, "closed"),
    "ride": ("variant", {"cymbal"}, "crash"),
    "bass": ("variant", {"synth"}, "lead"),
    "pad": ("variant", {"synth"}, "lead"),
}
# Each variant's trait, and its instrument.
VARIANTS = {
    variant: (trait, instrument)
    for trait, (key, (instrument, *_), usual) in TRAITS.items()
    for variant in (trait, usual)
    if key == "variant"
}
# Their strongest partial is no pitch.
_UNPITCHED = ("hat", "cymbal", "clap", "snare", "rim", "shaker", "tambourine")


class Answerer(NamedTuple):
    """The part of a model that turns outputs into answers. See `taxa_of` for `taxa`."""

    classes: list[str]
    taxa: list[dict[str, str]]
    calibration: Calibration
    traits: Sequence[str] = ()

    @property
    def families(self) -> list[str]:
        return families_of(self.classes, self.taxa)


def type_of(answer: Answer) -> str:
    """What a sound is shown as: `loop`, say, or `oboe`."""
    return answer["category" if answer.get("by_category") else "label"]


def taxa_of(classes: list[str], target: str) -> list[dict[str, str]]:
    """Each class's `family` and `instrument`, its `family` alone, or nothing for other classes.

    Among instruments, one that the taxonomy does not know is a family of its own.
    """
    families = [find_family(name) for name in classes]
    found = [find_instrument(name) for name in classes]
    if all(found) or (any(found) and target.casefold() == "instrument"):
        return [
            {"family": known.family, "instrument": known.name}
            if known
            else {"family": family or name, "instrument": name}
            for name, family, known in zip(classes, families, found, strict=True)
        ]
    if all(families) or target.casefold() == "family":
        return [{"family": family or name} for name, family in zip(classes, families, strict=True)]
    return [{} for _ in classes]


def families_of(classes: list[str], taxa: list[dict[str, str]]) -> list[str]:
    """Each class's family, or the class itself unless the classes are instruments."""
    return [
        taxon["family"] if "instrument" in taxon else name
        for name, taxon in zip(classes, taxa, strict=True)
    ]


def pooled_answers(
    answerer: Answerer,
    groups: list[list[NoteEvent]],
    outputs: Outputs,
    several: Sequence[float | None] = (),
    solos: Sequence[np.ndarray | None] = (),
    with_alone: bool = False,
) -> list[Answer]:
    """One answer for each group of one instrument's notes. `outputs` has a row for every note.

    `several` has each group's chance of holding several instruments, and `solos` its
    `solo_shares`, where those are known. `with_alone` adds `alone`: the probabilities without them.
    """
    weights = list(map(note_weights, groups))
    firsts = np.cumsum([0, *map(len, groups[:-1])])
    whole = outputs.pooled(np.concatenate(weights), firsts)
    alone = answerer.calibration.probabilities(whole, answerer.families)
    for scores, shares in zip(whole.scores, solos, strict=False):
        if shares is not None:
            _add_second_opinion(scores, answerer.classes, shares)
    pooled = answers(answerer, whole)
    for answer, row in zip(pooled, alone, strict=True) if with_alone else ():
        answer["alone"] = dict(zip(answerer.classes, row.tolist(), strict=True))
    each_note = answerer.calibration.probabilities(outputs, answerer.families)
    parts = zip(
        pooled,
        groups,
        weights,
        np.split(each_note, firsts[1:]),
        several or [None] * len(groups),
        strict=True,
    )
    return [_with_notes(answerer, *part) for part in parts]


def _add_second_opinion(scores: np.ndarray, classes: list[str], shares: np.ndarray) -> None:
    """Weigh the classes that the model for mixes knows by its shares, and keep their total."""
    if known := [number for number, name in enumerate(classes) if name in PITCHED]:
        weighed = scores[known] + np.log(shares[[PITCHED.index(classes[n]) for n in known]])
        scores[known] = weighed + np.logaddexp.reduce(scores[known]) - np.logaddexp.reduce(weighed)


def _with_notes(
    answerer: Answerer,
    answer: Answer,
    notes: list[NoteEvent],
    weights: np.ndarray,
    each_note: np.ndarray,
    several: float | None,
) -> Answer:
    """The answer with the doubts that the notes raise, and with a pitch if they agree on one."""
    hz = notes[int(weights.argmax())].hz
    others = [note.hz for note, weight in zip(notes, weights, strict=True) if weight > 0.1]
    if hz and any(other and abs(math.log2(other / hz)) > 1 / 24 for other in others):
        hz = None
    is_piano = False
    if answerer.calibration.gives_reasons:
        is_piano = answer.get("instrument") == "piano"
        hz = None if answer.get("instrument") in _UNPITCHED else hz
        is_hit = answer["family"] == "drums" if "family" in answer else not any(n.hz for n in notes)
        if several is not None and several < doubts.UNLIKELY_SEVERAL:
            answer["doubts"] = [
                doubts.UNKNOWN if x == doubts.SEVERAL else x for x in answer["doubts"]
            ]
        if doubts.are_several(each_note, weights, answerer.families, several):
            answer["doubts"] = [doubts.SEVERAL]
            answer |= {key: True for key in ("uncertain", "family_uncertain") if key in answer}
        answer["doubts"] += doubts.recording_doubts(notes, weights, is_hit)
    return answer | {"pitch": hz and note_name(hz, is_piano), "pitch_hz": hz and round(hz, 2)}


def answers(answerer: Answerer, outputs: Outputs) -> list[Answer]:
    """An answer for each row. The family is that of the label, so the two always agree."""
    families = answerer.families
    family_mask = same_family(families)
    table = answerer.calibration.probabilities(outputs, families)
    flags = answerer.calibration.is_uncertain(outputs, families)
    strange = answerer.calibration.is_strange(outputs)
    least_for_family = answerer.calibration.min_family_confidence or 0.0
    results = []
    for row, (probabilities, uncertain) in enumerate(zip(table, flags, strict=True)):
        best, *rest = np.argsort(-probabilities, kind="stable").tolist()
        answer: Answer = {
            "label": answerer.classes[best],
            "confidence": float(probabilities[best]),
            "uncertain": bool(uncertain),
            **answerer.taxa[best],
        }
        if "family" in answer:
            answer["family_confidence"] = min(float(probabilities @ family_mask[best]), 1.0)
        if answerer.calibration.gives_reasons:
            traits = dict(zip(answerer.traits, outputs.traits[row].tolist(), strict=True))
            answer |= _explained(answer, bool(strange[row]), least_for_family, traits)
        answer["runners_up"] = [answerer.classes[n] for n in rest[:_RUNNERS_UP]]
        answer["probabilities"] = dict(zip(answerer.classes, probabilities.tolist(), strict=True))
        results.append(answer)
    return results


def _explained(
    answer: Answer, is_strange: bool, least_for_family: float, traits: dict[str, float]
) -> Answer:
    """The family's uncertainty flag, the reason for any doubt, and the variant and technique.

    `traits` are log-odds. Of those that an instrument can have, the likeliest counts.
    """
    added: Answer = {}
    if "family" in answer:
        added["family_uncertain"] = is_strange or answer["family_confidence"] < least_for_family
        added["uncertain"] = answer["uncertain"] or added["family_uncertain"]
    if is_strange:
        added["doubts"] = [doubts.SEVERAL if traits.get(ENSEMBLE, 0) > 0 else doubts.UNKNOWN]
    else:
        added["doubts"] = [doubts.AMBIGUOUS] if (answer | added)["uncertain"] else []
    known = [name for name in TRAITS if name in traits]
    added |= dict.fromkeys(TRAITS[name][0] for name in known)
    if own := [name for name in known if answer.get("instrument") in TRAITS[name][1]]:
        key, _, usual = TRAITS[best := max(own, key=traits.__getitem__)]
        added[key] = best if traits[best] > 0 else usual
    return added


def stretches(answerer: Answerer, notes: list[NoteEvent], outputs: Outputs) -> list[Answer]:
    """Segment the notes into stretches of one instrument: `start`, `end` and an answer for each."""
    gaps = np.array([after.start - before.end for before, after in pairwise(notes)])
    costs = np.where(gaps < _SHORT_GAP_SECONDS, _CHANGE_IN_PHRASE, _CHANGE_AFTER_GAP)
    pauses = gaps > _PAUSE_SECONDS
    # The square root evens out the weights, so that short or quiet notes can cause a change too.
    scores = _scores(answerer, outputs) * np.sqrt(note_weights(notes))[:, None]
    states = best_path(scores, costs * ~pauses)
    edges = [0, *(np.flatnonzero((np.diff(states) != 0) | pauses) + 1).tolist(), len(notes)]

    def stretch(first: int, last: int) -> Answer:
        times = {"start": round(notes[first].start, 3), "end": round(notes[last - 1].end, 3)}
        (answer,) = pooled_answers(answerer, [notes[first:last]], outputs.take(slice(first, last)))
        return times | answer | {"notes": last - first}

    # Merge neighbouring stretches that give the same answer once their notes are pooled.
    pooled = [stretch(first, last) for first, last in pairwise(edges)]
    verdicts = [(each["label"], each["uncertain"]) for each in pooled]
    changes = zip(edges[1:-1], pairwise(verdicts), strict=True)
    kept = [edge for edge, (before, after) in changes if before != after or pauses[edge - 1]]
    return [stretch(first, last) for first, last in pairwise([0, *kept, len(notes)])]


def best_path(scores: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """The Viterbi path: a column for each row, where a change after row n costs `costs[n]`."""
    totals = scores.copy()
    for row, cost in enumerate(costs):
        totals[row + 1] += np.maximum(totals[row], totals[row].max() - cost)
    path = [int(totals[-1].argmax())]
    for before, cost in zip(totals[-2::-1], costs[::-1], strict=True):
        stays = before[path[-1]] >= before.max() - cost
        path.append(path[-1] if stays else int(before.argmax()))
    return np.array(path[::-1])


def _scores(answerer: Answerer, outputs: Outputs) -> np.ndarray:
    """Each note's log-odds of each class against its best, and in the last column of no class."""
    probabilities = answerer.calibration.probabilities(outputs, answerer.families)
    odds = probabilities / probabilities.max(axis=1, keepdims=True)
    scores = np.log(np.maximum(odds, np.exp(-_MOST_PER_NOTE)))
    least = np.where(outputs.distance > answerer.calibration.max_distance, _OUTLIER_SCORE, -np.inf)
    none = np.clip(np.maximum(outputs.other_log_odds, least), -_MOST_PER_NOTE, _MOST_PER_NOTE)
    return np.column_stack([scores, none])
