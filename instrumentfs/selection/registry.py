"""Every selection method by name. Imports nothing heavy, so `--help` can read it.

Each method's function is listed, under the same name, beside the selector that runs it.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

from ..errors import InputError

Kind = Literal["ranker", "criterion", "search", "objective"]


@dataclass(frozen=True)
class Method:
    """What a selection method is called, and what it can do.

    `coefficients` names those of beta and gamma that it has. A criterion is given an `Information`
    if it `counts_levels`, and otherwise the `FitData`.
    """

    name: str
    kind: Kind
    title: str
    chooses_size: bool = False
    discretize: str = "quantile"
    smaller_is_better: bool = False
    needs_target: bool = True
    takes_sparse: bool = False
    coefficients: tuple[str, ...] = ()
    takes_measured: bool = True
    takes_sample_weight: bool = True
    counts_levels: bool = True


def _table(kind: Kind, *rows: tuple[Any, ...], **shared: Any) -> dict[str, Method]:
    return {
        name: Method(name, kind, title, **shared | dict(*traits)) for name, title, *traits in rows
    }


_MDL = {"discretize": "mdl"}
_WEKA_RANKER = _MDL | {"takes_sparse": True}
_OWN_SIZE = {"chooses_size": True}
_ASCENDING = {"smaller_is_better": True}
_BETA = {"coefficients": ("beta",)}
_BETA_GAMMA = {"coefficients": ("beta", "gamma")}
_CLASSES_ONLY = {"takes_measured": False}
_UNWEIGHTED = {"takes_sample_weight": False}
_NO_TARGET = _ASCENDING | _UNWEIGHTED | {"needs_target": False}
_CORRELATIONS = {"counts_levels": False, "takes_sparse": False}

_RANKERS = _table(
    "ranker",
    ("ig", "Information gain", _WEKA_RANKER),
    ("gr", "Gain ratio", _WEKA_RANKER),
    ("su", "Symmetric uncertainty", _WEKA_RANKER),
    ("svm", "SVM recursive elimination"),
    ("pearson", "Pearson correlation"),
    ("chi2", "Chi-squared statistic", _WEKA_RANKER),
    ("bhattacharyya", "Bhattacharyya distance", _CLASSES_ONLY),
    ("fisher", "Fisher score"),
    ("relief", "Relief", _CLASSES_ONLY | _UNWEIGHTED),
    ("relieff", "ReliefF", _UNWEIGHTED),
    ("laplacian", "Laplacian score", _NO_TARGET),
    ("tree", "Entropy reduction in a decision tree"),
    ("forest", "Entropy reduction in a random forest"),
    ("boruta", "Boruta", _OWN_SIZE | _UNWEIGHTED),
    ("permutation", "Permutation importance", _UNWEIGHTED),
    ("consensus", "Mean rank of several rankers", _ASCENDING),
)
_CRITERIA = _table(
    "criterion",
    ("mim", "Mutual information maximisation"),
    ("mifs", "Mutual information feature selection", _BETA),
    ("mifs-u", "MIFS under uniform information", _BETA),
    ("mrmr", "Minimum redundancy, maximum relevance"),
    ("mrmr-q", "mRMR as a quotient"),
    ("mrmr-fcd", "mRMR as F less correlation", _CORRELATIONS),
    ("mrmr-fcq", "mRMR as F over correlation", _CORRELATIONS),
    ("jmi", "Joint mutual information"),
    ("cmim", "Conditional mutual information maximisation"),
    ("if", "Informative fragments"),
    ("icap", "Interaction capping"),
    ("cife", "Conditional infomax feature extraction"),
    ("disr", "Double input symmetrical relevance"),
    ("igfs", "Interaction gain feature selection"),
    ("minred", "Minimum redundancy"),
    ("maxdep", "Maximum dependency"),
    ("beta-gamma", "Brown's criterion", _BETA_GAMMA),
    ("fcbf", "Fast correlation-based filter", _OWN_SIZE | _MDL),
    ("ks", "Koller-Sahami elimination", _OWN_SIZE),
    ("iamb", "Incremental association Markov blanket", _OWN_SIZE),
    ("cfs", "Correlation-based feature selection", _OWN_SIZE | _MDL),
    takes_sparse=True,
)
_SEARCHES = _table(
    "search",
    ("sfs", "Sequential forward selection"),
    ("sbs", "Sequential backward elimination"),
    ("pta", "Plus l, take away r"),
    ("floating", "Floating forward selection"),
    ("best-first", "Best-first search", _OWN_SIZE),
    ("exhaustive", "Exhaustive search"),
    ("anneal", "Simulated annealing", _OWN_SIZE),
    ("genetic", "Genetic algorithm", _OWN_SIZE),
)

METHODS: dict[str, Method] = _RANKERS | _CRITERIA | _SEARCHES

OBJECTIVES: dict[str, Method] = _table(
    "objective",
    ("cv", "Cross-validated score"),
    ("scatter", "Between-class over within-class scatter"),
    ("cfs", "CFS merit", _MDL),
    ("information", "Joint mutual information of the subset"),
    ("mrmr", "Mean relevance minus mean redundancy"),
    ("mrmr-q", "Mean relevance over mean redundancy"),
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
