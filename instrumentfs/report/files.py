"""Results as files: HTML, CSV, LaTeX and pictures."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from ..util.output import Content
from ..util.wording import printable
from .items import Clip, Page, Plot, Section, Table
from .latex import to_latex

PICTURES = ("svg", "png", "pdf")


def exhibit_files(sections: list[Section], prefix: str) -> dict[str, Content]:
    """Each table's and figure's files, by their places in a folder. `prefix` is for `to_latex`."""
    return {name: item_content(item, Path(name), prefix) for name, item in _file_names(sections)}


def _file_names(sections: list[Section]) -> Iterator[tuple[str, Table | Plot]]:
    for item in (item for section in sections for item in section.exhibits):
        is_table = isinstance(item, Table)
        folder, kinds = ("tables", ("csv", "tex")) if is_table else ("figures", PICTURES)
        yield from ((f"{folder}/{item.name}.{kind}", item) for kind in kinds)


def item_content(item: Table | Plot, path: Path, prefix: str = "") -> Content:
    """In the format that the suffix names."""
    if isinstance(item, Plot):
        return item.image(path.suffix[1:])
    if path.suffix == ".tex":
        return to_latex(replace(item, name=path.stem), prefix)  # which is its label
    from ..data.tables import table_content

    return table_content(item.to_export(), path)


def whole_page(page: Page, clips: Sequence[str | None], has_files: bool) -> str:
    """`clips` are for the points of its maps. With `has_files`, it links to those beside it."""
    items = [item for section in page.sections for item in section.items]
    has_sound = any(clips) or any(isinstance(item, Clip) and item.mp3 for item in items)
    flags = {"is_page": True, "has_files": has_files, "has_sound": has_sound}
    return render_page("page.html", **page._asdict(), clips=clips, **flags)


def fragment(sections: list[Section], lead: list[str]) -> str:
    """For a notebook."""
    nothing = {"meanings": {}, "is_page": False, "has_files": False}
    return render_page("fragment.html", sections=sections, findings=lead, **nothing)


def render_page(template: str, **values: Any) -> str:
    return _templates().get_template(template).render(**values)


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
