"""Build the model behind `predict --mix`, and measure its recipe on sources that are left out."""

from typing import Any

import numpy as np
import torch

from instrumentfs.features.mix.networks import WEIGHTS_FILE, Weights
from instrumentfs.features.mix.patches import RATE
from instrumentfs.features.mix.tracking import track_pitches
from model_sources.job import Job
from model_sources.manifest import sources
from model_sources.parallel import in_parallel

from .corpus import Clip, Corpus, clip_of
from .ensembles import Band
from .figures import MADE_UP, REAL, Analysis, figures, fit_pooling, real_recordings
from .fitting import fit_drums, fit_pitch, fit_timbre
from .players import Player, note_players, phrase_players

_CLIPS, _TESTS = 20_000, 1_000  # performances to learn from, and to test each left-out set on
_STEPS = 12_000  # batches; a left-out run gets a third
_CLIP_SECONDS, _TEST_SECONDS = 5, (4, 8, 12, 20, 40)
# How often one, two, three and four parts play.
_TRAINING_SIZES, _TEST_SIZES = (0.2, 0.3, 0.25, 0.25), (0.3, 0.25, 0.2, 0.25)


def training_corpus(players: list[Player], n_clips: int, seed: int) -> Corpus:
    """A third of the clips lack each left-out set of sources, so that each test has enough."""
    everyone = {each.source for each in players}
    absent = [*sources()["mixes"]["left_out"].values(), ()]
    bands = [Band(players, everyone.difference(names)) for names in absent]

    def clip(number: int) -> Clip:
        rng = np.random.default_rng([seed, 0, number])
        size = 1 + int(rng.choice(4, p=_TRAINING_SIZES))
        return clip_of(bands[number % len(bands)].perform(_CLIP_SECONDS, size, rng))

    return Corpus(in_parallel("Performing", clip, range(n_clips)))


def fit_networks(corpus: Corpus, left_out: list[str], steps: int, seed: int) -> Weights:
    rng, decisions = np.random.default_rng(seed), corpus.without(left_out)
    torch.manual_seed(seed)
    weights = fit_pitch(corpus, decisions, steps // 2, rng)
    weights |= fit_drums(corpus, decisions, steps // 3, rng)
    return weights | fit_timbre(corpus, corpus.candidates(decisions, weights), steps, rng)


def heard_tests(
    players: list[Player], names: list[str], weights: Weights, job: Job
) -> list[Analysis]:
    """The real recordings of some sources, and performances made up from those sources alone."""
    real = real_recordings(job.places.recordings, names)
    tests = [
        Analysis(track_pitches(samples, RATE, weights), truth, REAL) for samples, truth in real
    ]
    band, rng = Band(players, names), np.random.default_rng([job.seed, 1])
    for _ in range(job.scaled(_TESTS)):
        size = 1 + int(rng.choice(4, p=_TEST_SIZES))
        played = band.perform(int(rng.choice(_TEST_SECONDS)), size, rng)
        pitches = track_pitches(played.samples, RATE, weights)
        tests.append(Analysis(pitches, played.instruments, MADE_UP, played.playing()))
    return tests


def build(job: Job) -> dict[str, Any]:
    loaders = [lambda: list(phrase_players(job.places.recordings)), lambda: note_players(job.notes)]
    players = [x for part in in_parallel("Reading", lambda load: load(), loaders) for x in part]
    corpus = training_corpus(players, job.scaled(_CLIPS), job.seed)
    folds, steps = sources()["mixes"]["left_out"], job.scaled(_STEPS)

    def run(fold: str | None) -> Any:
        if fold is None:
            return fit_networks(corpus, [], steps, job.seed)
        weights = fit_networks(corpus, folds[fold], steps // 3, job.seed)
        return heard_tests(players, folds[fold], weights, job)

    weights, *heard = in_parallel("Fitting", run, [None, *folds])
    tests, rng = dict(zip(folds, heard, strict=True)), np.random.default_rng(job.seed)
    # Each fold is scored with a pooling that was fitted to the other.
    others = {fold: [x for name in tests if name != fold for x in tests[name]] for fold in tests}
    found = {fold: figures(tests[fold], fit_pooling(others[fold], rng)) for fold in tests}
    weights |= fit_pooling([each for part in heard for each in part], rng)
    job.save(WEIGHTS_FILE, weights, found)
    return found
