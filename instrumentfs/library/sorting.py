"""A folder of links or copies, by family and instrument. No original is touched."""

import errno
import filecmp
import itertools
import logging
import os
import re
import secrets
import shutil
from collections import defaultdict
from pathlib import Path
from typing import Any

from ..errors import InputError
from .collection import Library

DOUBTFUL = "doubtful"

_UNFIT = re.compile(r'[<>:"/\\|?*\x00-\x1f]|^[. ]+|[. ]+$')
_DEVICE = re.compile(r"(?i)con|prn|aux|nul|(?:com|lpt)\d")  # Windows keeps these names
_NUMBERS = re.compile(r"(?: \(\d+\))+$")
_LONGEST_NAME = 230  # bytes, with room for a number
_NO_LINKS = {errno.EPERM, errno.EACCES, errno.ENOSYS, errno.EOPNOTSUPP, errno.EINVAL}

_log = logging.getLogger(__name__)


def sort_library(
    library: Library, folder: Path, *, copy: bool, dry_run: bool
) -> list[dict[str, Any]]:
    """Give each sound a place, unless it has one in the folder already, wherever that is now."""
    present, placed = _Present(folder), []
    files = map(str, library.sounds)
    for path, file, verdict in zip(library.paths, files, library.verdicts(), strict=True):
        if (target := present.place_of(file)) is not None:
            action = "present"
        else:
            levels = [DOUBTFUL * verdict["doubtful"], verdict["family"], verdict["label"]]
            subfolder = folder.joinpath(*(_fit_name(name) for name in levels if name))
            target = present.free_name(subfolder, Path(file).name)
            if not dry_run:
                copy = _place(Path(file), target, copy)
            action = "copy" if copy else "link"
        placed.append({"path": path, "to": str(target), "action": action} | verdict)
    return placed


class _Present:
    """The names that are taken in the folder, and the files that its links and copies are of."""

    def __init__(self, folder: Path) -> None:
        self._taken: set[str] = set()
        self._links: dict[str, Path] = {}
        self._copies: dict[tuple[str, int], list[Path]] = defaultdict(list)
        for parent, subfolders, names in os.walk(folder):
            self._taken.update(str(Path(parent, name)).casefold() for name in subfolders + names)
            for path in (Path(parent, name) for name in sorted(names)):
                if path.is_symlink():
                    self._links[os.path.realpath(path)] = path
                else:
                    self._copies[_likeness(path)].append(path)

    def place_of(self, file: str) -> Path | None:
        """A link to the file, or a copy of it that no other file has claimed."""
        if self._links and (link := self._links.get(os.path.realpath(file))):
            return link
        copies = self._copies.get(_likeness(Path(file)), []) if self._copies else []
        for copy in copies:
            if filecmp.cmp(file, copy, shallow=False):
                copies.remove(copy)
                return copy
        return None

    def free_name(self, subfolder: Path, name: str) -> Path:
        """`name`, or `name (2)` and so on. Names that differ only in case count as equal."""
        stem, suffix = _shortened(Path(name).stem), Path(name).suffix
        numbers = itertools.chain([""], (f" ({n})" for n in itertools.count(2)))
        paths = (subfolder / f"{stem}{number}{suffix}" for number in numbers)
        path = next(each for each in paths if str(each).casefold() not in self._taken)
        self._taken.add(str(path).casefold())
        return path


def _likeness(file: Path) -> tuple[str, int]:
    """What a copy shares with its original, so that few files need to be compared."""
    return _NUMBERS.sub("", file.stem)[:50], file.stat().st_size


def _place(file: Path, target: Path, copy: bool) -> bool:
    """Link or copy, never over anything, and say whether it was a copy."""
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        if not copy:
            try:
                target.symlink_to(file.resolve())
                return False
            except (OSError, NotImplementedError) as error:
                if getattr(error, "errno", None) not in (None, *_NO_LINKS):
                    raise
                _log.info("Links are not allowed in %s, so the files are copied.", target.parent)
        scratch = target.with_name(f".{secrets.token_hex(6)}")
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


def _fit_name(label: str) -> str:
    """A label as one folder's name, on any system."""
    name = _shortened(_UNFIT.sub("_", label))
    return f"{name}_" if _DEVICE.fullmatch(name) else name


def _shortened(name: str) -> str:
    encoded = os.fsencode(name)
    return (
        name if len(encoded) <= _LONGEST_NAME else encoded[:_LONGEST_NAME].decode(errors="ignore")
    )
