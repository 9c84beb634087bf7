"""Single notes rendered by LMMS, from its DrumSynth files and ZynAddSubFX's presets."""

import gzip
import os
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement, fromstring

from instrumentfs.audio.decode import Recording

from .packages import program
from .soundfont import RATE, Key, slots

_TICKS, _SLOT_SECONDS = 192, 4  # of a bar, at 60 beats a minute


def render(preset: Path, keys: list[Key]) -> Iterator[Recording]:
    """Yield one mono note for each key. A drum sounds as it was made at key 69."""
    project = Element("lmms-project", version="1.0", creatorversion="1.2.2", type="song")
    SubElement(project, "head", bpm="60", mastervol="30")
    tracks = SubElement(SubElement(project, "song"), "trackcontainer", type="song")
    track = SubElement(tracks, "track", type="0")
    track.append(_instrument(preset))
    pattern = SubElement(track, "pattern", type="1", pos="0", len=str(_TICKS * len(keys)))
    for number, (key, velocity, seconds) in enumerate(keys):
        note = {"pos": number * _TICKS, "key": key, "vol": velocity}
        held = _SLOT_SECONDS if preset.suffix == ".ds" else seconds  # a release cuts a drum short
        note["len"] = round(held * _TICKS / _SLOT_SECONDS)
        SubElement(pattern, "note", {name: str(value) for name, value in note.items()})
    with tempfile.TemporaryDirectory() as folder:
        score, sound = Path(folder, "score.mmp"), Path(folder, "sound.wav")
        ElementTree(project).write(score)
        options = ["render", score, "-o", sound, "--allowroot", "--float", "-s", str(RATE)]
        own = os.environ | {"HOME": folder}
        # It sometimes crashes as it closes, once the file is whole.
        subprocess.run([program("lmms"), *options], check=False, capture_output=True, env=own)
        yield from slots(sound, len(keys), _SLOT_SECONDS)


def _instrument(preset: Path) -> Element:
    """The settings of a track that plays a preset."""
    track = Element("instrumenttrack", basenote="69" if preset.suffix == ".ds" else "57", vol="100")
    plugin = "audiofileprocessor" if preset.suffix == ".ds" else "zynaddsubfx"
    settings = SubElement(SubElement(track, "instrument", name=plugin), plugin)
    if preset.suffix == ".ds":
        settings.attrib = {"src": str(preset), "amp": "100", "sframe": "0", "eframe": "1"}
    else:
        settings.attrib = {"filterfreq": "64", "filterq": "64", "bandwidth": "64", "fmgain": "127"}
        settings.attrib |= {"rescenterfreq": "64", "resbandwidth": "64"}
        text = preset.read_bytes()
        text = gzip.decompress(text) if text.startswith(b"\x1f\x8b") else text
        # What comes before the root is not always valid XML.
        settings.append(bank := fromstring(text[text.index(b"<ZynAddSubFX-data") :]))
        part = SubElement(SubElement(bank, "MASTER"), "PART", id="0")
        SubElement(part, "par_bool", name="enabled", value="yes")
        part.extend(bank.findall("INSTRUMENT"))
    return track
