"""The files of a labelled set that deserve a second look."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from ..data.columns import row_names
from ..data.dataset import Dataset
from ..data.roles import Roles, target_among_labels, with_labels
from ..errors import NoLabels, warn
from ..evaluation.models.classifiers import logistic_penalty, make_preparer
from ..evaluation.recipes import sample_rows
from ..evaluation.splits import Fold, split
from ..recognition.doubts import CLIPPED, NOISY
from ..util.wording import abridged, count
from .collection import Library
from .file_names import Fault, misnamed

Finding = dict[str, Any]

_FEWEST_EXAMPLES = 3
_WHOLE_BATCH = 0.9  # of a group's rows with one label
_MOST_ROWS = 10_000
_MAX_Z_SCORE = 5  # standard deviations
_NEIGHBOURS, _MOST_COMPARED = 3, 2_000
_FEWEST_FOR_OUTLIERS = 8
_OUTLYING = 5  # robust standard deviations
_TIMES_THE_MEDIAN = 2
_FIGURES = ("bpm", "tempo", "key", "pitch", "seconds", "loudness", "peak", "brightness")

_log = logging.getLogger(__name__)


def suspects(data: Dataset, n_folds: int, seed: int) -> list[Finding]:
    """The rows whose out-of-fold prediction differs from their label, most suspect first.

    The score is how much more probable it finds that class than the label.
    """
    probabilities = _judged(data, n_folds, seed)
    rows = np.arange(len(data.labels))
    codes = pd.Index(data.classes).get_indexer(data.labels)
    best = probabilities.argmax(axis=1)
    scores = probabilities[rows, best] - probabilities[rows, codes]
    sizes = np.bincount(codes)
    if tiny := [
        name for name, size in zip(data.classes, sizes, strict=True) if size < _FEWEST_EXAMPLES
    ]:
        warn(f"too few examples to check the labels of: {abridged(tiny)}")
    names = row_names(data.rows)
    doubted = np.flatnonzero((scores > 0) & (sizes[codes] >= _FEWEST_EXAMPLES))
    return [
        {
            "path": names[n],
            "label": data.labels[n],
            "suggested": data.classes[best[n]],
            "score": float(scores[n]),
        }
        for n in doubted[np.argsort(-scores[doubted], kind="stable")]
    ]


def audited_column(data: Dataset, roles: Roles) -> str:
    """A listing's column of labels. By default it is none of a catalogue's figures."""
    figures = [name for name in data.rows if name.casefold() in _FIGURES and not roles.target]
    target = target_among_labels(replace(data, rows=data.rows.drop(columns=figures)), roles)
    if (data.rows[target] == "").all():
        raise NoLabels(f"every {target} is empty")
    return target


def labelled_sounds(library: Library, roles: Roles) -> Dataset:
    """The features and labels of the sounds that have a `roles.target`."""
    if (is_blank := (library.data.rows[roles.target] == "").to_numpy()).any():
        _log.info("Only the takes are checked of %s with no label.", count(is_blank.sum(), "sound"))
        library = library.only(~is_blank)
    features = pd.DataFrame(library.features).rename(columns=str)
    data = with_labels(library.data, roles)
    return replace(data, features=features, copy_numbers=library.copy_numbers)


def take_faults(library: Library, labels: np.ndarray | None) -> list[Finding]:
    """A `path`, a `fault` and a `detail` for each clipped, noisy, outlying or misnamed take."""
    library.answers(range(len(library)))  # all at once
    found = [
        (n, fault, f"the recording is {fault}")
        for n in range(len(library))
        for fault in library.defects(n)
        if fault == CLIPPED or (fault == NOISY and not library.verdict(n)["by_category"])
    ]
    found += [*(() if labels is None else _outliers(library, labels)), *misnamed(library)]
    return [
        {"path": library.paths[n], "fault": fault, "detail": detail} for n, fault, detail in found
    ]


def _judged(data: Dataset, n_folds: int, seed: int) -> np.ndarray:
    """Each row's class probabilities, from models that have seen neither it nor a copy.

    A group's own rows vouch for each other, so only the other groups can show that a whole batch
    is wrong. But they often mistake single notes, so those are judged by all the other rows,
    unless the user has asked for groups.
    """
    origins = data.origins.take()
    found = split(origins, n_folds, seed)
    by_others = _out_of_fold(data, found.folds, seed)
    if not found.group or data.split_by.is_group_asked:
        return by_others
    by_all = _out_of_fold(data, split(origins._replace(groups=None), n_folds, seed).folds, seed)
    is_doubted = pd.Series(np.array(data.classes)[by_others.argmax(axis=1)] != data.labels)
    batch = is_doubted.groupby([origins.groups, data.labels]).transform("mean").to_numpy()
    return np.where(batch[:, None] >= _WHOLE_BATCH, by_others, by_all)


def _out_of_fold(data: Dataset, folds: list[Fold], seed: int) -> np.ndarray:
    """Class probabilities from a linear model, which cannot memorise wrong labels."""
    codes = pd.Index(data.classes).get_indexer(data.labels)
    probabilities = np.eye(len(data.classes), dtype=np.float32)[codes]
    with threadpool_limits(1):
        for train, test in folds:
            train = train[sample_rows(codes[train], _MOST_ROWS, seed)]
            if len(set(codes[train])) < 2:
                continue
            preparer = make_preparer(data.features).fit(data.features.iloc[train])
            known, new = (
                np.asarray(preparer.transform(data.features.iloc[rows])).clip(
                    -_MAX_Z_SCORE, _MAX_Z_SCORE
                )
                for rows in (train, test)
            )
            penalty = logistic_penalty(C=10 / known.shape[1])
            model = LogisticRegression(class_weight="balanced", max_iter=300, **penalty)
            model.fit(known, codes[train])
            # A row whose class this fold lacks keeps its label.
            is_judged = np.isin(codes[test], model.classes_)
            probabilities[test[is_judged]] = 0
            predicted = model.predict_proba(new)[is_judged]
            probabilities[np.ix_(test[is_judged], model.classes_)] = predicted
    return probabilities


def _outliers(library: Library, labels: np.ndarray) -> Iterator[Fault]:
    """Sounds much further from their nearest neighbours in the class than is usual for it."""
    for label, rows in pd.Series(labels).groupby(labels).indices.items():
        if len(rows) < _FEWEST_FOR_OUTLIERS or not label:
            continue
        known = library.vectors[rows[:: 1 + len(rows) // _MOST_COMPARED]]
        blocks = np.array_split(rows, 1 + len(rows) // _MOST_COMPARED)
        nearest = [
            np.sort(library.vectors[block] @ known.T)[:, -_NEIGHBOURS - 1 : -1].copy()
            for block in blocks
        ]
        distance = np.sqrt((1 - np.concatenate(nearest).mean(axis=1)).clip(0))
        usual = np.median(distance)
        spread = 1.4826 * np.median(np.abs(distance - usual))
        for row in rows[distance > max(usual + _OUTLYING * spread, _TIMES_THE_MEDIAN * usual, 0.3)]:
            yield row, "outlier", f"it is unlike the other sounds labelled {label}"
