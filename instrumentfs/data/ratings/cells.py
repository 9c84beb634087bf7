"""What the cells of a file of ratings mean: a sound, a rating, or nothing."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from functools import cache
from pathlib import PurePosixPath

import numpy as np

from ...errors import InputError
from ...util.cells import MISSING
from ...util.wording import abridged
from ..paths import is_audio_name
from ..tables.headers import is_number

_NOTHING = MISSING | {"-", "--", "\N{EN DASH}", "\N{EM DASH}", ".", "*", "x", "none"}
_NUMBERED = re.compile(r"[VX]?(\d+)(?:\.0)?")  # R calls unnamed columns V1 or X1


def is_blank(cell: str) -> bool:
    return cell.casefold() in _NOTHING


def is_word(cell: str) -> bool:
    return not is_blank(cell) and not is_number(cell)


def rating(cell: str, row: int) -> float:
    """The cell's number, or NaN if it is blank."""
    if is_blank(cell):
        return np.nan
    if not is_number(cell) or not np.isfinite(value := float(cell.replace(",", "."))):
        raise InputError(f"row {row} has {cell[:40]!r} where a rating should be")
    return value


class Sounds:
    """Finds the sounds that the ratings name: by path, by file name, or by name without ending."""

    def __init__(self, paths: Sequence[str]) -> None:
        self.paths, self.names = paths, short_names(paths)
        self.is_by_position = False  # whether the ratings rely on the order of the files
        self._by_key: dict[tuple[int, str], set[int]] = defaultdict(set)
        for position, path in enumerate(paths):
            for ending in _endings(path):
                for key in enumerate(_spellings(ending)):
                    self._by_key[key].add(position)
        self.matches = cache(self._matches)

    def __len__(self) -> int:
        return len(self.paths)

    def _matches(self, name: str) -> set[int]:
        """Those that fit the most of the name's path, in its most exact spelling."""
        keys = (key for ending in _endings(name) for key in enumerate(_spellings(ending)))
        return next((self._by_key[key] for key in keys if key[1] and key in self._by_key), set())

    def can_place(self, names: Iterable[str]) -> bool:
        """Whether the names stand for all of the sounds, and for nothing else."""
        names = set(names)
        found = [self.matches(name) for name in names]
        return (all(found) and len(set().union(*found)) == len(self)) or bool(self.counted(names))

    def positions(self, names: Iterable[str]) -> dict[str, int]:
        """Each name's sound. Numbers that name no files count them, from 0 or from 1."""
        names = list(dict.fromkeys(names))
        unknown = [name for name in names if not self.matches(name)]
        if unknown and (counted := self.counted(names)):
            self.is_by_position = True
            return counted
        if unknown:
            close = get_close_matches(unknown[0], self.names, 1)
            hint = f"did you mean {close[0]!r}?" if close else f"they are {abridged(self.names, 8)}"
            raise InputError(f"no sound is called {abridged(map(repr, unknown))}; {hint}")
        for name in names:
            if len(found := self.matches(name)) > 1:
                paths = abridged(self.paths[n] for n in sorted(found))
                raise InputError(f"{name!r} could be any of {paths}; give more of its path")
        return {name: min(self.matches(name)) for name in names}

    def counted(self, names: Iterable[str]) -> dict[str, int]:
        """Each name's position, if the names number all of the sounds."""
        numbers = {x: int(found[1]) if (found := _NUMBERED.fullmatch(x)) else -1 for x in names}
        for first in (0, 1):
            if set(numbers.values()) == set(range(first, first + len(self))):
                return {name: number - first for name, number in numbers.items()}
        return {}


def short_names(paths: Sequence[str]) -> list[str]:
    """Each file's name, with its ending and as much of its path as tell the files apart."""
    parts = [PurePosixPath(path.replace("\\", "/")).parts for path in paths]
    for spell in (_stem, str):
        for depth in range(1, max(map(len, parts)) + 1):
            if len(set(names := [spell("/".join(x[-depth:])) for x in parts])) == len(paths):
                return names
    return list(paths)


def _endings(path: str) -> list[str]:
    """The path, and then the same without more and more of its folders."""
    parts = unicodedata.normalize("NFC", path).replace("\\", "/").split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]


def _spellings(name: str) -> list[str]:
    """From the most exact. The last is as R or a spreadsheet may leave it: X01_a.b for 01 a-b."""
    loose = re.sub(r"^X(?=\d)", "", _stem(name)).casefold()
    loose = re.sub(r"[^\w#+/]|_", "", re.sub(r"(?<!\d)0+(?=\d)", "", loose))
    return [name, _stem(name), _stem(name).casefold(), loose]


def _stem(name: str) -> str:
    return name.rpartition(".")[0] if is_audio_name(name) else name
