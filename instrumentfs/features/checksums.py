"""Identify files by their content, and read again only those that may have changed."""

import hashlib
import math
import os
import stat
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from ..audio.limits import MAX_RECORDING_SECONDS
from ..audio.streams import open_stream, unreadable
from ..errors import AudioError
from ..util.cache import Cache
from ..util.progress import progress
from ..util.runner import Runner
from ..util.workers import Crashed
from .failures import CRASHED

_CHUNK_BYTES = 1 << 20
_LARGE_BYTES = 64 << 20
_FILES_PER_TASK = 128
_MANY_FILES = 5_000
_CLOCK_STEP_SECONDS = 3  # a file changed again within so long may keep its times


class Checksum(NamedTuple):
    """A file's SHA-256 and its `stamp` (size, inode and times), or why it has none."""

    digest: bytes
    stamp: bytes
    error: str = ""


def checksums(
    paths: list[str], cache: Cache, max_seconds: float, runner: Runner
) -> dict[str, Checksum]:
    """One for each path. The cache remembers the digest that went with a path and its stamp."""
    known = cache.get_digests(paths)
    found = {path: Checksum(*each) for path, each in known.items() if _stamp_of(path) == each[1]}

    def read(new: list[str], most_bytes: float) -> None:
        batches = [new[n : n + _FILES_PER_TASK] for n in range(0, len(new), _FILES_PER_TASK)]
        # Counting the cores imports loky, which is too slow for a call on one note.
        pool = ThreadPoolExecutor(runner.jobs if len(batches) > 1 else 1)
        settled: dict[str, tuple[bytes, bytes]] = {}
        show = not runner.is_quiet and len(new) > _MANY_FILES
        try:
            with progress("Reading files", len(new), show=show) as advance:
                for batch in pool.map(lambda batch: [_read(x, most_bytes) for x in batch], batches):
                    for path, checksum, is_settled in filter(None, batch):
                        found[path] = checksum
                        if is_settled:
                            settled[path] = checksum[:2]
                    advance(len(batch))
        finally:
            pool.shutdown(cancel_futures=True)
        cache.put_digests(settled)

    read([path for path in paths if path not in found], _LARGE_BYTES)
    # Refuse a large file that is past a limit before reading its gigabytes.
    large = [path for path in paths if path not in found]
    for number, error in runner.as_completed(
        _header_error, [(path, max_seconds) for path in large]
    ):
        if error:
            reason = CRASHED if isinstance(error, Crashed) else error
            found[large[number]] = Checksum(b"", b"", reason)
    read([path for path in large if path not in found], math.inf)
    return found


def digests(files: Sequence[str], runner: Runner) -> list[bytes]:
    """Each file's SHA-256, or no bytes if it cannot be read."""
    whole = [os.path.join(os.getcwd(), file) for file in files]  # noqa: PTH109, PTH118
    with runner.cache(bool(files)) as cache:
        found = checksums(whole, cache, MAX_RECORDING_SECONDS, runner)
    return [found[file].digest for file in whole]


def is_unchanged(path: str, checksum: Checksum) -> bool:
    """Whether the file has been left alone since its checksum was taken."""
    return _stamp_of(path) == checksum.stamp


def joint_stamp(paths: list[str]) -> str | None:
    """A hash of the files' stamps, or None if one changed too recently for its stamp to be safe."""
    digest = hashlib.sha256(os.fsencode("\0".join(paths)))
    for path in paths:
        try:
            status = os.stat(path)  # noqa: PTH116
        except (OSError, ValueError):
            continue
        if not _is_settled(status):
            return None
        digest.update(_stamp(status))
    return digest.hexdigest()


def _is_settled(status: os.stat_result) -> bool:
    return time.time() - max(status.st_mtime, status.st_ctime) > _CLOCK_STEP_SECONDS


def _header_error(path: str, max_seconds: float) -> str:
    """What a file's header shows to be wrong with it, if anything."""
    try:
        with open_stream(path, max_seconds):
            return ""
    except AudioError as error:
        return str(error)
    except Exception:  # a fault of the program, which measuring will meet again and report
        return ""


def _read(path: str, most_bytes: float) -> tuple[str, Checksum, bool] | None:
    """The path, its checksum, and whether any later change is sure to alter its stamp.

    A file of more than `most_bytes` is left for later.
    """
    # Plain calls on strings: Path objects would cost as much as hashing a short note.
    try:
        status = os.stat(path)  # noqa: PTH116
        is_settled = _is_settled(status)
        if not stat.S_ISREG(status.st_mode):
            return path, Checksum(b"", b"", "it is not a file"), False
        if status.st_size > most_bytes:
            return None
        digest = hashlib.sha256()
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123
            while chunk := file.read(min(status.st_size + 1, _CHUNK_BYTES)):
                digest.update(chunk)
    except OSError as error:
        return path, Checksum(b"", b"", str(unreadable(error, path))), False
    except ValueError as error:
        return path, Checksum(b"", b"", str(error)), False
    return path, Checksum(digest.digest(), _stamp(status)), is_settled


def _stamp_of(path: str) -> bytes | None:
    try:
        return _stamp(os.stat(path))  # noqa: PTH116
    except (OSError, ValueError):
        return None


def _stamp(status: os.stat_result) -> bytes:
    return b"%x %x %x %x" % (status.st_size, status.st_ino, status.st_mtime_ns, status.st_ctime_ns)
