"""Small pieces of the messages that users read."""

import re
from collections.abc import Iterable

TASKS = ("classification", "regression")  # what a target of classes, or of a quantity, sets
MULTI_LABEL = "multi-label"  # the task where a sound may have several labels

# Control characters, line breaks, bidirectional overrides, stray surrogates and non-characters.
_UNPRINTABLE = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def abridged(items: Iterable[object], most: int = 5) -> str:
    """The first few items, and how many more there are."""
    listed = [str(item) for item in items]
    rest = len(listed) - most
    return ", ".join(listed[:most]) + (f" and {rest:,} more" if rest > 0 else "")


def count(number: int, noun: str) -> str:
    """A number with its noun: "1 file", "3 classes"."""
    plural = "es" if noun.endswith("s") else "s"
    return f"{number:,} {noun}{'' if number == 1 else plural}"


def with_article(noun: str) -> str:
    """A noun with its article: "a source", "an instrument"."""
    return f"{'an' if noun[:1].lower() in 'aeio' else 'a'} {noun}"


def printable(text: object) -> str:
    """Text with its control characters escaped, so that a terminal does not act on them."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], str(text))


def function_name(function: object, nameless: str) -> str:
    """What a user's function, partial or callable object is called; a lambda is `nameless`."""
    function = getattr(function, "func", function)
    name = getattr(function, "__name__", type(function).__name__)
    return name if name.isidentifier() else nameless


def sentence(message: str) -> str:
    """A message with a full stop and, unless it starts with a name, a capital."""
    starts_with_word = message.partition(" ")[0].rstrip(":,").isalpha()
    return (message[0].upper() + message[1:] if starts_with_word else message).rstrip(".") + "."


def untested_note(classes: Iterable[str], group: str | None) -> str:
    """Why some classes have no figure."""
    names = abridged(classes, 10)
    return f"Learnt but untested, since each has only one {group or 'recording'}: {names}."
