"""Time `predict --mix` beside a librosa recipe, and give its memory on a long recording.

    python scripts/benchmarks/mixes.py RECORDING --baselines FOLDER [--minutes 60]

FOLDER holds `librosa_recipe.py`. The two are timed in turn in this process, on one thread, after a
first run that loads them. Decoding is included. The long recording repeats the given one.
"""

import argparse
import runpy
import statistics
import tempfile
import time
from pathlib import Path

import soundfile
from threadpoolctl import threadpool_limits

import instrumentfs as ifs
from prediction import join, predict

_REPEATS = 5


def main() -> None:
    parser = argparse.ArgumentParser(description=(__doc__ or "").partition("\n")[0])
    parser.add_argument("recording")
    parser.add_argument("--baselines", type=Path, required=True)
    parser.add_argument("--minutes", type=float, default=60, help="of the long recording")
    options = parser.parse_args()
    recipe = runpy.run_path(str(options.baselines / "librosa_recipe.py"))["features"]
    runs = {
        "predict --mix": lambda: ifs.predict(options.recording, mix=True, cache=False),
        "predict": lambda: ifs.predict(options.recording, cache=False),
        "librosa": lambda: recipe(options.recording),
    }
    seconds: dict[str, list[float]] = {name: [] for name in runs}
    with threadpool_limits(1):
        for name, run in list(runs.items()) * (1 + _REPEATS):
            start = time.process_time()
            run()
            seconds[name].append(time.process_time() - start)
    medians = {name: statistics.median(times[1:]) for name, times in seconds.items()}
    print(soundfile.info(options.recording).duration, "s of audio")
    for name, median in medians.items():
        print(f"{name}: {median:.2f} s of CPU, {median / medians['librosa']:.2f} of the recipe's")

    with tempfile.TemporaryDirectory() as scratch:
        join([options.recording], options.minutes, long := Path(scratch, "long.wav"))
        cost = predict(long, "--mix", "--timeline", "-o", Path(scratch, "long.png"))
    print(f"{options.minutes:g} minutes: {cost.megabytes:.0f} MB, {cost.cpu_seconds:.1f} s of CPU")


if __name__ == "__main__":
    main()
