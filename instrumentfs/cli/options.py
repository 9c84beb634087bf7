"""Options that several commands share. A command takes a whole group as one dataclass."""

import dataclasses
import functools
import glob
import inspect
import os
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from ..errors import InputError
from ..evaluation.models.registry import CLASSIFIERS, classifier_name, parse_classifier
from ..features.catalogue import FEATURE_SETS
from ..selection.registry import DISCRETIZERS, METHODS, OBJECTIVES, parse_size
from ..util.targets import TASKS

SET_NAMES = f"{' '.join(FEATURE_SETS)}, or a pretrained model as hf:NAME_OR_FOLDER"


def option(*names: str, help: str, metavar: str | None = None, **rules: Any) -> Any:
    return typer.Option(*names, help=help, metavar=metavar, **rules)


def choice(*names: str, of: Iterable[str], help: str) -> Any:
    """An option that takes one of a registry's names, in any letter case."""
    choices = list(of)

    def parse(text: str) -> str:
        if text.lower() not in choices:
            raise typer.BadParameter(f"{text!r} is not one of {', '.join(choices)}")
        return text.lower()

    return option(*names, help=f"{help}: {' '.join(choices)}.", metavar="NAME", parser=parse)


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


def classifier_option(*names: str, help: str) -> Any:
    text = f"{help}: {' '.join(CLASSIFIERS)}. Parameters may follow, as in svm:C=10,gamma=0.1."
    return option(*names, help=text, metavar="NAME", parser=_checked(_classifier))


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
Discretize = Annotated[str | None, choice(of=DISCRETIZERS, help="How numbers are binned")]
Layout = Annotated[
    str | None, option(help="What the folder levels mean.", metavar="source/family/instrument")
]
LabelPattern = Annotated[
    str | None, option(help="Read labels from file names by its named groups.", metavar="REGEX")
]
Exclude = Annotated[
    list[str] | None, option(help="Leave out the files or folders that match.", metavar="GLOB")
]
Cache = Annotated[bool, option("--cache/--no-cache", help="Whether to read and write the cache.")]
Strict = Annotated[bool, option("--strict", help="Fail if any file is skipped.")]
Jobs = Annotated[
    int | None, option("-j", "--jobs", help="Processes (default: every core).", metavar="N")
]
Scheduler = Annotated[str | None, option(help="Run on a Dask cluster.", metavar="ADDRESS")]


class OptionGroup:
    """A dataclass of options. Given as `**group`, it passes on those that the user set."""

    def keys(self) -> list[str]:
        return [name for name, value in vars(self).items() if value is not None]

    def __getitem__(self, name: str) -> Any:
        return vars(self)[name]


@dataclass
class Reading(OptionGroup):
    """How audio becomes a table, and what runs the work."""

    features: Annotated[
        list[str] | None,
        option(
            help=f"What to extract: {SET_NAMES}. Join sets with + or commas.",
            metavar="SET",
        ),
    ] = None
    join: Annotated[
        list[Path] | None,
        option(
            help="More features: a table with paths, or an .npy in a manifest's order.",
            metavar="FILE",
        ),
    ] = None
    layout: Layout = None
    label_pattern: LabelPattern = None
    exclude: Exclude = None
    min_class_size: Annotated[
        int | None, option(help="Leave out smaller classes.", metavar="N", min=1)
    ] = None
    split_notes: Annotated[
        bool, option("--split-notes", help="Make a row of each note in a recording.")
    ] = False
    keep_level: Annotated[
        bool, option("--keep-level", help="Do not scale notes to the same peak.")
    ] = False
    cache: Cache = True
    strict: Strict = False
    jobs: Jobs = None
    scheduler: Scheduler = None


@dataclass
class Listening(OptionGroup):
    """The options of the commands that run a model on audio."""

    model: Annotated[
        Path | None, option("--model", help="From train (default: bundled).", metavar="MODEL")
    ] = None
    exclude: Exclude = None
    cache: Cache = True
    strict: Strict = False
    jobs: Jobs = None
    scheduler: Scheduler = None


@dataclass
class Columns(OptionGroup):
    """The options that give columns their roles."""

    target: Annotated[
        str | None, option(help="What to predict (default: family, or the last).", metavar="COLUMN")
    ] = None
    task: Annotated[
        str | None,
        choice(of=TASKS, help="Override how the target is read"),
    ] = None
    group: Annotated[
        str | None,
        option(help="Leave each out (default: source); none gives random folds.", metavar="COLUMN"),
    ] = None
    split: Annotated[
        str | None, option(help="Marks rows as train and test, or numbers folds.", metavar="COLUMN")
    ] = None
    ignore: Annotated[list[str] | None, option(help="Columns to leave out.", metavar="A,B")] = None
    columns: Annotated[
        list[str] | None, option(help="Columns to use as features too.", metavar="A,B")
    ] = None


@dataclass
class Selecting(OptionGroup):
    """The options of a selection method."""

    keep: Annotated[list[str] | None, option(help="Always selected.", metavar="A,B")] = None
    discretize: Discretize = None
    objective: Annotated[
        str | None, choice(of=OBJECTIVES, help="What a search maximises (default: cv)")
    ] = None
    beta: Annotated[float | None, option(help="The weight of redundancy.", metavar="X")] = None
    gamma: Annotated[float | None, option(help="The weight of synergy.", metavar="X")] = None
    across_groups: Annotated[
        bool, option("--across-groups", help="Favour features that carry over between groups.")
    ] = False


def expand_options(command: Callable[..., None]) -> Callable[..., None]:
    """Present each dataclass parameter of a command to typer as that class's fields."""
    own = inspect.signature(command).parameters
    groups: dict[str, Any] = {
        n: p.annotation for n, p in own.items() if dataclasses.is_dataclass(p.annotation)
    }
    fields = {name: inspect.signature(group).parameters for name, group in groups.items()}

    @functools.wraps(command)
    def expanded(**values: Any) -> None:
        for name, group in groups.items():
            values[name] = group(**{field: values.pop(field) for field in fields[name]})
        command(**values)

    parameters = [p for name, p in own.items() if name not in groups]
    parameters += [p for group in fields.values() for p in group.values()]
    signature = inspect.Signature([p.replace(kind=p.KEYWORD_ONLY) for p in parameters])
    expanded.__signature__ = signature  # type: ignore[attr-defined]
    expanded.__annotations__ = {p.name: p.annotation for p in parameters}
    return expanded
