"""Make again what the manual shows of the program: walk-throughs, notebooks and pictures.

python scripts/manual/refresh.py [walk-throughs] [notebooks] [pictures]
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from walk_throughs import DOCS, PAGES, with_fresh_output

_WINDOW = {"width": 1100, "height": 640}


def refresh_walk_throughs() -> None:
    for page in PAGES:
        page.write_text(with_fresh_output(page.read_text("utf-8")), "utf-8")


def refresh_notebooks(fetched: Path | None) -> None:
    """Keep the results. Progress and warnings hold this machine's paths, so they go.

    The cells that are tagged `skip-execution` need torch, and run only on `fetched` notes.
    """
    import nbformat
    from nbclient import NotebookClient

    for path in sorted(DOCS.parent.glob("notebooks/*.ipynb")):
        notebook = nbformat.read(path, as_version=4)
        with tempfile.TemporaryDirectory() as folder:
            options = {"resources": {"metadata": {"path": folder}}, "record_timing": False}
            if fetched:
                shutil.copytree(fetched, Path(folder, "data/model-notes"))
                options["skip_cells_with_tag"] = "none"
            NotebookClient(notebook, timeout=None, **options).execute()
        for cell in notebook.cells:
            if cell.cell_type == "code":
                cell.outputs = [each for each in cell.outputs if each.get("name") != "stderr"]
        notebook.metadata.language_info = {"name": "python"}
        nbformat.write(notebook, path)


def refresh_pictures() -> None:
    """The first screen of the demo's report, that of its browse page, and its trio."""
    from PIL import Image
    from playwright.sync_api import sync_playwright

    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        demo = [sys.executable, "-m", "instrumentfs", "demo", "-o", "demo"]
        subprocess.run(demo, cwd=folder, check=True, capture_output=True)
        Image.open(Path(folder, "demo/trio.png")).reduce(2).save(DOCS / "figures/trio.png")
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for name, file in {"report": "report.html", "browse": "browse/index.html"}.items():
            page, picture = browser.new_page(viewport=_WINDOW), DOCS / f"figures/{name}.png"
            page.goto(Path(folder, "demo", file).as_uri())
            if name == "browse":
                page.keyboard.press("ArrowDown")  # so that a sound is shown
                # Its whole path would show where this copy of the package lies.
                page.evaluate("byId('path').textContent = library.paths[state.current]")
                page.wait_for_timeout(500)
            page.screenshot(path=picture)
            Image.open(picture).convert("RGB").quantize(256).save(picture, optimize=True)


def main() -> None:
    steps = {
        "walk-throughs": refresh_walk_throughs,
        "notebooks": lambda: refresh_notebooks(options.fetched),
        "pictures": refresh_pictures,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="the default is all of them")
    parser.add_argument("--fetched", type=Path, help="the folder of the data set model-notes")
    options = parser.parse_args()
    parts = options.parts or list(steps)
    if unknown := set(parts) - set(steps):
        parser.error(f"{min(unknown)} is not one of {', '.join(steps)}")
    with tempfile.TemporaryDirectory() as cache:
        os.environ["INSTRUMENTFS_CACHE"] = cache
        for part in parts:
            steps[part]()
            print(f"Refreshed the {part}.")


if __name__ == "__main__":
    main()
