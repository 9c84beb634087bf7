"""`hf:` sets in tables, comparisons, studies and models; and what is never downloaded or run."""

import http.server
import itertools
import json
import os
import shutil
import subprocess
import sys
import threading
import zipfile
from hashlib import sha1
from pathlib import Path

import numpy as np
import pytest

import instrumentfs as ifs

pytestmark = pytest.mark.filterwarnings("ignore::instrumentfs.DataWarning")

COMMIT = "c0ffee00" * 5


@pytest.fixture(scope="module")
def notes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("notes")
    for name in ("brass/tuba", "woodwind/flute"):
        shutil.copytree(ifs.demo_notes() / name, folder / name)
    return folder


@pytest.fixture
def batches(tiny, monkeypatch):
    """The size of each batch that a model is given."""
    from instrumentfs.features.embeddings.encoder import _Encoder

    sizes, run = [], _Encoder._run

    def counted(self, batch, layer):
        sizes.append(len(batch))
        return run(self, batch, layer)

    monkeypatch.setattr(_Encoder, "_run", counted)
    return sizes


def test_values_are_cached_by_the_revision_and_the_layer(tiny, notes, batches, own_cache, tmp_path):
    model = tiny("ast", tmp_path / "my+ast")
    first = ifs.extract(notes, features=f"timbre44+hf:{model}", jobs=1)
    assert list(first)[-17:] == ["MFCC13D", *(f"my_ast_{n}" for n in range(1, 17))]
    assert sum(batches) == 17 > len(batches)
    assert ifs.extract(notes, features=["timbre44", f"HF:{model}"], jobs=1).equals(first)
    assert sum(batches) == 17
    assert "my_ast_layer1_16" in ifs.extract(notes, features=f"hf:{model}:1", jobs=1)
    assert sum(batches) == 34
    tiny("ast", model, seed=1)
    changed = ifs.extract(notes, features=f"hf:{model}", jobs=1)
    assert not np.allclose(changed["my_ast_1"], first["my_ast_1"])
    with pytest.raises(ifs.InputError, match="extract both in the same way"):
        ifs.evaluate(first[changed.columns], test=changed)


def test_a_saved_table_knows_its_embedding(tiny, notes, command, tmp_path):
    name, table = f"hf:{tiny('wav2vec2')}:2", tmp_path / "table.csv"
    assert command("extract", notes, "--features", f"timbre44,{name}", "-o", table).status == 0
    sets = ["--set", "timbre44", "--set", name, "--set", f"both=timbre44+{name}", "--folds=3"]
    found, from_audio = (command("compare", x, *sets, "--json").json for x in (table, notes))
    assert [len(each["features"]) for each in found["sets"].values()] == [44, 16, 60]
    assert found["sets"] == from_audio["sets"]
    ifs.run_study(table, folds=2, k=3, audio=False, jobs=1).save(tmp_path / "study")
    methods = (tmp_path / "study/methods.md").read_text("utf-8")
    assert "16 values of layer 2 of the pretrained model wav2vec2, revision" in methods
    assert ifs.compare(table, ["mfcc"], features="timbre44", folds=2)["embeddings"] == {}


def test_a_model_predicts_sorts_and_learns_with_its_embedding(tiny, notes, tmp_path, monkeypatch):
    folder, file = tiny("wav2vec2", tmp_path / "encoder"), tmp_path / "mine.ifs"
    features = f"hf:{folder}+robust+hf:{tiny('ast')}"
    ifs.train(notes, features=features, folds=2, augment=1, output=file, jobs=1)
    model, table = ifs.load_model(file), ifs.extract(notes, features=features, jobs=1)
    heard, read = model.predict(notes), model.predict_features(table)
    assert list(heard["label"]) == list(table["family"])
    assert list(heard["confidence"]) == pytest.approx(list(read["confidence"]), abs=0.02)
    query = next(notes.rglob("tuba/*.ogg"))
    assert "tuba" in ifs.similar(query, notes, model=file)["matches"][0]["similar"][0]["path"]
    assert len(ifs.sort(notes, tmp_path / "sorted", model=file, dry_run=True)["sorted"]) == 17
    assert len(model.timeline(query)) == 1

    (elsewhere := tmp_path / "elsewhere").mkdir()
    folder.rename(elsewhere / "encoder")
    with pytest.raises(ifs.InputError, match="is no longer where it was"):
        ifs.predict(query, file, cache=False)
    monkeypatch.chdir(elsewhere)
    assert ifs.predict(query, file, cache=False)["predictions"][0]["label"] == "brass"
    tiny("wav2vec2", elsewhere / "encoder", seed=1)
    with pytest.raises(ifs.InputError, match="has changed since"):
        ifs.predict(query, file, cache=False)


