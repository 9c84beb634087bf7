"""`similar`, `duplicates`, `audit`, `sort` and `browse`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import instrumentfs as ifs

from .options import (
    Data,
    Folds,
    Json,
    LabelPattern,
    Layout,
    Listening,
    Seed,
    data_argument,
    data_option,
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
    queries: Annotated[list[Path], data_argument("QUERY...", "Audio files.")],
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
    as_json: Json = False,
    listening: Listening,
) -> None:
    """Find the sounds that are nearest in timbre."""
    result = ifs.similar(
        queries,
        data,
        k,
        classes=classes or (),
        pitch=pitch,
        min_length=min_length,
        max_length=max_length,
        output=output,
        **listening,
    )
    _print(result, output, as_json)


def duplicates(
    *, data: Data, output: Findings = None, as_json: Json = False, listening: Listening
) -> None:
    """Group the copies of one recording, and suggest which to keep."""
    _print(ifs.duplicates(data, output=output, **listening), output, as_json)


def audit(
    *,
    data: Data,
    target: Annotated[
        str | None, option(help="The labels to check (default: family).", metavar="COLUMN")
    ] = None,
    group: Annotated[
        str | None, option(help="Judge each group by the others alone.", metavar="COLUMN")
    ] = None,
    ignore: Annotated[
        list[str] | None, option(help="A table's columns to leave out.", metavar="A,B")
    ] = None,
    layout: Layout = None,
    label_pattern: LabelPattern = None,
    folds: Folds = 5,
    seed: Seed = 0,
    output: Findings = None,
    as_json: Json = False,
    listening: Listening,
) -> None:
    """Find wrong labels, and clipped, noisy, outlying or misnamed takes."""
    result = ifs.audit(
        data,
        target=target,
        group=group,
        ignore=ignore or (),
        layout=layout,
        label_pattern=label_pattern,
        folds=folds,
        seed=seed,
        output=output,
        **listening,
    )
    _print(result, output, as_json)


def sort(
    *,
    data: Data,
    output: Folder,
    copy: Annotated[bool, option("--copy", help="Make copies, also of earlier links.")] = False,
    dry_run: Annotated[bool, option("--dry-run", help="Only say what would be done.")] = False,
    as_json: Json = False,
    listening: Listening,
) -> None:
    """Build family/instrument folders of links. The originals stay where they are."""
    print_result(ifs.sort(data, output, copy=copy, dry_run=dry_run, **listening), as_json)


def browse(*, data: Data, output: Folder, as_json: Json = False, listening: Listening) -> None:
    """Write a page for exploring, hearing and relabelling a library."""
    print_result(ifs.browse(data, output, **listening), as_json)


def _print(result: "Result", output: Path | None, as_json: bool) -> None:
    if output:
        say(f"Wrote {output}")
    print_result(result, as_json)
