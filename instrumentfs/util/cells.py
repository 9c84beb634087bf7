"""What the cells of a column mean: numbers, nominal levels or missing values.

The public functions and the selectors both read their tables by these rules.
"""

import logging
import re
import unicodedata
from collections import defaultdict
from contextlib import suppress

import numpy as np
import pandas as pd

from ..errors import InputError, warn
from .wording import abridged, printable

# What people, R, pandas and spreadsheets write where a value is missing.
MISSING = frozenset(
    "|?|na|n/a|<na>|nan|null|#n/a|#nv|#ref!|#value!|#name?|#div/0!|#num!|#null!".split("|")  # noqa: SIM905
)
NAME_OF_CODES = re.compile(r"(?i)(?:^|[\W_])(?:label|class|family|instrument|category|id|code)$")

# One number as NumPy, PyTorch or a tuple prints it: [1.5], np.float32(1.5), tensor([1.5]), (1.5,).
_WRAPPED_NUMBER = re.compile(
    r"^(?!\([\d.]+\)$)"  # but in accounts, (1.5) is negative
    r"(?:[\w.]*[\[('\"]\s*)+([-+]?(?:[\d.]+(?:[eE][-+]?\d+)?|nan|inf))"
    r"(?:[\])'\",\s]|dtype=[\w.]+)+$"
)
_VECTOR = re.compile(r"[\w.]*[\[(]+\s*[-+]?[\d.]+(?:[eE][-+]?\d+)?[,\s]+[-+.\d].*")
_LIKE_A_NUMBER = re.compile(r"\W{0,2}\d")
# 12.5%, 3.1 dB, 1.234,5, 1'234 or a typographic minus: a quantity that cannot be parsed safely.
_FORMATTED_NUMBER = re.compile(
    r"[-+$€£\N{MINUS SIGN}]?\s?\d[\d\s.,]*"
    r"(?:[.,]\d+\s?[^\d\s]{0,3}|\s?%|\s[A-Za-z]{1,3}|k?Hz|dB|ms)|\([\d.,]+\)"
    r"|[-+]?\d{1,3}(?:[\s'\N{RIGHT SINGLE QUOTATION MARK}]\d{3})+(?:[.,]\d+)?"
)
_MOST_NUMBERED_CLASSES = 20
_FEWEST_EXAMPLES = 3
_FEW_VALUES = 10
_RARE = 0.1
_SAMPLED_ROWS = 200

_log = logging.getLogger(__name__)


def as_text(column: pd.Series) -> pd.Series:
    """Each value as text without stray spaces or control characters, with "" for a missing one."""
    try:
        codes, values = pd.factorize(column)
    except TypeError as error:
        raise InputError(f"the cells of {column.name!r} must be numbers or text") from error
    texts = pd.Index([*map(_text, values), ""], dtype=object)
    return pd.Series(texts[codes], index=column.index, name=column.name, dtype=object)


def _text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return printable(unicodedata.normalize("NFC", " ".join(str(value).split())))


def is_missing(labels: pd.Series) -> pd.Series:
    """Which labels are marks of a missing one. Among codes such as `EU`, `NA` is a code."""
    names = set(labels.unique())
    marks = {name for name in names if name.casefold() in MISSING}
    if all(len(name) == 2 and name.isalpha() and name.isupper() for name in names - marks):
        marks.discard("NA")
    return labels.isin(marks)


def spelling_key(label: str) -> str:
    """What two spellings of a label share. Single letters keep their case: `M` is not `m`."""
    return label.casefold() if len(label) > 1 else label


def tidy_labels(column: pd.Series) -> pd.Series:
    """`as_text`, with labels that differ only in letter case given their commonest spelling."""
    labels = as_text(column)
    if isinstance(column.dtype, pd.CategoricalDtype):  # its classes were declared
        return labels
    spellings = defaultdict(list)
    for label, _ in sorted(labels.value_counts().items(), key=lambda item: (-item[1], item[0])):
        spellings[spelling_key(label)].append(label)
    _warn_of_near_spellings(labels)
    merged = {other: best for best, *others in spellings.values() for other in others}
    if not merged:
        return labels
    pairs = abridged(f"{other!r} as {best!r}" for other, best in merged.items())
    _log.info("In %r, read %s.", column.name, pairs)
    return labels.map({label: merged.get(label, label) for label in labels.unique()}).astype(object)


def _warn_of_near_spellings(labels: pd.Series) -> None:
    """A class of one row may be a slip of the hand, but it may also be meant, so it is kept."""
    sizes = labels.value_counts()
    keys = {
        label: re.sub(r"[^\w#+]|_", "", unicodedata.normalize("NFKC", label).casefold())
        for label in sizes.index
    }
    commonest = {key: label for label, key in reversed(keys.items())}
    slips = [
        f"{label!r} and {commonest[key]!r}"
        for label, key in keys.items()
        if sizes[label] == 1 < sizes[commonest[key]]
        and label.casefold() != commonest[key].casefold()
        and any(map(str.isalpha, key))
    ]
    if slips:
        warn(
            f"in {labels.name!r}, a class of one row differs from another only by punctuation or "
            f"letter width: {abridged(slips)}; if they are one class, respell it"
        )


def as_numbers(column: pd.Series) -> pd.Series:
    """The cells as floats, with NaN for each that is not one number."""
    if pd.api.types.is_numeric_dtype(column):
        return column.astype(np.float64)
    if pd.api.types.is_string_dtype(column.dtype):
        with suppress(ValueError, TypeError):  # far quicker, if every cell is a plain number
            return pd.to_numeric(column).astype(np.float64)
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


