import numpy as np
import pytest
import scipy.linalg
from scipy.spatial.distance import cdist
from sklearn.datasets import make_circles
from sklearn.utils.estimator_checks import parametrize_with_checks

import instrumentfs as ifs
from instrumentfs.evaluation.models.registry import CLASSIFIERS
from signals import blobs


@parametrize_with_checks([ifs.RBFNetwork(), ifs.LocalityPreservingProjection(n_components=1)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_the_rbf_network_is_gaussian_units_and_a_ridge_output():
    rows, labels = make_circles(200, noise=0.05, factor=0.4, random_state=0)
    network = ifs.RBFNetwork(5, gamma=2, alpha=0.1, random_state=0).fit(rows, labels)
    assert network.centers_.shape == (10, 2)
    units = np.exp(-2 * cdist(rows, network.centers_, "sqeuclidean"))
    units -= units.mean(axis=0)
    weights = np.linalg.solve(units.T @ units + 0.1 * np.eye(10), units.T @ (2.0 * labels - 1))
    np.testing.assert_allclose(network.decision_function(rows), units @ weights, atol=1e-8)
    assert network.score(*make_circles(200, noise=0.05, factor=0.4, random_state=1)) > 0.98


def test_lpp_solves_the_generalised_eigenproblem(rng):
    rows = rng.normal(size=(60, 4)) * [1, 2, 3, 4]
    distances = cdist(rows, rows, "sqeuclidean")
    near = (distances > 0) & (distances <= np.sort(distances)[:, [5]])
    weights = np.where(near | near.T, np.exp(-distances / 7), 0)
    degree = np.diag(weights.sum(axis=1))
    centred = rows - np.average(rows, axis=0, weights=degree.diagonal())
    values, vectors = scipy.linalg.eigh(
        centred.T @ (degree - weights) @ centred, centred.T @ degree @ centred
    )
    lpp = ifs.LocalityPreservingProjection(2, n_neighbors=5, width=7).fit(rows)
    np.testing.assert_allclose(lpp.eigenvalues_, values[:2])
    np.testing.assert_allclose(abs(lpp.components_), abs(vectors[:, :2].T), atol=1e-9)


def test_lpp_keeps_clusters_where_variance_would_not(rng):
    side = np.repeat([-1, 1], 200)
    rows = np.c_[rng.uniform(-5, 5, 400), side + rng.normal(0, 0.02, 400), np.ones(400)]
    projected = ifs.LocalityPreservingProjection(1).fit_transform(rows)[:, 0]
    assert abs(np.corrcoef(projected, side)[0, 1]) > 0.95


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_every_classifier_takes_gaps_and_nominal_columns(name):
    table = blobs(noise_columns=1).assign(colour=["red", "blue", None] * 20)
    table.loc[::9, "noise0"] = np.nan
    assert ifs.evaluate(table, name, folds=2, jobs=1)["accuracy"] > 0.9
