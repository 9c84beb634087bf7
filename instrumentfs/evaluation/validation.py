"""Cross-validate many recipes at once, a fold to a worker. Only training rows reach a `fit`."""

import warnings
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from ..data.dataset import Dataset
from ..data.origins import Origins
from ..errors import InputError, collected_warnings, warn
from ..util.runner import Runner
from ..util.workers import Crashed
from .confidence import confidences
from .models.classifiers import is_plain, make_classifier, make_preparer, takes_raw_columns
from .models.projections import fit_projection
from .models.registry import (
    CLASSIFIERS,
    PROJECTIONS,
    VOTERS,
    Classifier,
    classifier_entry,
    classifier_name,
    parse_classifier,
)
from .recipes import Recipe, Selection, sample_rows
from .scores import Scores, row_scores, score
from .selecting import run_selection, splits_by_group
from .splits import Fold, Split, inner_folds

_QUICK_CLASSIFIERS = {"knn", "nb", "svm", "rbf", "linear"}
_QUICK_ROWS = 8_000  # summed over the recipes: less work than starting the workers
_TUNING_FOLDS = 3

Columns = tuple[str, ...]
TrainAndTest = tuple[np.ndarray, np.ndarray]  # training rows, test rows


class Outcome(NamedTuple):
    """The tested `rows` with their predictions and folds; each fold's columns and tuned values."""

    rows: np.ndarray
    predicted: np.ndarray
    fold: np.ndarray
    columns: list[Columns]
    tuned: list[dict[str, Any]]
    confidence: np.ndarray  # NaN, unless the recipe asks for it


class _Fitted(NamedTuple):
    """One recipe in one fold."""

    predicted: np.ndarray
    confidence: np.ndarray
    tuned: dict[str, Any]
    columns: Columns = ()


_FoldResult = tuple[list[_Fitted], list[str]]  # and the warnings


@dataclass
class Validator:
    """Tests recipes on one data set under one split, and remembers the outcomes."""

    data: Dataset
    split: Split
    runner: Runner
    seed: int = 0
    _outcomes: dict[Recipe, Outcome] = field(default_factory=dict, init=False)

    def run(self, recipes: Iterable[Recipe], description: str = "Cross-validating") -> None:
        """Test the new recipes together, so that they share each fold's selections."""
        new = [recipe for recipe in dict.fromkeys(recipes) if recipe not in self._outcomes]
        if not new:
            return
        for classifier, tune in {(recipe.classifier, recipe.tune) for recipe in new}:
            if tune or classifier not in CLASSIFIERS or self.data.is_regression:
                make_classifier(classifier, measured=self.data.is_regression)
            if tune:
                _grid(classifier, self.data.is_regression)
        results = self._run_folds(new, description)
        if any(isinstance(each, Crashed) for each in results):
            raise InputError("a worker keeps dying, perhaps short of memory; try --jobs 1")
        self._gather(new, results)

    def outcome(self, recipe: Recipe) -> Outcome:
        self.run([recipe])
        return self._outcomes[recipe]

    def scores(self, recipe: Recipe, among: Any = None) -> Scores:
        """Of the tested rows, or of those at some positions `among` them."""
        rows, predicted, *_ = self.outcome(recipe)
        if among is not None:
            return score(
                self.data.labels[rows[among]], predicted[among], None, self.data.declared_order
            )
        clusters = None if self.split.clusters is None else self.split.clusters[rows]
        return score(self.data.labels[rows], predicted, clusters, self.data.declared_order)

    def row_scores(self, recipe: Recipe) -> np.ndarray:
        rows, predicted, *_ = self.outcome(recipe)
        return row_scores(self.data.labels[rows], predicted)

    def accuracy(self, recipe: Recipe) -> float:
        """The accuracy or, for a measured target, R squared."""
        return float(self.row_scores(recipe).mean())

    def _run_folds(self, recipes: list[Recipe], description: str) -> list[_FoldResult]:
        data, runner, folds = self.data, self.runner, self.split.folds
        is_quick = len(data.labels) * len(recipes) < _QUICK_ROWS and all(
            recipe.classifier in _QUICK_CLASSIFIERS and not recipe.selection and not recipe.tune
            for recipe in recipes
        )
        labels, classes = _coded_labels(data)
        origins = data.origins._replace(labels=labels)
        return runner.map(
            partial(_run_fold, recipes),
            [(data.features, origins, classes, fold, self.seed) for fold in folds],
            description,
            here=not runner.is_remote and (is_quick or min(runner.jobs, len(folds)) == 1),
            has_own_code=any(recipe.holds_own_code for recipe in recipes),
        )

    def _gather(self, recipes: list[Recipe], results: list[_FoldResult]) -> None:
        for message in dict.fromkeys(note for _, notes in results for note in notes):
            warn(message)
        tests = [fold.test for fold in self.split.folds]
        rows = np.concatenate(tests)
        order = np.argsort(rows)
        rows, fold = rows[order], np.repeat(np.arange(len(tests)), list(map(len, tests)))[order]
        for position, recipe in enumerate(recipes):
            by_fold = [fitted[position] for fitted, _ in results]
            parts, probability, tuned, columns = zip(*by_fold, strict=True)
            predicted = np.concatenate(parts)[order]
            if not self.data.is_regression:
                predicted = np.array(self.data.classes, dtype=object)[predicted]
            confidence = np.concatenate(probability)[order]
            outcome = Outcome(rows, predicted, fold, list(columns), list(tuned), confidence)
            self._outcomes[recipe] = outcome


