"""A radial basis function network."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.cluster import KMeans
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from ...errors import InputError


class RBFNetwork(ClassifierMixin, BaseEstimator):
    """Gaussian units on k-means centres of each class, and a linear output layer.

    Unit j outputs ``exp(-gamma * ||x - centre_j||^2)``. The output weights are the ridge
    least-squares fit to the classes. Standardise the features first.

    Parameters
    ----------
    n_centers : int or None, default=None
        Centres for each class. None takes twice the square root of the class's size.
    gamma : float or None, default=None
        The units' inverse squared width. None takes 1 / the total variance of the features.
    alpha : float, default=0.001
        The ridge penalty on the output weights.
    random_state : int, RandomState or None, default=None
        Seeds k-means.

    Attributes
    ----------
    centers_ : ndarray of shape (n_units, n_features)
    gamma_ : float
    classes_ : ndarray of shape (n_classes,)

    Examples
    --------
    >>> xor = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> RBFNetwork(random_state=0).fit(xor, [0, 1, 1, 0]).predict(xor).tolist()
    [0, 1, 1, 0]
    """

    def __init__(
        self,
        n_centers: int | None = None,
        *,
        gamma: float | None = None,
        alpha: float = 0.001,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.n_centers = n_centers
        self.gamma = gamma
        self.alpha = alpha
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> "RBFNetwork":
        """Place the centres, then fit the output layer."""
        for name, value in (("n_centers", self.n_centers), ("gamma", self.gamma)):
            if value is not None and not value > 0:
                raise InputError(f"{name} must be above 0 or None, not {value!r}")
        rows, labels = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(labels)
        self.classes_ = np.unique(labels)
        self.centers_ = np.vstack([self._centers(rows[labels == name]) for name in self.classes_])
        self.gamma_ = self.gamma or 1 / (float(rows.var(axis=0).sum()) or 1)
        self._output = RidgeClassifier(self.alpha).fit(self._units(rows), labels)
        return self

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """The output for each class, or for the second of two."""
        units = self._checked_units(X)
        return self._output.decision_function(units)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The class with the largest output."""
        units = self._checked_units(X)
        return self._output.predict(units)

    def _centers(self, rows: np.ndarray) -> np.ndarray:
        distinct = np.unique(rows, axis=0)
        wanted = self.n_centers or round(2 * np.sqrt(len(rows)))
        if wanted >= len(distinct):
            return distinct
        return KMeans(wanted, n_init=1, random_state=self.random_state).fit(rows).cluster_centers_

    def _checked_units(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        return self._units(validate_data(self, X, dtype=np.float64, reset=False))

    def _units(self, rows: np.ndarray) -> np.ndarray:
        return rbf_kernel(rows, self.centers_, gamma=self.gamma_)
