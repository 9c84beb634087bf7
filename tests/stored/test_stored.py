"""Files as each format version wrote them. Add one for a new version; never change an old one."""

import gzip
import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile

import instrumentfs as ifs
from signals import write

HERE = Path(__file__).parent


def whole_study(name, folder):
    """A stored study, which must open with every figure as it was."""
    content = gzip.decompress((HERE / name).read_bytes())
    (folder / "results.json").write_bytes(content)
    study = ifs.Study.load(folder / "results.json")
    assert study.to_dict() == json.loads(content)
    return study


@pytest.mark.parametrize("name", ["results-1", "results-1-confounds"])
def test_results_of_format_1_open_whole(name, tmp_path):
    """A full study of 24 of the demo's notes, under two made-up sources."""
    study = whole_study(f"{name}.json.gz", tmp_path)
    assert study.tables["classes"]["Examples"].sum() == 24
    assert {"left_out", "methods", "mistakes", "front_ends"} <= set(study.tables)
    assert ("confounds" in study.tables) == (name != "results-1")


@pytest.mark.slow
def test_released_results_are_saved_with_no_new_keys(tmp_path):
    content = gzip.decompress((HERE / "results-1.json.gz").read_bytes())
    (tmp_path / "results.json").write_bytes(content)
    ifs.Study.load(tmp_path / "results.json").save(tmp_path / "again")
    assert json.loads((tmp_path / "again/results.json").read_bytes()) == json.loads(content)
    assert (tmp_path / "again/figures/top_features.pdf").read_bytes().startswith(b"%PDF")
    assert "24 notes" in (tmp_path / "again/methods.md").read_text("utf-8")


@pytest.mark.parametrize("name", ["timbre44", "auditory44"])
def test_version_1_of_a_feature_set_keeps_its_values(name):
    """Stored tables and models rely on this: a change of formula needs a new version."""
    stored = ifs.read_table(HERE / f"{name}-1.csv")
    again = ifs.extract([ifs.demo_notes() / path for path in stored["path"]], features=name)
    np.testing.assert_allclose(again.iloc[:, -44:], stored.iloc[:, -44:], rtol=2e-3, atol=2e-3)


@pytest.mark.parametrize("name", ["record-1.csv", "record-1.arff", "record-1.parquet"])
def test_a_record_of_format_1_opens_whole(name):
    table = ifs.read_table(HERE / name)
    assert table.attrs["feature_set"] == "librosa+peak"
    assert table.attrs["own_features"] == {"peak": ["peak"]}
    assert table.attrs["keep_level"] is True
    paths = [ifs.demo_notes() / path for path in table["path"]]
    again = ifs.extract(paths, features="librosa", keep_level=True, jobs=1)
    np.testing.assert_allclose(again.iloc[:, 1:], table[again.columns[1:]], rtol=0.02, atol=0.02)


def test_a_sorted_folders_record_of_format_1(tmp_path):
    """Two horn notes were copied to `brass/tuba`. Since then, the user has moved the second."""
    notes, out = [ifs.demo_notes() / f"brass/horn/{x}.ogg" for x in ("A1", "A3")], tmp_path / "out"
    for note, folder in zip(notes, ["brass/tuba", "brass/trumpet"], strict=True):
        (out / folder).mkdir(parents=True)
        shutil.copy(note, out / folder)
    shutil.copy(HERE / "sort-record-1.json", out / ".instrumentfs-sort.json")
    placed = ifs.sort(pd.DataFrame({"path": notes, "label": "oboe"}), out, copy=True)["sorted"]
    assert [each["action"] for each in placed] == ["moved", "present"]


def test_results_with_a_second_test(tmp_path):
    study = whole_study("results-1-second-test.json.gz", tmp_path)
    assert study.tables["left_out_classes"]["Examples"].sum() == 24


def test_the_record_of_a_selected_table():
    assert ifs.read_table(HERE / "record-1-selected.csv").attrs["selected"] == "fisher"


def test_a_model_with_probes_and_marks():
    def spread(y, sr):
        return {"spread": 2 * y.std(), "crossings": (np.diff(np.sign(y)) != 0).mean()}

    with pytest.warns(ifs.DataWarning, match=r"has changed .*\(spread was [^;]*\d\)"):
        model = ifs.load_model(HERE / "model-2-probes.ifs", features=spread)
    assert len(model.fingerprints) == 6


def test_a_table_and_a_model_with_an_embedding_open_without_torch():
    table = ifs.read_table(HERE / "record-1-embedding.csv")
    assert table.attrs["embeddings"]["hf:openai/whisper-tiny"]["revision"].startswith("169d4a43")
    assert table.attrs["joined"] == {"ready": ["ready_1"]}
    answers = ifs.load_model(HERE / "model-2-embedding.ifs").predict_features(table)
    assert list(answers["label"]) == list(table["instrument"])


def test_results_in_which_the_left_out_test_leads(tmp_path):
    study = whole_study("results-1-leading.json.gz", tmp_path)
    assert study.tables["classes"]["Examples"].sum() == 24
    assert study.tables["random_classes"]["Examples"].sum() == 27
    assert "Holm's p" in study.tables["paired_tests"]


def test_older_results_still_lead_with_the_left_out_test(tmp_path):
    study = whole_study("results-1-second-test.json.gz", tmp_path)
    assert "random folds" in study["validation"]
    assert f"{study['left_out']['accuracy']:.1%} of the time" in study.findings[0]


def test_a_models_signatures_know_a_copy(tmp_path):
    """It has learnt the first three horn and flute notes."""
    notes = sorted(ifs.demo_notes().glob("brass/horn/*"))[:5]
    copies = [write(tmp_path / f"{n}.mp3", soundfile.read(x)[0]) for n, x in enumerate(notes)]
    listed = pd.DataFrame({"path": copies, "instrument": "horn"})
    assert ifs.evaluate(listed, model=HERE / "model-2-signatures.ifs", jobs=1)["learnt"] == 3


def test_results_with_trends_and_kinds_of_mistake(tmp_path):
    study = whole_study("results-1-trends.json.gz", tmp_path)
    assert list(study.tables["classes"]["Class"]) == ["cello", "horn", "flute"]
    assert {"all_trends", "mistakes"} <= set(study.tables)


def test_results_of_a_measured_target(tmp_path):
    study = whole_study("results-1-measured.json.gz", tmp_path)
    assert "R²" in study.tables["left_out"]


@pytest.mark.parametrize(("name", "size"), [("mix", 520), ("cnn", 128)])
def test_version_1_of_a_learnt_set_keeps_its_values(name, size):
    """They rest on a bundled network, so new weights for that need a new version."""
    stored = ifs.read_table(HERE / f"{name}-1.csv")
    notes = [ifs.demo_notes() / "woodwind" / path for path in stored["path"]]
    again = ifs.extract(notes, features=name, jobs=1)
    np.testing.assert_allclose(again.iloc[:, -size:], stored.iloc[:, -size:], atol=0.05)


def test_a_model_of_format_3_lists_its_labels():
    """It has learnt six horn notes as `horn;held`, and six piano notes."""
    notes = [ifs.demo_notes() / x for x in ("brass/horn/F3.ogg", "piano/piano/C4v10.ogg")]
    assert list(ifs.load_model(HERE / "model-3.ifs").predict(notes)["label"]) == [
        "held;horn",
        "piano",
    ]
