"""Record what the public API gives, and check later that a change to the code has moved nothing.

    python scripts/reference_outputs.py record REFERENCE_DATA FOLDER
    python scripts/reference_outputs.py check REFERENCE_DATA FOLDER [PART ...]

REFERENCE_DATA is the folder that INSTRUMENTFS_SHARED names. Record before the change. These outputs
come from the program itself, so they show that it is unchanged, and not that it is right.
"""

import argparse
import json
import math
import os
import shutil
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from contextlib import chdir
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.datasets import load_diabetes, load_wine

import instrumentfs as ifs
from instrumentfs.selection import make_selector
from instrumentfs.selection.registry import METHODS

Cases = Iterator[tuple[str, Callable[[], Any]]]

TOLERANCE = 2e-3  # of a number, or of its column's spread; float32 transforms round differently
SETS = ["timbre44", "auditory44", "robust", "broad", "librosa"]
CLASSIFIERS = ["knn", "nb", "svm", "rbf", "forest", "linear"]
TABLES = {".csv", ".tsv", ".tab", ".arff", ".txt", ".parquet"}
NOT_AUDIO = {*TABLES, ".md", ".json", ".jsonl", ".npy", ".npz"}
CHANGING = {"provenance", "call", "command", "created", "date", "versions"}  # keys of results


def files(data: Path, *folders: str) -> list[Path]:
    return sorted(file for name in folders for file in (data / name).rglob("*") if file.is_file())


def audio(data: Path, *folders: str) -> list[Path]:
    return [file for file in files(data, *folders) if file.suffix not in NOT_AUDIO]


def features(data: Path, _: Path) -> Cases:
    notes = audio(data, "notes")[::30] + audio(data, "more-sounds")[::60]
    for name in SETS:
        yield name, partial(ifs.extract, notes, features=name, jobs=1)
    yield "split", partial(ifs.extract, audio(data, "recordings")[:3], split_notes=True, jobs=1)
    yield "level", partial(ifs.extract, notes[:9], keep_level=True, features="timbre44+robust")
    yield "frames", partial(ifs.frames, notes[0], jobs=1)
    yield "layouts", partial(ifs.extract, data / "layouts/tinysol", jobs=1)


def decoding(data: Path, _: Path) -> Cases:
    odd = audio(data, "odd-audio", "faults/audio", "more-faults", "wrong-defaults/stereo")
    yield "odd", partial(ifs.extract, odd, jobs=1)
    yield "heard", partial(ifs.predict, odd, jobs=1)


def tables(data: Path, _: Path) -> Cases:
    for file in files(data, "faults", "more-faults", "wrong-defaults", "oracles/data"):
        if file.suffix in TABLES:
            name = str(file.relative_to(data))
            yield f"read {name}", lambda file=file: ifs.read_table(file).iloc[:40, :30]
            yield f"rank {name}", lambda file=file: ifs.rank(file, "mim", jobs=1).head(20)


def prediction(data: Path, _: Path) -> Cases:
    sounds = audio(data, "notes")[::40] + audio(data, "more-sounds")[::40]
    phrases = audio(data, "phrases")[::12]
    yield "notes", partial(ifs.predict, sounds, jobs=1)
    yield "library", partial(ifs.predict, audio(data, "library-sounds")[::10], jobs=1)
    yield "timeline", partial(ifs.predict, phrases, timeline=True, jobs=1)
    yield "mix", partial(ifs.predict, phrases[-3:], mix=True, timeline=True, jobs=1)
    yield "among", partial(ifs.predict, sounds[:5], among=["violin", "flute"], jobs=1)
    yield "table", lambda: ifs.load_model().predict(sounds[:5])
    rows = pd.read_csv(data / "more-sounds/index.csv").query("use == 'test'")[::10]
    rows = rows[["instrument"]].assign(path=[data / "more-sounds" / x for x in rows["path"]])
    yield "scored", partial(ifs.evaluate, rows, model="bundled", jobs=1)


def selection(_: Path, folder: Path) -> Cases:
    wine = load_wine(as_frame=True).frame
    for method in sorted(METHODS.keys() - {"boruta", "beta-gamma", "exhaustive"}):  # too slow
        yield method, partial(ifs.select, wine, method, 4, jobs=1)
    for method in ["ig", "jmi", "sfs"]:
        selector = make_selector(method, n_features=4)
        fit = partial(selector.fit, wine.iloc[:, :-1], wine["target"])
        yield f"selector {method}", lambda fit=fit: list(fit().get_feature_names_out())
    yield "auto", partial(ifs.select, folder / "notes.csv", "jmi", "auto", jobs=1)
    yield "rank", partial(ifs.rank, folder / "notes.csv", jobs=1)
    yield "measured", partial(ifs.rank, load_diabetes(as_frame=True).frame, jobs=1)


