"""Measure many files: each distinct content once, from the cache where it is there."""

import hashlib
import logging
import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pkgutil import resolve_name
from typing import Any, NamedTuple

import numpy as np

from ..audio.limits import MAX_NOTE_SECONDS
from ..features.catalogue import FRAMES, Settings
from ..progress import progress
from ..wording import count
from ..workers import Crashed, Workers, run_own_code
from .cache import FeatureCache
from .faults import stop_if_all_fail, warn_of_faults
from .fingerprints import Fingerprint, fingerprints, is_unchanged
from .jobs import CRASHED, Job, Measured

_BATCH_FILES = 32
_TRIAL_FILES = 16
_ARRAYS_WORTH_A_POOL = 200
_WORTH_REMEMBERING = 500  # signatures
_WORTH_THE_WORKERS_MEMORY = 50_000  # signatures

Batches = Iterator[dict[bytes, Measured]]

_log = logging.getLogger(__name__)


class Work(NamedTuple):
    """What is done to each file.

    `function` is "module:name" of a function from settings and jobs to their results, so that only
    the process that does the work loads it. Fewer than `worth_a_bar` files are done in silence.
    With `lone_file_here`, a call for one file starts no worker, which would double its time.
    """

    title: str
    function: str
    max_seconds: float
    worth_a_bar: int = 1
    lone_file_here: bool = False


EXTRACTING = Work("Extracting", "instrumentfs.extraction.measure:measure_batch", MAX_NOTE_SECONDS)


