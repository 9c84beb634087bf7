"""How well `train` learns several labels from a few clips, and how long it takes on many.

    python scripts/benchmarks/own_labels.py INDEX --instruments violin,cello,flute,trumpet

INDEX is a manifest of solo lines or single notes. Each instrument's files are halved, and clips of
3 s with one to three instruments are summed from each half: 72 to learn from, and 200 to test on.
"""

import argparse
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile

import instrumentfs as ifs
from instrumentfs.audio.condition import RATE, condition
from instrumentfs.audio.decode import decode
from measuring import markdown_table

SAMPLES = 3 * RATE
LEARNT, TESTED, TIMED = 72, 200, 1_000

Files = dict[str, list[np.ndarray]]


def halves(index: pd.DataFrame, rng: np.random.Generator) -> tuple[Files, Files]:
    one, other = {}, {}
    for name, paths in index.groupby("instrument")["path"]:
        recordings = map(decode, rng.permutation(paths))
        sounds = [condition(each.samples, each.rate).samples for each in recordings]
        one[name], other[name] = sounds[::2], sounds[1::2]
    return one, other


def part(sounds: list[np.ndarray], rng: np.random.Generator) -> np.ndarray:
    """A passage of a long file, or else several notes in a row."""
    if len(sound := sounds[rng.integers(len(sounds))]) > 3 * SAMPLES:
        starts = rng.integers(len(sound) - SAMPLES, size=3)
        line = max((sound[start : start + SAMPLES] for start in starts), key=np.std)
    else:
        notes = [
            sounds[n][: rng.integers(RATE // 2, RATE)] for n in rng.integers(len(sounds), size=9)
        ]
        fades = [np.minimum(np.arange(len(each))[::-1] / 2_000, 1) for each in notes]
        line = np.concatenate([x * fade / x.std() for x, fade in zip(notes, fades, strict=True)])
    return np.resize(line, SAMPLES) / line.std() * 10 ** (rng.normal(0, 2) / 20)


def clips(files: Files, number: int, folder: Path, rng: np.random.Generator) -> pd.DataFrame:
    folder.mkdir()
    rows = []
    for n in range(number):
        names = rng.choice(list(files), 1 + n % 3, replace=False)
        clip = sum(part(files[name], rng) for name in names)
        soundfile.write(path := folder / f"{n}.wav", 0.9 * clip / np.abs(clip).max(), RATE)
        rows.append((path, ";".join(names)))
    return pd.DataFrame(rows, columns=["path", "instruments"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("index", type=Path)
    parser.add_argument("--instruments", required=True)
    parser.add_argument("--features", nargs="+", default=["mix", "broad", "timbre44"])
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    warnings.simplefilter("ignore", ifs.DataWarning)
    index = pd.read_csv(options.index).rename(columns={"instruments": "instrument"})
    index = index[index["instrument"].isin(options.instruments.split(","))]
    index = index.assign(path=[str(options.index.parent / each) for each in index["path"]])
    scores, rng = {name: [] for name in options.features}, np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        for run in range(options.runs):
            one, other = halves(index, rng)
            learnt = clips(one, LEARNT, Path(folder, f"learnt{run}"), rng)
            tested = clips(other, TESTED, Path(folder, f"tested{run}"), rng)
            for name, found in scores.items():
                model = ifs.train(learnt, features=name, folds=2, verbose=False)
                found.append(ifs.evaluate(tested, model=model, verbose=False)["f1"])
        rows = [
            [f"`{name}`", *(f"{x:.2f}" for x in (*f1, np.mean(f1)))] for name, f1 in scores.items()
        ]
        print(markdown_table(["features", *range(1, options.runs + 1), "mean F1"], rows))
        many = clips(one, TIMED, Path(folder, "many"), rng)
        for work, title in ((ifs.extract, "Hearing"), (ifs.train, "Then training on")):
            start = time.perf_counter()
            work(many, features="mix", verbose=False)
            print(f"{title} {TIMED:,} clips took {time.perf_counter() - start:.0f} s.")


if __name__ == "__main__":
    main()
