"""Loops, chords, vocals and effects: in answers, folders, searches, pages and lessons."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile

import instrumentfs as ifs
from instrumentfs.recognition.categories.tempo import loop_tempo
from pages import label, shown, unsure_of_categories
from signals import RATE, beat, kick, write

TEMPOS = {"slow": 92, "middling": 120, "quick": 140}


def demo_note(name):
    return soundfile.read(ifs.demo_notes() / f"{name}.ogg")[0]


@pytest.fixture(scope="module")
def pack(tmp_path_factory):
    """No name says what a file is."""
    folder, rng = tmp_path_factory.mktemp("pack"), np.random.default_rng(0)
    for name, bpm in TEMPOS.items():
        write(folder / f"{name}.wav", beat(bpm, rng))
    for name, hz in ("low", 45), ("high", 60):
        write(folder / f"{name}.wav", kick(hz))
    triad = sum(demo_note(f"woodwind/clarinet/{x}")[:RATE] for x in ("D4", "F4", "As4"))
    write(folder / "three.wav", triad / 3)
    time = np.arange(3 * RATE) / RATE
    siren = np.sin(2 * np.pi * 700 * time + 150 * np.sin(2 * np.pi * 2.3 * time**1.5))
    write(folder / "wail.wav", siren * time / 4)
    shutil.copy(ifs.demo_notes() / "piano/piano/C4v10.ogg", folder / "one.ogg")
    return folder


def by_name(entries, key):
    return {Path(each["path"]).stem: each[key] for each in entries}


def folders(result):
    places = by_name(result["sorted"], "to").items()
    return {name: Path(to).parent.relative_to(result["output"]).as_posix() for name, to in places}


def test_every_answer_has_a_category_and_a_loop_its_tempo(pack, command):
    answers = ifs.predict(pack)["predictions"]
    others = {"low": "hit", "high": "hit", "three": "chord", "wail": "effect", "one": "note"}
    assert by_name(answers, "category") == dict.fromkeys(TEMPOS, "loop") | others
    assert by_name(answers, "bpm") == TEMPOS | dict.fromkeys(others)
    assert {each["label"] for each in answers} <= set(ifs.load_model().classes)
    row = command("predict", pack / "quick.wav").out
    assert "loop, 140 bpm" in row
    assert "kick" not in row
    assert "several" not in row


def test_a_model_of_your_own_keeps_its_labels_first(pack, demo_files, tmp_path):
    own = ifs.train(ifs.demo_notes() / "brass", target="instrument", features="robust", folds=2)
    (answer,) = ifs.predict(pack / "quick.wav", own)["predictions"]
    assert (answer["category"], answer["bpm"], answer["by_category"]) == ("loop", 140, False)
    assert "brass" in folders(ifs.sort(pack, tmp_path, model=own, dry_run=True))["quick"]


def test_the_demos_notes_are_notes_and_are_not_doubted(tmp_path):
    placed = ifs.sort(ifs.demo_notes(), tmp_path, dry_run=True)["sorted"]
    assert sum(each["doubtful"] or each["by_category"] for each in placed) <= 3


def pulses(bpm, beats, seconds, rng):
    onsets = np.zeros(int(100 * seconds) + 1)
    sixteenths = np.arange(4 * beats)
    is_played = rng.random(4 * beats) < np.resize([0.95, 0.2, 0.8, 0.2], 4 * beats)
    onsets[np.rint(1500 / bpm * sixteenths[is_played]).astype(int)] = 1
    return onsets


@pytest.mark.parametrize("beats", [4, 8, 12, 16, 7])
def test_the_length_gives_the_tempo_exactly(beats, rng):
    for bpm in rng.uniform(70, 175, 20):
        seconds = 60 * beats / bpm
        found = loop_tempo(pulses(bpm, beats, seconds, rng), 100, seconds).bpm
        assert min(abs(found / bpm - ratio) for ratio in (0.5, 1, 2)) < 1e-9


def test_a_tail_does_not_bend_the_tempo(rng):
    found = loop_tempo(pulses(120, 16, 8.8, rng), 100, 8.8)
    assert found.bpm == pytest.approx(120, rel=0.01)


def test_a_codecs_padding_does_not_bend_the_tempo(tmp_path, rng):
    padded = write(tmp_path / "padded.wav", np.pad(beat(132, rng), (1_105, 1_500)))
    assert ifs.predict(padded)["predictions"][0]["bpm"] == pytest.approx(132, rel=0.005)


@pytest.mark.parametrize("bpm", [96, 128, 174])
@pytest.mark.parametrize("sixteenths", [-1, 1.3, 7.4, 16.6])
def test_a_loop_that_is_cut_short_or_rings_on_keeps_its_tempo(bpm, sixteenths, rng):
    samples, more = beat(bpm, rng), round(sixteenths * 15 / bpm * RATE)
    tail = rng.normal(size=max(more, 0)) * np.geomspace(0.01, 0.001, max(more, 0))
    (answer,) = ifs.predict(np.r_[samples, tail][: len(samples) + more], sr=RATE)["predictions"]
    assert min(abs(answer["bpm"] * speed / bpm - 1) for speed in (0.5, 1, 2)) < 0.005


def test_the_tempos_that_a_release_got_wrong(shared):
    found = by_name(ifs.predict(shared / "wrong-defaults/tempo")["predictions"], "bpm")
    assert found["acid"] == 70
    assert {found["cut_174"], found["tail_174"]} <= {87, 174}


def test_sort_files_by_category_and_keeps_the_doubtful_together(pack, tmp_path):
    found = folders(ifs.sort(pack, tmp_path / "a"))
    assert found == dict.fromkeys(TEMPOS, "loops/no_key") | dict.fromkeys(
        ["low", "high"], "drums/kick"
    ) | {
        "three": "chords",
        "wail": "effects",
        "one": "piano/piano",
    }
    unsure = folders(ifs.sort(pack, tmp_path / "b", model=unsure_of_categories()))
    assert {unsure[name] for name in TEMPOS} == {"doubtful/loops"}


@pytest.mark.parametrize(
    ("columns", "wanted"),
    [
        (
            {"label": ["FX", "Loops", "tuba", "voice"]},
            ["effects", "loops/no_key", "brass/tuba", "vocals"],
        ),
        (
            {"instrument": ["kick", "kick", "", ""], "Category": ["loop", "bass", "chord", ""]},
            ["loops/no_key", "drums/kick", "chords", "piano/piano"],
        ),
        (
            {"label": ["break", "kick", "other", ""], "category": ["loop", "loop", "", ""]},
            ["break", "loops/no_key", "effects", "piano/piano"],
        ),
    ],
)
def test_a_manifest_corrects_categories(columns, wanted, pack, tmp_path):
    paths = [str(pack / name) for name in ("slow.wav", "low.wav", "wail.wav", "one.ogg")]
    result = ifs.sort(pd.DataFrame({"path": paths} | columns), tmp_path, dry_run=True)
    assert list(folders(result).values()) == wanted
    has_tempo = [each["bpm"] is not None for each in result["sorted"]]
    assert has_tempo == [x in ("loops/no_key", "break") for x in wanted]


def test_either_column_of_the_predictions_can_be_corrected(pack, tmp_path):
    ifs.predict(pack, output=(sheet := tmp_path / "answers.csv"))
    table = pd.read_csv(sheet)
    table.loc[table["path"].str.contains(r"\blow.wav"), "category"] = "effect"
    table.loc[table["path"].str.endswith("three.wav"), "label"] = "harpsichord"
    table.to_csv(sheet, index=False)
    changed = {"low": "effects", "three": "keyboard/harpsichord"}
    before, after = (folders(ifs.sort(x, tmp_path / "out", dry_run=True)) for x in (pack, sheet))
    assert after == before | changed


@pytest.mark.parametrize("dropped", [[], ["category", "category_confidence", "bpm"]])
def test_another_models_guesses_are_no_corrections(dropped, pack, tmp_path):
    ifs.predict(pack, among="brass", output=(sheet := tmp_path / "answers.csv"))
    pd.read_csv(sheet).drop(columns=dropped).to_csv(sheet, index=False)
    found = folders(ifs.sort(sheet, tmp_path / "out", dry_run=True))
    assert [found[name].split("/")[0] for name in (*TEMPOS, "wail")] == ["loops"] * 3 + ["effects"]
    for options in ({"extend": "bundled"}, {}):
        with pytest.raises(ifs.InputError, match="no label of yours"):
            ifs.train(sheet, **options)


@pytest.mark.parametrize(
    "names", [["Loops/kick1", "Loops/kick2", "Loops/snare1"], ["Loops/Drums/a", "Loops/Piano/b"]]
)
def test_a_folder_of_loops_teaches_loops_whatever_the_other_names(names, tmp_path, rng):
    for number, name in enumerate(names):
        write(tmp_path / f"{name}.wav", beat(100 + 9 * number, rng))
    taught = ifs.train(tmp_path, extend="bundled")
    assert list(taught.estimate["per_class"]) == ["loop"]
    assert np.array_equal(taught.network.output_weights, ifs.load_model().network.output_weights)


def test_a_mixed_lesson_reports_both_halves(pack, tmp_path, command):
    names = {"slow": "loop", "quick": "loop", "low": "thud", "high": "thud"}
    rows = pd.DataFrame({"path": [pack / f"{x}.wav" for x in names], "label": names.values()})
    rows.to_csv(lesson := tmp_path / "lesson.csv", index=False)
    said = command("train", lesson, "--extend", "bundled", "-o", tmp_path / "mine.ifs").out
    assert "New classes: thud" in said
    assert "loop" in said.partition("Each category")[2]


def test_similar_keeps_to_the_kind(pack):
    def matches(query, **options):
        return list(
            by_name(ifs.similar(pack / query, pack, **options)["matches"][0]["similar"], "bpm")
        )

    assert sorted(matches("quick.wav")) == ["middling", "slow"]
    assert matches("low.wav")[0] == "high"
    assert sorted(matches("low.wav", classes="Loops,fx")) == sorted([*TEMPOS, "wail"])
    assert sorted(matches("quick.wav", classes="kick")) == ["high", "low"]
    with pytest.warns(ifs.DataWarning, match="no other chord"):
        assert len(matches("three.wav")) == 7


def test_taught_loops_leave_the_kicks_and_the_instruments_alone(pack, tmp_path, rng):
    for bpm in (85, 100, 128, 150):
        write(tmp_path / f"lesson/loops/{bpm}.wav", beat(bpm, rng, beats=4))
    for hz in (500, 600, 700, 800):
        write(tmp_path / f"lesson/effects/{hz}.wav", kick(hz))
    taught = ifs.train(tmp_path / "lesson", extend="bundled", output=tmp_path / "mine.ifs")
    assert taught.classes == ifs.load_model().classes
    assert taught.estimate["kept"] > 0.9
    zap = write(tmp_path / "zap.wav", kick(650))
    before, after = (
        ifs.predict([pack, zap], model)["predictions"] for model in (None, tmp_path / "mine.ifs")
    )
    assert by_name(after, "category") == by_name(before, "category") | {"zap": "effect"}
    assert by_name(before, "category")["zap"] != "effect"
    assert by_name(after, "probabilities") == by_name(before, "probabilities")


def test_a_lesson_on_hits_leaves_the_loops_as_they_were(pack, tmp_path):
    """The lesson's sounds are the very kicks that the loops are made of."""
    model = "bundled"
    for name, pitches in ("thud", range(44, 57, 2)), ("zap", range(500, 800, 50)):
        for hz in pitches:
            write(tmp_path / f"{name}/{name}/{hz}.wav", kick(hz))
        ifs.train(tmp_path / name, extend=model, folds=2, output=tmp_path / f"{name}.ifs")
        model = tmp_path / f"{name}.ifs"
        before, after = (ifs.predict(pack, each)["predictions"] for each in (None, model))
        assert by_name(after, "label")["low"] == "thud"
        for old, new in zip(before, after, strict=True):
            if Path(old["path"]).stem in TEMPOS:
                assert new["probabilities"].pop("thud") == new["probabilities"].pop("zap", 0) == 0
                assert new == old


