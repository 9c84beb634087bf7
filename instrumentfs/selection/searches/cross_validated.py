"""The cross-validated objective, by the quickest way that gives the estimator's score."""

from collections.abc import Sequence
from inspect import signature
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.base import BaseEstimator
from sklearn.metrics import get_scorer, get_scorer_names
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import Tags, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.parallel import Parallel, delayed

from ...errors import InputError
from ..data import FitData
from ..folds import CrossValidated, Fold, draw_folds
from ..parameters import Parameters
from .fitting import SubsetFitter
from .neighbours import NearestNeighbours
from .search import Columns


def cross_validated(
    data: FitData, params: Parameters, folds: list[Fold] | None = None
) -> CrossValidated:
    """The fast nearest-neighbour objective where it is equivalent; otherwise refitting."""
    estimator = params.estimator
    folds = folds or draw_folds(data, params)
    is_accuracy = params.scoring in (None, "accuracy", "balanced_accuracy")
    plain = _plain_knn(estimator) if is_accuracy and not data.is_measured else None
    if plain and (data.weights is None or plain[0] == 1):
        return NearestNeighbours(data, params, folds, *plain)
    return Refitted(data, params, folds)


def _plain_knn(estimator: Any) -> tuple[int, bool] | None:
    """For an unweighted Euclidean k-NN classifier: k, and whether it standardises first."""
    if estimator is None:
        return 1, True
    steps = [step for _, step in estimator.steps] if type(estimator) is Pipeline else [estimator]
    *scalers, last = steps
    if type(last) is not KNeighborsClassifier:
        return None
    if not all(type(scaler) is StandardScaler and scaler.with_std for scaler in scalers):
        return None
    euclidean = last.metric in ("euclidean", "l2") or (last.metric == "minkowski" and last.p == 2)
    if euclidean and last.weights in ("uniform", None) and not last.metric_params:
        return last.n_neighbors, bool(scalers)
    return None


class Refitted(CrossValidated):
    """Clones and fits the estimator for every subset and fold."""

    def __init__(self, data: FitData, params: Parameters, folds: list[Fold]) -> None:
        super().__init__(data, folds)
        estimator = params.estimator
        if estimator is None:
            neighbour = KNeighborsRegressor(1) if data.is_measured else KNeighborsClassifier(1)
            estimator = make_pipeline(StandardScaler(), neighbour)
        elif not (hasattr(estimator, "fit") and hasattr(estimator, "predict")):
            raise InputError(f"estimator must have fit and predict methods; got {estimator!r}.")
        self.fitter = SubsetFitter(data, estimator)
        self._scorer = _scorer(params.scoring or ("r2" if data.is_measured else "accuracy"), data)
        self._y, self._weights, self._n_jobs = np.asarray(data.y), data.weights, params.n_jobs

    def scores(self, subsets: Sequence[Columns]) -> np.ndarray:
        jobs = Parallel(n_jobs=self._n_jobs if len(subsets) > 1 else 1)
        return np.array(jobs(delayed(self.score)(subset) for subset in subsets))

    def score(self, subset: Columns) -> float:
        return self.mean([self.outcome(subset, number) for number in range(len(self.folds))])

    def outcome(self, subset: Columns, number: int) -> Any:
        train, test = self.folds[number]
        fit = self.fitter.fit(subset, train)
        return self.outcome_of(fit.model, fit.rows(test), number)

    def outcome_of(self, model: Any, rows: Any, number: int) -> Any:
        """One fold's result, from its model and its test rows, which may be permuted."""
        test = self.folds[number][1]
        if self.pooled:
            return _HeldOut(model, rows, test)
        return _checked(self._score_rows(model, rows, test))

    def mean(self, outcomes: Sequence[Any]) -> float:
        return _checked(self._pooled_score(outcomes)) if self.pooled else super().mean(outcomes)

    def error(self, outcomes: Sequence[Any]) -> float:
        """A pooled score is not a mean over folds, so its error is the jackknife's."""
        if not self.pooled or len(outcomes) < 2:
            return 0.0 if self.pooled else super().error(outcomes)
        without = [[*outcomes[:n], *outcomes[n + 1 :]] for n in range(len(outcomes))]
        variance = np.nanvar([self._pooled_score(rest) for rest in without])
        return float(np.sqrt(np.nan_to_num(variance) * (len(outcomes) - 1)))

    def _pooled_score(self, outcomes: Sequence[Any]) -> float:
        test = np.concatenate([outcome.test for outcome in outcomes])
        return self._score_rows(_PooledModel(outcomes), np.empty((len(test), 0)), test)

    def _score_rows(self, model: Any, rows: Any, test: np.ndarray) -> float:
        if self._weights is None:
            return self._scorer(model, rows, self._y[test])
        with config_context(enable_metadata_routing=False):
            return self._scorer(model, rows, self._y[test], sample_weight=self._weights[test])


class _HeldOut:
    """One fold's model and test rows. It caches predictions, which the jackknife reuses."""

    def __init__(self, model: Any, rows: Any, test: np.ndarray) -> None:
        self.model, self.rows, self.test = model, rows, test
        self._responses: dict[str, np.ndarray] = {}

    def response(self, method: str) -> np.ndarray:
        if method not in self._responses:
            self._responses[method] = getattr(self.model, method)(self.rows)
        return self._responses[method]


class _PooledModel(BaseEstimator):
    """Shows a scorer the models of all folds as one. Each predicts its own test rows, not X."""

    def __init__(self, folds: Sequence[_HeldOut]) -> None:
        self.folds = folds

    @property
    def classes_(self) -> np.ndarray:
        return np.unique(np.concatenate([fold.model.classes_ for fold in self.folds]))

    def predict(self, X: np.ndarray) -> np.ndarray:
        return np.concatenate([fold.response("predict") for fold in self.folds])

    @available_if(lambda self: hasattr(self.folds[0].model, "decision_function"))
    def decision_function(self, X: np.ndarray) -> np.ndarray:
        return np.concatenate([fold.response("decision_function") for fold in self.folds])

    @available_if(lambda self: hasattr(self.folds[0].model, "predict_proba"))
    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        # A class that a training fold lacks gets probability 0.
        return np.vstack(
            [
                fold.response("predict_proba") @ (fold.model.classes_[:, None] == self.classes_)
                for fold in self.folds
            ]
        )

    def __sklearn_tags__(self) -> Tags:
        return get_tags(self.folds[0].model)


def _scorer(scoring: Any, data: FitData) -> Any:
    if not callable(scoring) and scoring not in get_scorer_names():
        raise InputError(
            f"scoring must be a callable or one of sklearn.metrics.get_scorer_names(); "
            f"got {scoring!r}."
        )
    scorer = get_scorer(scoring)
    if data.weights is not None and "sample_weight" not in signature(scorer).parameters:
        raise InputError(f"sample_weight was given, but the scoring {scoring!r} takes none.")
    return scorer


def _checked(score: float) -> float:
    if np.isnan(score):
        raise InputError("scoring is undefined (NaN) on a fold; use fewer folds or another score.")
    return float(score)
