"""Analyse a recording of any length, in one pass, for the networks and the library's tools."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import compress
from typing import TYPE_CHECKING, Any

import numpy as np

from ..audio.condition import RATE, Note, condition
from ..audio.limits import MAX_RECORDING_SECONDS
from ..audio.signatures import signature
from ..audio.sound import Sound
from ..errors import InputError
from ..features.batch import Task, run_task
from ..features.broad.compute import broad, pitch_among
from ..features.failures import Failure, keep_usable
from ..features.mix.networks import DECISIONS_A_SECOND, bundled_weights
from ..features.mix.tracking import PitchTracker, track_pitches
from ..features.pipeline import Audio, measure_notes, read
from ..features.pitch import estimate_pitch
from ..features.spec import FeatureSpec
from ..util.pitches import midi_name
from ..util.runner import Runner
from ..util.wording import abridged
from .categories.names import CATEGORIES, CHORD, HIT, LOOP, NOTE, PHRASE, VOCAL
from .categories.profile import FRAME_RATE, sound_profile
from .categories.tempo import exact_tempo
from .keys.estimation import Key, find_key
from .mixes import pooling
from .notes import FULL_NOTE_SECONDS, NoteEvent, clipped_share, find_notes, noise_level
from .storage import bundled_categoriser

if TYPE_CHECKING:
    from ..data.dataset import Dataset

NOTES_IN_A_PHRASE = 3

_SIGNATURE_SECONDS = 60
_OUTLINE = 48  # points in the waveform's thumbnail
_JUDGED_SECONDS = 30  # in which several instruments are listened for
_SHORTEST_MIX_SECONDS, _LONGEST_NOTE_SECONDS = 2.5, 9
_LEAD_IN = 0.1  # of a later peak
_FAINTEST = 0.005  # of the loudest note's peak
# A sound that is this likely to be one note or hit is spared the search for a key and a tempo.
_SURELY_SINGLE = 0.85


@dataclass
class Analysis:
    """All that is measured of a recording. It is cached, so its fields are plain data."""

    # Of each note.
    notes: list[NoteEvent]
    values: np.ndarray  # float32, notes x features
    clips: Sequence[np.ndarray]  # their samples, on their way to a pretrained model
    # Of the whole sound.
    seconds: float
    rate: int
    channels: int
    format: str
    signature: np.ndarray  # bytes, by which its copies are found
    outline: np.ndarray  # the peak of each of a few equal stretches, from 0 to 255
    profile: np.ndarray  # from which its category is told
    brightness: float  # in Hz
    bpm: float  # if it is a loop
    is_timed: bool  # the bundled model hears a loop, or the onsets bear out the stated tempo
    key: str | None
    key_confidence: float | None
    stated_bpm: float | None
    stated_note: int | None
    loudness: float = 0.0  # in LUFS
    peak: float = 0.0  # in dBFS
    warnings: list[str] = field(default_factory=list)
    # From the model for mixes, unless it is a single note: the chance of several instruments, and
    # the `solo_shares`.
    several: float | None = None
    solo: np.ndarray | None = None
    # The fields of `Pitches`, if a mix was asked for.
    keys: np.ndarray | None = None
    presence: np.ndarray | None = None
    shares: np.ndarray | None = None
    drums: np.ndarray | None = None
    level: np.ndarray | None = None

    def __post_init__(self) -> None:
        self.notes = list(map(NoteEvent._make, self.notes))  # the cache gives plain lists

    def tempo_as(self, category: str) -> float | None:
        """A loop has a tempo. So has a phrase, a chord or a vocal that `is_timed`."""
        has_tempo = category == LOOP or (self.is_timed and category in (PHRASE, CHORD, VOCAL))
        return self.bpm if has_tempo else None

    def figures(self) -> dict[str, Any]:
        """The part of an answer that is measured without the model."""
        return {
            "key": self.key,
            "key_confidence": self.key_confidence,
            "seconds": self.seconds,
            "loudness": self.loudness,
            "peak": self.peak,
            "brightness": self.brightness,
            "stated_bpm": self.stated_bpm,
            "stated_pitch": self.stated_note and midi_name(self.stated_note),
        }


def analyse_sounds(
    sounds: Sequence[Sound], spec: FeatureSpec, runner: Runner, *, mix: bool = False
) -> list[Analysis | Failure]:
    """`analyse` each sound, in the workers or from the cache."""
    check_has_functions(spec)
    name, function = "mix" if mix else "analysis", partial(analyse, mix=mix)
    task = Task(name, "Listening", function, Analysis, MAX_RECORDING_SECONDS, is_interactive=True)
    return run_task(task, sounds, spec, runner)


def check_has_functions(spec: FeatureSpec) -> None:
    if missing := spec.missing_functions:
        raise InputError(
            f"this model needs your feature function {abridged(missing)}, and a model never stores "
            f"code; in Python, open it with load_model(path, features=[{', '.join(missing)}])"
        )


def analyse_listing(
    data: "Dataset", spec: FeatureSpec, runner: Runner, *, mix: bool = False
) -> tuple["Dataset", list[Analysis]]:
    """The listing's usable rows, and an analysis of each."""
    results = analyse_sounds(data.sounds, spec, runner, mix=mix)
    usable, skipped = keep_usable(data.sounds, results, data.skipped, data.strict)
    return replace(data.take(list(usable)), skipped=skipped), list(usable.values())


