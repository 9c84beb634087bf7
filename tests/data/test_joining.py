"""`--join`: each row gets its own features, or is named."""

import shutil

import numpy as np
import pandas as pd
import pytest

import instrumentfs as ifs

PATHS = [f"{kind}/{n}.wav" for kind in ("Horn", "tuba") for n in range(6)]


@pytest.fixture
def table():
    labels = [path.partition("/")[0] for path in PATHS]
    return pd.DataFrame({"path": PATHS, "size": np.sqrt(np.arange(12)), "kind": labels})


@pytest.fixture
def ready():
    return pd.DataFrame({"path": PATHS, "e1": np.arange(12) + 0.5, "e2": np.cos(np.arange(12))})


@pytest.fixture
def notes(tmp_path):
    for name in ("brass/tuba", "woodwind/flute"):
        shutil.copytree(ifs.demo_notes() / name, tmp_path / "notes" / name)
    return tmp_path / "notes"


@pytest.mark.parametrize(
    "spelt",
    [
        str,
        str.upper,
        "./{}".format,
        "/content/drive/notes/{}".format,
        lambda path: "D:\\notes\\" + path.replace("/", "\\"),
    ],
)
def test_a_table_is_matched_by_path_in_any_order(spelt, table, ready, rng, tmp_path):
    shuffled = ready.assign(path=ready["path"].map(spelt)).iloc[rng.permutation(12)]
    shuffled.rename(columns={"path": "Path"}).to_csv(file := tmp_path / "emb.csv", sep=";")
    joined = ifs.extract(table, join=file)
    assert list(joined) == ["path", "size", "kind", "e1", "e2"]
    assert joined[["e1", "e2"]].to_numpy() == pytest.approx(ready[["e1", "e2"]].to_numpy())


def test_rows_that_do_not_match_are_named(table, ready):
    ready.loc[2, "path"] = "oboe/2.wav"
    with pytest.warns(ifs.DataWarning) as caught:
        joined = ifs.extract(table, join={"emb": ready})
    assert [str(each.message) for each in caught] == [
        "1 row of emb not in DATA: oboe/2.wav",
        "skipped 1 file: Horn/2.wav (emb has no row for it)",
    ]
    assert list(joined["e1"]) == [n + 0.5 for n in range(12) if n != 2]
    with pytest.warns(ifs.DataWarning), pytest.raises(ifs.InputError, match="--strict"):
        ifs.extract(table, join=ready, strict=True)


def test_bare_names_match_only_where_they_are_unique(table, ready):
    bare = ready.assign(path=[path.partition("/")[2] for path in PATHS])
    assert list(ifs.extract(table[6:], join=bare[6:])["e1"]) == list(ready["e1"][6:])
    with pytest.raises(ifs.InputError, match="no path in joined names one file"):
        ifs.extract(table, join=bare[6:])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda x: pd.concat([x, x[:1].assign(e1=9)]), r"several different rows for Horn/0\.wav"),
        (lambda x: x.drop(columns="path"), "it has no path column"),
        (lambda x: x[["path"]], "no column of numbers"),
        (lambda x: np.ones((11, 2)), "has 11 rows and DATA has 12"),
        (lambda x: np.ones((12, 5, 2)), "pool it into rows x features"),
        (lambda x: np.full((12, 2), np.inf), "is infinite in row 1"),
        (lambda x: np.full((12, 2), "a"), "and not numbers"),
    ],
)
def test_what_cannot_be_joined_is_refused(change, message, table, ready):
    with pytest.raises(ifs.InputError, match=message):
        ifs.extract(table, join=change(ready))


def test_a_pickle_is_not_opened(table, tmp_path):
    np.save(file := tmp_path / "emb.npy", np.array([{}] * 12))
    with pytest.raises(ifs.InputError, match="no NumPy file of plain numbers"):
        ifs.extract(table, join=file)


@pytest.mark.parametrize("header", [b"{'descr': '<f8', (", b"{[]: 1}", b"{'shape': 1}", b"\xff'"])
def test_a_damaged_header_is_explained(header, table, tmp_path):
    np.save(file := tmp_path / "emb.npy", np.ones((12, 2)))
    content = file.read_bytes()
    file.write_bytes(content[:10] + header.ljust(117) + content[127:])
    with pytest.raises(ifs.InputError, match="is damaged"):
        ifs.extract(table, join=file)


def test_an_npz_must_hold_one_array(table, tmp_path):
    np.savez_compressed(file := tmp_path / "emb.npz", any_name=np.arange(24).reshape(12, 2))
    assert list(ifs.extract(table, join=file)["emb_2"]) == list(range(1, 24, 2))
    np.savez(file, x=np.ones((12, 2)), y=np.ones(12))
    with pytest.raises(ifs.InputError, match=r"holds 2 arrays \(x, y\)"):
        ifs.extract(table, join=file)


def test_names_may_lack_their_extension_if_that_is_unambiguous(table, ready):
    stems = ready.assign(path=ready["path"].str.removesuffix(".wav"))
    assert list(ifs.extract(table, join=stems[::-1])["e1"]) == list(ready["e1"])
    bare = stems[6:].assign(path=range(6)).rename(columns={"path": "file_name"})
    assert list(ifs.extract(table[6:], join=bare)["e1"]) == list(ready["e1"][6:])
    table.loc[1, "path"] = "Horn/0.mp3"
    with pytest.raises(ifs.InputError, match="no path in joined names one file"):
        ifs.extract(table, join=stems)


