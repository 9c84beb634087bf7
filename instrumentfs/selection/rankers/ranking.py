"""From a ranker's scores to the columns in order."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...errors import InputError
from ..data import FitData
from ..information.tables import carried_share
from ..numeric import descending
from ..parameters import Parameters
from ..registry import Method, find_method
from ..running import Fitted, check_suits


def run_ranker(data: FitData, method: Method, size: int | None, params: Parameters) -> Fitted:
    order, scores, own_size = rank(data, method, params)
    fitted: Fitted = {"feature_scores_": scores, "ranking_": np.argsort(order) + 1}
    if params.is_auto and size is not None:
        from ..tuning import choose_prefix

        def order_of(part: FitData, setting: Parameters) -> list[int]:
            return rank(part, method, setting).order.tolist()

        _, fitted["curve_"] = choose_prefix(data, order_of, [params], size)
        size = fitted["curve_"]["chosen"]
    order = order[: size or own_size]
    return fitted | {"order_": order, "scores_": scores[order]}


class Ranked(NamedTuple):
    """All columns in order, each column's score, and how many the ranker itself would take."""

    order: np.ndarray
    scores: np.ndarray
    own_size: int


def rank(data: FitData, method: Method, params: Parameters) -> Ranked:
    """Kept columns come first, then any that the ranker chooses, then the rest."""
    if method.name != "consensus":  # Its members each have their own default.
        params = params.for_method(method, data.is_measured)
    answer = method.load()(data, params)
    scores, is_chosen = answer if method.chooses_size else (answer, np.zeros(len(answer), bool))
    share = carried_share(data, params)
    scores = scores / share if method.smaller_is_better else np.minimum(scores, scores * share)
    order = descending(-scores if method.smaller_is_better else scores)
    kept = np.array(data.keep, dtype=np.intp)
    rest = order[~np.isin(order, kept)]
    chosen, others = rest[is_chosen[rest]], rest[~is_chosen[rest]]
    return Ranked(np.r_[kept, chosen, others], scores, max(len(kept) + len(chosen), 1))


def consensus(data: FitData, params: Parameters) -> np.ndarray:
    """Ranks start at 1, and equal scores share theirs."""
    names = params.rankers
    if not isinstance(names, list | tuple) or not names or "consensus" in names:
        raise InputError(f"rankers must list rankers other than consensus; got {names!r}.")
    ranks = []
    for method in [find_method("rankers", name, "ranker") for name in names]:
        check_suits(method, data, is_weighted=data.weights is not None)
        scores = rank(data, method, replace(params, across_groups=False)).scores
        ranks.append(pd.Series(scores.round(12)).rank(ascending=method.smaller_is_better))
    return np.mean(ranks, axis=0)
