"""What the Python API returns: plain data that displays as tables and plots."""

import copy
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..util.output import PathLike, write_outputs
from .files import exhibit_files, fragment
from .items import Section, Table

if TYPE_CHECKING:
    import pandas as pd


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
        files = exhibit_files(self._sections, f"{self._sections[0].name}_")
        write_outputs(Path(folder).expanduser(), files, kind)

    def __repr__(self) -> str:
        import pandas as pd

        tables = self._main_tables
        frames = [pd.DataFrame(table.shown_rows(), columns=table.columns) for table in tables]
        texts = [frame.to_string(index=False) for frame in frames]
        return "\n\n".join(
            f"{table.heading}\n{text}" for table, text in zip(tables, texts, strict=True)
        )

    def _repr_html_(self) -> str:
        return fragment(self._sections, [])

    @property
    def _main_tables(self) -> list[Table]:
        """Those that are printed."""
        return [table for part in self._sections for table in part.tables if not table.folded]

    @cached_property
    def _sections(self) -> list[Section]:
        return self._layout(self._data)


class Evaluation(Result):
    """A `Result` whose `predictions` hold each tested row's label and out-of-fold prediction."""

    predictions: "pd.DataFrame"
