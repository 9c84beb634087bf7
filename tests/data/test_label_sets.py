"""Several labels for a sound, however they are written."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import instrumentfs as ifs
from instrumentfs.data.label_sets import as_sets, holds_sets
from instrumentfs.data.loading import Reading, load
from instrumentfs.data.roles import Roles

SETS = [["cello", "violin"], ["clarinet"], [], ["cello", "clarinet", "violin"], ["violin"]]
EXPECTED = [";".join(each) for each in SETS]
PATHS = [f"{n}.wav" for n in range(len(SETS))]


def cells(write, name="instruments"):
    return pd.DataFrame({"path": PATHS, name: [write(each[::-1]) for each in SETS]})


def spelt(names, separator=";"):
    return cells(lambda labels: separator.join(names[label] for label in labels))


LONG = cells(list).explode("instruments")
FORMS = {
    "semicolons": cells(";".join),
    "commas": cells(", ".join),
    "bars, under another name": cells(" | ".join, "heard"),
    "under instrument": cells(";".join, "instrument"),
    "words": cells(" and ".join),
    "Python's": cells(str),
    "JSON": cells(json.dumps),
    "NumPy's": cells(lambda labels: str(np.array(labels))),
    "a list without quotes": cells(lambda labels: f"[{', '.join(labels)}]"),
    "lists": cells(list),
    "sets": cells(set),
    "a row each": LONG,
    "a row each, under instrument": LONG.rename(columns={"instruments": "instrument"}),
    "parts": spelt(
        {"violin": "Violin I;violin 2", "cello": "Violoncello", "clarinet": "1st Clarinet"}
    ),
    "IRMAS": spelt({"violin": "vio", "cello": "cel", "clarinet": "cla"}),
    "URMP": spelt({"violin": "vn", "cello": "vc", "clarinet": "cl"}, ","),
}


def loaded(source, **roles):
    data = load(source, Reading(), Roles(**roles), want_audio=True)
    assert list(data.rows["path"]) == PATHS
    return list(data.rows[data.label_sets]) if data.label_sets else None


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_sets(form, tmp_path):
    assert loaded(FORMS[form]) == EXPECTED
    FORMS[form].to_csv(tmp_path / "labels.csv", index=False)
    assert loaded(tmp_path / "labels.csv") == EXPECTED


def test_lists_in_parquet_and_json_lines(tmp_path):
    cells(list).to_parquet(tmp_path / "a.parquet")
    cells(list).to_json(tmp_path / "a.jsonl", orient="records", lines=True)
    assert loaded(tmp_path / "a.parquet") == loaded(tmp_path / "a.jsonl") == EXPECTED


@pytest.mark.parametrize("marks", [(0, 1), (False, True), ("", "x"), (0.0, 1.0)])
def test_a_column_for_each_label(marks):
    columns = {f"has_{x.title()}": [marks[x in each] for each in SETS] for x in SETS[3]}
    table = pd.DataFrame({"path": PATHS} | columns)
    assert loaded(table, target="has_*") == EXPECTED
    with pytest.raises(ifs.InputError, match="'has_Harp' has '3'"):
        loaded(table.assign(has_Harp=3), target="has_*")


@pytest.mark.parametrize(
    "classes",
    [
        ["guitar, electric", "guitar, acoustic", "bass, electric"],
        ["drum and bass", "rock and roll", "rock"],
        ["R&B", "pop", "hip-hop/rap"],
        ["violin", "flute", "violin/fiddle", "oboe/cor anglais"],
        ["Flute", "Trumpet", "Violin & Viola"],
        ["brass/trumpet", "Brass, horn", "Woodwind|Flute"],
        ["[noise]", "[music]"],
        ["R&amp;B", "pop"],
        ["1,5", "2,5", "5,1"],
        ["[1.5]", "[2.5]"],
        ["(0, 10]", "(10, 20]"],
        ["[0, 10]", "[10, 20]"],
    ],
)
def test_one_class_is_not_taken_apart(classes):
    assert not holds_sets(pd.Series(classes))


@pytest.mark.parametrize(
    ("written", "sets"),
    [
        (["arco", "arco, tremolo", "pizz, muted"], ["arco", "arco;tremolo", "muted;pizz"]),
        (
            ["violin and erhu", "cello;violin", "cello, erhu"],
            ["erhu;violin", "cello;violin", "cello;erhu"],
        ),
        (["[0, 1]", "[2]"], ["0;1", "2"]),
        (["tom1;tom2", "kick"], ["tom1;tom2", "kick"]),
    ],
)
def test_labels_of_any_kind(written, sets):
    assert holds_sets(pd.Series(written))
    assert list(as_sets(pd.Series(written))) == sets


def test_frames_and_a_side_column_are_no_sets(rng):
    frames = pd.DataFrame({"path": np.repeat(PATHS, 6), "x": rng.integers(9, size=30), "y": 1})
    frames = frames.assign(frame=np.arange(30) % 6, tags="a;b", phase=["attack", "decay"] * 15)
    assert not load(frames, Reading(), Roles()).label_sets


def test_the_rows_of_one_sound_must_be_on_one_side():
    with pytest.raises(ifs.InputError, match="differ in 'split'"):
        loaded(LONG.assign(split=["train", "test"] * 4))


def test_the_task_decides_if_it_is_given():
    table = cells(lambda labels: ";".join(labels) or "rest")
    assert loaded(table, task="classification") is None
    assert loaded(cells(lambda labels: "".join(labels[:1]), "tag"), task="multi-label")[2] == ""


def test_codes_are_read_only_among_instruments():
    assert list(as_sets(pd.Series(["db;web", "cache;queue", "cl"]))) == [
        "db;web",
        "cache;queue",
        "cl",
    ]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.sets(st.sampled_from(["erhu", "sul tasto", "raga & tala", "二胡", "it's"]))))
def test_any_labels_come_back_from_any_list(sets):
    for write in (";".join, json.dumps, str):
        written = pd.Series([write(sorted(each)) for each in sets], dtype=object)
        assert list(as_sets(written)) == [";".join(sorted(each)) for each in sets]
