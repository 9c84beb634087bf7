"""Weights of rows."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.validation import has_fit_parameter

from instrumentfs.errors import InputError
from instrumentfs.selection import RankSelector, SearchSelector, make_selector
from instrumentfs.selection.registry import DISCRETIZERS, METHODS, OBJECTIVES

# A forest draws its rows at random, and a repeated row has more chances.
EXACT = [
    n for n, m in METHODS.items() if m.takes_sample_weight and m.kind != "search" and n != "forest"
]

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "ignore:maxdep stopped")


@pytest.fixture
def table(rng):
    """Numeric and nominal columns with gaps, and a target that most of them bear on."""
    X = rng.normal(size=(150, 6))
    y = X @ [3, 2, 0, 1, 2, 1] + rng.normal(size=150)
    X[rng.random(X.shape) < 0.05] = np.nan
    X = X.astype(object)
    X[:, 4] = np.array(list("abc"))[np.digitize(X[:, 4].astype(float), [-0.5, 0.5])]
    return X, y


def classes(y):
    return np.digitize(y, [-2, 2])


def assert_weights_repeat_rows(selector, X, y):
    """Groups keep a row's repeats in one fold."""
    weights, groups = np.random.default_rng(1).integers(0, 4, len(y)), np.arange(len(y)) % 3
    rows = np.repeat(np.arange(len(y)), weights)
    order, scores = selector.fit(X[rows], y[rows], groups[rows]).order_, selector.scores_
    selector.fit(X, y, groups, sample_weight=weights)
    assert selector.order_.tolist() == order.tolist()
    assert selector.scores_ == pytest.approx(scores)


@pytest.mark.parametrize("method", EXACT)
def test_whole_weights_are_repeated_rows(table, method):
    X, y = table
    size = None if METHODS[method].chooses_size else 5
    assert_weights_repeat_rows(make_selector(method, size), X, classes(y))
    # A regression tree settles ties between columns by rounding.
    if METHODS[method].takes_measured and method not in ("tree", "beta-gamma"):
        assert_weights_repeat_rows(make_selector(method, size), X, y)


@pytest.mark.parametrize("discretize", DISCRETIZERS)
@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("method", ["ig", "jmi"])
def test_under_every_discretizer(rng, discretize, container, method):
    y = rng.integers(0, 3, 200)
    X = container(rng.normal(y[:, None], 1, (200, 4)).round(1) * (rng.random((200, 4)) < 0.7))
    selector = make_selector(method, 4, discretize=discretize, across_groups=True)
    assert_weights_repeat_rows(selector, X, y)


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_objectives(table, objective):
    X, y = table
    assert_weights_repeat_rows(SearchSelector("sfs", 3, objective=objective), X, classes(y))


def test_estimators_and_scores_are_weighted(table):
    X, y = table
    assert_weights_repeat_rows(SearchSelector("sfs", 3, scoring="balanced_accuracy"), X, classes(y))
    assert_weights_repeat_rows(SearchSelector("sfs", 3, estimator=GaussianNB()), X, classes(y))
    ridge = make_pipeline(StandardScaler(), Ridge(30))
    assert_weights_repeat_rows(SearchSelector("sfs", 3, estimator=ridge), X, y)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("method", ["ig", "jmi"])
def test_fractional_weights(rng, textbook, container, method):
    X, y, tenths = rng.integers(0, 3, (80, 1)), rng.integers(0, 2, 80), rng.integers(1, 30, 80)
    selector = make_selector(method, discretize="none").fit(container(X), y, None, tenths / 10)
    assert selector.scores_ == pytest.approx([textbook.I(X.repeat(tenths), y.repeat(tenths))])


def test_shares_that_sum_to_one_count_as_all_the_rows(wine):
    weighted = RankSelector("ig").fit(*wine, sample_weight=np.full(178, 1 / 178))
    assert weighted.feature_scores_ == pytest.approx(RankSelector("ig").fit(*wine).feature_scores_)


def test_a_forest_follows_the_heavy_rows(planted):
    X, y = planted
    for heavy, column in ((y < 2, 2), (y % 2 == 0, 5)):
        assert RankSelector("forest", 1).fit(X, y, None, 1 + 99 * heavy).order_.tolist() == [column]


@pytest.mark.parametrize(
    "selector",
    [
        *(
            make_selector(name)
            for name, method in METHODS.items()
            if not method.takes_sample_weight
        ),
        RankSelector("consensus", rankers=["ig", "relieff"]),
        SearchSelector(estimator=KNeighborsClassifier(3)),
        SearchSelector(scoring=lambda model, X, y: model.score(X, y)),
    ],
)
def test_weights_are_refused_where_they_mean_nothing(planted, selector):
    with pytest.raises(InputError, match="sample_weight"):
        selector.fit_transform(*planted, sample_weight=np.arange(160))


def test_the_signature_tells_which_methods_take_weights():
    assert has_fit_parameter(RankSelector("ig"), "sample_weight")
    assert not has_fit_parameter(RankSelector("relieff"), "sample_weight")


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([1, 1, -1], "at least 0"),
        ([1, 1, np.inf], "finite"),
        ([1, 1, np.nan], "missing"),
        ([1, 1], "has 2 values"),
        ([0, 0, 0], "above zero"),
        ([1, 1, 0], "1 class"),
    ],
)
def test_bad_weights(weights, message):
    with pytest.raises(InputError, match=message):
        RankSelector().fit([[1], [2], [3]], [0, 0, 1], sample_weight=weights)
