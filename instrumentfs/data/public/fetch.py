"""Fetch a data set, leave a manifest that every command takes, and verify a copy."""

import json
import re
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pandas as pd
import pooch

from ...errors import InputError
from ...util.cells import as_text
from ...util.output import set_aside
from ...util.progress import progress
from ...util.wording import abridged, count
from ..dataset import Dataset, new_listing
from ..folders import labels_by_known_naming, scan_folders
from ..labels import apply_taxonomy
from ..manifests import write_manifest
from ..paths import find_audio
from ..tables import read_table, save_table
from .archives import ARCHIVE_SUFFIXES, inside, unpack
from .descriptions import DataSet, origin_rows
from .transfer import Download, download, matches

MANIFEST = "manifest.csv"

_ADDRESS_LIST = "addresses.json"
_CHECKSUMS = "checksums.csv"
_FEW_FILES = 5


def fetch(
    data_set: DataSet, folder: Path, mirror: str | None = None, verbose: bool = False
) -> Dataset:
    """Download and unpack what is not in `folder` yet. A manifest that is there is left alone."""
    downloads = list_downloads(data_set, folder, mirror)
    for name in _damaged_since_fetched(
        folder, [each.path for each in downloads if not each.checksum]
    ):
        set_aside(folder / name)
    are_few = len(downloads) <= _FEW_FILES
    names: list[str] = []
    failures = []
    with progress("Downloading", len(downloads), show=verbose and not are_few) as advance:
        for item in downloads:
            try:
                file = download(item, folder, mirror, show=verbose and are_few)
            except InputError as error:
                failures.append({"path": item.path, "reason": str(error)})
                if are_few or (len(failures) == _FEW_FILES and not names):
                    raise
            else:
                is_archive = item.path.endswith(ARCHIVE_SUFFIXES)
                names += unpack(file, folder, verbose) if is_archive else [item.path]
            advance(1)
    _write_checksums(folder, names, [each["path"] for each in failures])
    if failures:
        reasons = abridged((each["reason"] for each in failures), 3)
        raise InputError(
            f"{count(len(failures), 'file')} could not be fetched ({reasons}). "
            f"Fetch again to continue, or give the folder {folder} to any command as it is"
        )
    listing = _listing(data_set, folder)
    if not (folder / MANIFEST).exists():
        write_manifest(listing, folder / MANIFEST)
    return listing


def verify(data_set: DataSet, folder: Path, verbose: bool = False) -> dict[str, Any]:
    """The `missing` and `damaged` files, how many were `checked`, and how many are `audio_files`.

    A copy that `fetch` did not make has no checksums: its files are recognised by name and counted.
    """
    if not folder.is_dir():
        raise InputError(
            f"{folder} is not a folder; fetch the data set, or name its folder with -o"
        )
    # An archive may be deleted once it is unpacked.
    present = [each for each in data_set.downloads if (folder / each["path"]).exists()]
    expected = {each["path"]: each.get("checksum") for each in present}
    if recorded := _read_checksums(folder):
        expected = recorded | {name: checksum for name, checksum in expected.items() if checksum}
    elif data_set.origins:
        rows = origin_rows(data_set)
        expected |= dict(zip(rows["path"], "sha256:" + rows["origin_sha256"], strict=True))
    missing, damaged = [], []
    with progress("Verifying", len(expected), show=verbose) as advance:
        for name, checksum in expected.items():
            if not inside(folder, name).is_file():
                missing.append(name)
            elif not matches(folder / name, checksum):
                damaged.append(name)
            advance(1)
    audio = find_audio(folder)[0]
    naming = labels_by_known_naming(audio) if audio else None
    return {
        "missing": missing,
        "damaged": damaged,
        "checked": len(expected),
        "audio_files": len(audio),
        "expected_audio_files": data_set.audio_files,
        "named_as": naming and naming[1],
    }


def list_downloads(data_set: DataSet, folder: Path, mirror: str | None) -> list[Download]:
    downloads = [Download(**each) for each in data_set.downloads]
    if listed := data_set.address_list:
        file = download(Download(_ADDRESS_LIST, listed["url"]), folder, mirror, show=False)
        try:
            addresses = json.loads(file.read_bytes())[listed["key"]]
        except (ValueError, LookupError, TypeError) as error:
            file.unlink()
            raise InputError(f"{listed['url']} is not the list of addresses expected") from error
        paths = sorted({m[1] for each in addresses if (m := re.search(listed["wanted"], each))})
        downloads += [Download(path, listed["base"] + quote(path)) for path in paths]
    if data_set.origins:
        for row in origin_rows(data_set).itertuples():
            if row.origin_repo.startswith("npm:"):
                url = f"{row.origin_repo}@{row.origin_commit}#{row.origin_path}"
            else:
                url = data_set.origins["base"] + quote(
                    f"{row.origin_repo}/{row.origin_commit}/{row.origin_path}"
                )
            downloads.append(Download(row.path, url, f"sha256:{row.origin_sha256}"))
    return downloads


def _listing(data_set: DataSet, folder: Path) -> Dataset:
    if data_set.origins:
        labels = ["source", "instrument", "instruments", "category", "license"]
        rows = apply_taxonomy(origin_rows(data_set).filter(["path", *labels]))
        return new_listing(folder, rows, "Labels were read from the table of origins.")
    listing = scan_folders([folder])
    if not (metadata := data_set.metadata):
        return listing
    table = read_table(folder / metadata["path"])
    keys = table[metadata["key_column"]].str.extract(metadata["key"])[0]
    wanted = listing.rows["path"].str.extract(metadata["key"])[0]
    added = {
        name: as_text(wanted.map(pd.Series(dict(zip(keys, table[column], strict=True)))))
        for column, name in metadata["columns"].items()
    }
    return replace(listing, rows=listing.rows.assign(**added))


def _write_checksums(folder: Path, names: list[str], missing: list[str]) -> None:
    """Record each file's checksum as fetched, so that later damage can be found."""
    checksums = [f"sha256:{pooch.file_hash(str(folder / name))}" for name in names]
    table = pd.DataFrame({"file": names + missing, "checksum": checksums + [None] * len(missing)})
    save_table(table, folder / _CHECKSUMS, "checksums")


def _damaged_since_fetched(folder: Path, names: list[str]) -> list[str]:
    """Those of the files that are there, but are no longer as they were fetched."""
    recorded = _read_checksums(folder)
    present = [name for name in names if name in recorded and (folder / name).is_file()]
    return [name for name in present if not matches(folder / name, recorded[name])]


def _read_checksums(folder: Path) -> dict[str, str | None]:
    if not (folder / _CHECKSUMS).exists():
        return {}
    table = read_table(folder / _CHECKSUMS)
    return {
        name: as_found or None
        for name, as_found in zip(table["file"], as_text(table["checksum"]), strict=True)
    }
