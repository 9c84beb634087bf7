"""Ratings in every form that people keep them in give the same dissimilarities."""

import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import squareform

import instrumentfs as ifs
from instrumentfs.data.ratings import read_ratings

NAMES = ["01 Piano.A3", "Cello", "Flûte", "horn", "oboe", "tuba"]
PATHS = [f"my sounds/{name}.wav" for name in NAMES]
PAIRS = np.array([3.5, 7.25, 1.5, 4, 8.5, 2, 6.75, 5.5, 9, 3, 1.25, 7, 4.5, 6, 2.5])
FULL = squareform(PAIRS)
ORDER = [3, 0, 5, 1, 4, 2]
SQUARE = pd.DataFrame(FULL, NAMES, NAMES)
LOWER = np.tri(6, k=-1, dtype=bool)
FIRST, SECOND = np.triu_indices(6, 1)
LONG = pd.DataFrame({"a": SQUARE.index[FIRST], "b": SQUARE.index[SECOND], "rating": PAIRS})
NUMBERED = LONG.assign(a=FIRST + 1, b=SECOND + 1)


def lines(rows, separator="\t"):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def named(rows, names=NAMES):
    return [[name, *row] for name, row in zip(names, rows, strict=True)]


def by_listeners(table):
    """Three listeners, whose mean is the table's ratings."""
    shifts = {"Ann": -1, "Bo": 0.25, "Cy": 0.75}
    return pd.concat(table.assign(rating=PAIRS + x, listener=name) for name, x in shifts.items())


def savetxt(matrix):
    np.savetxt(file := io.StringIO(), matrix, header="mean ratings")
    return file.getvalue()


def read(content, tmp_path, similarities=False, paths=PATHS):
    if isinstance(content, str):
        (tmp_path / "r.txt").write_text(content, "utf-8")
        content = tmp_path / "r.txt"
    return read_ratings(content, paths, similarities)


