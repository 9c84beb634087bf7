"""Tidy label columns, so that one class has one spelling."""

import logging
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable

import pandas as pd

from ..errors import InputError, warn
from ..util.wording import printable, some
from .taxonomy import Instrument, find_family, find_instrument

# What people, R, pandas and spreadsheets write where a value is missing.
MISSING = frozenset(
    "|?|na|n/a|<na>|nan|null|#n/a|#nv|#ref!|#value!|#name?|#div/0!|#num!|#null!".split("|")  # noqa: SIM905
)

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
    pairs = some(f"{other!r} as {best!r}" for other, best in merged.items())
    _log.info("In %r, read %s.", column.name, pairs)
    return _rename(labels, lambda label: merged.get(label, label))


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
            f"letter width: {some(slips)}; if they are one class, respell it"
        )


def apply_taxonomy(labels: pd.DataFrame) -> pd.DataFrame:
    """Respell `family` and `instrument` as the taxonomy does, and derive a missing `family`.

    An instrument that the taxonomy does not know is a family of its own.
    """
    labels = labels.copy()
    if "family" in labels:
        labels["family"] = _rename(as_text(labels["family"]), lambda x: find_family(x) or x)
    if "instrument" not in labels:
        return labels
    written = as_text(labels["instrument"])
    known = {name: found for name in written.unique() if (found := find_instrument(name))}
    families = [each.family for each in known.values()]
    if families.count("string") > 1 and "plucked" not in families:  # "bass" is then a double bass
        basses = [name for name in written.unique() if name.casefold() in ("bass", "basses")]
        known |= dict.fromkeys(basses, Instrument("double_bass", "", ""))
    spelt = _instrument_spellings(known)
    labels["instrument"] = _rename(written, lambda name: spelt.get(name, name))
    unknown = [x for x in written.unique() if x and x not in known and not find_family(x)]
    # Drum classes such as `kick`, `snare` and `shaker` get no family, which would merge the known
    # ones, unless a `label` column keeps them apart.
    is_kit = all(each.is_loose for each in known.values()) and unknown and "label" not in labels
    if "family" not in labels and known and not is_kit:
        if unknown and "label" not in labels:
            warn(f"no family is known for {some(unknown)}, so each is a family of its own")
        derived = _rename(written, lambda x: known[x].family if x in known else find_family(x) or x)
        labels.insert(labels.columns.get_loc("instrument"), "family", derived)
    return labels


def _instrument_spellings(found: dict[str, Instrument]) -> dict[str, str]:
    """`Alto Sax` becomes `saxophone`, unless `Tenor Sax` is a class too."""
    variants = defaultdict(set)
    for instrument in found.values():
        for name in (instrument.name, instrument.name.removeprefix("bass_")):
            variants[name].add(instrument.variant)
    return {
        text: each.variant if len(variants[each.name]) > 1 else each.name
        for text, each in found.items()
    }


def _rename(labels: pd.Series, rename: Callable[[str], str]) -> pd.Series:
    return labels.map({label: rename(label) for label in labels.unique()}).astype(object)
