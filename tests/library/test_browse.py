"""The browse page in a real browser, opened from disk with the network off."""

import shutil
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pytest
import soundfile
from playwright.sync_api import expect

import instrumentfs as ifs
from instrumentfs.library.browsing import map_positions
from pages import label, shown, unsure_of_categories
from signals import write

HOSTILE = ["<img src=x onerror=alert(1)>.wav", "a#b?c%20&d'\"é木.aiff", "=1+1 <!--<script>.w64"]


@pytest.fixture(scope="module")
def site(tmp_path_factory, demo_files):
    folder = tmp_path_factory.mktemp("site")
    shutil.copytree(ifs.demo_notes(), folder / "my sounds")
    for name, file in zip(HOSTILE, demo_files[::60], strict=True):
        write(folder / "my sounds/odd" / name, *soundfile.read(file))
    write(folder / "my sounds/odd/hiss.wav", np.random.default_rng(0).normal(size=30_000) / 9)
    (folder / "my sounds/<b>broken.wav").write_text("no sound")
    model = unsure_of_categories()
    with pytest.warns(ifs.DataWarning, match="broken"):
        return Path(ifs.browse(folder / "my sounds", folder / "page", model=model)["page"])


@pytest.fixture
def page(browser, site):
    context, faults = browser.new_context(offline=True), []
    page = context.new_page()
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda x: x.url.startswith(("file:", "blob:")) or faults.append(x.url))
    page.goto(site.as_uri())
    yield page
    context.close()
    assert faults == []


def test_names_stay_text_and_every_format_plays(page):
    page.fill("#search", "ODD")
    assert sorted(shown(page)) == sorted([*HOSTILE, "hiss.wav"])
    assert page.locator("img").count() == 0
    for _ in range(4):
        page.keyboard.press("ArrowDown")
        page.wait_for_function("() => player.currentTime > 0 && player.duration > 0.5")


@pytest.mark.parametrize(("answer", "suffix"), [("probably", ".ogg"), ("", ".mp3")])
def test_ogg_has_a_clip_for_a_browser_that_cannot_play_it(answer, suffix, page):
    page.add_init_script(f"HTMLMediaElement.prototype.canPlayType = () => {answer!r}")
    page.reload()
    page.keyboard.press("Home")
    page.wait_for_function("() => player.currentTime > 0")
    assert page.evaluate("player.src").endswith(suffix)


def test_only_the_rows_in_sight_exist(page):
    page.keyboard.press("End")
    assert len(shown(page)) < 30
    assert page.locator(".row.current").get_attribute("aria-posinset") == "161"
    for width in (360, 1280):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_views_and_filters(page):
    page.click("[data-view=duplicates]")
    assert len(shown(page)) == 6
    assert page.locator(".row.marked .label").all_text_contents() == ["the one to keep"] * 3
    assert page.locator(".row.marked .remark").all_text_contents() == ["it has lossless coding"] * 3
    assert page.get_by_text("OGG VORBIS, 44100 Hz").count() == 3
    assert page.get_by_text("same recording").count() == 3
    assert "Nothing was deleted" in page.inner_text("#shown")
    page.click("[data-view=doubtful]")
    page.fill("#search", "hiss")
    assert shown(page) == ["hiss.wav"]
    page.fill("#search", "")
    page.click("[data-view=all]")
    page.select_option("#kind", "kind piano")
    page.select_option("#pitch", "C4")
    assert shown(page) == ["C4v10.ogg"]


def test_unreadable_files_are_listed(page):
    page.click("[data-view=unreadable]")
    assert page.inner_text("#unreadable dt").endswith("<b>broken.wav")
    assert "unknown format" in page.inner_text("#unreadable dd")


def test_a_sound_can_be_taken_out(page, site):
    original = site.parents[1] / "my sounds/odd" / HOSTILE[1]
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.fill("#search", "木")
    page.keyboard.press("ArrowDown")
    assert page.inner_text("#path") == str(original)
    for copy in (lambda: page.keyboard.press("c"), lambda: page.click("#copy")):
        page.evaluate("navigator.clipboard.writeText('').then(() => say(''))")
        copy()
        page.get_by_text("Copied the path of a#b").wait_for()
        assert page.evaluate("navigator.clipboard.readText()") == str(original)
    with page.expect_download() as download:
        page.click("#path")
    assert download.value.path().read_bytes() == original.read_bytes()
    page.evaluate(
        "() => { ondragstart = (x) => { dragged = x.dataTransfer.getData('DownloadURL'); }; }"
    )
    page.locator(".row").drag_to(page.locator("h1"))
    assert unquote(page.evaluate("dragged")).endswith(unquote(original.as_uri()))


@pytest.mark.parametrize(("width", "height"), [(683, 620), (800, 600), (390, 700)])
def test_a_narrow_window_shows_the_playing_row_and_the_footer(page, width, height):
    page.set_viewport_size({"width": width, "height": height})
    page.keyboard.press("End")
    for part in (".row.current", "#playing", "#load"):
        expect(page.locator(part)).to_be_in_viewport(ratio=0.99)
    page.click("[data-view=doubtful]")
    least = 220 if width > 600 else 130
    assert page.locator(".row .name").first.bounding_box()["width"] > least
    assert page.locator(".row .remark").first.bounding_box()["width"] > least


