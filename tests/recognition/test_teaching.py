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
