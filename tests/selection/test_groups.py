"""Selection across groups, and sizes chosen by inner cross-validation."""

import numpy as np
import pytest
import sklearn
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

from instrumentfs.errors import DataWarning, InputError
from instrumentfs.selection import SearchSelector, make_selector
from instrumentfs.selection.folds import shuffled_folds


@pytest.fixture
def sources(rng):
    """Eight sources of one class each. Column 0 tells the source; 1 tells the class, less well."""
    groups = np.arange(800) % 8
    y = groups // 4
    X = rng.normal(size=(800, 4))
    X[:, 0] = np.array([0, 2, 4, 6, 1, 3, 5, 7])[groups]
    X[:, 1] += 1.5 * y
    return X, y, groups


@pytest.mark.parametrize(
    "method", ["ig", "su", "relieff", "forest", "mim", "jmi", "cmim", "maxdep", "fcbf", "cfs"]
)
def test_across_groups_prefers_what_carries_over(sources, method):
    assert make_selector(method, 1).fit(*sources).order_.tolist() == [0]
    assert make_selector(method, 1, across_groups=True).fit(*sources).order_.tolist() == [1]


@pytest.mark.parametrize("cv", [None, 4])
def test_a_search_keeps_groups_whole(sources, cv):
    X, y, groups = sources
    assert SearchSelector("sfs", 1, cv=cv).fit(X, y).order_.tolist() == [0]
    assert SearchSelector("sfs", 1, cv=cv).fit(X, y, groups).order_.tolist() == [1]


def test_groups_that_agree_cost_little(sources):
    plain, across = (
        make_selector("ig", across_groups=flag).fit(*sources).feature_scores_[1]
        for flag in (False, True)
    )
    assert 0.9 * plain < across <= plain


def test_classes_confined_to_one_group_cannot_be_judged(planted):
    X, y = planted
    with pytest.warns(DataWarning, match="No class occurs in two groups"):
        make_selector("ig", 2, across_groups=True).fit(X, y, y)


def test_one_group_cannot_be_split(planted):
    with pytest.raises(InputError, match="1 group"):
        SearchSelector().fit(*planted, np.zeros(160))


@pytest.mark.parametrize("method", ["fisher", "sfs"])
def test_auto_pools_a_score_that_one_class_cannot_give(sources, method):
    selector = make_selector(method, "auto", estimator=GaussianNB(), scoring="roc_auc")
    assert selector.fit(*sources).order_.tolist() == [1]


@pytest.mark.parametrize("method", ["fisher", "svm", "jmi", "relieff", "sfs"])
@pytest.mark.filterwarnings("ignore:No subset beats chance")
def test_a_training_fold_may_hold_one_class(planted, method):
    X, y = planted
    assert len(make_selector(method, "auto").fit(X, y % 2, y % 2).order_) == 1


@pytest.mark.parametrize("seed", range(3))
def test_auto_is_the_one_standard_error_rule(wine, seed):
    X, y = wine
    folds = StratifiedKFold(4, shuffle=True, random_state=seed)
    models = [make_pipeline(make_selector("fisher", k), GaussianNB()) for k in range(1, 14)]
    scores = np.array([cross_val_score(model, X.to_numpy(), y, cv=folds) for model in models])
    top = scores[scores.mean(axis=1).argmax()]
    expected = 1 + np.argmax(scores.mean(axis=1) >= top.mean() - top.std(ddof=1) / 2)
    selector = make_selector("fisher", "auto", estimator=GaussianNB(), cv=folds).fit(X, y)
    assert len(selector.order_) == expected


@pytest.mark.parametrize("method", ["fisher", "jmi", "sfs"])
def test_selection_on_noise_scores_at_chance(rng, method):
    model = make_pipeline(make_selector(method, 5), GaussianNB())
    assert cross_val_score(model, rng.normal(size=(200, 300)), np.arange(200) % 2).mean() < 0.6


@pytest.mark.parametrize("seed", range(5))
def test_grouped_folds_keep_groups_whole_and_classes_in_proportion(seed):
    groups = np.random.default_rng(seed).permutation(120) // 4
    labels = np.digitize(groups, [5, 15])
    folds = shuffled_folds(labels, groups, 5, seed, stratify=True)
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(120))
    for train, test in folds:
        assert np.bincount(labels[test]).tolist() == [4, 8, 12]
        assert not set(groups[train]) & set(groups[test])


@pytest.mark.skipif(
    tuple(map(int, sklearn.__version__.split(".")[:2])) < (1, 8), reason="its shuffle is faulty"
)
@pytest.mark.parametrize("seed", range(5))
def test_grouped_folds_are_those_of_scikit_learn(seed):
    labels, groups = np.random.default_rng(seed).integers(0, [[3], [25]], (2, 200))
    expected = StratifiedGroupKFold(4, shuffle=True, random_state=seed).split(
        labels, labels, groups
    )
    folds = shuffled_folds(labels, groups, 4, seed, stratify=True)
    assert [test.tolist() for _, test in folds] == [test.tolist() for _, test in expected]


@pytest.mark.usefixtures("small_forests")
def test_permutation_holds_out_whole_groups(sources):
    X, y, groups = sources
    assert make_selector("permutation", 1).fit(X, y).order_.tolist() == [0]
    assert make_selector("permutation", 1).fit(X, y, groups).order_.tolist() == [1]
