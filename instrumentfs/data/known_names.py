"""Labels from the file names of the public data sets."""

import re
from collections.abc import Callable

from .taxonomy import find_instrument

Labels = dict[str, str]

_PITCH = r"[A-G][b#]?\d"
_TINYSOL_INSTRUMENTS = {
    "Acc": "accordion",
    "ASax": "saxophone",
    "Bn": "bassoon",
    "BTb": "tuba",
    "Cb": "double_bass",
    "ClBb": "clarinet",
    "Fl": "flute",
    "Hn": "horn",
    "Ob": "oboe",
    "Tbn": "trombone",
    "TpC": "trumpet",
    "Va": "viola",
    "Vc": "cello",
    "Vn": "violin",
}
_MEDLEY_INSTRUMENTS = [
    "clarinet",
    "guitar",
    "voice",
    "flute",
    "piano",
    "saxophone",
    "trumpet",
    "violin",
]

_TINYSOL = re.compile(rf"({'|'.join(_TINYSOL_INSTRUMENTS)})-ord-({_PITCH})-([pmf]+)(-.*)?\.\w+")
_TRANSPOSED = re.compile(r"R(\d+)([ud])")
_NSYNTH = re.compile(r"(([a-z_]+)_(acoustic|electronic|synthetic)_\d{3})-(\d{3})-(\d{3})\.\w+")
# Some of these names end in .wav.wav.
_MEDLEY = re.compile(r"Medley-solos-DB_(training|validation|test)-([0-7])_[\w-]+(?:\.\w+)+")
_IOWA = re.compile(
    rf"(\w+)\.(?:\w+\.)*?(pp|mf|ff)\.(?:\w+\.)*? ?({_PITCH})(-?{_PITCH})?(?:\.\w+)*\.aiff?"
)


def _tinysol(name: str) -> Labels | None:
    if not (match := _TINYSOL.fullmatch(name)):
        return None
    code, pitch, dynamic, rest = match.groups("")
    # R100u marks a note made by resampling the one a semitone below.
    shift = _TRANSPOSED.search(rest)
    steps = round(int(shift[1]) / 100) * (1 if shift[2] == "u" else -1) if shift else 0
    take = rest.split("-")[1] if rest else "N"
    return {
        "instrument": _TINYSOL_INSTRUMENTS[code],
        "pitch": pitch,
        "dynamic": dynamic,
        "original_note": f"{code}-{_midi_number(pitch) - steps}-{dynamic}-{take}",
    }


def _midi_number(pitch: str) -> int:
    accidental = {"#": 1, "b": -1}.get(pitch[1], 0)
    return 12 * (int(pitch[-1]) + 1) + "C D EF G A B".index(pitch[0]) + accidental


def _nsynth(name: str) -> Labels | None:
    """NSynth's families are its own (`reed`, `keyboard`), and its instruments are numbered."""
    if not (match := _NSYNTH.fullmatch(name)):
        return None
    return {
        "family": match[2],
        "instrument": match[1],
        "production": match[3],
        "pitch": str(int(match[4])),
        "dynamic": str(int(match[5])),
    }


def _medley(name: str) -> Labels | None:
    if not (match := _MEDLEY.fullmatch(name)):
        return None
    return {"instrument": _MEDLEY_INSTRUMENTS[int(match[2])], "subset": match[1]}


def _iowa(name: str) -> Labels | None:
    if not (match := _IOWA.fullmatch(name)):
        return None
    instrument = "double_bass" if match[1] == "Bass" else match[1]
    if find_instrument(instrument) is None:
        return None
    return {"instrument": instrument, "pitch": match[3] + (match[4] or ""), "dynamic": match[2]}


NAMINGS: dict[str, Callable[[str], Labels | None]] = {
    "TinySOL": _tinysol,
    "NSynth": _nsynth,
    "Medley-solos-DB": _medley,
    "Iowa MIS": _iowa,
}


def is_run_of_notes(path: str) -> bool:
    """Whether a file is one of Iowa's chromatic runs, such as `Tuba.ff.C3C4.aiff`."""
    match = path.endswith(("aif", "aiff")) and _IOWA.fullmatch(path.rpartition("/")[2])
    return bool(match and match[4])
