"""How unlike listeners would find each pair of sounds. Nothing here has seen a rating.

Pairs are in the order of SciPy's `pdist`.
"""

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist
from sklearn.cluster import FeatureAgglomeration

from ...features.catalogue import ATTACK_TIME

_MOST_PARTS = 48
_ROUNDING = 1e-6  # of a feature's size: a smaller spread is only that of single precision


def standardised(features: np.ndarray) -> np.ndarray:
    """Each column with a mean of 0 and a deviation of 1, or all 0 if it does not vary."""
    values = np.asarray(features, np.float64)
    spread = values.std(axis=0)
    varies = spread > _ROUNDING * np.abs(values).max(axis=0)
    return (values - values.mean(axis=0)) / np.where(varies, spread, np.inf)


def classic_descriptors(features: pd.DataFrame) -> np.ndarray:
    """Of `timbre44` and the attack time, those that explain the axes of the published spaces.

    Two are of the envelope, two of brightness, one of irregularity and one of spectral change.
    """
    logarithms = np.log(features[["TC", "HC", "CentroidM"]].clip(lower=1e-6))
    return standardised(np.hstack([features[[ATTACK_TIME.name, "HD", "HV"]], logarithms]))


def plain_distances(views: list[np.ndarray]) -> np.ndarray:
    """The mean of the Euclidean distances in each view, each scaled to a mean square of 1."""
    return np.mean([_scaled(pdist(view)) for view in views], axis=0)


def distance_parts(views: list[np.ndarray], features: np.ndarray) -> np.ndarray:
    """Pairs x parts: the distance in each view, and in each feature. A fit weighs these.

    Where there are many features, those that vary together share a part.
    """
    values = standardised(features)
    values = values[:, values.any(axis=0)]
    clusters = np.arange(values.shape[1])
    if len(clusters) > _MOST_PARTS:
        clusters = FeatureAgglomeration(_MOST_PARTS).fit(values).labels_
    parts = [*views, *(values[:, clusters == n] for n in np.unique(clusters))]
    return np.column_stack([_scaled(pdist(part)).astype(np.float32) for part in parts])


def _scaled(distances: np.ndarray) -> np.ndarray:
    return distances / (np.sqrt(np.square(distances).mean()) or 1)
