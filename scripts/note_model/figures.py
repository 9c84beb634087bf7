"""The model card's figures, from recordings that go through `predict` as a user's would."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from instrumentfs.audio.condition import RATE
from instrumentfs.data.taxonomy import FAMILY_OF
from instrumentfs.evaluation.scores import score
from instrumentfs.recognition.calibration import calibration_error
from instrumentfs.recognition.model import Model
from model_sources.manifest import OTHER, RECORDED, Places, SourceNote, listed, note_file, sources

from .recipe import ORCHESTRA, ModelBuilder

_EVERY = 6  # one note in so many is also heard with each fault
_NEAREST = 5


def _clipped(samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return np.clip(samples * 10 ** (15 / 20), -1, 1)


def _with_hum(samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    angle = 2 * np.pi * rng.choice([50, 60]) / RATE * np.arange(len(samples))
    hum = sum(np.sin(number * angle) / number for number in (1, 2, 3))
    return samples + 10 ** (-22 / 20) * hum / np.abs(hum).max()


def _after_noise(samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    late = np.pad(samples, (RATE // 2, 0))
    return late + rng.normal(0, 10 ** (-34 / 20), len(late))


_FAULTS: dict[str, Callable[[np.ndarray, np.random.Generator], np.ndarray]] = {
    "clipped": _clipped,
    "hum": _with_hum,
    "noise_first": _after_noise,
}


def estimate(builder: ModelBuilder, notes: list[SourceNote]) -> dict[str, Any]:
    """The scores on `notes.csv`, and beside them those of the other recordings.

    `parts` and `same_answer` are without the fold on which the recipe is tuned.
    """
    answers = pd.concat(
        _left_out_answers(builder.on_trial(fold), notes, left_out, builder.effort["seed"])
        for fold, left_out in enumerate(builder.corpus.folds)
    )
    answers, tuned_on = (
        _marked(answers.sort_index()),
        builder.corpus.folds[sources()["tuning_fold"]],
    )
    known = answers[answers["truth"] != OTHER]
    listed_notes = known[known.index < len(listed("notes.csv"))]
    families = {
        "orchestra": ORCHESTRA,
        "drums": ["drums"],
        "plucked_keyboard_percussion": ["plucked", "keyboard", "percussion"],
    }
    parts = {"notes": listed_notes} | {
        name: known[known["true_family"].isin(each)] for name, each in families.items()
    }
    parts = {name: part[~part["source"].isin(tuned_on)] for name, part in parts.items()}
    truth, label, source, true_family, family = (
        listed_notes[["truth", "label", "source", "true_family", "family"]].to_numpy().T
    )
    return score(truth, label, source) | {
        "validation": "each source left out, with several others",
        "group": "source",
        "family": score(true_family, family, source),
        "per_source": _means(listed_notes, "source"),
        "parts": {name: _summary(part) for name, part in parts.items()},
        "classes": _classes(known, notes),
        "same_answer": {name: parts["notes"][name].dropna().mean() for name in _FAULTS},
        "traits": _traits(known),
        "other_flagged": answers.loc[answers["truth"] == OTHER, "uncertain"].mean(),
        "nearest_same": _nearest_same(builder, notes),
    }


def phrase_scores(builder: ModelBuilder, places: Places) -> dict[str, float]:
    """The summary of the whole solos of `phrases.csv`, with their sources left out."""
    rows, parts = pd.DataFrame(listed("phrases.csv")).query("kind == 'solo'"), []
    for fold, left_out in enumerate(builder.corpus.folds):
        if len(own := rows[rows["source"].isin(left_out)]):
            paths = [note_file(places.recordings, row) for row in own.to_dict("records")]
            parts.append(
                builder.on_trial(fold).predict(paths).assign(truth=own["instruments"].array)
            )
    return _summary(_marked(pd.concat(parts, ignore_index=True)))


def _marked(answers: pd.DataFrame) -> pd.DataFrame:
    families = answers["truth"].map(FAMILY_OF)
    return answers.assign(
        true_family=families,
        right=answers["label"] == answers["truth"],
        family_right=answers["family"] == families,
    )


def _left_out_answers(
    model: Model, notes: list[SourceNote], left_out: list[str], seed: int
) -> pd.DataFrame:
    """Each recording's answer and `truth`, and whether the answer survives each fault."""
    numbers = [
        n for n, note in enumerate(notes) if note.source in left_out and note.kind == RECORDED
    ]
    heard = [notes[n].path or notes[n].samples.astype(np.float32) for n in numbers]
    answers = model.predict(heard, sr=RATE).set_axis(numbers)
    labels = [(notes[n].instrument, notes[n].trait, notes[n].source) for n in numbers]
    answers[["truth", "trait", "source"]] = labels
    rng, sample = np.random.default_rng(seed), numbers[::_EVERY]
    sample = [n for n in sample if n < len(listed("notes.csv"))]
    for name, spoil in _FAULTS.items() if sample else ():
        spoilt = [spoil(notes[n].samples.astype(np.float32), rng) for n in sample]
        again = model.predict(spoilt, sr=RATE).set_axis(sample)
        answers[name] = (again["label"] == answers.loc[sample, "label"]).astype(float)
    return answers


