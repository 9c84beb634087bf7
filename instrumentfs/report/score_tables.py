"""Tables of rankings, scores and comparisons, which commands and the study share."""

from collections import Counter
from itertools import zip_longest
from typing import Any

from ..common.wording import count
from ..models.registry import classifier_title
from ..selection.registry import METHODS
from .basis import Basis
from .items import Cell, Interval, Percent, Points, Probability, Rough, Table

Scores = dict[str, Any]

_MOST_CLASS_COLUMNS = 8
_BAR = 24  # characters
_PAIRED_TEST = (
    "Differences are in points. p is from the corrected resampled t-test on the same folds"
)
PAIRED_NOTE = f"{_PAIRED_TEST}, with no allowance for making several comparisons."


def interval(scores: Scores) -> Interval | None:
    return Interval(*map(Percent, scores["interval"])) if scores["interval"] else None


def method_title(name: str) -> str:
    return METHODS[name].title if name in METHODS else name


def headline(scores: Scores) -> list[Cell]:
    """Accuracy, its interval and balanced accuracy; or R squared and the errors."""
    if "r2" in scores:
        return [scores["r2"], scores["mae"], scores["rmse"]]
    return [Percent(scores["accuracy"]), interval(scores), Percent(scores["balanced_accuracy"])]


HEADLINE = ["Accuracy", "95% interval", "Balanced"]


def headline_columns(scores: Scores) -> list[str]:
    return ["R²", "Mean absolute error", "Root mean square error"] if "r2" in scores else HEADLINE


def paired_cells(test: dict[str, Any], measured: bool = False) -> list[Cell]:
    kind = float if measured else Points
    ends = Interval(*map(kind, test["interval"]))
    return [kind(test["difference"]), ends, Probability(test["p_value"])]


PAIRED = ["Difference", "Its 95% interval", "p"]


def ranking_table(rankings: dict[str, list[dict[str, Any]]], most: int | None = None) -> Table:
    columns = [
        "Rank",
        *(text for name in rankings for text in (name.upper(), f"{name.upper()} score")),
    ]
    rows: list[list[Cell]] = [
        [rank, *(each[key] if each else None for each in picks for key in ("feature", "score"))]
        for rank, picks in enumerate(zip_longest(*(each[:most] for each in rankings.values())), 1)
    ]
    note = "; ".join(f"{name.upper()}: {method_title(name)}" for name in rankings) + "."
    return Table("rankings", "Features, best first", columns, rows, note)


def selection_table(picks: list[dict[str, Any]], title: str, note: str = "") -> Table:
    rows: list[list[Cell]] = [
        [n, each["feature"], each["score"]] for n, each in enumerate(picks, 1)
    ]
    return Table("selected", title, ["Pick", "Feature", "Score"], rows, note)


def size_table(curve: dict[str, Any]) -> Table:
    """The curve from which `-k auto` chose."""
    top = max(*curve["scores"], curve["chance"])
    floor = min(*curve["scores"], curve["chance"])
    rows: list[list[Cell]] = [
        [
            size,
            score,
            error,
            "#" * round(_BAR * (score - floor) / (top - floor or 1)),
            "chosen" * (size == curve["chosen"]),
        ]
        for size, score, error in zip(curve["sizes"], curve["scores"], curve["errors"], strict=True)
    ]
    verdict = "The fewest features within one standard error of the best score are chosen."
    verdict = verdict if curve["beats_chance"] else "No subset beats it."
    note = f"Chance scores {curve['chance']:.4f}. {verdict}"
    columns = ["Features", "Inner score", "Standard error", "", ""]
    return Table("sizes", "The curve that set the number of features", columns, rows, note)


def summary_table(result: Scores) -> Table:
    title = (
        f"{result['target']} by {classifier_title(result['classifier'])}"
        if result.get("classifier")
        else result["target"]
    )
    if result.get("select"):
        title += f", with {result['select']} selection fitted on the training rows"
    rows, note = [[*headline(result), result["n"]]], ""
    if tuned := Counter(
        ", ".join(f"{k}={v}" for k, v in x.items()) for x in result.get("tuned", ())
    ):
        chosen = (f"{text} ({count(times, 'fold')})" for text, times in tuned.most_common())
        note = f"Tuned on the training rows: {'; '.join(chosen)}."
    return Table(
        "accuracy",
        f"{title}: {result['validation']}",
        [*headline_columns(result), "Examples"],
        rows,
        note,
        basis=Basis.of(result),
    )


