"""Each kind of leak is planted in noise. Every command that scores gives chance, or refuses."""

import numpy as np
import pandas as pd
import pytest

import instrumentfs as ifs
from signals import as_notes, clustered

pytestmark = pytest.mark.filterwarnings("ignore::instrumentfs.DataWarning")

# Any of these leaks would give over 0.85. Each table has 60 independent parts or more.
MOST = 0.5 + 3.5 * np.sqrt(0.25 / 60)


def noise(rng, rows=120):
    table = pd.DataFrame(rng.normal(size=(rows, 6))).add_prefix("f")
    return as_notes(table.assign(label=rng.permutation(np.resize(["a", "b"], rows))), rng)


def clumps(rng):
    return as_notes(clustered(rng, 32, each=4), rng)


def sources(rng):
    return clumps(rng)


def lone_source(rng):
    return as_notes(pd.concat([clustered(rng, 32, each=4), clustered(rng, 1, ["rare"])]), rng)


def recordings(rng):
    table = clumps(rng)
    return table.assign(path=table.pop("source") + table["label"] + ".wav", start=table.index)


def lone_recording(rng):
    table = lone_source(rng)
    return table.assign(path=table.pop("source") + table["label"] + ".wav", start=table.index)


def given_folds(rng):
    table = clumps(rng)
    return table.assign(fold=table.pop("source").factorize()[0] % 5)


def given_split(rng):
    table = as_notes(clustered(rng, 60, each=3), rng)
    return table.assign(split=np.where(table.pop("source").factorize()[0] % 2, "train", "test"))


def repeats(rng):
    return pd.concat([noise(rng, 80)] * 3, ignore_index=True)


def plain(table):
    """Under other names, so that nothing is known about the columns."""
    table = table.rename(columns=lambda name: name.replace("broad_", "x"))
    table.attrs = {}
    return table.iloc[:, [*range(6), *np.flatnonzero(~table.columns.str.startswith("x"))]]


def rounded_repeats(rng):
    table = plain(noise(rng, 80))
    return pd.concat([table, table.round(2), table.round(3)], ignore_index=True)


def label_code(rng):
    table = plain(noise(rng))
    return table.assign(code=table["label"].map({"a": 10, "b": 20}))


def one_hot(rng):
    table = plain(noise(rng)).assign(label=rng.permutation(list("abc") * 40))
    return table.join(pd.get_dummies(table["label"], dtype=int))


def empty_rows(rng):
    table = plain(noise(rng, 360))
    table["label"] = ["a"] * 60 + ["b"] * 300
    table.iloc[120:, :6] = np.nan
    return table


def selected_first(rng, folder):
    wide = pd.DataFrame(rng.normal(size=(60, 400))).add_prefix("f").assign(label=list("ab") * 30)
    ifs.select(wide, "fisher", 12, output=folder / "few.csv")
    return folder / "few.csv"


OF_NOTES = [sources, lone_source, recordings, lone_recording, given_folds, given_split, repeats]
PLAIN = [lambda rng, make=make: plain(make(rng)) for make in (sources, given_folds, repeats)]
COMMANDS = {
    "evaluate": lambda data: ifs.evaluate(data, jobs=1)["accuracy"],
    "compare": lambda data: ifs.compare(data, ["all"], jobs=1)["sets"]["all"]["accuracy"],
    "curves": lambda data: ifs.compare_methods(data, ["fisher"], jobs=1)["all_features"],
    "plane": lambda data: np.mean(ifs.beta_gamma_plane(data, folds=3, jobs=1)["accuracy"]),
    "run": lambda data: ifs.run_study(data, folds=3, k=2, jobs=1)["overall"]["accuracy"],
}
SLOW = [pytest.param(name, marks=pytest.mark.slow) for name in ("plane", "run")]


@pytest.mark.parametrize("name", ["evaluate", "compare", "curves", *SLOW])
@pytest.mark.parametrize(
    "leak", enumerate([*OF_NOTES, *PLAIN, rounded_repeats, label_code, one_hot, empty_rows])
)
def test_noise_scores_at_chance(leak, name):
    seed, make = leak
    table = make(np.random.default_rng(seed))
    if name in ("plane", "run") and make in OF_NOTES:  # which are slow on every feature
        table = table.drop(columns=table.filter(like="broad_").columns[6:])
    assert COMMANDS[name](table) < MOST


@pytest.fixture(scope="module")
def base():
    rng = np.random.default_rng(99)
    return ifs.train(noise(rng).replace({"a": "x", "b": "y"}), folds=2, jobs=1)


@pytest.mark.parametrize("leak", enumerate(OF_NOTES))
def test_a_models_estimate_is_chance(leak, base):
    seed, make = leak
    table = make(np.random.default_rng(seed))
    model = ifs.train(table, folds=3, jobs=1)
    assert model.estimate["accuracy"] < MOST
    assert ifs.train(table, extend=base, jobs=1).estimate["accuracy"] < MOST
    if make is given_split:
        assert ifs.evaluate(table, model=model, jobs=1)["accuracy"] < MOST
        return
    with pytest.raises(ifs.InputError, match="has learnt from all"):
        ifs.evaluate(table, model=model, jobs=1)


@pytest.mark.parametrize("name", COMMANDS)
def test_a_table_that_was_selected_first_is_refused(name, rng, tmp_path):
    with pytest.raises(ifs.InputError, match="--select fisher -k 12"):
        COMMANDS[name](selected_first(rng, tmp_path))
