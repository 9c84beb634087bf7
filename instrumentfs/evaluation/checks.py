"""Checks for data leakage, and for other properties of the data that bias the scores."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePath

import numpy as np
import pandas as pd

from ..common.wording import count, some
from ..datasets.columns import note_names, optional_column
from ..datasets.feature_types import name_rows
from ..datasets.labels import as_text, is_missing
from ..datasets.paths import on_disk
from ..datasets.problem import Problem
from ..errors import AudioError, warn
from ..features.catalogue import FEATURES
from .recipes import sample_rows

_ENOUGH_ROWS = 20
_TINY_CLASS = 10
_SMALL_SET = 400
_LEAK_THRESHOLD = 0.8  # precision and recall
_AS_GOOD_AS_THE_LABEL = 0.98  # the share of the majority-class errors that a column removes
_AS_GOOD_AS_THE_TARGET = 0.999  # a rank correlation
_MOST_HEADERS = 1_000
_MOST_CLASSES = 50  # the largest are checked for leaks through length, rate or format
_SAMPLED_ROWS = 2_000


def warn_of_leaks(problem: Problem, seed: int = 0) -> None:
    """Name the rows, columns and formats that let a model score well without learning anything."""
    if problem.is_split and not problem.keeps_recordings_whole:
        warn(
            "notes of one recording are on both sides of the split, because a class has only one "
            "recording; that flatters the figures"
        )
    for message in (*_duplicates(problem), *_label_copies(problem), *_file_leaks(problem, seed)):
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
        numbers = problem.features.select_dtypes("number").to_numpy(np.float64) + 0.0
        codes = [cells.cat.codes for _, cells in problem.features.select_dtypes("category").items()]
        rows = np.column_stack([numbers, *codes])
        if repeats := len(rows) - len({row.tobytes() for row in rows}):
            yield (
                f"duplicates: {count(repeats, 'row')} with the same features as an earlier one. "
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


def _label_copies(problem: Problem) -> Iterator[str]:
    """Report the user's own columns that only encode the target."""
    if len(problem.labels) < _ENOUGH_ROWS or not problem.names:
        return
    rows = sample_rows(problem.labels, _SAMPLED_ROWS, 0)
    own = problem.features.loc[:, ~problem.features.columns.isin(FEATURES)].iloc[rows]
    numeric, nominal = own.select_dtypes("number"), own.select_dtypes("category")
    names = np.array([*numeric.columns, *nominal.columns], dtype=object)
    codes = [cells.cat.codes for _, cells in nominal.items()]
    values = np.column_stack([numeric.to_numpy(np.float64, na_value=np.inf), *codes])
    find = _monotonic_columns if problem.is_measured else _class_code_columns
    if leaking := names[find(values, problem.labels[rows])].tolist():
        yield (
            f"{some(map(repr, leaking))} alone gives {problem.target!r} away: it looks like the "
            "label in another form. If so, leave it out with --ignore"
        )


def _monotonic_columns(values: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Which columns rise or fall exactly with a measured target."""
    ranks = pd.DataFrame(np.column_stack([values, target])).rank().to_numpy()
    ranks = ranks - (len(target) + 1) / 2
    sizes = np.linalg.norm(ranks, axis=0)
    return np.abs(ranks[:, -1] @ ranks[:, :-1]) > _AS_GOOD_AS_THE_TARGET * sizes[-1] * sizes[:-1]


def _class_code_columns(values: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Which columns of few values determine the class, or are the indicator of one class."""
    classes = pd.factorize(labels)[0]
    sizes, ordered = np.bincount(classes), np.sort(values, axis=0)
    levels = (ordered[1:] != ordered[:-1]).sum(axis=0) + 1
    found = np.zeros(values.shape[1], bool)
    for column in np.flatnonzero((levels > 1) & (levels <= max(len(sizes), len(labels) // 5))):
        level = np.unique(values[:, column], return_inverse=True)[1]
        pairs = np.bincount(level * len(sizes) + classes, minlength=levels[column] * len(sizes))
        counts = pairs.reshape(-1, len(sizes))
        wrong, majority_wrong = len(labels) - counts.max(axis=1).sum(), len(labels) - sizes.max()
        is_indicator = (
            (counts == sizes)
            & (counts.sum(axis=1, keepdims=True) == sizes)
            & (sizes >= _TINY_CLASS)
        )
        is_code = wrong <= (1 - _AS_GOOD_AS_THE_LABEL) * majority_wrong
        found[column] = is_code or (len(counts) == 2 and is_indicator.any())
    return found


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
