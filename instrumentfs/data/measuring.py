"""Build the feature table of a listing, and go back from a table to its audio."""

import logging
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeGuard

import numpy as np
import pandas as pd

from ..audio.sound import Samples, Sound
from ..errors import InputError, collected_warnings, warn
from ..features.batch import EXTRACTING, run_task
from ..features.catalogue import FEATURE_SETS, FRAMES, PITCH_AND_LENGTH, FeatureSet, own_set
from ..features.failures import Failure, keep_usable
from ..features.pipeline import Extracted
from ..features.spec import FeatureSpec
from ..util.runner import Runner
from ..util.wording import count, some
from .columns import note_names
from .copies import copy_groups
from .joining import with_joined
from .known_names import is_run_of_notes
from .listing import Listing
from .paths import on_disk

_log = logging.getLogger(__name__)


def extract_table(
    listing: Listing,
    spec: FeatureSpec,
    runner: Runner,
    *,
    split_notes: bool = False,
    strict: bool = False,
) -> pd.DataFrame:
    """`path`, the labels, `start` and `end` if any file was split, and then the features.

    `attrs` holds the record of the settings, `root` (the folder that paths start from), `labels`
    (how they were read), `label_columns`, `copies` (the notes that sound the same) and `skipped`.
    """
    if missing := spec.missing_functions:
        raise InputError(
            f"measuring audio in the same way needs your function {some(missing)}; in Python, "
            "give the same features as you gave to extract"
        )
    jobs = _jobs(listing, split_notes)
    spec, results = measure_sets(jobs, spec, runner)
    used, skipped = keep_usable(jobs, results, listing.skipped, strict)
    first = list(used.values())
    table = listing.rows.iloc[np.repeat(list(used), [len(each.spans) for each in first])]
    origins, table = table.index, _without_stale(table.reset_index(drop=True), spec)
    if any(job.split for job in jobs):
        table[["start", "end"]] = np.vstack([each.spans for each in first])
    labels = list(table.columns[1:])
    table = pd.concat([table, _frame(first, spec.names)], axis=1)
    table.attrs = {"root": str(listing.root.resolve()), "labels": listing.how, "skipped": skipped}
    if FRAMES not in spec.sets:
        table.attrs |= spec.record() | {"split_notes": split_notes, "label_columns": labels}
        signatures = [signature for each in first for signature in each.signatures]
        names, groups = note_names(table), copy_groups(signatures, runner)
        table.attrs["copies"] = [[names[n] for n in group] for group in groups]
    table.attrs |= listing.selected
    return with_joined(table, listing.joined, origins)


def measure_sets(
    sounds: list[Sound], spec: FeatureSpec, runner: Runner
) -> tuple[FeatureSpec, list[Extracted | Failure]]:
    """The specification with all of its columns known, and each sound's rows of them.

    Each set is measured and cached by itself.
    """
    parts = [_measure_set(sounds, each, spec.keep_level, runner) for each in spec.sets]
    sets, results = zip(*parts, strict=True)
    return replace(spec, sets=sets), [_side_by_side(x) for x in zip(*results, strict=True)]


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


def report_copies(table: pd.DataFrame) -> None:
    if copies := [" = ".join(same[:4]) for same in table.attrs.get("copies", [])]:
        _log.info("Found %s of identical sounds: %s.", count(len(copies), "set"), some(copies))


def signatures_of(table: pd.DataFrame, runner: Runner) -> dict[str, np.ndarray]:
    """The signature of each of a table's notes whose audio is at hand, by `note_names`."""
    if (listing := listing_of(table)) is None:
        return {}
    # The cache already holds the signatures, with the table's first feature set.
    made = FeatureSpec.recorded(table.attrs) if runner.uses_cache else None
    spec = FeatureSpec(())
    if made and not (made.sets[0].is_own or made.sets[0].embedding):
        spec = replace(made, sets=made.sets[:1])
    results = run_task(EXTRACTING, _jobs(listing, False), spec, runner)
    pairs = zip(note_names(listing.rows), results, strict=True)
    return {name: result.signatures[0] for name, result in pairs if _is_one_row(result)}


def measure_rows(listing: Listing, spec: FeatureSpec, runner: Runner) -> pd.DataFrame:
    """The features of the rows that can be measured as one note, under the listing's index."""
    with collected_warnings():  # they were given when the rows were first measured
        by_job = measure_sets(_jobs(listing, False), spec, runner)[1]
    rows = {
        index: result.values[0]
        for index, result in zip(listing.rows.index, by_job, strict=True)
        if _is_one_row(result)
    }
    return pd.DataFrame(list(rows.values()), list(rows), spec.names)


