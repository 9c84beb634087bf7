"""A folder of links or copies, by family and instrument. No original is touched."""

import errno
import filecmp
import itertools
import logging
import os
import re
import shutil
import sys
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..common.output import scratch_path
from ..datasets.paths import folded
from ..errors import InputError
from .collection import Library

DOUBTFUL = "doubtful"

_ILLEGAL_CHARACTERS = re.compile(r'[<>:"/\\|?*\x00-\x1f]|^[. ]+|[. ]+$')
# Windows keeps these names for itself, with any extension.
_DEVICE = re.compile(r"(?i)^(?:con|prn|aux|nul|conin\$|conout\$|(?:com|lpt)[\d¹²³])(?= *(?:\.|$))")
_NUMBERS = re.compile(r"(?: \(\d+\))+$")
_LONGEST_NAME = 230  # bytes, with room for a number
_LONGEST_PATH = 259  # UTF-16 units; many Windows programs can open nothing longer
_LONGEST_LABEL, _SHORTEST_CUT = 50, 50  # letters

_log = logging.getLogger(__name__)


def sort_library(
    library: Library, folder: Path, *, copy: bool, dry_run: bool
) -> list[dict[str, Any]]:
    """Link or copy each sound into the folder, unless it is already somewhere inside it."""
    present, placed = _FolderContents(folder), []
    files = list(map(str, library.sounds))
    for path, file, verdict in zip(library.paths, files, library.verdicts(), strict=True):
        target, action = present.place_of(file), "present"
        if target is None:
            levels = [DOUBTFUL * verdict["doubtful"], verdict["family"], verdict["label"]]
            subfolder = folder.joinpath(*(_safe_name(x[:_LONGEST_LABEL]) for x in levels if x))
            target, action = present.free_name(subfolder, Path(file).name), "new"
        placed.append({"path": path, "to": str(target), "action": action} | verdict)
    for file, entry in zip(files, placed, strict=True):
        if entry["action"] == "new":
            if not dry_run:
                copy = _place(Path(file), Path(entry["to"]), copy)
            entry["action"] = "copy" if copy else "link"
    return placed


class _FolderContents:
    """The names that are taken in the folder, and the files that its links and copies are of."""

    def __init__(self, folder: Path) -> None:
        self._taken: set[str] = set()
        self._links: dict[str, Path] = {}
        self._copies: dict[tuple[str, int], list[Path]] = defaultdict(list)
        for parent, subfolders, names in os.walk(folder):
            self._taken.update(folded(str(Path(parent, name))) for name in subfolders + names)
            for path in (Path(parent, name) for name in sorted(names)):
                if path.is_symlink():
                    self._links[os.path.realpath(path)] = path
                else:
                    self._copies[_copy_key(path)].append(path)

    def place_of(self, file: str) -> Path | None:
        """A link to the file, or a copy of it that no other file has claimed."""
        if self._links and (link := self._links.get(os.path.realpath(file))):
            return link
        copies = self._copies.get(_copy_key(Path(file)), []) if self._copies else []
        for copy in copies:
            if filecmp.cmp(file, copy, shallow=False):
                copies.remove(copy)
                return copy
        return None

    def free_name(self, subfolder: Path, name: str) -> Path:
        """`name`, or `name (2)` and so on, cut to a length that every system can open."""
        fit = Path(_safe_name(name))
        endings = (f" ({n}){fit.suffix}" if n > 1 else fit.suffix for n in itertools.count(1))
        paths = (_cut_to_fit(subfolder, fit.stem, ending) for ending in endings)
        path = next(each for each in paths if folded(str(each)) not in self._taken)
        self._taken.add(folded(str(path)))
        return path


def _copy_key(file: Path) -> tuple[str, int]:
    """The start of the name, and the size. Only files with equal keys are compared in full."""
    return folded(_NUMBERS.sub("", Path(_safe_name(file.name)).stem))[:20], file.stat().st_size


def _place(file: Path, target: Path, copy: bool) -> bool:
    """Link or copy, never over anything, and say whether it was a copy."""
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        if not copy:
            with suppress(OSError, NotImplementedError):  # each system refuses in its own way
                target.symlink_to(file.resolve())
                if target.is_symlink():
                    return False
            _log.info("Links are not allowed in %s, so the files are copied.", target.parent)
        scratch = scratch_path(target.parent)
        try:
            shutil.copyfile(file, scratch)
            if os.path.lexists(target):
                raise FileExistsError(errno.EEXIST, "it has appeared meanwhile")
            scratch.rename(target)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {target}: {error.strerror or error}") from error
    return True


def _safe_name(name: str) -> str:
    """A label or a file's name, as every system allows it."""
    return _DEVICE.sub(r"\g<0>_", _ILLEGAL_CHARACTERS.sub("_", name))


def _cut_to_fit(folder: Path, stem: str, ending: str) -> Path:
    start = f"{folder.absolute()}{os.sep}"

    def is_too_long() -> bool:
        return len(f"{start}{stem}{ending}".encode("utf-16-le", "replace")) > 2 * _LONGEST_PATH

    while len(stem) > _SHORTEST_CUT and (is_too_long() or len(os.fsencode(stem)) > _LONGEST_NAME):
        stem = stem[:-1]
    if sys.platform == "win32" and is_too_long():
        raise InputError(
            f"paths in {folder} would pass Windows' limit of 260 characters; name a folder that "
            "is nearer the top of the drive"
        )
    return folder / f"{stem}{ending}"
