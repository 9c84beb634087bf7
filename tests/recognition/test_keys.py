"""The key of a chord or a loop, and keys as people write them."""

import librosa
import numpy as np
import pandas as pd
import pytest

import instrumentfs as ifs
from instrumentfs.recognition import analysis
from instrumentfs.util.keys import KEYS, compatible_keys, named_key, read_bpm, read_key
from signals import RATE, beat, kick, played


def answers(*sounds):
    return ifs.predict([(each, RATE) for each in sounds], jobs=1)["predictions"]


def keys(*sounds):
    return [each["key"] for each in answers(*sounds)]


def name(root, mode):
    return f"{librosa.midi_to_note(root, octave=False, unicode=False)} {mode}"


@pytest.mark.parametrize(
    ("intervals", "mode"),
    [
        ((0, 4, 7), "major"),
        ((0, 3, 7), "minor"),
        ((-8, -5, 0), "major"),
        ((-5, 0, 3), "minor"),
        ((0, 4, 7, 10), "major"),
        ((0, 4, 7, 11), "major"),
        ((0, 3, 7, 10), "minor"),
        ((-12, -5, 0, 3, 7, 12), "minor"),
    ],
)
def test_a_chord_has_its_root_and_third_and_no_pitch(intervals, mode, rng):
    roots = range(52, 64)
    found = answers(*(played(np.add(x, intervals), detune=rng.uniform(-0.25, 0.25)) for x in roots))
    assert [each["key"] for each in found] == [name(root, mode) for root in roots]
    assert all(each["pitch"] is None and 0.5 < each["key_confidence"] <= 1 for each in found)


@pytest.mark.parametrize("tonic", [0, 5, 10])
def test_progressions_and_bass_lines(tonic):
    major = np.array([[48, 52, 55], [53, 57, 60], [55, 59, 62], [48, 52, 55]]) + tonic
    minor = np.array([[48, 51, 55], [44, 48, 51], [53, 56, 60], [55, 59, 62]]) + tonic
    riff = np.tile([0, 0, 12, 0, 3, 0, -2, -5], 2) + 36 + tonic
    found = keys(played(*major), played(*minor), played(*riff, seconds=0.25))
    assert found == [name(tonic, "major"), name(tonic, "minor"), name(tonic, "minor")]


def test_notes_drums_and_noise_have_no_key(rng):
    beats = [beat(bpm, rng) for bpm in (80, 92, 110, 128, 150, 174)]
    sounds = [played(40), played(69), played(*[45] * 8, seconds=0.25), kick(), *beats]
    found = answers(*sounds, rng.normal(size=3 * RATE) / 9)
    assert {(each["key"], each["key_confidence"]) for each in found} == {(None, None)}
    assert [each["pitch"] for each in found[:3]] == ["E2", "A4", "A2"]


def test_the_demos_notes_keep_their_pitches():
    assert {each["key"] for each in ifs.predict(ifs.demo_notes())["predictions"]} == {None}


def test_a_plain_note_or_hit_is_not_searched_for_a_key(monkeypatch):
    monkeypatch.setattr(analysis, "find_key", None)
    sounds = [ifs.demo_notes() / "woodwind/flute/C5.ogg", (kick(), RATE)]
    found = [ifs.predict([x], cache=False)["predictions"][0]["type"] for x in sounds]
    assert found == ["flute", "kick"]


def test_real_drum_loops_have_no_key(shared):
    index = pd.read_csv(shared / "library-sounds/index.csv")
    loops = index[(index["category"] == "loop") & index["origin"].str.contains("Drums_|beat.wav")]
    found = ifs.predict([shared / "library-sounds" / x for x in loops["path"]])["predictions"]
    assert len(found) > 10
    assert {each["key"] for each in found} == {None}


@pytest.mark.parametrize(
    ("key", "texts"),
    [
        ("A minor", ["Am", "am", " A MINOR ", "a-min", "8A", "08a"]),
        ("F# major", ["F#", "Gb", "f sharp major", "G\N{MUSIC FLAT SIGN}maj", "F#M", "2B"]),
        ("A# minor", ["Bbm", "bbm", "B flat minor", "3A"]),
        ("B minor", ["bm", "Cbm", "10A"]),
        (None, ["", "H", "13A", "Am7x", "A dorian", "5"]),
    ],
)
def test_keys_as_they_are_typed(key, texts):
    assert {read_key(text) for text in texts} == {key}


def test_keys_in_names_and_tempos_in_cells():
    names = {"pad_Am_120": "A minor", "Rhodes-Ebmaj7": "D# major", "Bass C Minor": "C minor"}
    names |= {"pad_a_minor": "A minor", "pad_f#min": "F# minor", "bb_maj": "A# major", "i_am": None}
    names |= dict.fromkeys(["Amen", "Drum_C3", "Am_to_Cmaj", "take_B", "EDM_kick", "Dmitri"])
    assert {text: named_key(text) for text in names} == names
    texts = "128", "87,5", "120 BPM", "fast", "-90", "1e3", "4000"
    assert list(map(read_bpm, texts)) == [128, 87.5, 120, None, None, None, None]


def test_keys_that_mix_differ_by_one_note_at_most():
    def notes(key):
        return set(librosa.key_to_degrees(key.replace(" ", ":")[:-2]))

    for key in KEYS:
        assert len(set(compatible_keys(key))) == 4
        shared = [len(notes(key) & notes(each)) for each in compatible_keys(key)]
        assert shared == [7, 7, 6, 6]
