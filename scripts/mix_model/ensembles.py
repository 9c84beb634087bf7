"""Made-up performances with known pitches: real lines, and notes set in four-part harmony."""

from collections import defaultdict
from collections.abc import Collection
from functools import cache
from typing import NamedTuple

import numpy as np
import scipy.fft
import soxr

from instrumentfs.audio import augment, condition
from instrumentfs.data.taxonomy import FAMILY_OF
from instrumentfs.features.mix.definitions import DRUMS, OTHER, PITCHED
from instrumentfs.features.mix.patches import HOP, RATE
from instrumentfs.recognition.mixes.context import ENSEMBLES

from .players import RANGES, Player, Sample

NAMES = (*PITCHED, OTHER)

_CHORDAL = ("piano", "guitar", "organ")
_VIBRATO = {
    "violin",
    "viola",
    "cello",
    "double_bass",
    "flute",
    "oboe",
    "bassoon",
    "saxophone",
    "voice",
}
_SCALE = np.array([0, 2, 4, 5, 7, 9, 11])
_NEXT_DEGREES = [(3, 4, 5, 1), (4, 6), (5, 3), (4, 0, 1), (0, 0, 5), (1, 3, 4), (0, 2)]
_CONSONANCE = np.array([1, -1, -0.5, 1, 1, 0.6, -0.6, 1, 0.8, 1, -0.3, -1])  # by semitones apart
_ROOMS = 120


