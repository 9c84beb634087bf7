"""Which classifier and split a figure came from. Every caption and export takes its words here."""

import re
from typing import Any, NamedTuple

from ..evaluation.models.registry import classifier_title

Results = dict[str, Any]

FLATTERING = "the flattering test"


class Basis(NamedTuple):
    """`classifier` is "" where each row or column names its own."""

    classifier: str
    validation: str
    flatters: bool = False  # random folds, on data whose sources could be left out

    @classmethod
    def of(cls, result: Results) -> "Basis":
        """That of a result with a `validation` and, unless a model gave it, a `classifier`."""
        return cls(classifier_title(result.get("classifier") or ""), result["validation"])

    @property
    def is_random(self) -> bool:
        return re.match(r"(\d+ )?(stratified )?random folds", self.validation) is not None

    @property
    def split(self) -> str:
        return self.validation + f" ({FLATTERING})" * self.flatters

    def __str__(self) -> str:
        return ", ".join(filter(None, [self.classifier, self.split]))


ALL_ROWS = Basis("", "all of the data, with no test")


class StudyTest(NamedTuple):
    """A study under one split. Older studies have only `overall` for their second."""

    validation: str
    prefix: str  # of its tables' and figures' names; "" for the split that the user chose
    overall: Results
    classifiers: Results | None = None
    feature_sets: Results | None = None

    def basis(self, classifier: str = "") -> Basis:
        return Basis(classifier, self.validation)


def tests_of(results: Results) -> list[StudyTest]:
    """The study's one split or, with sources, the left-out one and then the random folds."""

    def test(part: Results, prefix: str) -> StudyTest:
        keys = ("overall", "classifiers", "feature_sets")
        return StudyTest(part["validation"], prefix, *(part[key] for key in keys))

    main, second, left_out = test(results, ""), results.get("second_test"), results["left_out"]
    if not left_out:
        return [main]
    if results["settings"]["group"]:
        brief = StudyTest("random folds", "random_", left_out["random"])
        return [main, test(second, "random_") if second else brief]
    brief = StudyTest(left_out["validation"], "left_out_", left_out)
    return [test(second, "left_out_") if second else brief, main]


def headline_title(results: Results) -> str:
    """The classifier behind a study's headline figures."""
    settings = results["settings"]
    title = classifier_title(settings.get("classifier", "svm"))
    return f"tuned {title}" if settings.get("tune") else title


def selection_title(results: Results) -> str:
    method = results["settings"].get("select", "sfs")
    return "forward search" if method == "sfs" else method
