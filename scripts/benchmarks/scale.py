"""Extraction's time and memory on large libraries, with and without the cache.

    python scripts/benchmarks/scale.py NOTES --sizes 2000 20000 --study 20000
    python scripts/benchmarks/scale.py NOTES --sizes 306000 --seconds 4 --rate 16000 --repeats 0

The libraries are made of distinct notes: those of NOTES, a labelled folder, each retuned and
filtered at random, and cut or padded to one length. The second, of NSynth's size, takes 40 GB.
"""

import argparse
import hashlib
import os
import tempfile
import time
from pathlib import Path

import numpy as np
import soundfile
import soxr

from instrumentfs.audio.condition import RATE, condition
from instrumentfs.audio.decode import decode
from instrumentfs.data.paths import find_audio
from measuring import markdown_table, run_command


class Notes:
    """Each note's subfolder, and enough of its start to be retuned."""

    def __init__(self, folder: Path, seconds: float, rate: int = RATE) -> None:
        self.length, self.rate, self.notes = int(seconds * rate), rate, []
        for path in find_audio(folder)[0]:
            recording = decode(folder / path)
            samples = condition(recording.samples, recording.rate).samples
            start = soxr.resample(samples[: int(1.2 * seconds * RATE)], RATE, rate)
            self.notes.append((Path(path).parent, start))

    def add_to(self, folder: Path, numbers: range) -> None:
        for number in numbers:
            rng = np.random.default_rng(number)
            subfolder, samples = self.notes[rng.integers(len(self.notes))]
            if (file := folder / subfolder / f"{number}.wav").exists():
                continue
            tuning = 2 ** rng.uniform(-0.15, 0.15)
            samples = soxr.resample(samples, self.rate * tuning, self.rate, "QQ")[: self.length]
            samples[1:] += np.float32(rng.uniform(-0.8, 0.8)) * samples[:-1]
            padded = np.zeros(self.length, np.int16)
            padded[: len(samples)] = samples * (26_000 / abs(samples).max())
            file.parent.mkdir(parents=True, exist_ok=True)
            with file.open("wb") as written:  # given a name, soundfile waits for the disk
                soundfile.write(written, padded, self.rate, format="WAV")


def read_and_hash(folder: Path) -> float:
    start = time.perf_counter()
    for file in folder.rglob("*.wav"):
        hashlib.sha256(file.read_bytes()).digest()
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notes", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=[2_000, 20_000])
    parser.add_argument("--study", type=int, help="run the default study at this size too")
    parser.add_argument("--seconds", type=float, default=0.5, help="the length of each note")
    parser.add_argument("--rate", type=int, default=RATE)
    parser.add_argument("--repeats", type=int, default=5, help="runs with the cache filled")
    parser.add_argument("--scratch", type=Path, help="keep the library and the caches here")
    options = parser.parse_args()
    notes = Notes(options.notes, options.seconds, options.rate)
    header = ["notes", "peak MB", "first run, s", "ms a note", "second run, s", "read and hash, s"]
    print(markdown_table(header, []))
    with tempfile.TemporaryDirectory() as temporary:
        scratch = options.scratch or Path(temporary)
        library, table = scratch / "library", scratch / "table.csv"
        for size in sorted(options.sizes):
            notes.add_to(library, range(size))
            os.environ["INSTRUMENTFS_CACHE"] = tempfile.mkdtemp(dir=scratch, prefix="cache")
            first = run_command("extract", library, "-o", table, watch_memory=True)
            # They take turns, so a busy spell hits both alike.
            turns = [
                (run_command("extract", library, "-o", table).seconds, read_and_hash(library))
                for _ in range(options.repeats)
            ]
            figures = first.seconds, 1000 * first.seconds / size, *np.min(turns or [[0, 0]], axis=0)
            cells = [f"{size:,}", f"{first.megabytes:.0f}", *(f"{x:.1f}" for x in figures)]
            print("|", " | ".join(cells), "|", flush=True)
            if size == options.study:
                arguments = "run", library, "-o", scratch / "report", "--no-cache"
                study = run_command(*arguments, watch_memory=True)
                print(f"Study of {size:,} notes: {study.seconds:.0f} s, {study.megabytes:.0f} MB")


if __name__ == "__main__":
    main()
