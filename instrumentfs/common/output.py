"""Writing files whole or not at all, and never over an input."""

import filecmp
import itertools
import json
import logging
import os
import re
import secrets
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..errors import InputError

PathLike = str | os.PathLike[str]

_IN_USE = "it is open in another program, or read-only"

_log = logging.getLogger(__name__)


@contextmanager
def whole_file(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` only if the block finishes."""
    target = Path(path).expanduser()
    if target.is_dir():
        raise InputError(f"cannot write {target}: it is a folder; give a file name")
    scratch = scratch_path(target.parent, target.suffix)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            _replace(target, scratch)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {target}: {error.strerror or error}") from error


def scratch_path(folder: Path, suffix: str = "") -> Path:
    return folder / f".{secrets.token_hex(6)}{suffix}"


def is_scratch_name(name: str) -> bool:
    """Whether `scratch_path` could have given it, with no suffix."""
    return re.fullmatch(r"\.[0-9a-f]{12}", name) is not None


def _replace(target: Path, scratch: Path) -> None:
    """Move `scratch` to `target`. If the target is locked, keep the result under another name."""
    try:
        scratch.replace(target)
    except PermissionError as error:
        if not target.exists():
            raise
        spare = scratch.rename(_free_name(target, "new"))
        raise InputError(f"cannot write {target}: {_IN_USE}; the result is in {spare}") from error


def _free_name(path: Path, mark: str) -> Path:
    names = (path.with_stem(f"{path.stem}.{mark}{number}") for number in itertools.count(1))
    return next(name for name in names if not name.exists())


def write_text(path: PathLike, text: str) -> None:
    """Write UTF-8 text as a whole file."""
    with whole_file(path) as scratch:
        scratch.write_text(text, encoding="utf-8", errors="backslashreplace", newline="")


def keep_copy(path: Path, content: bytes) -> Path:
    """Save a file's earlier content beside it, under a name that is free."""
    copy = _free_name(path, "old")
    with whole_file(copy) as scratch:
        scratch.write_bytes(content)
    return copy


@contextmanager
def earlier_kept(path: Path) -> Iterator[None]:
    """If the block changes a file that someone may have edited, keep its earlier content too."""
    earlier = path.read_bytes() if path.is_file() else b""
    copy = keep_copy(path, earlier) if earlier else None
    try:
        yield
    finally:
        if copy and path.read_bytes() == earlier:
            copy.unlink()
        elif copy:
            _log.info("The earlier %s, which differs, is kept as %s", path.name, copy)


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
            target.lstat()  # refuses a name that is too long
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
        trial.write_bytes(b"0")
    finally:
        with suppress(OSError):
            trial.unlink()


def relative_path(path: PathLike, folder: PathLike) -> str:
    """`path` relative to `folder`, with `/`. A path on another drive stays absolute."""
    path = Path(path).resolve()
    with suppress(ValueError):
        path = Path(os.path.relpath(path, Path(folder).expanduser().resolve()))
    return path.as_posix()
