"""`find`, `similar`, `duplicates`, `audit`, `sort` and `browse`."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import instrumentfs as ifs

from ..errors import InputError
from ..util.wording import printable
from . import options as o
from .options import (
    COLUMNS,
    data_argument,
    data_option,
    given,
    option,
)
from .printing import print_result, say

if TYPE_CHECKING:
    from ..report.results import Result

Findings = Annotated[
    Path | None, option("-o", "--output", help="Write a table or .json.", metavar="FILE")
]
Folder = Annotated[Path, option("-o", "--output", help="The folder to write in.", metavar="DIR")]
Classes = Annotated[
    list[str] | None,
    option("--class", help="Only these instruments, families or categories.", metavar="A,B"),
]
HalfDouble = Annotated[bool, option("--half-double", help="Also half and double that tempo.")]
Compatible = Annotated[bool, option("--compatible", help="Also the keys that mix with that key.")]
MinLength = Annotated[float | None, option(help="No shorter sounds.", metavar="SECONDS", min=0)]
MaxLength = Annotated[float | None, option(help="No longer sounds.", metavar="SECONDS", min=0)]
MinLoudness = Annotated[float | None, option(help="No quieter sounds.", metavar="LUFS")]
MaxLoudness = Annotated[float | None, option(help="No louder sounds.", metavar="LUFS")]


def _same_option(what: str, metavar: str) -> Any:
    return option(help=f"Only this {what}, or the query's.", metavar=f"{metavar}|same")


def find(
    *,
    data: o.Data,
    classes: Classes = None,
    bpm: Annotated[
        str | None, option(help="Only this tempo or range.", metavar="128|120-130")
    ] = None,
    half_double: HalfDouble = False,
    key: Annotated[list[str] | None, option(help="Only these keys.", metavar="Am,C|none")] = None,
    compatible: Compatible = False,
    pitch: Annotated[
        str | None, option(help="Only this note or range.", metavar="C4|C3-C5")
    ] = None,
    min_length: MinLength = None,
    max_length: MaxLength = None,
    min_loudness: MinLoudness = None,
    max_loudness: MaxLoudness = None,
    sort: Annotated[
        str | None,
        option(
            help="Order by type, bpm, key, pitch, seconds, loudness, peak or brightness.",
            metavar="COLUMN",
        ),
    ] = None,
    reverse: Annotated[bool, option("--reverse", help="From the highest down.")] = False,
    paths: Annotated[bool, option("--paths", help="Print bare paths, one to a line.")] = False,
    output: Findings = None,
    as_json: o.Json = False,
    model: o.ModelFile = None,
    exclude: o.Exclude = None,
    strict: o.Strict = False,
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
    cache: o.Cache = True,
) -> None:
    """Search a library by class, tempo, key, pitch, length and loudness."""
    options = given(locals())
    if options.pop("paths") and as_json:
        raise InputError("give --paths or --json, not both")
    result = ifs.find(**options)
    if paths:
        _print_paths([each["path"] for each in result["sounds"]])
        if output:
            say(f"Wrote {output}")
    else:
        _print(result, output, as_json)


def similar(
    *,
    query: Annotated[list[Path], data_argument("QUERY...", "Audio files.")],
    data: Annotated[
        list[Path],
        data_option("--in", help="A folder or manifest to search. May be repeated."),
    ],
    k: Annotated[int, option("-k", help="How many matches.", metavar="N", min=1)] = 10,
    classes: Classes = None,
    bpm: Annotated[str | None, _same_option("tempo or range", "128|120-130")] = None,
    half_double: HalfDouble = False,
    key: Annotated[list[str] | None, _same_option("key", "Am|none")] = None,
    compatible: Compatible = False,
    pitch: Annotated[str | None, _same_option("note or range", "C4|C3-C5")] = None,
    min_length: MinLength = None,
    max_length: MaxLength = None,
    min_loudness: MinLoudness = None,
    max_loudness: MaxLoudness = None,
    darker: Annotated[bool, option("--darker", help="Only sounds darker than the query.")] = False,
    brighter: Annotated[bool, option("--brighter", help="Only brighter ones.")] = False,
    output: Findings = None,
    as_json: o.Json = False,
    model: o.ModelFile = None,
    exclude: o.Exclude = None,
    strict: o.Strict = False,
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
    cache: o.Cache = True,
) -> None:
    """Find the sounds that are nearest in timbre."""
    result = ifs.similar(**given(locals()))
    _print(result, output, as_json)


def duplicates(
    *,
    data: o.Data,
    output: Findings = None,
    as_json: o.Json = False,
    model: o.ModelFile = None,
    exclude: o.Exclude = None,
    strict: o.Strict = False,
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
    cache: o.Cache = True,
) -> None:
    """Group the copies of one recording, and suggest which to keep."""
    _print(ifs.duplicates(**given(locals())), output, as_json)


def audit(
    *,
    data: o.Data,
    target: Annotated[
        str | None, option(help="The labels to check (default: family).", metavar="COLUMN")
    ] = None,
    group: Annotated[
        str | None, option(help="Judge each group by the others alone.", metavar="COLUMN")
    ] = None,
    ignore: Annotated[
        list[str] | None,
        option(help="A table's columns to leave out.", metavar="A,B", panel=COLUMNS),
    ] = None,
    layout: o.Layout = None,
    label_pattern: o.LabelPattern = None,
    folds: o.Folds = 5,
    seed: o.Seed = 0,
    output: Findings = None,
    as_json: o.Json = False,
    model: o.ModelFile = None,
    exclude: o.Exclude = None,
    strict: o.Strict = False,
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
    cache: o.Cache = True,
) -> None:
    """Find wrong labels, and clipped, noisy, outlying or misnamed takes."""
    result = ifs.audit(**given(locals()))
    _print(result, output, as_json)


def sort(
    *,
    data: o.Data,
    output: Folder,
    copy: Annotated[bool, option("--copy", help="Make copies, also of earlier links.")] = False,
    dry_run: Annotated[bool, option("--dry-run", help="Only say what would be done.")] = False,
    as_json: o.Json = False,
    model: o.ModelFile = None,
    exclude: o.Exclude = None,
    strict: o.Strict = False,
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
    cache: o.Cache = True,
) -> None:
    """Build family/instrument folders of links. The originals stay where they are."""
    print_result(ifs.sort(**given(locals())), as_json)


def browse(
    *,
    data: o.Data,
    output: Folder,
    as_json: o.Json = False,
    model: o.ModelFile = None,
    exclude: o.Exclude = None,
    strict: o.Strict = False,
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
    cache: o.Cache = True,
) -> None:
    """Write a page for exploring, hearing and relabelling a library."""
    print_result(ifs.browse(**given(locals())), as_json)


def _print_paths(paths: list[str]) -> None:
    """A pipe gets each name's own bytes. One with a line break would pass for two other files."""
    from ..data.paths import on_disk

    for path in paths:
        if sys.stdout.isatty():
            print(printable(path))
        elif "\n" in path:
            say(f"left out {path}: its name has a line break, so use --json")
        else:
            sys.stdout.buffer.write(os.fsencode(os.path.normpath(on_disk(".", path))) + b"\n")


def _print(result: "Result", output: Path | None, as_json: bool) -> None:
    if output:
        say(f"Wrote {output}")
    print_result(result, as_json)
