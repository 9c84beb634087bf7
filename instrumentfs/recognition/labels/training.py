"""Train a `LabelModel`: in each fold for an estimate, and then on every clip that it may learn."""

from contextlib import suppress

import numpy as np
from sklearn.preprocessing import StandardScaler

from ...audio.limits import MAX_RECORDING_SECONDS
from ...audio.sound import Sound
from ...audio.streams import open_stream
from ...data.columns import finite_values
from ...data.dataset import Dataset
from ...errors import AudioError
from ...evaluation.checks import checked_split
from ...evaluation.multi_label import LabelValidator, fit_labels
from ...evaluation.recipes import Recipe
from ...features.spec import FeatureSpec
from ...util.runner import Runner
from ..network import feature_fingerprints
from ..storage import LabelLayer
from ..training import TrainingPlan, check_can_compute
from .model import LabelModel

CLASSIFIER = "linear:C=0.1"

_SAMPLED_CLIPS, _USUAL_SECONDS = 50, 3.0


def train_label_model(
    data: Dataset, spec: FeatureSpec, options: TrainingPlan, runner: Runner
) -> LabelModel:
    """A logistic regression for each label, with the calibration folded into its weights."""
    check_can_compute(data, spec)
    values = finite_values(data.features).astype(np.float64)
    validator = LabelValidator(
        data, checked_split(data, options.folds, options.seed), runner, options.seed
    )
    estimate = validator.scores(Recipe(CLASSIFIER)) | validator.split.summary | {"task": data.task}
    rows = np.flatnonzero(~data.origins.is_held_out)
    scaler = StandardScaler().fit(values[rows])
    origins, inputs = data.origins.take(rows), scaler.transform(values[rows])
    detectors = fit_labels(CLASSIFIER, inputs, validator.truth[rows], origins, options.seed)
    weights = np.zeros((len(data.names), len(detectors)))
    bias = np.array([each.offset for each in detectors])
    for n, (model, slope, *_) in enumerate(detectors):
        if model is not None:
            weights[:, n], bias[n] = slope * model.coef_[0], bias[n] + slope * model.intercept_[0]
    arrays = scaler.mean_, scaler.scale_, weights, bias, [each.threshold for each in detectors]
    network = LabelLayer(*(np.asarray(each, np.float32) for each in arrays))
    spec = spec.enough_for(data.names)
    return LabelModel(
        classes=data.classes,
        target=data.target,
        spec=spec,
        seconds=_usual_seconds(data),
        features=data.names,
        network=network,
        estimate=estimate,
        training={"features": spec.features, "keep_level": spec.keep_level} | options.record(),
        fingerprints=feature_fingerprints(network, values[rows]),
    )


def _usual_seconds(data: Dataset) -> float:
    """The median length of some of the clips, if their audio is at hand."""
    sounds = list(data.sounds_at_hand().values())
    lengths = filter(None, map(_seconds, sounds[:: len(sounds) // _SAMPLED_CLIPS + 1]))
    return round(float(np.median(list(lengths) or [_USUAL_SECONDS])), 2)


def _seconds(sound: Sound) -> float | None:
    if sound.span:
        return sound.span[1] - sound.span[0]
    if not isinstance(source := sound.source, str):
        return max(np.shape(source.samples)) / source.rate
    with suppress(AudioError), open_stream(source, MAX_RECORDING_SECONDS) as stream:
        return stream.seconds
    return None
