"""Measure the audio that a data set names: its features, and what else a step needs of it."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeGuard

import numpy as np
import pandas as pd

from ..audio.sound import Sound
from ..errors import InputError, collected_warnings, warn
from ..features.batch import EXTRACTING, run_task
from ..features.catalogue import FEATURE_SETS, FRAMES, PITCH_AND_LENGTH, FeatureSet, own_set
from ..features.failures import Failure, keep_usable
from ..features.pipeline import Extracted
from ..features.spec import FeatureSpec
from ..util.runner import Runner
from ..util.wording import abridged, count
from .columns import note_names
from .copies import copy_groups, group_numbers
from .dataset import Dataset
from .joining import with_joined
from .known_names import is_run_of_notes

_log = logging.getLogger(__name__)


def measure(data: Dataset, spec: FeatureSpec, runner: Runner) -> Dataset:
    """A listing with its features. A table has them already, and comes back as it is.

    The columns are `path`, the labels, `start` and `end` if any file was split, the features, and
    any that were joined.
    """
    if not data.is_listing:
        return data
    if missing := spec.missing_functions:
        raise InputError(
            f"measuring audio in the same way needs your function {abridged(missing)}; in Python, "
            "give the same features as you gave to extract"
        )
    sounds = data.sounds
    if not data.has_spans:
        split_all = data.metadata.split_notes
        sounds = [x._replace(split=split_all or is_run_of_notes(x.name)) for x in sounds]
    spec, results = measure_sets(sounds, spec, runner)
    usable, skipped = keep_usable(sounds, results, data.skipped, data.strict)
    found = list(usable.values())
    listed = data.rows.iloc[np.repeat(list(usable), [len(each.spans) for each in found])]
    listed = listed.reset_index(drop=True)
    labels = _without_stale(listed.drop(columns=data.joined_columns), spec)
    if any(sound.split for sound in sounds):
        labels[["start", "end"]] = np.vstack([each.spans for each in found])
    rows = pd.concat([labels, _frame(found, spec.names)], axis=1)
    joined = {name: listed[columns] for name, columns in data.metadata.joined.items()}
    pitches = {
        (sounds[n].name, sounds[n].span): each.pitch_and_length
        for n, each in usable.items()
        if each.pitch_and_length
    }
    data = replace(data, rows=rows, skipped=skipped, is_listing=False, pitches=pitches)
    if FRAMES not in spec.sets:
        groups = copy_groups([signature for x in found for signature in x.signatures], runner)
        names = note_names(rows)
        copies = [[names[n] for n in group] for group in groups]
        data = data.with_metadata(spec=spec, label_columns=list(labels.columns[1:]), copies=copies)
    return with_joined(data.with_metadata(joined={}), joined)


def measure_sets(
    sounds: list[Sound], spec: FeatureSpec, runner: Runner
) -> tuple[FeatureSpec, list[Extracted | Failure]]:
    """The specification with all of its columns known, and each sound's rows of them.

    Each set is measured and cached by itself.
    """
    parts = [_measure_set(sounds, each, spec.keep_level, runner) for each in spec.sets]
    sets, results = zip(*parts, strict=True)
    return replace(spec, sets=sets), [_side_by_side(x) for x in zip(*results, strict=True)]


def report_copies(data: Dataset) -> None:
    if copies := [" = ".join(same[:4]) for same in data.metadata.copies or ()]:
        _log.info("Found %s of identical sounds: %s.", count(len(copies), "set"), abridged(copies))


def with_copies(data: Dataset, runner: Runner) -> Dataset:
    """For a table that does not record its copies, find them from any audio at hand."""
    if not data.is_audio or data.is_test is not None or data.metadata.copies == []:
        return data
    if not np.isnan(data.recorded_copy_numbers()).all():  # or else its paths have changed
        return data
    at_hand = data.sounds_at_hand()
    if missing := len(data.rows) - len(at_hand):
        warn(
            f"copies could not be checked in {count(missing, 'row')}: the table has no record "
            "of them, and their audio is not at hand. A re-encoded copy may be on both sides "
            "of a split; keep the table's .meta.json file, or extract it again"
        )
    return replace(data, copy_numbers=copy_numbers([data], runner)) if at_hand else data


def copy_numbers(sets: list[Dataset], runner: Runner) -> np.ndarray:
    """For the rows of the sets in turn: a number that each shares with its copies, or NaN.

    A set whose audio is not at hand gives the copies that it records.
    """
    signatures, groups, first = dict[int, np.ndarray](), list[list[int]](), 0
    for data in sets:
        if found := signatures_of(data, runner):
            signatures |= {first + position: each for position, each in found.items()}
        else:
            numbers = pd.Series(data.recorded_copy_numbers())
            groups += [(first + x).tolist() for x in numbers.groupby(numbers).indices.values()]
        first += len(data.rows)
    rows = list(signatures)
    groups += [[rows[n] for n in group] for group in copy_groups([*signatures.values()], runner)]
    return group_numbers(groups, first)


def signatures_of(data: Dataset, runner: Runner) -> dict[int, np.ndarray]:
    """By position, the signature of each note whose audio is at hand."""
    # The cache already holds the signatures of files, with the table's first feature set.
    made, spec = data.metadata.spec, FeatureSpec(())
    if made and made.sets[0].formula and runner.uses_cache and not data.arrays:
        spec = replace(made, sets=made.sets[:1])
    found = _measure_whole(data.sounds_at_hand(), spec, runner)
    return {position: each.signatures[0] for position, each in found.items()}


def measure_rows(sounds: dict[int, Sound], spec: FeatureSpec, runner: Runner) -> pd.DataFrame:
    """The features of those sounds that can be measured, under their positions."""
    with collected_warnings():  # they were given when the rows were first measured
        results = measure_sets(list(sounds.values()), spec, runner)[1]
    rows = {n: x.values[0] for n, x in zip(sounds, results, strict=True) if _is_usable(x)}
    return pd.DataFrame(list(rows.values()), list(rows), spec.names)


def under_every_set(data: Dataset, runner: Runner) -> dict[str, pd.DataFrame]:
    """Our own sets' features, row for row; nothing if the audio is not all at hand."""
    if len(sounds := data.sounds_at_hand()) < len(data.rows):
        return {}
    sets = [
        each
        for name, each in FEATURE_SETS.items()
        if name not in ("librosa", "broad", "cnn", "mix")
    ]
    # The table's own sets are cached. The others run together, so that a file is decoded once.
    made, tables = data.metadata.spec, {}
    cached = made.sets if made and runner.uses_cache else ()
    others = tuple(each for each in sets if each not in cached)
    for group in filter(None, [*((each,) for each in sets if each in cached), others]):
        spec = FeatureSpec(group)
        with collected_warnings():  # the first extraction gave them
            found = _measure_whole(sounds, spec, runner)
        if len(found) == len(sounds):
            values = _frame(list(found.values()), spec.names)
            for each in group:
                tables[each.name] = values[spec.columns[each.name]].set_axis(each.names, axis=1)
    return {each.name: tables[each.name] for each in sets if each.name in tables}


