"""Cross-validated figures: one model, feature sets, selection methods or the whole study."""

import inspect
import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from ..data.columns import listed
from ..data.listing import Listing
from ..data.loader import Data, DataOptions, Loader, paths_in
from ..data.problem import Problem
from ..data.tables import check_table_output, save_table
from ..errors import InputError, collected_warnings, warn
from ..evaluation import curves
from ..evaluation.checks import checked_split
from ..evaluation.experiments import compare_sets, evaluate_recipe, prediction_table, selection_in
from ..evaluation.models.registry import DEFAULT_CLASSIFIER, Classifier
from ..evaluation.recipes import MethodLike, Recipe, Selection, Size
from ..evaluation.selecting import check_selection, named_methods, optional_selection
from ..evaluation.validation import Validator, check_recipe
from ..features.catalogue import DEFAULT_SET, chosen_sets, is_set_name
from ..features.embeddings.naming import split_names
from ..report.files import draw_study
from ..report.result_sections import (
    comparison_sections,
    curves_section,
    evaluation_sections,
    plane_section,
)
from ..report.results import (
    COMPARISON,
    STUDY,
    STUDY_FILES,
    Evaluation,
    Result,
    Study,
    check_holds_no_other_report,
    save_comparison,
)
from ..selection.parameters import MethodOptions
from ..util.invocation import invocation, spelt
from ..util.options import take_options, with_options
from ..util.output import PathLike, check_output, is_same_file, protect_inputs

_log = logging.getLogger(__name__)


@with_options(MethodOptions, DataOptions)
def evaluate(
    data: Data,
    classifier: Classifier = DEFAULT_CLASSIFIER,
    *,
    tune: bool = False,
    select: MethodLike = None,
    k: Size = None,
    search_classifier: Classifier = "knn",
    test: Data = None,
    model: Any = None,
    folds: int = 10,
    seed: int = 0,
    output: PathLike | None = None,
    **options: Any,
) -> Evaluation:
    """Test a classifier or regressor, with every step fitted on the training rows only.

    Parameters
    ----------
    data : DataFrame, path or list of paths
        A feature table. Folders and manifests are first given to `extract`.
    classifier : str or estimator
        A name such as "knn" or "svm:C=10,gamma=0.1", or any scikit-learn estimator, which is cloned
        in each fold. It gets standardised features, unless it is a pipeline.
    tune : bool
        Choose a named classifier's parameters by inner folds, which keep groups whole.
    select, k : optional
        A method, and how many features it picks, as in `select`.
    search_classifier : str or estimator
        What a subset search scores with.
    test : DataFrame or path, optional
        Another set to test on, in place of folds.
    model : Model, path or "bundled", optional
        A trained model to test on those rows of `data` that it has not learnt, in place of folds.
    folds, seed : int
        The number of folds, and the seed of every random choice.
    output : path, optional
        Write each row's prediction there.

    Returns
    -------
    Evaluation
        With the keys `accuracy`, `balanced_accuracy`, `per_class`, `n`, `interval` and `confusion`;
        for a measured target, `r2`, `mae`, `rmse` and `n`. With a `model` and an `instruments`
        column such as ``violin;cello``: `precision`, `recall`, `f1`, `per_instrument` and `family`.

    Notes
    -----
    If the data names its sources, they are left out in turn; if it gives a split, that is used.
    `validation` says which, and `untested` names any class that had too few sources or recordings
    to be tested. Scores are pooled over the test folds. Balanced accuracy is the mean of the
    classes' own accuracies. For an accuracy p on n rows, `interval` is Wilson's (1927), with
    z = 1.96::

        (p + z^2 / 2n +- z * sqrt(p (1 - p) / n + z^2 / 4n^2)) / (1 + z^2 / n)

    Where rows share a source or a recording, it widens to a cluster-robust t interval.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from sklearn.linear_model import LogisticRegression
    >>> evaluate(load_wine(as_frame=True).frame, LogisticRegression(), jobs=1)["accuracy"] > 0.95
    True
    """
    if sum(each is not None for each in (test, options.get("split") or None, model)) > 1:
        raise InputError("give only one of --test, --split and --model")
    selection = optional_selection(
        Selection(select, k, search_classifier, **take_options(MethodOptions, options))
    )
    recipe = Recipe(classifier, selection=selection, tune=tune, confidence=True)
    if model is not None and recipe != Recipe(DEFAULT_CLASSIFIER, confidence=True):
        raise InputError(
            "a saved model is trained already, so it takes no --classifier, --tune or --select"
        )
    check_recipe(recipe)
    with Loader(**options) as loader:
        if output is not None:
            loader.protect(
                output, [*paths_in(data), *paths_in(test), *paths_in(model)], check_table_output
            )
        if model is not None:
            from ..recognition.scoring import evaluate_model

            scores, predictions = evaluate_model(model, data, loader)
        else:
            validator = _validator(
                loader,
                loader.problem(data) if test is None else loader.problem_with_test(data, test),
                folds,
                seed,
            )
            scores = evaluate_recipe(validator, recipe)
            predictions = prediction_table(validator, recipe)
    if output is not None:
        save_table(predictions, output, "tested rows")
    result = Evaluation(scores, evaluation_sections)
    result.predictions = predictions
    return result


