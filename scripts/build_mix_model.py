"""Rebuild the model behind `predict --mix`, and measure its recipe on sources that are left out.

    python scripts/build_mix_model.py --recordings FOLDER...

It needs Linux, PyTorch, and what docs/model-card.md lists. The figures are printed, and stored in
the model.
"""

import argparse
from typing import Any

import numpy as np
import torch

from instrumentfs.features.mix.networks import WEIGHTS_FILE, Weights
from instrumentfs.features.mix.patches import RATE
from instrumentfs.features.mix.tracking import track_pitches
from instrumentfs.util.output import to_json, whole_file
from mix_model.corpus import Clip, Corpus, clip_of
from mix_model.ensembles import Band
from mix_model.figures import MADE_UP, REAL, Analysis, figures, fit_pooling, real_recordings
from mix_model.fitting import fit_drums, fit_pitch, fit_timbre
from mix_model.players import Player, note_players, phrase_players
from model_sources.command import build_parser, building
from model_sources.manifest import Places, source_notes, sources
from model_sources.parallel import in_parallel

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
    players: list[Player], names: list[str], weights: Weights, options: argparse.Namespace
) -> list[Analysis]:
    """The real recordings of some sources, and performances made up from those sources alone."""
    real = real_recordings(options.recordings, names)
    tests = [
        Analysis(track_pitches(samples, RATE, weights), truth, REAL) for samples, truth in real
    ]
    band, rng = Band(players, names), np.random.default_rng([options.seed, 1])
    for _ in range(options.tests):
        size = 1 + int(rng.choice(4, p=_TEST_SIZES))
        played = band.perform(int(rng.choice(_TEST_SECONDS)), size, rng)
        pitches = track_pitches(played.samples, RATE, weights)
        tests.append(Analysis(pitches, played.instruments, MADE_UP, played.playing()))
    return tests


def build(places: Places, options: argparse.Namespace) -> None:
    loaders = [
        lambda: list(phrase_players(places.recordings)),
        lambda: note_players(source_notes(places, options.seed)),
    ]
    players = [x for part in in_parallel("Reading", lambda n: loaders[n](), range(2)) for x in part]
    corpus, folds = (
        training_corpus(players, options.clips, options.seed),
        sources()["mixes"]["left_out"],
    )

    def run(fold: str | None) -> Any:
        if fold is None:
            return fit_networks(corpus, [], options.steps, options.seed)
        weights = fit_networks(corpus, folds[fold], options.steps // 3, options.seed)
        return heard_tests(players, folds[fold], weights, options)

    weights, *heard = in_parallel("Fitting", run, [None, *folds])
    tests, rng = dict(zip(folds, heard, strict=True)), np.random.default_rng(options.seed)
    # Each fold is scored with a pooling that was fitted to the other.
    others = {fold: [x for name in tests if name != fold for x in tests[name]] for fold in tests}
    found = to_json({fold: figures(tests[fold], fit_pooling(others[fold], rng)) for fold in tests})
    weights |= fit_pooling([each for part in heard for each in part], rng)
    with whole_file(options.output) as scratch, scratch.open("wb") as file:
        np.savez(file, figures=np.bytes_(found), **{k: x.astype("f2") for k, x in weights.items()})
    print(found)


def main() -> None:
    parser = build_parser(__doc__, WEIGHTS_FILE)
    add = parser.add_argument
    add("--clips", type=int, default=20_000, help="performances to learn from")
    add("--tests", type=int, default=1_000, help="made-up performances for each left-out set")
    add("--steps", type=int, default=12_000, help="batches; a left-out run gets a third")
    options = parser.parse_args()
    torch.set_num_threads(1)
    with building(options) as places:
        build(places, options)


if __name__ == "__main__":
    main()
