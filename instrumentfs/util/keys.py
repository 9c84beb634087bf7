"""Keys and tempos as people write them, and the keys that mix with each other."""

import re

from .pitches import NOTE_NAMES, pitch_class

KEYS = tuple(f"{tonic} {mode}" for mode in ("major", "minor") for tonic in NOTE_NAMES)
NONE_WORDS = ("none", "no", "-", "0", "0.0")  # for a sound that has no key, or no tempo
SLOWEST_BPM, FASTEST_BPM = 20, 999

_TONIC = r"([A-G])[ _-]?(#|b|s|\N{MUSIC SHARP SIGN}|\N{MUSIC FLAT SIGN}|sharp|flat)?"
_TYPED = re.compile(rf"{_TONIC}[ _-]?(major|maj|minor|min|m)?", re.IGNORECASE)
_CAMELOT = re.compile(r"0?(1[0-2]|[1-9])([AB])", re.IGNORECASE)
# In a file's name the mode must be there, since `C` alone may be a note or a take.
_NAMED = re.compile(
    rf"(?<![A-Za-z])(?:(?i:{_TONIC}[ _-]?(?:(?:natural|harmonic|melodic)[ _-])?"
    rf"(major|maj|minor|min))|{_TONIC}m)(?![a-z])"
)


def _name(letter: str, accidental: str | None, is_minor: bool) -> str:
    return KEYS[12 * is_minor + pitch_class(letter, accidental) % 12]


def read_key(text: str) -> str | None:
    """The key in `A minor`, `Am`, `f#min`, `Bb`, `CM` or Camelot's `8A`, under its usual name."""
    if found := _CAMELOT.fullmatch(text := text.strip()):
        is_minor = found[2] in "Aa"
        return KEYS[12 * is_minor + (7 * (int(found[1]) - 8) + 9 * is_minor) % 12]
    if not (found := _TYPED.fullmatch(text)):
        return None
    letter, accidental, mode = found.groups("")
    return _name(letter, accidental, mode == "m" or mode.lower().startswith("min"))


def read_bpm(text: str) -> float | None:
    """The tempo in `128`, `87,5` or `120 BPM`."""
    found = re.fullmatch(r"(\d+(?:[.,]\d+)?) *(?:bpm)?", text.strip(), re.IGNORECASE | re.ASCII)
    bpm = float(found[1].replace(",", ".")) if found else 0
    return bpm if SLOWEST_BPM <= bpm <= FASTEST_BPM else None


def named_key(text: str) -> str | None:
    """The one key in a name such as `pad_Am_120`, `Bass C Minor` or `rhodes-Ebmaj7`."""
    keys = {
        _name(letter, accidental, mode.lower().startswith("min"))
        if mode
        else _name(tonic, sign, True)
        for letter, accidental, mode, tonic, sign in _NAMED.findall(text)
    }
    return keys.pop() if len(keys) == 1 else None


def relative_key(key: str) -> str:
    """The key of the other mode that has the same notes."""
    is_minor, tonic = divmod(KEYS.index(key), 12)
    return KEYS[(tonic + 3) % 12] if is_minor else KEYS[12 + (tonic - 3) % 12]


def compatible_keys(key: str) -> list[str]:
    """Itself, its relative key, and those a fifth up and down: its neighbours on the wheel."""
    is_minor, tonic = divmod(KEYS.index(key), 12)
    return [key, relative_key(key), *(KEYS[12 * is_minor + (tonic + x) % 12] for x in (7, 5))]
