import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import instrumentfs as ifs


def rewritten(source, target, name, content):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        for member in old.namelist():
            new.writestr(member, content if member == name else old.read(member))
    return target


def test_a_saved_model_answers_as_before(model, model_file, table):
    loaded = ifs.load_model(model_file)
    pd.testing.assert_frame_equal(loaded.predict_features(table), model.predict_features(table))
    assert loaded.estimate == model.estimate
    assert all(map(np.array_equal, loaded.exemplars, model.exemplars))


def test_exemplars_are_training_rows_with_their_labels(model, table):
    values, labels = model.exemplars
    rows = table.set_index(table["broad_Band650to900"].astype("f4"))
    found = rows.loc[values[:, model.features.index("broad_Band650to900")], "label"]
    assert found.tolist() == [model.classes[n] for n in labels]
    assert len(labels) == len(table)


@pytest.mark.parametrize("version", [1, 2])
def test_a_stored_model_answers_as_it_did(version, kinds, sound, record):
    """Never replace these files: they stand for the models that users already have."""
    path = Path(__file__).with_name(f"format_{version}.ifs")
    model, stored = ifs.load_model(path), json.loads(path.with_suffix(".json").read_text())
    answers = model.predict([record(sound(k), name=f"{n}.wav") for n, k in enumerate(kinds)])
    assert answers["label"].tolist() == kinds
    assert (model.exemplars is None) == (version == 1)
    assert list(answers)[: 2 + len(stored[0])] == ["path", "type", *stored[0]]
    assert answers["uncertain"].tolist() == [each["uncertain"] for each in stored]
    for found, each in zip(answers["probabilities"], stored, strict=True):
        assert found == pytest.approx(each["probabilities"], abs=1e-3)


def test_the_documented_formula_gives_the_same_probabilities(model_file, table):
    with zipfile.ZipFile(model_file) as archive:
        header = json.loads(archive.read("model.json"))
    with np.load(model_file) as arrays:
        inputs = (table[header["features"]].to_numpy() - arrays["mean"]) / arrays["scale"]
        hidden = np.maximum(
            inputs.clip(-5, 5) @ arrays["hidden_weights"] + arrays["hidden_bias"], 0
        )
        logits = hidden @ arrays["output_weights"] + arrays["output_bias"]
    odds = np.exp(logits / header["calibration"]["temperature"])
    answers = ifs.load_model(model_file).predict_features(table)
    found = pd.DataFrame(answers["probabilities"].tolist())[header["classes"]].to_numpy()
    assert found == pytest.approx(odds / odds.sum(axis=1, keepdims=True), abs=1e-4)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 3}, "format 3, from a newer"),
        ({"feature_set": {"name": "robust", "version": 99}}, "version 99 .* newer"),
        ({"feature_set": {"name": "future", "version": 1}}, "'future' features, from a newer"),
        ({"format": "other"}, "damaged"),
        ({"classes": ["a", "b"]}, "damaged"),
        ({"classes": [1, 2, 3]}, "damaged"),
        ({"meanings": [{"instrument": "a"}] * 3}, "damaged"),
        ({"features": ["broad_LogF0"]}, "damaged"),
        ({"traits": ["electric"]}, "damaged"),
        ({"calibration": None}, "damaged"),
    ],
)
def test_a_wrong_header_is_explained(model_file, tmp_path, change, message):
    with zipfile.ZipFile(model_file) as archive:
        header = json.dumps(json.loads(archive.read("model.json")) | change)
    with pytest.raises(ifs.InputError, match=message):
        ifs.load_model(rewritten(model_file, tmp_path / "bad", "model.json", header))


@pytest.mark.parametrize("array", [np.full(3, np.nan, "<f4"), np.array([{}, {}, {}])])
def test_pickles_and_broken_numbers_are_refused(model_file, tmp_path, array):
    np.save(content := io.BytesIO(), array)
    with pytest.raises(ifs.InputError, match="damaged"):
        ifs.load_model(
            rewritten(model_file, tmp_path / "bad", "output_bias.npy", content.getvalue())
        )


def test_any_cut_or_changed_byte_is_refused_or_harmless(tmp_path, rng):
    original = Path(__file__).with_name("format_1.ifs")
    content, path = original.read_bytes(), tmp_path / "bad"
    network = ifs.load_model(original).network
    for place in [*rng.integers(len(content), size=60), *range(-400, 0, 3)]:
        path.write_bytes(content[:place])
        with pytest.raises(ifs.InputError):
            ifs.load_model(path)
        changed = bytearray(content)
        changed[place] ^= 0x55
        path.write_bytes(changed)
        try:
            loaded = ifs.load_model(path)
        except ifs.InputError:
            continue
        assert all(map(np.array_equal, loaded.network, network))


def test_a_missing_model_is_named(tmp_path):
    with pytest.raises(ifs.InputError, match=r"cannot open the model .*gone"):
        ifs.load_model(tmp_path / "gone")
