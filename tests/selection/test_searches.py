from itertools import combinations

import numpy as np
import pytest
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.model_selection import StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from instrumentfs.errors import InputError
from instrumentfs.selection import SearchSelector
from instrumentfs.selection.parameters import Parameters
from instrumentfs.selection.search_selector import STRATEGIES
from instrumentfs.selection.searches.search import Objective, Search


class Recorded(Objective):
    def __init__(self, function):
        self.function, self.seen = function, []

    def score(self, subset):
        self.seen.append(frozenset(subset))
        return self.function(set(subset))


def trap(subset):
    """Column 0 is the best alone, but 3 and 6 together are better, and the rest cost."""
    worth = {0: 3, 3: 2, 6: 1}
    return sum(worth.get(c, -1) for c in subset) + ({3, 6} <= subset) * (9 - 4 * (0 in subset))


def run(strategy, function, size, n_columns=8, keep=(), **options):
    search = Search(Recorded(function), n_columns, keep)
    return STRATEGIES[strategy](search, size, Parameters(**options)), search


def test_forward_search_falls_into_the_trap():
    assert run("sfs", trap, 2)[0] == (0, 3)


@pytest.mark.parametrize(
    ("strategy", "options"),
    [(name, {}) for name in ("sbs", "pta", "floating", "exhaustive", "anneal", "genetic")]
    + [("pta", {"plus": 1, "take_away": 3})],
)
def test_other_searches_escape_it(strategy, options):
    assert run(strategy, trap, 2, **options)[0] == (3, 6)


@pytest.mark.parametrize("strategy", ["best-first", "anneal", "genetic"])
def test_searches_that_choose_the_size(strategy):
    assert run(strategy, trap, None, patience=100)[0] == (3, 6)


def test_best_first_gives_up_after_its_patience():
    def plateau(subset):
        return 2 if subset == {0, 1, 2, 3} else 1 + len(subset & {0, 1, 2}) * 1e-9

    assert run("best-first", plateau, None, patience=2)[0] == (0,)
    assert run("best-first", plateau, None, patience=3)[0] == (0, 1, 2, 3)


@pytest.mark.parametrize("strategy", ["anneal", "genetic"])
def test_stochastic_searches_beat_chance(strategy):
    wanted = {3, 11, 17, 29, 38}
    order, _ = run(strategy, lambda subset: -len(subset ^ wanted), None, n_columns=40)
    assert set(order) == wanted


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize(("size", "keep"), [(1, ()), (3, (5,)), (2, (4, 1)), (5, ()), (6, (2,))])
def test_random_landscapes(strategy, size, keep):
    def landscape(subset):
        return np.random.default_rng([size, *sorted(subset)]).random()

    order, search = run(strategy, landscape, size, 6, keep, n_iter=200)
    assert len(set(order)) == len(order) == size
    assert order[: len(keep)] == keep
    assert all(score == landscape(subset) for subset, score in search.path)
    if strategy == "exhaustive":
        allowed = [
            set(subset) for subset in combinations(range(6), size) if set(keep) <= set(subset)
        ]
        assert set(order) == max(allowed, key=landscape)
    else:
        assert len(set(search.objective.seen)) == len(search.objective.seen)


def test_same_picks_as_scikit_learn(wine):
    X, y = wine[0].to_numpy()[:, 5:], wine[1]
    folds = StratifiedKFold(3, shuffle=True, random_state=0)
    model = make_pipeline(StandardScaler(), KNeighborsClassifier(1))
    peer = SequentialFeatureSelector(model, n_features_to_select=4, cv=folds).fit(X, y)
    assert (SearchSelector("sfs", 4, cv=folds).fit(X, y).get_support() == peer.get_support()).all()


@pytest.mark.parametrize("size", [17, "auto"])
def test_exhaustive_search_has_a_limit(rng, size):
    with pytest.raises(InputError, match=r"2\^20.*sfs"):
        SearchSelector("exhaustive", size).fit(rng.random((30, 44)), np.arange(30) % 2)
