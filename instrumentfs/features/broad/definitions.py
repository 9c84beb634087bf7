"""Names, units and meanings of the `broad` features."""

import re
from dataclasses import replace
from itertools import pairwise

from ..definitions import Feature
from ..robust.definitions import ROBUST_FEATURES

PREFIX = "broad_"

BAND_EDGES_HZ = (
    *(20, 65, 110, 150, 240, 320, 450, 650, 900, 1300),
    *(1800, 2500, 3500, 5000, 7000, 10_000, 15_000),
)
SPAN_EDGES_MS = (0, 12, 30, 60, 120, 220, 400, 750, 1300)
WIDE_EDGES_HZ = (150, 600, 1800, 5000, 11_000)
FALLS_DB = (6, 12, 20, 30)
LEVEL_MOMENTS_MS = (1, 4, 7, 10, 14, 18, 22, 26, 31, 37, 44, 52)
LOW_SPANS_MS = ((0, 45), (30, 110), (90, 280))
LOW_HZ = tuple(round(32 * 2 ** (n / 3)) for n in range(13))
RATIOS = (0.5, 0.75, 1.25, 1.5, 1.75, 2.25, 2.5, 2.76, 3.3, 3.7, 4.5, 5.4, 6.5, 9.3)
FORMANT_HZ = tuple(int(float(f"{220 * 2 ** (n / 6):.3g}")) for n in range(28))
FOLLOWED = 8  # harmonics


def _ranges(edges: tuple[int, ...]) -> list[str]:
    return [f"{low}to{high}" for low, high in pairwise(edges)]


_HALVES = ("Early", "Late")
_WIDE, _NUMBERS = _ranges(WIDE_EDGES_HZ), range(1, FOLLOWED + 1)
_LOW_SPANS = [f"{start}to{end}" for start, end in LOW_SPANS_MS]

# Stem, the endings of its names, group, unit and meaning.
_ENTRIES = [
    ("Band", _ranges(BAND_EDGES_HZ), "spectrogram", "dB", "share of the power at {} Hz"),
    *(
        (f"At{span}Band", _ranges(BAND_EDGES_HZ[::2]), "spectrogram", "dB", meaning)
        for span in _ranges(SPAN_EDGES_MS)
        for meaning in [f"level of {{}} Hz at {span} ms, relative to that band's peak"]
    ),
    ("Level", _ranges(SPAN_EDGES_MS), "spectrogram", "dB", "level at {} ms, relative to the peak"),
    ("Centroid", _ranges(SPAN_EDGES_MS), "spectrogram", "log2 Hz", "brightness at {} ms"),
    *(
        (f"{half}Flatness", _WIDE, "spectrogram", "dB", f"flatness of {{}} Hz, {half.lower()} on")
        for half in _HALVES
    ),
    ("Flutter", _WIDE, "spectrogram", "ln dB", "change in the level of {} Hz from frame to frame"),
    ("Flux", _WIDE, "spectrogram", "ln", "change in the spectrum of {} Hz over 23 ms"),
    ("Fall", FALLS_DB, "strike", "ln s", "time from the peak until the level is {} dB lower"),
    ("Strike", LEVEL_MOMENTS_MS, "strike", "dB", "level of the treble after {} ms"),
    ("Restrikes", ("40", "150", "1300"), "strike", "ln dB", "summed rises of treble until {} ms"),
    ("Crest", [""], "strike", "ln", "peak over root mean square of the loud part"),
    ("Clipped", [""], "strike", "ln", "share of the loud part's samples that lie at the peak"),
    ("LowPeak", _LOW_SPANS, "strike", "log2 Hz", "the strongest partial under 1 kHz at {} ms"),
    ("LowFocus", _LOW_SPANS, "strike", "dB", "share of the power in that partial at {} ms"),
    ("Low", LOW_HZ, "strike", "dB", "share of the power in the third-octave at {} Hz"),
    ("Fit", [""], "partials", "", "how well the harmonics of the pitch match the partials"),
    ("Partials", [""], "partials", "ln", "number of partials that stand out of the noise"),
    ("Between", RATIOS, "partials", "dB", "strongest partial near {} times the pitch"),
    (
        "Formant",
        FORMANT_HZ,
        "partials",
        "dB",
        "line through the harmonics at {} Hz, less its trend",
    ),
    ("Fade", _NUMBERS, "partials", "asinh", "slope of harmonic {} after its peak, in dB per 0.1 s"),
    ("Start", _NUMBERS, "partials", "dB", "share of harmonic {} in the attack, over the sustain's"),
    ("Beat", _NUMBERS, "partials", "ln dB", "swing of harmonic {} around that slope"),
]

STEMS = tuple(entry[0] for entry in _ENTRIES)
BROAD_FEATURES = (
    *(replace(feature, name=PREFIX + feature.name) for feature in ROBUST_FEATURES),
    *(
        Feature(f"{PREFIX}{stem}{ending}".replace(".", "p"), group, unit, meaning)
        for stem, endings, group, unit, words in _ENTRIES
        for ending in endings
        for meaning in [re.sub(r"(\d)to(\d)", r"\1 to \2", words.format(ending))]
    ),
)
