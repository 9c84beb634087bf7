"""Run a strategy on an objective, and choose the subset's size if that is asked for."""

from ...util.progress import progress
from ..data import FitData
from ..folds import CrossValidated, Curve, curve_of
from ..objectives.cross_validated import cross_validated
from ..parameters import Parameters
from ..registry import OBJECTIVES, Method, check_choice
from ..running import Fitted
from .search import Search, Subset


def run_search(data: FitData, method: Method, size: int | None, params: Parameters) -> Fitted:
    check_choice("objective", params.objective, OBJECTIVES)
    entry = OBJECTIVES[params.objective]
    params = params.for_method(entry, data.is_measured)

    def run(rows: FitData, show: bool) -> tuple[Search, Subset]:
        objective = entry.load()(rows, params)
        goal = None if params.is_auto and method.chooses_size else size
        with progress(f"{method.title}, subsets", None, show=show) as advance:
            search = Search(objective, rows.n_columns, rows.keep, advance, params.is_auto)
            order = method.load()(search, goal, params)
        search.advance = lambda amount: None
        return search, order

    def repeat(rows: FitData) -> Curve:
        return _best_of_each_size(*run(rows, False), rows, params)

    (search, order), sizing = run(data, params.verbose), None
    if params.is_auto:
        from ..tuning import choose_size

        curve = _best_of_each_size(search, order, data, params)
        sizing = choose_size(data, params, curve, repeat)
        chosen = tuple(curve.subsets[curve.sizes.index(sizing["chosen"])])
        order = chosen if chosen == order[: len(chosen)] else search.ordered(chosen)
    scores = search.prefix_scores(order)
    return {"order_": order, "scores_": scores, "path_": search.path, "curve_": sizing}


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
