"""The public `LabelModel` class, and its answers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from ...audio.sound import Sound
from ...data.paths import find_sounds
from ...data.taxonomy import find_class
from ...errors import InputError, Skipped
from ...features.failures import keep_usable
from ...features.mix.networks import sigmoid
from ...features.spec import FeatureSpec
from ...util.lists import comma_list
from ...util.output import PathLike
from ...util.runner import Runner
from ...util.wording import abridged
from ..answers import Answer
from ..mixes.answers import lasting
from ..network import standardise
from ..storage import LabelLayer, write_label_model
from .windows import HOPS, Windows, measure_windows

if TYPE_CHECKING:
    import pandas as pd

_QUIETEST = 0.01  # of the loudest window's peak
_SURE = 0.15  # how far from its threshold a probability is


@dataclass(frozen=True, eq=False)
class LabelModel:
    """A model that lists the labels of a recording, from `train` on sounds with several labels.

    Attributes
    ----------
    classes : list of str
        The labels that it can list.
    target, features, estimate, training
        As in `Model`.
    seconds : float
        The usual length of the clips that it learnt. It hears a longer recording in such windows.
    """

    classes: list[str]
    target: str
    spec: FeatureSpec
    seconds: float
    features: list[str] = field(repr=False)
    network: LabelLayer = field(repr=False)
    estimate: dict[str, Any] = field(repr=False)
    training: dict[str, Any] = field(repr=False)
    skipped: Skipped = field(default_factory=list, repr=False)  # by `train`; not stored
    fingerprints: np.ndarray | None = field(default=None, repr=False)  # see `memory`
    signatures: np.ndarray | None = field(default=None, repr=False)

    def predict(
        self,
        paths: Any,
        *,
        sr: int | None = None,
        jobs: int | None = 1,
        among: str | Iterable[str] | None = None,
    ) -> "pd.DataFrame":
        """As `Model.predict`, with `labels`: a list of `label` and `confidence`, likeliest first.

        `label` joins them with `;`, and `probabilities` has every label's.
        """
        import pandas as pd

        with Runner(jobs) as runner:
            predictions, skipped = self.among(among).answer_sounds(*find_sounds(paths, sr), runner)
        table = pd.DataFrame(predictions)
        table.attrs["skipped"] = skipped
        return table

    def timeline(self, path: Any, *, sr: int | None = None) -> "pd.DataFrame":
        """A row for each stretch of each label: `start`, `end`, `label` and `confidence`."""
        import pandas as pd

        if len(sounds := find_sounds(path, sr)[0]) != 1:
            raise InputError(f"a timeline is of one recording, not {len(sounds)}")
        with Runner(1) as runner:
            (answer,), _ = self.answer_sounds(sounds, [], runner, timeline=True)
        columns = ["start", "end", "label", "confidence", "uncertain"]
        return pd.DataFrame(answer["timeline"], columns=columns)

    def among(self, names: str | Iterable[str] | None) -> Self:
        """This model with only the named labels, as a list or joined by commas."""
        if names is None:
            return self
        found = {x: find_class(str(x), self.classes) for x in comma_list(names, self.classes)}
        if not found or None in found.values():
            unknown = abridged(repr(name) for name, label in found.items() if not label)
            raise InputError(
                f"the model has no label {unknown}; it has {abridged(self.classes, 50)}"
            )
        kept = [n for n, label in enumerate(self.classes) if label in found.values()]
        parts = {x: getattr(self.network, x)[..., kept] for x in ("weights", "bias", "thresholds")}
        network = self.network._replace(**parts)
        return replace(self, classes=[self.classes[n] for n in kept], network=network)

    def save(self, path: PathLike) -> None:
        """Write the model as one file of JSON and plain arrays."""
        write_label_model(vars(self), path)

    def probabilities(self, values: np.ndarray) -> np.ndarray:
        """Rows x labels, for a matrix whose columns are `features`."""
        layer = self.network
        return sigmoid(standardise(values, layer.mean, layer.scale) @ layer.weights + layer.bias)

    def answer_sounds(
        self,
        sounds: Sequence[Sound],
        skipped: Skipped,
        runner: Runner,
        *,
        timeline: bool = False,
        strict: bool = False,
    ) -> tuple[list[Answer], Skipped]:
        """As `predict_sounds`."""
        results = measure_windows(sounds, self.spec, self.seconds, runner)
        usable, skipped = keep_usable(sounds, results, skipped, strict)
        return [
            {"path": sounds[n].name} | self.answer(x, timeline) for n, x in usable.items()
        ], skipped

    def answer(self, windows: Windows, timeline: bool = False) -> Answer:
        """A label is listed by its best three windows in a row, however long the rest is."""
        positions = [self.spec.names.index(name) for name in self.features]
        is_audible = windows.peaks >= _QUIETEST * windows.peaks.max()
        by_window = self.probabilities(windows.values[is_audible][:, positions])
        overall, limits = (
            lasting(np.pad(by_window, [(1, 1), (0, 0)], "edge")),
            self.network.thresholds,
        )
        listed = [n for n in np.argsort(-overall, kind="stable") if overall[n] >= limits[n]]
        answer: Answer = {
            "labels": [{"label": self.classes[n], "confidence": float(overall[n])} for n in listed],
            "label": ";".join(sorted(self.classes[n] for n in listed)),
            "confidence": float(np.where(overall >= limits, overall, 1 - overall).min()),
            "uncertain": bool((np.abs(overall - limits) < _SURE).any()),
            "probabilities": dict(zip(self.classes, overall.tolist(), strict=True)),
        }
        if timeline:
            times = _own_times(windows)[is_audible]
            stretches = [x for n in listed for x in self._stretches(n, by_window[:, n], times)]
            answer["timeline"] = sorted(stretches, key=lambda each: each["start"])
        return answer

    def _stretches(self, label: int, curve: np.ndarray, times: np.ndarray) -> list[Answer]:
        limit = self.network.thresholds[label]
        # Silence parts the windows into passages, each of which is smoothed by itself.
        breaks = np.flatnonzero(times[1:, 0] > times[:-1, 1] + 0.01) + 1
        parts = [np.pad(each, 1, "edge") for each in np.split(curve, breaks)]
        smooth = np.concatenate([np.convolve(x, [0.25, 0.5, 0.25], "valid") for x in parts])
        active = np.flatnonzero(smooth >= min(limit, smooth.max()))
        gaps = times[active[1:], 0] > times[active[:-1], 1] + 0.01
        runs = np.split(active, np.flatnonzero(gaps) + 1)
        return [
            {
                "start": round(float(times[run[0], 0]), 3),
                "end": round(float(times[run[-1], 1]), 3),
                "label": self.classes[label],
                "confidence": (confidence := float(curve[run].mean())),
                "uncertain": bool(confidence < limit + _SURE),
            }
            for run in [x for x in runs if len(x) >= HOPS] or [max(runs, key=len)]
        ]


def _own_times(windows: Windows) -> np.ndarray:
    """The start and end of the middle third that each window speaks for; and the sound's ends."""
    starts, ends = windows.spans.T
    margin = (ends - starts) * (HOPS - 1) / (2 * HOPS)
    times = np.column_stack(
        [starts + margin * (starts > 0), ends - margin * (ends < windows.seconds)]
    )
    if len(times) > 1 and starts[-1] < ends[-2]:  # the last hop may be longer or shorter
        times[-1, 0] = times[-2, 1]
    return times