def test_filters_apply_after_back(page):
    page.fill("#search", "v10")
    page.select_option("#pitch", "C4")
    page.goto("about:blank")
    page.go_back()
    assert (page.input_value("#search"), shown(page)) == ("v10", ["C4v10.ogg"])


@pytest.mark.parametrize(
    ("given", "search"),
    [("hat", "hihat"), ("hat", "Hi Hats"), ("snare", "snares"), ("my hi-hat", "hihat")],
)
def test_search_knows_spellings_and_plurals(page, given, search):
    page.keyboard.press("Home")
    label(page, given)
    page.fill("#search", search)
    assert set(shown(page)) - {"hiss.wav"} == {"A1.ogg"}


def test_a_new_label_changes_no_colour(page):
    colours = "[...legend.children].map((each) => each.textContent + each.style.cssText)"
    before = page.evaluate(colours)
    page.keyboard.press("Home")
    label(page, "a pad")
    page.reload()
    assert set(before) < set(page.evaluate(colours))


def test_more_like_this_agrees_with_similar(page, site):
    page.fill("#search", "A3v10")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("m")
    query, *alike = page.evaluate("state.shown.map((sound) => library.systemPath(sound))")
    found = ifs.similar(query, site.parents[1] / "my sounds", k=100, exclude=["*broken*"])
    expected = found["matches"][0]["similar"]
    similarity = {each["path"]: each["similarity"] for each in expected}
    assert [similarity[path] for path in alike] == pytest.approx([*similarity.values()], abs=1e-4)
    assert alike[:20] == [*similarity][:20]

    reach = """(rank) => {
        const dots = [], sound = state.shown[rank], fill = map.fill;
        map.fill = (pen, [each], colour, radius) => {
            if (each === sound) dots.push(radius, pen.globalAlpha);
        };
        map.drawDots();
        map.fill = fill;
        return dots.slice(-2);
    }"""
    page.wait_for_function("() => map.width")
    assert (np.array(page.evaluate(reach, 1)) > 1.5 * np.array(page.evaluate(reach, 99))).all()
    page.keyboard.press("Escape")
    assert (page.input_value("#search"), len(shown(page))) == ("A3v10", 1)


def test_the_map_chooses_and_selects(page):
    box = page.locator("#map").bounding_box()
    page.wait_for_function("() => map.width")
    x, y = page.evaluate("[map.x(7), map.y(7)]")
    page.mouse.click(box["x"] + x, box["y"] + y)
    assert page.locator(".row.current").get_attribute("data-sound") == "7"
    page.keyboard.down("Shift")
    page.mouse.move(box["x"] + 2, box["y"] + 2)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] - 2, box["y"] + box["height"] - 2)
    page.mouse.up()
    assert page.inner_text("#playing") == "161 sounds selected"


@pytest.mark.parametrize("key", ["ArrowDown", "m"])
def test_a_zoomed_map_follows_the_chosen_sound(page, key):
    page.keyboard.press("Home")
    page.wait_for_function("() => map.width")
    box = page.locator("#map").bounding_box()
    page.mouse.move(box["x"] + 2, box["y"] + 2)  # no dot lies in the margin
    page.mouse.wheel(0, -2000)
    page.wait_for_function("() => map.scale > 30")
    place = "[map.x(state.current), map.y(state.current)]"
    assert page.evaluate(place)[0] > box["width"]
    page.keyboard.press(key)
    x, y = page.evaluate(place)
    assert 0 < x < box["width"]
    assert 0 < y < box["height"]


def test_corrections_outlive_a_reload_and_become_a_manifest(page, tmp_path):
    page.fill("#search", "odd")
    for keys in ("ArrowDown", "Shift+ArrowDown", "Shift+ArrowDown", "l"):
        page.keyboard.press(keys)
    page.keyboard.type('=my "pad"\n')
    page.keyboard.press("End")
    page.keyboard.press("l")
    page.keyboard.type("a slip\n")
    page.keyboard.press("Control+z")
    page.reload()
    with page.expect_download() as download:
        page.click("#download")
    download.value.save_as(tmp_path / "corrections.csv")
    table = ifs.extract(tmp_path / "corrections.csv", jobs=1, strict=True)
    assert sorted(Path(path).name for path in table["path"]) == sorted(HOSTILE)
    assert set(table["label"]) == {'=my "pad"'}


def test_another_page_is_never_replaced(library, tmp_path):
    (tmp_path / "index.html").write_text("mine")
    with pytest.raises(ifs.InputError, match="left alone"):
        ifs.browse(library, tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("size", [1, 2, 9, 1_700])
def test_the_map_keeps_like_sounds_together(size, rng):
    kinds = np.arange(size) % 2
    vectors = np.eye(8)[kinds] + rng.normal(size=(size, 8)) / 20
    points = map_positions(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))
    assert ((points >= 0) & (points <= 1)).all()
    distances = np.linalg.norm(points[:, None] - points, axis=2) + np.eye(size) * 9
    assert size < 4 or (kinds[distances.argmin(axis=1)] == kinds).all()
