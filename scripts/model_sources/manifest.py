"""Turn the manifest in `data_manifest/bundled-model` into labelled notes."""

import csv
import tomllib
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from instrumentfs.audio.condition import RATE, condition
from instrumentfs.audio.decode import Recording, decode
from instrumentfs.audio.signatures import signature
from instrumentfs.audio.split import split_notes
from instrumentfs.data.packaged import demo_notes
from instrumentfs.data.taxonomy import FAMILY_OF
from instrumentfs.errors import AudioError

from . import lmms, non_music, soundfont, synthesis
from .packages import npm_archive, unpack, verified, verified_together
from .parallel import in_parallel

MANIFEST = Path(__file__).parents[2] / "data_manifest" / "bundled-model"
OTHER = "other"  # the label of sounds that are none of the instruments
RECORDED, SAMPLED, SYNTHESISED, CUT = "recorded", "soundfont", "synthesis", "phrase"

_NOISES, _CUTS_OF_A_PHRASE, _SHORTEST_CUT = 80, 50, 0.18
_KEPT_SAMPLES = int(2.6 * RATE)

Entry = dict[str, Any]


class Places(NamedTuple):
    """The folders of the recordings, the one that Debian installs under, and one for npm."""

    recordings: list[Path]
    root: Path
    downloads: Path


class SourceNote(NamedTuple):
    """The first seconds of a conditioned note, in half precision, with its labels.

    Sources that belong together have one name. `path` is that of a whole file that a table lists.
    """

    samples: np.ndarray
    instrument: str
    trait: str
    source: str
    kind: str
    path: Path | None = None


@cache
def sources() -> Entry:
    """The contents of `sources.toml`."""
    return tomllib.loads((MANIFEST / "sources.toml").read_text(encoding="utf-8"))


def listed(table: str) -> list[dict[str, str]]:
    """The rows of `notes.csv` or `sounds.csv`."""
    with (MANIFEST / table).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def rings(instrument: str) -> bool:
    """Whether it is struck or plucked, so that a note may sound on under the next."""
    is_keyed = instrument in ("harpsichord", "electric_piano")
    return is_keyed or FAMILY_OF.get(instrument) in ("piano", "plucked", "percussion")


def note_file(folders: list[Path], row: dict[str, str]) -> Path:
    """A row's Ogg copy, or else its original as `instrumentfs data fetch` names it."""
    copies = [folder / row["path"] for folder in folders]
    originals = [each.with_suffix(Path(row["origin_path"]).suffix) for each in copies]
    path = next((each for each in copies + originals if each.exists()), copies[0])
    return verified(path, row["origin_repo"], row["sha256"], row["origin_sha256"])


def source_notes(places: Places, seed: int) -> list[SourceNote]:
    """The notes of `notes.csv`, in order, and then all the others."""
    entries = sources()
    for entry in entries["soundfont"] + entries["samples"]:  # before two workers want the same
        if entry["package"].startswith("npm:"):
            npm_archive(entry["package"], places.downloads)
    jobs = [
        *(partial(_listed_notes, table, places) for table in ("notes.csv", "sounds.csv")),
        *(partial(_soundfont_notes, entry, places, seed) for entry in entries["soundfont"]),
        *(partial(_sampled_notes, entry, places) for entry in entries["samples"]),
        *(partial(_file_notes, entry, places, seed) for entry in entries["files"]),
        *(partial(_made_up_notes, *each, seed) for each in entries["synthesis"].items()),
        partial(_other_sounds, seed),
    ]
    parts = in_parallel("Gathering", lambda job: list(job()), jobs)
    return [note for part in parts for note in part]


def cut_notes(places: Places, seed: int) -> Iterator[SourceNote]:
    """Notes from the solos of `phrases.csv`, split as `predict` splits them."""
    for row in (each for each in listed("phrases.csv") if each["kind"] == "solo"):
        parts = _split(decode(note_file(places.recordings, row)))
        parts = [each for each in parts if len(each.samples) > _SHORTEST_CUT * each.rate]
        chosen = _generator(seed, row["path"]).permutation(len(parts))[:_CUTS_OF_A_PHRASE]
        yield from _notes([parts[n] for n in chosen], row["instruments"], row["source"], CUT)


def recorded_signatures(places: Places, left_out: Collection[str] = ()) -> np.ndarray:
    """The signature of each listed recording, by which `evaluate` knows a copy of it."""
    rows = listed("notes.csv") + listed("sounds.csv") + listed("phrases.csv")
    files = [
        note_file(places.recordings, row)
        for row in rows
        if source_name(row["source"]) not in left_out and row.get("kind") != "mix"
    ]
    # The demo's notes are the starts of listed ones, and so have signatures of their own.
    for file in sorted(demo_notes().rglob("*.ogg")):
        if source_name("salamander" if file.parent.name == "piano" else "vsco2") not in left_out:
            files.append(file)
    signatures = []
    for recording in map(decode, files):
        with suppress(AudioError):  # a mere click, which is not learnt
            note = condition(recording.samples, recording.rate, hits=True)
            signatures.append(np.frombuffer(signature(note), np.uint8))
    return np.array(signatures)


