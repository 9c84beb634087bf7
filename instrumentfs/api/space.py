"""Timbre spaces, from the sounds alone or from listeners' ratings."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd

from ..data.dataset import Dataset
from ..data.loading import Data, Reading, paths_in
from ..data.measuring import measure_sets
from ..data.ratings import Ratings, read_ratings
from ..data.ratings.cells import short_names
from ..errors import InputError, collected_warnings, warn
from ..evaluation.record import record
from ..evaluation.space.core import check_size, timbre_space
from ..evaluation.space.distances import classic_descriptors, standardised
from ..features.catalogue import ATTACK, RECOGNITION_SET, Features, feature_set
from ..features.failures import keep_usable
from ..library.collection import Library, list_sounds
from ..recognition.model import as_model
from ..report.reports import Space, report_folder
from ..util.invocation import invocation
from ..util.output import PathLike
from ..util.runner import Runner
from ..util.wording import abridged


def space(
    sounds: Data,
    ratings: Any = None,
    *,
    similarities: bool = False,
    dimensions: int | None = None,
    metric: bool = True,
    features: Features | None = None,
    output: PathLike | None = None,
    audio: bool = True,
    seed: int = 0,
    exclude: Sequence[str] = (),
    sr: int | None = None,
    strict: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    cache: bool = True,
    verbose: bool | None = None,
) -> Space:
    """Map sounds by how unlike they are, and find the features that explain the map.

    Parameters
    ----------
    sounds : path, DataFrame, or list of paths or arrays
        From 3 to 1,000 sounds: a folder, files or a manifest. Files are put in sorted order.
    ratings : path, DataFrame or array, optional
        Listeners' dissimilarities, as a full or triangular matrix, or as a table of pairs. Without
        them, the space is that of the predicted distances.
    similarities : bool
        The ratings are high where two sounds are alike.
    dimensions : int, optional
        The number of axes, from 1 to 10. The default is 3.
    metric : bool
        Without it, the scaling uses only the order of the dissimilarities.
    features : str, function or list of them, optional
        The set that gives the distances, and is tried on the axes. By default the distances come
        from several views of the sounds, and `timbre44` is tried.
    output : path, optional
        A folder in which to write the page and the files for a paper, as `Study.save` does.
    audio : bool
        Put a clip of each sound in the page.
    seed : int
        Seeds the permutation tests and the fit. The space does not depend on it.
    exclude, sr, strict, jobs, scheduler, cache, verbose
        As in `extract`.

    Returns
    -------
    Space
        `sounds` has the paths, in the order of `distances` and `coordinates`. `stress` is Kruskal's
        stress-1. `axes` has a list of `feature`, `r` and `p_adjusted` for each axis, best first.
        With ratings, `fit` has Spearman's rho of the `plain` distance, and of a `fitted` one with
        both sounds of each pair left out.

    Examples
    --------
    >>> result = space(demo_notes() / "brass/tuba", dimensions=2, jobs=1, verbose=False)
    >>> np.shape(result["distances"]), np.shape(result["coordinates"])
    ((8, 8), (8, 2))
    """
    command = invocation(space, dict(locals()))
    if similarities and ratings is None:
        raise InputError("--similarities says how to read --ratings, so give those too")
    reading = Reading(features, exclude=exclude, sr=sr, strict=strict)
    listed = list_sounds(sounds, reading)
    data = listed if listed.arrays else listed.take(_sorted_order(listed))
    check_size(len(data.rows), dimensions)
    inputs = [*data.given_paths, *paths_in(ratings)]
    folder = None if output is None else report_folder(output, inputs, Space)
    paths = data.rows["path"].tolist()
    with Runner(jobs, scheduler, cache, verbose) as runner:
        with collected_warnings(repeat=True) as raised:
            rated = (
                None if ratings is None else _read(ratings, sounds, reading, paths, similarities)
            )
            if rated and rated.is_by_position and not data.arrays:
                _warn_of_other_orders(paths, listed.rows["path"].tolist())
            data, views = _measured(data, reading, runner)
            kept = pd.Index(paths).get_indexer(data.rows["path"])
            rated, size = rated and rated.only(kept), check_size(len(kept), dimensions)
            found = timbre_space(views, data.features, rated, size, metric, seed)
        settings = {
            "distance": "features" if reading.asked else "views",
            "dimensions": size,
            "metric": bool(metric),
            "similarities": bool(similarities),
            "seed": seed,
        }
        data = data if rated is None else replace(data, labels=rated.mean)  # for the checksum
        found |= record(data, command, settings, raised)
        result = Space(
            _names(data) | {"rows": (kept + 1).tolist()} | found, data.sounds if audio else ()
        )
        if folder:
            result._encode_clips(runner)
    if folder:
        result.save(folder, inputs=inputs)
    return result


def _sorted_order(data: Dataset) -> list[int]:
    """By path, as Python and MATLAB sort names."""
    keys = [PurePath(path).parts for path in data.rows["path"]]
    return sorted(range(len(keys)), key=keys.__getitem__)


def _read(
    ratings: Any, sounds: Data, reading: Reading, paths: list[str], similarities: bool
) -> Ratings:
    """The ratings of the `paths`. They may hold those of the excluded sounds too."""
    if reading.exclude:
        whole = list_sounds(sounds, replace(reading, exclude=()))
        every = whole.rows["path"].iloc[_sorted_order(whole)]
        with suppress(InputError):
            kept = pd.Index(every).get_indexer(paths)
            return read_ratings(ratings, list(every), similarities).only(kept)
    return read_ratings(ratings, paths, similarities)


def _warn_of_other_orders(paths: list[str], given: list[str]) -> None:
    """A file manager sorts names in another way, and so may the user have."""

    def as_a_person_would(path: str) -> list[str]:
        return [x.zfill(20) if x.isdigit() else x.casefold() for x in re.split(r"(\d+)", path)]

    by_name = sorted(paths, key=lambda path: PurePath(path).name)
    if not paths == given == by_name == sorted(paths, key=as_a_person_would):
        warn(
            "the ratings have no names, and these files can be sorted in more than one way. The "
            f"rows were taken to be {abridged(short_names(paths), 12)}; if they are not, name them"
        )


def _measured(data: Dataset, reading: Reading, runner: Runner) -> tuple[Dataset, list[np.ndarray]]:
    """The usable sounds, with the features to try on the axes; and the views for distances."""
    asked, listed = reading.spec(), data.sounds
    more = (ATTACK,) if reading.asked else (ATTACK, feature_set(RECOGNITION_SET))
    spec, results = measure_sets(listed, replace(asked, sets=(*asked.sets, *more)), runner)
    usable, skipped = keep_usable(listed, results, data.skipped, data.strict)
    table = pd.DataFrame([each.values[0] for each in usable.values()], columns=spec.names)
    own = replace(spec, sets=spec.sets[: len(asked.sets)])
    data = replace(data.take(list(usable)), skipped=[]).with_metadata(spec=own)
    if reading.asked:
        views = [standardised(table[own.names].to_numpy())]
    else:
        with collected_warnings():  # measuring gave them
            similar = Library(replace(data, strict=True), as_model(None), runner).vectors
        broad = standardised(table[spec.columns[RECOGNITION_SET]].to_numpy())
        views = [broad, similar, classic_descriptors(table)]
    tried = table[[*own.names, *spec.columns[ATTACK.name]]]
    return replace(data, features=tried, skipped=skipped), views


def _names(data: Dataset) -> dict[str, Any]:
    paths = data.rows["path"].tolist()
    return {
        "sounds": paths,
        "names": short_names(paths),
        "features": data.features.astype(np.float64).to_dict("list"),
        "skipped": data.skipped,
    }
