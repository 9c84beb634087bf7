"""What a sorted folder holds, and its record of where `sort` put each sound."""

import json
import os
from collections import defaultdict
from dataclasses import asdict, dataclass, field
from functools import cache
from itertools import takewhile
from pathlib import Path

from ..data.dataset import Dataset
from ..data.paths import folded
from ..errors import InputError, Skipped, warn
from ..features.checksums import digests
from ..util.output import is_scratch_name, whole_file
from .collection import Library

RECORD_NAME, RECORD_FORMAT = ".instrumentfs-sort.json", 1


@dataclass
class Placing:
    """What the record says of one original. A link or copy in any other place is the user's."""

    sha256: str
    places: list[str]  # from the sorted folder: none, one, or two during a move
    is_taught: bool = False  # a label or a model of the user's chose the place


@dataclass
class Holding:
    """A sound's links and copies in the folder."""

    original: str  # its real path
    sha256: str
    placing: Placing | None  # None if it is new, or was sorted before there were records
    paths: list[Path] = field(default_factory=list)
    is_stale: bool = False  # its one path is a copy, as `sort` made it, of its earlier content


class SortedFolder:
    """`links` has the real path that each leads to, and `record` a `Placing` for each original."""

    def __init__(self, path: Path) -> None:
        self.path, self.record = path, _read_record(path / RECORD_NAME)
        self._start = str(path / "_")[:-1]
        self._real_folder = cache(os.path.realpath)
        self.links: dict[Path, str] = {}
        self.files: list[Path] = []
        self.folders: list[Path] = []
        self.scratch: list[Path] = []  # what a killed run left
        for parent, folders, names in os.walk(path):
            self.folders += [Path(parent, name) for name in folders]
            for each in (Path(parent, name) for name in sorted(names)):
                if is_scratch_name(each.name):
                    self.scratch.append(each)
                elif each.is_symlink():
                    self.links[each] = os.path.realpath(each)
                else:
                    self.files.append(each)

    def place(self, path: Path) -> str:
        """The path from the sorted folder, in one form for all that a disk may take as equal."""
        return folded(str(path).removeprefix(self._start)).replace(os.sep, "/")

    def save_record(self) -> None:
        sounds = {original: asdict(placing) for original, placing in self.record.items()}
        with whole_file(self.path / RECORD_NAME) as scratch:
            scratch.write_text(json.dumps({"format": RECORD_FORMAT, "sounds": sounds}), "utf-8")

    def outside(self, listed: Dataset) -> tuple[Dataset, dict[str, Path]]:
        """The sounds that lie outside the folder; and by name, the files that lie inside it."""
        root = os.path.join(os.path.realpath(self.path), "")  # noqa: PTH118
        kept, inside = [], {}
        for position, sound in enumerate(listed.sounds):
            entry, real = self._resolved(str(sound.file))
            if real.startswith(root):
                inside[sound.name] = self.path / real.removeprefix(root)
            elif not entry.startswith(root):
                kept.append(position)
        if listed.sounds and not kept:
            raise InputError(
                f"every sound is in {self.path} itself; name a new folder for the sorted ones"
            )
        return listed.take(kept), inside

    def originals_among(self, inside: dict[str, Path], holdings: list[Holding]) -> Skipped:
        """Those of the files inside the folder that are no copies of `sort`'s making."""
        copies = {self.place(path) for each in holdings for path in each.paths}
        copies |= {place for each in self.record.values() for place in each.places}
        reason = "it lies in the output folder; move it out to have it sorted"
        originals = [name for name, path in inside.items() if self.place(path) not in copies]
        return [{"path": name, "reason": reason} for name in originals]

    def holdings(self, library: Library) -> list[Holding]:
        """One for each of the library's sounds."""
        originals = [self._resolved(str(sound))[1] for sound in library.sounds]
        digests = [each.hex() for each in library.digests(range(len(library)))]
        holdings = [
            Holding(original, digest, self.record.get(original))
            for original, digest in zip(originals, digests, strict=True)
        ]
        by_original = {each.original: each for each in holdings}
        by_original |= self._earlier_originals(holdings)
        for link, original in self.links.items():
            if original in by_original:
                by_original[original].paths.append(link)
        self._find_copies(holdings, library)
        self._find_stale_copies(holdings, library)
        return holdings

    def _resolved(self, file: str) -> tuple[str, str]:
        """The path with the links among its folders followed, and with its own followed too."""
        folder, name = os.path.split(file)
        entry = os.path.join(self._real_folder(folder), name)  # noqa: PTH118 (a Path is slow)
        return entry, os.path.realpath(entry) if os.path.islink(entry) else entry  # noqa: PTH114

    def _earlier_originals(self, holdings: list[Holding]) -> dict[str, Holding]:
        """The sounds that have moved since the last run, by the paths that they had.

        The record knows them by their content. Without it, a dead link must end in the sound's
        whole path inside its library.
        """
        known = {each.original for each in holdings}
        gone: dict[str, list[str]] = defaultdict(list)  # by content, or else by name
        for original in dict.fromkeys([*self.record, *self.links.values()]):
            if original not in known and not os.path.exists(original):  # noqa: PTH110
                placing = self.record.get(original)
                gone[placing.sha256 if placing else Path(original).name].append(original)
        new = [each for each in holdings if not each.placing] if gone else []
        root_depth = _shared_start([Path(x.original).parent.parts for x in new])
        matches = []
        for each in new:
            path = Path(each.original)
            by_name = (
                x for x in gone[path.name] if _shared_end(x, path) >= len(path.parts) - root_depth
            )
            matches += [(_shared_end(x, path), x, each) for x in (*gone[each.sha256], *by_name)]
        found: dict[str, Holding] = {}
        matched = set()
        for _, earlier, each in sorted(matches, key=lambda match: -match[0]):
            if earlier not in found and each.original not in matched:
                found[earlier], each.placing = each, self.record.get(earlier)
                matched.add(each.original)
        return found

    def _find_copies(self, holdings: list[Holding], library: Library) -> None:
        """Give each sound one copy of it: the recorded one, or one of its name, or any."""
        sizes = {os.path.getsize(each.original) for each in holdings} if self.files else ()  # noqa: PTH202
        files = [file for file in self.files if file.stat().st_size in sizes]
        copies: dict[str, list[Path]] = defaultdict(list)
        for file, digest in zip(files, digests(list(map(str, files)), library.runner), strict=True):
            copies[digest.hex()].append(file)
        for is_its_copy in (
            lambda each, file: each.placing and self.place(file) in each.placing.places,
            lambda each, file: not each.paths and file.name == Path(each.original).name,
            lambda each, file: not each.paths,
        ):
            for each in holdings:
                if own := next((x for x in copies[each.sha256] if is_its_copy(each, x)), None):
                    copies[each.sha256].remove(own)
                    each.paths.append(own)

    def _find_stale_copies(self, holdings: list[Holding], library: Library) -> None:
        """Only a copy that has both its recorded place and its recorded content is still ours."""
        held = {path for each in holdings for path in each.paths}
        free = {self.place(file): file for file in self.files if file not in held}
        for each in holdings:
            if each.paths or not each.placing:
                continue
            for file in (free[place] for place in each.placing.places if place in free):
                if digests([str(file)], library.runner)[0].hex() == each.placing.sha256:
                    each.paths, each.is_stale = [file], True


def _shared_end(one: str, other: Path) -> int:
    """How many of their last names two paths share."""
    return _shared_start([Path(one).parts[::-1], other.parts[::-1]])


def _shared_start(paths: list[tuple[str, ...]]) -> int:
    levels = zip(*paths, strict=False)
    return len(list(takewhile(lambda names: len(set(names)) == 1, levels)))


def _read_record(path: Path) -> dict[str, Placing]:
    try:
        record = json.loads(path.read_bytes())
        if record["format"] <= RECORD_FORMAT:
            return {original: Placing(**each) for original, each in record["sounds"].items()}
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        warn(f"{path} cannot be read, so some of what was sorted will count as moved by you")
        return {}
    raise InputError(f"{path.parent} was sorted by a newer version of instrumentfs; upgrade it")