def check_recipe(recipe: Recipe) -> None:
    """Refuse, before any audio is read, a classifier that would suit no kind of target."""
    of_selection = [recipe.selection.classifier] if recipe.selection else []
    for classifier in [recipe.classifier, *of_selection]:
        if not (isinstance(classifier, str) and classifier in CLASSIFIERS):
            try:
                make_classifier(classifier)
            except InputError as error:
                try:
                    make_classifier(classifier, measured=True)
                except InputError:
                    raise error from None
    if recipe.tune:
        _grid(recipe.classifier, measured=False)


def _coded_labels(data: Dataset) -> tuple[np.ndarray, np.ndarray]:
    """Class numbers, or a measured target; and the classes as written, for a user's estimator."""
    if data.is_regression:
        return data.labels, np.array([], dtype=object)
    classes = np.array(data.classes, dtype=object)
    codes = pd.Index(classes).get_indexer(data.labels)
    if (written := data.rows[data.target].to_numpy()).dtype.kind in "biu":
        classes = written[np.unique(codes, return_index=True)[1]]
    return codes, classes


def _run_fold(
    recipes: list[Recipe],
    features: pd.DataFrame,
    origins: Origins,
    classes: np.ndarray,
    fold: Fold,
    seed: int,
) -> _FoldResult:
    """Fit and test each recipe. One thread, so that every machine adds in the same order."""
    with (
        threadpool_limits(1),
        config_context(transform_output="default"),
        collected_warnings() as notes,
    ):
        warnings.simplefilter("ignore", ConvergenceWarning)
        work = _FoldFitter(features, origins, classes, fold, seed)
        fitted = [work.fit(recipe) for recipe in recipes]
    return fitted, notes


def _grid(classifier: Classifier, measured: bool) -> dict[str, tuple[Any, ...]]:
    """What tuning tries: the registry's values of each parameter that the user has not set."""
    if not isinstance(classifier, str):
        raise InputError("tune takes a classifier's name; wrap your own in GridSearchCV")
    given = {key.lower() for key in parse_classifier(classifier)[1]}
    grid = classifier_entry(classifier, measured).grid
    if not (left := {key: values for key, values in grid.items() if key.lower() not in given}):
        raise InputError(f"{classifier} has no parameter left to tune")
    return left


