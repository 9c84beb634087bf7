"""Tables of rankings, scores and comparisons, which commands and the study share."""

from collections import Counter
from itertools import zip_longest
from typing import Any

from ..evaluation.models.registry import classifier_title
from ..selection.registry import METHODS
from ..util.wording import count, untested_note
from .items import (
    Cell,
    Interval,
    Percent,
    Points,
    PValue,
    Setup,
    Table,
    ThreeDecimals,
    TwoDecimals,
    show,
)

Scores = dict[str, Any]

MOST_CLASS_COLUMNS = 8
_BAR = 24  # characters
_PAIRED_TEST = (
    "Differences are in points. p is from the corrected resampled t-test on the same folds"
)
_HOLM = "Holm's p allows for the number of tests, and is the one to report; the intervals do not."
_SEARCH_SCORE = "search score (not an accuracy on new data)"


def main_score(scores: Scores) -> float:
    """The accuracy; or R squared for a measured target, and the micro F1 for several labels."""
    if "accuracy" in scores:
        return Percent(scores["accuracy"])
    return ThreeDecimals(scores["r2" if "r2" in scores else "f1"])


def interval(scores: Scores, measured: bool = False) -> Interval | None:
    kind = ThreeDecimals if measured or "accuracy" not in scores else Percent
    return Interval(*map(kind, scores["interval"])) if scores["interval"] else None


def in_words(scores: Scores) -> str:
    """The main score, as a sentence gives it."""
    what = "" if "accuracy" in scores else f"an {headline_columns(scores)[0]} of "
    return what + show(main_score(scores))


def interval_in_words(scores: Scores) -> str:
    ends = interval(scores)
    return f"95% interval {show(ends.low)} to {show(ends.high)}" if ends else "no interval"


def method_title(name: str) -> str:
    return METHODS[name].title if name in METHODS else name


def headline(scores: Scores) -> list[Cell]:
    """The main score and its interval; then balanced accuracy, or the errors."""
    if "f1" in scores:
        means = (ThreeDecimals(scores[key]) for key in ("macro_f1", "mean_average_precision"))
        return [main_score(scores), interval(scores), *means]
    if "r2" in scores:
        return [main_score(scores), interval(scores), scores["mae"], scores["rmse"]]
    return [main_score(scores), interval(scores), Percent(scores["balanced_accuracy"])]


def headline_columns(scores: Scores) -> list[str]:
    if "f1" in scores:
        return ["F1", "95% interval", "Macro F1", "Mean average precision"]
    if "r2" in scores:
        return ["R²", "95% interval", "Mean absolute error", "Root mean square error"]
    return ["Accuracy", "95% interval", "Balanced"]


def paired_cells(test: dict[str, Any], measured: bool = False) -> list[Cell]:
    kind = ThreeDecimals if measured else Points
    ends = Interval(*map(kind, test["interval"]))
    p_values = [PValue(test[key]) for key in ("p_value", "p_adjusted") if key in test]
    return [kind(test["difference"]), ends, *p_values]


def paired_columns(test: dict[str, Any]) -> list[str]:
    """Holm's p is there if the tests were corrected for their number."""
    return ["Difference", "Its 95% interval", "p", *(["Holm's p"] if "p_adjusted" in test else [])]


def paired_note(test: dict[str, Any], measure: str = "Accuracy") -> str:
    note = (
        _PAIRED_TEST
        if measure == "Accuracy"
        else _PAIRED_TEST.replace("in points", f"of {measure}")
    )
    if "p_adjusted" in test:
        return f"{note}. {_HOLM}"
    return f"{note}, with no allowance for making several comparisons."


def _is_search(method: str) -> bool:
    return method in METHODS and METHODS[method].kind == "search"


def untested_of(result: Scores) -> str:
    """The sentence that names any classes without a figure."""
    return untested_note(result["untested"], result["group"]) if result.get("untested") else ""


