import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import instrumentfs as ifs
from instrumentfs.data.taxonomy import FAMILY_OF
from instrumentfs.features.catalogue import feature_set
from instrumentfs.recognition.model import BUNDLED
from instrumentfs.recognition.network import log_softmax
from instrumentfs.recognition.storage import BUNDLED_CATEGORISER
from signals import hats, write


@pytest.fixture(scope="module")
def bundled():
    return ifs.load_model()


def test_it_is_small_and_knows_a_library(bundled):
    files = [BUNDLED, BUNDLED_CATEGORISER, *BUNDLED.parents[1].rglob("weights.npz")]
    assert sum(file.stat().st_size for file in files) < 12e6
    assert len(bundled.classes) == 40
    assert set(bundled.families) == set(FAMILY_OF.values())
    assert np.bincount(bundled.exemplars.labels).tolist() == [48] * 41


def test_it_names_the_demos_recordings_and_their_pitches(bundled, demo_files):
    """It was trained on these sources, so this guards the way from a file to an answer."""
    answers = bundled.predict(demo_files, jobs=2)
    assert (answers["instrument"] == [file.parent.name for file in demo_files]).mean() > 0.9
    assert (answers["family"] == [file.parents[1].name for file in demo_files]).mean() > 0.97
    named = [re.match(r"[A-G]s?\d", file.stem)[0].replace("s", "#") for file in demo_files]
    assert (answers["pitch"] == named).mean() > 0.9


@pytest.mark.slow
def test_it_names_recordings_that_it_was_not_trained_on(bundled, shared):
    index = pd.read_csv(shared / "more-sounds/index.csv").query("use == 'test'")
    index = index[index["instrument"].isin(bundled.classes)]
    answers = bundled.predict([shared / "more-sounds" / path for path in index["path"]], jobs=2)
    truth = index.set_index("path")["instrument"].rename(lambda x: str(shared / "more-sounds" / x))
    truth = truth[answers["path"]].reset_index(drop=True)
    assert len(truth) > 400
    assert (answers["instrument"] == truth).mean() > 0.8
    assert (answers["family"] == truth.map(FAMILY_OF)).mean() > 0.92


@pytest.fixture(scope="module")
def demo():
    return ifs.extract(ifs.demo_notes(), features="robust+broad+cnn", jobs=1, verbose=False)


def oboes():
    return sorted(ifs.demo_notes().glob("*/oboe/*.ogg"))


def table_of(demo, sets):
    others = {"robust", "broad", "cnn"} - set(sets.split("+"))
    return demo.drop(columns=[name for each in others for name in feature_set(each).names])


@pytest.mark.parametrize(
    ("sets", "least"), [("broad+cnn", 0.85), ("broad", 0.85), ("robust", 0.75)]
)
def test_tables_of_fewer_features_get_the_right_answers(bundled, demo, sets, least, tmp_path):
    bundled.save(tmp_path / "copy.ifs")
    answers = ifs.load_model(tmp_path / "copy.ifs").predict_features(table_of(demo, sets))
    assert (answers["instrument"] == demo["instrument"]).mean() > least
    assert (answers["family"] == demo["family"]).mean() > least + 0.1


def test_a_table_of_broad_features_can_teach_it(demo):
    table = table_of(demo, "broad").query("instrument == 'oboe'").assign(instrument="shawm")
    taught = ifs.train(table, extend="bundled", verbose=False)
    assert taught.features == list(feature_set("broad").names)
    notes = [ifs.demo_notes() / path for path in (table["path"].iloc[0], "piano/piano/C4v10.ogg")]
    assert taught.predict(notes)["label"].tolist() == ["shawm", "piano"]


def test_an_extension_from_audio_still_reads_tables_of_broad_features(demo, tmp_path):
    files = pd.DataFrame({"path": oboes(), "label": "shawm"})
    ifs.train(files, output=tmp_path / "mine.ifs", extend="bundled", verbose=False)
    answers = ifs.load_model(tmp_path / "mine.ifs").predict_features(table_of(demo, "broad"))
    is_right = answers["label"] == demo["instrument"].replace("oboe", "shawm")
    assert is_right[demo["instrument"] == "oboe"].all()
    assert is_right.mean() > 0.85


