"""The options that several commands share. Each has the name of a function's parameter."""

import glob
import os
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from ..errors import InputError
from ..evaluation.models.registry import CLASSIFIERS, classifier_name, parse_classifier
from ..features.catalogue import FEATURE_SETS
from ..selection.registry import DISCRETIZERS, METHODS, OBJECTIVES, parse_size
from ..util.wording import MULTI_LABEL, TASKS

SET_NAMES = f"{' '.join(FEATURE_SETS)}, or a pretrained model as hf:NAME_OR_FOLDER"
# The headings in a command's help, under which its rarer options stand.
SELECTION, COLUMNS, AUDIO, RUNNING = PANELS = ("Selection", "Columns", "Reading audio", "Running")


class CommandWithPanels(TyperCommand):
    """Shows the panels in plain text. Typer's own need rich, which puts errors in boxes too."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        panels: dict[str, list[Any]] = {title: [] for title in ("Arguments", "Options", *PANELS)}
        for parameter in self.get_params(ctx):
            usual = "Arguments" if parameter.param_type_name == "argument" else "Options"
            if entry := parameter.get_help_record(ctx):
                panels[getattr(parameter, "rich_help_panel", None) or usual].append(entry)
        for title, entries in panels.items():
            if entries:
                with formatter.section(title):
                    formatter.write_dl(entries)


def given(options: dict[str, Any]) -> dict[str, Any]:
    """Of a command's `locals()`, the options that have a value, to pass on to its function."""
    return {name: x for name, x in options.items() if x not in (None, []) and name != "as_json"}


def option(*names: str, help: str, panel: str | None = None, **rules: Any) -> Any:
    return typer.Option(*names, help=help, rich_help_panel=panel, **rules)


def choice(*names: str, of: Iterable[str], help: str, panel: str | None = None) -> Any:
    """An option that takes one of a registry's names, in any letter case."""
    choices = list(of)

    def parse(text: str) -> str:
        if text.lower() not in choices:
            raise typer.BadParameter(f"{text!r} is not one of {', '.join(choices)}")
        return text.lower()

    return option(
        *names, help=f"{help}: {' '.join(choices)}.", panel=panel, metavar="NAME", parser=parse
    )


def _checked(check: Callable[[str], Any]) -> Callable[[str], Any]:
    """A parser that turns an `InputError` into typer's error, which names the option."""

    def parse(text: Any) -> Any:
        try:
            return check(text) if isinstance(text, str) else text
        except InputError as error:
            raise typer.BadParameter(str(error)) from error

    return parse


def _classifier(text: str) -> str:
    parse_classifier(text)
    return classifier_name(text)


def classifier_option(*names: str, help: str, panel: str | None = None) -> Any:
    text = f"{help}: {' '.join(CLASSIFIERS)}. Parameters may follow, as in svm:C=10,gamma=0.1."
    return option(*names, help=text, panel=panel, metavar="NAME", parser=_checked(_classifier))


def expanded_on_windows(paths: list[Path] | None) -> list[Path]:
    """Expand `*` and `?`, which Windows' shells leave to the program. Brackets stay literal."""
    if sys.platform != "win32" or not paths:
        return paths or []
    expanded: list[Path] = []
    for path in paths:
        pattern = os.path.expanduser(path).replace("[", "[[]")  # noqa: PTH111 (never raises)
        expanded += sorted(map(Path, glob.glob(pattern, recursive=True))) or [path]  # noqa: PTH207
    return expanded


def data_argument(metavar: str, help: str) -> Any:
    return typer.Argument(metavar=metavar, help=help, callback=expanded_on_windows)


def data_option(*names: str, help: str) -> Any:
    return option(*names, help=help, metavar="DATA", callback=expanded_on_windows)