def under_every_set(table: pd.DataFrame, runner: Runner) -> dict[str, pd.DataFrame]:
    """Our own sets' features, row for row with `table`; nothing if its audio is not all at hand."""
    listing = listing_of(table)
    if listing is None or len(listing.rows) < len(table):
        return {}
    sets = [each for name, each in FEATURE_SETS.items() if name not in ("librosa", "broad")]
    # The table's own sets are cached. The others run together, so that a file is decoded once.
    made = FeatureSpec.recorded(table.attrs) if runner.uses_cache else None
    cached, tables = made.sets if made else (), {}
    others = tuple(each for each in sets if each not in cached)
    for group in filter(None, [*((each,) for each in sets if each in cached), others]):
        spec = FeatureSpec(group)
        with collected_warnings():  # the first extraction gave them
            results = run_task(EXTRACTING, _jobs(listing, False), spec, runner)
        if len(rows := list(filter(_is_one_row, results))) == len(results):
            values = _frame(rows, spec.names)
            for each in group:
                tables[each.name] = values[spec.columns[each.name]].set_axis(each.names, axis=1)
    return {each.name: tables[each.name] for each in sets if each.name in tables}


def pitches_and_lengths(
    table: pd.DataFrame, runner: Runner, sounds: Mapping[str, Samples]
) -> pd.DataFrame:
    """`pitch` and `length`, row for row with `table`. A note that cannot be measured has NaN."""
    values, unknown = np.full((len(table), 2), np.nan, np.float32), {}
    if (listing := listing_of(table.reset_index(drop=True), sounds)) is not None:
        unknown = dict(zip(listing.rows.index, _jobs(listing, False), strict=True))
    results = run_task(EXTRACTING, list(unknown.values()), FeatureSpec((PITCH_AND_LENGTH,)), runner)
    for row, result in zip(unknown, results, strict=True):
        if _is_one_row(result):
            values[row] = result.values[0]
    return pd.DataFrame(values, columns=PITCH_AND_LENGTH.names, dtype=np.float64)


def listing_of(table: pd.DataFrame, sounds: Mapping[str, Samples] | None = None) -> Listing | None:
    """Those of a table's notes that are at hand, as files or among `sounds`, if any are."""
    if "path" not in table or "root" not in table.attrs:
        return None
    root, arrays = table.attrs["root"], dict(sounds or {})
    rows = table[["path", "start", "end"] if {"start", "end"} <= set(table) else ["path"]]
    rows = rows.assign(path=rows["path"].astype(str))
    rows = rows[[x in arrays or os.path.isfile(on_disk(root, x)) for x in rows["path"]]]  # noqa: PTH113
    return Listing(Path(root), rows, "", sounds=arrays) if len(rows) else None


def _is_one_row(result: Extracted | Failure) -> TypeGuard[Extracted]:
    return isinstance(result, Extracted) and len(result.values) == 1


def _frame(results: list[Extracted], columns: list[str]) -> pd.DataFrame:
    return pd.DataFrame(np.concatenate([x.values for x in results]), columns=columns, copy=False)


def _jobs(listing: Listing, split_notes: bool) -> list[Sound]:
    root, paths = str(listing.root.resolve()), listing.rows["path"].tolist()
    sounds = [listing.sounds.get(path) or on_disk(root, path) for path in paths]
    if spans := listing.spans:
        return [Sound(*each[:2], span=each[2]) for each in zip(paths, sounds, spans, strict=True)]
    splits = [split_notes or is_run_of_notes(path) for path in paths]
    return list(map(Sound, paths, sounds, splits))


def _measure_set(
    jobs: list[Sound], chosen: FeatureSet, keep_level: bool, runner: Runner
) -> tuple[FeatureSet, list[Extracted | Failure]]:
    """The results, and the set with its columns: for a function, those that it gave most often."""
    chosen = chosen.pinned()
    results = run_task(EXTRACTING, jobs, FeatureSpec((chosen,), keep_level), runner)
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
                f"{chosen.name} gave {count(len(result.names), 'column')} ({some(result.names, 3)})"
                f", but {len(names)} ({some(names, 3)}) for other files"
            )
        order = pd.Index(result.names).get_indexer(names)
        return replace(result, values=result.values[:, order])

    return own_set(chosen.name, names, chosen.own_function).probed(), list(map(aligned, results))


def _without_stale(rows: pd.DataFrame, spec: FeatureSpec) -> pd.DataFrame:
    """The listing's columns, less those that are measured anew."""
    own = [name for each in spec.sets if each.is_own for name in spec.columns[each.name]]
    if taken := [name for name in own if name in rows or name in ("start", "end")]:
        raise InputError(f"the table has a column {some(taken)} already; rename your feature")
    if stale := [name for name in spec.names if name in rows]:
        warn(f"the manifest's columns {some(stale)} give way to the features of those names")
    return rows.drop(columns=stale)
