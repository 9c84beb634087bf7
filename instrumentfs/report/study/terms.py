"""What a study's classifiers and statistics are called, and what they mean."""

from ...evaluation.models.registry import classifier_title
from ...features.definitions import GROUP_MEANINGS
from ...util.wording import with_article
from ..items import Results, Section

_SHORT = {"SVM": "support vector machine", "k-NN": "nearest neighbour"}
_CLASSIFIERS = {
    "knn": "k-NN, or k nearest neighbours, gives an example the class of the most similar training "
    "example.",
    "nb": "Naive Bayes treats each feature as separate evidence for a class.",
    "svm": "An SVM, or support vector machine, finds the boundary that leaves the widest gap "
    "between the classes.",
    "mlp": "An MLP, or multilayer perceptron, is a small neural network.",
    "rbf": "An RBF network, or radial basis function network, scores an example by its nearness to "
    "a few typical ones.",
}
_REGRESSORS = {
    "linear": "A linear model is the weighted sum of the features with the least squared error.",
    "knn": "k-NN, or k nearest neighbours, gives the mean of the five most similar examples.",
    "svm": "An SVM, or support vector machine, here fits a smooth function to the examples.",
    "boost": "Boosting adds up many small trees, each of which corrects those before it.",
}
_FOLDS = (
    "Folds split the data into parts. Each part is tested by a model that learnt from the others."
)
_BALANCED = "Balanced accuracy is the mean of the classes' own accuracies."
_R2 = (
    "R² is the share of the target's variance that the predictions explain. It is 1 if they are "
    "exact, 0 if they are no better than the mean, and negative if they are worse."
)
_STATISTICS = [
    "A 95% interval is the range of scores that the test is consistent with.",
    "p is how often chance alone would give so large a difference. Holm's p allows for making "
    "several tests.",
]


def is_measured(results: Results) -> bool:
    return results["data"]["task"] == "regression"


def headline_title(results: Results) -> str:
    """The classifier behind a study's headline figures."""
    settings = results["settings"]
    title = classifier_title(settings["classifier"])
    return f"tuned {title}" if settings["tune"] else title


def selection_title(results: Results) -> str:
    method = results["settings"]["select"]
    return "forward search" if method == "sfs" else method


def with_full_name(classifier: str) -> str:
    """A classifier's title, with what its letters stand for."""
    return f"{classifier} ({_SHORT[classifier]})" if classifier in _SHORT else classifier


def terms_section(results: Results) -> Section:
    """Those that this study uses."""
    terms = []
    if left_out := results["left_out"]:
        group = left_out["group"]
        meaning = f"a value of the column {group}"
        if group.casefold() == "source" and results["data"]["is_audio"]:
            meaning = "one collection of recordings, with its own players, room and microphones"
        terms.append(f"{with_article(group)[0].upper()}{with_article(group)[1:]} is {meaning}.")
    models, score = (_REGRESSORS, _R2) if is_measured(results) else (_CLASSIFIERS, _BALANCED)
    terms += [words for name, words in models.items() if name in results["classifiers"]["all"]]
    terms += [words for name, words in GROUP_MEANINGS.items() if name in results["feature_sets"]]
    return Section("terms", "Terms", bullets=[*terms, _FOLDS, score, *_STATISTICS])
