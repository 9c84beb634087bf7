"""Made-up sounds and tables whose answers are known."""

import numpy as np
import pandas as pd
import soundfile

RATE = 44_100


def tone(hz=440.0, amplitudes=(1.0,), seconds=1.0, rate=RATE):
    """A steady sum of harmonics."""
    time = np.arange(round(seconds * rate)) / rate
    wave = sum(a * np.sin(2 * np.pi * hz * h * time) for h, a in enumerate(amplitudes, 1))
    return (0.5 * wave / np.abs(wave).max()).astype(np.float32)


def note(hz=220.0, tilt=1.0, seconds=0.4, rate=RATE):
    """A tone with an attack and a decay. A larger tilt is darker."""
    wave = tone(hz, np.arange(1.0, 9) ** -tilt, seconds, rate)
    return wave * np.interp(np.linspace(0, 1, len(wave)), [0, 0.2, 1], [0, 1, 0])


def write(path, samples, rate=RATE, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples, rate, **options)
    return path


def write_classes(folder, classes=("bright", "dark"), each=6):
    """A subfolder of distinct notes for each class, which differ in spectral tilt."""
    for number, name in enumerate(classes):
        for take in range(each):
            write(folder / name / f"{take}.wav", note(200 + 11 * take, 0.5 + 2 * number))
    return folder


def touch(folder, *paths):
    """Empty files, for tests that only read names."""
    for path in paths:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).touch()
    return folder


def blobs(classes=("a", "b", "c"), each=20, noise_columns=4, seed=0):
    """`x` and `y` tell the classes apart; the other columns are noise."""
    rng = np.random.default_rng(seed)
    codes = np.repeat(np.arange(len(classes)), each)
    table = pd.DataFrame(rng.normal(size=(len(codes), noise_columns))).add_prefix("noise")
    table["x"] = 6 * codes + rng.normal(size=len(codes))
    table["y"] = 3 * (codes % 2) + rng.normal(size=len(codes))
    return table.assign(label=np.array(classes, dtype=object)[codes])


def awkward_sound(kind, time, hz, noise):
    """A sound of a kind that strains a feature, at the given times."""
    return {
        "sine": np.sin(2 * np.pi * hz * time),
        "clicks": np.arange(len(time)) % (len(time) - 100) == 0,
        "noise": noise,
        "thump": np.cos(2 * np.pi * hz * time) * np.exp(-30 * time),
    }[kind]


def clustered(rng, n_sources, classes=("a", "b"), each=8):
    """Each class has a place of its own in each source, which tells nothing about other sources."""
    cells = [(f"s{n}", name) for n in range(n_sources) for name in classes]
    centres = np.repeat(3 * rng.normal(size=(len(cells), 6)), each, axis=0)
    table = pd.DataFrame(centres + 0.3 * rng.normal(size=centres.shape)).add_prefix("f")
    return table.assign(**dict(zip(["source", "label"], np.repeat(cells, each, 0).T, strict=True)))


def as_notes(table, rng):
    """The table as if `extract` had made it. Its numbers are mixed into a dozen broad features."""
    import instrumentfs as ifs

    numbers = table.select_dtypes("float").reset_index(drop=True)
    mixed = numbers.to_numpy() @ np.linalg.qr(rng.normal(size=(12, numbers.shape[1])))[0].T
    notes = pd.DataFrame(mixed, columns=ifs.list_features("broad")["name"][:12].tolist())
    notes = notes.join(table.drop(columns=numbers.columns).reset_index(drop=True))
    notes.attrs = {"feature_set": "broad", "copies": []}
    return notes


_HIT_TIME = np.arange(RATE // 3) / RATE


def kick(hz=50):
    return (
        np.sin(2 * np.pi * (hz * _HIT_TIME - 3 * np.exp(-40 * _HIT_TIME)))
        * np.exp(-15 * _HIT_TIME)
        / 2
    )


def hats(rng):
    """A closed one and an open one."""
    hiss, time = np.diff(rng.standard_normal(RATE + 2), 2) / 12, np.arange(RATE) / RATE
    return [hiss * np.exp(-time / decay) for decay in (0.015, 0.15)]


def beat(bpm, rng, beats=8):
    """Kicks on the beats, and hats between them."""
    hat = np.diff(rng.normal(size=len(_HIT_TIME) + 2), 2) * np.exp(-45 * _HIT_TIME) / 14
    samples = np.zeros((size := round(beats * 60 / bpm * RATE)) + RATE)
    for eighth in range(2 * beats):
        samples[eighth * size // (2 * beats) :][: len(_HIT_TIME)] += hat if eighth % 2 else kick()
    return samples[:size]


def played(*parts, seconds=1.2, detune=0.0):
    """Each part in turn: a MIDI number or a chord of them, as plucked tones with six harmonics."""
    fade = np.exp(-2 * np.arange(round(seconds * RATE)) / RATE / seconds)
    fade *= np.minimum(np.arange(len(fade))[::-1] / 400, 1)

    def pluck(key):
        return tone(440 * 2 ** ((key + detune - 69) / 12), 1 / np.arange(1, 7), seconds) * fade

    return np.concatenate([np.mean([*map(pluck, np.atleast_1d(x))], axis=0) for x in parts])


def with_chunk(path, chunk):
    """The WAV file, with one more chunk at its end."""
    content = path.read_bytes() + chunk
    path.write_bytes(content[:4] + (len(content) - 8).to_bytes(4, "little") + content[8:])
    return path
