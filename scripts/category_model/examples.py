"""Profiles to learn from: of every original, of treated copies, and of made-up sounds."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from instrumentfs.audio.augment import log_uniform
from instrumentfs.audio.condition import RATE
from instrumentfs.errors import AudioError
from instrumentfs.features.catalogue import RECOGNITION_SET
from instrumentfs.features.pipeline import Audio
from instrumentfs.features.spec import FeatureSpec
from instrumentfs.recognition.analysis import analyse_notes
from instrumentfs.recognition.categories.names import (
    CHORD,
    EFFECT,
    HIT,
    LOOP,
    NOTE,
    PHRASE,
    VOCAL,
)
from model_sources.parallel import in_parallel

from . import composing, studio
from .composing import Composer, Made
from .material import Original

_SETTINGS = FeatureSpec.of(RECOGNITION_SET)
# For each thousand examples: treated copies of the originals, and made-up sounds.
_COPIES = {NOTE: 110, HIT: 130, PHRASE: 40, LOOP: 30, CHORD: 25, VOCAL: 190, EFFECT: 140}
_MADE_UP = {NOTE: 60, PHRASE: 25, LOOP: 80, CHORD: 130, EFFECT: 40}
_ORIGINALS_NOT_RECORDED = 0.4  # the share of those that are used as they are


class Example(NamedTuple):
    profile: np.ndarray
    bpm: float
    category: str
    sources: frozenset[str]
    original: int | None  # its number, if this is an original as it is


def make_examples(
    originals: list[Original], composer: Composer, thousands: int, seed: int
) -> list[Example]:
    makers = {
        NOTE: composer.note,
        PHRASE: composer.phrase,
        LOOP: composer.loop,
        CHORD: composer.chord,
        EFFECT: composing.effect,
    }
    rng = np.random.default_rng(seed)
    is_used = rng.random(len(originals)) < _ORIGINALS_NOT_RECORDED
    jobs = [(x.category, n, False) for n, x in enumerate(originals) if x.is_recorded or is_used[n]]
    for category, count in _COPIES.items():
        drawn = _drawn(originals, category, thousands * count, rng)
        jobs += [(category, n, True) for n in drawn]
    jobs += [(x, None, True) for x, count in _MADE_UP.items() for _ in range(thousands * count)]

    def example(job: int) -> Example | None:
        (category, number, is_treated), rng = jobs[job], np.random.default_rng([seed, job])
        try:
            if number is None:
                made = makers[category](rng)
            else:
                made = Made(originals[number].samples(), {originals[number].source})
            sound = made.samples
            if is_treated:
                sound = sound if number is None else _varied(sound, category, rng)
                sound = studio.mastered(sound, rng, is_loop=category == LOOP)
            heard = analyse_notes(Audio([sound], RATE, []), _SETTINGS)[0]
        except AudioError:  # a cut that is too short or silent
            return None
        plain = None if is_treated else number
        return Example(heard.profile, heard.bpm, category, frozenset(made.sources), plain)

    return list(filter(None, in_parallel("Listening", example, rng.permutation(len(jobs)))))


def _drawn(
    originals: list[Original], category: str, count: int, rng: np.random.Generator
) -> np.ndarray:
    """A source's weight is the square root of its size, and a recording's is doubled."""
    numbers = [n for n, each in enumerate(originals) if each.category == category]
    sizes = Counter(originals[n].source for n in numbers)
    own = [originals[n] for n in numbers]
    weights = np.array([(1 + x.is_recorded) / sizes[x.source] ** 0.5 for x in own])
    return rng.choice(numbers, count, p=weights / weights.sum())


def _varied(sound: np.ndarray, category: str, rng: np.random.Generator) -> np.ndarray:
    """Another sound of the same category: cut, retuned, and perhaps reversed or processed."""
    if category == LOOP:
        while len(sound) > rng.choice([3, 6, 9]) * RATE:
            sound = np.array_split(sound, 2)[rng.integers(2)]
    elif category == PHRASE:
        sound = studio.excerpt(sound, log_uniform(2, 10, rng), rng)
    elif category in (NOTE, HIT):
        if rng.random() < 0.35:
            sound = studio.faded(sound[: int(log_uniform(0.25, 3, rng) * RATE)], 1e-4, 0.1)
    elif rng.random() < (0.7 if len(sound) > 2.5 * RATE else 0.25):
        sound = studio.excerpt(sound, log_uniform(0.3, 4, rng), rng)
    reach = {VOCAL: 3, EFFECT: 4, HIT: 2}.get(category, 1.5)
    sound = studio.retuned(sound, rng.normal(0, reach))[: 12 * RATE]
    if category == EFFECT and rng.random() < 0.1:
        sound = sound[::-1].copy()
    if category in (VOCAL, EFFECT, CHORD):
        sound = studio.chorused(sound, rng) if rng.random() < 0.15 else sound
        sound = studio.echoed(sound, rng) if rng.random() < 0.1 else sound
    return sound