def analyse(sound: Sound, spec: FeatureSpec, *, mix: bool = False) -> Analysis:
    """Measure its notes: all if it is to be split, and otherwise the longest and loudest.

    With `mix`, also track the pitches that sound together in it.
    """
    from ..audio.loudness import Meter  # FFmpeg is slow to import, and a cached sound needs none

    with read(sound, in_pieces=True, meter=(meter := Meter())) as audio:
        tracker = PitchTracker(audio.rate, bundled_weights()) if mix else None
        audio = audio._replace(pieces=tracker.passing(audio.pieces)) if tracker else audio
        found, excerpt = analyse_notes(audio, spec, every_note=sound.split)
    found.warnings = list(dict.fromkeys(audio.warnings))
    found.loudness, found.peak = round(meter.loudness, 2), round(meter.peak, 2)
    if tracker:
        found = replace(found, **(pitches := tracker.finish())._asdict())
    if "broad" in spec.columns and _may_be_several(found.notes):
        if tracker:
            first = round(excerpt.start / audio.rate * DECISIONS_A_SECOND)
            judged = pitches.part(slice(first, first + _JUDGED_SECONDS * DECISIONS_A_SECOND))
        else:
            judged = track_pitches(np.concatenate(excerpt.seconds), audio.rate, bundled_weights())
        found.several = pooling.chance_of_several(pooling.summarise(judged), bundled_weights())
        found.solo = pooling.solo_shares(judged).astype(np.float32)
    return found


def analyse_notes(
    audio: Audio, spec: FeatureSpec, *, every_note: bool = False
) -> tuple[Analysis, "_Excerpt"]:
    """The analysis without the model for mixes, and the part of the sound that it would judge."""
    rate, overview, computed = audio.rate, _Overview(audio.rate), spec.without_embeddings
    audio = audio._replace(pieces=overview.passing(audio.pieces))
    cut = partial(find_notes, every_note=every_note, ignore_hum="broad" in spec.columns)
    notes, rows, broad_rows, clips, whole = [], [], [], [], None
    for segment, note, values, _ in measure_notes(audio, spec, cut, hits=True):
        times, hz = (segment.start / rate, segment.end / rate), _pitch(note, computed, values)
        defects = clipped_share(segment.samples), noise_level(note)
        notes.append(NoteEvent(*times, segment.peak, hz, *defects))
        rows.append(values)
        broad_rows.append(_broad_values(note, computed, values))
        if spec.has_embedding:
            clips.append(note.played)
        # A lone note is conditioned only once. It comes after all of the pieces have been read.
        whole = note if len(segment.samples) == overview.frames else None
    whole = whole or condition(np.concatenate(overview.opening), rate, hits=True)
    faintest = _FAINTEST * max(each.peak for each in notes)
    is_kept = [each.peak >= faintest for each in notes]
    notes, seconds = list(compress(notes, is_kept)), overview.frames / rate
    profile = sound_profile(whole, seconds, notes, np.array(broad_rows, np.float32)[is_kept])
    (row,) = bundled_categoriser().probabilities(profile.values[None].astype(np.float32))
    shares = dict(zip(CATEGORIES, row.tolist(), strict=True))
    is_single = shares[NOTE] + shares[HIT] > _SURELY_SINGLE or shares[HIT] > 0.5
    stated = round(audio.stated_bpm, 2) if audio.stated_bpm else None
    bpm, key = round(profile.bpm, 2), Key()
    if not is_single:
        bpm = exact_tempo(profile.onsets, FRAME_RATE, seconds, profile.bpm, stated)
        key = find_key(whole)
    analysis = Analysis(
        notes=notes,
        values=np.array(rows, np.float32)[is_kept],
        clips=list(compress(clips, is_kept)),
        seconds=seconds,
        rate=rate,
        channels=audio.channels,
        format=audio.format,
        signature=np.frombuffer(signature(whole), np.uint8),
        outline=overview.outline(),
        profile=profile.values,
        brightness=round(profile.brightness, 1),
        bpm=bpm,
        is_timed=shares[LOOP] > 0.5 or (bpm == stated and len(notes) >= NOTES_IN_A_PHRASE),
        key=key.name,
        key_confidence=key.confidence,
        stated_bpm=stated,
        stated_note=audio.stated_note or None,
    )
    return analysis, overview.excerpt


