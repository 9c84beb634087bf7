import hashlib
import shutil
from pathlib import Path

import numpy as np
import pytest

import instrumentfs as ifs
from signals import beat, kick, played, write


@pytest.fixture
def library(tmp_path, demo_files):
    """Sixteen real notes in two packs, whose files have the same names. None may be changed."""
    folder = tmp_path / "library"
    for n, file in enumerate(demo_files[::10]):
        (folder / f"pack{n % 2}").mkdir(parents=True, exist_ok=True)
        shutil.copy(file, folder / f"pack{n % 2}/{n // 2}.ogg")
    digests = {file: hashlib.sha256(file.read_bytes()).digest() for file in folder.rglob("*.ogg")}
    yield folder
    assert {file: hashlib.sha256(file.read_bytes()).digest() for file in digests} == digests


@pytest.fixture(scope="module")
def crate(tmp_path_factory):
    """Loops, chords and one-shots, each named for what it truly is."""
    folder, rng = tmp_path_factory.mktemp("crate"), np.random.default_rng(0)
    for bpm in (92, 119, 120):
        write(folder / f"beat{bpm}.wav", beat(bpm, rng))
    for name, tonic, bpm in [("a128", 33, 128), ("e120", 40, 120), ("g100", 31, 100)]:
        riff = np.tile([0, 0, 12, 0, 3, 0, 7, 10], 2) + tonic
        write(folder / f"riff_{name}.wav", played(*riff, seconds=30 / bpm))
    write(folder / "chord_c.wav", played([60, 64, 67]) / 10)
    write(folder / "chord_a.wav", played([57, 60, 64]))
    write(folder / "note.wav", played(69))
    write(folder / "kick.wav", kick())
    return folder


@pytest.fixture
def visit(browser, tmp_path):
    """A function that opens a new tab on the browse page of some sounds."""
    context, faults = browser.new_context(offline=True), []
    context.on("weberror", lambda error: faults.append(error.error))

    def open_tab(data, **options):
        page = context.new_page()
        page.goto(Path(ifs.browse(data, tmp_path / "page", **options)["page"]).as_uri())
        return page

    yield open_tab
    context.close()
    assert faults == []
