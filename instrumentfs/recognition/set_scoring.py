"""Score a model's lists of labels: for whole recordings and clips, or second by second."""

import logging
import math
import posixpath
from collections.abc import Callable
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from ..data.columns import find_column, finest_label, optional_column
from ..data.dataset import Dataset
from ..data.identifying import feature_values
from ..data.label_sets import indicators, members, set_of
from ..data.loading import Reading
from ..data.multi_label import with_label_sets
from ..data.paths import ANSWER_COLUMN
from ..data.roles import Roles, with_labels
from ..data.taxonomy import find_class
from ..errors import InputError, warn
from ..evaluation.multi_label import label_scores
from ..features.failures import keep_usable
from ..features.mix.definitions import INSTRUMENTS
from ..util.runner import Runner
from ..util.wording import MULTI_LABEL, abridged
from .analysis import analyse_sounds
from .answers import Answer
from .labels.model import LabelModel
from .labels.windows import measure_windows
from .memory import are_new, learnt_rows, learnt_sounds, sound_alike
from .mixes.scoring import read_names, set_scores, written
from .model import Model
from .prediction import answer_analyses, answer_mixes, can_mix, check_can_mix
from .scoring import fair_rows

Scored = tuple[dict[str, Any], pd.DataFrame]  # and each row's prediction

_ROUNDING, _LEGATO = 0.001, 0.1  # seconds; notes in a row may overlap by that much

_log = logging.getLogger(__name__)


def with_sets(data: Dataset, roles: Roles, timeline: bool) -> Dataset:
    """The data with `label_sets`, if it has a column `instruments` or is to be a `timeline`."""
    rows, plural = data.rows, optional_column(data.rows, "instruments")
    target = data.label_sets or (find_column(rows, roles.target) if roles.target else plural)
    if timeline and not (target := target or finest_label(rows)):
        raise InputError("say with --target which column holds the timeline's labels")
    if data.label_sets or not target or not (timeline or target == plural):
        return data
    return with_label_sets(data, Roles(target, task=MULTI_LABEL))


def is_timeline(model: Model | LabelModel, data: Dataset) -> bool:
    """Whether the rows of a file overlap, or list what only a timeline of this model could."""
    if not (data.is_listing and data.has_spans):
        return False
    labels = data.rows[name].to_numpy() if (name := finest_label(data.rows)) else ""
    spans = _spans(data).assign(label=labels).drop_duplicates().sort_values("start")
    earlier_end = spans.groupby("path")["end"].transform(lambda ends: ends.cummax().shift())
    overlaps = (spans["start"] < earlier_end - _LEGATO).any()
    return bool(overlaps or (data.label_sets and isinstance(model, Model)))


def evaluate_sets(
    model: Model | LabelModel, data: Dataset, reading: Reading, roles: Roles, runner: Runner
) -> Scored:
    """Each row is a recording or, for a `LabelModel`, any clip or its features."""
    if isinstance(model, Model):
        check_can_mix(model)
        if not data.is_listing or data.has_spans:
            raise InputError(f"scoring {data.label_sets!r} needs whole recordings, or --timeline")
    if isinstance(model, LabelModel) and not data.is_listing:
        values = feature_values(data, model.spec, model.features, reading.asked)
        shares, is_learnt = model.probabilities(values), learnt_rows(model, data, values, runner)
        found = [set_of(compress(model.classes, row)) for row in shares >= model.network.thresholds]
    else:
        data, answers, is_learnt = _answers(model, data, runner, timeline=False)
        found = [written(x["instruments"]) if "instruments" in x else x["label"] for x in answers]
        shares = np.array([list(each["probabilities"].values()) for each in answers])
    data = with_labels(data, roles)
    truth, found_sets = _in_its_names(model, data.labels), np.array(found, object)
    is_same = np.array(
        [set(members(x)) == set(members(y)) for x, y in zip(truth, found, strict=True)]
    )
    is_checked = ~is_same | (ANSWER_COLUMN not in data.rows)
    is_kept, facts = fair_rows(model, is_checked, are_new(data, is_learnt))
    origins = data.origins.take(np.flatnonzero(is_kept))
    clusters = origins.clusters if origins.has_ties else None
    result = _scores(model, truth[is_kept], found_sets[is_kept], shares[is_kept], clusters)
    table = data.rows.filter(["path", "start", "end"]).assign(
        **{data.target: truth}, predicted=found
    )
    return result | facts | data.summary, table[is_kept].reset_index(drop=True)


