import numpy as np
import pytest

import instrumentfs as ifs
from instrumentfs.recognition import training
from instrumentfs.recognition.answers import taxa_of


def train(table, **options):
    return ifs.train(table, **{"target": "label", "verbose": False, "jobs": 1} | options)


def test_the_estimate_leaves_out_each_source_unasked(model):
    assert model.estimate["validation"] == "each source left out in turn"
    assert (model.estimate["n"], model.estimate["balanced_accuracy"]) == (36, 1)


def test_new_sounds_get_their_own_labels(model, kinds, sound, record):
    paths = [record(sound(kind), name=f"{n}.wav") for n, kind in enumerate(kinds)]
    answers = model.predict(paths)
    assert answers["label"].tolist() == kinds
    assert "family" not in answers


def test_a_sound_of_no_class_is_uncertain(model, record):
    time = np.arange(22_050) / 22_050
    siren = np.sin(2 * np.pi * 2_000 * time + 8 * np.sin(2 * np.pi * 9 * time)) * time / 2
    assert model.predict(record(siren))["uncertain"].tolist() == [True]


def test_shuffled_labels_score_near_chance_despite_copies_and_selection(table, rng):
    shuffled = table.assign(label=rng.permutation(table["label"]))
    model = train(shuffled, augment=2, select="fisher", n_features=30)
    assert model.estimate["accuracy"] < 0.6
    assert len(model.features) == 30


def test_no_copy_of_a_test_note_is_learnt(table, monkeypatch):
    seen, fit = [], training.fit_network

    def spy(examples, families, **options):
        seen.append(np.bincount(examples.notes // 12, minlength=3).tolist())
        return fit(examples, families, **options | {"steps": 1})

    monkeypatch.setattr(training, "fit_network", spy)
    train(table, augment=1)
    assert seen == [[0, 24, 24], [24, 0, 24], [24, 24, 0], [24, 24, 24]]


def test_notes_of_one_file_stay_in_one_fold(table):
    takes = table.assign(path=table["source"] + table["label"], start=np.arange(len(table)))
    estimate = train(takes.drop(columns="source"), folds=2).estimate
    assert estimate["validation"].endswith("of whole recordings")


@pytest.mark.slow
def test_a_seed_fixes_the_bytes(table, model_file, tmp_path):
    train(table).save(tmp_path / "again.ifs")
    assert (tmp_path / "again.ifs").read_bytes() == model_file.read_bytes()


@pytest.mark.filterwarnings("ignore:.*no clear pitch")
def test_the_study_features_serve_too(manifest, kinds, sound, record):
    model = train(manifest, features="timbre44")
    assert len(model.features) == 44
    assert model.predict(record(sound(kinds[1])))["label"].tolist() == [kinds[1]]


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda t: t[["label"]].assign(width=t["broad_LogF0"]), {}, "width are not in the"),
        (lambda t: t.assign(broad_LogF0=t["broad_LogF0"].shift()), {}, "'broad_LogF0' is empty"),
        (lambda t: t.drop(columns="path"), {"augment": 1}, "no path column"),
        (lambda t: t.assign(path="gone" + t["path"]), {"augment": 1}, "does not exist"),
        (lambda t: t.assign(label="one"), {}, "only one class"),
        (lambda t: t, {"augment": -1}, "0 to 100 copies"),
        (lambda t: t, {"n_features": 3}, "give select too"),
    ],
)
def test_mistakes_are_named(table, change, options, message):
    with pytest.raises(ifs.InputError, match=message):
        train(change(table), **options)


def test_a_table_of_other_features_is_refused(model, table):
    with pytest.raises(ifs.InputError, match="broad_LogF0"):
        model.predict_features(table.drop(columns="broad_LogF0"))
    renamed = table.copy()
    renamed.attrs["feature_set"] = "timbre44"
    with pytest.raises(ifs.InputError, match="not timbre44"):
        model.predict_features(renamed)


def test_what_classes_stand_for():
    assert taxa_of(["French Horn", "theremin"], "instrument") == [
        {"family": "brass", "instrument": "horn"},
        {"family": "theremin", "instrument": "theremin"},
    ]
    assert taxa_of(["piano", "Strings"], "label") == [{"family": "piano"}, {"family": "string"}]
    assert taxa_of(["BD", "Snares"], "label")[0] == {"family": "drums", "instrument": "kick"}
    assert taxa_of(["dog", "cat"], "instrument") == [{}, {}]
