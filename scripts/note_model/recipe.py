"""How the bundled model is fitted and calibrated, with or without some of its sources."""

import uuid
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from instrumentfs.evaluation.models.classifiers import logistic_penalty
from instrumentfs.features.cnn.compute import cnn
from instrumentfs.features.mix.networks import Weights
from instrumentfs.features.spec import FeatureSpec
from instrumentfs.recognition.answers import ENSEMBLE, TRAITS, families_of, taxa_of
from instrumentfs.recognition.calibration import Calibration, calibrate
from instrumentfs.recognition.model import Model
from instrumentfs.recognition.network import (
    Examples,
    Exemplars,
    Network,
    Outputs,
    choose_exemplars,
    feature_fingerprints,
    fit_network,
    same_family,
)
from model_sources.manifest import CUT, OTHER, RECORDED, SourceNote, sources
from model_sources.parallel import in_parallel

from .convolution import fit_encoder
from .copies import Row
from .fitting import Lesson, fit_member

ORCHESTRA = ("brass", "woodwind", "string", "piano")

_PLAIN_SHARE = 0.35  # of what a source's altered copies weigh
_ORCHESTRAL_SHARE, _OTHER_SHARE = 2.5, 3  # beside 1 for any other class
_RELATIVE_WEIGHT = 3  # for a string that was resampled into another
_CUT_WEIGHT = 0.5  # for a note that was cut from a phrase, since those have so few players
# Added to the logits, so that the rarer classes do not take the orchestra's doubtful notes, and
# those with many players do not take the notes of those with two.
_FAVOURED_FAMILIES = dict.fromkeys([*ORCHESTRA, "voice", OTHER], 0.3) | {"piano": 0.5}
_OF_FEW_PLAYERS = {"horn", "trombone", "trumpet", "oboe", "clarinet", "bassoon", "violin", "viola"}
_FAVOUR_FOR_FEW = 0.2
# These lose to their neighbours: cymbals, hand drums, violins and cellos, horns and tubas.
_FAVOURED_CLASSES = {"hat": 0.5, "snare": 0.25, "viola": 0.3, "trombone": 0.2}
_EXEMPLARS = 48
_TRAIT_ROWS = 1_500  # with a trait, and as many without
_CALIBRATION_ROWS = 400  # for each class
_RIGHT_IF_UNFLAGGED, _FAMILY_RIGHT_IF_UNFLAGGED = 0.84, 0.95
_MOST_FLAGGED = 0.28


class Encoded(NamedTuple):
    """A convolutional network's weights, and what it gives for every row."""

    weights: Weights
    values: np.ndarray


class Corpus:
    """The first rows are the notes themselves, in order. Each of `folds` is some sources."""

    def __init__(self, notes: list[SourceNote], rows: list[Row], folds: list[list[str]]) -> None:
        self.folds, self.rows = folds, rows
        table = pd.DataFrame([row[:-2] for row in rows], columns=Row._fields[:-2])
        origins = pd.DataFrame([(note.source, note.kind) for note in notes]).iloc[table["note"]]
        table["source"], table["kind"] = origins.to_numpy().T
        table["is_plain"] = table.index < len(notes)
        # A note that was resampled into another instrument is no copy of the note itself.
        table["original"] = table.groupby(["note", "instrument"]).ngroup()
        self.classes = sorted(set(table["instrument"]) - {OTHER})
        self.taxa = taxa_of(self.classes, "instrument")
        self.families = families_of(self.classes, self.taxa)
        labels = pd.Index([*self.classes, OTHER]).get_indexer(table["instrument"])
        self.table = table.assign(family=np.array([*self.families, OTHER])[labels])
        values, groups = np.array([row.values for row in rows]), pd.factorize(table["source"])[0]
        self.examples = Examples(values, labels, groups, table["note"].to_numpy())

    @property
    def fits(self) -> list[int | None]:
        """The fold that each fit leaves out. The shipped one leaves out none."""
        return [None, *range(len(self.folds))]

    def in_fold(self, fold: int | None) -> np.ndarray:
        return self.table["source"].isin([] if fold is None else self.folds[fold]).to_numpy()

    def encoded(self, steps: int, seed: int, fold: int | None) -> Encoded:
        """A left-out row is never drawn, and neither are its copies, which share its source."""
        shares, kept = np.zeros(len(self.table)), ~self.in_fold(fold)
        shares[kept] = _shares(self.table[kept])
        pairing = (self.table[name].to_numpy() for name in ("original", "is_spoilt"))
        lesson = Lesson(self.examples.labels, shares, *pairing, same_family([*self.families, ""]))
        encoder = fit_encoder([row.spectrogram for row in self.rows], lesson, steps, seed)
        return Encoded(encoder.weights(), encoder.values())