class _Excerpt:
    """The first `_JUDGED_SECONDS` of a sound after any faint lead-in, a second at a time."""

    def __init__(self, rate: int) -> None:
        self.start, self.seconds = 0, list[np.ndarray]()  # it starts at that sample
        self._rate, self._peaks, self._end = rate, list[float](), 0

    def add(self, piece: np.ndarray, position: int) -> None:
        for first in range(0, len(piece), self._rate):
            second = piece[first : first + self._rate]
            peak = float(np.ptp(second))
            is_open = self._end == position + first
            # Once it is full, it gives way only as a whole, to something far louder.
            if is_open or max(self._peaks) < _LEAD_IN * peak:
                while self._peaks and self._peaks[0] < _LEAD_IN * peak:
                    self.start += len(self.seconds.pop(0))
                    del self._peaks[0]
            if not self.seconds:
                self.start = self._end = position + first
            if self._end == position + first < self.start + _JUDGED_SECONDS * self._rate:
                self.seconds.append(second)
                self._peaks.append(peak)
                self._end += len(second)


class _Overview:
    """Keeps a sound's length, peaks, first minute and excerpt, as its pieces pass by."""

    def __init__(self, rate: int) -> None:
        self.frames, self.opening = 0, list[np.ndarray]()
        self._rate, self._peaks, self.excerpt = rate, list[np.ndarray](), _Excerpt(rate)

    def passing(self, pieces: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        for piece in pieces:
            room = _SIGNATURE_SECONDS * self._rate - sum(map(len, self.opening))
            if room and (self.opening or piece.any()):
                silence = 0 if self.opening else max(int((piece != 0).argmax()) - self._rate, 0)
                self.opening.append(piece[silence : silence + room])
            self.excerpt.add(piece, self.frames)
            self.frames += len(piece)
            steps = np.arange(0, len(piece), self._rate // 200)
            self._peaks.append(np.maximum.reduceat(np.abs(piece), steps))
            yield piece

    def outline(self) -> np.ndarray:
        peaks = np.concatenate(self._peaks)
        peaks = np.maximum.reduceat(peaks, np.arange(_OUTLINE) * len(peaks) // _OUTLINE)
        return np.round(255 * (peaks / peaks.max())).astype(np.uint8)


def _may_be_several(notes: list[NoteEvent]) -> bool:
    """Whether it is more than a single note, which is not worth listening to for others."""
    seconds = notes[-1].end - notes[0].start
    return seconds > _LONGEST_NOTE_SECONDS or (len(notes) > 2 and seconds > _SHORTEST_MIX_SECONDS)


def _broad_values(note: Note, spec: FeatureSpec, values: np.ndarray) -> np.ndarray:
    """The category is told from these, whatever features the model reads."""
    if (columns := spec.columns.get("broad")) is None:
        return broad(note)
    return values[spec.names.index(columns[0]) :][: len(columns)]


def _pitch(note: Note, spec: FeatureSpec, values: np.ndarray) -> float | None:
    if "broad" in spec.columns:  # which has refined it already
        found = pitch_among(values, spec.names)
        return found.pitch.hz if found.is_clear else None
    pitch = estimate_pitch(Note(note.samples[: int(FULL_NOTE_SECONDS * RATE)]))
    return pitch.hz if pitch.is_clear else None
