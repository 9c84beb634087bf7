"""The cross-validated objective, by the quickest way that gives the estimator's score."""

from typing import Any

from ..data import FitData
from ..folds import CrossValidated, Split, draw_folds
from ..parameters import Parameters


def cross_validated(
    data: FitData, params: Parameters, folds: list[Split] | None = None
) -> CrossValidated:
    """The fast nearest-neighbour objective where it is equivalent; otherwise refitting."""
    estimator = params.estimator
    folds = folds or draw_folds(data, params)
    is_accuracy = params.scoring in (None, "accuracy", "balanced_accuracy")
    plain = _plain_knn(estimator) if is_accuracy and not data.is_measured else None
    if plain and (data.weights is None or plain[0] == 1):
        from .neighbours import NearestNeighbours

        return NearestNeighbours(data, params, folds, *plain)
    from .refitted import Refitted

    return Refitted(data, params, folds)


def _plain_knn(estimator: Any) -> tuple[int, bool] | None:
    """For an unweighted Euclidean k-NN classifier: k, and whether it standardises first."""
    if estimator is None:
        return 1, True
    from sklearn.neighbors import KNeighborsClassifier
    from sklearn.pipeline import Pipeline
    from sklearn.preprocessing import StandardScaler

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
