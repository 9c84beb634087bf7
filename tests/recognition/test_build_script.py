import hashlib
import importlib
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import instrumentfs as ifs
from instrumentfs.audio.condition import Note
from instrumentfs.features.cnn.compute import cnn, spectrogram
from instrumentfs.features.mix import networks, patches


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "scripts")
    return lambda name: importlib.import_module(name if "." in name else f"model_sources.{name}")


def test_a_left_out_source_does_not_touch_its_networks(script, rng):
    pytest.importorskip("torch")
    copies, recipe = script("note_model.copies"), script("note_model.recipe")
    manifest, size = script("manifest"), len(copies.SETTINGS.names)
    labels = [(i, source) for source in "abc" for i in ("oboe", "tuba", "cello", "other")] * 2
    notes = [manifest.SourceNote(None, i, "", source, manifest.RECORDED) for i, source in labels]

    def row(n, is_spoilt):
        picture = rng.integers(256, size=(48, 192, 2), dtype=np.uint8)
        return copies.Row(labels[n][0], "", n, 0, is_spoilt, rng.normal(size=size), picture)

    rows = [row(n, False) for n in range(len(notes))]
    rows += [row(n, is_spoilt) for n in range(len(notes)) for is_spoilt in (False, True)]
    changed = [row(x.note, x.is_spoilt) if notes[x.note].source == "c" else x for x in rows]
    shipped = []
    for each in rows, changed:
        corpus = recipe.Corpus(notes, each, [["a"], ["b"], ["c"]])
        # Both in workers, since torch cannot be used in a fork of a process that has used it.
        fits = script("parallel").in_parallel("", partial(corpus.encoded, 2, 0), corpus.fits)
        encoded = dict(zip(corpus.fits, fits, strict=True))
        builder = recipe.ModelBuilder(corpus, "broad+cnn", 5, 0, 8, encoded)
        shipped.append([builder.shipped(0), builder.shipped(2)])
    (knew, left_out), (knew_changed, left_out_changed) = shipped

    assert all(map(np.array_equal, left_out.network, left_out_changed.network))
    assert np.array_equal(left_out.exemplars.values, left_out_changed.exemplars.values)
    assert not all(map(np.array_equal, knew.network, knew_changed.network))


def test_finished_work_is_not_done_again(script, tmp_path):
    parallel = script("parallel")
    with parallel.kept_in(tmp_path):
        with pytest.raises(ZeroDivisionError):
            parallel.in_parallel("Dividing", lambda n: 6 // (3 - n), range(4))
        assert parallel.in_parallel("Dividing", lambda n: -n, range(4)) == [2, 3, 6, -3]


def test_the_package_runs_the_convolutional_network_as_torch_does(script, monkeypatch, rng):
    torch, convolution = pytest.importorskip("torch"), script("note_model.convolution")
    monkeypatch.setattr(convolution, "HAS_BFLOAT16", False)
    notes = [Note(rng.normal(size=n).astype(np.float32)) for n in (2_000, 30_000, 90_000)]
    encoder = convolution.Encoder(list(map(spectrogram, notes)), rng)
    with torch.no_grad():
        encoder(np.arange(3))  # so that each normalisation has something to fold
    found = [cnn(note, encoder.eval().weights()) for note in notes]
    np.testing.assert_allclose(found, encoder.values(), atol=2e-3)


def test_every_recorded_source_is_in_one_fold(script):
    manifest = script("manifest")
    sources = manifest.sources()
    entries = [*manifest.listed("notes.csv"), *manifest.listed("sounds.csv")]
    entries += [each for each in manifest.listed("phrases.csv") if each["kind"] == "solo"]
    entries += sources["samples"] + [each for each in sources["files"] if "keys" not in each]
    recorded = {sources["together"].get(each["source"], each["source"]) for each in entries}
    assert sorted(name for fold in sources["folds"] for name in fold) == sorted(recorded)
    assert all(each["license"] for each in entries + sources["soundfont"] + sources["files"])


def test_louder_is_brighter_and_softer_is_duller(script, rng):
    dynamics, angle = script("note_model.dynamics"), 2 * np.pi * 220 / 44_100 * np.arange(44_100)
    note = sum(np.sin(k * angle) / k**2 for k in range(1, 9)).astype(np.float32)

    def treble(samples):
        power = np.abs(np.fft.rfft(samples, 44_100)) ** 2
        return power[1_000:].sum() / power.sum()

    assert treble(dynamics.softer(note, rng)) < treble(note) / 2
    assert treble(dynamics.louder(note, rng)) > treble(note) * 1.2


def test_a_note_is_taken_only_with_its_checksum(script, tmp_path):
    note_file = script("manifest").note_file
    row = {"path": "a.ogg", "origin_path": "x/b.wav", "origin_repo": "someone/notes", "sha256": ""}
    row["origin_sha256"] = hashlib.sha256(b"sound").hexdigest()
    with pytest.raises(ifs.InputError, match="missing; it comes from someone/notes"):
        note_file([tmp_path], row)
    (tmp_path / "a.wav").write_bytes(b"sound")
    assert note_file([tmp_path / "elsewhere", tmp_path], row) == tmp_path / "a.wav"
    (tmp_path / "a.wav").write_bytes(b"other")
    with pytest.raises(ifs.InputError, match="differs"):
        note_file([tmp_path], row)


def test_made_up_performances_keep_to_their_sources_and_know_their_pitches(monkeypatch, rng):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "scripts")
    players, ensembles = (
        importlib.import_module(f"mix_model.{x}") for x in ("players", "ensembles")
    )
    times = np.arange(2 * players.FINE_RATE) / players.FINE_RATE
    notes = [
        players.Sample(np.sin(2 * np.pi * 440 * 2 ** (n / 12) * times), 69.0 + n) for n in range(8)
    ]
    band = ensembles.Band([players.Player("clarinet", x, True, False, notes) for x in "ab"], ["a"])
    for _ in range(5):
        played = band.perform(3, 1, rng)
        assert (played.sources, played.instruments) == ({"a"}, {"clarinet"})
        levels = patches.spectrogram(played.samples)[0]
        strongest = patches.LOWEST_KEY + levels.argmax(axis=0)[:-1] / patches.BINS_A_KEY
        assert np.nanmedian(np.abs(played.keys - strongest)) < 0.3
        sounding = {frame // 40 for frame in np.flatnonzero(np.isfinite(played.keys).any(axis=0))}
        assert played.playing() == {"clarinet": sounding}


def test_the_package_runs_the_timbre_network_as_torch_does(monkeypatch, rng):
    torch = pytest.importorskip("torch")
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "scripts")
    curves, facts = rng.normal(size=(7, patches.SPAN, 5)), rng.normal(size=(7, 3))
    network = importlib.import_module("mix_model.fitting").Timbre(5, 3).double().eval()
    weights = {name: each.numpy() for name, each in network.state_dict().items()}
    expected = network(torch.from_numpy(curves), torch.from_numpy(facts)).detach()
    np.testing.assert_allclose(
        networks.timbre_outputs(weights, curves, facts)[0], expected, atol=1e-9
    )
