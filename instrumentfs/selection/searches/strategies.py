"""The orders in which subsets are tried: stepwise, best-first, exhaustive and at random."""

import heapq
from collections.abc import Iterator
from itertools import combinations, islice
from math import comb

import numpy as np

from ...errors import InputError
from ..numeric import best, descending
from ..parameters import Parameters
from .search import Search, Subset

# Floating search goes this far past the size, so that it can come back to a better subset.
OVERSHOOT = 2
# Smaller gains do not count as progress; Weka uses the same threshold.
LEAST_GAIN = 1e-5
MOST_SUBSETS = 2**20
LARGEST_START = 20
CALIBRATION_MOVES = 20
COOLING = 1e-3  # The last temperature over the first.
POPULATION = 40
ELITE = 2
TOURNAMENT = 3


def forward(search: Search, size: int, params: Parameters) -> Subset:
    return search.resized(search.visit(search.keep), size)


def backward(search: Search, size: int, params: Parameters) -> Subset:
    subset = search.resized(search.visit(search.keep + search.free), size)
    # Eliminating to the end orders the survivors, so each prefix is the answer for its size.
    dropped: list[int] = []
    while len(subset) > len(search.keep):
        smaller = search.shrunk(subset)
        dropped.extend(set(subset) - set(smaller))
        subset = smaller
    return (*subset, *reversed(dropped))


def plus_take_away(search: Search, size: int, params: Parameters) -> Subset:
    everything = search.keep + search.free
    fewest, most = len(search.keep) or 1, len(everything)
    gain = params.plus - params.take_away
    first_step = params.plus if gain > 0 else -params.take_away
    subset = search.visit(search.keep if gain > 0 else everything)
    goal = fewest if search.every_size and gain < 0 else size
    while len(subset) != goal:
        start = len(subset)
        subset = search.resized(subset, min(max(start + first_step, fewest), most))
        subset = search.resized(subset, (min if gain > 0 else max)(start + gain, goal))
    return search.ordered(search.best_of_size[size].subset)


def floating(search: Search, size: int, params: Parameters) -> Subset:
    subset = search.visit(search.keep)
    while len(subset) < min(size + OVERSHOOT, len(search.keep) + len(search.free)):
        subset = search.visit(search.grown(subset))
        while len(subset) > len(search.keep) + 1:
            smaller = search.shrunk(subset)
            if not search.beats_its_size(smaller):
                break
            subset = search.visit(smaller)
    return search.ordered(search.best_of_size[size].subset)


def best_first(search: Search, size: int | None, params: Parameters) -> Subset:
    """Extend the best open subset until `patience` extensions in a row bring no gain."""
    leader, stale = search.keep, 0
    # Each entry stands for a parent's untried additions, best first.
    queue: list[tuple[float, int, Subset, Iterator[tuple[float, int]]]] = []
    expanded: set[int] = set()

    def offer(parent: Subset, age: int, additions: Iterator[tuple[float, int]]) -> None:
        for cost, column in islice(additions, 1):
            heapq.heappush(queue, (cost, age, (*parent, column), additions))

    heapq.heappush(queue, (0.0, 0, leader, iter(())))
    while queue and stale < params.patience:
        _, age, subset, additions = heapq.heappop(queue)
        offer(subset[:-1], age, additions)
        if search.key(subset) in expanded:
            continue
        expanded.add(search.key(subset))
        stale += 1
        if not (columns := search.absent(search.visit(subset))):
            continue
        scores = search.neighbours(subset, columns, remove=False)
        order = descending(scores)
        ranked = zip(-scores[order].round(12), map(int, np.take(columns, order)), strict=True)
        offer(subset, len(expanded), ranked)
        if scores.max() > search.score(leader) + LEAST_GAIN:
            leader, stale = search.grown(subset), 0
    return search.ordered(search.resized(leader, size or len(leader)))


def exhaustive(search: Search, size: int, params: Parameters) -> Subset:
    extra = size - len(search.keep)
    counts = range(extra + 1) if search.every_size else [extra]
    if sum(comb(len(search.free), count) for count in counts) > MOST_SUBSETS:
        amount = f"up to {extra}" if search.every_size else extra
        raise InputError(
            f"Exhaustive search is limited to 2^20 ({MOST_SUBSETS:,}) subsets, and choosing "
            f"{amount} of {len(search.free)} columns needs more. "
            "Ask for fewer features, or use sfs, floating or genetic."
        )
    for count in counts:
        if count:
            _try_all(search, count)
        else:
            search.visit(search.keep)
    return search.ordered(search.best_of_size[size].subset)