class ModelBuilder:
    """Fits a perceptron on each of some sets, with and without each fold, and averages them."""

    def __init__(
        self,
        corpus: Corpus,
        features: str,
        steps: int,
        seed: int,
        units: int = 512,
        encoded: Mapping[int | None, Encoded] | None = None,
    ) -> None:
        self.corpus, self.spec, self.encoded = corpus, FeatureSpec.of(features), encoded or {}
        self.effort = {"members": len(self.spec.sets), "steps": steps, "seed": seed, "units": units}
        fitted = in_parallel(f"Fitting on {features}", self._fitted, corpus.fits)
        self._networks = dict(zip(corpus.fits, fitted, strict=True))

    def examples(self, fold: int | None, rows: np.ndarray) -> Examples:
        """The first of the broad features are those of the robust set."""
        chosen = self.corpus.examples.take(rows)
        blocks = [chosen.values[:, : len(self.spec.sets[0].features)]]
        blocks += [self.encoded[fold].values[rows]] if self.encoded else []
        return chosen._replace(values=np.hstack(blocks))

    def model(self, fold: int | None = None) -> Model:
        """The model that never learnt a fold's sources, and is calibrated on the other folds."""
        corpus = self.corpus
        model = Model(
            classes=corpus.classes,
            target="instrument",
            taxa=corpus.taxa,
            spec=self.spec,
            features=self.spec.names,
            network=self._network(fold),
            calibration=self._calibration([n for n in corpus.fits[1:] if n != fold]),
            estimate={},
            training=self.effort | {"rows": len(corpus.table)},
            traits=[*TRAITS, ENSEMBLE],
        )
        is_marked = corpus.table["is_plain"] & (corpus.table["kind"] == RECORDED)
        learnt = self.examples(fold, is_marked.to_numpy() & ~corpus.in_fold(fold)).values
        return replace(model, fingerprints=feature_fingerprints(model.network, learnt))

    def on_trial(self, fold: int | None) -> Model:
        """`model`, with its own convolutional network, under a name that the cache cannot know."""
        if not self.encoded:
            return self.model(fold)
        first, cnn_set = self.spec.sets
        formula = partial(cnn, weights=self.encoded[fold].weights)
        own = replace(cnn_set, name=uuid.uuid4().hex, formula=formula)
        return replace(self.model(fold), spec=FeatureSpec((first, own)))

    def shipped(self, fold: int | None = None) -> Model:
        """`model`, with its exemplars."""
        is_solo = (self.corpus.table["semitones"] == 0).to_numpy() & ~self.corpus.in_fold(fold)
        solos = self.examples(fold, is_solo)
        values, labels = choose_exemplars(solos, _EXEMPLARS, self.effort["seed"])
        return replace(self.model(fold), exemplars=Exemplars(halved(values), labels))

    def _network(self, fold: int | None) -> Network:
        network = self._networks[fold]
        favours = [
            _FAVOURED_FAMILIES.get(family, 0)
            + _FAVOURED_CLASSES.get(name, 0)
            + _FAVOUR_FOR_FEW * (name in _OF_FEW_PLAYERS)
            for name, family in zip(self.corpus.classes, self.corpus.families, strict=True)
        ]
        favours += [_FAVOURED_FAMILIES[OTHER]] * (len(network.output_bias) > len(favours))
        return network._replace(output_bias=halved(network.output_bias + np.array(favours)))

    def _fitted(self, fold: int | None) -> Network:
        kept = ~self.corpus.in_fold(fold)
        examples, table = self.examples(fold, kept), self.corpus.table[kept]
        fitted = fit_network(
            examples,
            self.corpus.families,
            shares=_shares(table),
            views=[np.isin(self.spec.names, names) for names in self.spec.columns.values()],
            fit_member=partial(
                fit_member, *(table[x].to_numpy() for x in ("original", "is_spoilt"))
            ),
            **self.effort,
        )
        fitted = _with_traits(fitted, examples.values, table, self.effort["seed"])
        return Network(*fitted[:3], *map(halved, fitted[3:]))

    def _calibration(self, folds: list[int]) -> Calibration:
        """From recordings that each fold left out: clean and altered alike, and every class."""
        table, parts, labels = self.corpus.table, [], []
        known = table[(table["kind"] == RECORDED) & (table["family"] != OTHER)]
        left_out = [source for fold in folds for source in self.corpus.folds[fold]]
        known = known[(known["semitones"] == 0) & known["source"].isin(left_out)]
        chosen = _balanced(known, self.effort["seed"])
        for fold in folds:
            rows = chosen[self.corpus.in_fold(fold)[chosen]]
            parts.append(self._network(fold).run(self.examples(fold, rows).values))
            labels.append(self.corpus.examples.labels[rows])
        outputs, truth = Outputs(*map(np.concatenate, zip(*parts, strict=True))), np.hstack(labels)
        calibration = calibrate(outputs, truth, self.corpus.families)

        probabilities = calibration.probabilities(outputs, self.corpus.families)
        best, kin = probabilities.argmax(axis=1), same_family(self.corpus.families)
        family_confidence = (probabilities * kin[best]).sum(axis=1)
        return calibration._replace(
            min_confidence=_limit(probabilities.max(axis=1), best == truth, _RIGHT_IF_UNFLAGGED),
            min_family_confidence=_limit(
                family_confidence, kin[best, truth] > 0, _FAMILY_RIGHT_IF_UNFLAGGED
            ),
        )


