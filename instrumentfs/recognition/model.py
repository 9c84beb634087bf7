"""The public `Model` class."""

from collections.abc import Container, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..data.paths import find_sounds
from ..data.taxonomy import find_class
from ..errors import InputError, Skipped
from ..features.catalogue import Features
from ..features.spec import FeatureSpec
from ..util.lists import comma_list
from ..util.output import PathLike
from ..util.runner import Runner
from ..util.wording import abridged
from .answers import Answerer, answers, families_of
from .calibration import Calibration
from .categories.categoriser import Categoriser, LoopLayers
from .labels.model import LabelModel
from .network import Exemplars, Network
from .prediction import predict_sounds
from .storage import LabelLayer, bundled_categoriser, read_model, write_model

if TYPE_CHECKING:
    import pandas as pd

BUNDLED = Path(__file__).with_name("bundled.ifs")
NONE_OF_THESE = "other"
NO_CLASS = (NONE_OF_THESE, "none")  # as users spell it


@dataclass(frozen=True, eq=False)
class Model:
    """A recogniser, from `load_model` or `train`.

    Attributes
    ----------
    classes : list of str
        The labels that it can give.
    target : str
        The column that they came from.
    features : list of str
        The features that it reads.
    estimate : dict
        Its accuracy on notes left out of training, and under `validation` how they were left out.
    training : dict
        The options that it was trained with.
    exemplars : tuple of arrays, or None
        `values` and `labels` of a few training rows for each class. Older files have none.
    """

    classes: list[str]
    target: str
    taxa: list[dict[str, str]] = field(repr=False)  # each class's family and instrument
    spec: FeatureSpec
    features: list[str] = field(repr=False)
    network: Network = field(repr=False)
    calibration: Calibration = field(repr=False)
    estimate: dict[str, Any] = field(repr=False)
    training: dict[str, Any] = field(repr=False)
    exemplars: Exemplars | None = field(default=None, repr=False)
    traits: list[str] = field(default_factory=list, repr=False)  # see `answers.TRAITS`
    fallback: "Model | None" = field(default=None, repr=False)  # for tables of fewer features
    skipped: Skipped = field(default_factory=list, repr=False)  # by `train`; not stored
    fingerprints: np.ndarray | None = field(default=None, repr=False)  # see `memory`
    signatures: np.ndarray | None = field(default=None, repr=False)  # likewise
    # Only the bundled model and its extensions have one, and put a category before a label.
    # They also take a second opinion on a phrase from the model for mixes.
    categoriser: Categoriser | None = field(default=None, repr=False)
    loops: LoopLayers | None = field(default=None, repr=False)  # of an extension

    @property
    def families(self) -> list[str]:
        """Each class's family, or the class itself unless the classes are instruments."""
        return families_of(self.classes, self.taxa)

    @cached_property
    def positions(self) -> np.ndarray:
        """The index of each of `features` among all those that `spec` computes."""
        return np.array([self.spec.names.index(name) for name in self.features])

    @cached_property
    def answerer(self) -> Answerer:
        return Answerer(self.classes, self.taxa, self.calibration, self.traits)

    @cached_property
    def for_loops(self) -> "Model":
        """The model that finds and names loops: this one, without its lessons on other sounds."""
        if self.loops is None or self.categoriser is None:
            return self
        weights, bias, category_weights, category_bias = self.loops
        known = len(bias) - (len(self.network.output_bias) - len(self.classes))
        network = self.network._replace(
            centres=self.network.centres[:known], output_weights=weights, output_bias=bias
        )
        judge = self.categoriser.network._replace(
            output_weights=category_weights, output_bias=category_bias
        )
        return replace(
            self,
            classes=self.classes[:known],
            taxa=self.taxa[:known],
            network=network,
            categoriser=self.categoriser._replace(network=judge),
            loops=None,
        )

    def among(self, names: str | Iterable[str] | None) -> "Model":
        """This model with only the named classes or families, as a list or joined by commas."""
        if names is None:
            return self
        parts = comma_list(names, self.classes)
        kept = sorted({n for part in parts for n in self._classes_named(str(part))})
        if not kept:
            raise InputError("among is empty; name some classes or families")
        classes = [self.classes[n] for n in kept]
        return replace(
            self,
            classes=classes,
            taxa=[self.taxa[n] for n in kept],
            network=self.network.only(kept),
            exemplars=None,
            loops=None,
            fallback=self.fallback and self.fallback.among(classes),
        )

    def _classes_named(self, text: str) -> list[int]:
        if text in self.classes:
            return [self.classes.index(text)]
        names = [
            {name, *taxon.values()} for name, taxon in zip(self.classes, self.taxa, strict=True)
        ]
        if (found := find_class(text, sorted(set().union(*names)))) is None:
            known = dict.fromkeys([*self.families, *self.classes])
            raise InputError(
                f"the model has no class or family {text!r}; it has {abridged(known, 50)}"
            )
        return [n for n, each in enumerate(names) if found in each]

    def predict(
        self,
        paths: Any,
        *,
        sr: int | None = None,
        jobs: int | None = 1,
        among: str | Iterable[str] | None = None,
    ) -> "pd.DataFrame":
        """Give one answer for each recording: a note, or a phrase on one instrument.

        Parameters
        ----------
        paths : path, array, or a list of them
            Audio files, folders to search for them, arrays of samples, or `(array, rate)` pairs.
        sr : int, optional
            The sample rate of the arrays.
        jobs : int or None
            Processes to use for many files. None means every core.
        among : str or list of str, optional
            The only classes or families to choose from.

        Returns
        -------
        DataFrame
            A row for each usable file, in order: its `path`, and the keys of an answer, such as
            `type`, `label`, `confidence`, `uncertain`, `probabilities`, `pitch`, `key`, `bpm` and
            `loudness`. `attrs["skipped"]` holds a `path` and a `reason` for each other file, and a
            `DataWarning` names them.

        Raises
        ------
        InputError
            If no file can be used.
        """
        with Runner(jobs) as runner:
            predictions, skipped = predict_sounds(
                self.among(among), *find_sounds(paths, sr), runner
            )
        table = _frame(predictions)
        table.attrs["skipped"] = skipped
        return table

    def predict_features(
        self, table: "pd.DataFrame", *, features: str | None = None
    ) -> "pd.DataFrame":
        """Answer as `predict` does, for each row of a feature table, with no path or pitch.

        `features` names the set of a table that has lost both its record and its audio.
        """
        # These load pandas, which a prediction from audio does without.
        from ..data.columns import as_pandas
        from ..data.dataset import Dataset
        from ..data.identifying import feature_values

        data = Dataset.from_frame(as_pandas(table))
        reader = self.reader_of(data.rows)
        stated = None if features is None else FeatureSpec.of(features, self.spec.keep_level)
        values = feature_values(data, reader.spec, reader.features, stated)
        return reader.predict_values(values).set_axis(data.rows.index)

    def predict_values(self, values: np.ndarray) -> "pd.DataFrame":
        """The same, for a matrix whose columns are `features`."""
        return _frame(answers(self.answerer, self.network.run(values)))

    def reader_of(self, columns: Container[str]) -> "Model":
        """This model or, if the columns lack its features, the first fallback that reads them."""
        reader: Model | None = self
        while reader and not all(name in columns for name in reader.features):
            reader = reader.fallback
        if reader is None or reader is self:
            return self
        # A fallback has learnt the same notes, so it stores none of this again.
        exemplars = self.exemplars
        if exemplars and (own := self.positions_of(reader)):
            reader = replace(reader, exemplars=exemplars._replace(values=exemplars.values[:, own]))
        return replace(reader, signatures=self.signatures, categoriser=self.categoriser)

    def positions_of(self, other: "Model") -> list[int] | None:
        """Where another model's features stand among its own, if it has them all."""
        places = {name: n for n, name in enumerate(self.features)}
        return [places[x] for x in other.features] if places.keys() >= {*other.features} else None

    def timeline(self, path: Any, *, sr: int | None = None) -> "pd.DataFrame":
        """A row for each stretch of one instrument: `start`, `end`, `notes` and an answer."""
        sounds = find_sounds(path, sr)[0]
        if len(sounds) != 1:
            raise InputError(f"a timeline is of one recording, not {len(sounds)}")
        with Runner(1) as runner:
            predictions, _ = predict_sounds(self, sounds, [], runner, timeline=True)
        return _frame(predictions[0]["timeline"])

    def save(self, path: PathLike) -> None:
        """Write the model as one file of JSON and plain arrays."""
        write_model(_fields_of(self), path)


