"""Accuracies with their intervals, and against the number of features."""

from typing import Any

from ..basis import FLATTERING, Basis
from ..items import Plot
from .marks import GREY, as_percent, label, mark, mark_of


def interval_plot(name: str, caption: str, series: dict[Basis, dict[str, Any]]) -> Plot:
    """`series` has the scores by row title under each split, the leading one first."""
    lead, *others = series
    rows = list(series[lead])
    for other in others:
        lead = lead._replace(
            validation=f"{lead.validation}, beside {other.validation}", flatters=True
        )

    def draw(figure: Any) -> None:
        axes = figure.subplots()
        for n, (basis, scores) in enumerate(series.items()):
            shift = 0.3 * (n - (len(series) - 1) / 2)
            places = [row + shift for row in range(len(rows))]
            lows, highs = zip(*(each["interval"] for each in scores.values()), strict=True)
            axes.hlines(places, lows, highs, color=mark_of(basis)["color"], linewidth=1.2)
            values = [each["accuracy"] for each in scores.values()]
            title = label(basis.validation, 36) + f" ({FLATTERING})" * bool(n)
            axes.plot(values, places, linestyle="", label=title, clip_on=False, **mark_of(basis))
        axes.set_yticks(range(len(rows)), [label(row, 32) for row in rows])
        axes.set(xlabel="Accuracy", ylim=(len(rows) - 0.5, -0.5))
        axes.set_xlim(max(axes.get_xlim()[0], 0), min(axes.get_xlim()[1], 1))
        axes.grid(axis="x")
        as_percent(axes.xaxis)
        if len(series) > 1:
            figure.legend(loc="outside lower center", ncols=len(series), fontsize=8)

    return Plot(name, caption, draw, (6.0, 1.1 + 0.3 * len(rows)), lead)


def difference_plot(tests: list[dict[str, Any]], measured: bool) -> Plot:
    """Each set's difference from the first, as `paired_tests` gives it."""
    scale, unit = (1, "R²") if measured else (100, "Points of accuracy")
    first = tests[0]["against"]

    def draw(figure: Any) -> None:
        axes, places = figure.subplots(), range(len(tests))
        lows, highs = ([scale * test["interval"][end] for test in tests] for end in (0, 1))
        axes.axvline(0, color=GREY, linestyle="--", lw=1)
        axes.hlines(places, lows, highs, color=mark(0)["color"], linewidth=1.2)
        axes.plot([scale * test["difference"] for test in tests], places, linestyle="", **mark(0))
        axes.set_yticks(places, [label(test["set"], 32) for test in tests])
        axes.set(xlabel=f"{unit}, against {label(first, 32)}", ylim=(len(tests) - 0.5, -0.5))
        axes.grid(axis="x")

    caption = f"Each set's difference from {first}. Lines are 95% intervals."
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
        if curves.get("task") == "regression":
            axes.set(xlabel="Features", ylabel="R²")
        else:
            axes.set(xlabel="Features", ylabel="Accuracy", ylim=(max(lowest - 0.02, 0), 1.01))
            as_percent(axes.yaxis)
        axes.xaxis.get_major_locator().set_params(integer=True)
        axes.grid(axis="y")
        axes.legend(loc="lower right", ncols=2, fontsize=8)

    return Plot(name, caption, draw, (4.4, 3.3))
