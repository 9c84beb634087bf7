"""Tables in a terminal."""

import sys

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from ..util.wording import printable
from .items import Table

_UNLIMITED_WIDTH = 400


def print_table(table: Table) -> None:
    """Print to standard output. No cell is read as markup, cut short or, in a pipe, wrapped."""
    table = table.without_explanation()
    console = Console(width=None if sys.stdout.isatty() else _UNLIMITED_WIDTH, highlight=False)
    drawn = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for name, numeric in zip(table.columns, table.numeric_columns(), strict=True):
        drawn.add_column(_text(name), justify="right" if numeric else "left", overflow="fold")
    for number, row in enumerate(table.shown_rows()):
        drawn.add_row(*map(_text, row), style="dim" if number in table.reference_rows else "")
    console.print(_text(table.heading), style="bold")
    console.print(drawn)
    if table.note:
        console.print(_text(table.note), style="dim")
    console.print()


def _text(text: str) -> Text:
    return Text(printable(text))
