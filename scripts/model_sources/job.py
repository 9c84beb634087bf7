"""What the build of each model is given."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from instrumentfs.features.mix.networks import Weights
from instrumentfs.util.output import to_json, whole_file

from .manifest import Places, SourceNote

PACKAGE = Path(__file__).parents[2] / "instrumentfs"


class Job(NamedTuple):
    places: Places
    notes: list[SourceNote]
    seed: int
    effort: float  # the share of the usual examples and steps
    output: Path  # the folder that stands for the package

    def scaled(self, usual: int) -> int:
        return max(round(usual * self.effort), 1)

    def place_of(self, bundled: Path) -> Path:
        """Where a new version of one of the package's files is written."""
        file = self.output / bundled.relative_to(PACKAGE)
        file.parent.mkdir(parents=True, exist_ok=True)
        return file

    def save(self, bundled: Path, weights: Weights, figures: object = None) -> None:
        """Write a network's arrays in half precision, with what was measured of its recipe."""
        arrays = {name: each.astype("f2") for name, each in weights.items()}
        with whole_file(self.place_of(bundled)) as scratch, scratch.open("wb") as file:
            np.savez(file, figures=np.bytes_(to_json(figures)), **arrays)
