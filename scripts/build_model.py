"""Rebuild the bundled model from `data_manifest/bundled-model`, and measure its recipe.

    python scripts/build_model.py --recordings FOLDER...

docs/model-card.md says what to install and fetch first. The recorded sources are left out a fold
at a time, and their files go through `predict` as a user's would. The figures are printed.
"""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from instrumentfs.common.output import to_json
from instrumentfs.common.progress import progress
from instrumentfs.errors import InputError
from instrumentfs.features.catalogue import Settings
from instrumentfs.recognition.model import BUNDLED, Model
from model_sources.copies import Row, altered_rows, blown_rows, faulty_rows, plain_rows
from model_sources.figures import estimate
from model_sources.manifest import (
    MACHINE,
    SourceNote,
    add_places,
    given_places,
    source_notes,
    sources,
)
from model_sources.phrases import phrase_rows
from model_sources.recipe import Effort, ModelBuilder


def training_rows(notes: list[SourceNote], rounds: int, seed: int) -> list[Row]:
    """The notes' features, and then their copies'. The machine's hits are last in `notes`."""
    plain, copied = plain_rows(notes), [note for note in notes if note.source != MACHINE]
    rows = list(plain)
    with progress("Altering", rounds) as advance:
        for number in range(rounds):
            rows += altered_rows(copied, np.random.default_rng([seed, number]))
            advance(1)
    rows += phrase_rows(copied, plain, np.random.default_rng([seed, 0, 3]))
    rows += faulty_rows(copied, np.random.default_rng([seed, 0, 2]))
    return rows + blown_rows(copied, np.random.default_rng([seed, 0, 1]))


def build(notes: list[SourceNote], rows: list[Row], effort: Effort, output: Path) -> None:
    """Fit and save the model, with a small one inside it for tables of the robust set."""
    folds = sources()["folds"]
    builder = ModelBuilder(notes, rows, folds, effort)
    small = ModelBuilder(notes, rows, folds, replace(effort, members=1), Settings.of("robust"))
    figures = estimate(builder, notes)
    replace(builder.shipped(), estimate=figures, fallback=small.model()).save(output)
    print(to_json(figures))


def build_without(
    left_out: list[str], notes: list[SourceNote], rows: list[Row], effort: Effort
) -> Model:
    """A model that never learnt some sources, to be measured on them."""
    others = [[name for name in fold if name not in left_out] for fold in sources()["folds"]]
    return ModelBuilder(notes, rows, [left_out, *others], effort).shipped(0)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add_places(parser)
    add("--rounds", type=int, default=3, help="rounds of altered copies")
    add("--members", type=int, default=6, help="networks to average")
    add("--steps", type=int, default=4_000, help="batches for each")
    add("--without", nargs="+", metavar="SOURCE", help="leave these out, and print no figures")
    add("--seed", type=int, default=0)
    add("-o", "--output", type=Path, default=BUNDLED)
    options = parser.parse_args()
    if options.without and options.output == BUNDLED:
        parser.error("--without needs -o")
    try:
        with threadpool_limits(1), given_places(options) as places:
            notes = list(source_notes(places, options.seed))
            rows = training_rows(notes, options.rounds, options.seed)
            effort = Effort(options.members, options.steps, options.seed)
            if options.without:
                build_without(options.without, notes, rows, effort).save(options.output)
            else:
                build(notes, rows, effort, options.output)
    except InputError as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
