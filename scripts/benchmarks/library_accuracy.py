"""How well `similar` and `train --extend` do on sources that a model has never heard.

    mkdir trial && cp -r instrumentfs trial/
    python scripts/build_models.py --recordings FOLDER... --without SOURCE... -o trial/instrumentfs
    PYTHONPATH=trial python scripts/benchmarks/library_accuracy.py MANIFEST

The manifest has `path`, `source` and `instrument` columns. The copy of the package gets a model
and `cnn` features that never learnt those sources. The cache would mix those features up with the
usual ones, so it is not used.
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import instrumentfs as ifs
from instrumentfs.data.loading import Reading
from instrumentfs.library.collection import Library, list_sounds
from instrumentfs.recognition.calibration import family_first
from instrumentfs.util.runner import Runner
from measuring import markdown_table

_NEAREST = 5
_TAUGHT, _FEWEST = 10, 25


def neighbours_right(library: Library, rows: pd.DataFrame) -> pd.Series:
    """For each sound, the share of its nearest from other sources that are its instrument.

    A sound counts only if other sources hold enough of its instrument to fill those places.
    """
    source, instrument = (rows[name].to_numpy(object) for name in ("source", "instrument"))
    shares = {}
    for n, vector in enumerate(library.vectors):
        others = np.flatnonzero(source != source[n])
        if (instrument[others] == instrument[n]).sum() >= _NEAREST:
            nearest = others[np.argsort(-(library.vectors @ vector)[others])[:_NEAREST]]
            shares[n] = (instrument[nearest] == instrument[n]).mean()
    return pd.Series(shares)


def named_by(model: ifs.Model, library: Library) -> np.ndarray:
    scores = family_first(model.network.run(library.features).scores, model.families)
    return np.array(model.classes, object)[scores.argmax(axis=1)]


def lessons(library: Library, rows: pd.DataFrame, as_new_class: bool) -> pd.Series:
    """Teach ten sounds of each source's instrument in turn. Test on its others, and on the rest."""
    truth, found = rows["instrument"].to_numpy(object), []
    before = named_by(library.model, library)
    for (_, instrument), members in rows.groupby(["source", "instrument"]).indices.items():
        if len(members) < _FEWEST:
            continue
        taught, tested = np.split(np.random.default_rng(0).permutation(members), [_TAUGHT])
        label, rest = "mine" if as_new_class else instrument, truth != instrument
        manifest = pd.DataFrame({"path": rows["path"].to_numpy()[taught], "label": label})
        taught_model = ifs.train(manifest, extend=library.model, cache=False, verbose=False)
        after = named_by(taught_model, library)
        found.append(
            [(each[tested] == label).mean() for each in (before, after)]
            + [(each[rest] == truth[rest]).mean() for each in (before, after)]
        )
    return pd.DataFrame(found).mean().rename(len(found))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path)
    options = parser.parse_args()
    warnings.simplefilter("ignore", ifs.DataWarning)
    with Runner(cache=False, verbose=True) as runner:
        listed = list_sounds(options.manifest, Reading())
        library = Library(listed, ifs.load_model(), runner)
    rows = library.data.rows.reset_index(drop=True)
    shares = neighbours_right(library, rows)
    by_instrument = shares.groupby(rows["instrument"]).mean()
    print(
        f"Of the nearest {_NEAREST}: {shares.mean():.2f} over {len(shares):,} sounds, and "
        f"{by_instrument.mean():.2f} over {len(by_instrument)} instruments\n"
    )
    table = []
    for name, is_new in (("a correction", False), ("a new class", True)):
        means = lessons(library, rows, is_new)
        table.append([f"{name}, mean of {means.name}", *(f"{each:.1%}" for each in means)])
    print(
        markdown_table(
            ["lesson", "that sound, before", "after", "the rest, before", "after"], table
        )
    )


if __name__ == "__main__":
    main()
