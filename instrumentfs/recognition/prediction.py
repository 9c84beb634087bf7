"""From sounds to a model's answers."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from ..audio.sound import Sound
from ..errors import InputError, Skipped
from ..features.failures import keep_usable
from ..features.mix.definitions import PITCHED
from ..features.mix.networks import bundled_weights
from ..features.mix.tracking import Pitches
from ..util.runner import Runner
from .analysis import Analysis, analyse_sounds
from .answers import Answer, pooled_answers, stretches, type_of
from .categories.names import LOOP, OTHER_CATEGORIES
from .mixes.answers import covered, mix_answer
from .storage import bundled_categoriser

if TYPE_CHECKING:
    from .model import Model

_RECORDINGS_AT_ONCE = 256
_SURELY_DRUMS, _KEY_AMONG_DRUMS = 0.8, 0.6  # tuned drums hint at a key, so it needs more confidence


def predict_sounds(
    model: "Model",
    sounds: Sequence[Sound],
    skipped: Skipped,
    runner: Runner,
    *,
    timeline: bool = False,
    mix: bool = False,
    strict: bool = False,
) -> tuple[list[Answer], Skipped]:
    """An answer for each usable sound, which may hold its `timeline`; and all that is `skipped`.

    With `mix` it gains `instruments`, and the timeline is theirs.
    """
    if mix:
        covered(model.classes)  # refuses before any work
    elif timeline:
        sounds = [sound._replace(split=True) for sound in sounds]
    results = analyse_sounds(sounds, model.spec, runner, mix=mix)
    usable, skipped = keep_usable(sounds, results, skipped, strict)
    answers = (answer_mixes if mix else answer_analyses)(model, list(usable.values()), timeline)
    return [{"path": sounds[n].name} | x for n, x in zip(usable, answers, strict=True)], skipped


def can_mix(model: "Model") -> bool:
    return set(PITCHED) <= set(model.classes)


def check_can_mix(model: "Model") -> None:
    if not can_mix(model):
        raise InputError("--mix goes with the bundled model, or with one that extends it")


def answer_analyses(
    model: "Model", analyses: Sequence[Analysis], timeline: bool = False, with_alone: bool = False
) -> Iterator[Answer]:
    """An answer for each analysed recording. For `with_alone`, see `pooled_answers`."""
    found = _batch_answers(model, analyses, timeline, with_alone)
    if model.loops is None:
        return found
    none = dict.fromkeys(model.classes, 0.0)
    as_loops = _batch_answers(model.for_loops, analyses, False, with_alone)
    return (
        answer | first | {"probabilities": none | first["probabilities"]}
        if first["category"] == LOOP
        else answer
        for answer, first in zip(found, as_loops, strict=True)
    )


def _batch_answers(
    model: "Model", analyses: Sequence[Analysis], timeline: bool, with_alone: bool
) -> Iterator[Answer]:
    """The recordings are run in batches, which is far quicker."""
    categoriser = model.categoriser or bundled_categoriser()
    for first in range(0, len(analyses), _RECORDINGS_AT_ONCE):
        part = analyses[first : first + _RECORDINGS_AT_ONCE]
        groups = [each.notes for each in part]
        values = np.concatenate([each.values for each in part])
        outputs, end = model.network.run(values[:, model.positions]), 0
        solos = [each.solo for each in part] if model.categoriser else []
        several = [each.several for each in part]
        pooled = pooled_answers(model.answerer, groups, outputs, several, solos, with_alone)
        profiles = np.array([each.profile for each in part], np.float32)
        is_sure = [bool(model.categoriser) and _is_sure_instrument(each) for each in pooled]
        categories = categoriser.answers(profiles, is_sure)
        for answer, analysis, category in zip(pooled, part, categories, strict=True):
            is_own = category["category"] in OTHER_CATEGORIES
            answer.update(category, by_category=is_own and model.categoriser is not None)
            answer.update(analysis.figures(), bpm=analysis.tempo_as(answer["category"]))
            is_drums = answer.get("family") == "drums" and model.categoriser is not None
            is_faint = (analysis.key_confidence or 0) < _KEY_AMONG_DRUMS
            if is_drums and is_faint and answer["family_confidence"] > _SURELY_DRUMS:
                answer.update(key=None, key_confidence=None)
            # The pitch of a chord or a beat would be one that nobody plays.
            if answer["key"] or (is_drums and answer["category"] == LOOP):
                answer.update(pitch=None, pitch_hz=None)
            if timeline:
                rows = slice(end, end := end + len(analysis.notes))
                answer["timeline"] = stretches(model.answerer, analysis.notes, outputs.take(rows))
            yield {"type": type_of(answer)} | answer


def _is_sure_instrument(answer: Answer) -> bool:
    return not answer["uncertain"] and answer.get("family") != "voice"


def answer_mixes(
    model: "Model", analyses: Sequence[Analysis], timeline: bool = False
) -> Iterator[Answer]:
    """Each recording's usual answer, with its `instruments`."""
    among = covered(model.classes)
    answers = answer_analyses(model, analyses, with_alone=True)
    for analysis, answer in zip(analyses, answers, strict=True):
        pitches = Pitches(*(getattr(analysis, name) for name in Pitches._fields))
        alone = answer.pop("alone")  # `mix_answer` weighs the two models itself
        yield answer | mix_answer(pitches, bundled_weights(), among, timeline, alone)
