"""Fetching from a loopback server, with files laid out like the real ones."""

import hashlib
import io
import json
import re
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

import numpy as np
import pytest
import soundfile

from instrumentfs import read_table
from instrumentfs.data.packaged import MANIFESTS
from instrumentfs.data.public import transfer
from instrumentfs.data.public.descriptions import find_data_set
from instrumentfs.data.public.fetch import _listing, list_downloads
from instrumentfs.errors import InputError
from signals import RATE, note


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        name = unquote(self.path[1:])
        self.server.asked.append(name)
        self.server.headers.append(self.headers)
        step = self.server.script.pop(0) if self.server.script else None
        if step == "stall":
            return self.rfile.read(1)  # until the client hangs up
        if isinstance(step, tuple):
            return self.reply(step[0], b"", {"Retry-After": step[1]} if step[1] else {})
        if name not in self.server.files or "python-requests" in self.headers["User-Agent"]:
            return self.send_error(404)
        content, status = self.server.files[name], 200
        headers = {"ETag": f'"{hashlib.md5(content).hexdigest()}"'} if self.server.tags else {}
        if self.server.ranges and self.headers["Range"]:  # If-Range is ignored, as some servers do
            start = int(self.headers["Range"][6:-1])
            if start >= len(content):
                return self.reply(416, b"", {})
            headers["Content-Range"] = f"bytes {start}-{len(content) - 1}/{len(content)}"
            content, status = content[start:], 206
        self.reply(status, content, headers, self.server.breaks or step == "break")

    def reply(self, status, content, headers, breaks=False):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(content)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content[: len(content) // 2] if breaks else content)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.asked, server.breaks = {}, [], False
        server.headers, server.script, server.ranges, server.tags = [], [], False, False
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def fetch(server, command, tmp_path):
    """Fetch by a real description, with its checksums changed to those of the served files."""

    def fetch(name, honest=True):
        text = (MANIFESTS / f"{name}.toml").read_text()
        for each in find_data_set(name).downloads if honest else []:
            digest = hashlib.sha256(server.files[each["path"]]).hexdigest()
            text = text.replace(each["checksum"], f"sha256:{digest}")
        (tmp_path / "set.toml").write_text(re.sub(r"audio_files = \d+", "", text))
        mirror = f"http://127.0.0.1:{server.server_port}"
        return command(
            "data", "fetch", tmp_path / "set.toml", "-o", tmp_path / "set", "--mirror", mirror
        )

    return fetch


def sound(*pitches, kind="WAV"):
    file = io.BytesIO()
    samples = np.concatenate([np.pad(note(hz), RATE // 4) for hz in pitches])
    soundfile.write(file, samples, RATE, format=kind)
    return file.getvalue()


def archive(files, link=None):
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w:gz") as tar:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            if link:
                member.type, member.linkname, member.size = tarfile.SYMTYPE, link, 0
            tar.addfile(member, io.BytesIO(content))
    return file.getvalue()


@pytest.fixture
def tinysol(server):
    paths = [f"Winds/Flute/ordinario/Fl-ord-{pitch}4-mf-N-N.wav" for pitch in "CD"]
    paths += [f"Brass/Bass_Tuba/ordinario/BTb-ord-{pitch}#1-pp-N-N.wav" for pitch in "FG"]
    rows = [f"{path},{n % 2},x" for n, path in enumerate(paths)]
    server.files["TinySOL_metadata.csv"] = "\n".join(["Path,Fold,Family", *rows]).encode()
    server.files["TinySOL.tar.gz"] = archive(
        {f"./{p}": sound(200 + 50 * n) for n, p in enumerate(paths)}
    )
    return paths


def test_list(command):
    names = {each["name"] for each in command("data", "list", "--json").json["data_sets"]}
    assert names >= {"iowa", "tinysol", "nsynth", "medley-solos-db", "model-notes"}
    assert "choose from" in command("data", "fetch", "nothing").err


def test_tinysol_from_fetch_to_its_official_folds(tinysol, fetch, server, command, tmp_path):
    assert fetch("tinysol").status == 0
    manifest = tmp_path / "set/manifest.csv"
    rows = read_table(manifest).set_index("path").loc[tinysol]
    assert rows["family"].tolist() == ["woodwind", "woodwind", "brass", "brass"]
    assert rows["fold"].tolist() == [0, 1, 0, 1]
    assert command("evaluate", manifest, "--split", "fold", "--json").json["folds"] == 2

    manifest.write_text("edited")
    assert fetch("tinysol").status == 0
    assert len(server.asked) == 2
    assert manifest.read_text() == "edited"


def test_verify_tells_missing_from_damaged(tinysol, fetch, command, tmp_path):
    fetch("tinysol")
    verify = ("data", "verify", tmp_path / "set.toml", "-o", tmp_path / "set")
    assert command(*verify).status == 0
    (tmp_path / "set" / tinysol[0]).unlink()
    (tmp_path / "set" / tinysol[1]).write_bytes(b"x")
    done = command(*verify)
    assert done.status == 2
    assert f"missing: {tinysol[0]}\ndamaged: {tinysol[1]}" in done.out
    fetch("tinysol")
    assert command(*verify).status == 0
    assert [file.read_bytes() for file in tmp_path.rglob("*.old*")] == [b"x"]


def test_a_wrong_checksum_keeps_nothing(tinysol, fetch, tmp_path):
    done = fetch("tinysol", honest=False)
    assert (done.status, "wrong checksum" in done.err) == (2, True)
    assert not any((tmp_path / "set").iterdir())


def test_a_broken_transfer_gives_no_file_and_can_be_repeated(tinysol, fetch, server, tmp_path):
    server.breaks = True
    done = fetch("tinysol")
    assert (done.status, "broke off" in done.err) == (2, True)
    assert not any((tmp_path / "set").glob("[!.]*"))
    server.breaks = False
    assert fetch("tinysol").status == 0


@pytest.mark.parametrize(
    ("name", "link"),
    [("../out.wav", None), ("..\\out.wav", None), ("{}/out.wav", None), ("up", "..")],
)
def test_an_archive_cannot_write_outside_its_folder(name, link, fetch, server, tmp_path):
    server.files["nsynth-test.jsonwav.tar.gz"] = archive({name.format(tmp_path): b"x"}, link)
    done = fetch("nsynth")
    assert (done.status, "refusing" in done.err) == (2, True)
    assert {path.name for path in tmp_path.iterdir()} == {"set", "set.toml"}


def test_nsynth(fetch, server, tmp_path):
    files = {
        "nsynth-test/audio/brass_acoustic_006-060-100.wav": b"",
        "nsynth-test/examples.json": b"{}",
    }
    server.files["nsynth-test.jsonwav.tar.gz"] = archive(files)
    assert fetch("nsynth").status == 0
    assert read_table(tmp_path / "set/manifest.csv")["family"].tolist() == ["brass"]


@pytest.mark.parametrize("suffix", [".wav", ".wav.wav"])
def test_medley_solos(suffix, fetch, server, tmp_path):
    key = "0a282672-c22c-59ff-faaa-ff9eb73fc8e6"
    server.files["Medley-solos-DB.tar.gz"] = archive({f"Medley-solos-DB_test-7_{key}{suffix}": b""})
    table = f"subset,instrument,instrument_id,song_id,uuid4\ntest,violin,7,12,{key}"
    server.files["Medley-solos-DB_metadata.csv"] = table.encode()
    assert fetch("medley-solos-db").status == 0
    row = read_table(tmp_path / "set/manifest.csv").iloc[0]
    assert row[["instrument", "subset", "song"]].tolist() == ["violin", "test", 12]


def test_iowa_takes_only_its_instruments_and_splits_the_runs(fetch, server, command, tmp_path):
    run, single = (
        "Brass/tenortrombone/TenorTrombone.mf. E2G2.aiff",
        "Piano_Other/piano/Piano.ff.A3.aiff",
    )
    others = [
        "Woodwinds/Bbclarinet/BbClar.ambient.silence.aiff",
        "Piano_Other/guitar/Guitar.ff.A2.aiff",
    ]
    addresses = [
        f"http://example.invalid/sound files/MIS/{path}" for path in (run, single, *others)
    ]
    server.files["addresses.json"] = json.dumps({"resources": addresses}).encode()
    server.files |= {run: sound(82, 87, 92, 98, kind="AIFF"), single: sound(220, kind="AIFF")}
    assert fetch("iowa").status == 0
    command("extract", tmp_path / "set/manifest.csv", "-o", tmp_path / "notes.csv")
    assert read_table(tmp_path / "notes.csv")["instrument"].tolist() == ["trombone"] * 4 + ["piano"]

    (tmp_path / "set" / single).write_bytes(b"damaged")
    assert fetch("iowa").status == 0
    assert (tmp_path / "set" / single).read_bytes() == server.files[single]


def test_every_model_note_has_an_address_and_a_checksum(tmp_path):
    data_set = find_data_set("model-notes")
    downloads = list_downloads(data_set, tmp_path, None)
    assert len({each.path for each in downloads}) == data_set.audio_files
    assert all(re.fullmatch("sha256:[0-9a-f]{64}", each.checksum) for each in downloads)
    assert not any(" " in each.url for each in downloads)


def test_a_users_own_copy_is_recognised(shared, command):
    done = command("data", "verify", "tinysol", "-o", shared / "layouts/tinysol")
    assert "3 audio files, named as TinySOL" in done.out
    assert "incomplete" in done.err
    assert (
        "does not hold" in command("data", "verify", "iowa", "-o", shared / "layouts/tinysol").err
    )


def test_a_zip_that_the_user_describes(server, command, tmp_path):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as zipped:
        zipped.writestr("oboe/a.wav", sound(440))
    server.files["a.zip"] = file.getvalue()
    url = f"http://127.0.0.1:{server.server_port}/a.zip"
    (tmp_path / "own.toml").write_text(
        f'title = "Own"\n[[downloads]]\npath = "a.zip"\nurl = "{url}"'
    )
    assert (
        command("data", "fetch", tmp_path / "own.toml", "-o", tmp_path / "own", "--json").json["n"]
        == 1
    )


def test_a_checksum_of_no_known_kind_is_refused(command, tmp_path):
    (file := tmp_path / "own.toml").write_text(
        'title = "Own"\n[[downloads]]\npath = "a"\nurl = "a"\nchecksum = "crc:12"'
    )
    done = command("data", "fetch", file, "-o", tmp_path / "own")
    assert (done.status, "not a checksum" in done.err) == (2, True)


def test_a_file_from_an_npm_package_is_checked_and_has_the_usual_permissions(tmp_path):
    (tmp_path / ".packages").mkdir()
    (package := tmp_path / ".packages/notes-1.tgz").write_bytes(archive({"package/a": b"x"}))
    item = transfer.Download("a", "npm:notes@1#a", f"md5:{hashlib.md5(b'x').hexdigest()}")
    file = transfer.download(item, tmp_path, None, show=False)
    assert (file.read_bytes(), file.stat().st_mode) == (b"x", package.stat().st_mode)
    with pytest.raises(InputError, match="wrong checksum"):
        transfer.download(item._replace(path="b", checksum="md5:0"), tmp_path, None, show=False)


OLD, NEW = (np.random.default_rng(seed).bytes(4000) for seed in (0, 1))


@pytest.fixture
def waits(monkeypatch):
    waits = []
    monkeypatch.setattr("urllib3.util.retry.time.sleep", waits.append)
    return waits


@pytest.fixture
def get(server, waits, tmp_path):
    """Download one file, and return it after checking that nothing else is left."""
    server.files["a"] = OLD

    def get(checksum_of=None):
        checksum = checksum_of and f"sha256:{hashlib.sha256(checksum_of).hexdigest()}"
        item = transfer.Download("a", f"http://127.0.0.1:{server.server_port}/a", checksum)
        file = transfer.download(item, tmp_path, None, show=False)
        assert list(tmp_path.iterdir()) == [file]
        return file.read_bytes()

    return get


def test_a_busy_server_is_given_the_time_that_it_asks(get, server, waits):
    server.script = [(429, "7"), (503, "11"), (502, None), (500, "soon")]
    assert get() == OLD
    assert waits[:2] == [7, 11]
    assert all(each["User-Agent"].startswith("instrumentfs") for each in server.headers)


@pytest.mark.parametrize(
    ("step", "reason", "requests"),
    [((503, None), "503", 6), ((429, "3600"), "60 minutes", 1), ("stall", "does not answer", 3)],
)
def test_patience_has_an_end(step, reason, requests, get, server, monkeypatch):
    if step == "stall":
        monkeypatch.setattr(transfer, "_TIMEOUT_SECONDS", 0.2)
    server.script = [step] * 9
    with pytest.raises(InputError, match=reason):
        get()
    assert len(server.asked) == requests


@pytest.mark.parametrize(
    ("tags", "checksum_of", "ranges"),
    [
        (True, None, [None, "bytes=2000-", "bytes=3000-"]),
        (False, OLD, [None, "bytes=2000-", "bytes=3000-"]),
        (False, None, [None, None, None]),
    ],
    ids=["validator", "checksum", "neither"],
)
def test_a_broken_transfer_is_resumed_if_a_change_would_show(
    tags, checksum_of, ranges, get, server
):
    server.ranges, server.tags, server.script = True, tags, ["break", "break"]
    assert get(checksum_of) == OLD
    assert [each["Range"] for each in server.headers] == ranges


@pytest.mark.parametrize("ranges", [True, False])
@pytest.mark.parametrize("later", [OLD, NEW, NEW[:99]], ids=["same", "changed", "shorter"])
def test_the_next_run_goes_on_and_never_joins_two_editions(ranges, later, get, server):
    server.ranges, server.tags, server.script = ranges, True, ["break", (404, None)]
    with pytest.raises(InputError):
        get()
    server.files["a"] = later
    assert get() == later
    assert server.headers[2]["Range"] == "bytes=2000-"


def test_a_bad_part_is_fetched_again(get, server):
    server.ranges, server.script = True, ["break", (404, None)]
    with pytest.raises(InputError):
        get(NEW)
    server.files["a"] = NEW
    assert get(NEW) == NEW


@pytest.mark.parametrize("name", ["model-notes", "model-sounds", "model-phrases", "model-library"])
def test_a_table_of_origins_gives_every_file_a_label(name, tmp_path):
    data_set = find_data_set(name)
    labels = _listing(data_set, tmp_path).rows.filter(regex="^(instruments?|category)$")
    assert labels.shape == (data_set.audio_files, 1)
    assert (labels != "").all(axis=None)
