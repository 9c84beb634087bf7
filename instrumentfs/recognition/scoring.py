"""Score a trained model's answers against labels."""

import logging
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..data.columns import LABEL_COLUMNS, finest_label
from ..data.copies import copy_groups, group_numbers
from ..data.dataset import Dataset
from ..data.identifying import feature_values
from ..data.loading import Reading
from ..data.manifests import is_unchecked
from ..data.measuring import measure
from ..data.origins import Origins
from ..data.paths import ANSWER_COLUMN, GUESS_COLUMN
from ..data.roles import Roles, in_large_classes, target_among_labels, with_labels
from ..data.taxonomy import find_class
from ..errors import InputError, warn
from ..evaluation.checks import warn_of_leaks
from ..evaluation.scores import score
from ..util.cells import as_numbers, as_text
from ..util.runner import Runner
from ..util.wording import abridged, count
from .analysis import analyse_listing
from .labels.model import LabelModel
from .memory import are_new, learnt_rows, learnt_sounds
from .model import Model
from .prediction import answer_analyses

_log = logging.getLogger(__name__)


def evaluate_model(
    model: Model, data: Dataset, reading: Reading, roles: Roles, runner: Runner
) -> tuple[dict[str, Any], pd.DataFrame]:
    """The scores, and each row's prediction. Whole files are analysed as in `predict`.

    Only the notes that the model has not learnt are scored, against labels that are not its own.
    """
    is_whole_files = data.is_listing and not data.has_spans
    if is_whole_files:
        data, answers, is_learnt = _answer_audio(model, data, runner)
    else:
        data = measure(data, model.spec, runner)
        answers, is_learnt = _answer_table(model, data, reading, runner)
    target = _scored_column(model, data, roles)
    roles = replace(roles, target=target)
    whole = with_labels(data, roles)
    is_checked, is_new = _are_checked(model, data.rows, target, answers), are_new(whole, is_learnt)
    if ANSWER_COLUMN in data.rows and target in LABEL_COLUMNS:  # its mistakes cannot flatter it
        is_new |= data.rows[ANSWER_COLUMN].to_numpy() == answers["label"].to_numpy()
    is_kept, facts = fair_rows(model, is_checked, is_new)
    places = np.flatnonzero(is_kept)
    places = places[in_large_classes(data.rows.iloc[places], target, roles.min_class_size)]
    data = with_labels(data.take(places), roles)
    warn_of_leaks(data)
    origins = whole.origins.take(places)
    result, predictions = _score_answers(model, data, answers.iloc[places], origins)
    return result | facts | data.summary, predictions


def _scored_column(model: Model, data: Dataset, roles: Roles) -> str:
    """A model whose classes are no instruments or families is not tested on the `family`."""
    if not roles.target and not model.taxa[0]:
        if model.target in data.rows:
            return model.target
        if model.target == "label" and (finest := finest_label(data.rows)):
            return finest
    return target_among_labels(data, roles, model.spec.names)


def _answer_audio(
    model: Model, data: Dataset, runner: Runner
) -> tuple[Dataset, pd.DataFrame, np.ndarray]:
    """The usable rows, their answers, and whether the model has learnt each."""
    data, analyses = analyse_listing(data, model.spec, runner)
    groups = copy_groups([each.signature for each in analyses], runner)
    data = replace(data, copy_numbers=group_numbers(groups, len(analyses)))
    answers = pd.DataFrame(answer_analyses(model, analyses))
    return data, answers, learnt_sounds(model, data, analyses, runner)


def _answer_table(
    model: Model, data: Dataset, reading: Reading, runner: Runner
) -> tuple[pd.DataFrame, np.ndarray]:
    reader = model.reader_of(data.rows)
    values = feature_values(data, reader.spec, reader.features, reading.asked)
    return reader.predict_values(values), learnt_rows(reader, data, values, runner)


