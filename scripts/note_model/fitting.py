"""Fit a network with PyTorch, so that a note keeps its answer however it was recorded."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
import torch
from torch import nn

HAS_BFLOAT16 = torch.cpu._is_avx512_bf16_supported()  # which is several times quicker

_BATCH, _SPOILT = 128, 16  # rows of a batch, and its pairs that differ by a fault
_LEARNING_RATE, _WARM_UP_STEPS, _WEIGHT_DECAY = 3e-3, 50, 0.05
_HIDDEN_DROPOUT, _LABEL_SMOOTHING = 0.2, 0.05


class Lesson(NamedTuple):
    """Each row's class, share of the draws, and note. A spoilt row follows its clean twin."""

    labels: np.ndarray
    shares: np.ndarray
    notes: np.ndarray
    is_spoilt: np.ndarray
    family_mask: np.ndarray


class Recipe(NamedTuple):
    """The pulls weigh the divergence of two rows' answers, beside the loss of naming them."""

    input_dropout: float
    mixup: float
    pull_of_copies: float
    pull_of_faults: float


_MEMBER = Recipe(input_dropout=0.25, mixup=1.0, pull_of_copies=0.0, pull_of_faults=1.5)


class Perceptron(nn.Module):
    def __init__(self, inputs: int, units: int, outputs: int) -> None:
        super().__init__()
        self.hidden: nn.Module = nn.Linear(inputs, units)
        self.output = nn.Linear(units, outputs)

    def units(self, rows: torch.Tensor) -> torch.Tensor:
        with torch.autocast("cpu", enabled=HAS_BFLOAT16):
            return self.hidden(rows).relu().float()


def draw_pairs(lesson: Lesson, steps: int, rng: np.random.Generator) -> np.ndarray:
    """Steps x 2 x pairs of rows. A pair is two copies of a note, or a sound and it with a fault."""
    _, shares, notes, is_spoilt, _ = lesson

    def drawn(weights: np.ndarray, count: int) -> np.ndarray:
        return rng.choice(len(weights), (steps, count), p=weights / weights.sum())

    firsts = drawn(shares * ~is_spoilt, _BATCH // 2 - _SPOILT)
    order = np.argsort(notes, kind="stable")
    low, high = (np.searchsorted(notes[order], notes[firsts], side) for side in ("left", "right"))
    spoilt = drawn(shares * is_spoilt, _SPOILT)
    sides = np.hstack([firsts, spoilt - 1]), np.hstack([order[rng.integers(low, high)], spoilt])
    return np.stack(sides, axis=1)


def fit(
    read: Callable[[np.ndarray], torch.Tensor],
    parameters: Iterable[nn.Parameter],
    head: Perceptron,
    lesson: Lesson,
    recipe: Recipe,
    steps: int,
    rng: np.random.Generator,
) -> None:
    """The package's loss, with a pull between each pair. `read` gives `head` some rows' inputs."""
    torch.set_flush_denormal(True)
    kin = torch.from_numpy(lesson.family_mask)
    smoothed = torch.eye(len(kin)) * (1 - _LABEL_SMOOTHING) + _LABEL_SMOOTHING / len(kin)

    def dropped(values: torch.Tensor, share: float) -> torch.Tensor:
        draws = np.frombuffer(rng.bytes(values.numel()), np.uint8).reshape(values.shape)
        return values * torch.from_numpy(draws >= 256 * share) / (1 - share)

    def loss(rows: np.ndarray) -> torch.Tensor:
        batch, targets = read(rows), smoothed[lesson.labels[rows]]
        blend, others = recipe.mixup * torch.rand(_BATCH, 1), torch.randperm(_BATCH)
        mixed, targets = (each.lerp(each[others], blend) for each in (batch, targets))
        noisy = dropped(head.units(dropped(mixed, recipe.input_dropout)), _HIDDEN_DROPOUT)
        scores = head.output(noisy).log_softmax(1)
        naming = -(targets * (scores + (scores.exp() @ kin + 1e-9).log())).sum(1).mean()
        one, other = head.output(head.units(batch)).log_softmax(1).chunk(2)
        apart = ((one.exp() - other.exp()) * (one - other)).sum(1) / 2
        copies, faults = apart[:-_SPOILT].mean(), apart[-_SPOILT:].mean()
        return naming + recipe.pull_of_copies * copies + recipe.pull_of_faults * faults

    settings = {"betas": (0.9, 0.99), "weight_decay": _WEIGHT_DECAY, "fused": True}
    optimiser = torch.optim.AdamW(parameters, **settings)
    for step, pairs in enumerate(draw_pairs(lesson, steps, rng)):
        optimiser.zero_grad()
        loss(pairs.ravel()).backward()
        schedule = min((step + 1) / _WARM_UP_STEPS, 1) * (1 + np.cos(np.pi * step / steps)) / 2
        optimiser.param_groups[0]["lr"] = _LEARNING_RATE * schedule
        optimiser.step()


def fit_member(
    notes: np.ndarray,
    is_spoilt: np.ndarray,
    inputs: np.ndarray,
    labels: np.ndarray,
    shares: np.ndarray,
    family_mask: np.ndarray,
    steps: int,
    units: int,
    rng: np.random.Generator,
) -> list[np.ndarray]:
    """A member for the package's `fit_network`, once the first two arguments are bound."""
    torch.manual_seed(int(rng.integers(2**31)))
    head = Perceptron(inputs.shape[1], units, len(family_mask))
    lesson = Lesson(labels, shares, notes, is_spoilt, family_mask)
    read = torch.from_numpy(inputs).__getitem__
    fit(read, head.parameters(), head, lesson, _MEMBER, steps, rng)
    return [each.detach().numpy().T for each in head.parameters()]