Data = Annotated[
    list[Path], data_argument("DATA...", "Folders of audio, a manifest or a feature table.")
]
Json = Annotated[bool, option("--json", help="Print one JSON document.")]
Seed = Annotated[int, option(help="Seeds everything random.", metavar="N", min=0, max=2**32 - 1)]
Folds = Annotated[int, option(help="Cross-validation folds.", metavar="N", min=2)]
Classifier = Annotated[str, classifier_option(help="The classifier or regressor")]
Tune = Annotated[bool, option("--tune", help="Choose its parameters by inner folds.")]
SelectMethod = Annotated[str | None, choice("--select", of=METHODS, help="Select features by")]
Size = Annotated[
    Any,
    option(
        "-k",
        help="How many features: a number, a fraction or auto.",
        metavar="N|auto",
        parser=_checked(parse_size),
    ),
]
ModelFile = Annotated[
    Path | None, option("--model", help="From train (default: bundled).", metavar="MODEL")
]
Target = Annotated[
    str | None,
    option(
        help="What to predict (default: family, or the last); or 0/1 columns, as has_*.",
        metavar="COLUMN",
    ),
]
Group = Annotated[
    str | None,
    option(help="Leave each out (default: source); none gives random folds.", metavar="COLUMN"),
]
Features = Annotated[
    list[str] | None,
    option(help=f"What to extract: {SET_NAMES}. Join sets with + or commas.", metavar="SET"),
]

Keep = Annotated[list[str] | None, option(help="Always selected.", metavar="A,B", panel=SELECTION)]
Discretize = Annotated[
    str | None, choice(of=DISCRETIZERS, help="How numbers are binned", panel=SELECTION)
]
Objective = Annotated[
    str | None, choice(of=OBJECTIVES, help="What a search maximises (default: cv)", panel=SELECTION)
]
Beta = Annotated[
    float | None, option(help="The weight of redundancy.", metavar="X", panel=SELECTION)
]
Gamma = Annotated[float | None, option(help="The weight of synergy.", metavar="X", panel=SELECTION)]
AcrossGroups = Annotated[
    bool,
    option(
        "--across-groups", help="Favour features that carry over between groups.", panel=SELECTION
    ),
]

Task = Annotated[
    str | None,
    choice(of=(*TASKS, MULTI_LABEL), help="Override how the target is read", panel=COLUMNS),
]
Split = Annotated[
    str | None,
    option(help="Marks rows as train and test, or numbers folds.", metavar="COLUMN", panel=COLUMNS),
]
Ignore = Annotated[
    list[str] | None, option(help="Columns to leave out.", metavar="A,B", panel=COLUMNS)
]
Columns = Annotated[
    list[str] | None, option(help="Columns to use as features too.", metavar="A,B", panel=COLUMNS)
]
MinClassSize = Annotated[
    int | None, option(help="Leave out smaller classes.", metavar="N", min=1, panel=COLUMNS)
]
Join = Annotated[
    list[Path] | None,
    option(
        help="More features: a table with paths, or an .npy in a manifest's order.",
        metavar="FILE",
        panel=COLUMNS,
    ),
]

Layout = Annotated[
    str | None,
    option(help="What the folder levels mean.", metavar="source/family/instrument", panel=AUDIO),
]
LabelPattern = Annotated[
    str | None,
    option(help="Read labels from file names by its named groups.", metavar="REGEX", panel=AUDIO),
]
Exclude = Annotated[
    list[str] | None,
    option(help="Leave out the files or folders that match.", metavar="GLOB", panel=AUDIO),
]
SplitNotes = Annotated[
    bool, option("--split-notes", help="Make a row of each note in a recording.", panel=AUDIO)
]
KeepLevel = Annotated[
    bool, option("--keep-level", help="Do not scale notes to the same peak.", panel=AUDIO)
]

Strict = Annotated[bool, option("--strict", help="Fail if any file is skipped.", panel=RUNNING)]
Jobs = Annotated[
    int | None,
    option("-j", "--jobs", help="Processes (default: every core).", metavar="N", panel=RUNNING),
]
Scheduler = Annotated[
    str | None, option(help="Run on a Dask cluster.", metavar="ADDRESS", panel=RUNNING)
]
Cache = Annotated[
    bool, option("--cache/--no-cache", help="Whether to read and write the cache.", panel=RUNNING)
]
