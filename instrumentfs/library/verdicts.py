"""What a sound is filed as: what a manifest says of it, or else the model."""

from typing import Any, NamedTuple

from ..datasets.taxonomy import find_family, find_instrument
from ..recognition.answers import Answer
from ..recognition.categories.names import (
    HIT,
    LOOP,
    NOTE,
    OF_INSTRUMENTS,
    OF_THEIR_OWN,
    PHRASE,
    VOCAL,
    find_category,
)
from ..recognition.descriptions import Heard
from ..recognition.model import Model

Verdict = dict[str, Any]

_NOTES_IN_A_PHRASE = 3


class Given(NamedTuple):
    """A manifest's cells for one sound, with "" where it has none."""

    label: str
    category: str
    guess: str  # a label that is repeated here has not been checked
    is_prediction: bool  # so a label that nobody has changed is still in doubt


def verdict_of(given: Given, answer: Answer, heard: Heard, model: Model) -> Verdict:
    """A `label`, `family`, `category` and `bpm`. With `by_category`, the category leads.

    `doubtful` is about whichever leads.
    """
    instrument, category = stated(given, answer, model)
    label = instrument or answer["label"]
    family = answer.get("family", "") if label == answer["label"] else family_of(label, model)
    is_category_stated = bool(instrument or category)
    if instrument and not category and model.categoriser:
        category = _category_of_instrument(family, answer["category"], heard)
    category = category or answer["category"]
    if by_category := category in OF_THEIR_OWN and model.categoriser is not None:
        is_unsure = answer["category_uncertain"] and category == answer["category"]
        is_stated = is_category_stated
    else:
        is_unsure, is_stated = answer["uncertain"] and label == answer["label"], bool(instrument)
    is_guess = bool(given.label) and given.label == given.guess
    return {
        "label": label,
        "family": family,
        "doubtful": is_guess or (is_unsure and (given.is_prediction or not is_stated)),
        "category": category,
        "by_category": by_category,
        "bpm": heard.bpm if category == LOOP else None,
    }


def stated(given: Given, answer: Answer, model: Model) -> tuple[str, str | None]:
    """The instrument and the category that a manifest states. A loop's instrument does not count.

    Among predictions, a corrected label outweighs a category that nobody has changed.
    """
    if not model.categoriser:
        return given.label, None
    if category := find_category(given.label):
        return "", category
    category = find_category(given.category)
    if given.is_prediction and category == answer["category"] and given.label != answer["label"]:
        category = None
    return "" if category in OF_THEIR_OWN else given.label, category


def _category_of_instrument(family: str, heard_as: str, heard: Heard) -> str:
    """A sound that a manifest names as an instrument is no loop, whatever the model thinks."""
    if family == "voice":
        return VOCAL
    if heard_as in OF_INSTRUMENTS:
        return heard_as
    if len(heard.notes) >= _NOTES_IN_A_PHRASE:
        return PHRASE
    return HIT if family == "drums" else NOTE


def leading_name(verdict: Verdict) -> str:
    """What a sound is shown as: `loop`, say, or `oboe`."""
    return verdict["category" if verdict["by_category"] else "label"]


def family_of(label: str, model: Model) -> str:
    """The family of a class that a user has named, or "" if neither model nor taxonomy knows it."""
    if label in model.classes:
        return model.taxa[model.classes.index(label)].get("family", "")
    instrument = find_instrument(label)
    return instrument.family if instrument else find_family(label) or ""
