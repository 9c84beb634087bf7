"""Build the feature table of a listing, and go back from a table to its audio."""

import logging
import os
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TypeGuard

import numpy as np
import pandas as pd

from ..errors import InputError, collected_warnings, name_skipped, warn
from ..features.batch import Extraction
from ..features.catalogue import (
    FEATURE_SETS,
    FRAMES,
    PITCH_AND_LENGTH,
    FeatureSet,
    Settings,
    own_set,
)
from ..features.jobs import Extracted, Failure, Job
from ..util.wording import count, some
from .columns import note_names
from .joining import with_joined
from .known_names import is_run_of_notes
from .listing import Listing
from .paths import Sound, on_disk

_NAMED_PER_WARNING = 20

_log = logging.getLogger(__name__)


def extract_table(
    listing: Listing, settings: Settings, extraction: Extraction, *, split_notes: bool = False
) -> pd.DataFrame:
    """`path`, the labels, `start` and `end` if any file was split, and then the features.

    `attrs` holds the record of the settings, `root` (the folder that paths start from), `labels`
    (how they were read), `label_columns`, `copies` (the notes that sound the same) and `skipped`.
    """
    if missing := settings.missing_functions:
        raise InputError(
            f"measuring audio in the same way needs your function {some(missing)}; in Python, "
            "give the same features as you gave to extract"
        )
    paths, jobs = listing.rows["path"].tolist(), _jobs(listing, split_notes)
    settings, by_job = measure_sets(jobs, settings, extraction)
    used = {n: parts for n, parts in enumerate(by_job) if not isinstance(parts, Failure)}
    skipped = listing.skipped + [
        {"path": path, "reason": each.reason}
        for path, each in zip(paths, by_job, strict=True)
        if isinstance(each, Failure)
    ]
    if not used:
        raise InputError(f"no file could be used: {name_skipped(skipped)}")
    _warn_of_files([(paths[n], each) for n, parts in used.items() for each in parts])

    first = [parts[0] for parts in used.values()]
    table = listing.rows.iloc[np.repeat(list(used), [len(each.spans) for each in first])]
    origins, table = table.index, _without_stale(table.reset_index(drop=True), settings)
    if any(job.split for job in jobs):
        table[["start", "end"]] = np.vstack([each.spans for each in first])
    labels = list(table.columns[1:])
    for part, columns in enumerate(settings.columns.values()):
        table = pd.concat([table, _frame([x[part] for x in used.values()], columns)], axis=1)
    table.attrs = {"root": str(listing.root.resolve()), "labels": listing.how, "skipped": skipped}
    if FRAMES not in settings.sets:
        table.attrs |= settings.record() | {"split_notes": split_notes, "label_columns": labels}
        signatures = [signature for each in first for signature in each.signatures]
        names, groups = note_names(table), extraction.copy_groups(signatures)
        table.attrs["copies"] = [[names[n] for n in group] for group in groups]
    table.attrs |= listing.selected
    return with_joined(table, listing.joined, origins)


def measure_sets(
    jobs: list[Job], settings: Settings, extraction: Extraction
) -> tuple[Settings, list[list[Extracted] | Failure]]:
    """The settings with every function's columns known, and each job's rows under every set."""
    parts = [_measure_set(jobs, each, settings.keep_level, extraction) for each in settings.sets]
    sets, results = zip(*parts, strict=True)
    by_job = [
        next((each for each in parts if isinstance(each, Failure)), list(parts))
        for parts in zip(*results, strict=True)
    ]
    return replace(settings, sets=sets), by_job


def report_copies(table: pd.DataFrame) -> None:
    if copies := [" = ".join(same[:4]) for same in table.attrs.get("copies", [])]:
        _log.info("Found %s of identical sounds: %s.", count(len(copies), "set"), some(copies))


def signatures_of(table: pd.DataFrame, extraction: Extraction) -> dict[str, np.ndarray]:
    """The signature of each of a table's notes whose audio is at hand, by `note_names`."""
    if (listing := listing_of(table)) is None:
        return {}
    # The cache already holds the signatures, with the table's first feature set.
    made = Settings.recorded(table.attrs) if extraction.cache else None
    settings = Settings(())
    if made and not (made.sets[0].is_own or made.sets[0].embedding):
        settings = replace(made, sets=made.sets[:1])
    results = extraction.measure(_jobs(listing, False), settings)
    pairs = zip(note_names(listing.rows), results, strict=True)
    return {name: result.signatures[0] for name, result in pairs if _is_one_row(result)}


