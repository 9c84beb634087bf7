"""Build the feature table of a listing, and go back from a table to its audio."""

import os
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from ..datasets.columns import note_names
from ..datasets.known_names import is_run_of_notes
from ..datasets.listing import Listing
from ..datasets.paths import Sound, on_disk
from ..errors import InputError, collected_warnings, name_skipped, warn
from ..features.catalogue import (
    FEATURE_SETS,
    FRAMES,
    PITCH_AND_LENGTH,
    FeatureSet,
    Settings,
    own_set,
)
from ..wording import count, some
from .batch import Extraction
from .jobs import Job, Measured

_NAMED_PER_WARNING = 20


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
    errors = [next((each.error for each in results if each.error), "") for results in by_job]
    skipped = listing.skipped + [
        {"path": path, "reason": error} for path, error in zip(paths, errors, strict=True) if error
    ]
    if not (used := [n for n, error in enumerate(errors) if not error]):
        raise InputError(f"no file could be used: {name_skipped(skipped)}")
    _warn_of_files([(paths[n], each) for n in used for each in by_job[n]])

    first = [by_job[n][0] for n in used]
    table = listing.rows.iloc[np.repeat(used, [len(each.spans) for each in first])]
    table = _without_stale(table.reset_index(drop=True), settings)
    if any(job.split for job in jobs):
        table[["start", "end"]] = [span for each in first for span in each.spans]
    labels = list(table.columns[1:])
    for part, columns in enumerate(settings.columns.values()):
        table = pd.concat([table, _frame([by_job[n][part] for n in used], columns)], axis=1)
    table.attrs = {"root": str(listing.root.resolve()), "labels": listing.how, "skipped": skipped}
    if FRAMES not in settings.sets:
        table.attrs |= settings.record() | {"split_notes": split_notes, "label_columns": labels}
        names, groups = note_names(table), extraction.copy_groups(_signatures(first))
        table.attrs["copies"] = [[names[n] for n in group] for group in groups]
    return table


def measure_sets(
    jobs: list[Job], settings: Settings, extraction: Extraction
) -> tuple[Settings, list[tuple[Measured, ...]]]:
    """The settings with every function's columns known, and each job's result under each set."""
    parts = [_measure_set(jobs, each, settings.keep_level, extraction) for each in settings.sets]
    sets, results = zip(*parts, strict=True)
    return replace(settings, sets=sets), list(zip(*results, strict=True))


def warn_of_copies(table: pd.DataFrame) -> None:
    if copies := [" = ".join(same[:4]) for same in table.attrs.get("copies", [])]:
        warn(f"{count(len(copies), 'set')} of identical sounds (duplicates): {some(copies)}")


def signatures_of(table: pd.DataFrame, extraction: Extraction) -> dict[str, bytes]:
    """The signature of each of a table's notes whose audio is at hand, by `note_names`."""
    if (listing := listing_of(table)) is None:
        return {}
    # Under the table's own first set the cache already holds them.
    made = Settings.recorded(table.attrs) if extraction.cache else None
    settings = Settings(())
    if made and not made.sets[0].is_own:
        settings = replace(made, sets=made.sets[:1])
    results = extraction.measure(_jobs(listing, False), settings)
    pairs = zip(note_names(listing.rows), results, strict=True)
    return {name: result.signatures for name, result in pairs if len(result.spans) == 1}


def under_every_set(table: pd.DataFrame, extraction: Extraction) -> dict[str, pd.DataFrame]:
    """Our own sets' features, row for row with `table`; nothing if its audio is not all at hand."""
    listing = listing_of(table)
    if listing is None or len(listing.rows) < len(table):
        return {}
    sets = [each for name, each in FEATURE_SETS.items() if name not in ("librosa", "broad")]
    # The table's own are in the cache. The others go together, so that a file is decoded once.
    made = Settings.recorded(table.attrs) if extraction.cache else None
    cached, tables = made.sets if made else (), {}
    others = tuple(each for each in sets if each not in cached)
    for group in filter(None, [*((each,) for each in sets if each in cached), others]):
        settings = Settings(group)
        with collected_warnings():  # the first extraction gave them
            results = extraction.measure(_jobs(listing, False), settings)
        if all(len(result.spans) == 1 for result in results):
            values = _frame(results, settings.names)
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
        if len(result.spans) == 1:
            values[row] = np.frombuffer(result.values, "<f4")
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


def _frame(results: list[Measured], columns: list[str]) -> pd.DataFrame:
    values = np.frombuffer(bytearray().join([result.values for result in results]), "<f4")
    return pd.DataFrame(values.reshape(-1, len(columns)), columns=columns, copy=False)


def _jobs(listing: Listing, split_notes: bool) -> list[Job]:
    root, paths = str(listing.root.resolve()), listing.rows["path"].tolist()
    sounds = [listing.sounds.get(path) or on_disk(root, path) for path in paths]
    if spans := listing.spans:
        return [Job(sound, span=span) for sound, span in zip(sounds, spans, strict=True)]
    splits = [split_notes or is_run_of_notes(path) for path in paths]
    return list(map(Job, sounds, splits))


def _measure_set(
    jobs: list[Job], chosen: FeatureSet, keep_level: bool, extraction: Extraction
) -> tuple[FeatureSet, list[Measured]]:
    """The results, and the set with its columns: for a function, those that it gave most often."""
    results = extraction.measure(jobs, Settings((chosen,), keep_level))
    given = Counter(result.names for result in results if result.names)
    if not given or not callable(chosen.function):
        return chosen, results
    names = given.most_common(1)[0][0]

    def aligned(result: Measured) -> Measured:
        if result.error or result.names == names:
            return result
        if set(result.names) != set(names):
            return Measured.failure(
                f"{chosen.name} gave {count(len(result.names), 'column')} ({some(result.names, 3)})"
                f", but {len(names)} ({some(names, 3)}) for other files"
            )
        values = np.frombuffer(result.values, "<f4").reshape(-1, len(names))
        order = pd.Index(result.names).get_indexer(names)
        return result._replace(values=values[:, order].tobytes())

    return own_set(chosen.name, names, chosen.function), list(map(aligned, results))


def _without_stale(rows: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    """The listing's columns, less those that are measured anew."""
    own = [name for each in settings.sets if each.is_own for name in settings.columns[each.name]]
    if taken := [name for name in own if name in rows or name in ("start", "end")]:
        raise InputError(f"the table has a column {some(taken)} already; rename your feature")
    if stale := [name for name in settings.names if name in rows]:
        warn(f"the manifest's columns {some(stale)} give way to the features of those names")
    return rows.drop(columns=stale)


def _signatures(results: list[Measured]) -> list[bytes]:
    signatures = []
    for result in results:
        size = len(result.signatures) // len(result.spans)
        signatures += [
            result.signatures[n : n + size] for n in range(0, len(result.signatures), size)
        ]
    return signatures


def _warn_of_files(results: list[tuple[str, Measured]]) -> None:
    files = defaultdict[str, dict[str, None]](dict)
    for path, result in results:
        for message in result.warnings:
            files[message][path] = None
    for message, named in files.items():
        # Files without a pitch are ordinary, and many; damage is named in full.
        warn(f"{some(named, 3 if 'pitch' in message else _NAMED_PER_WARNING)}: {message}")