def _means(answers: pd.DataFrame, by: str) -> dict[str, dict[str, float]]:
    right = answers[["family_right", "right"]].set_axis(["family", "instrument"], axis=1)
    return right.groupby(answers[by]).mean().to_dict("index")


def _summary(answers: pd.DataFrame) -> dict[str, float]:
    """Shares in which every instrument counts alike, but the first, where every family does."""
    weights = 1 / answers.groupby("truth")["truth"].transform("size")
    sure, family_sure = ~answers["uncertain"], ~answers["family_uncertain"]
    right, family_right = answers["right"], answers["family_right"]
    return {
        "family": family_right.groupby(answers["true_family"]).mean().mean(),
        "instrument": np.average(right, weights=weights),
        "unflagged": np.average(sure, weights=weights),
        "unflagged_right": np.average(right, weights=weights * sure),
        "family_unflagged": np.average(family_sure, weights=weights),
        "family_unflagged_right": np.average(family_right, weights=weights * family_sure),
        "calibration_error": calibration_error(answers["confidence"].to_numpy(), right.to_numpy()),
        "n": len(answers),
    }


def _classes(answers: pd.DataFrame, notes: list[SourceNote]) -> dict[str, dict[str, Any]]:
    """Each class's sources of each kind, and how its recordings fare."""
    table = pd.DataFrame(notes).replace({"source": dict([sources()["twins"]])})
    origins = table.groupby(["instrument", "kind"])["source"].nunique()
    means, classes = _means(answers, "truth"), {}
    for name, counts in origins.unstack(fill_value=0).drop(OTHER).iterrows():
        own = answers[answers["truth"] == name]
        mistakes = own.loc[~own["right"], "label"].value_counts()
        classes[name] = means.get(name, {}) | {
            "sources": counts.to_dict(),
            "n": len(own),
            "taken_for": next(iter(mistakes.index), None),
        }
    return classes


def _traits(answers: pd.DataFrame) -> dict[str, float]:
    """How often a trait is told rightly, where the answer is of a kind that can have it."""
    strings = answers[(answers["true_family"] == "string") & answers["family_right"]]
    plucked = (strings["technique"] == "pizzicato") == (strings["trait"] == "pizzicato")
    varied = answers[answers["right"] & answers["variant"].notna() & (answers["trait"] != "")]
    right = (
        (varied["variant"] == varied["trait"]).groupby([varied["truth"], varied["trait"]]).mean()
    )
    return {"technique": plucked.groupby(strings["trait"]).mean().mean()} | dict(
        right.groupby("truth").mean()
    )


def _nearest_same(builder: ModelBuilder, notes: list[SourceNote]) -> float:
    """Of a left-out note's nearest from other sources, the share that is its instrument.

    Neighbours are recordings too, by the cosine of the centred hidden layer. The network may have
    learnt them.
    """
    table = builder.corpus.table[: len(notes)].query("kind == @RECORDED and instrument != @OTHER")
    table = table[table.groupby("instrument")["source"].transform("nunique") > 1]
    instruments, origins = table[["instrument", "source"]].to_numpy(str).T
    shares = np.full(len(table), np.nan)
    for fold, left_out in enumerate(builder.corpus.folds):
        values = builder.examples(fold, table.index.to_numpy()).values
        hidden = builder.model(fold).network.embed(values)
        hidden -= hidden.mean(axis=0)
        hidden /= np.linalg.norm(hidden, axis=1, keepdims=True)
        asked = np.isin(origins, left_out)
        likeness = np.where(origins[asked, None] == origins, -1, hidden[asked] @ hidden.T)
        nearest = np.argpartition(-likeness, _NEAREST, axis=1)[:, :_NEAREST]
        shares[asked] = (instruments[nearest] == instruments[asked, None]).mean(axis=1)
    return float(pd.Series(shares).groupby(instruments).mean().mean())
