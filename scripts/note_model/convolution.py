"""The twin in PyTorch of the network behind the `cnn` features."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import nn
from torch.nn import functional
from torch.nn.utils import fuse_conv_bn_eval

from instrumentfs.features.cnn.compute import CONVOLUTIONS, patches
from instrumentfs.features.cnn.definitions import N_UNITS
from instrumentfs.features.mix.networks import Weights

from .fitting import HAS_BFLOAT16, Lesson, Perceptron, Recipe, fit

_RECIPE = Recipe(input_dropout=0.2, mixup=0.3, pull_of_copies=0.5, pull_of_faults=1.0)
_HIDDEN_UNITS, _ROWS_AT_ONCE = 256, 256
_EQUALISER = 10  # a deviation of 3 dB, in the spectrogram's units


class Encoder(nn.Module):
    """Reads the spectrograms of some rows. In training, each is retuned and equalised anew."""

    def __init__(self, spectrograms: Sequence[np.ndarray], rng: np.random.Generator) -> None:
        super().__init__()
        self.spectrograms, self.rng = spectrograms, rng
        sizes = pairwise([16, *(each.channels for each in CONVOLUTIONS)])
        self.layers = nn.ModuleList(
            nn.Sequential(nn.Conv2d(*size, *each[1:], bias=False), nn.BatchNorm2d(each.channels))
            for size, each in zip(sizes, CONVOLUTIONS, strict=True)
        ).to(memory_format=torch.channels_last)
        self.scaling = nn.BatchNorm1d(3 * CONVOLUTIONS[-1].channels, affine=False)
        self.units = nn.Linear(self.scaling.num_features, N_UNITS)

    def forward(self, rows: np.ndarray) -> torch.Tensor:
        """What `units` reads."""
        chosen = np.array([self.spectrograms[n] for n in rows])
        for each in chosen if self.training else ():
            each[:] = np.roll(each, self.rng.integers(-1, 2), axis=1)
        kind = torch.bfloat16 if HAS_BFLOAT16 else torch.float32
        maps = torch.from_numpy(patches(chosen)).to(kind)
        if self.training:
            knots = torch.randn(len(rows), 1, 10) * _EQUALISER
            gains = functional.interpolate(knots, maps.shape[2], mode="linear")[..., None]
            maps = torch.minimum(maps + gains.to(kind), 4 * maps).clamp_(min=0)  # silence stays
        maps = (maps / 85 - 1).permute(0, 3, 1, 2)
        with torch.autocast("cpu", enabled=HAS_BFLOAT16):
            for layer in self.layers:
                maps = layer(maps).relu_()
        moments = maps[..., 0].float()
        return self.scaling(torch.hstack([moments.mean(2), moments.amax(2), moments[..., 0]]))

    @torch.no_grad()
    def values(self) -> np.ndarray:
        """The features of every row."""
        parts = torch.arange(len(self.spectrograms)).split(_ROWS_AT_ONCE)
        return torch.vstack([self.units(self(rows.numpy())) for rows in parts]).numpy()

    @torch.no_grad()
    def weights(self) -> Weights:
        """As the package reads them, with each normalisation folded into a layer."""
        weight = self.units.weight / (self.scaling.running_var + self.scaling.eps).sqrt()
        found = {"units.weight": weight, "units.bias": self.units.bias}
        found["units.bias"] = found["units.bias"] - weight @ self.scaling.running_mean
        for number, layer in enumerate(self.layers):
            fused = fuse_conv_bn_eval(*layer)
            found[f"convolutions.{number}.weight"] = fused.weight.permute(2, 3, 1, 0).flatten(0, 2)
            found[f"convolutions.{number}.bias"] = fused.bias
        return {name: x.detach().half().float().contiguous().numpy() for name, x in found.items()}


def fit_encoder(
    spectrograms: Sequence[np.ndarray], lesson: Lesson, steps: int, seed: int
) -> Encoder:
    """It learns under a perceptron of its own, which is then dropped."""
    torch.manual_seed(seed)
    encoder = Encoder(spectrograms, rng := np.random.default_rng(seed))
    head = Perceptron(N_UNITS, _HIDDEN_UNITS, len(lesson.family_mask))
    head.hidden = nn.Sequential(encoder.units, head.hidden)
    fit(encoder, nn.ModuleList([encoder, head]).parameters(), head, lesson, _RECIPE, steps, rng)
    return encoder.eval()
