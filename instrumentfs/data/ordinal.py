"""The order of classes: as the user declared it, by loudness, by number, or else by alphabet."""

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
_NUMBER = re.compile(r"[+-]?\d+(?:\.\d+)?")


def in_order(classes: Iterable[str], declared: Sequence[str] = ()) -> list[str]:
    """The classes in the order in which they are shown."""
    names = sorted(classes)
    places = _places(names, declared) or _numbers(names)
    return sorted(names, key=places.__getitem__) if places else names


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
    return {name: float(name) for name in names} if all(map(_NUMBER.fullmatch, names)) else {}


def _key(name: str) -> str:
    return re.sub(r"[\s_-]", "", name).casefold()
