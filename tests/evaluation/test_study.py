import numpy as np
import pandas as pd
import pytest

import instrumentfs as ifs
from instrumentfs.common.wording import sentence
from instrumentfs.datasets.problem import make_problem
from instrumentfs.errors import collected_warnings
from instrumentfs.evaluation.checks import study_cautions, warn_of_leaks
from instrumentfs.evaluation.folds import make_folds
from instrumentfs.evaluation.recipes import Recipe
from instrumentfs.evaluation.study.mistakes import worst_mistakes
from instrumentfs.evaluation.validation import Validator
from instrumentfs.models import registry
from instrumentfs.models.registry import FULL_STUDY_CLASSIFIERS
from instrumentfs.workers import Workers
from signals import blobs, note, write


def check_data(problem, seed):
    with collected_warnings() as leaks:
        warn_of_leaks(problem, seed)
    return [*study_cautions(problem), *map(sentence, leaks)]


@pytest.fixture(scope="module")
def study(demo_table):
    return ifs.run_study(demo_table.assign(source=list("xy") * 78 + ["x"]), folds=3, jobs=1)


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


def test_shared_work_changes_no_figure(study, demo_table):
    options = {"folds": 3, "jobs": 1}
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
        write(tmp_path / f"x/long/{n}.wav", note(200 + n, seconds=0.6))
        write(tmp_path / f"{'xy'[n % 2]}/lossless/{n}.flac", note(300 + n))
        write(tmp_path / f"{'xy'[n % 2]}/plain/{n}.wav", note(400 + n))
    write(tmp_path / "y/rare/copy.wav", note(400))
    with pytest.warns(ifs.DataWarning, match="identical"):
        table = ifs.extract(tmp_path, layout="source/label")
    text = " ".join(check_data(make_problem(table), 0))
    for expected in [
        "Tiny classes, with fewer than 10 examples: rare (1).",
        "x/plain/0.wav = y/rare/copy.wav",
        "different labels",
        "From one source only: long, rare.",
        "File format alone gives away lossless,",
        "Length alone gives away long,",
    ]:
        assert expected in text


def test_clean_data_gets_no_warning(rng):
    table = pd.DataFrame(rng.normal(size=(500, 3))).assign(label=np.arange(500) % 2)
    assert check_data(make_problem(table), 0) == []


def test_the_report_says_why_a_figure_is_missing_or_forced(demo_table):
    gap = demo_table.assign(source=["x", "y"] * 78 + [None])
    assert "'source' is missing in row 156" in " ".join(check_data(make_problem(gap), 0))
    table = blobs().assign(area=np.repeat(list("xyz"), 20))
    first = ifs.run_study(table, target="label", group="area", folds=3, jobs=1).findings[0]
    assert first.startswith("On an area")
    assert "a, b, c could not be learnt" in first


def test_a_wrong_label_is_the_worst_mistake():
    table = blobs(noise_columns=0)
    table.loc[5, "label"] = "c"
    problem = make_problem(table)
    worst = worst_mistakes(
        Validator(problem, make_folds(problem, 3), Workers(1)),
        map(Recipe, FULL_STUDY_CLASSIFIERS),
        audio=False,
    )[0]
    assert (worst["name"], worst["predicted"], worst["votes"]) == ("row 5", "a", 8)
