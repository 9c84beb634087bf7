"""Figures equal those of a plain scikit-learn pipeline, and noise scores at chance."""

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_selection import SelectKBest
from sklearn.model_selection import LeaveOneGroupOut, StratifiedKFold, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import instrumentfs as ifs
from instrumentfs.evaluation.models.classifiers import make_classifier
from signals import blobs


def svm():
    return make_pipeline(StandardScaler(), SVC(C=5, class_weight="balanced"))


def arrays(table):
    return table.iloc[:, 3:47].to_numpy(float), table["family"].to_numpy(object)


@pytest.mark.parametrize("jobs", [1, 2])
def test_selection_and_scaling_happen_inside_the_folds(jobs, demo_table):
    # The Fisher score orders features as the F statistic does.
    pipeline = make_pipeline(SelectKBest(k=6), StandardScaler(), KNeighborsClassifier(1))
    folds = StratifiedKFold(10, shuffle=True, random_state=3)
    expected = cross_val_predict(pipeline, *arrays(demo_table), cv=folds)
    result = ifs.evaluate(demo_table, "knn", select="fisher", k=6, seed=3, jobs=jobs)
    assert result.predictions["predicted"].tolist() == expected.tolist()


def test_the_ensemble_is_scikit_learns_vote(demo_table):
    pipeline = make_pipeline(StandardScaler(), make_classifier("ensemble"))
    folds = StratifiedKFold(2, shuffle=True, random_state=0)
    expected = cross_val_predict(pipeline, *arrays(demo_table), cv=folds)
    result = ifs.evaluate(demo_table, "ensemble", folds=2, jobs=1)
    assert result.predictions["predicted"].tolist() == expected.tolist()


def test_groups_left_out(demo_table):
    rooms = np.arange(len(demo_table)) % 3
    expected = cross_val_predict(svm(), *arrays(demo_table), groups=rooms, cv=LeaveOneGroupOut())
    result = ifs.evaluate(demo_table.assign(room=rooms), group="room")
    assert result.predictions["predicted"].tolist() == expected.tolist()


def test_a_test_table_and_a_split_column(demo_table):
    train, test = demo_table[::2], demo_table[1::2]
    expected = svm().fit(*arrays(train)).predict(arrays(test)[0]).tolist()
    shuffled = test[test.columns[::-1]].rename(columns={"family": "Family"})
    assert ifs.evaluate(train, test=shuffled).predictions["predicted"].tolist() == expected
    marked = demo_table.assign(part=["Train", "TEST"] * 78 + ["Train"])
    assert ifs.evaluate(marked, split="part").predictions["predicted"].tolist() == expected


def test_a_test_note_is_never_trained_on(demo_table):
    result = ifs.evaluate(demo_table, "knn", test=demo_table[::2])
    assert (
        result["accuracy"]
        == ifs.evaluate(demo_table[1::2], "knn", test=demo_table[::2])["accuracy"]
    )


def test_duplicates_do_not_flatter(demo_table):
    twice = pd.concat([demo_table, demo_table])
    assert ifs.evaluate(twice, "knn")["accuracy"] == ifs.evaluate(demo_table, "knn")["accuracy"]


@pytest.mark.parametrize("method", ["fisher", "jmi", "svm", "sfs"])
def test_selection_on_pure_noise_scores_at_chance(method, rng):
    noise = pd.DataFrame(rng.normal(size=(200, 150))).assign(label=["a", "b"] * 100)
    accuracy = ifs.evaluate(noise, "knn", select=method, k=8, folds=5, jobs=1)["accuracy"]
    assert accuracy == pytest.approx(0.5, abs=3 * (0.25 / 200) ** 0.5)


def test_a_class_that_training_lacks_counts_as_wrong():
    with pytest.warns(ifs.DataWarning, match="counted wrong: c"):
        assert ifs.evaluate(blobs(["a", "b"]), test=blobs(seed=1))["per_class"]["c"] == 0


@pytest.mark.slow
def test_the_published_figures_are_reached_on_the_iowa_notes(shared):
    with pytest.warns(ifs.DataWarning, match="pitch"):
        table = ifs.extract(shared / "notes/iowa")
    assert ifs.evaluate(table)["accuracy"] >= 0.97
    assert ifs.evaluate(table, "knn", select="sfs", k=17)["accuracy"] >= 0.965


def _with_noise(table, rng, scale):
    spread = table.iloc[:, 3:].std().to_numpy()
    noisy = table.iloc[:, 3:] + scale * spread * rng.uniform(-1, 1, (len(table), 44))
    return pd.concat([table.iloc[:, :3], noisy], axis=1)


@pytest.mark.parametrize("link", ["features", "Original_Note", "format", "recording"])
def test_altered_copies_stay_in_their_fold(link, demo_table, rng):
    table = demo_table.assign(family=rng.choice(["a", "b"], len(demo_table)))
    copies = _with_noise(table, rng, 0.005 if link == "features" else 0.2)
    if link != "recording":
        copies["path"] += ".copy" if link != "format" else ""
    if link == "format":
        copies["path"] = copies["path"].str.replace(".ogg", ".mp3")
    both = pd.concat([table, copies])
    if link == "Original_Note":
        both[link] = both.index
    if link == "recording":
        both["start"] = np.repeat([0.0, 2.0], len(table))
    folds = ifs.evaluate(both, "knn").predictions["fold"].to_numpy()
    assert (folds[: len(table)] == folds[len(table) :]).all()


def test_a_group_on_both_sides_is_found_in_any_letter_case():
    train, test = blobs().assign(room="hall"), blobs(seed=1).assign(Room="HALL")
    with pytest.raises(ifs.InputError, match="on both sides"):
        ifs.evaluate(train, test=test, target="label", group="room")


def test_variants_of_an_instrument_match_its_plain_name():
    train = blobs(["alto_saxophone", "tenor_saxophone", "oboe"])
    test = blobs(["saxophone"], seed=1)
    assert ifs.evaluate(train, test=test)["per_class"] == {"saxophone": 1}
