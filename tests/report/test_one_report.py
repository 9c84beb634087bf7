"""What a study and a comparison say of ordered, measured, weak and mistaken data."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr
from sklearn.metrics import r2_score

import instrumentfs as ifs
from instrumentfs.evaluation.scores import r2_interval
from signals import blobs, write_classes

QUICK = {"folds": 2, "jobs": 1, "verbose": False}
DYNAMICS = ["pp", "mf", "ff"]

pytestmark = pytest.mark.filterwarnings("ignore::instrumentfs.DataWarning")


def played(rng, levels=DYNAMICS, each=10):
    """`bright` rises with the dynamic on four instruments, but only slightly on the last."""
    steps = np.tile(np.repeat(np.arange(len(levels)), each), 4)
    instrument = np.repeat(np.arange(4), len(levels) * each)
    table = pd.DataFrame(rng.normal(size=(len(steps), 5))).add_prefix("noise")
    noise = np.tile(np.linspace(-1, 1, each), 4 * len(levels))
    table["bright"] = 20 * instrument + np.where(instrument < 3, 3, 0.3) * steps + noise
    return table.assign(source=instrument.astype(str), dynamic=np.array(levels)[steps])


@pytest.mark.parametrize(
    "levels",
    [
        DYNAMICS,
        ["Pianissimo", "mezzo-piano", "Forte"],
        ["25", "75", "100"],
        ["v2", "v10"],
        [*DYNAMICS, "sfz"],
    ],
)
def test_dynamics_are_shown_from_soft_to_loud(levels, rng):
    result = ifs.evaluate(played(rng, levels), target="dynamic", **QUICK)
    assert result["confusion"]["classes"] == list(result["per_class"]) == levels


def test_an_ordered_categorical_is_obeyed_through_a_manifest_and_a_file(tmp_path):
    order = ["dull", "bright"]
    write_classes(tmp_path, order)
    paths = sorted(tmp_path.glob("*/*.wav"))
    tone = pd.Categorical([path.parent.name for path in paths], order, ordered=True)
    ifs.extract(pd.DataFrame({"path": paths, "tone": tone}), output=tmp_path / "t.csv", jobs=1)
    assert list(ifs.evaluate(tmp_path / "t.csv", **QUICK)["per_class"]) == order


def test_a_trend_is_found_within_groups_and_an_empty_ranking_hides_nothing(rng):
    table = played(rng)
    study = ifs.run_study(table, target="dynamic", select="mim", **QUICK)
    found = study["trends"]["features"]["bright"]
    for name, part in table.groupby("source"):
        rho = spearmanr(part["bright"], part["dynamic"].map(DYNAMICS.index))[0]
        assert found["within"][name] == pytest.approx(rho)
    assert any("bright rises with the dynamic within all 4 sources" in x for x in study.findings)
    assert list(study.tables["trends"]["Feature"]) == ["bright"]
    assert list(study["distributions"]["bright"]) == list(study["data"]["classes"]) == DYNAMICS
    agreement = study["source_agreement"]
    assert (agreement["without_gain"], agreement["in_all"]) == (["3"], ["bright"])


@pytest.mark.parametrize("useful", [["x", "y"], []])
def test_a_feature_that_carries_nothing_is_never_among_the_best(useful, tmp_path):
    table = blobs(noise_columns=9).drop(columns=list({"x", "y"} - set(useful)))
    study = ifs.run_study(table, select="mim", output=tmp_path, **QUICK)
    assert sorted(study["distributions"]) == useful
    assert sorted(study.tables["rankings"]["IG"].dropna()) == useful
    chart = tmp_path / "figures/top_features.svg"
    assert "noise" not in chart.read_text("utf-8") if useful else not chart.exists()
    if useful:
        two = ifs.evaluate(table[[*useful, "label"]], "knn", **QUICK)["accuracy"]
        assert study["classifiers"]["best5"]["knn"]["accuracy"] == two


def test_mistakes_are_the_commonest_kinds_across_sources(rng):
    centres = {"a": 0, "b": 30, "c": 60}
    table = pd.DataFrame({"label": np.tile(np.repeat(list(centres), 40), 3)})
    table["source"] = np.repeat(["s1", "s2", "s3"], 120)
    table["x"] = table["label"].map(centres) + rng.normal(size=360)
    table.loc[[0, 1, 2, 120, 121], "x"] += 30  # five a's that lie among the b's
    table.loc[[80, 320], "x"] -= 60  # two c's among the a's
    study = ifs.run_study(table, select="mim", **QUICK | {"folds": 3})
    first, second = study["mistakes"][:2]
    keys = ("label", "predicted", "n", "of", "sources", "of_sources")
    assert [first[key] for key in keys] == ["a", "b", 5, 120, 2, 3]
    assert [second[key] for key in keys] == ["c", "a", 2, 120, 2, 3]
    assert (first["source"], second["source"]) == ("s1", "s3")
    typical = table.loc[int(first["typical"]["name"].split()[-1])]
    assert (typical["label"], typical["x"]) == ("b", pytest.approx(30, abs=0.3))


@pytest.mark.slow
def test_a_measured_target_gets_a_report(rng, tmp_path):
    table = played(rng).drop(columns="dynamic")
    table["loudness"] = 2 * table["noise0"] + 0.2 * rng.normal(size=len(table))
    options = {"target": "loudness", "classifier": "linear", **QUICK}
    study = ifs.run_study(table, full=True, output=tmp_path, **options)
    assert study["overall"]["r2"] == ifs.evaluate(table, **options)["r2"]
    assert study["overall"]["r2"] == pytest.approx(r2_score(*study["predictions"].values()))
    assert list(study.tables["rankings"]["IG"]) == ["noise0"]
    assert f"R² of {study['overall']['r2']:.3f}" in study.findings[0]
    assert (tmp_path / "figures/predictions.pdf").exists()
    methods = (tmp_path / "methods.md").read_text("utf-8").partition("## Software")[0]
    assert not re.search("(?i)accuracy|classifier", methods)
    assert ifs.Study.load(tmp_path / "results.json").findings == study.findings


def test_the_interval_of_r_squared_covers_the_truth(rng):
    """The prediction holds half of the target's variance."""
    trials = (rng.normal(size=(2, 80)) for _ in range(400))
    intervals = np.array([r2_interval(signal + noise, signal) for signal, noise in trials])
    assert 0.91 < np.mean((intervals[:, 0] < 0.5) & (intervals[:, 1] > 0.5)) < 0.98


