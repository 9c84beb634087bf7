"""Writing files whole or not at all, and never over an input or a user's work.

Every output goes through `write_output`. It replaces only a file of the same kind that this program
wrote and nobody has changed since. Any other is kept beside the new one.
"""

import filecmp
import itertools
import json
import logging
import os
import re
import secrets
import stat
import sys
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from ..errors import InputError
from . import written
from .wording import abridged, count

PathLike = str | os.PathLike[str]
Content = bytes | str | Callable[[BinaryIO], object]  # or a function that writes it

_IN_USE = "it is open in another program, or read-only"
_OPEN_FILES = "/proc/self/fd"

_log = logging.getLogger(__name__)


def write_output(path: PathLike, content: Content, kind: str) -> Path | None:
    """Write a file of some `kind`, and return where any earlier one was kept."""
    if kept := _write(Path(path).expanduser(), content, kind):
        _log.info("The earlier %s is kept as %s", Path(path).name, kept)
    return kept


def write_outputs(
    folder: Path,
    files: Mapping[str, Content],
    kind: str,
    stale: Iterable[str] = (),
    spared: Collection[PathLike] = (),
) -> None:
    """Write files by name. Others of ours that match a `stale` glob go, unless `spared`."""
    kept = [path for name, x in files.items() if (path := _write(folder / name, x, kind))]
    if kept:
        _log.info("Kept %s: %s.", count(len(kept), "earlier file"), abridged(kept))
    for path in {x for glob in stale for x in folder.glob(glob)} - {folder / x for x in files}:
        if is_ours(path, kind) and not any(is_same_file(path, each) for each in spared):
            path.unlink()


def is_ours(path: Path, kind: str) -> bool:
    """Whether this program wrote the file, as that kind, and nobody has changed it."""
    return path.is_file() and written.is_listed(_checksum(path, kind))


def _checksum(path: Path, kind: str) -> bytes:
    with suppress(OSError), path.open("rb") as file:
        return written.checksum(file, path.name, kind)
    return b"unreadable"


def _write(target: Path, content: Content, kind: str) -> Path | None:
    with _scratch_for(target) as scratch:
        for left in target.parent.glob(f"{scratch.name[:7]}{'[0-9a-f]' * 6}"):  # by a killed run
            left.unlink(missing_ok=True)
        with _opened(scratch) as file:
            if isinstance(content, str):
                content = content.encode(errors="backslashreplace")
            file.write(content) if isinstance(content, bytes) else content(file)
            written.add(entry := written.checksum(file, target.name, kind))
            if isinstance(file.name, int):  # it has no name yet
                # A descriptor makes `link` follow the symbolic link before Python 3.13.
                name = scratch if os.path.lexists(target) else target
                os.link(f"{_OPEN_FILES}/{file.name}", name, src_dir_fd=file.name)
                if name == target:
                    return None
        earlier = _checksum(target, kind) if target.is_file() and target.stat().st_size else entry
        kept = None if earlier == entry or written.is_listed(earlier) else _free_name(target, "old")
        _replace(target, scratch, kept)
    return kept


def _opened(scratch: Path) -> BinaryIO:
    """A new file. On Linux it has no name, so that nothing is left if the program is killed."""
    if hasattr(os, "O_TMPFILE") and Path(_OPEN_FILES).is_dir():
        with suppress(OSError):  # not every disk allows it
            return os.fdopen(os.open(scratch.parent, os.O_TMPFILE | os.O_RDWR, 0o666), "w+b")
    return scratch.open("w+b")


@contextmanager
def whole_file(path: PathLike) -> Iterator[Path]:
    """For the program's own files: a scratch path that becomes `path` if the block finishes."""
    with _scratch_for(target := Path(path).expanduser()) as scratch:
        yield scratch
        _replace(target, scratch)


def set_aside(path: Path, unless_like: Path | None = None) -> None:
    """Make room for a download. The earlier file's new ending keeps it out of any scan."""
    if path.is_file() and not (unless_like and filecmp.cmp(path, unless_like, shallow=False)):
        names = (path.with_name(f"{path.name}.old{number}") for number in itertools.count(1))
        kept = path.rename(next(name for name in names if not os.path.lexists(name)))
        _log.info("The earlier %s, which differs, is kept as %s", path.name, kept)


