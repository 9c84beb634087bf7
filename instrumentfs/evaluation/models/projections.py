"""The projections of the registry, for standardised features. scikit-learn has all but LPP."""

import numpy as np
import scipy.linalg
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.decomposition import PCA, FastICA, MiniBatchDictionaryLearning
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.manifold import Isomap
from sklearn.neighbors import NearestNeighbors
from sklearn.utils.validation import check_is_fitted, validate_data

from ...errors import InputError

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


class LocalityPreservingProjection(
    ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator
):
    """The linear map that best keeps neighbours together (He and Niyogi, 2003).

    With W the heat-kernel weights of the neighbour graph, D their row sums and L = D - W, the
    components are the solutions of ``X' L X a = l X' D X a`` with the smallest l. X is first
    centred on its D-weighted mean, which rules out the constant solution.

    Parameters
    ----------
    n_components : int, default=2
        Dimensions to keep. Those beyond the rank of the data are zero.
    n_neighbors : int, default=10
        Two rows are joined if either is among the other's nearest.
    width : float or None, default=None
        t in the weight ``exp(-distance^2 / t)``. None takes the neighbours' mean squared distance.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
    eigenvalues_ : ndarray, one for each component within the data's rank
    mean_ : ndarray of shape (n_features,)

    Examples
    --------
    >>> rows = np.random.default_rng(0).normal(size=(50, 6))
    >>> LocalityPreservingProjection(n_components=2).fit_transform(rows).shape
    (50, 2)
    """

    def __init__(
        self, n_components: int = 2, *, n_neighbors: int = 10, width: float | None = None
    ) -> None:
        self.n_components = n_components
        self.n_neighbors = n_neighbors
        self.width = width

    def fit(self, X: ArrayLike, y: object = None) -> "LocalityPreservingProjection":
        """Find the components. `y` is ignored."""
        rows = validate_data(self, X, dtype=np.float64, ensure_min_samples=2)
        if not 1 <= self.n_components <= rows.shape[1]:
            raise InputError(
                f"n_components must be from 1 to n_features = {rows.shape[1]}, "
                f"not {self.n_components}"
            )
        if self.width is not None and not self.width > 0:
            raise InputError(f"width must be above 0 or None, not {self.width!r}")
        neighbours = NearestNeighbors(n_neighbors=min(self.n_neighbors, len(rows) - 1)).fit(rows)
        weights = neighbours.kneighbors_graph(mode="distance")
        squares = np.square(weights.data)
        weights.data = np.exp(-squares / (self.width or squares.mean() or 1))
        weights = weights.maximum(weights.T)
        degree = np.asarray(weights.sum(axis=1)).ravel()
        self.mean_ = degree @ rows / degree.sum()
        centred = rows - self.mean_

        # Whitening by X' D X, without its null space, leaves an ordinary eigenproblem.
        _, scale, axes = scipy.linalg.svd(np.sqrt(degree)[:, None] * centred, full_matrices=False)
        kept = scale > 1e-9 * scale[0]
        whiten = axes[kept].T / scale[kept]
        white = centred @ whiten
        values, vectors = np.linalg.eigh(np.eye(kept.sum()) - white.T @ (weights @ white))
        self.eigenvalues_ = values[: self.n_components]
        self.components_ = np.zeros((self.n_components, rows.shape[1]))
        self.components_[: len(self.eigenvalues_)] = (whiten @ vectors[:, : self.n_components]).T
        largest = np.abs(self.components_).argmax(axis=1)[:, None]
        self.components_ *= np.sign(np.take_along_axis(self.components_, largest, axis=1))
        self._n_features_out = self.n_components
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        """Project rows onto the components."""
        check_is_fitted(self)
        rows = validate_data(self, X, dtype=np.float64, reset=False)
        return (rows - self.mean_) @ self.components_.T
