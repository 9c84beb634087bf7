"""Windows in float32, and statistics over frames."""

from functools import lru_cache

import numpy as np


@lru_cache(maxsize=256)
def hamming(length: int) -> np.ndarray:
    """The periodic Hamming window."""
    return _raised_cosine(length, 0.54)


@lru_cache(maxsize=16)
def hann(length: int) -> np.ndarray:
    """The periodic Hann window."""
    return _raised_cosine(length, 0.5)


def _raised_cosine(length: int, mean: float) -> np.ndarray:
    window = mean - (1 - mean) * np.cos(2 * np.pi / length * np.arange(length))
    window = window.astype(np.float32)
    window.flags.writeable = False
    return window


def mean_and_deviation(tracks: np.ndarray) -> np.ndarray:
    """Each column's mean and standard deviation over the rows, interleaved."""
    columns = tracks.reshape(len(tracks), -1).T.astype(np.float64, order="C")
    means = columns.sum(axis=1, keepdims=True) / len(tracks)
    columns -= means
    return np.hstack([means, np.sqrt(np.vecdot(columns, columns) / len(tracks))[:, None]]).ravel()