def _try_all(search: Search, count: int) -> None:
    """Put each new leader on the path. No subset comes twice, so scores are not kept."""
    free, leading = search.free, -np.inf
    for places in combinations(range(len(free) - 1), count - 1):
        prefix = (*search.keep, *(free[place] for place in places))
        last_columns = free[places[-1] + 1 :] if places else free
        scores = search.objective.added(prefix, last_columns)
        search.advance(len(last_columns))
        winner = best(scores)
        if search.improves(scores[winner], leading):
            leading = float(scores[winner])
            search.visit((*prefix, last_columns[winner]), leading)


def anneal(search: Search, size: int | None, params: Parameters) -> Subset:
    """Metropolis moves, under a temperature that falls from the size of a typical change."""
    masks = _Masks(search, size, params)
    if masks.has_choice:
        mask = masks.random()
        score = masks.visit(mask)
        nearby = masks.scores([masks.moved(mask) for _ in range(CALIBRATION_MOVES)])
        initial_temperature = np.abs(nearby - score).mean()
        for temperature in initial_temperature * np.geomspace(1, COOLING, params.n_iter):
            proposal = masks.moved(mask)
            if masks.scores([proposal])[0] >= score - temperature * masks.rng.exponential():
                mask, score = proposal, masks.visit(proposal)
    return masks.result()


def genetic(search: Search, size: int | None, params: Parameters) -> Subset:
    """Tournament selection, uniform crossover and mutation, with the best few carried over."""
    masks = _Masks(search, size, params)
    rng = masks.rng
    population = [masks.random() for _ in range(POPULATION)]
    for _ in range(-(-params.n_iter // POPULATION) if masks.has_choice else 0):
        sizes = [mask.sum() for mask in population]
        order = np.lexsort((sizes, -masks.scores(population).round(12)))
        ranked = [population[place] for place in order]
        masks.visit(ranked[0])
        population = ranked[:ELITE]
        while len(population) < POPULATION:
            mother, father = rng.integers(POPULATION, size=(2, TOURNAMENT)).min(axis=1)
            child = masks.crossed(ranked[mother], ranked[father])
            population.append(masks.moved(child) if rng.random() < 0.7 else child)
    return masks.result()


class _Masks:
    """Random masks and moves that never empty the subset, and keep its size if that is fixed."""

    def __init__(self, search: Search, size: int | None, params: Parameters) -> None:
        self.rng = np.random.default_rng(params.random_state)
        self._search, self._free = search, np.array(search.free, dtype=np.intp)
        self._count = None if size is None else size - len(search.keep)
        self._fewest = 0 if search.keep else 1
        if len(self._free) <= self._fewest:
            self._count = len(self._free)
        self.has_choice = self._count not in (0, len(self._free))

    def random(self) -> np.ndarray:
        count = self._count
        if count is None:
            count = int(self.rng.integers(min(len(self._free), LARGEST_START))) + 1
        return self.rng.permutation(len(self._free)) < count

    def moved(self, mask: np.ndarray) -> np.ndarray:
        """Add a column, drop one, or swap two."""
        inside, outside = np.flatnonzero(mask), np.flatnonzero(~mask)
        moves = [[inside, outside]] if len(inside) and len(outside) else []
        if self._count is None and len(outside):
            moves.append([outside])
        if self._count is None and len(inside) > self._fewest:
            moves.append([inside])
        moved = mask.copy()
        for side in moves[self.rng.integers(len(moves))]:
            moved[self.rng.choice(side)] ^= True
        return moved

    def crossed(self, mother: np.ndarray, father: np.ndarray) -> np.ndarray:
        """The columns that the parents share, and about half of the others."""
        child = mother & father
        differing = self.rng.permutation(np.flatnonzero(mother ^ father))
        count = len(differing) // 2 if self._count else self.rng.binomial(len(differing), 0.5)
        child[differing[: max(count, self._fewest - child.sum())]] = True
        return child

    def scores(self, masks: list[np.ndarray]) -> np.ndarray:
        return self._search.scores([self._subset(mask) for mask in masks])

    def visit(self, mask: np.ndarray) -> float:
        return self._search.score(self._search.visit(self._subset(mask)))

    def result(self) -> Subset:
        """The best subset visited; of equals, the smallest."""
        search = self._search
        if not self.has_choice:
            self.visit(self.random())
        top = max(step.score for step in search.best_of_size.values())
        steps = search.best_of_size.items()
        size = min(k for k, step in steps if not search.improves(top, step.score))
        return search.ordered(search.best_of_size[size].subset)

    def _subset(self, mask: np.ndarray) -> Subset:
        return (*self._search.keep, *self._free[mask].tolist())
