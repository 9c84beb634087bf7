"""What a sound is filed as: what a manifest says of it, or else the model."""

from typing import Any, NamedTuple

from ..data.taxonomy import find_family, find_instrument
from ..recognition.analysis import NOTES_IN_A_PHRASE, Analysis
from ..recognition.answers import Answer
from ..recognition.categories.names import (
    CHORD,
    HIT,
    INSTRUMENT_CATEGORIES,
    LOOP,
    NOTE,
    OTHER_CATEGORIES,
    PHRASE,
    VOCAL,
    find_category,
)
from ..recognition.model import NO_CLASS, Model

Verdict = dict[str, Any]

# The model behind an earlier page lacked these classes, and gave such sounds the names of others.
LATER_CLASSES = ("shaker", "tambourine", "rim", "cowbell", "electric_piano", "banjo")


class Given(NamedTuple):
    """A manifest's cells for one sound, with "" where it has none."""

    label: str
    category: str
    guess: str | None  # a label that is repeated here has not been checked; None with no column
    is_prediction: bool  # so a label that nobody has changed is still in doubt
    is_corrected: bool  # among predictions
    first_category: str  # among predictions, where they record it
    bpm: float | None  # None where it has none, and 0 for a sound that is said to have no tempo
    key: str | None  # likewise, with ""

    @property
    def is_unmarked(self) -> bool:
        """From an earlier page's file of all labels, which marks only its doubtful answers."""
        return self.guess is not None and not self.is_prediction

    @property
    def says_any(self) -> bool:
        return bool(self.label or self.category) or (self.bpm, self.key) != (None, None)


def verdict_of(given: Given, answer: Answer, analysis: Analysis, model: Model) -> Verdict:
    """A `type`, `label`, `family`, `category`, `bpm` and `key`.

    With `by_category` the type is the category, and otherwise the label. `doubtful` is about that.
    """
    instrument, category = stated(given, answer, model)
    label = instrument or answer["label"]
    family = answer.get("family", "") if label == answer["label"] else family_of(label, model)
    is_category_stated, filed = bool(instrument or category), category or answer["category"]
    # A sound of no class keeps the category that it had.
    if instrument.casefold() not in ("", *NO_CLASS) and not category and model.categoriser:
        filed = _category_of_instrument(family, answer["category"], analysis)
        # It is filed under its label, but any instrument can play a loop or a chord.
        if says_category(given, answer):
            category = find_category(given.category)
        elif answer["category"] == LOOP or (answer["category"] == CHORD and answer["key"]):
            category = answer["category"]
    category = category or filed
    if by_category := category == filed in OTHER_CATEGORIES and model.categoriser is not None:
        is_unsure = answer["category_uncertain"] and category == answer["category"]
        is_stated = is_category_stated
    else:
        is_unsure, is_stated = answer["uncertain"] and label == answer["label"], bool(instrument)
    is_guess = bool(given.label) and given.label == given.guess
    is_stated &= given.is_corrected or not given.is_prediction
    # A table of predictions repeats the measured tempo, which a changed category may then remove.
    is_measured = given.bpm is None or (given.is_prediction and given.bpm == analysis.bpm)
    key = answer["key"] if given.key is None else given.key or None
    return {
        "type": category if by_category else label,
        "label": label,
        "family": family,
        "doubtful": is_guess or (is_unsure and not is_stated),
        "category": category,
        "by_category": by_category,
        "bpm": analysis.tempo_as(category) if is_measured else given.bpm or None,
        "key": key,
        "key_confidence": answer["key_confidence"] if key == answer["key"] else None,
    }


def stated(given: Given, answer: Answer, model: Model) -> tuple[str, str | None]:
    """The label and the category that a manifest states.

    A class of the user's own outweighs the category. So does a corrected prediction, unless the
    category has been changed too.
    """
    if not model.categoriser:
        return given.label, None
    if category := find_category(given.label):
        return "", category
    category = find_category(given.category)
    if given.is_prediction and not given.is_corrected:
        return given.label, category or answer["category"]
    is_own_class = bool(given.label) and not (
        find_instrument(given.label) or find_family(given.label)
    )
    if is_own_class or not says_category(given, answer):
        category = None
    return given.label, category


def users_labels(given: Given, answer: Answer, model: Model) -> tuple[str, str | None]:
    """The user's own label and category. One that is outweighed, or a model's, is left out."""
    label, category = stated(given, answer, model)
    is_label_said = says_label(given, answer)
    if not (says_category(given, answer) or (is_label_said and not label)):
        category = None
    return label if is_label_said and category not in OTHER_CATEGORIES else "", category


def says_label(given: Given, answer: Answer) -> bool:
    """Whether the label is the user's, and not a model's answer that nobody has changed.

    The browse page has like rules, in `browse-manifest.js`.
    """
    if not given.label or given.label == given.guess:
        return False
    if given.is_prediction:
        return given.is_corrected
    if not given.is_unmarked:
        return True
    if answer["label"] in LATER_CLASSES and given.label in answer["probabilities"]:
        return given.label in LATER_CLASSES
    is_sure = not answer["category_uncertain" if answer["by_category"] else "uncertain"]
    return not (is_sure and given.label == answer["type"])


def says_category(given: Given, answer: Answer) -> bool:
    """The same, for the `category` column."""
    first = (given.first_category or answer["category"]) if given.is_prediction else None
    return find_category(given.category) not in (None, first)


def _category_of_instrument(family: str, heard_as: str, analysis: Analysis) -> str:
    """The category under which a sound goes by its instrument's name."""
    if family == "voice":
        return VOCAL
    if heard_as in INSTRUMENT_CATEGORIES:
        return heard_as
    if could_be_phrase(analysis):
        return PHRASE
    return HIT if family == "drums" else NOTE


def taught_category(verdict: Verdict, analysis: Analysis) -> str:
    """A model leads with a label only in an instrument's category, so a named loop gets one."""
    if verdict["by_category"]:
        return verdict["category"]
    return _category_of_instrument(verdict["family"], verdict["category"], analysis)


def could_be_phrase(analysis: Analysis) -> bool:
    return len(analysis.notes) >= NOTES_IN_A_PHRASE


def family_of(label: str, model: Model) -> str:
    """The family of a class that a user has named, or "" if neither model nor taxonomy knows it."""
    if label in model.classes:
        return model.taxa[model.classes.index(label)].get("family", "")
    instrument = find_instrument(label)
    return instrument.family if instrument else find_family(label) or ""
