"""What a path stands for: the audio under a folder, a `path` cell, or an array in its place."""

import logging
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from fnmatch import translate
from itertools import compress
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from ..audio.not_sound import ARCHIVE, NOT_DOWNLOADED, name_in_icloud, reason_by_name
from ..audio.sound import Samples, Sound
from ..errors import InputError, Skipped, warn
from ..util.wording import abridged, count

ANSWER_COLUMN = "model_answer"  # of predictions: what the label was before anyone edited it
CATEGORY_ANSWER_COLUMN = "model_category"  # likewise, what the category was
TYPE_ANSWER_COLUMN = "model_type"  # and what the type was
GUESS_COLUMN = "doubtful_guess"  # of a manifest: it repeats a label that nobody has checked
MODELS_COLUMNS = (ANSWER_COLUMN, CATEGORY_ANSWER_COLUMN, TYPE_ANSWER_COLUMN, GUESS_COLUMN)

_STRAY_BYTE = re.compile(r"\\u(dc[89a-f][0-9a-f])")


_SOUND = (
    "wav wave w64 rf64 bwf aif aiff aifc flac ogg oga opus spx mp3 mp2 mp1 mpga m4a m4b m4r aac "
    "adts caf wma ape wv tta tak mpc shn mka weba ac3 eac3 ec3 dts amr awb 3ga dsf dff au snd voc "
    "sph nist paf svx 8svx iff sf ircam pvf xi htk sds avr sd2 wve"
)
_VIDEO = "mp4 m4v mov mkv webm avi 3gp 3g2 wmv asf flv ogv mpg mpeg mts m2ts"
_TABLE_SUFFIXES = tuple(".csv .tsv .tab .txt .arff .parquet .pq .json .jsonl .gz".split())  # noqa: SIM905
# Where Windows, macOS and network disks keep deleted files, snapshots and previews.
_SYSTEM_FOLDERS = frozenset(
    [
        "__macosx",
        "$recycle.bin",
        "recycler",
        "#recycle",
        "@recycle",
        "#snapshot",
        "@eadir",
        "@recently-snapshot",
        "system volume information",
        "network trash folder",
    ]
)
AUDIO_SUFFIXES = frozenset(f"{_SOUND} {_VIDEO}".split())


_log = logging.getLogger(__name__)


def paths_and_sounds(given: Any, sr: int | None) -> list[str | Samples]:
    """The items of one path, array or `(array, rate)` pair, or of a list of them."""
    is_list = isinstance(given, Iterable) and not isinstance(given, str | bytes)
    if isinstance(given, np.ndarray):
        is_list = given.dtype.kind in "OU"
    items = list(given) if is_list and not _is_pair(given) else [given]
    if items and all(isinstance(each, Real) for each in items[:2]) and is_list:
        items = [np.array(items)]
    return [_path_or_sound(each, sr) for each in items]


def find_sounds(
    given: Any, sr: int | None, exclude: Sequence[str] = ()
) -> tuple[list[Sound], Skipped]:
    """The files and arrays that `given` names or holds, and what in its folders cannot be read."""
    sounds: list[Sound] = []
    inner, skipped, inner_skipped = [], [], []
    for number, item in enumerate(paths_and_sounds(given, sr)):
        if isinstance(item, Samples) or not os.path.isdir(item):  # noqa: PTH112 (never raises)
            sounds.append(Sound(item if isinstance(item, str) else f"array {number}", item))
            inner.append(Path(sounds[-1].name).name)
            continue
        found, unread = find_audio(Path(item))
        root = str(Path(item, "_"))[:-1]  # joined as text, since a Path for each file is slow
        names = [root + name.replace("/", os.sep) for name in found]
        sounds += [
            Sound(name, str(Path(on_disk(item, path))) if "\\" in path else name)
            for name, path in zip(names, found, strict=True)
        ]
        inner += found
        skipped += [each | {"path": str(Path(item, each["path"]))} for each in unread]
        inner_skipped += [each["path"] for each in unread]
    is_kept = kept_paths(inner + inner_skipped, exclude)
    return list(compress(sounds, is_kept)), list(compress(skipped, is_kept[len(inner) :]))


def _is_pair(item: Any) -> bool:
    is_two = isinstance(item, tuple | list) and len(item) == 2
    return is_two and isinstance(item[1], Real) and np.ndim(item[0]) > 0


def _path_or_sound(item: Any, sr: int | None) -> str | Samples:
    if isinstance(item, str | os.PathLike):
        return os.path.expanduser(item)  # noqa: PTH111 (a path is reported as it was typed)
    if _is_pair(item):
        item, sr = item
    if not hasattr(item, "__array__") and not isinstance(item, list | tuple):
        raise InputError(f"expected a path or an array of samples, not {type(item).__name__}")
    if not isinstance(sr, Real):
        raise InputError(
            "an array of samples needs its sample rate, as in sr=44100; a table of features must "
            "be a DataFrame"
        )
    return Samples(item, round(float(sr)))


