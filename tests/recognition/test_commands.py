import json

import pytest

import instrumentfs as ifs


def test_train_prints_and_stores_its_estimate(command, manifest, kinds, tmp_path):
    options = ["--target", "label", "--select", "mrmr", "-k", 8, "--jobs", 1]
    status, out, _ = command("train", manifest, "-o", tmp_path / "m.ifs", *options)
    model = ifs.load_model(tmp_path / "m.ifs")
    assert status == 0
    assert "each source left out in turn" in out
    assert f"{model.estimate['balanced_accuracy']:.1%}" in out
    assert all(kind in out for kind in kinds)
    assert (model.spec.features, len(model.features)) == ("broad", 8)


def test_a_folder_keeps_its_order_in_worker_processes(command, manifest, model_file, table):
    status, out, _ = command("predict", manifest.parent, "--model", model_file, "--json")
    expected = table.sort_values("path")
    answers = json.loads(out)["predictions"]
    assert status == 0
    assert [each["path"] for each in answers] == [
        str(manifest.parent / p) for p in expected["path"]
    ]
    assert [each["label"] for each in answers] == expected["label"].tolist()


def test_json_has_the_fixed_keys_and_names_skipped_files(command, kinds, sound, record):
    paths = record(sound(kinds[0])), record(1, name="silent.wav")
    status, out, err = command("predict", *paths, "--json")
    document = json.loads(out)
    keys = {"path", "label", "confidence", "probabilities", "uncertain", "family", "instrument"}
    assert status == 0
    assert keys <= set(document["predictions"][0])
    assert document["skipped"] == [{"path": str(paths[1]), "reason": "it is silent"}]
    assert "1 file skipped" in err
    assert command("predict", *paths, "--strict")[0] == 2


def test_labels_stay_text_in_every_output(command, model_file, kinds, sound, record, tmp_path):
    take = record(*(part for kind in kinds for part in (sound(kind), 2.5)))
    files = [tmp_path / f"out.{suffix}" for suffix in ("csv", "txt", "svg", "PNG", "json")]
    asked = ["predict", take, "--model", model_file, "--timeline"]
    assert all(kind in command(*asked)[1] for kind in kinds)
    assert command(*asked, *(word for file in files for word in ("-o", file)))[0] == 0

    sheet, labels, drawing, picture, document = files
    assert ifs.read_table(sheet)["label"].tolist() == kinds
    assert ",=1+1" not in sheet.read_text(encoding="utf-8")
    starts, _, names = zip(*(x.split("\t") for x in labels.read_text().splitlines()), strict=True)
    assert list(map(float, starts)) == pytest.approx([0, 3, 6], abs=0.03)
    assert [name.removesuffix(" (uncertain)") for name in names] == kinds
    assert all(text in drawing.read_text() for text in ("$x_^$", "[red]&lt;b&gt;"))
    assert picture.read_bytes().startswith(b"\x89PNG")
    assert len(json.loads(document.read_text())["predictions"][0]["timeline"]) == 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("predict gone.wav", "does not exist"),
        ("predict empty", "no audio file"),
        ("predict take.wav --model take.wav", "not an instrumentfs model"),
        ("predict take.wav -o out.png", "needs --timeline"),
        ("predict take.wav -o out.doc", "end its name in"),
        ("predict take.wav take.wav --timeline -o out.txt", "only one recording"),
        ("predict take.wav --jobs 0", "at least 1"),
        ("predict index.csv -o index.csv", "is an input"),
        ("train index.csv -o index.csv", "is an input"),
        ("train index.csv -o take.wav", "is an input"),
        ("train index.csv -o empty", "is a folder"),
        ("train index.csv -o m.ifs -k 3", "--select"),
    ],
)
def test_mistakes_end_in_a_message(command, record, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    record(1)
    (tmp_path / "empty").mkdir()
    (tmp_path / "index.csv").write_text("path,label\ntake.wav,a\n")
    status, _, err = command(*arguments.split())
    assert status == 2
    assert message in err
