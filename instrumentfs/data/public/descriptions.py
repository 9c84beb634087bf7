"""The TOML files that describe the data sets."""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

import pandas as pd

from ...errors import InputError
from ..packaged import MANIFESTS
from ..tables import read_table


@dataclass(frozen=True)
class DataSet:
    """Its files are named by `downloads`, an `address_list` or a table of `origins`."""

    file: Path
    title: str
    summary: str = ""
    license: str = ""
    citation: str = ""
    size: str = "unknown"
    advice: str = ""
    naming: str = ""  # the key in `known_names.NAMINGS` that recognises its files
    audio_files: int | None = None
    downloads: list[dict[str, str]] = field(default_factory=list)
    address_list: dict[str, str] | None = None
    origins: dict[str, str] | None = None
    metadata: dict[str, Any] | None = None

    @property
    def name(self) -> str:
        return self.file.stem


def known_data_sets() -> list[DataSet]:
    return [_read(file) for file in sorted(MANIFESTS.glob("*.toml"), key=lambda file: file.stem)]


def find_data_set(name: str) -> DataSet:
    """A known data set, or one that the user describes in a `.toml` file."""
    if name.lower().endswith(".toml"):
        return _read(Path(name))
    known = {each.name: each for each in known_data_sets()}
    if name.lower() not in known:
        raise InputError(f"no data set is called {name!r}; choose from {', '.join(known)}")
    return known[name.lower()]


def origin_rows(data_set: DataSet) -> pd.DataFrame:
    """The table of origins, with each `path` ending as its original does."""
    assert data_set.origins is not None
    rows = read_table(data_set.file.parent / data_set.origins["table"])
    pairs = zip(rows["path"], rows["origin_path"], strict=True)
    paths = [
        str(PurePosixPath(path).with_suffix(PurePosixPath(origin).suffix)) for path, origin in pairs
    ]
    return rows.assign(path=paths)


def _read(file: Path) -> DataSet:
    try:
        data_set = DataSet(file, **tomllib.loads(file.read_text(encoding="utf-8-sig")))
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"{file} does not describe a data set: {error}") from error
    if not all(
        {"path", "url"} <= set(each) <= {"path", "url", "checksum"} for each in data_set.downloads
    ):
        raise InputError(f"{file}: each download takes a path, a url and, if known, a checksum")
    return data_set