def _fields_of(model: Model) -> dict[str, Any]:
    return vars(model) | {"fallback": model.fallback and _fields_of(model.fallback)}


def _model_of(fields: dict[str, Any]) -> Model:
    fallback = fields.pop("fallback")
    return Model(**fields, fallback=fallback and _model_of(fallback))


def load_model(
    path: PathLike | None = None, *, features: Features | None = None
) -> Model | LabelModel:
    """Open a model file or, by default, the bundled model. No code is run.

    Parameters
    ----------
    path : path, optional
    features : function or list of functions, optional
        Your own feature functions, if the model was trained with any. A file never holds them.

    Returns
    -------
    Model or LabelModel
        The second, if it was trained on sounds with several labels.

    Raises
    ------
    InputError
        If the file is missing, damaged, or from a newer version of the package.

    Examples
    --------
    >>> "oboe" in load_model().classes
    True
    """
    is_bundled = path is None or (str(path) == "bundled" and not Path(path).exists())
    fields = read_model(BUNDLED if path is None or is_bundled else Path(path).expanduser())
    if is_bundled:
        fields["categoriser"] = bundled_categoriser()
    model = LabelModel(**fields) if isinstance(fields["network"], LabelLayer) else _model_of(fields)
    if features is None:
        return model
    return replace(model, spec=model.spec.with_functions(features))


def as_any_model(model: Any, features: Features | None = None) -> Model | LabelModel:
    return model if isinstance(model, Model | LabelModel) else load_model(model, features=features)


def as_model(model: Any, features: Features | None = None) -> Model:
    if isinstance(found := as_any_model(model, features), LabelModel):
        raise InputError(
            "this needs a model that gives each sound one class, and that one lists several "
            "labels; predict and evaluate take it"
        )
    return found


def class_name(model: Model, label: str) -> str:
    """A label in the model's spelling, if it names one of its classes."""
    if len(model.network.output_bias) > len(model.classes) and label.casefold() in NO_CLASS:
        return NONE_OF_THESE
    return find_class(label, model.classes, keep_variants=True) or label


def _frame(rows: list[dict[str, Any]]) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame(rows)
