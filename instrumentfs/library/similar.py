"""The sounds of a library that are nearest to a query in timbre."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np

from ..errors import warn
from ..util.output import is_same_file
from .collection import Entry, Library, given_labels
from .filters import Filters, Test, is_among

_QUERIES_AT_ONCE, _JUDGED_AT_ONCE = 256, 32
_IDENTICAL = 0.999


def find_similar(
    queries: Library, library: Library, k: int, filters: Filters
) -> list[dict[str, Any]]:
    """For each query, its `k` best matches that pass the filters. It is never its own match.

    Unless classes are asked for, a sure loop, effect, chord or vocal gets only its own kind.
    """
    classes = filters.class_names(library.model, given_labels(library.data))
    queries.answers(range(len(queries)))  # all at once
    matches = []
    for number, similarity in enumerate(_similarities(queries, library)):
        order, sound = np.argsort(-similarity, kind="stable").tolist(), queries.sounds[number]
        alike = np.flatnonzero(similarity > _IDENTICAL).tolist()
        own = [n for n in alike if _is_same_file(library.sounds[n], sound)]
        # What the library's manifest says of the query holds for it too.
        is_listed = own and not queries.given[number].says_any
        (query,) = library.entries(own[:1]) if is_listed else queries.entries([number])
        path, test = queries.paths[number], filters.test(query)
        kind = {query["category"]} if query["by_category"] and not query["doubtful"] else set()
        for wanted in [kind, set()] if kind and not classes else [classes]:
            others = (n for n in order if n not in own)
            if best := list(islice(_passing(library, others, wanted, test), k)):
                break
        if best and kind and not wanted:
            warn(f"no other {query['category']} was found for {path}, so other kinds are given")
        found = [
            {"path": x["path"], "similarity": min(float(similarity[n]), 1.0)} | x for n, x in best
        ]
        matches.append({"query": path, "similar": found})
    return matches


def _similarities(queries: Library, library: Library) -> Iterator[np.ndarray]:
    """Each query's similarity to every sound."""
    for first in range(0, len(queries), _QUERIES_AT_ONCE):
        asked = queries.vectors[first : first + _QUERIES_AT_ONCE]
        yield from np.hstack([asked @ block.T for block in library.vector_blocks()])


def _passing(
    library: Library, positions: Iterator[int], classes: set[str], test: Test
) -> Iterator[tuple[int, Entry]]:
    while batch := list(islice(positions, _JUDGED_AT_ONCE)):
        for position, entry in zip(batch, library.entries(batch), strict=True):
            if is_among(entry, classes) and test(entry):
                yield position, entry


def _is_same_file(one: object, other: object) -> bool:
    return isinstance(one, str) and isinstance(other, str) and is_same_file(one, other)
