"""The registry of feature sets, and the settings that a table or a model was made with.

It imports nothing heavy, since the command line, the docs and the report all read it.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Self, TypeAlias

from ..errors import AudioError, InputError, warn
from ..util.wording import function_name, some
from .broad.catalogue import BROAD_FEATURES
from .definitions import FRAME_COLUMNS, LIBROSA_FEATURES, STUDY_FEATURES, Feature
from .embeddings.naming import PREFIX, Embedding, is_embedding_name, set_name, split_names
from .robust.catalogue import ROBUST_FEATURES

if TYPE_CHECKING:
    import numpy as np

    from ..audio.condition import Note

FeatureFunction: TypeAlias = Callable[..., Any]
Features: TypeAlias = str | FeatureFunction | Iterable[str | FeatureFunction]

_OWN = 0  # the version of a set that is a user's function
_EMBEDDING_VERSION = 1  # of how a note is fed to a pretrained model, and its frames are pooled


@dataclass(frozen=True)
class FeatureSet:
    """An ordered list of features. A change to any formula makes a new version.

    `function` is "module:name" of a function of a `Note`, or a user's own
    function of `(y, sr)`. An own set has no `features` until it has run, and no `function` once it
    has been stored. The set of an `embedding` has no `features` until it has run either.
    """

    name: str
    version: int
    summary: str
    features: tuple[Feature, ...]
    function: str | FeatureFunction | None
    probe: Mapping[str, float] = field(default_factory=dict, compare=False)  # see `own.probe`
    embedding: Embedding | None = None

    @property
    def names(self) -> list[str]:
        return [feature.name for feature in self.features]

    @property
    def is_own(self) -> bool:
        return self.version == _OWN

    def probed(self) -> Self:
        """An own set, with the `probe` that its function gives now."""
        from .own import probe

        assert callable(self.function)
        return replace(self, probe=probe(self.function, self.name))

    @property
    def identity(self) -> str:
        """What decides its values, beside the version. A function is known only by its columns."""
        if self.embedding:
            return f"{self.embedding.revision}:{self.embedding.layer}"
        return "" if self.is_own else self.name

    def pinned(self) -> "FeatureSet":
        """The set, with any pretrained model held to one revision."""
        if not self.embedding:
            return self
        from .embeddings.files import pinned

        return embedding_set(self.name, pinned(self.embedding))

    def of_size(self, size: int) -> "FeatureSet":
        """The set of an embedding, once its number of columns is known."""
        assert self.embedding
        return embedding_set(self.name, replace(self.embedding, size=size))

    def embed(self, notes: "Sequence[np.ndarray]") -> "np.ndarray":
        """A pinned embedding's row for each note's samples."""
        from .embeddings.encoder import embed

        assert self.embedding
        return embed(self.embedding, notes)

    def compute(self, note: "Note") -> "np.ndarray":
        """One value for each feature."""
        if self.embedding:
            return self.embed([note.played])[0]
        if isinstance(self.function, str):
            return resolve_name(self.function)(note)
        import numpy as np

        from .own import own_values

        assert self.function is not None
        values = own_values(self.function, self.name, note)
        if missing := [name for name in self.names if name not in values]:
            raise AudioError(f"{self.name} did not give {some(missing)}")
        return np.array([values[name] for name in self.names], np.float32)


DEFAULT_SET = "timbre44"
RECOGNITION_SET = "broad"  # what `train` extracts, and the bundled model reads
LEVEL_FREE_SETS = ("robust", "broad")  # they ignore the level, and share no column names

# Every version that a stored model may name stays here, oldest first.
_VERSIONS = (
    FeatureSet(
        "timbre44",
        1,
        "the study's 44 features, on Fourier spectra",
        STUDY_FEATURES,
        "instrumentfs.features.study44:timbre44",
    ),
    FeatureSet(
        "auditory44",
        1,
        "the study's 44 features, with Centroid, Bandwidth and Flux from an auditory nerve image",
        STUDY_FEATURES,
        "instrumentfs.features.auditory:auditory44",
    ),
    FeatureSet(
        "robust",
        1,
        "features of the harmonics in the first 1.3 s, which carry over to other recordings",
        ROBUST_FEATURES,
        "instrumentfs.features.robust.compute:robust",
    ),
    FeatureSet(
        "broad",
        1,
        "robust's formulas after hum and room noise are removed, and features for drums and bars",
        BROAD_FEATURES,
        "instrumentfs.features.broad.compute:broad",
    ),
    FeatureSet(
        "librosa",
        1,
        "MFCCs and their deltas, chroma, tonnetz, contrast, roll-off and flatness, from librosa",
        LIBROSA_FEATURES,
        "instrumentfs.features.librosa_set:librosa_features",
    ),
)
# Not a set to choose: it gives a row for each frame of a note.
FRAMES = FeatureSet(
    "frames",
    1,
    "the curves behind the 44 features",
    tuple(Feature(name, "frames", "", "") for name in FRAME_COLUMNS),
    "instrumentfs.features.study44:frame_curves",
)
# Also internal: the study checks how far the features are confounded with these two.
PITCH_AND_LENGTH = FeatureSet(
    "pitch_and_length",
    1,
    "a note's pitch and length",
    (Feature("pitch", "", "Hz", ""), Feature("length", "", "s", "")),
    "instrumentfs.features.pitch:pitch_and_length",
)

FEATURE_SETS: dict[str, FeatureSet] = {entry.name: entry for entry in _VERSIONS}
FEATURES: dict[str, Feature] = {f.name: f for entry in _VERSIONS for f in entry.features}


def is_set_name(text: str) -> bool:
    return text.casefold() in FEATURE_SETS or is_embedding_name(text)


def feature_set(name: str, version: int | None = None) -> FeatureSet:
    """Look up a feature set: the newest version, unless one is named."""
    if is_embedding_name(name) and version is None:
        return embedding_set(set_name(name), Embedding.named(name))
    for entry in reversed(_VERSIONS):
        if entry.name == name.casefold() and version in (None, entry.version):
            return entry
    if version is not None:
        raise InputError(f"version {version} of the {name!r} features needs a newer instrumentfs")
    raise InputError(
        f"no feature set is called {name!r}; choose from {', '.join(FEATURE_SETS)}, or name a "
        f"pretrained model as {PREFIX}NAME_OR_FOLDER"
    )


def embedding_set(name: str, embedding: Embedding) -> FeatureSet:
    """The set that a pretrained model computes."""
    meaning = f"from {embedding.summary}"
    features = tuple(Feature(column, name, "", meaning) for column in embedding.columns)
    return FeatureSet(
        name, _EMBEDDING_VERSION, embedding.summary, features, "", embedding=embedding
    )


def own_set(
    name: str, columns: Iterable[str] = (), function: FeatureFunction | None = None
) -> FeatureSet:
    """The set that a user's function computes."""
    features = tuple(Feature(column, name, "", f"from your function {name}") for column in columns)
    return FeatureSet(name, _OWN, "your own function", features, function)


