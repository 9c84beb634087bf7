"""The order of classes: as the user declared it, by loudness, by number, or else by alphabet."""

import math
import re
from collections.abc import Iterable, Sequence

from .taxonomy import usual_spelling

# From soft to loud. The words of one step mean the same.
_DYNAMICS = (
    "pppp",
    "ppp pianississimo",
    "pp pianissimo verysoft veryquiet",
    "p piano soft quiet",
    "mp mezzopiano",
    "medium",
    "mf mezzoforte",
    "f forte loud hard",
    "ff fortissimo veryloud",
    "fff fortississimo",
    "ffff",
)
_STEPS = {word: step for step, words in enumerate(_DYNAMICS) for word in words.split()}
_NAME_OF_DYNAMICS = re.compile(r"(?i)dynamics?|velocity")
_NUMBER = re.compile(r"(\D*[^\d+-][-+]?|)([+-]?\d+(?:\.\d+)?)")


def in_order(classes: Iterable[str], declared: Sequence[str] = ()) -> list[str]:
    """The classes in the order in which they are shown."""
    names = sorted(classes)
    places = _places(names, declared) or _numbers(names)
    if not places and 2 * len(known := [x for x in names if _key(x) in _STEPS]) > len(names):
        places = _places(known, ())  # an accent, such as sfz, comes after the dynamics
    return sorted(names, key=lambda name: places.get(name, math.inf))


def is_ordinal(classes: Iterable[str], declared: Sequence[str], column: str) -> bool:
    """Whether the order means something. Numbers may be mere codes, unless they are dynamics."""
    names = list(classes)
    return bool(
        _places(names, declared) or (_NAME_OF_DYNAMICS.fullmatch(column) and _numbers(names))
    )


def _places(names: list[str], declared: Sequence[str]) -> dict[str, float]:
    if set(names) <= set(declared):
        return {name: place for place, name in enumerate(declared)}
    # Labels may have been respelt since their order was declared.
    for steps in ({_key(usual_spelling(name)): n for n, name in enumerate(declared)}, _STEPS):
        if all(_key(name) in steps for name in names):
            return {name: steps[_key(name)] for name in names}
    return {}


def _numbers(names: list[str]) -> dict[str, float]:
    """Of names that are numbers, perhaps all after the same word, as in vl1 and vl10."""
    found = [match for name in names if (match := _NUMBER.fullmatch(name))]
    is_all = len(found) == len(names) and len({each[1] for each in found}) == 1
    return {each[0]: float(each[2]) for each in found} if is_all else {}


def _key(name: str) -> str:
    return re.sub(r"[\s_-]", "", name).casefold()
