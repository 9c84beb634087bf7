"""The selector that scores each column and keeps the best."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass

from .base import BaseSelector
from .parameters import Parameters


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
