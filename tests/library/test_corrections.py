"""Labels given on the browse page: that they land on the right sound, and are never lost."""

import json
import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import instrumentfs as ifs
from instrumentfs.data.loading import Reading
from instrumentfs.library.collection import Library, list_sounds
from instrumentfs.util.runner import Runner
from pages import label, shown, unsure_of_categories
from signals import write

NAMES = ["hiss0.wav", "hiss1.wav", "hiss2.wav", "note0.ogg", "note1.ogg"]
CORRECTED = "VIEWS.corrected().map((sound) => [library.fileName(sound), library.label(sound)])"


@pytest.fixture
def pack(tmp_path, rng):
    """Three doubtful sounds and two sure ones."""
    folder = tmp_path / "library/pack"
    for number, name in enumerate(NAMES[:3]):
        write(folder / name, rng.normal(size=30_000 + 9_000 * number) / 9)
    for name, note in zip(NAMES[3:], ("piano/piano/C4v10", "woodwind/flute/C5"), strict=True):
        shutil.copy(ifs.demo_notes() / f"{note}.ogg", folder / name)
    return folder


@pytest.fixture
def visit(visit):
    return partial(visit, model=unsure_of_categories())


def corrected(page):
    return dict(page.evaluate(CORRECTED))


def choose(page, name, **options):
    page.locator(".row", has_text=name).click(**options)


def saved(page, button, path):
    with page.expect_download() as download:
        page.click(button)
    download.value.save_as(path)
    return path


def test_corrections_follow_their_sounds(visit, pack, tmp_path):
    page = visit(pack)
    for name in NAMES[:2]:
        choose(page, name)
        label(page, f"my {name[:5]}")
    library = pack.parent.rename(tmp_path / "renamed")
    (library / "second").mkdir()
    (library / "pack/hiss0.wav").rename(library / "second/wind.wav")
    write(library / "pack/hiss0.wav", np.sin(np.arange(9_000) / 9))
    with (library / "pack/hiss1.wav").open("ab") as file:  # as a tag would
        file.write(b"id3 \0\0\0\0")
    assert corrected(visit(library)) == {"wind.wav": "my hiss0", "hiss1.wav": "my hiss1"}


def test_what_an_earlier_page_stored_is_kept(visit, pack):
    page = visit(pack.parent)
    stored = {
        f"instrumentfs corrections {pack.parent.as_posix()}": [["pack/hiss0.wav", "wind"]],
        "instrumentfs corrections /old name": [["hiss1.wav", "rain"]],
    }
    for key, pairs in stored.items():
        page.evaluate("(item) => localStorage.setItem(...item)", [key, json.dumps(pairs)])
    page.reload()
    assert corrected(page) == {"hiss0.wav": "wind"}
    assert "/old name" in page.inner_text("#offer")
    page.click("#accept")
    choose(page, "hiss0.wav")
    page.click("#revert")
    page.reload()
    assert corrected(page) == {"hiss1.wav": "rain"}
    assert page.is_hidden("#offer")


def test_a_corrections_file_can_be_loaded(visit, pack, tmp_path):
    page = visit(pack)
    choose(page, "note0.ogg")
    label(page, '=a, "b"')
    files = [saved(page, x, tmp_path / f"{x[1:]}.csv") for x in ("#download", "#download-all")]
    typed = tmp_path / "typed.csv"
    typed.write_text('Mine\r\n\r\nLabel;PATH\r\n"=a, ""b""";C:\\old\\note0.ogg\r\nx;gone.wav\r\n')
    for file in [*files, typed]:
        page.evaluate("localStorage.clear()")
        page.reload()
        page.set_input_files("#file", file)
        page.get_by_text(f"Loaded 1 correction from {file.name}").wait_for()
        assert corrected(page) == {"note0.ogg": '=a, "b"'}
    assert "Not found here: gone.wav" in page.inner_text("#status")


def test_undo_leaves_another_tabs_work(visit, pack):
    first, second = visit(pack), visit(pack)
    for page, name, text in [(first, 1, "a"), (first, 0, "b"), (second, 1, "c"), (second, 2, "d")]:
        choose(page, NAMES[name])
        label(page, text)
    first.wait_for_function(f"() => {CORRECTED}.length === 3")
    first.keyboard.press("Control+z")
    assert first.inner_text("#status") == "Undone for hiss0.wav."
    first.keyboard.press("Control+z")
    first.reload()
    first.keyboard.press("Control+z")
    assert first.inner_text("#status").startswith("Nothing to undo")
    assert corrected(first) == {"hiss1.wav": "c", "hiss2.wav": "d"}


