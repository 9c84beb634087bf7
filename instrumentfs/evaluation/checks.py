"""Checks for data leakage, and for other properties of the data that bias the scores."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import PurePath

import numpy as np
import pandas as pd

from ..common.wording import count, some
from ..datasets.columns import note_names, optional_column
from ..datasets.copies import row_numbers
from ..datasets.feature_types import name_rows
from ..datasets.labels import as_text, is_missing
from ..datasets.paths import on_disk
from ..datasets.problem import Problem
from ..errors import AudioError, warn
from .label_leaks import confounded_labels, label_copies
from .recipes import sample_rows

_TINY_CLASS = 10
_SMALL_SET = 400
_LEAK_THRESHOLD = 0.8  # precision and recall
_MOST_HEADERS = 1_000
_MOST_CLASSES = 50  # the largest are checked for leaks through length, rate or format


def warn_of_leaks(problem: Problem, seed: int = 0) -> None:
    """Name the rows, columns and formats that let a model score well without learning anything."""
    if problem.is_split and not problem.keeps_recordings_whole:
        warn(
            "notes of one recording are on both sides of the split, because a class has only one "
            "recording; that flatters the figures"
        )
    if (
        (selected := problem.table.attrs.get("selected"))
        and problem.names
        and not problem.is_two_tables
    ):
        warn(
            f"these features were selected by {selected} on all of the rows, so the test rows "
            "helped to choose them, which flatters the figures; test the whole table with --select"
        )
    if (files := problem.same_files) is not None:
        again = files[files.duplicated() & (files != "")]
        warn(
            f"duplicates, kept on one side of a split: {count(len(again), 'row')} with the same "
            f"{files.name or 'path'} as an earlier one ({some(again.unique(), 3)})"
        )
    checks = _duplicates(problem), label_copies(problem), confounded_labels(problem)
    for message in chain(*checks, _file_leaks(problem, seed)):
        warn(message)


def warn_of_mixed_sources(problem: Problem) -> None:
    """Warn if the data names several sources, but the folds are not grouped by them."""
    column = optional_column(problem.table, "source")
    if column and not problem.group and column != problem.target:
        sources = as_text(problem.table[column])
        if sources[~is_missing(sources)].nunique() > 1:
            warn(
                f"random folds put each {column} on both sides of the split, which flatters the "
                f"figures; for those on new recordings, give --group {column}"
            )


def source_column(problem: Problem) -> str | None:
    """The group, or else a `source` column that names several sources."""
    if problem.group:
        return problem.group
    name = optional_column(problem.table, "source")
    if name is None or name == problem.target or name in problem.features:
        return None
    sources = as_text(problem.table[name]).str.casefold()
    return name if sources.nunique() > 1 and not is_missing(sources).any() else None


def study_cautions(problem: Problem) -> list[str]:
    """One sentence for each thing about the sizes and sources that a reader should know."""
    return [*_sizes(problem), *_single_sources(problem)]


def _duplicates(problem: Problem) -> Iterator[str]:
    if not problem.is_audio:
        if repeats := len(problem.labels) - len(set(row_numbers(problem.features))):
            yield (
                f"duplicates: {count(repeats, 'row')} with the same features as an earlier one, "
                "exactly or once rounded. "
                "If they are copies, they flatter the figures"
            )
        return
    table = problem.table
    names = note_names(table) if "path" in table else [f"row {row}" for row in table.index]
    notes = pd.DataFrame({"name": names, "label": problem.labels, "note": problem.duplicates})
    copies = notes[notes.duplicated("note", keep=False)].groupby("note")
    if copies.ngroups:
        sets = some((" = ".join(same[:3]) for same in copies["name"].agg(list)), 3)
        yield f"duplicates, kept on one side of a split: {count(copies.ngroups, 'set')} ({sets})"
        if conflicts := int((copies["label"].nunique() > 1).sum()):
            yield f"duplicates filed under different labels: {count(conflicts, 'set')}"


def _file_leaks(problem: Problem, seed: int) -> Iterator[str]:
    table, root = problem.table, problem.table.attrs.get("root", ".")
    if not problem.is_audio or "path" not in table or problem.is_measured:
        return
    rows = sample_rows(problem.labels, _MOST_HEADERS, seed)
    paths, labels = table["path"].iloc[rows].astype(str), problem.labels[rows]
    headers = {path: _header(on_disk(root, path)) for path in paths.unique()}
    seconds, rates, formats = map(np.array, zip(*map(headers.__getitem__, paths), strict=True))
    if {"start", "end"} <= set(table):
        times = table[["start", "end"]].iloc[rows].apply(pd.to_numeric, errors="coerce")
        seconds = (times["end"] - times["start"]).fillna(0).to_numpy()
    clues = {"sample rate": pd.get_dummies(rates), "file format": pd.get_dummies(formats)}
    clues["length"] = pd.DataFrame(seconds * seconds.all())
    for clue, values in clues.items():
        if len(values.drop_duplicates()) > 1 and (
            found := _predictable_classes(values.to_numpy(), labels, seed)
        ):
            classes = some(found, 10)
            yield f"{clue} alone gives away {classes}, so the figures may not be about timbre"


def _header(path: str) -> tuple[float, int, str]:
    """The length, rate and format. Of a file that is not at hand, only the extension is known."""
    from ..audio.limits import MAX_RECORDING_SECONDS
    from ..audio.streams import open_stream

    with suppress(AudioError), open_stream(path, MAX_RECORDING_SECONDS) as stream:
        return stream.seconds, stream.rate, f"{stream.format} {stream.channels}"
    return 0.0, 0, PurePath(path).suffix.lower()


def _predictable_classes(clue: np.ndarray, labels: np.ndarray, seed: int) -> list[str]:
    """The classes that a small cross-validated decision tree predicts from `clue` alone."""
    from sklearn.model_selection import StratifiedKFold, cross_val_predict
    from sklearn.tree import DecisionTreeClassifier

    classes = []
    for name, size in sorted(pd.Series(labels).value_counts().iloc[:_MOST_CLASSES].items()):
        if min(size, len(labels) - size) < 5:
            continue
        truth = labels == name
        tree = DecisionTreeClassifier(max_leaf_nodes=8, min_samples_leaf=2, random_state=seed)
        found = cross_val_predict(
            tree, clue, truth, cv=StratifiedKFold(5, shuffle=True, random_state=seed)
        )
        # Score the minority side, so that a large class is not reported for its size alone.
        rare, guessed = (truth, found) if truth.mean() <= 0.5 else (~truth, ~found)
        if (rare & guessed).sum() >= _LEAK_THRESHOLD * max(rare.sum(), guessed.sum()):
            classes.append(name)
    return classes


def _sizes(problem: Problem) -> list[str]:
    found = []
    if len(problem.labels) < _SMALL_SET:
        found.append(
            f"So small a set ({len(problem.labels)} examples) can flatter or hurt the figures: "
            f"one mistake moves accuracy by {100 / len(problem.labels):.1f} points."
        )
    sizes = pd.Series(problem.labels).value_counts().sort_index()
    if len(tiny := sizes[sizes < _TINY_CLASS]):
        listed = some((f"{name} ({size})" for name, size in tiny.items()), 10)
        found.append(f"Tiny classes, with fewer than {_TINY_CLASS} examples: {listed}.")
    return found


def _single_sources(problem: Problem) -> list[str]:
    if (source := source_column(problem)) is None:
        return _why_no_sources(problem)
    sources = pd.Series(problem.with_group(source).groups).groupby(problem.labels).nunique()
    if not len(lone := sources.index[sources == 1]):
        return []
    return [
        f"From one {source} only: {some(lone, 10)}. Under random folds a model may know the "
        f"recording and not the class; with that {source} left out, it cannot know the class."
    ]


def _why_no_sources(problem: Problem) -> list[str]:
    column = optional_column(problem.table, "source")
    if column == problem.target:
        return []
    if column in problem.names:
        return [f"{column!r} is used as a feature. To leave each one out, use --group {column}."]
    if column and len(blank := problem.table.index[is_missing(as_text(problem.table[column]))]):
        return [f"No source was left out, because {column!r} is missing in {name_rows(blank)}."]
    cause = "has only one source" if column else "does not name its sources"
    return [f"The data {cause}, so accuracy on new recordings is unknown."] * problem.is_audio
