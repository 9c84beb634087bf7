import contextlib
import json
import os
import shutil
import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest


@pytest.fixture(scope="session")
def shared():
    """The folder of reference data named by INSTRUMENTFS_SHARED; skips the test without it."""
    place = os.environ.get("INSTRUMENTFS_SHARED")
    if not place:
        pytest.skip("INSTRUMENTFS_SHARED is not set")
    return Path(place)


@pytest.fixture(scope="session")
def require():
    """Skip the test if an oracle is missing; under INSTRUMENTFS_REQUIRE_ORACLES, fail it."""

    def check(is_present, name):
        if not is_present:
            stop = pytest.fail if os.environ.get("INSTRUMENTFS_REQUIRE_ORACLES") else pytest.skip
            stop(f"{name} is missing")

    return check


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(autouse=True, scope="session")
def _private_cache(tmp_path_factory):
    """Keep tests, and the processes that they start, away from the user's cache and state."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("INSTRUMENTFS_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("INSTRUMENTFS_STATE", str(tmp_path_factory.mktemp("state")))
        yield


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    """An empty cache folder for this test alone."""
    monkeypatch.setenv("INSTRUMENTFS_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


class Finished(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def command(capfd):
    """Run the command line in this process."""
    from instrumentfs.cli import main

    def run(*arguments):
        capfd.readouterr()
        with pytest.raises(SystemExit) as ending:
            main([str(each) for each in arguments])
        return Finished(ending.value.code or 0, *capfd.readouterr())

    return run


@pytest.fixture(scope="session")
def demo_table(_private_cache):
    """The features of the bundled notes. Do not change it."""
    import instrumentfs as ifs

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ifs.DataWarning)
        return ifs.extract(ifs.demo_notes(), jobs=1, verbose=False)


@pytest.fixture(scope="module")
def browser(require):
    chromium = shutil.which("chromium")
    require(chromium, "chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="session")
def demo_files():
    import instrumentfs as ifs

    return sorted(ifs.demo_notes().rglob("*.ogg"))


@pytest.fixture(scope="session")
def has_links(tmp_path_factory):
    """Whether symbolic links can be made. Windows allows them only to some users."""
    link = tmp_path_factory.mktemp("link") / "link"
    with contextlib.suppress(OSError):
        link.symlink_to(__file__)
    return link.is_symlink()


@pytest.fixture
def needs_links(has_links):
    if not has_links:
        pytest.skip("symbolic links are not allowed here")
