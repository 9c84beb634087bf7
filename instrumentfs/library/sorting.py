"""A folder of links or copies, by category, or by family and instrument. No original is touched."""

import errno
import itertools
import logging
import os
import re
import shutil
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..data.paths import folded
from ..data.taxonomy import FAMILY_OF
from ..errors import InputError, warn
from ..recognition.categories.names import LOOP
from ..recognition.model import as_model
from ..recognition.prediction import answer_analyses
from ..util.output import scratch_path
from ..util.wording import abridged, count
from .collection import Library
from .sorted_folder import Holding, Placing, SortedFolder

DOUBTFUL = "doubtful"

_log = logging.getLogger(__name__)


@dataclass
class _Step:
    """What becomes of one sound."""

    holding: Holding
    now: Path | None  # its link or copy, if it has one
    to: Path
    is_ours: bool  # `sort` chose the place, and may change it
    is_taught: bool


def sort_library(
    library: Library, folder: SortedFolder, holdings: list[Holding], *, copy: bool, dry_run: bool
) -> list[dict[str, Any]]:
    """Bring the folder up to date with the sounds and their labels."""
    verdicts = library.verdicts()
    steps = _plan(library, folder, holdings, verdicts)
    if not dry_run:
        for file in folder.scratch:
            with suppress(OSError):
                file.unlink()
        _record(folder, steps, is_done=False)
    writer, placed = _Writer(folder, copy, dry_run), []
    for path, step, verdict in zip(library.paths, steps, verdicts, strict=True):
        try:
            entry = {"path": path, "to": str(step.to), "action": writer.carry_out(step)}
        except OSError as error:
            raise InputError(f"cannot write {step.to}: {error.strerror or error}") from error
        moved = {"from": str(step.now)} if step.now not in (None, step.to) else {}
        placed.append(entry | moved | verdict)
    if not dry_run:
        _record(folder, steps, is_done=True)
    _warn_of_other_links(folder, holdings, copy)
    return placed


def _plan(
    library: Library, folder: SortedFolder, holdings: list[Holding], verdicts: list[dict[str, Any]]
) -> list[_Step]:
    taken = dict.fromkeys([*folder.folders, *folder.files], "") | folder.links
    names = FreeNames(taken | {path: each.original for each in holdings for path in each.paths})
    model = library.model
    bundled = as_model(None).reader_of(model.spec.names)
    is_own_model = model.categoriser is not bundled.categoriser or not np.array_equal(
        model.network.output_weights, bundled.network.output_weights
    )

    def was_sorted_there(path: Path, position: int) -> bool:
        """Without a record: whether it is among the doubtful, or where the bundled model says."""
        if path.relative_to(folder.path).parts[0] == DOUBTFUL:
            return True
        if model.spec != bundled.spec:
            return False
        (answer,) = answer_analyses(bundled, [library.analyses[position]])
        by_label = _subfolder(folder.path, answer | {"doubtful": False, "by_category": False})
        by_category = _subfolder(folder.path, answer | {"doubtful": False, "by_category": True})
        return path.parent in (by_label, by_category, folder.path / f"{answer['category']}s")

    steps, by_user, by_teaching = [], list[str](), list[str]()
    for position, (each, verdict) in enumerate(zip(holdings, verdicts, strict=True)):
        wanted = _subfolder(folder.path, verdict)
        if each.placing:
            ours = [x for x in each.paths if folder.place(x) in each.placing.places]
        else:
            ours = [x for x in each.paths if x.parent == wanted or was_sorted_there(x, position)]
        now = next(iter(ours + each.paths), None)
        is_taught = is_own_model or library.given[position].says_any
        was_taught = bool(ours and each.placing and each.placing.is_taught)
        may_move = bool(ours) and (is_taught or not was_taught)
        is_misplaced = now is not None and folder.place(now.parent) != folder.place(wanted)
        if now is None or (is_misplaced and may_move):
            to = names.take(wanted, Path(str(library.sounds[position])).name, each.original)
        else:
            to = now
            if is_misplaced:
                (by_teaching if ours else by_user).append(now.name)
        steps.append(_Step(each, now, to, bool(ours or not now), is_taught or was_taught))
    for kept, where in [(by_user, "you moved"), (by_teaching, "your labels or your model put")]:
        if kept:
            _log.info(
                "Left %s where %s them: %s.", count(len(kept), "sound"), where, abridged(kept)
            )
    return steps