def chosen_files(entry: Entry, root: Path) -> list[tuple[str, Path]]:
    """The label and path of up to `most` files for each of an entry's patterns."""
    chosen = []
    for label, patterns in entry["labels"].items():
        for pattern in patterns.split("|"):
            paths = sorted((root / entry["folder"]).glob(pattern))
            step = -(-len(paths) // entry.get("most", 8))
            chosen += [(label, path) for path in paths[:: step or 1]]
    return chosen


def verified_files(entry: Entry, root: Path) -> list[tuple[str, Path]]:
    chosen = chosen_files(entry, root)
    verified_together([path for _, path in chosen], entry["package"], entry["sha256"])
    return chosen


def source_name(name: str) -> str:
    """Sources that belong together have one name."""
    return sources()["together"].get(name, name)


def _generator(seed: int, name: str) -> np.random.Generator:
    return np.random.default_rng([seed, zlib.crc32(name.encode())])


def _split(recording: Recording) -> list[Recording]:
    spans = split_notes(recording.samples, recording.rate)
    return [Recording(recording.samples[start:end], recording.rate) for start, end in spans]


def _notes(
    recordings: Iterable[Recording], label: str, source: str, kind: str
) -> Iterator[SourceNote]:
    """`label` is an instrument, or `instrument:trait`."""
    instrument, _, trait = label.partition(":")
    source = source_name(source)
    for recording in recordings:
        try:
            samples = condition(recording.samples, recording.rate, hits=True).samples
        except AudioError:  # a key that the preset leaves silent, or a mere click
            continue
        yield SourceNote(samples[:_KEPT_SAMPLES].astype("f2"), instrument, trait, source, kind)


def _listed_notes(table: str, places: Places) -> Iterator[SourceNote]:
    for row in listed(table):
        path = note_file(places.recordings, row)
        label = f"{row['instrument']}:{row.get('trait', '')}"
        if row.get("kind") == "phrase":
            yield from _notes(_split(decode(path)), label, row["source"], RECORDED)
        else:
            for note in _notes([decode(path)], label, row["source"], RECORDED):
                yield note._replace(path=path)


def _sampled_notes(entry: Entry, places: Places) -> Iterator[SourceNote]:
    archive = npm_archive(entry["package"], places.downloads)
    files = unpack(verified(archive, entry["package"], entry["sha256"]), ".mp3")
    return _notes(map(decode, files), entry["instrument"], entry["source"], RECORDED)


def _file_notes(entry: Entry, places: Places, seed: int) -> Iterator[SourceNote]:
    for label, path in verified_files(entry, places.root):
        if "keys" in entry:
            keys = soundfont.random_keys(*entry["keys"], rng=_generator(seed, path.name))
            yield from _notes(lmms.render(path, keys), label, entry["source"], SAMPLED)
        else:
            recordings = _split(decode(path))[:3] if entry.get("split") else [decode(path)]
            yield from _notes(recordings, label, entry["source"], RECORDED)


def _soundfont_notes(entry: Entry, places: Places, seed: int) -> Iterator[SourceNote]:
    rng = _generator(seed, entry["file"] + entry["source"])
    font = places.root / entry["file"]
    if entry["package"].startswith("npm:"):
        font = unpack(npm_archive(entry["package"], places.downloads), entry["file"])[0]
    verified(font, entry["package"], entry["sha256"])
    standard = sources()["general_midi"]
    presets = [
        each
        for each in standard["presets"]
        if entry.get("general_midi") and each[2] not in entry.get("lacks", [])
    ]
    for label, bank, program, *spread in presets + entry.get("presets", []):
        played = soundfont.render(font, bank, program, soundfont.random_keys(*spread, rng=rng))
        yield from _notes(played, label, entry["source"], SAMPLED)
    for kit in entry.get("kits", []):
        for label, numbers in standard["drums"].items():
            if label != OTHER or kit == 0:
                keys = [soundfont.Key(n, int(rng.integers(60, 128)), 2.0) for n in numbers]
                played = soundfont.render(font, soundfont.PERCUSSION_BANK, kit, keys)
                yield from _notes(played, label, entry["source"], SAMPLED)


def _made_up_notes(label: str, count: int, seed: int) -> Iterator[SourceNote]:
    rng, make = _generator(seed, label), synthesis.MAKERS[label]
    recordings = (Recording(make(rng).astype(np.float32), RATE) for _ in range(count))
    return _notes(recordings, label, "synthesis", SYNTHESISED)


def _other_sounds(seed: int) -> Iterator[SourceNote]:
    for entry in sources()["speech"]:
        manner = entry["voices"], entry["variants"], entry["utterances"]
        spoken = non_music.speech(*manner, _generator(seed, entry["source"]))
        yield from _notes(spoken, OTHER, entry["source"], SYNTHESISED)
    noises = non_music.noise(_NOISES, _generator(seed, "noise"))
    yield from _notes(noises, OTHER, "noise", SYNTHESISED)
