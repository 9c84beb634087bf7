"""Training rows from made-up phrases, which are split into notes as `predict` splits them."""

from collections import defaultdict
from contextlib import suppress

import numpy as np

from instrumentfs.audio.augment import equalised, noise, room
from instrumentfs.audio.condition import RATE, Note, condition
from instrumentfs.audio.split import split_notes
from instrumentfs.data.taxonomy import FAMILY_OF
from instrumentfs.errors import AudioError
from model_sources.manifest import CUT, RECORDED, SourceNote, rings

from .copies import Row, measured

# Phrases for each instrument of a family.
_PHRASES = {"brass": 120, "woodwind": 150, "string": 110, "piano": 150, "voice": 90}
_PHRASES |= {"plucked": 50, "keyboard": 35, "percussion": 20, "synth": 30}
_NOTES, _MEASURED = 6, 4
_WIDEST_STEP = 7  # semitones


def phrase_rows(notes: list[SourceNote], plain: list[Row], rng: np.random.Generator) -> list[Row]:
    """A phrase moves by steps and small leaps among one source's notes of one instrument."""
    keys = 12 * np.array([row.values[0] for row in plain])  # the first feature is log2 of the pitch
    players = defaultdict(lambda: defaultdict(list))
    for number, note in enumerate(notes):
        if note.trait != "pizzicato" and note.kind != CUT:
            players[note.instrument][note.source, note.kind, note.trait].append(number)
    rows = []
    for instrument, sets in players.items():
        family, choices = FAMILY_OF.get(instrument, ""), list(sets.values())
        shares = np.array([min(len(x), 25) * (1 + (notes[x[0]].kind == RECORDED)) for x in choices])
        for choice in rng.choice(len(choices), _PHRASES.get(family, 0), p=shares / shares.sum()):
            tune = _tune(np.array(choices[choice]), keys, rng)
            sounds = [notes[n].samples.astype(np.float32) for n in tune]
            played = _played(sounds, rings(instrument), rng)
            heard = _heard(_in_a_hall(played, rng), rng)
            rows += [measured(note, plain[tune[0]]) for note in heard]
    return rows


def _tune(numbers: np.ndarray, keys: np.ndarray, rng: np.random.Generator) -> list[int]:
    tune = [int(rng.choice(numbers))]
    for _ in range(_NOTES - 1):
        steps = np.abs(keys[numbers] - keys[tune[-1]])
        near = numbers[(steps > 0.5) & (steps < _WIDEST_STEP + 0.5)]
        tune.append(int(rng.choice(near if len(near) else numbers)))
    return tune


def _played(sounds: list[np.ndarray], is_ringing: bool, rng: np.random.Generator) -> np.ndarray:
    """The notes one after another: slurred or tongued, or left to ring if they are struck."""
    lengths = RATE * np.exp(rng.uniform(np.log(0.12), np.log(0.5)) + rng.normal(0, 0.45, _NOTES))
    lengths = np.minimum(lengths, RATE).astype(int)
    phrase, is_slurred = np.zeros(lengths.sum() + RATE, np.float32), rng.random() < 0.65
    for sound, start, length in zip(sounds, np.cumsum(lengths) - lengths, lengths, strict=True):
        skipped = min(rng.integers(RATE // 12, RATE // 3), len(sound) // 4)
        skipped *= is_slurred and not is_ringing
        fade = int(rng.uniform(0.015, 0.06) * RATE)
        held = length + (rng.integers(RATE // 2) if is_ringing else fade * is_slurred)
        part = sound[skipped : skipped + held].copy()
        time = np.arange(len(part), dtype=np.float32)
        part *= np.minimum(time[::-1] / fade, 1) * (np.minimum(time / fade, 1) if skipped else 1)
        phrase[start : start + len(part)] += part * (rng.uniform(0.5, 1) / (np.ptp(part) + 1e-9))
    return phrase[: lengths.sum() + RATE // 8]


def _in_a_hall(phrase: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    heard = equalised(phrase, room(rng.random() < 0.7, rng), rng)[: len(phrase)]
    return heard + noise(len(heard), rng) * heard.std() * 10 ** (-rng.uniform(28, 60) / 20)


def _heard(phrase: np.ndarray, rng: np.random.Generator) -> list[Note]:
    spans, notes = split_notes(phrase, RATE), []
    for start, end in rng.permutation(spans)[:_MEASURED]:
        with suppress(AudioError):
            notes.append(condition(phrase[start:end], RATE))
    return notes
