"""Fit the networks with PyTorch. Their arrays take the names that the package reads."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from instrumentfs.features.mix import patches
from instrumentfs.features.mix.networks import CONVOLUTIONS, STEADY, WAVERING_GAIN, Weights
from instrumentfs.features.mix.patches import PITCH_BINS

from .corpus import Candidates, Corpus
from .ensembles import NAMES

_BATCH = 512
_CHANNELS, _HIDDEN = (256, 384), (512, 384)


class Perceptron(nn.ModuleList):
    def __init__(self, *sizes: int, dropout: float = 0.0) -> None:
        super().__init__(nn.Linear(*pair) for pair in pairwise(sizes))
        self.dropout = dropout

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        first, *middle, last = self
        rows = first(rows).relu()
        for layer in middle:
            rows = layer(rows).relu()
        return last(functional.dropout(rows, self.dropout, self.training))


class Timbre(nn.Module):
    """The twin of `networks.timbre_outputs`."""

    def __init__(self, n_curves: int, n_facts: int) -> None:
        super().__init__()
        sizes = zip(pairwise([n_curves, *_CHANNELS]), CONVOLUTIONS, strict=True)
        self.convolutions = nn.ModuleList(nn.Linear(a * width, b) for (a, b), width in sizes)
        self.facts = nn.Linear(n_facts + n_curves, _CHANNELS[0])
        n_pooled = 2 * _CHANNELS[1] + n_facts + n_curves
        self.timbre = Perceptron(n_pooled, *_HIDDEN, len(NAMES) + 1, dropout=0.1)

    def forward(self, curves: torch.Tensor, facts: torch.Tensor) -> torch.Tensor:
        steady = curves[:, STEADY].mean(1)
        curves, facts = (curves - steady[:, None]) * WAVERING_GAIN, torch.hstack([facts, steady])
        for number, width in enumerate(CONVOLUTIONS):
            windows = curves.reshape(len(curves), -1, width * curves.shape[2])
            curves = self.convolutions[number](windows)
            curves = (curves if number else curves + self.facts(facts)[:, None]).relu_()
        return self.timbre(torch.hstack([curves.mean(1), curves[:, curves.shape[1] // 2], facts]))


def fit_network(
    network: nn.Module, loss: Callable[[], torch.Tensor], steps: int, rate: float, decay: float
) -> Weights:
    """Muon fits the large matrices, in fewer steps than AdamW, which fits the rest."""
    large = [x for x in network.parameters() if x.ndim == 2 and min(x.shape) > 100]
    small = [x for x in network.parameters() if not any(x is each for each in large)]
    optimisers: list[torch.optim.Optimizer] = [
        torch.optim.AdamW(small, rate, weight_decay=decay, fused=True)
    ]
    if large:
        settings = {"ns_steps": 3, "adjust_lr_fn": "match_rms_adamw"}
        optimisers.append(torch.optim.Muon(large, rate, weight_decay=decay, **settings))
    for step in range(steps):
        network.zero_grad()
        loss().backward()
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = rate * min((step + 1) / 100, 1 - step / steps)
            optimiser.step()
    return {name: x.numpy().astype("f2").astype("f4") for name, x in network.state_dict().items()}


def fit_detector(
    name: str,
    batch: Callable[[], tuple[np.ndarray, np.ndarray]],
    hidden: list[int],
    steps: int,
    decay: float = 0.05,
) -> Weights:
    """A perceptron with one output, from a function that draws rows and their truth."""
    network = Perceptron(batch()[0].shape[1], *hidden, 1)

    def loss() -> torch.Tensor:
        rows, truth = (torch.from_numpy(np.float32(each)) for each in batch())
        return functional.binary_cross_entropy_with_logits(network(rows)[:, 0], truth)

    return {f"{name}.{key}": x for key, x in fit_network(network, loss, steps, 1e-2, decay).items()}


def fit_pitch(
    corpus: Corpus, decisions: np.ndarray, steps: int, rng: np.random.Generator
) -> Weights:
    def batch() -> tuple[np.ndarray, np.ndarray]:
        rows = rng.choice(decisions, 24)
        gaps = np.nan_to_num(np.abs(PITCH_BINS[:, None] - corpus.bins[rows, None]), nan=99).min(
            axis=2
        )
        # Nearly right is neither, and most of the many wrong pitches are passed over.
        is_used = (gaps < 1) | ((gaps > 2) & (rng.random(gaps.shape) < 0.35))
        return patches.pitch_inputs(corpus.levels, corpus.frames[rows])[is_used], gaps[is_used] < 1

    return fit_detector("pitch", batch, [48, 24], steps)


def fit_drums(
    corpus: Corpus, decisions: np.ndarray, steps: int, rng: np.random.Generator
) -> Weights:
    chosen = np.sort(
        np.r_[decisions[corpus.drums[decisions]], rng.choice(decisions, len(decisions) // 4)]
    )
    parts = np.split(chosen, np.flatnonzero(np.diff(corpus.frames[chosen] // 20_000)) + 1)
    rows = np.vstack(
        [patches.drum_inputs(corpus.levels, corpus.frames[x]).astype("f2") for x in parts]
    )

    def batch() -> tuple[np.ndarray, np.ndarray]:
        drawn = rng.integers(len(rows), size=256)
        return rows[drawn], corpus.drums[chosen[drawn]]

    return fit_detector("drums", batch, [48, 24], steps, decay=0.2)


def fit_timbre(corpus: Corpus, found: Candidates, steps: int, rng: np.random.Generator) -> Weights:
    """Every instrument is drawn about equally often, and its pitches are altered anew each time."""
    sizes = found.shares.sum(axis=0) + 1
    is_note = found.shares.any(axis=1)
    weights = np.where(is_note, found.shares @ (sizes.mean() / sizes) ** 0.7, 0.5)
    draws = iter(rng.choice(len(weights), (steps + 1, _BATCH), p=weights / weights.sum()))

    def batch() -> tuple[torch.Tensor, ...]:
        rows = np.sort(next(draws))
        at = corpus.frames[found.decisions[rows]], found.bins[rows]
        curves, facts = patches.timbre_inputs(corpus.levels, corpus.wide, *at)
        # Softer or louder playing tilts the spectrum, and a room unbalances the harmonics.
        tilt, formants = rng.normal(0, 0.22, (_BATCH, 1)), patches.formant_ratios(at[1])
        for values, ratios in [
            (curves[..., : len(patches.RATIOS)], patches.RATIOS),
            (facts[:, None, : formants.shape[1]], formants),
        ]:
            change = tilt * (np.log2(ratios).clip(0, 3) - 0.7)
            change += rng.normal(0, 0.16, change.shape) * (ratios % 1 == 0)
            np.maximum(values + np.float32(change)[:, None], patches.FLOOR, out=values)
        around = patches.neighbours(at[1], found.chords[rows], found.saliences[rows])
        facts = np.hstack([facts, around], dtype="f4")
        return tuple(map(torch.from_numpy, (curves, facts, found.shares[rows])))

    curves, facts, _ = batch()
    network = Timbre(curves.shape[2], facts.shape[1])
    is_quicker = torch.cpu._is_avx512_bf16_supported()

    def loss() -> torch.Tensor:
        curves, facts, shares = batch()
        with torch.autocast("cpu", enabled=is_quicker):
            outputs = network(*(x.bfloat16() if is_quicker else x for x in (curves, facts))).float()
        is_note = shares.sum(1)
        naming = functional.cross_entropy(
            outputs[:, :-1], shares, reduction="none", label_smoothing=0.03
        )
        return (naming * is_note).mean() + functional.binary_cross_entropy_with_logits(
            outputs[:, -1], is_note
        )

    return fit_network(network, loss, steps, 2e-3, 0.2)
