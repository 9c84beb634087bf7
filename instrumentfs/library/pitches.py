"""Pitches as MIDI numbers, from frequencies and from names."""

import math
import re

_AFTER_LETTER = r"(#|s|\N{MUSIC SHARP SIGN}|b|\N{MUSIC FLAT SIGN})?(-1|\d)(?!\d|[A-Ga-g][b#]?\d)"
# The surest form first: a capital on its own, a capital that ends a word, and lower case. A
# lower-case letter that ends a word is no note, or `snare1` would be one.
_NOTES = [
    re.compile(letter + _AFTER_LETTER)
    for letter in (r"(?<![A-Za-z0-9])([A-G])", r"(?<=[a-z])([A-G])", r"(?<![A-Za-z0-9])([a-g])")
]


def midi_number(hz: float) -> float:
    return 69 + 12 * math.log2(hz / 440)


def named_pitch(text: str) -> int | None:
    """The one note in the text, as in `oboe_Bb4_ff`, `OboeC5` or `tpt_a4`, with C4 as 60."""
    notes = next(filter(None, (set(form.findall(text)) for form in _NOTES)), set())
    if len(notes) != 1:
        return None
    ((letter, accidental, octave),) = notes
    shift = 0 if not accidental else -1 if accidental in "b\N{MUSIC FLAT SIGN}" else 1
    return 12 * (int(octave) + 1) + "C D EF G A B".index(letter.upper()) + shift
