"""Examples of what goes wrong: the commonest kinds of mistake, or the largest errors."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from ...audio.excerpt import excerpt
from ...data.dataset import Dataset
from ..models.classifiers import make_preparer
from ..recipes import Recipe
from ..validation import Validator

_MOST_MISTAKES = 8


def commonest_mistakes(
    validator: Validator, recipes: Iterable[Recipe], *, audio: bool
) -> list[dict[str, Any]]:
    """The kinds of mistake in the classifiers' vote, each with an example.

    That is from the source which has been shown least, and is one on which most classifiers agree.
    Beside it stands a `typical` example of the class that it was taken for.
    """
    data, outcomes = validator.data, list(map(validator.outcome, recipes))
    rows, answers = outcomes[0].rows, np.column_stack([each.predicted for each in outcomes])
    tested = pd.DataFrame(
        [Counter(each).most_common(1)[0] for each in answers], rows, ["predicted", "votes"]
    ).assign(label=data.labels[rows], source="" if data.groups is None else data.groups[rows])
    is_wrong = tested["predicted"] != tested["label"]
    kinds = sorted(tested[is_wrong].groupby(["label", "predicted"]), key=lambda x: -len(x[1]))
    points = make_preparer(data.features).fit_transform(data.features)  # only to choose examples
    mistakes, shown = [], Counter[str]()
    for (label, predicted), wrong in kinds[:_MOST_MISTAKES]:
        source = min(wrong["source"].value_counts().index, key=shown.__getitem__)
        shown[source] += 1
        votes = wrong["votes"][wrong["source"] == source]
        example = _most_central(points, votes.index[votes == votes.max()])
        alike = tested[tested["label"] == label]
        right = tested.index[~is_wrong & (tested["label"] == predicted)]
        others = right if len(right) else np.flatnonzero(data.labels == predicted)
        mistakes.append(
            {
                "label": label,
                "predicted": predicted,
                "n": len(wrong),
                "of": len(alike),
                "sources": wrong["source"].nunique(),
                "of_sources": alike["source"].nunique(),
                "votes": int(votes.max()),
                "classifiers": len(outcomes),
                **_example(data, example, audio),
                "typical": _example(data, _most_central(points, others), audio),
            }
        )
    return mistakes


def largest_errors(validator: Validator, recipe: Recipe, *, audio: bool) -> list[dict[str, Any]]:
    """Of a measured target. Each source's largest comes before any source's second."""
    data, (rows, predicted, *_) = validator.data, validator.outcome(recipe)
    errors = pd.Series(np.abs(predicted - data.labels[rows])).sort_values(ascending=False)
    sources = np.zeros(len(rows)) if data.groups is None else data.groups[rows][errors.index]
    turns = errors.groupby(sources).cumcount().sort_values(kind="stable")
    return [
        {"label": float(data.labels[rows[n]]), "predicted": float(predicted[n])}
        | _example(data, rows[n], audio)
        for n in sorted(turns.index[:_MOST_MISTAKES], key=lambda n: -errors[n])
    ]


def _most_central(points: np.ndarray, rows: Any) -> int:
    """The one of these rows that is nearest to their median."""
    return rows[np.abs(points[rows] - np.median(points[rows], axis=0)).sum(axis=1).argmin()]


def _example(data: Dataset, position: int, audio: bool) -> dict[str, Any]:
    """A row's name and source, with an excerpt if its audio is at hand."""
    row = data.rows.iloc[position]
    found = {
        "name": str(row.get("path", f"{data.rows.index.name or 'row'} {row.name}")),
        "source": None if data.groups is None else data.groups[position],
    }
    for sound in data.take([position]).sounds_at_hand().values() if data.is_audio else ():
        found |= excerpt(sound, audio)
    return found
