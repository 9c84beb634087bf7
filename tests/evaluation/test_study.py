from operator import itemgetter

import numpy as np
import pandas as pd
import pytest

import instrumentfs as ifs
from instrumentfs.evaluation.models import registry
from signals import blobs, note, write


def with_sources(table):
    return table.assign(source=list("xy") * 78 + ["x"])


def cautions(data, **options):
    return ifs.run_study(data, select="ig", folds=2, jobs=1, audio=False, **options)["warnings"]


@pytest.fixture(scope="module")
def study(demo_table):
    return ifs.run_study(with_sources(demo_table), folds=3, jobs=1)


def test_the_studys_tables(study):
    assert [each["title"] for each in study["feature_sets"].values()] == [
        "MFCC (26)",
        "MPEG-7 (7)",
        "Perception (11)",
        "MFCC + MPEG-7 (33)",
        "MFCC + Perception (37)",
        "MPEG-7 + Perception (18)",
        "Top half of each group (21)",
        "Best 20",
        "Selected 17",
        "All 44",
    ]
    assert list(study["classifiers"]) == ["all", "best20", "best10", "best5"]
    assert study["published"]["classifiers"]["all"]["svm"] == 0.97
    assert study.tables["rankings"].shape == (20, 9)


def test_left_out_sources_come_first(study):
    assert "not trained on" in study.findings[0]
    assert next(iter(study.tables)) == "left_out"
    assert set(study["left_out"]["per_group"]) == {"x", "y"}


def test_the_top_level_figures_are_those_of_the_leading_test(study):
    assert study["validation"] == "each source left out in turn"
    assert study["overall"]["accuracy"] == study["left_out"]["accuracy"]
    assert study["second_test"]["validation"] == "3 stratified random folds"


def test_paired_tests_are_corrected_for_their_number(study):
    sets = study["second_test"]["feature_sets"]
    tests = sorted(
        (x["against_all"] for key, x in sets.items() if key != "all"), key=itemgetter("p_value")
    )
    steps = [(9 - n) * each["p_value"] for n, each in enumerate(tests)]
    expected = np.minimum(np.maximum.accumulate(steps), 1)
    assert [each["p_adjusted"] for each in tests] == pytest.approx(expected)
    assert sorted(study.tables["random_paired_tests"]["Holm's p"]) == pytest.approx(expected)


def test_shared_work_changes_no_figure(study, demo_table):
    options, demo_table = {"folds": 3, "jobs": 1}, with_sources(demo_table)
    alone = ifs.evaluate(demo_table, "mlp", select="ig", k=10, **options)
    assert study["classifiers"]["best10"]["mlp"]["per_class"] == alone["per_class"]
    sets = ifs.compare(demo_table, {"pair": ["mfcc", "MPEG-7"]}, "knn", **options)["sets"]
    assert study["feature_sets"]["mfcc+mpeg7"]["per_class"] == sets["pair"]["per_class"]


@pytest.mark.slow
def test_results_are_saved_and_opened_whole(study, tmp_path):
    study.save(tmp_path)
    assert ifs.Study.load(tmp_path / "results.json").to_dict() == study.to_dict()
    for text, message in [
        ('{"format": 99}', "newer"),
        ('{"format": 1}', "damaged"),
        ("{", "damaged"),
    ]:
        (tmp_path / "results.json").write_text(text)
        with pytest.raises(ifs.InputError, match=message):
            ifs.Study.load(tmp_path / "results.json")


def test_a_sample_is_stated(monkeypatch):
    monkeypatch.setitem(registry.CLASSIFIERS, "svm", registry.Entry("SVM", "", 30))
    warnings = ifs.run_study(blobs(), folds=3, jobs=1)["warnings"]
    assert "SVM worked on a seeded, stratified sample of 30 rows." in warnings


@pytest.mark.slow
def test_a_full_study_of_constant_columns_finds_nothing():
    table = pd.DataFrame({"a": 1, "b": 1, "label": list("xyxy")})
    study = ifs.run_study(table, full=True, jobs=1)
    assert study["overall"]["accuracy"] == 0.5
    assert "no feature on its own says anything" in study._repr_html_()


def test_the_plane_holds_the_named_criteria():
    plane = ifs.beta_gamma_plane(blobs(noise_columns=8), 4, folds=2, jobs=1)
    corners = [plane["accuracy"][gamma][beta] for beta, gamma in [(0, 0), (-1, 0), (-1, -1)]]
    assert corners == [plane["named"][name]["accuracy"] for name in ("mim", "mifs", "cife")]


def test_a_curve_is_the_figure_at_each_size():
    table, options = blobs(noise_columns=6), {"folds": 3, "jobs": 1}
    curve = ifs.compare_methods(table, ["sbs"], max_features=4, **options)["methods"]["sbs"]
    sizes = [ifs.evaluate(table, "knn", select="sbs", k=k, **options) for k in (1, 2, 3, 4)]
    assert curve["accuracy"] == [each["accuracy"] for each in sizes]


def test_data_warnings(tmp_path):
    for n in range(12):
        write(tmp_path / f"{'xy'[n % 2]}/long/{n}.wav", note(200 + n, seconds=0.6))
        write(tmp_path / f"{'xy'[n % 2]}/lossless/{n}.flac", note(300 + n))
        write(tmp_path / f"{'xy'[n % 2]}/plain/{n}.wav", note(400 + n))
    write(tmp_path / "y/rare/copy.wav", note(400))
    text = " ".join(cautions(tmp_path, layout="source/label"))
    for expected in [
        "Tiny classes, with fewer than 10 examples: rare (1).",
        "x/plain/0.wav = y/rare/copy.wav",
        "different labels",
        "only one source: rare.",
        "File format alone gives away lossless,",
        "Length alone gives away long,",
    ]:
        assert expected in text


def test_clean_data_gets_no_warning(rng):
    table = pd.DataFrame(rng.normal(size=(500, 3))).assign(label=np.arange(500) % 2)
    assert cautions(table) == []


def test_the_findings_name_a_class_that_is_untested():
    table = blobs().assign(area=list("xy") * 20 + ["z"] * 20)
    first = ifs.run_study(table, target="label", group="area", folds=3, jobs=1).findings[0]
    assert first.startswith("On an area")
    assert first.endswith("untested, since each has only one area: c.")


def test_a_wrong_label_is_the_worst_mistake():
    table = blobs(noise_columns=0)
    table.loc[5, "label"] = "c"
    worst = ifs.run_study(table, folds=3, jobs=1)["mistakes"][0]
    assert (worst["name"], worst["predicted"], worst["votes"]) == ("row 5", "a", 5)
