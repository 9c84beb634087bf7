"""The examples that most classifiers get wrong in the same way."""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np

from ...audio.decode import decode
from ...audio.excerpt import excerpt
from ...data.paths import on_disk
from ...errors import AudioError
from ..recipes import Recipe
from ..validation import Validator

_MOST_MISTAKES = 8


def worst_mistakes(
    validator: Validator, recipes: Iterable[Recipe], *, audio: bool
) -> list[dict[str, Any]]:
    """Ordered by how many classifiers agree on one wrong answer, with excerpts where possible."""
    problem = validator.problem
    outcomes = list(map(validator.outcome, recipes))
    rows, votes = outcomes[0].rows, np.column_stack([each.predicted for each in outcomes])
    wrong = votes != problem.labels[rows, None]
    verdicts = {
        n: Counter(votes[n][wrong[n]]).most_common(1)[0] for n in np.flatnonzero(wrong.any(axis=1))
    }
    # Among equals, each kind of mistake comes once before any comes twice.
    mistakes, order, seen = [], {}, Counter[tuple[Any, ...]]()
    for n, (answer, n_votes) in verdicts.items():
        group = None if problem.groups is None else problem.groups[rows[n]]
        seen[kind := (problem.labels[rows[n]], answer, n_votes, group)] += 1
        order[n] = -n_votes, seen[kind], -wrong[n].sum()
    for n in sorted(order, key=order.__getitem__)[:_MOST_MISTAKES]:
        row = problem.table.iloc[rows[n]]
        mistake = {
            "name": str(row.get("path", f"{problem.table.index.name or 'row'} {row.name}")),
            "label": problem.labels[rows[n]],
            "predicted": verdicts[n][0],
            "votes": verdicts[n][1],
            "classifiers": len(outcomes),
        }
        if problem.is_audio and "path" in row and "root" in problem.table.attrs:
            has_span = "start" in row and "end" in row
            span = (float(row["start"]), float(row["end"])) if has_span else None
            with suppress(AudioError):  # a table can outlive its audio
                recording = decode(on_disk(problem.table.attrs["root"], mistake["name"]))
                mistake |= excerpt(recording, span, audio)
        mistakes.append(mistake)
    return mistakes
