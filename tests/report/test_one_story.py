"""Where there are sources, the left-out test leads, and everything says which test it is from."""

import re

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import instrumentfs as ifs

LEFT_OUT = "each source left out in turn"
OPTIMISTIC = "flattering"

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def table(demo_table):
    return demo_table.assign(source=np.resize(list("xyz"), len(demo_table)))


@pytest.fixture(scope="module")
def folder(table, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    ifs.run_study(table, select="jmi", folds=3, jobs=1).save(folder)
    return folder


@pytest.mark.parametrize("group", [None, "source"])
def test_the_left_out_test_leads_each_section(group, table, tmp_path):
    study = ifs.run_study(table, group=group, select="jmi", folds=3, jobs=1)
    study.to_html(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    sections = dict(re.findall(r'<section id="([\w-]+)">(.*?)</section>', page, re.S))
    for name in ("classifiers", "feature-sets", "confusion", "mistakes"):
        headings = re.findall(r'aria-label="(.*?)"', sections[name])
        first, *others = [each for each in headings if "no test" not in each]
        assert LEFT_OUT in first
        assert all((LEFT_OUT in each) != (OPTIMISTIC in each) for each in others)
    tables = sections["feature-sets"].split('<div class="result">')
    (published,) = [each for each in tables if ", published</td>" in each]
    assert OPTIMISTIC in re.findall(r'aria-label="(.*?)"', published)[0]
    assert "used random folds" in published

    sets = ifs.compare(table, ["all", "mfcc"], "knn", group="source", jobs=1)
    paired = study.tables["paired_tests"]
    assert paired["p"][0] == pytest.approx(sets["paired_tests"][0]["p_value"])
    assert "95% interval" in study.findings[0]
    assert {"random_confusion", "confusion", "classifiers", "paired_tests"} <= set(study.tables)


def test_exports_hold_numbers_and_name_their_test(folder):
    captions = [
        re.search(r"\\caption\{(.*)", file.read_text("utf-8"))[1] for file in folder.rglob("*.tex")
    ]
    assert len(set(captions)) == len(captions)
    paired = pd.read_csv(folder / "tables/paired_tests.csv")
    assert set(paired.select_dtypes(exclude="number")) == {"Features", "Classifier", "Split"}
    assert (paired["Its 95% interval, low"] <= paired["Difference"]).all()
    assert set(paired["Classifier"] + ", " + paired["Split"]) == {f"k-NN, {LEFT_OUT}"}
    assert f"SVM, {LEFT_OUT}" in (folder / "figures/confusion.svg").read_text("utf-8")
    with Image.open(folder / "figures/confusion.png") as picture:
        assert picture.info["dpi"][0] == pytest.approx(300, abs=1)
    ours = (folder / "references.bib").read_text("utf-8").partition("{instrumentfs,")[2]
    assert re.match(rf"[^@]*version = {{{ifs.__version__}}},\s+year = {{20\d\d}}", ours)


def test_the_page_leads_to_its_files_and_plays_one_clip_at_a_time(folder, browser):
    page = browser.new_page(offline=True, viewport={"width": 360, "height": 700})
    page.goto((folder / "report.html").as_uri())
    links = {x.get_attribute("href") for x in page.locator("a:not([href^='#'])").all()}
    files = {x.relative_to(folder).as_posix() for x in folder.rglob("*.*") if x.suffix != ".svg"}
    assert links == files - {"report.html"}
    for term in ("support vector machine", "nearest neighbour", "MPEG-7 is", "A source is"):
        assert term in page.inner_text("main")

    playing = """async () => {
        const clips = [...document.querySelectorAll("audio")].slice(0, 2);
        for (const clip of clips) { clip.muted = true; await clip.play(); }
        return clips.map((clip) => clip.paused);
    }"""
    assert page.evaluate(playing) == [True, False]
    cell = page.locator("#confounds td").nth(1)
    assert "Rho with" in cell.evaluate("cell => getComputedStyle(cell, '::before').content")
    page.close()
