"""What the build scripts' command lines share."""

import argparse
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from threadpoolctl import threadpool_limits

from instrumentfs.errors import InputError

from .manifest import Places


def build_parser(description: str | None, output: Path) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--recordings", type=Path, nargs="+", required=True, help="of the manifest's tables")
    add("--root", type=Path, default=Path("/"), help="where Debian's packages are installed")
    add("--downloads", type=Path, help="keep npm's archives here")
    add("--seed", type=int, default=0)
    add("-o", "--output", type=Path, default=output)
    return parser


@contextmanager
def building(options: argparse.Namespace) -> Iterator[Places]:
    """The places to read from. Each process has one thread, and bad input ends in a message."""
    try:
        with threadpool_limits(1), tempfile.TemporaryDirectory() as scratch:
            yield Places(options.recordings, options.root, options.downloads or Path(scratch))
    except InputError as error:
        sys.exit(f"error: {error}")
