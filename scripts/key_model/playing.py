"""Play the made-up scores, and keep the truth: the key, and which notes sound when."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from category_model import studio
from category_model.composing import Composer, Voice, add_at, effect
from category_model.material import Player
from instrumentfs.audio.augment import log_uniform
from instrumentfs.audio.condition import RATE
from instrumentfs.recognition.keys.transcription import FRAMES_A_SECOND
from instrumentfs.util.keys import KEYS
from model_sources import synthesis

from . import scores
from .scores import Event, Generator, Piece, drawn

NO_KEY = "none"

# How often each plays chords, a bass or a tune. Any other has a weight of 1.
_CHORDAL = {"synth": 28, "piano": 14, "guitar": 18, "organ": 4, "accordion": 4, "violin": 4}
_BASSES = {"synth": 150, "bass_guitar": 40, "double_bass": 8, "piano": 6}
_LEADS = {"synth": 25, "piano": 6, "guitar": 5}
# What plays in a loop, and how often: each part's writer, its players, and its lowest tonic.
_CHORDS, _ARPEGGIO = (Piece.progression, "chords", 50), (Piece.arpeggio, "chords", 52)
_BASS, _RIFF = (Piece.bass_line, "bass", 28), (Piece.riff, "bass", 28)
_TUNE, _HOOK = (Piece.tune, "lead", 55), (Piece.riff, "lead", 50)
_ARRANGEMENTS = {
    (_CHORDS,): 16,
    (_CHORDS, _BASS): 10,
    (_CHORDS, _TUNE): 6,
    (_CHORDS, _BASS, _TUNE): 5,
    (_ARPEGGIO,): 7,
    (_ARPEGGIO, _BASS): 4,
    (_BASS,): 12,
    (_RIFF,): 14,
    (_TUNE,): 13,
    (_HOOK,): 9,
    (_BASS, _TUNE): 4,
}
_LONGEST_SECONDS = 12


class Played(NamedTuple):
    samples: np.ndarray
    key: str
    notes: list[Event]  # with MIDI numbers
    sources: set[str]


def synthesiser(number: int) -> Player:
    """One patch, as a single note. Some are the long kick drums that serve as basses."""
    rng = np.random.default_rng([number, 1])
    key = int(rng.integers(28, 45) if number % 3 == 0 else rng.integers(52, 76))
    hz, times = 440 * 2 ** ((key - 69) / 12), np.arange(2 * RATE) / RATE
    if number % 12:
        sound = synthesis.synth(rng, hz)
    else:
        fall = 1 + rng.uniform(0, 3) * np.exp(-times / log_uniform(0.004, 0.04, rng))
        sound = np.sin(2 * np.pi * hz * np.cumsum(fall) / RATE) * np.exp(
            -times / rng.uniform(0.3, 3)
        )
        sound = np.tanh(log_uniform(0.3, 8, rng) * sound)
    return Player("synth", "synthesis", [np.float16(sound / np.abs(sound).max())], np.array([key]))


class Band:
    def __init__(self, players: list[Player]) -> None:
        self._composer = Composer(players)
        self._has_drums = any(each.instrument == "snare" for each in players)
        self._synths = [x for x in players if x.instrument == "synth" and len(x.notes) == 1]

    def _player(self, role: str, key: int, rng: Generator) -> Player:
        """One whose notes reach the key, if a few draws find one."""
        favoured = {"chords": _CHORDAL, "bass": _BASSES, "lead": _LEADS}[role]
        for _ in range(8):
            player = self._composer.any_player(favoured, rng)
            if player.instrument == "synth" and self._synths:
                near = [x for x in self._synths if abs(x.keys[0] - key - 3) < 11]
                return near[rng.integers(len(near))] if near else player
            if player.keys.min() - 4 <= key <= player.keys.max():
                break
        return player

    def chord(self, rng: Generator) -> Played:
        root = int(np.clip(rng.normal(57, 6), 43, 76))
        player = self._player("chords", root, rng)
        is_guitar = player.instrument == "guitar"
        root = 52 + root % 12 if is_guitar else root
        events, is_minor = scores.chord(is_guitar, rng)
        sound, notes = _performed(player, events, root, rng)
        return _finished(sound, KEYS[12 * is_minor + root % 12], notes, {player.source}, rng)

    def note(self, rng: Generator) -> Played:
        """One pitch: held, doubled at the octave, or repeated."""
        key, seconds = int(rng.integers(26, 86)), log_uniform(0.15, 5, rng)
        player = self._player("bass" if key < 42 else rng.choice(["chords", "lead"]), key, rng)
        events = [Event(0, seconds, x) for x in (0, 12)[: 1 + (rng.random() < 0.15)]]
        events = Piece(False, rng).one_pitch() if rng.random() < 0.2 else events
        sound, notes = _performed(player, events, key, rng)
        if rng.random() < 0.4:  # open strings ring in sympathy, or the last note lingers
            others = [Event(0, seconds, int(x)) for x in rng.integers(-17, 13, rng.integers(1, 5))]
            faint = _performed(player, others, key, rng)[0]
            add_at(sound, faint * (sound.std() / faint.std() * log_uniform(0.02, 0.2, rng)), 0, rng)
        return _finished(sound, NO_KEY, notes, {player.source}, rng)

    def loop(self, rng: Generator) -> Played:
        parts, tonic = drawn(_ARRANGEMENTS, rng), int(rng.integers(12))
        is_minor = rng.random() < (0.55 if parts[0][1] == "chords" or parts[0] is _TUNE else 0.78)
        piece, notes, used = Piece(is_minor, rng), list[Event](), set[str]()
        total = np.zeros(int(min(piece.n_steps * piece.step, _LONGEST_SECONDS) * RATE), np.float32)
        for write, role, lowest in parts:
            key = lowest + (tonic - lowest) % 12 + 12 * (role != "chords" and rng.random() < 0.3)
            player = self._player(role, key, rng)
            sound, played = _performed(player, write(piece), key, rng)
            add_at(total, sound / (sound.std() + 1e-9) * log_uniform(0.5, 1, rng), 0, rng)
            notes, used = notes + played, used | {player.source}
        if len({each.pitch % 12 for each in notes}) < 2:
            return self.loop(rng)
        if rng.random() < 0.22 and self._has_drums:
            beat = np.zeros_like(total)
            for source, hits in self._composer.drum_parts(piece.n_steps, rng):
                used.add(source)
                for step, sound in hits:
                    add_at(beat, sound, step * piece.step, rng)
            total += beat * (total.std() / (beat.std() + 1e-9) * log_uniform(0.4, 1.8, rng))
        return _finished(total, KEYS[12 * is_minor + tonic], notes, used, rng)

    def drums(self, rng: Generator) -> Played:
        total, used, step = np.zeros(5 * RATE, np.float32), set(), rng.uniform(0.085, 0.2)
        for source, hits in self._composer.drum_parts(int(rng.choice([16, 32])), rng):
            used.add(source)
            for number, sound in hits:
                add_at(total, sound, number * step, rng)
        if rng.random() < 0.4:  # congas or toms, which nearly have pitches
            total *= rng.choice([0, 0.5, 1])
            player = self._composer.player(rng.choice(["hand_drum", "hand_drum", "tom"]), rng)
            tuned = [player.notes[n] for n in rng.integers(len(player.notes), size=3)]
            tuned = [studio.retuned(each, rng.normal(0, 3)) for each in tuned]
            for number, drum in enumerate(np.tile(rng.integers(5, size=16), 2)):
                add_at(total, tuned[drum % 3] * (drum < 3 or not number), number * step, rng)
            used.add(player.source)
        return _finished(total, NO_KEY, [], used, rng) if used else self.drums(rng)

    def effect(self, rng: Generator) -> Played:
        return _finished(effect(rng).samples, NO_KEY, [], set(), rng)


MAKERS: dict[Callable[[Band, Generator], Played], float] = {
    Band.chord: 0.35,
    Band.loop: 0.41,
    Band.note: 0.15,
    Band.drums: 0.07,
    Band.effect: 0.02,
}


def _performed(
    player: Player, events: list[Event], tonic: int, rng: Generator
) -> tuple[np.ndarray, list[Event]]:
    """The sound, and its notes for as long as each is heard."""
    voice, hop = Voice(player, tonic, rng), RATE // FRAMES_A_SECOND
    seconds = min(max(x.start + x.seconds for x in events) + 0.1, _LONGEST_SECONDS)
    total, notes, levels = np.zeros(int(seconds * RATE), np.float32), [], rng.normal(0, 0.25, 128)
    for start, length, pitch in (x for x in events if x.start < seconds - 0.1):
        key = int(np.clip(tonic + pitch, 24 + (tonic + pitch) % 12, 96 + (tonic + pitch) % 12))
        sound = voice.play([key - round(voice.root)], max(length, 0.06), rng)
        add_at(total, sound * np.float32(np.exp(levels[key])), start, rng)
        peaks = np.maximum.reduceat(np.abs(sound), np.arange(0, len(sound), hop // 4))
        heard = np.flatnonzero(peaks >= peaks.max() / 16)[-1] + 1
        notes.append(Event(start, heard / 4 / FRAMES_A_SECOND, key))
    if rng.random() < (0.4 if player.instrument == "synth" else 0.1):
        total = studio.chorused(total, rng)
    if len(events) < 8 and rng.random() < 0.2:
        total = studio.faded(total, log_uniform(0.05, 1, rng), log_uniform(0.1, 1, rng))
    return studio.swept(total, rng) if rng.random() < 0.15 else total, notes


def _finished(
    sound: np.ndarray, key: str, notes: list[Event], sources: set[str], rng: Generator
) -> Played:
    """Perhaps with an echo or out of tune, and then mastered."""
    sound = studio.echoed(sound, rng) if rng.random() < 0.1 else sound
    if rng.random() < 0.3:
        sound = studio.retuned(sound, semitones := rng.uniform(-0.3, 0.3))
        notes = [x._replace(start=x.start * 2 ** (-semitones / 12)) for x in notes]
    return Played(studio.mastered(sound, rng, is_padded=False), key, notes, sources)