def chosen_sets(features: Features) -> tuple[FeatureSet, ...]:
    """The sets meant by names, names joined with `+` or commas, and functions."""
    is_one = isinstance(features, str) or not isinstance(features, Iterable)
    sets: dict[str, FeatureSet] = {}
    for each in [features] if is_one else features:  # type: ignore[union-attr]
        if isinstance(each, str):
            named = map(feature_set, split_names(each))
            sets |= {entry.name: entry for entry in named}
        elif not callable(each):
            raise InputError(f"features takes names of sets and functions of (y, sr), not {each!r}")
        elif all(entry.function is not each for entry in sets.values()):
            name = function_name(each, "own")
            while name in sets or name.casefold() in FEATURE_SETS:
                name += "_"
            sets[name] = own_set(name, function=each)
    if not sets:
        raise InputError("features is empty; name a set, or give a function of (y, sr)")
    return tuple(sets.values())


def _recorded_set(name: str, record: Mapping[str, Any]) -> FeatureSet:
    version = record.get("feature_versions", {}).get(name)
    if name in (own := record.get("own_features", {})):
        probe = dict(record.get("own_probes", {}).get(name, {}))
        return replace(own_set(name, own[name]), probe=probe)
    if is_embedding_name(name) and version in (None, _EMBEDDING_VERSION):
        return embedding_set(name, Embedding.recorded(record.get("embeddings", {}).get(name)))
    return feature_set(name, version)


@dataclass(frozen=True)
class Settings:
    """Everything but the sound that a row of features depends on."""

    sets: tuple[FeatureSet, ...]
    keep_level: bool = False

    @classmethod
    def of(cls, features: Features = DEFAULT_SET, keep_level: bool = False) -> Self:
        return cls(chosen_sets(features), bool(keep_level))

    @classmethod
    def recorded(cls, record: Mapping[str, Any]) -> Self | None:
        """The settings in a table's `attrs` or a model's header, if it holds any."""
        if not record.get("feature_set"):
            return None
        sets = [_recorded_set(name, record) for name in record["feature_set"].split("+")]
        return cls(tuple(sets), bool(record.get("keep_level")))

    def record(self) -> dict[str, Any]:
        """The settings as plain data, which names a user's function but holds no code."""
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

    @property
    def missing_functions(self) -> list[str]:
        return [each.name for each in self.sets if each.function is None]

    def with_functions(self, features: Features) -> Self:
        """These settings, with the given functions in the places of their own sets.

        Functions are matched by name, unless exactly one is needed and exactly one is given.
        """
        given = {each.name: each.function for each in chosen_sets(features) if each.is_own}
        needed = [each.name for each in self.sets if each.is_own]
        if len(given) == len(needed) == 1:
            given = dict(zip(needed, given.values(), strict=True))
        sets = [replace(each, function=given.get(each.name, each.function)) for each in self.sets]
        if probed := [each for each in sets if each.probe and each.name in given]:
            self.warn_of_changes(Settings(tuple(each.probed() for each in probed)))
        return replace(self, sets=tuple(sets))

    def warn_of_changes(self, other: "Settings") -> None:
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
                    f"({some(changed, 2)}), so the answers are unreliable; restore the function, "
                    "or extract and train again"
                )

    def enough_for(self, columns: Iterable[str]) -> Self:
        """These settings without the sets that give none of the columns."""
        wanted = set(columns).intersection(self.names)
        sets = [each for each in self.sets if wanted.intersection(self.columns[each.name])]
        fewer = replace(self, sets=tuple(sets))
        return fewer if sets and wanted <= set(fewer.names) else self

    def agrees_with(self, other: "Settings", columns: Iterable[str]) -> bool:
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

    def compute(self, note: "Note") -> "np.ndarray":
        """One value for each of `names`."""
        import numpy as np

        return np.hstack([each.compute(note) for each in self.sets] or [np.empty(0)])

    def __repr__(self) -> str:
        return self.features + " with the level kept" * self.keep_level
