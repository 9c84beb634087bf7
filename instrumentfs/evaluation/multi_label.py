"""Cross-validation and scores where a sound may have several labels."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import average_precision_score
from threadpoolctl import threadpool_limits

from ..data.label_sets import indicators, set_of
from ..data.origins import Origins
from ..errors import InputError, warn
from ..util.f1 import counted
from ..util.wording import abridged
from ..util.workers import Crashed
from .models.classifiers import make_classifier, make_preparer, takes_raw_columns
from .models.labels import INNER_FOLDS, Detector, fit_detector
from .models.registry import classifier_entry, classifier_name
from .recipes import Recipe, sample_rows
from .scores import Scores, mean_interval
from .splits import Fold, inner_folds
from .validation import Outcome, Validator


def label_scores(
    truth: np.ndarray,
    listed: np.ndarray,
    probabilities: np.ndarray,
    labels: Sequence[str],
    clusters: np.ndarray | None = None,
) -> Scores:
    """Micro precision, recall and F1 with its interval; the means over the labels; and each one's.

    The arrays are rows x labels. A cell whose probability is NaN was not tested. The means are of
    the labels that some tested row has.
    """
    is_tested = ~np.isnan(probabilities)
    truth, listed = truth & is_tested, listed & is_tested
    per_label = {}
    for label, true, given, shares, rows in zip(
        labels, truth.T, listed.T, probabilities.T, is_tested.T, strict=True
    ):
        if true.any() or given.any():
            alarms, absent = int((given & ~true).sum()), int((rows & ~true).sum())
            precise = (
                float(average_precision_score(true[rows], shares[rows])) if true.any() else None
            )
            per_label[label] = counted(
                int((true & given).sum()), int(true.sum()), int(given.sum())
            ) | {
                "false_alarms": alarms,
                "false_alarm_rate": alarms / absent if absent else 0.0,
                "average_precision": precise,
            }
    present = [each for each in per_label.values() if each["n"]] or [
        dict.fromkeys(("f1", "average_precision"), 0)
    ]
    return counted(int((truth & listed).sum()), int(truth.sum()), int(listed.sum())) | {
        "n": len(truth),
        "interval": np.clip(mean_interval(f1_by_row(truth, listed), clusters), 0, 1).tolist(),
        "macro_f1": float(np.mean([each["f1"] for each in present])),
        "mean_average_precision": float(np.mean([each["average_precision"] for each in present])),
        "f1_of_listing_all": counted(there := int(truth.sum()), there, int(is_tested.sum()))["f1"],
        "per_label": per_label,
    }


def f1_by_row(truth: np.ndarray, listed: np.ndarray) -> np.ndarray:
    """A value for each row, whose mean is the micro F1 and whose spread gives its error."""
    right, size = 2 * (truth & listed).sum(axis=1), truth.sum(axis=1) + listed.sum(axis=1)
    f1 = right.sum() / max(size.sum(), 1)
    return f1 + (right - f1 * size) / (size.mean() or 1)


@dataclass
class LabelValidator(Validator):
    """An outcome's `predicted` are sets, and its `confidence` has a column for each label.

    A label is tested only in the folds that could learn it, unless the split was given.
    """

    def __post_init__(self) -> None:
        folds, truth = self.split.folds, self.truth
        learnt, tested = (
            np.array([truth[x].any(axis=0) for x in side]) for side in zip(*folds, strict=True)
        )
        learnable = (learnt & tested).any(axis=0)
        unlearnt = tuple(compress(self.data.classes, tested.any(axis=0) & ~learnable))
        if not learnable.any():
            raise InputError("no label is on both sides of any fold, so none can be tested")
        if not self.split.is_given:
            self.split = self.split._replace(untested=unlearnt)
        elif unlearnt:
            warn(f"tested with no example to learn from, and so missed: {abridged(unlearnt)}")

    @cached_property
    def truth(self) -> np.ndarray:
        return indicators(self.data.labels, self.data.classes)

    def run(self, recipes: Iterable[Recipe], description: str = "Cross-validating") -> None:
        for recipe in (each for each in recipes if each not in self._outcomes):
            if recipe.selection or recipe.tune:
                self.data.require_one_label("selecting" if recipe.selection else "--tune")
            data, folds, runner = self.data, self.split.folds, self.runner
            features = data.features[list(recipe.columns or data.names)]
            results = runner.map(
                partial(_run_fold, recipe),
                [(features, self.truth, data.origins, fold, self.seed) for fold in folds],
                description,
                here=not runner.is_remote and min(runner.jobs, len(folds)) == 1,
                has_own_code=recipe.holds_own_code,
            )
            if any(isinstance(each, Crashed) for each in results):
                raise InputError("a worker keeps dying, perhaps short of memory; try --jobs 1")
            self._outcomes[recipe] = self.pooled(results)

    def pooled(self, results: list[tuple[np.ndarray, np.ndarray]]) -> Outcome:
        """From each fold's probabilities, and whether each label was listed."""
        folds = self.split.folds
        for (probabilities, _), fold in zip(results, folds, strict=True):
            if not self.split.is_given:
                probabilities[:, ~self.truth[fold.train].any(axis=0)] = np.nan
        order = np.argsort(rows := np.concatenate([fold.test for fold in folds]))
        probabilities, listed = (np.vstack(each)[order] for each in zip(*results, strict=True))
        sets = np.array([set_of(compress(self.data.classes, row)) for row in listed], object)
        numbers = np.repeat(np.arange(len(folds)), [len(fold.test) for fold in folds])
        return Outcome(rows[order], sets, numbers[order], [], [], probabilities)

    def scores(self, recipe: Recipe, among: Any = None) -> Scores:
        outcome, labels = self.outcome(recipe), self.data.classes
        part = slice(None) if among is None else among
        rows, listed = outcome.rows[part], indicators(outcome.predicted[part], labels)
        clusters = None if self.split.clusters is None else self.split.clusters[rows]
        return label_scores(self.truth[rows], listed, outcome.confidence[part], labels, clusters)

    def row_scores(self, recipe: Recipe) -> np.ndarray:
        outcome = self.outcome(recipe)
        truth = self.truth[outcome.rows] & ~np.isnan(outcome.confidence)
        return f1_by_row(truth, indicators(outcome.predicted, self.data.classes))


