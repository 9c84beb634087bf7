"""Score a trained model's answers against labels."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..common.output import PathLike
from ..common.wording import some
from ..datasets.columns import (
    ORIGIN_COLUMNS,
    catalogue_columns,
    default_target,
    find_column,
    optional_column,
)
from ..datasets.labels import spelling_key
from ..datasets.listing import Listing
from ..datasets.paths import GUESS_COLUMN, on_disk
from ..datasets.problem import Problem, label_column, without_small_classes
from ..datasets.taxonomy import find_family, find_instrument
from ..errors import InputError, report_skipped, warn
from ..evaluation.checks import warn_of_leaks
from ..evaluation.scores import score
from ..extraction.table import listing_of
from ..loading import Data, Loader, describe
from .descriptions import Heard
from .memory import has_learnt
from .mixes.networks import INSTRUMENTS
from .mixes.scoring import COLUMN, read_names, set_scores, written
from .model import (
    Model,
    answer_described,
    answer_mixes,
    check_can_mix,
    describe_sounds,
    feature_values,
    load_model,
)

_SAVED_MODEL = "a saved model (a fair test only if it never trained on these notes)"


def evaluate_model(
    model: Model | PathLike, data: Data, loader: Loader
) -> tuple[dict[str, Any], pd.DataFrame]:
    """Audio is processed as in `predict`; a table must hold the model's features."""
    options = loader.options
    loader.refuse_join()
    asks_for_a_set = loader.asked and not all(each.is_own for each in loader.asked.sets)
    if asks_for_a_set or options.keep_level or options.split_notes:
        raise InputError("a saved model has its own extraction settings; leave those options out")
    if not isinstance(model, Model):
        model = load_model(model, features=options.features)
    opened = loader.open(data, need_labels=True, want_audio=True)
    if isinstance(opened, Listing) and (opened.is_predictions or GUESS_COLUMN in opened.rows):
        warn(
            "DATA holds a model's own predictions, so a label that nobody has checked agrees with "
            "that model whether it is right or wrong; this is no test of accuracy"
        )
    column = optional_column(opened.rows if isinstance(opened, Listing) else opened, COLUMN)
    if column and (options.target or column).casefold() == COLUMN:
        if not isinstance(opened, Listing) or opened.spans:
            raise InputError(f"scoring {column!r} needs a manifest of whole recordings")
        return _evaluate_mixes(model, opened, column, loader)
    if isinstance(opened, Listing) and not opened.spans:
        describe(opened)
        rows, heard = _listen(model, opened, loader)
        answers = pd.DataFrame(answer_described(model, heard))
        firsts = np.array([each.values[0, model.positions] for each in heard])
        known = int(has_learnt(model, firsts).sum())
    else:
        rows = loader.table(opened, model.settings) if isinstance(opened, Listing) else opened
        answers, known = model.predict_features(rows), 0
        if all(name in rows for name in model.features):
            known = int(has_learnt(model, feature_values(model, rows)).sum())
    if known:
        warn(f"the model learnt from {known:,} of these {len(rows):,} notes, which flatters it")
    group = find_column(rows, options.group) if options.group else None
    taken = {*ORIGIN_COLUMNS, *catalogue_columns(rows.columns), *model.settings.names, group}
    labels = [name for name in rows if name not in taken]
    if options.target:
        target = find_column(rows, options.target)
    else:
        is_own = model.target in labels and not model.taxa[0]
        target = model.target if is_own else default_target(rows, labels)
    rows = without_small_classes(rows.assign(_row=range(len(rows))), target, options.min_class_size)
    problem = Problem(rows, rows[[]], target, label_column(rows, target))
    warn_of_leaks(loader.with_copies(problem) if listing_of(rows) else problem)
    result, predictions = _score_answers(model, rows, answers.iloc[rows["_row"]], target, group)
    return result | problem.summary, predictions


def _evaluate_mixes(
    model: Model, listing: Listing, column: str, loader: Loader
) -> tuple[dict[str, Any], pd.DataFrame]:
    check_can_mix(model)
    names = {cell: read_names(cell) for cell in label_column(listing.rows, column)}
    if unknown := {x["instrument"] for each in names.values() for x in each} - {None, *INSTRUMENTS}:
        warn(f"--mix does not know {some(sorted(unknown))}, so they count as missed")
    rows, heard = _listen(model, listing, loader, mix=True)
    truth = [names[cell] for cell in label_column(rows, column)]
    found = [each["instruments"] for each in answer_mixes(model, heard)]
    result = set_scores(truth, found) | {
        "target": column,
        "task": "multi-label",
        "skipped": rows.attrs["skipped"],
        "validation": _SAVED_MODEL,
    }
    sets = {column: list(map(written, truth)), "predicted": list(map(written, found))}
    return result, pd.DataFrame({"path": rows["path"].to_numpy()} | sets)


def _listen(
    model: Model, listing: Listing, loader: Loader, mix: bool = False
) -> tuple[pd.DataFrame, list[Heard]]:
    """The usable rows, and their descriptions."""
    paths = listing.rows["path"]
    sounds = [(path, listing.sounds.get(path) or on_disk(listing.root, path)) for path in paths]
    described, failed = describe_sounds(model, sounds, loader.extraction, mix=mix)
    rows = replace(listing, skipped=listing.skipped + failed).as_table()
    report_skipped(rows.attrs["skipped"], loader.options.strict)
    if not described:
        raise InputError("no file could be used")
    is_used = ~paths.isin([each["path"] for each in failed]).to_numpy()
    return rows[is_used], [each for _, each in described]


def _score_answers(
    model: Model, rows: pd.DataFrame, answers: pd.DataFrame, target: str, group: str | None
) -> tuple[dict[str, Any], pd.DataFrame]:
    """The scores, and each row's prediction. `answers` has a row for each of `rows`."""
    level, truth = _aligned(model, label_column(rows, target), target)
    predicted = answers[level].to_numpy(object)
    result = score(truth, predicted, label_column(rows, group) if group else None) | {
        "target": target,
        "validation": _SAVED_MODEL,
        "uncertain": float(answers["uncertain"].mean()),
    }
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
