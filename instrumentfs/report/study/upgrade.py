"""Bring a study's `results.json`, of any age, to the one form that the report reads.

No other module knows how older files were laid out. What an older study never computed is None,
or is absent as Holm's p is, and the report leaves it out.
"""

from typing import NamedTuple

from ..items import Results, Setup

_LATER_KEYS = (
    *("second_test", "source_agreement", "confounds", "mistakes"),
    *("provenance", "trends", "predictions"),
)
_LATER_SETTINGS = (
    "tune",
    "k",
    "own_classifiers",
    "own_selection",
    "own_selection_is_criterion",
    "own_features",
    "feature_versions",
    "embeddings",
    "joined",
)


class StudyTest(NamedTuple):
    """Scores under one split. A test that was made in brief has only `overall`."""

    validation: str
    prefix: str  # of its tables' and figures' names; "" for the split that the user chose
    overall: Results
    classifiers: Results | None = None
    feature_sets: Results | None = None

    def setup(self, classifier: str = "") -> Setup:
        return Setup(classifier, self.validation)


def upgrade(stored: Results) -> Results:
    """A copy of the results that has every key of today's, and these:

    tests
        The study's one split or, with sources, the left-out one and then the random folds.
    subset
        The scores of k-NN in the leading test, on the `selected` features and on `all`, with `p`.
    mistakes_validation
        The split under which the `mistakes` were made.
    informative
        The features that have some information gain, best first.
    stored_settings
        The settings as the file has them.

    In `full`, `instruments` is a list like `tests`.
    """
    results: Results = dict.fromkeys(_LATER_KEYS) | {"distributions": {}} | stored
    results["data"] = {"task": "classification"} | stored["data"]
    results["informative"] = [x["feature"] for x in stored["rankings"]["ig"] if x["score"] > 0]
    if results["source_agreement"] and "without_gain" not in results["source_agreement"]:
        results["source_agreement"] = _agreement(results["source_agreement"], stored)
    results["stored_settings"] = stored["settings"]
    results["settings"] = _settings(stored["settings"])
    results["tests"] = _tests(results)
    results["subset"] = _subset(results)
    results["mistakes_validation"] = results["tests"][0].validation
    if results["left_out"]:
        results["left_out"] = {"unseen_classes": []} | results["left_out"]
    if results["confounds"]:
        results["confounds"] = {"mostly_length": []} | results["confounds"]
    if (full := stored["full"]) and results["data"]["task"] == "regression":
        results["full"] = full | {"instruments": []}
    elif full:
        results["full"] = _full(full, stored)
        # Once, only the full study had these.
        results["distributions"] = results["distributions"] or full["distributions"]
        if results["mistakes"] is None:
            results["mistakes"] = full["mistakes"]
            results["mistakes_validation"] = stored["validation"]
    return results


def _settings(stored: Results) -> Results:
    classifier = stored.get("classifier", "svm")
    fixed_then = {"classifier": classifier, "classifiers": [classifier], "select": "sfs"}
    return dict.fromkeys(_LATER_SETTINGS) | fixed_then | stored


def _agreement(stored: Results, results: Results) -> Results:
    """It once counted the sources in which no feature has any gain."""
    sources, rankings = list(stored["classes"]), results["source_rankings"]
    kept = [name for name in sources if any(x["score"] > 0 for x in rankings[name])]
    ranks = {name: [x[sources.index(each)] for each in kept] for name, x in stored["ranks"].items()}
    leading = [name for name, row in ranks.items() if all(x and x <= stored["top"] for x in row)]
    return stored | {
        "without_gain": [name for name in sources if name not in kept],
        "classes": {name: stored["classes"][name] for name in kept},
        "pairs": [each for each in stored["pairs"] if set(each["sources"]) <= set(kept)],
        "in_all": leading if len(kept) > 1 else [],
        "ranks": ranks,
    }


def _tests(results: Results) -> list[StudyTest]:
    def test(part: Results, prefix: str) -> StudyTest:
        keys = ("overall", "classifiers", "feature_sets")
        return StudyTest(part["validation"], prefix, *(part[key] for key in keys))

    main, second, left_out = test(results, ""), results["second_test"], results["left_out"]
    if not left_out:
        return [main]
    if results["settings"]["group"]:
        brief = StudyTest("random folds", "random_", left_out["random"])
        return [main, test(second, "random_") if second else brief]
    # Random folds came first in this file.
    brief = StudyTest(left_out["validation"], "left_out_", left_out)
    return [test(second, "left_out_") if second else brief, main]


def _subset(results: Results) -> Results:
    if sets := results["tests"][0].feature_sets:
        selected, everything = sets["selected"], sets["all"]
        p = selected["against_all"].get("p_adjusted", selected["against_all"]["p_value"])
    else:
        models, n_features = results["left_out"]["models"], len(results["data"]["features"])
        selected = [*models.values()][-1]["left_out"]
        everything, p = models[f"k-NN, all {n_features}"]["left_out"], None
    return {"selected": selected, "all": everything, "p": p}


def _full(full: Results, stored: Results) -> Results:
    validation = {"validation": stored["validation"]}
    front_ends = full["front_ends"]
    if all("left_out" in each for each in front_ends.values()):  # `main` was the random folds
        front_ends = {
            name: {"n_features": x["n_features"], "main": x["left_out"], "random": x["main"]}
            for name, x in front_ends.items()
        }
    return (validation | full) | {
        "recommended": validation | {"group": None, "all_features": None} | full["recommended"],
        "curves": {"task": "classification"} | full["curves"],
        "front_ends": front_ends,
        "instruments": _instrument_tests(full["instruments"], stored),
    }


def _instrument_tests(scores: Results | None, stored: Results) -> list[StudyTest]:
    if not scores:
        return []
    main = StudyTest(scores["validation"], "", scores)
    if left_out := scores.get("left_out"):  # random folds came first
        return [StudyTest(stored["left_out"]["validation"], "left_out_", left_out), main]
    if random := scores.get("random"):
        return [main, StudyTest(random["validation"], "random_", random)]
    return [main]
