"""Rebuild the bundled model from `data_manifest/bundled-model`, and measure its recipe.

    python scripts/build_model.py --recordings FOLDER...

docs/model-card.md says what to install and fetch first. The recorded sources are left out a fold
at a time, and their files go through `predict` as a user's would. The figures are printed.
"""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from instrumentfs.features.spec import FeatureSpec
from instrumentfs.recognition.model import BUNDLED, Model
from instrumentfs.util.output import to_json
from model_sources import copies
from model_sources.command import build_parser, building
from model_sources.copies import Row
from model_sources.figures import estimate, phrase_scores
from model_sources.manifest import (
    CUT,
    MACHINE,
    Places,
    SourceNote,
    cut_notes,
    recorded_signatures,
    source_notes,
    sources,
)
from model_sources.parallel import in_parallel
from model_sources.phrases import phrase_rows
from model_sources.recipe import Effort, ModelBuilder


def training_rows(notes: list[SourceNote], rounds: int, seed: int) -> list[Row]:
    """The notes' features, then their copies'. The machine's hits and the cut notes are last."""
    halves = np.array_split(np.arange(len(notes)), 2)
    parts = in_parallel("Measuring", lambda half: copies.plain_rows(notes, half), halves)
    plain = [row for part in parts for row in part]
    copied = [note for note in notes if note.source != MACHINE and note.kind != CUT]
    # What makes each batch of copies, and the numbers that seed it.
    batches = [(partial(copies.altered_rows, copied), [number]) for number in range(rounds)] + [
        (partial(phrase_rows, copied, plain), [0, 3]),
        (partial(copies.faulty_rows, copied), [0, 2]),
        (partial(copies.blown_rows, copied), [0, 1]),
        (partial(copies.cut_rows, notes), [0, 4]),
        (partial(copies.clipped_rows, copied), [0, 5]),
        (partial(copies.resized_rows, copied), [0, 6]),
    ]

    def batch(number: int) -> list[Row]:
        make, numbers = batches[number]
        return make(np.random.default_rng([seed, *numbers]))

    return plain + [x for part in in_parallel("Altering", batch, range(len(batches))) for x in part]


def build(
    places: Places, notes: list[SourceNote], rows: list[Row], effort: Effort, output: Path
) -> None:
    """Fit and save the model, with a small one inside it for tables of the robust set."""
    folds = sources()["folds"]
    builder = ModelBuilder(notes, rows, folds, effort)
    less = replace(effort, members=1, steps=effort.steps // 3, units=170)
    small = ModelBuilder(notes, rows, folds, less, FeatureSpec.of("robust"))
    for each in builder, small:
        each.fit_in_parallel()
    figures = estimate(builder, notes) | {"phrases": phrase_scores(builder, places)}
    shipped = replace(builder.shipped(), signatures=recorded_signatures(places))
    replace(shipped, estimate=figures, fallback=small.model()).save(output)
    print(to_json(figures))


def build_without(
    left_out: list[str], notes: list[SourceNote], rows: list[Row], effort: Effort
) -> Model:
    """A model that never learnt some sources, to be measured on them."""
    others = [[name for name in fold if name not in left_out] for fold in sources()["folds"]]
    return ModelBuilder(notes, rows, [left_out, *others], effort).shipped(0)


def main() -> None:
    parser = build_parser(__doc__, BUNDLED)
    add = parser.add_argument
    add("--rounds", type=int, default=3, help="rounds of altered copies")
    add("--members", type=int, default=2, help="networks to average")
    add("--steps", type=int, default=14_000, help="batches for each")
    add("--without", nargs="+", metavar="SOURCE", help="leave these out, and print no figures")
    options = parser.parse_args()
    if options.without and options.output == BUNDLED:
        parser.error("--without needs -o")
    with building(options) as places:
        notes = [*source_notes(places, options.seed), *cut_notes(places, options.seed)]
        rows = training_rows(notes, options.rounds, options.seed)
        effort = Effort(options.members, options.steps, options.seed)
        if options.without:
            model = build_without(options.without, notes, rows, effort)
            known = recorded_signatures(places, options.without)
            replace(model, signatures=known).save(options.output)
        else:
            build(places, notes, rows, effort, options.output)


if __name__ == "__main__":
    main()
