"""The sections that the full study adds."""

from typing import Any

from ...evaluation.models.registry import PROJECTIONS
from ...selection.registry import METHODS
from ...util.wording import count, with_article
from ..figures import confusion_plot, redundancy_plot, residual_plot, view_plot
from ..items import (
    ALL_ROWS,
    OPTIMISTIC_TEST,
    Cell,
    Item,
    Percent,
    Points,
    Results,
    Section,
    Setup,
    Table,
    show,
)
from ..meanings import meanings_of, with_meanings
from ..result_sections import curves_section, plane_section
from ..score_tables import (
    class_table,
    headline,
    headline_columns,
    interval,
    main_score,
    paired_cells,
    paired_columns,
    paired_note,
    untested_of,
)
from .terms import is_measured
from .upgrade import StudyTest

_REPRESENTATIONS = {"all": "All features", "sfs": "Forward search"} | {
    name: entry.title for name, entry in PROJECTIONS.items()
}


def full_sections(results: Results) -> list[Section | None]:
    full = results["full"]
    if is_measured(results):
        return [
            curves_section(full["curves"]),
            _features(full),
            _front_ends(full["front_ends"], results),
        ]
    return [
        _instruments(full["instruments"]),
        _recommended(results),
        curves_section(full["curves"]),
        plane_section(full["plane"]),
        _features(full),
        _projections(full),
        _front_ends(full["front_ends"], results),
    ]


def _instruments(tests: list[StudyTest]) -> Section | None:
    if not tests:
        return None
    rows: list[list[Cell]] = []
    items: list[Item] = []
    for test in tests:
        setup, scores = (
            Setup("SVM", test.validation, is_optimistic=test is not tests[0]),
            test.overall,
        )
        rows.append([setup.split, *headline(scores)])
        if "confusion" in scores:
            plot = confusion_plot(f"{test.prefix}instrument_confusion", scores["confusion"], setup)
            table = class_table(f"{test.prefix}instruments", "Each instrument", scores, setup)
            table.folded = setup.is_optimistic
            items += [plot, table]
    columns, note = ["Test", *headline_columns(scores)], untested_of(tests[0].overall)
    summary = Table("instrument_accuracy", "SVM on all features", columns, rows, note)
    return Section("instruments", "Instruments", [], [summary, *items])


def _recommended(results: Results) -> Section:
    full = results["full"]
    chosen = full["recommended"]
    fewest, most = min(chosen["sizes_in_folds"]), max(chosen["sizes_in_folds"])
    spread = count(most, "feature")
    if fewest < most:
        spread = f"{fewest} to {spread}"
    text = (
        "This is the smallest subset from forward search whose inner score is within one standard "
        "error of the best. "
    )
    if group := chosen["group"]:
        text += f"The search scored each subset on {with_article(group)} that it had left out. "
    text += (
        f"Choosing that way inside each fold ({chosen['validation']}) "
        f"gave {spread}, and k-NN scored {chosen['accuracy']:.1%} "
        f"(95% interval {show(interval(chosen))})."
    )
    if chosen["all_features"] is not None:
        text += f" With all features it scored {chosen['all_features']:.1%}."
    rows: list[list[Cell]] = [[n, name] for n, name in enumerate(chosen["features"], 1)]
    subset = Table(
        "recommended", count(len(rows), "feature"), ["Pick", "Feature"], rows, setup=ALL_ROWS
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
        setup=Setup("k-NN", full["validation"]),
    )
    return Section("recommended", "A recommended subset", [text], [subset, selection_bias])


def _features(full: dict[str, Any]) -> Section | None:
    if not full["redundancy"]:
        return None
    plot = redundancy_plot(full["redundancy"])
    return Section("features", "Features that say the same", [], [plot]).with_setup(ALL_ROWS)


def _projections(full: dict[str, Any]) -> Section:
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
        setup=Setup("SVM and k-NN", full["validation"]),
    )
    views, labels = full["projections"]["methods"], full["projections"]["labels"]
    items: list[Item] = [table, residual_plot(views)] if views else [table]
    for name, view in views.items():
        for dimensions in (2, 3) if len(view["coordinates"][0]) > 2 else (2,):
            items.append(view_plot(name, view["coordinates"], labels, dimensions))
    text = "The pictures are fitted on the rows shown. LDA sees their labels, so it flatters."
    return Section("projections", "Projections and sparse codes", [text], items).with_setup(
        ALL_ROWS
    )


def _front_ends(sets: dict[str, Any], results: Results) -> Section | None:
    if not sets:
        return None
    rows = [[name, each["n_features"], *headline(each["main"])] for name, each in sets.items()]
    columns, note = ["Set", "Features", *headline_columns(results["overall"])], ""
    if all("random" in each for each in sets.values()):
        for row, each in zip(rows, sets.values(), strict=True):
            row.append(main_score(each["random"]))
        columns.append("Under random folds")
        note = f"Random folds are {OPTIMISTIC_TEST}."
    setup = results["tests"][0].setup("SVM")
    table = Table("front_ends", "All the features of each set", columns, rows, note, setup=setup)
    text = "The same notes and folds. auditory44 differs in Centroid, Bandwidth and Flux."
    return Section("front-ends", "Other feature sets", [text], [table])
