"""The data itself: projections and each feature's distribution."""

from typing import Any

import numpy as np

from ...evaluation.models.registry import PROJECTIONS
from ..items import Plot
from .marks import GREY, label, mark

_MOST_CLASSES = 30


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
        figure.legend(loc="outside right center")

    caption = (
        "1 - R² between the distances before and after the projection (for Isomap, distances "
        "along its graph). Where a curve flattens, more dimensions add little."
    )
    return Plot("residual_variance", caption, draw, (6.0, 3.2))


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
    return Plot(f"{name}_{dimensions}d", caption, draw, (4.2, 3.3 + 0.17 * legend_rows))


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
        f"distribution_{number}", f"{number}. {caption}.", draw, (4.2, 0.8 + 0.21 * len(shown))
    )
