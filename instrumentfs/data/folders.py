"""Scan folders of audio, and read labels from the names of subfolders and files."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import compress
from pathlib import Path

import pandas as pd

from ..errors import InputError, NoLabels, Skipped, name_skipped
from ..util.cells import tidy_labels
from ..util.wording import abridged
from .columns import LABEL_COLUMNS
from .dataset import Dataset, new_listing
from .known_names import NAMINGS, Labels
from .labels import apply_taxonomy
from .origins import marks_train_and_test
from .paths import as_path_text, find_audio, kept_paths
from .taxonomy import FAMILY_OF, LOOSE_FAMILIES, find_family, find_instrument

UNUSED = "_"

_MIN_MATCHED_SHARE = 0.8  # of the files must follow a naming scheme for it to be used
_FOLD = re.compile(r"(?i)fold[ _-]?\d+")
_WORD = re.compile(r"[^\W\d_]+")


def scan_folders(
    folders: Sequence[Path],
    *,
    layout: str | None = None,
    label_pattern: str | None = None,
    exclude: Sequence[str] = (),
    need_labels: bool = False,
) -> Dataset:
    """List the audio under the folders, labelled from their subfolders or their file names.

    Subfolders that can be read in several ways are an error if `need_labels`, and otherwise give
    the neutral columns `folder1`, `folder2` and so on.
    """
    found, unread = _find(folders, exclude)
    try:
        labels, origin = _labels_of_all(found, layout, label_pattern)
    except AmbiguousLayout as error:
        if need_labels:
            raise
        inner = [path for paths in found.values() for path in paths]
        depth = max(path.count("/") for path in inner)
        neutral = "/".join(f"folder{level + 1}" for level in range(depth))
        labels, origin = labels_by_folders(inner, neutral)[0], f"folders as {neutral}: {error}"
    rows = apply_taxonomy(labels)
    how = f"Labels were read from {origin}" if origin else "No labels were found"
    if "family" in rows and "family" not in labels:
        how += ", and families from the instruments"
    paths = [prefix + path for prefix, paths in found.items() for path in paths]
    rows = pd.DataFrame({"path": paths, **{name: tidy_labels(rows[name]) for name in rows}})
    root = folders[0] if len(folders) == 1 else Path()
    return new_listing(root, rows, f"{how}.", skipped=unread, is_scanned=True)


def _find(folders: Sequence[Path], exclude: Sequence[str]) -> tuple[dict[str, list[str]], Skipped]:
    """Each folder's files, under the prefix that leads to them, and what could not be read."""
    found, unread, named_unread, seen = {}, [], [], set[str]()
    for folder in folders:
        paths, failed = find_audio(folder)
        if not paths:
            why = f", except what cannot be read: {name_skipped(failed)}" if failed else ""
            raise InputError(f"no audio files were found in {folder}{why}")
        prefix = as_path_text(f"{folder.as_posix().rstrip('/')}/") if len(folders) > 1 else ""
        real = folder.resolve().as_posix()
        if new := [path for path in paths if f"{real}/{path}" not in seen]:
            found[prefix] = new
            seen.update(f"{real}/{path}" for path in new)
        unread += [each | {"path": prefix + each["path"]} for each in failed]
        named_unread += [f"{Path(prefix).name}/{each['path']}" for each in failed]
    # A glob may name a given folder, but none of those above it.
    named = [f"{Path(prefix).name}/{path}" for prefix, paths in found.items() for path in paths]
    is_kept = iter(kept_paths(named + named_unread, exclude))
    kept = {prefix: [path for path in paths if next(is_kept)] for prefix, paths in found.items()}
    kept = {prefix: paths for prefix, paths in kept.items() if paths}
    return kept, list(compress(unread, is_kept))


