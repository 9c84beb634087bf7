"""Time and memory of a whole command, and tables of them, for the benchmarks."""

import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import psutil


class Cost(NamedTuple):
    """`megabytes` is the peak of the resident memory, summed over the command's processes."""

    seconds: float
    megabytes: float


def run_command(*arguments: object, watch_memory: bool = False) -> Cost:
    """Run `instrumentfs` with these arguments."""
    command = [sys.executable, "-m", "instrumentfs", *map(str, arguments)]
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while watch_memory and process.poll() is None:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(each.memory_info().rss for each in family))
        time.sleep(0.1)
    if process.wait():
        raise SystemExit(f"failed: {' '.join(command)}")
    return Cost(time.perf_counter() - start, peak / 1e6)


def markdown_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)
