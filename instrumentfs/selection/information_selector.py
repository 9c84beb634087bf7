"""The selector that weighs relevance against redundancy."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any

from .base import BaseSelector
from .criteria.picking import own_criterion
from .parameters import Parameters
from .registry import Method


@dataclass(eq=False, repr=False)
class InformationSelector(BaseSelector):
    """Pick columns by a criterion built on mutual information, in bits.

    Parameters
    ----------
    criterion : str or callable, default="jmi"
        mim, mifs, mifs-u, mrmr, mrmr-q, mrmr-fcd, mrmr-fcq, jmi, cmim, if, icap, cife, disr,
        igfs, minred, maxdep, beta-gamma, fcbf, ks, iamb or cfs. A function is called after each
        pick with `relevance`, I(X;Y) in shape (candidates,), and with `redundancy`, I(X;S), and
        `conditional`, I(X;S|Y), in shape (candidates, picked). It returns a score for each
        candidate, and the highest wins. The first pick is the most relevant.
    n_features : int, float, "auto" or None, default=None
        How many columns to select, `keep` included; a float up to 1 is a share of them.
        "auto" takes the fewest within one standard error of the best inner cross-validated score.
        With None, fcbf, ks, iamb and cfs choose, and the others take half, and at most 20.
    keep : names or positions, default=()
        Columns that are picked first, and that the criterion then conditions on.
    discretize : {"mdl", "fayyad-irani", "quantile", "uniform", "none"}, optional
        How numeric columns are cut: by default "mdl" for fcbf and cfs on classes, else "quantile".
        "quantile" and "uniform" leave a column of at most 10 distinct integers as it is.
    n_bins : int, default=5
        Bins of "quantile" and "uniform", and of a measured target where levels are counted.
    missing : {"spread", "value"}, default="spread"
        Whether fcbf and cfs share missing cells among the levels or count them as one more,
        as the other criteria always do.
    beta, gamma : float, "auto" or None, default=None
        Weights of redundancy and conditional redundancy. "auto" cross-validates a grid from
        0 to 1. None means "auto" for beta-gamma, and a beta of 1 for mifs and mifs-u.
    alpha : float, default=0.05
        Significance level of ks and iamb, divided among the columns.
    blanket_size : int, default=1
        Columns in each approximate Markov blanket of ks.
    locally_predictive : bool, default=False
        Whether cfs then adds the columns that tell more of the class than of any selected
        column, as Weka does by default.
    across_groups : bool, default=False
        Count as relevance only the part that carries over to a group that was left out.
        Needs `groups` in `fit`.
    estimator, scoring, cv : optional
        What "auto" cross-validates; see `SearchSelector`.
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
        Selected columns, as picked.
    scores_ : ndarray of shape (n_selected,)
        The criterion's value at each pick.
    beta_, gamma_ : float or None
        The weights used; None where the criterion has no such weight.
    task_ : str or None
        How y was read: "classification" or "regression".
    curve_ : dict or None
        What "auto" chose from: `sizes`, `scores`, `errors`, `chance`, `chosen`, `beats_chance`.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> InformationSelector("jmi", 3).fit(*load_wine(return_X_y=True)).order_.tolist()
    [6, 0, 12]
    """

    _kind = "criterion"
    _method_parameter = "criterion"

    criterion: str | Callable[..., Any] = "jmi"
    n_features: float | str | None = None
    _: KW_ONLY
    missing: str = Parameters.missing
    beta: float | str | None = Parameters.beta
    gamma: float | str | None = Parameters.gamma
    alpha: float = Parameters.alpha
    blanket_size: int = Parameters.blanket_size
    locally_predictive: bool = Parameters.locally_predictive
    across_groups: bool = Parameters.across_groups

    def _find_method(self) -> Method:
        return own_criterion(self.criterion) if callable(self.criterion) else super()._find_method()
