"""Measure whole commands beside another checkout of the package, in turns and with empty caches.

    git worktree add ../before COMMIT
    python scripts/benchmarks/against_checkout.py NOTES ../before

Use it to see what a change costs. NOTES is a labelled folder of many recordings.
"""

import argparse
import os
import statistics
import tempfile
from contextlib import chdir
from pathlib import Path

from instrumentfs.data.paths import find_audio
from measuring import markdown_table, run_command

HERE = Path(__file__).resolve().parents[2]


def cpu_seconds() -> float:
    """Of the commands that have ended, with their workers. Windows does not count it."""
    return os.times().children_user + os.times().children_system


def cost(checkout: Path, arguments: list[object], measure: str) -> float:
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        os.environ.update(PYTHONPATH=str(checkout), INSTRUMENTFS_CACHE=scratch)
        start = cpu_seconds()
        found = run_command(*arguments, watch_memory=measure == "memory")
    return {"time": found.seconds, "cpu": cpu_seconds() - start, "memory": found.megabytes}[measure]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notes", type=lambda text: Path(text).resolve())
    parser.add_argument("other", type=lambda text: Path(text).resolve())
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", nargs="+", help="names of rows")
    parser.add_argument("--measure", choices=["time", "cpu", "memory"], default="time")
    options = parser.parse_args()
    notes, measure = options.notes, options.measure
    commands = {
        "extract": ["extract", notes, "-o", "table.csv"],
        "auditory": ["extract", notes, "--features", "auditory44", "-o", "table.csv"],
        "predict": ["predict", notes, "-o", "answers.csv"],
        "mix": ["predict", notes, "--mix", "-o", "answers.csv"],
        "help": ["--help"],
        "note": ["predict", notes / find_audio(notes)[0][0]],
        "run": ["run", notes, "-o", "report"],
    }
    rows = []
    for name in options.only or commands:
        rounds = options.rounds * (10 if name in ("note", "help") else 1)
        pairs = [
            [cost(checkout, commands[name], measure) for checkout in (options.other, HERE)]
            for _ in range(rounds)
        ]
        medians = [statistics.median(times) for times in zip(*pairs, strict=True)]
        ratio = statistics.median(ours / theirs for theirs, ours in pairs)
        rows.append([name, *(f"{each:.2f}" for each in (*medians, ratio))])
    unit = "MB" if measure == "memory" else "s"
    print(markdown_table(["command", f"the other, {unit}", f"this one, {unit}", "ratio"], rows))


if __name__ == "__main__":
    main()
