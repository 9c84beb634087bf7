"""Measure a recording of any length in windows as long as the clips that a model has learnt."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from ...audio.limits import MAX_RECORDING_SECONDS
from ...audio.signatures import signature
from ...audio.sound import Sound
from ...features.batch import Task, run_task
from ...features.failures import Failure
from ...features.pipeline import Audio, Segment, measure_notes, read, segments_as_asked
from ...features.spec import FeatureSpec
from ...util.runner import Runner
from ..analysis import check_has_functions

HOPS = 3  # in a window

_LONGEST_WHOLE = 1.5  # windows


@dataclass
class Windows:
    """A row for each window that is not silent. It is cached, so its fields are plain data."""

    values: np.ndarray
    spans: np.ndarray  # in seconds
    peaks: np.ndarray
    signatures: np.ndarray
    seconds: float  # of the whole
    warnings: list[str]
    clips: Sequence[np.ndarray] = ()  # on their way to a pretrained model


def measure_windows(
    sounds: Sequence[Sound], spec: FeatureSpec, seconds: float, runner: Runner
) -> list[Windows | Failure]:
    check_has_functions(spec)
    name, function = f"windows of {seconds}", partial(_measure, seconds=seconds)
    task = Task(name, "Listening", function, Windows, MAX_RECORDING_SECONDS, is_interactive=True)
    return run_task(task, sounds, spec, runner)


def _measure(sound: Sound, spec: FeatureSpec, seconds: float) -> Windows:
    rows, spans, peaks, signatures, clips, ends = [], [], [], [], [], [0]

    def cut(audio: Audio) -> Iterator[Segment]:
        for segment in _windows(audio, round(seconds * audio.rate)):
            ends.append(segment.end)
            yield segment

    with read(sound, in_pieces=not sound.span) as audio:
        if sound.span:
            audio = audio._replace(pieces=[segments_as_asked(sound, audio)[0].samples])
        for segment, note, values, _ in measure_notes(audio, spec, cut):
            rows.append(values)
            spans.append((segment.start / audio.rate, segment.end / audio.rate))
            peaks.append(np.ptp(segment.samples))
            signatures.append(np.frombuffer(signature(note), np.uint8))
            clips += [note.played] if spec.has_embedding else []
    arrays = np.array(rows, np.float32), np.array(spans), np.array(peaks), np.array(signatures)
    return Windows(*arrays, ends[-1] / audio.rate, list(dict.fromkeys(audio.warnings)), clips)


def _windows(audio: Audio, size: int) -> Iterator[Segment]:
    """The last one ends with the sound. A sound that is little longer than one stays whole."""
    held, start, hop = np.zeros(0, np.float32), 0, size // HOPS
    for piece in audio.pieces:
        held = np.concatenate([held, piece])
        while len(held) > size + (hop if start else (_LONGEST_WHOLE - 1) * size):
            yield Segment(held[:size], start, start + size)
            held, start = held[hop:], start + hop
    if start and len(held) > size + hop // 2:
        yield Segment(held[:size], start, start + size)
    last = held[-size:] if start else held
    yield Segment(last, start + len(held) - len(last), start + len(held))
