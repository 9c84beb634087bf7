import errno
import shutil
import sys
import unicodedata
from pathlib import Path

import numpy as np
import pytest

import instrumentfs as ifs
from signals import note, write

MACOS_ENOTSUP = 45


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.mark.parametrize("flags", [[], ["--copy"]])
def test_each_sound_goes_where_predict_says_once(
    flags, has_links, library, command, demo_files, tmp_path, rng
):
    write(library / "hiss.wav", rng.normal(size=30_000) / 9)
    out = library / "sorted"
    answers = {each["path"]: each for each in ifs.predict(library)["predictions"]}
    assert command("sort", library, "-o", out, "--dry-run", *flags).status == 0
    assert not out.exists()
    placed = command("sort", library, "-o", out, "--json", *flags).json["sorted"]
    for each in placed:
        answer, place = answers[each["path"]], Path(each["to"])
        levels = ("doubtful",) * answer["uncertain"] + (answer["family"], answer["instrument"])
        assert place.parent.relative_to(out).parts == levels
        assert place.read_bytes() == Path(each["path"]).read_bytes()
        assert place.is_symlink() == (has_links and not flags)
    assert any(each["doubtful"] for each in placed)

    moved = Path(placed[0]["to"])
    moved.rename(out / moved.name)
    before = contents(out)
    assert len(before) == 17
    shutil.copy(demo_files[1], library / "0.ogg")
    again = command("sort", library, "-o", out, "--json", *flags).json["sorted"]
    assert [each["path"] for each in again if each["action"] != "present"] == [
        str(library / "0.ogg")
    ]
    assert before.items() < contents(out).items()


def test_equal_names_and_a_manifests_labels(library, tmp_path):
    labels = np.repeat(["Cello", "../up", "CON", "=x"], 4)
    manifest = ifs.scan(library).sort_values("path", key=lambda x: x.str[-5:]).assign(label=labels)
    (tmp_path / "out/string/Cello").mkdir(parents=True)
    (tmp_path / "out/string/Cello/0.OGG").write_text("mine")
    ifs.sort(manifest, tmp_path / "out")
    assert sorted(x.name for x in (tmp_path / "out").iterdir()) == ["=x", "CON_", "__up", "string"]
    assert sorted(x.name for x in (tmp_path / "out/string").glob("*/*")) == [
        "0 (2).ogg",
        "0 (3).ogg",
        "0.OGG",
        "1 (2).ogg",
        "1.ogg",
    ]
    assert (tmp_path / "out/string/Cello/0.OGG").read_text() == "mine"


@pytest.mark.parametrize("number", [errno.EPERM, errno.EINVAL, errno.EIO, MACOS_ENOTSUP])
def test_where_links_are_not_allowed(number, library, command, tmp_path, monkeypatch):
    def refuse(*arguments):
        raise OSError(number, "Operation not permitted")

    monkeypatch.setattr(Path, "symlink_to", refuse)
    done = command("sort", library, "-o", tmp_path / "out")
    assert done.err.count("Links are not allowed") == 1
    assert sorted(contents(tmp_path / "out").values()) == sorted(contents(library).values())


def test_a_library_is_not_sorted_into_itself(library):
    with pytest.raises(ifs.InputError, match="name a new folder"):
        ifs.sort(library, library)


def sorted_names(folder, out, label="x"):
    """Where the files go as copies. A second sort must find every one."""
    manifest = ifs.scan(folder).filter(["path"]).assign(label=label)
    placed = [Path(each["to"]) for each in ifs.sort(manifest, out, copy=True)["sorted"]]
    assert {each["action"] for each in ifs.sort(manifest, out, copy=True)["sorted"]} == {"present"}
    assert len(contents(out)) == len(placed)
    return placed


def test_names_that_differ_only_in_unicode_form(tmp_path):
    for hz, form in [(200, "NFC"), (300, "NFD")]:
        write(tmp_path / "in" / form / unicodedata.normalize(form, "flûte.wav"), note(hz))
    placed = sorted_names(tmp_path / "in", tmp_path / "out")
    assert [unicodedata.normalize("NFC", x.name) for x in placed] == ["flûte.wav", "flûte (2).wav"]


@pytest.mark.parametrize(
    ("label", "folder"),
    [("aux.1", "aux_.1"), ("COM1 .x", "COM1_ .x"), ("lpt²", "lpt²_"), ("conga", "conga")],
)
def test_labels_that_windows_keeps_for_itself(label, folder, tmp_path):
    write(tmp_path / "in/a.wav", note())
    assert sorted_names(tmp_path / "in", tmp_path / "out", label)[0].parent.name == folder


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot hold the originals")
def test_file_names_that_windows_would_refuse(tmp_path):
    for hz, name in [(200, "aux.1.wav"), (300, "what?.wav"), (400, "what*.wav")]:
        write(tmp_path / "in" / name, note(hz))
    names = {each.name for each in sorted_names(tmp_path / "in", tmp_path / "out")}
    assert names == {"aux_.1.wav", "what_.wav", "what_ (2).wav"}


def test_no_path_passes_windows_limit(tmp_path):
    stem = "n" * (245 - len(str(tmp_path)))
    for number in range(2):
        write(tmp_path / "in" / f"{stem}{number}.wav", note(200 + 50 * number))
    placed = sorted_names(tmp_path / "in", tmp_path / "out", "long label " * 3)
    assert [len(str(each)) for each in placed] == [259, 259]
    assert placed[1].name.endswith("n (2).wav")
