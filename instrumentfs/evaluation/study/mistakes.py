"""The examples that most classifiers get wrong in the same way."""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np

from ...audio.decode import decode, from_array
from ...audio.excerpt import excerpt
from ...errors import AudioError
from ..recipes import Recipe
from ..validation import Validator

_MOST_MISTAKES = 8


def worst_mistakes(
    validator: Validator, recipes: Iterable[Recipe], *, audio: bool
) -> list[dict[str, Any]]:
    """Ordered by how many classifiers agree on one wrong answer, with excerpts where possible."""
    data = validator.data
    outcomes = list(map(validator.outcome, recipes))
    rows, votes = outcomes[0].rows, np.column_stack([each.predicted for each in outcomes])
    wrong = votes != data.labels[rows, None]
    verdicts = {
        n: Counter(votes[n][wrong[n]]).most_common(1)[0] for n in np.flatnonzero(wrong.any(axis=1))
    }
    # Among equals, each kind of mistake comes once before any comes twice.
    mistakes, order, seen = [], {}, Counter[tuple[Any, ...]]()
    for n, (answer, n_votes) in verdicts.items():
        group = None if data.groups is None else data.groups[rows[n]]
        seen[kind := (data.labels[rows[n]], answer, n_votes, group)] += 1
        order[n] = -n_votes, seen[kind], -wrong[n].sum()
    for n in sorted(order, key=order.__getitem__)[:_MOST_MISTAKES]:
        row = data.rows.iloc[rows[n]]
        mistake = {
            "name": str(row.get("path", f"{data.rows.index.name or 'row'} {row.name}")),
            "label": data.labels[rows[n]],
            "predicted": verdicts[n][0],
            "votes": verdicts[n][1],
            "classifiers": len(outcomes),
        }
        for sound in data.take([rows[n]]).sounds_at_hand().values() if data.is_audio else ():
            with suppress(AudioError):
                source = sound.source
                recording = decode(source) if isinstance(source, str) else from_array(*source)
                mistake |= excerpt(recording, sound.span, audio)
        mistakes.append(mistake)
    return mistakes
