"""The whole study, and its report."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..data.dataset import Dataset
from ..data.loading import (
    Data,
    Reading,
    load,
    paths_in,
)
from ..data.measuring import measure, with_copies
from ..data.roles import Roles, with_target
from ..data.tables import save_table
from ..errors import InputError, collected_warnings
from ..evaluation.models.registry import DEFAULT_CLASSIFIER, Classifier
from ..evaluation.recipes import MethodLike, Recipe, Selection, Size
from ..evaluation.selecting import check_selection
from ..evaluation.study.core import conduct_study
from ..evaluation.study.plan import StudySettings
from ..evaluation.validation import check_recipe
from ..features.catalogue import Features
from ..recognition.memory import warn_if_cnn_has_learnt
from ..report.reports import Study, draw_in_workers, report_folder
from ..util.invocation import invocation
from ..util.output import PathLike, check_output, is_same_file
from ..util.runner import Runner

_log = logging.getLogger(__name__)


def run_study(
    data: Data,
    *,
    full: bool = False,
    audio: bool = True,
    classifier: Classifier | Sequence[Classifier] = DEFAULT_CLASSIFIER,
    tune: bool = False,
    select: MethodLike = None,
    k: Size = None,
    discretize: str | None = None,
    folds: int = 10,
    seed: int = 0,
    output: PathLike | None = None,
    target: str | None = None,
    group: str | None = None,
    split: str | None = None,
    task: str | None = None,
    ignore: Sequence[str] = (),
    columns: Sequence[str] = (),
    min_class_size: int = 1,
    features: Features | None = None,
    join: Any = None,
    layout: str | None = None,
    label_pattern: str | None = None,
    exclude: Sequence[str] = (),
    split_notes: bool = False,
    keep_level: bool = False,
    sr: int | None = None,
    strict: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    cache: bool = True,
    verbose: bool | None = True,
) -> Study:
    """Rank the features, select a subset, and test classifiers or regressors, and feature sets.

    Parameters
    ----------
    data : DataFrame, path or list of paths
        As in `evaluate`.
    full : bool
        Add every selection method, and projections.
    audio : bool
        Put a clip beside each example of a mistake.
    classifier : str, estimator or list of them
        They join the study's own, and the first gives the headline figures.
    tune : bool
        Tune those classifiers, as in `evaluate`.
    select, k : optional
        The method and size of the selected subset, in place of 17 by forward search or,
        for a measured target, by JMI.
    discretize, folds, seed
        As in `evaluate`.
    output : path, optional
        A folder in which to write everything that `Study.save` does, and `features.csv`.
    target, group, split, task, ignore, columns, min_class_size
        As in `evaluate`.
    features, join, layout, label_pattern, exclude, split_notes, keep_level, sr, strict
        As in `extract`.
    jobs, scheduler, cache, verbose
        As in `extract`.

    Returns
    -------
    Study
        With the keys of `results.json`, among them `rankings`, `source_rankings`,
        `pitch_dependence` and `provenance`.

    Notes
    -----
    It repeats and extends J. D. Deng, C. Simmermacher and S. Cranefield, "A study on feature
    analysis for musical instrument classification", 2008.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> wine = load_wine(as_frame=True).frame
    >>> study = run_study(wine, select="jmi", k=3, folds=3, jobs=1, verbose=False)
    >>> study["rankings"]["ig"][0]["feature"]
    'flavanoids'
    """
    call = invocation(run_study, dict(locals()))
    classifiers = tuple(classifier) if isinstance(classifier, list | tuple) else (classifier,)
    for each in classifiers or [None]:
        check_recipe(Recipe(each, tune=tune))
    check_selection(Selection("sfs" if select is None else select, k))
    settings = StudySettings(
        folds, seed, full, audio, discretize, classifiers, tune, select, k, call
    )
    roles = Roles(target, group, split, task, ignore, columns, min_class_size)
    reading = Reading(
        features, join, layout, label_pattern, exclude, split_notes, keep_level, sr, strict
    )
    dataset = load(data, reading, roles)
    dataset.require_one_label("the study")
    folder = None if output is None else report_folder(output, dataset.given_paths, Study)
    table_file = folder and _table_file(folder, data, dataset)
    with Runner(jobs, scheduler, cache, verbose) as runner:
        dataset = measure(dataset, reading.spec(), runner)
        with collected_warnings(repeat=True) as earlier:
            dataset = with_copies(with_target(dataset, roles), runner)
            warn_if_cnn_has_learnt(dataset, runner)
        study = Study(conduct_study(dataset, settings, runner, earlier))
        if folder:
            _log.info("Drawing the report.")
            draw_in_workers(study, runner)
    if folder:
        study.save(folder, inputs=dataset.given_paths)
    if table_file:
        save_table(dataset.to_frame(), table_file, "a study's features")
    return study


def _table_file(folder: Path, source: Data, data: Dataset) -> Path | None:
    """Where the study's table goes, unless that very file is the table."""
    file = folder / "features.csv"
    if not any(is_same_file(file, path) for path in paths_in(source)):
        check_output(file, data.given_paths)
        return file
    if data.is_listing or data.skipped:
        raise InputError(f"{file} is the manifest; name another folder with -o")
    return None