BARE = {"header": False, "index": False}
MATRICES = {
    "full": lines(FULL),
    "numpy's text": savetxt(FULL),
    "upper, with zeros": lines(np.triu(FULL)),
    "lower, with zeros": lines(np.tril(FULL), ","),
    "upper, with blanks": SQUARE.mask(LOWER).to_csv(**BARE),
    "upper, no diagonal": SQUARE.where(LOWER.T).to_csv(**BARE),
    "lower, no diagonal": SQUARE.where(LOWER).to_csv(**BARE),
    "lower, with NA": SQUARE.where(LOWER).to_csv(na_rep="NA", **BARE),
    "a blank diagonal": SQUARE.where(LOWER | LOWER.T).to_csv(na_rep="-", **BARE),
    "ragged lower": lines((row[: n + 1] for n, row in enumerate(FULL)), " "),
    "ragged lower, no diagonal": lines((row[:n] for n, row in enumerate(FULL)), " "),
    "ragged upper": lines((row[n:] for n, row in enumerate(FULL)), " "),
    "ragged upper, no diagonal": lines((row[n + 1 :] for n, row in enumerate(FULL)), ","),
    "a small triangle with zeros": lines(np.tril(FULL)[1:, :-1]),
    "decimal commas": lines((row[:n] for n, row in enumerate(FULL)), ";").replace(".", ","),
    "a title and empty rows": "Pilot study, spring\n\n" + lines(FULL, ",") + ",,,\nby A. N.\n",
    "two orders": lines(FULL + 0.5 * LOWER - 0.5 * LOWER.T),
    "pandas' numbers": pd.DataFrame(FULL).to_csv(),
    "pandas' header": pd.DataFrame(FULL).to_csv(index=False),
    "R's numbers": pd.DataFrame(FULL, range(1, 7), [f"V{n}" for n in range(1, 7)]).to_csv(),
    "numbered, as SPSS prints it": pd.DataFrame(FULL, range(1, 7), range(1, 7))
    .where(LOWER)
    .iloc[1:, :-1]
    .to_csv(),
    "numbered, upper": pd.DataFrame(FULL, range(1, 7), range(1, 7))
    .where(LOWER.T)
    .iloc[:-1, 1:]
    .to_csv(),
    "numbered rows": lines(named([row[:n] for n, row in enumerate(FULL)], range(1, 7))),
    "a stray cell": lines(np.triu(FULL) + FULL * (FULL == 9) * LOWER),
    "a reordered frame": pd.DataFrame(FULL).iloc[ORDER, ORDER],
    "an array": np.triu(FULL),
    "lists": [list(row[:n]) for n, row in enumerate(FULL)],
    "a bare frame": pd.DataFrame(FULL),
}
WITH_NAMES = {
    "both": SQUARE.iloc[ORDER, ORDER].to_csv(),
    "a corner": SQUARE.iloc[ORDER, ORDER].to_csv(index_label="sound"),
    "no corner": SQUARE.iloc[ORDER, ORDER].to_csv(index_label=False, sep="\t"),
    "rows and columns differ": SQUARE.iloc[ORDER].to_csv(),
    "columns only": SQUARE.iloc[ORDER, ORDER].to_csv(index=False),
    "rows only": SQUARE.iloc[ORDER, ORDER].to_csv(header=False),
    "upper": SQUARE.iloc[ORDER, ORDER].where(LOWER.T).to_csv(),
    "lower, with zeros": SQUARE.iloc[ORDER, ORDER].where(LOWER, 0).to_csv(),
    "a triangle, reordered": SQUARE.where(LOWER, 0).iloc[ORDER, ORDER].to_csv(),
    "as R prints it": SQUARE.where(LOWER).iloc[1:, :-1].to_csv(),
    "as R prints it, with zeros": SQUARE.where(LOWER, 0).iloc[1:, :-1].to_csv(),
    "ragged lower": lines(named([row[:n] for n, row in enumerate(FULL)])),
    "ragged lower, less its first": lines(named([row[:n] for n, row in enumerate(FULL)])[1:]),
    "ragged upper": lines([["", *NAMES], *named([row[n + 1 :] for n, row in enumerate(FULL)])]),
    "ragged lower, under names": lines([NAMES, *(row[:n] for n, row in enumerate(FULL))]),
    "names last, beside remarks": SQUARE.assign(remark="fine", sound=NAMES).to_csv(index=False),
    "a title": "Experiment 2\n\n" + SQUARE.to_csv(sep=";", decimal=","),
    "other files": SQUARE.rename(lambda x: f"C:\\old\\{x.upper()}.aiff").to_csv(),
    "R's names": SQUARE.rename(columns={NAMES[0]: "X01.Piano.A3"}).to_csv(),
    "names above a small triangle": SQUARE.where(LOWER).iloc[1:, :-1].to_csv(index=False),
    "numbers across": SQUARE.iloc[ORDER, ORDER]
    .set_axis(range(1, 7), axis=1)
    .to_csv(index_label="Sound"),
    "a frame with reordered rows": SQUARE.reset_index(drop=True).iloc[ORDER],
    "pairs and times": LONG.rename(columns={"rating": "slider"}).assign(response_ms=900).to_csv(),
    "pairs and confidence": LONG.assign(confidence_rating=PAIRS[::-1]).to_csv(),
    "subjective ratings": LONG.rename(columns={"rating": "subjective_rating"}).to_csv(),
    "a frame": SQUARE.iloc[ORDER, ORDER],
    "a frame as it was read": pd.read_csv(io.StringIO(SQUARE.to_csv())),
    "pairs": LONG.sample(frac=1, random_state=0).to_csv(index=False),
    "pairs with an index": LONG.to_csv(),
    "pairs with no header": LONG.to_csv(**BARE),
    "pairs under a title": "All ratings\n" + LONG.to_csv(index=False, sep=";", decimal=","),
    "pairs in both orders": SQUARE.stack().to_csv(),
    "pairs among other columns": LONG.assign(trial=range(15), rt=PAIRS[::-1]).to_csv(index=False),
    "pairs in a frame": LONG.iloc[::-1],
}
WITH_LISTENERS = {
    "named": by_listeners(LONG).to_csv(index=False),
    "first": by_listeners(LONG).iloc[:, [3, 0, 1, 2]].to_csv(index=False),
    "no header": by_listeners(LONG).to_csv(**BARE),
    "numbered": by_listeners(LONG).assign(listener=np.repeat([1, 2, 3], 15)).to_csv(**BARE),
    "all numbers": by_listeners(NUMBERED)
    .assign(listener=np.repeat([1, 2, 3], 15))
    .set_axis(["Stim1", "Stim2", "Response", "Subject"], axis=1)
    .to_csv(index=False),
    "a column each": LONG[["a", "b"]].assign(L1=PAIRS - 1, L2=PAIRS, L3=PAIRS + 1).to_csv(),
    "a column each, by letter": LONG[["a", "b"]].assign(C=PAIRS - 1, D=PAIRS, E=PAIRS + 1).to_csv(),
    "a column each, by number": LONG[["a", "b"]]
    .join(pd.DataFrame({n: PAIRS + n - 2 for n in (1, 2, 3)}))
    .to_csv(index=False),
    "a column each, and their mean": LONG[["a", "b"]]
    .assign(listener1=PAIRS - 1, listener2=PAIRS, listener3=PAIRS + 1, mean=PAIRS)
    .to_csv(),
    "an unusual title": by_listeners(LONG).rename(columns={"listener": "VP"}).to_csv(index=False),
    "beside their group": by_listeners(LONG)
    .assign(participant_group="x")
    .iloc[:, ::-1]
    .to_csv(index=False),
    "a frame": by_listeners(LONG),
}