def pitches_and_lengths(data: Dataset, runner: Runner) -> pd.DataFrame:
    """`pitch` and `length`, row for row. A note that cannot be measured has NaN."""
    values, unknown = np.full((len(data.rows), 2), np.nan, np.float32), {}
    for position, sound in data.sounds_at_hand().items():
        if known := data.pitches.get((sound.name, sound.span)):
            values[position] = known
        else:
            unknown[position] = sound
    for position, each in _measure_whole(unknown, FeatureSpec((PITCH_AND_LENGTH,)), runner).items():
        values[position] = each.values[0]
    return pd.DataFrame(values, columns=PITCH_AND_LENGTH.names, dtype=np.float64)


def _measure_whole(
    sounds: dict[int, Sound], spec: FeatureSpec, runner: Runner
) -> dict[int, Extracted]:
    results = run_task(EXTRACTING, list(sounds.values()), spec, runner)
    return {n: result for n, result in zip(sounds, results, strict=True) if _is_usable(result)}


def _is_usable(result: Extracted | Failure) -> TypeGuard[Extracted]:
    return isinstance(result, Extracted)


def _frame(results: list[Extracted], columns: list[str]) -> pd.DataFrame:
    return pd.DataFrame(np.concatenate([x.values for x in results]), columns=columns, copy=False)


def _measure_set(
    sounds: list[Sound], chosen: FeatureSet, keep_level: bool, runner: Runner
) -> tuple[FeatureSet, list[Extracted | Failure]]:
    """The results, and the set with its columns: for a function, those that it gave most often."""
    chosen = chosen.pinned()
    results = run_task(EXTRACTING, sounds, FeatureSpec((chosen,), keep_level), runner)
    if chosen.embedding:
        sizes = (x.values.shape[1] for x in results if isinstance(x, Extracted))
        return chosen.of_size(next(sizes, 0)), results
    given = Counter(tuple(x.names) for x in results if isinstance(x, Extracted) and x.names)
    if not given or not chosen.own_function:
        return chosen, results
    names = given.most_common(1)[0][0]

    def aligned(result: Extracted | Failure) -> Extracted | Failure:
        if isinstance(result, Failure) or result.names == names:
            return result
        if set(result.names) != set(names):
            return Failure(
                f"{chosen.name} gave {count(len(result.names), 'column')} "
                f"({abridged(result.names, 3)}), but {len(names)} ({abridged(names, 3)}) for "
                "other files"
            )
        order = pd.Index(result.names).get_indexer(names)
        return replace(result, values=result.values[:, order])

    return own_set(chosen.name, names, chosen.own_function).probed(), list(map(aligned, results))


def _side_by_side(parts: Sequence[Extracted | Failure]) -> Extracted | Failure:
    """One sound's results under several sets, as one."""
    usable = [each for each in parts if isinstance(each, Extracted)]
    if len(usable) < len(parts):
        return next(each for each in parts if isinstance(each, Failure))
    if len(usable) == 1:
        return usable[0]
    if any(len(each.values) != len(usable[0].values) for each in usable):
        return Failure("the features of some of its notes are not finite")
    return replace(
        usable[0],
        values=np.hstack([each.values for each in usable]),
        warnings=[message for each in usable for message in each.warnings],
        pitch_and_length=next((x.pitch_and_length for x in usable if x.pitch_and_length), ()),
    )


def _without_stale(rows: pd.DataFrame, spec: FeatureSpec) -> pd.DataFrame:
    """The listing's columns, less those that are measured anew."""
    own = [name for each in spec.sets if each.is_own for name in spec.columns[each.name]]
    if taken := [name for name in own if name in rows or name in ("start", "end")]:
        raise InputError(f"the table has a column {abridged(taken)} already; rename your feature")
    if stale := [name for name in spec.names if name in rows]:
        warn(f"the manifest's columns {abridged(stale)} give way to the features of those names")
    return rows.drop(columns=stale)
