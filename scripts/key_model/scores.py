"""Made-up scores of chords, progressions, riffs and tunes. Pitches count from the tonic."""

from typing import NamedTuple

import numpy as np

from instrumentfs.audio.augment import log_uniform

Generator = np.random.Generator

# Each chord's intervals, and how often it is played. Its third, if it has one, gives its mode.
_CHORDS = {
    (0, 4, 7): 24,
    (0, 3, 7): 24,
    (0, 4, 7, 10): 9,
    (0, 4, 7, 11): 10,
    (0, 3, 7, 10): 14,
    (0, 4, 7, 11, 14): 2.5,
    (0, 3, 7, 10, 14): 3.5,
    (0, 4, 7, 10, 14): 2,
    (0, 4, 7, 14): 1.5,
    (0, 3, 7, 14): 1,
    (0, 3, 7, 10, 17): 1,
    (0, 4, 10): 1,
    (0, 4, 7, 9): 1,
    (0, 3, 7, 9): 0.6,
    (0, 3, 7, 11): 0.4,
    (0, 3, 6): 0.7,
    (0, 3, 6, 10): 0.5,
    (0, 4, 8): 0.3,
    (0, 5, 7): 0.7,
    (0, 7): 1,
}
# Guitar shapes from the root up, where 3 stands for the third and 10 for a seventh or the octave.
_SHAPES = [
    *((0, 7, 10, 15, 19, 24), (0, 7, 10, 15, 19), (-5, 0, 7, 10, 15, 19), (0, 7, 10, 15)),
    *((0, 3, 7, 10, 15), (-9, 0, 3, 7, 10, 15), (0, 3, 7, 12, 15, 22), (0, 7, 12, 15, 22, 24)),
]
# For major and minor: the scales, and how often each is used.
_SCALES = (
    {(0, 2, 4, 5, 7, 9, 11): 9, (0, 2, 4, 5, 7, 9, 10): 1},
    {
        (0, 2, 3, 5, 7, 8, 10): 14,
        (0, 2, 3, 5, 7, 8, 11): 2,
        (0, 2, 3, 5, 7, 9, 10): 2,
        (0, 1, 3, 5, 7, 8, 10): 2,
    },
)
# How often each degree carries a chord, opens a loop, and is a note of a riff.
_ROOTS = np.array([[5, 3, 2, 6, 6, 4, 0.3], [5, 0.8, 3, 4, 4, 5, 5]])
_OPENINGS = np.array([[75, 8, 1, 10, 2, 4, 0], [78, 2, 1, 7, 1, 10, 1]])
_RIFF = np.array([[9, 2, 3, 2, 4, 2.5, 1], [9, 1.3, 3.5, 2, 3, 2, 3.5]])


class Event(NamedTuple):
    start: float  # in seconds
    seconds: float
    pitch: int


def drawn(weights: dict | np.ndarray, rng: Generator):
    """A key of the dictionary, or a position in the array, by its weight."""
    values = np.array(list(weights.values()) if isinstance(weights, dict) else weights, float)
    position = int(rng.choice(len(values), p=values / values.sum()))
    return list(weights)[position] if isinstance(weights, dict) else position


def chord(is_guitar: bool, rng: Generator) -> tuple[list[Event], bool]:
    """One chord that is struck, strummed or spread, and whether it is minor."""
    intervals = drawn(_CHORDS, rng)
    is_minor = 3 in intervals or (4 not in intervals and rng.random() < 0.5)
    pitches = voicing(list(intervals), rng)
    if is_guitar and intervals[1:3] in ((3, 7), (4, 7)) and rng.random() < 0.8:
        seventh, third = (*intervals, 12)[3], intervals[1]
        stands_for = {3: third, 10: seventh if seventh > 8 else 12}
        shape = _SHAPES[rng.integers(len(_SHAPES))]
        pitches = [x - x % 12 + stands_for.get(x % 12, x % 12) - 12 for x in shape]
    seconds = log_uniform(0.2, 5, rng)
    is_spread = rng.random() < (0.9 if is_guitar else 0.12)
    gap = min(log_uniform(0.004, 0.3, rng), seconds / 8) * is_spread
    pitches = pitches[::-1] if rng.random() < 0.25 else pitches
    return [Event(n * gap, seconds - n * gap, x) for n, x in enumerate(pitches)], is_minor


def voicing(intervals: list[int], rng: Generator) -> list[int]:
    """In root position, inverted or open; perhaps with a bass, or with a note doubled."""
    pitches, style = np.array(intervals), rng.random()
    if style < (0.38 if len(intervals) < 4 else 0.27):
        pitches[rng.integers(1, len(pitches)) :] -= 12
    elif style < 0.55:
        pitches[1:] += 12 * (rng.random(len(pitches) - 1) < 0.45)
    below = [-12 - 12 * (pitches.min() < -6)] if rng.random() < 0.3 else []
    below += [below[0] + rng.choice([-12, 7])] if below and rng.random() < 0.3 else []
    above = [rng.choice(pitches) + 12] if rng.random() < 0.2 else []
    return sorted({*pitches.tolist(), *map(int, below + above)})


