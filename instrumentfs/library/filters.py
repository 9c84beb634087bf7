"""What `find` and `similar` ask of a sound."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from ..data.taxonomy import find_class, find_instrument
from ..errors import InputError, warn
from ..recognition.answers import VARIANTS
from ..recognition.categories.names import CATEGORIES, VOCAL, find_category
from ..recognition.model import Model
from ..util.keys import NONE_WORDS, compatible_keys, read_bpm, read_key
from ..util.lists import comma_list
from ..util.pitches import named_pitch
from ..util.wording import abridged
from .collection import Entry

Test = Callable[[Entry], bool]

_SAME = "same"  # as the query's
_BPM_SLACK = 0.5


@dataclass(frozen=True)
class Filters:
    """See `find` and `similar` for each. Those that cannot be read are refused at once."""

    classes: Sequence[str] = ()
    bpm: str | float | tuple[float, float] | None = None
    half_double: bool = False
    key: str | Sequence[str] | None = None
    compatible: bool = False
    pitch: str | None = None
    min_length: float | None = None
    max_length: float | None = None
    min_loudness: float | None = None
    max_loudness: float | None = None
    darker: bool = False
    brighter: bool = False

    def __post_init__(self) -> None:
        for option, is_idle in [
            ("--half-double needs --bpm", self.half_double and self.bpm is None),
            ("--compatible needs --key", self.compatible and self.key is None),
            ("give --darker or --brighter, not both", self.darker and self.brighter),
        ]:
            if is_idle:
                raise InputError(option)
        self._tests({"bpm": 120, "key": "C major", "pitch": "C4", "brightness": 0})

    def test(self, query: Entry | None = None) -> Test:
        """Whether a sound passes all but `classes`. Only with a query may a filter be `same`."""
        tests = self._tests(query)
        return lambda entry: all(test(entry) for test in tests)

    def _tests(self, query: Entry | None) -> list[Test]:
        tests = [
            _within("seconds", "length", self.min_length, self.max_length),
            _within("loudness", "loudness", self.min_loudness, self.max_loudness),
        ]
        if query and (self.darker or self.brighter):
            side = 1 if self.brighter else -1
            tests.append(lambda entry: side * (entry["brightness"] - query["brightness"]) > 0)
        if (bpm := _meant("bpm", self.bpm, query)) is not None:
            tests.append(_has_tempo(bpm, (0.5, 1, 2) if self.half_double else (1,)))
        if (key := _meant("key", self.key, query)) is not None:
            tests.append(_has_key(key, self.compatible))
        if (pitch := _meant("pitch", self.pitch, query)) is not None:
            tests.append(_has_pitch(pitch))
        return tests

    def class_names(self, model: Model, labels: Iterable[str]) -> set[str]:
        """The classes in the spellings of the model and of a manifest's `labels`."""
        every = {*model.classes, *model.families, *CATEGORIES, *labels}
        known = {name.casefold() for name in every}
        names = set()
        for name in comma_list(self.classes, {*known, *every}):
            category = None if name in model.classes else find_category(name)
            variant = None if name.casefold() in known else _variant_named(name, model)
            if not (found := category or variant or find_class(name.casefold(), known)):
                listed = abridged(sorted(known - {""}), 60)
                raise InputError(f"no class is called {name!r}; there are {listed}")
            names.add(found)
        return names


def _variant_named(name: str, model: Model) -> str | None:
    """`Open Hi-Hats` is `open hat`, and `pad` is `pad synth`, if the model tells those apart."""
    found = find_instrument(name)
    word = found.before + found.kind + found.after if found else name.casefold().removesuffix("s")
    trait, instrument = VARIANTS.get(word, (None, None))
    is_meant = trait in model.traits and (found is None or found.name == instrument)
    return f"{word} {instrument}" if is_meant else None


def is_among(entry: Entry, classes: set[str]) -> bool:
    """Whether its type, variant, category or family is one of the classes, if there are any."""
    if not classes:
        return True
    names = [entry["category"], entry["type"].casefold(), f"{entry['variant']} {entry['type']}"]
    if not entry["by_category"]:
        names.append(entry["family"].casefold())
    if entry["category"] == VOCAL:
        names.append("voice")
    return not classes.isdisjoint(names)


def _meant(name: str, value: Any, query: Entry | None) -> Any:
    """The value or, for `same`, the query's own."""
    if str(value[0] if isinstance(value, list) and value else value).strip().casefold() != _SAME:
        return value
    if query is None:
        raise InputError(f"--{name} same needs a sound to compare with, so use similar")
    if query[name] is None:
        lacking = {"bpm": "tempo", "key": "key", "pitch": "single pitch"}[name]
        warn(f"{query['path']} has no {lacking}, so --{name} same does not narrow its matches")
    return query[name]


def _within(column: str, option: str, low: float | None, high: float | None) -> Test:
    least, most = -math.inf if low is None else low, math.inf if high is None else high
    if not least <= most:
        raise InputError(f"--min-{option} must not be above --max-{option}")
    return lambda entry: least <= entry[column] <= most


def _ends(value: Any, read: Callable[[str], Any], complaint: str) -> tuple[Any, Any]:
    """The lowest and the highest of one value, a pair, or a range such as `120-130`."""
    is_pair = isinstance(value, tuple | list)
    texts = map(str, value) if is_pair else re.split(r"-|\N{EN DASH}|\.\.|:| to ", str(value))
    ends = [read(text.strip()) for text in texts]
    if len(ends) not in (1, 2) or None in ends:
        raise InputError(f"{complaint}, not {value!r}")
    return min(ends), max(ends)


def _has_tempo(value: Any, speeds: Sequence[float]) -> Test:
    low, high = _ends(value, read_bpm, "--bpm takes a tempo (128) or a range (120-130)")
    low, high = low - _BPM_SLACK, high + _BPM_SLACK
    return lambda entry: any(low <= (entry["bpm"] or 0) * speed < high for speed in speeds)


def _has_key(value: Any, is_compatible: bool) -> Test:
    keys = set[str | None]()
    for text in map(str, comma_list(value) or [value]):
        if not (key := read_key(text)) and text.casefold() not in NONE_WORDS:
            raise InputError(f"--key takes a key (Am, 'F# major', 8A) or none, not {text!r}")
        keys.update(compatible_keys(key) if key and is_compatible else [key])
    return lambda entry: entry["key"] in keys


def _has_pitch(value: str) -> Test:
    complaint = "--pitch takes a note (C4) or a range (C3-C5)"
    low, high = _ends(value, lambda name: named_pitch(name.capitalize()), complaint)
    return lambda entry: bool(entry["pitch"]) and low <= named_pitch(entry["pitch"]) <= high
