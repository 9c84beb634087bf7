"""Train a model: once in each fold for an estimate, and then on every note that it may learn."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from ..audio.augment import alter
from ..audio.condition import RATE, Note, condition
from ..audio.sound import Sound
from ..data.columns import finite_values
from ..data.dataset import Dataset
from ..errors import AudioError, InputError
from ..evaluation.checks import checked_split
from ..evaluation.recipes import Selection
from ..evaluation.scores import score
from ..evaluation.selecting import is_selector, method_name, run_selection
from ..evaluation.splits import split
from ..features.pipeline import read, segments_as_asked
from ..features.spec import FeatureSpec
from ..util.progress import progress
from ..util.runner import Runner
from ..util.wording import abridged
from ..util.workers import Crashed
from .answers import families_of, taxa_of
from .calibration import calibrate, family_first
from .model import Model
from .network import Examples, Network, Outputs, choose_exemplars, feature_fingerprints, fit_network

MAX_COPIES = 100

_MEMBERS = 3
_EXEMPLARS = 48  # for each class
_STEPS_PER_ROW, _FEWEST_STEPS, _MOST_STEPS = 0.3, 150, 3_000


@dataclass(frozen=True)
class TrainingPlan:
    """The options of training, other than the data."""

    selection: Selection | None = None
    augment: int = 0
    folds: int = 10
    seed: int = 0

    def __post_init__(self) -> None:
        if not isinstance(self.augment, int) or not 0 <= self.augment <= MAX_COPIES:
            raise InputError(f"augment takes 0 to {MAX_COPIES} copies, not {self.augment!r}")

    def record(self) -> dict[str, Any]:
        """The plan as plain data, with a name in the place of any code."""
        selection = self.selection and vars(self.selection) | {
            "method": method_name(self.selection.method)
        }
        return vars(self) | {"selection": selection}


def train_model(
    data: Dataset,
    spec: FeatureSpec,
    options: TrainingPlan,
    runner: Runner,
) -> Model:
    """Train a model, with an estimate and a calibration from notes that each fold left out."""
    check_can_compute(data, spec)
    spec = spec.enough_for(data.names)
    if options.augment and (missing := spec.missing_functions):
        raise InputError(f"augment needs your function {abridged(missing)}; give it under features")
    selected = data.metadata.selected
    if selected:  # its folds give no estimate, but they still set the limits of doubt
        plan = split(data.origins, options.folds, options.seed)
    else:
        plan = checked_split(data, options.folds, options.seed)
    examples = make_examples(data, spec, options.augment, options.seed, runner)
    taxa = taxa_of(data.classes, data.target)
    families = families_of(data.classes, taxa)

    parts = []
    with (
        threadpool_limits(1),
        progress("Training", len(plan.folds) + 1, show=runner.verbose) as advance,
    ):
        for train, test in plan.folds:
            network, columns = _fit(data, examples, train, families, options)
            parts.append(network.run(examples.values[test][:, columns]))
            advance(1)
        all_rows = np.flatnonzero(~data.origins.is_held_out)
        network, columns = _fit(data, examples, all_rows, families, options)
        advance(1)

    tested = np.concatenate([fold.test for fold in plan.folds])
    left_out = Outputs(*map(np.concatenate, zip(*parts, strict=True)))
    guesses = np.array(data.classes, object)[family_first(left_out.scores, families).argmax(1)]
    clusters = None if plan.clusters is None else plan.clusters[tested]
    estimate = score(data.labels[tested], guesses, clusters) | plan.summary
    if selected:
        estimate = {"validation": f"none, since {selected} chose the features with every label"}
    # The final network knows every class, so a class that a fold lacked says nothing about it.
    known = np.concatenate([np.isin(*(examples.labels[n] for n in f[::-1])) for f in plan.folds])
    known |= not known.any()
    features = [data.names[column] for column in columns]
    held_out = left_out.take(known), examples.labels[tested[known]]
    return Model(
        classes=data.classes,
        target=data.target,
        taxa=taxa,
        spec=spec.enough_for(features),
        features=features,
        network=network,
        calibration=calibrate(*held_out, families, not (selected or plan.mixes_recordings)),
        estimate=estimate,
        training={"features": spec.features, "keep_level": spec.keep_level} | options.record(),
        exemplars=choose_exemplars(
            examples._replace(values=examples.values[:, columns]).take(
                np.isin(examples.notes, all_rows)
            ),
            _EXEMPLARS,
            options.seed,
        ),
        fingerprints=feature_fingerprints(network, examples.values[all_rows][:, columns]),
    )


def check_can_compute(data: Dataset, spec: FeatureSpec) -> None:
    computed = set(spec.names)
    if foreign := [column for column in data.names if column not in computed]:
        raise InputError(
            f"a model must compute its features from audio, and {abridged(foreign)} are not in the "
            f"{spec.features} set; leave out joined or added columns with --ignore, or train "
            "on audio, or on a table from instrumentfs extract"
        )


def _fit(
    data: Dataset,
    examples: Examples,
    rows: np.ndarray,
    families: list[str],
    options: TrainingPlan,
) -> tuple[Network, list[int]]:
    """Select features and fit a network, on some of the data set's rows and their copies."""
    columns = list(range(len(data.names)))
    if options.selection and len(set(data.labels[rows])) > 1:
        picks = _select(data, rows, options.selection, options.seed)
        columns = [data.names.index(name) for name in picks] or columns
    chosen = examples.take(np.isin(examples.notes, rows))
    chosen = chosen._replace(values=chosen.values[:, columns])
    steps = int(np.clip(_STEPS_PER_ROW * len(chosen.labels), _FEWEST_STEPS, _MOST_STEPS))
    return fit_network(chosen, families, members=_MEMBERS, steps=steps, seed=options.seed), columns


