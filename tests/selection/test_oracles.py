"""Agreement with Weka, FEAST and praznik on their recorded answers."""

import numpy as np
import pytest
from sklearn.preprocessing import minmax_scale

from instrumentfs.selection import InformationSelector, RankSelector
from instrumentfs.selection.information.discretize import mdl_cuts
from instrumentfs.selection.measures import n_log_n_table
from instrumentfs.selection.rankers.svm import svm_weights

NUMERIC = ["iris", "glass", "ionosphere", "diabetes", "segment", "wine", "wdbc"]
WEKA = [*NUMERIC, "soybean", "vote", "labor"]
DISCRETE = [f"{name}_discrete" for name in ("lung", "colon", "srbct", "soybean", "wdbc")]
# Weka 3.6.14's SVMAttributeEval, with its defaults, on each class against the rest.
SVM_ORDERS = {
    "glass": {
        0: [3, 2, 0, 5, 8, 6, 4, 1, 7],
        1: [8, 1, 4, 5, 3, 7, 2, 6, 0],
        2: [1, 5, 6, 2, 4, 3, 7, 0, 8],
        4: [5, 3, 1, 7, 2, 4, 0, 6, 8],
        5: [1, 7, 4, 8, 5, 0, 3, 2, 6],
        6: [7, 3, 1, 4, 5, 6, 2, 0, 8],
    },
    "segment": {
        0: [13, 15, 12, 18, 1, 17, 0, 14, 9, 10, 11, 16, 5, 3, 6, 8, 7, 4, 2],
        1: [16, 11, 9, 13, 12, 10, 0, 14, 5, 1, 7, 17, 4, 18, 8, 6, 15, 3, 2],
        2: [15, 18, 17, 5, 13, 10, 7, 16, 0, 9, 11, 8, 1, 6, 14, 4, 12, 3, 2],
        3: [6, 5, 7, 17, 18, 12, 15, 1, 9, 14, 13, 10, 11, 16, 8, 3, 4, 0, 2],
        4: [9, 11, 7, 10, 17, 16, 13, 5, 18, 12, 1, 0, 14, 15, 3, 4, 8, 6, 2],
        5: [1, 18, 15, 17, 7, 5, 14, 6, 11, 13, 4, 10, 3, 16, 0, 9, 12, 8, 2],
        6: [18, 15, 1, 12, 17, 13, 16, 7, 14, 9, 5, 10, 11, 3, 0, 8, 6, 4, 2],
    },
}
EVALUATORS = {
    "ig": "info_gain",
    "gr": "gain_ratio",
    "su": "symmetrical_uncertainty",
    "chi2": "chi_squared",
}
CRITERIA = {
    "MIM": "mim",
    "mRMR": "mrmr",
    "MRMR": "mrmr",
    "JMI": "jmi",
    "CMIM": "cmim",
    "DISR": "disr",
    "ICAP": "icap",
    "CondMI": "maxdep",
    "CIFE": "cife",
    "MIFS_beta1": "mifs",
    "MIFS_beta0.5": "mifs",
    "CondRed": "beta-gamma",
    "BetaGamma_0.8_0.5": "beta-gamma",
    "CMIM_uncapped": "if",
    "MIFS_U": "mifs-u",
    "IGFS": "igfs",
}


@pytest.mark.parametrize("table", WEKA)
def test_contingency_rankers(oracle, table):
    X, y, weka = oracle("weka", table)
    for missing, answers in (("spread", weka), ("value", weka.get("missing_as_value", weka))):
        for method, key in EVALUATORS.items():
            scores = RankSelector(method, missing=missing).fit(X, y).feature_scores_
            np.testing.assert_allclose(scores, answers[key], rtol=0, atol=1e-9, err_msg=method)


