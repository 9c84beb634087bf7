"""Every selection method by name. Imports nothing heavy, so `--help` can read it."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Literal

from ..errors import InputError

Kind = Literal["ranker", "criterion", "search", "objective"]


@dataclass(frozen=True)
class Method:
    """A selection method, and where in this package its function is.

    `weights` names its coefficients, and `takes_weights` means that it accepts sample weights.
    A criterion is given an `Information` if `counts` is true, and otherwise the `FitData`.
    """

    name: str
    kind: Kind
    title: str
    function: str | Callable[..., Any]
    chooses_size: bool = False
    discretize: str = "quantile"
    smaller_is_better: bool = False
    needs_target: bool = True
    takes_sparse: bool = False
    weights: tuple[str, ...] = ()
    takes_measured: bool = True
    takes_weights: bool = True
    counts: bool = True

    def load(self) -> Callable[..., Any]:
        """Import the method's function."""
        if callable(self.function):
            return self.function
        module, function = self.function.rsplit(".", 1)
        return getattr(import_module(f"{__package__}.{module}"), function)


def _table(kind: Kind, *rows: tuple[Any, ...], **shared: Any) -> dict[str, Method]:
    return {
        name: Method(name, kind, title, function, **shared | dict(*traits))
        for name, title, function, *traits in rows
    }


_MDL = {"discretize": "mdl"}
_WEKA_RANKER = _MDL | {"takes_sparse": True}
_OWN_SIZE = {"chooses_size": True}
_ASCENDING = {"smaller_is_better": True}
_BETA = {"weights": ("beta",)}
_BETA_GAMMA = {"weights": ("beta", "gamma")}
_CLASSES_ONLY = {"takes_measured": False}
_UNWEIGHTED = {"takes_weights": False}
_NO_TARGET = _ASCENDING | _UNWEIGHTED | {"needs_target": False}
_CORRELATIONS = {"counts": False, "takes_sparse": False}

_RANKERS = _table(
    "ranker",
    ("ig", "Information gain", "information.tables.information_gain", _WEKA_RANKER),
    ("gr", "Gain ratio", "information.tables.gain_ratio", _WEKA_RANKER),
    ("su", "Symmetric uncertainty", "information.tables.symmetric_uncertainty", _WEKA_RANKER),
    ("svm", "SVM recursive elimination", "rankers.svm.svm"),
    ("pearson", "Pearson correlation", "rankers.moments.pearson"),
    ("chi2", "Chi-squared statistic", "information.tables.chi_squared", _WEKA_RANKER),
    ("bhattacharyya", "Bhattacharyya distance", "rankers.moments.bhattacharyya", _CLASSES_ONLY),
    ("fisher", "Fisher score", "rankers.moments.fisher"),
    ("relief", "Relief", "rankers.relief.relief", _CLASSES_ONLY | _UNWEIGHTED),
    ("relieff", "ReliefF", "rankers.relief.relieff", _UNWEIGHTED),
    ("laplacian", "Laplacian score", "rankers.moments.laplacian", _NO_TARGET),
    ("tree", "Entropy reduction in a decision tree", "rankers.importances.tree"),
    ("forest", "Entropy reduction in a random forest", "rankers.importances.forest"),
    ("boruta", "Boruta", "rankers.importances.boruta", _OWN_SIZE | _UNWEIGHTED),
    ("permutation", "Permutation importance", "rankers.importances.permutation", _UNWEIGHTED),
    ("consensus", "Mean rank of several rankers", "rankers.ranking.consensus", _ASCENDING),
)
_CRITERIA = _table(
    "criterion",
    ("mim", "Mutual information maximisation", "criteria.pairwise.mim"),
    ("mifs", "Mutual information feature selection", "criteria.pairwise.mifs", _BETA),
    ("mifs-u", "MIFS under uniform information", "criteria.pairwise.mifs_u", _BETA),
    ("mrmr", "Minimum redundancy, maximum relevance", "criteria.pairwise.mrmr"),
    ("mrmr-q", "mRMR as a quotient", "criteria.pairwise.mrmr_quotient"),
    ("mrmr-fcd", "mRMR as F less correlation", "rankers.moments.mrmr_fcd", _CORRELATIONS),
    ("mrmr-fcq", "mRMR as F over correlation", "rankers.moments.mrmr_fcq", _CORRELATIONS),
    ("jmi", "Joint mutual information", "criteria.pairwise.jmi"),
    ("cmim", "Conditional mutual information maximisation", "criteria.pairwise.cmim"),
    ("if", "Informative fragments", "criteria.pairwise.informative_fragments"),
    ("icap", "Interaction capping", "criteria.pairwise.icap"),
    ("cife", "Conditional infomax feature extraction", "criteria.pairwise.cife"),
    ("disr", "Double input symmetrical relevance", "criteria.pairwise.disr"),
    ("igfs", "Interaction gain feature selection", "criteria.pairwise.igfs"),
    ("minred", "Minimum redundancy", "criteria.pairwise.minred"),
    ("maxdep", "Maximum dependency", "criteria.subsets.maxdep"),
    ("beta-gamma", "Brown's criterion", "criteria.pairwise.beta_gamma", _BETA_GAMMA),
    ("fcbf", "Fast correlation-based filter", "criteria.subsets.fcbf", _OWN_SIZE | _MDL),
    ("ks", "Koller-Sahami elimination", "criteria.subsets.koller_sahami", _OWN_SIZE),
    ("iamb", "Incremental association Markov blanket", "criteria.subsets.iamb", _OWN_SIZE),
    ("cfs", "Correlation-based feature selection", "criteria.subsets.cfs", _OWN_SIZE | _MDL),
    takes_sparse=True,
)
_SEARCHES = _table(
    "search",
    ("sfs", "Sequential forward selection", "searches.strategies.forward"),
    ("sbs", "Sequential backward elimination", "searches.strategies.backward"),
    ("pta", "Plus l, take away r", "searches.strategies.plus_take_away"),
    ("floating", "Floating forward selection", "searches.strategies.floating"),
    ("best-first", "Best-first search", "searches.strategies.best_first", _OWN_SIZE),
    ("exhaustive", "Exhaustive search", "searches.strategies.exhaustive"),
    ("anneal", "Simulated annealing", "searches.strategies.anneal", _OWN_SIZE),
    ("genetic", "Genetic algorithm", "searches.strategies.genetic", _OWN_SIZE),
)