@with_options(DataOptions)
def compare(
    data: Data,
    sets: Mapping[str, Any] | Sequence[Any],
    classifier: Classifier = DEFAULT_CLASSIFIER,
    *,
    tune: bool = False,
    folds: int = 10,
    seed: int = 0,
    output: PathLike | None = None,
    **options: Any,
) -> Result:
    """Test feature sets on the same folds, with a paired test of each against the first.

    Parameters
    ----------
    data : DataFrame, path or list of paths
        As in `evaluate`.
    sets : dict or list
        Maps names to lists of members; a plain list of members serves too. A member is a column,
        a wildcard such as ``emb*``, a group (`mfcc`, `mpeg7`, `perception`), a set (`timbre44`,
        ``hf:NAME``, one that is joined), a function of ``(y, sr)``, or `all`. From audio, the sets
        and functions that are named are extracted. A member such as ``jmi:10`` selects so many
        features inside each fold, from the set's other members or else from all.
    classifier, tune, folds, seed
        As in `evaluate`.
    output : path, optional
        A folder in which to write `report.html`, `results.json`, `tables/` and `figures/`.

    Returns
    -------
    Result
        `sets` holds each set's scores, and `paired_tests` each difference from the first, with
        its `p_value` and, by Holm's correction for the number of tests, `p_adjusted`.

    Notes
    -----
    The test is the corrected resampled t-test of Nadeau and Bengio (2003). If the k folds'
    differences have the mean d and the variance s^2, then with k - 1 degrees of freedom::

        t = d / sqrt((1 / k + 1 / (k - 1)) * s^2)

    The divisor is never less than the standard error that independent rows would give.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> result = compare(load_wine(as_frame=True).frame, ["all", "ash"], "knn", jobs=1)
    >>> result["paired_tests"][0]["p_value"] < 0.01
    True
    """
    check_recipe(Recipe(classifier, tune=tune))
    members, wanted, names_a_set = _members(sets, options.get("features"))
    with Loader(**options) as loader:
        folder = (
            None
            if output is None
            else _report_folder(output, [*paths_in(data), *loader.joined_files], COMPARISON)
        )
        loader.default = wanted
        if options.get("features") is not None:
            loader.asked = loader.settings_of(wanted)
        named = [
            x for each in members.values() for text in each for x in (text, *split_names(text))
        ]
        problem = loader.problem(data, named, want_audio=names_a_set)
        validator = _validator(loader, problem, folds, seed)
        result = Result(compare_sets(validator, members, classifier, tune), comparison_sections)
    if folder:
        save_comparison(result, folder)
    return result


