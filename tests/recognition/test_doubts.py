import numpy as np
import pytest

from instrumentfs.recognition.answers import Answerer, answers, taxa_of
from instrumentfs.recognition.calibration import Calibration
from instrumentfs.recognition.network import Outputs
from instrumentfs.recognition.notes import clipped_share
from instrumentfs.report.predictions import prediction_table
from instrumentfs.util.pitches import note_name

CLASSES = ["horn", "trombone", "violin", "guitar"]
ANSWERER = Answerer(
    CLASSES,
    taxa_of(CLASSES, "instrument"),
    Calibration(1, 0.7, 0.3, 2, min_family_confidence=0.8),
    ["electric", "pizzicato", "several"],
)


def answer(shares, other=0.0, traits=(-1, -1, -1)):
    outputs = Outputs(np.log([shares]), np.array([other]), np.ones(1), np.array([traits]))
    return answers(ANSWERER, outputs)[0]


@pytest.mark.parametrize(
    ("shares", "other", "several", "flags", "doubts"),
    [
        ([0.9, 0.08, 0.01, 0.01], 0, -1, (False, False), []),
        ([0.5, 0.48, 0.01, 0.01], 0, -1, (True, False), ["ambiguous"]),
        ([0.5, 0.01, 0.48, 0.01], 0, -1, (True, True), ["ambiguous"]),
        ([0.9, 0.08, 0.01, 0.01], 0.6, -1, (True, True), ["unlike anything known"]),
        ([0.9, 0.08, 0.01, 0.01], 0.6, 1, (True, True), ["several instruments"]),
    ],
)
def test_family_and_instrument_are_flagged_apart(shares, other, several, flags, doubts):
    found = answer(shares, other, (-1, -1, several))
    assert ((found["uncertain"], found["family_uncertain"]), found["doubts"]) == (flags, doubts)


def test_the_terminal_names_a_sure_family():
    found = answer([0.5, 0.48, 0.01, 0.01]) | {"path": "a", "pitch": None}
    (row,) = prediction_table([found | {"doubts": ["ambiguous", "clipped"]}]).rows
    assert row[-1] == "uncertain: brass, perhaps horn or trombone (clipped)"


def test_a_trait_is_given_only_to_instruments_that_can_have_it():
    found = [answer(np.roll([0.97, 0.01, 0.01, 0.01], n), traits=(1, 1, -1)) for n in (0, 2, 3)]
    assert [(each["variant"], each["technique"]) for each in found] == [
        (None, None),
        (None, "pizzicato"),
        ("electric", None),
    ]


def test_faults_of_a_recording_are_named(model, kinds, sound, record, rng):
    clean = sound(kinds[0], seconds=1)
    takes = {
        "clean": clean,
        "clipped": np.clip(5 * clean, -1, 1),
        "noisy": clean + rng.normal(0, 0.04, len(clean)),
        "too short": clean[2_000:4_000],
    }
    for name, take in takes.items():
        (doubts,) = model.predict(record(take))["doubts"]
        assert set(doubts) & set(takes) == {name} - {"clean"}


def test_a_pure_tone_is_not_clipped():
    assert clipped_share(np.sin(np.arange(20_000) / 17)) == 0


def test_a_piano_is_named_by_its_stretched_tuning():
    sharp = 4186 * 2 ** (0.6 / 12)
    assert (note_name(sharp), note_name(sharp, is_piano=True)) == ("C#8", "C8")
