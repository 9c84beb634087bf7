"""The sections that the full study adds."""

from typing import Any

from ..evaluation.models.registry import PROJECTIONS
from ..selection.registry import METHODS
from ..util.wording import count, one
from .basis import ALL_ROWS, FLATTERING, Basis, tests_of
from .feature_sections import with_meanings
from .feature_words import meanings_of
from .figures.maps import confusion_plot, redundancy_plot
from .figures.views import residual_plot, view_plot
from .items import Cell, Item, Percent, Points, Section, Table, show
from .result_sections import curves_section, plane_section
from .score_tables import (
    HEADLINE,
    class_table,
    headline,
    interval,
    paired_cells,
    paired_columns,
    paired_note,
    untested_of,
)

Results = dict[str, Any]

_REPRESENTATIONS = {"all": "All features", "sfs": "Forward search"} | {
    name: entry.title for name, entry in PROJECTIONS.items()
}


def full_sections(results: Results) -> list[Section | None]:
    full = results["full"]
    validation = full.get("validation", results["validation"])
    return [
        _instruments(full["instruments"], results),
        _recommended(results, validation),
        curves_section(full["curves"]),
        plane_section(full["plane"]),
        _features(full),
        _projections(full, validation),
        _front_ends(full["front_ends"], results),
    ]


def _instruments(scores: dict[str, Any] | None, results: Results) -> Section | None:
    if not scores:
        return None
    lead, random, prefixes = scores, scores.get("random"), ("", "random_")
    if scores.get("left_out"):  # an older study, in which random folds came first
        random, prefixes = scores, ("left_out_", "")
        lead = scores["left_out"] | {"validation": results["left_out"]["validation"]}
    tests = [(Basis("SVM", lead["validation"]), lead)]
    if random:
        tests.append((Basis("SVM", random["validation"], flatters=True), random))
    rows = [[basis.split, *headline(each)] for basis, each in tests]
    columns, note = ["Test", *HEADLINE], untested_of(lead)
    items: list[Item] = [Table("instrument_accuracy", "SVM on all features", columns, rows, note)]
    for prefix, (basis, each) in zip(prefixes, tests, strict=False):
        if "confusion" in each:
            table = class_table(f"{prefix}instruments", "Each instrument", each, basis)
            table.folded = basis.flatters
            items += [
                confusion_plot(f"{prefix}instrument_confusion", each["confusion"], basis),
                table,
            ]
    return Section("instruments", "Instruments", [], items)


def _recommended(results: Results, validation: str) -> Section:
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
        f"(95% interval {show(interval(chosen))})."
    )
    if "all_features" in chosen:
        text += f" With all features it scored {chosen['all_features']:.1%}."
    rows: list[list[Cell]] = [[n, name] for n, name in enumerate(chosen["features"], 1)]
    subset = Table(
        "recommended", count(len(rows), "feature"), ["Pick", "Feature"], rows, basis=ALL_ROWS
    )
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
        ["Method", "Inside the folds", "Selected first (flattering)", "Difference"],
        rows,
        "Selecting first lets the test rows help to choose. Do not report that figure.",
        basis=Basis("k-NN", validation),
    )
    return Section("recommended", "A recommended subset", [text], [subset, selection_bias])


def _features(full: dict[str, Any]) -> Section | None:
    if not full["redundancy"]:
        return None
    plot = redundancy_plot(full["redundancy"])
    return Section("features", "Features that say the same", [], [plot]).based_on(ALL_ROWS)


def _projections(full: dict[str, Any], validation: str) -> Section:
    any_test = full["representations"]["all"]["against_selected"]
    paired = paired_columns(any_test)
    rows = [
        [
            _REPRESENTATIONS[name],
            each["dimensions"],
            Percent(each["svm"]["accuracy"]),
            Percent(each["knn"]["accuracy"]),
            *(paired_cells(each["against_selected"]) if name != "sfs" else [None] * len(paired)),
        ]
        for name, each in full["representations"].items()
    ]
    table = Table(
        "representations",
        "Projected, coded or selected, each fitted inside the folds",
        ["Representation", "Dimensions", "SVM", "k-NN", *paired],
        rows,
        f"The test is of k-NN, against forward search. {paired_note(any_test)}",
        basis=Basis("SVM and k-NN", validation),
    )
    views, labels = full["projections"]["methods"], full["projections"]["labels"]
    items: list[Item] = [table, residual_plot(views)] if views else [table]
    for name, view in views.items():
        for dimensions in (2, 3) if len(view["coordinates"][0]) > 2 else (2,):
            items.append(view_plot(name, view["coordinates"], labels, dimensions))
    text = "The pictures are fitted on the rows shown. LDA sees their labels, so it flatters."
    return Section("projections", "Projections and sparse codes", [text], items).based_on(ALL_ROWS)


def _front_ends(sets: dict[str, Any], results: Results) -> Section | None:
    if not sets:
        return None
    is_older = all("left_out" in each for each in sets.values())  # random folds came first
    lead, random = ("left_out", "main") if is_older else ("main", "random")
    has_both = all(random in each for each in sets.values())
    rows = [
        [name, each["n_features"], *headline(each[lead])]
        + ([Percent(each[random]["accuracy"])] if has_both else [])
        for name, each in sets.items()
    ]
    columns = ["Set", "Features", *HEADLINE, *["Under random folds"] * has_both]
    note = f"Random folds are {FLATTERING}." * has_both
    basis = tests_of(results)[0].basis("SVM")
    table = Table("front_ends", "All the features of each set", columns, rows, note, basis=basis)
    text = "The same notes and folds. auditory44 differs in Centroid, Bandwidth and Flux."
    return Section("front-ends", "Other feature sets", [text], [table])
