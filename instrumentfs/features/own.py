"""Features that a user's own function of `(y, sr)` computes."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..audio.condition import RATE, Note
from ..errors import AudioError
from ..util.wording import abridged

_LARGEST = float(np.finfo(np.float32).max)


def own_values(function: Callable[..., Any], name: str, note: Note) -> dict[str, float]:
    """The function's values by column. A bare number takes `name`, and a vector is numbered.

    Any failure becomes an `AudioError`, so that only this note is skipped.
    """
    try:
        result = function(note.samples * np.float32(note.gain), RATE)
    except Exception as error:
        raise AudioError(f"{name} raised {type(error).__name__}: {error}") from error
    values: dict[str, float] = {}
    for key, value in result.items() if hasattr(result, "items") else [(name, result)]:
        numbers = _numbers(value, f"{name} gave {key!r}")
        keys = [f"{key}_{n}" for n in range(1, len(numbers) + 1)] if len(numbers) > 1 else [key]
        if twice := values.keys() & set(map(str, keys)):
            raise AudioError(
                f"{name} gave two values for the column {min(twice)!r}; a vector is numbered from "
                "_1, so rename one of them"
            )
        values |= dict(zip(map(str, keys), numbers, strict=True))
    if not values:
        raise AudioError(f"{name} gave no values")
    return values


def own_row(function: Callable[..., Any], name: str, columns: list[str], note: Note) -> np.ndarray:
    """The function's values for the columns that it is known to give."""
    values = own_values(function, name, note)
    if missing := [column for column in columns if column not in values]:
        raise AudioError(f"{name} did not give {abridged(missing)}")
    return np.array([values[column] for column in columns], np.float32)


def probe(function: Callable[..., Any], name: str) -> dict[str, float]:
    """The function's values on one fixed note, by which a later change in it shows.

    A value that differs between two calls is left out, and a function that fails gives none.
    """
    times = np.arange(RATE) / RATE
    partials = sum(np.sin(2 * np.pi * 220 * n * times) / n for n in range(1, 13))
    noise = np.sin(2 * np.pi * 10_000 * times**2) / 20  # a sweep, which is the same everywhere
    samples = (partials + noise) * np.minimum(times / 0.03, np.exp(-2 * times))
    note = Note((samples / np.abs(samples).max()).astype(np.float32))
    try:
        first, second = (own_values(function, name, note) for _ in range(2))
    except AudioError:
        return {}
    return {column: value for column, value in first.items() if second.get(column) == value}


def _numbers(value: Any, subject: str) -> list[float]:
    try:
        numbers = np.squeeze(value)
        is_usable = numbers.dtype.kind in "biuf" and numbers.ndim < 2 and numbers.size > 0
    except ValueError:  # rows of unequal length
        is_usable = False
    if not is_usable:
        shape = f" of shape {value.shape}" if isinstance(value, np.ndarray) else ""
        raise AudioError(
            f"{subject} as {type(value).__name__}{shape}, but a feature is a real number or a "
            "short vector of them"
        )
    floats = numbers.astype(np.float64).ravel()
    if not (np.abs(floats) <= _LARGEST).all():
        raise AudioError(f"{subject} a value that is not finite")
    return floats.tolist()
