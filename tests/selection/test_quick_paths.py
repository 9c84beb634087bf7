"""Each quick path against a plain way to the same answer."""

import numpy as np
import pytest
from sklearn.metrics import mutual_info_score

from instrumentfs.selection import RankSelector, make_selector
from instrumentfs.selection.information import discretize
from instrumentfs.selection.rankers import relief


def test_a_short_wide_table_gives_each_columns_information(rng):
    X, y = rng.integers(0, 4, (60, 500)), rng.integers(0, 3, 60)
    found = make_selector("mim", 500).fit(X, y)
    expected = [mutual_info_score(X[:, j], y) / np.log(2) for j in found.order_[::10]]
    np.testing.assert_allclose(found.scores_[::10], expected, atol=1e-10)


@pytest.mark.parametrize("decimals", [0, 1, 8])
def test_quantiles_of_many_columns_equal_those_of_each_alone(rng, monkeypatch, decimals):
    X, y = rng.normal(0, 3, (97, 40)).round(decimals), rng.integers(0, 3, 97)
    X[rng.random(X.shape) < 0.003] = np.nan
    together = make_selector("jmi", 40).fit(X, y)
    monkeypatch.setattr(discretize, "MOST_ROWS_TOGETHER", 0)
    np.testing.assert_allclose(make_selector("jmi", 40).fit(X, y).scores_, together.scores_)


@pytest.mark.parametrize("kind", ["plain", "tied", "heavy tails", "tiny class", "measured"])
@pytest.mark.parametrize("k", [1, 10, 40])
def test_screening_changes_no_relieff_weight(rng, monkeypatch, kind, k):
    X, y = rng.normal(size=(1_100, 70)), rng.integers(0, 3, 1_100)
    X = {"tied": X.round()[:, :9], "heavy tails": X**7}.get(kind, X)
    y = {"tiny class": np.r_[3, 4, 4, y[3:]], "measured": X[:, 0] + X[:, 1] ** 2}.get(kind, y)
    selector = RankSelector("relieff", n_neighbors=k, n_samples=151)
    screened = selector.fit(X, y).feature_scores_
    monkeypatch.setattr(relief, "FEWEST_ROWS_TO_SCREEN", 10**9)
    np.testing.assert_allclose(screened, selector.fit(X, y).feature_scores_, atol=1e-12)
