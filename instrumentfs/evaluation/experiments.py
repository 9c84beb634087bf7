"""One recipe's figures, and feature sets side by side."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from itertools import combinations
from typing import Any

import pandas as pd

from ..data.columns import ORIGIN_COLUMNS, find_columns
from ..data.problem import Problem
from ..errors import InputError, warn
from ..features.catalogue import FEATURES, is_set_name
from ..features.embeddings.naming import set_name, split_names
from ..selection.registry import METHODS, parse_size
from ..util.wording import some
from .models.registry import Classifier, classifier_name
from .recipes import Recipe, Selection
from .scores import add_holm, paired_test, score
from .selecting import method_name
from .validation import Validator

_GROUP_SPELLINGS = {"mpeg-7": "mpeg7", "ipem": "perception", "perceptual": "perception"}


def evaluate_recipe(validator: Validator, recipe: Recipe) -> dict[str, Any]:
    """The pooled scores, with the validation settings and how often each feature was selected."""
    result = validator.scores(recipe) | method_of(validator, recipe.classifier)
    if validator.split.group:
        result["per_group"] = per_group(validator, recipe)
    result |= _picks(validator, recipe)
    if any(tuned := validator.outcome(recipe).tuned):
        result["tuned"] = tuned
    return result


def _picks(validator: Validator, recipe: Recipe) -> dict[str, Any]:
    if not recipe.selection:
        return {}
    picks = Counter(name for fold in validator.outcome(recipe).columns for name in fold)
    method = method_name(recipe.selection.method)
    return {"select": method, "times_selected": dict(picks.most_common())}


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
    recipes = {name: _recipe(problem, each, classifier, tune) for name, each in sets.items()}
    equal = _equal_sets(problem, recipes)
    for one, other in equal:
        warn(f"the sets {one!r} and {other!r} have the same columns, so they cannot differ")
    validator.run(recipes.values())
    first, *others = recipes
    tests: list[dict[str, Any]] = [
        {"set": name, "against": first, "same_columns": (first, name) in equal}
        | paired(validator, recipes[name], recipes[first])
        for name in others
    ]
    add_holm(tests)
    return {
        **method_of(validator, classifier),
        "sets": {
            name: {"members": sets[name], "features": list(recipe.columns or ())}
            | validator.scores(recipe)
            | _picks(validator, recipe)
            for name, recipe in recipes.items()
        },
        "embeddings": made.record().get("embeddings", {}) if (made := problem.made_with) else {},
        "paired_tests": tests,
    }


def selection_in(member: str) -> Selection | None:
    """The selection that a member of a set such as `jmi:10` asks for, if it is one."""
    method, colon, size = member.casefold().partition(":")
    if not colon or method.strip() not in METHODS:
        return None
    return Selection(method.strip(), parse_size(size.strip(), f"the size in {member}"))


def _recipe(problem: Problem, members: Iterable[str], classifier: Classifier, tune: bool) -> Recipe:
    """A selection among the members picks from the others or, if it is alone, from all features."""
    known = set(problem.names)
    parts = [part for x in members for part in ([x] if x in known else split_names(x))]
    selections = {x: found for x in parts if x not in known and (found := selection_in(x))}
    if len(selections) > 1:
        raise InputError(f"a set takes one selection, not {some(selections)}")
    others = [part for part in parts if part not in selections]
    columns = expand(problem, ["all"] if selections and not others else others)
    return Recipe(classifier, columns, next(iter(selections.values()), None), tune=tune)


def _equal_sets(problem: Problem, recipes: Mapping[str, Recipe]) -> list[tuple[str, str]]:
    """Columns are known by their values, since a set may come twice under other names."""
    numbers = dict.fromkeys(problem.features.select_dtypes("number"), "float32")
    contents = {
        name: pd.util.hash_pandas_object(column).sum()
        for name, column in problem.features.astype(numbers).items()
    }
    held = {
        name: ({contents[x] for x in each.columns or ()}, each.selection)
        for name, each in recipes.items()
    }
    return [(one, other) for one, other in combinations(held, 2) if held[one] == held[other]]


def paired(validator: Validator, recipe: Recipe, baseline: Recipe) -> dict[str, Any]:
    """The test is over the folds or, of a single test set, over its independent parts."""
    outcome, split = validator.outcome(recipe), validator.split
    scores = validator.row_scores(recipe), validator.row_scores(baseline)
    if len(split.folds) > 1:
        return paired_test(*scores, outcome.fold)
    blocks = validator.problem.origins.recordings[outcome.rows]
    if split.clusters is not None and len(set(split.clusters[outcome.rows])) > 1:
        blocks = split.clusters[outcome.rows]
    return paired_test(*scores, blocks, are_folds=False)


def feature_groups(names: Iterable[str]) -> dict[str, tuple[str, ...]]:
    """The catalogue's groups, each with those of `names` that belong to it."""
    groups = defaultdict(list)
    for name in names:
        if name in FEATURES:
            groups[FEATURES[name].group].append(name)
    return {group: tuple(members) for group, members in groups.items()}


def expand(problem: Problem, members: Iterable[str]) -> tuple[str, ...]:
    """The features meant by a mix of the names of features, groups and sets, and `all`.

    A name with wildcards stands for every feature that it matches.
    """
    groups = {"all": tuple(problem.names), **feature_groups(problem.names), **problem.feature_sets}
    groups = {key.casefold(): names for key, names in groups.items()}
    known = dict.fromkeys(problem.names)
    names: list[str] = []
    for member in members:
        for part in [member] if member in known else filter(None, split_names(member)):
            group = _GROUP_SPELLINGS.get(part.casefold(), set_name(part).casefold())
            if group in groups and (part not in known or part in problem.feature_sets):
                names += groups[group]
                continue
            try:
                names += find_columns(known, [part])
            except InputError as error:
                if is_set_name(part):
                    held = ", ".join(problem.feature_sets) or "no set"
                    raise InputError(
                        f"the table holds no {set_name(part)} features; extract them too "
                        f"(it holds {held})"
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
        **validator.split.summary,
        "classifier": classifier_name(classifier),
        "folds": len(validator.split.folds),
        "seed": validator.seed,
    }
