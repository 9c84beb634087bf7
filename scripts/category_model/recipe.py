"""Fit and calibrate the categoriser, and score it on the sources that each fit left out."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from instrumentfs.features.catalogue import FEATURES, RECOGNITION_SET
from instrumentfs.features.spec import FeatureSpec
from instrumentfs.recognition.calibration import calibrate
from instrumentfs.recognition.categories.categoriser import N_OWN_VALUES, Categoriser
from instrumentfs.recognition.categories.names import CATEGORIES, HIT, LOOP, NOTE
from instrumentfs.recognition.network import (
    Examples,
    Exemplars,
    Network,
    Outputs,
    choose_exemplars,
    fit_network,
)
from note_model.recipe import halved

from .examples import Example
from .material import Original

_SHARES = np.array([0.18, 0.17, 0.06, 0.13, 0.16, 0.15, 0.15])  # of `CATEGORIES`, in training
_FAMILIES = ["one-shot", "one-shot", *CATEGORIES[2:]]
# The groups of the notes' features that each member goes without.
_UNSEEN = [(), ("spectrogram", "strike", "harmonics", "resonances"), ("attack", "partials")]
_UNITS, _EXEMPLARS, _MIN_CONFIDENCE = 128, 80, 0.6


def _as_arrays(examples: list[Example]) -> Examples:
    values = np.array([each.profile for each in examples], np.float32)
    labels = np.array([CATEGORIES.index(each.category) for each in examples])
    groups = pd.factorize(np.array([min(each.sources, default="") for each in examples]))[0]
    return Examples(values, labels, groups, np.arange(len(labels)))


def fit_without(
    examples: list[Example], left_out: Collection[str], steps: int, seed: int
) -> Network:
    """An original counts half as much as another example, since some sources have so many."""
    kept = [each for each in examples if each.sources.isdisjoint(left_out)]
    rows = _as_arrays(kept)
    weights = np.array([1 if each.original is None else 0.5 for each in kept])
    weights *= (_SHARES / np.bincount(rows.labels, weights, len(_SHARES)))[rows.labels]
    groups = [""] * N_OWN_VALUES + [
        FEATURES[x].group for x in FeatureSpec.of(RECOGNITION_SET).names
    ]
    views = [~np.isin(groups, unseen) for unseen in _UNSEEN]
    effort = {"members": len(views), "steps": steps, "units": _UNITS, "seed": seed}
    network = fit_network(rows, _FAMILIES, shares=weights, views=views, **effort)
    return Network(*network[:3], *map(halved, network[3:7]))


def tests_of(
    examples: list[Example], originals: list[Original], sources: Collection[str]
) -> list[Example]:
    """The recordings of some sources, as they are."""
    plain = (x for x in examples if x.original is not None and originals[x.original].is_recorded)
    return [each for each in plain if not each.sources.isdisjoint(sources)]


def temperature(tests: list[tuple[Network, list[Example]]], seed: int) -> float:
    """From networks and recordings that they never heard. Every category counts alike."""
    arrays = [_as_arrays(examples) for _, examples in tests]
    parts = [network.run(rows.values) for (network, _), rows in zip(tests, arrays, strict=True)]
    outputs = Outputs(*map(np.concatenate, zip(*parts, strict=True)))
    labels = np.concatenate([rows.labels for rows in arrays])
    weights = 1 / np.bincount(labels)[labels]
    drawn = np.random.default_rng(seed).choice(len(labels), 5_000, p=weights / weights.sum())
    return calibrate(outputs.take(drawn), labels[drawn], list(CATEGORIES)).temperature


def categoriser(network: Network, heat: float, examples: list[Example], seed: int) -> Categoriser:
    values, labels = choose_exemplars(_as_arrays(examples), _EXEMPLARS, seed)
    return Categoriser(network, heat, _MIN_CONFIDENCE, Exemplars(values, labels), {})


def answers(model: Categoriser, tests: list[Example]) -> pd.DataFrame:
    found = model.answers(_as_arrays(tests).values)
    truth = {"truth": [x.category for x in tests], "source": [min(x.sources) for x in tests]}
    return pd.DataFrame(found).assign(**truth).replace(dict.fromkeys((NOTE, HIT), "one-shot"))


def figures(found: pd.DataFrame) -> dict[str, Any]:
    """Shares in which every category counts alike. Phrases are given apart."""
    found = found.assign(right=found["category"] == found["truth"])
    packed = found[found["truth"] != "phrase"]
    weights = 1 / packed.groupby("truth")["truth"].transform("size")
    is_sure = ~packed["category_uncertain"]
    return {
        "balanced": round(np.average(packed["right"], weights=weights), 3),
        "unflagged": round(np.average(is_sure, weights=weights), 3),
        "unflagged_right": round(np.average(packed["right"], weights=weights * is_sure), 3),
        "right": found.groupby("truth")["right"].mean().round(3).to_dict(),
        "answers": pd.crosstab(found["truth"], found["category"]).to_dict("index"),
    }


def tempo_figures(examples: list[Example], originals: list[Original]) -> dict[str, Any]:
    """How many loops are within 1% of their publisher's tempo, or of half or double it."""
    stated = [(x.bpm, originals[x.original]) for x in examples if x.original is not None]
    errors = pd.DataFrame(
        {"drums": each.holds == "drums", "octaves": np.log2(bpm / each.bpm)}
        for bpm, each in stated
        if each.category == LOOP and each.bpm
    )
    errors["exact"] = errors["octaves"].abs() < np.log2(1.01)
    errors["or_half_or_double"] = errors["exact"] | (
        abs(errors["octaves"].abs() - 1) < np.log2(1.01)
    )
    kinds = errors.groupby(errors["drums"].map({True: "drums", False: "others"}))
    return kinds[["exact", "or_half_or_double"]].sum().assign(n=kinds.size()).to_dict("index")
