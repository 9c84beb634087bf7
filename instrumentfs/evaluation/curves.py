"""Selection methods compared: accuracy by number of features, and by Brown's beta and gamma."""

import warnings
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..data.dataset import Dataset
from ..errors import DataWarning, InputError
from ..selection.registry import METHODS
from .models.registry import Classifier, classifier_name
from .recipes import MethodLike, Recipe, Selection, Size
from .selecting import chooses_size, is_selector, named_methods
from .validation import Validator

SHORTLIST = 100

_SIZES = (1, 2, 3, 4, 5, 7, 10, 14, 20, 30, 40, 50)
_STABILITY_SIZE = 10
# Their subset of one size need not contain their smaller subsets.
_NOT_NESTED = {"pta", "floating", "exhaustive"}
_MOST_EXHAUSTIVE_COLUMNS = 12
_RANDOM_SEARCH_ROWS = 500  # each of their subsets needs every distance afresh

_STEPS = 10


def affordable(method: MethodLike, size: Size, n_columns: int) -> Selection:
    """Limit a search's cost: shortlist many columns, and sample the rows for a random search."""
    is_wide = method in METHODS and METHODS[method].kind == "search" and n_columns > SHORTLIST
    rows = _RANDOM_SEARCH_ROWS if method in ("anneal", "genetic") else None
    return Selection(method, size, shortlist=SHORTLIST if is_wide else None, max_rows=rows)


def every_method(data: Dataset) -> list[str]:
    """All but beta-gamma, which has its own map, and an exhaustive search of many columns.

    With a measured target, no search is quick enough.
    """
    left_out = {"beta-gamma", "exhaustive" if len(data.names) > _MOST_EXHAUSTIVE_COLUMNS else ""}
    if data.is_regression:
        left_out |= {
            name for name, x in METHODS.items() if x.kind == "search" or not x.takes_measured
        }
    return [name for name in METHODS if name not in left_out]


def accuracy_curves(
    validator: Validator,
    methods: Iterable[MethodLike] | Mapping[str, MethodLike],
    *,
    max_features: int = 20,
    classifier: Classifier = "knn",
    discretize: str | None = None,
) -> dict[str, Any]:
    """For each method, accuracy at each size, with the selection repeated in every fold.

    For a measured target, `accuracy` holds R squared.
    """
    if max_features < 1:
        raise InputError(f"max_features must be at least 1, not {max_features}")
    n_columns = len(validator.data.names)
    top = min(max_features, n_columns)
    sizes = sorted({size for size in _SIZES if size < top} | {top})
    middle = max(size for size in sizes if size <= max(1, min(_STABILITY_SIZE, n_columns // 2)))
    recipes: dict[str, list[Recipe]] = {}
    for name, method in named_methods(methods).items():
        selection = affordable(method, top, n_columns)
        if not is_selector(method):
            selection = replace(selection, discretize=discretize)
        if chooses_size(method) or method in _NOT_NESTED:
            size = None if chooses_size(method) else middle
            recipes[name] = [Recipe(classifier, selection=replace(selection, n_features=size))]
        elif is_selector(method) and not hasattr(method, "criterion"):
            by_size = [replace(selection, n_features=k) for k in sizes]
            recipes[name] = [Recipe(classifier, selection=each) for each in by_size]
        else:
            recipes[name] = [Recipe(classifier, selection=selection, first=k) for k in sizes]
    everything = Recipe(classifier)
    with warnings.catch_warnings():
        # Where a method stops short, its curve shows that; the others' results stand.
        warnings.filterwarnings("ignore", "(?!.*(sample of|identifier))", DataWarning)
        tried = [recipe for each in recipes.values() for recipe in each]
        validator.run([everything, *tried], "Selection methods")
    return {
        "classifier": classifier_name(classifier),
        **validator.split.summary,
        "task": validator.data.task,
        "n_features": n_columns,
        "sizes": sizes,
        "all_features": validator.accuracy(everything),
        "methods": {
            method: _curve(validator, each, each[sizes.index(middle) if len(each) > 1 else 0])
            for method, each in recipes.items()
        },
    }


def stability(subsets: Sequence[Sequence[str]], n_columns: int) -> float | None:
    """Nogueira, Sechidis and Brown's index: 1 if the subsets are all alike, 0 if like chance."""
    runs = len(subsets)
    share = sum(map(len, subsets)) / runs / n_columns
    if runs < 2 or share in (0, 1):
        return None
    rates = np.array(list(Counter(name for each in subsets for name in each).values())) / runs
    variance = runs / (runs - 1) * (rates * (1 - rates)).sum() / n_columns
    return float(1 - variance / (share * (1 - share)))


def _curve(validator: Validator, recipes: list[Recipe], reference: Recipe) -> dict[str, Any]:
    def size(recipe: Recipe) -> float:
        return float(np.mean([len(columns) for columns in validator.outcome(recipe).columns]))

    subsets = validator.outcome(reference).columns
    times = Counter(name for subset in subsets for name in subset)
    return {
        "sizes": [size(recipe) for recipe in recipes],
        "accuracy": [validator.accuracy(recipe) for recipe in recipes],
        "reference": {
            "size": size(reference),
            "accuracy": validator.accuracy(reference),
            "interval": validator.scores(reference)["interval"],
            "stability": stability(subsets, len(validator.data.names)),
            "share_of_folds": {name: n / len(subsets) for name, n in times.most_common()},
        },
    }


def beta_gamma_plane(
    validator: Validator, *, n_features: int = 10, classifier: Classifier = "knn"
) -> dict[str, Any]:
    """`accuracy[i][j]` is at gamma `weights[i]` and beta `weights[j]`; `named` are the criteria."""
    size = max(1, min(n_features, len(validator.data.names) - 1))
    weights = [step / _STEPS for step in range(_STEPS + 1)]

    def recipe(method: str, beta: float | None = None, gamma: float | None = None) -> Recipe:
        return Recipe(classifier, selection=Selection(method, size, beta=beta, gamma=gamma))

    grid = [[recipe("beta-gamma", beta, gamma) for beta in weights] for gamma in weights]
    # mRMR and JMI weigh by 1 / the number already picked: they are placed as at their last pick.
    last = 1 / max(1, size - 1)
    places = {"mim": (0, 0), "mifs": (1, 0), "cife": (1, 1), "mrmr": (last, 0), "jmi": (last, last)}
    named = {name: recipe(name, 1.0 if name == "mifs" else None) for name in places}
    validator.run([*named.values(), *(each for row in grid for each in row)], "Beta-gamma plane")
    return {
        "n_features": size,
        "classifier": classifier_name(classifier),
        **validator.split.summary,
        "weights": weights,
        "accuracy": [[validator.accuracy(each) for each in row] for row in grid],
        "named": {
            name: {"beta": beta, "gamma": gamma, "accuracy": validator.accuracy(named[name])}
            for name, (beta, gamma) in places.items()
        },
    }
