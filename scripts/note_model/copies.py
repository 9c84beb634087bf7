"""Multiply the notes into training rows: altered copies, other sizes, chords and ensembles."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

import numpy as np
import scipy.signal
import soxr

from instrumentfs.audio.augment import MAX_SECONDS, alter, equalised, room, shortened
from instrumentfs.audio.condition import RATE, Note, condition
from instrumentfs.data.taxonomy import FAMILY_OF
from instrumentfs.errors import AudioError
from instrumentfs.features.catalogue import RECOGNITION_SET
from instrumentfs.features.cnn.compute import spectrogram
from instrumentfs.features.pipeline import Audio
from instrumentfs.features.spec import FeatureSpec
from instrumentfs.recognition.answers import ENSEMBLE
from instrumentfs.recognition.notes import find_notes
from model_sources.manifest import CUT, OTHER, RECORDED, SourceNote

from .dynamics import louder, softer
from .faults import spoilt

SETTINGS = FeatureSpec.of(RECOGNITION_SET)

# Copies in one round. The winds and the bowed strings are the hardest to tell apart.
_COPIES = {"brass": 900, "woodwind": 900, "string": 1000, "piano": 600, "plucked": 600, "": 1200}
_COPIES |= {"keyboard": 450, "drums": 450, "synth": 1000}
_USUAL_COPIES, _ENSEMBLES = 300, 600
_BLOWN_COPIES = {"brass": 1000, "woodwind": 400}  # at other dynamics, in all
_PAIRS = {"brass": 500, "woodwind": 500, "string": 500, "piano": 350, "plucked": 200, "synth": 300}
_USUAL_PAIRS = 90
_FULL_SET = 25  # notes
_CHORDAL = {"piano", "guitar", "harp", "organ", "accordion", "harpsichord", "vibraphone", "synth"}
_CHORDAL |= {"electric_piano", "banjo"}
_CHORDS = 0.1
# Resampling scales an instrument's resonances with its pitch, which gives its larger or smaller
# relative: {instrument: [(relative, semitones)]}. A relative of the same name is the
# contrabassoon, the bass clarinet, the English horn or the piccolo.
_RELATIVES = {
    "violin": [("viola", -4)],
    "viola": [("violin", 4), ("cello", -12)],
    "cello": [("viola", 12), ("double_bass", -8)],
    "double_bass": [("cello", 8)],
    "trumpet": [("trombone", -12)],
    "trombone": [("trumpet", 12)],
    "bassoon": [("bassoon", -11)],
    "clarinet": [("clarinet", -11)],
    "oboe": [("oboe", -6)],
    "flute": [("flute", 10)],
}
_RELATIVE_SHARE = 0.25
_CUT_COPIES = 700  # for each instrument
# Sizes that the sources lack, as copies and their range in semitones: large and washy hats, deep
# and tight snares, the pedals and mixtures of a church organ, and guitars of another build.
_OTHER_SIZES = {
    "hat": (700, -8, 0),
    "snare": (500, -6, 5),
    "organ": (900, -12, 5),
    "guitar": (700, -4, 4),
}


class Row(NamedTuple):
    """`note` numbers the note that the row was made from, which `semitones` made another size."""

    instrument: str
    trait: str
    note: int
    semitones: int = 0
    is_spoilt: bool = False  # it is the sound of the row before it, with a fault
    values: np.ndarray = np.empty(0)
    spectrogram: np.ndarray = np.empty(0)


def measured(note: Note, row: Row) -> Row:
    return row._replace(values=SETTINGS.compute(note), spectrogram=spectrogram(note))


def plain_row(notes: list[SourceNote], number: int) -> Row:
    note = notes[number]
    return measured(Note(_samples(note)), Row(note.instrument, note.trait, number))


def altered_rows(notes: list[SourceNote], rng: np.random.Generator) -> list[Row]:
    """One round of copies. A copy holds sound of one source only."""
    return _altered(chain(_solos(notes, _COPIES, _USUAL_COPIES, rng), _ensembles(notes, rng)), rng)


def blown_rows(notes: list[SourceNote], rng: np.random.Generator) -> list[Row]:
    """Copies of the winds, played softer or louder."""
    sounds = (
        ((softer if rng.random() < 0.6 else louder)(samples, rng), row)
        for samples, row in _solos(notes, _BLOWN_COPIES, 0, rng)
    )
    return _altered(sounds, rng)


def paired_rows(notes: list[SourceNote], rng: np.random.Generator) -> list[Row]:
    """Lightly altered copies, each followed by itself with a fault, as `predict` hears that."""
    rows = []
    for samples, row in _solos(notes, _PAIRS, _USUAL_PAIRS, rng):
        head = samples[: int(MAX_SECONDS * RATE)]
        clean = soxr.resample(head, 1, 2 ** (rng.uniform(-1, 1) / 12), quality="MQ")
        clean = shortened(clean, rng) if rng.random() < 0.4 else clean
        if rng.random() < 0.7:
            clean = equalised(clean, room(False, rng) if rng.random() < 0.3 else None, rng)
        audio = Audio([spoilt(clean, rng)], RATE, [])
        found = find_notes(audio, every_note=False, ignore_hum=True)
        heard = max(found, key=lambda each: len(each.samples) * each.peak).samples
        with suppress(AudioError):
            rows += [
                measured(condition(sound, RATE, hits=True), row._replace(is_spoilt=sound is heard))
                for sound in (clean, heard)
            ]
    return rows


def cut_rows(notes: list[SourceNote], rng: np.random.Generator) -> list[Row]:
    """Copies of the notes that were cut from real phrases."""
    played = defaultdict(list)
    for number, note in enumerate(notes):
        if note.kind == CUT:
            played[note.instrument].append(number)
    drawn = (n for own in played.values() for n in rng.choice(own, min(_CUT_COPIES, 8 * len(own))))
    return _altered(((_samples(notes[n]), Row(notes[n].instrument, "", n)) for n in drawn), rng)


def resized_rows(notes: list[SourceNote], rng: np.random.Generator) -> list[Row]:
    """Copies in `_OTHER_SIZES`. The organs stand in a church."""

    def sounds() -> Iterator[tuple[np.ndarray, Row]]:
        for instrument, (copies, low, high) in _OTHER_SIZES.items():
            numbers = [n for n, note in enumerate(notes) if note.instrument == instrument]
            for samples, row in _solos([notes[n] for n in numbers], {}, copies, rng):
                sound = soxr.resample(samples, 1, 2 ** (-rng.uniform(low, high) / 12), quality="MQ")
                sound = _in_a_church(sound, rng) if instrument == "organ" else sound
                yield sound, row._replace(note=numbers[row.note])

    return _altered(sounds(), rng)


def _in_a_church(samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The echo lasts for seconds, and may outweigh the direct sound."""
    size = int(MAX_SECONDS * RATE)
    times = np.arange(size, dtype=np.float32) / RATE
    echo = np.convolve(rng.standard_normal(size), np.ones(3), "same") * np.minimum(times / 0.04, 1)
    echo *= np.exp(-6.9 * times / rng.uniform(1.5, 5))
    echo *= 10 ** (rng.uniform(-6, 9) / 20) / np.linalg.norm(echo)
    echo[0] = 1
    return scipy.signal.fftconvolve(samples[:size], echo.astype(np.float32))[:size]


