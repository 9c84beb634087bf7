"""Results as files: HTML, CSV, LaTeX and pictures."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from ..util.output import Content
from ..util.runner import Runner
from ..util.wording import abridged, count, printable
from .findings import comparison_findings, findings
from .items import Clip, Plot, Section, Table
from .latex import to_latex
from .study_sections import study_sections
from .terms import meanings_of
from .upgrade import upgrade

_PICTURES = ("svg", "png", "pdf")


def file_names(sections: list[Section]) -> Iterator[tuple[str, Table | Plot]]:
    """Each file's place in a report's folder, with what it holds."""
    for item in (item for section in sections for item in section.exhibits):
        is_table = isinstance(item, Table)
        folder, kinds = ("tables", ("csv", "tex")) if is_table else ("figures", _PICTURES)
        yield from ((f"{folder}/{item.name}.{kind}", item) for kind in kinds)


def item_content(item: Table | Plot, path: Path) -> Content:
    """In the format that the suffix names."""
    if isinstance(item, Plot):
        return item.image(path.suffix[1:])
    if path.suffix == ".tex":
        return to_latex(replace(item, name=path.stem))  # which is its label
    from ..data.tables import table_content

    return table_content(item.to_export(), path)


def stored_study_sections(stored: dict[str, Any]) -> list[Section]:
    return study_sections(upgrade(stored))


def draw_study(stored: dict[str, Any], sections: list[Section], runner: Runner) -> None:
    """Render a study's plots in parallel. Any that fails here is rendered when it is needed."""
    plots = [plot for section in sections for plot in section.plots]
    if runner.jobs > 1 and not runner.is_remote:
        for number, images in runner.as_completed(_draw, [(stored, n) for n in range(len(plots))]):
            if isinstance(images, dict):
                plots[number].images |= images


def _draw(stored: dict[str, Any], number: int) -> dict[str, bytes]:
    plot = [plot for section in stored_study_sections(stored) for plot in section.plots][number]
    return {kind: plot.image(kind) for kind in _PICTURES}


def study_page(results: dict[str, Any], sections: list[Section], has_files: bool = False) -> str:
    """With `has_files`, the page links to those that `Study.save` writes beside it."""
    data = results["data"]
    sizes = [
        count(data["n"], "note" if data["is_audio"] else "row"),
        count(len(data["classes"]), "class"),
        count(len(data["features"]), "feature"),
    ]
    return render_page(
        "page.html",
        title=f"Which features tell the {data['target']}?",
        subtitle=" · ".join(sizes),
        findings=findings(results),
        sections=sections,
        meanings=meanings_of(results),
        has_files=has_files,
        paper_files=["methods.md", "references.bib", "results.json"],
        has_clips=any(isinstance(x, Clip) and x.mp3 for part in sections for x in part.items),
    )


def comparison_page(result: dict[str, Any], sections: list[Section]) -> str:
    """The first plot stands beside the findings. It links to the files of `Result.save`."""
    (whole,), n_rows = sections, next(iter(result["sets"].values()))["n"]
    contents = [
        f"{name} is {abridged(each['members'], 20)}"
        f"{', selected inside each fold' if 'select' in each else ''}."
        for name, each in result["sets"].items()
        if each["members"] != [name] or "select" in each
    ]
    contents += [
        f"{name} is at revision {x['revision']}." for name, x in result["embeddings"].items()
    ]
    parts = [
        Section("overview", "", items=[*whole.plots[:1]]),
        Section("sets", "The sets", items=[*whole.tables[:1]], bullets=contents),
        Section("tests", "The paired tests", items=[*whole.tables[1:], *whole.plots[1:]]),
    ]
    return render_page(
        "page.html",
        title=f"Which feature set tells the {result['target']} best?",
        subtitle=f"{count(n_rows, 'example')} · {count(len(result['sets']), 'set')}",
        findings=comparison_findings(result),
        sections=[parts[0], *(part for part in parts[1:] if part.items)],
        meanings={},
        has_files=True,
        paper_files=["results.json"],
        has_clips=False,
    )


def render_page(template: str, **values: Any) -> str:
    return _templates().get_template(template).render(**values)


def fragment(sections: list[Section], lead: list[str]) -> str:
    return render_page(
        "fragment.html", sections=sections, findings=lead, meanings={}, has_files=False
    )


@cache
def _templates() -> Any:
    import jinja2

    return jinja2.Environment(
        loader=jinja2.PackageLoader("instrumentfs.report"),
        autoescape=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
