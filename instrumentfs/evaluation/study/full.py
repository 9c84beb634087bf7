"""What the full study adds."""

from dataclasses import replace
from typing import Any

from ...data.columns import optional_column, typed_features
from ...data.measuring import under_every_set
from ...util.cells import as_text, is_missing
from ..curves import accuracy_curves, affordable, beta_gamma_plane, every_method
from ..experiments import brief, paired
from ..models.registry import DEFAULT_CLASSIFIER
from ..recipes import Recipe, Selection
from ..scores import add_holm
from ..selecting import pick
from ..splits import split
from ..validation import Validator
from .geometry import distributions, projections, redundancy
from .plan import StudySettings

_DIMENSIONS = 10
_ATOMS = 64


def full_results(
    main: Validator, random: Validator | None, best: list[str], settings: StudySettings
) -> dict[str, Any]:
    """Every experiment takes the leading test. Two also take any `random` folds beside it."""
    data = main.data
    methods = [*every_method(data), *([] if settings.select is None else [settings.select])]
    found = {
        "validation": main.split.how,
        "curves": accuracy_curves(main, methods, discretize=settings.discretize),
        "front_ends": _front_ends(main, random),
        "redundancy": redundancy(data, best),
        "distributions": distributions(data, best),
    }
    if data.is_regression:
        return found
    return found | {
        "recommended": _recommended(main),
        "selecting_first": _selecting_first(main),
        "plane": beta_gamma_plane(main),
        "representations": _representations(main),
        "instruments": _instruments(main, random, settings.folds),
        "projections": projections(data, main.seed),
    }


def _recommended(validator: Validator) -> dict[str, Any]:
    """The subset is chosen on all rows; its figure comes from choosing again in each fold.

    Where the validator leaves sources out, so do the search's inner folds.
    """
    selection = affordable("sfs", "auto", len(validator.data.names))
    recipe = Recipe("knn", selection=selection)
    validator.run([recipe, Recipe("knn")], "Recommending a subset")
    return {
        "features": list(pick(validator.data, selection, validator.seed).scores),
        "sizes_in_folds": [len(columns) for columns in validator.outcome(recipe).columns],
        **validator.split.summary,
        "all_features": validator.accuracy(Recipe("knn")),
        **brief(validator.scores(recipe)),
    }


def _selecting_first(main: Validator) -> dict[str, Any]:
    """The selection bias: accuracy when selecting inside the folds, and first on all rows."""
    search = StudySettings().selection(main.data)
    selections = {"ig": Selection("ig", search.n_features), "sfs": search}
    found = {}
    for name, selection in selections.items():
        first = tuple(pick(main.data, selection, main.seed).scores)
        found[name] = {
            "n_features": len(first),
            "inside": main.accuracy(Recipe("knn", selection=selection)),
            "first": main.accuracy(Recipe("knn", first)),
        }
    return found


def _representations(main: Validator) -> dict[str, Any]:
    """Projections and sparse codes beside as many selected features."""
    n_columns = len(main.data.names)
    size = min(_DIMENSIONS, n_columns)
    variants = {
        "all": (n_columns, Recipe("knn")),
        "sfs": (size, Recipe("knn", selection=affordable("sfs", size, n_columns))),
    }
    sizes = dict.fromkeys(("pca", "lda", "isomap", "ica", "lpp"), size) | {"dictionary": _ATOMS}
    sizes["lda"] = min(size, len(main.data.classes) - 1)
    variants |= {name: (n, Recipe("knn", projection=(name, n))) for name, n in sizes.items()}
    classifiers = ("knn", DEFAULT_CLASSIFIER)
    main.run(
        [replace(r, classifier=c) for _, r in variants.values() for c in classifiers], "Projections"
    )
    tests = {name: paired(main, x, variants["sfs"][1]) for name, (_, x) in variants.items()}
    add_holm([test for name, test in tests.items() if name != "sfs"])
    return {
        name: {
            "dimensions": n,
            **{c: brief(main.scores(replace(recipe, classifier=c))) for c in classifiers},
            "against_selected": {"p_adjusted": 1.0} | tests[name],
        }
        for name, (n, recipe) in variants.items()
    }


def _front_ends(main: Validator, random: Validator | None) -> dict[str, Any]:
    """The same notes and folds under each feature set."""
    recipe = Recipe(DEFAULT_CLASSIFIER)
    found: dict[str, Any] = {}
    if not main.data.is_audio:
        return found
    for name, features in under_every_set(main.data, main.runner).items():
        found[name] = {"n_features": features.shape[1]}
        for key, validator in (("main", main), ("random", random)):
            if validator is not None:
                data = replace(validator.data, features=typed_features(features))
                quiet = replace(validator, data=data, runner=main.runner.quiet())
                found[name][key] = brief(quiet.scores(recipe))
    return found


def _instruments(main: Validator, random: Validator | None, n_folds: int) -> dict[str, Any] | None:
    data = main.data
    column = optional_column(data.rows, "instrument") if data.is_audio else None
    if column is None or column in (data.target, data.group):
        return None
    sizes = as_text(data.rows[column]).value_counts()
    if len(sizes) < 2 or sizes.max() < 2 or is_missing(sizes.index.to_series()).any():
        return None

    def tested(validator: Validator) -> dict[str, Any]:
        finer = validator.data.relabelled(column)
        origins = finer.origins._replace(columns=finer.split_by._replace(is_group_asked=False))
        found = split(origins, n_folds, main.seed)
        if validator is random:
            found = found._replace(mixes_recordings=False)
        scores = replace(validator, data=finer, split=found).scores(Recipe(DEFAULT_CLASSIFIER))
        return found.summary | scores

    found = tested(main)
    return found | {"random": tested(random) if random and found["group"] else None}