@pytest.mark.parametrize("mark", [",", " ", "'", "\N{NO-BREAK SPACE}"])
@pytest.mark.parametrize("sizes", [np.arange(12) * 731 + 1_000, np.arange(12) % 3 * 600, 10**6])
def test_thousands_marks_are_refused_as_in_any_table(mark, sizes, table, ready, tmp_path):
    ready["big"] = [f"{size:,}".replace(",", mark) for size in np.broadcast_to(sizes, 12)]
    ready.to_csv(tmp_path / "emb.csv", index=False)
    for given in ready, tmp_path / "emb.csv":
        with pytest.raises(ifs.InputError, match="'big'"):
            ifs.extract(table, join=given)


def test_a_matrix_is_not_joined_to_a_folder(notes):
    with pytest.raises(ifs.InputError, match="instrumentfs scan"):
        ifs.extract(notes, join=np.ones((17, 2)))


@pytest.mark.filterwarnings("ignore::instrumentfs.DataWarning")
def test_labels_never_come_in_as_features(table, ready):
    labelled = ready.assign(kind=table["kind"], label=[0] * 6 + [1] * 6, e1=table["size"] + 1)
    found = ifs.compare(table, ["all"], join=labelled.assign(size=table["size"]), folds=2, jobs=1)
    assert (found["target"], found["sets"]["all"]["features"]) == ("kind", ["size", "e1", "e2"])
    renamed = ifs.extract(table, join={"b": ready.rename(columns={"e1": "size"})})
    assert list(renamed)[3:] == ["size_b", "e2_b"]


@pytest.mark.filterwarnings("ignore::instrumentfs.DataWarning")
def test_a_matrix_keeps_to_its_rows_when_files_are_skipped_or_excluded(notes, tmp_path):
    (notes / "brass/tuba/B0.wav").write_bytes(b"RIFF, and no more")
    notes = ifs.scan(notes)
    paths = list(notes["path"])
    np.save(file := tmp_path / "emb.npy", np.arange(18)[:, None] * [1, -1])
    joined = ifs.extract(notes, join=file, exclude=["F1*"], output=tmp_path / "all.csv", jobs=1)
    assert len(joined) == 16
    assert list(joined["emb_1"]) == [paths.index(path) for path in joined["path"]]
    found = ifs.compare(tmp_path / "all.csv", ["all", "emb", "timbre44"], folds=2, jobs=1)
    assert [len(each["features"]) for each in found["sets"].values()] == [46, 2, 44]
    assert "emb_1" in set(ifs.rank(notes, ["ig"], join=file, jobs=1)["ig"]["feature"])
    with pytest.raises(ifs.InputError, match="is an input"):
        ifs.extract(notes, join=tmp_path / "all.csv", output=tmp_path / "all.csv")
    with pytest.raises(ifs.InputError, match="takes no --join"):
        ifs.train(notes, join=file)


def test_labels_without_their_audio_take_the_joined_features_alone(table, ready):
    labels = table[["path", "kind"]].assign(player=["a", "b"] * 6)
    found = ifs.compare(labels, ["all"], join=ready, target="kind", folds=2, jobs=1)
    assert found["sets"]["all"]["features"] == ["e1", "e2"]


@pytest.mark.filterwarnings("ignore::instrumentfs.DataWarning")
def test_one_table_serves_the_training_and_the_test_set(table, ready):
    found = ifs.evaluate(table[::2], "knn", test=table[1::2], join=ready, ignore=["size", "e2"])
    assert found["accuracy"] >= 5 / 6


def test_a_row_never_serves_another_file_of_the_same_name(notes, tmp_path, rng):
    other = shutil.copytree(notes, tmp_path / "other")
    ready = pd.DataFrame({"path": list(notes.rglob("*.ogg")), "e": rng.normal(size=17)})
    with pytest.raises(ifs.InputError, match="no path in joined names one file"):
        ifs.extract(other, join=ready)
    relative = ready.assign(path=[path.relative_to(notes) for path in ready["path"]])
    for each in ready, relative:
        with pytest.raises(ifs.InputError, match="the paths of both"):
            ifs.evaluate(notes, test=other, join=each)


@pytest.mark.filterwarnings("ignore:random folds")
def test_another_extraction_is_joined_whole_and_without_its_labels(demo_table):
    codes = demo_table["family"].factorize()[0]
    other = demo_table.assign(family_id=codes, pitch=60 + codes, take=codes)
    other.attrs["label_columns"] = ["family", "instrument", "take"]
    with pytest.warns(ifs.DataWarning) as caught:
        found = ifs.compare(demo_table, ["timbre44", "mfcc_joined", "mfcc"], join={"mfcc": other})
    assert [len(each["features"]) for each in found["sets"].values()] == [44, 44, 26]
    said = " ".join(str(each.message) for each in caught)
    assert "'timbre44' and 'mfcc_joined' have the same columns" in said


def test_parts_of_files_are_matched_by_their_start(table, ready):
    parts = {"path": ["a.wav"] * 12, "start": np.arange(12.0), "end": np.arange(12.0) + 1}
    joined = ifs.extract(table.assign(**parts, ZC=1), join=ready.assign(**parts)[::-1])
    assert list(joined["e1"]) == list(ready["e1"])
