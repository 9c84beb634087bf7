"""Figures that are grids of coloured cells."""

from typing import Any

import numpy as np

from ..basis import Basis
from ..items import Plot
from .marks import as_percent, label, shades_of

_MOST_NAMED = 50
_MOST_NUMBERED = 22
_MOST_FEATURES = 24


def confusion_plot(name: str, confusion: dict[str, Any], basis: Basis) -> Plot:
    classes, counts = confusion["classes"], np.array(confusion["counts"])
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)

    def draw(figure: Any) -> None:
        axes = figure.subplots()
        _grid(axes, shares, classes, classes, shades_of(basis))
        axes.set(xlabel="Predicted", ylabel="True")
        if len(classes) <= _MOST_NUMBERED:
            for row, column in zip(*np.nonzero(counts), strict=True):
                colour = "white" if shares[row, column] > 0.55 else "black"
                size = 9 if len(classes) <= 10 else 7
                text = counts[row, column]
                axes.text(column, row, text, ha="center", va="center", color=colour, size=size)

    side = min(7.5, 2.9 + 0.25 * len(classes))
    caption = "Confusions. Colour is the share of the row."
    return Plot(name, caption, draw, (side, side - 0.3), basis)


def redundancy_plot(redundancy: dict[str, Any]) -> Plot:
    names = redundancy["features"]

    def draw(figure: Any) -> None:
        axes = figure.subplots()
        image = _grid(axes, np.array(redundancy["correlation"]), names, names, "cividis")
        figure.colorbar(image, shrink=0.6, label="Absolute Spearman correlation")

    caption = "Bright blocks are features that say the same thing; one of each block often serves."
    side = 4.4 + 0.07 * len(names)
    return Plot("redundancy", caption, draw, (side + 0.8, side))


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
    return Plot("stability", caption, draw, (6.5, 1.5 + 0.15 * len(shares)))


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
    return Plot("beta_gamma_plane", caption, draw, (5.2, 4.1))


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
