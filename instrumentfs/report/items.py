"""What results are shown as, in any medium: tables, figures and sections of them."""

import base64
import io
import re
import textwrap
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple

from ..evaluation.models.registry import classifier_title
from ..util.wording import printable

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

_STYLE: Any = {
    "text.parse_math": False,  # a label such as $x_^$ is text
    "svg.fonttype": "none",  # so that a browser finds a font for any script
    "svg.hashsalt": "instrumentfs",
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e3e3e3",
    "legend.frameon": False,
}
_DOTS_AN_INCH = {"png": 300, "svg": 130, "pdf": 300}  # an SVG's rasters go into the page
_LETTERS_AN_INCH, _LINE_INCHES = 17, 0.15  # of the line that names a figure's test

NARROW = 3.6  # inches: a figure whose text can be read on a phone
_PHONE_LETTERS, _MOST_STACKED = 42, 12  # across a phone's screen; and columns

# Nothing that would make two runs' files differ.
_METADATA: Any = {"png": {"Software": None}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}


Results = dict[str, Any]

# What random folds are called wherever a test on left-out groups stands beside them.
OPTIMISTIC_TEST = "the flattering test"


class Setup(NamedTuple):
    """Which classifier and split a figure came from. Every caption and export takes its words here.

    `classifier` is "" where each row or column names its own.
    """

    classifier: str
    validation: str
    is_optimistic: bool = False  # random folds, on data whose sources could be left out

    @classmethod
    def of(cls, result: Results) -> "Setup":
        """That of a result with a `validation` and, unless a model gave it, a `classifier`."""
        return cls(classifier_title(result.get("classifier") or ""), result["validation"])

    @property
    def is_random(self) -> bool:
        return re.match(r"(\d+ )?(stratified )?random folds", self.validation) is not None

    @property
    def split(self) -> str:
        return f"{self.validation} ({OPTIMISTIC_TEST})" if self.is_optimistic else self.validation

    def __str__(self) -> str:
        return ", ".join(filter(None, [self.classifier, self.split]))


ALL_ROWS = Setup("", "all of the data, with no test")


class Percent(float):
    """A fraction that is shown as a percentage, and stored as it is."""


class Published(Percent):
    """A percentage that is shown with the digits that its source gives."""


class PValue(float):
    """A p-value."""


class TwoDecimals(float):
    """A number that is shown with two decimals."""


class ThreeDecimals(float):
    """A number that is shown with three decimals."""


class Points(float):
    """A difference of two fractions, shown in signed percentage points."""


class Interval(NamedTuple):
    """Shown in one cell as its ends are, and exported as two columns."""

    low: float
    high: float


Cell = str | int | float | Interval | None


