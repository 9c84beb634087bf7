"""Time small commands from process start: the first run after an install, and later ones.

    python scripts/benchmarks/start.py

A first run has nothing compiled by numba. No run finds features in the cache. Later runs give their
best of five (the demo, of two), in turns with a bare import of pandas.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
from sklearn.datasets import load_wine, make_classification

import instrumentfs as ifs
from measuring import markdown_table, run_command


def import_pandas() -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, "-c", "import pandas"], check=True)
    return time.perf_counter() - start


def commands(folder: Path) -> dict[str, list[object]]:
    load_wine(as_frame=True).frame.to_csv(small := folder / "wine.csv", index=False)
    X, y = make_classification(800, 44, n_informative=15, n_classes=4, random_state=0)
    pd.DataFrame(X).add_prefix("x").assign(label=y).to_csv(large := folder / "x.csv", index=False)
    note = min(ifs.demo_notes().rglob("*.ogg"))
    return {
        "`rank`, 178 x 13": ["rank", small],
        "`rank`, 800 x 44": ["rank", large],
        "`select --method sfs -k 17`, 800 x 44": ["select", large, "--method=sfs", "-k17"],
        "`select --method jmi -k 17`, 800 x 44": ["select", large, "--method=jmi", "-k17"],
        "`predict`, one note": ["predict", note, "--no-cache"],
        "`demo`": ["demo", "-o", folder / "demo"],
    }


def main() -> None:
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an install by pip leaves bytecode
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for name, words in commands(Path(folder)).items():
            os.environ["NUMBA_CACHE_DIR"] = tempfile.mkdtemp(dir=folder)
            first = run_command(*words).seconds
            turns = [
                (run_command(*words).seconds, import_pandas())
                for _ in range(2 if "demo" in words else 5)
            ]
            later, floor = map(min, zip(*turns, strict=True))
            rows.append([name, *(f"{each:.1f}" for each in (first, later, later / floor))])
    print(markdown_table(["command", "first run, s", "later, s", "in imports of pandas"], rows))


if __name__ == "__main__":
    main()
