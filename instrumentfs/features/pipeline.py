"""The one pipeline from a sound to its notes' features: read, cut, condition and compute.

`extract_notes` runs it for a feature table, and `recognition.analysis` for a model. They differ in
the arguments that they give to `read` and to `measure_notes`.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..audio.attacks import cut_at_attacks
from ..audio.condition import RATE, Note, condition
from ..audio.decode import channels_of, decode, from_array, mono_pieces
from ..audio.limits import MAX_RECORDING_SECONDS
from ..audio.signatures import signature
from ..audio.sound import Samples, Sound
from ..audio.split import split_notes
from ..audio.streams import CUT_OFF, open_stream
from ..errors import AudioError
from .catalogue import FRAMES
from .own import own_values
from .spec import FeatureSpec

if TYPE_CHECKING:
    from ..audio.loudness import Meter

# A manifest may name many spans of one file. A batch of files clears this when it ends.
last_decoded = lru_cache(1)(decode)


class Audio(NamedTuple):
    """A sound that is being read. Its `warnings` are complete once it has been closed."""

    pieces: Iterable[np.ndarray]  # of mono samples
    rate: int
    warnings: list[str]
    channels: int = 1
    format: str = "array"
    stated_bpm: float | None = None  # as the file's own chunks say
    stated_note: int | None = None  # likewise, its root as a MIDI number


class Segment(NamedTuple):
    """The samples of one note, and the samples of its sound at which it starts and ends."""

    samples: np.ndarray
    start: int
    end: int
    peak: float = 0.0  # of the note as it was recorded, where notes are weighed by it


class MeasuredNote(NamedTuple):
    segment: Segment
    note: Note
    values: np.ndarray
    names: Sequence[str]  # of the values, if they are from a user's function that has not yet run


@dataclass
class Extracted:
    """One sound's rows of a feature table."""

    values: np.ndarray  # float32, rows x features
    spans: np.ndarray  # each row's start and end, in seconds
    signatures: np.ndarray  # a row of bytes for each note, by which its copies are found
    warnings: list[str]
    pitch_and_length: Sequence[float] = ()  # of a lone note, if its features had to find the pitch
    names: Sequence[str] = ()  # the columns that a user's function gave
    clips: Sequence[np.ndarray] = ()  # each row's samples, on their way to a pretrained model


@contextmanager
def read(sound: Sound, *, in_pieces: bool, meter: "Meter | None" = None) -> Iterator[Audio]:
    """Open a sound as mono. A file that is read `in_pieces` may be hours long.

    A `meter` hears the channels of such a file, or those of an array.
    """
    source = sound.source
    if isinstance(source, Samples):
        recording = from_array(*source)
        if meter:
            meter.add(channels_of(*source), source.rate)
    elif in_pieces:
        warnings: list[str] = []
        with open_stream(source, MAX_RECORDING_SECONDS) as stream:
            pieces, chunks = mono_pieces(stream, warnings, meter), stream.chunks()
            stated = chunks.get("tempo"), chunks.get("root note")
            yield Audio(pieces, stream.rate, warnings, stream.channels, stream.format, *stated)
        if stream.cut_off:
            warnings.append(CUT_OFF)
        return
    else:
        recording = last_decoded(source) if sound.span else decode(source)
    yield Audio([recording.samples], recording.rate, list(recording.warnings))


def measure_notes(
    audio: Audio,
    spec: FeatureSpec,
    cut: Callable[[Audio], Iterable[Segment]],
    *,
    hits: bool = False,
    left_out: list[AudioError] | None = None,
) -> Iterator[MeasuredNote]:
    """Condition each segment that `cut` gives, and compute its features.

    With `hits`, a segment may be as short as a drum's. The error of an unusable one goes to
    `left_out`, and is raised if none can be used. A pretrained model is not run here, but on the
    notes' samples in the calling process.
    """
    errors, is_usable = [] if left_out is None else left_out, False
    spec = spec.without_embeddings
    for segment in cut(audio):
        try:
            note = condition(segment.samples, audio.rate, keep_level=spec.keep_level, hits=hits)
        except AudioError as error:
            errors.append(error)
            continue
        values, names = _values(note, spec)
        if np.isfinite(values).all() or FRAMES in spec.sets:  # the first frame has no flux
            is_usable = True
            yield MeasuredNote(segment, note, values, names)
        else:
            errors.append(AudioError("its level is too extreme for its features to be finite"))
    if not is_usable:
        raise errors[0]


def extract_notes(sound: Sound, spec: FeatureSpec) -> Extracted:
    """A row of features for the sound, or for each of its notes if it is to be split."""
    left_out: list[AudioError] = []
    rows, spans, signatures, clips, names = [], [], [], [], list[str]()
    with read(sound, in_pieces=False) as audio:
        cut, warnings = partial(segments_as_asked, sound), audio.warnings
        measured = measure_notes(audio, spec, cut, hits=sound.split, left_out=left_out)
        for segment, note, values, given in measured:
            names = names or list(given)
            if set(given) != set(names):
                raise AudioError(f"{spec.features} gave different columns for its notes")
            rows.append(np.atleast_2d(values[[*map(given.index, names)]] if names else values))
            if FRAMES in spec.sets:
                rows[-1][:, 0] += segment.start / audio.rate + note.lead_in
            span = [round(sample / audio.rate, 4) for sample in (segment.start, segment.end)]
            spans += [span] * len(rows[-1])
            signatures.append(np.frombuffer(signature(note), np.uint8))
            warnings += note.warnings
            if spec.has_embedding:
                clips.append(note.played)
    warnings += [f"a stretch was left out ({error})" for error in left_out]
    hz = note.pitch_hz if len(rows) == 1 and not left_out else None
    return Extracted(
        values=np.concatenate(rows, dtype=np.float32),
        spans=np.array(spans),
        signatures=np.array(signatures),
        warnings=list(dict.fromkeys(warnings)),
        pitch_and_length=() if hz is None else (hz, len(note.samples) / RATE),
        names=tuple(names),
        clips=clips,
    )


def segments_as_asked(sound: Sound, audio: Audio) -> list[Segment]:
    """The whole sound, its span, or each of its notes."""
    (samples,) = audio.pieces
    spans = [(0, len(samples))]
    if sound.span:
        start, end = (min(round(time * audio.rate), len(samples)) for time in sound.span)
        if start >= end:
            raise AudioError(f"it has no sound from {sound.span[0]:g} to {sound.span[1]:g} s")
        spans = [(start, end)]
    elif sound.split:
        spans = cut_at_attacks(samples, audio.rate, split_notes(samples, audio.rate)) or spans
    return [Segment(samples[start:end], start, end) for start, end in spans]


def _values(note: Note, spec: FeatureSpec) -> tuple[np.ndarray, Sequence[str]]:
    """A user's function that has not yet run is measured alone, and names its columns itself."""
    if spec.sets and (own := spec.sets[0]).own_function and not own.features:
        by_name = own_values(own.own_function, own.name, note)
        return np.array(list(by_name.values())), list(by_name)
    return spec.compute(note), ()
