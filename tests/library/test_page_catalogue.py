"""Tempo and key on the browse page, and its controls in a small window."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect

import instrumentfs as ifs
from instrumentfs.util.keys import read_bpm, read_key
from pages import label, shown
from signals import hats, played, write

FIGURES = """library.everyone().map((n) => [library.fileName(n),
    [library.label(n), library.category(n), library.bpm(n), library.key(n) || null]])"""


def names(page):
    return [Path(each).stem for each in shown(page)]


def choose(page, name):
    page.locator(".row", has_text=f"{name}.wav").click()


def type_in(page, field, text, last="Enter"):
    page.locator(field).select_text()
    page.keyboard.type(text)
    page.keyboard.press(last)


def on_page(page):
    return dict(page.evaluate(FIGURES))


def by_commands(data):
    sounds = ifs.find(data)["sounds"]
    return {Path(x["path"]).name: [x["type"], x["category"], x["bpm"], x["key"]] for x in sounds}


def saved(page, button, path):
    with page.expect_download() as download:
        page.click(button)
    download.value.save_as(path)
    return path


def test_search_filters_and_order(visit, crate):
    page = visit(crate)
    for text, wanted in {
        "120 bpm": ["beat120", "riff_e120"],
        "beat 119-120BPM": ["beat119", "beat120"],
        "Am": ["chord_a", "riff_a128"],
        "8a": ["chord_a", "riff_a128"],
        "119-120": ["beat119", "beat120", "riff_e120"],
        "major": ["chord_c"],
        "loop, 128 bpm, A MINOR": ["riff_a128"],
        "loops a minor 120 to 130 bpm": ["riff_a128"],
    }.items():
        page.fill("#search", text)
        assert names(page) == wanted
    assert page.locator(".row .pitch div").all_text_contents() == ["128 bpm", "A minor"]
    page.fill("#search", "")
    page.fill("#tempo", "59-64")
    assert names(page) == []
    page.check("#half-double")
    page.select_option("#order", "Fastest first")
    assert names(page) == ["riff_a128", "beat120", "riff_e120", "beat119"]
    page.select_option("#key", "A minor")
    assert names(page) == ["riff_a128"]
    page.check("#compatible")
    page.select_option("#order", "By key")
    assert names(page) == ["riff_e120", "riff_a128"]
    page.reload()
    assert (names(page), page.is_checked("#compatible")) == (["riff_e120", "riff_a128"], True)


def test_the_page_and_the_commands_read_keys_and_tempos_alike(visit, crate):
    texts = ["Am", "bbm", "F#M", "g flat major", "Cb", "B#m", "12a", "1B", "H", "", "87,5 BPM", "5"]
    found = visit(crate).evaluate("(texts) => texts.map((x) => [readKey(x), readBpm(x)])", texts)
    assert found == [[read_key(x), read_bpm(x)] for x in texts]


def test_corrections_survive_a_rebuild_and_are_in_the_downloads(visit, crate, tmp_path):
    page, wanted = visit(crate), by_commands(crate)
    choose(page, "beat92")
    page.click("#double")
    label(page, "breakbeat")
    choose(page, "beat119")
    label(page, "drums")
    choose(page, "beat120")
    page.select_option("#set-category", "effect")
    choose(page, "riff_a128")
    page.click("#halve")
    type_in(page, "#set-key", "none")
    choose(page, "chord_c")
    for field, text in [("key", "Em"), ("key", "H"), ("bpm", "fast"), ("bpm", "87,5")]:
        type_in(page, f"#set-{field}", text)
    type_in(page, "#set-bpm", "99", "Escape")
    type_in(page, "#set-key", "Cm", "Escape")
    changed = {
        "beat92.wav": ["breakbeat", "loop", 184, None],
        "beat119.wav": ["drums", "loop", 119, None],
        "beat120.wav": ["effect", "effect", None, None],
        "riff_a128.wav": ["loop", "loop", 64, None],
        "chord_c.wav": ["chord", "chord", 87.5, "E minor"],
    }
    wanted |= changed
    page = visit(crate)
    assert on_page(page) == wanted
    files = [saved(page, x, tmp_path / f"{x[1:]}.csv") for x in ("#download", "#download-all")]
    assert list(map(by_commands, files)) == [changed, wanted]
    for file in files:
        page.evaluate("localStorage.clear()")
        page.reload()
        page.set_input_files("#file", file)
        page.get_by_text("Loaded 5 corrections").wait_for()
        assert on_page(page) == wanted
    page.evaluate("localStorage.clear()")
    page = visit(files[1])
    assert on_page(page) == wanted
    assert by_commands(saved(page, "#download-all", tmp_path / "again.csv")) == wanted


def test_a_tempo_alone_is_no_lesson_and_can_be_undone(visit, crate, tmp_path):
    page = visit(crate)
    choose(page, "beat92")
    page.dblclick("#double")  # counts once, since a filter may have moved the selection
    page.click("#double")
    page.keyboard.press("Control+z")
    assert page.inner_text(".row.current .remark") == "was 92 bpm"
    file = saved(page, "#download", tmp_path / "corrections.csv")
    assert pd.read_csv(file)["bpm"].tolist() == [184]
    with pytest.raises(ifs.InputError, match="no label of yours"):
        ifs.train(file, extend="bundled")
    page.click("#revert")
    assert on_page(page) == by_commands(crate)


def test_what_each_version_stored_opens(visit, crate):
    page, store = visit(crate), "([key, value]) => localStorage.setItem(key, JSON.stringify(value))"
    for file in (Path(__file__).parents[1] / "stored").glob("browse-corrections-*.json"):
        for name, record in json.loads(file.read_bytes()).items():
            key = page.evaluate("(name) => library.ids[library.find(name)]", name)
            page.evaluate(store, [f"instrumentfs sound {key}", record | {"look": name}])
    page.reload()
    assert on_page(page) == by_commands(crate) | {
        "beat92.wav": ["breakbeat", "loop", 184, "F# minor"],
        "riff_a128.wav": ["loop", "loop", None, None],
        "beat119.wav": ["effect", "effect", None, None],
        "note.wav": ["toy piano", "note", None, None],
    }


def test_the_search_tells_variants_apart(visit, rng, tmp_path):
    for name, sound in zip(("short", "long"), hats(rng), strict=True):
        write(tmp_path / f"in/{name}.wav", sound)
    page = visit(tmp_path / "in")
    for text, wanted in {
        "hats": ["long", "short"],
        "Open Hi-Hats": ["long"],
        "openhat": ["long"],
        "ride": [],
        "closed hat": ["short"],
    }.items():
        page.fill("#search", text)
        assert names(page) == wanted, text
    assert page.inner_text(".row .remark").endswith("% sure · closed")
    choose(page, "short")
    label(page, "shaker")
    page.fill("#search", "closed")
    assert names(page) == []


def test_down_plays_after_a_filter_and_a_hidden_sound_stops(visit, crate):
    page = visit(crate)
    page.select_option("#category", "loop")
    page.focus("#category")
    page.keyboard.press("ArrowDown")
    assert (page.input_value("#category"), page.inner_text("#playing")) == ("loop", "beat119.wav")
    page.wait_for_function("() => !player.paused")
    page.select_option("#category", "chord")
    assert page.evaluate("player.paused")


def test_a_phone_shows_verdicts_tempos_and_the_map(visit, crate, tmp_path):
    folder = shutil.copytree(crate, tmp_path / "crate")
    write(folder / "note as the final mix of the year.flac", played(69), subtype="PCM_24")
    page = visit(folder)
    page.set_viewport_size({"width": 420, "height": 720})
    expect(page.locator(".row .pitch").first).to_have_text("119 bpm")
    expect(page.locator(".row .pitch").first).to_be_in_viewport(ratio=1)
    page.click("[data-view=duplicates]")
    is_whole = "(x) => x.scrollWidth <= x.clientWidth && x.scrollHeight <= x.clientHeight"
    parts = page.locator(".row .label, .row .remark").all()
    assert [each.evaluate(is_whole) for each in parts] == [True] * 4
    page.click("#show-map")
    assert page.locator("#map").bounding_box()["height"] > 300


def test_the_search_box_shows_its_whole_hint(visit, crate):
    page = visit(crate)
    page.fill("#search", page.get_attribute("#search", "placeholder"))
    assert page.evaluate("byId('search').scrollWidth <= byId('search').clientWidth")
