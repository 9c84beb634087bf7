"""The report in a real browser."""

import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

import instrumentfs as ifs
from signals import blobs, note, write

CHROMIUM = shutil.which("chromium")
HOSTILE = ["<b>", "$x_^$", "=1+1", "<script>alert(1)</script>", "_a&b%", "[red]木"]
SWIPED_TABLES = """[...document.querySelectorAll("div.scroll")]
    .filter(box => !box.closest("details") && box.scrollWidth > box.clientWidth).length"""
# In pixels, for each chart: its smallest font, times the scale at which it is shown.
SMALLEST_TEXT = r"""[...document.images].map(image => {
    const svg = atob(image.currentSrc.split(",")[1]);
    const sizes = [...svg.matchAll(/font(?:-size)?: ([\d.]+)px/g)].map(each => Number(each[1]));
    return Math.min(...sizes) * image.width / svg.match(/viewBox="0 0 ([\d.]+)/)[1];
})"""


@pytest.fixture(scope="module")
def visit(require):
    """Open a report with the network off, and fail on any request or error."""
    require(CHROMIUM, "chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=["--no-sandbox"])

        def visit(folder):
            page, faults = browser.new_page(offline=True), []
            page.on(
                "request",
                lambda request: request.url.startswith("data:") or faults.append(request.url),
            )
            page.on("console", lambda message: faults.append(message.text))
            page.goto((folder / "report.html").as_uri())
            assert faults == [page.url]
            assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
            for width in (360, 1280):
                page.set_viewport_size({"width": width, "height": 800})
                assert page.evaluate("document.documentElement.scrollWidth") <= width
            page.set_viewport_size({"width": 360, "height": 800})
            page.wait_for_function("() => [...document.images].every(image => image.complete)")
            assert page.evaluate(SWIPED_TABLES) == 0
            assert min(page.evaluate(SMALLEST_TEXT)) >= 8.5
            page.emulate_media(media="print")
            page.set_viewport_size({"width": 673, "height": 800})  # A4 within its margins
            assert page.evaluate("document.documentElement.scrollWidth") <= 673
            page.emulate_media(media="screen")
            return page

        yield visit
        browser.close()


@pytest.mark.slow
def test_a_table_of_twenty_awkward_classes(visit, tmp_path):
    classes = [*HOSTILE, *(f"a rather long name of class {n}" for n in range(14))]
    table = blobs(classes, each=4, noise_columns=1).rename(columns={"x": "$a^^$<i>"})
    ifs.run_study(table, full=True, folds=2, jobs=1).save(tmp_path)

    page = visit(tmp_path)
    assert page.locator("b, i, script").count() == 0
    assert set(classes) <= set(page.locator("td").all_text_contents())
    assert not re.search(
        "published|recordings|MFCC|instrument(?!fs)", page.inner_text("body"), re.I
    )
    assert sorted(ifs.read_table(tmp_path / "tables/classes.csv")["Class"]) == sorted(classes)
    drawn = set(ElementTree.parse(tmp_path / "figures/pca_2d.svg").getroot().itertext())
    assert {"<b>", "$x_^$", "=1+1", "_a&b%"} <= drawn
    assert r"\$x\_\textasciicircum{}\$" in (tmp_path / "tables/confusion.tex").read_text("utf-8")


@pytest.mark.slow
def test_two_classes_of_audio_with_a_wrong_label(visit, command, tmp_path):
    for n in range(16):
        folder = "bright" if n % 2 or n == 8 else "dark"
        write(tmp_path / f"notes/{folder}/{n}.wav", note(200 + 7 * n, 0.5 if n % 2 else 3))
    report = tmp_path / "report"
    arguments = ("run", tmp_path / "notes", "-o", report, "--folds", 2, "--json")
    results = command(*arguments, "--full").json
    assert "bright/8.wav" in [each["name"] for each in results["full"]["mistakes"]]
    assert set(results["full"]["front_ends"]) == {"timbre44", "auditory44", "robust"}
    assert (report / "report.html").stat().st_size < 10e6

    page = visit(report)
    assert page.locator("h2").first.inner_text() == "Findings"
    playing = "async audio => { audio.muted = true; await audio.play(); return audio.duration }"
    assert page.locator("audio").first.evaluate(playing) == pytest.approx(0.4, abs=0.1)

    assert "clip" not in command(*arguments, "--no-audio").json["mistakes"][0]
    assert not (report / "figures/redundancy.png").exists()


@pytest.mark.slow
def test_the_page_opens_with_findings_and_folds_long_tables(visit, demo_table, tmp_path):
    study = ifs.run_study(demo_table, select="jmi", folds=2, jobs=1)
    study.to_html(tmp_path / "report.html")
    page = visit(tmp_path)
    page.set_viewport_size({"width": 1280, "height": 800})
    assert page.locator("#opening img").count() == 1
    assert page.locator("#opening img").bounding_box()["y"] < 400

    meanings, text = ifs.list_features().set_index("name")["meaning"], page.inner_text("main")
    for name, meaning in meanings.items():
        if first := re.search(rf"\b{name}\b.*", re.sub(r"around HC, relative to HC", "", text)):
            assert meaning.partition(":")[0] in first[0], name

    rows = page.locator("tbody tr:not(.quiet):visible")
    assert max(t.locator(rows).count() for t in page.locator("table").all()) <= 12
    on_screen = page.evaluate("document.querySelector('#rankings').offsetHeight")
    page.emulate_media(media="print")
    assert page.evaluate("document.querySelector('#rankings').offsetHeight") > on_screen + 500


@pytest.mark.slow
def test_a_click_on_a_point_plays_its_sound(visit, tmp_path):
    for n, name in enumerate(["<b>", "$x_^$", "=1+1", "a&b'", "木", "z"]):
        write(tmp_path / f"sounds/{name}.wav", note(220, 0.5 * n, seconds=0.4 + 0.2 * n))
    result = ifs.space(tmp_path / "sounds", output=tmp_path / "report", jobs=1)
    page = visit(tmp_path / "report")
    assert page.locator("b").count() == 0
    page.set_viewport_size({"width": 1280, "height": 800})
    # The page notes what is sounding as each clip starts: a short one may end before we look.
    page.evaluate("""() => {
        window.heard = [];
        document.addEventListener("playing", () => heard.push(
            [...document.querySelectorAll("audio")].filter(a => !a.paused).map(a => a.duration)
        ), true);
    }""")
    for name, seconds in (("z", 1.4), ("<b>", 0.4)):
        page.locator("#overview").get_by_role("button", name=name, exact=True).click()
        page.wait_for_function("() => heard.length")
        assert page.evaluate("heard.splice(0)")[0] == [pytest.approx(seconds, abs=0.1)]
        assert page.get_by_role("status").first.inner_text().endswith(name)
    assert [Path(path).stem for path in result["sounds"]][1] == "<b>"


@pytest.mark.slow
def test_the_pages_of_a_comparison_and_of_a_measured_target(visit, demo_table, tmp_path):
    ifs.compare(demo_table, ["timbre44", "mfcc"], folds=3, output=tmp_path / "sets", jobs=1)
    text = visit(tmp_path / "sets").inner_text("main")
    for words in ["Deng and others' 44", "mel-frequency", "does not name its sources", "SHA-256"]:
        assert words in text
    ifs.run_study(demo_table, target="HC", folds=2, output=tmp_path / "measured", jobs=1)
    assert not re.search(
        "(?i)accuracy by|classifier", visit(tmp_path / "measured").inner_text("main")
    )