@with_options(DataOptions)
def compare_methods(
    data: Data,
    methods: Sequence[MethodLike] | Mapping[str, MethodLike],
    classifier: Classifier = "knn",
    *,
    max_features: int = 20,
    discretize: str | None = None,
    folds: int = 10,
    seed: int = 0,
    **options: Any,
) -> Result:
    """Each selection method's accuracy against the number of features, and its stability.

    Parameters
    ----------
    data : DataFrame, path or list of paths
        As in `evaluate`.
    methods : list or dict
        Names, criteria or scikit-learn selectors, as in `select`. A dict gives them your names.
    classifier, discretize, folds, seed
        As in `evaluate`.
    max_features : int
        Where the curves end.

    Returns
    -------
    Result
        `methods` holds each one's `sizes` and `accuracy`, which for a measured target is R squared.

    Notes
    -----
    Stability is the index of Nogueira, Sechidis and Brown (2018). With v a feature's sample
    variance of being picked or not across the folds, and q the mean share of features picked::

        stability = 1 - mean(v) / (q * (1 - q))

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> def mine(relevance, redundancy, conditional):
    ...     return relevance - redundancy.max(axis=1)
    >>> wine = load_wine(as_frame=True).frame
    >>> list(compare_methods(wine, ["jmi", mine], max_features=3, jobs=1)["methods"])
    ['jmi', 'mine']
    """
    check_recipe(Recipe(classifier))
    if not (named := named_methods(methods)):
        raise InputError("give at least one method to compare")
    for method in named.values():
        check_selection(Selection(method))
    with Loader(**options) as loader:
        found = curves.accuracy_curves(
            _validator(loader, loader.problem(data), folds, seed),
            named,
            max_features=max_features,
            classifier=classifier,
            discretize=discretize,
        )
    return Result(found, lambda found: [curves_section(found)])


@with_options(DataOptions)
def beta_gamma_plane(
    data: Data,
    k: int = 10,
    classifier: Classifier = "knn",
    *,
    folds: int = 10,
    seed: int = 0,
    **options: Any,
) -> Result:
    """The accuracy of `k` features picked by Brown's criterion, for beta and gamma from 0 to 1.

    Parameters
    ----------
    data : DataFrame, path or list of paths
        As in `evaluate`.
    k : int
        How many features each weighting picks.
    classifier, folds, seed
        As in `evaluate`.

    Returns
    -------
    Result
        ``accuracy[i][j]`` is at gamma ``weights[i]`` and beta ``weights[j]``. `named` holds the
        places and accuracies of MIM, MIFS, CIFE, mRMR and JMI.

    Notes
    -----
    With Y the class and s the features already picked, the next pick is the X that maximises::

        I(X;Y) - beta * sum I(X;s) + gamma * sum I(X;s|Y)

    The source is G. Brown, "A new perspective for information theoretic feature selection", 2009.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> plane = beta_gamma_plane(load_iris(as_frame=True).frame, k=2, folds=2, jobs=1)
    >>> plane["accuracy"][0][0] == plane["named"]["mim"]["accuracy"]
    True
    """
    check_recipe(Recipe(classifier))
    with Loader(**options) as loader:
        validator = _validator(loader, loader.problem(data), folds, seed)
        validator.problem.needing_classes("the plane")
        found = curves.beta_gamma_plane(validator, n_features=k, classifier=classifier)
    return Result(found, lambda found: [plane_section(found)])


