"""What is fitted in a fold, and on how many of its rows. Equal recipes are fitted once."""

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np

from ..errors import warn
from ..selection.parameters import MethodOptions
from .models.registry import Classifier

Size = int | float | Literal["auto"] | None
# A method's name, a criterion as a function of Brown's three terms, or a scikit-learn selector.
MethodLike: TypeAlias = Any


@dataclass(frozen=True)
class Selection(MethodOptions):
    """A selection method and its options. `classifier` and `folds` serve a search's objective.

    With `shortlist`, the method sees only that many columns: the best by information gain. With
    `max_rows`, it sees a sample of the rows. With `drops_zeros`, a fold uses no pick that scores 0,
    and a measured target is cut into bands, so that noise can score 0.
    """

    method: MethodLike
    n_features: Size = None
    classifier: Classifier = "knn"
    folds: int | None = None
    shortlist: int | None = None
    max_rows: int | None = None
    drops_zeros: bool = False

    def __post_init__(self) -> None:
        names = [self.keep] if isinstance(self.keep, str | int) else self.keep
        object.__setattr__(self, "keep", tuple(names))  # so that it can be hashed


@dataclass(frozen=True)
class Recipe:
    """From `columns` (default: all), select, project and classify, in that order.

    `first` keeps only that many of the selection's picks. `quotas` keeps, for each group of
    columns, that many of its best. With `tune`, inner folds choose the classifier's parameters.
    With `confidence`, each prediction comes with the probability that it is right.
    """

    classifier: Classifier
    columns: tuple[str, ...] | None = None
    selection: Selection | None = None
    first: int | None = None
    quotas: tuple[tuple[tuple[str, ...], int], ...] = ()
    projection: tuple[str, int] | None = None
    tune: bool = False
    confidence: bool = False

    @property
    def holds_own_code(self) -> bool:
        selection = [self.selection.method, self.selection.classifier] if self.selection else []
        return not all(isinstance(each, str) for each in [self.classifier, *selection])


def band_numbers(values: np.ndarray) -> np.ndarray:
    """Each value's fifth, counted from 0 without gaps. Equal values share one."""
    _, codes, sizes = np.unique(values, return_inverse=True, return_counts=True)
    fifths = (np.cumsum(sizes) - sizes / 2) * 5 // len(values)
    return np.unique(fifths, return_inverse=True)[1][codes]


def sample_rows(labels: np.ndarray, most: int | None, seed: int, user: str = "") -> np.ndarray:
    """At most `most` sorted positions, with the classes in proportion and none left out.

    If rows are dropped and `user` names the method, a warning says so.
    """
    if most is None or len(labels) <= most:
        return np.arange(len(labels))
    if user:
        warn(f"{user} worked on a seeded, stratified sample of {most:,} rows")
    if labels.dtype.kind == "f":  # a measured target, which is stratified by decile
        labels = np.argsort(np.argsort(labels)) * 10 // len(labels)
    shuffled = np.random.default_rng(seed).permutation(len(labels))
    codes = np.unique(labels, return_inverse=True)[1][shuffled]
    share = np.empty(len(labels))
    for code, size in enumerate(np.bincount(codes)):
        share[codes == code] = np.arange(size) / size
    return np.sort(shuffled[np.argsort(share, kind="stable")[:most]])
