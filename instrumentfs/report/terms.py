"""What a study's features, classifiers and statistics are called, and what they mean."""

from ..evaluation.models.registry import classifier_title
from ..features.catalogue import FEATURE_SETS, FEATURES
from ..features.definitions import RMS_MEANINGS
from ..util.wording import with_article
from .items import Results, Section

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
_GROUPS = {
    "mfcc": "MFCCs, or mel-frequency cepstral coefficients, describe the shape of a spectrum.",
    "mpeg7": "MPEG-7 is a standard for describing media. Its timbre features measure a note's "
    "harmonics and its attack.",
    "perception": "The perception features measure noisiness, brightness and change.",
}
_STATISTICS = [
    "Folds split the data into parts. Each part is tested by a model that learnt from the others.",
    "Balanced accuracy is the mean of the classes' own accuracies.",
    "A 95% interval is the range of accuracies that the test is consistent with.",
    "p is how often chance alone would give so large a difference. Holm's p allows for making "
    "several tests.",
]


def meanings_of(results: Results) -> dict[str, str]:
    """The catalogue's words for each feature that it knows. A user's column has none."""
    own = results["settings"]["own_features"] or {}
    makers = {name: function for function, names in own.items() for name in names}
    meanings = {}
    for name in results["data"]["features"]:
        stem, _, ending = name.rpartition("_")
        if name in makers:
            meanings[name] = f"from the function {makers[name]}"
        elif name in FEATURES:
            meanings[name] = FEATURES[name].meaning
        elif stem in FEATURES and ending in FEATURE_SETS:
            meanings[name] = f"{FEATURES[stem].meaning}, in {ending}"
    if results["settings"]["keep_level"]:
        meanings = {name: words.replace(*RMS_MEANINGS) for name, words in meanings.items()}
    return meanings


def explained(name: str, meanings: dict[str, str]) -> str:
    """A feature's name, with its meaning in brackets."""
    return f"{name} ({meanings[name]})" if name in meanings else name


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
    terms += [
        words for name, words in _CLASSIFIERS.items() if name in results["classifiers"]["all"]
    ]
    terms += [words for name, words in _GROUPS.items() if name in results["feature_sets"]]
    return Section("terms", "Terms", bullets=terms + _STATISTICS)
