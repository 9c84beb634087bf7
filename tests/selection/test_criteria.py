import numpy as np
import pytest
from sklearn.model_selection import cross_validate
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

from instrumentfs.errors import DataWarning, InputError
from instrumentfs.selection import InformationSelector, make_selector


def formulas(H, I, y):  # noqa: E741
    """Each criterion as J(x, selected), read straight from its definition."""

    def joint(x, s):
        return H(x, s) + H(y) - H(x, s, y)

    def weighted(beta, gamma):
        return lambda x, S: I(x, y) + sum(gamma * I(x, s, y) - beta * I(x, s) for s in S)

    return {
        "mim": weighted(0, 0),
        "mifs": weighted(0.7, 0),
        "cife": weighted(1, 1),
        "beta-gamma": weighted(0.7, 0.4),
        "mifs-u": lambda x, S: I(x, y) - 0.7 * sum(I(s, y) / H(s) * I(x, s) for s in S),
        "mrmr": lambda x, S: I(x, y) - np.mean([I(x, s) for s in S]),
        "mrmr-q": lambda x, S: I(x, y) / np.mean([I(x, s) for s in S]),
        "minred": lambda x, S: -np.mean([I(x, s) for s in S]),
        "jmi": lambda x, S: sum(joint(x, s) for s in S),
        "disr": lambda x, S: sum(joint(x, s) / H(x, s, y) for s in S),
        "cmim": lambda x, S: min(I(x, y), *(I(x, y, s) for s in S)),
        "if": lambda x, S: min(joint(x, s) - I(s, y) for s in S),
        "icap": lambda x, S: I(x, y) - sum(max(0, I(x, s) - I(x, s, y)) for s in S),
        "igfs": lambda x, S: I(x, y) + np.mean([I(x, s, y) - I(x, s) for s in S]),
        "maxdep": lambda x, S: I(x, y, *S),
    }


def random_table(seed, n_rows, n_columns, most_levels):
    rng = np.random.default_rng(seed)
    y = rng.integers(0, 3, n_rows)
    levels = rng.integers(2, most_levels + 1, n_columns)
    tied = rng.random((n_rows, n_columns)) < rng.uniform(0, 0.4, n_columns)
    return np.where(tied, y[:, None] % levels, rng.integers(0, levels, tied.shape)), y


def assert_follows_formula(textbook, criterion, X, y, size, keep=()):
    formula = formulas(textbook.H, textbook.I, y)[criterion]
    selector = InformationSelector(
        criterion, size, keep=keep, discretize="none", beta=0.7, gamma=0.4
    )
    order = selector.fit(X, y).order_.tolist()
    assert order[: len(keep)] == list(keep)
    for step, column in enumerate(order):
        selected = [X[:, earlier] for earlier in order[:step]]
        scores = np.array([formula(x, selected) if step else textbook.I(x, y) for x in X.T])
        scores[order[:step]] = -np.inf
        assert selector.scores_[step] == pytest.approx(scores[column], abs=1e-9)
        if step >= len(keep):
            assert column == np.argmax(scores > scores.max() - 1e-12)


@pytest.mark.filterwarnings("ignore:maxdep stopped")
@pytest.mark.parametrize("criterion", formulas(None, None, None))
@pytest.mark.parametrize(("most_levels", "keep"), [(4, ()), (6, (5, 2)), (30, ())])
def test_picks_follow_the_formula(textbook, criterion, most_levels, keep):
    # Few levels are counted as bits, many as rows.
    X, y = random_table(most_levels, 200, 9, most_levels)
    assert_follows_formula(textbook, criterion, X, y, 5, keep)


@pytest.mark.parametrize("criterion", ["cmim", "jmi", "mrmr"])
def test_many_columns_span_blocks_and_tiers(textbook, criterion):
    assert_follows_formula(textbook, criterion, *random_table(1, 40, 230, 3), 6)


