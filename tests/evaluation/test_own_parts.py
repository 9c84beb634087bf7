"""A user's estimators, selectors and criteria, tuning, and regression, against scikit-learn."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_diabetes, load_wine
from sklearn.decomposition import PCA
from sklearn.feature_selection import RFE, SelectKBest, VarianceThreshold
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import mean_absolute_error, r2_score, root_mean_squared_error
from sklearn.model_selection import (
    GridSearchCV,
    KFold,
    LeaveOneGroupOut,
    StratifiedKFold,
    cross_val_predict,
)
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC

import instrumentfs as ifs
from instrumentfs.selection import InformationSelector, RankSelector
from signals import blobs

pytestmark = pytest.mark.filterwarnings("ignore:.*measured target")

WINE = load_wine(as_frame=True).frame
DIABETES = load_diabetes(as_frame=True, scaled=False).frame


def expected(*steps, table=WINE, kind=StratifiedKFold):
    folds = kind(10, shuffle=True, random_state=0)
    return cross_val_predict(make_pipeline(*steps), table.iloc[:, :-1], table.iloc[:, -1], cv=folds)


def predicted(*arguments, table=WINE, **options):
    result = ifs.evaluate(table, *arguments, **{"jobs": 1} | options)
    return result.predictions["predicted"].astype(table.dtypes.iloc[-1]).tolist()


class Nearest(ClassifierMixin, BaseEstimator):
    """Defined where no worker could import it."""

    def fit(self, X, y):
        self.inner_ = KNeighborsClassifier(1).fit(X, y)
        return self

    def predict(self, X):
        return self.inner_.predict(X)


def test_an_estimator_and_a_selector_are_cloned_into_each_fold():
    model, selector = LogisticRegression(class_weight={0: 9, 1: 1, 2: 1}), SelectKBest(k=3)
    assert predicted(model, select=selector) == expected(selector, StandardScaler(), model).tolist()
    assert not hasattr(model, "coef_")
    assert not hasattr(selector, "scores_")


@pytest.mark.slow
def test_a_name_is_shorthand_for_an_object():
    model = SVC(C=10, gamma=0.9, class_weight="balanced")
    assert (
        predicted("SVM:c=10, gamma=0.9")
        == predicted(model)
        == expected(StandardScaler(), model).tolist()
    )
    assert predicted(Nearest(), jobs=2) == predicted("knn")


def test_a_pipeline_gets_the_columns_as_they_are():
    table = blobs().assign(room=list("xy") * 30)[["room", "x", "noise0", "label"]]
    columns = make_column_transformer((OneHotEncoder(), ["room"]), ("passthrough", ["noise0"]))
    steps = columns, KNeighborsClassifier(3)
    assert predicted(make_pipeline(*steps), table=table) == expected(*steps, table=table).tolist()


def test_tuning_is_a_nested_search_that_keeps_groups_whole():
    table = WINE.assign(source=np.arange(len(WINE)) % 4)
    result = ifs.evaluate(table, "knn", tune=True, target="target", group="source", jobs=1)
    X, y, groups = WINE.iloc[:, :-1], WINE["target"], table["source"]
    for fold, (train, test) in enumerate(LeaveOneGroupOut().split(X, y, groups)):
        steps = make_pipeline(StandardScaler(), KNeighborsClassifier())
        grid = {"kneighborsclassifier__n_neighbors": [1, 3, 5, 9, 15]}
        search = GridSearchCV(steps, grid, cv=LeaveOneGroupOut())
        search.fit(X.iloc[train], y[train], groups=groups[train])
        k = result["tuned"][fold]["n_neighbors"]
        scores = search.cv_results_["mean_test_score"]
        assert scores[[1, 3, 5, 9, 15].index(k)] == pytest.approx(scores.max())
        steps.set_params(kneighborsclassifier__n_neighbors=k).fit(X.iloc[train], y[train])
        ours = result.predictions["predicted"][test].astype(int)
        assert ours.tolist() == steps.predict(X.iloc[test]).tolist()


def test_own_methods_beside_the_built_in_ones():
    def jmi(relevance, redundancy, conditional):
        return relevance - (redundancy - conditional).mean(axis=1)

    own = [
        jmi,
        InformationSelector(jmi),
        SelectKBest(),
        RFE(SVC(kernel="linear", max_iter=99)),
        VarianceThreshold(1),
    ]
    result = ifs.compare_methods(WINE, ["jmi", "fisher", *own], max_features=4, folds=3, jobs=2)
    curves = {name: each["accuracy"] for name, each in result["methods"].items()}
    assert curves["jmi"] == curves["jmi 2"] == curves["InformationSelector(jmi)"]
    assert curves["fisher"] == curves["SelectKBest"]
    assert (len(curves["RFE"]), len(curves["VarianceThreshold"])) == (4, 1)
    assert "SelectKBest" in result._repr_html_()


@pytest.mark.slow
def test_a_study_with_own_parts(tmp_path):
    parts = {"classifier": LogisticRegression(), "select": SelectKBest(k=4)}
    study = ifs.run_study(WINE, folds=3, jobs=1, output=tmp_path, **parts)
    assert (
        study["overall"]["accuracy"]
        == ifs.evaluate(WINE, LogisticRegression(), folds=3)["accuracy"]
    )
    assert (
        study["feature_sets"]["selected"]["accuracy"]
        == ifs.evaluate(WINE, "knn", select=SelectKBest(k=4), folds=3, jobs=1)["accuracy"]
    )
    text = " ".join(ifs.Study.load(tmp_path / "results.json").findings)
    assert "the LogisticRegression() on all 13" in text
    assert "4 features chosen by SelectKBest" in text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"classifier": "svm:cost=1"}, "svm has no parameter cost; it has C,"),
        ({"classifier": "svm:C"}, "as in svm:C=10"),
        ({"classifier": "svm:C=-1"}, "svm:C=-1 failed: The 'C' parameter"),
        ({"classifier": SVC}, "not its class"),
        ({"classifier": LinearRegression()}, "is a regressor, but the target holds classes"),
        ({"classifier": SVC(), "tune": True}, "GridSearchCV"),
        ({"classifier": "knn:n_neighbors=3", "tune": True}, "no parameter left"),
        ({"select": PCA(2)}, "does not select columns"),
        ({"select": VarianceThreshold(), "k": 2}, "chooses its own size"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(ifs.InputError, match=message):
        ifs.evaluate(WINE, jobs=1, **options)


def test_regression_scores_are_scikit_learns():
    guesses, truth = expected(LinearRegression(), table=DIABETES, kind=KFold), DIABETES["target"]
    result = ifs.evaluate(DIABETES, "linear")
    wanted = [f(truth, guesses) for f in (r2_score, mean_absolute_error, root_mean_squared_error)]
    assert [result[key] for key in ("r2", "mae", "rmse")] == pytest.approx(wanted)
    assert ifs.evaluate(DIABETES, "linear", select="mrmr", k=4, jobs=1)["r2"] == pytest.approx(
        0.47, abs=0.02
    )


@pytest.mark.parametrize("name", ["knn", "svm", "forest", "boost"])
def test_a_regressor_learns_in_any_unit(name):
    table = DIABETES.assign(target=1e4 * DIABETES["target"], site=np.arange(442) % 3)
    result = ifs.evaluate(table, name, target="target", group="site", jobs=1)
    assert 0.3 < result["r2"] < 0.6
    assert result.tables["left_out_sources"]["Examples"].sum() == 442


def test_comparisons_of_a_measured_target(command, tmp_path):
    DIABETES.to_csv(file := tmp_path / "t.csv", index=False)
    arguments = "compare", file, "--set", "all", "--set", "age,sex", "--classifier", "linear"
    result = command(*arguments, "--json").json
    everything, few = (each["r2"] for each in result["sets"].values())
    assert result["paired_tests"][0]["difference"] == pytest.approx(few - everything)
    assert result["paired_tests"][0]["p_value"] < 0.001
    assert "R²" in command(*arguments).out
    curves = ifs.compare_methods(DIABETES, ["pearson"], "linear", max_features=10, jobs=1)
    assert curves["methods"]["pearson"]["accuracy"][-1] == pytest.approx(everything)
    assert "R² by number of features" in curves._repr_html_()


def test_auto_shows_its_curve_and_knows_noise(command, rng, tmp_path):
    ifs.write_table(
        blobs(each=40).assign(label=rng.permutation(list("abc") * 40)), tmp_path / "t.csv"
    )
    done = command("select", tmp_path / "t.csv", "--method", "sfs", "-k", "auto")
    assert "Inner score" in done.out
    assert "chance" in done.err
    assert (
        len(
            command("select", tmp_path / "t.csv", "--method", "ig", "-k", 0.5, "--json").json[
                "selected"
            ]
        )
        == 3
    )


def test_scikit_learns_pandas_output_changes_nothing():
    table = blobs().assign(room=list("xyz") * 20, x=lambda t: t["x"].shift())
    options = {"target": "label", "select": "sfs", "k": 2, "folds": 3, "jobs": 1}
    with config_context(transform_output="pandas"):
        result = ifs.evaluate(table, **options)
    assert result == ifs.evaluate(table, **options)


def test_a_result_is_a_mapping():
    result = ifs.evaluate(WINE, "nb")
    assert "accuracy" in result
    assert result.get("r2") is None
    assert json.loads(json.dumps(dict(result))) == result.to_dict()


def test_importing_leaves_the_process_alone():
    """A large block that is freed would change how the C library's allocator behaves."""
    program = (
        "import logging, os, signal, tracemalloc, numpy, pandas, sklearn.base, scipy.fft\n"
        "def state(): return dict(os.environ), signal.getsignal(2), logging.root.handlers[:]\n"
        "before = state(); tracemalloc.start()\n"
        "import instrumentfs.features.batch, instrumentfs.api.extractor\n"
        "now, peak = tracemalloc.get_traced_memory()\n"
        "print(state() == before, peak - now < 10e6)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "True True\n"


@pytest.mark.parametrize("name", ["svm", "knn", "rbf", "forest", "ensemble"])
def test_confidence_says_how_often_a_row_is_right(name, rng):
    table = blobs(each=150, noise_columns=1, seed=1).drop(columns="y")
    table["x"] += rng.normal(scale=3, size=450)
    rows = ifs.evaluate(table, name, folds=3, jobs=1).predictions
    sure = rows["confidence"] >= rows["confidence"].median()
    assert rows["correct"][sure].mean() > rows["correct"][~sure].mean() + 0.05
    assert rows["confidence"].mean() == pytest.approx(rows["correct"].mean(), abs=0.13)


@pytest.mark.parametrize("selector", [RankSelector("fisher"), SelectKBest()], ids=["ours", "other"])
@pytest.mark.parametrize(
    ("k", "keep", "size"),
    [(0.29, [], 29), (3, ["c99"], 3), (1, ["c99"], 1), (0.01, ["c7", "c9"], 2)],
)
def test_a_name_and_an_object_pick_the_same(selector, k, keep, size, rng):
    table = pd.DataFrame(rng.normal(size=(60, 100))).add_prefix("c").assign(label=list("ab") * 30)
    by_name, by_object = (ifs.select(table, each, k, keep=keep) for each in ("fisher", selector))
    assert by_name["feature"].tolist() == by_object["feature"].tolist()
    assert (len(by_name), by_name["feature"].tolist()[: len(keep)]) == (size, keep)