def _labels_of_all(
    found: dict[str, list[str]], layout: str | None, pattern: str | None
) -> tuple[pd.DataFrame, str]:
    """Several folders are each a class if their names say so, and otherwise each a source."""
    if "" in found:
        return _read_labels(found[""], layout, pattern)
    names = {prefix: Path(prefix).resolve().name for prefix in found}
    whole = [f"{names[prefix]}/{path}" for prefix, paths in found.items() for path in paths]
    if layout:
        are_labels = len(_parse(layout)) >= max(path.count("/") for path in whole)
    else:
        are_labels = not pattern and _known_role(set(names.values())) != UNUSED
        are_labels |= _part_of_a_split(set(names.values())) is not None
    parts = [] if are_labels else [_read_labels(each, layout, pattern) for each in found.values()]
    if not any(origin for _, origin in parts):
        return _read_labels(whole, layout, pattern)
    is_named_twice = len(set(names.values())) < len(names)
    tables = []
    for (prefix, paths), (labels, _) in zip(found.items(), parts, strict=True):
        labels = labels.reindex(range(len(paths)))
        if "source" not in labels:
            labels.insert(0, "source", prefix.rstrip("/") if is_named_twice else names[prefix])
        tables.append(labels)
    origins = " and ".join(dict.fromkeys(origin for _, origin in parts if origin))
    return _join_labels(tables), f"{origins}, with each given folder as a source"


def _join_labels(tables: list[pd.DataFrame]) -> pd.DataFrame:
    """Join labels, where one folder may give the family and the next only the instrument."""
    if any("instrument" in each for each in tables):
        tables = [
            x if "instrument" in x else x.rename(columns={"label": "instrument"}) for x in tables
        ]
    labels = pd.concat(tables, ignore_index=True).fillna("")
    if {"family", "instrument"} <= set(labels) and (is_blank := labels["family"] == "").any():
        derived = apply_taxonomy(labels.loc[is_blank, ["instrument"]])
        labels.loc[is_blank, "family"] = derived.get("family", derived["instrument"])
    return labels


def _read_labels(
    paths: list[str], layout: str | None, pattern: str | None
) -> tuple[pd.DataFrame, str]:
    """Unless a layout names it, a level such as `fold1` or `train` gives a split and no label."""
    parts = [path.split("/") for path in paths]
    for level in () if layout else range(max(map(len, parts)) - 1):
        names = [each[level] if level < len(each) - 1 else "" for each in parts]
        if column := _part_of_a_split(set(names) - {""}):
            rest = [
                x[:level] + x[level + bool(name) :] for x, name in zip(parts, names, strict=True)
            ]
            labels, origin = _read_classes(
                paths if pattern else list(map("/".join, rest)), None, pattern
            )
            folders = abridged(sorted(set(names) - {""}), 3)
            given = f"the {column} from the folders {folders}"
            labels = labels.reindex(range(len(paths))).assign(**{column: names})
            return labels, f"{origin}, and {given}" if origin else given
    return _read_classes(paths, layout, pattern)


def _part_of_a_split(names: set[str]) -> str | None:
    """The column that folders of these names fill, if they are the parts of a split."""
    if len(names) > 1 and all(map(_FOLD.fullmatch, names)):
        return "fold"
    return "split" if names and marks_train_and_test(pd.Series(sorted(names))) else None


def _read_classes(
    paths: list[str], layout: str | None, pattern: str | None
) -> tuple[pd.DataFrame, str]:
    if pattern:
        labels, origin = labels_by_pattern(paths, pattern), f"file names, by the pattern {pattern}"
        if layout:
            labels = labels_by_folders(paths, layout)[0].assign(**labels)
            origin += f", and from folders as {layout}"
        return labels, origin
    if not layout and (known := labels_by_known_naming(paths)):
        return known[0], f"file names, as in {known[1]}"
    if not layout and len({path.rpartition("/")[0] for path in paths}) == 1:
        by_word = labels_by_instrument_word(paths)
        if by_word is not None:
            return by_word, "the instruments named in the file names"
        if "/" not in paths[0]:
            return pd.DataFrame(), ""
    labels, layout = labels_by_folders(paths, layout)
    return labels, f"folders as {layout}"


