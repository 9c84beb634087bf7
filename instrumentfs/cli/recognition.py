"""`train` and `predict`."""

from pathlib import Path
from typing import Annotated

import instrumentfs as ifs

from ..recognition.categories.names import OTHER_CATEGORIES
from ..util.wording import abridged, count, printable
from . import options as o
from .options import (
    data_argument,
    given,
    option,
)
from .printing import print_json, print_result, print_tables, say


def train(
    *,
    data: o.Data,
    output: Annotated[Path, option("-o", "--output", help="The model file.", metavar="MODEL")],
    extend: Annotated[
        Path | None, option("--extend", help="Fine-tune this model, or: bundled.", metavar="MODEL")
    ] = None,
    select: o.SelectMethod = None,
    n_features: o.Size = None,
    augment: Annotated[
        int, option(help="Add so many altered copies of each note.", metavar="N", min=0)
    ] = 0,
    folds: o.Folds = 10,
    seed: o.Seed = 0,
    as_json: o.Json = False,
    keep: o.Keep = None,
    discretize: o.Discretize = None,
    objective: o.Objective = None,
    beta: o.Beta = None,
    gamma: o.Gamma = None,
    across_groups: o.AcrossGroups = False,
    target: o.Target = None,
    group: o.Group = None,
    task: o.Task = None,
    split: o.Split = None,
    ignore: o.Ignore = None,
    columns: o.Columns = None,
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
    """Train a model on your own classes, or on sounds with several labels."""
    model = ifs.train(**given(locals()))
    from ..report.score_tables import class_table, label_table, summary_table

    result = {"target": model.target} | model.estimate | {"skipped": model.skipped}
    if as_json:
        print_json(result | {"output": str(output), "features": model.features})
        return
    if "accuracy" in result:
        by_class = class_table("classes", "Each class, on notes left out", result)
        print_tables([summary_table(result), by_class])
    elif "per_label" in result:
        print_tables([summary_table(result), label_table(result, "Each label, on clips left out")])
    else:
        print(f"Estimate: {result['validation']}.")
    if extend:
        added = abridged(result["added"], 20) or "none"
        print(printable(f"New classes: {added}. Earlier answers kept: {result['kept']:.1%}."))
    if categories := model.estimate.get("categories"):
        if not set(categories.get("per_class", ())).isdisjoint(OTHER_CATEGORIES):
            print_tables([class_table("categories", "Each category, left out", categories)])
        print(f"Earlier categories kept: {categories['kept']:.1%}.")
    noun = "label" if "per_label" in result else "class"
    size = f"{count(len(model.classes), noun)}, {count(len(model.features), 'feature')}"
    print(printable(f"Wrote {output} ({size})"))


def predict(
    *,
    paths: Annotated[list[Path], data_argument("PATH...", "Audio files, or folders of them.")],
    timeline: Annotated[
        bool, option("--timeline", help="Give the start, end and label of each stretch.")
    ] = False,
    mix: Annotated[bool, option("--mix", help="List the instruments that play together.")] = False,
    among: Annotated[
        list[str] | None,
        option("--among", help="Choose only from these classes or families.", metavar="CLASS,..."),
    ] = None,
    output: Annotated[
        list[Path] | None,
        option(
            "-o",
            "--output",
            help="A table or .json; for a timeline also .txt (Audacity labels), .png or .svg. "
            "May be repeated.",
            metavar="FILE",
        ),
    ] = None,
    as_json: o.Json = False,
    model: o.ModelFile = None,
    exclude: o.Exclude = None,
    strict: o.Strict = False,
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
    cache: o.Cache = True,
) -> None:
    """Name the instrument in each recording. For several at once, give --mix."""
    result = ifs.predict(**given(locals()))
    for file in output or []:
        say(f"Wrote {file}")
    if as_json or not output:
        print_result(result, as_json)
