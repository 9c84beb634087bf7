"""How `evaluate`, `similar` and `duplicates` grow with the number of sounds.

    python scripts/benchmarks/growth.py TABLE --sizes 200000

TABLE is what `extract` wrote for a large library, such as that of `scale.py --scratch`.
Set INSTRUMENTFS_CACHE to a scratch cache that holds that extraction, and delete it afterwards: to
spare the listening, each sound's analysis is made up. It is that of one of a thousand real
sounds, with a little noise. The signatures, which `duplicates` compares, are each file's own.
"""

import argparse
import os
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import instrumentfs as ifs
from instrumentfs.audio.sound import Sound
from instrumentfs.features.batch import EXTRACTING, run_task
from instrumentfs.features.spec import FeatureSpec
from instrumentfs.recognition import analysis
from instrumentfs.util.runner import Runner
from measuring import markdown_table, run_command


class InThisProcess(Runner):
    def as_completed(self, function, tasks, **options):
        return super().as_completed(function, tasks, here=True)


def make_up_analyses(files: list[str]) -> None:
    spec, rng = ifs.load_model().spec, np.random.default_rng(0)
    sounds = [Sound(file, file) for file in files]
    with Runner() as runner:
        real = analysis.analyse_sounds(sounds[:1_000], spec, runner)
        extracted = run_task(EXTRACTING, sounds, FeatureSpec.of(), runner)
    signatures = {file: each.signatures[0] for file, each in zip(files, extracted, strict=True)}

    def made_up(sound: Sound, spec: FeatureSpec, mix: bool) -> analysis.Analysis:
        like = real[rng.integers(len(real))]
        values = like.values + 0.1 * rng.standard_normal(like.values.shape, np.float32)
        return replace(like, values=values, signature=signatures[sound.name])

    analysis.analyse = made_up
    analysis.analyse_sounds(sounds, spec, InThisProcess(1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=[200_000])
    options = parser.parse_args()
    if "INSTRUMENTFS_CACHE" not in os.environ:
        parser.error("set INSTRUMENTFS_CACHE, so that no made-up analysis reaches your own cache")
    table = ifs.read_table(options.table).sample(max(options.sizes), random_state=0)
    files = [f"{table.attrs['root']}/{path}" for path in table["path"]]
    make_up_analyses(files)
    columns = {}
    with tempfile.TemporaryDirectory() as scratch:
        features, manifest = Path(scratch, "features.csv"), Path(scratch, "manifest.csv")
        similar = ["similar", files[0], "--in", manifest]
        commands = {
            "`evaluate`": ["evaluate", features],
            "`similar`, the first time": similar,
            "`similar`": similar,
            "`duplicates`": ["duplicates", manifest, "--json"],
        }
        for size in options.sizes:
            ifs.write_table(table.iloc[:size], features)
            pd.DataFrame({"path": files[:size]}).to_csv(manifest, index=False)
            costs = [run_command(*words, watch_memory=True) for words in commands.values()]
            columns[f"{size:,} sounds"] = [
                f"{x.seconds:.0f} s, {x.megabytes:,.0f} MB" for x in costs
            ]
    print(
        markdown_table(["command", *columns], list(zip(commands, *columns.values(), strict=True)))
    )


if __name__ == "__main__":
    main()