METHODS: dict[str, Method] = _RANKERS | _CRITERIA | _SEARCHES

OBJECTIVES: dict[str, Method] = _table(
    "objective",
    ("cv", "Cross-validated score", "objectives.cross_validated.cross_validated"),
    ("scatter", "Between-class over within-class scatter", "rankers.moments.Scatter"),
    ("cfs", "CFS merit", "objectives.filters.cfs", _MDL),
    (
        "information",
        "Joint mutual information of the subset",
        "objectives.filters.JointInformation",
    ),
    ("mrmr", "Mean relevance minus mean redundancy", "objectives.filters.mrmr"),
    ("mrmr-q", "Mean relevance over mean redundancy", "objectives.filters.mrmr_quotient"),
)

DISCRETIZERS: dict[str, str] = {
    "mdl": "Minimum description length, as Weka's evaluators apply it",
    "fayyad-irani": "Minimum description length, as first published",
    "quantile": "Equal-frequency bins",
    "uniform": "Equal-width bins",
    "none": "Every distinct value is a level",
}


def check_choice(parameter: str, value: object, choices: Iterable[str]) -> None:
    """Refuse a value that is not among the choices."""
    names = list(choices)
    if not isinstance(value, str) or value not in names:
        raise InputError(f"{parameter} must be one of {', '.join(names)}; got {value!r}.")


def find_method(parameter: str, name: str, kind: Kind) -> Method:
    """The method of this kind that the parameter names."""
    check_choice(parameter, name, (key for key, entry in METHODS.items() if entry.kind == kind))
    return METHODS[name]


def parse_size(text: str, what: str = "-k") -> int | float | Literal["auto"]:
    """A number of features as it is typed."""
    if text.lower() == "auto":
        return "auto"
    if text.isdecimal() and int(text) > 0:
        return int(text)
    if re.fullmatch(r"0?\.\d*[1-9]\d*|1\.0+", text):
        return float(text)
    raise InputError(
        f"{what} must be a whole number above 0, a fraction below 1, or auto, not {text!r}"
    )
