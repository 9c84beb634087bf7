"""Groups of the same recording.

Signatures propose a group. Each file in it is then compared, whole, with the fullest ones, and goes
with the nearest. So no file is called a copy through a chain of others.
"""

import math
import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from functools import partial
from itertools import dropwhile
from pathlib import Path, PurePath
from typing import Any, NamedTuple

import numpy as np

from ..audio.contents import Contents, measure_contents
from ..audio.decode import channels_of, from_array, mono_pieces
from ..audio.limits import MAX_RECORDING_SECONDS
from ..audio.residual import Signal, residual_db
from ..audio.sound import Samples
from ..audio.streams import CUT_OFF, Stream, open_stream
from ..errors import AudioError
from ..recognition.doubts import CLIPPED
from ..util.cache import Record
from ..util.workers import Crashed
from .collection import Library
from .keeping import Advice, Copy, advise

IDENTICAL, SAME_RECORDING = "identical", "same recording"

_LOSSLESS = re.compile(r"PCM|FLOAT|DOUBLE|FLAC|ALAC|WAVPACK|TTA|APE|LOSSLESS|ARRAY")
_DEPTH = re.compile(r"(?:PCM|ALAC)_[SUF]?(\d+)")
_CD_DEPTH = 16
_MIN_JOBS_FOR_WORKERS, _JOBS_PER_TASK = 48, 16

Sounds = tuple[int, ...]  # positions in the library


class Duplicates(NamedTuple):
    """A group's sounds, with any to keep first; how each matches that; and what each has."""

    sounds: list[int]
    matches: list[str]
    has: list[list[str]]
    reason: str
    has_keeper: bool

    @property
    def match(self) -> str:
        return SAME_RECORDING if SAME_RECORDING in self.matches else IDENTICAL


def find_duplicates(library: Library) -> list[Duplicates]:
    """The groups, in the order of their first sounds."""
    proposed = [n for group in library.copy_groups for n in group]
    digests = dict(zip(proposed, library.digests(proposed), strict=True))
    copies = _copies(library, digests)

    def rank(position: int) -> tuple[float, ...]:
        """Stereo comes first, since two different images could both match their mono mix."""
        copy = copies[position]
        channels = copy.contents.channels if copy.contents else 0
        return channels, not copy.is_damaged, copy.resolution, copy.rate, copy.bit_rate, -position

    waiting = [sorted(copies.keys() & x, key=rank, reverse=True) for x in library.copy_groups]
    nearest: dict[int, tuple[float, int]] = {}  # each copy's residual, and the sound it goes with
    while waiting := [group for group in waiting if len(group) > 1]:
        pairs = [(first, n) for first, *others in waiting for n in others]
        for (first, n), residual in zip(pairs, _residuals(library, pairs, digests), strict=True):
            if residual < nearest.get(n, [math.inf])[0]:
                nearest[n] = residual, first
        waiting = [list(dropwhile(nearest.__contains__, group[1:])) for group in waiting]
    # A pack's neighbours, one knob setting apart, may both pass against a decoded copy of one.
    # So the files of one format must also pass against the nearest of them.
    closest: dict[tuple[int, str, int], int] = {}
    pairs = []
    for n in sorted(nearest, key=nearest.__getitem__):
        kind = nearest[n][1], library.analyses[n].format, copies[n].rate
        pairs.append((closest.setdefault(kind, n), n))
    for (_, n), residual in zip(pairs, _residuals(library, pairs, digests), strict=True):
        if residual == math.inf:
            del nearest[n]
    members = defaultdict(list)
    for n in sorted(nearest, key=rank, reverse=True):
        members[nearest[n][1]].append(n)
        copies[n] = copies[n]._replace(residual=nearest[n][0])
    groups = ([first, *others] for first, others in members.items())
    found = [_advised(each, advise([copies[n] for n in each]), digests) for each in groups]
    return sorted(found, key=lambda group: min(group.sounds))


def _residuals(
    library: Library, pairs: list[tuple[int, int]], digests: dict[int, bytes]
) -> list[float]:
    """What each pair's null test leaves, in dB, or infinity if they are not one recording."""
    differing = [(a, b) for a, b in pairs if digests[a] != digests[b]]
    tested = _cached(library, "Comparing", _null_test, differing, digests)
    return [
        -math.inf if digests[a] == digests[b] else tested.get((a, b), {}).get("db", math.inf)
        for a, b in pairs
    ]


def _advised(sounds: list[int], advice: Advice, digests: dict[int, bytes]) -> Duplicates:
    order = sorted(range(len(sounds)), key=lambda place: place != advice.keep)
    sounds, has = [sounds[n] for n in order], [advice.has[n] for n in order]
    matches = [IDENTICAL if digests[n] == digests[sounds[0]] else SAME_RECORDING for n in sounds]
    return Duplicates(sounds, matches, has, advice.reason, advice.keep is not None)


def group_details(library: Library, group: Duplicates) -> dict[str, Any]:
    """Which to `keep`, if any, the `reason`, the `match`, and the facts of each file."""
    files = [
        {"path": library.paths[n]}
        | {x: getattr(library.analyses[n], x) for x in ("format", "rate", "seconds")}
        | {"match": group.match if n == group.sounds[0] else match, "has": has}
        for n, match, has in zip(group.sounds, group.matches, group.has, strict=True)
    ]
    keep = files[0]["path"] if group.has_keeper else None
    return {"keep": keep, "reason": group.reason, "match": group.match, "files": files}


