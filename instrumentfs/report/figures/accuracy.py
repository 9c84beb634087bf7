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
