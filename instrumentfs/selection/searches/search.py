"""The state of one search: its objective, what was scored, and the path taken."""

import random
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from functools import reduce
from operator import xor
from typing import NamedTuple

import numpy as np

from ...util.progress import Advance
from ..numeric import TIE, best

Columns = Sequence[int]
Subset = tuple[int, ...]


class Objective(ABC):
    """A score of non-empty subsets; higher is better.

    Only `score` is required. Override the others where neighbouring subsets can share work.
    """

    @abstractmethod
    def score(self, subset: Columns) -> float: ...

    def scores(self, subsets: Sequence[Columns]) -> np.ndarray:
        return np.array([self.score(subset) for subset in subsets])

    def added(self, subset: Columns, columns: Columns) -> np.ndarray:
        """Scores of the subset plus each of the columns."""
        return self.scores([(*subset, column) for column in columns])

    def removed(self, subset: Columns, columns: Columns) -> np.ndarray:
        """Scores of the subset less each of the columns."""
        return self.scores([[other for other in subset if other != column] for column in columns])


class Step(NamedTuple):
    """A subset that a search moved to, and its objective."""

    subset: Subset
    score: float


class Search:
    """Scores subsets, each at most once, and offers the moves that strategies are made of.

    `every_size` asks the strategy for good subsets of all sizes up to the one it is given.
    """

    def __init__(
        self,
        objective: Objective,
        n_columns: int,
        keep: Subset,
        advance: Advance = lambda amount: None,
        every_size: bool = False,
    ) -> None:
        self.objective = objective
        self.keep = keep
        self.free = tuple(column for column in range(n_columns) if column not in keep)
        self.advance = advance
        self.every_size = every_size
        self.path: list[Step] = []
        self.best_of_size: dict[int, Step] = {}
        # A subset's key is the XOR of its columns' tags: small, whatever the subset's size.
        bits = random.Random(0)
        self._tags = [bits.getrandbits(128) for _ in range(n_columns)]
        self._scores: dict[int, float] = {0: -np.inf}

    @staticmethod
    def improves(score: float, former: float) -> bool:
        return score > former + TIE

    def key(self, subset: Iterable[int]) -> int:
        return reduce(xor, (self._tags[column] for column in subset), 0)

    def score(self, subset: Subset) -> float:
        return float(self.scores([subset])[0])

    def scores(self, subsets: Sequence[Subset]) -> np.ndarray:
        keys = [self.key(subset) for subset in subsets]
        new = {k: s for k, s in zip(keys, subsets, strict=True) if k not in self._scores}
        if new:
            self._remember(list(new), self.objective.scores(list(new.values())))
        return np.array([self._scores[key] for key in keys])

    def prefix_scores(self, order: Subset) -> np.ndarray:
        return self.scores([order[: size + 1] for size in range(len(order))])

    def neighbours(self, subset: Subset, changes: Sequence[int], *, remove: bool) -> np.ndarray:
        """Scores of the subset with each of `changes` added, or removed."""
        key = self.key(subset)
        keys = [key ^ self._tags[column] for column in changes]
        new = {k: c for k, c in zip(keys, changes, strict=True) if k not in self._scores}
        if new:
            score = self.objective.removed if remove else self.objective.added
            self._remember(list(new), score(subset, list(new.values())))
        return np.array([self._scores[key] for key in keys])

    def absent(self, subset: Subset) -> list[int]:
        present = set(subset)
        return [column for column in self.free if column not in present]

    def grown(self, subset: Subset, among: Sequence[int] | None = None) -> Subset:
        """The subset with the best column appended."""
        columns = self.absent(subset) if among is None else among
        return (*subset, columns[best(self.neighbours(subset, columns, remove=False))])

    def shrunk(self, subset: Subset) -> Subset:
        """The subset without the column whose removal costs least. A tie drops the later column."""
        columns = sorted(set(subset) - set(self.keep), reverse=True)
        dropped = columns[best(self.neighbours(subset, columns, remove=True))]
        return tuple(column for column in subset if column != dropped)

    def resized(self, subset: Subset, size: int) -> Subset:
        """Step greedily to the given size."""
        while len(subset) != size:
            subset = self.visit(self.grown(subset) if len(subset) < size else self.shrunk(subset))
        return subset

    def ordered(self, subset: Subset) -> Subset:
        """The subset in the order that a forward pass through it takes."""
        order = self.keep
        while len(order) < len(subset):
            order = self.grown(order, sorted(set(subset) - set(order)))
        return order

    def visit(self, subset: Subset, score: float | None = None) -> Subset:
        """Add the subset to the path, with its score if the caller worked that out."""
        if subset:
            if score is not None:
                self._scores[self.key(subset)] = score
            step = Step(tuple(sorted(subset)), self.score(subset))
            self.path.append(step)
            if self.beats_its_size(subset):
                self.best_of_size[len(subset)] = step
        return subset

    def beats_its_size(self, subset: Subset) -> bool:
        """Whether the subset is better than all of its size on the path."""
        incumbent = self.best_of_size.get(len(subset))
        return incumbent is None or self.improves(self.score(subset), incumbent.score)

    def _remember(self, keys: list[int], scores: np.ndarray) -> None:
        self._scores.update(zip(keys, scores.tolist(), strict=True))
        self.advance(len(keys))
