"""Tables of rankings, scores and comparisons, which commands and the study share."""

from collections import Counter
from itertools import zip_longest
from typing import Any

from ..evaluation.models.registry import classifier_title
from ..selection.registry import METHODS
from ..util.wording import count, untested_note
from .items import Cell, Interval, Percent, Points, PValue, Setup, Table, TwoDecimals

Scores = dict[str, Any]

_MOST_CLASS_COLUMNS = 8
_BAR = 24  # characters
_PAIRED_TEST = (
    "Differences are in points. p is from the corrected resampled t-test on the same folds"
)
_HOLM = "Holm's p allows for the number of tests, and is the one to report; the intervals do not."
_SEARCH_SCORE = "search score (not an accuracy on new data)"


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
    p_values = [PValue(test[key]) for key in ("p_value", "p_adjusted") if key in test]
    return [kind(test["difference"]), ends, *p_values]


def paired_columns(test: dict[str, Any]) -> list[str]:
    """Holm's p is there if the tests were corrected for their number."""
    return ["Difference", "Its 95% interval", "p", *(["Holm's p"] if "p_adjusted" in test else [])]


def paired_note(test: dict[str, Any], measured: bool = False) -> str:
    note = _PAIRED_TEST.replace("in points", "of R²") if measured else _PAIRED_TEST
    if "p_adjusted" in test:
        return f"{note}. {_HOLM}"
    return f"{note}, with no allowance for making several comparisons."


def _is_search(method: str) -> bool:
    return method in METHODS and METHODS[method].kind == "search"


def untested_of(result: Scores) -> str:
    """The sentence that names any classes without a figure."""
    return untested_note(result["untested"], result["group"]) if result.get("untested") else ""


def ranking_table(rankings: dict[str, list[dict[str, Any]]], most: int | None = None) -> Table:
    columns = ["Rank"]
    for name in rankings:
        columns += [
            name.upper(),
            f"{name.upper()} {_SEARCH_SCORE if _is_search(name) else 'score'}",
        ]
    rows: list[list[Cell]] = [
        [rank, *(each[key] if each else None for each in picks for key in ("feature", "score"))]
        for rank, picks in enumerate(zip_longest(*(each[:most] for each in rankings.values())), 1)
    ]
    note = "; ".join(f"{name.upper()}: {method_title(name)}" for name in rankings) + "."
    return Table("rankings", "Features, best first", columns, rows, note)


def selection_table(picks: list[dict[str, Any]], method: str, title: str, note: str = "") -> Table:
    rows: list[list[Cell]] = [
        [n, each["feature"], each["score"]] for n, each in enumerate(picks, 1)
    ]
    score = _SEARCH_SCORE.capitalize() if _is_search(method) else "Score"
    return Table("selected", title, ["Pick", "Feature", score], rows, note)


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
            "chosen" if size == curve["chosen"] else "",
        ]
        for size, score, error in zip(curve["sizes"], curve["scores"], curve["errors"], strict=True)
    ]
    verdict = "The fewest features within one standard error of the best score are chosen."
    verdict = verdict if curve["beats_chance"] else "No subset beats it."
    note = f"Chance scores {curve['chance']:.4f}. {verdict}"
    columns = ["Features", "Inner score (not a test)", "Standard error", "", ""]
    return Table("sizes", "The curve that set the number of features", columns, rows, note)


def summary_table(result: Scores) -> Table:
    title = (
        f"{result['target']} by {classifier_title(result['classifier'])}"
        if result.get("classifier")
        else result["target"]
    )
    if result.get("select"):
        title += f", with {result['select']} selection fitted on the training rows"
    rows, note = [[*headline(result), result["n"]]], untested_of(result)
    if tuned := Counter(
        ", ".join(f"{k}={v}" for k, v in x.items()) for x in result.get("tuned", ())
    ):
        chosen = (f"{text} ({count(times, 'fold')})" for text, times in tuned.most_common())
        note = f"{note} Tuned on the training rows: {'; '.join(chosen)}.".strip()
    return Table(
        "accuracy",
        f"{title}: {result['validation']}",
        [*headline_columns(result), "Examples"],
        rows,
        note,
        setup=Setup.of(result),
    )


def class_table(name: str, title: str, scores: Scores, setup: Setup | None = None) -> Table:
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
    return Table(name, title, columns, rows, setup=setup)


def set_tables(result: Scores) -> list[Table]:
    """Of recordings that each hold a set of instruments."""
    tables = []
    for level, scores in (("instrument", result), ("family", result["family"])):
        total = scores | {"n": sum(each["n"] for each in scores[f"per_{level}"].values())}
        rows: list[list[Cell]] = [
            [name, each["n"], *(TwoDecimals(each[key]) for key in ("precision", "recall", "f1"))]
            for name, each in [*scores[f"per_{level}"].items(), ("all (micro)", total)]
        ]
        columns = [level.capitalize(), "Recordings", "Precision", "Recall", "F1"]
        tables.append(Table(f"by_{level}", f"By {level}", columns, rows))
    return tables


def confusion_table(name: str, scores: Scores, setup: Setup) -> Table:
    classes, counts = scores["confusion"]["classes"], scores["confusion"]["counts"]
    rows = [[each, *row] for each, row in zip(classes, counts, strict=True)]
    columns = ["True \\ predicted", *classes]
    return Table(name, "Confusion matrix", columns, rows, folded=True, setup=setup)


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
        [name, _n_features(each, result["folds"]), *headline(each), *by_class(each, classes)]
        for name, each in sets.items()
    ]
    title = (
        f"{result['target']} by {classifier_title(result['classifier'])}: {result['validation']}"
    )
    columns = ["Set", "Features", *headline_columns(first), *classes]
    tables = [Table("sets", title, columns, rows, untested_of(result))]
    if tests := result["paired_tests"]:
        rows = [[each["set"], *paired_cells(each, measured)] for each in tests]
        title, columns = f"Against {tests[0]['against']}", ["Set", *paired_columns(tests[0])]
        tables.append(Table("paired_tests", title, columns, rows, paired_note(tests[0], measured)))
    return tables


def _n_features(scores: Scores, n_folds: int) -> int:
    """A set's size or, if it was selected in each fold, its mean size."""
    if "times_selected" not in scores:
        return len(scores["features"])
    return round(sum(scores["times_selected"].values()) / n_folds)
