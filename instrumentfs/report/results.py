"""What the Python API returns: plain data that displays as tables and plots."""

import copy
import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from ..errors import InputError
from ..util.output import Content, PathLike, protect_inputs, to_json, write_output, write_outputs
from .files import (
    comparison_page,
    file_names,
    fragment,
    item_content,
    stored_study_sections,
    study_page,
)
from .findings import findings
from .items import Section
from .methods import paper_files
from .upgrade import upgrade

if TYPE_CHECKING:
    import pandas as pd

RESULTS_FORMAT = 1
STUDY_FILES = ("report.html", "results.json", "methods.md", "references.bib")
STUDY, COMPARISON = "study", "comparison"

_REPORTS = {STUDY: {"overall", "rankings"}, COMPARISON: {"sets", "paired_tests"}}  # by their keys
_EXHIBITS = ("tables/*", "figures/*")


class Result(Mapping[str, Any]):
    """A mapping of figures, as in `result["accuracy"]`, with the keys of `--json`.

    A notebook shows its tables and plots.
    """

    def __init__(
        self, data: dict[str, Any], layout: Callable[[dict[str, Any]], list[Section]]
    ) -> None:
        self._data, self._layout = data, layout

    def __getitem__(self, key: str) -> Any:
        return self._data[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._data)

    def __len__(self) -> int:
        return len(self._data)

    def to_dict(self) -> dict[str, Any]:
        """A copy of all the figures."""
        return copy.deepcopy(self._data)

    @property
    def tables(self) -> "dict[str, pd.DataFrame]":
        """Each table by name, with accuracies as fractions."""
        tables = [table for part in self._sections for table in part.tables]
        return {table.name: table.to_frame() for table in tables}

    def save(self, folder: PathLike) -> None:
        """Write `tables/` (CSV and LaTeX) and `figures/` (SVG, PNG and PDF) in a folder.

        An earlier file is kept beside the new one, as `name.old1.csv`, unless a result of this kind
        wrote it and nobody has changed it since.
        """
        kind = " ".join(section.name for section in self._sections)
        write_outputs(Path(folder).expanduser(), self._exhibits(), kind)

    def _exhibits(self) -> dict[str, Content]:
        return {name: item_content(item, Path(name)) for name, item in file_names(self._sections)}

    def __repr__(self) -> str:
        import pandas as pd

        tables = [table for part in self._sections for table in part.tables if not table.folded]
        frames = [pd.DataFrame(table.shown_rows(), columns=table.columns) for table in tables]
        texts = [frame.to_string(index=False) for frame in frames]
        return "\n\n".join(
            f"{table.heading}\n{text}" for table, text in zip(tables, texts, strict=True)
        )

    def _repr_html_(self) -> str:
        return fragment(self._sections, [])

    @cached_property
    def _sections(self) -> list[Section]:
        return self._layout(self._data)


class Evaluation(Result):
    """A `Result` whose `predictions` hold each tested row's label and out-of-fold prediction."""

    predictions: "pd.DataFrame"


class Study(Result):
    """The study's results, with the keys of `results.json`. `run_study` makes one.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> study = run_study(load_iris(as_frame=True).frame, folds=2, jobs=1, verbose=False)
    >>> study.save("iris")
    >>> Study.load("iris/results.json").findings == study.findings
    True
    """

    def __init__(self, data: dict[str, Any]) -> None:
        super().__init__({"format": RESULTS_FORMAT, **data}, stored_study_sections)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Open a `results.json`, to read or draw it again."""
        try:
            data = json.loads(Path(path).read_bytes())
            if data["format"] > RESULTS_FORMAT:
                raise InputError(f"{path} was written by a newer instrumentfs; upgrade to open it")
            stored_study_sections(data)
            paper_files(upgrade(data))
        except InputError:
            raise
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from error
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise InputError(f"{path} is damaged, or is not a study's results.json") from error
        return cls(data)

    @property
    def findings(self) -> list[str]:
        """The findings in a few plain sentences."""
        return findings(self._upgraded)

    def to_html(self, path: PathLike) -> None:
        """Write the report as one page that needs no other file."""
        write_output(path, study_page(self._upgraded, self._sections), STUDY)

    def save(self, folder: PathLike, *, inputs: tuple[PathLike, ...] = ()) -> None:
        """Write the report, with everything that a paper needs, in a folder.

        The files are `report.html`, `results.json`, `methods.md`, `references.bib`, `tables/` and
        `figures/`. None is written over one of `inputs`. Tables and figures that only an earlier
        study in that folder had are removed. A file that you wrote or edited is kept beside the new
        one, as `methods.old1.md`.
        """
        folder = Path(folder).expanduser()
        check_holds_no_other_report(folder, STUDY)
        page = study_page(self._upgraded, self._sections, has_files=True)
        files = self._exhibits() | paper_files(self._upgraded)
        files |= {"results.json": to_json(self._data), "report.html": page}
        for name in files:
            protect_inputs(folder / name, inputs)
        write_outputs(folder, files, STUDY, _EXHIBITS, spared=inputs)

    @cached_property
    def _upgraded(self) -> dict[str, Any]:
        return upgrade(self._data)

    def __repr__(self) -> str:
        return "\n".join(self.findings)

    def _repr_html_(self) -> str:
        return fragment(self._sections, self.findings)


def save_comparison(result: Result, folder: Path) -> None:
    """Write its page and files, and remove those that only an earlier comparison there had."""
    page = comparison_page(result._data, result._sections)
    files = result._exhibits() | {"results.json": to_json(result._data), "report.html": page}
    write_outputs(folder, files, COMPARISON, _EXHIBITS)


def check_holds_no_other_report(folder: Path, kind: str) -> None:
    """A study and a comparison cannot share a folder, since each would hide the other."""
    held = kind
    with suppress(OSError, ValueError, TypeError):
        keys = set(json.loads((folder / "results.json").read_bytes()))
        held = next((name for name, marks in _REPORTS.items() if marks <= keys), kind)
    if held != kind:
        raise InputError(
            f"{folder} holds a {held}, and a {kind} would hide it; name another folder"
        )