def ranking_table(rankings: dict[str, list[dict[str, Any]]]) -> Table:
    columns = ["Rank"]
    for name in rankings:
        columns += [
            name.upper(),
            f"{name.upper()} {_SEARCH_SCORE if _is_search(name) else 'score'}",
        ]
    rows: list[list[Cell]] = [
        [rank, *(each[key] if each else None for each in picks for key in ("feature", "score"))]
        for rank, picks in enumerate(zip_longest(*rankings.values()), 1)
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
    if "f1_of_listing_all" in result:
        always = result["f1_of_listing_all"]
        note = f"Always listing every label would score {always:.3f}. {note}".strip()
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


def label_table(scores: Scores, title: str = "By label") -> Table:
    rows: list[list[Cell]] = [
        [
            name,
            each["n"],
            *(TwoDecimals(each[key]) for key in ("precision", "recall", "f1")),
            each["false_alarms"],
            Percent(each["false_alarm_rate"]),
        ]
        for name, each in scores["per_label"].items()
    ]
    columns = [
        "Label",
        "Seconds" if "always" in scores else "Examples",
        "Precision",
        "Recall",
        "F1",
        "False alarms",
        "Their rate",
    ]
    note = "A false alarm lists a label that is absent. The rate is of the examples without it."
    return Table("labels", title, columns, rows, note)


def timeline_table(result: Scores) -> Table:
    rows: list[list[Cell]] = [
        [name, *(TwoDecimals(each[key]) for key in ("precision", "recall", "f1"))]
        for name, each in (("The model", result), ("Everything always plays", result["always"]))
    ]
    note = "The second row is told which labels each file has, and lists them throughout."
    title = f"The timelines, over {count(result['n'], 'second')}"
    return Table("timeline", title, ["Answer", "Precision", "Recall", "F1"], rows, note)


def set_tables(result: Scores) -> list[Table]:
    """Of recordings that each hold a set of instruments."""
    tables = []
    for level, scores in (("instrument", result), ("family", result["family"])):
        total = scores | {"n": sum(each["n"] for each in scores[f"per_{level}"].values())}
        rows: list[list[Cell]] = [
            [name, each["n"], *(TwoDecimals(each[key]) for key in ("precision", "recall", "f1"))]
            for name, each in [*scores[f"per_{level}"].items(), ("all (micro)", total)]
        ]
        columns = [
            level.capitalize(),
            "Seconds" if "always" in result else "Recordings",
            "Precision",
            "Recall",
            "F1",
        ]
        tables.append(Table(f"by_{level}", f"By {level}", columns, rows))
    return tables


def confusion_table(name: str, scores: Scores, setup: Setup) -> Table:
    classes, counts = scores["confusion"]["classes"], scores["confusion"]["counts"]
    rows = [[each, *row] for each, row in zip(classes, counts, strict=True)]
    columns = ["True \\ predicted", *classes]
    return Table(name, "Confusion matrix", columns, rows, folded=True, setup=setup)


def group_table(scores: Scores) -> Table:
    groups, title = scores["per_group"], f"By {scores['group']}"
    if "accuracy" not in scores:
        measures = [[name, each["n"], *headline(each)] for name, each in groups.items()]
        for row in measures:
            row[2] = row[2] if row[3] else None  # a target that does not vary has no R²
        columns = [scores["group"], "Examples", *headline_columns(scores)]
        return Table("left_out_sources", title, columns, measures)
    classes = list(scores["per_class"]) if len(scores["per_class"]) <= MOST_CLASS_COLUMNS else []
    rows = [
        [name, each["n"], Percent(each["accuracy"]), *by_class(each, classes)]
        for name, each in groups.items()
    ]
    columns = [scores["group"], "Examples", "Accuracy", *classes]
    return Table("left_out_sources", title, columns, rows)


def by_class(scores: Scores, classes: list[str]) -> list[Cell]:
    return [Percent(scores["per_class"][c]) if c in scores["per_class"] else None for c in classes]
