"""Measured targets."""

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_selection import RFE, f_classif, f_regression, r_regression
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import minmax_scale, scale
from sklearn.svm import SVR

from instrumentfs.errors import InputError
from instrumentfs.selection import RankSelector, SearchSelector, make_selector
from instrumentfs.selection.rankers.svm import svm_weights
from instrumentfs.selection.registry import METHODS, OBJECTIVES

MEASURED = [n for n, m in METHODS.items() if m.takes_measured and n not in ("laplacian", "minred")]

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.fixture
def line(rng):
    X = rng.normal(size=(400, 5))
    return X, X[:, 1] - X[:, 3] + rng.normal(0, 0.1, 400)


@pytest.mark.usefixtures("small_forests")
@pytest.mark.parametrize("method", MEASURED)
def test_planted_columns_are_found_in_any_unit(line, method):
    X, y = line
    assert sorted(make_selector(method, 2, cv=2).fit(X, 1e-9 * y + 1e-6).order_) == [1, 3]


@pytest.mark.parametrize("objective", [n for n, m in OBJECTIVES.items() if m.takes_measured])
def test_objectives_find_planted_columns(line, objective):
    assert sorted(SearchSelector("sfs", 2, objective=objective).fit(*line).order_) == [1, 3]


@pytest.mark.parametrize("method", [n for n, m in METHODS.items() if not m.takes_measured])
def test_methods_for_classes_name_others(diabetes, method):
    for selector in (RankSelector(method), RankSelector("consensus", rankers=["ig", method])):
        with pytest.raises(InputError, match=f"{method} needs classes.*measured.*pearson"):
            selector.fit(*diabetes)


@pytest.mark.parametrize(
    ("y", "options", "task"),
    [
        (np.arange(60) ** 2, {}, "regression"),
        (np.arange(60) % 3, {}, "classification"),
        (np.arange(60) % 3 / 2, {}, "classification"),
        (np.arange(60) % 3 / 2, {"task": "regression"}, "regression"),
        (pd.Categorical(np.arange(60) // 2 * 1.5), {}, "classification"),
        (np.arange(60) // 2, {"estimator": GaussianNB()}, "classification"),
        (np.arange(60) % 3, {"estimator": make_pipeline(LinearRegression())}, "regression"),
        ((np.arange(60) % 3).astype(str), {"task": "regression"}, "regression"),
        (
            np.arange(60) % 3 / 2,
            {"task": "classification", "scoring": "f1_macro"},
            "classification",
        ),
    ],
)
def test_the_task_is_recognised_or_given(rng, y, options, task):
    assert make_selector("sfs", 1, **options).fit(rng.random((60, 2)), y).task_ == task


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        (["a", "b"], {"task": "regression"}, "needs numbers in y; got 'a'"),
        ([0, 1], {"task": "regression", "estimator": GaussianNB()}, "is for classification"),
        ([0.5, 1], {"estimator": GaussianNB()}, "y is continuous"),
        ([0.5, 0.5], {}, "1 value"),
    ],
)
def test_a_task_that_does_not_fit(y, options, message):
    with pytest.raises(InputError, match=message):
        make_selector("pearson", **options).fit([[1], [2]], y)


def test_moments_are_those_of_scikit_learn(diabetes):
    pearson, fisher = (
        RankSelector(m).fit(*diabetes).feature_scores_ for m in ("pearson", "fisher")
    )
    assert pearson == pytest.approx(abs(r_regression(*diabetes)))
    assert fisher * (442 - 2) == pytest.approx(f_regression(*diabetes)[0])


def test_four_mrmr_features_explain_diabetes(diabetes):
    model = make_pipeline(make_selector("mrmr", 4), LinearRegression())
    folds = KFold(10, shuffle=True, random_state=0)
    assert cross_val_score(model, *diabetes, cv=folds).mean() == pytest.approx(0.47, abs=0.01)


@pytest.mark.parametrize("n_bins", [2, 4, 5])
def test_information_is_about_the_binned_target(line, textbook, n_bins):
    X, y = line
    expected = [textbook.I(*(pd.qcut(v, n_bins, labels=False) for v in (x, y))) for x in X.T]
    assert RankSelector("ig", n_bins=n_bins).fit(X, y).feature_scores_ == pytest.approx(expected)


def test_a_dominant_value_leaves_the_target_two_bins(rng, textbook):
    y = np.r_[np.zeros(92), rng.random(8) + 1]
    assert RankSelector("ig").fit(y[:, None] > 0, y).scores_ == pytest.approx([textbook.H(y > 0)])


@pytest.mark.parametrize(
    ("method", "combine"), [("mrmr-fcd", np.subtract), ("mrmr-fcq", np.divide)]
)
@pytest.mark.parametrize(("table", "statistic"), [("wine", f_classif), ("diabetes", f_regression)])
def test_mrmr_by_f_and_correlation(request, method, combine, table, statistic):
    X, y = request.getfixturevalue(table)
    f, correlations = statistic(X, y)[0], X.corr().abs().to_numpy()
    selector = make_selector(method, 6).fit(X, y)
    for step, column in enumerate(selector.order_):
        picked = selector.order_[:step]
        scores = combine(f, correlations[picked].mean(axis=0)) if step else f.copy()
        scores[picked] = -np.inf
        assert (column, selector.scores_[step]) == (scores.argmax(), pytest.approx(scores.max()))


def test_rrelieff_follows_its_definition(line):
    X, y = map(minmax_scale, line)
    near = abs(X[:, None] - X).sum(axis=2).argsort(axis=1)[:, 1:11]
    column, target = abs(X[near] - X[:, None]).reshape(-1, 5), abs(y[near] - y[:, None]).ravel()
    expected = np.average(column, 0, target) - np.average(column, 0, 1 - target)
    assert RankSelector("relieff").fit(*line).feature_scores_ == pytest.approx(expected)


def test_svr_elimination_is_that_of_libsvm(diabetes):
    X, y = minmax_scale(diabetes[0]), scale(diabetes[1])
    machine = SVR(kernel="linear", tol=1e-6)
    assert svm_weights(X, y) == pytest.approx(machine.fit(X, y).coef_[0], abs=1e-3)
    expected = RFE(machine, n_features_to_select=1).fit(X, y).ranking_
    assert RankSelector("svm").fit(*diabetes).ranking_.tolist() == expected.tolist()


def test_svr_on_more_columns_than_rows(rng):
    X = rng.normal(size=(40, 60))
    assert RankSelector("svm", 1).fit(X, X[:, 50]).order_.tolist() == [50]


def test_scatter_is_explained_over_residual_variance(diabetes):
    X, y = diabetes
    selector = SearchSelector("sfs", 4, objective="scatter").fit(X, y)
    chosen = selector.transform(X)
    explained = LinearRegression().fit(chosen, y).score(chosen, y)
    assert selector.scores_[-1] == pytest.approx(explained / (1 - explained))
