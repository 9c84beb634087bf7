"""What it takes to repeat a study, and to know that the data is the same."""

import hashlib
import json
import platform
from importlib.metadata import version
from typing import Any

import numpy as np

from ... import __version__
from ...data.dataset import Dataset
from .plan import StudySettings

_LIBRARIES = ("numpy", "scipy", "pandas", "scikit-learn", "numba", "soundfile", "av", "soxr")


def provenance(data: Dataset, settings: StudySettings) -> dict[str, Any]:
    libraries = (*_LIBRARIES, "librosa") if "librosa" in data.feature_sets else _LIBRARIES
    versions = {"python": platform.python_version(), "instrumentfs": __version__}
    return {
        "command": settings.command,
        "versions": versions | {name: version(name) for name in libraries},
        "seed": settings.seed,
        "data_sha256": data_sha256(data),
    }


def data_sha256(data: Dataset) -> str:
    """A checksum of the features, labels and sources in row order, whatever file held them.

    Extracted features count in single precision, so a folder and its saved table agree.
    """
    digest, kind = hashlib.sha256(), "<f4" if data.is_audio else "<f8"
    groups = None if data.groups is None else data.groups.tolist()
    digest.update(json.dumps([data.names, data.labels.tolist(), groups]).encode())
    for _, cells in data.features.items():
        if cells.dtype.name == "category":
            digest.update(json.dumps([str(cell) for cell in cells]).encode())
        else:
            numbers = cells.to_numpy(np.float64, na_value=np.nan) + 0.0  # so that -0 is 0
            digest.update(np.where(np.isnan(numbers), np.nan, numbers).astype(kind).tobytes())
    return digest.hexdigest()