class Piece:
    """A few bars in one key, in steps of a sixteenth. Each method writes a part for it."""

    def __init__(self, is_minor: bool, rng: Generator) -> None:
        self._rng, self._mode = rng, int(is_minor)
        self._scale = np.array(drawn(_SCALES[self._mode], rng))
        self.step = 15 / np.clip(rng.normal(116, 24), 65, 175)  # in seconds
        self.n_steps = int(rng.choice([16, 32, 32, 64, 64]))
        n_chords = int(rng.choice([2, 4, 4, 4, 8] if self.n_steps > 16 else [1, 2]))
        roots = [drawn(_OPENINGS[self._mode], rng)]
        while len(roots) < n_chords:
            again = np.where(np.arange(7) == roots[-1], 0.5, 1)
            roots.append(drawn(_ROOTS[self._mode] * again, rng))
        if 0 not in roots or rng.random() < 0.1:
            roots[rng.choice([-1, n_chords // 2])] = 0
        self._roots = np.repeat(roots, self.n_steps // n_chords)

    def _pitch(self, degree: int) -> int:
        return int(self._scale[degree % 7] + 12 * (degree // 7))

    def _rhythm(self, paces: list[int], is_tied: bool = False) -> list[tuple[int, float]]:
        """The step and the seconds of each note. A part that `is_tied` plays at each new chord."""
        rng, pace = self._rng, self._rng.choice(paces)
        bar = (np.arange(16) % pace == 0) ^ (rng.random(16) < rng.choice([0, 0.15, 0.3]))
        plays = np.resize(bar, self.n_steps)
        plays |= (np.diff(self._roots, prepend=-1) != 0) & is_tied
        starts = np.flatnonzero(plays) if plays.sum() > 2 or is_tied else np.arange(0, 16, 4)
        lengths = np.diff(starts, append=self.n_steps) * self.step * rng.uniform(0.5, 1.2)
        return list(zip(starts.tolist(), lengths, strict=True))

    def _chords(self) -> dict[int, list[int]]:
        rng, size = self._rng, self._rng.choice([3, 3, 4, 4, 5])
        roots = [x - 7 * (x > rng.integers(3, 7)) for x in range(7)]
        chords = [[self._pitch(x + 2 * n) - self._pitch(x) for n in range(size)] for x in roots]
        if rng.random() < 0.12:  # one shape is moved up and down, as a sampled stab is
            chords = [chords[0]] * 7
        elif rng.random() < 0.25:  # the dominant is major, or the subdominant is borrowed
            degree = 4 if self._mode else 3
            chords[degree][1] = 4 if self._mode else 3
        seed = rng.integers(2**32)  # one voicing may serve throughout
        draws = [rng if seed % 2 else np.random.default_rng(seed) for _ in roots]
        return {
            x % 7: [self._pitch(x) + y for y in voicing(each, draw)]
            for x, each, draw in zip(roots, chords, draws, strict=True)
        }

    def progression(self) -> list[Event]:
        chords, rhythm = self._chords(), self._rhythm([16, 16, 16, 8, 4, 3], is_tied=True)
        return [Event(n * self.step, x, y) for n, x in rhythm for y in chords[self._roots[n]]]

    def arpeggio(self) -> list[Event]:
        chords, rng = self._chords(), self._rng
        order = np.arange(4) if rng.random() < 0.5 else rng.integers(5, size=8)
        ring, events = rng.choice([1, 1, 3]), []
        for number, (n, seconds) in enumerate(self._rhythm([1, 2, 2])):
            tones = chords[self._roots[n]]
            events.append(
                Event(n * self.step, ring * seconds, tones[order[number % len(order)] % len(tones)])
            )
        return events

    def bass_line(self) -> list[Event]:
        """The roots of the chords, with a few octaves, fifths and passing notes."""
        rng, top = self._rng, self._rng.integers(2, 7)
        moves = rng.choice([7, 7, 4, 2, -1, 1], 16) * (rng.random(16) < rng.choice([0, 0.2, 0.4]))
        moves[[0, 8]] = 0
        roots = self._roots - 7 * (self._roots > top)
        rhythm = self._rhythm([1, 2, 2, 3, 4, 8, 16], is_tied=True)
        return [Event(n * self.step, x, self._pitch(roots[n] + moves[n % 16])) for n, x in rhythm]

    def riff(self) -> list[Event]:
        """A figure that keeps returning to the tonic."""
        rng, size = self._rng, self._rng.choice([8, 16, 16, 32])
        weights = _RIFF[self._mode] * rng.gamma(0.8, size=7)
        weights[0] = weights[1:].sum() * log_uniform(0.3, 2.5, rng)
        degrees = np.repeat([drawn(weights, rng) for _ in range(size)], rng.choice([1, 2, 4]))
        degrees += 7 * (rng.random(len(degrees)) < rng.choice([0, 0.2])) - 7 * (
            degrees > rng.integers(3, 7)
        )
        rhythm = self._rhythm([1, 1, 2, 2, 3, 4])
        degrees[rhythm[0][0] % len(degrees)] *= rng.random() < 0.15
        return [Event(n * self.step, x, self._pitch(degrees[n % len(degrees)])) for n, x in rhythm]

    def tune(self) -> list[Event]:
        """It moves by small steps, and rests on the notes of the chords."""
        rng, degrees, events = self._rng, np.arange(-4, 11), []
        degree = drawn({0: 4, 7: 1.5, 2: 2, 4: 2.5, -3: 1, 1: 0.3, -1: 0.3}, rng)
        for n, seconds in self._rhythm([1, 2, 2, 3, 4, 4]):
            if events:
                fits = np.isin((degrees - self._roots[n]) % 7, (0, 2, 4))
                liking = np.sqrt(_RIFF[self._mode][degrees % 7]) * (
                    1 + fits * (6 if n % 4 == 0 else 0.5)
                )
                degree = degrees[drawn(liking * np.exp(-np.abs(degrees - degree) / 1.8), rng)]
            events.append(Event(n * self.step, seconds, self._pitch(degree)))
        return events

    def one_pitch(self) -> list[Event]:
        return [Event(n * self.step, x, 0) for n, x in self._rhythm([1, 2, 4, 8])]
