"""Fit the network for notes, and then the one for keys on what it hears."""

import numpy as np
import torch

from instrumentfs.features.mix.networks import Weights
from instrumentfs.recognition.keys.estimation import by_tonic, chromas, likeliest_key
from instrumentfs.recognition.keys.transcription import LEVEL, NOTES, note_inputs, piano_roll
from instrumentfs.util.keys import KEYS
from mix_model.fitting import Perceptron, fit_detector, fit_network

from .examples import SOME_KEY, Example
from .playing import NO_KEY


def fit_notes(examples: list[Example], steps: int, rng: np.random.Generator) -> Weights:
    """Half of each batch is drawn from the notes and the strong peaks, which are the hard cases."""
    known = [each for each in examples if each.roll is not None]
    grid, roll = np.concatenate([x.grid for x in known]), np.concatenate([x.roll for x in known])
    frames, notes = np.nonzero((roll | (grid[..., LEVEL] > 0.6))[1:-1, NOTES])

    def batch() -> tuple[np.ndarray, np.ndarray]:
        hard = rng.integers(len(frames), size=1_024)
        at = (
            1 + np.r_[frames[hard], rng.integers(len(grid) - 2, size=1_024)],
            np.r_[NOTES[notes[hard]], rng.choice(NOTES, 1_024)],
        )
        return note_inputs(grid, *at), roll[at]

    return fit_detector("notes", batch, [96, 32], steps, decay=0.01)


def heard(examples: list[Example], weights: Weights) -> tuple[np.ndarray, np.ndarray]:
    grids = (each.grid.astype(np.float32) for each in examples)
    profiles, general = zip(*(chromas(x, piano_roll(x, weights)) for x in grids), strict=True)
    return np.array(profiles), np.array(general)


def fit_keys(
    profiles: np.ndarray, general: np.ndarray, keys: list[str], steps: int, rng: np.random.Generator
) -> Weights:
    """The loss is the log of the share that the right outputs get together."""
    outputs = np.array([*KEYS, *[NO_KEY] * 12])
    is_right = np.array([outputs != NO_KEY if x == SOME_KEY else outputs == x for x in keys])
    network = Perceptron(by_tonic(profiles[0], general[0]).shape[1], 96, 48, 3, dropout=0.1)

    def loss() -> torch.Tensor:
        rows = rng.integers(len(keys), size=128)
        noisy = profiles[rows] + rng.normal(0, 0.04, profiles[rows].shape).astype(np.float32)
        logits = network(torch.from_numpy(by_tonic(noisy, general[rows]))).mT.flatten(1)
        right = logits.masked_fill(torch.from_numpy(~is_right[rows]), -torch.inf)
        return (logits.logsumexp(1) - right.logsumexp(1)).mean()

    return {f"key.{name}": x for name, x in fit_network(network, loss, steps, 4e-3, 0.3).items()}


def fit(examples: list[Example], steps: int, seed: int) -> Weights:
    rng = np.random.default_rng(seed)
    torch.manual_seed(seed)
    weights = fit_notes(examples, steps, rng)
    return weights | fit_keys(*heard(examples, weights), [x.key for x in examples], steps // 2, rng)


def figures(examples: list[Example], weights: Weights) -> dict[str, dict[str, float]]:
    """For each kind: how many there are, the share that is right, and their mean confidence."""
    found = [likeliest_key(rows, weights) for rows in by_tonic(*heard(examples, weights))]
    results = {}
    for kind in sorted({each.kind for each in examples}):
        pairs = [(x.key, y) for x, y in zip(examples, found, strict=True) if x.kind == kind]
        right = [true in (key.name or NO_KEY, key.name and SOME_KEY) for true, key in pairs]
        confidence = np.mean([key.confidence for _, key in pairs if key.name] or [0])
        results[kind] = {
            "n": len(pairs),
            "right": round(float(np.mean(right)), 3),
            "mean_confidence": round(float(confidence), 3),
        }
    return results
