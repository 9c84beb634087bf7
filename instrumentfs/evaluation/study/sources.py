"""The features ranked within each source, so that the source cannot confound the ranking."""

import math
from itertools import combinations
from typing import Any

import pandas as pd

from ...data.dataset import Dataset
from ...data.origins import Origins
from ...errors import collected_warnings
from ..recipes import Selection
from ..selecting import Picks, run_selection

_MOST_SOURCES = 20
_MOST_SHARED = 20


def rank_within_sources(data: Dataset, discretize: str | None, seed: int) -> dict[str, Picks]:
    """Information gain on each source's own rows, for the largest that hold several classes."""
    if data.groups is None:
        return {}
    by_source = pd.Series(data.labels).groupby(data.groups)
    sizes, classes = by_source.size(), by_source.nunique()
    usable = sizes[(classes > 1) & (sizes > classes)].nlargest(_MOST_SOURCES).sort_index()
    selection, rankings = Selection("ig", len(data.names), discretize=discretize), {}
    with collected_warnings():  # the ranking of all rows gave those that matter
        for source in usable.index:
            rows = by_source.indices[source]
            origins = Origins.of_separate_rows(data.labels[rows])
            rankings[source] = run_selection(
                selection, data.features.iloc[rows], origins, seed
            ).picks
    return rankings


def source_agreement(data: Dataset, rankings: dict[str, Picks]) -> dict[str, Any] | None:
    """Spearman's rho between the sources' scores, and the features that lead in all of them.

    A feature leads in a source if it has any gain there and is in the best third, 20 at most.
    """
    if data.groups is None:
        return None
    scores = pd.DataFrame(
        {name: {x["feature"]: x["score"] for x in picks} for name, picks in rankings.items()},
        data.names,
    )
    top = min(_MOST_SHARED, math.ceil(len(data.names) / 3))
    ranks = scores.rank(ascending=False, method="min").where(scores > 0)
    leads, rho = ranks <= top, scores.corr("spearman")
    order = ranks.fillna(len(ranks)).mean(axis=1).sort_values(kind="stable").index
    classes = pd.Series(data.labels).groupby(data.groups).unique()
    return {
        "group": data.group,
        "top": top,
        "classes": {name: sorted(classes[name]) for name in rankings},
        "unranked": [name for name in classes.index if name not in rankings],
        "pairs": [
            {
                "sources": [first, second],
                "rho": None if pd.isna(rho.loc[first, second]) else float(rho.loc[first, second]),
                "shared": int((leads[first] & leads[second]).sum()),
            }
            for first, second in combinations(rankings, 2)
        ],
        "in_all": list(order[leads.all(axis=1)[order]]) if len(rankings) > 1 else [],
        "ranks": {
            name: [None if pd.isna(rank) else int(rank) for rank in ranks.loc[name]]
            for name in (order[:_MOST_SHARED].union(order[leads.all(axis=1)[order]], sort=False))
            if rankings
        },
    }