def labels_by_folders(paths: list[str], layout: str | None) -> tuple[pd.DataFrame, str]:
    """One column for each level of `layout`, which is worked out if not given; and the layout."""
    folders = [path.rpartition("/")[0] for path in paths]
    parts = {folder: folder.split("/") if folder else [] for folder in dict.fromkeys(folders)}
    roles = _parse(layout) if layout else _infer(parts, Counter(folders))
    if len(roles) > (deepest := max(map(len, parts.values()))):
        raise InputError(
            f"the layout {layout} has {len(roles)} levels, but the folders go {deepest} deep"
        )
    columns = {}
    for level, role in enumerate(roles):
        if role != UNUSED:
            names = {
                folder: _name_at(level, each, role, bool(layout)) for folder, each in parts.items()
            }
            columns[role] = [names[folder] for folder in folders]
    if not layout and _known_role(set(columns.get("label", ()))) == "instrument":
        columns["instrument"] = columns["label"]
    return pd.DataFrame(columns, dtype=object), "/".join(roles)


def _name_at(level: int, parts: list[str], role: str, is_given: bool) -> str:
    """The folder at that level or, where depths are mixed, the one that fills the role."""
    name = parts[level] if level < len(parts) else ""
    if role == "family" and not is_given and not find_family(name):
        return found.family if (found := find_instrument(name)) else name
    # Beside brass/trumpet/, a bare cello/ is an instrument; beside oboe/, strings/viola/ is one.
    if role == "instrument" and (not name or (find_family(name) and not is_given)):
        return next((part for part in reversed(parts) if find_instrument(part)), name)
    return name


def _parse(layout: str) -> list[str]:
    roles = [role.strip().lower() for role in layout.replace("\\", "/").strip("/").split("/")]
    named = [role for role in roles if role != UNUSED]
    if not named or not all(named) or "path" in named or len(set(named)) < len(named):
        raise InputError(
            f"the layout {layout!r} must give each level its own name, or {UNUSED} to pass over "
            "it, as in source/family/instrument"
        )
    return roles


def _infer(parts: dict[str, list[str]], files: Counter[str]) -> list[str]:
    levels = []
    for level in range(max(map(len, parts.values()))):
        below = [folder for folder, each in parts.items() if len(each) > level]
        # A level that few files reach is a stray subfolder.
        if level and sum(files[folder] for folder in below) * 4 < files.total():
            break
        levels.append({parts[folder][level] for folder in below})
    roles = [_known_role(names) for names in levels]
    for level in range(1, len(roles)):
        if roles[level] == "family" and "family" in roles[:level]:  # piano/piano
            roles[level] = "instrument"
        if roles[level] in roles[:level]:
            roles[level] = UNUSED
    varied = [level for level, names in enumerate(levels) if len(names) > 1]
    # Folders of drums are a user's own classes, and stay as they are spelt.
    is_kit = len(varied) < 2 and all(_known_role(each, loose=False) == UNUSED for each in levels)
    if is_kit or set(roles) == {UNUSED}:
        return _own_classes(levels, varied)

    known = [level for level, role in enumerate(roles) if role != UNUSED]
    above = [level for level in varied if level < known[0]]
    if len(above) > 1:
        raise _ambiguous(levels, ["source", *roles[1:]])
    if above:
        roles[above[0]] = "source"
    if "instrument" not in roles and known[-1] + 1 < len(roles):
        roles[known[-1] + 1] = "instrument"
    return roles


def _known_role(names: set[str], loose: bool = True) -> str:
    counted = set(FAMILY_OF.values()).difference(() if loose else LOOSE_FAMILIES)
    families = sum(find_family(name) in counted for name in names)
    instruments = sum(
        found.family in counted for found in filter(None, map(find_instrument, names))
    )
    if max(families, instruments) * 2 <= len(names):
        return UNUSED
    return "family" if families >= instruments else "instrument"