def test_columns_too_varied_for_a_table(textbook):
    assert_follows_formula(textbook, "jmi", *random_table(0, 9000, 3, 6000), 3)


@pytest.mark.parametrize("criterion", ["jmi", "cife", "if", "disr", "igfs", "maxdep", "iamb"])
def test_a_kept_column_reveals_its_xor_partner(rng, criterion):
    X = rng.integers(0, 2, (400, 12))
    selector = InformationSelector(criterion, 2, keep=[3]).fit(X, X[:, 3] ^ X[:, 8])
    assert selector.order_.tolist() == [3, 8]


@pytest.mark.parametrize(
    "criterion", ["mifs", "mrmr", "mrmr-q", "jmi", "cmim", "icap", "fcbf", "ks", "iamb", "cfs"]
)
def test_a_copy_gives_way_to_new_information(planted, criterion):
    X, y = planted
    X[:, 6], X[:, 7] = X[:, 2], X[:, 5]
    assert sorted(InformationSelector(criterion, 2).fit(X, y).order_) == [2, 5]


def test_maxdep_says_why_it_stops(rng):
    X = rng.integers(0, 2, (100, 6))
    with pytest.warns(DataWarning, match="stopped at 2 of 4.*adds information"):
        selector = InformationSelector("maxdep", 4).fit(X, 2 * X[:, 1] + X[:, 4])
    assert sorted(selector.order_) == [1, 4]


@pytest.fixture
def network(rng):
    """Columns 0 to 4: the class's grandparent, parent, child, spouse and grandchild; then noise."""

    def noisy(bits, rate):
        return bits ^ (rng.random(len(bits)) < rate)

    grandparent, spouse, *noise = rng.integers(0, 2, (12, 5000))
    parent = noisy(grandparent, 0.1)
    y = noisy(parent, 0.2)
    child = noisy(y, 0.2) + noisy(spouse, 0.05)
    grandchild = np.where(rng.random(5000) < 0.2, rng.integers(0, 3, 5000), child)
    return np.array([grandparent, parent, child, spouse, grandchild, *noise]).T, y


@pytest.mark.parametrize(
    ("criterion", "blanket"), [("iamb", [1, 2, 3]), ("ks", [1, 2]), ("fcbf", [1, 2])]
)
def test_markov_blanket(network, criterion, blanket):
    # Only a joint test sees the spouse, which alone is independent of the class.
    assert sorted(InformationSelector(criterion).fit(*network).order_[:4]) == blanket


def test_iamb_drops_a_column_that_later_ones_explain(rng):
    parents = rng.integers(0, 2, (4000, 3))
    y = parents.sum(axis=1)
    proxy = np.where(rng.random(4000) < 0.2, rng.integers(0, 4, 4000), y)
    X = np.c_[proxy, parents]
    assert InformationSelector("mim", 1).fit(X, y).order_.tolist() == [0]
    assert sorted(InformationSelector("iamb").fit(X, y).order_) == [1, 2, 3]


@pytest.mark.parametrize("criterion", ["iamb", "ks"])
def test_noise_has_no_blanket(rng, criterion):
    with pytest.warns(DataWarning, match="No column is significantly"):
        InformationSelector(criterion).fit(rng.normal(size=(300, 40)), rng.integers(0, 3, 300))


@pytest.mark.parametrize("blanket_size", [0, 1, 2])
def test_koller_sahami_eliminates_by_the_formula(textbook, blanket_size):
    X, y = random_table(3, 150, 7, 3)
    remaining, eliminated = list(range(7)), []

    def loss(i):
        others = [X[:, j] for j in remaining if j != i]
        others.sort(key=lambda other: textbook.I(X[:, i], y, other))
        return textbook.I(X[:, i], y, *others[:blanket_size])

    while remaining:
        eliminated.append(min(remaining, key=loss))
        remaining.remove(eliminated[-1])
    selector = InformationSelector("ks", 7, blanket_size=blanket_size).fit(X, y)
    assert selector.order_.tolist() == eliminated[::-1]