def _are_checked(
    model: Model, rows: pd.DataFrame, target: str, answers: pd.DataFrame
) -> np.ndarray:
    """Whether each row's label is a person's, and not a model's answer that nobody has changed."""
    if target not in LABEL_COLUMNS:
        return np.ones(len(rows), bool)
    unchecked, labels = is_unchecked(rows), as_text(rows[target]).to_numpy()
    if ANSWER_COLUMN in rows and target == "family" and finest_label(rows) != "family":
        # The family may have been changed alone, which only the model that gave it can tell.
        families = dict(zip(model.classes, model.families, strict=True))
        unchecked &= labels == rows[ANSWER_COLUMN].map(families).fillna(rows[target]).to_numpy()
    elif ANSWER_COLUMN not in rows and (GUESS_COLUMN in rows or _has_confidences(rows, answers)):
        repeats = answers.filter([*LABEL_COLUMNS, "category"]).to_numpy() == labels[:, None]
        unchecked |= repeats.any(axis=1)
    return ~unchecked


def _has_confidences(rows: pd.DataFrame, answers: pd.DataFrame) -> bool:
    """Whether the rows are this model's predictions, less the columns that would say so."""
    given = as_numbers(rows["confidence"]).to_numpy() if "confidence" in rows else np.nan
    return bool(np.isclose(given, answers["confidence"].to_numpy(), atol=0.006).mean() > 0.9)


def fair_rows(
    model: Model | LabelModel, is_checked: np.ndarray, is_new: np.ndarray
) -> tuple[np.ndarray, dict[str, Any]]:
    """The rows that a score may count, and what the result says of the others."""
    if not is_checked.any():
        raise InputError(
            "DATA holds a model's own predictions and no label of yours, so it is no test. Correct "
            "the wrong labels or, better, put the true ones in a new column and give it as --target"
        )
    is_fair, learnt = is_checked & is_new, int((is_checked & ~is_new).sum())
    if not is_fair.any():
        raise InputError(
            f"the model has learnt from all of these {count(learnt, 'recording')}, so they are no "
            "test; give it others. Its own estimate is what train printed, or in the model card"
        )
    unchecked = int((~is_checked).sum())
    parts = {"that the model has learnt": learnt, "whose label is a model's answer": unchecked}
    if left_out := [f"{count(size, 'row')} {why}" for why, size in parts.items() if size]:
        _log.info("Not scored: %s.", ", and ".join(left_out))
    validation = "a saved model, on recordings that it has not learnt"
    if model.fingerprints is None:
        validation = "a saved model (a fair test only if it never trained on these notes)"
    if unchecked:
        validation += ", and only where you have corrected the label"
    return is_fair, {"validation": validation, "learnt": learnt, "unchecked": unchecked}


def _score_answers(
    model: Model, data: Dataset, answers: pd.DataFrame, origins: Origins
) -> tuple[dict[str, Any], pd.DataFrame]:
    """The scores, and each row's prediction. `answers` has a row for each of the data set's."""
    rows, target = data.rows, data.target
    level, truth = _aligned(model, data.labels, target)
    predicted = answers[level].to_numpy(object)
    result = score(truth, predicted, origins.clusters if origins.has_ties else None)
    result["uncertain"] = float(answers["uncertain"].mean())
    column = "family_confidence" if level == "family" and "instrument" in answers else "confidence"
    origin = {"path": rows["path"].to_numpy()} if "path" in rows else {"row": rows.index}
    predictions = {target: truth, "predicted": predicted, "correct": truth == predicted}
    flags = {
        "confidence": answers[column].to_numpy(),
        "uncertain": answers["uncertain"].to_numpy(),
    }
    return result, pd.DataFrame(origin | predictions | flags)


def _aligned(model: Model, labels: np.ndarray, target: str) -> tuple[str, np.ndarray]:
    """Whether the labels name classes, instruments or families; and their names in the model."""
    levels = {"label": model.classes}
    for level in ("instrument", "family"):
        if level in model.taxa[0]:
            levels[level] = [taxon[level] for taxon in model.taxa]
    names = sorted(set(labels))
    matched = {
        level: {name: found for name in names if (found := find_class(name, known))}
        for level, known in levels.items()
    }
    level = max(matched, key=lambda each: (len(matched[each]), each == target.casefold()))
    if not matched[level]:
        raise InputError(
            f"the model knows none of the classes in {target!r} ({abridged(names)}); it knows "
            f"{abridged(model.classes, 20)}. Choose the column with --target"
        )
    if unknown := [name for name in names if name not in matched[level]]:
        warn(f"the model does not know {abridged(unknown)}, so they count as wrong")
    return level, np.array([matched[level].get(name, name) for name in labels], dtype=object)
