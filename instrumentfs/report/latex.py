"""Tables as LaTeX floats that need only `booktabs`, and shrink to fit if `graphicx` is loaded."""

import re

from ..util.wording import printable
from .items import Table

_COMMANDS = {
    "\\": "textbackslash",
    "^": "textasciicircum",
    "~": "textasciitilde",
    "<": "textless",
    ">": "textgreater",
    "|": "textbar",
    "`": "textasciigrave",
}
_ESCAPES = str.maketrans(
    {character: f"\\{name}{{}}" for character, name in _COMMANDS.items()}
    | {character: f"\\{character}" for character in "&%$#_{}"}
    # After a line break these would be read as its arguments.
    | {"[": "{[}", "*": "{*}"}
    | {"·": r"\textperiodcentered{}", "²": r"\textsuperscript{2}"}
)
# All but ASCII and the accented letters that pdfLaTeX sets with no package.
_BEYOND_PDFLATEX = re.compile(r"[^ -~À-ÏÑ-ÖØ-Ýß-ïñ-öø-ýÿĆćČčĚěŁłŃńŇňŐőŒœŘřŚśŠšŰűŹ-ž]+")
_LINES_A_PAGE = 34
_MOST_WITH_MEANINGS = 4  # columns
_LONG_CELL = 42  # characters: about a line of a wrapped column


def escape(text: str) -> str:
    """Escape text for LaTeX. Under pdfLaTeX, an unsupported character shows as its code point."""

    def either(match: re.Match[str]) -> str:
        numbers = " ".join(f"U+{ord(character):04X}" for character in match[0])
        return rf"\ifdefined\Umathchar{{{match[0]}}}\else{{({numbers})}}\fi{{}}"

    plain = re.sub("-(?=-)", "-{}", printable(text).translate(_ESCAPES))
    return _BEYOND_PDFLATEX.sub(either, plain)


def to_latex(table: Table, prefix: str = "") -> str:
    """A float labelled `tab:NAME`, and further ones for the rows that a page would not hold.

    A `prefix` to the name keeps it apart from the tables of another kind of result.
    """
    if len(table.columns) > _MOST_WITH_MEANINGS:
        table = table.without_explanation()
    rows = table.shown_rows()
    is_long = [any(len(row[n]) > _LONG_CELL for row in rows) for n in range(len(table.columns))]
    alignment = "".join(
        "r" if numeric else r"p{0.6\linewidth}" if long else "l"
        for numeric, long in zip(table.numeric_columns(), is_long, strict=True)
    )
    lines = []
    for page, part in enumerate(_pages(rows)):
        caption = (
            f"{table.heading}, continued." if page else f"{table.heading}. {table.note}".strip()
        )
        label = f"{table.name}-{page + 1}" if page else table.name
        lines += [
            r"\begin{table}",
            r"\centering",
            rf"\caption{{{escape(caption)}}}",
            rf"\label{{tab:{prefix}{label}}}",
            r"\providecommand{\resizebox}[3]{#3}",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{alignment}}}",
            r"\toprule",
            _line(table.columns),
            r"\midrule",
            *map(_line, part),
            r"\bottomrule",
            r"\end{tabular}}",
            r"\end{table}",
        ]
    return "\n".join(lines) + "\n"


def _pages(rows: list[list[str]]) -> list[list[list[str]]]:
    pages: list[list[list[str]]] = [[]]
    used = 0
    for row in rows:
        height = 1 + max(map(len, row)) // _LONG_CELL
        if used and used + height > _LINES_A_PAGE:
            pages.append([])
            used = 0
        pages[-1].append(row)
        used += height
    return pages


def _line(cells: list[str]) -> str:
    return " & ".join(map(_breakable, cells)) + r" \\"


def _breakable(cell: str) -> str:
    """A checksum or a long path may break, where a column would not hold it."""
    pieces = re.split(r"(\S{30})(?=\S{10})", cell)
    return r"\allowbreak{}".join(map(escape, filter(None, pieces)))