def measure_rows(listing: Listing, settings: Settings, extraction: Extraction) -> pd.DataFrame:
    """The features of the rows that can be measured as one note, under the listing's index."""
    with collected_warnings():  # they were given when the rows were first measured
        by_job = measure_sets(_jobs(listing, False), settings, extraction)[1]
    rows = {
        index: np.hstack([each.values[0] for each in parts])
        for index, parts in zip(listing.rows.index, by_job, strict=True)
        if not isinstance(parts, Failure) and _is_one_row(parts[0])
    }
    return pd.DataFrame(list(rows.values()), list(rows), settings.names)


def under_every_set(table: pd.DataFrame, extraction: Extraction) -> dict[str, pd.DataFrame]:
    """Our own sets' features, row for row with `table`; nothing if its audio is not all at hand."""
    listing = listing_of(table)
    if listing is None or len(listing.rows) < len(table):
        return {}
    sets = [each for name, each in FEATURE_SETS.items() if name not in ("librosa", "broad")]
    # The table's own sets are cached. The others run together, so that a file is decoded once.
    made = Settings.recorded(table.attrs) if extraction.cache else None
    cached, tables = made.sets if made else (), {}
    others = tuple(each for each in sets if each not in cached)
    for group in filter(None, [*((each,) for each in sets if each in cached), others]):
        settings = Settings(group)
        with collected_warnings():  # the first extraction gave them
            results = extraction.measure(_jobs(listing, False), settings)
        if len(rows := list(filter(_is_one_row, results))) == len(results):
            values = _frame(rows, settings.names)
            for each in group:
                tables[each.name] = values[settings.columns[each.name]].set_axis(each.names, axis=1)
    return {each.name: tables[each.name] for each in sets if each.name in tables}


def pitches_and_lengths(
    table: pd.DataFrame, extraction: Extraction, sounds: Mapping[str, Sound]
) -> pd.DataFrame:
    """`pitch` and `length`, row for row with `table`. A note that cannot be measured has NaN."""
    values, unknown = np.full((len(table), 2), np.nan, np.float32), {}
    if (listing := listing_of(table.reset_index(drop=True), sounds)) is not None:
        known = extraction.pitches or {}
        for row, job in zip(listing.rows.index, _jobs(listing, False), strict=True):
            if isinstance(job.sound, str) and job in known:
                values[row] = known[job]
            else:
                unknown[row] = job
    results = extraction.measure(list(unknown.values()), Settings((PITCH_AND_LENGTH,)))
    for row, result in zip(unknown, results, strict=True):
        if _is_one_row(result):
            values[row] = result.values[0]
    return pd.DataFrame(values, columns=PITCH_AND_LENGTH.names, dtype=np.float64)


def listing_of(table: pd.DataFrame, sounds: Mapping[str, Sound] | None = None) -> Listing | None:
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


def _jobs(listing: Listing, split_notes: bool) -> list[Job]:
    root, paths = str(listing.root.resolve()), listing.rows["path"].tolist()
    sounds = [listing.sounds.get(path) or on_disk(root, path) for path in paths]
    if spans := listing.spans:
        return [Job(sound, span=span) for sound, span in zip(sounds, spans, strict=True)]
    splits = [split_notes or is_run_of_notes(path) for path in paths]
    return list(map(Job, sounds, splits))


def _measure_set(
    jobs: list[Job], chosen: FeatureSet, keep_level: bool, extraction: Extraction
) -> tuple[FeatureSet, list[Extracted | Failure]]:
    """The results, and the set with its columns: for a function, those that it gave most often."""
    chosen = chosen.pinned()
    results = extraction.measure(jobs, Settings((chosen,), keep_level))
    if chosen.embedding:
        sizes = (x.values.shape[1] for x in results if isinstance(x, Extracted))
        return chosen.of_size(next(sizes, 0)), results
    given = Counter(tuple(x.names) for x in results if isinstance(x, Extracted) and x.names)
    if not given or not callable(chosen.function):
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

    return own_set(chosen.name, names, chosen.function).probed(), list(map(aligned, results))


def _without_stale(rows: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    """The listing's columns, less those that are measured anew."""
    own = [name for each in settings.sets if each.is_own for name in settings.columns[each.name]]
    if taken := [name for name in own if name in rows or name in ("start", "end")]:
        raise InputError(f"the table has a column {some(taken)} already; rename your feature")
    if stale := [name for name in settings.names if name in rows]:
        warn(f"the manifest's columns {some(stale)} give way to the features of those names")
    return rows.drop(columns=stale)


def _warn_of_files(results: list[tuple[str, Extracted]]) -> None:
    files = defaultdict[str, dict[str, None]](dict)
    for path, result in results:
        for message in result.warnings:
            files[message][path] = None
    for message, named in files.items():
        # Files without a pitch are ordinary, and many; damage is named in full.
        warn(f"{some(named, 3 if 'pitch' in message else _NAMED_PER_WARNING)}: {message}")
