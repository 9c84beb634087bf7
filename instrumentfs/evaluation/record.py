"""What every report records: its data, its settings, and what it takes to repeat it."""

import hashlib
import json
import platform
from collections.abc import Iterable
from importlib.metadata import version
from typing import Any

import numpy as np

from .. import __version__
from ..data.columns import ORIGIN_COLUMNS
from ..data.dataset import Dataset
from ..data.packaged import CREDIT, demo_notes
from ..util.invocation import short_repr
from ..util.wording import abridged, sentence
from .checks import cautions
from .models.registry import Classifier, classifier_name
from .splits import Split
from .trends import levels_of

_LIBRARIES = ("numpy", "scipy", "pandas", "scikit-learn", "numba", "soundfile", "av", "soxr")


def record(
    data: Dataset, command: str, settings: dict[str, Any], warnings: Iterable[str]
) -> dict[str, Any]:
    """The keys that all reports share. `settings` are the experiment's own, with its `seed`."""
    libraries = (*_LIBRARIES, "librosa") if "librosa" in data.feature_sets else _LIBRARIES
    versions = {"python": platform.python_version(), "instrumentfs": __version__}
    versions |= {name: version(name) for name in libraries}
    return {
        "data": _description(data),
        "settings": settings | _feature_settings(data),
        "versions": versions,
        "provenance": {
            "command": command,
            "versions": versions,
            "seed": settings["seed"],
            "data_sha256": data_sha256(data),
        },
        "warnings": list(dict.fromkeys(map(sentence, warnings))),
    }


def record_of_test(
    data: Dataset,
    found: Split,
    classifiers: Iterable[Classifier],
    command: str,
    settings: dict[str, Any],
    warnings: Iterable[str],
) -> dict[str, Any]:
    """`record` for an experiment that tests classifiers. The first gives the headline figures."""
    used = {*data.names, data.target, found.group, *ORIGIN_COLUMNS}
    named = {classifier_name(each): each for each in classifiers}
    own = {name: short_repr(each) for name, each in named.items() if not isinstance(each, str)}
    shared = {
        "target": data.target,
        "group": found.group,
        "split": data.split_by.split if found.is_given else None,
        "labels": data.metadata.labels,
        "unused_columns": abridged([name for name in data.rows if name not in used], 50) or None,
        "classifier": next(iter(named)),
        "classifiers": list(named),
        "own_classifiers": own or None,
    }
    return record(data, command, shared | settings, [*cautions(data, found), *warnings])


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


def _description(data: Dataset) -> dict[str, Any]:
    described = {
        "n": len(data.rows),
        "features": data.names,
        "is_audio": data.is_audio,
        "credit": CREDIT if data.root.resolve() == demo_notes() else None,
        "skipped": data.skipped,
    }
    if not data.target:
        return described
    sizes = (
        sorted(data.class_sizes.items())
        if data.label_sets
        else levels_of(data).value_counts().items()
    )
    return described | {
        "target": data.target,
        "task": data.task,
        "classes": {name: int(size) for name, size in sizes},
        "labels": data.metadata.labels,
    }


def _feature_settings(data: Dataset) -> dict[str, Any]:
    made = data.used_spec
    stored = made.record() if made else {}
    return {
        "features": made and made.features,
        "features_version": (made and made.version) or None,
        **{
            key: stored.get(key) or None
            for key in ("feature_versions", "own_features", "embeddings")
        },
        "joined": data.metadata.joined or None,
        "keep_level": made and made.keep_level,
        "split_notes": data.has_split_notes,
    }
