"""Features that a user's own function of `(y, sr)` computes."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..audio.condition import RATE, Note
from ..errors import AudioError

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
        values |= dict(zip(map(str, keys), numbers, strict=True))
    if not values:
        raise AudioError(f"{name} gave no values")
    return values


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
