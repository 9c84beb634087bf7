"""What the browse page shows: a map by timbre, each sound's facts, and clips that browsers play."""

import base64
import hashlib
import os
import re
import sys
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
import soundfile
import soxr
from sklearn.manifold import TSNE
from sklearn.utils.extmath import randomized_svd

from ..audio.limits import MAX_RECORDING_SECONDS
from ..audio.streams import open_stream
from ..data.paths import as_path_text
from ..data.taxonomy import FAMILY_OF, NAME_PATTERNS, SPELLINGS
from ..errors import AudioError, warn
from ..recognition.analysis import Analysis
from ..recognition.answers import VARIANTS
from ..recognition.categories import names as category_names
from ..recognition.categories.names import CATEGORIES, OTHER_CATEGORIES
from ..recognition.doubts import AMBIGUOUS
from ..recognition.model import NO_CLASS, NONE_OF_THESE, class_name
from ..util.cells import MISSING
from ..util.keys import KEYS, NONE_WORDS, compatible_keys
from ..util.output import relative_path, whole_file
from ..util.wording import abridged
from .collection import Library
from .duplicates import Duplicates, find_duplicates
from .verdicts import LATER_CLASSES, could_be_phrase, says_category

CLIPS = ".clips"  # hidden, so that a page inside its library adds no sounds to it

_MAP_DIMENSIONS = 64
_VECTOR_NUMBERS = 8_000_000  # in a page; with more, each sound gets fewer dimensions
_LANDMARKS, _FEWEST_FOR_TSNE, _ANCHORS = 1_500, 10, 4
_BLOCK = 2_048
_CLIP_SECONDS, _CLIP_RATE = 20, 44_100
_MIN_CLIPS_FOR_WORKERS = 24
# Each extension, and the formats under it that every current browser plays.
_PLAYABLE = {
    ".wav": r"WAV(EX)? (PCM_(U8|16|24)|FLOAT)",
    ".flac": r"FLAC PCM_(16|24)",
    ".mp3": r"MP3 MP3\w*",
}
_VORBIS = {".ogg": r"OGG VORBIS"}  # only Safari before 18.4 needs the clips of these