def class_table(name: str, title: str, scores: Scores, basis: Basis | None = None) -> Table:
    classes, counts = scores["confusion"]["classes"], scores["confusion"]["counts"]
    rows: list[list[Cell]] = []
    for n, (each, row) in enumerate(zip(classes, counts, strict=True)):
        if each in scores["per_class"]:
            most, other = max(
                [(0, ""), *((k, c) for c, k in zip(classes, row, strict=True) if c != each)]
            )
            mistaken: list[Cell] = [other, most] if most else ["", None]
            rows.append([each, sum(row), Percent(row[n] / sum(row)), *mistaken])
    columns = ["Class", "Examples", "Right", "Most often taken for", "Times"]
    return Table(name, title, columns, rows, basis=basis)


def set_tables(result: Scores) -> list[Table]:
    """Of recordings that each hold a set of instruments."""
    tables = []
    for level, scores in (("instrument", result), ("family", result["family"])):
        total = scores | {"n": sum(each["n"] for each in scores[f"per_{level}"].values())}
        rows: list[list[Cell]] = [
            [name, each["n"], *(Rough(each[key]) for key in ("precision", "recall", "f1"))]
            for name, each in [*scores[f"per_{level}"].items(), ("all (micro)", total)]
        ]
        columns = [level.capitalize(), "Recordings", "Precision", "Recall", "F1"]
        tables.append(Table(f"by_{level}", f"By {level}", columns, rows))
    return tables


def confusion_table(name: str, scores: Scores, basis: Basis) -> Table:
    classes, counts = scores["confusion"]["classes"], scores["confusion"]["counts"]
    rows = [[each, *row] for each, row in zip(classes, counts, strict=True)]
    columns = ["True \\ predicted", *classes]
    return Table(name, "Confusion matrix", columns, rows, folded=True, basis=basis)


def group_table(scores: Scores) -> Table:
    groups, title = scores["per_group"], f"By {scores['group']}"
    if "r2" in scores:
        measures = [[name, each["n"], *headline(each)] for name, each in groups.items()]
        columns = [scores["group"], "Examples", *headline_columns(scores)]
        return Table("left_out_sources", title, columns, measures)
    classes = list(scores["per_class"]) if len(scores["per_class"]) <= _MOST_CLASS_COLUMNS else []
    rows = [
        [name, each["n"], Percent(each["accuracy"]), *by_class(each, classes)]
        for name, each in groups.items()
    ]
    columns = [scores["group"], "Examples", "Accuracy", *classes]
    return Table("left_out_sources", title, columns, rows)


def by_class(scores: Scores, classes: list[str]) -> list[Cell]:
    return [Percent(scores["per_class"][c]) if c in scores["per_class"] else None for c in classes]


def comparison_tables(result: dict[str, Any]) -> list[Table]:
    sets = result["sets"]
    first = next(iter(sets.values()))
    classes, measured = list(first.get("per_class", ())), "r2" in first
    classes = classes if len(classes) <= _MOST_CLASS_COLUMNS else []
    rows = [
        [name, len(each["features"]), *headline(each), *by_class(each, classes)]
        for name, each in sets.items()
    ]
    title = (
        f"{result['target']} by {classifier_title(result['classifier'])}: {result['validation']}"
    )
    tables = [Table("sets", title, ["Set", "Features", *headline_columns(first), *classes], rows)]
    if tests := result["paired_tests"]:
        rows = [[x["set"], *paired_cells(x, measured), Probability(x["p_adjusted"])] for x in tests]
        title = f"Against {tests[0]['against']}"
        note = _PAIRED_TEST.replace("in points", "of R²") if measured else _PAIRED_TEST
        note += ". Holm's correction allows for the number of tests; the intervals do not."
        tables.append(Table("paired_tests", title, ["Set", *PAIRED, "Holm's p"], rows, note))
    return tables
