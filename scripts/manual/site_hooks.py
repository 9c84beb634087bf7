"""MkDocs hooks: make the first page and the API reference, and check links that leave `docs/`."""

import inspect
import logging
import re
from importlib import import_module
from pathlib import Path
from typing import Any

import griffe
from mkdocs.structure.files import File

_MODULES = ("instrumentfs", "instrumentfs.selection", "instrumentfs.selection.measures")
_RESULTS = "instrumentfs.report.results.Result"

_log = logging.getLogger("mkdocs.hooks")


class OneEntryEach(griffe.Extension):
    """Split a docstring's `folds, seed` entry, or both would show the first one's default."""

    def on_instance(self, *, obj: griffe.Object, **others: Any) -> None:
        def split(entry: re.Match[str]) -> str:
            return "".join(f"{name}\n{entry[2] or ''}" for name in entry[1].split(", "))

        if obj.docstring and obj.is_function:
            pattern = r"(?m)^(\*?\w+(?:, \w+)+)(?: : .*)?\n((?:    .*\n)+)?"
            text = f"{obj.docstring.value}\n".replace("::\n", ":\n")  # Markdown needs one colon
            obj.docstring.value = re.sub(pattern, split, text)


def on_files(files: Any, config: Any) -> Any:
    """The README is the site's first page, with its links seen from `docs/`."""
    readme = Path(config.docs_dir).with_name("README.md").read_text("utf-8")
    first = re.sub(r"\]\((docs/)?", lambda link: "](" if link[1] else "](../", readme)
    files.append(File.generated(config, "index.md", content=first))
    files.append(File.generated(config, "api.md", content=reference()))
    return files


def on_page_markdown(markdown: str, page: Any, config: Any, **others: Any) -> str:
    def as_text(link: re.Match[str]) -> str:
        """The site holds only the manual, so a link into the repository becomes its words."""
        if not (Path(config.docs_dir) / link[2]).exists():
            _log.warning("%s links to %s, which does not exist", page.file.src_uri, link[2])
        return link[1]

    return re.sub(r"\[([^\]]+)\]\((\.\./[^)#]*)[^)]*\)", as_text, markdown)


def reference() -> str:
    """A directive for each public name."""
    parts = [
        "# API reference",
        "The examples assume `import numpy as np`, and `import *` from each of these modules.",
    ]
    for module in map(import_module, _MODULES):
        things = [getattr(module, name) for name in module.__all__]
        things.sort(key=lambda thing: (inspect.isclass(thing), thing.__name__))
        parts += [f"## `{module.__name__}`", *(f"::: {x.__module__}.{x.__name__}" for x in things)]
    parts += ["## Results", f"::: {_RESULTS}"]
    return "\n\n".join(parts)
