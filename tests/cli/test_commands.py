import inspect
import subprocess
import sys

import pytest

import instrumentfs as ifs
from instrumentfs.cli.app import COMMANDS
from instrumentfs.selection.registry import METHODS
from signals import blobs, write_classes


@pytest.fixture
def table(tmp_path):
    ifs.write_table(blobs(), tmp_path / "table.csv")
    return tmp_path / "table.csv"


def test_help_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "instrumentfs", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "evaluate" in done.stdout
    assert "numpy" not in done.stderr


@pytest.mark.slow
def test_demo(command, tmp_path):
    done = command("demo", "-o", tmp_path)
    assert done.status == 0
    assert "Selected 17, published" in done.out
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "can flatter or hurt the figures" in page
    assert "Alexander Holm" in page
    assert ifs.read_table(tmp_path / "features.csv").shape == (157, 47)
    assert ifs.Study.load(tmp_path / "results.json")["overall"]["n"] == 157
    assert (tmp_path / "tables/feature_sets.csv").exists()


def test_rank(command, table):
    rankings = command("rank", table, "--method", "IG", "--method", "mrmr", "--json").json[
        "rankings"
    ]
    assert {name: (len(picks), picks[0]["feature"]) for name, picks in rankings.items()} == {
        "ig": (6, "x"),
        "mrmr": (6, "x"),
    }
    assert "SVM score" in command("rank", table).out
    assert ifs.rank(table, methods=["ig"])["ig"].to_dict("records") == rankings["ig"]


@pytest.mark.parametrize("method", METHODS)
def test_select_takes_every_method(method, command, table):
    done = command("select", table, "--method", method, "-k", 3, "--keep", "noise1", "--json")
    picks = [each["feature"] for each in done.json["selected"]]
    assert picks[0] == "noise1"
    assert len(set(picks)) == 3 or "stopped at" in done.err


def test_select_writes_the_smaller_table(command, table, tmp_path):
    assert (
        command("select", table, "--method", "ig", "-k", 2, "-o", tmp_path / "o.arff").status == 0
    )
    assert list(ifs.read_table(tmp_path / "o.arff")) == ["x", "y", "label"]
    assert ifs.select(table, "sfs", "auto")["feature"].tolist()[0] == "x"


def test_an_identifier_does_not_win_unremarked(command, tmp_path):
    ifs.write_table(blobs().assign(id=range(60)), tmp_path / "t.csv")
    assert "back): id." in command("rank", tmp_path / "t.csv", "--method", "ig").err


def test_evaluate(command, table, tmp_path):
    result = command("evaluate", table, "-o", tmp_path / "p.csv", "--json").json
    predictions = ifs.read_table(tmp_path / "p.csv")
    assert result["n"] == len(predictions) == 60
    assert result["accuracy"] == (predictions["label"] == predictions["predicted"]).mean()
    assert set(result["per_class"]) == set("abc")


def test_compare(command, table):
    result = command("compare", table, "--set", "good=x,y", "--set", "bad=noise0", "--json").json
    assert result["sets"]["good"]["accuracy"] > 0.95 > 0.6 > result["sets"]["bad"]["accuracy"]
    assert result["paired_tests"][0]["p_value"] < 0.001
    assert "Against all" in command("compare", table, "--set", "all", "--set", "x").out


def test_features(command):
    assert len(command("features", "--json").json["features"]) == 44
    assert "log attack time" in command("features").out


def test_skipped_files_and_strict(command, tmp_path):
    notes = write_classes(tmp_path / "notes")
    (notes / "dark/bad.wav").write_text("words")
    (notes / "stray.wav").write_bytes((notes / "dark/0.wav").read_bytes())
    done = command("evaluate", notes, "--json")
    assert [each["path"] for each in done.json["skipped"]] == ["stray.wav", "dark/bad.wav"]
    assert "2 files skipped" in done.err
    assert "Labels were read from folders as label" in done.err
    assert command("extract", notes, "-o", tmp_path / "t.csv", "--strict").status == 2
    assert not (tmp_path / "t.csv").exists()


def test_labels_stay_text_in_the_terminal(command, tmp_path):
    ifs.write_table(blobs(["[red]a[/]", "\x1b[2Jb", ":smile:"]), tmp_path / "t.csv")
    out = command("evaluate", tmp_path / "t.csv").out
    assert all(label in out for label in ["[red]a[/]", "\\x1b[2Jb", ":smile:"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("rank {}.gone", "does not exist"),
        ("rank {} --method nope", "not one of"),
        ("rank {} --target nope", "no column is called 'nope'"),
        ("select {} --method ig -k 0", "-k must be"),
        ("select {} --method ig --beta 1", "applies only to"),
        ("select {} --method ig -o {}", "is an input"),
        ("extract {} -o out.xlsx", "end its name in"),
        ("evaluate {} -k 3", "need --select"),
        ("evaluate {} --test {} --split x", "only one of"),
        ("evaluate {} --folds 1", "--folds"),
        ("evaluate {} --jobs 0", "jobs must be"),
        ("compare {} --set a=nope", "no column is called 'nope'"),
        ("run {} -o {}", "cannot write a report"),
        ("scan {} -o list.csv", "not a folder"),
    ],
)
def test_a_mistake_gets_a_message_and_status_2(arguments, message, command, table):
    before = table.read_bytes()
    done = command(*(word.format(table) for word in arguments.split()))
    assert (done.status, done.out) == (2, "")
    assert message in done.err
    assert table.read_bytes() == before


def test_the_short_flag_for_jobs_and_the_help_for_the_cache(command, demo_files):
    assert command("predict", demo_files[0], "-j", 1).status == 0
    assert "--cache / --no-cache" in command("predict", "--help").out


@pytest.mark.parametrize("function", COMMANDS, ids=lambda function: function.__name__)
def test_each_option_is_a_parameter_of_the_commands_function(function):
    name = {"run": "run_study", "demo": "run_study"}.get(function.__name__, function.__name__)
    if name != "features":
        options = inspect.signature(function).parameters.keys() - {"as_json", "frames", "paths"}
        assert options <= inspect.signature(getattr(ifs, name)).parameters.keys()


def test_the_rarer_options_stand_in_panels(command):
    usual, _, rarer = command("evaluate", "--help").out.partition("\nSelection:\n")
    assert all(flag in usual for flag in ("--classifier", "--target", "--group", "--output"))
    for flag in ("--beta", "--ignore", "--layout", "--scheduler"):
        assert flag in rarer
        assert flag not in usual
