"""The selectors as scikit-learn estimators."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline
from sklearn.utils import estimator_checks, get_tags

from instrumentfs.selection import InformationSelector, RankSelector, SearchSelector

SELECTORS = [RankSelector(), InformationSelector(), SearchSelector()]
OTHERS = [
    RankSelector("svm"),
    RankSelector("laplacian"),
    RankSelector("relieff"),
    RankSelector("tree"),
    InformationSelector("cfs"),
    InformationSelector("mrmr-fcq"),
    SearchSelector("sbs", objective="scatter"),
]

pytestmark = pytest.mark.filterwarnings("ignore::instrumentfs.errors.DataWarning")


@estimator_checks.parametrize_with_checks(SELECTORS + OTHERS)
def test_estimator_checks(estimator, check):
    if "equivalence_on_sparse" in check.func.__name__ and not get_tags(estimator).input_tags.sparse:
        pytest.skip("scikit-learn 1.6.0 runs this check without reading the sparse tag")
    check(estimator)


@pytest.mark.filterwarnings("ignore:X .* feature names")
@pytest.mark.parametrize("selector", SELECTORS, ids=repr)
@pytest.mark.parametrize(
    "check",
    [
        "check_dataframe_column_names_consistency",
        "check_transformer_get_feature_names_out",
        "check_transformer_get_feature_names_out_pandas",
        "check_set_output_transform",
        "check_set_output_transform_pandas",
        "check_global_output_transform_pandas",
    ],
)
def test_checks_of_names_and_output(selector, check):
    getattr(estimator_checks, check)(type(selector).__name__, selector)


@pytest.mark.parametrize("selector", SELECTORS, ids=repr)
def test_grid_search_finds_the_planted_size(selector, planted):
    X, y = planted
    pipeline = Pipeline([("select", selector), ("classify", GaussianNB())])
    search = GridSearchCV(pipeline, {"select__n_features": [1, 2]}, cv=3)
    search.fit(pd.DataFrame(X, columns=list("abcdefgh")), y)
    assert search.best_estimator_[:-1].get_feature_names_out().tolist() == ["c", "f"]


@pytest.mark.parametrize("selector", SELECTORS, ids=repr)
def test_pandas_output_keeps_types_and_index(selector, mixed):
    X, y = mixed
    X.index += 100
    selector = sklearn.clone(selector).set_params(n_features=2, keep=["count", "shape"])
    assert selector.fit_transform(X, y).shape == (90, 2)
    selector.set_output(transform="pandas")
    pd.testing.assert_frame_equal(selector.fit_transform(X, y), X[["shape", "count"]])


@pytest.mark.parametrize("routing", [True, False])
def test_groups_reach_the_selector_inside_a_pipeline(planted, routing):
    X, y = planted
    groups = np.arange(160) // 20
    # This splitter raises unless it is given groups.
    selector = SearchSelector(n_features=2, cv=GroupKFold(3))
    pipeline = Pipeline([("select", selector), ("classify", GaussianNB())])
    params = {"groups" if routing else "select__groups": groups}
    with sklearn.config_context(enable_metadata_routing=routing):
        scores = cross_val_score(pipeline, X, y, cv=2, params=params, error_score="raise")
    assert scores.min() > 0.95


def test_weights_reach_the_selector_only_on_request(planted):
    X, y = planted
    weights = (y < 2) * 1.0  # These two classes differ in column 2 alone.
    with sklearn.config_context(enable_metadata_routing=True):
        selector = RankSelector("fisher", 8)
        classifier = GaussianNB().set_fit_request(sample_weight=False)
        pipeline = Pipeline([("select", selector), ("classify", classifier)])
        selector.set_fit_request(sample_weight=True)
        pipeline.fit(X, y, sample_weight=weights)
        assert selector.feature_scores_[5] < 0.1
        classifier.set_fit_request(sample_weight=True)
        pipeline.set_params(select=RankSelector("fisher", 8)).fit(X, y, sample_weight=weights + 1)
        assert pipeline[0].scores_.tolist() == RankSelector("fisher", 8).fit(X, y).scores_.tolist()
