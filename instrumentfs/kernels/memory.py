"""Arrays for vector instructions, which load at half the speed across two cache lines."""

import math

import numpy as np


def aligned_empty(shape: tuple[int, ...], dtype: type = np.float32) -> np.ndarray:
    """An array that starts on a cache line of 64 bytes."""
    buffer = np.empty(math.prod(shape) * np.dtype(dtype).itemsize + 64, np.uint8)
    start = -buffer.ctypes.data % 64
    return buffer[start : start - 64].view(dtype).reshape(shape)


def aligned_zeros(shape: tuple[int, ...], dtype: type) -> np.ndarray:
    array = aligned_empty(shape, dtype)
    array.fill(0)
    return array
