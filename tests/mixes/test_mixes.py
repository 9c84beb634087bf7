"""`predict --mix`: which instruments play together, and when."""

import json

import numpy as np
import pandas as pd
import pytest
import soundfile
import soxr
from sklearn.metrics import precision_recall_fscore_support
from sklearn.preprocessing import MultiLabelBinarizer

import instrumentfs as ifs
from instrumentfs.data.packaged import write_trio
from instrumentfs.features.mix import networks, patches, tracking
from instrumentfs.features.mix.definitions import INSTRUMENTS, PITCHED
from instrumentfs.recognition import analysis
from instrumentfs.recognition.answers import _add_second_opinion
from instrumentfs.recognition.mixes import answers, context, pooling, scoring
from signals import RATE, tone, write

TRIO = {"flute": (0, 10), "cello": (3, 16), "clarinet": (8, 16)}


@pytest.fixture(scope="module")
def trio(tmp_path_factory):
    return write_trio(tmp_path_factory.mktemp("mix") / "trio.wav")


@pytest.fixture(scope="module")
def solo(tmp_path_factory):
    folder = ifs.demo_notes() / "woodwind/clarinet"
    notes = [soundfile.read(folder / f"{x}.ogg")[0][:30_000] for x in ["D4", "F4", "As4", "D5"] * 3]
    return write(tmp_path_factory.mktemp("mix") / "solo.wav", np.concatenate(notes))


def heard(sound, **options):
    return ifs.predict(sound, mix=True, **options)["predictions"][0]


def names(answer):
    return {each["instrument"] for each in answer["instruments"]}


def test_a_trio_and_a_solo(trio, solo):
    answer = heard(trio)
    assert names(answer) == set(TRIO)
    assert {each["family"] for each in answer["instruments"]} == {"woodwind", "string"}
    confidences = [each["confidence"] for each in answer["instruments"]]
    assert confidences == sorted(confidences, reverse=True)
    assert names(heard(solo)) == {"clarinet"}


def test_plain_predict_says_several_and_names_the_option(trio, solo, command):
    assert "--mix" in command("predict", trio).out
    both = ifs.predict([trio, solo])["predictions"]
    assert ["several instruments" in each["doubts"] for each in both] == [True, False]
    assert "instruments" not in both[0]


def test_a_second_opinion_moves_probability_only_among_the_instruments_that_it_knows():
    shares = np.full(len(INSTRUMENTS) + 1, 0.1)
    shares[PITCHED.index("oboe")] = 0.6
    scores = np.log([0.2, 0.6, 0.2])
    _add_second_opinion(scores, ["oboe", "flute", "harp"], shares)
    assert np.exp(scores) == pytest.approx([0.8 * 2 / 3, 0.8 / 3, 0.2])


def test_a_single_note_is_not_listened_to_twice(demo_files, monkeypatch):
    monkeypatch.setattr(analysis, "track_pitches", None)
    for file in demo_files[::16]:
        assert len(ifs.predict(file, cache=False, strict=True)["predictions"]) == 1


@pytest.mark.parametrize(("rate", "gain"), [(16_000, 1e-4), (96_000, 30)])
def test_rate_and_level_do_not_matter(rate, gain, trio):
    samples = gain * soxr.resample(soundfile.read(trio)[0], RATE, rate)
    for new, old in zip(
        heard(samples, sr=rate)["instruments"], heard(trio)["instruments"], strict=True
    ):
        assert new["confidence"] == pytest.approx(old["confidence"], abs=0.03)


def test_each_instrument_has_its_own_stretches_in_every_format(trio, tmp_path, command):
    files = [tmp_path / f"t.{suffix}" for suffix in ("csv", "json", "txt", "svg", "png", "arff")]
    outputs = [word for file in files for word in ("-o", file)]
    (answer,) = command("predict", trio, "--mix", "--timeline", "--json", *outputs).json[
        "predictions"
    ]
    for name, span in TRIO.items():
        own = [each for each in answer["timeline"] if each["instrument"] == name]
        inside = sum(max(min(x["end"], span[1]) - max(x["start"], span[0]), 0) for x in own)
        assert inside > 0.5 * max(np.ptp(span), sum(x["end"] - x["start"] for x in own))
        assert f">{name}<" in files[3].read_text("utf-8")
    labels = [each["label"] for each in answer["timeline"]]
    assert ifs.read_table(files[0])["label"].tolist() == labels
    assert json.loads(files[1].read_bytes())["predictions"][0]["timeline"] == answer["timeline"]
    assert [line.split()[2] for line in files[2].read_text().splitlines()] == labels