def kept_paths(paths: Sequence[str], exclude: Sequence[str]) -> list[bool]:
    """Whether each path matches none of the globs, which also apply to its folders and its name."""
    exclude = [exclude] if isinstance(exclude, str) else exclude
    if not exclude or not paths:
        return [True] * len(paths)
    globs = [glob.replace("\\", "/").removeprefix("./").removeprefix("**/") for glob in exclude]
    pattern = re.compile("|".join(translate(f"*/{glob.strip('/')}/*") for glob in globs), re.I)
    kept = [not pattern.match("/" + path.replace("\\", "/") + "/") for path in paths]
    if all(kept):
        warn(f"--exclude {', '.join(exclude)} matches no file")
    elif not any(kept):
        raise InputError(f"--exclude {', '.join(exclude)} matches every file")
    else:
        _log.info("Excluded %s.", count(kept.count(False), "file"))
    return kept


def as_path_text(name: str) -> str:
    """The name with any byte that is not UTF-8 written as a backslash escape."""
    return name.encode(errors="backslashreplace").decode()


def on_disk(root: object, path: str) -> str:
    """The file that a `path` cell names. A string, since this runs for every file of a library."""
    if "\\" in path:
        path = _STRAY_BYTE.sub(lambda match: chr(int(match[1], 16)), path)
    is_absolute = path.startswith(("/", "\\\\", os.sep)) or path[1:3] in (":/", ":\\")
    return (path if is_absolute or str(root) == "." else f"{root}/{path}").replace("/", os.sep)


def folded(name: str) -> str:
    """The same for all names that Windows or macOS takes for one: any case or Unicode form."""
    return unicodedata.normalize("NFC", name).casefold()


def is_table_name(path: object) -> bool:
    return str(path).lower().endswith(_TABLE_SUFFIXES)


def is_audio_name(text: object) -> bool:
    stem, _, suffix = str(text).rpartition(".")
    return bool(stem) and suffix.strip().lower() in AUDIO_SUFFIXES


def find_audio(folder: Path) -> tuple[list[str], Skipped]:
    """Sorted paths relative to `folder`, with `/`; and the folders and sounds that cannot be read.

    Dot files and system folders are ignored. Links are followed, except into their own ancestry.
    """
    found, others, unread = [], [], []
    pending = [("", frozenset([folder.resolve()]))]
    while pending:
        prefix, ancestry = pending.pop()
        try:
            with os.scandir(folder / prefix) as listed:
                entries = [entry for entry in listed if entry.name.lower() not in _SYSTEM_FOLDERS]
        except OSError as error:
            unread.append((prefix or ".", f"the folder cannot be opened ({error.strerror})"))
            continue
        for entry in entries:
            if entry.name[0] == ".":
                name = name_in_icloud(entry.name)
                if is_audio_name(name) and not os.path.lexists(folder / f"{prefix}{name}"):
                    unread.append((f"{prefix}{name}", NOT_DOWNLOADED))
            elif _is_folder(entry):
                real = Path(entry.path).resolve()
                if not any(ancestor.is_relative_to(real) for ancestor in ancestry):
                    pending.append((f"{prefix}{entry.name}/", ancestry | {real}))
            elif is_audio_name(entry.name):
                found.append(as_path_text(prefix + entry.name))
            else:
                others.append(prefix + entry.name)
    unread += _unreadable_among(others, has_audio=bool(found))
    return sorted(found), [{"path": as_path_text(x), "reason": why} for x, why in sorted(unread)]


def _unreadable_among(paths: list[str], has_audio: bool) -> list[tuple[str, str]]:
    """The files that hold sound in an unreadable form, with reasons. The others are only logged.

    An archive beside audio has often been unpacked already, so it gets only a notice.
    """
    unread, archives, suffixes = [], [], Counter[str]()
    for path in paths:
        if not (reason := reason_by_name(path)):
            suffixes[os.path.splitext(path)[1].lower() or "no extension"] += 1  # noqa: PTH122
        elif reason == ARCHIVE.reason and has_audio:
            archives.append(path)
        else:
            unread.append((path, reason))
    if suffixes:
        files = count(suffixes.total(), "file")
        _log.info("Passed over %s not named as audio (%s).", files, abridged(sorted(suffixes)))
    if archives:
        named = count(len(archives), "archive"), abridged(sorted(archives))
        _log.info("Passed over %s (%s). Unpack an archive to use its sounds.", *named)
    return unread


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # a link to itself
        return False
