"""The results that make a page and the files for a paper: a study, a comparison and a space."""

import json
from abc import abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self

from ..audio.excerpt import clip
from ..audio.sound import Sound
from ..errors import InputError
from ..util.output import (
    PathLike,
    check_output,
    protect_inputs,
    to_json,
    write_output,
    write_outputs,
)
from ..util.runner import Runner
from .comparison import ComparisonMethods, comparison_page
from .files import PICTURES, exhibit_files, fragment, whole_page
from .items import Page, Plot, Results, Section, Table
from .methods import Methods
from .results import Result
from .space.methods import SpaceMethods
from .space.sections import space_page
from .study.methods import StudyMethods
from .study.sections import study_page
from .study.upgrade import upgrade

RESULTS_FORMAT = 1

_FILES = ("report.html", "results.json", "methods.md", "references.bib")
_EXHIBITS = ("tables/*", "figures/*")
_CLIPS_FOR_WORKERS = 50


class Report(Result):
    """A `Result` with findings, a page, and a draft of its methods."""

    _kind: ClassVar[str]
    _keys: ClassVar[set[str]]  # by which its `results.json` is known
    _printed: ClassVar[tuple[str, ...]]  # the sections whose first table a terminal shows

    def __init__(self, data: dict[str, Any]) -> None:
        super().__init__({"format": RESULTS_FORMAT, **data}, self._sections_of)

    @property
    def findings(self) -> list[str]:
        """The findings in a few plain sentences."""
        return self._page.findings

    def to_html(self, path: PathLike) -> None:
        """Write the report as one page that needs no other file."""
        write_output(path, whole_page(self._page, self._clips(), has_files=False), self._kind)

    def save(self, folder: PathLike, *, inputs: Sequence[PathLike] = ()) -> None:
        """Write the report, with everything that a paper needs, in a folder.

        The files are `report.html`, `results.json`, `methods.md`, `references.bib`, `tables/` and
        `figures/`. None is written over one of `inputs`. Tables and figures that only an earlier
        report in that folder had are removed. A file that you wrote or edited is kept beside the
        new one, as `methods.old1.md`.
        """
        folder = Path(folder).expanduser()
        self._refuse_other_report(folder)
        prefix = "" if isinstance(self, Study) else f"{self._kind}_"
        files = exhibit_files(self._sections, prefix) | self._methods().files()
        files["results.json"] = to_json(self._data)
        files["report.html"] = whole_page(self._page, self._clips(), has_files=True)
        for name in files:
            protect_inputs(folder / name, inputs)
        write_outputs(folder, files, self._kind, _EXHIBITS, spared=inputs)

    def __repr__(self) -> str:
        return "\n".join(self.findings)

    def _repr_html_(self) -> str:
        return fragment(self._sections, self.findings)

    @abstractmethod
    def _lay_out(self) -> Page: ...

    @abstractmethod
    def _methods(self) -> Methods: ...

    def _clips(self) -> Sequence[str | None]:
        """One for each point of its maps."""
        return ()

    @cached_property
    def _page(self) -> Page:
        return self._lay_out()

    def _sections_of(self, data: Results) -> list[Section]:
        return self._page.sections

    @property
    def _main_tables(self) -> list[Table]:
        return [x.tables[0] for x in self._sections if x.name in self._printed and x.tables]

    @classmethod
    def _refuse_other_report(cls, folder: Path) -> None:
        """Two kinds of report cannot share a folder, since each would hide the other."""
        held = cls
        with suppress(OSError, ValueError, TypeError):
            keys = set(json.loads((folder / "results.json").read_bytes()))
            held = next((kind for kind in Report.__subclasses__() if kind._keys <= keys), cls)
        if held._kind != cls._kind:
            raise InputError(
                f"{folder} holds a {held._kind}, and a {cls._kind} would hide it; name another "
                "folder"
            )


class Study(Report):
    """The study's results, with the keys of `results.json`. `run_study` makes one.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> study = run_study(load_iris(as_frame=True).frame, folds=2, jobs=1, verbose=False)
    >>> study.save("iris")
    >>> Study.load("iris/results.json").findings == study.findings
    True
    """

    _kind, _keys = "study", {"overall", "rankings"}
    _printed = ("left-out", "classifiers", "feature-sets")

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Open a `results.json`, to read or draw it again."""
        try:
            data = json.loads(Path(path).read_bytes())
            if data["format"] > RESULTS_FORMAT:
                raise InputError(f"{path} was written by a newer instrumentfs; upgrade to open it")
            study = cls(data)
            study._lay_out()
            study._methods().files()
        except InputError:
            raise
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from error
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise InputError(f"{path} is damaged, or is not a study's results.json") from error
        return study

    def _lay_out(self) -> Page:
        return study_page(upgrade(self._data))

    def _methods(self) -> Methods:
        return StudyMethods(upgrade(self._data))


class Comparison(Report):
    """What `compare` found. It prints as its two tables."""

    _kind, _keys, _printed = "comparison", {"sets", "paired_tests"}, ("sets", "tests")

    def __repr__(self) -> str:
        return Result.__repr__(self)

    def _lay_out(self) -> Page:
        return comparison_page(self._data)

    def _methods(self) -> Methods:
        return ComparisonMethods(self._data)


class Space(Report):
    """What `space` found. Its page plays the sounds, as long as their files are at hand."""

    _kind, _keys, _printed = "space", {"distances", "coordinates"}, ("sounds", "axes", "fit")

    def __init__(self, data: dict[str, Any], sounds: Sequence[Sound] = ()) -> None:
        super().__init__(data)
        self._sounds, self._encoded = sounds, list[str | None]()

    def _lay_out(self) -> Page:
        return space_page(self._data)

    def _methods(self) -> Methods:
        return SpaceMethods(self._data)

    def _encode_clips(self, runner: Runner) -> None:
        tasks = [(each,) for each in self._sounds]
        clips = runner.map(clip, tasks, "Making clips", here=len(tasks) < _CLIPS_FOR_WORKERS)
        self._encoded = [each if isinstance(each, str) else None for each in clips]

    def _clips(self) -> Sequence[str | None]:
        self._encoded = self._encoded or list(map(clip, self._sounds))
        return self._encoded or [None] * len(self["sounds"])


def report_folder(output: PathLike, inputs: Sequence[PathLike], kind: type[Report]) -> Path:
    """The folder, once it is sure that a report can be written there."""
    folder = Path(output).expanduser()
    try:
        for name in (*_FILES, "tables/data.csv", "figures/confusion.png"):
            check_output(folder / name, inputs)
        for file in [*folder.glob("tables/*.csv"), *folder.glob("figures/*.p[dn][fg]")]:
            check_output(file)  # it may be open in a spreadsheet or a viewer
    except InputError as error:
        raise InputError(
            f"cannot write a report in {folder} ({error}); name another with -o"
        ) from error
    kind._refuse_other_report(folder)
    return folder


def draw_in_workers(report: Report, runner: Runner) -> None:
    """Render its plots in parallel. Any that fails here is rendered when it is needed."""
    if runner.jobs > 1 and not runner.is_remote:
        plots = _plots(report)
        tasks = [(type(report), report._data, number) for number in range(len(plots))]
        for number, images in runner.as_completed(_draw, tasks):
            if isinstance(images, dict):
                plots[number].images |= images


def _draw(kind: type[Report], data: Results, number: int) -> dict[str, bytes]:
    plot = _plots(kind(data))[number]
    return {each: plot.image(each) for each in (*PICTURES, "narrow")}


def _plots(report: Report) -> list[Plot]:
    return [plot for section in report._sections for plot in section.plots]
