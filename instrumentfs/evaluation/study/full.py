"""What the full study adds."""

from dataclasses import replace
from typing import Any

from ...datasets.columns import optional_column
from ...datasets.feature_types import typed_features
from ...datasets.labels import as_text, is_missing
from ...extraction.batch import Extraction
from ...extraction.table import under_every_set
from ...models.registry import DEFAULT_CLASSIFIER
from ..curves import accuracy_curves, affordable, beta_gamma_plane, every_method
from ..experiments import brief, paired
from ..folds import make_folds
from ..recipes import Recipe, Selection
from ..selecting import Picks, pick
from ..validation import Validator
from .geometry import distributions, projections, redundancy
from .plan import StudySettings

_DIMENSIONS = 10
_ATOMS = 64


def full_results(
    main: Validator, grouped: Validator | None, rankings: dict[str, Picks], settings: StudySettings
) -> dict[str, Any]:
    """Where there are sources, every experiment leaves them out."""
    problem, lead = main.problem, grouped or main
    ranked = [each["feature"] for each in rankings["ig"]]
    methods = [*every_method(len(ranked)), *([] if settings.select is None else [settings.select])]
    return {
        "validation": lead.folds.how,
        "curves": accuracy_curves(lead, methods, discretize=settings.discretize),
        "recommended": _recommended(lead),
        "selecting_first": _selecting_first(lead),
        "plane": beta_gamma_plane(lead),
        "representations": _representations(lead),
        "front_ends": _front_ends(main, grouped, settings),
        "instruments": _instruments(main, grouped, settings.folds),
        "redundancy": redundancy(problem, ranked),
        "distributions": distributions(problem, ranked),
        "projections": projections(problem, main.seed),
    }


def _recommended(validator: Validator) -> dict[str, Any]:
    """The subset is chosen on all rows; its figure comes from choosing again in each fold.

    Where the validator leaves sources out, so do the search's inner folds.
    """
    selection = affordable("sfs", "auto", len(validator.problem.names))
    recipe = Recipe("knn", selection=selection)
    validator.run([recipe, Recipe("knn")], "Recommending a subset")
    return {
        "features": list(pick(validator.problem, selection, validator.seed).scores),
        "sizes_in_folds": [len(columns) for columns in validator.outcome(recipe).columns],
        "validation": validator.folds.how,
        "group": validator.problem.group,
        "all_features": validator.accuracy(Recipe("knn")),
        **brief(validator.scores(recipe)),
    }


def _selecting_first(main: Validator) -> dict[str, Any]:
    """The selection bias: accuracy when selecting inside the folds, and first on all rows."""
    n_columns = len(main.problem.names)
    search = StudySettings().selection(n_columns)
    selections = {"ig": Selection("ig", search.n_features), "sfs": search}
    found = {}
    for name, selection in selections.items():
        first = tuple(pick(main.problem, selection, main.seed).scores)
        found[name] = {
            "n_features": len(first),
            "inside": main.accuracy(Recipe("knn", selection=selection)),
            "first": main.accuracy(Recipe("knn", first)),
        }
    return found


def _representations(main: Validator) -> dict[str, Any]:
    """Projections and sparse codes beside as many selected features."""
    n_columns = len(main.problem.names)
    size = min(_DIMENSIONS, n_columns)
    variants = {
        "all": (n_columns, Recipe("knn")),
        "sfs": (size, Recipe("knn", selection=affordable("sfs", size, n_columns))),
    }
    sizes = dict.fromkeys(("pca", "lda", "isomap", "ica", "lpp"), size) | {"dictionary": _ATOMS}
    sizes["lda"] = min(size, len(main.problem.classes) - 1)
    variants |= {name: (n, Recipe("knn", projection=(name, n))) for name, n in sizes.items()}
    classifiers = ("knn", DEFAULT_CLASSIFIER)
    main.run(
        [replace(r, classifier=c) for _, r in variants.values() for c in classifiers], "Projections"
    )
    return {
        name: {
            "dimensions": n,
            **{c: brief(main.scores(replace(recipe, classifier=c))) for c in classifiers},
            "against_selected": paired(main, recipe, variants["sfs"][1]),
        }
        for name, (n, recipe) in variants.items()
    }


def _front_ends(
    main: Validator, grouped: Validator | None, settings: StudySettings
) -> dict[str, Any]:
    """The same notes and folds under each feature set."""
    recipe = Recipe(DEFAULT_CLASSIFIER)
    found: dict[str, Any] = {}
    if not main.problem.is_audio:
        return found
    extraction = Extraction(main.workers, settings.cache, main.verbose)
    for name, features in under_every_set(main.problem.table, extraction).items():
        found[name] = {"n_features": features.shape[1]}
        for key, validator in (("main", main), ("left_out", None if grouped is main else grouped)):
            if validator is not None:
                problem = replace(validator.problem, features=typed_features(features))
                quiet = replace(validator, problem=problem, verbose=False)
                found[name][key] = brief(quiet.scores(recipe))
    return found


def _instruments(main: Validator, grouped: Validator | None, n_folds: int) -> dict[str, Any] | None:
    problem = main.problem
    column = optional_column(problem.table, "instrument") if problem.is_audio else None
    if column is None or column in (problem.target, problem.group):
        return None
    sizes = as_text(problem.table[column]).value_counts()
    if len(sizes) < 2 or sizes.max() < 2 or is_missing(sizes.index.to_series()).any():
        return None
    finer = problem.with_target(column)
    validator = replace(main, problem=finer, folds=make_folds(finer, n_folds, main.seed))
    recipe = Recipe(DEFAULT_CLASSIFIER)
    found = {"validation": validator.folds.how, **validator.scores(recipe), "left_out": None}
    if grouped is not None and grouped is not main:
        left_out = replace(grouped, problem=grouped.problem.with_target(column))
        found["left_out"] = {"validation": left_out.folds.how, **left_out.scores(recipe)}
    return found
