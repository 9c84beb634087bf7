"""Run a `Selection`: on a fold's training rows, or on all rows to describe the data."""

import inspect
from collections.abc import Iterable, Mapping
from dataclasses import replace
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.compose import TransformedTargetRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ..data.columns import find_columns
from ..data.dataset import Dataset
from ..data.origins import Origins
from ..errors import InputError
from ..selection.base import BaseSelector, subset_size
from ..selection.factory import check_options, make_selector
from ..selection.folds import DEFAULT_FOLDS, FEW_GROUPS
from ..selection.registry import METHODS
from ..util.wording import TASKS, function_name
from .models.classifiers import is_plain, make_classifier, seeded_clone, takes_raw_columns
from .recipes import MethodLike, Selection, band_numbers, sample_rows
from .splits import split

MAX_SEARCH_ROWS = 3_000
MAX_SVM_RANKING_ROWS = 3_000
STUDY_RANKERS = ("ig", "gr", "su", "svm")
MEASURED_RANKERS = ("pearson", "mim", "forest")

Picks = list[dict[str, Any]]

# What scikit-learn's selectors, and ours, call the number of features.
_SIZE_PARAMETERS = ("k", "n_features_to_select", "n_features", "max_features")


class Selected(NamedTuple):
    """Each pick's name and score, in order; and under "auto", the curve that set their number."""

    scores: dict[str, float]
    curve: dict[str, Any] | None = None

    @property
    def picks(self) -> Picks:
        return [{"feature": name, "score": score} for name, score in self.scores.items()]


def is_selector(method: MethodLike) -> bool:
    return hasattr(method, "fit")


def method_name(method: MethodLike) -> str:
    """The method's name in the results."""
    if isinstance(method, str):
        return method
    if not is_selector(method):
        return function_name(method, "criterion")
    parameters = ("criterion", "method", "strategy")
    inner = next((value for key, value in vars(method).items() if key in parameters), None)
    return type(method).__name__ + (f"({method_name(inner)})" if inner else "")


def named_methods(
    methods: MethodLike | Iterable[MethodLike] | Mapping[str, MethodLike],
) -> dict[str, MethodLike]:
    """Each method under a name of its own."""
    if isinstance(methods, Mapping):
        return {str(name): method for name, method in methods.items()}
    is_one = isinstance(methods, str) or is_selector(methods) or callable(methods)
    named: dict[str, MethodLike] = {}
    for method in dict.fromkeys([methods] if is_one else methods):
        name, number = method_name(method), 1
        while name in named or (name in METHODS and not isinstance(method, str)):
            number += 1
            name = f"{method_name(method)} {number}"
        named[name] = method
    return named


def size_parameter(selector: Any) -> str | None:
    parameters = selector.get_params(deep=False)
    return next((name for name in _SIZE_PARAMETERS if name in parameters), None)


def chooses_size(method: MethodLike) -> bool:
    """Whether the method settles how many features it picks."""
    if is_selector(method):
        return size_parameter(method) is None
    return isinstance(method, str) and METHODS[method].chooses_size


def check_selection(selection: Selection, others: Iterable[MethodLike] = ()) -> None:
    """Refuse, before any work, an unknown method, or an option that no method would use."""
    methods = [selection.method, *others]
    for method in methods:
        if isinstance(method, type):
            raise InputError(f"give a selector, not its class: {method.__name__}()")
        is_named = isinstance(method, str) and method in METHODS
        if not (is_named or is_selector(method) or callable(method)):
            raise InputError(f"no method is called {method!r}; choose from {', '.join(METHODS)}")
    entries = [METHODS[method] for method in methods if isinstance(method, str)]
    check_options(methods, selection)
    if selection.objective != "cv" and not any(entry.kind == "search" for entry in entries):
        raise InputError("--objective applies only to a subset search, such as sfs")
    if all(map(is_selector, methods)):
        if selection.discretize or selection.across_groups:
            raise InputError("a selector has its own parameters; set them on it")
        if selection.n_features is not None and chooses_size(selection.method):
            raise InputError(f"{method_name(selection.method)} chooses its own size; leave k out")