def test_stretches_overlap_and_end_at_long_rests():
    presence, shares = np.zeros((1_200, 6), "f4"), np.zeros((1_200, 6, len(PITCHED) + 1))
    true = [("oboe", 0, 30), ("tuba", 20, 90), ("oboe", 60, 120)]
    for name, start, end in true:
        presence[10 * start : 10 * end, voice := int(name == "tuba")] = 1
        shares[:, voice, PITCHED.index(name)] = 1
    presence[100:105] = 0  # a breath
    keys = np.tile(np.float32([72, 40, 0, 0, 0, 0]), (1_200, 1))
    pitches = tracking.Pitches(keys, presence, shares, np.zeros(1_200), np.zeros(1_200))
    found = answers.mix_answer(pitches, networks.bundled_weights(), timeline=True)["timeline"]
    assert [(x["label"], round(x["start"]), round(x["end"])) for x in found] == true


def test_notes_that_sound_alike_agree_on_a_name():
    violin, viola, tuba = map(PITCHED.index, ("violin", "viola", "tuba"))
    presence, shares = np.zeros((100, 6), "f4"), np.zeros((100, 6, len(PITCHED) + 1), "f4")
    presence[:, :2], shares[:, 1, tuba] = 1, 1
    shares[:, 0, [violin, viola]] = 0.8, 0.2
    shares[50:60, 0, [violin, viola]] = 0.4, 0.6
    keys = np.tile(np.float32([67, 36, 0, 0, 0, 0]), (100, 1))
    found = context.agreed(tracking.Pitches(keys, presence, shares, np.zeros(100), np.zeros(100)))
    assert (found.shares[:, :2].argmax(axis=2) == [violin, tuba]).all()
    assert found.shares[:, 1, tuba].min() > 0.95


def test_a_viola_is_likelier_among_strings_than_among_winds():
    def gain(*others):
        return context.company_odds(np.isin(INSTRUMENTS, others) * 1.0)[INSTRUMENTS.index("viola")]

    assert gain("violin", "cello") > gain() == 0 > gain("clarinet", "bassoon")
    assert gain("viola") == 0


def test_among(trio):
    assert names(heard(trio, among="flute,cello,tuba")) <= {"flute", "cello", "tuba"}
    assert {each["family"] for each in heard(trio, among="strings")["instruments"]} == {"string"}
    with pytest.raises(ifs.InputError, match="knows none of those"):
        heard(trio, among="harp,marimba")


def test_a_sound_of_no_instrument_lists_none(rng, tmp_path, command):
    hiss = write(tmp_path / "hiss.wav", rng.normal(size=4 * RATE) / 9)
    outputs = ["-o", tmp_path / "t.csv", "-o", tmp_path / "t.png"]
    assert command("predict", hiss, "--mix", "--timeline", *outputs).status == 0


@pytest.mark.parametrize("kind", ["white", "brown", 50, 60, 59.95])
def test_noise_and_hum_are_no_instruments(kind, rng):
    sound = rng.normal(size=6 * RATE)
    if kind != "white":
        hum = None if kind == "brown" else tone(kind, 1 / np.arange(1, 8), 6)
        sound = np.cumsum(sound) if hum is None else hum + sound / 300
    assert heard(sound, sr=RATE)["instruments"] == []


def line(instrument, seconds):
    """The demo's notes of one instrument, a second of each, over and over."""
    (folder,) = ifs.demo_notes().glob(f"*/{instrument}")
    notes = [soundfile.read(file)[0][:RATE] for file in sorted(folder.iterdir())]
    return np.resize(np.concatenate([x / x.std() for x in notes]), seconds * RATE) / 20


@pytest.mark.slow
def test_the_length_of_the_rest_plays_no_part(trio):
    answers = [
        heard(np.r_[line("trumpet", 32), line("cello", rest)], sr=RATE, timeline=True)
        for rest in (60, 328)
    ]
    for answer, end in zip(answers, (92, 360), strict=True):
        for name, span in {"trumpet": (0, 32), "cello": (32, end)}.items():
            own = [each for each in answer["timeline"] if each["label"] == name]
            longest = max(own, key=lambda each: each["end"] - each["start"])
            assert (longest["start"], longest["end"]) == pytest.approx(span, abs=2)
    short, long = ({x["instrument"]: x["confidence"] for x in a["instruments"]} for a in answers)
    assert short["trumpet"] == pytest.approx(long["trumpet"], abs=0.05)
    assert names(heard(np.pad(soundfile.read(trio)[0], (0, 344 * RATE)), sr=RATE)) == set(TRIO)


def test_several_instruments_are_heard_after_long_hiss(trio, rng):
    music = soundfile.read(trio)[0]
    sound = np.r_[np.zeros(70 * RATE), music] + rng.normal(size=70 * RATE + len(music)) / 1_000
    for mix in (False, True):
        assert (
            "several instruments"
            in ifs.predict(sound, sr=RATE, mix=mix)["predictions"][0]["doubts"]
        )


def test_a_sure_family_stands_in_for_unsure_instruments():
    found = np.zeros(len(INSTRUMENTS) + len(pooling.FAMILIES))
    every = [*INSTRUMENTS, *pooling.FAMILIES]
    for name, confidence in {"horn": 0.3, "brass": 0.9, "cello": 0.7, "string": 0.95}.items():
        found[every.index(name)] = confidence
    assert [every[n] for n in answers.listed_names(found)] == ["brass", "cello"]