def scores(data: Path, folder: Path) -> Cases:
    notes, diabetes = folder / "notes.csv", load_diabetes(as_frame=True).frame
    for name in CLASSIFIERS:
        yield name, partial(ifs.evaluate, notes, name, jobs=1)
    yield "selected", partial(ifs.evaluate, notes, "knn", select="jmi", k=8, group="none", jobs=1)
    yield "tuned", partial(ifs.evaluate, notes, "knn", tune=True, target="instrument", jobs=1)
    yield "measured", partial(ifs.evaluate, diabetes, "linear", jobs=1)
    yield "test", partial(ifs.evaluate, notes, test=ifs.demo_notes(), jobs=1)
    sets = {"all": "all", "cepstral": ["mfcc", "LAT"], "best": "jmi:5"}
    yield "compare", partial(ifs.compare, notes, sets, "knn", jobs=1)
    yield "methods", partial(ifs.compare_methods, notes, ["jmi", "ig"], max_features=3, jobs=1)
    for name in ["sources", "repeated", "label-code"]:
        yield name, partial(ifs.evaluate, data / f"wrong-defaults/{name}.csv", "knn", jobs=1)


def study(_: Path, folder: Path) -> Cases:
    yield "study", partial(ifs.run_study, folder / "notes.csv", classifier="knn", k=5, jobs=1)


def training(data: Path, folder: Path) -> Cases:
    sounds = audio(data, "notes")[::200]
    brass = ifs.demo_notes() / "brass"
    yield "table", lambda: ifs.train(folder / "notes.csv", jobs=1).predict(sounds)
    yield "audio", lambda: ifs.train(brass, folds=3, jobs=1).predict(sounds)
    yield "taught", lambda: ifs.train(brass, extend="bundled", folds=2, jobs=1).predict(sounds)


def library(data: Path, _: Path) -> Cases:
    notes = ifs.demo_notes() / "woodwind"
    shutil.copytree(notes, "pack")
    shutil.copy(min(notes.rglob("*.ogg")), "pack/oboe/again.ogg")
    yield "similar", partial(ifs.similar, audio(data, "notes")[:2], "pack", 3, jobs=1)
    yield "duplicates", partial(ifs.duplicates, "pack", jobs=1)
    yield "audit", partial(ifs.audit, "pack", jobs=1)
    yield "sort", partial(ifs.sort, "pack", "sorted", dry_run=True, jobs=1)
    yield "browse", partial(ifs.browse, "pack", "page", jobs=1)
    yield "scan", partial(ifs.scan, "pack")


PARTS = [features, decoding, tables, prediction, selection, scores, study, training, library]


def plain(value: Any) -> Any:
    """The value as JSON would hold it. A table becomes its columns and its skipped files."""
    if isinstance(value, pd.DataFrame):
        skipped = [each["path"] for each in value.attrs.get("skipped", [])]
        return {"columns": plain(value.to_dict("list")), "skipped": plain(skipped)}
    if hasattr(value, "items"):
        return {str(key): plain(each) for key, each in value.items() if key not in CHANGING}
    if isinstance(value, list | tuple | np.ndarray):
        return [plain(each) for each in value]
    if isinstance(value, np.generic):
        return plain(value.item())
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if isinstance(value, int | None):
        return value
    return str(value).replace(str(ifs.demo_notes()), "DEMO").replace(str(Path.cwd()), ".")


def outcome(case: Callable[[], Any]) -> dict[str, Any]:
    """What the case gives, and how many warnings. Messages may be reworded, so none is kept."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("ignore")
        warnings.simplefilter("always", ifs.DataWarning)
        try:
            value = plain(case())
        except ifs.InputError:
            value = "refused"
    return {"value": value, "warnings": len(caught)}


def differences(old: Any, new: Any, place: str, spread: float = 0.0) -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict) and old.keys() <= new.keys():
        for key in old:
            yield from differences(old[key], new[key], f"{place}/{key}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        spread = float(np.std(old)) if old and all(isinstance(x, float) for x in old) else 0.0
        for number, pair in enumerate(zip(old, new, strict=True)):
            yield from differences(*pair, f"{place}/{number}", spread)
    elif isinstance(old, float) and isinstance(new, float):
        if abs(old - new) > TOLERANCE * max(abs(old), spread, 0.1):
            yield f"{place}: {old} is now {new}"
    elif old != new:
        yield f"{place}: {old!s:.200} is now {new!s:.200}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["record", "check"])
    parser.add_argument("data", type=lambda text: Path(text).resolve())
    parser.add_argument("folder", type=lambda text: Path(text).resolve())
    parser.add_argument("parts", nargs="*", help=" ".join(part.__name__ for part in PARTS))
    options = parser.parse_args()
    data, folder, changed = options.data, options.folder, 0
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        os.environ.update(INSTRUMENTFS_CACHE=scratch, INSTRUMENTFS_STATE=scratch)
        if not (folder / "notes.csv").exists():  # later steps start from one table, as it was
            index = pd.read_csv(data / "notes/index.csv")[::5]
            rows = index[["path", "family", "instrument", "source"]]
            rows = rows.assign(path=[str(data / "notes" / path) for path in rows["path"]])
            ifs.extract(rows, output=folder / "notes.csv")
        for part in PARTS:
            if options.parts and part.__name__ not in options.parts:
                continue
            file = folder / f"{part.__name__}.json"
            outputs = {name: outcome(case) for name, case in part(data, folder)}
            if options.action == "record":
                file.write_text(json.dumps(outputs))
                continue
            found = list(differences(json.loads(file.read_text()), outputs, part.__name__))
            print(f"{part.__name__}: {len(found)} differences", *found[:20], sep="\n  ")
            changed += len(found)
    sys.exit(bool(changed))


if __name__ == "__main__":
    main()
