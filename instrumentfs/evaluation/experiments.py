"""One recipe's figures, and feature sets side by side."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from ..datasets.columns import ORIGIN_COLUMNS, find_column
from ..datasets.problem import Problem
from ..errors import InputError
from ..features.catalogue import FEATURE_SETS, FEATURES
from ..models.registry import Classifier, classifier_name
from .recipes import Recipe
from .scores import paired_test, score
from .selecting import method_name
from .validation import Validator

_GROUP_SPELLINGS = {"mpeg-7": "mpeg7", "ipem": "perception", "perceptual": "perception"}


def evaluate_recipe(validator: Validator, recipe: Recipe) -> dict[str, Any]:
    """The pooled scores, with the validation settings and how often each feature was selected."""
    result = validator.scores(recipe) | method_of(validator, recipe.classifier)
    if validator.problem.group:
        result["per_group"] = per_group(validator, recipe)
    if recipe.selection:
        picks = Counter(name for fold in validator.outcome(recipe).columns for name in fold)
        result["select"] = method_name(recipe.selection.method)
        result["times_selected"] = dict(picks.most_common())
    if any(tuned := validator.outcome(recipe).tuned):
        result["tuned"] = tuned
    return result


def per_group(validator: Validator, recipe: Recipe) -> dict[str, dict[str, Any]]:
    """The scores on each group's rows."""
    problem, outcome = validator.problem, validator.outcome(recipe)
    assert problem.groups is not None
    truth = problem.labels[outcome.rows]
    members = pd.Series(truth).groupby(problem.groups[outcome.rows]).indices
    return {
        name: brief(score(truth[rows], outcome.predicted[rows])) for name, rows in members.items()
    }


def prediction_table(validator: Validator, recipe: Recipe) -> pd.DataFrame:
    """Each tested row's origin and label, with its out-of-fold prediction."""
    problem, (rows, predicted, fold, *_) = validator.problem, validator.outcome(recipe)
    tested = problem.table.iloc[rows]
    origin = [name for name in ORIGIN_COLUMNS if name in tested and "path" in tested]
    columns = {name: tested[name].to_numpy() for name in origin} or {"row": tested.index}
    if problem.groups is not None and problem.group:
        columns[problem.group] = problem.groups[rows]
    truth = problem.labels[rows]
    columns[problem.target] = truth
    verdict = (
        {"error": predicted - truth}
        if problem.is_measured
        else {"correct": truth == predicted, "confidence": validator.outcome(recipe).confidence}
    )
    for name, values in {"predicted": predicted, **verdict, "fold": fold + 1}.items():
        columns[name + "_" * (name in columns)] = values
    return pd.DataFrame(columns)


def compare_sets(
    validator: Validator, sets: Mapping[str, Iterable[str]], classifier: Classifier, tune: bool
) -> dict[str, Any]:
    """Each set's scores, and a paired test of each later set against the first."""
    if not sets:
        raise InputError("give at least one feature set to compare")
    problem = validator.problem
    recipes = {
        name: Recipe(classifier, expand(problem, members), tune=tune)
        for name, members in sets.items()
    }
    validator.run(recipes.values())
    first, *others = recipes
    return {
        **method_of(validator, classifier),
        "sets": {
            name: {"features": list(recipe.columns or ()), **validator.scores(recipe)}
            for name, recipe in recipes.items()
        },
        "paired_tests": [
            {"set": name, "against": first, **paired(validator, recipes[name], recipes[first])}
            for name in others
        ],
    }


def paired(validator: Validator, recipe: Recipe, baseline: Recipe) -> dict[str, Any]:
    fold = validator.outcome(recipe).fold
    return paired_test(validator.row_scores(recipe), validator.row_scores(baseline), fold)


def feature_groups(names: Iterable[str]) -> dict[str, tuple[str, ...]]:
    """The catalogue's groups, each with those of `names` that belong to it."""
    groups = defaultdict(list)
    for name in names:
        if name in FEATURES:
            groups[FEATURES[name].group].append(name)
    return {group: tuple(members) for group, members in groups.items()}


def expand(problem: Problem, members: Iterable[str]) -> tuple[str, ...]:
    """The features meant by a mix of the names of features, groups and sets, and `all`."""
    groups = {"all": tuple(problem.names), **feature_groups(problem.names), **problem.feature_sets}
    groups = {key.casefold(): names for key, names in groups.items()}
    known = dict.fromkeys(problem.names)
    names: list[str] = []
    for member in members:
        parts = map(str.strip, re.split("[,+]", member))
        for part in [member] if member in known else filter(None, parts):
            group = _GROUP_SPELLINGS.get(part.casefold(), part.casefold())
            if group in groups and (part not in known or part in problem.feature_sets):
                names += groups[group]
                continue
            try:
                names.append(find_column(known, part))
            except InputError as error:
                if group in FEATURE_SETS:
                    raise InputError(
                        f"the table holds no {group} features; extract them too"
                    ) from None
                raise InputError(f"{error} (the groups are {', '.join(groups)})") from error
    if not names:
        raise InputError("a feature set is empty")
    return tuple(dict.fromkeys(names))


def brief(scores: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in scores.items() if key != "confusion"}


def method_of(validator: Validator, classifier: Classifier) -> dict[str, Any]:
    """The data and the validation settings behind a result."""
    return {
        **validator.problem.summary,
        "group": validator.problem.group,
        "classifier": classifier_name(classifier),
        "validation": validator.folds.how,
        "folds": len(validator.folds.folds),
        "seed": validator.seed,
    }
