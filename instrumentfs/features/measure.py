"""What a worker does with one file."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from ..audio.condition import RATE, Note, condition
from ..audio.decode import Recording, decode, from_array
from ..audio.signatures import signature
from ..errors import AudioError
from .catalogue import FRAMES, Settings
from .jobs import Extracted, Failure, Job, attempt
from .own import own_values


def measure_batch(settings: Settings, jobs: list[Job]) -> list[Extracted | Failure]:
    """Measure each job. An unusable file gives a `Failure`, and the rest go on."""
    read = lru_cache(1)(decode)  # a manifest may name many spans of one file

    def measure(job: Job) -> Extracted:
        recording = read(job.sound) if isinstance(job.sound, str) else from_array(*job.sound)
        return _measure(recording, job, settings)

    return [attempt(measure, job) for job in jobs]


def _measure(recording: Recording, job: Job, settings: Settings) -> Extracted:
    samples, rate = recording.samples, recording.rate
    names: list[str] = []
    own = _own_computer(settings, names)
    spans = _spans(recording, job)
    rows, signatures, kept, clips, warnings = [], [], [], [], list(recording.warnings)
    for start, end in spans:
        try:
            note = condition(samples[start:end], rate, keep_level=settings.keep_level)
        except AudioError as error:
            if len(spans) == 1:
                raise
            warnings.append(f"a stretch was left out ({error})")
            continue
        rows.append(np.atleast_2d(own(note) if own else settings.compute(note)))
        if settings.sets == (FRAMES,):
            rows[-1][:, 0] += start / rate + note.lead_in
        elif not np.isfinite(rows[-1]).all():
            raise AudioError("its level is too extreme for its features to be finite")
        signatures.append(np.frombuffer(signature(note), np.uint8))
        kept += [[round(start / rate, 4), round(end / rate, 4)]] * len(rows[-1])
        warnings += note.warnings
        if job.clips:
            clips.append(note.played)
    if not rows:
        raise AudioError("no note in it can be used")
    hz = note.pitch_hz if len(spans) == 1 else None
    return Extracted(
        values=np.concatenate(rows, dtype=np.float32),
        spans=np.array(kept),
        signatures=np.array(signatures),
        warnings=list(dict.fromkeys(warnings)),
        pitch_and_length=() if hz is None else (hz, len(note.samples) / RATE),
        names=tuple(names),
        clips=clips,
    )


def _spans(recording: Recording, job: Job) -> list[tuple[int, int]]:
    size = len(recording.samples)
    if job.span:
        start, end = (min(round(time * recording.rate), size) for time in job.span)
        if start >= end:
            raise AudioError(f"it has no sound from {job.span[0]:g} to {job.span[1]:g} s")
        return [(start, end)]
    if job.split:
        from ..audio.split import split_notes

        return split_notes(recording.samples, recording.rate) or [(0, size)]
    return [(0, size)]


def _own_computer(settings: Settings, names: list[str]) -> Callable[[Note], np.ndarray] | None:
    """For a user's function whose columns are not yet known: one that also fills in `names`."""
    if not settings.sets or (own := settings.sets[0]).features or not callable(own.function):
        return None
    function = own.function

    def compute(note: Note) -> np.ndarray:
        values = own_values(function, own.name, note)
        names[:] = names or values
        if set(values) != set(names):
            raise AudioError(f"{own.name} gave different columns for its notes")
        return np.array([values[name] for name in names])

    return compute