def test_undo_among_the_doubtful_selects_the_sound_again(visit, pack):
    page = visit(pack)
    page.click("[data-view=doubtful]")
    first = shown(page)[0]
    page.keyboard.press("Home")
    label(page, "a slip")
    assert page.inner_text("#status") == f"Labelled {first} a slip."
    assert page.inner_text("#playing") != first
    page.keyboard.press("Control+z")
    label(page, "wind")
    assert corrected(page) == {first: "wind"}


def test_the_footer_names_the_sound_that_gets_the_label(visit, pack):
    page = visit(pack)
    choose(page, "hiss0.wav")
    choose(page, "note0.ogg", modifiers=["Control"])
    choose(page, "note0.ogg", modifiers=["Control"])
    assert page.inner_text("#playing") == "hiss0.wav"
    label(page, "wind")

    box = page.locator("#map").bounding_box()
    points = np.array(page.evaluate("library.everyone().map((n) => [map.x(n), map.y(n)])"))
    gaps = np.sort(np.abs(points[:, None] - points).max(axis=2))[:, 1]
    loneliest = 1 + int(gaps[1:].argmax())  # the first is hiss0.wav
    name = page.evaluate(f"library.fileName({loneliest})")
    x, y = points[loneliest] + [box["x"], box["y"]]
    page.keyboard.down("Shift")
    page.mouse.move(x - 4, y - 4)
    page.mouse.down()
    page.mouse.move(x + 4, y + 4)
    page.mouse.up()
    page.keyboard.up("Shift")
    assert page.inner_text("#playing") == name
    label(page, "keys")
    assert corrected(page) == {"hiss0.wav": "wind", name: "keys"}


def test_escape_abandons_the_text_and_keeps_the_sound(visit, pack):
    page = visit(pack)
    choose(page, "hiss0.wav")
    for key in ("l", "x", "y", "Escape", "Escape"):
        page.keyboard.press(key)
    label(page, "my cymbal")
    assert corrected(page) == {"hiss0.wav": "my cymbal"}
    assert shown(page) == NAMES


def test_all_labels_keep_their_doubts_for_sort(visit, pack, tmp_path):
    page = visit(pack)
    choose(page, "hiss0.wav")
    label(page, page.inner_text(".row.current .label"))  # which confirms it
    labels = saved(page, "#download-all", tmp_path / "labels.csv")
    placed = ifs.sort(labels, tmp_path / "sorted")["sorted"]
    assert [each["doubtful"] for each in placed] == [False, True, True, False, False]
    assert "doubtful" in Path(placed[1]["to"]).parts


def load(page, file):
    page.evaluate("say('')")
    page.set_input_files("#file", file)
    page.get_by_text(f"from {file.name}.").wait_for()
    return page.inner_text("#status")


def said_to_the_commands(file):
    with Runner(1) as runner:
        library = Library(list_sounds(file, Reading()), unsure_of_categories(), runner)
    said = {Path(x).name: each for x, each in zip(library.paths, library.said(), strict=True)}
    return {name: each[0] or each[1] for name, each in said.items() if any(each)}


def edited(file, **columns):
    """The table with new cells, by their rows in `NAMES`, saved as a German spreadsheet would."""
    table = pd.read_csv(file, dtype=dict.fromkeys(columns, str))
    for name, cells in columns.items():
        for row, cell in cells.items():
            table.loc[row, name] = cell
    table.to_csv(file.with_stem("edited"), index=False, sep=";", decimal=",")
    return file.with_stem("edited")


@pytest.mark.parametrize(
    ("source", "cells", "wanted"),
    [
        ("predict", {}, {}),
        ("another model", {}, {}),
        ("all", {}, {}),
        ("earlier all", {}, {}),
        ("predict", {"label": {4: "hihat", 1: "", 3: "Piano"}}, {4: "hat"}),
        ("predict", {"instrument": {0: "Bass Drum", 4: "tabla"}}, {0: "kick", 4: "tabla"}),
        ("predict", {"category": {0: "Loops", 3: "chord"}}, {0: "loop", 3: "chord"}),
        (
            "predict",
            {"label": {0: "acoustic guitar", 1: "break"}, "category": {0: "loop", 1: "loop"}},
            {0: "loop", 1: "break"},
        ),
        ("all", {"label": {0: "Snare", 3: "sfx", 4: "NA"}}, {0: "snare", 3: "effect"}),
        ("all", {"doubtful_guess": {1: ""}, "model_answer": {3: ""}}, {1: "effect", 3: "piano"}),
        ("earlier all", {"label": {0: "None", 4: "Oboes"}}, {0: "other", 4: "oboe"}),
    ],
)
def test_the_page_and_the_commands_read_labels_alike(source, cells, wanted, visit, pack, tmp_path):
    page, file = visit(pack), tmp_path / "labels.csv"
    if source.endswith("all"):
        table = pd.read_csv(saved(page, "#download-all", file))
        table.drop(columns=["model_answer"] * (source != "all")).to_csv(file, index=False)
    elif source == "predict":
        ifs.predict(pack, unsure_of_categories(), output=file)
    else:
        ifs.predict(pack, among="brass", output=file)
    load(page, file := edited(file, **cells))
    wanted = {NAMES[row]: name for row, name in wanted.items()}
    assert corrected(page) == wanted
    assert said_to_the_commands(file) == wanted


