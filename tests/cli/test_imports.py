"""The quickest commands do without the libraries that take longer to import than they to run."""

import subprocess
import sys

PROGRAM = """
import sys
from instrumentfs.cli import main
try:
    main()
finally:
    print(*{name.partition(".")[0] for name in sys.modules})
"""


def loaded(*arguments):
    command = [sys.executable, "-c", PROGRAM, *map(str, arguments)]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return set(printed.splitlines()[-1].split())


def test_help():
    assert not loaded("--help") & {"sklearn", "numba", "pandas", "numpy"}


def test_naming_a_note(demo_files):
    modules = loaded("predict", demo_files[0], "--no-cache")
    assert "soundfile" in modules
    assert not modules & {"sklearn", "numba", "pandas", "librosa"}
