import hashlib
import importlib
from pathlib import Path

import numpy as np
import pytest

import instrumentfs as ifs
from instrumentfs.features.mix import networks, patches


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "scripts")
    return lambda name: importlib.import_module(f"model_sources.{name}")


def test_a_left_out_source_does_not_touch_its_network(script, rng):
    copies, recipe, manifest = script("copies"), script("recipe"), script("manifest")
    labels = [(i, source) for source in "abc" for i in ("oboe", "tuba", "cello")] * 4
    notes = [manifest.SourceNote(None, i, "", source, manifest.RECORDED) for i, source in labels]
    size = len(copies.SETTINGS.names)
    rows = [copies.Row(rng.normal(size=size), i, "", n) for n, (i, _) in enumerate(labels)] * 2
    changed = [x._replace(values=-x.values) if notes[x.note].source == "c" else x for x in rows]
    folds, effort = [["a"], ["b"], ["c"]], recipe.Effort(members=2, steps=5, seed=0)
    builders = [recipe.ModelBuilder(notes, each, folds, effort) for each in (rows, changed)]

    assert all(map(np.array_equal, *(each.model(2).network for each in builders)))
    assert np.array_equal(*(each.shipped(2).exemplars.values for each in builders))
    assert not all(map(np.array_equal, *(each.model(0).network for each in builders)))


def test_every_recorded_source_is_in_one_fold(script):
    manifest = script("manifest")
    sources = manifest.sources()
    entries = [*manifest.listed("notes.csv"), *manifest.listed("sounds.csv")]
    entries += [each for each in manifest.listed("phrases.csv") if each["kind"] == "solo"]
    entries += sources["samples"] + sources["files"]
    recorded = {sources["together"].get(each["source"], each["source"]) for each in entries}
    assert sorted(name for fold in sources["folds"] for name in fold) == sorted(recorded)
    assert all(each["license"] for each in entries + sources["soundfont"])


def test_louder_is_brighter_and_softer_is_duller(script, rng):
    dynamics, angle = script("dynamics"), 2 * np.pi * 220 / 44_100 * np.arange(44_100)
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
