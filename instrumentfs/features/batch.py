"""Measure many sounds: each distinct content once, from the cache where it is there."""

import logging
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from importlib import metadata
from typing import Any, Generic

import numpy as np

from ..audio.limits import MAX_NOTE_SECONDS
from ..audio.sound import Sound
from ..util.progress import progress
from ..util.runner import Runner
from ..util.wording import count
from ..util.workers import Crashed
from .catalogue import FRAMES
from .checksums import Checksum, checksums, is_unchanged
from .failures import CRASHED, Failure, Outcome, attempt, stop_if_all_fail, warn_of_bugs
from .pipeline import Extracted, extract_notes, last_decoded
from .spec import FeatureSpec

_BATCH_FILES = 32
_TRIAL_FILES = 16
_FEW_SOUNDS = 24
_MIN_ARRAYS_FOR_WORKERS = 200

Batches = Iterator[dict[bytes, Any]]  # results by their keys

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Task(Generic[Outcome]):
    """What is done to each sound."""

    name: str  # in the cache's keys
    title: str  # of the progress bar
    function: Callable[[Sound, FeatureSpec], Outcome]
    outcome: type[Outcome]  # the dataclass that it gives, whose fields are cached
    max_seconds: float
    # Someone waits for the answer. So a few sounds get no progress bar, and a lone file is done in
    # this process, since starting a worker would double the time.
    is_interactive: bool = False


EXTRACTING = Task("features", "Extracting", extract_notes, Extracted, MAX_NOTE_SECONDS)


def run_task(
    task: Task[Outcome], sounds: Sequence[Sound], spec: FeatureSpec, runner: Runner
) -> list[Outcome | Failure]:
    """A result for each sound.

    A user's function is never cached: nothing could tell that all it depends on is unchanged.
    """
    here = os.getcwd()  # noqa: PTH109 (plain strings, since a library has many files)
    sounds = [x._replace(source=os.path.join(here, x.file)) if x.file else x for x in sounds]  # noqa: PTH118
    files = list(dict.fromkeys(sound.file for sound in sounds if sound.file))
    fewest_to_show = _FEW_SOUNDS if task.is_interactive else 1
    with runner.cache(bool(files) and not spec.has_own_code and FRAMES not in spec.sets) as cache:
        hashes = checksums(files, cache, task.max_seconds, runner)
        keys, results = _keys(sounds, hashes, _tag(task, spec))
        missing = {key: x for key, x in zip(keys, sounds, strict=True) if key not in results}
        cached = {
            key: Failure(**record) if "reason" in record else task.outcome(**record)
            for key, record in cache.get(list(missing))
        }
        if cached and not runner.is_quiet and len(sounds) >= fewest_to_show:
            _log.info("Took %s from the cache.", count(len(cached), "file"))
        results |= cached
        missing = {key: sound for key, sound in missing.items() if key not in cached}

        def is_cacheable(key: bytes, result: object) -> bool:
            if isinstance(result, Failure) and not result.is_permanent:
                return False
            return (file := missing[key].file) is not None and is_unchanged(file, hashes[file])

        if files:
            in_process = task.is_interactive and len(sounds) == 1 and not runner.is_remote
        else:  # arrays need no decoder, which could crash this process
            in_process = len(sounds) < _MIN_ARRAYS_FOR_WORKERS or runner.jobs == 1
        run = partial(_run_batches, task, spec, runner, in_process)
        has_worked = any(not isinstance(each, Failure) for each in cached.values())
        show = not runner.is_quiet and len(missing) >= fewest_to_show
        with progress(task.title, len(missing), show=show) as advance:
            for batch in run(missing) if has_worked else _after_a_trial(run, missing):
                cache.put({key: vars(x) for key, x in batch.items() if is_cacheable(key, x)})
                results |= batch
                advance(len(batch))
    warn_of_bugs(results.values())
    return [results[key] for key in keys]


def keep_freed_memory() -> None:
    """Stop glibc returning memory to the system after each note, which adds 14% to the time.

    Freeing one large, untouched block raises glibc's mmap and trim thresholds.
    """
    np.empty(30 << 20, np.uint8)


