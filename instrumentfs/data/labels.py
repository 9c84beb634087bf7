"""Label columns in the taxonomy's spelling, so that one instrument has one name."""

from collections import defaultdict
from collections.abc import Callable

import pandas as pd

from ..errors import warn
from ..util.cells import as_text
from ..util.wording import abridged
from .label_sets import holds_sets
from .taxonomy import Instrument, find_family, find_instrument


def apply_taxonomy(labels: pd.DataFrame) -> pd.DataFrame:
    """Respell `family` and `instrument` as the taxonomy does, and derive a missing `family`.

    An instrument that the taxonomy does not know is a family of its own.
    """
    labels = labels.copy()
    if "family" in labels:
        labels["family"] = _rename(as_text(labels["family"]), lambda x: find_family(x) or x)
    if "instrument" not in labels or holds_sets(labels["instrument"]):
        return labels
    written = as_text(labels["instrument"])
    known = {name: found for name in written.unique() if (found := find_instrument(name))}
    families = [each.family for each in known.values()]
    if families.count("string") > 1 and "plucked" not in families:  # "bass" is then a double bass
        basses = [name for name in written.unique() if name.casefold() in ("bass", "basses")]
        known |= dict.fromkeys(basses, Instrument("double_bass", "", ""))
    spellings = _instrument_spellings(known)
    labels["instrument"] = _rename(written, lambda name: spellings.get(name, name))
    unknown = [x for x in written.unique() if x and x not in known and not find_family(x)]
    # Classes such as `kick`, `snare` and `perc`, or `rhodes`, `wurlitzer` and `clav`, get no
    # family, which would merge the known ones, unless a `label` column keeps them apart.
    is_kit = unknown and "label" not in labels and all(x.is_loose or x.kind for x in known.values())
    if "family" not in labels and known and not is_kit:
        if unknown and "label" not in labels:
            warn(f"no family is known for {abridged(unknown)}, so each is a family of its own")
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