@dataclass
class Table:
    """`name` serves for files and links. `note` says how to read the figures."""

    name: str
    title: str
    columns: list[str]
    rows: list[list[Cell]]
    note: str = ""
    folded: bool = False  # a page shows it on request
    reference_rows: list[int] = field(default_factory=list)  # their positions
    last_column_is_optional: bool = False  # it only explains, so it may go if there is no room
    setup: Setup | None = None

    @property
    def heading(self) -> str:
        """The title, with the classifier and the split if it does not name them."""
        is_named = self.setup is None or self.setup.split in self.title
        return self.title if is_named else f"{self.title}: {self.setup}"

    def add_reference_row(self, row: list[Cell]) -> None:
        """Add a dimmed row for comparison, such as a published figure."""
        self.reference_rows.append(len(self.rows))
        self.rows.append(row)

    def without_explanation(self) -> "Table":
        if not self.last_column_is_optional:
            return self
        rows = [row[:-1] for row in self.rows]
        return replace(self, columns=self.columns[:-1], rows=rows, last_column_is_optional=False)

    def numeric_columns(self) -> list[bool]:
        return [
            not any(isinstance(row[n], str | Interval) for row in self.rows)
            for n in range(len(self.columns))
        ]

    @property
    def is_stacked(self) -> bool:
        """Whether a phone shows each row as a block, since the columns would not fit side by side.

        A wide matrix that is folded away keeps its shape, and scrolls.
        """
        columns = zip(self.columns, *self.shown_rows(), strict=True)
        widths = [max(map(len, " ".join(cells).split()), default=0) + 1.5 for cells in columns]
        return sum(widths) > _PHONE_LETTERS and not (self.folded and len(widths) > _MOST_STACKED)

    def to_frame(self) -> "pd.DataFrame":
        """The cells unrounded, with percentages as fractions and intervals as text."""
        rows = [[show(x) if isinstance(x, Interval) else x for x in row] for row in self.rows]
        return _frame(self.columns, rows)

    def to_export(self) -> "pd.DataFrame":
        """As `to_frame`, with each interval as two numbers, and with the classifier and split."""
        columns: list[tuple[str, list[Cell]]] = []
        for number, name in enumerate(self.columns):
            cells = [row[number] for row in self.rows]
            if any(isinstance(cell, Interval) for cell in cells):
                for end in Interval._fields:
                    columns.append((f"{name}, {end}", [getattr(x, end, None) for x in cells]))
            else:
                columns.append((name, cells))
        if self.setup and self.setup != ALL_ROWS:
            for name, text in {
                "Classifier": self.setup.classifier,
                "Split": self.setup.split,
            }.items():
                if text:
                    unused = f"{name}_" if name in self.columns else name
                    columns.append((unused, [text] * len(self.rows)))
        names, values = zip(*columns, strict=True)
        return _frame(list(names), list(map(list, zip(*values, strict=True))))

    def shown_rows(self) -> list[list[str]]:
        return [[show(cell) for cell in row] for row in self.rows]


def _frame(columns: list[str], rows: list[list[Any]]) -> "pd.DataFrame":
    import pandas as pd

    rows = [[printable(x) if isinstance(x, str) else x for x in row] for row in rows]
    return pd.DataFrame(rows, columns=list(map(printable, columns)), dtype=object).infer_objects()


def or_blank(value: float | None, kind: type[float] = TwoDecimals) -> Cell:
    return None if value is None else kind(value)


def show(cell: Cell) -> str:
    """A cell as people read it."""
    if cell is None:
        return ""
    if isinstance(cell, Interval):
        return " to ".join(show(end).removesuffix("%") for end in cell)
    if isinstance(cell, Published):
        return f"{100 * cell:g}%"
    if isinstance(cell, PValue):
        return "<0.001" if cell < 0.001 else f"{cell:.3f}"
    if isinstance(cell, Percent):
        return f"{cell:.1%}"
    if isinstance(cell, TwoDecimals):
        return f"{round(cell, 2) + 0:.2f}"
    if isinstance(cell, ThreeDecimals):
        return f"{round(cell, 3) + 0:.3f}"
    if isinstance(cell, Points):
        return f"{100 * cell:+.1f}"
    if isinstance(cell, float):
        if abs(cell) >= 1e3 or (cell >= 1 and cell.is_integer()):
            return f"{cell:.0f}"
        return f"{cell:.4f}" if abs(cell) >= 1e-3 or cell == 0 else f"{cell:.2g}"
    return str(cell)


