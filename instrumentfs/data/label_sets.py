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
_SURE_SEPARATORS = re.compile(r"[;|]")
# These may also stand inside one label, as in "guitar, electric" or "drum and bass".
_LOOSE_SEPARATORS = re.compile(r"(?i)\s*,\s*(?:and\s+)?|\s*[+&/]\s*|\s+and\s+")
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
    """Whether any cell is a list, or names several labels."""
    if pd.api.types.is_numeric_dtype(column):
        return False
    cells = as_text(column).unique()
    parts = _parts(cells, is_sure=False)
    if not any(map(str.isalpha, "".join(label for each in parts.values() for label in each))):
        return any(SEPARATOR in cell for cell in cells)  # 1,5 and [1.5] are numbers
    are_lists = all(map(_LIST.fullmatch, filter(None, cells)))
    return are_lists or any(len(labels) > 1 for labels in parts.values())


def as_sets(column: pd.Series) -> pd.Series:
    """Each cell as a set, with one spelling for each label."""
    cells = as_text(column)
    parts = _parts(cells.unique(), is_sure=True)
    sizes = Counter(label for cell in cells for label in parts[cell])
    # Short words are the codes of IRMAS and URMP only among instruments.
    has_codes = 2 * sum(x.casefold() in _CODES or _is_known(x) for x in sizes) > len(sizes)
    names, commonest = {}, dict[str, str]()
    for label, _ in sorted(sizes.items(), key=lambda item: (-item[1], item[0])):
        name = _CODES.get(label.casefold(), label) if has_codes else label
        name = usual_spelling(bare) if find_instrument(bare := _PART.sub("", name)) else name
        names[label] = commonest.setdefault(spelling_key(name), name)
    return cells.map({cell: set_of(names[x] for x in each) for cell, each in parts.items()})


def _parts(cells: Iterable[str], is_sure: bool) -> dict[str, list[str]]:
    """Each cell's labels as they are written. `is_sure` says that the column holds sets."""
    listed = {cell: _listed(cell) for cell in cells}
    items = {item for cell, each in listed.items() if not _LIST.fullmatch(cell) for item in each}
    loose = {item: list(filter(None, _LOOSE_SEPARATORS.split(item))) for item in items}
    # A label of its own also comes alone, or both before and after others.
    alone = {spelling_key(x[0]) for x in loose.values() if len(x) == 1}
    first, later = (
        {spelling_key(y) for x in loose.values() for y in x[part]}
        for part in (slice(1), slice(1, None))
    )
    has_lists = any(len(each) > 1 for each in listed.values())

    def is_several(item: str) -> bool:
        keys = list(map(spelling_key, loose[item]))
        if all(_is_known(x) or x.casefold() in _CODES for x in loose[item]) or set(keys) <= alone:
            return True
        return "," in item and not has_lists and (is_sure or are_commas_lists)

    with_commas = [list(map(spelling_key, each)) for item, each in loose.items() if "," in item]
    are_commas_lists = any(set(x) & first & later for x in with_commas)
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
    """The items of a list as Python, NumPy or JSON writes it, or those between sure separators."""
    if not _LIST.fullmatch(cell):
        return [item.strip() for item in _SURE_SEPARATORS.split(cell) if item.strip()]
    items = [match[2] for match in _QUOTED.finditer(cell)] or cell.removeprefix("set")[1:-1].split(
        ","
    )
    with suppress(ValueError, TypeError, RecursionError):
        items = list(map(str, json.loads(cell)))
    return [item.strip().replace(SEPARATOR, ",") for item in items if item.strip()]


def _is_known(label: str) -> bool:
    return bool(find_instrument(_PART.sub("", label)) or find_family(label))
