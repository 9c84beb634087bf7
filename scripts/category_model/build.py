"""Build the categoriser, and measure its recipe on sources that are left out."""

from typing import Any

import pandas as pd

from instrumentfs.recognition.categories.categoriser import Categoriser
from instrumentfs.recognition.storage import BUNDLED_CATEGORISER, write_categoriser
from model_sources.job import Job
from model_sources.manifest import sources
from model_sources.parallel import in_parallel

from . import material, recipe
from .composing import Composer
from .examples import Example, make_examples

_THOUSANDS, _STEPS = 14, 6_000  # of treated and made-up sounds; batches for each network


def build(job: Job) -> dict[str, Any]:
    originals = list(material.originals(job.places, job.notes))
    composer = Composer(material.players(job.notes))
    examples = make_examples(originals, composer, job.scaled(_THOUSANDS), job.seed)
    model = _measured(examples, originals, job.scaled(_STEPS), job.seed)
    write_categoriser(model, job.place_of(BUNDLED_CATEGORISER))
    return model.estimate


def _measured(
    examples: list[Example], originals: list[material.Original], steps: int, seed: int
) -> Categoriser:
    """The reported folds are scored at a temperature from the fold on which choices are made."""
    folds = sources()["categories"]["left_out"]
    absent = [*folds.values(), []]
    *fitted, shipped = in_parallel(
        "Fitting", lambda names: recipe.fit_without(examples, names, steps, seed), absent
    )
    tests = {
        fold: (network, recipe.tests_of(examples, originals, folds[fold]))
        for fold, network in zip(folds, fitted, strict=True)
    }
    heat = recipe.temperature([tests["tuning"]], seed)
    found = {
        fold: recipe.answers(recipe.categoriser(network, heat, examples, seed), heard)
        for fold, (network, heard) in tests.items()
    }
    estimate = {
        "tuning": recipe.figures(found.pop("tuning")),
        "reported": recipe.figures(pd.concat(found.values(), ignore_index=True)),
        "tempo": recipe.tempo_figures(examples, originals),
    }
    heat = recipe.temperature(list(tests.values()), seed)
    return recipe.categoriser(shipped, heat, examples, seed)._replace(estimate=estimate)
