"""Build the model for notes, and measure its recipe.

The recorded sources are left out a fold at a time, and go through `predict` as a user's would.
"""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from instrumentfs.features.cnn.compute import WEIGHTS_FILE
from instrumentfs.recognition.model import BUNDLED
from model_sources.job import Job
from model_sources.manifest import SourceNote, cut_notes, recorded_signatures, sources
from model_sources.parallel import in_parallel

from . import copies
from .copies import Row
from .figures import estimate, phrase_scores
from .phrases import phrase_rows
from .recipe import Corpus, ModelBuilder

_ALTERED_ROUNDS, _PAIRED_ROUNDS = 3, 2
_CNN_STEPS, _STEPS = 10_000, 14_000  # batches for the convolutional network, and for a perceptron


def training_rows(job: Job) -> tuple[list[SourceNote], list[Row]]:
    """The notes, with those cut from phrases last; and their features, then their copies'."""
    notes = [*job.notes, *cut_notes(job.places, job.seed)]
    plain = in_parallel("Measuring", partial(copies.plain_row, notes), range(len(notes)))
    makers = [
        *[partial(copies.altered_rows, notes)] * job.scaled(_ALTERED_ROUNDS),
        *[partial(copies.paired_rows, notes)] * job.scaled(_PAIRED_ROUNDS),
        partial(phrase_rows, notes, plain),
        *(partial(x, notes) for x in (copies.cut_rows, copies.blown_rows, copies.resized_rows)),
    ]
    batches = in_parallel(
        "Altering", lambda n: makers[n](np.random.default_rng([job.seed, n])), range(len(makers))
    )
    return notes, plain + [row for batch in batches for row in batch]


def fitted(job: Job, corpus: Corpus) -> ModelBuilder:
    encode = partial(corpus.encoded, job.scaled(_CNN_STEPS), job.seed)
    encoded = dict(zip(corpus.fits, in_parallel("Encoding", encode, corpus.fits), strict=True))
    return ModelBuilder(corpus, "broad+cnn", job.scaled(_STEPS), job.seed, encoded=encoded)


def build(job: Job) -> dict[str, Any]:
    """The model has smaller ones inside it, for tables of the broad set and of the robust set."""
    notes, rows = training_rows(job)
    corpus, steps = Corpus(notes, rows, sources()["folds"]), job.scaled(_STEPS)
    builder = fitted(job, corpus)
    smallest = ModelBuilder(corpus, "robust", steps // 3, job.seed, units=170).model()
    of_broad = ModelBuilder(corpus, "broad", steps, job.seed)
    small = replace(of_broad.model(), estimate=estimate(of_broad, notes), fallback=smallest)
    figures = estimate(builder, notes) | {"phrases": phrase_scores(builder, job.places)}
    shipped = replace(builder.shipped(), signatures=recorded_signatures(job.places))
    job.save(WEIGHTS_FILE, builder.encoded[None].weights)
    replace(shipped, estimate=figures, fallback=small).save(job.place_of(BUNDLED))
    return figures


def build_without(job: Job, left_out: list[str]) -> None:
    """A model that never learnt some sources, to be measured on them."""
    others = [[name for name in fold if name not in left_out] for fold in sources()["folds"]]
    builder = fitted(job, Corpus(*training_rows(job), [left_out, *others]))
    known = recorded_signatures(job.places, left_out)
    job.save(WEIGHTS_FILE, builder.encoded[0].weights)
    replace(builder.shipped(0), signatures=known).save(job.place_of(BUNDLED))
