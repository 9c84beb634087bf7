"""`demo`, `run`, `rank`, `select`, `evaluate`, `compare` and `space`."""

from pathlib import Path
from typing import Annotated

import instrumentfs as ifs

from ..errors import InputError
from ..evaluation.models.registry import DEFAULT_CLASSIFIER
from ..selection.registry import METHODS
from ..util.wording import printable
from . import options as o
from .options import (
    SELECTION,
    choice,
    classifier_option,
    data_argument,
    data_option,
    given,
    option,
)
from .printing import print_json, print_report, print_result, print_tables, say

Folder = Annotated[Path, option("-o", "--output", help="The report's folder.", metavar="DIR")]
OptionalFolder = Annotated[
    Path | None, option("-o", "--output", help="Write a report in this folder.", metavar="DIR")
]
Audio = Annotated[
    bool, option(" /--no-audio", help="Put no sound clips in the report.", show_default=False)
]
InnerFolds = Annotated[
    int | None, option("--folds", help="Folds of a search's objective.", metavar="N", min=2)
]


def demo(
    *, output: Folder = Path("instrumentfs-demo"), as_json: o.Json = False, jobs: o.Jobs = None
) -> None:
    """Run the study on the bundled notes, make a page for browsing them, and hear a trio."""
    from ..data.packaged import write_trio

    study = ifs.run_study(ifs.demo_notes(), output=output, jobs=jobs)
    page = ifs.browse(ifs.demo_notes(), output / "browse", jobs=jobs)["page"]
    trio, picture = write_trio(output / "trio.wav"), output / "trio.png"
    ifs.predict(trio, mix=True, timeline=True, output=picture, jobs=jobs)
    print_report(study, output, as_json)
    if not as_json:
        print("Browse the notes:", printable(page))
        print(printable(f"Who plays when in {trio}: {picture}"))


def run(
    *,
    data: o.Data,
    output: Folder = Path("instrumentfs-report"),
    as_json: o.Json = False,
    full: Annotated[
        bool, option("--full", help="Add every selection method, and projections.")
    ] = False,
    audio: Audio = True,
    classifier: Annotated[
        str, classifier_option(help="Gives the headline figures")
    ] = DEFAULT_CLASSIFIER,
    tune: o.Tune = False,
    select: o.SelectMethod = None,
    k: o.Size = None,
    discretize: o.Discretize = None,
    folds: o.Folds = 10,
    seed: o.Seed = 0,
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
    """Run the study, and write its report."""
    print_report(ifs.run_study(**given(locals())), output, as_json)


def rank(
    *,
    data: o.Data,
    methods: Annotated[
        list[str] | None,
        choice("--method", of=METHODS, help="One or more (default ig, gr, su and svm) of"),
    ] = None,
    k: o.Size = None,
    folds: InnerFolds = None,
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
    """Order the features, best first."""
    table = ifs.rank(**given(locals()), verbose=True)
    from ..report.score_tables import ranking_table

    rankings = {
        name: table[name].dropna(subset="feature").to_dict("records")
        for name in table.columns.unique(0)
    }
    if as_json:
        print_json({"rankings": rankings, **table.attrs})
    else:
        shown, best = ranking_table(rankings), f"{next(iter(rankings))}:{k or 10}"
        shown.note += (
            " These ranks saw every row. To test the best few fairly, select inside the folds: "
            f"compare --set all --set best={best}"
        )
        print_tables([shown])


def select(
    *,
    data: o.Data,
    method: Annotated[str, choice(of=METHODS, help="One of")],
    k: o.Size = None,
    output: Annotated[
        Path | None,
        option(
            "-o", "--output", help="Write the table without the other features.", metavar="FILE"
        ),
    ] = None,
    classifier: Annotated[
        str, classifier_option(help="What a search or -k auto scores with")
    ] = "knn",
    folds: InnerFolds = None,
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
    """Pick a subset of the features."""
    table = ifs.select(**given(locals()), verbose=True)
    from ..report.score_tables import selection_table, size_table

    picks = table.to_dict("records")
    if output:
        say(f"Wrote {output}")
    if as_json:
        print_json({"selected": picks, "method": method, **table.attrs})
        return
    note = f"These picks saw every row. For a fair score: {table.attrs['fair_test']}"
    curve = [size_table(table.attrs["curve"])] if "curve" in table.attrs else []
    print_tables([*curve, selection_table(picks, method, METHODS[method].title, note)])


def evaluate(
    *,
    data: o.Data,
    classifier: o.Classifier = DEFAULT_CLASSIFIER,
    tune: o.Tune = False,
    select: o.SelectMethod = None,
    k: o.Size = None,
    search_classifier: Annotated[
        str, classifier_option(help="What a subset search scores with", panel=SELECTION)
    ] = "knn",
    test: Annotated[list[Path] | None, data_option(help="Test on this, not on folds.")] = None,
    model: Annotated[
        Path | None, option("--model", help="Test a saved model, or: bundled.", metavar="MODEL")
    ] = None,
    timeline: Annotated[
        bool, option("--timeline", help="Score the model's timelines, second by second.")
    ] = False,
    output: Annotated[
        Path | None, option("-o", "--output", help="Write each prediction.", metavar="FILE")
    ] = None,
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
    """Test a classifier or regressor, with everything that learns fitted inside the folds."""
    result = ifs.evaluate(**given(locals()), verbose=True)
    if output:
        say(f"Wrote {output}")
    print_result(result, as_json)


def compare(
    *,
    data: o.Data,
    sets: Annotated[
        list[str],
        option(
            "--set",
            help="Columns, wildcards (emb*), groups (mfcc, mpeg7, perception), sets (timbre44, "
            "hf:NAME) or all; METHOD:K selects inside each fold. The first is the baseline.",
            metavar="NAME=F1,F2",
        ),
    ],
    classifier: o.Classifier = DEFAULT_CLASSIFIER,
    tune: o.Tune = False,
    output: OptionalFolder = None,
    folds: o.Folds = 10,
    seed: o.Seed = 0,
    as_json: o.Json = False,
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
    """Test feature sets side by side, on the same folds."""
    options = given(locals())
    members = {text.partition("=")[0].strip(): text.partition("=")[2] or text for text in sets}
    if len(members) < len(sets):
        raise InputError("each --set needs its own name")
    options["sets"] = members
    print_report(ifs.compare(**options, verbose=True), output, as_json)


def space(
    *,
    sounds: Annotated[list[Path], data_argument("SOUNDS...", "A folder, files or a manifest.")],
    ratings: Annotated[
        Path | None,
        option(help="Listeners' dissimilarities: a matrix, or a table of pairs.", metavar="FILE"),
    ] = None,
    similarities: Annotated[
        bool, option("--similarities", help="The ratings are high for sounds that are alike.")
    ] = False,
    dimensions: Annotated[
        int | None, option(help="The number of axes (default: 3).", metavar="N", min=1)
    ] = None,
    metric: Annotated[
        bool,
        option(" /--non-metric", help="Scale by the ratings' order alone.", show_default=False),
    ] = True,
    features: o.Features = None,
    output: OptionalFolder = None,
    audio: Audio = True,
    seed: o.Seed = 0,
    as_json: o.Json = False,
    exclude: o.Exclude = None,
    strict: o.Strict = False,
    jobs: o.Jobs = None,
    scheduler: o.Scheduler = None,
    cache: o.Cache = True,
) -> None:
    """Map sounds by how unlike they are, and explain the map's axes."""
    print_report(ifs.space(**given(locals()), verbose=True), output, as_json)
