"""The layout of each result that is smaller than a study."""

from typing import Any

from ..evaluation.models.registry import classifier_title
from ..features.catalogue import FEATURES
from ..selection.registry import METHODS
from .figures import (
    confusion_plot,
    curve_plot,
    envelope_plot,
    nerve_plot,
    plane_plot,
    spectrogram_plot,
    stability_plot,
)
from .items import Cell, Clip, Item, Percent, Section, Setup, Table, ThreeDecimals, TwoDecimals
from .score_tables import (
    class_table,
    group_table,
    interval,
    label_table,
    method_title,
    set_tables,
    summary_table,
    timeline_table,
)

_MOST_GROUPS = 30

_LINES_PER_PLOT = 8
_KINDS = {
    "ranker": "Rankers",
    "criterion": "Information criteria",
    "search": "Subset searches",
    "own": "Your own",
}


def evaluation_sections(result: dict[str, Any]) -> list[Section]:
    items: list[Item] = [timeline_table(result)] if "always" in result else []
    if "per_instrument" in result:
        items += set_tables(result)
    elif not items:
        items.append(summary_table(result))
    if "per_label" in result:
        items.append(label_table(result))
    if "confusion" in result:
        items.append(class_table("classes", "By class", result))
    if 1 < len(result.get("per_group", ())) <= _MOST_GROUPS:
        items.append(group_table(result))
    if "confusion" in result:
        items.append(confusion_plot("confusion", result["confusion"], Setup.of(result)))
    return [Section("evaluation", "", items=items).with_setup(Setup.of(result))]


def note_sections(note: dict[str, Any]) -> list[Section]:
    rows: list[list[Cell]] = [
        [name, value, FEATURES[name].unit, FEATURES[name].meaning]
        for name, value in note["features"].items()
    ]
    pitch = (
        f"its pitch is {note['pitch_hz']:.1f} Hz" if note["pitch_hz"] else "it has no clear pitch"
    )
    items: list[Item] = [
        Clip(spectrogram_plot("spectrogram", "The spectrogram.", note), note["clip"]),
        envelope_plot(note),
        nerve_plot(note),
        Table("features", "The 44 features", ["Feature", "Value", "Unit", "Meaning"], rows),
    ]
    return [
        Section("note", "", [f"Trimmed, it lasts {note['seconds']:.2f} s, and {pitch}."], items)
    ]


def curves_section(curves: dict[str, Any]) -> Section:
    methods = curves["methods"]
    panels = {"Selection methods": list(methods)}
    if len(methods) > _LINES_PER_PLOT:
        kinds = {name: METHODS[name].kind if name in METHODS else "own" for name in methods}
        panels = {text: [m for m in methods if kinds[m] == kind] for kind, text in _KINDS.items()}
    items: list[Item] = []
    for title, names in panels.items():
        parts = -(-len(names) // _LINES_PER_PLOT)
        for part in range(parts):
            shown = names[part * len(names) // parts : (part + 1) * len(names) // parts]
            caption = f"{title}, {part + 1} of {parts}." if parts > 1 else f"{title}."
            items.append(curve_plot(f"curves_{len(items) + 1}", caption, curves, shown))
    text = (
        f"{classifier_title(curves['classifier'])} under {curves['validation']}, with each method "
        "run again in every fold. A single point is a method that picks its own size, or one that "
        "would need a new search for every size. A curve ends early where its method finds nothing "
        "to add. The best of many curves is partly luck."
    )
    items += [_method_table(curves), stability_plot(curves), _curve_table(curves)]
    return Section("methods", "Selection methods", [text], items).with_setup(Setup.of(curves))


def plane_section(plane: dict[str, Any]) -> Section:
    text = (
        "Brown's criterion scores a feature by its relevance, less beta times its redundancy with "
        "those already picked, plus gamma times their synergy. Named criteria are points of this "
        f"plane. Each cell is {classifier_title(plane['classifier'])} under {plane['validation']}."
    )
    rows: list[list[Cell]] = [
        [name, TwoDecimals(each["beta"]), TwoDecimals(each["gamma"]), Percent(each["accuracy"])]
        for name, each in plane["named"].items()
    ]
    named = Table(
        "named_criteria", "The named criteria", ["Criterion", "Beta", "Gamma", "Accuracy"], rows
    )
    weights = [f"{weight:.1f}" for weight in plane["weights"]]
    rows = [[g, *map(Percent, row)] for g, row in zip(weights, plane["accuracy"], strict=True)]
    grid = Table("beta_gamma_plane", "Every cell", ["Gamma \\ beta", *weights], rows, folded=True)
    items: list[Item] = [plane_plot(plane), named, grid]
    return Section("plane", "The beta-gamma plane", [text], items).with_setup(Setup.of(plane))


def _measure(curves: dict[str, Any]) -> tuple[type[float], str]:
    return (ThreeDecimals, "R²") if curves["task"] == "regression" else (Percent, "Accuracy")


def _method_table(curves: dict[str, Any]) -> Table:
    cell, measure = _measure(curves)
    rows: list[list[Cell]] = []
    for name, curve in curves["methods"].items():
        at = curve["reference"]
        size = round(at["size"])
        rows.append(
            [
                name,
                method_title(name),
                size,
                cell(at["accuracy"]),
                interval(at, curves["task"] == "regression"),
                at["stability"],
            ]
        )
    note = (
        "Stability (Nogueira, Sechidis and Brown) is 1 if every fold picks the same features, and "
        "0 if they agree no more than by chance. Folds share most of their rows, which raises it."
    )
    columns = ["Method", "Name", "Features", measure, "95% interval", "Stability"]
    return Table("methods", f"{measure} and stability", columns, rows, note)


def _curve_table(curves: dict[str, Any]) -> Table:
    cell, measure = _measure(curves)
    lines = {name: each for name, each in curves["methods"].items() if len(each["sizes"]) > 1}
    sizes = [str(size) for size in curves["sizes"]]
    rows: list[list[Cell]] = [[name, *map(cell, each["accuracy"])] for name, each in lines.items()]
    return Table(
        "curves", f"{measure} by number of features", ["Method", *sizes], rows, folded=True
    )
