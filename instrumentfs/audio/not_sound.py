"""Placeholders, archives and closed formats that cannot be decoded, with a remedy for each."""

import os
import re
from pathlib import Path
from typing import NamedTuple

HEAD_BYTES = 1 << 14

NOT_DOWNLOADED = (
    "it is in iCloud and not downloaded; in the Finder, choose Download Now on it or its folder"
)
_ONLINE_ONLY = "it is in the cloud and not downloaded; make its folder available offline"
_ICLOUD_PLACEHOLDER = re.compile(r"\.(.+)\.icloud")
_WINDOWS_ONLINE_ONLY, _MACOS_DATALESS = 0x441000, 0x40000000  # attributes and flags


class Kind(NamedTuple):
    """`start` matches the file's first bytes."""

    reason: str
    start: bytes
    suffixes: tuple[str, ...] = ()


ARCHIVE = Kind(
    "it is an archive; unpack it, and give the folder that comes out",
    rb"PK\x03\x04|Rar!\x1a|7z\xbc\xaf|\x1f\x8b\x08|BZh\d1AY|\xfd7zXZ|.{257}ustar",
    (".zip", ".rar", ".7z", ".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz"),
)
_KINDS = [
    ARCHIVE,
    Kind(
        "it is a Git LFS pointer, not the sound itself; run `git lfs pull` in its repository",
        rb"version \S+git-lfs",
    ),
    Kind(
        "it is a git-annex pointer, not the sound itself; run `git annex get` in its repository",
        rb"/annex/objects/",
    ),
    Kind(
        "it is a web page, probably from a download that failed; download the sound again",
        rb"(?i:\s*<(?:!doctype html|html))",
    ),
    Kind(
        "it is encrypted Ableton content, which only Live can read; export it from Live as WAV",
        rb"FORM....AIFC.*?COMM.{22}able",
    ),
    Kind(
        "it is in Kontakt's NCW format, which cannot be read; in Kontakt, save its instrument "
        "again with uncompressed samples",
        rb"\x01\xa8\x9e\xd6",
        (".ncw",),
    ),
    Kind(
        "it is a REX loop, which cannot be read; load it in a DAW, and export it as WAV",
        rb"CAT ....REX2",
        (".rx2", ".rex", ".rcy"),
    ),
    Kind(
        "it is a sampler's bank of many sounds, which cannot be read; export its samples as WAV",
        rb"RIFF....(?:sfbk|DLS )",
        (".sf2", ".sf3", ".dls", ".gig", ".nkx", ".nks"),
    ),
]


def reason_by_content(head: bytes) -> str | None:
    """Why a file that starts with these `HEAD_BYTES` is no sound, if its kind is known."""
    return next((x.reason for x in _KINDS if re.match(x.start, head, re.DOTALL)), None)


def reason_by_name(name: str) -> str | None:
    """Why a file of this name would be no sound, if its kind is known."""
    if name_in_icloud(name):
        return NOT_DOWNLOADED
    return next((x.reason for x in _KINDS if name.lower().endswith(x.suffixes)), None)


def name_in_icloud(name: str) -> str | None:
    """The name of the file that a placeholder stands for, or None if this is no placeholder."""
    found = _ICLOUD_PLACEHOLDER.fullmatch(name)
    return found[1] if found else None


def reason_in_cloud(path: Path) -> str | None:
    """The reason to report if the file is a cloud placeholder that has not been downloaded."""
    if os.path.lexists(path.parent / f".{path.name}.icloud"):
        return NOT_DOWNLOADED
    try:
        status = path.stat()
    except OSError:
        return None
    attributes, flags = getattr(status, "st_file_attributes", 0), getattr(status, "st_flags", 0)
    return _ONLINE_ONLY if attributes & _WINDOWS_ONLINE_ONLY or flags & _MACOS_DATALESS else None
