"""Measure many files: each distinct content once, from the cache where it is there."""

import hashlib
import logging
import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pkgutil import resolve_name
from typing import Any, Generic

import numpy as np

from ..audio.limits import MAX_NOTE_SECONDS, MAX_RECORDING_SECONDS
from ..util.cache import Cache
from ..util.own_code import run_own_code
from ..util.progress import progress
from ..util.wording import count
from ..util.workers import Crashed, Workers
from .catalogue import FRAMES, Settings
from .faults import stop_if_all_fail, warn_of_faults
from .fingerprints import Fingerprint, fingerprints, is_unchanged
from .jobs import CRASHED, Extracted, Failure, Job, Outcome

_BATCH_FILES = 32
_TRIAL_FILES = 16
_MIN_ARRAYS_FOR_WORKERS = 200
_MIN_TO_CACHE = 500  # signatures
_MIN_TO_STOP_WORKERS = 50_000  # signatures; so large a search needs the workers' memory

Batches = Iterator[dict[bytes, Any]]  # results by their keys

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Work(Generic[Outcome]):
    """What is done to each file."""

    title: str  # of the progress bar
    # "module:name" of a function of settings and jobs, which only the process that runs it loads.
    function: str
    outcome: type[Outcome]  # the dataclass that it gives for a job, unless that is a `Failure`
    max_seconds: float
    fewest_to_show: int = 1  # fewer files are done with no progress bar
    lone_file_here: bool = False  # do a single file in this process: a worker doubles the time


EXTRACTING = Work(
    "Extracting", "instrumentfs.features.measure:measure_batch", Extracted, MAX_NOTE_SECONDS
)


