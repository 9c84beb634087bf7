"""The selector that scores each column and keeps the best."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..errors import InputError
from .base import BaseSelector, Chosen, check_suits
from .data import FitData
from .information import tables
from .numeric import descending
from .parameters import Parameters
from .rankers import importances, moments, relief, svm
from .registry import Method, find_method
from .tuning import choose_prefix


@dataclass(eq=False, repr=False)
class RankSelector(BaseSelector):
    """Score every column, and keep the best.

    Parameters
    ----------
    method : str, default="ig"
        ig, gr, su, svm, pearson, chi2, bhattacharyya, fisher, relief, relieff, laplacian, tree,
        forest, boruta, permutation or consensus.
    n_features : int, float, "auto" or None, default=None
        How many columns to select, `keep` included; a float up to 1 is a share of them.
        "auto" takes the fewest within one standard error of the best inner cross-validated score.
        With None, boruta chooses, and the others take half, and at most 20.
    keep : names or positions, default=()
        Columns that are always selected, and come first.
    discretize : {"mdl", "fayyad-irani", "quantile", "uniform", "none"}, optional
        How ig, gr, su and chi2 cut numeric columns; "mdl" by default for classes.
    n_bins : int, default=5
        Bins of "quantile" and "uniform", and of a measured target where levels are counted.
    missing : {"spread", "value"}, default="spread"
        Whether ig, gr, su and chi2 share missing cells among the levels or count them as one.
    n_neighbors : int, optional
        Neighbours of relief (1), relieff (10) and laplacian (5).
    n_samples : int, optional
        Rows that relief and relieff draw; all by default.
    rankers : sequence of str, default=("ig", "gr", "su", "svm")
        The methods that consensus averages.
    across_groups : bool, default=False
        Discount each score by how little of the column's information carries over to a group
        that was left out. Needs `groups` in `fit`.
    estimator, scoring, cv : optional
        What "auto" and permutation cross-validate; see `SearchSelector`. The default estimator
        of permutation is a small random forest.
    task : {"classification", "regression"}, optional
        Whether y holds classes or a measured quantity. By default the kind of `estimator` says,
        or else the values of y do.
    random_state : int, RandomState or None, default=0
    n_jobs : int, default=1
        Workers; -1 for every core. Results do not depend on it.
    verbose : bool, default=False
        Show progress on standard error.

    Attributes
    ----------
    order_ : ndarray of shape (n_selected,)
        Selected columns, best first.
    scores_ : ndarray of shape (n_selected,)
        Their scores. Smaller is better for laplacian and consensus.
    feature_scores_ : ndarray of shape (n_features_in_,)
        Every column's score.
    ranking_ : ndarray of shape (n_features_in_,)
        Every column's rank; 1 is the best.
    task_ : str or None
        How y was read: "classification" or "regression".
    curve_ : dict or None
        What "auto" chose from: `sizes`, `scores`, `errors`, `chance`, `chosen`, `beats_chance`.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> RankSelector("ig", 3).fit(*load_wine(return_X_y=True)).order_.tolist()
    [6, 12, 9]
    """

    _kind = "ranker"
    _method_parameter = "method"

    method: str = "ig"
    n_features: float | str | None = None
    _: KW_ONLY
    missing: str = Parameters.missing
    n_neighbors: int | None = Parameters.n_neighbors
    n_samples: int | None = Parameters.n_samples
    rankers: Sequence[str] = Parameters.rankers
    across_groups: bool = Parameters.across_groups

    def _select(
        self, data: FitData, method: Method, size: int | None, params: Parameters
    ) -> Chosen:
        def order_of(part: FitData, setting: Parameters) -> list[int]:
            return rank(part, method, setting).order.tolist()

        order, scores, own_size = rank(data, method, params)
        self.feature_scores_, self.ranking_ = scores, np.argsort(order) + 1
        curve = None
        if params.is_auto and size is not None:
            _, curve = choose_prefix(data, order_of, [params], size)
            size = curve["chosen"]
        order = order[: size or own_size]
        return Chosen(order, scores[order], curve)


class Ranked(NamedTuple):
    """All columns in order, each column's score, and how many the ranker itself would take."""

    order: np.ndarray
    scores: np.ndarray
    own_size: int


def rank(data: FitData, method: Method, params: Parameters) -> Ranked:
    """Kept columns come first, then any that the ranker chooses, then the rest."""
    if method.name != "consensus":  # Its members each have their own default.
        params = params.for_method(method, data.is_measured)
    answer = RANKERS[method.name](data, params)
    scores, is_chosen = answer if method.chooses_size else (answer, np.zeros(len(answer), bool))
    share = tables.carried_share(data, params)
    scores = scores / share if method.smaller_is_better else np.minimum(scores, scores * share)
    order = descending(-scores if method.smaller_is_better else scores)
    kept = np.array(data.keep, dtype=np.intp)
    rest = order[~np.isin(order, kept)]
    chosen, others = rest[is_chosen[rest]], rest[~is_chosen[rest]]
    return Ranked(np.r_[kept, chosen, others], scores, max(len(kept) + len(chosen), 1))


def consensus(data: FitData, params: Parameters) -> np.ndarray:
    """Ranks start at 1, and equal scores share theirs."""
    names = params.rankers
    if not isinstance(names, list | tuple) or not names or "consensus" in names:
        raise InputError(f"rankers must list rankers other than consensus; got {names!r}.")
    ranks = []
    for method in [find_method("rankers", name, "ranker") for name in names]:
        check_suits(method, data, is_weighted=data.weights is not None)
        scores = rank(data, method, replace(params, across_groups=False)).scores
        ranks.append(pd.Series(scores.round(12)).rank(ascending=method.smaller_is_better))
    return np.mean(ranks, axis=0)


# Each gives every column's score and, if it chooses its own size, which columns it takes.
RANKERS: dict[str, Callable[[FitData, Parameters], Any]] = {
    "ig": tables.information_gain,
    "gr": tables.gain_ratio,
    "su": tables.symmetric_uncertainty,
    "svm": svm.svm,
    "pearson": moments.pearson,
    "chi2": tables.chi_squared,
    "bhattacharyya": moments.bhattacharyya,
    "fisher": moments.fisher,
    "relief": relief.relief,
    "relieff": relief.relieff,
    "laplacian": moments.laplacian,
    "tree": importances.tree,
    "forest": importances.forest,
    "boruta": importances.boruta,
    "permutation": importances.permutation,
    "consensus": consensus,
}