@with_options(DataOptions, verbose=True)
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
    **options: Any,
) -> Study:
    """Rank the features, select a subset, and test classifiers and feature sets.

    Parameters
    ----------
    data : DataFrame, path or list of paths
        As in `evaluate`.
    full : bool
        Add every selection method, and projections.
    audio : bool
        Put a clip beside each of the worst mistakes.
    classifier : str, estimator or list of them
        They join the study's own, and the first gives the headline figures.
    tune : bool
        Tune those classifiers, as in `evaluate`.
    select, k : optional
        The method and size of the selected subset, in place of 17 by forward search.
    discretize, folds, seed
        As in `evaluate`.
    output : path, optional
        A folder in which to write everything that `Study.save` does, and `features.csv`.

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
    given = dict(locals())
    from ..evaluation.study.core import conduct_study
    from ..evaluation.study.plan import StudySettings

    classifiers = tuple(classifier) if isinstance(classifier, list | tuple) else (classifier,)
    for each in classifiers or [None]:
        check_recipe(Recipe(each, tune=tune))
    check_selection(Selection("sfs" if select is None else select, k))
    with Loader(**options) as loader:
        inputs = [*paths_in(data), *loader.joined_files]
        folder = None if output is None else _report_folder(output, inputs, STUDY)
        table = loader.table(opened := loader.open(data, need_labels=True))
        features = folder and _features_file(folder, data, table)
        if features:
            protect_inputs(features, loader.joined_files)
        with collected_warnings() as earlier:
            problem = loader.with_copies(loader.problem_of(table)).needing_classes("the study")
        for message in earlier:
            warn(message)
        settings = StudySettings(
            folds,
            seed,
            full,
            audio,
            discretize,
            classifiers,
            tune,
            select,
            k,
            _study_call(given),
            opened.sounds if isinstance(opened, Listing) else {},
        )
        study = Study(conduct_study(problem, settings, loader.runner, earlier))
        if folder:
            _log.info("Drawing the report.")
            draw_study(study._data, study._sections, loader.runner.workers)
    if folder:
        study.save(folder, inputs=tuple(inputs))
    if features:
        save_table(problem.table, features, "a study's features")
    return study


def _study_call(given: dict[str, Any]) -> str:
    """The call, without the arguments that were left at their defaults."""
    given |= given.pop("options")
    defaults = {name: p.default for name, p in inspect.signature(run_study).parameters.items()}
    data = given.pop("data")
    changed = {name: x for name, x in given.items() if spelt(x) != spelt(defaults[name])}
    return invocation("run_study", data, changed)


def _validator(loader: Loader, problem: Problem, folds: int, seed: int) -> Validator:
    problem = loader.with_copies(problem)
    found = checked_split(problem, folds, seed)
    return Validator(problem, found, loader.runner, seed)


def _members(sets: Any, features: Any) -> tuple[dict[str, list[str]], list[Any], bool]:
    """Each set's members by name, what to extract for them, and whether any is a whole set."""
    given = sets.items() if isinstance(sets, Mapping) else [(None, [each]) for each in listed(sets)]
    groups = [(name, listed(members)) for name, members in given]
    parts = [
        part
        for _, members in groups
        for each in members
        for part in (split_names(each) if isinstance(each, str) else [each])
        if not (isinstance(part, str) and selection_in(part))
    ]
    whole = [part for part in parts if callable(part) or is_set_name(str(part))]
    base = (
        [DEFAULT_SET] * (len(whole) < len(parts) or not parts)
        if features is None
        else listed(features)
    )
    wanted = [*base, *whole]
    names = {id(each.own_function): each.name for each in chosen_sets(wanted) if each.is_own}
    spelt = [
        (name, [names.get(id(each), str(each)) for each in members]) for name, members in groups
    ]
    by_name = {members[0] if name is None else name: members for name, members in spelt}
    return by_name, wanted, bool(whole)


def _report_folder(output: PathLike, data: Data, kind: str) -> Path:
    folder = Path(output).expanduser()
    try:
        for name in (*STUDY_FILES, "tables/data.csv", "figures/confusion.png"):
            check_output(folder / name, paths_in(data))
        for file in [*folder.glob("tables/*.csv"), *folder.glob("figures/*.p[dn][fg]")]:
            check_output(file)  # it may be open in a spreadsheet or a viewer
    except InputError as error:
        raise InputError(
            f"cannot write a report in {folder} ({error}); name another with -o"
        ) from error
    check_holds_no_other_report(folder, kind)
    return folder


def _features_file(folder: Path, data: Data, table: pd.DataFrame) -> Path | None:
    """Where the study's table goes, unless that very file is the table."""
    file = folder / "features.csv"
    if not any(is_same_file(file, path) for path in paths_in(data)):
        check_output(file)
        return file
    if "skipped" in table.attrs:  # it has just been extracted
        raise InputError(f"{file} is the manifest; name another folder with -o")
    return None
