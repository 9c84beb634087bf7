"""Sets named by wildcards, Holm's correction, and the comparison's page."""

import json
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

import instrumentfs as ifs
from instrumentfs.evaluation.scores import holm
from signals import write_classes

pytestmark = pytest.mark.filterwarnings("ignore::instrumentfs.DataWarning")


@pytest.fixture
def wider(demo_table, rng):
    """With columns that were not extracted."""
    added = {f"emb{n}": rng.normal(size=len(demo_table)) for n in range(3)}
    return demo_table.assign(**added)


def columns(result):
    return [each["features"] for each in result["sets"].values()]


def test_holm_by_hand():
    assert holm([0.04, 0.005, 0.03, 0.6]) == pytest.approx([0.09, 0.02, 0.09, 0.6])
    assert holm([0.7, 0.6]) == [1, 1]
    assert holm([]) == []


def test_holm_rejects_what_its_stepwise_test_does(rng):
    for p in rng.uniform(0, 0.08, (200, 4)):
        failing = np.flatnonzero(np.sort(p) > 0.05 / np.arange(4, 0, -1))
        rejected = np.argsort(p)[: failing.min(initial=4)]
        assert set(np.flatnonzero(np.array(holm(list(p))) <= 0.05)) == set(rejected)


def test_naming_a_column_is_enough_and_wildcards_spare_the_labels(wider):
    sets = {"one": "emb1", "some": "EMB*", "few": "MFCC?M,LAT", "f": "f*", "all": "*"}
    one, some, few, f, everything = columns(ifs.compare(wider, sets, folds=2, jobs=1))
    assert (one, some, f) == (["emb1"], ["emb0", "emb1", "emb2"], ["FluxM", "FluxD"])
    assert few == [*(f"MFCC{n}M" for n in range(1, 10)), "LAT"]
    assert set(everything) == set(wider) - {"path", "family", "instrument"}
    with pytest.raises(ifs.InputError, match=r"no column matches 'zz\*'"):
        ifs.compare(wider, ["all", "zz*"])


def test_a_wildcard_passes_over_a_manifests_labels(wider):
    labelled = wider.assign(
        fold=np.arange(len(wider)) % 3, family_id=wider["family"].factorize()[0]
    )
    labelled.attrs["label_columns"] = ["family", "instrument", "fold", "family_id"]
    assert columns(ifs.compare(labelled, ["f*"], folds=2, jobs=1)) == [["FluxM", "FluxD"]]


def test_wildcards_in_every_option(wider):
    options = {"columns": "emb*", "ignore": "mfcc*", "target": "fam*", "jobs": 1}
    picks = ifs.select(wider, "jmi", 21, keep="emb?", **options)["feature"]
    assert list(picks[:3]) == ["emb0", "emb1", "emb2"]
    assert not picks.str.startswith("MFCC").any()
    with pytest.raises(ifs.InputError, match="matches several columns"):
        ifs.evaluate(wider, target="emb*")


def test_a_manifests_numbers_are_compared_with_the_features_of_its_audio(wider):
    manifest = wider[["path", "family", "emb0", "emb1", "emb2"]][::4].copy()
    manifest.attrs = {"root": wider.attrs["root"]}
    found = ifs.compare(manifest, ["timbre44", "emb*"], folds=2, jobs=1)
    assert list(map(len, columns(found))) == [44, 3]


def test_the_report(demo_table, command, tmp_path):
    ifs.write_table(demo_table, table := tmp_path / "table.csv")
    sets = ["--set=timbre44", "--set=<b>same=all", "--set=LAT", "--set=mfcc"]
    ended = command("compare", table, *sets, "--folds=5", "-o", tmp_path / "out", "--json")
    assert "the sets 'timbre44' and '<b>same' have the same columns" in ended.err
    same, worst, _ = tests = ended.json["paired_tests"]
    assert (same["p_adjusted"], worst["p_adjusted"]) == (1, pytest.approx(3 * worst["p_value"]))
    assert json.loads((tmp_path / "out/results.json").read_text())["paired_tests"] == tests
    page = (tmp_path / "out/report.html").read_text("utf-8")
    assert "&lt;b&gt;same has the same columns as timbre44" in page
    assert "&lt;b&gt;same has 44 features: all." in page
    assert page.count("<img") == 2
    saved = pd.read_csv(tmp_path / "out/tables/paired_tests.csv")
    assert list(saved["Holm's p"]) == pytest.approx([each["p_adjusted"] for each in tests])
    assert (tmp_path / "out/figures/sets.pdf").is_file()
    assert "holds a comparison" in command("run", table, "-o", tmp_path / "out").err


def test_a_measured_target_has_a_report_too(demo_table, tmp_path):
    ifs.compare(demo_table, ["mfcc", "SC"], target="HC", folds=3, jobs=1, output=tmp_path)
    assert "an R² of" in (tmp_path / "report.html").read_text("utf-8")


def test_a_second_comparison_leaves_nothing_of_the_first(demo_table, tmp_path):
    options = {"folds": 2, "jobs": 1, "output": tmp_path}
    ifs.compare(demo_table.assign(twin=demo_table["SC"]), ["SC", "twin"], **options)
    assert "twin has the same columns as SC" in (tmp_path / "report.html").read_text("utf-8")
    (tmp_path / "tables/mine.csv").touch()
    ifs.compare(demo_table, ["SC"], **options)
    left = {file.stem for file in tmp_path.glob("*/*")}
    assert left >= {"sets", "mine"}
    assert not left & {"paired_tests", "differences"}


def test_a_member_may_be_a_function_that_cannot_be_hashed(tmp_path):
    @dataclass
    class Crest:
        def __call__(self, y, sr):
            return abs(y).max() / y.std()

    found = ifs.compare(write_classes(tmp_path), {"a": "mfcc", "b": [Crest()]}, folds=2, jobs=1)
    assert found["sets"]["b"]["features"] == ["Crest"]
