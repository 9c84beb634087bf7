"""Rebuild the bundled models, and measure each recipe on sources that are left out.

    python scripts/build_models.py --recordings FOLDER... [--only notes keys] [--resume]

docs/model-card.md says what to install and fetch first. Each model's figures are printed, and
stored in it. Finished steps are kept in the work folder, so --resume goes on where a run stopped.
"""

import argparse
import json
import shutil
import sys
from pathlib import Path

import torch
from threadpoolctl import threadpool_limits

import category_model.build
import key_model.build
import mix_model.build
import note_model.build
from instrumentfs.errors import InputError
from instrumentfs.util.output import to_json
from model_sources.job import PACKAGE, Job
from model_sources.manifest import Places, source_notes, sources
from model_sources.parallel import kept_in

BUILDS = {
    "notes": note_model.build.build,
    "categories": category_model.build.build,
    "keys": key_model.build.build,
    "mixes": mix_model.build.build,
}


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--recordings", type=Path, nargs="+", required=True, help="of the manifest's tables")
    add("--only", nargs="+", choices=BUILDS, default=list(BUILDS), help="the models to build")
    add("--work", type=Path, default=Path("model-work"), help="for downloads and finished steps")
    add("--resume", action="store_true", help="use the steps that an earlier run finished")
    add("--effort", type=float, default=1.0, help="the share of the usual examples and steps")
    add("--seed", type=int, default=0)
    add("--root", type=Path, default=Path("/"), help="where Debian's packages are installed")
    add(
        "--without", nargs="+", metavar="SOURCE", help="build only a model for notes, without these"
    )
    add("-o", "--output", type=Path, default=PACKAGE, help="the folder that stands for the package")
    options = parser.parse_args()
    if unknown := set(options.without or ()).difference(*sources()["folds"]):
        parser.error(f"no fold of sources.toml holds {', '.join(sorted(unknown))}")
    if (options.without or options.effort != 1) and options.output == PACKAGE:
        parser.error("a trial with --without or --effort needs -o")
    return options


def steps_folder(work: Path, settings: dict[str, object], resume: bool) -> Path:
    """Emptied, unless a run with the same settings is resumed."""
    folder = work / "finished-steps"
    record = folder / "settings.json"
    if record.exists() and not resume:
        shutil.rmtree(folder)
    if record.exists() and (earlier := json.loads(record.read_bytes())) != settings:
        raise InputError(
            f"the run in {work} had other settings, {earlier}; give those to resume it"
        )
    folder.mkdir(parents=True, exist_ok=True)
    record.write_text(json.dumps(settings), encoding="utf-8")
    return folder


def run(options: argparse.Namespace) -> None:
    settings = {name: getattr(options, name) for name in ("seed", "effort", "without")}
    steps = steps_folder(options.work, settings, options.resume)
    places = Places(options.recordings, options.root, options.work / "downloads")
    with kept_in(steps):
        job = Job(
            places, source_notes(places, options.seed), options.seed, options.effort, options.output
        )
        if options.without:
            return note_model.build.build_without(job, options.without)
    for name in options.only:
        with kept_in(steps / name):
            print(to_json({name: BUILDS[name](job)}), flush=True)


def main() -> None:
    torch.set_num_threads(1)  # each process has a core to itself
    try:
        with threadpool_limits(1):
            run(parse())
    except InputError as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
