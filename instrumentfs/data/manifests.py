"""Manifests: tables of audio files and their labels, which may be a model's predictions."""

import logging
import os
import re
from functools import cache
from pathlib import Path, PureWindowsPath

import numpy as np
import pandas as pd

from ..audio.sound import Samples
from ..errors import InputError
from ..util.cells import as_text, is_missing
from ..util.output import relative_path
from ..util.wording import abridged, count
from .columns import LABEL_COLUMNS, ORIGIN_COLUMNS, finest_label, optional_column
from .dataset import Dataset, new_listing
from .labels import apply_taxonomy
from .paths import (
    ANSWER_COLUMN,
    CATEGORY_ANSWER_COLUMN,
    GUESS_COLUMN,
    MODELS_COLUMNS,
    TYPE_ANSWER_COLUMN,
    as_path_text,
    folded,
    on_disk,
    paths_and_sounds,
)
from .tables import save_table
from .taxonomy import FAMILY_OF, find_instrument, usual_spelling

_STANDARD_COLUMNS = {*ORIGIN_COLUMNS, *LABEL_COLUMNS, *MODELS_COLUMNS}
_PREDICTION_COLUMNS = re.compile(
    r"(?i)(?:family_|category_|key_)?(?:confidence|uncertain)|doubts|runner_up_\d+|p_.*|pitch_hz"
    r"|notes|instrument_confidences|seconds|loudness|peak|brightness|stated_(?:bpm|pitch)"
)


_log = logging.getLogger(__name__)


def label_columns(data: Dataset) -> list[str]:
    """Those of a listing."""
    others = {"path", *data.joined_columns, *(ORIGIN_COLUMNS if data.has_spans else ())}
    return [name for name in data.rows if name not in others]


def manifest_listing(table: pd.DataFrame, root: Path, sr: int | None = None) -> Dataset:
    """The files that a manifest names. One that does not exist is kept, to be named later."""
    lower = {name: str(name).casefold() for name in table.columns}
    table = table.rename(columns={k: v for k, v in lower.items() if v in _STANDARD_COLUMNS})
    if table.columns.has_duplicates:
        twice = table.columns[table.columns.duplicated()][0]
        raise InputError(f"two columns of the manifest are called {twice!r}; rename one")
    if is_prediction_sheet(table):
        table = _labels_of_answers(table)
    elif types := _popped_types(table):  # from `find`
        table["label"] = table.get("label", types[0])
    cells, arrays = list(table["path"]), {}
    for n, cell in enumerate(cells):
        if isinstance(cell, np.ndarray | tuple | list):
            cells[n] = f"array {n}"
            (arrays[cells[n]],) = paths_and_sounds([cell], sr)
    written = [("" if pd.isna(path) else str(path)).strip().strip('"') for path in cells]
    if blank := [row for row, path in zip(table.index, written, strict=True) if not path]:
        raise InputError(f"the manifest has no path in row {abridged(blank)}")
    locate = _Locator(root)
    paths = [locate(path) for path in written]
    if locate.moved:
        files = count(len(locate.moved), "file")
        _log.info("Found %s beside the manifest, not at %s.", files, abridged(locate.moved, 1))
    labels = table.drop(columns="path")
    cleaned = {name: _label_cells(column) for name, column in labels.items()}
    rows = apply_taxonomy(pd.DataFrame(cleaned, table.index))
    rows = pd.concat([pd.Series(paths, table.index, name="path"), rows], axis=1)
    how = f"Labels were read from the manifest's columns {abridged(labels.columns, 6)}."
    how = how if len(labels.columns) else "The manifest has no labels."
    if ANSWER_COLUMN in rows and "instrument" in rows:  # a tabla is not to become a hand_drum
        rows["instrument"] = cleaned["instrument"].map(usual_spelling)
    return new_listing(root, rows, how, arrays=arrays)


def is_prediction_sheet(table: pd.DataFrame) -> bool:
    """Whether `predict` wrote the table, of which some columns may have been deleted."""
    names = {str(name).casefold() for name in table.columns}
    marks = ({"confidence", "uncertain"}, {"runner_up_1"}, {CATEGORY_ANSWER_COLUMN})
    return "label" in names and any(each <= names for each in marks)


def _labels_of_answers(sheet: pd.DataFrame) -> pd.DataFrame:
    """The labels among `predict`'s answers, with what each was at first under `ANSWER_COLUMN`.

    A corrected label or instrument decides the family.
    """
    shares = sheet.filter(regex="^[pP]_").select_dtypes("number")
    sheet = sheet[[name for name in sheet if not _PREDICTION_COLUMNS.fullmatch(name)]].copy()
    _log.info("These are predictions: their labels are read, and not their probabilities.")
    finest = next(name for name in ("instrument", "family", "label") if name in sheet)
    label, named = as_text(sheet["label"]), as_text(sheet[finest])
    answered = shares.fillna(0).idxmax(axis=1).str[2:] if shares.size else named
    answered = as_text(sheet.get(ANSWER_COLUMN, answered))  # an earlier release wrote none
    if types := _popped_types(sheet):
        edited, first = types
        label, answered = label.mask(edited != "", edited), answered.mask(edited != "", first)
        sheet["label"] = label
    sheet[ANSWER_COLUMN] = answered
    if finest == "label":
        return sheet
    instruments = [found.name if (found := find_instrument(x)) else x for x in answered]
    named = named.mask(named == instruments, answered).where(label == answered, label)
    sheet[finest] = named
    if finest == "instrument" and "family" in sheet:
        families = [found.family if (found := find_instrument(x)) else x for x in named]
        is_kept = (named == answered) | ~as_text(sheet["family"]).isin(FAMILY_OF.values())
        sheet["family"] = as_text(sheet["family"]).where(is_kept, pd.Series(families, sheet.index))
    return sheet.drop(columns="label")


