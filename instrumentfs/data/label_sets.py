"""Several labels for one sound, in any of the ways that people write them.

A set is kept as text, with its labels sorted and joined by `;`. That of no label is "".
"""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterable
from contextlib import suppress

import numpy as np
import pandas as pd

from ..util.cells import MISSING, as_text, spelling_key
from .taxonomy import find_family, find_instrument, usual_spelling

SEPARATOR = ";"
PLURAL_NAMES = ("instruments", "labels", "tags")

_LIST = re.compile(r"""\[.*\]|\{.*\}|\(\s*['"].*\)|set\(\)""", re.S)
_QUOTED = re.compile(r"""(['"])(.*?)\1""")
_SEMICOLON = re.compile(r"(?<!&amp);")
# These may also stand inside one label, as in "guitar, electric" or "drum and bass".
_LOOSE_SEPARATORS = re.compile(r"(?i)\s*[,|]\s*(?:and\s+)?|\s*(?:[+/]|&(?!amp;))\s*|\s+and\s+")
_PART = re.compile(r"(?i)^(?:1st|2nd|3rd|4th|first|second)[\s_]+|[\s_]*\d$|[\s_]+(?:i{1,3}|iv)$")
_NOTHING = MISSING | {"none", "-"}
_IRMAS = {
    **{"cel": "cello", "cla": "clarinet", "flu": "flute", "org": "organ", "pia": "piano"},
    **{"tru": "trumpet", "vio": "violin", "voi": "voice"},
    **{"gac": "acoustic_guitar", "gel": "electric_guitar"},
}
_URMP = {
    **{"vn": "violin", "va": "viola", "vc": "cello", "db": "double_bass", "fl": "flute"},
    **{"ob": "oboe", "cl": "clarinet", "bn": "bassoon", "hn": "horn", "tba": "tuba"},
}
_CODES = _IRMAS | _URMP  # the taxonomy knows their sax, tpt and tbn


def members(text: str) -> list[str]:
    """The labels of a set."""
    return text.split(SEPARATOR) if text else []


def set_of(labels: Iterable[str]) -> str:
    return SEPARATOR.join(sorted(set(labels)))


def indicators(sets: Iterable[str], labels: Collection[str]) -> np.ndarray:
    """Sets x labels: whether each holds each."""
    rows = [[label in held for label in labels] for held in map(set, map(members, sets))]
    return np.array(rows, bool).reshape(len(rows), len(labels))


def holds_sets(column: pd.Series) -> bool:
    """Whether the cells are lists. One odd class, such as `violin & viola`, is not enough."""
    if pd.api.types.is_numeric_dtype(column):
        return False
    cells = list(filter(None, as_text(column).unique()))
    # [1.5] is a number, [0, 10] an interval, and [noise] a class.
    if all(map(_LIST.fullmatch, cells)) and (
        any(map(_QUOTED.search, cells)) or len({len(_listed(cell)) for cell in cells}) > 1
    ):
        return True
    if not any(map(str.isalpha, "".join(cells))):
        return any(SEPARATOR in cell for cell in cells)  # 1,5 is a number
    parts = _parts(cells, is_sure=False)
    several = [cell for cell, labels in parts.items() if len(set(map(_usual, labels))) > 1]
    return len(several) > 1 or any(map(_SEMICOLON.search, several))


def as_sets(column: pd.Series, known: Collection[str] = ()) -> pd.Series:
    """Each cell as a set, with one spelling for each label: that of a `known` one, if it is one."""
    cells = as_text(column)
    parts = _parts({*cells.unique(), *known}, is_sure=True)
    sizes = Counter(label for cell in cells for label in parts[cell])
    # Short words are the codes of IRMAS and URMP only among instruments.
    has_codes = 2 * sum(map(_is_known, sizes)) > len(sizes)
    names, commonest = {}, {spelling_key(label): label for label in known}
    for label, _ in sorted(sizes.items(), key=lambda item: (-item[1], item[0])):
        name = _usual(_CODES.get(label.casefold(), label) if has_codes else label)
        names[label] = commonest.setdefault(spelling_key(name), name)
    return cells.map({cell: set_of(names[x] for x in parts[cell]) for cell in cells.unique()})


def _usual(label: str) -> str:
    """`Violin II` is a part for the `violin`, but `tom2` is a drum of its own."""
    found = find_instrument(bare := _PART.sub("", label))
    return usual_spelling(bare if found and not found.is_loose else label)


def _parts(cells: Iterable[str], is_sure: bool) -> dict[str, list[str]]:
    """Each cell's labels as they are written. `is_sure` says that the column holds sets."""
    listed = {cell: _listed(cell) for cell in cells}
    items = {item for cell, each in listed.items() if not _LIST.fullmatch(cell) for item in each}
    loose = {item: list(filter(None, _LOOSE_SEPARATORS.split(item))) for item in items}
    keys = {item: list(map(spelling_key, pieces)) for item, pieces in loose.items()}
    # A label of its own also comes alone, or both before and after others.
    alone = {each[0] for each in keys.values() if len(each) == 1}
    first = {key for each in keys.values() for key in each[:1]}
    free = alone | (first & {key for each in keys.values() for key in each[1:]})
    with_commas = {item for item in items if re.search("[,|]", item)}
    are_lists = any(free.intersection(keys[item]) for item in with_commas)
    are_lists |= is_sure and all(len(each) < 2 for each in listed.values())

    def is_several(item: str) -> bool:
        pieces = loose[item]
        instruments = list(filter(None, map(find_instrument, pieces)))
        families = [find_family(piece) for piece in pieces if not find_instrument(piece)]
        if len(instruments) == 1 and families == [instruments[0].family]:
            return False  # brass/trumpet is one label
        if all(map(_is_known, pieces)) or alone.issuperset(keys[item]):
            return True
        return (are_lists and item in with_commas) or (is_sure and bool(instruments))

    return {
        cell: [
            label
            for item in each
            for label in (loose[item] if item in loose and is_several(item) else [item])
            if label.casefold() not in _NOTHING
        ]
        for cell, each in listed.items()
    }


def _listed(cell: str) -> list[str]:
    """The items of a list as Python, NumPy or JSON writes it, or those between semicolons."""
    if not _LIST.fullmatch(cell):
        return [x.strip().replace(SEPARATOR, ",") for x in _SEMICOLON.split(cell) if x.strip()]
    items = [match[2] for match in _QUOTED.finditer(cell)] or cell.removeprefix("set")[1:-1].split(
        ","
    )
    with suppress(ValueError, TypeError, RecursionError):
        items = list(map(str, json.loads(cell)))
    return [item.strip().replace(SEPARATOR, ",") for item in items if item.strip()]


def _is_known(label: str) -> bool:
    return bool(label.casefold() in _CODES or find_instrument(_usual(label)) or find_family(label))
