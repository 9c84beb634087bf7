"""Precision, recall and F1 of the sets of instruments that were heard."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from ...data.taxonomy import FAMILY_OF, find_family, find_instrument
from ...features.mix.definitions import DRUMS
from ...util.f1 import counted

Entry = dict[str, Any]


def read_names(cell: str) -> list[Entry]:
    """A set such as `cello;violin`, as entries of an answer. A family has no instrument."""
    entries = []
    for name in filter(None, map(str.strip, cell.split(";"))):
        found = find_instrument(name)
        family = found.family if found else find_family(name)
        instrument = DRUMS if family == DRUMS else found.name if found else None if family else name
        entries.append({"instrument": instrument, "family": family or name})
    return entries


def written(entries: Sequence[Entry]) -> str:
    """The inverse of `read_names`."""
    return ";".join(dict.fromkeys(each["instrument"] or each["family"] for each in entries))


def set_scores(
    truth: Sequence[Sequence[Entry]], heard: Sequence[Sequence[Entry]]
) -> dict[str, Any]:
    """Micro scores with `per_instrument`, and the same under `family` with `per_family`.

    Where the truth names only a family, no instrument of that family counts as right or wrong.
    """
    found = {}
    for level in ("instrument", "family"):
        right, there, listed = Counter[str](), Counter[str](), Counter[str]()
        for true, answer in zip(truth, heard, strict=True):
            vague = {each["family"] for each in true if not each[level]}
            names = {each[level] for each in true} - {None}
            given = {
                x[level]
                for x in answer
                if x[level] in names or FAMILY_OF.get(x[level]) not in vague
            } - {None}
            right.update(names & given)
            there.update(names)
            listed.update(given)
        by_name = {x: counted(right[x], there[x], listed[x]) for x in sorted(there | listed)}
        found[level] = counted(right.total(), there.total(), listed.total()) | {
            f"per_{level}": by_name
        }
    return found["instrument"] | {"n": len(truth), "family": found["family"]}
