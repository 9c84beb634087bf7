"""Tables in a terminal."""

import sys

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from ..util.wording import printable
from .items import Table

_UNLIMITED_WIDTH, _MOST_DRAWN = 400, 200


def print_table(table: Table) -> None:
    """Print to standard output. No cell is read as markup, cut short or, in a pipe, wrapped."""
    table = table.without_explanation()
    console = Console(width=None if sys.stdout.isatty() else _UNLIMITED_WIDTH, highlight=False)
    console.print(_text(table.heading), style="bold")
    if len(table.rows) > _MOST_DRAWN:
        print(*_plain_lines(table), sep="\n")
    else:
        console.print(_drawn(table))
    if table.note:
        console.print(_text(table.note), style="dim")
    console.print()


def _plain_lines(table: Table) -> list[str]:
    """As rich would print it in a pipe, but a hundred times sooner."""
    columns = []
    for cells, numeric in zip(
        zip(table.columns, *table.shown_rows(), strict=True), table.numeric_columns(), strict=True
    ):
        texts = list(map(printable, cells))
        width = max(sizes := [len(x) if x.isascii() else cell_len(x) for x in texts])
        fill = str.rjust if numeric else str.ljust
        columns.append([fill(x, width + len(x) - n) for x, n in zip(texts, sizes, strict=True)])
    heading, *rows = map("  ".join, zip(*columns, strict=True))
    return [heading, ("─" if sys.stdout.encoding == "utf-8" else "-") * len(heading), *rows]


def _drawn(table: Table) -> RichTable:
    drawn = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for name, numeric in zip(table.columns, table.numeric_columns(), strict=True):
        drawn.add_column(_text(name), justify="right" if numeric else "left", overflow="fold")
    for number, row in enumerate(table.shown_rows()):
        drawn.add_row(*map(_text, row), style="dim" if number in table.reference_rows else "")
    return drawn


def _text(text: str) -> Text:
    return Text(printable(text))
