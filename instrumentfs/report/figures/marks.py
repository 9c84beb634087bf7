"""Colours, markers and labels that every figure shares."""

from typing import Any

from ...common.wording import printable

# Okabe and Ito's palette. Markers repeat on another cycle, so 56 classes differ.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
GREY = "#6b6b6b"

_MARKERS = "os^DvPX*"
_LONGEST_LABEL = 26


def mark(number: int) -> dict[str, str]:
    """The colour and marker of the nth series."""
    return {"color": COLOURS[number % len(COLOURS)], "marker": _MARKERS[number % len(_MARKERS)]}


def label(text: object, longest: int = _LONGEST_LABEL) -> str:
    """Text that fits beside an axis, shortened in the middle if it must be."""
    shown = printable(text)
    half = longest // 2
    return shown if len(shown) <= longest else f"{shown[:half]}…{shown[1 - half :]}"


def as_percent(axis: Any) -> None:
    from matplotlib.ticker import PercentFormatter

    axis.set_major_formatter(PercentFormatter(1))
