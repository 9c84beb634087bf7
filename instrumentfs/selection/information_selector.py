"""The selector that weighs relevance against redundancy."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import partial
from itertools import islice, product
from typing import Any

from ..util.progress import progress
from . import criteria
from .base import BaseSelector, Chosen
from .data import FitData
from .information.terms import Information, Picks
from .parameters import Parameters
from .rankers import moments
from .registry import Method
from .tuning import choose_prefix, tune

CRITERIA: dict[str, Callable[..., Picks]] = {
    "mim": criteria.mim,
    "mifs": criteria.mifs,
    "mifs-u": criteria.mifs_u,
    "mrmr": criteria.mrmr,
    "mrmr-q": criteria.mrmr_quotient,
    "mrmr-fcd": moments.mrmr_fcd,
    "mrmr-fcq": moments.mrmr_fcq,
    "jmi": criteria.jmi,
    "cmim": criteria.cmim,
    "if": criteria.informative_fragments,
    "icap": criteria.icap,
    "cife": criteria.cife,
    "disr": criteria.disr,
    "igfs": criteria.igfs,
    "minred": criteria.minred,
    "maxdep": criteria.maxdep,
    "beta-gamma": criteria.beta_gamma,
    "fcbf": criteria.fcbf,
    "ks": criteria.koller_sahami,
    "iamb": criteria.iamb,
    "cfs": criteria.cfs,
}

WEIGHT_GRID = (0.0, 0.25, 0.5, 0.75, 1.0)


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
        if callable(self.criterion):
            name = getattr(self.criterion, "__name__", "criterion")
            return Method(name, "criterion", "Own criterion")
        return super()._find_method()

    def _select(
        self, data: FitData, method: Method, size: int | None, params: Parameters
    ) -> Chosen:
        def order_of(part: FitData, setting: Parameters) -> Sequence[int]:
            return self._pick(part, method, size, setting)[0]

        settings = _weight_settings(method, params.for_method(method, data.is_measured))
        params, curve = settings[0], None
        if size is not None and params.is_auto:
            params, curve = choose_prefix(data, order_of, settings, size)
            size = curve["chosen"]
        elif size is not None and len(settings) > 1:
            params, _ = tune(data, order_of, settings, [size])
        self.beta_, self.gamma_ = params.beta, params.gamma
        return Chosen(*self._pick(data, method, size, params), curve)

    def _pick(
        self, data: FitData, method: Method, size: int | None, params: Parameters
    ) -> tuple[list[int], list[float]]:
        criterion: Callable[..., Picks]
        if callable(self.criterion):
            criterion = partial(criteria.by_function, self.criterion)
        else:
            criterion = CRITERIA[self.criterion]
        picks = criterion(Information(data, params) if method.counts_levels else data, size, params)
        columns, scores = [], []
        with progress(method.title, size, show=params.verbose) as advance:
            for column, score in islice(picks, size):
                columns.append(column)
                scores.append(score)
                advance(1)
        return columns, scores


def _weight_settings(method: Method, params: Parameters) -> list[Parameters]:
    """The parameters with each pair of weights that is to be tried."""

    def values(name: str) -> Sequence[float | None]:
        given = getattr(params, name)
        if name not in method.coefficients:
            return [None]
        if given is None:
            return WEIGHT_GRID if "gamma" in method.coefficients else [1.0]
        return WEIGHT_GRID if given == "auto" else [float(given)]

    pairs = product(values("beta"), values("gamma"))
    return [replace(params, beta=beta, gamma=gamma) for beta, gamma in pairs]