@dataclass(frozen=True)
class Extraction:
    """Where and how audio is measured. None of it changes a value.

    `pitches`, if given, collects the pitch and length that extraction finds in passing.
    """

    workers: Workers
    cache: bool = True
    verbose: bool = False
    pitches: dict[Job, Sequence[float]] | None = None

    def measure(self, jobs: list[Job], settings: Settings) -> list[Extracted | Failure]:
        """The features of each job."""
        results = self.run(EXTRACTING, jobs, settings)
        if self.pitches is not None:
            for job, each in zip(jobs, results, strict=True):
                found = each.pitch_and_length if isinstance(each, Extracted) else ()
                if found and isinstance(job.sound, str):
                    self.pitches[job] = found
        return results

    def run(
        self, work: Work[Outcome], jobs: list[Job], settings: Settings
    ) -> list[Outcome | Failure]:
        """A result for each job.

        A user's function is never cached: nothing could tell that all it depends on is unchanged.
        """
        files = list(dict.fromkeys(job.sound for job in jobs if isinstance(job.sound, str)))
        is_lasting = not any(each.is_own or each is FRAMES for each in settings.sets)
        with Cache(self.cache and bool(files) and is_lasting) as store:
            hashes = fingerprints(files, store, work.max_seconds, self.workers, self.verbose)
            keys, results = _keys(jobs, hashes, _tag(settings, work))
            missing = {key: job for key, job in zip(keys, jobs, strict=True) if key not in results}
            cached = {
                key: Failure(**record) if "reason" in record else work.outcome(**record)
                for key, record in store.get(list(missing))
            }
            if cached and self.verbose and len(jobs) >= work.fewest_to_show:
                _log.info("Took %s from the cache.", count(len(cached), "file"))
            results |= cached
            missing = {key: job for key, job in missing.items() if key not in cached}

            def is_cacheable(key: bytes, result: object) -> bool:
                file = missing[key].sound
                is_transient = isinstance(result, Failure) and not result.is_lasting
                return (
                    not is_transient and isinstance(file, str) and is_unchanged(file, hashes[file])
                )

            if files:
                in_process = work.lone_file_here and len(jobs) == 1 and not self.workers.scheduler
            else:  # arrays need no decoder, which could crash this process
                in_process = len(jobs) < _MIN_ARRAYS_FOR_WORKERS or self.workers.jobs == 1
            batches = self._embedded_batches if settings.has_embedding else self._batches
            run = partial(batches, settings=settings, work=work, in_process=in_process)
            has_worked = any(not isinstance(each, Failure) for each in cached.values())
            show = self.verbose and len(missing) >= work.fewest_to_show
            with progress(work.title, len(missing), show=show) as advance:
                for batch in run(missing) if has_worked else _after_a_trial(run, missing):
                    store.put({key: vars(x) for key, x in batch.items() if is_cacheable(key, x)})
                    results |= batch
                    advance(len(batch))
        warn_of_faults(results.values())
        return [results[key] for key in keys]

    def digests(self, files: Sequence[str]) -> list[bytes]:
        """Each file's SHA-256, or no bytes if it cannot be read."""
        whole = [os.path.join(os.getcwd(), file) for file in files]  # noqa: PTH109, PTH118
        with Cache(self.cache and bool(files)) as store:
            found = fingerprints(whole, store, MAX_RECORDING_SECONDS, self.workers, self.verbose)
        return [found[file].digest for file in whole]

    def copy_groups(self, signatures: Sequence[np.ndarray]) -> list[list[int]]:
        """The positions of the signatures in each set of copies. A long search is cached too."""
        digest = hashlib.sha256()
        for signature in signatures:
            digest.update(signature.data)
        key = digest.digest() + b"copies"
        with Cache(self.cache and len(signatures) >= _MIN_TO_CACHE) as store:
            if known := dict(store.get([key])):
                return known[key]["groups"]
            from ..audio.copies import same_sounds

            if len(signatures) >= _MIN_TO_STOP_WORKERS:
                self.workers.stop_processes()
            numbers, members = same_sounds(signatures), defaultdict(list)
            for position in np.flatnonzero(np.bincount(numbers)[numbers] > 1).tolist():
                members[numbers[position]].append(position)
            groups = list(members.values())
            store.put({key: {"groups": groups}})
        return groups

    def copy_numbers(self, signatures: Sequence[np.ndarray]) -> np.ndarray:
        """A number that each sound shares with its copies, or NaN if it has none."""
        numbers = np.full(len(signatures), np.nan)
        for number, copies in enumerate(self.copy_groups(signatures)):
            numbers[copies] = number
        return numbers

    def _embedded_batches(
        self, jobs: dict[bytes, Job], settings: Settings, work: Work, in_process: bool
    ) -> Batches:
        """The workers send back each note's samples, so that only this process loads a model."""
        others = replace(settings, sets=tuple(each for each in settings.sets if not each.embedding))
        jobs = {key: job._replace(clips=True) for key, job in jobs.items()}
        for batch in self._batches(jobs, others, work, in_process):
            if usable := {key: x for key, x in batch.items() if not isinstance(x, Failure)}:
                _insert_embeddings(list(usable.values()), settings)
            failed = [key for key, each in usable.items() if not np.isfinite(each.values).all()]
            yield batch | dict.fromkeys(failed, Failure("its embedding is not finite"))

    def _batches(
        self,
        jobs: dict[bytes, Job],
        settings: Settings,
        work: Work,
        in_process: bool,
        most: int = _BATCH_FILES,
    ) -> Batches:
        """Yield finished batches. One that crashes its worker is tried again a file at a time."""
        keys, workers = list(jobs), self.workers
        size = most if in_process or not jobs else min(most, len(jobs) // (4 * workers.jobs) or 1)
        batches = [keys[n : n + size] for n in range(0, len(jobs), size)]
        tasks = [(work.function, [jobs[key] for key in batch], os.getpid()) for batch in batches]
        if in_process:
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
                yield {batch[0]: Failure(CRASHED)}
            else:
                suspects |= {key: jobs[key] for key in batch}
        if suspects:
            yield from self._batches(suspects, settings, work, in_process, 1)


def _insert_embeddings(results: list[Any], settings: Settings) -> None:
    """Put each embedding's columns in their place among the `values`, and drop the `clips`."""
    clips = [clip for each in results for clip in each.clips]
    values, first = np.concatenate([each.values for each in results]), 0
    for each in settings.sets:
        if each.embedding:
            values = np.hstack([values[:, :first], each.embed(clips), values[:, first:]])
        first += len(each.features)
    ends = np.cumsum([len(each.values) for each in results])
    for each, rows in zip(results, np.split(values, ends[:-1]), strict=True):
        each.values, each.clips = rows, ()


def _after_a_trial(run: Callable[[dict[bytes, Job]], Batches], jobs: dict[bytes, Job]) -> Batches:
    """First run a sample of the jobs, covering every extension, and stop if all of them fail."""
    suffixes = {
        job.sound.rpartition(".")[2].lower(): key
        for key, job in jobs.items()
        if isinstance(job.sound, str)
    }
    chosen = [*list(jobs)[:: 1 + len(jobs) // _TRIAL_FILES], *suffixes.values()]
    trial: dict[bytes, Any] = {}
    for batch in run({key: jobs[key] for key in chosen}):
        trial |= batch
        yield batch
    stop_if_all_fail(trial.values(), len(jobs))
    yield from run({key: job for key, job in jobs.items() if key not in trial})


def _keys(
    jobs: list[Job], hashes: dict[str, Fingerprint], tag: bytes
) -> tuple[list[bytes], dict[bytes, Any]]:
    """A key for each job, which equal work shares; and the failures of unreadable files."""
    keys, failures = [], {}
    for number, job in enumerate(jobs):
        found = hashes[job.sound] if isinstance(job.sound, str) else None
        if found and not found.error:
            keys.append(b"%b%b%a" % (found.digest, tag, job[1:]))
            continue
        keys.append(b"%d" % number)
        if found:
            failures[keys[-1]] = Failure(found.error)
    return keys, failures


def _tag(settings: Settings, work: Work) -> bytes:
    """What a cached result depends on, beside the file and the job."""
    parts: list[object] = [work.outcome.__name__, settings.keep_level]
    for each in settings.sets:
        parts += [each.identity, each.version]
        if each.name == "librosa":
            from importlib.metadata import version

            parts.append(version("librosa"))
    return repr(parts).encode()


def _run(settings: Settings, function: str, jobs: list[Job], host: int) -> list[Any]:
    if os.getpid() != host:
        keep_freed_memory()
    return resolve_name(function)(settings, jobs)


def keep_freed_memory() -> None:
    """Stop glibc returning memory to the system after each note, which adds 14% to the time.

    Freeing one large, untouched block raises glibc's mmap and trim thresholds.
    """
    np.empty(30 << 20, np.uint8)
