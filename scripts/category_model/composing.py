"""Made-up chords, phrases, loops and effects. Each maker also gives the sources that it used."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
import scipy.signal

from instrumentfs.audio.augment import log_uniform, noise
from instrumentfs.audio.condition import RATE
from instrumentfs.data.taxonomy import FAMILY_OF

from .material import Player
from .studio import Generator, chorused, faded, retuned, swept

# How often each plays a chord, and a line. Any other has a weight of 1.
_CHORDAL = {"synth": 30, "piano": 10, "guitar": 9, "organ": 5, "vibraphone": 2, "violin": 2}
_SEQUENCED = {"synth": 30, "bass_guitar": 12, "guitar": 8, "piano": 8, "organ": 2, "marimba": 2}
_CHORDS = [
    *([0, 4, 7], [0, 3, 7], [0, 3, 7], [0, 5, 7], [0, 3, 6], [0, 7, 12]),
    *([0, 4, 7, 10], [0, 3, 7, 10], [0, 4, 7, 11], [0, 3, 7, 10, 14], [0, 7, 12, 16, 19]),
]
_SCALE = np.array([0, 2, 3, 5, 7, 8, 10, 12])
_RINGING = ("piano", "plucked", "percussion")
# Each drum's chance of being in a loop, its level, and its chance on each sixteenth of two beats.
_PATTERNS = {
    "kick": (0.85, 1.0, [0.9, 0.07, 0.25, 0.2, 0.35, 0.07, 0.25, 0.15]),
    "snare": (0.75, 0.8, [0.03, 0.12, 0.08, 0.1, 0.9, 0.08, 0.1, 0.2]),
    "hat": (0.8, 0.35, [0.7, 0.35, 0.9, 0.35, 0.7, 0.35, 0.9, 0.35]),
    "clap": (0.2, 0.6, [0.0, 0.0, 0.05, 0.05, 0.9, 0.0, 0.05, 0.05]),
    "cymbal": (0.2, 0.25, [0.5, 0.0, 0.3, 0.0, 0.5, 0.0, 0.3, 0.05]),
    "tom": (0.15, 0.6, [0.15] * 8),
    "hand_drum": (0.25, 0.6, [0.45] * 8),
}


class Made(NamedTuple):
    samples: np.ndarray
    sources: set[str]
    bpm: float | None = None


class Composer:
    def __init__(self, players: list[Player]) -> None:
        self._players = defaultdict(list)
        for each in players:
            self._players[each.instrument].append(each)
        unplayed = ("drums", "voice")
        self._pitched = [x for x in self._players if FAMILY_OF[x] not in unplayed]

    def player(self, instrument: str, rng: Generator) -> Player:
        own = self._players[instrument]
        weights = np.sqrt([len(each.notes) for each in own])
        return own[rng.choice(len(own), p=weights / weights.sum())]

    def any_player(self, favoured: dict[str, int], rng: Generator) -> Player:
        weights = np.array([favoured.get(name, 1) for name in self._pitched])
        return self.player(rng.choice(self._pitched, p=weights / weights.sum()), rng)

    def note(self, rng: Generator) -> Made:
        """Made as a chord is, so that only the number of pitches tells the two apart."""
        player = self.any_player({"synth": 8, "organ": 4, "piano": 3, "guitar": 3}, rng)
        voice = Voice(player, rng.choice(player.keys), rng)
        sound = voice.play([0], log_uniform(0.15, 6, rng), rng)
        return Made(swept(sound, rng) if rng.random() < 0.15 else sound, {player.source})

    def chord(self, rng: Generator) -> Made:
        """A stab, a held chord, or a pad that swells."""
        player, is_pad = self.any_player(_CHORDAL, rng), rng.random() < 0.35
        voice = Voice(player, rng.uniform(45, 68), rng)
        seconds = log_uniform(1.5, 7, rng) if is_pad else log_uniform(0.15, 4, rng)
        sound = voice.play(_voicing(rng), seconds, rng)
        if rng.random() < (0.8 if is_pad else 0.2):
            sound = chorused(sound, rng)
        if is_pad:
            sound = faded(sound, log_uniform(0.05, 1.5, rng), log_uniform(0.1, 2, rng))
        return Made(swept(sound, rng) if rng.random() < 0.35 else sound, {player.source})

    def phrase(self, rng: Generator) -> Made:
        """A few notes in free time."""
        player = self.any_player({"piano": 4, "guitar": 3}, rng)
        voice, pace = Voice(player, np.median(player.keys) - 5, rng), log_uniform(0.15, 0.7, rng)
        lengths = pace * rng.choice([1, 1, 1, 0.5, 2], rng.integers(3, 10))
        lengths *= np.exp(rng.normal(0, 0.13, len(lengths)))
        lengths[-1] *= 2
        total = np.zeros(int((lengths.sum() + 1) * RATE), np.float32)
        for start, length in zip(np.cumsum(lengths) - lengths, lengths, strict=True):
            ring = 0.5 if FAMILY_OF[player.instrument] in _RINGING else 0.04
            add_at(total, voice.play([rng.choice(_SCALE)], length + ring, rng), start, rng)
        return Made(np.trim_zeros(total, "b"), {player.source})

    def loop(self, rng: Generator, has_drums: bool | None = None) -> Made:
        """Drums, a sequenced part or both, on a grid that may swing. Tails may wrap round."""
        beats = rng.choice([2, 4, 4, 4, 4, 8, 8, 8, 16, 6, 12, rng.integers(3, 11)])
        bpm = round(float(np.clip(rng.normal(118, 28), 65, 180)))
        swing, looseness = rng.choice([0, 0, rng.uniform(0, 0.33)]), rng.choice([0, 0, 0.008])
        steps = np.arange(4 * beats)
        times = (steps + swing * (steps % 2)) * 15 / bpm
        total, used = np.zeros(size := round(beats * 60 / bpm * RATE) + 3 * RATE, "f4"), set()
        has_drums = rng.random() < 0.7 if has_drums is None else has_drums
        parts = self.drum_parts(len(steps), rng) if has_drums else []
        if not parts or rng.random() < 0.3:
            parts.append(self._sequence(len(steps), 15 / bpm, rng))
        for source, events in parts:
            used.add(source)
            for step, sound in events:
                add_at(total, sound, abs(times[step] + rng.normal(0, looseness)), rng)
        loop, tail = np.split(total, [size - 3 * RATE])
        loop[: len(tail)] += tail[: len(loop)] * (rng.random() < 0.5)
        return Made(swept(loop, rng) if rng.random() < 0.1 else loop, used, bpm)

    def drum_parts(self, n_steps: int, rng: Generator) -> list[tuple[str, list]]:
        parts, kit = [], self.player("snare", rng).source
        for drum, (chance, level, pattern) in _PATTERNS.items():
            if rng.random() < chance:
                own = [each for each in self._players[drum] if each.source == kit]
                player = own[0] if own else self.player(drum, rng)
                hits = [player.notes[n] for n in rng.integers(len(player.notes), size=2)]
                hits = [
                    faded(x[: int(log_uniform(0.15, 1.5, rng) * RATE)], 1e-4, 0.05) for x in hits
                ]
                bar = rng.random(16) < np.tile(pattern, 2) * rng.uniform(0.7, 1.4)
                plays = np.resize(bar, n_steps) ^ (rng.random(n_steps) < 0.03)
                events = [(n, level * hits[rng.random() < 0.2]) for n in np.flatnonzero(plays)]
                parts += [(player.source, events)] * bool(events)
        return parts

    def _sequence(self, n_steps: int, step: float, rng: Generator) -> tuple[str, list]:
        player = self.any_player(_SEQUENCED, rng)
        is_chordal = player.instrument != "bass_guitar" and rng.random() < 0.3
        voice = Voice(player, rng.uniform(45, 65) if is_chordal else rng.choice(player.keys), rng)
        chord, pace = np.array(_voicing(rng) if is_chordal else [0]), rng.choice([1, 2, 2, 4])
        bar = (np.arange(16) % pace == 0) ^ (rng.random(16) < rng.choice([0, 0.25]))
        starts = np.union1d([0], np.flatnonzero(np.resize(bar, n_steps)))
        lengths = np.diff(starts, append=n_steps) * step * rng.uniform(0.5, 1.3)
        tune = np.resize(rng.choice(_SCALE[: rng.integers(2, 9)], 8), len(starts))
        notes = zip(starts, tune, lengths, strict=True)
        return player.source, [(n, 0.6 * voice.play(chord + k, x, rng)) for n, k, x in notes]


class Voice:
    """Plays intervals above a root. A synthesiser's notes all differ, so it keeps to one."""

    def __init__(self, player: Player, root: float, rng: Generator) -> None:
        self._player, self.root = (
            player,
            float(np.clip(root, player.keys.min(), player.keys.max())),
        )
        self._tuned: dict[int, np.ndarray] = {}
        if player.instrument == "synth" or player.source == "synthesis":
            own = (
                np.abs(player.keys - self.root - 5) + rng.uniform(0, 9, len(player.keys))
            ).argmin()
            self._player = player._replace(notes=[player.notes[own]], keys=player.keys[[own]])

    def play(self, intervals: list[int] | np.ndarray, seconds: float, rng: Generator) -> np.ndarray:
        total = np.zeros(int(seconds * RATE), np.float32)
        strum = rng.uniform(0, 0.025) * (self._player.instrument in ("guitar", "harp"))
        for number, interval in enumerate(intervals):
            if interval not in self._tuned:
                key = round(self.root) + interval
                nearest = np.abs(self._player.keys - key).argmin()
                sound = self._player.notes[nearest]
                self._tuned[interval] = retuned(sound, key - self._player.keys[nearest])
            add_at(total, _sustained(self._tuned[interval], len(total)), number * strum, rng)
        total = np.trim_zeros(total, "b")
        return (
            faded(total, 1e-4, log_uniform(0.05, 0.8, rng) * len(total) / RATE)
            / len(intervals) ** 0.5
        )


