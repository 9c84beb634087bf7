"""A command loads only what it uses: each of these libraries takes longer than its work."""

import subprocess
import sys

import pytest
from sklearn.datasets import load_wine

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


@pytest.mark.parametrize(
    ("arguments", "unused"),
    [(["rank"], {"sklearn", "scipy", "numba"}), (["select", "--method=sfs", "-k3"], {"sklearn"})],
)
def test_commands_on_a_table(tmp_path, arguments, unused):
    load_wine(as_frame=True).frame.to_csv(table := tmp_path / "wine.csv", index=False)
    modules = loaded(*arguments, table)
    assert "pandas" in modules
    assert not modules & unused


def test_naming_a_note(demo_files):
    modules = loaded("predict", demo_files[0], "--no-cache")
    assert "soundfile" in modules
    assert not modules & {"sklearn", "numba", "pandas", "librosa"}
