"""Groups of the same recording, and which copy of each to keep.

Signatures propose a group. Each file in it is then compared, whole, with those to keep, and goes
with the nearest. So no file is called a copy through a chain of others.
"""

import math
import os
import re
from collections import defaultdict
from contextlib import ExitStack
from itertools import dropwhile
from typing import Any, NamedTuple

from ..audio.limits import MAX_RECORDING_SECONDS
from ..common.progress import progress
from ..datasets.paths import Sound
from ..errors import AudioError
from ..extraction.cache import Cache
from ..recognition.doubts import CLIPPED
from .collection import Library

IDENTICAL, SAME_RECORDING = "identical", "same recording"

_LOSSLESS = re.compile(r"PCM|FLOAT|DOUBLE|FLAC|ALAC|WAVPACK|TTA|APE|LOSSLESS|ARRAY")
_DEPTH = re.compile(r"(?:PCM|ALAC)_[SUF]?(\d+)")
_CD_RATE, _CD_DEPTH = 44_100, 16
_MIN_PAIRS_FOR_WORKERS, _PAIRS_PER_TASK = 48, 16

Pair = tuple[int, int]


class Duplicates(NamedTuple):
    """The positions of a group's sounds, with the one to keep first, and how each matches it."""

    sounds: list[int]
    matches: list[str]
    reason: str

    @property
    def match(self) -> str:
        return SAME_RECORDING if SAME_RECORDING in self.matches else IDENTICAL


def find_duplicates(library: Library) -> list[Duplicates]:
    """The groups, in the order of their first sounds."""
    proposed = [n for group in library.copy_groups for n in group]
    library.answers(proposed)  # all at once
    merits = {n: _merits(library, n) for n in proposed}
    digests = dict(zip(proposed, library.digests(proposed), strict=True))

    def rank(position: int) -> list[float]:
        return [*merits[position].values(), -position]

    waiting = [sorted(group, key=rank, reverse=True) for group in library.copy_groups]
    nearest: dict[int, tuple[float, int]] = {}  # each copy's residual, and the sound to keep
    while waiting:
        pairs = [(keep, n) for keep, *others in waiting for n in others]
        for (keep, n), residual in _residuals(library, pairs, digests).items():
            if residual < nearest.get(n, [math.inf])[0]:
                nearest[n] = residual, keep
        left = (list(dropwhile(nearest.__contains__, group[1:])) for group in waiting)
        waiting = [group for group in left if len(group) > 1]
    copies = defaultdict(list)
    for n in sorted(nearest, key=rank, reverse=True):
        copies[nearest[n][1]].append(n)
    found = []
    for keep, others in copies.items():
        best, second = merits[keep], merits[others[0]]
        reason = next((x for x in best if best[x] != second[x]), "they are equally good")
        sounds = [keep, *others]
        matches = [IDENTICAL if digests[n] == digests[keep] else SAME_RECORDING for n in sounds]
        found.append(Duplicates(sounds, matches, reason))
    return sorted(found, key=lambda group: min(group.sounds))


def describe_group(library: Library, group: Duplicates) -> dict[str, Any]:
    """Which to `keep`, the `reason`, the `match`, and the facts of each file."""
    files = [
        {"path": library.paths[n]}
        | {x: getattr(library.described[n], x) for x in ("format", "rate", "seconds")}
        | {"match": group.match if n == group.sounds[0] else match}
        for n, match in zip(group.sounds, group.matches, strict=True)
    ]
    return {"keep": files[0]["path"], "reason": group.reason, "match": group.match, "files": files}


