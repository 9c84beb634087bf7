"""A file that is not sound yet is named with its cause and remedy."""

import errno
import io
import os
import struct
import tarfile
import zipfile
from pathlib import Path
from types import SimpleNamespace

import pytest
import soundfile

import instrumentfs as ifs
from instrumentfs.audio.streams import unreadable
from signals import RATE, note, touch, write, write_classes


def mp3():
    soundfile.write(file := io.BytesIO(), note(seconds=2), RATE, format="MP3")
    return file.getvalue()


def zipped():
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("a.mp3", mp3())
        archive.writestr("b.mp3", mp3())
    return file.getvalue()


def tarred(mode):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode=mode) as archive:
        entry = tarfile.TarInfo("a.mp3")
        entry.size = len(mp3())
        archive.addfile(entry, io.BytesIO(mp3()))
    return file.getvalue()


def ableton():
    rate = bytes.fromhex("400eac44") + bytes(6)
    common = struct.pack(">hIh", 1, 500, 16) + rate + b"able\x0fAbleton Content"
    chunks = [(b"able", bytes(340)), (b"COMM", common), (b"SSND", bytes(1008))]
    body = b"AIFC" + b"".join(name + len(x).to_bytes(4) + x for name, x in chunks)
    return b"FORM" + len(body).to_bytes(4) + body


NOT_SOUND = {
    "pointer.wav": (lambda: b"version https://git-lfs.github.com/spec/v1\nsize 9", "git lfs pull"),
    "annexed.wav": (lambda: b"/annex/objects/SHA256E-s9--0.wav\n", "git annex get"),
    "page.mp3": (lambda: b"\n<!DOCTYPE html><title>404</title>", "download the sound again"),
    "pack.aif": (ableton, "encrypted Ableton content"),
    "pack.zip": (zipped, "unpack it"),
    "pack.tar": (lambda: tarred("w"), "unpack it"),
    "pack.tar.gz": (lambda: tarred("w:gz"), "unpack it"),
    "pack.tar.xz": (lambda: tarred("w:xz"), "unpack it"),
    "pack.rar": (lambda: b"Rar!\x1a\7\1\0" + mp3(), "unpack it"),
    "pack.7z": (lambda: b"7z\xbc\xaf\x27\x1c" + bytes(99), "unpack it"),
    "c4.NCW": (lambda: bytes.fromhex("01a89ed631010000") + bytes(200), "uncompressed samples"),
    "break.rx2": (lambda: b"CAT \0\0\0\x0aREX2HEAD" + bytes(99), "REX loop"),
    "bank.sf2": (lambda: b"RIFF\0\1\0\0sfbkLIST" + bytes(99), "export its samples"),
}


@pytest.mark.parametrize("name", NOT_SOUND)
def test_each_kind_under_its_own_name_and_as_a_wav(name, command, tmp_path):
    content, words = NOT_SOUND[name]
    for file in (tmp_path / name, tmp_path / "renamed.wav"):
        file.write_bytes(content())
        done = command("predict", file, "--no-cache")
        assert (done.status, words in done.err) == (2, True)
    with pytest.raises(ifs.InputError, match=words):
        ifs.extract(tmp_path / name, jobs=1)


@pytest.mark.parametrize("words", ["predict", "duplicates", "scan -o {}/m.csv"])
def test_a_folder_names_what_it_cannot_read(words, command, tmp_path):
    folder = write_classes(tmp_path / "notes", each=1)
    touch(
        folder, "dark/.2.wav.icloud", "dark/.0.wav.icloud", ".x.pdf.icloud", "dark/a.ncw", "p.zip"
    )
    arguments = [*(word.format(tmp_path) for word in words.split()), folder, "--strict"]
    done = command(*arguments)
    assert done.status == 2
    assert "2.wav: it is in iCloud and not downloaded" in done.err
    assert "a.ncw: it is in Kontakt's NCW format" in done.err
    assert "2 files skipped" in done.err
    assert "1 archive (p.zip). Unpack" in done.err
    done = command(*arguments, "--exclude", "*.ncw", "--exclude", "2.wav")
    assert (done.status, "matches no file" in done.err) == (0, False)


@pytest.mark.parametrize(("name", "words"), [(".a.wav.icloud", "iCloud"), ("a.zip", "unpack it")])
@pytest.mark.parametrize("verb", ["predict", "evaluate"])
def test_a_folder_with_no_sound_yet(verb, name, words, command, tmp_path):
    done = command(verb, touch(tmp_path, name))
    assert (done.status, words in done.err) == (2, True)


@pytest.mark.parametrize("name", ["a.wav", ".a.wav.icloud"])
def test_a_placeholder_given_by_name_is_read_once_it_is_downloaded(name, command, tmp_path):
    (tmp_path / ".a.wav.icloud").write_bytes(b"bplist00" + bytes(150))
    assert "not downloaded" in command("predict", tmp_path / name).err
    write(tmp_path / "a.wav", note())
    assert command("predict", tmp_path / "a.wav").status == 0


@pytest.mark.parametrize("marks", [{"st_file_attributes": 0x400020}, {"st_flags": 0x40000000}])
def test_an_online_only_file_that_will_not_open(marks, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Path, "stat", lambda self: SimpleNamespace(**marks))
        reason = str(unreadable(OSError(errno.EINVAL, os.strerror(errno.EINVAL)), "a.wav"))
    assert "not downloaded" in reason
