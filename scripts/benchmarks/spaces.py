"""How well `space` predicts listeners' ratings, and how long it takes.

    python scripts/benchmarks/spaces.py EXPERIMENTS [--notes FOLDER]

EXPERIMENTS has a folder for each, which holds `sounds/` and `ratings.txt`. With `--notes`, whole
commands are timed on 20 and on 500 of those files, with random ratings, in turns with `extract`.
"""

import argparse
import tempfile
import warnings
from pathlib import Path

import numpy as np
from scipy.spatial.distance import pdist, squareform

import instrumentfs as ifs
from measuring import markdown_table, run_command

SHUFFLES = 20


def accuracy(experiments: Path) -> str:
    names, rows, rng = [], [], np.random.default_rng(0)
    for file in sorted(experiments.glob("*/ratings.txt")):
        sounds, options = file.parent / "sounds", {"jobs": 1, "verbose": False}
        result = ifs.space(sounds, file, **options)
        on_44 = ifs.space(sounds, file, features="timbre44", **options)["fit"]["plain"]
        matrix = np.array(result["ratings"]["matrix"])
        orders = (rng.permutation(len(matrix)) for _ in range(SHUFFLES))
        shuffled = [ifs.space(sounds, matrix[np.ix_(x, x)], **options)["fit"] for x in orders]
        keys = ("plain", "fitted")
        by_chance = [np.mean([each[key] for each in shuffled]) for key in keys]
        rows.append([on_44, *(result["fit"][key] for key in keys), *by_chance])
        names.append(f"{file.parent.name}, {len(matrix)} sounds")
    named = zip([*names, "mean"], [*rows, np.mean(rows, axis=0)], strict=True)
    header = ["experiment", "`timbre44`", "plain", "fitted", "plain, shuffled", "fitted, shuffled"]
    return markdown_table(header, [[name, *(f"{x:.2f}" for x in row)] for name, row in named])


def speed(notes: Path) -> str:
    files, rng, rows = sorted(notes.rglob("*.ogg")), np.random.default_rng(0), []
    for size in (20, 500):
        chosen = rng.choice(np.array(files), size, replace=False)
        with tempfile.TemporaryDirectory() as name:
            ratings = Path(name, "ratings.txt")
            np.savetxt(ratings, squareform(pdist(rng.normal(size=(size, 6)))))
            space = ["space", *chosen, "--no-cache", "-o", Path(name, "map")]
            for title, words in {
                "extract": ["extract", *chosen, "--no-cache", "-o", Path(name, "table.csv")],
                "space": space,
                "space --ratings": [*space, "--ratings", ratings],
                "space --ratings --non-metric": [*space, "--ratings", ratings, "--non-metric"],
            }.items():
                rows.append([size, f"`{title}`", f"{run_command(*words).seconds:.1f}"])
    return markdown_table(["sounds", "command", "seconds"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("experiments", type=Path)
    parser.add_argument("--notes", type=Path, help="a folder with 500 or more Ogg files")
    options = parser.parse_args()
    warnings.simplefilter("ignore", ifs.DataWarning)
    print(accuracy(options.experiments))
    if options.notes:
        print("", speed(options.notes), sep="\n")


if __name__ == "__main__":
    main()
