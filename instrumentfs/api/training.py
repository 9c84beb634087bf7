"""Training a recogniser."""

import logging
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..data.columns import find_column, finest_label
from ..data.labels import as_text
from ..data.listing import Listing, report_passed_over, users_rows
from ..data.loader import Data, DataOptions, Loader, describe, paths_in
from ..data.measuring import signatures_of
from ..data.problem import Roles, problem_of_labels, target_among_labels
from ..errors import InputError
from ..evaluation.recipes import MethodLike, Selection, Size
from ..evaluation.selecting import optional_selection
from ..features.catalogue import RECOGNITION_SET
from ..library.collection import Library, from_listing
from ..recognition.categories.names import OF_THEIR_OWN, find_category
from ..recognition.memory import are_new, learnt_rows, learnt_sounds, with_signatures
from ..recognition.model import BUNDLED, NONE_OF_THESE, Model, feature_values, load_model
from ..recognition.storage import protect_other_files
from ..recognition.teaching import class_names, keeping_loops, teach, teach_categories
from ..recognition.training import TrainingPlan, altered_rows, train_model
from ..selection.parameters import MethodOptions
from ..util.options import take_options, with_options
from ..util.output import PathLike
from ..util.wording import some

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
    it holds. The estimate's split is that of `evaluate`.

    Parameters
    ----------
    data : DataFrame, path or list of paths
        Labelled folders, a manifest, or a table from `extract`. A row is passed over if its label
        is empty, or is a model's answer that you have not changed.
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
        loader.may_be_blank = True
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
        target = target_among_labels(table.rows, loader.options)
        table = loader.table(replace(table, rows=users_rows(table.rows, target, True)))
    spec = loader.made_with(table)
    table = users_rows(table, target_among_labels(table, loader.options, spec.names), True)
    problem = loader.problem_of(loader.as_asked(table)).needing_classes("a model")
    problem = loader.with_copies(problem)
    model = train_model(problem, spec, plan, loader.runner)
    learnt = problem.table[~problem.origins.is_held_out]
    model = with_signatures(model, signatures_of(learnt, loader.runner).values())
    return replace(model, skipped=problem.summary["skipped"])


def _extended(loader: Loader, data: Data, plan: TrainingPlan, base: Model | PathLike) -> Model:
    """Audio is processed as in `predict`. A table must hold the model's features."""
    options, runner = loader.options, loader.runner
    model = base if isinstance(base, Model) else load_model(base, features=options.features)
    model = keeping_loops(model)
    opened, library = loader.open(data, need_labels=True, want_audio=True), None
    loader.refuse_settings(opened, "a model that is extended")
    if isinstance(opened, Listing) and not opened.spans:
        describe(opened)
        if opened.is_scanned and model.categoriser and not options.layout:
            opened = _with_folders_as_categories(opened)
        listed = from_listing(opened, _taught_column(opened.rows, model, options))
        library = Library(listed, model, runner, options.strict)
        library.answers(range(len(library)))  # all at once
        is_said = np.array([any(library.said(n)) for n in range(len(library))])
        report_passed_over(is_said)
        library = library.only(is_said)
        rows, skipped = library.rows_of(opened), library.skipped
        values, sounds = library.notes()
        analysis = replace(opened, root=Path(), rows=rows)
        is_learnt = learnt_sounds(model, analysis, library.analyses, runner)
    else:
        rows = loader.table(opened, model.spec) if isinstance(opened, Listing) else opened
        rows = users_rows(rows, _taught_column(rows, model, options), True)
        values, sounds = feature_values(model, rows, loader.asked), np.arange(len(rows))
        skipped = rows.attrs.get("skipped", [])
        is_learnt = learnt_rows(model, rows, values, runner)
    target = _taught_column(rows, model, options)
    if library and model.categoriser:  # a row may give only its category
        said, categories = zip(*map(library.said, range(len(library))), strict=True)
        rows[target] = [label or category for label, category in zip(said, categories, strict=True)]
    problem = problem_of_labels(rows, replace(options, target=target))
    problem = replace(problem, sounds=library.copy_numbers) if library else problem
    origins, is_new = problem.origins, are_new(problem, is_learnt)
    if library:
        signatures = [x.signature for x in compress(library.analyses, ~origins.is_held_out)]
    else:
        signatures = [*signatures_of(rows[~origins.is_held_out], runner).values()]
    names_instrument, of_categories = np.ones(len(rows), bool), {}
    if library and model.categoriser:
        names_instrument, is_stated = np.array(said) != "", np.array(categories, bool)
        # An instrument implies its category. A sound of no class implies none.
        tells = is_stated | (np.array(said) != NONE_OF_THESE)
        if tells.any():
            implied = np.array([each["category"] for each in library.verdicts()], object)
            by_category, profiles = origins._replace(labels=implied).only(tells), library.profiles()
            is_tested = (is_new & is_stated)[tells]
            model = teach_categories(model, profiles[tells], by_category, is_tested, plan)
            of_categories = {"categories": model.estimate}
        if not names_instrument.any():
            return replace(with_signatures(model, signatures), skipped=skipped)
    if plan.augment:
        altered = altered_rows(rows, model.spec, plan.augment, plan.seed, loader.runner)
        values = np.vstack([values, *(np.array(x)[:, model.positions] for x in altered if x)])
        sounds = np.r_[sounds, np.repeat(np.arange(len(rows)), list(map(len, altered)))]
    origins, is_used = origins.only(names_instrument), names_instrument[sounds]
    origins = origins._replace(labels=class_names(model, origins.labels))
    given = (
        as_text(rows["family"][names_instrument]) if "family" in rows and target != "family" else ()
    )
    families = dict(zip(origins.labels, given, strict=False))
    places = (np.cumsum(names_instrument) - 1)[sounds[is_used]]
    tuned = teach(model, values[is_used], places, origins, is_new[names_instrument], families, plan)
    tuned = with_signatures(tuned, signatures)
    return replace(tuned, estimate=tuned.estimate | of_categories, skipped=skipped)


def _with_folders_as_categories(listing: Listing) -> Listing:
    """A kick in a folder of loops is a loop, whatever else the names say."""
    levels = (map(find_category, path.split("/")[:-1]) for path in listing.rows["path"])
    categories = [next((x for x in each if x and x in OF_THEIR_OWN), "") for each in levels]
    if named := sorted(set(categories) - {""}):
        _log.info("Folders name these categories: %s.", some(named))
    return replace(listing, rows=listing.rows.assign(category=categories)) if named else listing


def _taught_column(rows: pd.DataFrame, model: Model, roles: Roles) -> str:
    if roles.target:
        return find_column(rows, roles.target)
    if model.target in rows and "instrument" not in model.taxa[0]:  # such as a model of families
        return model.target
    return finest_label(rows) or target_among_labels(rows, roles, model.spec.names)
