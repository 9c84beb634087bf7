"""Single notes rendered from a SoundFont with FluidSynth, or from patches with TiMidity++."""

import struct
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

from instrumentfs.audio.decode import Recording

from .packages import program

RATE = 44_100
SLOT_SECONDS = 3  # each note has this long to sound and die away
PERCUSSION_BANK = 128


class Key(NamedTuple):
    """One press of a key."""

    number: int
    velocity: int
    seconds: float


def random_keys(low: int, high: int, count: int, rng: np.random.Generator) -> list[Key]:
    """Return `count` presses spread evenly over a range, at random velocities and lengths."""
    numbers = np.linspace(low, high, count).round().astype(int)
    lengths = np.where(rng.random(count) < 0.2, 0.15, 0.9) * rng.uniform(1, 2.2, count)
    velocities = rng.integers(30, 128, count)
    return list(map(Key, numbers.tolist(), velocities.tolist(), lengths.tolist()))


def render(font: Path, bank: int, preset: int, keys: list[Key]) -> Iterator[Recording]:
    """Yield one dry, mono note for each key."""
    with tempfile.TemporaryDirectory() as folder:
        score, sound = Path(folder, "score.mid"), Path(folder, "sound.wav")
        score.write_bytes(_midi_file(bank, preset, keys))
        options = f"-niq -R 0 -C 0 -g 0.5 -r {RATE} -O float -o synth.dynamic-sample-loading=1"
        command = [program("fluidsynth"), *options.split(), "-F", sound, font, score]
        if font.suffix == ".cfg":
            options = f"-OwM2 -s {RATE} -A 40 -EFreverb=d -EFchorus=d --preserve-silence"
            command = [program("timidity"), "-c", font, *options.split(), "-o", sound, score]
        subprocess.run(command, check=True, capture_output=True)
        yield from slots(sound, len(keys), SLOT_SECONDS)


def slots(sound: Path, count: int, seconds: int) -> Iterator[Recording]:
    """The first stretches of a rendered file, in mono."""
    with soundfile.SoundFile(sound) as file:
        for _ in range(count):
            if len(slot := file.read(seconds * RATE, dtype="float32", always_2d=True)):
                yield Recording(slot.mean(axis=1), RATE)


def _midi_file(bank: int, preset: int, keys: list[Key]) -> bytes:
    """Write a one-track Standard MIDI File whose tick is a millisecond."""
    channel = 9 if bank == PERCUSSION_BANK else 0
    control, press, release = 0xB0 | channel, 0x90 | channel, 0x80 | channel
    events = [(0, [control, 0, bank % PERCUSSION_BANK]), (0, [0xC0 | channel, preset])]
    for key in keys:
        held = round(key.seconds * 1000)
        events += [
            (50, [press, key.number, key.velocity]),
            (held, [release, key.number, 0]),
            (SLOT_SECONDS * 1000 - held - 100, [control, 120, 0]),  # all sound off
            (50, [control, 123, 0]),
        ]
    events.append((100, [0xFF, 0x2F, 0]))  # end of track
    track = b"".join(bytes([0x80 | wait >> 7, wait & 0x7F, *data]) for wait, data in events)
    return struct.pack(">4sIHHH4sI", b"MThd", 6, 0, 1, 500, b"MTrk", len(track)) + track
