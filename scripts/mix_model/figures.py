"""Tests on sources that were left out, from which the pooling is fitted and the figures come."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import soxr

from instrumentfs.audio.decode import decode
from instrumentfs.features.mix.definitions import INSTRUMENTS
from instrumentfs.features.mix.networks import Weights
from instrumentfs.features.mix.patches import RATE
from instrumentfs.features.mix.tracking import Pitches
from instrumentfs.recognition.doubts import LIKELY_SEVERAL
from instrumentfs.recognition.mixes import pooling
from instrumentfs.recognition.mixes.answers import Entry, mix_answer
from instrumentfs.recognition.mixes.pooling import MEMBERSHIP
from instrumentfs.recognition.mixes.scoring import read_names, set_scores
from model_sources.manifest import listed, note_file

from .fitting import fit_detector

REAL, MADE_UP = "real", "made-up"

_EXCERPT_SECONDS = 30


class Analysis(NamedTuple):
    pitches: Pitches
    instruments: set[str]
    kind: str
    playing: dict[str, set[int]] | None = None  # the seconds in which each truly plays


def real_recordings(
    folders: list[Path], sources: Collection[str]
) -> Iterator[tuple[np.ndarray, set[str]]]:
    """The starts of the solos and mixes of `phrases.csv`, and of each duet's parts summed."""
    duets = defaultdict(list)
    for row in (each for each in listed("phrases.csv") if each["source"] in sources):
        recording = decode(note_file(folders, row))
        samples = soxr.resample(recording.samples, recording.rate, RATE)[: _EXCERPT_SECONDS * RATE]
        yield samples, set(row["instruments"].split(";"))
        duets[row["duet"]].append((samples, row["instruments"]))
    for (one, first), (other, second) in (
        parts for name, parts in duets.items() if name and len(parts) == 2
    ):
        size = min(len(one), len(other))
        yield one[:size] + other[:size], {first, second}


def _truth(heard: Analysis) -> np.ndarray:
    plays = np.isin(INSTRUMENTS, list(heard.instruments))
    return np.r_[plays, plays @ MEMBERSHIP > 0]


def fit_pooling(tests: list[Analysis], rng: np.random.Generator) -> Weights:
    """The networks that turn the evidence into confidences, and into the chance of several."""

    def fit(name: str, rows: np.ndarray, truth: np.ndarray, hidden: list[int]) -> Weights:
        def batch() -> tuple[np.ndarray, np.ndarray]:
            drawn = rng.integers(len(rows), size=512)
            return rows[drawn], truth[drawn]

        return fit_detector(name, batch, hidden, 1_500, decay=0.1)

    tests = tests + 2 * [each for each in tests if each.kind == REAL]  # which are few
    rows = [pooling.summarise(each.pitches) for each in tests]
    weights = fit("pooling", np.vstack(rows), np.concatenate(list(map(_truth, tests))), [24])
    ensembles = np.array([pooling.ensemble_evidence(each, weights) for each in rows])
    return weights | fit(
        "several", ensembles, np.array([len(x.instruments) > 1 for x in tests]), [8]
    )


def _timeline_f1(tests: list[Analysis], timelines: list[list[Entry]]) -> float:
    """The micro F1 of which instrument plays in which second."""
    true = {
        (number, name, second)
        for number, each in enumerate(tests)
        for name, seconds in (each.playing or {}).items()
        for second in seconds
    }
    found = {
        (number, each["instrument"], second)
        for number, stretches in enumerate(timelines)
        for each in stretches
        for second in range(int(each["start"]), math.ceil(each["end"]))
        if each["instrument"]
    }
    return 2 * len(true & found) / max(len(true) + len(found), 1)


def figures(tests: list[Analysis], weights: Weights) -> dict[str, Any]:
    """The scores of each kind of test, for mixes and solos apart."""
    found = {}
    for kind, is_mix in sorted({(each.kind, len(each.instruments) > 1) for each in tests}):
        chosen = [x for x in tests if (x.kind, len(x.instruments) > 1) == (kind, is_mix)]
        whole = [mix_answer(each.pitches, weights, timeline=True) for each in chosen]
        answers = [each["instruments"] for each in whole]
        scores = set_scores([read_names(";".join(each.instruments)) for each in chosen], answers)
        several = [pooling.chance_of_several(pooling.summarise(x.pitches), weights) for x in chosen]
        listed = [
            (entry["confidence"], entry["instrument"] in each.instruments)
            for each, answer in zip(chosen, answers, strict=True)
            for entry in answer
            if entry["instrument"]
        ]
        figures = {
            "f1": scores["f1"],
            "family_f1": scores["family"]["f1"],
            "several": np.mean(np.array(several) >= LIKELY_SEVERAL),
            "mean_confidence": np.mean([confidence for confidence, _ in listed] or [0]),
            "precision": scores["precision"],
        }
        if kind == MADE_UP:
            figures["timeline_f1"] = _timeline_f1(chosen, [each["timeline"] for each in whole])
        found[f"{kind} {'mixes' if is_mix else 'solos'}"] = (
            {"n": len(chosen)}
            | {name: round(float(value), 3) for name, value in figures.items()}
            | {
                "by_instrument": {
                    k: round(x["f1"], 2) for k, x in scores["per_instrument"].items() if x["n"]
                }
            }
        )
    return found