def test_an_earlier_pages_names_for_the_later_classes_are_not_loaded(visit, shared, tmp_path):
    index = pd.read_csv(shared / "new-sounds/index.csv").query("instrument == 'tambourine'")
    paths = [shared / "new-sounds" / x for x in index["path"][:4]]
    labels = ["hat", "cymbal", "shaker", "my jingles"]
    sheet = pd.DataFrame({"path": paths, "label": labels, "doubtful_guess": ""})
    sheet.to_csv(file := tmp_path / "labels.csv", index=False)
    page = visit(paths)
    assert "does not say which labels you changed" in load(page, file)
    wanted = {paths[2].name: "shaker", paths[3].name: "my jingles"}
    assert corrected(page) == wanted
    with pytest.warns(ifs.DataWarning, match="an earlier model"):
        assert said_to_the_commands(file) == wanted


def test_predictions_are_known_however_they_were_tidied(visit, pack, tmp_path):
    page = visit(pack)
    ifs.predict(pack, unsure_of_categories(), output=(file := tmp_path / "answers.csv"))
    table = pd.read_csv(file)
    table.loc[3, "label"] = "toy piano"
    earlier = table.drop(columns=["model_answer", "model_category"])
    for tidied in [
        table.rename(columns=str.title),
        table.drop(columns=["confidence", "uncertain", "p_piano", "p_flute"]),
        earlier.drop(columns="confidence"),
        earlier.assign(**earlier.filter(regex="^p_").map("{:.1%}".format)),
    ]:
        tidied.to_csv(file, index=False)
        page.evaluate("localStorage.clear()")
        page.reload()
        load(page, file)
        assert corrected(page) == said_to_the_commands(file) == {NAMES[3]: "toy piano"}


@pytest.mark.parametrize("dropped", [[], ["model_answer"]])
def test_an_earlier_download_undoes_no_correction(dropped, visit, pack, tmp_path):
    page = visit(pack)
    file = saved(page, "#download-all", tmp_path / "labels.csv")
    pd.read_csv(file).drop(columns=dropped).to_csv(file, index=False)
    for name in NAMES[2:]:
        choose(page, name)
        label(page, "mine")
    assert "no label of yours" in load(page, file)
    assert corrected(page) == dict.fromkeys(NAMES[2:], "mine")
    assert page.is_hidden("#offer")


def test_the_user_chooses_between_two_corrections(visit, pack, tmp_path):
    page = visit(pack)
    for name in NAMES[:4]:
        choose(page, name)
        label(page, "mine")
    pd.DataFrame({"path": NAMES, "label": "theirs"}).to_csv(file := tmp_path / "a.csv", index=False)
    assert "disagrees with 4" in load(page, file)
    assert list(corrected(page).values()) == ["mine"] * 4 + ["theirs"]
    assert "hiss0.wav is mine here, and theirs in a.csv" in page.inner_text("#offer")
    page.get_by_text("Use the file's").dblclick()
    page.get_by_text("Keep mine").click()
    page.get_by_text("Use all of the file's").click()
    assert list(corrected(page).values()) == ["theirs", "mine", "theirs", "theirs", "theirs"]
    assert page.is_hidden("#offer")


def test_a_load_can_be_undone_after_a_reload(visit, pack, tmp_path):
    page = visit(pack)
    pd.DataFrame({"path": NAMES, "label": "tuba"}).to_csv(file := tmp_path / "a.csv", index=False)
    assert "Loaded 5" in load(page, file)
    page.reload()
    page.keyboard.press("Control+z")
    assert corrected(page) == {}


def test_typed_labels_take_the_usual_spelling(visit, pack):
    page = visit(pack)
    for name, text in zip(NAMES, ["hihat", "Snare", "bass drum", "Loops", "Tabla"], strict=True):
        choose(page, name)
        label(page, text)
    assert list(corrected(page).values()) == ["hat", "snare", "kick", "loop", "Tabla"]
    page.select_option("#kind", "kind drums")
    assert shown(page) == [*NAMES[:3], NAMES[4]]


def test_a_double_click_reverts_one_sound(visit, pack):
    page = visit(pack)
    for name in NAMES[:3]:
        choose(page, name)
        label(page, "wind")
    page.click("[data-view=corrected]")
    choose(page, NAMES[0])
    page.dblclick("#revert")
    assert list(corrected(page)) == NAMES[1:3]