def _copies(library: Library, digests: dict[int, bytes]) -> dict[int, Copy]:
    """The facts of each proposed sound that can still be read."""
    library.answers(list(digests))  # all at once
    differing = [x for x in library.copy_groups if len({digests[n] for n in x}) > 1]
    jobs = [(n,) for group in differing for n in group]
    measured = _cached(library, "Measuring", _measure, jobs, digests)
    neighbours = Counter(PurePath(path).parent for path in library.paths) if digests else Counter()
    copies = {}
    for n in set(digests) - {job[0] for job in jobs if job not in measured}:
        analysis, sound, path = library.analyses[n], library.sounds[n], library.paths[n]
        status = Path(sound).stat() if isinstance(sound, str) else None
        found = measured.get((n,))
        copies[n] = Copy(
            path,
            analysis.rate,
            analysis.channels,
            bit_rate=status.st_size / analysis.seconds if status else 0,
            is_damaged=CUT_OFF in analysis.warnings,
            is_clipped=CLIPPED in library.defects(n),
            neighbours=neighbours[PurePath(path).parent],
            modified=status.st_mtime if status else 0,
            contents=Contents(*found["contents"]) if found else None,
            stored=found["stored"] if found else None,
        )
    return copies


def _cached(
    library: Library,
    title: str,
    function: Callable[..., Record],
    jobs: Iterable[Sounds],
    digests: dict[int, bytes],
) -> dict[Sounds, Record]:
    """The function of each job's sounds, unless one could no longer be read."""
    keys = {job: b"".join([*map(digests.__getitem__, job), title.encode()]) for job in jobs}
    with library.runner.cache() as store:
        known = dict(store.get(list(set(keys.values()))))
        missing = {key: job for job, key in keys.items() if key not in known}
        outcomes = _run_all(library, title, function, list(missing.values()))
        store.put(new := {key: x for key, x in zip(missing, outcomes, strict=True) if x})
    known |= new
    return {job: known[key] for job, key in keys.items() if key in known}


def _run_all(
    library: Library, title: str, function: Callable[..., Record], jobs: list[Sounds]
) -> list[Record | None]:
    def source(position: int) -> str | Samples:
        sound = library.sounds[position]
        return os.path.abspath(sound) if isinstance(sound, str) else sound  # noqa: PTH100

    sources = [[source(n) for n in job] for job in jobs]
    tasks = [(sources[n : n + _JOBS_PER_TASK],) for n in range(0, len(jobs), _JOBS_PER_TASK)]
    is_few = len(jobs) < _MIN_JOBS_FOR_WORKERS
    batches = library.runner.map(
        partial(_run, function), tasks, "" if is_few else title, here=is_few
    )
    outcomes: list[Record | None] = []
    for (given,), batch in zip(tasks, batches, strict=True):
        outcomes += [None] * len(given) if isinstance(batch, Crashed) else batch
    return outcomes


def _run(function: Callable[..., Record], jobs: list[list[str | Samples]]) -> list[Record | None]:
    outcomes: list[Record | None] = []
    for sounds in jobs:
        try:
            outcomes.append(function(*sounds))
        except AudioError:
            outcomes.append(None)
    return outcomes


def _measure(sound: str | Samples) -> Record:
    if isinstance(sound, Samples):
        contents = measure_contents([channels_of(*sound)], sound.rate, is_lossless=True)
        return {"contents": contents, "stored": {}}
    with open_stream(sound, MAX_RECORDING_SECONDS) as stream:
        contents = measure_contents(stream.blocks(), stream.rate, bool(_depth(stream.format)))
        return {"contents": contents, "stored": stream.stored()}


def _null_test(one: str | Samples, other: str | Samples) -> Record:
    """Channel against channel, unless one is mono: that is compared with the other's mix."""
    with ExitStack() as files:
        opened = [
            x
            if isinstance(x, Samples)
            else files.enter_context(open_stream(x, MAX_RECORDING_SECONDS))
            for x in (one, other)
        ]
        channels = {
            channels_of(*x).shape[1] if isinstance(x, Samples) else x.channels for x in opened
        }
        if len(channels) > 1 and 1 not in channels:
            return {"db": math.inf}
        return {"db": residual_db(*(_signal(each, len(channels) > 1) for each in opened))}


def _signal(sound: Samples | Stream, as_mono: bool) -> Signal:
    if isinstance(sound, Samples):
        block = from_array(*sound).samples[:, None] if as_mono else channels_of(*sound)
        return Signal([block], sound.rate, _CD_DEPTH)
    blocks = (x[:, np.newaxis] for x in mono_pieces(sound, [])) if as_mono else sound.blocks()
    return Signal(blocks, sound.rate, _depth(sound.format), sound.format)


def _depth(format_name: str) -> int | None:
    """The bits of each sample, or None for a lossy format."""
    name = format_name.upper()
    if not _LOSSLESS.search(name) or "DPCM" in name or "LAW" in name:
        return None
    if found := _DEPTH.search(name):
        return int(found[1])
    return 32 if "FLOAT" in name or "DOUBLE" in name else 16