def _residuals(library: Library, pairs: list[Pair], digests: dict[int, bytes]) -> dict[Pair, float]:
    """Each pair's `residual_db`, which is cached."""
    keys = {(a, b): digests[a] + digests[b] + b"null test" for a, b in pairs}
    wanted = {key: (a, b) for (a, b), key in keys.items() if digests[a] != digests[b]}
    with Cache(library.extraction.cache) as store:
        known = dict(store.get(list(wanted)))
        missing = {key: pair for key, pair in wanted.items() if key not in known}
        outcomes = zip(missing, _compare_all(library, list(missing.values())), strict=True)
        new = {key: {"residual": residual} for key, residual in outcomes if residual is not None}
        store.put(new)
    found = dict.fromkeys(wanted, math.inf) | {k: x["residual"] for k, x in (known | new).items()}
    return {pair: found.get(key, -math.inf) for pair, key in keys.items()}


def _compare_all(library: Library, pairs: list[Pair]) -> list[float | None]:
    """Each pair's residual, or None if it could no longer be read."""

    def source(position: int) -> str | Sound:
        sound = library.sounds[position]
        return os.path.abspath(sound) if isinstance(sound, str) else sound  # noqa: PTH100

    sources = [[source(n) for n in pair] for pair in pairs]
    tasks = [(sources[n : n + _PAIRS_PER_TASK],) for n in range(0, len(pairs), _PAIRS_PER_TASK)]
    extraction, is_few = library.extraction, len(pairs) < _MIN_PAIRS_FOR_WORKERS
    here = enumerate(_compare(*task) for task in tasks)
    outcomes: list[float | None] = [None] * len(pairs)
    with progress("Comparing", len(pairs), show=extraction.verbose and not is_few) as advance:
        for number, batch in here if is_few else extraction.workers.run(_compare, tasks):
            if isinstance(batch, list):  # unless its worker crashed
                outcomes[number * _PAIRS_PER_TASK : (number + 1) * _PAIRS_PER_TASK] = batch
                advance(len(batch))
    return outcomes


def _compare(pairs: list[list[str | Sound]]) -> list[float | None]:
    from ..audio.decode import from_array, mono_pieces
    from ..audio.null_test import Take, residual_db
    from ..audio.streams import open_stream

    def take(sound: str | Sound) -> Take:
        if isinstance(sound, Sound):
            return Take([from_array(*sound).samples], sound.rate, _CD_DEPTH)
        stream = files.enter_context(open_stream(sound, MAX_RECORDING_SECONDS))
        return Take(mono_pieces(stream, []), stream.rate, _depth(stream.format), stream.format)

    outcomes: list[float | None] = []
    for one, other in pairs:
        try:
            with ExitStack() as files:
                outcomes.append(residual_db(take(one), take(other)))
        except AudioError:
            outcomes.append(None)
    return outcomes


def _depth(format_name: str) -> int | None:
    """The bits of each sample, or None for a lossy format."""
    name = format_name.upper()
    if not _LOSSLESS.search(name) or "DPCM" in name or "LAW" in name:
        return None
    if found := _DEPTH.search(name):
        return int(found[1])
    return 32 if "FLOAT" in name or "DOUBLE" in name else 16


def _merits(library: Library, position: int) -> dict[str, float]:
    """The criteria for keeping a copy, most important first. Higher is better."""
    described, sound = library.described[position], library.sounds[position]
    name, depth = described.format.upper(), _depth(described.format)
    size = os.path.getsize(sound) if isinstance(sound, str) else 0  # noqa: PTH202
    return {
        "it is undamaged": not described.warnings,
        "it is not clipped": CLIPPED not in library.faults(position),
        "it is lossless": (depth or 0) >= _CD_DEPTH and described.rate >= _CD_RATE // 2,
        "it has the highest sample rate": min(described.rate, _CD_RATE),
        "it has the highest bit rate": 0 if depth else size / described.seconds // 1_000,
        "it has the least padding": -round(described.seconds, 1),
        "it is in stereo": described.channels > 1,
        "it has the highest resolution": (depth or _CD_DEPTH) * described.rate,
        "any sampler opens its format": name.startswith(("WAV", "AIFF")) + 0.5 * ("FLAC" in name),
        "it has the shortest path": -len(library.paths[position]),
    }
