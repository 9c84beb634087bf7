"""The sections that the full study adds."""

from typing import Any

from ..common.wording import count, one
from ..models.registry import PROJECTIONS
from ..selection.registry import METHODS
from .feature_sections import with_meanings
from .feature_words import meanings_of
from .figures.maps import confusion_plot, redundancy_plot
from .figures.sound import spectrogram_plot
from .figures.views import residual_plot, view_plot
from .items import Cell, Clip, Item, Percent, Points, Section, Table
from .result_sections import curves_section, plane_section
from .score_tables import (
    HEADLINE,
    PAIRED,
    PAIRED_NOTE,
    class_table,
    headline,
    interval,
    paired_cells,
)

Results = dict[str, Any]

_REPRESENTATIONS = {"all": "All features", "sfs": "Forward search"} | {
    name: entry.title for name, entry in PROJECTIONS.items()
}


def full_sections(results: Results) -> list[Section | None]:
    full = results["full"]
    return [
        _instruments(full["instruments"]),
        _mistakes(full["mistakes"]),
        _recommended(results),
        curves_section(full["curves"]),
        plane_section(full["plane"]),
        _features(full),
        _projections(full),
        _front_ends(full["front_ends"], results["validation"]),
    ]


def _instruments(scores: dict[str, Any] | None) -> Section | None:
    if not scores:
        return None
    rows = [[scores["validation"], *headline(scores)]]
    if scores["left_out"]:
        rows.append(["sources left out", *headline(scores["left_out"])])
    items: list[Item] = [
        Table("instrument_accuracy", "SVM on all features", ["Test", *HEADLINE], rows),
        confusion_plot(
            "instrument_confusion", f"Under {scores['validation']}.", scores["confusion"]
        ),
        class_table("instruments", f"Each instrument: {scores['validation']}", scores),
    ]
    return Section("instruments", "Instruments", [], items)


def _mistakes(mistakes: list[dict[str, Any]]) -> Section | None:
    if not mistakes:
        return None
    rows: list[list[Cell]] = [
        [
            each["name"],
            each["label"],
            each["predicted"],
            f"{each['votes']} of {each['classifiers']}",
        ]
        for each in mistakes
    ]
    columns = ["Example", "Label", "Taken for", "Classifiers"]
    items: list[Item] = [Table("mistakes", "Most agreed on", columns, rows)]
    for number, each in enumerate(mistakes, 1):
        if "spectrogram" in each:
            caption = f"{each['name']}: {each['label']}, taken for {each['predicted']}."
            plot = spectrogram_plot(f"mistake_{number}", caption, each["spectrogram"])
            items.append(Clip(plot, each.get("clip")))
    text = "When most classifiers give the same wrong answer, check the label before the features."
    return Section("mistakes", "The worst mistakes", [text], items)


def _recommended(results: Results) -> Section:
    full = results["full"]
    chosen = full["recommended"]
    fewest, most = min(chosen["sizes_in_folds"]), max(chosen["sizes_in_folds"])
    spread = f"{fewest} to " * (fewest < most) + count(most, "feature")
    text = (
        "This is the smallest subset from forward search whose inner score is within one standard "
        "error of the best. "
    )
    if group := chosen.get("group"):
        text += f"The search scored each subset on {one(group)} that it had left out. "
    text += (
        f"Choosing that way inside each fold ({chosen.get('validation', results['validation'])}) "
        f"gave {spread}, and k-NN scored {chosen['accuracy']:.1%} "
        f"(95% interval {interval(chosen)})."
    )
    if "all_features" in chosen:
        text += f" With all features it scored {chosen['all_features']:.1%}."
    rows: list[list[Cell]] = [[n, name] for n, name in enumerate(chosen["features"], 1)]
    subset = Table("recommended", count(len(rows), "feature"), ["Pick", "Feature"], rows)
    subset = with_meanings(subset, meanings_of(results))
    rows = [
        [
            f"{METHODS[name].title}, {each['n_features']}",
            Percent(each["inside"]),
            Percent(each["first"]),
            Points(each["first"] - each["inside"]),
        ]
        for name, each in full["selecting_first"].items()
    ]
    selection_bias = Table(
        "selecting_first",
        "Selecting inside the folds, and selecting first",
        ["Method", "Inside the folds (fair)", "Selected first (flattering)", "Difference"],
        rows,
        f"Under {results['validation']}. Selecting first lets the test rows help to choose. Do not "
        "report that figure.",
    )
    return Section("recommended", "A recommended subset", [text], [subset, selection_bias])


def _features(full: dict[str, Any]) -> Section | None:
    if not full["redundancy"]:
        return None
    return Section(
        "features", "Features that say the same", [], [redundancy_plot(full["redundancy"])]
    )


def _projections(full: dict[str, Any]) -> Section:
    rows = [
        [
            _REPRESENTATIONS[name],
            each["dimensions"],
            Percent(each["svm"]["accuracy"]),
            Percent(each["knn"]["accuracy"]),
            *(paired_cells(each["against_selected"]) if name != "sfs" else [None] * 3),
        ]
        for name, each in full["representations"].items()
    ]
    table = Table(
        "representations",
        "Projected, coded or selected, each fitted inside the folds",
        ["Representation", "Dimensions", "SVM", "k-NN", *PAIRED],
        rows,
        f"The test is of k-NN, against forward search. {PAIRED_NOTE}",
    )
    views, labels = full["projections"]["methods"], full["projections"]["labels"]
    items: list[Item] = [table, residual_plot(views)] if views else [table]
    for name, view in views.items():
        for dimensions in (2, 3) if len(view["coordinates"][0]) > 2 else (2,):
            items.append(view_plot(name, view["coordinates"], labels, dimensions))
    text = "The pictures are fitted on the rows shown. LDA sees their labels, so it flatters."
    return Section("projections", "Projections and sparse codes", [text], items)


def _front_ends(sets: dict[str, Any], validation: str) -> Section | None:
    if not sets:
        return None
    has_sources = all("left_out" in each for each in sets.values())
    rows = [
        [name, each["n_features"], *headline(each["main"])]
        + (headline(each["left_out"])[::2] if has_sources else [])
        for name, each in sets.items()
    ]
    columns = ["Set", "Features", *HEADLINE]
    if has_sources:
        columns += ["Source left out", "Left out, balanced"]
    text = "The same notes and folds. auditory44 differs in Centroid, Bandwidth and Flux."
    table = Table("front_ends", f"SVM on all features: {validation}", columns, rows)
    return Section("front-ends", "Other feature sets", [text], [table])
