"""Untidy input, and users' mistakes."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.model_selection import GroupKFold, KFold
from sklearn.neighbors import KNeighborsClassifier

from instrumentfs.errors import DataWarning, InputError
from instrumentfs.selection import InformationSelector, RankSelector, SearchSelector, make_selector

one_of_each = pytest.mark.parametrize("method", ["ig", "jmi", "sfs"])


@one_of_each
def test_a_generator_as_cv_serves_every_fit(wine, method):
    expected = make_selector(method, "auto", cv=KFold(4)).fit(*wine).order_.tolist()
    selector = make_selector(method, "auto", cv=KFold(4).split(wine[0]))
    assert [selector.fit(*wine).order_.tolist() for _ in range(2)] == [expected] * 2


@one_of_each
def test_rows_are_matched_by_position(planted, rng, method):
    X, y = pd.DataFrame(planted[0]), pd.Series(planted[1], index=rng.permutation(160))
    assert sorted(make_selector(method, 2).fit(X, y).order_) == [2, 5]


@one_of_each
@pytest.mark.parametrize(
    "retype",
    [
        lambda X: X.astype(object),
        lambda X: X.astype(str),
        lambda X: X.map(lambda cell: f" [{cell}]"),
        lambda X: X.map('"{}"'.format),
        lambda X: X.map(lambda cell: np.array([cell], dtype=object)).astype(str),
        lambda X: X.convert_dtypes(),
        lambda X: X.to_numpy(dtype=object),
        lambda X: X.to_numpy().tolist(),
        lambda X: X.to_numpy().astype(">f8"),
    ],
)
def test_numbers_are_numbers_in_any_container(wine, method, retype):
    X, y = wine
    expected = make_selector(method, 4).fit(X, y).scores_
    assert make_selector(method, 4).fit(retype(X), y).scores_ == pytest.approx(expected)


def test_dates_are_ordered():
    y = np.arange(40) % 2
    dates = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(40) + 100 * y, unit="D")
    assert RankSelector("gr").fit(pd.DataFrame({"day": dates}), y).scores_ == pytest.approx([1])


@pytest.mark.filterwarnings("error")
def test_words_and_coded_levels_are_nominal_without_remark():
    y = np.arange(30) % 3
    X = pd.DataFrame({"word": np.array(["C4", "A4", "none"])[y], "code": pd.Categorical(y)})
    assert RankSelector("ig", 2).fit(X, y).scores_ == pytest.approx([np.log2(3)] * 2)


@pytest.mark.parametrize(
    "identifier", [np.arange(178), [f"row {n}" for n in range(178)], np.arange(178) * 7 % 178]
)
def test_an_identifier_is_remarked(wine, identifier):
    with pytest.warns(DataWarning, match="'id' looks like an identifier"):
        RankSelector("ig", 14).fit(wine[0].assign(id=identifier), wine[1])


@pytest.mark.filterwarnings("error")
def test_measurements_are_not_identifiers(wine):
    assert len(RankSelector("ig", 13).fit(*wine).order_) == 13


@pytest.mark.parametrize(("n_columns", "size"), [(1, 1), (9, 4), (100, 20)])
def test_default_size(rng, n_columns, size):
    assert len(RankSelector().fit(rng.random((20, n_columns)), [0, 1] * 10).order_) == size


@one_of_each
@pytest.mark.parametrize(
    ("share", "size"), [(0.001, 1), (0.29, 29), (0.055, 5), (1.0, 100), (1, 1)]
)
def test_a_fraction_is_a_share_of_the_columns(rng, method, share, size):
    assert len(make_selector(method, share).fit(rng.random((20, 100)), [0, 1] * 10).order_) == size


@pytest.mark.parametrize(
    "method", ["boruta", "permutation", "svm", "relieff", "jmi", "ks", "sfs", "genetic"]
)
@pytest.mark.usefixtures("small_forests")
def test_progress_is_shown_on_request(planted, capsys, method):
    make_selector(method, 2).fit(*planted)
    assert capsys.readouterr() == ("", "")
    make_selector(method, 2, verbose=True).fit(*planted)
    out, err = capsys.readouterr()
    assert err
    assert not out


@pytest.mark.parametrize(
    ("selector", "message"),
    [
        (RankSelector("jmi"), "method must be one of ig"),
        (InformationSelector("ig"), "criterion must be one of mim"),
        (SearchSelector("up"), "strategy must be one of sfs"),
        (SearchSelector(objective="luck"), "objective must be one of cv"),
        (RankSelector(n_features=0), "n_features must"),
        (RankSelector(n_features=1.5), "n_features must"),
        (RankSelector(n_features=0.0), "n_features must"),
        (RankSelector(task="ranking"), "task must"),
        (RankSelector(n_features=1, keep=[0, 1]), "fewer than the 2 columns in keep"),
        (RankSelector(keep=["colour"]), "keep must.*'colour'"),
        (RankSelector(keep=[13]), "0 to 12"),
        (RankSelector(discretize="fine"), "discretize must"),
        (RankSelector(missing="drop"), "missing must"),
        (RankSelector(n_bins=1), "n_bins must"),
        (RankSelector(n_jobs=0), "n_jobs must"),
        (RankSelector(random_state=-1), "random_state must"),
        (RankSelector("consensus", rankers=["consensus"]), "rankers must"),
        (RankSelector(across_groups=True), "pass groups"),
        (InformationSelector("mifs", beta="big"), "beta must"),
        (InformationSelector("iamb", alpha=2), "alpha must"),
        (SearchSelector("pta", plus=1), "must differ"),
        (SearchSelector(cv=1), "cv must"),
        (SearchSelector(cv=[]), "at least one fold"),
        (SearchSelector(cv=[([0], [999])]), "positions of rows"),
        (SearchSelector(cv=GroupKFold()), "cv cannot split"),
        (SearchSelector(scoring="luck"), "scoring must"),
        (SearchSelector(estimator="svm"), "estimator must"),
        (SearchSelector(estimator=KNeighborsClassifier(500)), "n_neighbors must"),
    ],
)
def test_bad_parameters(wine, selector, message):
    with pytest.raises(InputError, match=message):
        selector.fit(*wine)


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        ("best", {}, "method must be one of"),
        ("jmi", {"beta": 0.5}, "beta applies only to mifs"),
        ("sfs", {"objective": "cfs", "across_groups": True}, "objective to be cv"),
    ],
)
def test_make_selector_swallows_nothing(method, options, message):
    with pytest.raises(InputError, match=message):
        make_selector(method, **options)


@pytest.mark.parametrize(
    ("method", "X", "y", "message"),
    [
        ("ig", [[1], [2], [3]], [0, 1], "y has 2 values, but X has 3 rows"),
        ("ig", [[1], [2], [3]], ["a", np.nan, "b"], "y is missing .* position 1"),
        ("ig", [[1], [2]], [1, 1], "1 class"),
        ("relief", [[1], [2]], [0.5, 1.2], "y is continuous"),
        ("ig", [[1], [2]], None, "requires y"),
        ("ig", [[1, 2], [2, np.inf]], [0, 1], "'x1' holds infinity"),
        ("ig", [1, 2], [0, 1], "2D"),
        ("svm", sparse.eye(2).tocsr(), [0, 1], "toarray"),
    ],
)
def test_bad_data(method, X, y, message):
    with pytest.raises(InputError, match=message):
        make_selector(method).fit(X, y)
