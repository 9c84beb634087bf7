"""The classifiers, regressors and projections by name. Imports nothing heavy."""

import ast
import re
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple, TypeAlias

from ...errors import InputError

# A name, perhaps with parameters as in `svm:C=10`, or a scikit-learn estimator.
Classifier: TypeAlias = Any
Grid = dict[str, tuple[Any, ...]]

_CONSTANTS = {"true": "True", "false": "False", "none": "None"}
_LONGEST_NAME = 60


class Entry(NamedTuple):
    """A method. With more than `max_rows` rows it is too slow, and learns from a seeded sample.

    `grid` holds the values that tuning tries, with the default first, so that it wins a tie.
    """

    title: str
    summary: str
    max_rows: int | None = None
    grid: Mapping[str, tuple[Any, ...]] = MappingProxyType({})


_KNN_GRID: Grid = {"n_neighbors": (1, 3, 5, 9, 15)}
_NB_GRID: Grid = {"var_smoothing": (1e-9, 0.01, 0.1)}
_SVM_GRID: Grid = {"C": (5, 0.5, 50), "gamma": ("scale", 0.001, 0.01, 0.1)}
_SVR_GRID: Grid = {**_SVM_GRID, "C": (1, 0.1, 10)}
_MLP_GRID: Grid = {"alpha": (0.01, 0.3, 3)}
_RBF_GRID: Grid = {"alpha": (0.001, 0.03, 1)}
_LOGISTIC_GRID: Grid = {"C": (1, 0.01, 0.1, 10, 100)}
_FOREST_GRID: Grid = {"max_features": ("sqrt", 0.5), "min_samples_leaf": (1, 5)}
_BOOST_GRID: Grid = {"learning_rate": (0.1, 0.03), "max_leaf_nodes": (12, 4)}

CLASSIFIERS = {
    "knn": Entry("k-NN", "one nearest neighbour, by Euclidean distance", None, _KNN_GRID),
    "nb": Entry("Naive Bayes", "one Gaussian for each class and feature", None, _NB_GRID),
    "svm": Entry("SVM", "RBF kernel, C = 5, balanced classes", 10_000, _SVM_GRID),
    "mlp": Entry("MLP", "one hidden layer of 64 units, trained with Adam", 20_000, _MLP_GRID),
    "rbf": Entry(
        "RBF network", "k-means centres, Gaussian units, a linear output", 20_000, _RBF_GRID
    ),
    "forest": Entry("Random forest", "100 trees, balanced classes", 10_000, _FOREST_GRID),
    "boost": Entry("Boosting", "100 rounds of gradient-boosted trees", 20_000, _BOOST_GRID),
    "ensemble": Entry("Ensemble", "majority vote of knn, svm, mlp, rbf and forest"),
    "linear": Entry("Linear model", "logistic regression, C = 1", None, _LOGISTIC_GRID),
}
REGRESSORS = {
    "linear": Entry("Linear model", "least squares", None, {"alpha": (1e-8, 1, 10, 100)}),
    "knn": Entry(
        "k-NN", "the mean of five neighbours", None, {"n_neighbors": (5, 1, 3, 9, 15, 25)}
    ),
    "svm": Entry("SVM", "support vector regression, RBF kernel, C = 1", 10_000, _SVR_GRID),
    "forest": Entry(
        "Random forest", "100 trees", 10_000, _FOREST_GRID | {"max_features": (1.0, 0.33)}
    ),
    "boost": CLASSIFIERS["boost"],
}
STUDY_CLASSIFIERS = ("knn", "nb", "svm", "mlp", "rbf")
FULL_STUDY_CLASSIFIERS = (*STUDY_CLASSIFIERS, "forest", "boost", "ensemble")
STUDY_REGRESSORS = ("linear", "knn", "svm", "boost")
VOTERS = ("knn", "svm", "mlp", "rbf", "forest")
DEFAULT_CLASSIFIER = "svm"

PROJECTIONS = {
    "pca": Entry("PCA", "the directions of most variance"),
    "lda": Entry("LDA", "the directions that best separate the classes"),
    "isomap": Entry("Isomap", "keeps distances along the graph of 10 neighbours", 2_000),
    "ica": Entry("ICA", "statistically independent directions", 20_000),
    "lpp": Entry("LPP", "the linear map that best keeps neighbours together", 10_000),
    "dictionary": Entry("Sparse codes", "lasso codes over a learnt dictionary", 5_000),
}


def parse_classifier(text: str) -> tuple[str, dict[str, Any]]:
    """The name and the parameters in text such as `svm:C=10,gamma=0.1`."""
    name, _, rest = text.partition(":")
    if (name := name.strip().lower()) not in CLASSIFIERS:
        raise InputError(f"no classifier is called {name!r}; choose from {', '.join(CLASSIFIERS)}")
    parameters = {}
    # A comma inside a value, as in (64,32), is not followed by a name and an equals sign.
    for setting in filter(str.strip, re.split(r",(?=\s*(?:\w+\s*=|$))", rest)):
        key, equals, value = map(str.strip, setting.partition("="))
        if not (key and equals and value):
            raise InputError(
                f"write a classifier's parameters as in svm:C=10,gamma=0.1, not {text}"
            )
        try:
            parameters[key] = ast.literal_eval(_CONSTANTS.get(value.lower(), value))
        except (ValueError, SyntaxError, TypeError):
            parameters[key] = value
    return name, parameters


def classifier_entry(classifier: Classifier, measured: bool = False) -> Entry:
    """The registry's entry or, for an estimator, one that sets no limits."""
    if not isinstance(classifier, str):
        return Entry(classifier_name(classifier), "")
    name, _ = parse_classifier(classifier)
    if measured and name not in REGRESSORS:
        raise InputError(f"{name} needs classes; a measured target takes {', '.join(REGRESSORS)}")
    return (REGRESSORS if measured else CLASSIFIERS)[name]


def classifier_name(classifier: Classifier) -> str:
    """Its name in the results: its text, or an estimator's class and parameters on one line."""
    if isinstance(classifier, str):
        name, colon, rest = classifier.partition(":")
        return name.strip().lower() + colon + rest
    if steps := getattr(classifier, "steps", None):
        return " + ".join(classifier_name(step) for _, step in steps if step is not None)
    text = " ".join(repr(classifier).split())
    is_readable = len(text) <= _LONGEST_NAME and " at 0x" not in text
    return text if is_readable else type(classifier).__name__


def classifier_title(name: str) -> str:
    """How a report shows a `classifier_name`."""
    key, _, parameters = name.partition(":")
    if key not in CLASSIFIERS:
        return name
    title = CLASSIFIERS[key].title
    return f"{title} ({parameters})" if parameters else title