@pytest.mark.parametrize("table", [*NUMERIC, "labor"])
@pytest.mark.parametrize("variant", ["better_encoding", "filter_default"])
def test_mdl_cuts(oracle, table, variant):
    X, y, weka = oracle("weka", table)
    for name, expected in zip(X, weka[f"mdl_cuts_{variant}"], strict=True):
        if expected is not None:
            column = X[name].dropna().sort_values().astype(float)
            cuts = mdl_cuts(
                column.to_numpy(),
                np.ones(len(column), dtype=np.int64),
                y.codes[column.index].astype(np.intp),
                n_log_n_table(len(X)),
                count_candidates=variant == "better_encoding",
            )
            assert cuts.tolist() == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("table", WEKA)
def test_relieff(oracle, table):
    X, y, weka = oracle("weka", table)
    scores = RankSelector("relieff").fit(X, y).feature_scores_
    np.testing.assert_allclose(scores, weka["relieff_k10"], rtol=0, atol=1e-9)


@pytest.mark.parametrize("table", ["iris", "ionosphere", "diabetes", "wine", "wdbc"])
def test_svm_order(oracle, table):
    X, y, weka = oracle("weka", table)
    assert RankSelector("svm", 1.0).fit(X, y).order_.tolist() == weka["svm_rfe_order"]


def assert_drops_a_least_weight_each_time(order, X, positive, tolerance):
    """Where weights are equal, Weka's choice among them is its solver's rounding."""
    assert sorted(order) == list(range(X.shape[1]))
    for size in range(len(order), 1, -1):
        weights = np.abs(svm_weights(X[:, order[:size]], positive))
        assert weights[-1] <= weights.min() + tolerance


def test_svm_order_with_missing_levels_differs_only_at_ties(oracle):
    X, y, weka = oracle("weka", "vote")
    filled = (X.fillna(X.mode().iloc[0]) == "y").to_numpy(dtype=float)
    ours = RankSelector("svm", 1.0).fit(X, y).order_
    assert_drops_a_least_weight_each_time(ours, filled, y.codes == 0, 1e-5)
    assert_drops_a_least_weight_each_time(weka["svm_rfe_order"], filled, y.codes == 0, 2e-3)


@pytest.mark.parametrize("table", SVM_ORDERS)
def test_svm_order_of_each_class_differs_only_at_ties(oracle, table):
    X, y, _ = oracle("weka", table)
    for label, order in SVM_ORDERS[table].items():
        assert_drops_a_least_weight_each_time(order, minmax_scale(X), y.codes == label, 1e-6)


@pytest.mark.parametrize("table", WEKA)
@pytest.mark.parametrize("variant", ["default", "no_locally_predictive"])
def test_cfs(oracle, table, variant):
    X, y, weka = oracle("weka", table)
    selector = InformationSelector("cfs", locally_predictive=variant == "default").fit(X, y)
    expected = weka[f"cfs_bestfirst_{variant}"]
    assert sorted(selector.order_) == expected["subset"]
    # Weka's merits have single precision.
    assert selector.scores_[-1] == pytest.approx(expected["merit"], abs=1e-7)


@pytest.mark.filterwarnings("ignore:maxdep stopped")
@pytest.mark.parametrize("table", DISCRETE)
@pytest.mark.parametrize("peer", ["feast", "formula"])
def test_criteria(oracle, table, peer):
    X, y, runs = oracle(peer, table)
    for name, run in runs.items():
        weights = {key: run.get(key) for key in ("beta", "gamma")}
        selector = InformationSelector(CRITERIA[name], 20, **weights).fit(X, y)
        picks = [pick for pick in run["picks"] if pick >= 0]
        for step, pick in enumerate(picks):
            assert selector.scores_[step] == pytest.approx(run["scores"][step], abs=1e-9), name
            if selector.order_[step] != pick:
                assert selector.order_[step] in run["tied_steps"][str(step)], name
                break
        else:
            assert len(selector.order_) == len(picks)


@pytest.mark.parametrize("table", DISCRETE)
@pytest.mark.parametrize("name", ["MIM", "MRMR", "JMI", "CMIM", "DISR"])
def test_praznik_picks(oracle, table, name):
    X, y, runs = oracle("praznik", table)
    assert InformationSelector(CRITERIA[name], 20).fit(X, y).order_.tolist() == runs[name]["picks"]
