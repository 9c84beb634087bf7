"""Weka's ARFF: quoted names, nominal, string and date attributes, missing values, sparse rows."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...errors import InputError, warn

_TOKEN = re.compile(r"""'((?:\\.|[^'\\])*)'|"((?:\\.|[^"\\])*)"|(%.*)|([{}]|[^\s,{}%'"]+)|(['"])""")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_ESCAPED = str.maketrans(
    {**{raw: f"\\{code}" for code, raw in _ESCAPES.items()}, "\\": "\\\\", "'": "\\'"}
)
_PLAIN = re.compile(r"[\w.+\-/]+")
_START = re.compile(r"\s*(?:%.*\n\s*)*@relation\s", re.IGNORECASE)
_RECORD = "% instrumentfs: "
_NUMERIC_TYPES = {"numeric", "real", "integer"}


class _Quoted(str):
    """A token that was in quotes, so that it is never a brace or the missing value."""


class _Attribute(NamedTuple):
    name: str
    kind: str  # numeric, nominal, text or unknown
    values: list[str]


def is_arff(text: str) -> bool:
    return _START.match(text) is not None


def arff_record(text: str) -> str:
    """What `format_arff` was given as `record`."""
    return text.partition(f"\n{_RECORD}")[2].partition("\n")[0]


def parse_arff(text: str) -> pd.DataFrame:
    """The table in `text`, indexed by line. Nominal attributes become categorical columns."""
    lines = (
        (n, tokens) for n, line in enumerate(text.split("\n"), 1) if (tokens := _split(line, n))
    )
    attributes: list[_Attribute] = []
    for number, tokens in lines:
        keyword = tokens[0].lower()
        if keyword == "@data":
            break
        if keyword == "@attribute":
            attributes.append(_attribute(tokens[1:], number))
        elif keyword != "@relation":
            raise InputError(f"line {number} should start with @relation, @attribute or @data")
    names = pd.Index([attribute.name for attribute in attributes])
    if names.has_duplicates:
        raise InputError(f"two attributes are called {names[names.duplicated()][0]!r}")
    # An entry that a sparse row leaves out is 0: for a nominal attribute, its first value.
    zeros = [(each.values or ["0" if each.kind == "numeric" else ""])[0] for each in attributes]
    rows = {number: _row(tokens, zeros, number) for number, tokens in lines}
    index = pd.Index(list(rows), name="line")
    cells = np.array(list(rows.values()), dtype=object).reshape(len(rows), len(attributes))
    columns = {each.name: _column(each, cells[:, n], index) for n, each in enumerate(attributes)}
    return pd.DataFrame(columns, index=index)


def format_arff(table: pd.DataFrame, relation: str, record: str = "") -> str:
    """The table as ARFF. Text columns are nominal, which is what Weka's learners take."""
    header = [f"@relation {_quote(relation)}", ""]
    if record:
        header.insert(1, _RECORD + record)
    columns = []
    for name, column in table.items():
        if pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_bool_dtype(column):
            kind = "numeric"
            cells = np.where(column.isna(), "?", column.to_numpy().astype(str))
        else:
            nominal = pd.Categorical(column.mask(column == ""))
            values = [_quote(str(value)) for value in nominal.categories]
            kind = f"{{{','.join(values)}}}" if values else "string"
            cells = np.array([*values, "?"], dtype=object)[nominal.codes]
        header.append(f"@attribute {_quote(str(name))} {kind}")
        columns.append(cells)
    return "\n".join([*header, "", "@data", *map(",".join, zip(*columns, strict=True)), ""])


def _quote(text: str) -> str:
    return text if _PLAIN.fullmatch(text) else f"'{text.translate(_ESCAPED)}'"


def _split(line: str, number: int) -> list[str]:
    tokens = []
    for single, double, comment, bare, stray in _TOKEN.findall(line):
        if stray:
            raise InputError(f"line {number} has a quote that is never closed")
        if not comment:
            tokens.append(bare or _Quoted(re.sub(r"\\(.)", _unescape, single or double)))
    return tokens


def _unescape(match: re.Match[str]) -> str:
    return _ESCAPES.get(match[1], match[1])


def _is(token: str, symbol: str) -> bool:
    return token == symbol and not isinstance(token, _Quoted)


def _attribute(tokens: list[str], number: int) -> _Attribute:
    name, kind, *rest = [*map(str, tokens), "", ""]
    if kind == "{" and _is(tokens[-1], "}"):
        return _Attribute(name, "nominal", list(dict.fromkeys(rest[: len(tokens) - 3])))
    if kind.lower() in _NUMERIC_TYPES:
        return _Attribute(name, "numeric", [])
    if kind.lower() in ("string", "date"):
        return _Attribute(name, "text", [])
    if kind.lower() == "unknown":  # openSMILE's default for the class
        return _Attribute(name, "unknown", [])
    raise InputError(
        f"line {number}: the type of {name!r} must be numeric, string, date or a list in braces"
    )


def _row(tokens: list[str], zeros: list[str], number: int) -> list[str | None]:
    if len(tokens) > 3 and _is(tokens[-3], "{") and _is(tokens[-1], "}"):
        warn("the ARFF file's row weights are not used")
        tokens = tokens[:-3]
    if _is(tokens[0], "{"):
        positions, values, tokens = tokens[1:-1:2], tokens[2:-1:2], list(zeros)
        known = all(each.isdecimal() and int(each) < len(zeros) for each in positions)
        if not known or len(positions) != len(values):
            raise InputError(f"line {number} is not a list of attribute numbers and values")
        for position, value in zip(positions, values, strict=True):
            tokens[int(position)] = value
    if len(tokens) != len(zeros):
        raise InputError(f"line {number} has {len(tokens)} values for {len(zeros)} attributes")
    return [None if _is(token, "?") else str(token) for token in tokens]


def _column(attribute: _Attribute, cells: np.ndarray, lines: pd.Index) -> pd.Series:
    text = pd.Series(cells, lines, dtype=object)
    if attribute.kind == "text":
        return text
    if attribute.kind == "unknown":
        numbers = pd.to_numeric(text, errors="coerce")
        return numbers if numbers.count() == text.count() else text
    if attribute.kind == "nominal":
        wrong, rule = ~text.isin(attribute.values), "one of its declared values"
    else:
        wrong, rule = pd.to_numeric(text, errors="coerce").isna(), "a number"
    if len(bad := text[wrong & text.notna()]):
        raise InputError(
            f"line {bad.index[0]}: {bad.iloc[0]!r} in {attribute.name!r} is not {rule}"
        )
    return text.astype(pd.CategoricalDtype(attribute.values) if attribute.values else np.float64)
