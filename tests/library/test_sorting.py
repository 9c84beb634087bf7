import errno
import shutil
import sys
import unicodedata
from pathlib import Path

import numpy as np
import pytest

import instrumentfs as ifs
from instrumentfs.library.sorted_folder import RECORD_NAME
from signals import note, write

MACOS_ENOTSUP = 45


def contents(folder):
    files = (file for file in folder.rglob("*") if file.is_file() and file.name != RECORD_NAME)
    return {file: file.read_bytes() for file in files}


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
        levels = (answer["family"], answer["instrument"])
        levels = ("doubtful", answer["family"]) if answer["uncertain"] else levels
        if answer["by_category"]:
            levels = ("doubtful",) * answer["category_uncertain"] + (answer["category"] + "s",)
        assert (levels == ("effects",)) == (place.name == "hiss.wav")
        assert place.parent.relative_to(out).parts == levels
        assert place.read_bytes() == Path(each["path"]).read_bytes()
        assert place.is_symlink() == (has_links and not flags)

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
    assert sorted(x.name for x in (tmp_path / "out").glob("*/")) == ["=x", "CON_", "__up", "string"]
    assert sorted(x.name for x in (tmp_path / "out/string").glob("*/*")) == [
        "0 (pack0).ogg",
        "0 (pack1).ogg",
        "0.OGG",
        "1 (pack1).ogg",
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
    assert [unicodedata.normalize("NFC", x.name) for x in placed] == [
        "flûte.wav",
        "flûte (NFD).wav",
    ]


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


def actions(*arguments, **options):
    return [each["action"] for each in ifs.sort(*arguments, **options)["sorted"]]


def labelled(library, label="oboe", **by_name):
    """A manifest. `by_name` has other labels for a few of the first rows, as `row0="horn"`."""
    manifest = ifs.scan(library).filter(["path"]).assign(label=label)
    for row, other in by_name.items():
        manifest.loc[manifest.index[int(row.removeprefix("row"))], "label"] = other
    return manifest


def places(out):
    return {file.relative_to(out).as_posix() for file in out.rglob("*.ogg")}


@pytest.mark.parametrize("copy", [False, True])
def test_new_labels_move_what_was_placed_and_not_what_the_user_moved(copy, library, tmp_path):
    out = tmp_path / "out"
    ifs.sort(labelled(library, row0="flute"), out, copy=copy)
    (out / "brass/tuba").mkdir(parents=True)
    (out / "woodwind/oboe/1.ogg").rename(out / "brass/tuba/mine.ogg")
    corrected, before = labelled(library, row0="horn", row1="horn"), places(out)
    expected = ["moved"] + ["present"] * 15
    assert actions(corrected, out, copy=copy, dry_run=True) == expected
    assert places(out) == before
    assert actions(corrected, out, copy=copy) == expected
    assert places(out) ^ before == {"woodwind/flute/0.ogg", "brass/horn/0.ogg"}
    assert (out / "brass/horn/0.ogg").read_bytes() == (library / "pack0/0.ogg").read_bytes()
    assert not (out / "woodwind/flute").exists()
    assert actions(labelled(library, row1="viola"), out, copy=copy) == expected


def test_a_taught_model_moves_sounds_and_the_bundled_one_does_not_move_them_back(library, tmp_path):
    out = tmp_path / "out"
    ifs.sort(library, out)
    taught = ifs.train(labelled(library, "my pad")[:8], extend="bundled")
    placed = ifs.sort(library, out, model=taught)["sorted"]
    pads = [each for each in placed if each["label"] == "my pad"]
    assert len(pads) >= 6
    assert {(x["action"], Path(x["to"]).parent.name) for x in pads} == {("moved", "my pad")}
    assert set(actions(library, out)) == {"present"}
    assert len(places(out)) == 16


@pytest.mark.usefixtures("needs_links")
def test_copies_take_the_place_of_links(library, tmp_path):
    out = tmp_path / "out"
    first = Path(ifs.sort(library, out)["sorted"][0]["to"])
    first.rename(out / "mine.ogg")
    (out / "other.wav").symlink_to(write(tmp_path / "other.wav", note()))
    before = contents(out)
    with pytest.warns(ifs.DataWarning, match="not made into copies.*other.wav"):
        assert set(actions(library, out, copy=True)) == {"copy"}
    assert contents(out) == before
    assert [each.name for each in out.rglob("*") if each.is_symlink()] == ["other.wav"]


@pytest.mark.usefixtures("needs_links")
@pytest.mark.parametrize("has_record", [True, False])
def test_links_are_repaired_after_the_library_moves(has_record, library, tmp_path):
    out, old = tmp_path / "out", shutil.copytree(library, tmp_path / "old")
    Path(ifs.sort(old, out)["sorted"][0]["to"]).rename(out / "mine.ogg")
    before, new = contents(out), old.rename(tmp_path / "new")
    if has_record:  # which knows a sound by its content
        (new / "pack1/3.ogg").rename(new / "renamed.ogg")
    else:
        (out / RECORD_NAME).unlink()
    assert set(actions(new, out)) == {"repaired"}
    assert contents(out) == before


@pytest.mark.usefixtures("needs_links")
def test_a_link_to_an_unplugged_disk_is_not_given_to_its_namesake(tmp_path):
    write(tmp_path / "disk/a.wav", note(200))
    write(tmp_path / "here/a.wav", note(300))
    link = Path(ifs.sort(tmp_path / "disk", tmp_path / "out")["sorted"][0]["to"])
    (tmp_path / "disk").rename(tmp_path / "away")
    with pytest.warns(ifs.DataWarning, match="1 link cannot be found"):
        assert actions(tmp_path / "here", tmp_path / "out") == ["link"]
    assert link.readlink() == tmp_path.resolve() / "disk/a.wav"


@pytest.mark.parametrize("copy", [False, True])
def test_a_folder_sorted_without_a_record_follows_new_labels(copy, library, tmp_path):
    out = tmp_path / "out"
    placed = ifs.sort(library, out, copy=copy)["sorted"]
    (out / RECORD_NAME).unlink()
    (out / "drums/kick").mkdir(parents=True)
    Path(placed[1]["to"]).rename(out / "drums/kick/1.ogg")
    assert actions(labelled(library, "pad"), out) == ["moved", "present"] + ["moved"] * 14
    assert len(places(out)) == 16


def test_originals_inside_the_output_folder_are_named(library):
    out = library / "sorted"
    ifs.sort(library, out, copy=True)
    original = write(out / "recorded here.wav", note())
    with pytest.warns(ifs.DataWarning, match="in the output folder"):
        assert [each["path"] for each in ifs.sort(library, out)["skipped"]] == [str(original)]


def test_a_clash_keeps_the_name_of_its_pack(tmp_path):
    for hz, pack in [(200, "Acid"), (300, "Boom"), (400, "Vendor/Chrome")]:
        write(tmp_path / "in" / pack / "Kicks/001.wav", note(hz))
    names = [each.name for each in sorted_names(tmp_path / "in", tmp_path / "out")]
    assert names == ["001.wav", "001 (Boom).wav", "001 (Vendor - Chrome).wav"]


def test_a_killed_run_is_finished_and_cleared_up(library, tmp_path, monkeypatch):
    out, copy_file = tmp_path / "out", shutil.copyfile

    def copy_or_die(original, scratch):
        copy_file(original, scratch)
        if len(places(out)) == 3:
            killed.setattr(Path, "unlink", lambda *arguments, **options: None)
            raise KeyboardInterrupt

    with monkeypatch.context() as killed, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        killed.setattr(shutil, "copyfile", copy_or_die)
        ifs.sort(labelled(library), out, copy=True)
    assert len(contents(out)) == 4
    assert actions(labelled(library, "horn"), out, copy=True) == ["moved"] * 3 + ["copy"] * 13
    assert sorted(contents(out).values()) == sorted(contents(library).values())


@pytest.mark.parametrize("copy", [True, False])
def test_a_copy_is_renewed_unless_the_user_has_changed_it(copy, tmp_path):
    originals = [write(tmp_path / f"in/{hz}.wav", note(hz)) for hz in (200, 300)]
    rows, out = ifs.scan(tmp_path / "in").assign(label="tuba"), tmp_path / "out"
    plain, changed = (Path(each["to"]) for each in ifs.sort(rows, out, copy=True)["sorted"])
    own = write(changed, note(400)).read_bytes()
    for file in originals:
        write(file, note(500 + int(file.stem), seconds=0.7))
    before = contents(out)
    for dry_run in (True, False):
        assert contents(out) == before
        placed = ifs.sort(rows, out, copy=copy, dry_run=dry_run)["sorted"]
        assert placed[0]["action"] == "renewed"
    first, second = (file.read_bytes() for file in originals)
    assert contents(out) == {plain: first, changed: own, Path(placed[1]["to"]): second}
    assert not plain.is_symlink()
    assert {each["action"] for each in ifs.sort(rows, out, copy=copy)["sorted"]} == {"present"}
