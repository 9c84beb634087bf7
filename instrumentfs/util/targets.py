"""Whether a target holds classes or a measured quantity."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:  # `--help` reads this module
    import numpy as np

TASKS = ("classification", "regression")

_MOST_NUMBERED_CLASSES = 20
_FEWEST_EXAMPLES = 3


def is_measurement(values: "np.ndarray") -> bool:
    """Whether these values are quantities, which would make no sense as classes.

    Up to 20 distinct numbers are classes, unless they are fractions that seldom repeat. More are
    classes only if they are whole, each has several rows, and they either count up from 0 or 1
    without a gap or are about equally common.
    """
    import numpy as np

    if values.dtype.kind not in "iuf":
        return False
    levels, sizes = np.unique(values[np.isfinite(values)], return_counts=True)
    is_whole = bool((levels % 1 == 0).all())
    if len(levels) <= _MOST_NUMBERED_CLASSES:
        return not is_whole and 2 * len(levels) > int(sizes.sum())
    if not is_whole or sizes.min() < _FEWEST_EXAMPLES:
        return True
    count_up = levels[0] in (0, 1) and levels[-1] - levels[0] == len(levels) - 1
    return not (count_up or sizes.max() <= 2 * sizes.min())
