"""`train` and `predict`."""

from pathlib import Path
from typing import Annotated

import instrumentfs as ifs

from ..util.wording import count, printable, some
from .options import (
    Columns,
    Data,
    Folds,
    Json,
    Listening,
    Reading,
    Seed,
    Selecting,
    SelectMethod,
    Size,
    data_argument,
    option,
)
from .printing import print_json, print_result, print_tables, say


def train(
    *,
    data: Data,
    output: Annotated[Path, option("-o", "--output", help="The model file.", metavar="MODEL")],
    extend: Annotated[
        Path | None, option("--extend", help="Fine-tune this model, or: bundled.", metavar="MODEL")
    ] = None,
    select: SelectMethod = None,
    k: Size = None,
    augment: Annotated[
        int, option(help="Add so many altered copies of each note.", metavar="N", min=0)
    ] = 0,
    folds: Folds = 10,
    seed: Seed = 0,
    as_json: Json = False,
    selecting: Selecting,
    columns: Columns,
    reading: Reading,
) -> None:
    """Train a model on your own classes, with the broad features unless told otherwise."""
    from ..recognition.categories.names import OF_THEIR_OWN
    from ..report.score_tables import class_table, summary_table

    model = ifs.train(
        data,
        extend=extend,
        select=select,
        n_features=k,
        augment=augment,
        folds=folds,
        seed=seed,
        output=output,
        **selecting,
        **columns,
        **reading,
    )
    result = {"target": model.target} | model.estimate | {"skipped": model.skipped}
    if as_json:
        print_json(result | {"output": str(output), "features": model.features})
        return
    if "accuracy" in result:
        by_class = class_table("classes", "Each class, on notes left out", result)
        print_tables([summary_table(result), by_class])
    else:
        print(f"Estimate: {result['validation']}.")
    if extend:
        added = some(result["added"], 20) or "none"
        print(printable(f"New classes: {added}. Earlier answers kept: {result['kept']:.1%}."))
    if categories := model.estimate.get("categories"):
        if not set(categories.get("per_class", ())).isdisjoint(OF_THEIR_OWN):
            print_tables([class_table("categories", "Each category, left out", categories)])
        print(f"Earlier categories kept: {categories['kept']:.1%}.")
    size = f"{count(len(model.classes), 'class')}, {count(len(model.features), 'feature')}"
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
    outputs: Annotated[
        list[Path] | None,
        option(
            "-o",
            "--output",
            help="A table or .json; for a timeline also .txt (Audacity labels), .png or .svg. "
            "May be repeated.",
            metavar="FILE",
        ),
    ] = None,
    as_json: Json = False,
    listening: Listening,
) -> None:
    """Name the instrument in each recording. For several at once, give --mix."""
    result = ifs.predict(
        paths, timeline=timeline, mix=mix, among=among or None, output=outputs or (), **listening
    )
    for output in outputs or []:
        say(f"Wrote {output}")
    if as_json or not outputs:
        print_result(result, as_json)