@pytest.mark.parametrize("seed", range(3))
def test_fcbf_keeps_the_predominant_columns(textbook, seed):
    X, y = random_table(seed, 120, 12, 4)

    def su(a, b):
        return 2 * textbook.I(a, b) / (textbook.H(a) + textbook.H(b))

    kept = []
    for j in sorted(range(12), key=lambda j: -su(X[:, j], y)):
        if all(su(X[:, j], X[:, k]) < su(X[:, j], y) for k in kept):
            kept.append(j)
    assert InformationSelector("fcbf", discretize="none").fit(X, y).order_.tolist() == kept


def test_weights_are_tuned_to_punish_copies(planted):
    X, y = planted
    X[:, 6], X[:, 7] = X[:, 2], X[:, 5]
    selector = InformationSelector("beta-gamma", 2).fit(X, y)
    assert sorted(selector.order_) == [2, 5]
    assert selector.beta_ > 0


AS_FUNCTIONS = {
    "jmi": lambda own, shared, given: own - (shared - given).mean(axis=1),
    "mrmr": lambda own, shared, given: own - shared.mean(axis=1),
    "cife": lambda own, shared, given: own - (shared - given).sum(axis=1),
    "cmim": lambda own, shared, given: own - np.maximum((shared - given).max(axis=1), 0),
}


@pytest.mark.parametrize("name", AS_FUNCTIONS)
@pytest.mark.parametrize(("most_levels", "keep"), [(3, ()), (5, (5, 2)), (30, ())])
def test_a_function_picks_as_the_named_criterion(name, most_levels, keep):
    X, y = random_table(most_levels, 300, 40, most_levels)
    X[:, 1] = 0
    own, named = (make_selector(c, 40, keep=keep).fit(X, y) for c in (AS_FUNCTIONS[name], name))
    assert own.order_.tolist() == named.order_.tolist()


def test_a_function_is_given_the_three_terms(textbook):
    X, y = random_table(0, 100, 6, 3)
    calls = []

    def criterion(*terms):
        calls.append([term.copy() for term in terms])
        for term in terms:
            term[:] = 0  # The selector's own terms must survive this.
        return calls[-1][0]

    picked = InformationSelector(criterion, 3).fit(X, y).order_[:2]
    rest, picks = np.delete(X, picked, axis=1).T, X[:, picked].T
    _, (relevance, redundancy, conditional) = calls
    assert relevance == pytest.approx([textbook.I(x, y) for x in rest])
    np.testing.assert_allclose(redundancy, [[textbook.I(x, s) for s in picks] for x in rest])
    np.testing.assert_allclose(conditional, [[textbook.I(x, s, y) for s in picks] for x in rest])


@pytest.mark.slow
def test_a_lambda_is_cloned_and_sent_to_workers(planted):
    selector = InformationSelector(lambda own, shared, given: own - shared.max(axis=1), 2)
    pipeline = make_pipeline(selector, GaussianNB())
    fits = cross_validate(pipeline, *planted, cv=2, n_jobs=2, return_estimator=True)["estimator"]
    assert [sorted(fit[0].order_) for fit in fits] == [[2, 5]] * 2


def test_a_function_that_rules_out_every_column_repeats_none(planted):
    selector = InformationSelector(lambda own, *_: own - np.inf, 8).fit(*planted)
    assert sorted(selector.order_) == list(range(8))


@pytest.mark.parametrize(
    ("criterion", "message"),
    [
        (lambda own, shared, given: own - shared, r"shape \(7,\); got float64 in shape \(7, 7\)"),
        (lambda own, shared, given: own.max(), "one number for each candidate"),
        (lambda own, shared, given: None, "one number for each candidate"),
        (lambda own, shared, given: own * np.nan, "NaN for column 0"),
    ],
)
def test_a_faulty_function_is_explained(planted, criterion, message):
    with pytest.raises(InputError, match=message):
        InformationSelector(criterion, 3).fit(*planted)