def optional_selection(selection: Selection) -> Selection | None:
    """The checked selection, or None if it names no method and so asks for nothing."""
    if selection.method is not None:
        check_selection(selection)
        return selection
    if selection != Selection(None, classifier=selection.classifier):
        raise InputError("-k and the other options of selection need --select; give select too")
    return None


def run_selection(
    selection: Selection,
    features: pd.DataFrame,
    origins: Origins,
    seed: int,
    *,
    jobs: int = 1,
    verbose: bool = False,
) -> Selected:
    """Select on these rows. Labels that are floats are a measured target."""
    if (measured := origins.labels.dtype.kind == "f") and selection.drops_zeros:
        origins, measured = origins._replace(labels=band_numbers(origins.labels)), False
    if selection.shortlist and selection.shortlist < features.shape[1]:
        first = Selection("pearson" if measured else "ig", selection.shortlist)
        best = run_selection(first, features, origins, seed).scores
        features = features[[name for name in features if name in best]]
    keep = find_columns(features, selection.keep)
    if is_selector(selection.method):
        return _run_selector(replace(selection, keep=keep), features, origins, seed)
    method = selection.method
    title = METHODS[method].title if isinstance(method, str) else "Selection"
    rows = sample_rows(origins.labels, _max_rows(selection), seed, title)
    origins = origins.take(rows)
    cv, groups = selection.folds, origins.groups
    if uses_folds(selection):
        cv, groups = _inner_split(origins, selection, seed)
    # In a ranking by several methods, each takes only the weights that it has.
    weights = METHODS[method].coefficients if isinstance(method, str) else ()
    selector = make_selector(
        method,
        selection.n_features,
        estimator=_estimator(selection.classifier, seed, measured),
        cv=cv,
        task=TASKS[measured],
        random_state=seed,
        n_jobs=jobs,
        verbose=verbose,
        keep=keep,
        discretize=selection.discretize,
        objective=selection.objective,
        beta=selection.beta if "beta" in weights else None,
        gamma=selection.gamma if "gamma" in weights else None,
        across_groups=selection.across_groups,
    )
    return _selected(selector.fit(features.iloc[rows], origins.labels, groups), features.columns)


def uses_folds(selection: Selection) -> bool:
    """Whether the method may cross-validate, and so must know which rows belong together."""
    method = selection.method
    if is_selector(method) or selection.n_features == "auto":
        return True
    return method in METHODS and (METHODS[method].kind == "search" or method == "permutation")


def _inner_split(origins: Origins, selection: Selection, seed: int) -> tuple[Any, Any]:
    """A selector's `cv` and `groups`. Where no rows belong together, its own folds are ours."""
    if not origins.has_ties:
        return selection.folds, None
    n_groups = FEW_GROUPS + 1 if origins.groups is None else len(set(origins.groups))
    found = split(
        origins, selection.folds or (FEW_GROUPS if n_groups <= FEW_GROUPS else DEFAULT_FOLDS), seed
    )
    return found.folds, origins.groups if selection.across_groups else found.clusters


def pick(
    data: Dataset, selection: Selection, seed: int, jobs: int = 1, verbose: bool = False
) -> Selected:
    """Select on all of the rows."""
    origins = Origins.of_separate_rows(data.labels, data.groups)
    if uses_folds(selection):  # the search for copies takes longer than most rankings
        origins = data.origins.take()
    return run_selection(selection, data.features, origins, seed, jobs=jobs, verbose=verbose)


def rank_features(
    data: Dataset,
    methods: Iterable[MethodLike] | Mapping[str, MethodLike],
    options: Selection,
    seed: int,
    jobs: int = 1,
    verbose: bool = False,
) -> dict[str, Picks]:
    """Each method's order of every feature, or of `options.n_features` of them."""
    rankings = {}
    for name, method in named_methods(methods).items():
        size = options.n_features or (None if chooses_size(method) else len(data.names))
        if hasattr(method, "n_features_to_select"):  # a search would then have nothing to do
            size = options.n_features
        selection = replace(options, method=method, n_features=size)
        rankings[name] = pick(data, selection, seed, jobs, verbose).picks
    return rankings