@pytest.mark.parametrize("form", MATRICES)
def test_a_matrix_without_names_follows_the_files(form, tmp_path):
    found = read(MATRICES[form], tmp_path)
    assert (found.mean.tolist(), found.is_by_position) == (PAIRS.tolist(), True)


@pytest.mark.parametrize("form", WITH_NAMES)
def test_names_are_matched_to_files(form, tmp_path):
    found = read(WITH_NAMES[form], tmp_path)
    assert (found.mean.tolist(), found.is_by_position) == (PAIRS.tolist(), False)


@pytest.mark.parametrize("form", WITH_LISTENERS)
def test_listeners_are_kept_apart(form, tmp_path):
    found = read(WITH_LISTENERS[form], tmp_path)
    assert (found.mean.tolist(), len(found.by_listener)) == (PAIRS.tolist(), 3)


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("first", [0, 1])
def test_pairs_may_number_the_sounds(first, header, tmp_path):
    table = NUMBERED.assign(a=FIRST + first, b=SECOND + first)
    found = read(table.to_csv(index=False, header=header), tmp_path)
    assert (found.mean.tolist(), found.is_by_position) == (PAIRS.tolist(), True)


def test_numbers_that_name_files_are_names(tmp_path):
    paths, numbers = [f"{n}.wav" for n in (1, 10, 11, 2, 3, 4)], [1, 10, 11, 2, 3, 4]
    matrix = pd.DataFrame(FULL, numbers, numbers).iloc[ORDER, ORDER]
    for content in (matrix.to_csv(), matrix.to_csv(index=False), matrix):
        assert read(content, tmp_path, paths=paths).mean.tolist() == PAIRS.tolist()


def test_a_frames_numbers_name_files(tmp_path):
    paths, matrix = [f"{n}.wav" for n in (10, 11, 12, 7, 8, 9)], np.roll(FULL, 3, (0, 1))
    table = pd.DataFrame(matrix, range(7, 13), range(7, 13))
    assert read(table, tmp_path, paths=paths).mean.tolist() == PAIRS.tolist()


def test_three_numbered_pairs_are_no_matrix(tmp_path):
    for header in ("", "a,b,rating\n"):
        found = read(f"{header}1,2,2\n1,3,5\n2,3,7\n", tmp_path, paths=PATHS[:3])
        assert found.mean.tolist() == [2, 5, 7]


def test_even_steps_are_no_diagonal(tmp_path):
    steps = np.abs(np.subtract.outer(range(6), range(6)))
    found = read(lines(row[:n] for n, row in enumerate(steps)), tmp_path)
    assert found.mean.tolist() == squareform(steps).tolist()


@pytest.mark.parametrize(
    ("matrix", "cause"),
    [
        (np.triu(FULL) + LOWER * (5 - FULL / 2), "hardly agree"),
        (np.triu(FULL % 9), "Cello and tuba"),
    ],
)
def test_a_likely_slip_is_named(matrix, cause, tmp_path):
    with pytest.warns(ifs.DataWarning, match=cause):
        read(lines(matrix), tmp_path)


def test_similarities_are_turned_over(tmp_path):
    for matrix in (10 - FULL, 10 - np.triu(FULL), np.triu(10 - FULL, 1)):
        found = read(lines(matrix), tmp_path, similarities=True)
        np.testing.assert_allclose(found.mean - PAIRS, found.mean[0] - PAIRS[0])
    with pytest.warns(ifs.DataWarning, match="--similarities"):
        read(lines(10 - FULL), tmp_path)


