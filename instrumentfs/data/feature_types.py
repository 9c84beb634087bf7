"""Make each feature column numeric or nominal, and report the cells that fit neither."""

import re

import numpy as np
import pandas as pd

from ..errors import InputError, warn
from ..features.catalogue import FEATURES
from ..util.wording import some
from .labels import MISSING, as_text, tidy_labels

# One number as NumPy, PyTorch or a tuple prints it: [1.5], np.float32(1.5), tensor([1.5]), (1.5,).
_WRAPPED_NUMBER = re.compile(
    r"^(?!\([\d.]+\)$)"  # but in accounts, (1.5) is negative
    r"(?:[\w.]*[\[(']\s*)+([-+]?(?:[\d.]+(?:[eE][-+]?\d+)?|nan|inf))"
    r"(?:[\])',\s]|dtype=[\w.]+)+$"
)
_VECTOR = re.compile(r"[\w.]*[\[(]+\s*[-+]?[\d.]+(?:[eE][-+]?\d+)?[,\s]+[-+.\d].*")
_LIKE_A_NUMBER = re.compile(r"\W{0,2}\d")
# 12.5%, 3.1 dB, 1.234,5, 1'234 or a typographic minus: a quantity that cannot be parsed safely.
_FORMATTED_NUMBER = re.compile(
    r"[-+$€£\N{MINUS SIGN}]?\s?\d[\d\s.,]*"
    r"(?:[.,]\d+\s?[^\d\s]{0,3}|\s?%|\s[A-Za-z]{1,3}|k?Hz|dB|ms)|\([\d.,]+\)"
    r"|[-+]?\d{1,3}(?:[\s'\N{RIGHT SINGLE QUOTATION MARK}]\d{3})+(?:[.,]\d+)?"
)
_FEW_VALUES = 10
_RARE = 0.1
_SAMPLED_ROWS = 200


def typed_features(table: pd.DataFrame) -> pd.DataFrame:
    """Floats and categorical columns. The catalogue's features are float32, as extracted."""
    typed = table.copy(deep=False)
    typed.attrs = {}  # pandas would copy them for every column
    is_plain = np.array([isinstance(t, np.dtype) and t.kind in "fiu" for t in table.dtypes], bool)
    if not is_plain.all():
        others = {name: _typed(column) for name, column in typed.loc[:, ~is_plain].items()}
        parts = [typed.loc[:, is_plain], pd.DataFrame(others, typed.index)]
        typed = pd.concat(parts, axis=1)[table.columns]
    numeric = typed.select_dtypes("number")
    if extracted := [name for name in numeric if name in FEATURES]:
        with np.errstate(over="ignore"):
            typed = typed.astype(dict.fromkeys(extracted, np.float32))
        numeric = typed[numeric.columns]
    rows, columns = np.nonzero(np.isinf(numeric.to_numpy(np.float64)))
    if len(rows):
        place = name_rows(table.index[rows[:1]])
        raise InputError(f"{numeric.columns[columns[0]]!r} is infinite in {place}")
    return typed


def as_numbers(column: pd.Series) -> pd.Series:
    """The cells as floats, with NaN for each that is not one number."""
    if pd.api.types.is_numeric_dtype(column):
        return column.astype(np.float64)
    text = _as_text(column).str.replace(_WRAPPED_NUMBER, r"\1", regex=True)
    return pd.to_numeric(text, errors="coerce").astype(np.float64)


def holds_quantities(column: pd.Series) -> bool:
    """Whether most cells are numbers, however they are written."""
    text = _as_text(column.iloc[:_SAMPLED_ROWS])
    patterns = (_WRAPPED_NUMBER, _VECTOR, _FORMATTED_NUMBER)
    formatted = [any(each.fullmatch(cell) for each in patterns) for cell in text]
    return bool(
        2 * (pd.to_numeric(text, errors="coerce").notna() | np.array(formatted, bool)).sum()
        > len(text)
    )


def finite_values(features: pd.DataFrame) -> np.ndarray:
    """The cells as float32. None may be empty."""
    values = features.to_numpy(np.float32)
    rows, columns = np.nonzero(~np.isfinite(values))
    if len(rows):
        place = name_rows(features.index[rows[:1]])
        raise InputError(f"{features.columns[columns[0]]!r} is empty in {place}; extract it again")
    return values


def name_rows(index: pd.Index) -> str:
    """Rows as the user counts them: "row 7, 12", or "line 30" in an ARFF file."""
    return f"{index.name or 'row'} {some(index)}"


def _as_text(column: pd.Series) -> pd.Series:
    """`as_text`, also of cells that are arrays or lists."""
    if column.dtype == object:
        column = column.map(lambda x: str(x) if isinstance(x, np.ndarray | list) else x)
    return as_text(column)


def _typed(column: pd.Series) -> pd.Series:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return _nominal(column)
    numbers = as_numbers(column)
    if pd.api.types.is_numeric_dtype(column):
        return numbers
    text = _as_text(column)
    text = text.mask(text.str.casefold().str.strip("[]()").isin(MISSING))
    words = text[numbers.isna() & text.notna()]
    if words.empty:
        return numbers
    for pattern, advice in (
        (_VECTOR, "give each number a column of its own"),
        (_FORMATTED_NUMBER, "save it as plain numbers, without units or thousands marks"),
    ):
        if 2 * sum(bool(pattern.fullmatch(word)) for word in words) > text.count():
            raise InputError(
                f"column {column.name!r} has {words.iloc[0][:40]!r} in "
                f"{name_rows(words.index[:1])}; {advice}, or leave it out with --ignore"
            )
    if column.name in FEATURES or _is_meant_numeric(numbers.dropna(), len(words)):
        raise InputError(
            f"column {column.name!r} holds numbers, but {name_rows(words.index)} has "
            f"{some(map(repr, words.unique()), 3)}; correct or empty the cell, or leave the "
            "column out with --ignore"
        )
    return _nominal(tidy_labels(text).mask(text.isna()).astype("category"), is_declared=False)


def _nominal(column: pd.Series, is_declared: bool = True) -> pd.Series:
    """The column, with a warning if its levels look like numbers that were not meant as codes."""
    levels = [str(level) for level in column.cat.categories]
    numbers = sum(_LIKE_A_NUMBER.match(level) is not None for level in levels)
    if 2 * numbers > len(levels) > _FEW_VALUES * is_declared:
        warn(
            f"column {column.name!r} ({some(levels, 3)}) is read as nominal, so the size of its "
            "numbers is not used; if they are quantities, save them as plain numbers"
        )
    return column


def _is_meant_numeric(numbers: pd.Series, words: int) -> bool:
    """Whether the words are typos among numbers, rather than levels as in `2, 4, more`."""
    are_codes = numbers.nunique() <= _FEW_VALUES and (numbers % 1 == 0).all()
    if are_codes:
        return words < len(numbers) and words <= max(1, _RARE * len(numbers))
    return len(numbers) > words or (numbers.nunique() > _FEW_VALUES and (numbers % 1).any())
