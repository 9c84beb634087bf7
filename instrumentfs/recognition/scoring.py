"""Score a trained model's answers against labels."""

import logging
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from ..audio.sound import Sound
from ..data.columns import LABEL_COLUMNS, finest_label, optional_column
from ..data.copies import copy_groups, group_numbers
from ..data.feature_types import as_numbers
from ..data.labels import as_text, spelling_key
from ..data.listing import Listing, is_unchecked
from ..data.loader import Data, Loader, describe
from ..data.origins import Origins
from ..data.paths import ANSWER_COLUMN, GUESS_COLUMN, on_disk
from ..data.problem import (
    Problem,
    label_column,
    problem_of_labels,
    target_among_labels,
    without_small_classes,
)
from ..data.taxonomy import find_family, find_instrument
from ..errors import InputError, warn
from ..evaluation.checks import warn_of_leaks
from ..evaluation.scores import score
from ..features.failures import keep_usable
from ..util.output import PathLike
from ..util.wording import count, some
from .analysis import Analysis, analyse_sounds
from .memory import are_new, learnt_rows, learnt_sounds
from .mixes.networks import INSTRUMENTS
from .mixes.scoring import COLUMN, read_names, set_scores, written
from .model import Model, feature_values, load_model
from .prediction import answer_analyses, answer_mixes, check_can_mix

_log = logging.getLogger(__name__)


def evaluate_model(
    model: Model | PathLike, data: Data, loader: Loader
) -> tuple[dict[str, Any], pd.DataFrame]:
    """Audio is processed as in `predict`; a table must hold the model's features.

    Only the notes that the model has not learnt are scored, against labels that are not its own.
    """
    options, runner = loader.options, loader.runner
    loader.refuse_join()
    if options.split_notes:
        raise InputError("a saved model has its own extraction settings; leave those options out")
    if not isinstance(model, Model):
        model = load_model(model, features=options.features)
    opened = loader.open(data, need_labels=True, want_audio=True)
    loader.refuse_settings(opened, "a saved model")
    column = optional_column(opened.rows if isinstance(opened, Listing) else opened, COLUMN)
    if column and (options.target or column).casefold() == COLUMN:
        if not isinstance(opened, Listing) or opened.spans:
            raise InputError(f"scoring {column!r} needs a manifest of whole recordings")
        return _evaluate_mixes(model, opened, column, loader)
    if isinstance(opened, Listing) and not opened.spans:
        describe(opened)
        rows, analysis = _listen(model, opened, loader)
        answers = pd.DataFrame(answer_analyses(model, analysis))
        is_learnt = learnt_sounds(model, replace(opened, rows=rows), analysis, runner)
        sounds = group_numbers(
            copy_groups([each.signature for each in analysis], runner), len(rows)
        )
    else:
        rows = loader.table(opened, model.spec) if isinstance(opened, Listing) else opened
        reader = model.reader_of(rows)
        values = feature_values(reader, rows, loader.asked)
        answers = reader.predict_values(values)
        # A fallback has learnt the same notes as the model that holds it.
        knower = replace(reader, signatures=model.signatures)
        is_learnt, sounds = learnt_rows(knower, rows, values, runner), None
    is_own = not options.target and model.target in rows and not model.taxa[0]
    target = model.target if is_own else target_among_labels(rows, options, model.spec.names)
    roles, rows = replace(options, target=target), rows.assign(_row=range(len(rows)))
    whole = replace(problem_of_labels(rows, roles), sounds=sounds)
    is_checked, is_new = _are_checked(model, rows, target, answers), are_new(whole, is_learnt)
    if ANSWER_COLUMN in rows and target in LABEL_COLUMNS:  # its own mistakes cannot flatter it
        is_new |= rows[ANSWER_COLUMN].to_numpy() == answers["label"].to_numpy()
    is_kept, facts = _fair_rows(model, is_checked, is_new)
    rows = without_small_classes(rows[is_kept], target, options.min_class_size)
    places = rows["_row"].to_numpy()
    problem = problem_of_labels(rows.drop(columns="_row"), roles)
    warn_of_leaks(problem)
    origins = whole.origins.take(places)
    result, predictions = _score_answers(model, problem, answers.iloc[places], origins)
    return result | facts | problem.summary, predictions


def _are_checked(
    model: Model, rows: pd.DataFrame, target: str, answers: pd.DataFrame
) -> np.ndarray:
    """Whether each row's label is a person's, and not a model's answer that nobody has changed."""
    if target not in LABEL_COLUMNS:
        return np.ones(len(rows), bool)
    unchecked, labels = is_unchecked(rows).to_numpy(), as_text(rows[target]).to_numpy()
    if ANSWER_COLUMN in rows and target == "family" != finest_label(rows):
        families = dict(zip(model.classes, model.families, strict=True))
        unchecked = unchecked & (labels == rows[ANSWER_COLUMN].map(families).fillna(rows[target]))
    elif ANSWER_COLUMN not in rows and (GUESS_COLUMN in rows or _has_confidences(rows, answers)):
        repeats = answers.filter([*LABEL_COLUMNS, "category"]).to_numpy() == labels[:, None]
        unchecked = unchecked | repeats.any(axis=1)
    return ~np.asarray(unchecked)