def test_loops_can_still_be_taught_as_something_else(pack, tmp_path, rng):
    paths = [write(tmp_path / f"{bpm}.wav", beat(bpm, rng)) for bpm in (88, 100, 126, 135)]
    taught = ifs.train(pd.DataFrame({"path": paths, "label": "break"}), extend="bundled")
    found = folders(ifs.sort(pack, tmp_path / "out", model=taught, dry_run=True))
    assert [found[name].removeprefix("doubtful/") for name in TEMPOS] == ["break"] * 3
    tempos = by_name(ifs.predict(pack, taught)["predictions"], "bpm")
    assert {name: tempos[name] for name in TEMPOS} == TEMPOS


def test_a_changed_category_alone_is_a_lesson(pack, tmp_path):
    ifs.predict(pack, output=(sheet := tmp_path / "answers.csv"))
    table = pd.read_csv(sheet)
    table.loc[table["category"] == "hit", "category"] = "FX"
    table.to_csv(sheet, index=False)
    taught = ifs.train(sheet, extend="bundled")
    assert list(taught.estimate["per_class"]) == ["effect"]
    assert np.array_equal(taught.network.output_weights, ifs.load_model().network.output_weights)


def test_a_taught_class_wins_its_sounds_from_their_category(pack, tmp_path):
    wail = soundfile.read(pack / "wail.wav")[0]
    for number in range(4):
        write(tmp_path / f"lesson/siren/{number}.wav", wail[number * 4_000 : 3 * RATE - 9_000])
    rows = pd.DataFrame({"path": sorted(map(str, tmp_path.rglob("*.wav"))), "label": "siren"})
    taught = ifs.train(rows, extend="bundled")
    assert "siren" in folders(ifs.sort(pack, tmp_path / "out", model=taught, dry_run=True))["wail"]


