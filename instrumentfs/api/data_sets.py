"""The public data sets."""

import logging
from pathlib import Path
from typing import Any

import pandas as pd

from ..data.loading import report_labels
from ..data.public import fetch
from ..data.public.descriptions import find_data_set, known_data_sets
from ..util.output import PathLike, check_output

_log = logging.getLogger(__name__)


def list_data_sets() -> pd.DataFrame:
    """The `name`, `summary`, `size`, `license`, `title` and `citation` of each public data set.

    Examples
    --------
    >>> "tinysol" in list_data_sets()["name"].tolist()
    True
    """
    fields = ["name", "summary", "size", "license", "title", "citation"]
    return pd.DataFrame([{key: getattr(each, key) for key in fields} for each in known_data_sets()])


def fetch_data_set(
    name: str, folder: PathLike | None = None, *, mirror: str | None = None, verbose: bool = True
) -> pd.DataFrame:
    """Download a data set, check and unpack it, and write its manifest.

    Parameters
    ----------
    name : str
        From `list_data_sets`, or a .toml file that describes one.
    folder : path, optional
        The default is ``data/NAME``.
    mirror : str, optional
        Take the same files from this address.
    verbose : bool
        Show progress on standard error.

    Returns
    -------
    DataFrame
        The files and their labels, which every function takes as `data`.

    Examples
    --------
    A public set goes by its name, as in ``fetch_data_set("tinysol")``. This one is described in a
    file of your own:

    >>> files = fetch_data_set("my-notes.toml", "data/mine", verbose=False)
    >>> "path" in files
    True
    """
    data_set = find_data_set(str(name))
    folder = Path(folder or Path("data", data_set.name)).expanduser()
    check_output(folder / fetch.MANIFEST)
    _log.info("%s. Licence: %s. Cite: %s", data_set.title, data_set.license, data_set.citation)
    listing = fetch.fetch(data_set, folder, mirror, verbose)
    table = report_labels(listing).to_frame()
    table.attrs |= {"manifest": str(folder / fetch.MANIFEST), "advice": data_set.advice}
    return table


def verify_data_set(
    name: str, folder: PathLike | None = None, *, verbose: bool = True
) -> dict[str, Any]:
    """Check a copy of a data set.

    Parameters
    ----------
    name, folder, verbose
        As in `fetch_data_set`.

    Returns
    -------
    dict
        The `missing` and `damaged` files, and a `fault` in words, which is None for a good copy.

    Examples
    --------
    >>> verify_data_set("tinysol", demo_notes(), verbose=False)["fault"] is None
    False
    """
    data_set = find_data_set(str(name))
    folder = Path(folder or Path("data", data_set.name)).expanduser()
    found = fetch.verify(data_set, folder, verbose)
    audio, expected, fault = found["audio_files"], found["expected_audio_files"], None
    is_recognised = data_set.naming and data_set.naming in (found["named_as"] or "")
    if found["missing"] or found["damaged"]:
        fault = f"{len(found['missing'])} missing and {len(found['damaged'])} damaged; fetch again"
    elif not audio or not (found["checked"] or is_recognised):
        fault = f"{folder} does not hold {data_set.title}"
    elif expected and audio < expected:
        fault = f"the copy is incomplete: the data set has {expected:,} audio files"
    return found | {"fault": fault}