def _voicing(rng: Generator) -> list[int]:
    chord = _CHORDS[rng.integers(len(_CHORDS))]
    return [x + 12 * int(rng.choice([0, 0, 0, 1])) for x in chord] + [-12] * (rng.random() < 0.3)


def _sustained(sound: np.ndarray, size: int) -> np.ndarray:
    """A held note that is too short goes on, by playing its middle back and forth."""
    middle = sound[len(sound) // 4 : 2 * len(sound) // 3]
    if len(sound) >= size or middle[-len(middle) // 8 :].std() < 0.5 * sound.std():
        return sound
    turns = np.resize(np.concatenate([middle, middle[::-1]]), size)
    return np.concatenate([sound[: len(sound) // 4], turns])


def add_at(total: np.ndarray, sound: np.ndarray, seconds: float, rng: Generator) -> None:
    part = total[int(seconds * RATE) :][: len(sound)]
    part += sound[: len(part)] * np.float32(rng.uniform(0.6, 1))


def effect(rng: Generator) -> Made:
    """A riser, a fall, a zap, a siren, some bleeps or a rush of noise."""
    times = np.arange(int(log_uniform(0.15, 5, rng) * RATE)) / RATE
    along = times / times[-1]
    wobble = np.sin(log_uniform(3, 120, rng) * times)
    steps = rng.normal(size=200)[(times * log_uniform(6, 35, rng)).astype(int)]
    shapes = (
        along,
        1 - along,
        np.exp(-6 * along),
        along**3,
        wobble / 3,
        steps / 2,
        along + wobble / 5,
    )
    hz = log_uniform(80, 1_500, rng) * 2 ** (
        rng.uniform(1, 3.5) * shapes[rng.integers(len(shapes))]
    )
    angle = 2 * np.pi * np.cumsum(hz.clip(20, 12_000)) / RATE
    if rng.random() < 0.4:  # a band of noise follows the curve
        low_pass = scipy.signal.butter(1, log_uniform(60, 2_500, rng), fs=RATE, output="sos")
        sound = scipy.signal.sosfilt(low_pass, noise(len(times), rng)) * np.sin(angle)
    else:
        sound = np.sin(angle + rng.choice([0, 1, 4]) * np.sin(rng.uniform(0.3, 3) * angle))
        sound = np.tanh(rng.choice([1, 6]) * sound)
    levels = along**2, np.exp(-4 * along), np.sin(np.pi * along) ** 2, 1 + 0 * along
    return Made(faded(np.float32(sound * levels[rng.integers(4)]), 2e-3, 0.02), set())
