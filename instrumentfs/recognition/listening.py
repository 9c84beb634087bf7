"""From a file of any length to the features of its notes, in bounded memory."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from ..audio.condition import RATE, Note, condition
from ..audio.decode import from_array, mono_pieces
from ..audio.limits import MAX_RECORDING_SECONDS
from ..audio.signatures import signature
from ..audio.split import split_notes
from ..audio.streams import CUT_OFF, open_stream
from ..data.paths import Sound
from ..errors import AudioError
from ..features.broad.cleaning import without_hum
from ..features.broad.compute import broad, pitch_among
from ..features.catalogue import Settings
from ..features.jobs import Failure, Job, attempt
from ..features.pitch import estimate_pitch
from .categories.profile import sound_profile
from .descriptions import FULL_NOTE_SECONDS, Heard, HeardNote, evidence
from .faults import clipped_share, noise_level
from .mixes import pooling
from .mixes.hearing import PitchListener, hear_pitches
from .mixes.networks import DECISIONS_A_SECOND, bundled_weights

_WINDOW_SECONDS = 40  # a longer recording is split a window at a time
_POOLED_PER_SECOND, _ALWAYS_POOLED = 1, 8
_SIGNATURE_SECONDS = 60
_OUTLINE = 48  # points in the waveform's thumbnail
_LEAD_IN_SECONDS = 0.15
_JUDGED_SECONDS = 30  # in which several instruments are listened for
_SHORTEST_MIX_SECONDS, _LONGEST_NOTE_SECONDS = 2.5, 9
_FAINTEST = 0.005  # of the loudest note's peak


def listen_to_batch(settings: Settings, jobs: list[Job]) -> list[Heard | Failure]:
    """Describe each job's recording. An unusable one gives a `Failure`, and the rest go on."""
    return [attempt(lambda job: _listen(settings, job), job) for job in jobs]


def _listen(settings: Settings, job: Job) -> Heard:
    """Measure a recording's notes: all of them, or as many of the clearest as pooling needs."""
    if isinstance(job.sound, Sound):
        whole = from_array(*job.sound)
        heard = _hear([whole.samples], whole.rate, settings, job)
        return replace(heard, warnings=whole.warnings)
    warnings: list[str] = []
    with open_stream(job.sound, MAX_RECORDING_SECONDS) as stream:
        heard = _hear(mono_pieces(stream, warnings), stream.rate, settings, job)
    warnings = list(dict.fromkeys(warnings + [CUT_OFF] * stream.cut_off))
    return replace(heard, channels=stream.channels, format=stream.format, warnings=warnings)


def _hear(pieces: Iterable[np.ndarray], rate: int, settings: Settings, job: Job) -> Heard:
    """`hear_notes`, and what the model for mixes hears if that is asked for or may be needed."""
    listener = PitchListener(rate, bundled_weights()) if job.mix else None
    passed = listener.passing(pieces) if listener else pieces
    heard, start = hear_notes(passed, rate, settings, job.split, job.clips)
    if listener:
        heard = replace(heard, **(pitches := listener.finish())._asdict())
    if _is_broad(settings) and _may_be_several(heard.notes):
        if listener:
            first = max(round((heard.notes[0].start - 1) * DECISIONS_A_SECOND), 0)
            judged = pitches.part(slice(first, first + _JUDGED_SECONDS * DECISIONS_A_SECOND))
        else:
            excerpt = np.concatenate(start)[: _JUDGED_SECONDS * rate]
            judged = hear_pitches(excerpt, rate, bundled_weights())
        heard.several = pooling.chance_of_several(pooling.evidence(judged), bundled_weights())
        heard.solo = pooling.solo_shares(judged).astype(np.float32)
    return heard


