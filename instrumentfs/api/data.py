"""From recordings to listings, features and curves."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..audio.condition import RATE
from ..data.columns import default_target, find_column
from ..data.listing import Listing, write_manifest
from ..data.loader import Data, DataOptions, Loader, describe, open_data
from ..data.measuring import report_copies
from ..data.paths import paths_and_sounds
from ..data.problem import without_small_classes
from ..data.tables import check_table_output, save_table
from ..errors import InputError, report_skipped, warn
from ..features.catalogue import DEFAULT_SET, FRAMES, feature_set
from ..features.definitions import FRAME_COLUMNS
from ..features.spec import FeatureSpec
from ..util.options import with_options
from ..util.output import PathLike

if TYPE_CHECKING:
    from ..report.results import Result

# The options that say which column is what, and so mean nothing to `extract`.
ROLES = ("group", "split", "task", "ignore", "columns")


@with_options(DataOptions, without=ROLES, verbose=True)
def extract(data: Data, *, output: PathLike | None = None, **options: Any) -> pd.DataFrame:
    """Measure every note of folders, a manifest, files or arrays.

    Parameters
    ----------
    data : path, array, list of them, or DataFrame
        Folders, audio files, manifests, or arrays of samples. A feature table is returned as it is.
    output : path, optional
        Write the table there too, as `write_table` does.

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
    with Loader(**options) as loader:
        if output is not None:
            loader.protect(output, data, check_table_output)
        opened = loader.open(data, want_audio=True)
        table = loader.table(opened)
    if isinstance(opened, Listing):
        report_copies(table)
    elif output is not None and loader.options.join is None:
        warn("DATA is a table, not a manifest with a path column, so it was only converted")
    if (fewest := loader.options.min_class_size) > 1:
        target, labels = loader.options.target, table.attrs.get("label_columns", list(table))
        target = find_column(table, target) if target else default_target(table, labels)
        table = without_small_classes(table, target, fewest).reset_index(drop=True)
    if output is not None:
        save_table(table, output, "features")
    return table


@with_options(
    DataOptions, without=(*ROLES, "target", "min_class_size", "features", "cache", "join")
)
def frames(data: Data, *, output: PathLike | None = None, **options: Any) -> pd.DataFrame:
    """The curves behind the 44 features: a row for each frame, every 11.6 ms.

    Parameters
    ----------
    data : path, array, list of them, or DataFrame
        As in `extract`.
    output : path, optional
        Write `path`, the labels, `time` and the curves there.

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
    with Loader(**options) as loader:
        if output is not None:
            loader.protect(output, data, check_table_output)
        if not isinstance(opened := loader.open(data, want_audio=True), Listing):
            raise InputError("frames come from audio, and DATA is a feature table")
        table = loader.table(opened, FeatureSpec((FRAMES,), loader.options.keep_level))
    if output is not None:
        save_table(table, output, "frames")
    is_one = len(opened.rows) == 1 and not (opened.is_scanned or opened.label_columns)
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
    listing = open_data(
        folders, DataOptions(layout=layout, label_pattern=label_pattern, exclude=exclude)
    )
    assert isinstance(listing, Listing)
    describe(listing)
    report_skipped(listing.skipped, strict)
    if output is not None:
        write_manifest(listing, Path(output).expanduser())
    return listing.as_table()


def inspect_note(path: Data, *, sr: int | None = None) -> "Result":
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
    from ..audio.decode import decode, from_array
    from ..features.inspection import inspect_recording
    from ..report.result_sections import note_sections
    from ..report.results import Result

    if len(sounds := paths_and_sounds(path, sr)) != 1:
        raise InputError(f"inspect_note takes one note, not {len(sounds)}")
    recording = decode(sounds[0]) if isinstance(sounds[0], str) else from_array(*sounds[0])
    return Result(inspect_recording(recording), note_sections)


def list_features(features: str = DEFAULT_SET) -> pd.DataFrame:
    """The `name`, `group`, `unit` and `meaning` of each feature of a set.

    Parameters
    ----------
    features : {"timbre44", "auditory44", "robust", "broad", "librosa", "hf:NAME_OR_FOLDER"}
        The set's name. A pretrained model is downloaded if need be, and run once.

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
