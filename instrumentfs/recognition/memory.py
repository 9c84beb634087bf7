"""Which notes a model has learnt from, so that no test counts one of them as new."""

from typing import TYPE_CHECKING

import numpy as np

from .network import Network, standardise

if TYPE_CHECKING:
    from .model import Model

MARKS = 8

_TOLERANCE = 0.02  # in standard deviations of a feature; another format moves a mark less


def note_marks(network: Network, values: np.ndarray) -> np.ndarray:
    """A few fixed projections of each note's features. The same note has the same marks."""
    standard = standardise(values, network.mean, network.scale)
    n_features = standard.shape[1]
    axes = np.cos(np.outer(np.arange(1, n_features + 1) ** 2, np.sqrt(np.arange(MARKS) + 0.5)))
    # Not a matrix product, which at these small sizes crashed Windows' OpenBLAS under Wine.
    marks = np.einsum("nf,fm->nm", standard, axes)
    return (marks * np.sqrt(2 / n_features)).astype(np.float32)


def has_learnt(model: "Model", values: np.ndarray) -> np.ndarray:
    """Whether each row of features was among its training notes.

    A model that stores no marks is known only by its exemplars.
    """
    from scipy.spatial import KDTree

    known = model.learnt
    if known is None and model.exemplars:
        known = note_marks(model.network, model.exemplars.values)
    if known is None:
        return np.zeros(len(values), bool)
    # Among few features, different notes come close by chance.
    tolerance = _TOLERANCE if values.shape[1] >= MARKS else 1e-6
    return KDTree(known).query(note_marks(model.network, values), p=np.inf)[0] < tolerance