def _balanced(table: pd.DataFrame, seed: int) -> np.ndarray:
    """Rows drawn so that every class counts alike, half of it plain and half altered."""
    cells = ["instrument", "is_plain"]
    sizes = table.groupby([*cells, "source"])["note"].transform("size")
    drawn = table.groupby(cells).sample(
        _CALIBRATION_ROWS // 2, replace=True, weights=sizes**-0.5, random_state=seed
    )
    return drawn.index.to_numpy()


def _limit(confidence: np.ndarray, is_right: np.ndarray, wanted: float) -> float:
    """The lowest limit above which the `wanted` share is right, unless that flags too many."""
    order = np.argsort(-confidence, kind="stable")
    precision = np.cumsum(is_right[order]) / np.arange(1, len(order) + 1)
    last = np.flatnonzero(precision >= wanted).max(initial=int((1 - _MOST_FLAGGED) * len(order)))
    return float(confidence[order[last]])


def _shares(table: pd.DataFrame) -> np.ndarray:
    """How often each row is drawn. The numbers of copies already balance a class's sources."""
    cells = table.groupby(["instrument", "source"])["is_plain"]
    plain, size = cells.transform("sum"), cells.transform("size")
    weights = (_PLAIN_SHARE * (size - plain) / plain).where(table["is_plain"] & (size > plain), 1)
    weights *= np.where(
        (table["semitones"] != 0) & (table["family"] == "string"), _RELATIVE_WEIGHT, 1
    )
    weights *= np.where(table["kind"] == CUT, _CUT_WEIGHT, 1)
    weights /= np.where(table["source"].isin(sources()["twins"]), 2, 1)
    weights /= weights.groupby(table["instrument"]).transform("sum")
    by_family = dict.fromkeys(ORCHESTRA, _ORCHESTRAL_SHARE) | {OTHER: _OTHER_SHARE}
    return (weights * table["family"].map(by_family).fillna(1)).to_numpy()


def _with_traits(network: Network, values: np.ndarray, table: pd.DataFrame, seed: int) -> Network:
    """Read each trait from the hidden layer, among the sounds that can have it."""
    rng, weights, biases = np.random.default_rng(seed), [], []
    for trait, (_, instruments, usual) in (TRAITS | {ENSEMBLE: ("", {OTHER}, None)}).items():
        # Where the usual kind has a name, a sound without one may be of either kind.
        can = table["instrument"].isin(instruments) & ((table["trait"] != "") | (usual is None))
        sides = can & (table["trait"] != trait), can & (table["trait"] == trait)
        if all(side.any() for side in sides):
            rows = np.hstack([rng.choice(np.flatnonzero(side), _TRAIT_ROWS) for side in sides])
            fitted = LogisticRegression(max_iter=300, **logistic_penalty(C=0.01))
            fitted.fit(network.embed(values[rows]), np.repeat([0, 1], _TRAIT_ROWS))
            weights.append(fitted.coef_[0])
            biases.append(fitted.intercept_[0])
        else:
            weights.append(np.zeros_like(network.hidden_bias))
            biases.append(0)
    return network._replace(trait_weights=np.column_stack(weights), trait_bias=np.array(biases))


def halved(array: np.ndarray) -> np.ndarray:
    """Rounded to half precision, in which the file then stores it."""
    return array.astype(np.float16).astype(np.float32)
