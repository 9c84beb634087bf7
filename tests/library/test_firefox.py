"""The browse page in Firefox, which has its own decoders and keeps storage for each file apart."""

import shutil
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait

import instrumentfs as ifs
from signals import note, write

pytestmark = pytest.mark.slow

CORRECTED = "VIEWS.corrected().map((x) => [library.fileName(x), library.label(x)])"


@pytest.fixture(scope="module")
def firefox(require):
    program, driver = (
        shutil.which("firefox-esr") or shutil.which("firefox"),
        shutil.which("geckodriver"),
    )
    require(program and driver, "Firefox or geckodriver")
    options = webdriver.FirefoxOptions()
    options.add_argument("-headless")
    options.binary_location = program
    options.set_preference("security.fileuri.strict_origin_policy", True)  # as users have it
    options.set_preference("media.cubeb.force_mock_context", True)  # needs no sound card
    with webdriver.Firefox(options, webdriver.FirefoxService(driver)) as browser:
        yield browser


def press(firefox, *keys):
    webdriver.ActionChains(firefox).send_keys(*keys).perform()


def value(firefox, expression):
    """Through a script of the page, since the driver's own cannot see the page's constants."""
    run = "document.body.appendChild(document.createElement('script')).text = arguments[0];"
    return firefox.execute_script(f"{run} return window.found", f"window.found = {expression}")


def wait_for(firefox, condition):
    WebDriverWait(firefox, 20, 0.05).until(lambda _: value(firefox, condition))


def visit(firefox, library, folder):
    firefox.get(Path(ifs.browse(library, folder)["page"]).as_uri())


def test_every_format_plays(firefox, tmp_path):
    kinds = ["a#1 é.wav", "b.flac", "c.mp3", "d.ogg", "e.aiff"]
    for number, name in enumerate(kinds):
        write(tmp_path / "in" / name, note(200 + 50 * number))
    write(tmp_path / "in/f.wav", note(500), subtype="FLOAT")
    write(tmp_path / "in/g.wav", note(600), subtype="PCM_24")
    visit(firefox, tmp_path / "in", tmp_path / "page")
    for sound in range(7):
        press(firefox, webdriver.Keys.DOWN)
        wait_for(firefox, f"state.playing === {sound} && player.currentTime > 0 && !player.error")


def test_corrections_outlive_a_new_name_and_are_loaded_into_another_page(firefox, tmp_path):
    write(tmp_path / "in/a.wav", note())
    visit(firefox, tmp_path / "in", tmp_path / "page")
    press(firefox, webdriver.Keys.DOWN, "c")
    wait_for(firefox, "byId('status').textContent === 'Copied the path of a.wav.'")
    press(firefox, "lslip", webdriver.Keys.ESCAPE, webdriver.Keys.ESCAPE, "lmy pad")
    press(firefox, webdriver.Keys.ENTER)
    file = tmp_path / "corrections.csv"
    file.write_text(value(firefox, "writeManifest(library, [0], false)"), "utf-8")

    renamed = (tmp_path / "in").rename(tmp_path / "renamed")
    (renamed / "a.wav").rename(renamed / "b.wav")
    visit(firefox, renamed, tmp_path / "page")
    assert value(firefox, CORRECTED) == [["b.wav", "my pad"]]
    visit(firefox, renamed, tmp_path / "another page")
    assert value(firefox, CORRECTED) == []
    firefox.find_element("id", "file").send_keys(str(file))
    wait_for(firefox, "VIEWS.corrected().length")
    assert value(firefox, CORRECTED) == [["b.wav", "my pad"]]


def test_filters_apply_after_back(firefox, tmp_path):
    for name, hz in [("one.wav", 200), ("two.wav", 300)]:
        write(tmp_path / "in" / name, note(hz))
    visit(firefox, tmp_path / "in", tmp_path / "page")
    press(firefox, "/two")
    firefox.get("about:blank")
    firefox.back()
    assert value(firefox, "[byId('search').value, state.shown]") == ["two", [1]]


def test_a_tempo_and_a_key_are_found_and_corrected(firefox, crate, tmp_path):
    visit(firefox, crate, tmp_path)
    press(firefox, "/120 bpm Em", webdriver.Keys.DOWN)
    firefox.find_element("id", "halve").click()
    assert value(firefox, "state.shown") == []
    firefox.refresh()
    assert value(firefox, "byId('search').value") == "120 bpm Em"
    press(firefox, "/60 bpm", webdriver.Keys.DOWN)
    firefox.find_element("id", "set-key").send_keys(webdriver.Keys.BACKSPACE * 9, "G")
    press(firefox, webdriver.Keys.ENTER)
    assert value(firefox, "[library.fileName(state.current), library.key(state.current)]") == [
        "riff_e120.wav",
        "G major",
    ]


def test_down_plays_after_a_filter_is_chosen(firefox, crate, tmp_path):
    visit(firefox, crate, tmp_path)
    Select(menu := firefox.find_element("id", "category")).select_by_visible_text("loop")
    menu.send_keys(webdriver.Keys.DOWN)
    assert value(firefox, "[byId('category').value, state.playing]") == ["loop", 0]
