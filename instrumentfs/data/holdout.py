"""A separate test set, which is measured as the training set is, and put below its rows."""

import logging
import os
from dataclasses import replace

import numpy as np
import pandas as pd

from ..errors import InputError, warn
from ..features.spec import FeatureSpec
from ..util.runner import Runner
from ..util.wording import MULTI_LABEL, TASKS, abridged
from .columns import (
    catalogue_columns,
    find_columns,
    optional_column,
    typed_features,
)
from .dataset import Dataset
from .identifying import known_spec, unknown_set
from .label_sets import members
from .loading import (
    Data,
    Reading,
    labelled,
    open_data,
    paths_in,
    report_labels,
    warn_of_unused_options,
    with_asked_sets,
    with_ready_features,
)
from .measuring import copy_numbers, measure
from .multi_label import with_label_sets
from .roles import Roles, with_target, without_empty_rows
from .taxonomy import find_instrument

_log = logging.getLogger(__name__)


def load_pair(source: Data, test: Data, reading: Reading, roles: Roles) -> list[Dataset]:
    """`load` for a training set and a test set, which are joined to any ready features together."""
    for_test = replace(reading, exclude=())
    if not any(map(os.path.isdir, paths_in(test))):
        for_test = replace(for_test, layout=None, label_pattern=None)
    sets = [
        open_data(source, reading, roles, need_labels=True),
        open_data(test, for_test, replace(roles, group=None), need_labels=True),
    ]
    training, tested = with_ready_features(sets, reading, roles) if reading.has_join else sets
    if (training := with_label_sets(training, roles)).label_sets:
        known = {label for each in training.rows[training.label_sets] for label in members(each)}
        tested = with_label_sets(tested, Roles(training.label_sets, task=MULTI_LABEL), known)
    return [training, tested]


def with_test_set(
    training: Dataset, test: Dataset, reading: Reading, roles: Roles, runner: Runner
) -> Dataset:
    """Measure both alike, and give one data set whose target is chosen on the training rows."""
    if training.is_listing:
        training = report_labels(labelled(training, roles))
    common = _common_spec(training, test, reading, runner)
    if not (common or training.is_listing):
        warn_of_unused_options(training, reading)
    spec = common or reading.spec_for(training)
    training = with_target(measure(with_asked_sets(training, reading), spec, runner), roles)
    if test.is_listing:
        if not training.is_audio:
            raise InputError("the test set is audio, but the table's features are not ours")
        test = measure(report_labels(labelled(test, Roles(training.target))), spec, runner)
    test, features = _matched(test, training)
    is_test = np.arange(len(features)) >= len(training.rows)
    rows, target = pd.concat([training.rows, test.rows]), training.target
    labels = np.concatenate([training.labels, test.labels])
    rows[target] = labels if training.task != TASKS[0] else _merge_variants(labels, is_test)
    both = replace(
        training,
        rows=rows,
        skipped=training.skipped + test.skipped,
        features=features,
        split_by=training.split_by._replace(split=None),
        is_test=is_test,
        files=np.concatenate([_files(training), _files(test)]) if training.is_audio else None,
        copy_numbers=copy_numbers([training, test], runner) if training.is_audio else None,
    )
    # Selecting on the training rows is fair, so only the test set's selection counts.
    selected, fair_test = test.metadata.selected, test.metadata.fair_test
    both = both.with_metadata(root=None, copies=None, selected=selected, fair_test=fair_test)
    return both.relabelled(target)


def _files(data: Dataset) -> np.ndarray:
    """Each row's file in full, or "" if it is not at hand. Equal paths need not be one file."""
    files = np.full(len(data.rows), "", object)
    for position, sound in data.sounds_at_hand().items():
        files[position] = os.path.realpath(sound.file) if sound.file else ""
    return files


def _common_spec(
    training: Dataset, test: Dataset, reading: Reading, runner: Runner
) -> FeatureSpec | None:
    """That of whichever set is a table of extracted features."""
    tables = {
        name: data
        for name, data in {"the training table": training, "the test table": test}.items()
        if not data.is_listing and (data.metadata.spec or catalogue_columns(data.rows.columns))
    }
    known = {name: known_spec(data, name, reading, runner) for name, data in tables.items()}
    if len(known) == 2 and not any(known.values()):  # they are compared as plain tables are
        return None
    made = []
    for name, spec in known.items():
        if spec is None:
            raise unknown_set(name)
        made.append(spec.enough_for(tables[name].rows.columns))
    if len(made) == 2:
        if not made[0].agrees_with(made[1], made[0].names):
            raise InputError(
                f"the training table holds {made[0]!r} features, and the test table {made[1]!r}; "
                "extract both in the same way"
            )
        made[0].warn_of_changes(made[1])
    return made[0] if made else None


def _matched(test: Dataset, training: Dataset) -> tuple[Dataset, pd.DataFrame]:
    """The test set under the training set's column names, and the features of both."""
    rows, by, wanted = test.rows, training.split_by, [*training.names, training.target]
    if by.group and optional_column(rows, by.group.casefold()):
        wanted.append(by.group)
    elif by.group:
        if by.is_group_asked:
            warn(f"the test data has no {by.group!r}, so it cannot be checked for shared groups")
        rows = rows.assign(**{by.group: "the test set"})
    try:
        rows = rows.rename(columns=dict(zip(find_columns(rows, wanted), wanted, strict=True)))
        sets = [list(columns) for columns in training.feature_sets.values()]
        test = without_empty_rows(replace(test, rows=rows), training.names, sets)
        test = replace(test, labels=training.read_labels(test.rows, training.target))
        features = pd.concat([training.features, typed_features(test.rows[training.names])])
    except InputError as error:
        raise InputError(f"in the test data, {error}") from error
    return test, typed_features(features)


def _merge_variants(labels: np.ndarray, is_test: np.ndarray) -> list[str]:
    """Where one set has `saxophone` and the other only its variants, all become `saxophone`."""
    known = {name: found.name for name in set(labels) if (found := find_instrument(name))}
    trained = set(labels[~is_test])
    unmatched = {known[name] for name in set(labels[is_test]) - trained if name in known}
    merged = unmatched & {known[name] for name in trained if name in known}
    if merged:
        _log.info(
            "The two sets name variants differently, so each is one class: %s.",
            abridged(sorted(merged)),
        )
    return [known[name] if known.get(name) in merged else name for name in labels]