def _own_classes(levels: list[set[str]], varied: list[int]) -> list[str]:
    if len(varied) > 1:
        spare = [UNUSED] * (len(levels) - 2)
        raise _ambiguous(levels, ["source", *spare, "label"])
    chosen = varied[0] if varied else len(levels) - 1
    return ["label" if level == chosen else UNUSED for level in range(len(levels))]


class AmbiguousLayout(NoLabels):
    """The folders can be read as labels in more than one way."""


def _ambiguous(levels: list[set[str]], guess: list[str]) -> AmbiguousLayout:
    example = "/".join(min(names) for names in levels)
    return AmbiguousLayout(
        f"cannot tell what the levels of folders such as {example} mean; name them with --layout, "
        f"as in --layout {'/'.join(guess)} ({UNUSED} passes over a level)"
    )


def labels_by_pattern(paths: list[str], pattern: str) -> pd.DataFrame:
    """One column for each named group, searched for in the file's name and then in its path."""
    try:
        expression = re.compile(pattern)
    except re.error as error:
        raise InputError(f"the label pattern is not a regular expression: {error}") from error
    if not expression.groupindex or "path" in expression.groupindex:
        raise InputError(
            "the label pattern needs a named group other than path, as in '(?P<instrument>[a-z]+)_'"
        )
    matches = [expression.search(_name(path)) or expression.search(path) for path in paths]
    if not any(matches):
        raise InputError(f"the label pattern matches no file; the first is {paths[0]}")
    labels = _frame([match.groupdict("") if match else None for match in matches])
    standard = {name: name.lower() for name in labels if name.lower() in LABEL_COLUMNS}
    return labels.rename(columns={k: v for k, v in standard.items() if v not in labels})


def labels_by_known_naming(paths: list[str]) -> tuple[pd.DataFrame, str] | None:
    """The labels and the data sets' names, if the files are named as public data sets are."""
    if not any(_recognise(path) for path in paths[:: 1 + len(paths) // 50]):
        return None
    found = [_recognise(path) for path in paths]
    if sum(map(bool, found)) < _MIN_MATCHED_SHARE * len(paths):
        return None
    labels = _frame(found)
    names = sorted(set(labels["source"]) - {""})
    if names == ["NSynth"]:  # each of its numbered instruments was recorded by itself
        return labels.assign(source=labels["instrument"]), names[0]
    if len(names) == 1:
        return labels.drop(columns="source"), names[0]
    if "family" in labels:  # only NSynth's names give one
        derived = [
            each.family if each else "" for each in map(find_instrument, labels["instrument"])
        ]
        labels["family"] = labels["family"].where(labels["family"] != "", derived)
    return labels, " and ".join(names)


def labels_by_instrument_word(paths: list[str]) -> pd.DataFrame | None:
    """An `instrument` column, if the names hold one each, as `03_french_horn_C4.wav` does."""
    found = [_instrument_in(_name(path).rpartition(".")[0]) for path in paths]
    return _frame(found) if sum(map(bool, found)) >= _MIN_MATCHED_SHARE * len(paths) else None


def _recognise(path: str) -> Labels | None:
    for source, read in NAMINGS.items():
        if labels := read(_name(path)):
            return {"source": source, **labels}
    return None


def _instrument_in(stem: str) -> Labels | None:
    """The first instrument named. Late in a name or beside another, `piano` means soft.

    A word such as `tom` or `synth` counts only where no other instrument is named.
    """
    words, named, loose = _WORD.findall(stem), [], []
    for start in range(len(words)):
        for text in (" ".join(words[start : start + 2]), words[start]):
            if (found := find_instrument(text)) and not found.after:
                if found.is_loose:
                    loose.append(text)
                elif found.name != "piano":
                    return {"instrument": text}
                elif start < 2 and "mezzo" not in stem.casefold():
                    named.append(text)
    return {"instrument": (named + loose)[0]} if named or loose else None


def _name(path: str) -> str:
    return path.rpartition("/")[2]


def _frame(labels: list[Labels | None]) -> pd.DataFrame:
    return pd.DataFrame([each or {} for each in labels], dtype=object).fillna("")