def _run_batches(
    task: Task,
    spec: FeatureSpec,
    runner: Runner,
    in_process: bool,
    sounds: dict[bytes, Sound],
    most: int = _BATCH_FILES,
) -> Batches:
    """Yield finished batches. One that crashes its worker is tried again a file at a time."""
    keys = list(sounds)
    size = most if in_process or not keys else min(most, len(keys) // (4 * runner.jobs) or 1)
    batches = [keys[n : n + size] for n in range(0, len(keys), size)]
    finished = runner.as_completed(
        partial(_run_batch, task.function, spec, os.getpid()),
        [([sounds[key] for key in batch],) for batch in batches],
        here=in_process,
        has_own_code=spec.has_own_code,
        first_alone=spec.has_own_code or "librosa" in spec.columns,  # which numba compiles
    )
    suspects: dict[bytes, Sound] = {}
    for number, results in finished:
        batch = batches[number]
        if not isinstance(results, Crashed):
            yield dict(zip(batch, _with_embeddings(results, spec), strict=True))
        elif len(batch) == 1:
            yield {batch[0]: Failure(CRASHED)}
        else:
            suspects |= {key: sounds[key] for key in batch}
    if suspects:
        yield from _run_batches(task, spec, runner, in_process, suspects, 1)


def _run_batch(
    function: Callable[..., Any], spec: FeatureSpec, parent: int, sounds: list[Sound]
) -> list[Any]:
    """What a worker does. An unusable sound gives a `Failure`, and the rest go on."""
    if os.getpid() != parent:
        keep_freed_memory()
    try:
        return [attempt(function, sound, spec) for sound in sounds]
    finally:
        last_decoded.cache_clear()


def _with_embeddings(results: list[Any], spec: FeatureSpec) -> list[Any]:
    """Run any pretrained model on the results' `clips`, so that only this process loads it."""
    usable = [each for each in results if not isinstance(each, Failure)]
    if not (usable and spec.has_embedding):
        return results
    clips = [clip for each in usable for clip in each.clips]
    values, first = np.concatenate([each.values for each in usable]), 0
    for each in spec.sets:
        if each.embedding:
            values = np.hstack([values[:, :first], each.embed(clips), values[:, first:]])
        first += len(each.features)
    ends = np.cumsum([len(each.values) for each in usable])
    for each, rows in zip(usable, np.split(values, ends[:-1]), strict=True):
        each.values, each.clips = rows, ()
    failure = Failure("its embedding is not finite")
    return [
        x if isinstance(x, Failure) or np.isfinite(x.values).all() else failure for x in results
    ]


def _after_a_trial(
    run: Callable[[dict[bytes, Sound]], Batches], sounds: dict[bytes, Sound]
) -> Batches:
    """First run a sample of the sounds, covering every extension, and stop if all of them fail."""
    suffixes = {x.file.rpartition(".")[2].lower(): key for key, x in sounds.items() if x.file}
    chosen = [*list(sounds)[:: 1 + len(sounds) // _TRIAL_FILES], *suffixes.values()]
    trial: dict[bytes, Any] = {}
    for batch in run({key: sounds[key] for key in chosen}):
        trial |= batch
        yield batch
    stop_if_all_fail(trial.values(), len(sounds))
    yield from run({key: sound for key, sound in sounds.items() if key not in trial})


def _keys(
    sounds: Sequence[Sound], hashes: dict[str, Checksum], tag: bytes
) -> tuple[list[bytes], dict[bytes, Any]]:
    """A key for each sound, which equal work shares; and the failures of unreadable files."""
    keys, failures = [], {}
    for number, sound in enumerate(sounds):
        found = hashes[sound.file] if sound.file else None
        if found and not found.error:
            keys.append(b"%b%b%a" % (found.digest, tag, (sound.split, sound.span)))
            continue
        keys.append(b"%d" % number)
        if found:
            failures[keys[-1]] = Failure(found.error)
    return keys, failures


def _tag(task: Task, spec: FeatureSpec) -> bytes:
    """What a cached result depends on, beside the sound."""
    parts: list[object] = [task.name, spec.keep_level]
    for each in spec.sets:
        parts += [each.identity, each.version]
        if each.name == "librosa":
            parts.append(metadata.version("librosa"))
    return repr(parts).encode()