class Performance(NamedTuple):
    """`keys` are voices x frames, NaN in a rest. `names` index `NAMES`, with one for each voice."""

    samples: np.ndarray
    keys: np.ndarray
    names: np.ndarray
    strokes: np.ndarray  # whether a drum is struck in each frame
    instruments: set[str]
    sources: set[str]

    def playing(self) -> dict[str, set[int]]:
        """The seconds in which each instrument sounds."""
        frames = {DRUMS: self.strokes} | {
            NAMES[n]: np.isfinite(self.keys[self.names == n]).any(axis=0) for n in self.names
        }
        return {x: set(np.flatnonzero(frames[x]) * HOP // RATE) for x in self.instruments}


class _Part(NamedTuple):
    samples: np.ndarray
    keys: np.ndarray


class Band:
    """The players of some sources, from which performances are drawn."""

    def __init__(self, players: list[Player], sources: Collection[str]) -> None:
        self.players: dict[str, list[Player]] = defaultdict(list)
        for each in players:
            if each.source in sources and len(each.notes) >= 4:
                self.players[each.instrument].append(each)
        self.drums = [x for x in self.players if FAMILY_OF.get(x) == DRUMS]

    def perform(self, seconds: int, size: int, rng: np.random.Generator) -> Performance:
        """`size` parts, which may come in and drop out, in a room."""
        players = self._ensemble(size, rng)
        harmony, parts = _Harmony(seconds, rng), list[_Part]()
        is_real = rng.random() < 0.5  # rather than set note by note
        for player in players:
            real = np.vstack([part.keys for part in parts]) if parts else None
            if player.line and is_real and len(player.line.keys) > 1.1 * harmony.frames:
                parts.append(_real_part(player, harmony.frames, real, rng))
            else:
                parts.append(_set_part(player, harmony, real if is_real else None, rng))
        parts = _with_entries(parts, rng)
        sounds = [part.samples for part in parts]
        strokes, sources = np.zeros(harmony.frames, bool), {each.source for each in players}
        names = {
            x.instrument
            for x, part in zip(players, parts, strict=True)
            if np.isfinite(part.keys).any()
        }
        if len(players) < size:
            kit = [self._player(name, rng) for name in self.drums]
            beat, strokes = _beat(kit, harmony, rng)
            sounds, names, sources = (
                [*sounds, beat],
                names | {DRUMS},
                sources | {x.source for x in kit},
            )
        keys = np.vstack([np.zeros((0, harmony.frames)), *(part.keys for part in parts)])
        numbers = [
            NAMES.index(x.instrument)
            for x, part in zip(players, parts, strict=True)
            for _ in part.keys
        ]
        return Performance(
            _recorded(sounds, rng), keys, np.array(numbers, int), strokes, names - {OTHER}, sources
        )

    def _ensemble(self, size: int, rng: np.random.Generator) -> list[Player]:
        """The pitched players. There is one fewer than `size` if drums play."""
        while True:
            pool = list(ENSEMBLES)[rng.choice(len(ENSEMBLES), p=list(ENSEMBLES.values()))]
            pool = tuple(x for x in pool if self.players.get(x) or (x == DRUMS and self.drums))
            if len(pool) >= size:
                names = [pool[n] for n in rng.permutation(len(pool))[:size]]
                if names.count(DRUMS) < 2:
                    return [self._player(name, rng) for name in names if name != DRUMS]

    def _player(self, instrument: str, rng: np.random.Generator) -> Player:
        """Real lines weigh most, then recorded notes. A source's files share its weight."""
        players = self.players[instrument]
        sources = [each.source for each in players]
        weights = np.array(
            [
                (6 if x.line else 2 if x.is_recorded else 1)
                * (0.3 if x.rings and FAMILY_OF.get(instrument) == "string" else 1)
                * min(len(x.notes), 12)
                / sources.count(x.source) ** (1 if x.line else 0.5)
                for x in players
            ]
        )
        return players[rng.choice(len(players), p=weights / weights.sum())]


class _Harmony:
    """A chord of a major scale for each beat."""

    def __init__(self, seconds: int, rng: np.random.Generator) -> None:
        self.frames = seconds * RATE // HOP
        self.beat = int(np.exp(rng.uniform(np.log(0.3), np.log(1.3))) * RATE / HOP)  # frames
        self.tonic, self.tuning = rng.integers(12), rng.normal(0, 0.12)
        self.degrees = [int(rng.integers(6))]
        while len(self.degrees) * self.beat <= self.frames:
            self.degrees.append(int(rng.choice(_NEXT_DEGREES[self.degrees[-1]])))

    def tones(self, frame: int, is_passing: bool) -> np.ndarray:
        degree = self.degrees[frame // self.beat]
        return (
            self.tonic + (_SCALE if is_passing else _SCALE[np.arange(degree, degree + 5, 2) % 7])
        ) % 12


def _set_part(
    player: Player, harmony: _Harmony, others: np.ndarray | None, rng: np.random.Generator
) -> _Part:
    """The player's notes on the chords or, beside real lines, in consonance with those."""
    known = np.array([note.key for note in player.notes])
    low, high = RANGES[player.instrument]
    playable = np.array(
        [k for k in range(low, high + 1) if np.abs(known - k).min() < 1.6] or [round(known[0])]
    )
    n_voices = int(rng.integers(2, 5)) if player.instrument in _CHORDAL else 1
    samples = np.zeros((harmony.frames + 140) * HOP, np.float32)
    keys = np.full((2 * n_voices, harmony.frames + 140), np.nan)  # a ringing note overlaps the next
    manner = _Manner(player, rng)
    for voice in range(n_voices):
        key = centre = np.quantile(playable, (voice + rng.beta(2, 2)) / n_voices)
        frame, row = 0, 0
        pace = rng.choice([1, 1, 1, 2, 0.5, 0.25])
        while frame < harmony.frames:
            length = max(int(harmony.beat * pace * rng.choice([1, 1, 1, 0.5, 2])), 4)
            fit = np.isin(playable % 12, harmony.tones(frame, frame % harmony.beat > 2)) * 1.0
            if (
                others is not None
                and np.isfinite(sounding := others[:, min(frame + 3, harmony.frames - 1)]).any()
            ):
                apart = np.abs(playable[:, None] - np.rint(sounding[np.isfinite(sounding)]))
                fit = _CONSONANCE[apart.astype(int) % 12].min(axis=1)
            cost = np.abs(playable - key) + np.abs(playable - centre) / 2 - 12 * fit
            key = playable[(cost + rng.normal(0, 2.5, len(cost))).argmin()]
            note = player.notes[(np.abs(known - key) + rng.uniform(0, 1.2, len(known))).argmin()]
            pitch = key + harmony.tuning + rng.normal(0, 0.07)
            sound = manner.play(note, pitch, min(length, 100), rng)
            if rng.random() > 0.06:
                start = frame * HOP + rng.integers(HOP)
                samples[start : start + len(sound)] += sound
                power = np.square(sound[: len(sound) // HOP * HOP]).reshape(-1, HOP).mean(axis=1)
                heard = frame + 1 + np.flatnonzero(power > power.max(initial=0) / 200)
                keys[2 * voice + (row := 1 - row), heard] = pitch
            frame += min(length, max(len(sound) // HOP, 4)) if not player.rings else length
    return _Part(samples[: harmony.frames * HOP] / n_voices**0.4, keys[:, : harmony.frames])


class _Manner:
    """How one part is played: slurred or not, and with how much more vibrato."""

    def __init__(self, player: Player, rng: np.random.Generator) -> None:
        self.rings, self.slurs = player.rings, rng.random() * (not player.rings)
        has_vibrato = player.instrument in _VIBRATO and not player.line and rng.random() < 0.4
        depth = 0.25 if FAMILY_OF.get(player.instrument) in ("string", "voice") else 0.1
        self.vibrato = rng.uniform(0.2, 1) * depth * has_vibrato, rng.uniform(4.7, 6.7)
        self.wavers = not player.rings and not player.line and player.instrument != "organ"

    def play(self, note: Sample, key: float, frames: int, rng: np.random.Generator) -> np.ndarray:
        skipped = min(rng.integers(RATE // 8, RATE), len(note.samples) // 4) * (
            rng.random() < self.slurs
        )
        size = (frames + (rng.integers(2, 30) if self.rings else 1)) * HOP
        times = np.arange(0, size + 64, 64) / RATE
        bend = self.vibrato[0] * np.sin(2 * np.pi * self.vibrato[1] * times + rng.uniform(0, 7))
        bend += (
            self.wavers
            * rng.normal(0, 0.04)
            * np.sin(rng.uniform(2, 12) * times + rng.uniform(0, 7))
        )
        speeds = np.repeat(2 * 2 ** ((key - note.key + bend) / 12), 64)[:size]
        sound = _read_at(note.samples, skipped + np.cumsum(speeds))
        ramp = np.arange(len(sound), dtype=np.float32) / np.float32(rng.uniform(0.015, 0.06) * RATE)
        swell = np.exp(
            np.float32(rng.normal(0, 0.3) * self.wavers / RATE) * np.arange(len(sound), dtype="f")
        )
        fade = np.minimum(ramp[::-1], 1) * (np.minimum(ramp, 1) if skipped else 1)
        return sound * fade * swell * np.float32(10 ** (rng.normal(0, 2.5) / 20))


def _read_at(samples: np.ndarray, places: np.ndarray) -> np.ndarray:
    places = places[places < len(samples) - 1]
    below = places.astype(np.intp)
    first, second = samples[below].astype(np.float32), samples[below + 1].astype(np.float32)
    return first + (second - first) * (places - below).astype(np.float32)


def _real_part(
    player: Player, frames: int, others: np.ndarray | None, rng: np.random.Generator
) -> _Part:
    """Of a few passages, each perhaps a semitone away, the one that suits the other parts best."""
    assert player.line
    best = None
    for _ in range(1 if others is None else 12):
        shift = rng.integers(-1, 2) + rng.normal(0, 0.08)
        speed = 2 ** (shift / 12)
        start = rng.integers(len(player.line.keys) - int(frames * speed) - 1)
        keys = player.line.keys[start + np.rint(speed * np.arange(frames)).astype(int)] + shift
        fit = np.isfinite(keys).mean()
        if others is not None and np.isfinite(apart := np.abs(keys - others)).any():
            fit += _CONSONANCE[np.rint(apart[np.isfinite(apart)]).astype(int) % 12].mean()
        if best is None or fit > best[0]:
            best = fit, start, speed, keys
    _, start, speed, keys = best
    sound = _read_at(player.line.samples, 2 * (start * HOP + speed * np.arange(frames * HOP)))
    return _Part(np.pad(sound, (0, frames * HOP - len(sound))), keys[None])


def _with_entries(parts: list[_Part], rng: np.random.Generator) -> list[_Part]:
    """Now and then, the parts take turns or overlap only in part."""
    if len(parts) < 2 or rng.random() > 0.15:
        return parts
    frames, overlap, kept = parts[0].keys.shape[1], rng.uniform(0, 1), []
    for number, (samples, keys) in enumerate(parts):
        place = np.arange(frames) * len(parts) / frames
        plays = (place >= number - overlap) & (place < number + 1 + overlap)
        gain = np.convolve(np.repeat(plays, HOP), np.ones(64) / 64, "same").astype(np.float32)
        kept.append(_Part(samples * gain, np.where(plays, keys, np.nan)))
    return kept


def _beat(
    kit: list[Player], harmony: _Harmony, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """A bar of eight steps, repeated."""
    samples, strokes = (
        np.zeros((harmony.frames + 110) * HOP, np.float32),
        np.zeros(harmony.frames, bool),
    )
    step = max(harmony.beat // (2 if harmony.beat < 28 else 4), 5)
    for player in kit:
        chance, gain = {"kick": (0.3, 1), "snare": (0.25, 0.8), "hat": (0.7, 0.3)}.get(
            player.instrument, (0.05, 0.5)
        )
        sound = player.notes[rng.integers(len(player.notes))].samples[::2].astype(np.float32)
        bar = rng.random(8) < chance
        for frame in (x for x in range(0, harmony.frames, step) if bar[x // step % 8]):
            samples[frame * HOP :][: len(sound)] += gain * rng.uniform(0.6, 1) * sound
            strokes[frame] = True
    return samples[: harmony.frames * HOP], strokes


@cache
def _room(number: int, size: int) -> np.ndarray:
    """A studio, a hall, or a hall heard from so far that its echo outweighs the direct sound."""
    rng = np.random.default_rng(number)
    response = soxr.resample(
        np.pad(augment.room(number % 3 > 0, rng), (64, 0)), condition.RATE, RATE
    )
    if number % 3 == 2:
        times = np.arange(RATE) / RATE
        echo = np.convolve(rng.normal(size=RATE), [1, 0.5], "same") * np.minimum(times / 0.03, 1)
        echo *= np.exp(-6.9 * times / rng.uniform(1, 2.2))
        echo *= 10 ** (rng.uniform(-6, 6) / 20) * np.linalg.norm(response) / np.linalg.norm(echo)
        response = np.float32(echo + np.pad(response, (0, RATE - len(response))))
    return scipy.fft.rfft(response, size)


def _recorded(sounds: list[np.ndarray], rng: np.random.Generator) -> np.ndarray:
    """Each part gets its own balance and tone colour, and all get one room and its noise."""
    length = len(sounds[0])
    size = scipy.fft.next_fast_len(length + RATE, real=True)
    hz, total = scipy.fft.rfftfreq(size, 1 / RATE).astype(np.float32), 0
    for sound in sounds:
        spectrum = scipy.fft.rfft(sound, size)
        power = np.square(np.abs(spectrum)) + np.float32(1e-12)
        curve = augment.equaliser(hz, float(power @ hz / power.sum()), rng)
        gain = 10 ** (rng.normal(0, 3) / 20) * np.sqrt(power.sum() / (power @ curve**2))
        total = total + spectrum * (curve * np.float32(gain))
    if rng.random() < 0.7:
        total = total * _room(int(rng.integers(_ROOMS)), size)
    heard = scipy.fft.irfft(total, size)[:length]
    return heard + augment.noise(length, rng) * (heard.std() + 1e-6) * 10 ** (
        -rng.uniform(25, 65) / 20
    )
