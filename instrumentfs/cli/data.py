"""`scan`, `extract`, `features`, and the `data` commands."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import instrumentfs as ifs

from ..errors import InputError
from ..features.catalogue import DEFAULT_SET, FEATURE_SETS
from ..util.wording import count, printable
from . import options as o
from .options import (
    COLUMNS,
    SET_NAMES,
    data_argument,
    given,
    option,
)
from .printing import print_json, print_tables

if TYPE_CHECKING:
    import pandas as pd

Output = Annotated[
    Path, option("-o", "--output", help="A .csv, .tsv, .arff or .parquet file.", metavar="FILE")
]
Name = Annotated[str, typer.Argument(metavar="NAME", help="From `data list`, or a .toml file.")]
Folder = Annotated[
    Path | None, option("-o", "--output", help="Its folder (default: data/NAME).", metavar="DIR")
]

data_sets = typer.Typer(help="List, fetch and verify public data sets.", no_args_is_help=True)


def scan(
    *,
    folders: Annotated[list[Path], data_argument("FOLDER...", "Folders of audio.")],
    output: Output,
    layout: o.Layout = None,
    label_pattern: o.LabelPattern = None,
    exclude: o.Exclude = None,
    strict: o.Strict = False,
    as_json: o.Json = False,
) -> None:
    """Write an editable manifest of the files and labels in folders."""
    table = ifs.scan(**given(locals()))
    _print_written(table, output, as_json)


def extract(
    *,
    data: o.Data,
    output: Output,
    frames: Annotated[
        bool,
        option("--frames", help="Write the curves behind the 44 features: a row for each frame."),
    ] = False,
    target: Annotated[
        str | None,
        option(help="The classes for --min-class-size.", metavar="COLUMN", panel=COLUMNS),
    ] = None,
    as_json: o.Json = False,
    min_class_size: o.MinClassSize = None,
    features: o.Features = None,
    join: o.Join = None,
    layout: o.Layout = None,
    label_pattern: o.LabelPattern = None,
    exclude: o.Exclude = None,
    split_notes: o.SplitNotes = False,
    keep_level: o.KeepLevel = False,
    strict: o.Strict = False,
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
    cache: o.Cache = True,
) -> None:
    """Write the feature table of folders, a manifest or recordings."""
    options = given(locals())
    if not options.pop("frames"):
        table = ifs.extract(**options)
    elif features not in (None, [], [DEFAULT_SET]) or min_class_size or join:
        raise InputError("--frames takes no --features, --join or --min-class-size")
    else:
        options = {k: x for k, x in options.items() if k not in ("features", "target", "cache")}
        table = ifs.frames(**options, verbose=True)
    _print_written(table, output, as_json)


def features(
    name: Annotated[
        str, option("--features", help=f"The set: {SET_NAMES}.", metavar="SET")
    ] = DEFAULT_SET,
    as_json: o.Json = False,
) -> None:
    """Explain each feature."""
    table = ifs.list_features(name)
    name, version, summary = (table.attrs[key] for key in ("name", "version", "summary"))
    if as_json:
        print_json({"name": name, "version": version, "features": table.to_dict("records")})
        return
    _print_frame(table, f"{name}, version {version}: {summary}")
    print(f"Other sets (--features): {', '.join(each for each in FEATURE_SETS if each != name)}")


@data_sets.command("list")
def list_data_sets(as_json: o.Json = False) -> None:
    """List the data sets that can be fetched."""
    table = ifs.list_data_sets()
    if as_json:
        print_json({"data_sets": table.to_dict("records")})
    else:
        titles = {"name": "Name", "summary": "What", "size": "Size", "license": "Licence"}
        _print_frame(table[list(titles)].rename(columns=titles), "Public data sets")


@data_sets.command()
def fetch(
    name: Name,
    folder: Folder = None,
    mirror: Annotated[
        str | None, option(help="Take the same files from this address.", metavar="URL")
    ] = None,
    as_json: o.Json = False,
) -> None:
    """Download a data set, check and unpack it, and write its manifest."""
    table = ifs.fetch_data_set(name, folder, mirror=mirror)
    manifest = table.attrs["manifest"]
    if as_json:
        print_json({"manifest": manifest, "n": len(table)})
    else:
        print(printable(f"{table.attrs['advice']} Next: instrumentfs run {manifest}".strip()))


@data_sets.command()
def verify(name: Name, folder: Folder = None, as_json: o.Json = False) -> None:
    """Check a copy for missing and damaged files."""
    found = ifs.verify_data_set(name, folder)
    if as_json:
        print_json(found)
    else:
        for fault in ("missing", "damaged"):
            for path in found[fault]:
                print(printable(f"{fault}: {path}"))
        named = f", named as {found['named_as']} names them" if found["named_as"] else ""
        audio = count(found["audio_files"], "audio file")
        print(f"{audio}{named}; {found['checked']:,} checked by content.")
    if found["fault"]:
        raise InputError(found["fault"])


def _print_written(table: "pd.DataFrame", output: Path, as_json: bool) -> None:
    if as_json:
        how, skipped = table.attrs.get("labels"), table.attrs.get("skipped", [])
        print_json({"output": str(output), "n": len(table), "labels": how, "skipped": skipped})
    else:
        print(printable(f"Wrote {count(len(table), 'row')} to {output}"))


def _print_frame(table: "pd.DataFrame", title: str) -> None:
    from ..report.items import Table

    print_tables([Table("list", title, list(table.columns), table.to_numpy().tolist())])
