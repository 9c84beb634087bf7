"""One recipe's figures: its scores, its predictions, and a paired test against another."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

import pandas as pd

from ..data.columns import ORIGIN_COLUMNS
from ..features.catalogue import FEATURES
from .models.registry import Classifier, classifier_name
from .recipes import Recipe
from .scores import paired_test
from .selecting import method_name
from .validation import Validator


def evaluate_recipe(validator: Validator, recipe: Recipe) -> dict[str, Any]:
    """The pooled scores, with the validation settings and how often each feature was selected."""
    result = validator.scores(recipe) | method_of(validator, recipe.classifier)
    if validator.split.group:
        result["per_group"] = per_group(validator, recipe)
    result |= times_selected(validator, recipe)
    if any(tuned := validator.outcome(recipe).tuned):
        result["tuned"] = tuned
    return result


def times_selected(validator: Validator, recipe: Recipe) -> dict[str, Any]:
    if not recipe.selection:
        return {}
    picks = Counter(name for fold in validator.outcome(recipe).columns for name in fold)
    method = method_name(recipe.selection.method)
    return {"select": method, "times_selected": dict(picks.most_common())}


def per_group(validator: Validator, recipe: Recipe) -> dict[str, dict[str, Any]]:
    """The scores on each group's rows."""
    data, outcome = validator.data, validator.outcome(recipe)
    assert data.groups is not None
    members = pd.Series(outcome.rows).groupby(data.groups[outcome.rows]).indices
    return {name: brief(validator.scores(recipe, among)) for name, among in members.items()}


def prediction_table(validator: Validator, recipe: Recipe) -> pd.DataFrame:
    """Each tested row's origin and label, with its out-of-fold prediction."""
    data, (rows, predicted, fold, *_) = validator.data, validator.outcome(recipe)
    tested = data.rows.iloc[rows]
    origin = [name for name in ORIGIN_COLUMNS if name in tested and "path" in tested]
    columns = {name: tested[name].to_numpy() for name in origin} or {"row": tested.index}
    if data.groups is not None and data.group:
        columns[data.group] = data.groups[rows]
    truth = data.labels[rows]
    columns[data.target] = truth
    verdict = (
        {"error": predicted - truth}
        if data.is_regression
        else {"correct": truth == predicted, "confidence": validator.outcome(recipe).confidence}
    )
    if data.label_sets:
        shares = validator.outcome(recipe).confidence.T
        verdict = {"correct": truth == predicted} | {
            f"p_{x}": p for x, p in zip(data.classes, shares, strict=True)
        }
    for name, values in {"predicted": predicted, **verdict, "fold": fold + 1}.items():
        columns[f"{name}_" if name in columns else name] = values
    return pd.DataFrame(columns)


def paired(validator: Validator, recipe: Recipe, baseline: Recipe) -> dict[str, Any]:
    """The test is over the folds or, of a single test set, over its independent parts."""
    outcome, split = validator.outcome(recipe), validator.split
    scores = validator.row_scores(recipe), validator.row_scores(baseline)
    if len(split.folds) > 1:
        return paired_test(*scores, outcome.fold)
    blocks = validator.data.origins.recordings[outcome.rows]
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


def brief(scores: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in scores.items() if key != "confusion"}


def method_of(validator: Validator, classifier: Classifier) -> dict[str, Any]:
    """The data and the validation settings behind a result."""
    return {
        **validator.data.summary,
        **validator.split.summary,
        "classifier": classifier_name(classifier),
        "folds": len(validator.split.folds),
        "seed": validator.seed,
    }
