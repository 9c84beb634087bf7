"""Training a recogniser."""

import logging
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..common.options import take_options, with_options
from ..common.output import PathLike
from ..common.wording import some
from ..datasets.columns import ORIGIN_COLUMNS, default_target, find_column, finest_label
from ..datasets.labels import as_text
from ..datasets.listing import Listing
from ..datasets.problem import Problem, label_column
from ..errors import InputError
from ..evaluation.recipes import MethodLike, Selection, Size
from ..evaluation.selecting import optional_selection
from ..features.catalogue import RECOGNITION_SET
from ..library.collection import Library, from_listing
from ..loading import Data, DataOptions, Loader, describe, paths_in
from ..recognition.categories.names import OF_THEIR_OWN, find_category
from ..recognition.model import BUNDLED, Model, feature_values, load_model
from ..recognition.storage import protect_other_files
from ..recognition.teaching import class_names, teach, teach_categories
from ..recognition.training import TrainingPlan, altered_rows, train_model
from ..selection.parameters import MethodOptions

_log = logging.getLogger(__name__)


@with_options(MethodOptions, DataOptions, verbose=True)
def train(
    data: Data,
    *,
    extend: Model | PathLike | None = None,
    select: MethodLike = None,
    n_features: Size = None,
    augment: int = 0,
    folds: int = 10,
    seed: int = 0,
    output: PathLike | None = None,
    **options: Any,
) -> Model:
    """Train a recogniser on your own classes, and estimate its accuracy on notes left out.

    From audio it extracts the "broad" features, unless `features` names others. A table knows what
    it holds. Without a `group`, the estimate leaves out each `source`, if every class has two.

    Parameters
    ----------
    data : DataFrame, path or list of paths
        Labelled folders, a manifest, or a table from `extract`.
    extend : Model, path or "bundled", optional
        Fine-tune this model on the data's classes and corrections, keeping its old classes. About
        ten examples of each are enough. A label such as "loop" or "vocal" teaches a category.
    select, n_features : optional
        A method, and how many features it picks, as in `select`. With groups, it favours features
        that carry over between them.
    augment : int
        Altered copies to add for each note. They stay in their note's fold.
    folds : int
        Folds of the estimate.
    seed : int
        Seeds the folds, the copies and the network.
    output : path, optional
        Save the model there.

    Returns
    -------
    Model
        Its `estimate` holds the scores, and `save` writes it to a file.

    Examples
    --------
    >>> model = train(demo_notes() / "brass", target="instrument", folds=2, verbose=False)
    >>> model.classes
    ['horn', 'trombone', 'trumpet', 'tuba']
    """
    selection = optional_selection(
        Selection(select, n_features, **take_options(MethodOptions, options))
    )
    plan = TrainingPlan(selection, augment, folds, seed)
    if extend is not None and selection:
        raise InputError(
            "a model that is extended keeps its features, so --select cannot go with it"
        )
    with Loader(**options) as loader:
        loader.refuse_join()
        if output is not None:
            loader.protect(output, [*paths_in(data), *paths_in(extend), BUNDLED])
            protect_other_files(output)
        model = (
            _trained(loader, data, plan)
            if extend is None
            else _extended(loader, data, plan, extend)
        )
    if output is not None:
        model.save(output)
    return model


def _trained(loader: Loader, data: Data, plan: TrainingPlan) -> Model:
    loader.default = RECOGNITION_SET
    table = loader.open(data, need_labels=True, want_audio=True)
    if isinstance(table, Listing):
        table = loader.table(table)
    settings = loader.made_with(table)
    problem = loader.problem_of(loader.as_asked(table)).needing_classes("a model")
    model = train_model(loader.with_copies(problem), settings, plan, loader.workers, loader.verbose)
    return replace(model, skipped=problem.summary["skipped"])


def _extended(loader: Loader, data: Data, plan: TrainingPlan, base: Model | PathLike) -> Model:
    """Audio is processed as in `predict`. A table must hold the model's features."""
    options = loader.options
    model = base if isinstance(base, Model) else load_model(base, features=options.features)
    if options.keep_level or (loader.asked and not all(x.is_own for x in loader.asked.sets)):
        raise InputError(
            "a model that is extended has its own extraction settings; leave those out"
        )
    opened, library = loader.open(data, need_labels=True, want_audio=True), None
    if isinstance(opened, Listing) and not opened.spans:
        describe(opened)
        if opened.is_scanned and model.categoriser and not options.layout:
            opened = _with_folders_as_categories(opened)
        listed = from_listing(opened, _taught_column(opened.rows, model, options.target))
        library = Library(listed, model, loader.extraction, options.strict)
        rows = library.rows_of(opened)
        values, sounds = library.notes()
        skipped, copies = library.skipped, library.copy_numbers
    else:
        rows = loader.table(opened, model.settings) if isinstance(opened, Listing) else opened
        values, sounds = feature_values(model, rows), np.arange(len(rows))
        skipped, copies = rows.attrs.get("skipped", []), None
    target = _taught_column(rows, model, options.target)
    problem = Problem(rows, rows[[]], target, label_column(rows, target), copies=copies)
    problem = problem.with_group(options.group and find_column(rows, options.group))
    groups = problem.originals if problem.groups is None else problem.groups
    names_instrument, of_categories = np.ones(len(rows), bool), {}
    if library and model.categoriser:
        categories = np.array([each["category"] for each in library.verdicts()])
        names_instrument = np.array(list(map(library.names_instrument, range(len(rows)))))
        taught = teach_categories(
            model.categoriser, library.profiles(), categories, groups, plan.seed
        )
        model = replace(model, categoriser=taught)
        if not names_instrument.any():
            return replace(model, estimate=taught.estimate, skipped=skipped)
        of_categories = {"categories": taught.estimate}
    if plan.augment:
        altered = altered_rows(
            rows, model.settings, plan.augment, plan.seed, loader.workers, loader.verbose
        )
        values = np.vstack([values, *(np.array(x)[:, model.positions] for x in altered if x)])
        sounds = np.r_[sounds, np.repeat(np.arange(len(rows)), list(map(len, altered)))]
    labels = problem.labels.astype(object)
    labels[names_instrument] = class_names(model, labels[names_instrument])
    given = as_text(rows["family"]) if "family" in rows and target != "family" else ()
    families = dict(zip(labels, given, strict=False))
    values, sounds = values[names_instrument[sounds]], sounds[names_instrument[sounds]]
    tuned = teach(model, values, labels[sounds], sounds, groups[sounds], families, plan.seed)
    return replace(tuned, estimate=tuned.estimate | of_categories, skipped=skipped)


def _with_folders_as_categories(listing: Listing) -> Listing:
    """A kick in a folder of loops is a loop, whatever else the names say."""
    levels = (map(find_category, path.split("/")[:-1]) for path in listing.rows["path"])
    categories = [next((x for x in each if x and x in OF_THEIR_OWN), "") for each in levels]
    if named := sorted(set(categories) - {""}):
        _log.info("Folders name these categories: %s.", some(named))
    return replace(listing, rows=listing.rows.assign(category=categories)) if named else listing


def _taught_column(rows: pd.DataFrame, model: Model, asked: str | None) -> str:
    if asked:
        return find_column(rows, asked)
    others = [x for x in rows if x not in {*model.settings.names, *ORIGIN_COLUMNS}]
    return finest_label(rows) or default_target(rows, others)
