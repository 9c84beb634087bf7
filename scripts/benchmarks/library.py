"""Time and memory of the library's commands, from process start, at several sizes.

    python scripts/benchmarks/library.py NOTES --sizes 2000 20000

The libraries are those of `scale.py`. Each command follows a first `predict`, which fills
the cache. `similar` gives the best of three runs, in turns with a bare start of Python and NumPy.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from measuring import markdown_table, run_command
from scale import Notes

_SECONDS = 0.5


def bare_start() -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, "-c", "import numpy"], check=True)
    return time.perf_counter() - start


def measure(library: Path, scratch: Path) -> dict[str, str]:
    similar = ["similar", next(library.rglob("*.wav")), "--in", library]
    find = ["find", library, "--class", "brass", "--pitch", "C3-C5", "--sort", "loudness"]
    commands = {
        "`predict`, with an empty cache": ["predict", library, "--json"],
        "`similar`, the first time": similar,
        "`similar`": similar,
        "`find`, the first time": find,
        "`find`": find,
        "`duplicates`": ["duplicates", library],
        "`audit`": ["audit", library],
        "`sort`": ["sort", library, "-o", scratch / "sorted"],
        "`browse`": ["browse", library, "-o", scratch / "page"],
    }
    costs = {name: run_command(*words, watch_memory=True) for name, words in commands.items()}
    turns = [(run_command(*similar).seconds, bare_start()) for _ in range(3)]
    seconds, floor = map(min, zip(*turns, strict=True))
    costs["`similar`"] = costs["`similar`"]._replace(seconds=seconds)
    cells = {name: f"{cost.seconds:.1f} s, {cost.megabytes:.0f} MB" for name, cost in costs.items()}
    return cells | {"`similar`, in bare starts": f"{seconds / floor:.1f}"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notes", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=[2_000, 20_000])
    parser.add_argument("--scratch", type=Path, help="keep the libraries in this folder")
    options = parser.parse_args()
    notes, columns = Notes(options.notes, _SECONDS), {}
    with tempfile.TemporaryDirectory() as temporary:
        for size in options.sizes:
            scratch = (options.scratch or Path(temporary)) / str(size)
            notes.add_to(scratch / "library", range(size))
            os.environ["INSTRUMENTFS_CACHE"] = f"{temporary}/cache-{size}"
            columns[f"{size:,} sounds"] = measure(scratch / "library", Path(temporary, str(size)))
    names = next(iter(columns.values()))
    rows = [[name, *(cells[name] for cells in columns.values())] for name in names]
    print(markdown_table(["command", *columns], rows))


if __name__ == "__main__":
    main()