def page_data(library: Library, folder: Path) -> dict[str, Any]:
    """Everything that the page's script reads, as columns. Clips are written into `folder`."""
    files = [os.path.abspath(str(sound)) for sound in library.sounds]  # noqa: PTH100
    root = _common_folder(files)
    inner = [(file[len(root) :].lstrip(os.sep) if root else file) for file in files]
    inner = [path.replace(os.sep, "/") for path in inner]
    positions, model = range(len(library)), library.model
    verdicts, answers = library.entries(positions), library.answers(positions)
    families = FAMILY_OF | {
        x: kind.get("family", "") for x, kind in zip(model.classes, model.taxa, strict=True)
    }
    dimensions = max(_VECTOR_NUMBERS // len(library), _MAP_DIMENSIONS)
    vectors = np.round(32_767 * _reduced(library.vectors, dimensions)).astype("<i2")
    points = map_positions(_reduced(library.vectors, _MAP_DIMENSIONS))
    return {
        "name": as_path_text(Path(root).name or root or "Several drives"),
        "root": as_path_text(root.replace(os.sep, "/")),
        "address": root and _address(relative_path(root, folder)),
        "paths": list(map(as_path_text, inner)),
        "separator": os.sep,
        "ids": [f"s{digest.hex()[:16]}" for digest in library.digests(positions)],
        "addresses": {
            n: _address(x) for n, x in enumerate(inner) if not root or as_path_text(x) != x
        },
        "clips": _clips(library, files, folder),
        "vorbis": [n for n in positions if _is_in(_VORBIS, files[n], library.analyses[n])],
        "classes": [*model.classes, *CATEGORIES] if model.categoriser else model.classes,
        "families": families | {each["label"]: each["family"] for each in verdicts},
        "knownFamilies": list(dict.fromkeys(FAMILY_OF.values())),
        "spellings": SPELLINGS,
        "classSpellings": {
            key: name
            for key in (*SPELLINGS, *NO_CLASS)
            if (name := class_name(model, key)) in (*model.classes, NONE_OF_THESE)
        },
        "namePatterns": [each.replace("(?P<", "(?<") for each in NAME_PATTERNS],
        "missing": sorted(MISSING),
        "given": [n for n, said in enumerate(library.said()) if any(said)],
        "labels": [each["type"] for each in verdicts],
        "variants": {n: x for n in positions if (x := verdicts[n]["variant"])},
        "knownVariants": VARIANTS,
        "laterClasses": LATER_CLASSES,
        "categories": [each["category"] for each in verdicts],
        "categorySpellings": category_names.SPELLINGS if model.categoriser else {},
        "ownCategories": OTHER_CATEGORIES if model.categoriser else (),
        "phrases": [n for n in positions if could_be_phrase(library.analyses[n])],
        "instruments": [each["label"] for each in verdicts],
        "tempos": [each.bpm for each in library.analyses],
        "timed": [n for n in positions if library.analyses[n].is_timed],
        "keys": [each["key"] or "" for each in answers],
        "stated": {n: x for n in positions if (x := _stated(library, n, verdicts[n]))},
        "compatibleKeys": [compatible_keys(each) for each in KEYS],
        "noneWords": NONE_WORDS,
        "loudness": [round(each.loudness, 1) for each in library.analyses],
        "brightness": [round(each.brightness) for each in library.analyses],
        "doubts": {
            n: _doubt(answers[n], verdicts[n]) for n in positions if verdicts[n]["doubtful"]
        },
        "confidence": list(map(_confidence, answers, verdicts)),
        "pitches": [each["pitch"] or "" for each in answers],
        "seconds": [round(each.seconds, 2) for each in library.analyses],
        "outlines": [base64.b64encode(each.outline.data).decode() for each in library.analyses],
        "groups": [_copies(library, group) for group in find_duplicates(library)],
        "unreadable": [
            each | {"path": as_path_text(each["path"])} for each in library.data.skipped
        ],
        "map": np.round(1000 * points).astype(int).ravel().tolist(),
        "vectors": base64.b64encode(vectors.tobytes()).decode(),
    }


def _stated(library: Library, position: int, verdict: dict[str, Any]) -> dict[str, Any]:
    """A manifest's own category, tempo and key, in the form of the page's corrections."""
    analysis, category, found = library.analyses[position], verdict["category"], {}
    if says_category(library.given[position], library.answer(position)):
        found["category"] = category
    if verdict["bpm"] != analysis.tempo_as(category):
        found["bpm"] = verdict["bpm"] or 0
    if verdict["key"] != library.answer(position)["key"]:
        found["key"] = verdict["key"] or ""
    return found


def _copies(library: Library, group: Duplicates) -> list[dict[str, Any]]:
    copies = []
    for sound, match, has in zip(group.sounds, group.matches, group.has, strict=True):
        analysis, title, remarks = library.analyses[sound], match, []
        if not group.has_keeper:
            title, remarks = "keep all", [f"it has {', '.join(has)}" if has else group.reason]
        elif sound == group.sounds[0]:
            title, remarks = "the one to keep", [group.reason]
        copies.append(
            {
                "sound": sound,
                "format": f"{analysis.format}, {analysis.rate} Hz",
                "title": title,
                "remark": "; ".join(remarks + analysis.warnings),
                "isKept": title != match,
            }
        )
    return copies


def _common_folder(files: list[str]) -> str:
    """Nothing if the files are on several drives, so that each keeps its whole path."""
    try:
        return os.path.commonpath([os.path.dirname(file) for file in files])  # noqa: PTH120
    except ValueError:
        return ""


def _address(path: str) -> str:
    """The URL of a path with `/`. A network share's `//nas/...` is a URL already."""
    drive = path[:2] if sys.platform == "win32" and path[1:2] == ":" else ""
    return (drive and f"file:///{drive}") + quote(os.fsencode(path[len(drive) :]))


def map_positions(vectors: np.ndarray) -> np.ndarray:
    """Points in the unit square, with similar sounds together.

    t-SNE embeds a sample. Each other sound goes at a weighted mean of its nearest in that sample.
    """
    rng = np.random.default_rng(0)
    chosen = np.sort(rng.permutation(len(vectors))[:_LANDMARKS])
    landmarks = vectors[chosen]
    points = np.pad(vectors, [(0, 0), (0, 2)])[:, :2].astype(np.float64)
    if len(np.unique(landmarks.round(3), axis=0)) >= _FEWEST_FOR_TSNE:
        tsne = TSNE(perplexity=min(30, len(chosen) // 4), max_iter=500, random_state=0)
        known = np.asarray(tsne.fit_transform(landmarks))
        for first in range(0, len(vectors), _BLOCK):
            similarity = vectors[first : first + _BLOCK] @ landmarks.T
            nearest = np.argpartition(-similarity, _ANCHORS)[:, :_ANCHORS]
            weights = np.exp(30 * np.take_along_axis(similarity, nearest, axis=1))[..., None]
            weighted = (weights * known[nearest]).sum(axis=1)
            points[first : first + _BLOCK] = weighted / weights.sum(axis=1)
        points[chosen] = known
    points += rng.normal(scale=0.003 * np.ptp(points) + 1e-9, size=points.shape)  # separates copies
    points -= (points.min(axis=0) + points.max(axis=0)) / 2
    return points / (np.abs(points).max(axis=0) + 1e-12) / 2 + 0.5


def _reduced(vectors: np.ndarray, dimensions: int) -> np.ndarray:
    """Unit vectors reduced by truncated SVD, which nearly preserves their dot products."""
    if dimensions >= vectors.shape[1]:
        return vectors
    sample = vectors[:: 1 + len(vectors) // _BLOCK]
    axes = randomized_svd(sample, min(dimensions, *sample.shape), random_state=0)[2]
    reduced = vectors @ axes.T
    return reduced / (np.linalg.norm(reduced, axis=1, keepdims=True) + 1e-12)


def _confidence(answer: dict[str, Any], verdict: dict[str, Any]) -> int | None:
    """A percentage, or None where a manifest overrules the model."""
    if verdict["type"] != answer["type"]:
        return None
    return round(100 * answer["category_confidence" if answer["by_category"] else "confidence"])


def _doubt(answer: dict[str, Any], verdict: dict[str, Any]) -> str:
    if verdict["by_category"]:
        return f"unsure of the category; most like {answer['label']}".replace("_", " ")
    rival = f"perhaps {answer['runners_up'][0]}"
    doubts = [x for x in answer.get("doubts", ()) if x != AMBIGUOUS]
    return ", ".join([rival, *doubts]).replace("_", " ")


def _clips(library: Library, files: list[str], folder: Path) -> dict[int, str]:
    """The address of an MP3 for each sound that a browser could not play. Old ones are removed."""
    names = {
        n: f"{CLIPS}/{hashlib.sha256(each.signature.data).hexdigest()[:20]}.mp3"
        for n, each in enumerate(library.analyses)
        if not _is_in(_PLAYABLE, files[n], each)
    }
    needed = {folder / name for name in names.values()}
    for old in set((folder / CLIPS).glob(f"{'[0-9a-f]' * 20}.mp3")) - needed:
        old.unlink()
    missing = {name: files[n] for n, name in names.items() if not (folder / name).exists()}
    tasks = [(file, folder / name) for name, file in missing.items()]
    is_few = len(tasks) < _MIN_CLIPS_FOR_WORKERS
    written = library.runner.map(_write_clip, tasks, "" if is_few else "Making clips", here=is_few)
    failed = [file for (file, _), x in zip(tasks, written, strict=True) if x is not True]
    if failed:
        warn(f"no clip could be made, so the page cannot play: {abridged(failed)}")
    return names


def _is_in(playable: dict[str, str], file: str, analysis: Analysis) -> bool:
    formats = playable.get(Path(file).suffix.lower(), "")
    is_usual = analysis.channels <= 2 and analysis.rate <= 96_000
    return is_usual and re.fullmatch(formats, analysis.format) is not None


def _write_clip(file: str, target: Path) -> bool:
    blocks: list[np.ndarray] = []
    try:
        with open_stream(file, MAX_RECORDING_SECONDS) as stream:
            for block in stream.blocks():
                blocks.append(block if block.shape[1] <= 2 else block.mean(axis=1, keepdims=True))
                if sum(map(len, blocks)) > _CLIP_SECONDS * stream.rate:
                    break
    except AudioError:
        return False
    start = np.concatenate(blocks)[: _CLIP_SECONDS * stream.rate]
    samples = soxr.resample(start, stream.rate, _CLIP_RATE)
    with whole_file(target) as scratch, scratch.open("wb") as written:
        soundfile.write(written, samples / max(1, np.abs(samples).max()), _CLIP_RATE, format="MP3")
    return True
