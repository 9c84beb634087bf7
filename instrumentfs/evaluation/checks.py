"""Checks for data leakage, and for other properties of the data that bias the scores."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import PurePath

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeClassifier

from ..audio.limits import MAX_RECORDING_SECONDS
from ..audio.streams import open_stream
from ..data.columns import LABEL_COLUMNS, ORIGIN_COLUMNS, optional_column, row_names
from ..data.dataset import Dataset
from ..data.label_sets import indicators
from ..data.origins import Origins
from ..data.packaged import DEMO_SOURCES, demo_notes
from ..data.paths import MODELS_COLUMNS, on_disk
from ..errors import AudioError, InputError, warn
from ..features.catalogue import FEATURE_SETS, FEATURES
from ..util.cells import as_text, is_missing
from ..util.wording import TASKS, abridged, count, untested_note
from .recipes import sample_rows
from .splits import Split, inner_folds, report, split

_TINY_CLASS = 10
_SMALL_SET = 400
_LEAK_THRESHOLD = 0.8  # precision and recall
_MOST_HEADERS = 1_000
_MOST_CLASSES = 50  # the largest are checked for leaks through length, rate or format

_log = logging.getLogger(__name__)


def checked_split(data: Dataset, n_folds: int, seed: int) -> Split:
    """The split for a figure that the user will see. Selecting first allows none."""
    if selected := data.metadata.selected:
        command = (
            data.metadata.fair_test or f"instrumentfs evaluate WHOLE_TABLE --select {selected}"
        )
        raise InputError(
            f"these features were selected by {selected} with the labels of the rows to be tested, "
            "so any score would flatter them. Test them on other data with --test, or select "
            f"inside each fold: {command}"
        )
    found = report(split(data.origins, n_folds, seed), data.origins)
    if not found.is_given and len(sets := _sets_of_copies(data)):
        example = " = ".join(sets.iloc[0][:3])
        _log.info("Copies stay in one fold: %s, such as %s.", count(len(sets), "set"), example)
    warn_of_leaks(data, seed)
    return found


def warn_of_leaks(data: Dataset, seed: int = 0) -> None:
    """Name what may let a model score well without learning the class, and no split can undo."""
    for message in chain(_conflicts(data), confounded_labels(data), _giveaways(data, seed)):
        warn(message)


def cautions(data: Dataset, found: Split) -> list[str]:
    """One sentence for each thing about the sizes and sources that a reader should know."""
    return [*_sizes(data), *_untested(data, found), *_designed_here(data)]


def _sets_of_copies(data: Dataset, of_several_labels: bool = False) -> pd.Series:
    """The names of the rows in each set."""
    copies = data.origins.copies
    members = pd.Series(data.labels).groupby(copies)
    is_named = members.transform("nunique" if of_several_labels else "size").to_numpy() > 1
    return (
        pd.Series(row_names(data.rows[is_named]), dtype=object).groupby(copies[is_named]).agg(list)
    )


def _conflicts(data: Dataset) -> Iterator[str]:
    if data.is_audio and not data.is_regression and len(sets := _sets_of_copies(data, True)):
        named = abridged((" = ".join(same[:3]) for same in sets), 3)
        yield f"duplicates filed under different labels: {count(len(sets), 'set')} ({named})"


def _giveaways(data: Dataset, seed: int) -> Iterator[str]:
    table, root = data.rows, data.root
    if not data.is_audio or "path" not in table or data.is_regression:
        return
    rows = sample_rows(data.labels, _MOST_HEADERS, seed)
    origins = data.origins.take(rows)
    if data.label_sets:
        membership = pd.DataFrame(indicators(data.labels[rows], data.classes), columns=data.classes)
    else:
        membership = pd.get_dummies(data.labels[rows])
    paths = table["path"].iloc[rows].astype(str)
    headers = {path: _header(on_disk(root, path)) for path in paths.unique()}
    seconds, rates, formats = map(np.array, zip(*map(headers.__getitem__, paths), strict=True))
    if {"start", "end"} <= set(table):
        times = table[["start", "end"]].iloc[rows].apply(pd.to_numeric, errors="coerce")
        seconds = (times["end"] - times["start"]).fillna(0).to_numpy()
    clues = {"sample rate": pd.get_dummies(rates), "file format": pd.get_dummies(formats)}
    clues["length"] = pd.DataFrame(seconds * seconds.all())
    for clue, values in clues.items():
        if len(values.drop_duplicates()) > 1 and (
            found := _predictable_classes(values.to_numpy(), membership, origins, seed)
        ):
            classes = abridged(found, 10)
            yield f"{clue} alone gives away {classes}, so the figures may not be about timbre"


def _header(path: str) -> tuple[float, int, str]:
    """The length, rate and format. Of a file that is not at hand, only the extension is known."""
    with suppress(AudioError), open_stream(path, MAX_RECORDING_SECONDS) as stream:
        return stream.seconds, stream.rate, f"{stream.format} {stream.channels}"
    return 0.0, 0, PurePath(path).suffix.lower()


def _predictable_classes(
    clue: np.ndarray, membership: pd.DataFrame, origins: Origins, seed: int
) -> list[str]:
    """The classes that a small cross-validated decision tree predicts from `clue` alone."""
    sizes, classes = membership.sum().nlargest(_MOST_CLASSES), []
    if not len(sizes := sizes[(sizes >= 5) & (sizes <= len(membership) - 5)]):
        return []
    if not (folds := inner_folds(origins, 5, seed)):
        return []
    tested = np.concatenate([fold.test for fold in folds])
    tree = DecisionTreeClassifier(max_leaf_nodes=8, min_samples_leaf=2, random_state=seed)
    for name in sorted(sizes.index):
        is_in = membership[name].to_numpy()
        found = np.concatenate([tree.fit(clue[x], is_in[x]).predict(clue[y]) for x, y in folds])
        # Score the minority side, so that a large class is not reported for its size alone.
        rare, guessed = (is_in[tested], found) if is_in.mean() <= 0.5 else (~is_in[tested], ~found)
        if (rare & guessed).sum() >= _LEAK_THRESHOLD * max(rare.sum(), guessed.sum(), 1):
            classes.append(name)
    return classes


def _designed_here(data: Dataset) -> Iterator[str]:
    column = optional_column(data.rows, "source")
    sources = set(as_text(data.rows[column]).str.casefold()) if column else set()
    if data.root.resolve().is_relative_to(demo_notes()):
        sources = set(DEMO_SOURCES)
    for name in data.feature_sets:
        if name in FEATURE_SETS and (shared := sources & set(FEATURE_SETS[name].designed_on)):
            yield (
                f"The set {name} was designed on these sources ({abridged(sorted(shared), 9)}), so "
                "its figures here flatter it."
            )


def _sizes(data: Dataset) -> list[str]:
    found = []
    if len(data.labels) < _SMALL_SET:
        step = f": one mistake moves accuracy by {100 / len(data.labels):.1f} points"
        found.append(
            f"So small a set ({len(data.labels)} examples) can flatter or hurt the figures"
            f"{step if data.task == TASKS[0] else ''}."
        )
    if data.is_regression:
        return found
    sizes = pd.Series(data.class_sizes).sort_index()
    if len(tiny := sizes[sizes < _TINY_CLASS]):
        listed = abridged((f"{name} ({size})" for name, size in tiny.items()), 10)
        found.append(f"Tiny classes, with fewer than {_TINY_CLASS} examples: {listed}.")
    return found


def _untested(data: Dataset, found: Split) -> list[str]:
    notes = []
    if found.untested:
        notes.append(untested_note(found.untested, found.group))
    if found.mixes_recordings:
        notes.append("No recording was left out, so accuracy on new recordings is unknown.")
    elif data.is_audio and not found.group and not found.is_given:
        cause = "has only one source" if data.split_by.group else "does not name its sources"
        notes.append(f"The data {cause}, so accuracy on new recordings is unknown.")
    return notes


_FEWEST_IN_A_CLASS = 10
_NEARLY_ALL, _RARE = 0.95, 0.5
_NESTED_LABELS = (*LABEL_COLUMNS, "variant", "original_note", *MODELS_COLUMNS)


def confounded_labels(data: Dataset) -> Iterator[str]:
    """Report the columns, other than features, whose values go with a class."""
    if data.is_regression:
        return
    table, labels = data.rows, data.labels
    source = data.split_by.group
    used = {*data.names, *data.set_aside, *data.split_by.found, data.target}
    used |= {*FEATURES, *ORIGIN_COLUMNS, "recording"}
    for name in (x for x in table if x not in used and x.casefold() not in _NESTED_LABELS):
        # In a plain table, a number that is no feature was set aside by the user.
        is_label = table[name].dtype.kind == "O" or (
            data.is_audio and table[name].dtype.kind in "iub"
        )
        if not is_label and not (data.is_audio and table[name].nunique() <= _FEWEST_IN_A_CLASS):
            continue
        values = as_text(table[name])
        if not 1 < values.nunique() <= len(values) // 5:
            continue
        if source and (values.groupby(as_text(table[source]).to_numpy()).nunique() == 1).all():
            continue  # it only describes the source, as a licence does
        counts = pd.crosstab(labels, values.mask(is_missing(values)).to_numpy())
        if found := list(_ties(counts, with_own_values=not source)):
            yield (
                f"{name!r} is confounded with {data.target!r}: {abridged(found, 3)}. A model may "
                f"learn the {name} and not the {data.target}"
            )


def _ties(counts: pd.DataFrame, with_own_values: bool) -> Iterator[str]:
    """The classes with one value that is rare in the others, or with values of their own.

    Where sources are named, values of a class's own mostly repeat what those say.
    """
    totals = counts.sum()
    for name, ours in counts.iterrows():
        theirs = totals - ours
        if min(ours.sum(), theirs.sum()) < _FEWEST_IN_A_CLASS:
            continue
        value, own = ours.idxmax(), ours[ours >= _NEARLY_ALL * totals]
        if ours[value] >= _NEARLY_ALL * ours.sum() and theirs[value] <= _RARE * theirs.sum():
            yield f"{ours[value] / ours.sum():.0%} of {name} is {value!r}"
        elif with_own_values and own.sum() >= _NEARLY_ALL * ours.sum():
            yield f"only {name} has {own.idxmax()!r}"