def _popped_types(table: pd.DataFrame) -> tuple[pd.Series, pd.Series] | None:
    """Take out the `type` and the model's own. The first is blank unless edited, into a label."""
    if TYPE_ANSWER_COLUMN not in table or not (column := optional_column(table, "type")):
        return None
    typed, first = as_text(table.pop(column)), as_text(table.pop(TYPE_ANSWER_COLUMN))
    return typed.where(typed != first, ""), first


def is_unchecked(rows: pd.DataFrame) -> np.ndarray:
    """Which rows still have, as their finest label, what a model gave them."""
    marks = [name for name in (ANSWER_COLUMN, GUESS_COLUMN) if name in rows]
    if not marks or (finest := finest_label(rows)) is None:
        return np.zeros(len(rows), bool)
    labels, *answers = (
        as_text(rows[name]).map(usual_spelling).str.casefold().to_numpy()
        for name in (finest, *marks)
    )
    return np.any([each == labels for each in answers], axis=0)


def with_users_labels(data: Dataset, target: str, may_be_blank: bool = False) -> Dataset:
    """The rows whose `target` a person gave. Blank ones are left in unless they `may_be_blank`."""
    is_users = np.ones(len(data.rows), bool)
    if may_be_blank and not data.label_sets:
        is_users &= ~is_missing(as_text(data.rows[target])).to_numpy()
    if target in LABEL_COLUMNS and target != "source":
        is_users &= ~is_unchecked(data.rows)
    report_passed_over(is_users)
    return data if is_users.all() else data.take(is_users)


def report_passed_over(is_users: np.ndarray) -> None:
    remedy = "If you have checked a model's answers, keep only the path and label columns."
    if not is_users.any():
        raise InputError(
            f"DATA holds no label of yours: each is empty, or is a model's own answer. {remedy}"
        )
    if not is_users.all():
        rows = count(int((~is_users).sum()), "row")
        _log.info("Passed over %s with no label of yours. %s", rows, remedy)


def _label_cells(column: pd.Series) -> pd.Series:
    """Text, with "" for any mark of a missing value. Times stay numbers."""
    if column.name in ("start", "end") and pd.api.types.is_numeric_dtype(column):
        return column
    text = as_text(column)
    return text.mask(is_missing(text), "")


def merged_listings(listings: list[Dataset]) -> Dataset:
    """One listing of several, with paths from the current folder. A file is listed once."""
    parts, skipped, arrays = [], [], dict[str, Samples]()
    for each in listings:
        root = each.root
        parts.append(each.rows.assign(path=[_from_here(root, path) for path in each.rows["path"]]))
        skipped += [one | {"path": _from_here(root, one["path"])} for one in each.skipped]
        arrays |= each.arrays
    if len({each.has_spans for each in listings}) > 1:
        raise InputError("a manifest with start and end cannot be joined with whole files")
    rows = pd.concat(parts, ignore_index=True).fillna("")
    places = rows.filter(ORIGIN_COLUMNS).assign(path=rows["path"].map(os.path.abspath))
    how = " ".join(dict.fromkeys(str(each.metadata.labels) for each in listings))
    is_scanned = all(each.is_scanned for each in listings)
    rows = rows[~places.duplicated()]
    return new_listing(Path(), rows, how, skipped=skipped, is_scanned=is_scanned, arrays=arrays)


def _from_here(root: Path, path: str) -> str:
    return as_path_text((root / path).as_posix())


def write_manifest(listing: Dataset, path: Path) -> None:
    """Save a listing, with its paths made relative to the manifest's own folder."""
    prefix = Path(relative_path(listing.root, path.parent))
    paths = [as_path_text((prefix / file).as_posix()) for file in listing.rows["path"]]
    save_table(listing.rows.assign(path=paths), path, "list of files")


class _Locator:
    """Finds files as the system that wrote the manifest would: any slash, any letter case."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._names = cache(self._list)
        self.moved: list[str] = []

    def __call__(self, written: str) -> str:
        if os.path.lexists(on_disk(self._root, written)):
            return written.replace(os.sep, "/")
        path = written.replace("\\", "/")
        if os.path.lexists(self._root / path):
            return path
        windows = PureWindowsPath(written)
        if not windows.anchor:
            return self._match(windows.parts) or path
        # An absolute path from another machine: use its longest suffix that exists under the root.
        for start in range(1, len(windows.parts)):
            if found := self._match(windows.parts[start:]):
                if "/" not in found and folded(windows.parent.name) != folded(self._root.name):
                    break
                self.moved.append(written)
                return found
        return path

    def _match(self, parts: tuple[str, ...]) -> str | None:
        found: list[str] = []
        for part in parts:
            names = [part] if part == ".." else self._names("/".join(found)).get(folded(part), [])
            if len(names) != 1 and part not in names:
                return None
            found.append(part if part in names else names[0])
        return "/".join(found)

    def _list(self, folder: str) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        if os.access(self._root / folder, os.R_OK) and (self._root / folder).is_dir():
            for entry in (self._root / folder).iterdir():
                names.setdefault(folded(entry.name), []).append(entry.name)
        return names
