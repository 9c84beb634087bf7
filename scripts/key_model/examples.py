"""The peak grids that the networks learn from: of made-up sounds, and of recordings."""

from typing import NamedTuple

import numpy as np

from category_model import studio
from category_model.material import Original
from instrumentfs.audio.condition import RATE, condition
from instrumentfs.errors import AudioError
from instrumentfs.recognition.categories.names import EFFECT, HIT, LOOP, NOTE, PHRASE, VOCAL
from instrumentfs.recognition.keys.transcription import FRAMES_A_SECOND, peak_grid
from model_sources.parallel import in_parallel

from .playing import MAKERS, NO_KEY, Band, Played
from .scores import drawn

SOME_KEY = "some"  # of a real phrase, whose key nobody has stated

# For each thousand made-up sounds, the recordings that are drawn. The loops are those of drums.
_RECORDINGS = {NOTE: 110, HIT: 45, EFFECT: 30, VOCAL: 30, PHRASE: 15, LOOP: 8}


class Example(NamedTuple):
    grid: np.ndarray
    roll: np.ndarray | None  # whether each cell of the grid is a note, where that is known
    key: str
    kind: str
    sources: set[str]


def make_examples(
    band: Band, originals: list[Original], thousands: int, seed: int
) -> list[Example]:
    pools = {
        kind: [x for x in originals if x.category == kind and (kind != LOOP or x.holds == "drums")]
        for kind in _RECORDINGS
    }
    kinds = [None] * 1_000 + [kind for kind, count in _RECORDINGS.items() for _ in range(count)]

    def example(number: int) -> Example | None:
        rng, kind = np.random.default_rng([seed, number]), kinds[number % len(kinds)]
        try:
            if kind is None:
                make = drawn(MAKERS, rng)
                return _example(make(band, rng), f"made-up {make.__name__}")
            original = pools[kind][rng.integers(len(pools[kind]))]
            sound = original.samples()
            if kind in (PHRASE, LOOP):
                sound = studio.excerpt(sound, rng.uniform(4, 10), rng)
            sound = studio.mastered(studio.retuned(sound[: 10 * RATE], rng.normal(0, 1)), rng)
            key = SOME_KEY if kind == PHRASE else NO_KEY
            found = _example(Played(sound, key, [], {original.source}), f"recorded {kind}")
            return found if kind in (HIT, LOOP) else found._replace(roll=None)
        except AudioError:  # silent, or a mere click
            return None

    return list(filter(None, in_parallel("Playing", example, range(thousands * len(kinds)))))


def _example(played: Played, kind: str) -> Example:
    whole = condition(played.samples, RATE, hits=True)
    grid = peak_grid(whole.samples, RATE)
    roll = np.zeros(grid.shape[:2], bool)
    for start, seconds, key in played.notes:
        first, last = FRAMES_A_SECOND * (np.array([start, start + seconds]) - whole.lead_in) + 1
        roll[max(round(first), 1) : max(round(last + 0.5), round(first) + 1, 1), key] = True
    return Example(grid.astype(np.float16), roll, played.key, kind, played.sources)
