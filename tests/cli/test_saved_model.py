import instrumentfs as ifs
from signals import note, write, write_classes


def test_the_bundled_model_is_scored_on_what_predict_says(command, tmp_path):
    folder = write_classes(tmp_path / "notes", ("trumpet", "tuba"))
    answers = ifs.load_model().predict(folder)
    truth = [path.replace("\\", "/").split("/")[-2] for path in answers["path"]]
    arguments = ("evaluate", folder, "--model", "bundled", "--json", "--jobs", 1)
    by_instrument = command(*arguments, "--target", "instrument").json
    assert by_instrument["accuracy"] == (answers["instrument"] == truth).mean()
    by_family = command(*arguments, "--target", "family", "-o", tmp_path / "p.csv").json
    assert by_family["per_class"] == {"brass": (answers["family"] == "brass").mean()}
    assert ifs.read_table(tmp_path / "p.csv")["predicted"].tolist() == answers["family"].tolist()


def test_an_own_model_on_audio_and_on_a_table(command, tmp_path):
    model, table = tmp_path / "model.ifs", tmp_path / "table.csv"
    command("train", write_classes(tmp_path / "train"), "-o", model, "--folds", 2)
    test = tmp_path / "test"
    for n, name in enumerate(("Bright", "DARK", "other")):
        for hz in 206, 239:
            write(test / name / f"{hz}.wav", note(hz, 0.5 + 2 * n))
    (test / "DARK/bad.wav").write_text("words")
    command("extract", test, "-o", table, "--features", "broad")
    for data in (test, table):
        done = command("evaluate", data, "--model", model, "--json")
        assert done.json["per_class"] == {"bright": 1, "dark": 1, "other": 0}
        assert "does not know other" in done.err
    assert (
        "knows none of the classes"
        in command("evaluate", ifs.demo_notes() / "piano", "--model", model).err
    )