def _select(data: Dataset, rows: np.ndarray, selection: Selection, seed: int) -> Iterable[str]:
    """Select across groups wherever the rows hold more than one."""
    origins = data.origins.take(rows)
    has_groups = data.group is not None and origins.groups is not None
    selection = replace(selection, across_groups=has_groups and not is_selector(selection.method))
    return run_selection(selection, data.features.iloc[rows], origins, seed).scores


def altered_values(
    note: Note, spec: FeatureSpec, copies: int, rng: np.random.Generator
) -> list[np.ndarray]:
    """The features of altered copies of a note, less any copy that came out too short."""
    rows = []
    for _ in range(copies):
        try:
            copy = condition(alter(note.samples, rng), RATE)
            rows.append(spec.compute(Note(copy.samples, note.gain)))
        except AudioError:
            continue
    return rows


def make_examples(
    data: Dataset,
    spec: FeatureSpec,
    copies: int,
    seed: int,
    runner: Runner,
) -> Examples:
    """The problem's rows and then `copies` altered ones of each, with its row number as `notes`."""
    labels = pd.Index(data.classes).get_indexer(data.labels)
    groups = np.zeros(len(labels), int) if data.groups is None else data.groups.astype(str)
    rows, blocks = np.arange(len(labels)), [finite_values(data.features)]
    if copies:
        columns = [spec.names.index(name) for name in data.names]
        altered = altered_rows(data, spec, copies, seed, runner)
        blocks += [np.array(each)[:, columns] for each in altered if each]
        rows = np.concatenate([rows, np.repeat(rows, [len(each) for each in altered])])
    return Examples(np.concatenate(blocks), labels[rows], groups[rows], rows)


def altered_rows(
    data: Dataset, spec: FeatureSpec, copies: int, seed: int, runner: Runner
) -> list[list[np.ndarray]]:
    """The features of each row's altered copies."""
    if "path" not in data.rows:
        raise InputError("--augment needs the audio, and the table has no path column")
    by_file = defaultdict[str, dict[int, Sound]](dict)
    for row, sound in enumerate(data.sounds):
        whole = sound._replace(source=str(Path(sound.file).absolute())) if sound.file else sound
        by_file[sound.name][row] = whole
    tasks = [(sounds, copies, seed) for sounds in by_file.values()]
    altered: dict[int, list[np.ndarray]] = {}
    # A pretrained model is loaded once, in this process.
    alter_file, here = partial(_alter_file, spec), spec.has_embedding
    results = runner.map(alter_file, tasks, "Altering", here=here, has_own_code=spec.has_own_code)
    for file, result in zip(by_file, results, strict=True):
        if isinstance(result, Crashed):
            raise InputError(f"{file} crashed the decoder; remove it")
        altered |= result
    return [altered[row] for row in range(len(data.rows))]


def _alter_file(
    spec: FeatureSpec, sounds: dict[int, Sound], copies: int, seed: int
) -> dict[int, list[np.ndarray]]:
    """The copies for each row of one file. A row's copies depend on the seed and the row alone."""
    altered, first = {}, next(iter(sounds.values()))
    try:
        with read(first._replace(span=None), in_pieces=False) as audio:
            for row, sound in sounds.items():
                (segment,) = segments_as_asked(sound, audio)
                note = condition(segment.samples, audio.rate, keep_level=spec.keep_level)
                altered[row] = altered_values(
                    note, spec, copies, np.random.default_rng([seed, row])
                )
    except AudioError as error:
        raise InputError(f"--augment needs the audio of {first.name}, but {error}") from error
    return altered
