"""Time `instrumentfs predict` on one note, on a folder, and on an hour's timeline.

    python scripts/benchmarks/prediction.py FOLDER [--minutes 60]

Each run is a fresh process with one thread. The long recording is made by joining the folder's
notes, in a temporary folder. Needs psutil, which the dev extra brings.
"""

import argparse
import itertools
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil
import soundfile

from instrumentfs.audio.condition import RATE, condition
from instrumentfs.audio.decode import decode
from instrumentfs.data.paths import find_sounds

_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
_REPEATS = 5


class Cost(NamedTuple):
    """CPU time and memory are those of the command and its workers together."""

    seconds: float
    cpu_seconds: float
    megabytes: float


def predict(*arguments: object) -> Cost:
    """Run the command, sampling its processes every 20 ms."""
    command = [sys.executable, "-m", "instrumentfs", "predict", "--jobs=1", "--no-cache", "--json"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    cpu: dict[int, float] = {}
    started, peak = time.perf_counter(), 0
    with psutil.Popen(
        [*command, *map(str, arguments)], env=os.environ | _ONE_THREAD, **quiet
    ) as run:
        while run.poll() is None:
            with suppress(psutil.Error):  # a process may end at any moment
                processes = [run, *run.children(recursive=True)]
                cpu |= {each.pid: sum(each.cpu_times()[:2]) for each in processes}
                peak = max(peak, sum(each.memory_info().rss for each in processes))
            time.sleep(0.02)
    if run.returncode:
        sys.exit(f"predict failed on {arguments[0]}")
    return Cost(time.perf_counter() - started, sum(cpu.values()), peak / 1e6)


def join(files: list[str], minutes: float, path: Path) -> None:
    """Write the notes one after another, over and over, as a 16-bit WAV file."""
    notes = (condition(each.samples, each.rate) for each in map(decode, files))
    with soundfile.SoundFile(path, "w", RATE, 1) as file:
        for note in itertools.cycle(notes):
            if file.frames >= minutes * 60 * RATE:
                break
            file.write(0.5 * note.samples)


def main() -> None:
    parser = argparse.ArgumentParser(description=(__doc__ or "").partition("\n")[0])
    parser.add_argument("folder", type=Path, help="notes, all of them readable")
    parser.add_argument("--minutes", type=float, default=60, help="of the long recording")
    options = parser.parse_args()
    files = [sound.name for sound in find_sounds(options.folder, None)[0]]

    runs = [predict(files[0]) for _ in range(_REPEATS)]
    seconds, cpu, _ = map(statistics.median, zip(*runs, strict=True))
    print(
        f"one note: {seconds:.2f} s from process start ({cpu:.2f} s of CPU; median of {_REPEATS})"
    )

    audio = sum(soundfile.info(each).duration for each in files)
    cost = predict(options.folder)
    print(
        f"{len(files)} files, {audio:.0f} s of audio: {audio / cost.cpu_seconds:.0f}x real time "
        f"per core ({cost.cpu_seconds:.1f} s of CPU, {cost.seconds:.1f} s in all)"
    )

    with tempfile.TemporaryDirectory() as scratch:
        join(files, options.minutes, recording := Path(scratch, "long.wav"))
        cost = predict(recording, "--timeline", "-o", Path(scratch, "long.png"))
    print(
        f"timeline of {options.minutes:g} minutes, with its picture: {cost.megabytes:.0f} MB at "
        f"most, {cost.cpu_seconds:.1f} s of CPU"
    )


if __name__ == "__main__":
    main()
