"""The figures of a report. Each `..._plot` function returns a `Plot`, which draws on demand."""

import base64
import textwrap
from collections.abc import Iterable
from typing import Any

import numpy as np

from ..evaluation.models.registry import PROJECTIONS
from ..util.wording import printable
from .items import NARROW, OPTIMISTIC_TEST, Plot, Setup
from .score_tables import headline_columns, main_score

# Blue dots are only ever a test on new data, and orange squares only random folds.
_TESTS = ({"color": "#0072B2", "marker": "o"}, {"color": "#E69F00", "marker": "s"})
_TEST_SHADES = ("Blues", "Oranges")
# Classes and methods: from Paul Tol's muted palette. Markers have another cycle, so 56 differ.
_COLOURS = ("#332288", "#CC6677", "#117733", "#AA4499", "#999933", "#44AA99", "#000000")
_MARKERS = "^DvPX*<>"
GREY = "#6b6b6b"

_LONGEST_LABEL = 26
_BAR_COLOUR = "#a9b4bd"
_LETTERS_AN_INCH = 15  # at 8 points
# A hatching lies over the colour, and survives grey print.
_BAR_STYLES: dict[str, dict[str, Any]] = {
    "leads": {"color": "#4d4d4d"},
    "pitch": {"fill": False, "hatch": "/////", "edgecolor": "#e8112d"},
    "length": {"fill": False, "hatch": "....", "edgecolor": "#00b159"},
}
_MOST_ON_A_PHONE = 10  # rows of a grid
_MOST_NAMED = 50
_MOST_NUMBERED = 22
_MOST_FEATURES = 24
_MOST_CLASSES = 30
_TICKS_HZ = (50, 100, 200, 500, 1_000, 2_000, 5_000, 10_000)


def mark(number: int) -> dict[str, str]:
    """The colour and marker of the nth series."""
    return {"color": _COLOURS[number % len(_COLOURS)], "marker": _MARKERS[number % len(_MARKERS)]}


def mark_of(setup: Setup) -> dict[str, str]:
    return _TESTS[setup.is_random]


def shades_of(setup: Setup) -> str:
    return _TEST_SHADES[setup.is_random]


def label(text: object, longest: int = _LONGEST_LABEL) -> str:
    """Text that fits beside an axis, shortened in the middle if it must be."""
    shown = printable(text)
    half = longest // 2
    return shown if len(shown) <= longest else f"{shown[:half]}…{shown[1 - half :]}"


def is_narrow(figure: Any) -> bool:
    return figure.get_figwidth() <= NARROW


def _row_labels(figure: Any, names: Iterable[str]) -> list[str]:
    """Two lines each, where one would leave no room for the plot."""
    return [textwrap.fill(label(name, 32), 18 if is_narrow(figure) else 32) for name in names]


def as_percent(axis: Any) -> None:
    axis.set_major_formatter(lambda share, _: f"{100 * share:.4g}%")


def ranking_plot(
    name: str,
    caption: str,
    picks: list[dict[str, Any]],
    meanings: dict[str, str],
    kinds: dict[str, tuple[str, list[str]]],
) -> Plot:
    """`kinds` has the legend's text and the features for any of "leads", "pitch" and "length"."""
    features = [each["feature"] for each in picks]

    def draw(figure: Any) -> None:
        axes, longest = figure.subplots(), int(_LETTERS_AN_INCH * figure.get_figwidth())
        scores = [each["score"] for each in picks]
        axes.barh(range(len(picks)), scores, 0.36, color=_BAR_COLOUR)
        for kind, (title, members) in kinds.items():
            if rows := [n for n, feature in enumerate(features) if feature in members]:
                style = _BAR_STYLES[kind] | {"linewidth": 0, "label": label(title, 40)}
                axes.barh(rows, [scores[n] for n in rows], 0.36, **style)
        for row, feature in enumerate(features):
            words = label(feature, 40)
            if meaning := meanings.get(feature):
                is_long = len(words + meaning) > longest
                words += f" · {meaning.partition(':')[0] if is_long else meaning}"
            words = textwrap.shorten(words, longest + 3, placeholder="…")
            axes.text(0, row - 0.24, words, size=8, va="bottom", in_layout=False)
        axes.set(xlabel="Information gain (bits)", yticks=[], ylim=(len(picks) - 0.6, -0.8))
        axes.set_xlim(0, 1.02 * max(scores) or 1)
        axes.spines["left"].set_visible(False)
        if axes.get_legend_handles_labels()[0]:
            columns = 2 if is_narrow(figure) else 3
            figure.legend(loc="outside lower center", ncols=columns, fontsize=8, columnspacing=1)

    return Plot(name, caption, draw, (5.0, 0.9 + 0.32 * len(picks)))


