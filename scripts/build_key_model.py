"""Rebuild the networks that find a key, and measure their recipe on sources that are left out.

    python scripts/build_key_model.py --recordings FOLDER...

It needs Linux, PyTorch, and what docs/model-card.md lists. The figures are printed, and stored in
the model.
"""

import numpy as np
import torch

from category_model import material
from instrumentfs.recognition.keys.estimation import WEIGHTS_FILE
from instrumentfs.util.output import to_json, whole_file
from key_model.examples import make_examples
from key_model.fitting import figures, fit
from key_model.playing import Band, synthesiser
from model_sources.command import build_parser, building
from model_sources.manifest import source_notes, sources
from model_sources.parallel import in_parallel

_PATCHES = 900


def main() -> None:
    parser = build_parser(__doc__, WEIGHTS_FILE)
    add = parser.add_argument
    add("--thousands", type=int, default=28, help="of made-up sounds")
    add("--steps", type=int, default=20_000, help="batches for the notes; the keys get half")
    options = parser.parse_args()
    torch.set_num_threads(1)
    with building(options) as places:
        notes = list(source_notes(places, options.seed))
        band = Band(material.players(notes) + in_parallel("Patching", synthesiser, range(_PATCHES)))
        originals = list(material.originals(places, notes))
        examples = make_examples(band, originals, options.thousands, options.seed)
        left_out = set(sources()["categories"]["left_out"]["first"])
        parts = [examples, [each for each in examples if each.sources.isdisjoint(left_out)]]
        shipped, tested = in_parallel(
            "Fitting", lambda n: fit(parts[n], options.steps, options.seed), range(2)
        )
        tests = [each for each in examples if each.sources and each.sources <= left_out]
        found = to_json(figures(tests, tested))
    with whole_file(options.output) as scratch, scratch.open("wb") as file:
        np.savez(file, figures=np.bytes_(found), **{k: x.astype("f2") for k, x in shipped.items()})
    print(found)


if __name__ == "__main__":
    main()
