"""`similar`, `duplicates`, `audit`, `sort` and `browse`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import instrumentfs as ifs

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


def similar(
    *,
    query: Annotated[list[Path], data_argument("QUERY...", "Audio files.")],
    data: Annotated[
        list[Path],
        data_option("--in", help="A folder or manifest to search. May be repeated."),
    ],
    k: Annotated[int, option("-k", help="How many matches.", metavar="N", min=1)] = 10,
    classes: Annotated[
        list[str] | None,
        option("--class", help="Only these instruments, families or categories.", metavar="A,B"),
    ] = None,
    pitch: Annotated[
        str | None, option(help="Only this note or range, or the query's.", metavar="C4|C3-C5|same")
    ] = None,
    min_length: Annotated[
        float | None, option(help="No shorter sounds.", metavar="SECONDS", min=0)
    ] = None,
    max_length: Annotated[
        float | None, option(help="No longer sounds.", metavar="SECONDS", min=0)
    ] = None,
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


def _print(result: "Result", output: Path | None, as_json: bool) -> None:
    if output:
        say(f"Wrote {output}")
    print_result(result, as_json)
