"""Build the registry's classifiers and regressors, or a user's, and prepare columns for them."""

from typing import Any

import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin, clone, is_classifier, is_regressor
from sklearn.compose import make_column_transformer
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
    VotingClassifier,
)
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC, SVR
from sklearn.utils import get_tags

from ...errors import InputError
from ...util.wording import abridged
from .rbf import RBFNetwork
from .registry import VOTERS, Classifier, classifier_entry, classifier_name, parse_classifier

_MOST_INDICATORS = 50

# Each estimator's class, and its parameters.
_BOOSTING = {
    "max_leaf_nodes": 12,
    "min_samples_leaf": 5,
    "l2_regularization": 1.0,
    "max_bins": 63,
    "early_stopping": False,
}
_PERCEPTRON = {"hidden_layer_sizes": (64,), "alpha": 0.01, "learning_rate_init": 0.01, "tol": 1e-3}
_CLASSIFIERS: dict[str, tuple[type, dict[str, Any]]] = {
    "knn": (KNeighborsClassifier, {"n_neighbors": 1, "algorithm": "brute"}),
    "nb": (GaussianNB, {}),
    "svm": (SVC, {"C": 5, "class_weight": "balanced"}),
    "mlp": (MLPClassifier, _PERCEPTRON),
    "rbf": (RBFNetwork, {}),
    "forest": (RandomForestClassifier, {"class_weight": "balanced"}),
    "boost": (HistGradientBoostingClassifier, _BOOSTING),
    "ensemble": (VotingClassifier, {}),
    "linear": (LogisticRegression, {"max_iter": 1000}),
}
_REGRESSORS: dict[str, tuple[type, dict[str, Any]]] = {
    # So small a penalty only stabilises collinear columns; tuning may raise it.
    "linear": (Ridge, {"alpha": 1e-8, "solver": "svd"}),
    "knn": (KNeighborsRegressor, {}),
    "svm": (SVR, {}),
    "forest": (RandomForestRegressor, {}),
    "boost": (HistGradientBoostingRegressor, _BOOSTING),
}


def make_classifier(classifier: Classifier, seed: int = 0, measured: bool = False) -> BaseEstimator:
    """An unfitted, seeded estimator for standardised features: a regressor, if `measured`."""
    if not isinstance(classifier, str):
        _check_estimator(classifier, measured)
        return seeded_clone(classifier, seed)
    classifier_entry(classifier, measured)
    name, given = parse_classifier(classifier)
    kind, parameters = (_REGRESSORS if measured else _CLASSIFIERS)[name]
    if name == "ensemble":
        parameters = {"estimators": [(each, make_classifier(each, seed)) for each in VOTERS]}
    model = kind(**parameters)
    if name == "linear" and not measured:
        for key in [key for key in given if key.lower() == "c"]:
            if isinstance(given[key], int | float) and given[key] > 0:
                given |= logistic_penalty(given.pop(key))
    known = {key.lower(): key for key in model.get_params()}
    if unknown := [key for key in given if key.lower() not in known]:
        own = abridged(model.get_params(deep=False), 30)
        raise InputError(f"{name} has no parameter {abridged(unknown)}; it has {own}")
    return seeded_clone(model.set_params(**{known[k.lower()]: v for k, v in given.items()}), seed)


def logistic_penalty(C: float) -> dict[str, float]:
    """`C` as `LogisticRegression` takes it: from scikit-learn 1.10, as its inverse."""
    return {"alpha": 1 / C} if "alpha" in LogisticRegression().get_params() else {"C": C}


def seeded_clone(estimator: BaseEstimator, seed: int) -> BaseEstimator:
    """A clone in which every `random_state` that was left open is the seed."""
    copy = clone(estimator)
    unset = [k for k, v in copy.get_params().items() if k.endswith("random_state") and v is None]
    return copy.set_params(**dict.fromkeys(unset, seed))


def takes_raw_columns(estimator: Classifier) -> bool:
    """Whether it prepares the columns itself, as a pipeline does, or cannot take negatives."""
    if isinstance(estimator, str):
        return False
    parts = [estimator, *estimator.get_params().values()]
    if any(isinstance(each, Pipeline) for each in parts):
        return True
    return hasattr(estimator, "__sklearn_tags__") and get_tags(estimator).input_tags.positive_only


def _check_estimator(estimator: Any, measured: bool) -> None:
    if isinstance(estimator, type):
        raise InputError(f"give an estimator, not its class: {estimator.__name__}()")
    if not all(hasattr(estimator, name) for name in ("fit", "predict", "get_params")):
        raise InputError(
            f"classifier must be a name or a scikit-learn estimator, not {estimator!r}"
        )
    is_wrong_kind = is_classifier if measured else is_regressor
    if hasattr(estimator, "__sklearn_tags__") and is_wrong_kind(estimator):
        kind, target = ("classifier", "is measured") if measured else ("regressor", "holds classes")
        raise InputError(
            f"{classifier_name(estimator)} is a {kind}, but the target {target}; choose another "
            "estimator, or set task"
        )


def make_preparer(features: pd.DataFrame) -> TransformerMixin:
    """An unfitted transformer for columns like these.

    Numbers are standardised, and a missing one takes the training mean. A nominal column is
    one-hot encoded by its commonest values, and a missing cell counts as one more value.
    """
    is_nominal = [isinstance(dtype, pd.CategoricalDtype) for dtype in features.dtypes]
    numbers = make_pipeline(SimpleImputer(keep_empty_features=True), StandardScaler())
    indicators = OneHotEncoder(
        handle_unknown="ignore", sparse_output=False, max_categories=_MOST_INDICATORS
    )
    return make_column_transformer(
        (numbers, [not each for each in is_nominal]), (indicators, is_nominal)
    )


def is_plain(features: pd.DataFrame) -> bool:
    """Whether the columns are all numeric and complete, so that they only need standardising."""
    has_nominal = len(features.select_dtypes("category").columns) > 0
    return not has_nominal and not features.isna().any(axis=None)
