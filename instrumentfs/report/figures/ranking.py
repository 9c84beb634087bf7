"""The best features as bars, each under its name and meaning."""

from typing import Any

from ..items import Plot
from .marks import label

_PLAIN = "#a9b4bd"
_LONGEST = 76  # characters
# A hatching lies over the colour, and survives grey print.
_STYLES: dict[str, dict[str, Any]] = {
    "leads": {"color": "#4d4d4d"},
    "pitch": {"fill": False, "hatch": "/////", "edgecolor": "#e8112d"},
    "length": {"fill": False, "hatch": "....", "edgecolor": "#00b159"},
}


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
        axes = figure.subplots()
        scores = [each["score"] for each in picks]
        axes.barh(range(len(picks)), scores, 0.36, color=_PLAIN)
        for kind, (title, members) in kinds.items():
            if rows := [n for n, feature in enumerate(features) if feature in members]:
                style = _STYLES[kind] | {"linewidth": 0, "label": label(title, 40)}
                axes.barh(rows, [scores[n] for n in rows], 0.36, **style)
        for row, feature in enumerate(features):
            words = label(feature, 40)
            if meaning := meanings.get(feature):
                is_long = len(words + meaning) > _LONGEST
                words += f" · {meaning.partition(':')[0] if is_long else meaning}"
            words = label(words, _LONGEST + 3)
            axes.text(0, row - 0.24, words, size=8, va="bottom", in_layout=False)
        axes.set(xlabel="Information gain (bits)", yticks=[], ylim=(len(picks) - 0.6, -0.8))
        axes.set_xlim(0, 1.02 * max(scores) or 1)
        axes.spines["left"].set_visible(False)
        if axes.get_legend_handles_labels()[0]:
            figure.legend(loc="outside lower center", ncols=3, fontsize=8, columnspacing=1)

    return Plot(name, caption, draw, (5.0, 0.9 + 0.32 * len(picks)))