def _run_selector(
    selection: Selection, features: pd.DataFrame, origins: Origins, seed: int
) -> Selected:
    """Fit a clone of a user's selector. The size and `keep` mean what they do for a name."""
    selector, labels = seeded_clone(selection.method, seed), origins.labels
    groups = origins.groups
    if groups is None and origins.has_ties and not getattr(selector, "across_groups", False):
        groups = origins.recordings
    size, keep = selection.n_features, selection.keep
    kept = dict.fromkeys(keep, np.nan)
    if is_ours := isinstance(selector, BaseSelector):
        own = [] if selector.keep is None else np.atleast_1d(np.array(selector.keep, object))
        selector.set_params(
            n_features=selector.n_features if size is None else size,
            keep=[*keep, *own] if keep else selector.keep,
            task=selector.task or TASKS[labels.dtype.kind == "f"],
        )
    elif size is not None and (parameter := size_parameter(selector)):
        if isinstance(size, Real):  # it knows nothing of `keep`, so it picks the rest
            size = subset_size(size, features.shape[1], len(keep)) - len(keep)
            features = features.drop(columns=list(keep))
        if not size:
            return Selected(kept)
        selector.set_params(**{parameter: size})
    if not is_ours and not is_plain(features):  # it may refuse missing or nominal values
        nominal = features.select_dtypes("category")
        features = features.assign(**{name: cells.cat.codes + 1 for name, cells in nominal.items()})
        features = features.fillna(features.mean()).fillna(0)
    takes_groups = is_ours or (splits_by_group(selector) and groups is not None)
    try:
        selector.fit(features, labels, **({"groups": groups} if takes_groups else {}))
    except InputError:
        raise
    except (ValueError, TypeError) as error:
        raise InputError(f"{method_name(selector)} failed: {error}") from error
    found = _selected(selector, features.columns)
    return found._replace(scores=kept | found.scores)


def splits_by_group(estimator: Any) -> bool:
    """Whether a search or a selector has inner folds that need groups, and `fit` takes them."""
    parameters = inspect.signature(estimator.fit).parameters.values()
    can_take = any(p.name == "groups" or p.kind == p.VAR_KEYWORD for p in parameters)
    return can_take and "Group" in type(getattr(estimator, "cv", None)).__name__


def _selected(selector: Any, names: pd.Index) -> Selected:
    if hasattr(selector, "order_"):
        scores = zip(names[selector.order_], selector.scores_.tolist(), strict=True)
        return Selected(dict(scores), getattr(selector, "curve_", None))
    has_names = hasattr(selector, "get_feature_names_out")
    kept = selector.get_feature_names_out(names) if has_names else [None]
    if not set(kept) <= set(names):
        raise InputError(
            f"{method_name(selector)} does not select columns; put it in a pipeline with the "
            "classifier"
        )
    known = np.asarray(getattr(selector, "scores_", ()))
    by_name = pd.Series(known if known.shape == names.shape else np.nan, names, dtype=float)
    return Selected(by_name[list(kept)].sort_values(ascending=False, kind="stable").to_dict())


def _max_rows(selection: Selection) -> int | None:
    if selection.max_rows:
        return selection.max_rows
    is_search = selection.method in METHODS and METHODS[selection.method].kind == "search"
    if (is_search and selection.objective == "cv") or selection.n_features == "auto":
        return MAX_SEARCH_ROWS
    return MAX_SVM_RANKING_ROWS if selection.method == "svm" else None


def _estimator(classifier: Any, seed: int, measured: bool) -> object:
    if isinstance(classifier, str) and classifier == "knn" and not measured:
        return None  # the selectors' own default, which has a fast path
    model = make_classifier(classifier, seed, measured)
    if takes_raw_columns(classifier):
        return model
    if measured and classifier == "svm":  # its margin is in the target's units
        model = TransformedTargetRegressor(model, transformer=StandardScaler())
    return make_pipeline(StandardScaler(), model)
