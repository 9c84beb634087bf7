"""The figures of a timbre space."""

from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from ..figures import GREY, label, mark
from ..items import NARROW, Plot, Point, Results, SoundMap

_MOST_NAMED, _MOST_MOVED = 40, 99
_WIDTH, _MARGIN = 5.0, 0.14  # inches; and on each side, as a share of the width
# On a map that is 1 wide: half of a point, and a letter's width and height.
_RADIUS, _LETTER, _LINE = 0.027, 0.016, 0.034
_SIDES = {"right": (1, 0), "left": (-1, 0), "above": (0, 1), "below": (0, -1)}
_DOTS = {"marker": "o", "linestyle": "", "markersize": 3.5, "markeredgewidth": 0, "alpha": 0.6}


def sound_map(results: Results, axes: tuple[int, int], titles: list[str]) -> SoundMap:
    """Two axes on one scale. In a space of one dimension, the sounds stand in their order."""
    coordinates, names = np.array(results["coordinates"]), results["names"]
    across = coordinates[:, axes[0]]
    if axes[1] < len(titles):
        up, words = coordinates[:, axes[1]], (titles[axes[0]], titles[axes[1]])
    else:
        up = across.argsort().argsort() * np.ptp(across) / len(across)
        words = titles[0], "In the order of axis 1"
    width = max(np.ptp(across), np.ptp(up)) / (1 - 2 * _MARGIN)
    height = max(np.ptp(up) / width + _MARGIN, 0.5)
    middle = [(each.min() + each.max()) / 2 for each in (across, up)]
    places = (np.column_stack([across, up]) - middle) / width + [0.5, height / 2]
    places = _apart(places) if len(names) <= _MOST_MOVED else places
    shown = [label(name, 18) for name in names]
    sides = _free_sides(places, shown) if len(names) <= _MOST_NAMED else [None] * len(names)

    def draw(figure: Any) -> None:
        plot = figure.subplots()
        plot.plot(across, up, color=mark(0)["color"], **_DOTS | {"markersize": 6, "alpha": 0.85})
        for number, (x, y, side) in enumerate(zip(across, up, sides, strict=True)):
            if len(names) <= _MOST_NAMED:
                right, above = _SIDES[side or "above"]
                plot.annotate(
                    shown[number] if side else results["rows"][number],
                    (x, y),
                    (5 * right, 4 * above),
                    textcoords="offset points",
                    ha=("center", "left", "right")[right],
                    va=("center", "bottom", "top")[above],
                    size=8,
                )
        plot.set(xlabel=words[0], ylabel=words[1], aspect="equal")
        plot.set_xlim(middle[0] + width * np.array([-0.5, 0.5]))
        plot.set_ylim(middle[1] + width * height * np.array([-0.5, 0.5]))

    source = "the ratings" if results["fit"] else "the predicted distances"
    caption = f"The sounds, scaled from {source}. The nearer two are, the more alike they sound."
    name = f"map_{axes[0] + 1}_{axes[1] + 1}"
    plot = Plot(name, caption, draw, (_WIDTH, 0.6 + (_WIDTH - 0.7) * height))
    points = [
        Point(results["rows"][n], names[n], shown[n], x, y / height, sides[n])
        for n, (x, y) in enumerate(places.tolist())
    ]
    return SoundMap(plot, points, words, 1 / height)


def _apart(places: np.ndarray) -> np.ndarray:
    """A button that would cover the middle of an earlier one moves aside, along a spiral."""
    places, turns = places.copy(), np.arange(200)
    spiral = (
        _RADIUS
        * np.sqrt(turns)[:, None]
        * np.column_stack([np.cos(2.4 * turns), np.sin(2.4 * turns)])
    )
    for n in range(1, len(places)):
        is_free = cdist(places[n] + spiral, places[:n]).min(axis=1) > 1.6 * _RADIUS
        places[n] += spiral[is_free.argmax()]
    return places


def _free_sides(places: np.ndarray, names: list[str]) -> list[str | None]:
    """For each point, a side on which its name covers no point or earlier name, if there is one."""
    boxes = [(place, np.array([_RADIUS, _RADIUS])) for place in places]  # middle, and half its size
    sides: list[str | None] = []
    for place, name in zip(places, names, strict=True):
        half = np.array([_LETTER * len(name), _LINE]) / 2
        sides.append(None)
        for side, direction in _SIDES.items():
            middle = place + np.array(direction) * (half + 1.05 * _RADIUS)
            is_inside = half[0] <= middle[0] <= 1 - half[0]
            if is_inside and not any((abs(middle - x) < half + size).all() for x, size in boxes):
                boxes.append((middle, half))
                sides[-1] = side
                break
    return sides


def stress_plot(results: Results) -> Plot:
    def draw(figure: Any) -> None:
        axes, values = figure.subplots(), results["stress_by_dimensions"]
        axes.plot(sizes := range(1, len(values) + 1), values, "o-", lw=1, color=mark(0)["color"])
        axes.set(xlabel="Dimensions", ylabel="Stress", xticks=sizes, ylim=(0, None))
        axes.grid(axis="y")

    caption = "Stress by the number of dimensions. Where the curve flattens, more add little."
    return Plot("stress", caption, draw, (NARROW, 2.9))


def shepard_plot(results: Results) -> Plot:
    pairs = results["shepard"]
    given = "Rated dissimilarity" if results["fit"] else "Predicted distance"

    def draw(figure: Any) -> None:
        axes = figure.subplots()
        _scatter(axes, pairs["dissimilarities"], pairs["distances"], given, "Distance in the space")
        line = sorted(zip(pairs["dissimilarities"], pairs["disparities"], strict=True))
        axes.plot(*zip(*line, strict=True), color=GREY, lw=1)

    caption = (
        "The Shepard plot. Each dot is a pair, and stress measures their distance from the line."
    )
    return Plot("shepard", caption, draw, (NARROW, 2.9))


def axis_plot(results: Results, axis: int, meaning: str, unit: str) -> Plot:
    best = results["axes"][axis][0]

    def draw(figure: Any) -> None:
        places = [each[axis] for each in results["coordinates"]]
        title = label(best["feature"]) + (f" ({unit})" if unit else "")
        _scatter(
            figure.subplots(),
            places,
            results["features"][best["feature"]],
            f"Axis {axis + 1}",
            title,
        )

    caption = (
        f"Axis {axis + 1} against {meaning}, with an r of {best['r']:.2f}. Each dot is a sound."
    )
    return Plot(f"axis_{axis + 1}", caption, draw, (NARROW, 2.6))


def fit_plot(fit: Results) -> Plot:
    def draw(figure: Any) -> None:
        pairs = fit["pairs"]
        _scatter(
            figure.subplots(),
            pairs["plain"],
            pairs["ratings"],
            "Plain distance",
            "Rated dissimilarity",
        )

    caption = f"Each pair's rating against its plain distance. Rho is {fit['plain']:.2f}."
    return Plot("fit", caption, draw, (NARROW, 2.9))


def _scatter(axes: Any, x: list[float], y: list[float], across: str, up: str) -> None:
    size = {"markersize": 6} if len(x) <= _MOST_NAMED else {}
    axes.plot(x, y, color=mark(0)["color"], rasterized=len(x) > 500, **_DOTS | size)
    axes.set(xlabel=across, ylabel=up)
