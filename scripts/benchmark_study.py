"""Time the study, as a whole command with an empty cache, beside another copy of the package.

    git archive 3eeaa49 --prefix old/ | tar -x
    python scripts/benchmark_study.py NOTES old [--full]

For the work to be the same, the full study's curves leave out the methods that the other lacks.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from measuring import markdown_table

_PROGRAM = """
import json, os
from instrumentfs.selection.registry import METHODS
if not os.environ["METHODS"]:
    raise SystemExit(print(json.dumps(list(METHODS))))
for name in set(METHODS) - set(json.loads(os.environ["METHODS"])):
    del METHODS[name]
from instrumentfs.cli import main
main()
"""


def run(package: Path, arguments: list[object], **variables: str) -> tuple[float, str]:
    start = time.perf_counter()
    printed = subprocess.run(
        [sys.executable, "-c", _PROGRAM, *map(str, arguments)],
        cwd=package,
        env=os.environ | variables | {"PYTHONPATH": str(package)},
        capture_output=True,
        text=True,
        check=True,
    ).stdout
    return time.perf_counter() - start, printed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notes", type=lambda text: Path(text).resolve())
    parser.add_argument("other", type=lambda text: Path(text).resolve())
    parser.add_argument("--full", action="store_true")
    parser.add_argument("--rounds", type=int, default=2)
    options = parser.parse_args()
    methods = run(options.other, [], METHODS="")[1]
    packages = {"the other": options.other, "this one": Path(__file__).resolve().parents[1]}
    times: dict[str, list[float]] = {name: [] for name in packages}
    accuracies = {}
    for _ in range(options.rounds):
        for name, package in packages.items():
            with tempfile.TemporaryDirectory() as scratch:
                arguments = ["run", options.notes, "-o", f"{scratch}/report", "--json"]
                arguments += ["--full"] * options.full
                seconds, printed = run(
                    package, arguments, METHODS=methods, INSTRUMENTFS_CACHE=scratch
                )
            times[name].append(seconds)
            accuracies[name] = json.loads(printed)["overall"]["accuracy"]
    rows = [[name, f"{min(times[name]):.0f}", f"{accuracies[name]:.4f}"] for name in packages]
    print(markdown_table(["package", "seconds", "accuracy"], rows))


if __name__ == "__main__":
    main()
