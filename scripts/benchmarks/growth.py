"""How `evaluate`, `similar` and `duplicates` grow with the number of sounds.

    python scripts/benchmarks/growth.py TABLE --sizes 200000

TABLE is what `extract` wrote for a large library, such as that of `scale.py --scratch`.
Set INSTRUMENTFS_CACHE to a scratch cache that holds that extraction, and delete it afterwards: to
spare the listening, each sound's description is made up. It is that of one of a thousand real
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
from instrumentfs.features.batch import Extraction
from instrumentfs.features.catalogue import Settings
from instrumentfs.features.jobs import Job
from instrumentfs.recognition import descriptions, listening
from instrumentfs.util.workers import Workers
from measuring import markdown_table, run_command


class InThisProcess(Workers):
    def run(self, function, tasks, **options):
        return enumerate(function(*task) for task in tasks)


def make_up_descriptions(files: list[str]) -> None:
    settings, rng = ifs.load_model().settings, np.random.default_rng(0)
    with Workers() as workers:
        extraction = Extraction(workers)
        real = descriptions.describe(files[:1_000], settings, extraction)
        extracted = extraction.measure(list(map(Job, files)), Settings.of())
    signatures = {file: each.signatures[0] for file, each in zip(files, extracted, strict=True)}

    def made_up(job: Job) -> descriptions.Heard:
        like = real[rng.integers(len(real))]
        values = like.values + 0.1 * rng.standard_normal(like.values.shape, np.float32)
        return replace(like, values=values, signature=signatures[job.sound])

    listening.listen_to_batch = lambda settings, jobs: list(map(made_up, jobs))
    descriptions.describe(files, settings, Extraction(InThisProcess(1)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=[200_000])
    options = parser.parse_args()
    if "INSTRUMENTFS_CACHE" not in os.environ:
        parser.error(
            "set INSTRUMENTFS_CACHE, so that no made-up description reaches your own cache"
        )
    table = ifs.read_table(options.table).sample(max(options.sizes), random_state=0)
    files = [f"{table.attrs['root']}/{path}" for path in table["path"]]
    make_up_descriptions(files)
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
