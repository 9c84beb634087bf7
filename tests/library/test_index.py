import shutil

import pandas as pd
import pytest

import instrumentfs as ifs
from instrumentfs.features import checksums
from instrumentfs.library import index
from instrumentfs.recognition import analysis


@pytest.fixture
def heard(monkeypatch):
    """How many sounds each step reads. Even a small, new library gets an index."""
    sizes, analyse = [], analysis.analyse_sounds
    monkeypatch.setattr(index, "_INDEXED_SIZES", range(1, 1_000))
    monkeypatch.setattr(index, "_ROWS_AT_ONCE", 50)
    monkeypatch.setattr(checksums, "_CLOCK_STEP_SECONDS", -1)

    def counted(sounds, *rest, **options):
        sizes.append(len(sounds))
        return analyse(sounds, *rest, **options)

    monkeypatch.setattr(analysis, "analyse_sounds", counted)
    return sizes


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(ifs.demo_notes(), tmp_path / "library")


def paths(query, folder, **options):
    found = ifs.similar(query, folder, 5, jobs=1, **options)["matches"]
    return [[each["path"] for each in match["similar"]] for match in found]


def test_the_index_gives_the_matches_of_a_full_search_from_fewer_sounds(folder, heard):
    files = sorted(folder.rglob("*.ogg"))
    paths(files[0], folder)
    for query in files[::12]:
        quick = paths(query, folder)
        assert heard[-1] < len(files) / 2
        assert quick == paths(query, folder, min_length=0)
        assert heard[-1] == len(files)


def test_an_edited_added_or_removed_file_is_noticed(folder, heard, demo_files):
    files, query = sorted(folder.rglob("*.ogg")), demo_files[0]
    assert str(files[-1]) not in paths(query, folder)[0]
    shutil.copyfile(query, files[-1])
    assert str(files[-1]) in paths(query, folder)[0]
    added = files[-1].rename(files[70].with_name("new.ogg"))
    (found,) = paths(query, folder)
    assert str(added) in found
    assert str(files[-1]) not in found


def test_a_skipped_file_is_reported_every_time(folder, heard, demo_files):
    (folder / "piano" / "broken.wav").write_bytes(b"not audio")
    for _ in range(2):
        with pytest.warns(ifs.DataWarning, match="broken.wav"):
            assert len(ifs.similar(demo_files[0], folder, jobs=1)["skipped"]) == 1
    assert heard[-1] < heard[1]


def test_a_library_that_has_just_changed_gets_no_index(folder, heard, demo_files, monkeypatch):
    monkeypatch.setattr(checksums, "_CLOCK_STEP_SECONDS", 3_600)
    assert paths(demo_files[0], folder) == paths(demo_files[0], folder)
    assert heard[1] == heard[3] == len(demo_files)


def test_find_answers_from_its_index_until_a_file_or_the_manifest_changes(folder, heard):
    (folder / "broken.wav").write_bytes(b"not audio")
    table = pd.DataFrame({"path": sorted(folder.rglob("*.*")), "bpm": ""})
    with pytest.warns(ifs.DataWarning, match="broken.wav"):
        first, second = (ifs.find(table, jobs=1).to_dict() for _ in range(2))
    assert (first, heard) == (second, [len(table), 2])
    table = table[[each.suffix == ".ogg" for each in table["path"]]]
    assert not ifs.find(table, bpm=99)["sounds"]
    assert len(ifs.find(table.assign(bpm="99"), bpm=99)["sounds"]) == len(table)
    assert ifs.find(table)["sounds"][0]["type"] == "horn"
    shutil.copyfile(folder / "piano/piano/C4v10.ogg", table["path"].iloc[0])
    assert ifs.find(table)["sounds"][0]["type"] == "piano"
