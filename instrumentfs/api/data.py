"""From recordings to listings, features and curves."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..audio.condition import RATE
from ..audio.sound import Sound
from ..data.columns import default_target, find_column
from ..data.loading import (
    Data,
    Reading,
    load,
    open_data,
    report_labels,
)
from ..data.manifests import label_columns, write_manifest
from ..data.measuring import measure, report_copies
from ..data.paths import paths_and_sounds
from ..data.roles import Roles, in_large_classes
from ..data.tables import check_table_output, save_table
from ..errors import InputError, report_skipped, warn
from ..features.catalogue import DEFAULT_SET, FRAMES, Features, feature_set
from ..features.definitions import FRAME_COLUMNS
from ..features.inspection import inspect_sound
from ..features.spec import FeatureSpec
from ..report.result_sections import note_sections
from ..report.results import Result
from ..util.output import PathLike
from ..util.runner import Runner


def extract(
    data: Data,
    *,
    output: PathLike | None = None,
    features: Features | None = None,
    join: Any = None,
    layout: str | None = None,
    label_pattern: str | None = None,
    exclude: Sequence[str] = (),
    split_notes: bool = False,
    keep_level: bool = False,
    sr: int | None = None,
    strict: bool = False,
    target: str | None = None,
    min_class_size: int = 1,
    jobs: int | None = None,
    scheduler: str | None = None,
    cache: bool = True,
    verbose: bool | None = True,
) -> pd.DataFrame:
    """Measure every note of folders, a manifest, files or arrays.

    Parameters
    ----------
    data : path, array, list of them, or DataFrame
        Folders, audio files, manifests, or arrays of samples. A feature table is returned as it is.
    output : path, optional
        Write the table there too, as `write_table` does.
    features : str, function or list of them, optional
        What to extract from audio: a set such as "timbre44" or "broad" (see `list_features`), a
        pretrained model as "hf:NAME_OR_FOLDER", or a function of ``(y, sr)`` that returns a number
        or a dict of numbers.
    join : path, DataFrame or array, or a list or dict of them, optional
        More features: a table with a `path` column, or a matrix with a row for each of a table's.
    layout : str, optional
        What the levels of subfolders mean, such as ``"source/family/instrument"``.
    label_pattern : str, optional
        A regular expression whose named groups read labels from file names.
    exclude : list of str
        Globs of files or folders to leave out, such as ``"*_loop*"``.
    split_notes : bool
        Make a row, with `start` and `end` in seconds, of each note in a recording.
    keep_level : bool
        Keep the recorded level, instead of scaling each note to a peak of 1.
    sr : int, optional
        The sample rate of arrays that are given in place of paths.
    strict : bool
        Fail if any file is skipped.
    target, min_class_size
        As in `evaluate`. They serve only to leave out small classes.
    jobs : int, optional
        Processes. The default is one for each core.
    scheduler : str, optional
        The address of a Dask scheduler whose workers see the same files.
    cache : bool
        Read and write the cache.
    verbose : bool, optional
        Show progress on standard error. None shows only that of reading audio.

    Returns
    -------
    DataFrame
        `path`, the labels, then float32 features; by default those of "timbre44". `attrs` records
        how it was made. A file that cannot be used gives a `DataWarning`, and is in
        ``attrs["skipped"]``.

    Notes
    -----
    Each note is first mixed to mono, resampled to 44.1 kHz, trimmed, and scaled to a peak of 1.
    "timbre44" follows Deng, Simmermacher and Cranefield (2008); the manual's page on features has
    each formula.

    Examples
    --------
    >>> def crest(y, sr):
    ...     return {"crest": abs(y).max() / y.std()}
    >>> tone = np.sin(2 * np.pi * 440 * np.arange(44100) / 44100)
    >>> round(float(extract(tone, sr=44100, features=crest)["crest"][0]), 2)
    1.41
    """
    roles = Roles(target, min_class_size=min_class_size)
    reading = Reading(
        features, join, layout, label_pattern, exclude, split_notes, keep_level, sr, strict
    )
    loaded = load(data, reading, roles, need_labels=False, want_audio=True)
    if output is not None:
        check_table_output(output, loaded.inputs)
    with Runner(jobs, scheduler, cache, verbose) as runner:
        dataset = measure(loaded, reading.spec(), runner)
    if loaded.is_listing:
        report_copies(dataset)
    elif output is not None and join is None:
        warn("DATA is a table, not a manifest with a path column, so it was only converted")
    table = dataset.to_frame()
    if min_class_size > 1:
        labels = dataset.metadata.label_columns
        labels = list(table) if labels is None else labels
        target = find_column(table, target) if target else default_target(dataset.rows, labels)
        table = table[in_large_classes(table, target, min_class_size)].reset_index(drop=True)
    if isinstance(data, pd.DataFrame) and not loaded.is_listing:
        table.attrs = data.attrs | table.attrs  # which may hold notes of the user's own
    if output is not None:
        save_table(table, output, "features")
    return table


def frames(
    data: Data,
    *,
    output: PathLike | None = None,
    layout: str | None = None,
    label_pattern: str | None = None,
    exclude: Sequence[str] = (),
    split_notes: bool = False,
    keep_level: bool = False,
    sr: int | None = None,
    strict: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    verbose: bool | None = None,
) -> pd.DataFrame:
    """The curves behind the 44 features: a row for each frame, every 11.6 ms.

    Parameters
    ----------
    data : path, array, list of them, or DataFrame
        As in `extract`.
    output : path, optional
        Write `path`, the labels, `time` and the curves there.
    layout, label_pattern, exclude, split_notes, keep_level, sr, strict, jobs, scheduler, verbose
        As in `extract`.

    Returns
    -------
    DataFrame
        ZCR, RMS, Centroid, Bandwidth, Flux and MFCC1 to MFCC13, indexed by `time` in seconds from
        the start of the recording. The first frame has no Flux. Unless `data` is one file or array,
        `path` and the labels come first.

    Examples
    --------
    >>> tone = np.sin(2 * np.pi * 440 * np.arange(44100) / 44100)
    >>> round(float(frames(tone, sr=44100)["ZCR"].mean()), -1)
    880.0
    """
    reading = Reading(
        layout=layout,
        label_pattern=label_pattern,
        exclude=exclude,
        split_notes=split_notes,
        keep_level=keep_level,
        sr=sr,
        strict=strict,
    )
    listing = open_data(data, reading, Roles(), want_audio=True)
    if not listing.is_listing:
        raise InputError("frames come from audio, and DATA is a feature table")
    if output is not None:
        check_table_output(output, listing.inputs)
    with Runner(jobs, scheduler, verbose=verbose) as runner:
        spec = FeatureSpec((FRAMES,), keep_level)
        table = measure(report_labels(listing), spec, runner).to_frame()
    if output is not None:
        save_table(table, output, "frames")
    is_one = len(listing.rows) == 1 and not (listing.is_scanned or label_columns(listing))
    return (table[list(FRAME_COLUMNS)] if is_one else table).set_index("time")


def scan(
    folders: PathLike | Sequence[PathLike],
    *,
    output: PathLike | None = None,
    layout: str | None = None,
    label_pattern: str | None = None,
    exclude: Sequence[str] = (),
    strict: bool = False,
) -> pd.DataFrame:
    """List the audio in folders with the labels that their names give, and read none of it.

    Parameters
    ----------
    folders : path or list of paths
        Each is searched to any depth.
    output : path, optional
        Write the manifest there. One that you have edited is kept beside it.
    layout, label_pattern, exclude, strict
        As in `extract`.

    Returns
    -------
    DataFrame
        A manifest to edit, which every function takes as `data`.

    Examples
    --------
    >>> list(scan(demo_notes()))
    ['path', 'family', 'instrument']
    """
    if output is not None:
        check_table_output(output)
    for folder in paths_and_sounds(folders, None):
        if not Path(str(folder)).is_dir():
            raise InputError(f"{folder} is not a folder")
    reading = Reading(layout=layout, label_pattern=label_pattern, exclude=exclude)
    listing = report_labels(open_data(folders, reading, Roles()))
    report_skipped(listing.skipped, strict)
    if output is not None:
        write_manifest(listing, Path(output).expanduser())
    return listing.to_frame()


def inspect_note(path: Data, *, sr: int | None = None) -> Result:
    """One note's 44 `features`, beside its spectrogram, envelope and auditory nerve image.

    Parameters
    ----------
    path : path or array
        One note.
    sr : int, optional
        The array's sample rate.

    Returns
    -------
    Result
        `features` maps names to values, and `pitch_hz` is None if no pitch is clear. A notebook
        shows the pictures, and plays the note.

    Examples
    --------
    >>> tone = np.sin(2 * np.pi * 440 * np.arange(44100) / 44100)
    >>> round(inspect_note(tone, sr=44100)["pitch_hz"])
    440
    """
    if len(sounds := paths_and_sounds(path, sr)) != 1:
        raise InputError(f"inspect_note takes one note, not {len(sounds)}")
    name = Path(sounds[0]).name if isinstance(sounds[0], str) else "The note"
    return Result(inspect_sound(Sound(name, sounds[0])), note_sections)


def list_features(features: str = DEFAULT_SET) -> pd.DataFrame:
    """The `name`, `group`, `unit` and `meaning` of each feature of a set.

    Parameters
    ----------
    features : str
        "timbre44", "auditory44", "robust", "broad", "cnn", "mix", "librosa" or "hf:NAME_OR_FOLDER".
        A pretrained model is downloaded if need be, and run once.

    Returns
    -------
    DataFrame
        A row for each feature, in the order of the columns that `extract` gives.

    Examples
    --------
    >>> len(list_features("timbre44"))
    44
    """
    chosen = feature_set(features).pinned()
    if chosen.embedding:
        chosen = chosen.of_size(chosen.embed([np.zeros(RATE, np.float32)]).shape[1])
    table = pd.DataFrame(map(asdict, chosen.features))
    table.attrs = {"name": chosen.name, "version": chosen.version, "summary": chosen.summary}
    return table
