"""Pitches as frequencies, MIDI numbers and names."""

import math
import re

NOTE_NAMES = ["C", "C#", "D", "D#", "E", "F", "F#", "G", "G#", "A", "A#", "B"]
_STRETCH_TUNING, _A4_TO_C8 = 0.3, 39  # semitones: a piano's C8 is about 0.3 sharp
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
    return 12 * (int(octave) + 1) + pitch_class(letter, accidental)


def pitch_class(letter: str, accidental: str | None) -> int:
    """The semitones above C, from -1 for C flat to 12 for B sharp."""
    is_flat = (accidental or "").lower() in ("b", "flat", "\N{MUSIC FLAT SIGN}")
    return "C D EF G A B".index(letter.upper()) + (-1 if is_flat else bool(accidental))


def note_name(hz: float, is_piano: bool = False) -> str:
    """The nearest equal-tempered note (A4 = 440 Hz), allowing for a piano's stretch tuning."""
    semitones = 12 * math.log2(hz / 440)
    if is_piano:
        semitones -= _STRETCH_TUNING * min(max(semitones / _A4_TO_C8, -1), 1) ** 3
    return midi_name(round(69 + semitones))


def midi_name(number: int) -> str:
    octave, step = divmod(number, 12)
    return f"{NOTE_NAMES[step]}{octave - 1}"
