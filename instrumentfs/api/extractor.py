"""Feature extraction as a scikit-learn transformer."""

import os
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags

from ..audio.sound import Sound
from ..data.columns import optional_column, with_text_names
from ..data.measuring import measure_sets
from ..data.paths import paths_and_sounds
from ..errors import AudioError, InputError
from ..features.catalogue import Features
from ..features.failures import Failure, keep_usable
from ..features.spec import FeatureSpec
from ..util.runner import Runner


class TimbreExtractor(TransformerMixin, BaseEstimator):
    """One row of features for each note. It learns nothing, so it needs no `fit`.

    A note is a path, an array of samples (frames, or frames x channels) or a pair of such an
    array and its sample rate. A note that cannot be used raises `InputError`, since a
    transformer may not drop rows; `instrumentfs.extract` skips it instead.

    Parameters
    ----------
    features : str, function or list of them, default="timbre44"
        As in `extract`.
    sample_rate : int, default=44100
        The rate of arrays that come without one.
    keep_level : bool, default=False
        Keep the recorded level, instead of scaling each note to a peak of 1.
    cache : bool, default=True
        Use the feature cache for files.
    n_jobs : int or None, default=None
        Processes for files. None means one, and -1 every core.

    Examples
    --------
    >>> tone = np.sin(2 * np.pi * 440 * np.arange(44100) / 44100)
    >>> TimbreExtractor().transform([tone]).shape
    (1, 44)
    """

    def __init__(
        self,
        features: Features = "timbre44",
        *,
        sample_rate: int = 44_100,
        keep_level: bool = False,
        cache: bool = True,
        n_jobs: int | None = None,
    ) -> None:
        self.features = features
        self.sample_rate = sample_rate
        self.keep_level = keep_level
        self.cache = cache
        self.n_jobs = n_jobs

    def fit(self, X: object = None, y: object = None) -> "TimbreExtractor":
        """Check the parameters."""
        FeatureSpec.of(self.features)
        return self

    def transform(self, X: Iterable[Any]) -> np.ndarray:
        """The features, as float32 (notes x features)."""
        sounds = [
            Sound(note if isinstance(note, str) else f"note {n}", note)
            for n, note in enumerate(paths_and_sounds(_notes(X), self.sample_rate))
        ]
        spec = FeatureSpec.of(self.features, self.keep_level)
        with Runner(self.n_jobs or 1, cache=self.cache) as runner:
            spec, results = measure_sets(sounds, spec, runner)
        for sound, result in zip(sounds, results, strict=True):
            if isinstance(result, Failure):
                raise AudioError(f"{sound.name}: {result.reason}")
        usable, _ = keep_usable(sounds, results, [], strict=True)
        self._names = spec.names
        return np.vstack([each.values for each in usable.values()])

    def get_feature_names_out(self, input_features: object = None) -> np.ndarray:
        """The names of the features. A function's or a model's are known once it has run."""
        spec = FeatureSpec.of(self.features)
        if all(each.features for each in spec.sets):
            return np.array(spec.names, dtype=object)
        if not hasattr(self, "_names"):
            raise InputError("a function's or a model's columns are known only after transform")
        return np.array(self._names, dtype=object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.input_tags.one_d_array = tags.input_tags.string = True
        tags.transformer_tags.preserves_dtype = []
        return tags


def _notes(X: Any) -> list[Any]:
    if isinstance(X, pd.DataFrame):
        X = with_text_names(X)
        X = X[column] if (column := optional_column(X, "path")) else X.to_numpy()
    if isinstance(X, np.ndarray) and X.dtype.kind in "OU" and X.shape[1:] == (1,):
        X = X[:, 0]
    notes = [] if isinstance(X, str | os.PathLike) else list(X)
    if not notes or isinstance(notes[0], float | int | np.number):
        raise InputError("X must be a list of notes; put a single path or array in a list")
    return notes
