"""The selector that searches among subsets."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass

from ..util.progress import progress
from .base import BaseSelector, Chosen
from .data import FitData
from .folds import CrossValidated, Curve, curve_of
from .parameters import Parameters
from .rankers import moments
from .registry import OBJECTIVES, Method, check_choice
from .searches import filters, strategies
from .searches.cross_validated import cross_validated
from .searches.search import Objective, Search, Subset
from .tuning import choose_size

STRATEGIES: dict[str, Callable[..., Subset]] = {
    "sfs": strategies.forward,
    "sbs": strategies.backward,
    "pta": strategies.plus_take_away,
    "floating": strategies.floating,
    "best-first": strategies.best_first,
    "exhaustive": strategies.exhaustive,
    "anneal": strategies.anneal,
    "genetic": strategies.genetic,
}
OBJECTIVE_BUILDERS: dict[str, Callable[[FitData, Parameters], Objective]] = {
    "cv": cross_validated,
    "scatter": moments.Scatter,
    "cfs": filters.cfs,
    "information": filters.JointInformation,
    "mrmr": filters.mrmr,
    "mrmr-q": filters.mrmr_quotient,
}


@dataclass(eq=False, repr=False)
class SearchSelector(BaseSelector):
    """Search for the subset of columns that maximises an objective.

    Parameters
    ----------
    strategy : str, default="sfs"
        sfs, sbs, pta, floating, best-first, exhaustive, anneal or genetic.
    n_features : int, float, "auto" or None, default=None
        How many columns to select, `keep` included; a float up to 1 is a share of them.
        "auto" takes the fewest within one standard error of the best inner cross-validated score.
        With None, best-first, anneal and genetic choose, and the others take half, and at most 20.
    objective : {"cv", "scatter", "cfs", "information", "mrmr", "mrmr-q"}, default="cv"
    estimator : estimator, optional
        What "cv" and "auto" cross-validate. By default one nearest neighbour, on columns
        standardised in each training fold. A `ColumnTransformer` in it is given those of its
        columns that the subset holds, with their names and types.
    scoring : str or callable, optional
        As in scikit-learn. Scores are averaged over folds; with groups, predictions are pooled.
    cv : int, splitter or iterable of (train, test), optional
        A number means shuffled stratified folds, 5 by default, that keep groups whole. With no
        more groups than that (10 by default), each is left out in turn.
    keep : names or positions, default=()
        Columns that every subset holds.
    discretize : {"mdl", "fayyad-irani", "quantile", "uniform", "none"}, optional
        How numeric columns are cut: by default "mdl" for cfs on classes, else "quantile".
    n_bins : int, default=5
        Bins of "quantile" and "uniform", and of a measured target where levels are counted.
    plus, take_away : int, default=2 and 1
        Steps of each round of pta. With `take_away` the larger, it starts from all columns.
    patience : int, default=5
        Expansions without gain after which best-first stops.
    n_iter : int, default=2000
        Subsets that anneal and genetic propose.
    task : {"classification", "regression"}, optional
        Whether y holds classes or a measured quantity. By default the kind of `estimator` says,
        or else the values of y do.
    random_state : int, RandomState or None, default=0
    n_jobs : int, default=1
        Workers; -1 for every core. Results do not depend on it.
    verbose : bool, default=False
        Show progress on standard error.

    Attributes
    ----------
    order_ : ndarray of shape (n_selected,)
        Selected columns: as added (sfs), as they would last (sbs), or as a forward pass
        through the subset adds them.
    scores_ : ndarray of shape (n_selected,)
        The objective of the first one, two, ... columns of `order_`.
    path_ : list of (subset, score)
        Named tuples of the subsets that the search moved through.
    task_ : str or None
        How y was read: "classification" or "regression".
    curve_ : dict or None
        What "auto" chose from: `sizes`, `scores`, `errors`, `chance`, `chosen`, `beats_chance`.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> SearchSelector("sfs", 2, objective="scatter").fit(*load_wine(return_X_y=True)).order_
    array([6, 9])
    """

    _kind = "search"
    _method_parameter = "strategy"

    strategy: str = "sfs"
    n_features: float | str | None = None
    _: KW_ONLY
    objective: str = Parameters.objective
    plus: int = Parameters.plus
    take_away: int = Parameters.take_away
    patience: int = Parameters.patience
    n_iter: int = Parameters.n_iter

    def _select(
        self, data: FitData, method: Method, size: int | None, params: Parameters
    ) -> Chosen:
        check_choice("objective", params.objective, OBJECTIVES)
        params = params.for_method(OBJECTIVES[params.objective], data.is_measured)
        goal = None if params.is_auto and method.chooses_size else size

        def run(rows: FitData, show: bool) -> tuple[Search, Subset]:
            objective = OBJECTIVE_BUILDERS[params.objective](rows, params)
            with progress(f"{method.title}, subsets", None, show=show) as advance:
                search = Search(objective, rows.n_columns, rows.keep, advance, params.is_auto)
                order = STRATEGIES[method.name](search, goal, params)
            search.advance = lambda amount: None
            return search, order

        def repeat(rows: FitData) -> Curve:
            return _best_of_each_size(*run(rows, False), rows, params)

        (search, order), sizing = run(data, params.verbose), None
        if params.is_auto:
            curve = _best_of_each_size(search, order, data, params)
            sizing = choose_size(data, params, curve, repeat)
            chosen = tuple(curve.subsets[curve.sizes.index(sizing["chosen"])])
            order = chosen if chosen == order[: len(chosen)] else search.ordered(chosen)
        self.path_ = search.path
        return Chosen(order, search.prefix_scores(order), sizing)


def _best_of_each_size(search: Search, order: Subset, data: FitData, params: Parameters) -> Curve:
    sizes, subsets = range(len(data.keep) or 1, len(order) + 1), []
    for size in sizes:
        prefix, found = order[:size], search.best_of_size.get(size)
        beaten = found is not None and search.improves(found.score, search.score(prefix))
        subsets.append(found.subset if found and beaten else prefix)
    scorer = search.objective
    if not isinstance(scorer, CrossValidated):
        scorer = cross_validated(data, params)
    folds = range(len(scorer.folds))
    outcomes = [[scorer.outcome(subset, number) for number in folds] for subset in subsets]
    return curve_of(scorer, sizes, subsets, outcomes)