def fit_labels(
    classifier: Any, values: Any, truth: np.ndarray, origins: Origins, seed: int
) -> list[Detector]:
    """A detector for each column of `truth`. The inner folds keep together what the outer do."""
    estimator, folds = make_classifier(classifier, seed), inner_folds(origins, INNER_FOLDS, seed)
    with (
        threadpool_limits(1),
        config_context(transform_output="default"),
        warnings.catch_warnings(),
    ):
        warnings.simplefilter("ignore", ConvergenceWarning)
        try:
            return [fit_detector(estimator, values, each, folds) for each in truth.T]
        except (ValueError, TypeError) as error:
            raise InputError(f"{classifier_name(classifier)} failed: {error}") from error


def _run_fold(
    recipe: Recipe,
    features: pd.DataFrame,
    truth: np.ndarray,
    origins: Origins,
    fold: Fold,
    seed: int,
) -> tuple[np.ndarray, np.ndarray]:
    most = classifier_entry(recipe.classifier).max_rows
    rows = fold.train[sample_rows(origins.labels[fold.train], most, seed)]
    train, test = features.iloc[rows], features.iloc[fold.test]
    if not takes_raw_columns(recipe.classifier):
        with config_context(transform_output="default"):
            preparer = make_preparer(train).fit(train)
            train, test = preparer.transform(train), preparer.transform(test)
    detectors = fit_labels(recipe.classifier, train, truth[rows], origins.take(rows), seed)
    probabilities = np.column_stack([each.probabilities(test) for each in detectors])
    return probabilities, probabilities >= [each.threshold for each in detectors]