def test_pieces_give_what_the_whole_gives(trio, monkeypatch):
    samples, weights = soundfile.read(trio, dtype="float32")[0], networks.bundled_weights()
    whole = tracking.track_pitches(samples, RATE, weights)
    monkeypatch.setattr(tracking, "_BLOCK", 30 * patches.STEP * patches.HOP)
    tracker = tracking.PitchTracker(RATE, weights)
    for piece in np.array_split(samples, 23):
        tracker.add(piece)
    parts = tracker.finish()
    assert len(parts.level) == len(whole.level) == 160
    np.testing.assert_allclose(parts.level, whole.level, atol=0.6)
    assert np.abs(parts.presence.sum(axis=1) - whole.presence.sum(axis=1)).mean() < 0.1


@pytest.mark.parametrize("key", [36, 57, 69, 88])
def test_a_partial_lies_at_its_key(key):
    levels, _ = patches.spectrogram(tone(440 * 2 ** ((key - 69) / 12), rate=patches.RATE))
    peak = np.flatnonzero(levels[:, 20] == levels[:, 20].max()).mean()
    assert patches.LOWEST_KEY + peak / patches.BINS_A_KEY == pytest.approx(
        key, abs=0.7 if key < 40 else 0.2
    )


def test_neighbours_are_counted_in_semitones():
    chord = np.array([[100, 135, 40, 400]])  # itself, a fifth above, an octave below, far above
    (row,) = patches.neighbours(np.array([100]), chord, np.array([[1, 0.5, 0.25, 0.75]]))
    assert {n - 30: row[n] for n in np.flatnonzero(row)} == {0: 1, 7: 0.5, -12: 0.25, 30: 0.75}


def test_scores_are_scikit_learns(rng):
    pool = np.array(PITCHED[:8])
    truth, guesses = ([set(pool[rng.random(8) < 0.3]) for _ in range(40)] for _ in range(2))
    found = scoring.set_scores(
        *([scoring.read_names(";".join(x)) for x in each] for each in (truth, guesses))
    )
    binary = list(map(MultiLabelBinarizer(classes=pool).fit_transform, (truth, guesses)))
    micro = precision_recall_fscore_support(*binary, average="micro")[:3]
    assert [found[key] for key in ("precision", "recall", "f1")] == pytest.approx(micro)
    each = precision_recall_fscore_support(*binary, average=None)[2]
    assert [found["per_instrument"][name]["f1"] for name in pool] == pytest.approx(each)


def test_evaluate_scores_a_manifest_of_sets(trio, solo, tmp_path, command):
    rows = {"path": [trio, solo], "Instruments": ["Flute; violoncello;clarinet;piano", "clarinet"]}
    pd.DataFrame(rows).to_csv(manifest := tmp_path / "m.csv", index=False)
    result = command("evaluate", manifest, "--model", "bundled", "--json").json
    assert (result["precision"], result["recall"]) == (1, 0.8)
    assert result["per_instrument"]["piano"]["recall"] == 0
    assert result["family"]["per_family"]["woodwind"] == {
        "precision": 1,
        "recall": 1,
        "f1": 1,
        "n": 2,
    }
    assert "all (micro)" in command("evaluate", manifest, "--model", "bundled").out


def test_the_model_is_small():
    assert networks.WEIGHTS_FILE.stat().st_size < 5e6


def test_overlapping_rows_are_scored_second_by_second(trio, tmp_path, command):
    rows = [(trio, *span, name.title()) for name, span in TRIO.items()]
    table = pd.DataFrame(rows, columns=["path", "start", "end", "instrument"])
    result, found = ifs.evaluate(table, model="bundled"), heard(trio, timeline=True)["timeline"]
    true = {(name, second) for name, span in TRIO.items() for second in range(*span)}
    given = {
        (each["instrument"], second)
        for each in found
        for second in range(16)
        if each["start"] < second + 1 and each["end"] > second
    }
    assert result["precision"] == pytest.approx(len(true & given) / len(given))
    assert result["recall"] == pytest.approx(len(true & given) / len(true))
    assert result["per_instrument"]["cello"]["n"] == 13
    assert result["always"]["precision"] == pytest.approx(len(true) / 48)

    rest = pd.DataFrame([(f"{trio.parent}/./trio.wav", 2, 3, "")], columns=table.columns)
    assert ifs.evaluate(pd.concat([table, rest]), model="bundled")["f1"] == result["f1"]
    notes = table.assign(start=[0, 1, 2], end=[1.02, 2, 3])
    assert "accuracy" in ifs.evaluate(pd.concat([notes, notes[:1]]), model="bundled")

    table[:1].to_csv(tmp_path / "one.csv", index=False)
    shown = command("evaluate", tmp_path / "one.csv", "--model", "bundled", "--timeline").out
    assert "Everything always plays" in shown
