"""Which notes a model has learnt from, so that no test counts one of them as new.

A model keeps two things of each. Its signature finds a copy in any format, but needs the audio.
Its fingerprint needs only the features, but those must have been measured in the same way.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np
import scipy

from ..data.copies import copy_groups
from ..data.dataset import Dataset
from ..data.measuring import measure_rows, signatures_of
from ..errors import warn
from ..util.runner import Runner
from .analysis import Analysis
from .labels.model import LabelModel
from .model import Model, load_model
from .network import FINGERPRINT_SIZE, feature_fingerprints

AnyModel = TypeVar("AnyModel", Model, LabelModel)

_TOLERANCE = 0.02  # in standard deviations of a feature
_MOST_SIGNATURES = 200_000  # 100 MB


def with_signatures(model: AnyModel, signatures: Iterable[np.ndarray]) -> AnyModel:
    """The model, knowing these sounds too."""
    known = [*(() if model.signatures is None else model.signatures), *signatures]
    return replace(model, signatures=np.array(known[-_MOST_SIGNATURES:]) if known else None)


def learnt_sounds(
    model: Model, data: Dataset, analyses: Sequence[Analysis], runner: Runner
) -> np.ndarray:
    """Whether it has learnt any of each recording, where `analyses` has one for each row."""
    sounds = np.repeat(np.arange(len(analyses)), [len(each.values) for each in analyses])
    values = np.concatenate([each.values for each in analyses])[:, model.positions]
    is_learnt = sound_alike(model, [each.signature for each in analyses], runner)
    is_learnt[sounds[_have_fingerprints(model, values)]] = True
    # Prediction may cut a file into notes, or cut its lead-in, where training measured it whole.
    is_cut = np.array([len(each.notes) > 1 or each.notes[0].start > 0 for each in analyses])
    if again := {int(n): data.sounds[n] for n in np.flatnonzero(is_cut & ~is_learnt)}:
        whole = measure_rows(again, model.spec, runner.quiet())
        is_learnt[whole.index[_have_fingerprints(model, whole[model.features].to_numpy(float))]] = (
            True
        )
    return is_learnt


def learnt_rows(
    model: Model | LabelModel, data: Dataset, values: np.ndarray, runner: Runner
) -> np.ndarray:
    """Whether it has learnt each row of a table, whose features for this model are `values`."""
    is_learnt = _have_fingerprints(model, values)
    if model.signatures is not None and (found := signatures_of(data, runner)):
        is_learnt[[*found]] |= sound_alike(model, [*found.values()], runner)
    return is_learnt


def warn_if_cnn_has_learnt(data: Dataset, runner: Runner) -> None:
    """Those features were fitted to the bundled model's labels, which no split can leave out."""
    found = signatures_of(data, runner) if "cnn" in data.feature_sets else {}
    if found and (learnt := int(sound_alike(load_model(), [*found.values()], runner).sum())):
        warn(
            f"the network behind the cnn features learnt the labels of {learnt:,} of these "
            f"{len(data.rows):,} sounds, so a score on them is no test; use broad alone, or "
            "other recordings"
        )


def are_new(data: Dataset, is_learnt: np.ndarray) -> np.ndarray:
    """The rows that are not learnt, and share no recording with one that is."""
    recordings = data.origins.recordings
    return ~np.isin(recordings, recordings[is_learnt])


def sound_alike(
    model: Model | LabelModel, signatures: list[np.ndarray], runner: Runner
) -> np.ndarray:
    is_alike = np.zeros(len(signatures), bool)
    if model.signatures is not None:
        for group in copy_groups([*signatures, *model.signatures], runner):
            if max(group) >= len(signatures):
                is_alike[[n for n in group if n < len(signatures)]] = True
    return is_alike


def _have_fingerprints(model: Model | LabelModel, values: np.ndarray) -> np.ndarray:
    """A model that stores no fingerprints is known only by its exemplars."""
    known = model.fingerprints
    if known is None and isinstance(model, Model) and model.exemplars:
        known = feature_fingerprints(model.network, model.exemplars.values)
    if known is None or not len(values):
        return np.zeros(len(values), bool)
    # Among few features, different notes come close by chance.
    tolerance = _TOLERANCE if values.shape[1] >= FINGERPRINT_SIZE else 1e-6
    return (
        scipy.spatial.KDTree(known).query(feature_fingerprints(model.network, values), p=np.inf)[0]
        < tolerance
    )
