"""Which files this program has written, so that it can tell them from a user's own.

A file is known by its name, its content and its kind, and so still after its folder has moved.
Only a checksum of those is kept. Without the list, every file counts as the user's.
"""

import hashlib
import os
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import platformdirs

_MOST_ENTRIES = 50_000


def checksum(file: BinaryIO, name: str, kind: str) -> bytes:
    """What a file is listed under. `kind` says what it holds, such as "features"."""
    file.seek(0)
    digest = hashlib.sha256(f"{kind}\0{name}\0".encode(errors="backslashreplace"))
    while block := file.read(1 << 20):
        digest.update(block)
    return digest.hexdigest()[:32].encode()


def is_listed(entry: bytes) -> bool:
    return entry in _entries()


def add(entry: bytes) -> None:
    """List a file, if the list can be written. A full list loses its older half."""
    if entry in (entries := _entries()):
        return
    with suppress(OSError):
        (path := _list_file()).parent.mkdir(parents=True, exist_ok=True)
        if entries.count(b"\n") >= _MOST_ENTRIES:
            path.write_bytes(entries[len(entries) // 2 :])
        with path.open("ab") as file:
            file.write(entry + b"\n")


def _entries() -> bytes:
    with suppress(OSError):
        return _list_file().read_bytes()
    return b""


def _list_file() -> Path:
    folder = os.environ.get("INSTRUMENTFS_STATE") or platformdirs.user_state_dir("instrumentfs")
    return Path(folder, "written.txt")
