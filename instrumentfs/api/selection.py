"""Ranking and selecting features. `instrumentfs.selection` has the scikit-learn selectors."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Real
from pathlib import PurePath
from typing import Any

import pandas as pd

from ..data.loader import Data, DataOptions, Loader, paths_in
from ..data.origins import NO_GROUP
from ..data.tables import check_table_output, save_table
from ..errors import InputError
from ..evaluation.models.registry import Classifier
from ..evaluation.recipes import MethodLike, Selection, Size
from ..evaluation.selecting import (
    MEASURED_RANKERS,
    STUDY_RANKERS,
    Picks,
    check_selection,
    method_name,
    named_methods,
    pick,
    rank_features,
    uses_folds,
)
from ..selection.parameters import MethodOptions
from ..selection.registry import METHODS
from ..util.invocation import command_line
from ..util.options import take_options, with_options
from ..util.output import PathLike

_HOW_TO_RUN = ("cache", "jobs", "scheduler", "sr", "verbose")


@with_options(MethodOptions, DataOptions)
def rank(
    data: Data,
    methods: Sequence[MethodLike] = STUDY_RANKERS,
    *,
    k: Size = None,
    folds: int | None = None,
    seed: int = 0,
    **options: Any,
) -> pd.DataFrame:
    """Order every feature by each method, on all of the rows.

    To test the best few, use ``compare(data, ["all", "ig:10"])``, which ranks inside each fold.
    Naming them there would give an optimistic score, since the test rows helped to choose them.

    Parameters
    ----------
    data : DataFrame, path or list of paths
        As in `evaluate`.
    methods : list of methods
        As in `select`. For a measured target, the default is pearson, mim and forest.
    k : int or float, optional
        Rank only so many features.
    folds, seed
        As in `select`.

    Returns
    -------
    DataFrame
        A row for each rank from 1, with a `feature` and a `score` column under each method.

    Notes
    -----
    With H the entropy, X a discretised feature and Y the class, the first three defaults are::

        ig = H(Y) - H(Y|X)      gr = ig / H(X)      su = 2 ig / (H(X) + H(Y))

    `svm` is recursive feature elimination by the weights of a linear SVM (Guyon and others,
    2002). The manual's page on selection has every method's formula.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> rank(load_wine(as_frame=True).frame, ["ig"])["ig"]["feature"][1]
    'flavanoids'
    """
    named = named_methods(methods)
    if not named:
        raise InputError("give at least one method to rank by")
    first, *others = named.values()
    selection = Selection(first, k, folds=folds, **take_options(MethodOptions, options))
    check_selection(selection, others)
    with Loader(**options) as loader:
        problem = loader.problem(data)
        if any(uses_folds(replace(selection, method=each)) for each in named.values()):
            problem = loader.with_copies(problem)
    if problem.is_measured and methods is STUDY_RANKERS:
        named = named_methods(MEASURED_RANKERS)
    rankings = rank_features(
        problem, named, selection, seed, loader.runner.jobs, loader.runner.verbose
    )
    table = pd.concat({name: _frame(picks, "rank") for name, picks in rankings.items()}, axis=1)
    table.attrs = problem.summary
    return table


@with_options(MethodOptions, DataOptions)
def select(
    data: Data,
    method: MethodLike,
    k: Size = None,
    *,
    classifier: Classifier = "knn",
    folds: int | None = None,
    seed: int = 0,
    output: PathLike | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Pick a subset of the features, on all of the rows.

    To learn how good the subset is, use ``evaluate(data, select=method, k=k)``: testing these picks
    on the same rows would give an optimistic score.

    Parameters
    ----------
    data : DataFrame, path or list of paths
        As in `evaluate`.
    method : str, function or selector
        A method's name, a criterion as `InformationSelector` takes it, or a scikit-learn selector.
    k : int, float or "auto", optional
        How many features: a number, a fraction of them, or as inner folds decide.
    classifier : str or estimator
        What a search, or "auto", scores subsets with.
    folds : int, optional
        The number of inner folds for that scoring.
    seed : int
        The seed of every random choice.
    output : path, optional
        Write the table there, without the other features. Only a separate test set can score it.

    Returns
    -------
    DataFrame
        `feature` and `score` in the order picked. A score steered the choice, so it is no accuracy
        on new data. Under "auto", ``attrs["curve"]`` holds those that the size was chosen from.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> select(load_wine(as_frame=True).frame, "jmi", 2)["feature"].tolist()
    ['flavanoids', 'alcohol']
    """
    selection = Selection(method, k, classifier, folds, **take_options(MethodOptions, options))
    check_selection(selection)
    with Loader(**options) as loader:
        if output is not None:
            loader.protect(output, data, check_table_output)
        problem = loader.problem(data)
        problem = loader.with_copies(problem) if uses_folds(selection) else problem
    fair_test = _fair_test(None if "selected" in problem.table.attrs else data, selection, options)
    selected = pick(problem, selection, seed, loader.runner.jobs, loader.runner.verbose)
    if output is not None:
        reduced = problem.reduced_to(list(selected.scores))
        reduced.attrs = problem.table.attrs
        if method not in METHODS or METHODS[method].needs_target or k == "auto":
            reduced.attrs = {
                "selected": method_name(method),
                "fair_test": fair_test,
            } | reduced.attrs
        save_table(reduced, output, "selected features")
    table = _frame(selected.picks, "pick")
    table.attrs = problem.summary | {"fair_test": fair_test}
    table.attrs |= {"curve": selected.curve} if selected.curve else {}
    return table


def _fair_test(data: Data, selection: Selection, options: dict[str, Any]) -> str:
    """The command that repeats this selection inside each fold, and so scores it fairly."""
    given = {"select": method_name(selection.method), "k": selection.n_features}
    if selection.classifier != "knn":
        given["search_classifier"] = selection.classifier
    usual = vars(MethodOptions()) | vars(DataOptions())
    chosen = vars(selection) | options
    given |= {key: chosen[key] for key in usual if key in chosen and key not in _HOW_TO_RUN}
    if str(given.get("group")).casefold() == NO_GROUP:
        given["group"] = None
    words = ["evaluate", *(map(str, paths_in(data)) if paths_in(data) else ["WHOLE_TABLE"])]
    for key, value in given.items():
        flag = "-k" if key == "k" else f"--{key.replace('_', '-')}"
        for each in value if isinstance(value, list | tuple) else [value]:
            if isinstance(each, str | Real | PurePath) and each != usual.get(key):
                words += [flag] if each is True else [flag, str(each)]
    return command_line(words)


def _frame(picks: Picks, counted: str) -> pd.DataFrame:
    return pd.DataFrame(picks, pd.RangeIndex(1, len(picks) + 1, name=counted), ["feature", "score"])
