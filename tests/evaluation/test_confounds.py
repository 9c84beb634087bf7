"""Rankings within sources, and what else the features follow."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr
from sklearn.metrics import mutual_info_score

import instrumentfs as ifs
from instrumentfs.evaluation.study.confounds import information_beside, source_shares
from signals import note, write

QUICK = {"folds": 2, "jobs": 1, "select": "mim", "k": 1, "verbose": False}


@pytest.fixture(scope="module")
def planted():
    """`timbre` tells the class everywhere, `local` only in x, and `register` only through pitch."""
    rng = np.random.default_rng(0)
    label, source = np.arange(600) % 2, np.repeat(list("xyz"), 200)
    label[source == "z"] = 0
    pitch = 60 + 9 * label + rng.normal(0, 5, 600)
    table = pd.DataFrame(rng.normal(size=(600, 4)), columns=["timbre", "local", "studio", "noise"])
    table["timbre"] += 3 * label
    table["local"] += 5 * label * (source == "x")
    table["studio"] += 9 * (source == "y")
    table = table.assign(register=np.exp(pitch / 17), pitch=pitch, source=source, label=label)
    return table, ifs.run_study(table, target="label", ignore=["pitch", "source"], **QUICK)


def test_each_source_is_ranked_on_its_own_rows(planted):
    table, study = planted
    assert list(study["source_rankings"]) == ["x", "y"]
    scores = {}
    for source, picks in study["source_rankings"].items():
        rows = table[table["source"] == source].drop(columns=["pitch", "source"])
        assert picks == ifs.rank(rows, ["ig"], target="label")["ig"].to_dict("records")
        scores[source] = [x["score"] for x in sorted(picks, key=lambda x: x["feature"])]
    agreement = study["source_agreement"]
    assert (agreement["in_all"], agreement["unranked"]) == (["timbre"], ["z"])
    assert agreement["pairs"][0]["rho"] == pytest.approx(spearmanr(*scores.values())[0])


def test_a_feature_that_is_only_pitch_is_named(planted):
    table, study = planted
    for name, rho in study["pitch_dependence"].items():
        assert rho == pytest.approx(spearmanr(table[name], table["pitch"])[0])
    found = study["confounds"]["features"]
    assert found["register"]["bits"] > 0.3
    assert found["register"]["bits_given_pitch"] < 0.01
    assert found["timbre"]["bits_given_pitch"] > 0.2
    assert found["studio"]["source"] > 0.6 > 0.02 > found["timbre"]["source"]
    assert any("mostly pitch: register (rho 1.00)." in each for each in study["warnings"])


def test_information_agrees_with_scikit_learn_on_many_rows(rng):
    pitch, labels = pd.Series(rng.normal(size=20_000)), rng.integers(3, size=20_000)
    x = labels + 2 * pitch
    found = information_beside(x.to_frame("x"), labels, pitch, 0)
    levels, bands = pd.qcut(x, 5, labels=False), pd.qcut(pitch, 10, labels=False)
    within = [mutual_info_score(levels[bands == n], labels[bands == n]) for n in range(10)]
    nats = [mutual_info_score(levels, labels), np.mean(within)]
    bits = [found["bits"]["x"], found["bits_given_pitch"]["x"]]
    assert bits == pytest.approx(np.array(nats) / np.log(2), abs=0.002)


def test_the_share_due_to_sources_has_a_closed_form():
    """Ranks 1, 2 | 3, 4 vary by 5/3 in their class, and by 1/2 once the source is known."""
    features = pd.DataFrame({"x": [1.0, 2, 30, 40]})
    assert source_shares(features, np.zeros(4), np.array([0, 0, 1, 1]))["x"] == pytest.approx(0.7)
    assert source_shares(features, *[np.array([0, 0, 1, 1])] * 2).isna().all()


def test_pitch_comes_from_the_audio_then_from_a_column(tmp_path):
    midi, seconds = 48 + 2 * np.arange(12), 0.3 + 0.03 * (np.arange(12) * 5 % 12)
    for n in range(12):
        hz = 440 * 2 ** ((midi[n] - 69) / 12)
        write(tmp_path / f"notes/{'ab'[n % 2]}/{n:02}.wav", note(hz, 1 + n % 2, seconds[n]))
    table = ifs.extract(tmp_path / "notes", jobs=1).sort_values("path", key=lambda p: p.str[2:])
    names = [f"{name}{octave}" for octave in (3, 4) for name in ("C", "D", "E", "F#", "Gs", "Bb")]
    table["pitch"] = names[::-1]  # wrong, so that it shows which was used

    heard = ifs.run_study(table, **QUICK)
    rho = spearmanr(table["HC"], midi)[0]
    assert heard["pitch_dependence"]["HC"] == pytest.approx(rho)
    by_length = heard["confounds"]["features"]["TC"]["length"]
    assert by_length == pytest.approx(spearmanr(table["TC"], seconds)[0])

    (tmp_path / "notes").rename(tmp_path / "gone")
    assert ifs.run_study(table, **QUICK)["pitch_dependence"]["HC"] == pytest.approx(-rho)
    bare = ifs.run_study(table.drop(columns="pitch"), **QUICK)
    assert bare["pitch_dependence"] == {}
    assert "because the audio is not at hand" in bare._repr_html_()


def test_pitch_is_measured_from_arrays_too():
    hz = 200 * 1.1 ** np.arange(12)
    notes = pd.DataFrame({"path": [note(each) for each in hz], "label": list("ab") * 6})
    assert ifs.run_study(notes, sr=44100, **QUICK)["pitch_dependence"]["HC"] == pytest.approx(1)


def test_the_recommended_subset_is_chosen_and_scored_across_sources(rng):
    """`trap` tells the class perfectly, but the other way round in each source."""
    label, source = np.arange(120) % 2, np.arange(120) // 30
    table = pd.DataFrame(
        {
            "trap": 10 * source + 4 * (label ^ source % 2) + rng.normal(0, 0.1, 120),
            "real": 3 * label + rng.normal(size=120),
            "source": source,
            "label": label,
        }
    )
    options = QUICK | {"select": "sfs", "full": True}
    study = ifs.run_study(table, target="label", ignore=["source"], **options)
    alone = ifs.evaluate(table, "knn", select="sfs", k="auto", folds=QUICK["folds"], jobs=1)
    chosen = study["full"]["recommended"]
    assert (study["selected"][0]["feature"], chosen["features"]) == ("real", ["real"])
    assert (chosen["accuracy"], chosen["validation"]) == (alone["accuracy"], alone["validation"])
