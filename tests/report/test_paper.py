"""What a study leaves for a paper: provenance, methods, references, figures and LaTeX."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression

import instrumentfs as ifs
from instrumentfs.evaluation.models.registry import CLASSIFIERS
from instrumentfs.report import methods
from instrumentfs.report.items import Table
from instrumentfs.report.latex import escape, to_latex
from instrumentfs.selection.registry import METHODS
from signals import blobs, write_classes

QUICK = {"folds": 2, "jobs": 1, "verbose": False}
HOSTILE = ["<b>*a*</b>", "$x_^$ 50% #1", r"\input{x}`", "[@cover1967](x)", "木 β Flûte ð"]


def cited(text):
    return set(re.findall(r"(?<!\\)@(\w+\d{4}|instrumentfs)", text))


def methods_of(study, folder):
    study.save(folder)
    return (folder / "methods.md").read_text("utf-8")


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    """The folder of a study whose classes, sources, target and features have awkward names."""
    folder = tmp_path_factory.mktemp("paper")
    table = blobs(HOSTILE, each=8).rename(columns={"x": "a_b&c", "label": "the {kind}"})
    table = table.assign(source=["_s_", "~t~"] * 20)
    ifs.run_study(table, target="the {kind}", group="source", output=folder, **QUICK)
    return folder


@pytest.mark.slow
@pytest.mark.parametrize("packages", ["booktabs", "booktabs,graphicx"])
def test_tables_figures_and_references_compile(packages, hostile, require, tmp_path):
    require(shutil.which("pdflatex"), "pdflatex")
    folder = shutil.copytree(hostile, tmp_path / "paper")
    long = Table("long", "R² of é, 木", ["a", "b"], [[n, "many words " * 9] for n in range(40)])
    (folder / "tables/long.tex").write_text(to_latex(long), "utf-8")
    shutil.copy(Path(methods.__file__).with_name("references.bib"), folder / "all.bib")
    body = [
        rf"\ref{{tab:{file.stem}}}\input{{tables/{file.stem}}}\clearpage"
        for file in folder.glob("tables/*.tex")
    ]
    if "graphicx" in packages:
        figures = folder.glob("figures/*.pdf")
        body += [rf"\noindent\includegraphics[width=9cm]{{figures/{f.name}}}\par" for f in figures]
    (folder / "main.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{{packages}}}\begin{{document}}\listoftables "
        + "\n".join(body)
        + r"\nocite{*}\bibliographystyle{plain}\bibliography{all}\end{document}"
    )

    def run(*words):
        done = subprocess.run(words, cwd=folder, capture_output=True, text=True, errors="replace")
        assert done.returncode == 0, done.stdout[-1500:]
        return done.stdout

    latex = ("pdflatex", "-halt-on-error", "-interaction=nonstopmode", "main")
    run(*latex)
    assert "Warning" not in run("bibtex", "main")
    log = run(*latex)
    assert not re.search("undefined|multiply|Float too large", log)
    if "graphicx" in packages:
        assert all(float(pt) < 30 for pt in re.findall(r"([\d.]+)pt too wide", log))


def test_latex_escapes():
    assert escape(r"[a]\b{c}~#--é") == r"{[}a]\textbackslash{}b\{c\}\textasciitilde{}\#-{}-é"


def test_pdf_figures_hold_no_pixels(hostile):
    files = {file.stem: file.read_bytes() for file in hostile.glob("figures/*.pdf")}
    assert set(files) == {file.stem for file in hostile.glob("figures/*.png")} > {"confusion"}
    assert not any(re.search(rb"/Subtype /(Image|Type3)", each) for each in files.values())


def test_a_users_text_stays_text_in_the_methods(hostile):
    text = (hostile / "methods.md").read_text("utf-8")
    tokens = [x for block in MarkdownIt().parse(text) for x in block.children or ()]
    assert {token.type for token in tokens} == {"text", "code_inline"}
    shown = "".join(token.content for token in tokens)
    assert all(name in shown for name in [*HOSTILE, "a_b&c", "_s_", "the {kind}"])
    assert not re.search("note|pitch|Deng|deng|kHz", text)
    bib = (hostile / "references.bib").read_text("utf-8")
    assert set(re.findall(r"@\w+\{(\w+),", bib)) == cited(text)


def test_the_methods_follow_the_settings(tmp_path):
    options = {"classifier": "knn:p=1", "tune": True, "discretize": "uniform", "seed": 7}
    study = ifs.run_study(blobs(), select="jmi", k=3, **options, **QUICK)
    text = methods_of(study, tmp_path / "report")
    for words in ["60 rows", "2 stratified", "seed 7", "3 features", "`p=1`", "1, 3, 5, 9 and 15"]:
        assert words in text
    assert text.count("equal-width") == 2
    assert "yang1999" in cited(text)
    assert not cited(text) & {"whitney1971", "fayyad1993", "breiman2001"}
    picks = ifs.select(blobs(), "jmi", 3, discretize="uniform")
    assert study["selected"] == picks.to_dict("records")


def test_the_methods_name_a_users_own_parts(tmp_path):
    def crest(y, sr):
        return {"crest": abs(y).max() / y.std(), "spread": y.std()}

    write_classes(tmp_path)
    parts = {
        "classifier": LogisticRegression(tol=0.01),
        "select": SelectKBest(k=1),
        "features": crest,
    }
    study = ifs.run_study(tmp_path, **parts, **QUICK)
    text = methods_of(study, tmp_path / "report")
    for words in [
        "`crest` gave crest, spread",
        "- `LogisticRegression(tol=0.01)`",
        "`SelectKBest(k=1)`",
    ]:
        assert words in text
    assert not cited(text) & {"deng2008", "whitney1971"}
    command = study["provenance"]["command"]
    assert command.startswith(f"instrumentfs.run_study('.../{tmp_path.name}', classifier=Log")
    assert "features=crest" in command
    assert str(tmp_path.parent) not in text + str(study.to_dict())


def test_every_citation_has_an_entry():
    assert set(methods.FOR_METHODS) <= set(METHODS)
    assert set(methods.FOR_CLASSIFIERS) <= set(CLASSIFIERS)
    tables = [table for name, table in vars(methods).items() if name.startswith("FOR_")]
    keys = {key for table in tables for keys in table.values() for key in keys.split()}
    assert methods.bibliography(keys, "1.0").count("@") == len(keys)


@pytest.mark.slow
def test_provenance_holds_the_typed_command_and_follows_the_data(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_classes(tmp_path / "my notes")
    typed = ["run", "my notes", "--folds", "2", "--select", "mim", "--jobs", "1", "--json"]
    origin = command(*typed).json["provenance"]
    assert shlex.split(origin["command"]) == ["instrumentfs", *typed]
    assert origin["versions"]["instrumentfs"] == ifs.__version__

    def checksum(table):
        return ifs.run_study(table, select="mim", **QUICK)["provenance"]["data_sha256"]

    table = ifs.read_table("instrumentfs-report/features.csv")
    assert checksum(table) == origin["data_sha256"]
    table.loc[table.index[3], "LAT"] += 0.001
    assert checksum(table) != origin["data_sha256"]


def test_a_writers_own_files_are_kept(hostile, tmp_path):
    folder = shutil.copytree(hostile, tmp_path / "paper")
    (folder / "references.bib").write_text("@book{mine}")
    ifs.run_study(blobs(noise_columns=0), output=folder, **QUICK)
    assert (folder / "references.old1.bib").read_text() == "@book{mine}"
    assert not (folder / "methods.old1.md").exists()
