"""The whole experiment: from the sounds' features, and any ratings, to every figure."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial.distance import squareform
from threadpoolctl import threadpool_limits

from ...data.ratings import Ratings
from ...errors import InputError, warn
from ..recipes import sample_rows
from ..scores import SIGNIFICANT
from .distances import distance_parts, plain_distances
from .fitting import FEWEST_SOUNDS, held_out_distances
from .scaling import scale
from .statistics import agreement, axis_features, gain_interval, mantel, rho_interval, spearman

MOST_SOUNDS = 1_000

_USUAL_DIMENSIONS, _MOST_DIMENSIONS = 3, 10
_MOST_POINTS = 2_000


def check_size(n_sounds: int, dimensions: int | None) -> int:
    """The number of dimensions, once it is sure that these sounds can have a space."""
    if not 3 <= n_sounds <= MOST_SOUNDS:
        raise InputError(
            f"a timbre space takes from 3 to {MOST_SOUNDS:,} sounds, and there are {n_sounds:,}"
        )
    most = min(n_sounds - 1, _MOST_DIMENSIONS)
    if dimensions is None:
        return min(_USUAL_DIMENSIONS, most)
    if dimensions not in range(1, most + 1):
        raise InputError(
            f"--dimensions must be from 1 to {most} for {n_sounds} sounds, not {dimensions!r}"
        )
    return int(dimensions)


def timbre_space(
    views: list[np.ndarray],
    features: pd.DataFrame,
    ratings: Ratings | None,
    dimensions: int,
    is_metric: bool,
    seed: int,
) -> dict[str, Any]:
    """The `views` give the distances, and the `features` are tried on the axes."""
    with threadpool_limits(1):
        if not (plain := plain_distances(views)).any():
            raise InputError("the sounds all have the same features, so there is no space to find")
        found = scale(plain if ratings is None else ratings.mean, dimensions, is_metric)
        axes, limits = axis_features(np.array(found["coordinates"]), features, seed)
        found |= {"distances": squareform(plain).tolist(), "axes": axes, "chance_r": limits}
        if ratings is None:
            return found | {"ratings": None, "fit": None}
        parts = distance_parts(views, features.to_numpy())
        return found | {
            "ratings": {
                "matrix": squareform(ratings.mean).tolist(),
                "by_position": ratings.is_by_position,
                "listeners": len(ratings.by_listener),
                "agreement": agreement(ratings.by_listener, seed),
            },
            "fit": _fit(plain, parts, ratings.mean, seed),
        }


def _fit(plain: np.ndarray, parts: np.ndarray, ratings: np.ndarray, seed: int) -> dict[str, Any]:
    shown = sample_rows(ratings, _MOST_POINTS, seed)
    rho, p = spearman(plain, ratings), mantel(plain, ratings, seed)
    if not (beats_chance := rho > 0 and p < SIGNIFICANT):
        warn(
            "the fit is at chance, or negative. Before you read the axes, check the order of the "
            "rows, and whether the ratings are similarities"
        )
    fit = {
        "plain": rho,
        "plain_interval": rho_interval(plain, ratings),
        "mantel_p": p,
        "beats_chance": beats_chance,
        "pairs": {"ratings": ratings[shown].tolist(), "plain": plain[shown].tolist()},
    }
    if len(squareform(plain)) < FEWEST_SOUNDS:
        return fit | dict.fromkeys(("fitted", "fitted_interval", "gain_interval"))
    fitted = held_out_distances(plain, parts, ratings, seed)
    return fit | {
        "fitted": spearman(fitted, ratings),
        "fitted_interval": rho_interval(fitted, ratings),
        "gain_interval": gain_interval(fitted, plain, ratings),
    }
