"""How much each feature depends on pitch, length or source, and its rank within each source."""

import math
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from ...data.columns import optional_column
from ...data.dataset import Dataset
from ...data.measuring import pitches_and_lengths
from ...data.ordinal import in_order
from ...data.origins import Origins
from ...data.paths import is_audio_name
from ...errors import collected_warnings, warn
from ...features.catalogue import FEATURES
from ...selection.measures import code_entropy, joined
from ...util.cells import as_numbers, as_text
from ...util.pitches import named_pitch
from ...util.runner import Runner
from ...util.wording import abridged
from ..recipes import Selection
from ..selecting import Picks, run_selection
from ..trends import levels_of, rank_correlations

_TOP = 20
_MOSTLY = 0.7  # a rank correlation whose square is about a half
_BINS = 5
_ROWS_FOR_NARROW_BANDS = 500
_SHUFFLES = 20
_FEWEST_ROWS = 10
_RISKS = {
    "pitch": "They may only tell which register a class lies in; the confounds show what each "
    "tells once pitch is known",
    "length": "They may only tell how long each class's notes were held or cut",
}


def confounds(
    data: Dataset, ranked: list[str], best: list[str], runner: Runner, seed: int
) -> dict[str, Any]:
    """Each numeric feature's confounds, in ranked order. Warns of the `best` that follow one.

    The fifths of a measured target stand for classes.
    """
    numeric = data.features.select_dtypes("number").reset_index(drop=True).astype(np.float64)
    numeric = numeric[[name for name in ranked if name in numeric]]
    labels = levels_of(data).codes
    pitch, length, origin = _pitch_and_length(data, runner)
    columns = {}
    if pitch is not None:
        columns["pitch"] = rank_correlations(numeric, pitch)
        columns |= information_beside(numeric, labels, pitch, seed)
    if length is not None:
        columns["length"] = rank_correlations(numeric, length)
    if data.groups is not None:
        columns["source"] = source_shares(numeric, labels, data.groups)
    table = pd.DataFrame(columns)
    mostly = {
        key: [
            name
            for name in best[:_TOP]
            if abs(columns.get(key, {}).get(name, 0)) >= _MOSTLY
            and not {name.casefold(), data.target.casefold()} & own_names
        ]
        for key, own_names in [("pitch", {"pitch"}), ("length", {"length", "duration"})]
    }
    for key, risk in _RISKS.items():
        if mostly[key]:
            listed = abridged(_with_rho(name, table[key][name]) for name in mostly[key])
            warn(f"among the best features, these are mostly {key}: {listed}. {risk}")
    return {
        **origin,
        "pitch_bands": _pitch_bands(origin["n_pitched"]),
        "mostly_pitch": mostly["pitch"],
        "mostly_length": mostly["length"],
        "features": table.astype(object).where(table.notna(), None).to_dict("index"),
    }


def pitch_dependence(found: dict[str, Any]) -> dict[str, float]:
    """Spearman's rho with the pitch, for each feature that has one."""
    return {k: x["pitch"] for k, x in found["features"].items() if x.get("pitch") is not None}


def source_shares(features: pd.DataFrame, labels: np.ndarray, sources: np.ndarray) -> pd.Series:
    """The share of each column's rank variance within the classes that the sources explain.

    Each variance is divided by its degrees of freedom, so that chance alone gives about 0.
    """
    ranks = features.rank()

    def variance(*keys: np.ndarray) -> tuple[pd.Series, pd.Series]:
        cells = ranks.groupby(list(keys))
        dof = ranks.count() - (cells.count() > 0).sum()
        return ((ranks - cells.transform("mean")) ** 2).sum() / dof, dof

    (by_class, more), (by_both, fewer) = variance(labels), variance(labels, sources)
    return (1 - by_both / by_class).clip(lower=0).where(more > fewer)


