"""Rebuild the bundled categoriser, and measure its recipe on sources that are left out.

    python scripts/build_category_model.py --recordings FOLDER...

It needs Linux, and what docs/model-card.md lists. The figures are printed, and stored in the model.
"""

import pandas as pd

from category_model import material, recipe
from category_model.composing import Composer
from category_model.examples import Example, make_examples
from instrumentfs.recognition.categories.categoriser import Categoriser
from instrumentfs.recognition.storage import BUNDLED_CATEGORISER, write_categoriser
from instrumentfs.util.output import to_json
from model_sources.command import build_parser, building
from model_sources.manifest import source_notes, sources
from model_sources.parallel import in_parallel


def build(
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


def main() -> None:
    parser = build_parser(__doc__, BUNDLED_CATEGORISER)
    add = parser.add_argument
    add("--thousands", type=int, default=14, help="of treated and made-up sounds")
    add("--steps", type=int, default=6_000, help="batches for each network")
    options = parser.parse_args()
    with building(options) as places:
        notes = list(source_notes(places, options.seed))
        originals = list(material.originals(places, notes))
        composer = Composer(material.players(notes))
        examples = make_examples(originals, composer, options.thousands, options.seed)
        model = build(examples, originals, options.steps, options.seed)
    write_categoriser(model, options.output)
    print(to_json(model.estimate))


if __name__ == "__main__":
    main()
