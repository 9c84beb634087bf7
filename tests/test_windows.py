"""What only Windows shows: descriptors, wildcards, drives, shares and files that are in use."""

import json
import os
import re
import shutil
import subprocess
import sys
import uuid
from pathlib import Path
from urllib.parse import urljoin
from urllib.request import url2pathname

import pytest

import instrumentfs as ifs
from instrumentfs.audio.decode import decode
from signals import blobs, note, write, write_classes

pytestmark = pytest.mark.skipif(sys.platform != "win32", reason="needs Windows, or Wine")

OTHER_DRIVES = os.environ.get("INSTRUMENTFS_OTHER_DRIVES", "").split(";")


@pytest.fixture(params=filter(None, OTHER_DRIVES))
def elsewhere(request):
    """Labelled notes on another drive or a share, of those in INSTRUMENTFS_OTHER_DRIVES."""
    folder = Path(request.param, f"my notes {uuid.uuid4().hex}")
    yield write_classes(folder, each=2)
    shutil.rmtree(folder)


def typed(*arguments):
    """In a process of its own, since only there does typer expand wildcards."""
    command = [sys.executable, "-m", "instrumentfs", *map(str, arguments), "--json"]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


@pytest.mark.parametrize("suffix", ["wav", "aiff", "flac", "ogg", "mp3"])
def test_decoding_leaks_no_descriptor(suffix, tmp_path):
    def lowest_free():
        with Path(__file__).open() as first, Path(__file__).open() as second:
            return first.fileno(), second.fileno()

    decode(file := write(tmp_path / f"a.{suffix}", note()))
    before = lowest_free()
    for _ in range(5):
        decode(file)
    assert lowest_free() == before


def test_only_data_is_expanded(tmp_path, monkeypatch):
    for hz, name in enumerate(["a.wav", "b.wav", "my loop.wav", "c.flac"], 200):
        write(tmp_path / "pack [1]" / name, note(hz))
    (tmp_path / "loops.txt").touch()
    monkeypatch.chdir(tmp_path)
    answers = typed("predict", r"pack [1]\*.wav", "--exclude", "*loop*")["predictions"]
    assert [each["path"] for each in answers] == [r"pack [1]\a.wav", r"pack [1]\b.wav"]


@pytest.mark.parametrize("is_alone", [True, False])
def test_a_page_finds_sounds_on_other_drives(is_alone, elsewhere, tmp_path):
    here = write(tmp_path / "here/a #1.wav", note(555))
    page = Path(ifs.browse([elsewhere, here][: 2 - is_alone], tmp_path / "page")["page"])
    data = json.loads(re.search(r'\{"address".*\}', page.read_text("utf-8"))[0])
    files = {*elsewhere.rglob("*.wav"), *[here] * (not is_alone)}
    assert {Path(data["root"], path) for path in data["paths"]} == files
    links = data["addresses"].values() or [f"{data['address']}/{x}" for x in data["paths"]]
    addresses = [urljoin(page.as_uri(), link).removeprefix("file:") for link in links]
    assert {Path(url2pathname(x)).resolve() for x in addresses} == {x.resolve() for x in files}


@pytest.mark.parametrize("slash", ["\\", "/"])
def test_manifests_and_tables_of_another_drive(slash, elsewhere, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [f"{x},{x.parent.name}".replace("\\", slash) for x in elsewhere.rglob("*.wav")]
    Path("typed.csv").write_text("\n".join(["path,label", *rows]))
    ifs.scan(elsewhere, output="scanned.csv")
    ifs.predict(elsewhere, output=["answers.csv", "answers.json"])
    ifs.extract("typed.csv", output="table.csv", strict=True)
    for name in ["typed.csv", "scanned.csv", "answers.csv", "answers.json", "table.csv"]:
        assert ifs.duplicates(name, strict=True)["n"] == 4
    assert len(ifs.sort("typed.csv", elsewhere / "sorted", copy=True, strict=True)["sorted"]) == 4


def test_a_folder_given_as_a_long_path(tmp_path):
    folder = "\\\\?\\" + str(write_classes(tmp_path, each=1))
    assert len(ifs.extract(folder, strict=True)) == 2


@pytest.mark.parametrize(
    ("verb", "output", "opened"),
    [("predict", "t.csv", "t.csv"), ("extract", "t.csv", "t.csv"), ("run", "", "tables/ranks.csv")],
)
def test_a_table_that_is_open_is_found_before_the_work(verb, output, opened, command, tmp_path):
    notes = write_classes(tmp_path / "notes", each=1)
    ifs.write_table(blobs(), tmp_path / opened)
    with (tmp_path / opened).open():
        done = command(verb, notes, "-o", tmp_path / output)
    assert done.status == 2
    assert re.search(r"error: cannot write .*open in another program.*close it.*\s+$", done.err)
    assert not re.search("Extracting|Listening", done.err)


def test_a_sorted_folder_that_is_too_deep_is_refused_whole(tmp_path):
    write(tmp_path / "in/a.wav", note(200))
    write(tmp_path / "in" / f"{'b' * 60}.wav", note(300))
    out = tmp_path / ("d" * (210 - len(str(tmp_path))))
    with pytest.raises(ifs.InputError, match="260"):
        ifs.sort(tmp_path / "in", out, copy=True)
    assert not out.exists()
