"""Run a walk-through's examples, and put what they print into its text.

In a `console` block, each line that starts with `$ ` is run, and the lines below it are its output.
A `python` block's output is the `text` block right after it. The blocks of a page share one empty
folder and one namespace.
"""

import contextlib
import io
import os
import re
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import instrumentfs as ifs

DOCS = Path(__file__).resolve().parents[2] / "docs"
PAGES = [DOCS / name for name in ("thesis.md", "timbre-space.md", "sorting.md", "any-table.md")]

_BLOCK = re.compile(r"```(console|python)\n(.*?)```\n(?:\n```text\n.*?```\n)?", re.S)
_PROGRESS = re.compile(r"(?m)^(?:[\w -]+: \d+/\d+|Took .* from the cache\.)\n")


def with_fresh_output(page: str) -> str:
    namespace = {"__name__": "__main__"}
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):

        def run(block: re.Match[str]) -> str:
            kind, source = block.groups()
            if kind == "console":
                commands = re.findall(r"^\$ (.*)", source, re.M)
                text = "```console\n" + "".join(f"$ {x}\n{_shell(x)}" for x in commands) + "```\n"
            else:
                output = _python(source, namespace)
                text = f"```python\n{source}```\n" + f"\n```text\n{output}```\n" * bool(output)
            return text.replace(str(Path(folder).resolve()) + os.sep, "")

        return _BLOCK.sub(run, page)


def _shell(command: str) -> str:
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        command,
        shell=True,
        env=os.environ | {"PATH": path, "PYTHONUNBUFFERED": "1", "LC_ALL": "C.UTF-8"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )
    if done.returncode:
        raise RuntimeError(f"{command} failed:\n{done.stdout}")
    return _tidy(_PROGRESS.sub("", done.stdout))


def _python(source: str, namespace: dict[str, str]) -> str:
    with contextlib.redirect_stdout(io.StringIO()) as output, warnings.catch_warnings():
        warnings.simplefilter("ignore", ifs.DataWarning)
        exec(source, namespace)
    return _tidy(output.getvalue())


def _tidy(output: str) -> str:
    return "".join(f"{line.rstrip()}\n" for line in output.rstrip().splitlines())