def is_measured(target: pd.Series) -> bool:
    """Whether a target holds quantities, so that its values make no sense as classes.

    Whole numbers under a name such as `class` or `speaker_id` are codes, however many.
    """
    if isinstance(target.dtype, pd.CategoricalDtype) or pd.api.types.is_bool_dtype(target):
        return False
    numbers = as_numbers(target).dropna().to_numpy()
    is_code = NAME_OF_CODES.search(str(target.name)) and (numbers % 1 == 0).all()
    if 2 * len(numbers) <= len(target) or (is_code and 2 * len(set(numbers)) <= len(numbers)):
        return False
    return is_measurement(numbers)


def is_measurement(values: np.ndarray) -> bool:
    """Whether these values are quantities, which would make no sense as classes.

    Up to 20 distinct numbers are classes, unless they are fractions that seldom repeat. More are
    classes only if they are whole, each has several rows, and they either count up from 0 or 1
    without a gap or are about equally common.
    """
    if values.dtype.kind not in "iuf":
        return False
    levels, sizes = np.unique(values[np.isfinite(values)], return_counts=True)
    is_whole = bool((levels % 1 == 0).all())
    if len(levels) <= _MOST_NUMBERED_CLASSES:
        return not is_whole and 2 * len(levels) > int(sizes.sum())
    if not is_whole or sizes.min() < _FEWEST_EXAMPLES:
        return True
    count_up = levels[0] in (0, 1) and levels[-1] - levels[0] == len(levels) - 1
    return not (count_up or sizes.max() <= 2 * sizes.min())


def name_rows(index: pd.Index) -> str:
    """Rows as the user counts them: "row 7, 12", or "line 30" in an ARFF file."""
    return f"{index.name or 'row'} {abridged(index)}"


def _as_text(column: pd.Series) -> pd.Series:
    """`as_text`, also of cells that are arrays, lists or dictionaries."""
    if column.dtype == object:
        column = column.map(lambda x: str(x) if isinstance(x, np.ndarray | list | dict) else x)
    return as_text(column)


def typed_column(column: pd.Series, must_be_numeric: bool = False) -> pd.Series:
    """A feature as floats, or as a categorical if it is nominal. A date is counted in seconds.

    Raises
    ------
    InputError
        If it is meant as numbers, but some cell is a word, a vector or a number with a unit.
    """
    if isinstance(column.dtype, pd.CategoricalDtype):
        return _nominal(column, most_codes=_FEW_VALUES)
    if column.dtype.kind == "c":
        raise InputError(f"Complex data not supported, as in column {column.name!r}")
    if column.dtype.kind == "M":  # from one zero, so that two tables agree
        column = column - pd.Timestamp(0, tz=column.dt.tz)
    if column.dtype.kind == "m":
        return column.dt.total_seconds()
    numbers = as_numbers(column)
    if numbers.count() == column.count():
        return numbers
    text = _as_text(column)
    marks = [cell for cell in text.unique() if cell.casefold().strip("[]()") in MISSING]
    text = text.mask(text.isin(marks))
    words = text[numbers.isna() & text.notna()]
    if words.empty:
        return numbers
    # scikit-learn asks that whatever takes text should take a dictionary too.
    if not any(isinstance(cell, dict) for cell in column):
        _refuse_spoilt_numbers(words, numbers.dropna(), must_be_numeric)
    return _nominal(tidy_labels(text).mask(text.isna()).astype("category"), most_codes=0)


def _refuse_spoilt_numbers(words: pd.Series, numbers: pd.Series, must_be_numeric: bool) -> None:
    counts, way_round = (
        words.value_counts(),
        "or leave the column out (in a command, with --ignore)",
    )
    for pattern, advice in (
        (_VECTOR, "give each number a column of its own"),
        (_FORMATTED_NUMBER, "save it as plain numbers, without units or thousands marks"),
    ):
        matches = sum(n for word, n in counts.items() if pattern.fullmatch(word))
        if 2 * matches > len(words) + len(numbers):
            raise InputError(
                f"column {words.name!r} has {words.iloc[0][:40]!r} in "
                f"{name_rows(words.index[:1])}; {advice}, {way_round}"
            )
    if must_be_numeric or _is_meant_numeric(numbers, len(words)):
        raise InputError(
            f"column {words.name!r} holds numbers, but {name_rows(words.index)} has "
            f"{abridged(map(repr, words.unique()), 3)}; correct or empty the cell, {way_round}"
        )


def _nominal(column: pd.Series, most_codes: int) -> pd.Series:
    """The column, with a warning if it has more than `most_codes` levels, mostly like numbers."""
    levels = [str(level) for level in column.cat.categories]
    numbers = sum(_LIKE_A_NUMBER.match(level) is not None for level in levels)
    if 2 * numbers > len(levels) > most_codes:
        warn(
            f"column {column.name!r} ({abridged(levels, 3)}) is read as nominal, so the size of "
            "its numbers is not used; if they are quantities, save them as plain numbers"
        )
    return column


def _is_meant_numeric(numbers: pd.Series, words: int) -> bool:
    """Whether the words are typos among numbers, rather than levels as in `2, 4, more`."""
    are_codes = numbers.nunique() <= _FEW_VALUES and (numbers % 1 == 0).all()
    if are_codes:
        return words < len(numbers) and words <= max(1, _RARE * len(numbers))
    return len(numbers) > words or (numbers.nunique() > _FEW_VALUES and (numbers % 1).any())
