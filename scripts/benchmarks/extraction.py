"""Time extraction and prediction beside a librosa recipe, Essentia and a bare transform.

    python scripts/benchmarks/extraction.py NOTES --baselines FOLDER

NOTES is any folder of audio. Every contender reads the same copies of a seeded sample of it.
FOLDER holds `librosa_recipe.py`. A peer that is not installed is left out.
"""

import argparse
import runpy
import tempfile
import time
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import scipy.fft
import soundfile
import soxr
from threadpoolctl import threadpool_limits

import instrumentfs as ifs
from instrumentfs.audio.decode import decode
from instrumentfs.audio.fourier import frame, hann
from instrumentfs.audio.sound import Sound
from instrumentfs.data.paths import find_audio
from instrumentfs.features.batch import keep_freed_memory
from instrumentfs.features.pipeline import extract_notes
from instrumentfs.features.spec import FeatureSpec
from instrumentfs.recognition.analysis import analyse
from instrumentfs.recognition.prediction import answer_analyses
from measuring import markdown_table, run_command

RATE = 44_100
RECIPE = "librosa recipe"
_TURN = 20  # files: too few for `predict` to start workers
Contender = Callable[[list[str]], object]


def floor(path: str) -> object:
    samples = soundfile.read(path, dtype="float32")[0]
    return np.abs(scipy.fft.rfft(frame(samples, 2048, 512) * hann(2048)))


def in_turn(function: Callable[[str], object]) -> Contender:
    return lambda files: list(map(function, files))


def contenders(baselines: Path | None) -> dict[str, Contender]:
    found = {
        name: in_turn(lambda file, spec=spec: extract_notes(Sound(file, file), spec))
        for name, spec in [(name, FeatureSpec.of(name)) for name in ("timbre44", "auditory44")]
    }
    model = ifs.load_model()
    # The two steps of `predict`, here and not in a worker, whose time this process would not count.
    found["predict"] = lambda files: list(
        answer_analyses(model, [analyse(Sound(file, file), model.spec) for file in files])
    )
    found["decoding and one transform"] = in_turn(floor)
    if baselines:
        found[RECIPE] = in_turn(runpy.run_path(str(baselines / "librosa_recipe.py"))["features"])
    if find_spec("essentia"):
        from essentia_recipe import EssentiaRecipe

        found["Essentia"] = in_turn(EssentiaRecipe())
    return found


def cpu_seconds(functions: dict[str, Contender], files: list[str], rounds: int) -> dict[str, float]:
    """For one file, from each batch's best round. They take turns, so a busy spell hits all."""
    batches = [files[first : first + _TURN] for first in range(0, len(files), _TURN)]
    times = np.empty((rounds, len(batches), len(functions)))
    for function in functions.values():
        function(files[:1])
    for attempt in times:
        for row, batch in zip(attempt, batches, strict=True):
            for n, function in enumerate(functions.values()):
                start = time.process_time()
                function(batch)
                row[n] = time.process_time() - start
    return dict(zip(functions, times.min(axis=0).sum(axis=0) / len(files), strict=True))


def copies(originals: list[Path], folder: Path, suffix: str) -> list[str]:
    """Mono copies at one rate: 16-bit WAV, or MP3."""
    folder.mkdir()
    for number, original in enumerate(originals):
        recording = decode(original)
        samples = soxr.resample(recording.samples, recording.rate, RATE)
        soundfile.write(folder / f"{number}.{suffix}", 0.8 * samples / abs(samples).max(), RATE)
    return sorted(map(str, folder.iterdir()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notes", type=Path)
    parser.add_argument("--baselines", type=Path)
    parser.add_argument("--sample", type=int, default=100, help="notes for the CPU times")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    keep_freed_memory()  # as a worker does
    originals = [options.notes / path for path in find_audio(options.notes)[0]]
    sample = list(np.random.default_rng(0).permutation(originals)[: options.sample])
    functions = contenders(options.baselines)
    with tempfile.TemporaryDirectory() as scratch:
        times = {}
        for suffix in ("wav", "mp3"):
            files = copies(sample, Path(scratch, suffix), suffix)
            with threadpool_limits(1):
                times[suffix] = cpu_seconds(functions, files, options.rounds)
        seconds = np.mean([soundfile.info(file).duration for file in files])
        print(f"CPU time on one thread, for {len(files)} notes of {seconds:.1f} s on average\n")
        baseline = RECIPE if RECIPE in functions else "timbre44"
        rows = [
            [name]
            + [
                text
                for each in times.values()
                for text in (f"{1000 * each[name]:.1f}", f"{each[baseline] / each[name]:.1f}")
            ]
            + [f"{seconds / times['wav'][name]:.0f}"]
            for name in functions
        ]
        header = [
            "",
            "WAV, ms",
            "times as fast",
            "MP3, ms",
            "times as fast",
            "times real time, WAV",
        ]
        print(markdown_table(header, rows))

        copies(originals, Path(scratch, "all"), "wav")
        command = ["extract", f"{scratch}/all", "-o", f"{scratch}/t.csv", "--no-cache", "--jobs"]
        runs = [
            [run_command(*command, jobs).seconds for jobs in "12"] for _ in range(options.rounds)
        ]
        one, two = np.min(runs, axis=0)
        print(
            f"\nThe whole command on {len(originals):,} WAV files: {one:.1f} s with one job and "
            f"{two:.1f} s with two, {one / two:.2f} times faster."
        )


if __name__ == "__main__":
    main()