def test_a_comparison_names_a_winner_only_if_the_test_does():
    table = blobs(each=40)
    sets = {"both": ["x", "y"], "more": ["x", "y", "noise0"], "noise": ["noise1"]}

    def verdict(*names):
        return ifs.compare(table, {name: sets[name] for name in names}, jobs=1).findings[0]

    assert verdict("both", "more").startswith("No set clearly differs")
    assert "does best on both" in verdict("both", "noise")
    assert "does best" not in verdict("both", "more", "noise")
    assert "better on both, more than on noise" in verdict("noise", "both", "more")


@pytest.mark.slow
def test_a_comparison_has_what_a_paper_needs_and_labels_of_its_own(tmp_path):
    options = {"folds": 2, "jobs": 1}
    result = ifs.compare(ifs.demo_notes(), ["timbre44", "robust"], output=tmp_path / "c", **options)
    methods = (tmp_path / "c/methods.md").read_text("utf-8")
    for words in ["robust was designed on these sources", "instrumentfs.compare(", "@nadeau2003"]:
        assert words in methods
    assert max(map(len, re.findall("[0-9a-f]+", methods))) == 8
    assert "nadeau2003" in (tmp_path / "c/references.bib").read_text("utf-8")
    study = ifs.run_study(ifs.demo_notes(), select="mim", output=tmp_path / "s", **options)
    assert set(study["warnings"]) & set(result["warnings"])
    ifs.evaluate(ifs.demo_notes(), **options).save(tmp_path / "e")
    texts = [file.read_text("utf-8") for file in tmp_path.glob("*/tables/*.tex")]
    labels = re.findall(r"\\label\{(.*?)\}", "".join(texts))
    assert len(set(labels)) == len(labels)
    assert "tab:paired_tests" in labels
    assert study["mistakes"][0]["name"] in (tmp_path / "s/figures/mistake_1.svg").read_text("utf-8")


def test_a_target_that_differs_only_between_sources_has_no_trend_from_chance(rng):
    table = pd.DataFrame({"source": np.repeat(list("abcdef"), 20)})
    table["x"] = np.repeat([0, 2, 1, 5, 3, 4], 20) + 0.01 * rng.normal(size=120)
    table["y"] = np.repeat(np.arange(6) * 0.1 + 0.3, 20)
    study = ifs.run_study(table, task="regression", **QUICK)
    assert study["trends"]["features"]["x"]["p_adjusted"] > 0.05
    assert study.tables["left_out_sources"]["R²"].isna().all()
