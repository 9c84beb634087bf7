"""Find how a table was made when its record is lost, by measuring a few of its notes again."""

from itertools import product

import numpy as np
import pandas as pd

from ..errors import InputError
from ..features.catalogue import FEATURE_SETS, LEVEL_FREE_SETS
from ..features.spec import FeatureSpec
from ..util.runner import Runner
from .columns import catalogue_columns
from .feature_types import typed_features
from .measuring import listing_of, measure_rows

_MEASURED_ROWS = 6
_TOLERANCE = 0.05  # of a feature's standard deviation, which allows for a spreadsheet's rounding
_MOST_CELLS = 0.9  # timbre44 and auditory44 agree in 86%


def possible_settings(table: pd.DataFrame) -> list[FeatureSpec]:
    """Each way to extract the catalogue's columns that the table holds."""
    held = set(catalogue_columns(table.columns).values())
    alike: dict[tuple[str, ...], list[str]] = {}  # sets whose columns have the same names
    for name, each in FEATURE_SETS.items():
        if not held.isdisjoint(each.names):
            alike.setdefault(tuple(each.names), []).append(name)
    return [
        FeatureSpec.of(names, keep_level)
        for names in product(*alike.values())
        for keep_level in ([False] if set(names) <= set(LEVEL_FREE_SETS) else [False, True])
        if names
    ]


def identify(table: pd.DataFrame, name: str, runner: Runner) -> FeatureSpec | None:
    """The settings that give the table's values; None if it takes audio that is not at hand."""
    if len(candidates := possible_settings(table)) < 2:
        return next(iter(candidates), None)
    table = table.rename(columns=catalogue_columns(table.columns)).reset_index(drop=True)
    table.attrs = {"root": "."} | table.attrs
    if (listing := listing_of(table)) is None:
        return None
    places = np.unique(np.linspace(0, len(listing.rows) - 1, _MEASURED_ROWS, dtype=int))
    listing.rows = listing.rows.iloc[places]
    shares = [_agreement(table, measure_rows(listing, each, runner)) for each in candidates]
    if not len(shares[0]):
        return None
    best = int(np.argmax([each.mean() for each in shares]))
    if shares[best].min() < _MOST_CELLS:
        raise InputError(
            f"{name} has no record of how it was made, and no feature set gives its values from "
            "its audio; extract it again"
        )
    return candidates[best]


def unknown_set(name: str) -> InputError:
    return InputError(
        f"{name} has no record of how it was made, and its audio is not at hand to find out; put "
        "its .meta.json file beside it, or name its set with --features (and --keep-level)"
    )


def _agreement(table: pd.DataFrame, measured: pd.DataFrame) -> np.ndarray:
    """For each measured row, the share of its cells that the table has too."""
    held = typed_features(table.filter(measured.columns)).astype(np.float64)
    ours, theirs = measured[held.columns].to_numpy(), held.loc[measured.index].to_numpy()
    allowed = _TOLERANCE * held.std().fillna(0).to_numpy() + 0.01 * np.abs(theirs)
    return (~(np.abs(ours - theirs) > allowed)).mean(axis=1)