@dataclass
class Plot:
    """`draw` fills an empty figure of `size` inches. A narrow one shares a row with others.

    For a phone, a wider one is drawn again, `NARROW` and `narrow_height` high. One that `is_dense`
    would not fit, and scrolls.
    """

    name: str
    caption: str
    draw: Callable[["Figure"], object]
    size: tuple[float, float] = (6.0, 3.6)
    setup: Setup | None = None  # written above the picture, so that it goes wherever that does
    narrow_height: float | None = None
    is_dense: bool = False
    images: dict[str, bytes] = field(default_factory=dict, init=False, repr=False)
    _figure: Any = field(default=None, init=False, repr=False)

    @property
    def small(self) -> bool:
        return self.size[0] < 5

    @property
    def heading(self) -> str:
        return f"{self.caption} From {self.setup}." if self.setup else self.caption

    @property
    def inches(self) -> tuple[float, float]:
        """The size, with the lines that name the test."""
        return self.size[0], self.size[1] + _LINE_INCHES * len(self._setup_lines())

    def image(self, kind: str) -> bytes:
        """The figure as `svg`, `png` or `pdf`; or as `narrow`, the SVG of `for_phone`."""
        if kind not in self.images and kind == "narrow":
            self.images[kind] = self.for_phone._render("svg") if self.for_phone else b""
        elif kind not in self.images:
            if kind != "png":
                self.image("png")  # its layout serves all three
            self.images[kind] = self._render(kind)
        return self.images[kind]

    @property
    def for_phone(self) -> "Plot | None":
        if self.is_dense or self.size[0] <= NARROW:
            return None
        return replace(self, size=(NARROW, self.narrow_height or self.size[1]))

    def data_address(self, kind: str = "svg") -> str:
        return f"data:image/svg+xml;base64,{base64.b64encode(self.image(kind)).decode()}"

    def _setup_lines(self) -> list[str]:
        if self.setup in (None, ALL_ROWS):
            return []
        width = int(_LETTERS_AN_INCH * self.size[0])
        return textwrap.wrap(printable(self.setup), width, max_lines=3)

    def _drawn(self) -> "Figure":
        from matplotlib.figure import Figure
        from matplotlib.layout_engine import ConstrainedLayoutEngine

        layout = ConstrainedLayoutEngine(rect=(0, 0, 1, self.size[1] / self.inches[1]))
        self.draw(figure := Figure(figsize=self.inches, layout=layout))
        if lines := self._setup_lines():
            figure.text(0.5, 0.995, "\n".join(lines), ha="center", va="top", size=7.5)
        return figure

    def _render(self, kind: str) -> bytes:
        import matplotlib.style

        with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing|constrained_layout not applied")
            if self._figure is None:
                self._figure = self._drawn()
            # Dense plots are rasterised to keep a page small, but stay as vectors in a PDF.
            rasters = self._figure.findobj(lambda artist: kind == "pdf" and artist.get_rasterized())
            for artist in rasters:
                artist.set_rasterized(False)
            options = {"format": kind, "metadata": _METADATA[kind], "dpi": _DOTS_AN_INCH[kind]}
            self._figure.savefig(file := io.BytesIO(), **options)
            self._figure.set_layout_engine("none")
            for artist in rasters:
                artist.set_rasterized(True)
        return file.getvalue()


@dataclass
class Clip:
    """A figure with a sound to play, as base64 MP3."""

    plot: Plot
    mp3: str | None


class Point(NamedTuple):
    """A sound's place on a map, from 0 to 1 across and up, and the side for its name."""

    row: int
    name: str
    short_name: str
    x: float
    y: float
    side: str | None


@dataclass
class SoundMap:
    """A page shows the `points`, each of which plays its sound. Anything else shows the `plot`."""

    plot: Plot
    points: list[Point]
    axes: tuple[str, str]
    aspect: float  # its width over its height


Item = Table | Plot | Clip | SoundMap


@dataclass
class Section:
    name: str
    title: str
    text: list[str] = field(default_factory=list)
    items: list[Item] = field(default_factory=list)
    bullets: list[str] = field(default_factory=list)

    @property
    def tables(self) -> list[Table]:
        return [item for item in self.items if isinstance(item, Table)]

    @property
    def plots(self) -> list[Plot]:
        figures = [item for item in self.items if not isinstance(item, Table)]
        return [item if isinstance(item, Plot) else item.plot for item in figures]

    @property
    def exhibits(self) -> list[Table | Plot]:
        return [*self.tables, *self.plots]

    def with_setup(self, setup: Setup) -> "Section":
        """The section, with this as the setup of whatever has none."""
        for each in self.exhibits:
            each.setup = each.setup or setup
        return self

    def runs(self) -> list[tuple[str, list[Item]]]:
        """Consecutive items of a kind: `table`, `map`, `wide` figures or `small` ones."""
        return [(kind, list(items)) for kind, items in groupby(self.items, _kind)]


class Page(NamedTuple):
    """A report's layout. Its first section stands beside the findings."""

    title: str
    subtitle: str
    findings: list[str]
    sections: list[Section]
    meanings: dict[str, str]  # of the features that it may name


def _kind(item: Item) -> str:
    if isinstance(item, Table | SoundMap):
        return "table" if isinstance(item, Table) else "map"
    return "small" if isinstance(item, Clip) or item.small else "wide"
