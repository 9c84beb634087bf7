"""Labels given on the browse page: that they land on the right sound, and are never lost."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import instrumentfs as ifs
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
def visit(browser, tmp_path):
    """A function that opens a new tab on the page of a folder."""
    context, faults = browser.new_context(offline=True), []
    context.on("weberror", lambda error: faults.append(error.error))

    def open_tab(folder):
        page = context.new_page()
        written = ifs.browse(folder, tmp_path / "page", model=unsure_of_categories())
        page.goto(Path(written["page"]).as_uri())
        return page

    yield open_tab
    context.close()
    assert faults == []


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