def interval_plot(name: str, caption: str, series: dict[Setup, dict[str, Any]]) -> Plot:
    """`series` has the scores by row title under each split, the leading one first."""
    lead, *others = series
    rows, first = list(series[lead]), next(iter(series[lead].values()))
    for other in others:
        lead = lead._replace(
            validation=f"{lead.validation}, beside {other.validation}", is_optimistic=True
        )

    def draw(figure: Any) -> None:
        axes = figure.subplots()
        for n, (setup, scores) in enumerate(series.items()):
            shift = 0.3 * (n - (len(series) - 1) / 2)
            places = [row + shift for row in range(len(rows))]
            lows, highs = np.array([x["interval"] or [np.nan] * 2 for x in scores.values()]).T
            axes.hlines(places, lows, highs, color=mark_of(setup)["color"], linewidth=1.2)
            values = list(map(main_score, scores.values()))
            title = label(setup.validation, 36) + (f" ({OPTIMISTIC_TEST})" if n else "")
            axes.plot(values, places, linestyle="", label=title, clip_on=False, **mark_of(setup))
        axes.set_yticks(range(len(rows)), _row_labels(figure, rows))
        axes.set(xlabel=headline_columns(first)[0], ylim=(len(rows) - 0.5, -0.5))
        # An interval of R² may reach far below 0, and would squeeze the scores together.
        lowest = min(main_score(x) for scores in series.values() for x in scores.values())
        floor = min(lowest, 0) - 0.5 if "r2" in first else 0
        axes.set_xlim(max(axes.get_xlim()[0], floor), min(axes.get_xlim()[1], 1))
        axes.grid(axis="x")
        if "accuracy" in first:
            as_percent(axes.xaxis)
        if len(series) > 1:
            columns = 1 if is_narrow(figure) else len(series)
            figure.legend(loc="outside lower center", ncols=columns, fontsize=8)

    height = 1.1 + 0.3 * len(rows)
    return Plot(name, caption, draw, (6.0, height), lead, narrow_height=height + 0.3)


def difference_plot(tests: list[dict[str, Any]], measure: str) -> Plot:
    """Each set's difference from the first, as `paired_tests` gives it."""
    scale, unit = (100, "Points of accuracy") if measure == "Accuracy" else (1, measure)
    first = tests[0]["against"]

    def draw(figure: Any) -> None:
        axes, places = figure.subplots(), range(len(tests))
        lows, highs = ([scale * test["interval"][end] for test in tests] for end in (0, 1))
        axes.axvline(0, color=GREY, linestyle="--", lw=1)
        axes.hlines(places, lows, highs, color=mark(0)["color"], linewidth=1.2)
        axes.plot([scale * test["difference"] for test in tests], places, linestyle="", **mark(0))
        axes.set_yticks(places, _row_labels(figure, (test["set"] for test in tests)))
        title = textwrap.fill(
            f"{unit}, against {label(first, 32)}", 28 if is_narrow(figure) else 70
        )
        axes.set(xlabel=title, ylim=(len(tests) - 0.5, -0.5))
        axes.grid(axis="x")

    caption = (
        f"Each set's score less that of {first}. A line is the 95% interval, and one that crosses "
        "0 shows no clear difference."
    )
    return Plot("differences", caption, draw, (6.0, 1.1 + 0.3 * len(tests)))


