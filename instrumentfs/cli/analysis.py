"""`demo`, `run`, `rank`, `select`, `evaluate` and `compare`."""

import textwrap
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import instrumentfs as ifs

from ..errors import InputError
from ..evaluation.models.registry import DEFAULT_CLASSIFIER
from ..selection.registry import METHODS
from ..util.wording import printable
from .options import (
    Classifier,
    Columns,
    Data,
    Discretize,
    Folds,
    Json,
    OptionGroup,
    Reading,
    Seed,
    Selecting,
    SelectMethod,
    Size,
    Tune,
    choice,
    classifier_option,
    data_option,
    option,
)
from .printing import print_json, print_result, print_tables, say, say_warning

Folder = Annotated[Path, option("-o", "--output", help="The report's folder.", metavar="DIR")]
InnerFolds = Annotated[
    int | None, option("--folds", help="Folds of a search's objective.", metavar="N", min=2)
]

_IN_TERMINAL = ("left-out", "classifiers", "feature-sets")  # the first table of each


@dataclass
class Studying(OptionGroup):
    """What a study does."""

    full: Annotated[
        bool,
        option("--full", help="Add every selection method, projections and the worst mistakes."),
    ] = False
    audio: Annotated[
        bool, option(" /--no-audio", help="Put no sound clips in the report.", show_default=False)
    ] = True
    classifier: Annotated[str, classifier_option(help="Gives the headline figures")] = (
        DEFAULT_CLASSIFIER
    )
    tune: Tune = False
    select: SelectMethod = None
    k: Size = None
    discretize: Discretize = None
    folds: Folds = 10
    seed: Seed = 0


def demo(
    *,
    output: Folder = Path("instrumentfs-demo"),
    as_json: Json = False,
    studying: Studying,
    columns: Columns,
    reading: Reading,
) -> None:
    """Run the study on the bundled notes, make a page for browsing them, and hear a trio."""
    from ..data.demo_trio import write_trio

    study = ifs.run_study(ifs.demo_notes(), output=output, **studying, **columns, **reading)
    shared = {name: reading[name] for name in ("cache", "jobs", "scheduler")}
    page = ifs.browse(ifs.demo_notes(), output / "browse", **shared)["page"]
    trio, picture = write_trio(output / "trio.wav"), output / "trio.png"
    ifs.predict(trio, mix=True, timeline=True, output=picture, **shared)
    _print_study(study, output, as_json)
    if not as_json:
        print("Browse the notes:", printable(page))
        print(printable(f"Who plays when in {trio}: {picture}"))


def run(
    *,
    data: Data,
    output: Folder = Path("instrumentfs-report"),
    as_json: Json = False,
    studying: Studying,
    columns: Columns,
    reading: Reading,
) -> None:
    """Run the study, and write its report."""
    study = ifs.run_study(data, output=output, **studying, **columns, **reading)
    _print_study(study, output, as_json)


def rank(
    *,
    data: Data,
    methods: Annotated[
        list[str] | None,
        choice("--method", of=METHODS, help="One or more (default ig, gr, su and svm) of"),
    ] = None,
    k: Size = None,
    folds: InnerFolds = None,
    seed: Seed = 0,
    as_json: Json = False,
    selecting: Selecting,
    columns: Columns,
    reading: Reading,
) -> None:
    """Order the features, best first."""
    from ..evaluation.selecting import STUDY_RANKERS
    from ..report.score_tables import ranking_table

    table = ifs.rank(
        data,
        methods or STUDY_RANKERS,
        k=k,
        folds=folds,
        seed=seed,
        verbose=True,
        **selecting,
        **columns,
        **reading,
    )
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
    data: Data,
    method: Annotated[str, choice(of=METHODS, help="One of")],
    k: Size = None,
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
    seed: Seed = 0,
    as_json: Json = False,
    selecting: Selecting,
    columns: Columns,
    reading: Reading,
) -> None:
    """Pick a subset of the features."""
    from ..report.score_tables import selection_table, size_table

    table = ifs.select(
        data,
        method,
        k,
        classifier=classifier,
        folds=folds,
        seed=seed,
        output=output,
        verbose=True,
        **selecting,
        **columns,
        **reading,
    )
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
    data: Data,
    classifier: Classifier = DEFAULT_CLASSIFIER,
    tune: Tune = False,
    select: SelectMethod = None,
    k: Size = None,
    search_classifier: Annotated[
        str, classifier_option(help="What a subset search scores with")
    ] = "knn",
    test: Annotated[list[Path] | None, data_option(help="Test on this, not on folds.")] = None,
    model: Annotated[
        Path | None, option("--model", help="Test a saved model, or: bundled.", metavar="MODEL")
    ] = None,
    output: Annotated[
        Path | None, option("-o", "--output", help="Write each prediction.", metavar="FILE")
    ] = None,
    folds: Folds = 10,
    seed: Seed = 0,
    as_json: Json = False,
    selecting: Selecting,
    columns: Columns,
    reading: Reading,
) -> None:
    """Test a classifier or regressor, with everything that learns fitted inside the folds."""
    result = ifs.evaluate(
        data,
        classifier,
        tune=tune,
        select=select,
        k=k,
        search_classifier=search_classifier,
        test=test or None,
        model=model,
        folds=folds,
        seed=seed,
        output=output,
        verbose=True,
        **selecting,
        **columns,
        **reading,
    )
    if output:
        say(f"Wrote {output}")
    print_result(result, as_json)


def compare(
    *,
    data: Data,
    sets: Annotated[
        list[str],
        option(
            "--set",
            help="Columns, wildcards (emb*), groups (mfcc, mpeg7, perception), sets (timbre44, "
            "hf:NAME) or all; METHOD:K selects inside each fold. The first is the baseline.",
            metavar="NAME=F1,F2",
        ),
    ],
    classifier: Classifier = DEFAULT_CLASSIFIER,
    tune: Tune = False,
    output: Annotated[
        Path | None, option("-o", "--output", help="Write a report in this folder.", metavar="DIR")
    ] = None,
    folds: Folds = 10,
    seed: Seed = 0,
    as_json: Json = False,
    columns: Columns,
    reading: Reading,
) -> None:
    """Test feature sets side by side, on the same folds."""
    members = {text.partition("=")[0].strip(): text.partition("=")[2] or text for text in sets}
    if len(members) < len(sets):
        raise InputError("each --set needs its own name")
    result = ifs.compare(
        data,
        members,
        classifier,
        tune=tune,
        folds=folds,
        seed=seed,
        output=output,
        verbose=True,
        **columns,
        **reading,
    )
    if output:
        say(f"Wrote {output / 'report.html'}")
    print_result(result, as_json)


def _print_study(study: "ifs.Study", output: Path, as_json: bool) -> None:
    for warning in study["warnings"]:
        say_warning(warning)
    if as_json:
        print_json(dict(study))
        return
    print_tables(part.tables[0] for part in study._sections if part.name in _IN_TERMINAL)
    for finding in study.findings:
        print(textwrap.fill(printable(finding), 96, initial_indent="- ", subsequent_indent="  "))
    print("\nReport:", printable(output / "report.html"))
