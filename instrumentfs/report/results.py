"""What the Python API returns: plain data that displays as tables and plots."""

import copy
import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from ..common.output import PathLike, keep_copy, protect_inputs, to_json, write_text
from ..errors import InputError
from .files import comparison_page, file_names, fragment, study_page, write_item
from .findings import findings
from .items import Section
from .methods import paper_files
from .result_sections import comparison_sections
from .study_sections import study_sections

if TYPE_CHECKING:
    import pandas as pd

RESULTS_FORMAT = 1
STUDY_FILES = ("report.html", "results.json", "methods.md", "references.bib")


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
        return {name: x.to_frame() for x in tables for name in (x.name, x.old_name) if name}

    def save(self, folder: PathLike) -> None:
        """Write `tables/` (CSV and LaTeX) and `figures/` (SVG, PNG and PDF) in a folder."""
        for name, item in file_names(self._sections):
            write_item(item, Path(folder, name))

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
        super().__init__({"format": RESULTS_FORMAT, **data}, study_sections)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Open a `results.json`, to read or draw it again."""
        try:
            data = json.loads(Path(path).read_bytes())
            if data["format"] > RESULTS_FORMAT:
                raise InputError(f"{path} was written by a newer instrumentfs; upgrade to open it")
            study_sections(data)
            paper_files(data)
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
        return findings(self._data)

    def to_html(self, path: PathLike) -> None:
        """Write the report as one page that needs no other file."""
        write_text(path, study_page(self._data, self._sections))

    def save(self, folder: PathLike, *, inputs: tuple[PathLike, ...] = ()) -> None:
        """Write the report, with everything that a paper needs, in a folder.

        The files are `report.html`, `results.json`, `methods.md`, `references.bib`, `tables/` and
        `figures/`. None is written over one of `inputs`. Tables and figures that only an earlier
        study in that folder had are removed. A `methods.md` or `references.bib` that you wrote or
        edited is kept beside the new one, as `methods.old1.md`.
        """
        folder, earlier, earlier_texts = Path(folder).expanduser(), set(), {}
        with suppress(InputError):
            before = self.load(folder / "results.json")
            earlier = _names(before._sections)
            earlier_texts = paper_files(before._data)
        for name in {*STUDY_FILES, *_names(self._sections), *earlier}:
            protect_inputs(folder / name, inputs)
        for name, text in paper_files(self._data).items():
            if (file := folder / name).is_file():
                content = file.read_bytes()
                if content.decode(errors="replace") not in (text, earlier_texts.get(name)):
                    keep_copy(file, content)
            write_text(file, text)
        write_text(folder / "results.json", to_json(self._data))
        write_text(folder / "report.html", study_page(self._data, self._sections, has_files=True))
        _replace_exhibits(self, folder, earlier)

    def __repr__(self) -> str:
        return "\n".join(self.findings)

    def _repr_html_(self) -> str:
        return fragment(self._sections, self.findings)


def save_comparison(result: Result, folder: Path) -> None:
    """Write its page and files, and remove those that only an earlier comparison there had."""
    earlier: set[str] = set()
    with suppress(OSError, ValueError, LookupError, TypeError):  # there was none
        earlier = _names(comparison_sections(json.loads((folder / "results.json").read_bytes())))
    write_text(folder / "results.json", to_json(result._data))
    write_text(folder / "report.html", comparison_page(result._data, result._sections))
    _replace_exhibits(result, folder, earlier)


def _replace_exhibits(result: Result, folder: Path, earlier: set[str]) -> None:
    """Write its tables and figures, and remove the earlier files that it has no more."""
    Result.save(result, folder)
    for name in earlier - _names(result._sections):
        (folder / name).unlink(missing_ok=True)


def _names(sections: list[Section]) -> set[str]:
    return {name for name, _ in file_names(sections)}