class _FoldFitter:
    """Fits recipes to one fold's training rows. What they have in common is fitted once."""

    def __init__(
        self, features: pd.DataFrame, origins: Origins, classes: np.ndarray, fold: Fold, seed: int
    ) -> None:
        self.train, self.test = features.iloc[fold.train], features.iloc[fold.test]
        self.origins = origins.take(fold.train)
        self.labels, self.classes, self.seed = self.origins.labels, classes, seed
        self.is_regression = self.labels.dtype.kind == "f"
        self.has_one_class = len(set(self.labels)) < 2
        # Standardising treats each column alone, so plain numbers need it only once.
        self.standardised: TrainAndTest | None = None
        if is_plain(features):
            train, test = self.train.to_numpy(np.float64), self.test.to_numpy(np.float64)
            scaler = StandardScaler().fit(train)
            self.standardised = scaler.transform(train), scaler.transform(test)
        self.select = cache(self._select)
        self.predict: Callable[..., _Fitted] = cache(self._predict)
        self.project = cache(self._project)

    def fit(self, recipe: Recipe) -> _Fitted:
        columns = self._choose(recipe)
        chosen = replace(
            recipe, columns=tuple(sorted(columns)), selection=None, first=None, quotas=()
        )
        return self.predict(chosen)._replace(columns=columns)

    def _choose(self, recipe: Recipe) -> Columns:
        columns = recipe.columns or tuple(self.train.columns)
        if recipe.selection is None or self.has_one_class:
            return columns
        picks = self.select(recipe.selection, columns)
        if recipe.quotas:
            best = [[name for name in picks if name in group][:n] for group, n in recipe.quotas]
            return tuple(name for names in best for name in names)
        return picks[: recipe.first]

    def _select(self, selection: Selection, columns: Columns) -> Columns:
        candidates = self.train[list(columns)]
        scores = run_selection(selection, candidates, self.origins, self.seed).scores
        return tuple(name for name, x in scores.items() if x > 0 or not selection.drops_zeros)

    def _predict(self, recipe: Recipe) -> _Fitted:
        """Fit and test a recipe whose columns have already been selected."""
        if recipe.classifier == "ensemble":  # its voters have usually been fitted already
            voters = [self.predict(replace(recipe, classifier=name)) for name in VOTERS]
            votes = np.column_stack([each.predicted for each in voters])
            predicted = np.array([np.bincount(row).argmax() for row in votes])
            probability = np.column_stack([np.nan_to_num(x.confidence, nan=1.0) for x in voters])
            # A voter's remaining probability is divided equally among the other classes.
            others = (1 - probability) / max(len(self.classes) - 1, 1)
            chances = np.where(votes == predicted[:, None], probability, others)
            return _Fitted(predicted, chances.mean(axis=1), {})
        if (columns := recipe.columns) and not self.has_one_class:
            if takes_raw_columns(recipe.classifier) or recipe.tune:
                return self._learn(recipe, *self._raw(columns))
            projection = recipe.projection
            train, test = self.project(columns, *projection) if projection else self._rows(columns)
            if np.ptp(train, axis=0).any():
                return self._learn(recipe, train, test)
        # With nothing to learn from, the best guess is the commonest class, or the mean.
        guess = self.labels.mean() if self.is_regression else np.bincount(self.labels).argmax()
        share = (self.labels == guess).mean()
        return _Fitted(np.full(len(self.test), guess), np.full(len(self.test), share), {})

    def _learn(self, recipe: Recipe, train: Any, test: Any) -> _Fitted:
        classifier, tune = recipe.classifier, recipe.tune
        entry = classifier_entry(classifier, self.is_regression)
        rows = sample_rows(self.labels, entry.max_rows, self.seed, entry.title)
        train, origins = train.take(rows, axis=0), self.origins.take(rows)
        target, restore = self._target(isinstance(classifier, str))
        model = make_classifier(classifier, self.seed, self.is_regression)
        if tune and (folds := inner_folds(origins, _TUNING_FOLDS, self.seed)):
            grid = {f"model__{key}": x for key, x in _grid(classifier, self.is_regression).items()}
            scoring = "neg_mean_squared_error" if self.is_regression else "accuracy"
            steps = Pipeline([("prepare", make_preparer(train)), ("model", model)])
            model = GridSearchCV(steps, grid, scoring=scoring, cv=folds)
        elif tune:
            raise InputError("a training fold has too few examples to tune on; leave --tune out")
        groups = {"groups": origins.clusters} if splits_by_group(model) else {}
        try:
            model.fit(train, target[rows], **groups)
            predicted = restore(np.ravel(model.predict(test)))
        except (ValueError, TypeError) as error:
            raise InputError(f"{classifier_name(classifier)} failed: {error}") from error
        best = getattr(model, "best_params_", {}).items()
        tuned = {key.removeprefix("model__"): _plain(value) for key, value in best}
        probability = np.full(len(predicted), np.nan)
        if recipe.confidence and not self.is_regression:
            with suppress(ValueError):  # an estimator may need more rows than an inner fold has
                probability = confidences(model, train, target[rows], origins, test, self.seed)
        return _Fitted(predicted, probability, tuned)

    def _target(self, is_named: bool) -> tuple[np.ndarray, Callable[[np.ndarray], np.ndarray]]:
        """The target to fit, and its inverse transform. Named regressors get it standardised."""
        if self.is_regression and is_named:
            mean, scale = self.labels.mean(), self.labels.std()
            return (self.labels - mean) / scale, lambda predicted: predicted * scale + mean
        if self.is_regression or is_named:
            return self.labels, lambda predicted: predicted
        return self.classes[self.labels], self._class_numbers

    def _class_numbers(self, predicted: np.ndarray) -> np.ndarray:
        numbers = pd.Index(self.classes).get_indexer(predicted)
        if (numbers < 0).any():
            raise ValueError(f"it predicted {predicted[numbers < 0][0]!r}, which is no class")
        return numbers

    def _project(self, columns: Columns, name: str, size: int) -> TrainAndTest:
        train, test = self._rows(columns)
        entry = PROJECTIONS[name]
        rows = sample_rows(self.labels, entry.max_rows, self.seed, entry.title)
        projection = fit_projection(name, size, train[rows], self.labels[rows], self.seed)
        if projection is None:
            return train[:, :0], test[:, :0]
        return projection.transform(train), projection.transform(test)

    def _raw(self, columns: Columns) -> tuple[pd.DataFrame, pd.DataFrame]:
        positions = np.sort(self.train.columns.get_indexer(columns))
        return self.train.iloc[:, positions], self.test.iloc[:, positions]

    def _rows(self, columns: Columns) -> TrainAndTest:
        if self.standardised is not None:
            positions = np.sort(self.train.columns.get_indexer(columns))
            return self.standardised[0][:, positions], self.standardised[1][:, positions]
        train, test = self._raw(columns)
        preparer = make_preparer(train).fit(train)
        return preparer.transform(train), preparer.transform(test)


def _plain(value: object) -> object:
    """A parameter's value, as JSON can hold it."""
    value = value.item() if isinstance(value, np.generic) else value
    return value if isinstance(value, str | int | float | None) else repr(value)
