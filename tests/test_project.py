"""The docs say what the code does, and imports point one way."""

import ast
import doctest
import functools
import http.server
import inspect
import re
import runpy
import threading
from importlib.util import resolve_name
from pathlib import Path

import numpy as np
import pytest

import instrumentfs as ifs
from instrumentfs import selection
from instrumentfs.cli.app import COMMANDS
from instrumentfs.data.public.descriptions import known_data_sets
from instrumentfs.evaluation.models.registry import CLASSIFIERS
from instrumentfs.selection import measures
from instrumentfs.selection.registry import METHODS

ROOT = Path(__file__).parents[1]
PACKAGE = Path(ifs.__file__).parent
PUBLIC = {name: getattr(x, name) for x in (ifs, selection, measures) for name in x.__all__}
WALK_THROUGHS = runpy.run_path(str(ROOT / "scripts/manual/walk_throughs.py"))


def page(name):
    return (ROOT / name).read_text("utf-8")


def test_imports_follow_the_architecture_page():
    rows = re.findall(r"^\| (`.*?`) \|", page("docs/architecture.md").split("## ")[0], re.M)
    level = {name: n for n, row in enumerate(rows) for name in re.findall(r"`(\w+)`", row)}
    for file in PACKAGE.rglob("*.py"):
        parts = file.relative_to(PACKAGE).with_suffix("").parts
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and parts[0] in level:
                relative = "." * node.level + (node.module or "")
                target = resolve_name(relative, ".".join(["instrumentfs", *parts[:-1]])).split(".")
                if target[0] == "instrumentfs" and len(target) > 1:
                    assert level[target[1]] <= level[parts[0]], (file, target)
                    assert parts[0] != "selection" or level[target[1]] in (0, level["selection"])


def test_the_docs_name_everything_in_the_registries():
    commands = page("docs/commands.md")
    assert all(f"| `{command.__name__} " in commands for command in COMMANDS)
    for name, entry in CLASSIFIERS.items():
        (row,) = re.findall(rf"^\| `{name}` \| .*", commands, re.M)
        assert not entry.max_rows or f"| {entry.max_rows:,} |" in row
    assert all(f"`{name}`" in page("docs/selection.md") for name in METHODS)
    assert all(f"`{each.name}`" in page("docs/input.md") for each in known_data_sets())
    assert all(name in page("docs/python.md") for name in ifs.__all__)


@pytest.mark.parametrize(
    "file", [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))], ids=lambda f: f.name
)
def test_links_lead_somewhere(file):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page(file)):
        path = file.parent / target if target else file
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", page(path), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


@pytest.mark.slow
def test_the_python_page_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for example in re.findall(r"```python\n(.*?)```", page("docs/python.md"), re.S):
        exec(example, {})
    assert "Findings" in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.slow
@pytest.mark.parametrize("file", WALK_THROUGHS["PAGES"], ids=lambda file: file.stem)
def test_a_walk_through_shows_what_its_examples_print(file):
    """Every word must be the same, and every figure but for rounding in its last digit."""
    texts = [page(file), WALK_THROUGHS["with_fresh_output"](page(file))]
    outputs = [re.findall(r"```(?:text|console)\n(.*?)```", text, re.S) for text in texts]
    for shown, fresh in zip(*outputs, strict=True):
        assert are_alike(shown, fresh), f"run make refresh-docs; the output is now:\n{fresh}"


def are_alike(shown, fresh):
    """Whole numbers must be equal, unless they are rounded percentages."""
    texts = (re.sub("─+", "─", text) for text in (shown, fresh))
    one, other = (re.findall(r"\d+\.\d+|\d+(?=%)|\w+|\S", text) for text in texts)

    def is_rounded_alike(old, new, following):
        is_rounded = ("." in old or following == "%") and all(x[0].isdigit() for x in (old, new))
        last_digit = 10.0 ** -len(old.partition(".")[2])
        return is_rounded and abs(float(old) - float(new)) < 1.5 * last_digit

    triples = zip(one, other, [*one[1:], ""], strict=False)
    return len(one) == len(other) and all(x[0] == x[1] or is_rounded_alike(*x) for x in triples)


@pytest.fixture
def example_folder(tmp_path, monkeypatch):
    """An empty working folder, but for `my-notes.toml`, whose one file a local server holds."""
    monkeypatch.chdir(tmp_path)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=ifs.demo_notes())
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/brass/tuba/F1.ogg"
        (tmp_path / "my-notes.toml").write_text(
            f'title = "Mine"\nlicense = "CC0"\n[[downloads]]\npath = "tuba/F1.ogg"\nurl = "{url}"'
        )
        yield
        server.shutdown()


@pytest.mark.filterwarnings("ignore::instrumentfs.DataWarning")
@pytest.mark.parametrize("name", [name for name, x in PUBLIC.items() if ">>>" in x.__doc__])
def test_a_docstrings_example_runs(name, example_folder):
    example = doctest.DocTestParser().get_doctest(
        inspect.getdoc(PUBLIC[name]), PUBLIC | {"np": np}, name, None, None
    )
    assert not doctest.DocTestRunner().run(example).failed


def test_public_functions_have_examples():
    assert [
        name for name, x in PUBLIC.items() if inspect.isfunction(x) and ">>>" not in x.__doc__
    ] == []


@pytest.mark.parametrize("name", [name for name, x in PUBLIC.items() if inspect.isfunction(x)])
def test_a_public_function_spells_out_its_parameters(name):
    """So that an editor can list them, and a misspelt one is refused."""
    function = PUBLIC[name]
    assert not hasattr(function, "__wrapped__")
    assert inspect.getfullargspec(function).varkw is None


def test_the_citation_is_of_this_version():
    assert f"\nversion: {ifs.__version__}\n" in page("CITATION.cff")


def test_the_manual_holds_no_path_of_the_machine_that_made_it():
    for file in [*ROOT.glob("docs/*.md"), *ROOT.glob("notebooks/*.ipynb")]:
        assert not re.search(r"(?<![\w+/])/(tmp|home|root|Users|work)/", page(file)), file
