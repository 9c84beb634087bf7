"""Colours, markers and labels that every figure shares."""

from typing import Any

from ...util.wording import printable
from ..basis import Basis

# Blue dots are only ever a test on new data, and orange squares only random folds.
_TESTS = ({"color": "#0072B2", "marker": "o"}, {"color": "#E69F00", "marker": "s"})
_TEST_SHADES = ("Blues", "Oranges")
# Classes and methods: from Paul Tol's muted palette. Markers have another cycle, so 56 differ.
_COLOURS = ("#332288", "#CC6677", "#117733", "#AA4499", "#999933", "#44AA99", "#000000")
_MARKERS = "^DvPX*<>"
GREY = "#6b6b6b"

_LONGEST_LABEL = 26


def mark(number: int) -> dict[str, str]:
    """The colour and marker of the nth series."""
    return {"color": _COLOURS[number % len(_COLOURS)], "marker": _MARKERS[number % len(_MARKERS)]}


def mark_of(basis: Basis) -> dict[str, str]:
    return _TESTS[basis.is_random]


def shades_of(basis: Basis) -> str:
    return _TEST_SHADES[basis.is_random]


def label(text: object, longest: int = _LONGEST_LABEL) -> str:
    """Text that fits beside an axis, shortened in the middle if it must be."""
    shown = printable(text)
    half = longest // 2
    return shown if len(shown) <= longest else f"{shown[:half]}…{shown[1 - half :]}"


def as_percent(axis: Any) -> None:
    from matplotlib.ticker import PercentFormatter

    axis.set_major_formatter(PercentFormatter(1))