def test_a_score_of_cnn_features_on_notes_that_they_learnt_is_no_test(demo, recwarn):
    table = table_of(demo, "cnn")[::3]
    with pytest.warns(
        ifs.DataWarning, match=f"labels of {len(table)} of these {len(table)} sounds"
    ):
        ifs.evaluate(table, folds=2, verbose=False)
    ifs.evaluate(table_of(demo, "broad")[::3], folds=2, verbose=False)
    assert not [each for each in recwarn if "cnn" in str(each.message)]


def test_the_logits_are_linear_in_the_embedding(bundled):
    network, values = bundled.network, bundled.exemplars.values
    logits = network.embed(values) @ network.output_weights + network.output_bias
    assert log_softmax(logits[:, :-1]) == pytest.approx(network.run(values).scores, abs=1e-4)
    assert (logits.argmax(axis=1) == bundled.exemplars.labels).mean() > 0.7


def drum(kind, rate=22_050):
    time, hiss = (
        np.arange(rate // 4) / rate,
        np.random.default_rng(0).standard_normal(rate // 4 + 2),
    )
    if kind == "kick":
        return np.sin(2 * np.pi * (50 * time - 3 * np.exp(-40 * time))) * np.exp(-15 * time) / 2
    return np.diff(hiss, 2) * np.exp(-45 * time) / 12


def test_drums_are_named_and_their_loop_is_flagged(bundled, record):
    kick, hat = drum("kick"), drum("hat")
    takes = [kick], [hat], [kick, hat] * 4
    answers = bundled.predict([record(*x, name=f"{n}.wav") for n, x in enumerate(takes)])
    assert answers["label"][:2].tolist() == ["kick", "hat"]
    assert answers["uncertain"].tolist() == [False, False, True]
    assert answers["doubts"].tolist() == [[], [], ["several instruments"]]


@pytest.mark.parametrize("hz", [41, 49, 62])
def test_a_long_tuned_808_is_a_bass_and_a_short_one_a_kick(bundled, hz):
    time = np.arange(3 * 44_100) / 44_100
    sweep = np.sin(2 * np.pi * (hz * time - np.exp(-60 * time)))
    sounds = [np.tanh(2 * sweep * np.exp(-time / decay)) * (3 - time) / 4 for decay in (0.1, 1)]
    short, long = bundled.predict(sounds, sr=44_100).itertuples()
    assert (short.label, long.label, long.variant) == ("kick", "synth", "bass")
    assert long.pitch_hz == pytest.approx(hz, rel=0.02)


def test_a_hat_that_rings_is_open(bundled, rng, tmp_path):
    answers = bundled.predict(sounds := hats(rng), sr=44_100)
    assert answers[["label", "variant"]].to_numpy().tolist() == [["hat", "closed"], ["hat", "open"]]
    closed, ringing = (write(tmp_path / f"{n}.wav", x) for n, x in enumerate(sounds))
    for name, expected in [
        ("Open Hi-Hats", [ringing]),
        ("closed hat", [closed]),
        ("hats", [closed, ringing]),
        ("ride,pads,synth bass", []),
    ]:
        found = ifs.find(tmp_path, classes=name, verbose=False)["sounds"]
        assert [Path(each["path"]).name for each in found] == [each.name for each in expected]


def test_its_classes_are_scored_under_their_usual_spellings(record, tmp_path):
    for folder, kind in ("BD", "kick"), ("Hi-Hats", "hat"):
        (tmp_path / folder).mkdir()
        record(drum(kind), name=f"{folder}/a.wav")
    result = ifs.evaluate(tmp_path, model="bundled", verbose=False)
    assert result["per_class"] == {"hat": 1, "kick": 1}


@pytest.mark.parametrize(
    "names", ["Clav Rhodes Wurlitzer", "Claves Shakers Tambourines", "Piano Rhodes Toy"]
)
def test_own_classes_are_scored_in_folders_that_the_taxonomy_respells(names, tmp_path):
    rows = []
    for name, instrument in zip(names.split(), ["flute", "piano", "tuba"], strict=True):
        notes = sorted(ifs.demo_notes().glob(f"*/{instrument}/*.ogg"))
        rows += [(note, name) for note in notes[::2]]
        (tmp_path / name).mkdir()
        shutil.copy(notes[3], tmp_path / name)
    model = ifs.train(pd.DataFrame(rows, columns=["path", "label"]), folds=2, verbose=False)
    result = ifs.evaluate(tmp_path, model=model, verbose=False)
    assert result["per_class"] == dict.fromkeys(names.split(), 1)


def test_among_narrows_the_classes(bundled, command, record):
    path = record(drum("kick"))
    (answer,) = ifs.predict(path, among="Brass, Violins")["predictions"]
    assert set(answer["probabilities"]) == {"horn", "trombone", "trumpet", "tuba", "violin"}
    assert sum(answer["probabilities"].values()) == pytest.approx(1)
    assert bundled.predict(path, among=["piano"])["label"].tolist() == ["piano"]
    status, _, err = command("predict", path, "--among", "kick,kazoo")
    assert (status, "no class or family 'kazoo'" in err) == (2, True)


def test_answers_never_contradict_themselves(bundled, rng):
    values = rng.normal(bundled.network.mean, bundled.network.scale, (300, len(bundled.features)))
    for each in bundled.predict_features(
        pd.DataFrame(values, columns=bundled.features)
    ).itertuples():
        shares = pd.Series(each.probabilities)
        assert shares.sum() == pytest.approx(1)
        assert [each.label, *each.runners_up] == shares.nlargest(3).index.tolist()
        assert (each.instrument, each.family) == (each.label, FAMILY_OF[each.label])
        assert each.family_confidence == pytest.approx(shares.groupby(FAMILY_OF).sum()[each.family])


@pytest.mark.parametrize("tilt", [0, 0.5, 1])
def test_noise_is_uncertain(bundled, record, rng, tilt):
    noise = np.fft.irfft(np.fft.rfft(rng.standard_normal(40_000)) / np.arange(20, 20_021) ** tilt)
    assert bundled.predict(record(noise / np.abs(noise).max()))["uncertain"].tolist() == [True]


def test_a_name_changes_nothing(bundled, kinds, sound, record, tmp_path):
    path = record(sound(kinds[0]), 0.2, sound(kinds[1]))
    answers = bundled.predict([path, shutil.copy(path, tmp_path / "Tuba.ff.C3C4.aiff")])
    assert answers["probabilities"][0] == answers["probabilities"][1]


def test_one_note_needs_no_heavy_library(kinds, sound, record):
    arguments = ["-X", "importtime", "-m", "instrumentfs", "predict", record(sound(kinds[0]))]
    run = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert "numpy" in imported
    assert not imported & {"sklearn", "pandas", "numba", "librosa", "matplotlib", "scipy.signal"}


def test_the_recordings_get_their_families(bundled, shared):
    index = pd.read_csv(shared / "recordings" / "index.csv")
    answers = bundled.predict([shared / "recordings" / path for path in index["path"]])
    assert answers["family"].tolist() == index["family"].tolist()


def test_plucked_strings_get_their_finer_answers(bundled, shared):
    folder = shared / "more-sounds"
    for pattern, key, value in [
        ("karoryfer-meatbass/*/pizz*", "technique", "pizzicato"),
        ("karoryfer-emilyguitar/*/*", "variant", "electric"),
        ("freepats-guitar/*/*", "variant", "acoustic"),
    ]:
        answers = bundled.predict(sorted(folder.glob(pattern))[::4])
        assert (answers[key] == value).mean() > 0.7


def test_the_sounds_of_a_pack_get_their_names(bundled, shared):
    """It was trained on these, so this guards their labels and variants."""
    index = pd.read_csv(shared / "new-sounds/index.csv")[::3].reset_index()
    answers = bundled.predict([shared / "new-sounds" / path for path in index["path"]])
    names = answers["label"].mask(answers["label"] == "synth", "synth_" + answers["variant"])
    assert (names == index["instrument"]).groupby(index["instrument"]).mean().min() > 0.7


def test_an_earlier_pages_names_for_the_later_classes_are_not_taught(shared):
    index = pd.read_csv(shared / "new-sounds/index.csv").query("instrument == 'tambourine'")
    paths = [*(shared / "new-sounds" / x for x in index["path"][:4]), *oboes()[:2]]
    labels = ["hat"] * 4 + ["oboe", "flute"]
    sheet = pd.DataFrame({"path": paths, "label": labels, "doubtful_guess": ""})
    with pytest.warns(ifs.DataWarning, match=f"an earlier model may have given .*{paths[5].name}"):
        taught = ifs.train(sheet, extend="bundled", verbose=False)
    assert taught.training["examples"] == 1
    assert set(taught.predict(paths[:4])["label"]) == {"tambourine"}


def test_pitches_match_the_file_names(bundled, shared):
    answers = bundled.predict(shared / "layouts" / "tinysol")
    assert answers["pitch"].tolist() == ["A#1", "A2", "C4"]
