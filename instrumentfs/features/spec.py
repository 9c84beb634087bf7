"""Which features a table holds or a model reads, in which versions and with which settings."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from ..audio.condition import Note
from ..errors import warn
from ..util.wording import abridged
from .catalogue import (
    DEFAULT_SET,
    EMBEDDING_VERSION,
    LEVEL_FREE_SETS,
    Features,
    FeatureSet,
    chosen_sets,
    embedding_set,
    feature_set,
    own_set,
)
from .embeddings.naming import Embedding, is_embedding_name


@dataclass(frozen=True)
class FeatureSpec:
    """Everything but the sound that a row of features depends on: its sets, and the level."""

    sets: tuple[FeatureSet, ...]
    keep_level: bool = False

    @classmethod
    def of(cls, features: Features = DEFAULT_SET, keep_level: bool = False) -> Self:
        return cls(chosen_sets(features), bool(keep_level))

    @classmethod
    def recorded(cls, record: Mapping[str, Any]) -> Self | None:
        """The one in a table's record or a model's header, if that holds any."""
        if not record.get("feature_set"):
            return None
        sets = [_recorded_set(name, record) for name in record["feature_set"].split("+")]
        return cls(tuple(sets), bool(record.get("keep_level")))

    def record(self) -> dict[str, Any]:
        """The specification as plain data, which names a user's function but holds no code."""
        probes = {each.name: dict(each.probe) for each in self.sets if each.probe}
        embeddings = {each.name: each.embedding.record() for each in self.sets if each.embedding}
        optional = {"own_probes": probes, "embeddings": embeddings}
        return {key: value for key, value in optional.items() if value} | {
            "feature_set": self.features,
            "feature_versions": {each.name: each.version for each in self.sets if not each.is_own},
            "own_features": {each.name: each.names for each in self.sets if each.is_own},
            "keep_level": self.keep_level,
        }

    @property
    def features(self) -> str:
        return "+".join(each.name for each in self.sets)

    @property
    def version(self) -> int:
        return self.sets[0].version

    @cached_property
    def columns(self) -> dict[str, list[str]]:
        """Each set's columns. A set that repeats an earlier one's names adds its own to them."""
        columns, taken = {}, set[str]()
        for each in self.sets:
            suffix = "" if taken.isdisjoint(each.names) else f"_{each.name}"
            columns[each.name] = [name + suffix for name in each.names]
            taken.update(columns[each.name])
        return columns

    @cached_property
    def names(self) -> list[str]:
        return [name for names in self.columns.values() for name in names]

    @property
    def has_embedding(self) -> bool:
        return any(each.embedding for each in self.sets)

    @cached_property
    def without_embeddings(self) -> Self:
        return replace(self, sets=tuple(each for each in self.sets if not each.embedding))

    @property
    def has_own_code(self) -> bool:
        return any(each.is_own for each in self.sets)

    @property
    def missing_functions(self) -> list[str]:
        return [each.name for each in self.sets if each.is_own and not each.own_function]

    def with_functions(self, features: Features) -> Self:
        """The same, with the given functions in the places of their own sets.

        Functions are matched by name, unless exactly one is needed and exactly one is given.
        """
        given = {each.name: each.own_function for each in chosen_sets(features) if each.is_own}
        needed = [each.name for each in self.sets if each.is_own]
        if len(given) == len(needed) == 1:
            given = dict(zip(needed, given.values(), strict=True))
        sets = [
            replace(each, own_function=given.get(each.name, each.own_function))
            for each in self.sets
        ]
        if probed := [each for each in sets if each.probe and each.name in given]:
            self.warn_of_changes(FeatureSpec(tuple(each.probed() for each in probed)))
        return replace(self, sets=tuple(sets))

    def warn_of_changes(self, other: "FeatureSpec") -> None:
        """Warn if a user's function gave other values there than here, on the same note."""
        theirs = {column: x for each in other.sets for column, x in each.probe.items()}
        for each in self.sets:
            if changed := [
                f"{column} was {x:.4g}, and is {theirs[column]:.4g}"
                for column, x in each.probe.items()
                if not math.isclose(x, theirs.get(column, x), rel_tol=1e-3, abs_tol=1e-6)
            ]:
                warn(
                    f"the function {each.name} has changed since the model or table was made "
                    f"({abridged(changed, 2)}), so the answers are unreliable; restore the "
                    "function, or extract and train again"
                )

    def enough_for(self, columns: Iterable[str]) -> Self:
        """The same, without the sets that give none of the columns."""
        wanted = set(columns).intersection(self.names)
        sets = [each for each in self.sets if wanted.intersection(self.columns[each.name])]
        fewer = replace(self, sets=tuple(sets))
        return fewer if sets and wanted <= set(fewer.names) else self

    def agrees_with(self, other: "FeatureSpec", columns: Iterable[str]) -> bool:
        """Whether the columns mean the same under both."""
        ours, theirs = self._column_origins(), other._column_origins()
        return all(ours[name] == theirs.get(name) for name in columns if name in ours)

    def _column_origins(self) -> dict[str, tuple[str, int, bool]]:
        """Each column's set and version, and whether it holds the level."""
        return {
            column: (
                each.identity,
                each.version,
                self.keep_level and each.name not in LEVEL_FREE_SETS,
            )
            for each in self.sets
            for column in self.columns[each.name]
        }

    def compute(self, note: Note) -> np.ndarray:
        """One value for each of `names`."""
        return np.hstack([each.compute(note) for each in self.sets] or [np.empty(0)])

    def __repr__(self) -> str:
        return f"{self.features} with the level kept" if self.keep_level else self.features


def _recorded_set(name: str, record: Mapping[str, Any]) -> FeatureSet:
    version = record.get("feature_versions", {}).get(name)
    if name in (own := record.get("own_features", {})):
        probe = dict(record.get("own_probes", {}).get(name, {}))
        return replace(own_set(name, own[name]), probe=probe)
    if is_embedding_name(name) and version in (None, EMBEDDING_VERSION):
        return embedding_set(name, Embedding.recorded(record.get("embeddings", {}).get(name)))
    return feature_set(name, version)