@contextmanager
def _scratch_for(target: Path) -> Iterator[Path]:
    if target.is_dir():
        raise InputError(f"cannot write {target}: it is a folder; give a file name")
    scratch = scratch_path(target.parent, target.name)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {target}: {error.strerror or error}") from error


def scratch_path(folder: Path, name: str = "") -> Path:
    """A hidden name, whose first half is the same whenever it is to become `name`."""
    return folder / f".{zlib.crc32(os.fsencode(name)) >> 8:06x}{secrets.token_hex(3)}"


def is_scratch_name(name: str) -> bool:
    """Whether `scratch_path` could have given it."""
    return re.fullmatch(r"\.[0-9a-f]{12}", name) is not None


def _replace(target: Path, scratch: Path, kept: Path | None = None) -> None:
    """Move `scratch` to `target`. If the target is locked, keep the result under another name."""
    try:
        if kept:
            target.rename(kept)
        scratch.replace(target)
    except PermissionError as error:
        if not target.exists():
            raise
        spare = scratch.rename(_free_name(target, "new"))
        raise InputError(f"cannot write {target}: {_IN_USE}; the result is in {spare}") from error


def _free_name(path: Path, mark: str) -> Path:
    names = (path.with_stem(f"{path.stem}.{mark}{number}") for number in itertools.count(1))
    return next(name for name in names if not os.path.lexists(name))


def to_json(document: object) -> str:
    """Standard JSON, in which a number that is not finite is null."""
    plain = json.loads(json.dumps(document), parse_constant=lambda name: None)
    return json.dumps(plain, indent=1)


def identity(status: os.stat_result) -> tuple[int, ...]:
    """A key that is equal for all links to one file. On a network disk it may not be unique."""
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def is_same_file(one: PathLike, other: PathLike) -> bool:
    """As `os.path.samefile`, without trusting inode numbers alone. False if either is missing."""
    try:
        if identity(Path(one).stat()) != identity(Path(other).stat()):
            return False
        is_one_path = os.path.realpath(one) == os.path.realpath(other)
        return is_one_path or filecmp.cmp(one, other, shallow=False)
    except (OSError, ValueError):
        return False


def protect_inputs(output: PathLike | None, inputs: Iterable[object]) -> None:
    """Refuse an output that is one of the inputs, under any name."""
    if output is None or not os.path.exists(target := Path(output).expanduser()):  # noqa: PTH110
        return
    if any(isinstance(x, str | os.PathLike) and is_same_file(target, x) for x in inputs):
        raise InputError(f"{output} is an input; choose another name for the output")


def check_output(output: PathLike, inputs: Iterable[object] = ()) -> None:
    """Refuse, before any work, a file that could not be written or that is an input."""
    target = Path(output).expanduser()
    protect_inputs(target, inputs)
    try:
        if target.is_dir():
            raise InputError(f"cannot write {target}: it is a folder; give a file name")
        with suppress(FileNotFoundError):
            if not stat.S_ISREG(target.stat().st_mode):  # and a name that is too long raises
                raise InputError(f"cannot write {target}: it is a device or a pipe")
        try_writing_in(target.absolute().parent)
    except OSError as error:
        raise InputError(f"cannot write {target}: {error.strerror or error}") from error
    if sys.platform == "win32" and target.exists():
        try:
            target.open("r+b").close()
            target.replace(target)
        except OSError as error:
            raise InputError(f"cannot write {target}: {_IN_USE}; close it first") from error


def try_writing_in(folder: Path) -> None:
    """Raise `OSError` unless the folder, or the nearest above it that exists, takes a new file.

    Permissions do not show a full or read-only disk, so this really writes. It avoids `tempfile`,
    which on Windows mistakes a refusal for a name clash and retries for hours.
    """
    nearest = next((each for each in (folder, *folder.parents) if each.exists()), folder)
    trial = scratch_path(nearest)
    try:
        with _opened(trial) as file:
            file.write(b"0")
    finally:
        with suppress(OSError):
            trial.unlink()


def relative_path(path: PathLike, folder: PathLike) -> str:
    """`path` relative to `folder`, with `/`. A path on another drive stays absolute."""
    path = Path(path).resolve()
    with suppress(ValueError):
        path = Path(os.path.relpath(path, Path(folder).expanduser().resolve()))
    return path.as_posix()