def _has_confidences(rows: pd.DataFrame, answers: pd.DataFrame) -> bool:
    """Whether the rows are this model's predictions, less the columns that would say so."""
    given = as_numbers(rows["confidence"]).to_numpy() if "confidence" in rows else np.nan
    return bool(np.isclose(given, answers["confidence"].to_numpy(), atol=0.006).mean() > 0.9)


def _fair_rows(
    model: Model, is_checked: np.ndarray, is_new: np.ndarray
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
    if model.learnt is None:
        validation = "a saved model (a fair test only if it never trained on these notes)"
    if unchecked:
        validation += ", and only where you have corrected the label"
    return is_fair, {"validation": validation, "learnt": learnt, "unchecked": unchecked}


def _evaluate_mixes(
    model: Model, listing: Listing, column: str, loader: Loader
) -> tuple[dict[str, Any], pd.DataFrame]:
    check_can_mix(model)
    names = {cell: read_names(cell) for cell in label_column(listing.rows, column)}
    if unknown := {x["instrument"] for each in names.values() for x in each} - {None, *INSTRUMENTS}:
        warn(f"--mix does not know {some(sorted(unknown))}, so they count as missed")
    rows, analysis = _listen(model, listing, loader, mix=True)
    truth = [names[cell] for cell in label_column(rows, column)]
    found = [each["instruments"] for each in answer_mixes(model, analysis)]
    sets = pd.DataFrame({"path": rows["path"].to_numpy(), column: list(map(written, truth))})
    sets["predicted"] = list(map(written, found))
    is_checked = (sets[column] != sets["predicted"]).to_numpy() | (ANSWER_COLUMN not in rows)
    is_learnt = learnt_sounds(model, replace(listing, rows=rows), analysis, loader.runner)
    is_kept, facts = _fair_rows(model, is_checked, ~is_learnt)
    result = set_scores(list(compress(truth, is_kept)), list(compress(found, is_kept)))
    result |= {"target": column, "task": "multi-label", "skipped": rows.attrs["skipped"]}
    return result | facts, sets[is_kept].reset_index(drop=True)


def _listen(
    model: Model, listing: Listing, loader: Loader, mix: bool = False
) -> tuple[pd.DataFrame, list[Analysis]]:
    """The usable rows, and their descriptions."""
    paths = listing.rows["path"]
    sounds = [Sound(x, listing.sounds.get(x) or on_disk(listing.root, x)) for x in paths]
    results = analyse_sounds(sounds, model.spec, loader.runner, mix=mix)
    usable, skipped = keep_usable(sounds, results, listing.skipped, loader.options.strict)
    return replace(listing, skipped=skipped).as_table().iloc[list(usable)], list(usable.values())


def _score_answers(
    model: Model, problem: Problem, answers: pd.DataFrame, origins: Origins
) -> tuple[dict[str, Any], pd.DataFrame]:
    """The scores, and each row's prediction. `answers` has a row for each of the problem's."""
    rows, target = problem.table, problem.target
    level, truth = _aligned(model, problem.labels, target)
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
    """The level (label, instrument or family) that the labels match, and the labels respelt."""
    levels = {"label": model.classes}
    for level in ("instrument", "family"):
        if level in model.taxa[0]:
            levels[level] = [taxon[level] for taxon in model.taxa]
    names = sorted(set(labels))
    spelt = {level: _spellings(names, known) for level, known in levels.items()}
    level = max(spelt, key=lambda each: (len(spelt[each]), each == target.casefold()))
    if not spelt[level]:
        raise InputError(
            f"the model knows none of the classes in {target!r} ({some(names)}); it knows "
            f"{some(model.classes, 20)}. Choose the column with --target"
        )
    if unknown := [name for name in names if name not in spelt[level]]:
        warn(f"the model does not know {some(unknown)}, so they count as wrong")
    return level, np.array([spelt[level].get(name, name) for name in labels], dtype=object)


def _spellings(names: list[str], known: list[str]) -> dict[str, str]:
    by_key, found = {spelling_key(name): name for name in known}, {}
    for name in names:
        instrument = find_instrument(name)
        keys = (spelling_key(name), instrument.name if instrument else "", find_family(name))
        if matches := [by_key[key] for key in keys if key in by_key]:
            found[name] = matches[0]
    return found