def evaluate_timeline(model: Model | LabelModel, data: Dataset, runner: Runner) -> Scored:
    """Each second of each file is an example. It has every label that reaches into it."""
    if not (data.is_listing and data.has_spans):
        raise InputError(
            "a timeline needs a manifest with the columns path, start, end and a label"
        )
    _log.info("Scoring the timelines second by second. Where no row says so, nothing plays.")
    target = data.label_sets
    stated = _spans(data).assign(label=_in_its_names(model, data.rows[target].to_numpy(object)))
    files = stated[["path"]].drop_duplicates()
    whole, answers, is_learnt = _answers(model, replace(data, rows=files), runner, timeline=True)
    is_kept, facts = fair_rows(model, np.ones(len(answers), bool), ~is_learnt)
    parts = []
    for path, answer in compress(zip(whole.rows["path"], answers, strict=True), is_kept):
        size, own = math.ceil(answer["seconds"] - _ROUNDING), stated[stated["path"] == path]
        if (late := own["start"].max()) >= size:
            raise InputError(f"{path} lasts {size} s, but a row starts at {late:g}; give seconds")
        columns = {
            target: _by_second(own.to_dict("records"), size),
            "predicted": _by_second(answer["timeline"], size),
            "always": set_of(label for each in own["label"] for label in members(each)),
        }
        parts.append(
            pd.DataFrame({"path": path, "start": range(size), "end": range(1, size + 1)} | columns)
        )
    table = pd.concat(parts, ignore_index=True)
    result, always = (_scores(model, table[target], table[key]) for key in ("predicted", "always"))
    facts["validation"] += ", second by second"
    described = {"target": target, "task": MULTI_LABEL, "skipped": whole.skipped}
    baseline = {"always": {key: always[key] for key in ("precision", "recall", "f1")}}
    return result | baseline | facts | described, table.drop(columns="always")


def _spans(data: Dataset) -> pd.DataFrame:
    rows = [(posixpath.normpath(sound.name), *(sound.span or ())) for sound in data.sounds]
    return pd.DataFrame(rows, columns=["path", "start", "end"])


def _answers(
    model: Model | LabelModel, data: Dataset, runner: Runner, timeline: bool
) -> tuple[Dataset, list[Answer], np.ndarray]:
    """The usable rows, their answers with their `seconds`, and whether each has been learnt."""
    results: list[Any]
    if isinstance(model, LabelModel):
        results = measure_windows(data.sounds, model.spec, model.seconds, runner)
    else:
        sounds = [sound._replace(split=not can_mix(model)) for sound in data.sounds]
        results = analyse_sounds(sounds, model.spec, runner, mix=can_mix(model))
    usable, skipped = keep_usable(data.sounds, results, data.skipped, data.strict)
    data, found = replace(data.take(list(usable)), skipped=skipped), list[Any](usable.values())
    if isinstance(model, LabelModel):
        answers = [model.answer(each, timeline) for each in found]
        is_alike = sound_alike(model, [x for each in found for x in each.signatures], runner)
        firsts = np.cumsum([0, *(len(each.signatures) for each in found[:-1])])
        is_learnt = np.logical_or.reduceat(is_alike, firsts)
    else:
        answer: Callable[..., Any] = answer_mixes if can_mix(model) else answer_analyses
        answers, is_learnt = (
            answer(model, found, timeline),
            learnt_sounds(model, data, found, runner),
        )
    return (
        data,
        [x | {"seconds": each.seconds} for x, each in zip(answers, found, strict=True)],
        is_learnt,
    )


def _in_its_names(model: Model | LabelModel, sets: np.ndarray) -> np.ndarray:
    """The true sets in the model's spelling. A label that it lacks stays, and counts as missed."""
    labels = {label for each in set(sets) for label in members(each)}
    if _hears_mixes(model):
        names = {label: written(read_names(label)) for label in labels}
        unknown = {x["instrument"] for label in labels for x in read_names(label)} - {
            None,
            *INSTRUMENTS,
        }
    else:
        names = {label: find_class(label, model.classes) or label for label in labels}
        unknown = set(names.values()) - set(model.classes)
        if labels and unknown == set(names.values()):
            raise InputError(
                f"the model knows none of the labels ({abridged(sorted(labels))}); it knows "
                f"{abridged(model.classes, 20)}. Choose the column with --target"
            )
    if unknown:
        warn(f"the model does not know {abridged(sorted(unknown))}, so they count as missed")
    return np.array([set_of(names[label] for label in members(each)) for each in sets], object)


def _hears_mixes(model: Model | LabelModel) -> bool:
    return isinstance(model, Model) and can_mix(model)


def _by_second(stretches: list[Any], size: int) -> list[str]:
    seconds: list[list[str]] = [[] for _ in range(size)]
    for each in stretches:
        for labels in seconds[int(each["start"] + _ROUNDING) : math.ceil(each["end"] - _ROUNDING)]:
            labels += members(each["label"])
    return list(map(set_of, seconds))


def _scores(
    model: Model | LabelModel,
    truth: Any,
    found: Any,
    probabilities: np.ndarray | None = None,
    clusters: np.ndarray | None = None,
) -> dict[str, Any]:
    """By instrument and family for the model for mixes, and otherwise by label."""
    if _hears_mixes(model):
        return set_scores(*([read_names(each) for each in sets] for sets in (truth, found)))
    others = {label for each in truth for label in members(each)} - set(model.classes)
    labels = [*model.classes, *sorted(others)]
    true, listed = indicators(truth, labels), indicators(found, labels)
    if probabilities is not None:
        shares = np.pad(probabilities, [(0, 0), (0, len(others))])
        return label_scores(true, listed, shares, labels, clusters)
    # Seconds are not independent, and a stretch has no probability to rank by.
    scores = label_scores(true, listed, listed.astype(float), labels)
    for each in scores["per_label"].values():
        each["average_precision"] = None
    return scores | {"interval": None, "mean_average_precision": None}