def curve_plot(name: str, caption: str, curves: dict[str, Any], methods: list[str]) -> Plot:
    """Lines for methods tried at many sizes, and points for those tried at one."""
    lowest = min(min(each["accuracy"]) for each in curves["methods"].values())

    def draw(figure: Any) -> None:
        axes = figure.subplots()
        for n, method in enumerate(methods):
            curve = curves["methods"][method]
            style = {"markersize": 4} if len(curve["sizes"]) > 1 else {"linestyle": ""}
            axes.plot(
                curve["sizes"], curve["accuracy"], lw=1, label=label(method), **mark(n), **style
            )
        everything = f"all {curves['n_features']}"
        axes.axhline(curves["all_features"], color=GREY, linestyle="--", lw=1, label=everything)
        if curves["task"] == "regression":
            axes.set(xlabel="Features", ylabel="R²")
        else:
            axes.set(xlabel="Features", ylabel="Accuracy", ylim=(max(lowest - 0.02, 0), 1.01))
            as_percent(axes.yaxis)
        axes.xaxis.get_major_locator().set_params(integer=True)
        axes.grid(axis="y")
        figure.legend(loc="outside lower center", ncols=3, fontsize=8, columnspacing=0.8)

    return Plot(name, caption, draw, (NARROW, 2.8 + 0.17 * (len(methods) // 3 + 1)))


def confusion_plot(name: str, confusion: dict[str, Any], setup: Setup) -> Plot:
    classes, counts = confusion["classes"], np.array(confusion["counts"])
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)

    def draw(figure: Any) -> None:
        axes = figure.subplots()
        _grid(axes, shares, classes, classes, shades_of(setup))
        axes.set(xlabel="Predicted", ylabel="True")
        if len(classes) <= _MOST_NUMBERED:
            for row, column in zip(*np.nonzero(counts), strict=True):
                colour = "white" if shares[row, column] > 0.55 else "black"
                size = 9 if len(classes) <= 10 else 7
                text = counts[row, column]
                axes.text(column, row, text, ha="center", va="center", color=colour, size=size)

    side = min(7.5, 2.9 + 0.25 * len(classes))
    caption = "Confusions. Colour is the share of the row."
    is_dense = len(classes) > _MOST_ON_A_PHONE
    return Plot(name, caption, draw, (side, side - 0.3), setup, NARROW - 0.3, is_dense)


def redundancy_plot(redundancy: dict[str, Any]) -> Plot:
    names = redundancy["features"]

    def draw(figure: Any) -> None:
        axes = figure.subplots()
        image = _grid(axes, np.array(redundancy["correlation"]), names, names, "cividis")
        figure.colorbar(image, shrink=0.6, label="Absolute Spearman correlation")

    caption = "Bright blocks are features that say the same thing; one of each block often serves."
    side = 4.4 + 0.07 * len(names)
    return Plot(
        "redundancy", caption, draw, (side + 0.8, side), None, 2.8, len(names) > _MOST_ON_A_PHONE
    )


def stability_plot(curves: dict[str, Any]) -> Plot:
    shares = {name: each["reference"]["share_of_folds"] for name, each in curves["methods"].items()}
    features = sorted({feature for each in shares.values() for feature in each})
    features.sort(key=lambda feature: -sum(each.get(feature, 0) for each in shares.values()))
    features = features[:_MOST_FEATURES]

    def draw(figure: Any) -> None:
        grid = np.array([[each.get(name, 0) for name in features] for each in shares.values()])
        image = _grid(figure.subplots(), grid, list(shares), features, "Greys")
        as_percent(figure.colorbar(image, shrink=0.5, label="Folds that selected it").ax.yaxis)

    caption = "How often each method picks the features that are picked most."
    return Plot("stability", caption, draw, (6.5, 1.5 + 0.15 * len(shares)), is_dense=True)


def plane_plot(plane: dict[str, Any]) -> Plot:
    def draw(figure: Any) -> None:
        axes = figure.subplots()
        mesh = axes.pcolormesh(
            plane["weights"], plane["weights"], plane["accuracy"], cmap="cividis"
        )
        as_percent(figure.colorbar(mesh, label="Accuracy").ax.yaxis)
        box = {"facecolor": "white", "edgecolor": "none", "pad": 1.2, "alpha": 0.9}
        for name, place in plane["named"].items():
            point = place["beta"], place["gamma"]
            axes.plot(*point, "o", color="white", markeredgecolor="black")
            left, is_first = point[0] > 0.5, name == "mim"
            offset = (-6 if left or is_first else 7, 14 if is_first else -3)
            title = "mRMR" if name == "mrmr" else name.upper()
            axes.annotate(
                title,
                point,
                offset,
                textcoords="offset points",
                ha="right" if left else "left",
                bbox=box,
                size=8,
            )
        axes.set(
            xlabel="β: weight of redundancy",
            ylabel="\N{GREEK SMALL LETTER GAMMA}: weight of synergy",
        )
        axes.set_aspect("equal")

    caption = (
        f"Accuracy with {plane['n_features']} features. mRMR and JMI lower their weights as they "
        "pick, and are marked where they end."
    )
    return Plot("beta_gamma_plane", caption, draw, (5.2, 4.1), narrow_height=2.8)


def _grid(axes: Any, values: np.ndarray, rows: list[str], columns: list[str], colours: str) -> Any:
    size, scale = 9 if max(values.shape) <= 14 else 7, {"cmap": colours, "vmin": 0, "vmax": 1}
    if max(values.shape) > _MOST_NAMED or not values.size:
        image = axes.imshow(values, aspect="auto", interpolation="none", **scale)
    else:
        edges = [np.arange(n + 1) - 0.5 for n in values.shape[::-1]]
        image = axes.pcolormesh(*edges, values, rasterized=True, **scale)
        axes.invert_yaxis()
        slant = {"rotation": 90} if len(columns) > 14 else {"rotation": 40, "ha": "right"}
        axes.set_xticks(range(len(columns)), [label(n, 20) for n in columns], size=size, **slant)
        axes.set_yticks(range(len(rows)), [label(n, 20) for n in rows], size=size)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    return image


def residual_plot(methods: dict[str, Any]) -> Plot:
    def draw(figure: Any) -> None:
        axes = figure.subplots()
        for n, (name, result) in enumerate(methods.items()):
            values = result["residual_variance"]
            sizes = range(1, len(values) + 1)
            axes.plot(sizes, values, lw=1, markersize=4, label=PROJECTIONS[name].title, **mark(n))
        axes.set(xlabel="Dimensions", ylabel="Residual variance", ylim=(0, None))
        axes.xaxis.get_major_locator().set_params(integer=True)
        axes.grid(axis="y")
        figure.legend(loc="outside lower center", ncols=3 if is_narrow(figure) else 5, fontsize=8)

    caption = (
        "1 - R² between the distances before and after the projection (for Isomap, distances "
        "along its graph). Where a curve flattens, more dimensions add little."
    )
    return Plot("residual_variance", caption, draw, (6.0, 3.4))


def view_plot(
    name: str, coordinates: list[list[float]], labels: list[str], dimensions: int
) -> Plot:
    points, classes = np.array(coordinates)[:, :dimensions], sorted(set(labels))
    if points.shape[1] == 1:  # spread a line out by class
        points = np.column_stack([points, [classes.index(each) for each in labels]])
    is_line = len(coordinates[0]) == 1
    legend_rows = -(-len(classes) // 3) if len(classes) <= _MOST_CLASSES else 0

    def draw(figure: Any) -> None:
        axes = figure.add_subplot(projection="3d" if dimensions == 3 else None)
        style = {"linestyle": "", "markersize": 3, "markeredgewidth": 0, "alpha": 0.7}
        handles = [
            axes.plot(*points[np.array(labels) == each].T, rasterized=True, **style, **mark(n))[0]
            for n, each in enumerate(classes)
        ]
        for n, axis in enumerate("xyz"[:dimensions], 1):
            title = "Class" if is_line and n == 2 else f"{PROJECTIONS[name].title} {n}"
            axes.set(**{f"{axis}label": title, f"{axis}ticklabels": []})
            getattr(axes, f"{axis}axis").labelpad = -10 if dimensions == 3 else 0
        if legend_rows:
            names = [label(each, 16) for each in classes]
            columns = 4 if len(classes) == 4 else 3
            figure.legend(
                handles,
                names,
                loc="outside lower center",
                ncols=columns,
                markerscale=2,
                fontsize=8,
                columnspacing=0.6,
                handletextpad=0,
            )

    caption = f"{PROJECTIONS[name].title} in {dimensions}-D: {PROJECTIONS[name].summary}."
    return Plot(f"{name}_{dimensions}d", caption, draw, (NARROW, 3.0 + 0.17 * legend_rows))


def distribution_plot(
    number: int, feature: str, caption: str, unit: str, by_class: dict[str, list[float]]
) -> Plot:
    shown = dict(list(by_class.items())[:_MOST_CLASSES])

    def draw(figure: Any) -> None:
        axes = figure.subplots()
        lowest, low, median, high, highest = np.array(list(shown.values())).T
        places = np.arange(len(shown))
        axes.hlines(places, lowest, highest, color=GREY, linewidth=1)
        axes.hlines(places, low, high, color=GREY, linewidth=7)
        axes.plot(median, places, "o", color="white", markeredgecolor="black", markersize=5)
        axes.set_yticks(places, [label(name, 18) for name in shown])
        axes.set(xlabel=label(feature, 40) + (f" ({unit})" if unit else ""))
        axes.set_ylim(len(shown) - 0.5, -0.5)
        axes.grid(axis="x")

    return Plot(
        f"distribution_{number}", f"{number}. {caption}.", draw, (NARROW, 0.8 + 0.21 * len(shown))
    )


def trend_plot(
    number: int, feature: str, meaning: str, unit: str, target: str, trends: dict[str, Any]
) -> Plot:
    levels, medians = trends["levels"], trends["medians"][feature]
    legend_rows = -(-len(medians) // 3) if trends["group"] else 0

    def draw(figure: Any) -> None:
        axes, lines = figure.subplots(), []
        for n, values in enumerate(medians.values()):
            known = {place: x for place, x in enumerate(values) if x is not None}
            lines += axes.plot(list(known), list(known.values()), lw=1, markersize=4, **mark(n))
        slant = {"rotation": 30, "ha": "right"} if len("".join(levels)) > 30 else {}
        axes.set_xticks(range(len(levels)), [label(name, 18) for name in levels], **slant)
        axes.set(xlabel=label(target, 40), ylabel=label(feature) + (f" ({unit})" if unit else ""))
        axes.grid(axis="y")
        if legend_rows:
            names = [label(name, 14) for name in medians]
            figure.legend(
                lines, names, loc="outside lower center", ncols=3, fontsize=8, columnspacing=0.8
            )

    within = f", with a line for each {trends['group']}" if trends["group"] else ""
    caption = f"The median of {meaning} by {target}{within}."
    return Plot(f"trend_{number}", caption, draw, (NARROW, 2.6 + 0.17 * legend_rows))


def prediction_plot(predictions: dict[str, list[float]], target: str) -> Plot:
    def draw(figure: Any) -> None:
        axes, true = figure.subplots(), predictions["true"]
        axes.plot(*[[min(true), max(true)]] * 2, color=GREY, linestyle="--", lw=1)
        style = {"markersize": 3.5, "markeredgewidth": 0, "alpha": 0.6, "rasterized": True}
        axes.plot(true, predictions["predicted"], "o", color=mark(0)["color"], **style)
        axes.set(xlabel=f"True {label(target)}", ylabel=f"Predicted {label(target)}")

    caption = (
        "Each tested example's prediction against its true value. The dashed line is no error."
    )
    return Plot("predictions", caption, draw, (5.0, 4.2), narrow_height=3.2)


def spectrogram_plot(name: str, caption: str, note: dict[str, Any], remark: str = "") -> Plot:
    """It bears the note's name, so that a file of it explains itself."""
    spectrogram = note["spectrogram"]
    path = printable(note["name"])
    title = [
        path if len(path) <= 46 else f"…{path[-45:]}",
        *([label(remark, 46)] if remark else []),
    ]

    def draw(figure: Any) -> None:
        levels = np.frombuffer(base64.b64decode(spectrogram["levels"]), np.uint8)
        grid, axes = levels.reshape(spectrogram["bands"], -1), figure.subplots()
        _over_time(axes, grid, spectrogram["seconds"], np.geomspace(*spectrogram["hz"]))
        figure.supxlabel("\n".join(title), size=8)

    return Plot(name, caption, draw, (NARROW, 2.1 + 0.15 * len(title)))


def nerve_plot(note: dict[str, Any]) -> Plot:
    def draw(figure: Any) -> None:
        _over_time(figure.subplots(), np.array(note["nerve"]), note["seconds"], note["channel_hz"])

    caption = "The auditory nerve image, from which auditory44 takes Centroid, Bandwidth and Flux."
    return Plot("nerve_image", caption, draw, (NARROW, 2.2))


def envelope_plot(note: dict[str, Any]) -> Plot:
    def draw(figure: Any) -> None:
        axes, envelope = figure.subplots(), note["envelope"]
        axes.fill_between(np.linspace(0, note["seconds"], len(envelope)), envelope, color="#9ecae9")
        axes.axvline(10 ** note["features"]["LAT"], color="#D55E00", label="end of attack (LAT)")
        axes.axvline(note["features"]["TC"], color="black", ls="--", label="temporal centroid (TC)")
        axes.set(xlabel="Seconds", ylabel="RMS", ylim=(0, None))
        figure.legend(loc="outside upper center", fontsize=8)

    return Plot("envelope", "The envelope, from which LAT and TC come.", draw, (NARROW, 2.2))


def _over_time(axes: Any, grid: np.ndarray, seconds: float, hz: Any) -> None:
    """Rows from low to high, evenly spaced at the frequencies `hz`."""
    axes.imshow(
        grid,
        origin="lower",
        aspect="auto",
        cmap="magma",
        extent=(0, seconds, 0, 1),
        interpolation="none",
    )
    ticks = [tick for tick in _TICKS_HZ if hz[0] <= tick <= hz[-1]]
    axes.set_yticks(np.interp(ticks, hz, np.linspace(0, 1, len(hz))), [f"{n:,}" for n in ticks])
    axes.set(xlabel="Seconds", ylabel="Hz")
