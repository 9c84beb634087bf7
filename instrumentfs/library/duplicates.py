"""Groups of the same recording, and which copy of each to keep."""

import os
import re
from typing import Any

from ..recognition.doubts import CLIPPED
from .collection import Library

_LOSSLESS = re.compile(r"PCM|FLOAT|DOUBLE|FLAC|ALAC|WAVPACK|TTA|APE|LOSSLESS")
_DEPTH = re.compile(r"(?:PCM|ALAC)_[SUF]?(\d+)")
_CD_RATE, _CD_DEPTH = 44_100, 16


def duplicate_groups(library: Library) -> list[list[int]]:
    """The positions of each group's sounds, with the one to keep first."""
    library.answers([n for group in library.copy_groups for n in group])  # all at once
    return [
        sorted(group, key=lambda n: list(_merits(library, n).values()), reverse=True)
        for group in library.copy_groups
    ]


def describe_group(library: Library, group: list[int]) -> dict[str, Any]:
    """Which to `keep`, the `reason`, and each file's format and length."""
    best, second = (_merits(library, position) for position in group[:2])
    reason = next((text for text in best if best[text] != second[text]), "they are equally good")
    files = [
        {"path": library.paths[n]}
        | {x: getattr(library.described[n], x) for x in ("format", "rate", "seconds")}
        for n in group
    ]
    return {"keep": library.paths[group[0]], "reason": reason, "files": files}


def _merits(library: Library, position: int) -> dict[str, float]:
    """The criteria for keeping a copy, most important first. Higher is better."""
    described, sound = library.described[position], library.sounds[position]
    name = described.format.upper()
    is_lossless = bool(_LOSSLESS.search(name)) and "ADPCM" not in name
    depth = 32 if "FLOAT" in name or "DOUBLE" in name else 16
    if found := _DEPTH.search(name):
        depth = int(found[1])
    size = os.path.getsize(sound) if isinstance(sound, str) else 0  # noqa: PTH202
    return {
        "it is undamaged": not described.warnings,
        "it is not clipped": CLIPPED not in library.faults(position),
        "it is lossless": is_lossless and depth >= _CD_DEPTH and described.rate >= _CD_RATE // 2,
        "it has the highest sample rate": min(described.rate, _CD_RATE),
        "it has the highest bit rate": 0 if is_lossless else size / described.seconds // 1_000,
        "it has the least padding": -round(described.seconds, 1),
        "it is in stereo": described.channels > 1,
        "it has the highest resolution": depth * described.rate,
        "any sampler opens its format": name.startswith(("WAV", "AIFF")) + 0.5 * ("FLAC" in name),
        "it has the shortest path": -len(library.paths[position]),
    }