def test_other_listeners_fill_a_gap(tmp_path):
    table = pd.concat([LONG.assign(listener=1), LONG.assign(listener=2).iloc[3:]])
    assert read(table, tmp_path).mean.tolist() == PAIRS.tolist()


def with_gap(value):
    return SQUARE.astype(object).mask(SQUARE == 7.25, value)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lines(FULL[:5, :5]), "5 rows .* 6 sounds"),
        (lines(np.triu(FULL[:5, :5])), "5 rows .* 6 sounds"),
        (lines(row[: n + 1] for n, row in enumerate(FULL[:5])), "5 rows .* 6 sounds"),
        (lines(np.pad(FULL, (0, 1), constant_values=2)), "7 rows .* 6 sounds"),
        (lines(row[:n] for n, row in enumerate(np.pad(FULL, (0, 1), "mean"))), "7 sounds"),
        (lines([*FULL[:2], FULL[2][1:], *FULL[3:]]), "row 3"),
        (lines(np.triu(FULL)[:, :5]), "no rating of tuba"),
        (lines(np.triu(10 - FULL)[:5, :5]), "5 rows .* 6 sounds"),
        (with_gap(99).to_csv(), "the rating 99"),
        (LONG.rename(columns={"rating": "slider"}).assign(msi_score=3).to_csv(), "could hold"),
        (lines([*FULL, *FULL]), "12 rows"),
        (SQUARE.rename(index={"oboe": "obeo"}).to_csv(), "'obeo'; did you mean 'oboe'"),
        (SQUARE.set_axis(list("abcdef"), axis=1).to_csv(index=False), "no sound is called 'a'"),
        (LONG.replace("tuba", "harp").to_csv(), "no sound is called 'harp'"),
        (SQUARE.rename(index={"oboe": "horn"}).to_csv(), "'horn' is named twice"),
        (SQUARE.iloc[:5, :5].to_csv(), "no rating of tuba"),
        (with_gap(None).to_csv(), r"1 pair \(01 Piano.A3 and Flûte\)"),
        (with_gap(None).where(LOWER.T, 0).to_csv(**BARE), r"1 pair \(01 Piano.A3 and Flûte\)"),
        (LONG.iloc[:-1].to_csv(), "oboe and tuba"),
        (with_gap("7.2o").to_csv(), "row 2 has '7.2o'"),
        (with_gap("inf").to_csv(**BARE), "row 1 has 'inf'"),
        (LONG.rename(columns={"rating": "p"}).assign(q=1).to_csv(), "could hold the ratings"),
        (lines(np.ones((6, 6))), "the same rating"),
        ("", "no ratings"),
        ("just some words\n", "no ratings"),
        (PAIRS, "two dimensions"),
    ],
)
def test_what_cannot_be_read_is_named(content, cause, tmp_path):
    with pytest.raises(ifs.InputError, match=cause):
        read(content, tmp_path)


def test_a_name_that_fits_two_files_is_refused(tmp_path):
    paths = [*PATHS[:4], "a/tuba.wav", "b/tuba.wav"]
    with pytest.raises(ifs.InputError, match=r"could be any of a/tuba\.wav, b/tuba\.wav"):
        read(SQUARE.iloc[[0, 1, 2, 3, 5], [0, 1, 2, 3, 5]], tmp_path, paths=paths)
    renamed = [*NAMES[:4], "a/tuba", "b/tuba"]
    assert read(pd.DataFrame(FULL, renamed, renamed), None, paths=paths).mean[-1] == PAIRS[-1]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.integers(5, 12), st.integers(0, 2**32 - 1), st.sampled_from(range(6)), st.booleans())
def test_whole_ratings_are_never_taken_for_names(size, seed, form, has_numbered_files):
    pairs = np.random.default_rng(seed).integers(1, size + 1, size * (size - 1) // 2)
    full = squareform(pairs)
    rows = [
        full,
        np.triu(full),
        [row[:n] for n, row in enumerate(full)],
        [row[: n + 1] for n, row in enumerate(full)],
        [row[n:] for n, row in enumerate(full)],
        [row[n + 1 :] for n, row in enumerate(full)],
    ][form]
    paths = [f"{'' if has_numbered_files else 's'}{n + 1:02}.wav" for n in range(size)]
    cells = [list(map(str, row)) for row in rows]
    assert read_ratings(cells, paths, False).mean.tolist() == pairs.tolist()
