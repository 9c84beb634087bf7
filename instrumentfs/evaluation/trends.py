"""How features rise or fall with an ordered or a measured target, within each group."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr

from ..data.dataset import Dataset
from ..data.ordinal import in_order, is_ordinal
from .recipes import band_numbers
from .scores import SIGNIFICANT, holm

_FEWEST_ROWS = 4
_MOST_GROUPS = 12
_MOST_PICTURED = 4


def levels_of(data: Dataset) -> pd.Categorical:
    """Each row's class, or its fifth of a measured target. It is `ordered` if the levels are."""
    if not data.is_regression:
        is_ordered = is_ordinal(data.classes, data.declared_order, data.target)
        return pd.Categorical(data.labels, in_order(data.classes, data.declared_order), is_ordered)
    values, bands = pd.Series(data.labels), band_numbers(data.labels)
    ends = values.groupby(bands).agg(["min", "max"])
    # As few digits as tell the bands apart.
    digits = next(n for n in range(3, 18) if ends["min"].map(partial(_rounded, digits=n)).is_unique)
    names = [
        " to ".join(dict.fromkeys(_rounded(x, digits) for x in pair)) for pair in ends.to_numpy()
    ]
    return pd.Categorical.from_codes(bands, names, ordered=True)


def rank_correlations(features: pd.DataFrame, other: pd.Series) -> pd.Series:
    """Spearman's rho of each column with `other`, on the rows that have both."""
    found = {}
    for name, cells in features.items():
        both = cells.notna() & other.notna()
        first, second = cells[both].rank(), other[both].rank()
        found[name] = first.corr(second) if min(first.nunique(), second.nunique()) > 1 else np.nan
    return pd.Series(found, dtype=float)


def trends(data: Dataset) -> dict[str, Any] | None:
    """Each numeric feature's rho with the target in each group, the steadiest first.

    `rho` is their mean, weighted by the rows less one. By chance its variance is 1 over the sum of
    those weights, which gives `p_adjusted`. Data without groups is one group.
    """
    levels = levels_of(data)
    numeric = data.features.select_dtypes("number").reset_index(drop=True).astype(np.float64)
    if not levels.ordered or numeric.empty:
        return None
    target = pd.Series(data.labels if data.is_regression else levels.codes, dtype=np.float64)
    groups = {} if data.groups is None else target.groupby(data.groups).indices
    members = {
        name: rows
        for name, rows in groups.items()
        if len(rows) >= _FEWEST_ROWS and target[rows].nunique() > 1
    }
    parts = members or {"": target.index}
    rho = pd.DataFrame(
        {name: rank_correlations(numeric.loc[rows], target[rows]) for name, rows in parts.items()}
    )
    weights = pd.DataFrame({name: numeric.loc[rows].count() - 1 for name, rows in parts.items()})
    weights = weights.where(rho.notna(), 0)
    total = weights.sum(axis=1)
    # Where the target differs only between groups, a group is one observation.
    evidence = total if members or len(groups) < 2 else total.clip(upper=len(groups) - 1)
    mean = ((rho * weights).sum(axis=1) / total).dropna()
    p_values = 2 * ndtr(-mean.abs() * np.sqrt(evidence[mean.index]))
    adjusted = dict(zip(mean.index, holm(list(p_values)), strict=True))
    agreeing = (rho.mul(mean, axis=0) > 0).sum(axis=1)
    order = sorted(
        mean.index, key=lambda x: (adjusted[x] >= SIGNIFICANT, -agreeing[x], -abs(mean[x]))
    )
    shown = sorted(sorted(parts, key=lambda name: -len(parts[name]))[:_MOST_GROUPS])
    return {
        "group": data.group if members else None,
        "groups": list(members),
        "without_trend": [name for name in groups if name not in members],
        "levels": list(levels.categories),
        "features": {
            name: {
                "rho": float(mean[name]),
                "p_adjusted": adjusted[name],
                "agreeing": int(agreeing[name]),
                "within": {key: _plain(rho.loc[name, key]) for key in shown if members},
            }
            for name in order
        },
        "medians": {
            name: {key: _medians(numeric[name], levels, parts[key]) for key in shown}
            for name in order[:_MOST_PICTURED]
        },
    }


def _medians(values: pd.Series, levels: pd.Categorical, rows: Any) -> list[float | None]:
    return list(map(_plain, values[rows].groupby(levels[rows], observed=False).median()))


def _plain(value: float) -> float | None:
    return None if np.isnan(value) else float(value)


def _rounded(value: float, digits: int) -> str:
    return np.format_float_positional(value, digits, fractional=False, trim="-")
