"""The registry of feature sets.

`--help` reads it, so it imports nothing heavy: a set's formulas are loaded when it is first used.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self, TypeAlias

from ..errors import InputError
from ..util.wording import function_name
from .broad.definitions import BROAD_FEATURES
from .cnn.definitions import CNN_FEATURES
from .definitions import FRAME_COLUMNS, LIBROSA_FEATURES, STUDY_FEATURES, Feature
from .embeddings.naming import PREFIX, Embedding, is_embedding_name, set_name, split_names
from .mix.definitions import MIX_FEATURES
from .robust.definitions import ROBUST_FEATURES

if TYPE_CHECKING:
    import numpy as np

    from ..audio.condition import Note

FeatureFunction: TypeAlias = Callable[..., Any]
Features: TypeAlias = str | FeatureFunction | Iterable[str | FeatureFunction]

_OWN = 0  # the version of a set that is a user's function
EMBEDDING_VERSION = 1  # of how a note is fed to a pretrained model, and its frames are pooled


@dataclass(frozen=True)
class FeatureSet:
    """An ordered list of features. A change to any formula makes a new version.

    Its values come from our `formula`, a user's `own_function` of `(y, sr)`, or a pretrained
    model's `embedding`. The last two have no `features` until they have run, and a stored set has
    lost its `own_function`.
    """

    name: str
    version: int
    summary: str
    features: tuple[Feature, ...]
    formula: "Callable[[Note], np.ndarray] | None" = None
    own_function: FeatureFunction | None = None
    probe: Mapping[str, float] = field(default_factory=dict, compare=False)  # see `own.probe`
    embedding: Embedding | None = None
    designed_on: tuple[str, ...] = ()  # the sources whose scores guided the choice of its formulas

    @property
    def names(self) -> list[str]:
        return [feature.name for feature in self.features]

    @property
    def is_own(self) -> bool:
        return self.version == _OWN

    def probed(self) -> Self:
        """An own set, with the `probe` that its function gives now."""
        from .own import probe

        assert self.own_function
        return replace(self, probe=probe(self.own_function, self.name))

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
        if self.formula:
            return self.formula(note)
        from .own import own_row

        assert self.own_function
        return own_row(self.own_function, self.name, self.names, note)


def _timbre44(note: "Note") -> "np.ndarray":
    from .study44 import timbre44

    return timbre44(note)


def _auditory44(note: "Note") -> "np.ndarray":
    from .auditory import auditory44

    return auditory44(note)


def _robust(note: "Note") -> "np.ndarray":
    from .robust.compute import robust

    return robust(note)


def _broad(note: "Note") -> "np.ndarray":
    from .broad.compute import broad

    return broad(note)


def _cnn(note: "Note") -> "np.ndarray":
    from .cnn.compute import cnn

    return cnn(note)


def _mix(note: "Note") -> "np.ndarray":
    from .mix.compute import mix

    return mix(note)


def _librosa_features(note: "Note") -> "np.ndarray":
    from .librosa_set import librosa_features

    return librosa_features(note)


def _frame_curves(note: "Note") -> "np.ndarray":
    from .study44 import frame_curves

    return frame_curves(note)


def _pitch_and_length(note: "Note") -> "np.ndarray":
    from .pitch import pitch_and_length

    return pitch_and_length(note)


def _attack_time(note: "Note") -> "np.ndarray":
    from .attack import attack_time

    return attack_time(note)


DEFAULT_SET = "timbre44"
RECOGNITION_SET = "broad"  # what `train` extracts, and the categories are told from
CLIP_SET = "mix"  # what is extracted where a sound has several labels
LEVEL_FREE_SETS = ("robust", "broad", "cnn", "mix")  # they share no column names either

_TUNING_SOURCES = (
    *("freepats", "goodsounds", "iowa", "ixox", "karoryfer"),
    *("salamander", "splendid", "vcsl", "vsco2"),
)

# Every version that a stored model may name stays here, oldest first.
_VERSIONS = (
    FeatureSet(
        "timbre44",
        1,
        "the study's 44 features, on Fourier spectra",
        STUDY_FEATURES,
        _timbre44,
    ),
    FeatureSet(
        "auditory44",
        1,
        "the study's 44 features, with Centroid, Bandwidth and Flux from an auditory nerve image",
        STUDY_FEATURES,
        _auditory44,
    ),
    FeatureSet(
        "robust",
        1,
        "features of the harmonics in the first 1.3 s, which carry over to other recordings",
        ROBUST_FEATURES,
        _robust,
        designed_on=_TUNING_SOURCES,
    ),
    FeatureSet(
        "broad",
        1,
        "robust's formulas after hum and room noise are removed, and features for drums and bars",
        BROAD_FEATURES,
        _broad,
        designed_on=_TUNING_SOURCES,
    ),
    FeatureSet(
        "cnn",
        1,
        "what the bundled model's convolutional network hears in a note's spectrogram",
        CNN_FEATURES,
        _cnn,
        designed_on=(*_TUNING_SOURCES, "urmp"),
    ),
    FeatureSet(
        "mix",
        1,
        "what the bundled model for mixes hears in a clip with several parts",
        MIX_FEATURES,
        _mix,
        designed_on=(*_TUNING_SOURCES, "urmp"),
    ),
    FeatureSet(
        "librosa",
        1,
        "MFCCs and their deltas, chroma, tonnetz, contrast, roll-off and flatness, from librosa",
        LIBROSA_FEATURES,
        _librosa_features,
    ),
)
# Not a set to choose: it gives a row for each frame of a note.
FRAMES = FeatureSet(
    "frames",
    1,
    "the curves behind the 44 features",
    tuple(Feature(name, "frames", "", "") for name in FRAME_COLUMNS),
    _frame_curves,
)
# Also internal: the study checks how far the features are confounded with these two.
PITCH_AND_LENGTH = FeatureSet(
    "pitch_and_length",
    1,
    "a note's pitch and length",
    (Feature("pitch", "", "Hz", ""), Feature("length", "", "s", "")),
    _pitch_and_length,
)
# A timbre space tries this one beside any set.
ATTACK_TIME = Feature(
    "AttackTime", "attack", "log10 s", "attack time: from 10% of the envelope's peak to half of it"
)
ATTACK = FeatureSet("attack_time", 1, "the attack time", (ATTACK_TIME,), _attack_time)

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
    return FeatureSet(name, EMBEDDING_VERSION, embedding.summary, features, embedding=embedding)


def own_set(
    name: str, columns: Iterable[str] = (), function: FeatureFunction | None = None
) -> FeatureSet:
    """The set that a user's function computes."""
    features = tuple(Feature(column, name, "", f"from your function {name}") for column in columns)
    return FeatureSet(name, _OWN, "your own function", features, own_function=function)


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
        elif all(entry.own_function is not each for entry in sets.values()):
            name = function_name(each, "own")
            while name in sets or name.casefold() in FEATURE_SETS:
                name += "_"
            sets[name] = own_set(name, function=each)
    if not sets:
        raise InputError("features is empty; name a set, or give a function of (y, sr)")
    return tuple(sets.values())