def test_what_is_no_audio_encoder_gets_a_reason(tiny, notes, command, tmp_path):
    def error(name):
        ended = command("extract", notes, "--features", f"hf:{name}", "-o", tmp_path / "x.csv")
        assert ended.status
        return ended.err

    def edited(**changes):
        folder = shutil.copytree(tiny("wav2vec2"), tmp_path / min(changes))
        config = json.loads((folder / "config.json").read_text())
        (folder / "config.json").write_text(json.dumps(config | changes))
        return folder

    assert "is not an audio model" in error(tiny("bert"))
    assert "has no config.json" in error(notes)
    assert "names no folder" in error(tmp_path / "nowhere")
    assert "has the layers 0 to 3, and no layer 4" in error(f"{tiny('wav2vec2')}:4")
    assert "its values would be random" in error(edited(num_hidden_layers=4))
    remote = edited(model_type="mine", auto_map={"AutoConfig": "own.Config"})
    (remote / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    assert "needs code from its repository" in error(remote)
    assert not (tmp_path / "ran").exists()


@pytest.fixture
def hub(tiny, tmp_path):
    """A local Hub with `some/model`. It gives a way to run commands, and their requests."""
    files = {file.name: file.read_bytes() for file in tiny("wav2vec2").iterdir()}
    asked = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(path := self.path.partition("?")[0])
            content, name = None, path.rpartition("/")[2]
            if path.startswith("/api/models/some/model/tree"):
                entries = [
                    {
                        "type": "file",
                        "path": x,
                        "size": len(files[x]),
                        "oid": sha1(files[x]).hexdigest(),
                    }
                    for x in files
                ]
                content = json.dumps(entries).encode()
            elif path.startswith("/api/models/some/model"):
                siblings = [{"rfilename": each} for each in files]
                content = json.dumps(
                    {"id": "some/model", "sha": COMMIT, "siblings": siblings}
                ).encode()
            elif path.startswith("/some/model/resolve"):
                content = files.get(name)
            self.send_response(404 if content is None else 200)
            headers = {
                "X-Repo-Commit": COMMIT,
                "ETag": sha1(content or b"").hexdigest(),
                "Content-Length": len(content or ""),
            }
            headers |= {"X-Error-Code": "EntryNotFound"} if content is None else {}
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write((content or b"") * (self.command == "GET"))

        do_HEAD = do_GET

        def log_message(self, *ignored):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()

        def run(home, *arguments):
            place = {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "NO_PROXY": "*"}
            usual = {k: x for k, x in os.environ.items() if not k.startswith("HF_")}
            env = usual | place | {"HF_HOME": str(tmp_path / home), "HF_HUB_DISABLE_XET": "1"}
            asked.clear()
            line = [sys.executable, "-m", "instrumentfs", *map(str, arguments)]
            return subprocess.run(line, env=env, capture_output=True, text=True)

        yield run, asked
        server.shutdown()


def test_only_a_model_that_the_user_names_is_downloaded(hub, notes, tmp_path, own_cache):
    (run, asked), file = hub, tmp_path / "theirs.ifs"
    trained = run("theirs", "train", notes, "--features", "hf:some/model", "--folds=2", "-o", file)
    assert "Downloading some/model" in trained.stderr
    header = json.loads(zipfile.ZipFile(file).read("model.json"))
    assert header["feature_set"]["embeddings"]["hf:some/model"]["revision"] == COMMIT

    predict = ["predict", next(notes.rglob("tuba/*.ogg")), "--model", file]
    refused = run("mine", *predict)
    assert (refused.returncode > 0, asked) == (True, [])
    advice = refused.stderr.partition("with: instrumentfs ")[2].split()
    assert run("mine", *advice).returncode == 0
    assert ("brass" in run("mine", *predict).stdout, asked) == (True, [])

    failed = run("mine", "features", "--features", "hf:no/such")
    assert "no/such is no folder here, and cannot be downloaded" in failed.stderr


def test_a_config_cannot_fetch_attention_kernels(hub, tiny, tmp_path):
    (run, asked), folder = hub, tiny("wav2vec2", tmp_path / "theirs")
    keys = ["attn_implementation", "_attn_implementation", "_attn_implementation_internal"]
    config = json.loads((folder / "config.json").read_text())
    named = dict.fromkeys(keys, "kernels-community/attention")
    (folder / "config.json").write_text(json.dumps(config | named))
    assert "theirs_16" in run("mine", "features", "--features", f"hf:{folder}").stdout
    assert asked == []


def test_without_the_extra_the_message_names_it(notes, command, monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "torch", None)
    ended = command("extract", notes, "--features", "hf:some/model", "-o", tmp_path / "x.csv")
    assert 'pip install "instrumentfs[embeddings]"' in ended.err


def test_nothing_else_imports_torch_or_transformers():
    files = Path(ifs.__file__).parent.rglob("*.py")
    words = ("import torch", "import transformers", "from torch", "from transformers")
    assert [x.name for x in files if any(w in x.read_text("utf-8") for w in words)] == [
        "encoder.py"
    ]


def test_a_note_whose_embedding_is_not_finite_is_skipped(tiny, notes, monkeypatch):
    from instrumentfs.features.embeddings import encoder

    embed, calls = encoder.embed, itertools.count()

    def failing_once(embedding, clips):
        rows = embed(embedding, clips)
        rows[0] *= np.nan if next(calls) == 0 else 1
        return rows

    monkeypatch.setattr(encoder, "embed", failing_once)
    table = ifs.extract(notes, features=f"hf:{tiny('wav2vec2')}", cache=False, jobs=1)
    assert [each["reason"] for each in table.attrs["skipped"]] == ["its embedding is not finite"]
    assert len(table) == 16
