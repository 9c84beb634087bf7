"""The small networks of the model for mixes, run from plain arrays."""

from functools import cache
from pathlib import Path

import numpy as np

Weights = dict[str, np.ndarray]

WEIGHTS_FILE = Path(__file__).with_name("weights.npz")

DECISIONS_A_SECOND = 10
CONVOLUTIONS = (4, 2)  # the width of each in time, which is also its stride
# A curve is split into its mean over these frames and its wavering, which is magnified.
STEADY, WAVERING_GAIN = slice(17, 23), 3


@cache
def bundled_weights(file: Path = WEIGHTS_FILE) -> Weights:
    """Every layer's arrays. The file also holds the build's `figures`, as JSON."""
    with np.load(file, allow_pickle=False) as arrays:
        return {name: array.astype(np.float32) for name, array in arrays.items() if "." in name}


def perceptron(weights: Weights, name: str, rows: np.ndarray) -> np.ndarray:
    """The outputs of the layers `name.0`, `name.1` and so on, with a ReLU between each two."""
    number = 0
    while f"{name}.{number}.weight" in weights:
        rows = _layer(weights, f"{name}.{number}", np.maximum(rows, 0) if number else rows)
        number += 1
    return rows


def timbre_outputs(
    weights: Weights, curves: np.ndarray, facts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each pitch: the logits of `PITCHED`, `OTHER` and being a note; and the hidden units."""
    steady = curves[:, STEADY].mean(axis=1)
    curves, facts = (curves - steady[:, None]) * WAVERING_GAIN, np.hstack([facts, steady])
    for number, width in enumerate(CONVOLUTIONS):
        windows = curves.reshape(len(curves), -1, width * curves.shape[2])
        curves = _layer(weights, f"convolutions.{number}", windows)
        if not number:
            curves += _layer(weights, "facts", facts)[:, None]
        np.maximum(curves, 0, out=curves)
    pooled = np.hstack([curves.mean(axis=1), curves[:, curves.shape[1] // 2], facts])
    hidden = np.maximum(
        _layer(weights, "timbre.1", np.maximum(_layer(weights, "timbre.0", pooled), 0)), 0
    )
    return _layer(weights, "timbre.2", hidden), hidden


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(logits / 2)


def _layer(weights: Weights, name: str, rows: np.ndarray) -> np.ndarray:
    flat = rows.reshape(-1, rows.shape[-1]) @ weights[f"{name}.weight"].T
    flat += weights[f"{name}.bias"]
    return flat.reshape(*rows.shape[:-1], -1)
