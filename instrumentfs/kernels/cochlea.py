"""The auditory model's filters, with a channel in each lane of a vector."""

import numpy as np

from .memory import aligned_empty, aligned_zeros
from .vectors import LANES, Doubles, Index, Vector, count, kernel


def firing(
    signal: np.ndarray, sections: np.ndarray, control: tuple[float, ...], decimation: int
) -> np.ndarray:
    channels = len(sections)
    width, rows = channels + -channels % LANES, len(signal) // decimation
    coefficients = np.resize(sections, (width, 4, 6)).transpose(1, 2, 0).copy()
    image, state = aligned_empty((rows, width), np.float64), aligned_zeros((10, width), np.float64)
    _firing(signal, rows, decimation, width, coefficients, np.array(control), state, image)
    return image[:, :channels]


@kernel
def _firing(
    signal: Doubles,
    rows: Index,
    decimation: Index,
    width: Index,
    sos: Doubles,
    control: Doubles,
    state: Doubles,
    image: Doubles,
) -> None:
    """`sos` has six rows for each of four biquads. `state` has two for each, then two averages."""
    faintest, fast_rate, slow_rate, fast_share, knee = (control.repeated(n) for n in range(5))

    def filtered(value: Vector, section: int, at: Index) -> Vector:
        b0, b1, b2, _, a1, a2 = (sos[width * (6 * section + n) + at] for n in range(6))
        first, second = (width * (2 * section + n) + at for n in range(2))
        after = b0 * value + state[first]
        state[first] = b1 * value - a1 * after + state[second]
        state[second] = b2 * value - a2 * after
        return after

    def averaged(value: Vector, rate: Vector, at: Index) -> Vector:
        state[at] = mean = state[at] + (value - state[at]) * rate
        return mean

    for step in count(0, rows * decimation):
        for at in count(0, width, LANES):
            rectified = filtered(filtered(signal.repeated(step), 0, at), 1, at).at_least(faintest)
            fast = averaged(rectified, fast_rate, width * 8 + at)
            slow = averaged(rectified, slow_rate, width * 9 + at)
            root = (slow + (fast - slow) * fast_share).sqrt() + knee
            smoothed = filtered(filtered(rectified / (root * root), 2, at), 3, at)
            image[step // decimation * width + at] = smoothed  # decimates by overwriting
