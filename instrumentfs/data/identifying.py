"""Find which features a table holds: by its record, or by measuring a few of its notes again."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd

from ..errors import InputError
from ..features.catalogue import FEATURE_SETS, FEATURES, LEVEL_FREE_SETS
from ..features.spec import FeatureSpec
from ..util.runner import Runner
from ..util.wording import abridged
from .columns import ORIGIN_COLUMNS, catalogue_columns, finite_values, typed_features
from .dataset import Dataset
from .loading import Reading
from .measuring import measure_rows

_MEASURED_ROWS = 6
_TOLERANCE = 0.05  # of a feature's standard deviation, which allows for a spreadsheet's rounding
_MOST_CELLS = 0.9  # timbre44 and auditory44 agree in 86%


def known_spec(data: Dataset, name: str, reading: Reading, runner: Runner) -> FeatureSpec | None:
    """By the table's record, or else by measuring it again, or else as the user says."""
    asked, made = reading.asked, data.metadata.spec
    if made is None and not (asked and (asked.has_own_code or asked.has_embedding)):
        made = _identify(data, name, runner.quiet())
    if made is None:
        return asked
    named = {each.name for each in asked.sets if not each.is_own} if asked else set()
    if not named <= set(made.columns) or reading.keep_level > made.keep_level:
        wanted = replace(asked or made, keep_level=reading.keep_level)
        raise InputError(f"{name} holds {made!r} features, not {wanted!r}; extract it again")
    if asked is None or reading.features is None:
        return made
    made = made.with_functions(reading.features)
    return made.enough_for(n for key in asked.columns for n in made.columns.get(key, made.names))


def spec_for_model(data: Dataset, reading: Reading, runner: Runner) -> FeatureSpec:
    """How a model that learns from the table is to measure new audio."""
    if (made := known_spec(data, "the table", reading, runner)) is None and _candidates(data.rows):
        raise unknown_set("the table")
    return made or reading.spec()


def feature_values(
    data: Dataset, spec: FeatureSpec, names: list[str], stated: FeatureSpec | None = None
) -> np.ndarray:
    """A model's features from a table, which must have been made under the model's `spec`.

    `stated` is how the user says that it was made, in case nothing else shows that.
    """
    if missing := [name for name in names if name not in data.rows]:
        raise InputError(
            f"the model reads features that the table lacks ({abridged(missing)}); extract them "
            f"with --features {spec.features}"
        )
    held, checked = data.metadata.spec, names
    if held:
        spec.warn_of_changes(held)
    elif _candidates(rows := data.rows[[*data.rows.filter(ORIGIN_COLUMNS), *names]]):
        checked = [name for name in names if name in FEATURES]  # the others are known by name
        with Runner(1) as runner:
            held = _identify(replace(data, rows=rows), "the table", runner) or stated
        if not held:
            raise unknown_set("the table")
    if held and not spec.agrees_with(held, checked):
        raise InputError(f"the model reads {spec!r} features, not {held!r}")
    return finite_values(typed_features(data.rows[names]))


def _candidates(table: pd.DataFrame) -> list[FeatureSpec]:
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


def _identify(data: Dataset, name: str, runner: Runner) -> FeatureSpec | None:
    """The way that gives the table's values; None if that takes audio that is not at hand."""
    if len(candidates := _candidates(data.rows)) < 2:
        return next(iter(candidates), None)
    if not (at_hand := list(data.sounds_at_hand().items())):
        return None
    sounds = dict(at_hand[n] for n in np.linspace(0, len(at_hand) - 1, _MEASURED_ROWS, dtype=int))
    table = data.rows.rename(columns=catalogue_columns(data.rows.columns)).reset_index(drop=True)
    shares = [_agreement(table, measure_rows(sounds, each, runner)) for each in candidates]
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
