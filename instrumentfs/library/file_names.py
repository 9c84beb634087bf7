"""Names for sorted sounds that every system allows, and that do not clash."""

import itertools
import os
import re
import sys
from pathlib import Path

from ..data.paths import folded
from ..errors import InputError

_ILLEGAL_CHARACTERS = re.compile(r'[<>:"/\\|?*\x00-\x1f]|^[. ]+|[. ]+$')
# Windows keeps these names for itself, with any extension.
_DEVICE = re.compile(r"(?i)^(?:con|prn|aux|nul|conin\$|conout\$|(?:com|lpt)[\d¹²³])(?= *(?:\.|$))")
_LONGEST_NAME = 250  # bytes
_LONGEST_PATH = 259  # UTF-16 units; many Windows programs can open nothing longer
_LONGEST_LABEL, _SHORTEST_CUT = 50, 50  # letters
_PACK_FOLDERS = 3


class FreeNames:
    """The paths that are taken, each with the original that it stands for, or "" if none."""

    def __init__(self, taken: dict[Path, str]) -> None:
        self._taken = {folded(str(path)): original for path, original in taken.items()}

    def take(self, folder: Path, name: str, original: str) -> Path:
        """`kick.wav`, or else `kick (Its pack).wav`, or else that with a number."""
        fit = Path(_safe_name(name))
        path = _cut_to_fit(folder, fit.stem, fit.suffix)
        if (rival := self._taken.get(folded(str(path)))) is not None:
            pack = _pack(original, rival)
            numbered = (f"{pack} {number}".lstrip() for number in itertools.count(2))
            marks = itertools.chain([pack] * bool(pack), numbered)
            paths = (_cut_to_fit(folder, fit.stem, f" ({mark}){fit.suffix}") for mark in marks)
            path = next(each for each in paths if folded(str(each)) not in self._taken)
        self._taken[folded(str(path))] = original
        return path


def folder_name(label: str) -> str:
    return _safe_name(label[:_LONGEST_LABEL])


def _pack(file: str, rival: str) -> str:
    """The names of the folders that tell a file from a rival for its name."""
    ours = Path(file).parent.parts[1:]
    theirs = Path(rival).parent.parts[1:] if rival else ours[:-1]
    own = [name for name in ours if name not in theirs] or ours[-1:] * (ours != theirs)
    text = " - ".join(own[-_PACK_FOLDERS:])
    return _safe_name(os.fsencode(text)[:_LONGEST_LABEL].decode(errors="ignore").strip())


def _safe_name(name: str) -> str:
    """A label or a file's name, as every system allows it."""
    return _DEVICE.sub(r"\g<0>_", _ILLEGAL_CHARACTERS.sub("_", name))


def _cut_to_fit(folder: Path, stem: str, ending: str) -> Path:
    start = f"{folder.absolute()}{os.sep}"

    def is_too_long() -> bool:
        return len(f"{start}{stem}{ending}".encode("utf-16-le", "replace")) > 2 * _LONGEST_PATH

    while len(os.fsencode(stem + ending)) > _LONGEST_NAME or (
        len(stem) > _SHORTEST_CUT and is_too_long()
    ):
        stem = stem[:-1]
    if sys.platform == "win32" and is_too_long():
        raise InputError(
            f"paths in {folder} would pass Windows' limit of 260 characters; name a folder that "
            "is nearer the top of the drive"
        )
    return folder / f"{stem}{ending}"