@dataclass(frozen=True)
class Extraction:
    """Where and how audio is measured. None of it changes a value.

    `pitches`, if given, collects the pitch and length that extraction finds in passing.
    """

    workers: Workers
    cache: bool = True
    verbose: bool = False
    pitches: dict[Job, Sequence[float]] | None = None

    def measure(
        self, jobs: list[Job], settings: Settings, work: Work = EXTRACTING
    ) -> list[Measured]:
        """A result for each job.

        A user's function is never cached: nothing could tell that all it depends on is unchanged.
        """
        files = list(dict.fromkeys(job.sound for job in jobs if isinstance(job.sound, str)))
        is_lasting = not any(each.is_own or each is FRAMES for each in settings.sets)
        with FeatureCache(self.cache and bool(files) and is_lasting) as store:
            prints = fingerprints(files, store, work.max_seconds, self.workers, self.verbose)
            keys, results = _keys(jobs, prints, _tag(settings, work))
            missing = {key: job for key, job in zip(keys, jobs, strict=True) if key not in results}
            cached = store.get(list(missing))
            if cached and self.verbose and len(jobs) >= work.worth_a_bar:
                _log.info("Took %s from the cache.", count(len(cached), "file"))
            results |= cached
            missing = {key: job for key, job in missing.items() if key not in cached}

            def is_cacheable(key: bytes, result: Measured) -> bool:
                file = missing[key].sound
                return result.lasting and isinstance(file, str) and is_unchanged(file, prints[file])

            if files:
                is_here = work.lone_file_here and len(jobs) == 1 and not self.workers.scheduler
            else:  # arrays meet no decoder
                is_here = len(jobs) < _ARRAYS_WORTH_A_POOL or self.workers.jobs == 1
            run = partial(self._batches, settings=settings, work=work, is_here=is_here)
            is_proven = any(not each.error for each in cached.values())
            show = self.verbose and len(missing) >= work.worth_a_bar
            with progress(work.title, len(missing), show=show) as advance:
                for batch in run(missing) if is_proven else _after_a_trial(run, missing):
                    store.put({key: each for key, each in batch.items() if is_cacheable(key, each)})
                    is_heavy = work is EXTRACTING and self.pitches is None
                    results |= _lightened(batch) if is_heavy else batch
                    advance(len(batch))
        warn_of_faults(results.values())
        if self.pitches is not None and work is EXTRACTING:
            for job, key in zip(jobs, keys, strict=True):
                if isinstance(job.sound, str) and results[key].facts:
                    self.pitches[job] = results[key].facts
        return [results[key] for key in keys]

    def copy_groups(self, signatures: Sequence[bytes]) -> list[list[int]]:
        """The positions of the signatures in each set of copies. A long search is cached too."""
        digest = hashlib.sha256()
        for signature in signatures:
            digest.update(signature)
        key = digest.digest() + b"copies"
        with FeatureCache(self.cache and len(signatures) >= _WORTH_REMEMBERING) as store:
            if known := store.get([key]):
                return known[key].facts
            from ..audio.copies import same_sounds

            if len(signatures) >= _WORTH_THE_WORKERS_MEMORY:
                self.workers.stop_processes()
            numbers, members = same_sounds(signatures), defaultdict(list)
            for position in np.flatnonzero(np.bincount(numbers)[numbers] > 1).tolist():
                members[numbers[position]].append(position)
            groups = list(members.values())
            store.put({key: Measured(b"", b"", [], [], facts=groups)})
        return groups

    def _batches(
        self,
        jobs: dict[bytes, Job],
        settings: Settings,
        work: Work,
        is_here: bool,
        most: int = _BATCH_FILES,
    ) -> Batches:
        """Yield finished batches. One that crashes its worker is tried again a file at a time."""
        keys, workers = list(jobs), self.workers
        size = max(1, min(most, len(jobs) // (4 * workers.jobs)))
        batches = [keys[n : n + size] for n in range(0, len(jobs), size)]
        tasks = [(work.function, [jobs[key] for key in batch], os.getpid()) for batch in batches]
        if is_here:
            finished: Iterator[tuple[int, Any]] = enumerate(_run(settings, *task) for task in tasks)
        elif any(each.is_own for each in settings.sets):  # which often calls librosa
            finished = run_own_code(workers, _run, settings, tasks, first_alone=True)
        else:
            compiles = "librosa" in settings.columns
            tasks_with_settings = [(settings, *task) for task in tasks]
            finished = workers.run(_run, tasks_with_settings, first_alone=compiles)
        suspects: dict[bytes, Job] = {}
        for number, results in finished:
            batch = batches[number]
            if not isinstance(results, Crashed):
                yield dict(zip(batch, results, strict=True))
            elif len(batch) == 1:
                yield {batch[0]: Measured.failure(CRASHED)}
            else:
                suspects |= {key: jobs[key] for key in batch}
        if suspects:
            yield from self._batches(suspects, settings, work, is_here, 1)


def _after_a_trial(run: Callable[[dict[bytes, Job]], Batches], jobs: dict[bytes, Job]) -> Batches:
    """Run a few jobs of every extension and from all over first, and stop if none can be done."""
    suffixes = {
        job.sound.rpartition(".")[2].lower(): key
        for key, job in jobs.items()
        if isinstance(job.sound, str)
    }
    chosen = [*list(jobs)[:: 1 + len(jobs) // _TRIAL_FILES], *suffixes.values()]
    trial: dict[bytes, Measured] = {}
    for batch in run({key: jobs[key] for key in chosen}):
        trial |= batch
        yield batch
    stop_if_all_fail(trial.values(), len(jobs))
    yield from run({key: job for key, job in jobs.items() if key not in trial})


def _lightened(batch: dict[bytes, Measured]) -> dict[bytes, Measured]:
    """Without the pitches, and with one copy of equal lists: a quarter of a result's memory."""
    shared: dict[str, Any] = {}
    return {
        key: each._replace(
            spans=shared.setdefault(repr(each.spans), each.spans),
            warnings=shared.setdefault(repr(each.warnings), each.warnings),
            facts=None,
        )
        for key, each in batch.items()
    }


def _keys(
    jobs: list[Job], prints: dict[str, Fingerprint], tag: bytes
) -> tuple[list[bytes], dict[bytes, Measured]]:
    """A key for each job, which equal work shares; and the failures of unreadable files."""
    keys, failures = [], {}
    for number, job in enumerate(jobs):
        found = prints[job.sound] if isinstance(job.sound, str) else None
        if found and not found.error:
            keys.append(b"%b%b%a" % (found.digest, tag, job[1:]))
            continue
        keys.append(b"%d" % number)
        if found:
            failures[keys[-1]] = Measured.failure(found.error)
    return keys, failures


def _tag(settings: Settings, work: Work) -> bytes:
    """What a cached result depends on, beside the file and the job."""
    parts: list[object] = [work.title, settings.keep_level]
    for each in settings.sets:
        parts += [each.name, each.version]
        if each.name == "librosa":
            from importlib.metadata import version

            parts.append(version("librosa"))
    return repr(parts).encode()


def _run(settings: Settings, function: str, jobs: list[Job], host: int) -> list[Measured]:
    if os.getpid() != host:
        keep_freed_memory()
    return resolve_name(function)(settings, jobs)


def keep_freed_memory() -> None:
    """Stop glibc handing memory back to the system after each note, which costs a seventh more.

    Freeing one large block, never touched, makes it keep that much from then on.
    """
    np.empty(30 << 20, np.uint8)
