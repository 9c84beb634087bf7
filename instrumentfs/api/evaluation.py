"""Cross-validated figures: one model, feature sets, or selection methods."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from ..data.dataset import Dataset
from ..data.holdout import load_pair, with_test_set
from ..data.loading import (
    Data,
    Reading,
    load,
    load_for_model,
    paths_in,
    refuse_other_features,
)
from ..data.measuring import measure, with_copies
from ..data.roles import Roles, with_target
from ..data.tables import check_table_output, save_table
from ..errors import InputError, collected_warnings
from ..evaluation import curves
from ..evaluation.checks import checked_split
from ..evaluation.comparison import compare_sets, parse_sets
from ..evaluation.experiments import evaluate_recipe, prediction_table
from ..evaluation.models.registry import DEFAULT_CLASSIFIER, Classifier
from ..evaluation.multi_label import LabelValidator
from ..evaluation.recipes import MethodLike, Recipe, Selection, Size
from ..evaluation.record import record_of_test
from ..evaluation.selecting import check_selection, named_methods, optional_selection
from ..evaluation.validation import Validator, check_recipe
from ..features.catalogue import CLIP_SET, Features
from ..recognition.labels.model import LabelModel
from ..recognition.memory import warn_if_cnn_has_learnt
from ..recognition.model import Model, as_any_model
from ..recognition.prediction import can_mix
from ..recognition.scoring import evaluate_model
from ..recognition.set_scoring import (
    Scored,
    evaluate_sets,
    evaluate_timeline,
    is_timeline,
    with_sets,
)
from ..report.reports import Comparison, report_folder
from ..report.result_sections import curves_section, evaluation_sections, plane_section
from ..report.results import Evaluation, Result
from ..util.invocation import invocation
from ..util.output import PathLike
from ..util.runner import Runner
from ..util.wording import MULTI_LABEL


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
    timeline: bool = False,
    folds: int = 10,
    seed: int = 0,
    output: PathLike | None = None,
    keep: Sequence[Any] = (),
    discretize: str | None = None,
    objective: str = "cv",
    beta: Any = None,
    gamma: Any = None,
    across_groups: bool = False,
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
    verbose: bool | None = None,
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
    timeline : bool
        Score the model's timelines second by second, against rows with a `start` and an `end`. That
        is the default if the rows of a file overlap, unless a `task` is given.
    folds, seed : int
        The number of folds, and the seed of every random choice.
    output : path, optional
        Write each row's prediction there.
    keep, discretize, objective, beta, gamma, across_groups
        As in `select`.
    target : str, optional
        The column to predict. The default is `family`, else a label column, else the last. A
        wildcard names a column of 0 and 1 for each of several labels.
    group : str, optional
        A column whose values are never on both sides of a split. The default is `source`, if the
        data has one, and "none" gives random folds.
    split : str, optional
        A column that marks rows as train and test, or numbers their folds. The default is any
        that does, or is called `fold`.
    task : {"classification", "regression", "multi-label"}, optional
        Whether the target holds classes, a measured quantity, or several labels for a sound. By
        default its values decide.
    ignore : list of str
        Columns that are not features.
    columns : list of str
        Columns that are features, though they were not extracted or seem to name the rows.
    min_class_size : int
        Leave out the classes that have fewer examples.
    features, join, layout, label_pattern, exclude, split_notes, keep_level, sr, strict
        As in `extract`.
    jobs, scheduler, cache, verbose
        As in `extract`.

    Returns
    -------
    Evaluation
        With the keys `accuracy`, `balanced_accuracy`, `per_class`, `n`, `interval` and `confusion`;
        for a measured target, `r2`, `mae`, `rmse` and `n`. For several labels, such as
        ``violin;cello``: the micro `precision`, `recall` and `f1`, with `macro_f1`,
        `mean_average_precision` and `per_label` or, from the bundled model, `per_instrument` and
        `family`. A timeline adds `always`, the scores if everything always plays.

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
    if sum(each is not None for each in (test, split or None, model)) > 1:
        raise InputError("give only one of --test, --split and --model")
    selection = Selection(
        select,
        k,
        search_classifier,
        keep=keep,
        discretize=discretize,
        objective=objective,
        beta=beta,
        gamma=gamma,
        across_groups=across_groups,
    )
    recipe = Recipe(classifier, selection=optional_selection(selection), tune=tune, confidence=True)
    if model is not None and recipe != Recipe(DEFAULT_CLASSIFIER, confidence=True):
        raise InputError(
            "a saved model is trained already, so it takes no --classifier, --tune or --select"
        )
    check_recipe(recipe)
    roles = Roles(target, group, split, task, ignore, columns, min_class_size)
    reading = Reading(
        features, join, layout, label_pattern, exclude, split_notes, keep_level, sr, strict
    )
    if timeline and model is None:
        raise InputError("--timeline scores a trained model, so give --model too")
    opened = None if model is None else as_any_model(model, features)
    if isinstance(opened, LabelModel):
        roles = replace(roles, task=MULTI_LABEL)
    if test is not None:
        dataset, test_set = load_pair(data, test, reading, roles)
    else:
        dataset = (load if model is None else load_for_model)(data, reading, roles)
    if recipe.selection or tune:
        dataset.require_one_label("--select" if recipe.selection else "--tune")
    if output is not None:
        check_table_output(output, [*dataset.inputs, *paths_in(test), *paths_in(model)])
    with Runner(jobs, scheduler, cache, verbose) as runner:
        if opened is not None:
            dataset = with_sets(dataset, roles, timeline=False)
            timeline = timeline or (not task and is_timeline(opened, dataset))
            scores, predictions = _test_model(opened, dataset, reading, roles, timeline, runner)
        else:
            if test is None:
                dataset = with_target(measure(dataset, reading.spec_for(dataset), runner), roles)
            else:
                dataset = with_test_set(dataset, test_set, reading, roles, runner)
            validator = _validator(dataset, folds, seed, runner)
            scores = evaluate_recipe(validator, recipe)
            predictions = prediction_table(validator, recipe)
    if output is not None:
        save_table(predictions, output, "tested rows")
    result = Evaluation(scores, evaluation_sections)
    result.predictions = predictions
    return result


def compare(
    data: Data,
    sets: Mapping[str, Any] | Sequence[Any],
    classifier: Classifier = DEFAULT_CLASSIFIER,
    *,
    tune: bool = False,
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
    verbose: bool | None = None,
) -> Comparison:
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
        A folder in which to write the page and the files for a paper, as `Study.save` does.
    target, group, split, task, ignore, columns, min_class_size
        As in `evaluate`.
    features, join, layout, label_pattern, exclude, split_notes, keep_level, sr, strict
        As in `extract`.
    jobs, scheduler, cache, verbose
        As in `extract`.

    Returns
    -------
    Comparison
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
    command = invocation(compare, dict(locals()))
    check_recipe(Recipe(classifier, tune=tune))
    asked = parse_sets(sets, features)
    features = None if features is None else asked.features
    roles = Roles(target, group, split, task, ignore, columns, min_class_size)
    reading = Reading(
        features, join, layout, label_pattern, exclude, split_notes, keep_level, sr, strict
    )
    dataset = load(data, reading, roles, want_audio=asked.names_a_set)
    if dataset.label_sets and features is None:
        asked = parse_sets(sets, None, CLIP_SET)
    folder = None if output is None else report_folder(output, dataset.given_paths, Comparison)
    with Runner(jobs, scheduler, cache, verbose) as runner:
        dataset = measure(dataset, reading.spec(asked.features), runner)
        with collected_warnings(repeat=True) as of_data:  # the user sees these before the wait
            validator = _validator(with_target(dataset, roles, asked.names), folds, seed, runner)
        with collected_warnings(repeat=True) as of_test:
            found = compare_sets(validator, asked.sets, classifier, tune)
    settings, warnings = {"folds": folds, "seed": seed, "tune": tune}, [*of_data, *of_test]
    found |= record_of_test(
        validator.data, validator.split, [classifier], command, settings, warnings
    )
    result = Comparison(found)
    if folder:
        result.save(folder, inputs=dataset.given_paths)
    return result


def compare_methods(
    data: Data,
    methods: Sequence[MethodLike] | Mapping[str, MethodLike],
    classifier: Classifier = "knn",
    *,
    max_features: int = 20,
    discretize: str | None = None,
    folds: int = 10,
    seed: int = 0,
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
    verbose: bool | None = None,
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
    target, group, split, task, ignore, columns, min_class_size
        As in `evaluate`.
    features, join, layout, label_pattern, exclude, split_notes, keep_level, sr, strict
        As in `extract`.
    jobs, scheduler, cache, verbose
        As in `extract`.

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
    roles = Roles(target, group, split, task, ignore, columns, min_class_size)
    reading = Reading(
        features, join, layout, label_pattern, exclude, split_notes, keep_level, sr, strict
    )
    (dataset := load(data, reading, roles)).require_one_label("selecting")
    with Runner(jobs, scheduler, cache, verbose) as runner:
        dataset = with_target(measure(dataset, reading.spec(), runner), roles)
        found = curves.accuracy_curves(
            _validator(dataset, folds, seed, runner),
            named,
            max_features=max_features,
            classifier=classifier,
            discretize=discretize,
        )
    return Result(found, lambda found: [curves_section(found)])


def beta_gamma_plane(
    data: Data,
    k: int = 10,
    classifier: Classifier = "knn",
    *,
    folds: int = 10,
    seed: int = 0,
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
    verbose: bool | None = None,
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
    target, group, split, task, ignore, columns, min_class_size
        As in `evaluate`.
    features, join, layout, label_pattern, exclude, split_notes, keep_level, sr, strict
        As in `extract`.
    jobs, scheduler, cache, verbose
        As in `extract`.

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
    roles = Roles(target, group, split, task, ignore, columns, min_class_size)
    reading = Reading(
        features, join, layout, label_pattern, exclude, split_notes, keep_level, sr, strict
    )
    with Runner(jobs, scheduler, cache, verbose) as runner:
        dataset = with_target(measure(load(data, reading, roles), reading.spec(), runner), roles)
        dataset.require_classes("the plane")
        validator = _validator(dataset, folds, seed, runner)
        found = curves.beta_gamma_plane(validator, n_features=k, classifier=classifier)
    return Result(found, lambda found: [plane_section(found)])


def _test_model(
    model: Model | LabelModel,
    data: Dataset,
    reading: Reading,
    roles: Roles,
    timeline: bool,
    runner: Runner,
) -> Scored:
    if reading.split_notes:
        raise InputError("a saved model has its own extraction settings; leave those options out")
    refuse_other_features(data, reading, "a saved model")
    if timeline:
        if (
            not roles.target
            and isinstance(model, Model)
            and not can_mix(model)
            and model.target in data.rows
        ):
            roles = replace(roles, target=model.target)
        return evaluate_timeline(model, with_sets(data, roles, timeline=True), runner)
    if isinstance(model, LabelModel) or data.label_sets:
        return evaluate_sets(model, data, reading, roles, runner)
    return evaluate_model(model, data, reading, roles, runner)


def _validator(data: Dataset, folds: int, seed: int, runner: Runner) -> Validator:
    data = with_copies(data, runner)
    warn_if_cnn_has_learnt(data, runner)
    kind = LabelValidator if data.label_sets else Validator
    return kind(data, checked_split(data, folds, seed), runner, seed)