def information_beside(
    features: pd.DataFrame, labels: np.ndarray, pitch: pd.Series, seed: int
) -> dict[str, pd.Series]:
    """I(X;Y) and I(X;Y|pitch) in bits, from equal-frequency bins of the rows that have a pitch.

    Estimates from few rows are biased upwards, so the mean under permuted labels is subtracted.
    """
    known = pitch.notna().to_numpy()
    classes, rng = pd.factorize(labels[known])[0], np.random.default_rng(seed)
    n_bands = _pitch_bands(len(classes))
    codes = {name: _binned(cells[known], _BINS) for name, cells in features.items()}
    found = {}
    for key, bands in (("bits", 0 * classes), ("bits_given_pitch", _binned(pitch[known], n_bands))):
        versions = [classes, *(_shuffled_within(classes, bands, rng) for _ in range(_SHUFFLES))]
        bits = {}
        for name, levels in codes.items():
            # Of I's four entropies, a shuffle within the bands changes only H(X, Y, band).
            cells = joined(levels, bands)
            real, *by_chance = (code_entropy(joined(cells, each)) for each in versions)
            bits[name] = max(float(np.mean(by_chance)) - real, 0.0)
        found[key] = pd.Series(bits, dtype=float)
    return found


def _with_rho(name: str, rho: float) -> str:
    meaning = f"{FEATURES[name].meaning.partition(':')[0]}; " if name in FEATURES else ""
    return f"{name} ({meaning}rho {rho:.2f})"


def _pitch_bands(n_rows: int) -> int:
    return _BINS * (2 if n_rows >= _ROWS_FOR_NARROW_BANDS else 1)


def _binned(values: pd.Series, n_bins: int) -> np.ndarray:
    """Equal-frequency bins. Equal values share one, and the missing have their own."""
    shares = (values.rank() - 0.5) / max(values.count(), 1)
    return (shares * n_bins).fillna(n_bins).to_numpy().astype(np.intp)


def _shuffled_within(values: np.ndarray, bands: np.ndarray, rng: Any) -> np.ndarray:
    shuffled = np.empty_like(values)
    shuffled[np.argsort(bands, kind="stable")] = values[np.lexsort((rng.random(len(bands)), bands))]
    return shuffled


def _pitch_and_length(
    data: Dataset, runner: Runner
) -> tuple[pd.Series | None, pd.Series | None, dict[str, Any]]:
    """From the audio, or else the table's `pitch` and `duration`; with where they came from."""
    table = data.rows.reset_index(drop=True)
    has_notes = "path" in table and (data.is_audio or is_audio_name(str(table["path"][0])))
    audio = pitches_and_lengths(data if has_notes else Dataset(table[[]]), runner)
    pitch, length = _usable(audio["pitch"].where(audio["pitch"] > 0)), _usable(audio["length"])
    origin: dict[str, Any] = {
        "pitch_from": None if pitch is None else "audio",
        "length_from": None if length is None else "audio",
    }
    if pitch is None and (column := optional_column(table, "pitch")):
        pitch = _usable(_pitches(table[column]))
        origin["pitch_from"] = None if pitch is None else "column"
    is_sound = data.is_audio or pitch is not None  # a loan has a duration too
    if length is None and is_sound and (column := optional_column(table, "duration")):
        length = _usable(as_numbers(table[column]))
        origin["length_from"] = None if length is None else "column"
    reason = "too few notes have a clear pitch, or all have the same one"
    if audio["length"].count() < min(_FEWEST_ROWS, len(table)):
        reason = "the audio is not at hand, and the table has no usable pitch column"
    origin["n_pitched"] = 0 if pitch is None else int(pitch.count())
    origin["why_no_pitch"] = reason if pitch is None else None
    return pitch, length, origin


def _usable(values: pd.Series) -> pd.Series | None:
    return values if values.count() >= _FEWEST_ROWS and values.nunique() > 1 else None


def _pitches(column: pd.Series) -> pd.Series:
    """Numbers on any rising scale, such as Hz or MIDI, or else names such as A4, C#3 and Cs3."""
    if (numbers := as_numbers(column)).notna().any():
        return numbers
    return as_text(column).map(named_pitch).astype(np.float64)


_MOST_SOURCES = 20
_MOST_SHARED = 20


def rank_within_sources(data: Dataset, discretize: str | None, seed: int) -> dict[str, Picks]:
    """Information gain on each source's own rows, for the largest that hold several classes."""
    if data.groups is None or data.is_regression:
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
    A source in which no feature has any gain says nothing of their order, and is `without_gain`.
    """
    if data.groups is None or data.is_regression:
        return None
    empty = [name for name, picks in rankings.items() if not any(x["score"] > 0 for x in picks)]
    rankings = {name: picks for name, picks in rankings.items() if name not in empty}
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
        "classes": {name: in_order(classes[name], data.declared_order) for name in rankings},
        "unranked": [name for name in classes.index if name not in [*rankings, *empty]],
        "without_gain": empty,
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