def hear_notes(
    pieces: Iterable[np.ndarray],
    rate: int,
    settings: Settings,
    every_note: bool = False,
    with_clips: bool = False,
) -> tuple[Heard, list[np.ndarray]]:
    """Describe a recording in one pass over it. Also return the pieces of its first minute."""
    start: list[np.ndarray] = []
    peaks, frames = [], 0

    def recorded_pieces() -> Iterator[np.ndarray]:
        nonlocal frames
        for piece in pieces:
            room = _SIGNATURE_SECONDS * rate - sum(map(len, start))
            if room and (start or piece.any()):
                silence = 0 if start else max(int((piece != 0).argmax()) - rate, 0)
                start.append(piece[silence : silence + room])
            frames += len(piece)
            peaks.append(np.maximum.reduceat(np.abs(piece), np.arange(0, len(piece), rate // 200)))
            yield piece

    split = _split_without_hum if _is_broad(settings) else split_notes
    windows = _windows(recorded_pieces(), rate, split)
    notes, values, broad_values, opening, clips = _measure(
        windows, rate, settings, every_note, with_clips
    )
    whole = opening.get(frames) or condition(np.concatenate(start), rate, hits=True)
    outline = np.concatenate(peaks)
    outline = np.maximum.reduceat(outline, np.arange(_OUTLINE) * len(outline) // _OUTLINE)
    levels = np.round(255 * (outline / outline.max())).astype(np.uint8)
    signed = np.frombuffer(signature(whole), np.uint8)
    profile, bpm = sound_profile(whole, frames / rate, notes, broad_values)
    heard = Heard(notes, values, signed, levels, frames / rate, rate, profile, bpm, clips=clips)
    return heard, start


def _may_be_several(notes: list[HeardNote]) -> bool:
    """Whether it is more than a single note, which is not worth listening to for others."""
    seconds = notes[-1].end - notes[0].start
    return seconds > _LONGEST_NOTE_SECONDS or (len(notes) > 2 and seconds > _SHORTEST_MIX_SECONDS)


class _Window(NamedTuple):
    offset: int
    samples: np.ndarray
    spans: list[tuple[int, int]]


class _Measured(NamedTuple):
    notes: list[HeardNote]
    values: np.ndarray
    broad_values: np.ndarray
    # Any note that starts at sample 0, by its last, so that a lone note is conditioned only once.
    opening: dict[int, Note]
    clips: list[np.ndarray]


def _is_broad(settings: Settings) -> bool:
    """Whether the `broad` set is used, for which hum is removed and the pitch is refined."""
    return "broad" in settings.columns


def _split_without_hum(samples: np.ndarray, rate: int) -> list[tuple[int, int]]:
    return split_notes(without_hum(samples, rate), rate)


def _windows(
    pieces: Iterable[np.ndarray],
    rate: int,
    split: Callable[[np.ndarray, int], list[tuple[int, int]]],
) -> Iterator[_Window]:
    """Split each window into notes. A last note that may be cut off moves to the next window."""
    size, offset = _WINDOW_SECONDS * rate, 0
    samples = np.zeros(0, np.float32)
    for piece in pieces:
        samples = np.concatenate([samples, piece]) if len(samples) else piece
        while len(samples) > size:
            spans = split(samples[:size], rate)
            used = spans.pop()[0] if spans and spans[-1][0] > size // 2 else size
            if spans:
                yield _Window(offset, samples[:used], spans)
            offset, samples = offset + used, samples[used:]
    yield _Window(offset, samples, split(samples, rate))


def _measure(
    windows: Iterable[_Window], rate: int, settings: Settings, every_note: bool, with_clips: bool
) -> _Measured:
    notes, rows, broad_rows, clips, opening, problem = [], [], [], [], {}, None
    for offset, samples, spans in windows:
        spans = spans or [(0, len(samples))]  # conditioning will say what is wrong with it
        peaks = np.array([_half_range(samples[start:end]) for start, end in spans], np.float64)
        for position in range(len(spans)) if every_note else _clearest(spans, peaks, rate):
            start, end = spans[position]
            # A lone note is measured whole, as in `extract`, except that a long lead-in is cut.
            first = 0 if len(spans) == 1 and start < _LEAD_IN_SECONDS * rate else start
            last = len(samples) if len(spans) == 1 else end
            try:
                note = condition(
                    samples[first:last], rate, keep_level=settings.keep_level, hits=True
                )
            except AudioError as error:
                problem = problem or error
                continue
            if not offset + first:
                opening[last] = note
            times = (offset + start) / rate, (offset + end) / rate
            values = settings.compute(note)
            if not np.isfinite(values).all():
                continue
            hz = _pitch(note, settings, values)
            faults = clipped_share(samples[first:last]), noise_level(note)
            notes.append(HeardNote(*times, float(peaks[position]), hz, *faults))
            rows.append(values)
            broad_rows.append(_broad_values(note, settings, values))
            if with_clips:
                clips.append(note.played)
    if not notes:
        raise problem or AudioError("its level is too extreme for its features to be finite")
    faintest = _FAINTEST * max(note.peak for note in notes)
    is_kept = [note.peak >= faintest for note in notes]
    values, broad_values = (np.array(x, np.float32)[is_kept] for x in (rows, broad_rows))
    notes, clips = list(compress(notes, is_kept)), list(compress(clips, is_kept))
    return _Measured(notes, values, broad_values, opening, clips)


def _broad_values(note: Note, settings: Settings, values: np.ndarray) -> np.ndarray:
    """The category is told from these, whatever features the model reads."""
    if not _is_broad(settings):
        return broad(note)
    columns = settings.columns["broad"]
    return values[settings.names.index(columns[0]) :][: len(columns)]


def _half_range(samples: np.ndarray) -> float:
    return samples.max() / 2 - samples.min() / 2


def _clearest(spans: list[tuple[int, int]], peaks: np.ndarray, rate: int) -> list[int]:
    lengths = np.diff(spans).ravel() / rate
    most = _ALWAYS_POOLED + int(_POOLED_PER_SECOND * lengths.sum())
    if len(spans) <= most:
        return list(range(len(spans)))
    return sorted(np.argsort(-evidence(lengths, peaks), kind="stable")[:most].tolist())


def _pitch(note: Note, settings: Settings, values: np.ndarray) -> float | None:
    if _is_broad(settings):
        found = pitch_among(values, settings.names)
        return found.pitch.hz if found.is_clear else None
    pitch = estimate_pitch(Note(note.samples[: int(FULL_NOTE_SECONDS * RATE)]))
    return pitch.hz if pitch.is_clear else None
