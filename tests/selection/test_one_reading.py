"""A table means the same to the public functions as it does to a selector."""

import numpy as np
import pandas as pd
import pytest

import instrumentfs as ifs
from instrumentfs.selection import make_selector


def by_function(X, y):
    picks = ifs.select(X.assign(target=y), "fisher", X.shape[1], jobs=1)
    return dict(zip(picks["feature"], picks["score"], strict=True))


def by_selector(X, y):
    return dict(zip(X, make_selector("fisher").fit(X, y).feature_scores_, strict=True))


both_routes = pytest.mark.parametrize("scores", [by_function, by_selector])


@pytest.mark.filterwarnings("ignore:.*read as a measured target")
@pytest.mark.parametrize(
    ("y", "task"),
    [
        (pd.Series(np.arange(60) % 3 + 0.5, name="y"), "classification"),
        (pd.Series(np.sqrt(np.arange(60)), name="y"), "regression"),
        (pd.Series(np.sqrt(np.arange(60)), name="y").astype(str), "regression"),
        (pd.Series(np.arange(60) // 2 * 7, name="y"), "regression"),
        (pd.Series(np.arange(60) // 2 * 7, name="speaker_id"), "classification"),
    ],
)
def test_classes_or_a_quantity(rng, y, task):
    X = pd.DataFrame(rng.normal(size=(60, 2)), columns=["a", "b"])
    assert make_selector("fisher").fit(X, y).task_ == task
    result = ifs.evaluate(X.join(y), "knn", target=y.name, folds=2, jobs=1)
    assert ("accuracy" in result) == (task == "classification")


@both_routes
@pytest.mark.filterwarnings("error::instrumentfs.DataWarning")
@pytest.mark.parametrize("mark", ["", "?", "NA", "#N/A", "#DIV/0!"])
def test_a_mark_among_numbers_is_a_missing_cell(wine, scores, mark):
    X, y = wine
    gaps = X.index % 3 == 0
    expected = by_selector(X.assign(ash=X["ash"].mask(gaps)), y)
    assert scores(X.assign(ash=X["ash"].astype(str).mask(gaps, mark)), y) == pytest.approx(expected)


@both_routes
@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda text: text.mask(text.index == 7, "loud"), "row 7 has 'loud'"),
        (lambda text: text.where(text.index % 4 == 0, "unmeasured"), "'unmeasured'"),
        (lambda text: text.str.replace(".", ","), "'2,43' in row 0"),
        (lambda text: text + " dB", "without units"),
        (lambda text: "$" + text, "without units"),
    ],
)
def test_a_word_or_a_unit_among_numbers_is_refused(wine, scores, spoil, cause):
    X, y = wine
    with pytest.raises(ifs.InputError, match=f"'ash'.*{cause}"):
        scores(X.assign(ash=spoil(X["ash"].astype(str))), y)


@both_routes
@pytest.mark.parametrize(
    "cells", [np.resize(["2", "4", "more"], 178), pd.Categorical(np.arange(178) % 30 / 4)]
)
def test_numbers_are_never_silently_nominal(wine, scores, cells):
    with pytest.warns(ifs.DataWarning, match="'ash' .* is read as nominal"):
        scores(wine[0].assign(ash=cells), wine[1])


@pytest.mark.parametrize(
    "cells",
    [
        np.resize(["red", "Red ", "blue", "?", "red"], 178),
        pd.to_datetime(np.arange(178) // 20, unit="D"),
    ],
)
def test_words_and_dates_score_alike(wine, cells):
    X, y = wine[0].assign(ash=cells), wine[1]
    assert by_function(X, y) == pytest.approx(by_selector(X, y))