def test_the_page_filters_by_category_and_tempo(pack, browser, tmp_path):
    page = browser.new_page()
    page.goto(Path(ifs.browse(pack, tmp_path)["page"]).as_uri())
    page.select_option("#category", "hit")
    assert sorted(shown(page)) == ["high.wav", "low.wav"]
    page.select_option("#category", "")
    page.fill("#search", "sfx")
    assert shown(page) == ["wail.wav"]
    page.fill("#search", "")
    page.fill("#tempo", "90-94")
    assert page.locator(".row .label, .row .pitch").all_text_contents() == ["loop", "92 bpm"]
    page.locator(".row").click()
    page.keyboard.press("m")
    assert sorted(shown(page)) == ["middling.wav", "quick.wav", "slow.wav"]
    label(page, "FX")
    page.select_option("#category", "effect")
    assert shown(page) == ["slow.wav", "wail.wav"]
    page.locator(".row").first.click()
    label(page, "snare")
    page.select_option("#category", "loop")
    assert "slow.wav" in shown(page)
    page.close()


@pytest.mark.parametrize("name", ["categories_1", "model-2-loops"])
def test_a_stored_categoriser_answers_as_it_did(name, pack):
    """Never replace these files. They also show any change in what a profile's values mean."""
    path = Path(__file__).parents[1] / f"stored/{name}.ifs"
    stored = json.loads(path.with_suffix(".json").read_bytes())
    answers = ifs.predict(pack, path)["predictions"]
    assert by_name(answers, "category") == stored["category"]
    assert by_name(answers, "category_confidence") == pytest.approx(stored["confidence"], abs=0.02)
