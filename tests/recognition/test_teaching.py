"""`train --extend`."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import instrumentfs as ifs
from signals import RATE, write


def laser(seed):
    rng, time = np.random.default_rng(seed), np.arange(RATE // 2) / RATE
    phase = np.cumsum(rng.uniform(2_000, 4_000) * np.exp(-rng.uniform(4, 9) * time)) / RATE
    return 0.4 * np.sign(np.sin(2 * np.pi * phase)) * np.exp(-4 * time)


@pytest.fixture(scope="module")
def lasers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mine")
    for seed in range(10):
        write(folder / f"laser/{seed}.wav", laser(seed))
    return folder


@pytest.mark.slow
@pytest.mark.parametrize("flags", [[], ["--augment", 1]])
def test_a_new_class_is_learnt_and_the_rest_are_kept(flags, lasers, command, demo_files, tmp_path):
    done = command("train", lasers, "--extend", "bundled", "-o", tmp_path / "mine.ifs", *flags)
    assert "New classes: laser" in done[1]
    base, mine = ifs.load_model(), ifs.load_model(tmp_path / "mine.ifs")
    assert mine.classes == [*base.classes, "laser"]
    fresh = mine.predict([laser(seed) for seed in range(10, 20)], sr=RATE)
    assert (fresh["label"] == "laser").all()
    assert fresh["uncertain"].mean() < 0.3
    before, after = (each.predict(demo_files[::3])["label"] for each in (base, mine))
    assert (before == after).mean() > 0.95
    page = ifs.browse(lasers, tmp_path / "page", model=tmp_path / "mine.ifs")["page"]
    assert '"labels": ["laser"' in Path(page).read_text("utf-8")


@pytest.mark.slow
def test_an_edited_predict_file_teaches_and_lessons_add_up(lasers, demo_files, tmp_path):
    violas = [file for file in demo_files if file.parent.name == "viola"]
    ifs.predict(violas[::2], output=tmp_path / "p.csv")
    pd.read_csv(tmp_path / "p.csv").assign(instrument="Oboe").to_csv(
        tmp_path / "p.csv", index=False
    )
    first = ifs.train(lasers, extend="bundled", verbose=False)
    second = ifs.train(tmp_path / "p.csv", extend=first, verbose=False)
    assert second.classes == first.classes
    answers = second.predict([*violas[::2], (laser(77), RATE)])
    assert answers["label"].tolist() == ["oboe"] * 6 + ["laser"]
    assert answers["family"][0] == "woodwind"


@pytest.mark.parametrize(("name", "column"), [("tabla", "label"), ("808 kick", "instrument")])
def test_only_the_changed_rows_of_predictions_are_learnt(
    name, column, lasers, demo_files, tmp_path
):
    ifs.predict([lasers, *demo_files[::10]], output=(sheet := tmp_path / "answers.csv"))
    table = pd.read_csv(sheet)
    is_laser = table["path"].str.contains("laser/")
    table.loc[is_laser, column] = name
    table.loc[table.index[~is_laser][:3], column] = None
    table.to_csv(sheet, index=False)
    taught = ifs.train(sheet, extend="bundled", folds=2)
    alone = ifs.train(ifs.scan(lasers)[["path"]].assign(label=name), extend="bundled", folds=2)
    assert taught.classes[-1] == name
    assert taught.taxa == alone.taxa
    assert taught.estimate == alone.estimate
    np.testing.assert_array_equal(taught.network.output_weights, alone.network.output_weights)


@pytest.mark.parametrize("is_table", [False, True])
@pytest.mark.parametrize("extend", [None, "bundled"])
def test_a_row_with_no_label_is_passed_over(extend, is_table, lasers, caplog):
    rows = ifs.scan(lasers)[["path"]].assign(label=["up"] * 4 + ["down"] * 4 + ["", "NA"])
    if is_table:
        rows = ifs.extract(rows, features="broad")
    with caplog.at_level("INFO", "instrumentfs"):
        taught = ifs.train(rows, extend=extend, folds=2)
    assert set(taught.estimate["per_class"]) == {"up", "down"}
    assert taught.estimate["n"] == 8
    assert "Passed over 2 rows" in caplog.text


def test_predictions_are_no_labels_to_cross_validate(demo_files, tmp_path):
    ifs.predict(demo_files[::10], output=(sheet := tmp_path / "answers.csv"))
    with pytest.raises(ifs.InputError, match="no label of yours"):
        ifs.evaluate(sheet)


def test_a_class_of_ones_own_is_sorted_alike_from_labels_and_from_the_model(lasers, tmp_path):
    rows = ifs.scan(lasers)[["path"]].assign(label="808 bass")
    for data, model in (rows, None), (lasers, ifs.train(rows, extend="bundled", folds=2)):
        placed = ifs.sort(data, tmp_path, model=model, dry_run=True)["sorted"]
        assert {Path(each["to"]).parent for each in placed} == {tmp_path / "808 bass"}


def test_a_model_without_exemplars_can_be_taught(model, lasers, kinds, sound):
    taught = ifs.train(lasers, extend=replace(model, exemplars=None), verbose=False)
    assert taught.predict(laser(50), sr=RATE)["label"].tolist() == ["laser"]
    assert taught.predict([sound(kind) for kind in kinds], sr=22_050)["label"].tolist() == kinds


def test_a_file_of_format_1_can_be_taught(lasers, tmp_path):
    old = Path(__file__).with_name("format_1.ifs")
    ifs.train(lasers, extend=old, output=tmp_path / "m.ifs", verbose=False)
    assert ifs.load_model(tmp_path / "m.ifs").classes == [*ifs.load_model(old).classes, "laser"]


@pytest.mark.parametrize(
    ("label", "options", "message"),
    [
        ("Brass", {}, "'Brass' is a family"),
        ("laser", {"select": "ig"}, "keeps its features"),
        ("laser", {"features": "timbre44"}, "its own extraction settings"),
    ],
)
def test_mistakes_are_named(label, options, message, lasers):
    with pytest.raises(ifs.InputError, match=message):
        ifs.train(ifs.scan(lasers).assign(label=label), extend="bundled", **options)
