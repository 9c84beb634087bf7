"""Take a criterion's picks, with its weights and their number tuned if that is asked for."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice, product
from typing import Any

from ...util.progress import progress
from ..data import FitData
from ..parameters import Parameters
from ..registry import Method
from ..running import Fitted

WEIGHT_GRID = (0.0, 0.25, 0.5, 0.75, 1.0)


def own_criterion(criterion: Callable[..., Any]) -> Method:
    from .pairwise import by_function

    name = getattr(criterion, "__name__", "criterion")
    return Method(name, "criterion", "Own criterion", partial(by_function, criterion))


def run_criterion(data: FitData, method: Method, size: int | None, params: Parameters) -> Fitted:
    settings = _weight_settings(method, params.for_method(method, data.is_measured))
    params, curve = settings[0], None
    if size is not None and (params.is_auto or len(settings) > 1):
        from ..tuning import choose_prefix, tune

        def order_of(part: FitData, setting: Parameters) -> Sequence[int]:
            return _pick(part, method, size, setting)[0]

        if params.is_auto:
            params, curve = choose_prefix(data, order_of, settings, size)
            size = curve["chosen"]
        else:
            params, _ = tune(data, order_of, settings, [size])
    order, scores = _pick(data, method, size, params)
    weights = {"beta_": params.beta, "gamma_": params.gamma}
    return weights | {"order_": order, "scores_": scores, "curve_": curve}


def _pick(
    data: FitData, method: Method, size: int | None, params: Parameters
) -> tuple[list[int], list[float]]:
    columns, scores = [], []
    if method.counts:
        from ..information.terms import Information  # Brings in numba.

        picks = method.load()(Information(data, params), size, params)
    else:
        picks = method.load()(data, size, params)
    with progress(method.title, size, show=params.verbose) as advance:
        for column, score in islice(picks, size):
            columns.append(column)
            scores.append(score)
            advance(1)
    return columns, scores


def _weight_settings(method: Method, params: Parameters) -> list[Parameters]:
    """The parameters with each pair of weights that is to be tried."""

    def values(name: str) -> Sequence[float | None]:
        given = getattr(params, name)
        if name not in method.weights:
            return [None]
        if given is None:
            return WEIGHT_GRID if "gamma" in method.weights else [1.0]
        return WEIGHT_GRID if given == "auto" else [float(given)]

    pairs = product(values("beta"), values("gamma"))
    return [replace(params, beta=beta, gamma=gamma) for beta, gamma in pairs]
