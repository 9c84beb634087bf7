import numpy as np
import pandas as pd
import pytest

from instrumentfs import InputError
from instrumentfs.data.dataset import Dataset
from instrumentfs.data.roles import Roles, with_target
from signals import blobs


def prepared(table, **roles):
    return with_target(Dataset.from_frame(table), Roles(**roles))


def test_catalogue_columns_are_exactly_the_features(demo_table):
    table = demo_table.assign(year=2000)
    assert prepared(table).names == list(demo_table.columns[3:])
    assert prepared(table, columns=["YEAR"], ignore=["zc"]).names == [
        *demo_table.columns[4:],
        "year",
    ]
    assert prepared(table.rename(columns=str.upper)).names == prepared(table).names


@pytest.mark.parametrize("name", ["lat", "Decay"])
def test_a_chance_match_with_the_catalogue_hides_no_column(name):
    assert prepared(blobs().rename(columns={"x": name})).names[-2:] == [name, "y"]


@pytest.mark.parametrize(
    ("columns", "target"),
    [
        ({"Family": "ab", "n": [1, 2], "last": "xy"}, "Family"),
        ({"class": "ab", "n": [1, 2], "last": "xy"}, "class"),
        ({"name": "ab", "n": [1, 2], "last": [0, 1]}, "last"),
        ({"family": "aa", "instrument": "xy", "n": [1, 2]}, "instrument"),
    ],
)
def test_default_target(columns, target):
    assert prepared(pd.DataFrame({k: list(v) * 2 for k, v in columns.items()})).target == target


def test_the_only_text_column_is_the_target_if_the_last_is_a_quantity():
    assert prepared(blobs().rename(columns={"label": "kind"})[["kind", "x", "y"]]).target == "kind"


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("x", "oops", "'x' holds numbers, but row 7 has 'oops'"),
        ("x", np.inf, "'x' is infinite in row 7"),
        ("label", None, "'label' is missing in 1 row: row 7"),
        ("label", " ", "'label' is missing in 1 row: row 7"),
    ],
)
def test_a_bad_cell_is_named(column, value, message):
    table = blobs().astype(object)
    table.loc[7, column] = value
    with pytest.raises(InputError, match=message):
        prepared(table)


def test_marks_of_a_missing_number_are_gaps():
    table = blobs().astype(object)
    table.loc[:3, "x"] = ["?", "NA", "", None]
    assert prepared(table).features["x"].isna().sum() == 4


def test_numbers_mixed_with_a_common_word_are_nominal():
    table = blobs().assign(doors=["2", "4", "more"] * 20)
    assert list(prepared(table).features["doors"].cat.categories) == ["2", "4", "more"]


def test_labels_in_mixed_case_are_one_class_but_single_letters_are_not():
    table = pd.DataFrame({"n": range(5), "label": ["Cat", " Cat", "CAT", "M", "m"]})
    assert prepared(table).classes == ["Cat", "M", "m"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "lable"}, "did you mean 'label'"),
        ({"task": "regression"}, "a measured target holds numbers, but 'label' has 'a'"),
        ({"target": "x", "task": "classification"}, "every row has its own"),
        ({"target": "label", "group": "label"}, "both"),
        ({"target": "same"}, "only one class"),
    ],
)
def test_bad_choices_of_column(options, message):
    with pytest.raises(InputError, match=message):
        prepared(blobs().assign(same="s"), **options)


def test_copies_share_a_number(demo_table):
    table = demo_table.iloc[[0, 60, 0, 90, 120]].assign(original_note=["", "", "n", "n", ""])
    assert prepared(table).origins.copies.tolist() == [0, 1, 0, 0, 2]


@pytest.mark.parametrize("form", ["{}.5%", "({}.5)", "{}.1 dB", "1.{}34,5", "\N{MINUS SIGN}{}.4"])
def test_numbers_with_units_are_not_taken_for_names(form):
    with pytest.raises(InputError, match=r"'x' has .* in row 0; save it as plain numbers"):
        prepared(blobs().assign(x=[form.format(n % 9) for n in range(60)]))


def test_columns_named_by_number_and_arrow_types():
    table = pd.DataFrame({0: [0, 1] * 15, 1: np.arange(30) / 7, 2: [5, 6, 7] * 10, 3: 1})
    data = prepared(table.convert_dtypes(dtype_backend="pyarrow"), target=0, group=2, ignore=[3])
    assert (data.classes, data.group, data.names) == (["0", "1"], "2", ["1"])
    with pytest.raises(InputError, match="put it in the table"):
        prepared(table, target=table[0])
