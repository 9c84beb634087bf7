"""The browse page in a real browser, opened from disk with the network off."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile

import instrumentfs as ifs
from instrumentfs.library.browsing import map_positions
from signals import write

HOSTILE = ["<img src=x onerror=alert(1)>.wav", "a#b?c%20&d'\"é木.aiff", "=1+1 <!--<script>.w64"]


@pytest.fixture(scope="module")
def site(tmp_path_factory, demo_files):
    folder = tmp_path_factory.mktemp("site")
    shutil.copytree(ifs.demo_notes(), folder / "my sounds")
    for name, file in zip(HOSTILE, demo_files[::60], strict=True):
        write(folder / "my sounds/odd" / name, *soundfile.read(file))
    write(folder / "my sounds/odd/hiss.wav", np.random.default_rng(0).normal(size=30_000) / 9)
    return Path(ifs.browse(folder / "my sounds", folder / "page")["page"])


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


def shown(page):
    return page.locator(".row .name").all_text_contents()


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
    assert page.get_by_text("the one to keep").count() == 3
    page.click("[data-view=doubtful]")
    page.fill("#search", "hiss")
    assert shown(page) == ["hiss.wav"]
    page.fill("#search", "")
    page.click("[data-view=all]")
    page.select_option("#kind", "kind piano")
    page.select_option("#pitch", "C4")
    assert shown(page) == ["C4v10.ogg"]


def test_more_like_this_agrees_with_similar(page, site):
    page.keyboard.press("Home")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("m")
    query, *alike = [
        x.get_attribute("title").split("\n")[0] for x in page.locator(".row").all()[:6]
    ]
    root = site.parents[1] / "my sounds"
    expected = ifs.similar(root / query, root, k=5)["matches"][0]["similar"]
    assert len({str(root / x) for x in alike} & {x["path"] for x in expected}) >= 4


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