def _altered(sounds: Iterable[tuple[np.ndarray, Row]], rng: np.random.Generator) -> list[Row]:
    rows = []
    for samples, row in sounds:
        with suppress(AudioError):
            rows.append(measured(condition(alter(samples, rng), RATE, hits=True), row))
    return rows


def _solos(
    notes: list[SourceNote], by_family: dict[str, int], usual: int, rng: np.random.Generator
) -> Iterator[tuple[np.ndarray, Row]]:
    """Every source has about as many copies in a class, and recordings twice as many."""
    sets = defaultdict(list)
    for number, note in enumerate(notes):
        if note.kind != CUT:
            sets[note.instrument, note.trait, note.source, note.kind].append(number)
    offers = defaultdict(list)
    for (instrument, trait, _, kind), numbers in sets.items():
        share = min(len(numbers), _FULL_SET) * max(len(numbers) / _FULL_SET, 1) ** 0.33
        share *= (2 if kind == RECORDED else 1) * (0.7 if trait == "pizzicato" else 1)
        offers[instrument].append((share, numbers, 0))
        for relative, semitones in _RELATIVES.get(instrument, []):
            offers[relative].append((_RELATIVE_SHARE * share, numbers, semitones))
    for instrument, offered in offers.items():
        shares = np.array([share for share, *_ in offered])
        copies = by_family.get(FAMILY_OF.get(instrument, ""), usual)
        for choice in rng.choice(len(offered), copies, p=shares / shares.sum()):
            _, numbers, semitones = offered[choice]
            is_chord = instrument in _CHORDAL and rng.random() < _CHORDS
            is_chord &= notes[numbers[0]].trait != "bass"
            chosen = rng.choice(numbers, rng.integers(2, 5) if is_chord else 1).tolist()
            samples = _mixed([notes[number] for number in chosen], rng)
            if semitones:
                samples = soxr.resample(samples, 1, 2 ** (-semitones / 12), quality="MQ")
            yield (
                samples,
                Row(instrument, notes[chosen[0]].trait, chosen[0], semitones),
            )


def _ensembles(
    notes: list[SourceNote], rng: np.random.Generator
) -> Iterator[tuple[np.ndarray, Row]]:
    """Two to five instruments at once."""
    players: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for number, note in enumerate(notes):
        if note.instrument != OTHER and note.kind != CUT:
            players[note.source][note.instrument].append(number)
    bands = [list(each.values()) for each in players.values() if len(each) >= 10]
    for band in rng.choice(len(bands), _ENSEMBLES if bands else 0):
        parts = rng.choice(len(bands[band]), rng.integers(2, 6), replace=False)
        chosen = [int(rng.choice(bands[band][part])) for part in parts]
        yield _mixed([notes[n] for n in chosen], rng), Row(OTHER, ENSEMBLE, chosen[0])


def _samples(note: SourceNote) -> np.ndarray:
    return note.samples.astype(np.float32)


def _mixed(notes: list[SourceNote], rng: np.random.Generator) -> np.ndarray:
    """The notes at about one loudness, starting almost together."""
    if len(notes) == 1:
        return _samples(notes[0])
    total = np.zeros(RATE // 25 + max(len(note.samples) for note in notes), np.float32)
    for position, samples in enumerate(map(_samples, notes)):
        start = position and rng.integers(RATE // 25)
        gain = rng.uniform(0.6, 1) / np.linalg.norm(samples[: RATE // 2])
        total[start : start + len(samples)] += gain * samples
    return total / np.abs(total).max()
