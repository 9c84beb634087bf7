"""Extend a model with what a user's labelled audio, or feature table, says."""

import logging
from dataclasses import replace
from itertools import compress

import numpy as np

from ..data.columns import find_column, finest_label
from ..data.dataset import Dataset
from ..data.identifying import feature_values
from ..data.loading import Reading, refuse_other_features
from ..data.manifests import report_passed_over, with_users_labels
from ..data.measuring import measure, signatures_of
from ..data.roles import Roles, target_among_labels, with_labels
from ..recognition.categories.names import OTHER_CATEGORIES, find_category
from ..recognition.memory import are_new, learnt_rows, learnt_sounds, with_signatures
from ..recognition.model import NONE_OF_THESE, Model
from ..recognition.teaching import class_names, keeping_loops, teach, teach_categories
from ..recognition.training import TrainingPlan, altered_rows
from ..util.cells import as_text
from ..util.runner import Runner
from ..util.wording import abridged
from .collection import Library, whole_files
from .verdicts import taught_category

_log = logging.getLogger(__name__)


def extend_model(
    model: Model, data: Dataset, reading: Reading, roles: Roles, plan: TrainingPlan, runner: Runner
) -> Model:
    """Whole files are analysed as in `predict`. A table must hold the model's features."""
    refuse_other_features(data, reading, "a model that is extended")
    model = keeping_loops(model if data.is_listing else model.reader_of(data.rows))
    if not data.is_listing or data.has_spans:
        return _from_table(model, measure(data, model.spec, runner), reading, roles, plan, runner)
    if data.is_scanned and model.categoriser and not reading.layout:
        data = _with_folders_as_categories(data)
    return _from_audio(model, whole_files(data), roles, plan, runner)


def _from_table(
    model: Model, data: Dataset, reading: Reading, roles: Roles, plan: TrainingPlan, runner: Runner
) -> Model:
    target = _taught_column(data, model, roles)
    data = with_labels(with_users_labels(data, target, True), replace(roles, target=target))
    values = feature_values(data, model.spec, model.features, reading.asked)
    is_new = are_new(data, learnt_rows(model, data, values, runner))
    is_taught, rows = np.ones(len(values), bool), np.arange(len(values))
    model = _teach_classes(model, data, values, rows, is_taught, is_new, plan, runner)
    signatures = signatures_of(data.take(~data.origins.is_held_out), runner)
    return replace(with_signatures(model, signatures.values()), skipped=data.skipped)


def _from_audio(
    model: Model, data: Dataset, roles: Roles, plan: TrainingPlan, runner: Runner
) -> Model:
    """A row may give a class, a category, or both."""
    target = _taught_column(data, model, roles)
    library = Library(data, model, runner, target)
    said = library.said()
    report_passed_over(is_said := np.array(list(map(any, said))))
    library, said = library.only(is_said), list(compress(said, is_said))
    labels, data = np.array([label for label, _ in said]), library.data
    if model.categoriser:
        rows = data.rows.assign(**{target: [label or category for label, category in said]})
        data = replace(data, rows=rows)
    data = with_labels(data, replace(roles, target=target))
    data = replace(data, copy_numbers=library.copy_numbers)
    is_new = are_new(data, learnt_sounds(model, data, library.analyses, runner))
    is_stated, of_categories = np.array([bool(category) for _, category in said]), {}
    # An instrument implies its category. A sound of no class implies none.
    if model.categoriser and (tells := is_stated | (labels != NONE_OF_THESE)).any():
        implied = np.array(list(map(taught_category, library.verdicts(), library.analyses)), object)
        origins, is_tested = data.origins._replace(labels=implied).only(tells), is_new & is_stated
        model = teach_categories(model, library.profiles()[tells], origins, is_tested[tells], plan)
        of_categories = {"categories": model.estimate}
    if (labels != "").any():
        model = _teach_classes(model, data, *library.notes(), labels != "", is_new, plan, runner)
        model = replace(model, estimate=model.estimate | of_categories)
    learnt = compress(library.analyses, ~data.origins.is_held_out)
    return replace(with_signatures(model, [x.signature for x in learnt]), skipped=data.skipped)


def _teach_classes(
    model: Model,
    data: Dataset,
    values: np.ndarray,
    rows: np.ndarray,
    is_taught: np.ndarray,
    is_new: np.ndarray,
    plan: TrainingPlan,
    runner: Runner,
) -> Model:
    """Each note has its `values`, and its place in the data in `rows`. The masks are by row."""
    if plan.augment:
        altered = altered_rows(data, model.spec, plan.augment, plan.seed, runner)
        values = np.vstack([values, *(np.array(x)[:, model.positions] for x in altered if x)])
        rows = np.r_[rows, np.repeat(np.arange(len(altered)), list(map(len, altered)))]
    origins, is_used = data.origins.only(is_taught), is_taught[rows]
    origins = origins._replace(labels=class_names(model, origins.labels))
    families = {}
    if "family" in data.rows and data.target != "family":
        families = dict(zip(origins.labels, as_text(data.rows["family"])[is_taught], strict=True))
    places = (np.cumsum(is_taught) - 1)[rows[is_used]]
    return teach(model, values[is_used], places, origins, is_new[is_taught], families, plan)


def _with_folders_as_categories(data: Dataset) -> Dataset:
    """A kick in a folder of loops is a loop, whatever else the names say."""
    levels = (map(find_category, path.split("/")[:-1]) for path in data.rows["path"])
    categories = [next((x for x in each if x and x in OTHER_CATEGORIES), "") for each in levels]
    if not (named := sorted(set(categories) - {""})):
        return data
    _log.info("Folders name these categories: %s.", abridged(named))
    return replace(data, rows=data.rows.assign(category=categories))


def _taught_column(data: Dataset, model: Model, roles: Roles) -> str:
    if roles.target:
        return find_column(data.rows, roles.target)
    if model.target in data.rows and "instrument" not in model.taxa[0]:  # as in one of families
        return model.target
    return finest_label(data.rows) or target_among_labels(data, roles, model.spec.names)