def _subfolder(folder: Path, verdict: dict[str, Any]) -> Path:
    """The doubtful sounds of a category or family share one folder, whatever the guesses."""
    if verdict["by_category"]:
        levels = [verdict["category"] + "s"]
        if verdict["category"] == LOOP and not verdict["doubtful"]:
            levels.append("with_key" if verdict["key"] else "no_key")
    else:
        family, label = verdict["family"], verdict["label"]
        is_own_family = family == label and family not in FAMILY_OF.values()
        levels = [family, "" if verdict["doubtful"] or is_own_family else label]
    if verdict["doubtful"]:
        levels.insert(0, DOUBTFUL)
    return folder.joinpath(*(folder_name(level) for level in levels if level))


def _record(folder: SortedFolder, steps: list[_Step], is_done: bool) -> None:
    """Until the run is done, the record keeps the earlier places and content, in case of a kill."""
    if is_done:
        replaced = {id(step.holding.placing) for step in steps}
        folder.record = {x: each for x, each in folder.record.items() if id(each) not in replaced}
    for step in steps:
        paths = [step.to] if is_done else [step.to, step.now or step.to]
        places = list(dict.fromkeys(map(folder.place, paths))) if step.is_ours else []
        each = step.holding
        content = (
            each.placing.sha256 if each.placing and each.is_stale and not is_done else each.sha256
        )
        folder.record[each.original] = Placing(content, places, step.is_taught)
    folder.save_record()


def _warn_of_other_links(folder: SortedFolder, holdings: list[Holding], copy: bool) -> None:
    held = {path for each in holdings for path in each.paths}
    others = [link for link in folder.links if link not in held]
    if dead := [str(link) for link in others if not link.exists()]:
        warn(f"the originals of {count(len(dead), 'link')} cannot be found: {abridged(dead)}")
    if copy and (live := [str(link) for link in others if link.exists()]):
        warn(
            f"links to sounds that are not in DATA were not made into copies, so keep their "
            f"originals: {abridged(live)}"
        )


@dataclass
class _Writer:
    """Makes, moves and replaces links and copies. It never writes over any other file."""

    folder: SortedFolder
    copy: bool
    dry_run: bool
    has_links: bool = True

    def carry_out(self, step: _Step) -> str:
        """Return the action's name."""
        original = step.holding.original
        if step.now is None:
            return self._write(original, step.to, self.copy, replace=False)
        action = "present"
        if step.holding.is_stale:
            self._write(original, step.now, as_copy=True, replace=True)
            action = "renewed"
        for link in (path for path in step.holding.paths if path in self.folder.links):
            if self.copy or self.folder.links[link] != original:
                kind = self._write(original, link, self.copy, replace=True)
                action = "copy" if kind == "copy" else "repaired"
        if step.now == step.to:
            return action
        if not self.dry_run:
            _move(step.now, step.to)
            with suppress(OSError):  # which ends at the first folder that is not empty
                for place in step.now.relative_to(self.folder.path).parents[:-1]:
                    (self.folder.path / place).rmdir()
        return "moved"

    def _write(self, original: str, target: Path, as_copy: bool, replace: bool) -> str:
        if self.dry_run:
            return "copy" if as_copy else "link"
        target.parent.mkdir(parents=True, exist_ok=True)
        scratch = scratch_path(target.parent)
        try:
            if self.has_links and not as_copy:
                with suppress(OSError, NotImplementedError):  # each system refuses in its own way
                    scratch.symlink_to(original)
                self.has_links = scratch.is_symlink()
                if not self.has_links:
                    _log.info(
                        "Links are not allowed in %s, so the files are copied.", target.parent
                    )
            if not (is_link := scratch.is_symlink()):
                shutil.copyfile(original, scratch)
            if replace:
                scratch.replace(target)
            else:
                _move(scratch, target)
        finally:
            scratch.unlink(missing_ok=True)
        return "link" if is_link else "copy"


def _move(path: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if os.path.lexists(target):
        raise FileExistsError(errno.EEXIST, "it has appeared meanwhile")
    path.rename(target)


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
            marks = itertools.chain([pack], numbered) if pack else numbered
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
    own = [name for name in ours if name not in theirs]
    if not own and ours != theirs:
        own = list(ours[-1:])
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
