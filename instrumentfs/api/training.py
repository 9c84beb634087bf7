"""Training a recogniser."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ..data.dataset import Dataset
from ..data.identifying import spec_for_model
from ..data.loading import (
    Data,
    Reading,
    load_for_model,
    with_asked_sets,
)
from ..data.manifests import with_users_labels
from ..data.measuring import measure, signatures_of, with_copies
from ..data.roles import Roles, target_among_labels, with_target
from ..errors import InputError
from ..evaluation.recipes import MethodLike, Selection, Size
from ..evaluation.selecting import optional_selection
from ..features.catalogue import RECOGNITION_SET, Features
from ..library.lessons import extend_model
from ..recognition.labels.model import LabelModel
from ..recognition.labels.training import train_label_model
from ..recognition.memory import warn_if_cnn_has_learnt, with_signatures
from ..recognition.model import BUNDLED, Model, as_model
from ..recognition.storage import protect_other_files
from ..recognition.training import TrainingPlan, train_model
from ..util.output import PathLike, check_output
from ..util.runner import Runner


def train(
    data: Data,
    *,
    extend: Model | PathLike | None = None,
    select: MethodLike = None,
    n_features: Size = None,
    augment: int = 0,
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
    verbose: bool | None = True,
) -> Model | LabelModel:
    """Train a recogniser on your own classes, and estimate its accuracy on notes left out.

    From audio it extracts the "broad" features, or "mix" if sounds have several labels, unless
    `features` names others. A table knows what it holds. The estimate's split is `evaluate`'s.

    Parameters
    ----------
    data : DataFrame, path or list of paths
        Labelled folders, a manifest, or a table from `extract`. A row is passed over if its label
        is empty, or is a model's answer that you have not changed.
    extend : Model, path or "bundled", optional
        Fine-tune this model on the data's classes and corrections, keeping its old classes. About
        ten examples of each are enough. A label such as "loop" or "vocal" teaches a category.
    select, n_features : optional
        A method, and how many features it picks, as in `select`. With groups, it favours features
        that carry over between them.
    augment : int
        Altered copies to add for each note. They stay in their note's fold.
    folds : int
        Folds of the estimate.
    seed : int
        Seeds the folds, the copies and the network.
    output : path, optional
        Save the model there.
    keep, discretize, objective, beta, gamma, across_groups
        As in `select`.
    target, group, split, task, ignore, columns, min_class_size
        As in `evaluate`.
    features, join, layout, label_pattern, exclude, split_notes, keep_level, sr, strict
        As in `extract`.
    jobs, scheduler, cache, verbose
        As in `extract`.

    Returns
    -------
    Model or LabelModel
        The second, if sounds have several labels. Its `estimate` holds the scores, and
        `save` writes it to a file.

    Examples
    --------
    >>> model = train(demo_notes() / "brass", target="instrument", folds=2, verbose=False)
    >>> model.classes
    ['horn', 'trombone', 'trumpet', 'tuba']
    """
    selection = optional_selection(
        Selection(
            select,
            n_features,
            keep=keep,
            discretize=discretize,
            objective=objective,
            beta=beta,
            gamma=gamma,
            across_groups=across_groups,
        )
    )
    plan = TrainingPlan(selection, augment, folds, seed)
    if extend is not None and selection:
        raise InputError(
            "a model that is extended keeps its features, so --select cannot go with it"
        )
    roles = Roles(target, group, split, task, ignore, columns, min_class_size)
    reading = Reading(
        features, join, layout, label_pattern, exclude, split_notes, keep_level, sr, strict
    )
    dataset = load_for_model(data, reading, roles, may_be_blank=True)
    if extend is not None or selection or augment:
        dataset.require_one_label(
            "--select" if selection else "--augment" if augment else "--extend"
        )
    if output is not None:
        check_output(output, [*dataset.inputs, extend, BUNDLED])
        protect_other_files(output)
    with Runner(jobs, scheduler, cache, verbose) as runner:
        if extend is None:
            model = _new_model(dataset, reading, roles, plan, runner)
        else:
            base = as_model(extend, features)
            model = extend_model(base, dataset, reading, roles, plan, runner)
    if output is not None:
        model.save(output)
    return model


def _new_model(
    data: Dataset, reading: Reading, roles: Roles, plan: TrainingPlan, runner: Runner
) -> Model | LabelModel:
    data = with_users_labels(data, target_among_labels(data, roles), may_be_blank=True)
    data = measure(data, reading.spec_for(data, RECOGNITION_SET), runner)
    spec = spec_for_model(data, reading, runner)
    data = with_target(with_asked_sets(data, reading), roles)
    if not data.label_sets:
        data.require_classes("a model")
    data = with_copies(data, runner)
    warn_if_cnn_has_learnt(data, runner)
    model: Any = (train_label_model if data.label_sets else train_model)(data, spec, plan, runner)
    signatures = signatures_of(data.take(~data.origins.is_held_out), runner)
    return replace(with_signatures(model, signatures.values()), skipped=data.skipped)
