"""The projections of the registry, for standardised features."""

import numpy as np
from sklearn.base import TransformerMixin
from sklearn.decomposition import PCA, FastICA, MiniBatchDictionaryLearning
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.manifold import Isomap

from .lpp import LocalityPreservingProjection

_NEIGHBOURS = 10


def fit_projection(
    name: str, size: int, rows: np.ndarray, labels: np.ndarray, seed: int
) -> TransformerMixin | None:
    """A fitted map to `size` dimensions, or to as many as the data allows; None if none.

    For `dictionary`, `size` is the number of atoms, which may pass the number of features.
    """
    # LDA measures against the spread within the classes.
    parts = [rows[labels == each] for each in set(labels)] if name == "lda" else [rows]
    if not any(np.ptp(part, axis=0).any() for part in parts):
        return None
    if name == "dictionary":
        learner = MiniBatchDictionaryLearning(
            size,
            alpha=1,
            max_iter=10,
            fit_algorithm="cd",
            transform_algorithm="lasso_cd",
            random_state=seed,
        )
        return learner.fit(rows)
    size = max(1, min(size, int(np.linalg.matrix_rank(rows - rows.mean(axis=0)))))
    projections = {
        "pca": PCA(size, random_state=seed),
        "lda": LinearDiscriminantAnalysis(n_components=min(size, len(set(labels)) - 1)),
        # The sparse solver starts from an unseeded vector.
        "isomap": Isomap(
            n_components=size, n_neighbors=min(_NEIGHBOURS, len(rows) - 1), eigen_solver="dense"
        ),
        "ica": FastICA(size, random_state=seed),
        "lpp": LocalityPreservingProjection(size, n_neighbors=_NEIGHBOURS),
    }
    return projections[name].fit(rows, labels)
