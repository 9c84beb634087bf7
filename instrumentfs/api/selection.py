"""Ranking and selecting features. `instrumentfs.selection` has the scikit-learn selectors."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Real
from pathlib import PurePath
from typing import Any

import pandas as pd

from ..data.loading import (
    Data,
    Reading,
    load,
    paths_in,
)
from ..data.measuring import measure, with_copies
from ..data.origins import NO_GROUP
from ..data.roles import Roles, with_target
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
from ..features.catalogue import Features
from ..selection.parameters import MethodOptions
from ..selection.registry import METHODS
from ..util.invocation import command_line
from ..util.output import PathLike
from ..util.runner import Runner


def rank(
    data: Data,
    methods: Sequence[MethodLike] = STUDY_RANKERS,
    *,
    k: Size = None,
    folds: int | None = None,
    seed: int = 0,
    keep: Sequence[Any] = (),
    discretize: str | None = None,
    objective: str = "cv",
    beta: Any = None,
    gamma: Any = None,
    across_groups: bool = False,
    target: str | None = None,
    group: str | None = None,
    split: str | None = None,
    task: str | None = None,
    ignore: Sequence[str] = (),
    columns: Sequence[str] = (),
    min_class_size: int = 1,
    features: Features | None = None,
    join: Any = None,
    layout: str | None = None,
    label_pattern: str | None = None,
    exclude: Sequence[str] = (),
    split_notes: bool = False,
    keep_level: bool = False,
    sr: int | None = None,
    strict: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    cache: bool = True,
    verbose: bool | None = None,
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
    keep, discretize, objective, beta, gamma, across_groups
        As in `select`.
    target, group, split, task, ignore, columns, min_class_size
        As in `evaluate`.
    features, join, layout, label_pattern, exclude, split_notes, keep_level, sr, strict
        As in `extract`.
    jobs, scheduler, cache, verbose
        As in `extract`.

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
    selection = Selection(
        first,
        k,
        folds=folds,
        keep=keep,
        discretize=discretize,
        objective=objective,
        beta=beta,
        gamma=gamma,
        across_groups=across_groups,
    )
    check_selection(selection, others)
    roles = Roles(target, group, split, task, ignore, columns, min_class_size)
    reading = Reading(
        features, join, layout, label_pattern, exclude, split_notes, keep_level, sr, strict
    )
    (dataset := load(data, reading, roles)).require_one_label("rank")
    with Runner(jobs, scheduler, cache, verbose) as runner:
        dataset = with_target(measure(dataset, reading.spec(), runner), roles)
        if any(uses_folds(replace(selection, method=each)) for each in named.values()):
            dataset = with_copies(dataset, runner)
    if dataset.is_regression and methods is STUDY_RANKERS:
        named = named_methods(MEASURED_RANKERS)
    rankings = rank_features(dataset, named, selection, seed, runner.jobs, runner.verbose)
    table = pd.concat({name: _frame(picks, "rank") for name, picks in rankings.items()}, axis=1)
    table.attrs = dataset.summary
    return table


def select(
    data: Data,
    method: MethodLike,
    k: Size = None,
    *,
    classifier: Classifier = "knn",
    folds: int | None = None,
    seed: int = 0,
    output: PathLike | None = None,
    keep: Sequence[Any] = (),
    discretize: str | None = None,
    objective: str = "cv",
    beta: Any = None,
    gamma: Any = None,
    across_groups: bool = False,
    target: str | None = None,
    group: str | None = None,
    split: str | None = None,
    task: str | None = None,
    ignore: Sequence[str] = (),
    columns: Sequence[str] = (),
    min_class_size: int = 1,
    features: Features | None = None,
    join: Any = None,
    layout: str | None = None,
    label_pattern: str | None = None,
    exclude: Sequence[str] = (),
    split_notes: bool = False,
    keep_level: bool = False,
    sr: int | None = None,
    strict: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    cache: bool = True,
    verbose: bool | None = None,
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
    keep : list of str
        Features that are always selected. They count towards `k`.
    discretize : {"mdl", "fayyad-irani", "quantile", "uniform", "none"}, optional
        How the information measures cut numeric columns.
    objective : {"cv", "scatter", "cfs", "information", "mrmr", "mrmr-q"}
        What a subset search maximises.
    beta, gamma : float, optional
        The weights of redundancy and of synergy, for the criteria that have them.
    across_groups : bool
        Favour the features that carry over between groups.
    target, group, split, task, ignore, columns, min_class_size
        As in `evaluate`.
    features, join, layout, label_pattern, exclude, split_notes, keep_level, sr, strict
        As in `extract`.
    jobs, scheduler, cache, verbose
        As in `extract`.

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
    selection = Selection(
        method,
        k,
        classifier,
        folds,
        keep=keep,
        discretize=discretize,
        objective=objective,
        beta=beta,
        gamma=gamma,
        across_groups=across_groups,
    )
    check_selection(selection)
    roles = Roles(target, group, split, task, ignore, columns, min_class_size)
    reading = Reading(
        features, join, layout, label_pattern, exclude, split_notes, keep_level, sr, strict
    )
    (dataset := load(data, reading, roles)).require_one_label("select")
    if output is not None:
        check_table_output(output, dataset.inputs)
    with Runner(jobs, scheduler, cache, verbose) as runner:
        dataset = with_target(measure(dataset, reading.spec(), runner), roles)
        if uses_folds(selection):
            dataset = with_copies(dataset, runner)
    was_selected = dataset.metadata.selected is not None
    fair_test = _fair_test([] if was_selected else paths_in(data), selection, roles, reading)
    selected = pick(dataset, selection, seed, runner.jobs, runner.verbose)
    if output is not None:
        reduced = dataset.reduced_to(list(selected.scores))
        used_labels = method not in METHODS or METHODS[method].needs_target or k == "auto"
        if used_labels and not was_selected:
            reduced = reduced.with_metadata(selected=method_name(method), fair_test=fair_test)
        save_table(reduced.to_frame(), output, "selected features")
    table = _frame(selected.picks, "pick")
    table.attrs = dataset.summary | {"fair_test": fair_test}
    if selected.curve:
        table.attrs["curve"] = selected.curve
    return table


def _fair_test(paths: list[PathLike], selection: Selection, roles: Roles, reading: Reading) -> str:
    """The command that repeats this selection inside each fold, and so scores it fairly."""
    given = {"select": method_name(selection.method), "k": selection.n_features}
    if selection.classifier != "knn":
        given["search_classifier"] = selection.classifier
    usual = vars(MethodOptions()) | vars(Roles()) | vars(Reading())
    chosen = vars(selection) | vars(roles) | vars(reading)
    given |= {key: chosen[key] for key in usual if key != "sr"}
    if str(roles.group).casefold() == NO_GROUP:
        given["group"] = None
    words = ["evaluate", *map(str, paths or ["WHOLE_TABLE"])]
    for key, value in given.items():
        flag = "-k" if key == "k" else f"--{key.replace('_', '-')}"
        for each in value if isinstance(value, list | tuple) else [value]:
            if isinstance(each, str | Real | PurePath) and each != usual.get(key):
                words += [flag] if each is True else [flag, str(each)]
    return command_line(words)


def _frame(picks: Picks, counted: str) -> pd.DataFrame:
    return pd.DataFrame(picks, pd.RangeIndex(1, len(picks) + 1, name=counted), ["feature", "score"])
