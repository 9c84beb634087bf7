import numpy as np
import pytest
import scipy.stats
from sklearn import metrics

from instrumentfs.evaluation.curves import stability
from instrumentfs.evaluation.scores import accuracy_interval, paired_test, score
from instrumentfs.evaluation.study.geometry import residual_variance


@pytest.mark.parametrize("seed", range(5))
def test_scores_equal_scikit_learns_and_scipys(seed):
    truth, predicted = np.random.default_rng(seed).choice(list("abc"), (2, 50)).astype(object)
    found = score(truth, predicted)
    assert found["accuracy"] == metrics.accuracy_score(truth, predicted)
    assert found["balanced_accuracy"] == pytest.approx(
        metrics.balanced_accuracy_score(truth, predicted)
    )
    assert found["confusion"]["counts"] == metrics.confusion_matrix(truth, predicted).tolist()
    wilson = scipy.stats.binomtest((truth == predicted).sum(), 50).proportion_ci(method="wilson")
    assert found["interval"] == pytest.approx(wilson, abs=1e-6)


def test_equal_groups_give_the_t_interval_of_their_accuracies():
    rates = np.array([50, 60, 70, 80, 90])
    right = (np.arange(100) < rates[:, None]).ravel()
    expected = scipy.stats.ttest_1samp(rates / 100, 0).confidence_interval()
    assert accuracy_interval(right, np.repeat(range(5), 100)) == pytest.approx(expected)


def test_the_paired_test_is_the_corrected_resampled_t_test(rng):
    first, second = rng.random((2, 10, 30)) < rng.uniform([[[0.7]], [[0.5]]], 1, (2, 10, 1))
    gains = first.mean(axis=1) - second.mean(axis=1)
    t = gains.mean() / np.sqrt((1 / 10 + 30 / 270) * gains.var(ddof=1))
    found = paired_test(first.ravel(), second.ravel(), np.repeat(range(10), 30))
    assert found["p_value"] == pytest.approx(2 * scipy.stats.t.sf(abs(t), 9))
    assert paired_test(first.ravel(), first.ravel(), np.repeat(range(10), 30))["p_value"] == 1


def test_two_folds_that_agree_prove_nothing():
    first, second = np.tile(np.arange(10) < 7, 2), np.tile(np.arange(10) < 5, 2)
    found = paired_test(first, second, np.repeat([0, 1], 10))
    assert found["p_value"] > 0.2
    assert found["interval"][0] < 0 < found["difference"] < found["interval"][1]


@pytest.mark.parametrize("n_groups", [2, 3, 5, 10])
@pytest.mark.parametrize(("sizes", "spread"), [((10, 10), 0), ((40, 40), 0.3), ((6, 150), 0.3)])
def test_false_alarms_stay_within_the_level(n_groups, sizes, spread, rng):
    """Two models that are equally good overall, though each has its better and worse groups."""
    groups = np.repeat(range(n_groups), np.geomspace(*sizes, n_groups).round().astype(int))
    rates = 0.5 + rng.uniform(-spread, spread, (500, 2, n_groups))
    trials = rng.random((500, 2, len(groups))) < rates[..., groups]
    assert np.mean([paired_test(*each, groups)["p_value"] < 0.05 for each in trials]) <= 0.05
    intervals = np.array([accuracy_interval(each[0], groups) for each in trials])
    assert np.mean((intervals[:, 0] <= 0.5) & (intervals[:, 1] >= 0.5)) >= 0.92


def test_stability_of_two_subsets_is_kunchevas_index():
    shared, size, columns = 2, 4, 10
    expected = (shared * columns - size**2) / (size * (columns - size))
    assert stability(["abcd", "cdef"], columns) == pytest.approx(expected)
    assert stability(["ab"] * 5, columns) == 1


def test_a_scaled_rotation_leaves_no_residual_variance(rng):
    points = rng.normal(size=(30, 2))
    distances = scipy.spatial.distance.pdist(points)
    assert residual_variance(distances, points @ [[3, 4], [-4, 3]]) == pytest.approx(0, abs=1e-12)
    assert residual_variance(distances, points[:, :1]) > 0.2
