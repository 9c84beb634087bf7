"""How many planted copies are found by their sound, and what else is grouped.

Copies of some of the recordings are re-encoded, re-levelled, resampled, padded, flipped and made
stereo, in random combinations. They are counted twice: by signature alone, as folds find them, and
by `duplicates`. Other recordings get a copy with a quarter of a second changed, which `duplicates`
should keep apart. Groups among the originals are listed, since some may be real.
"""

import argparse
import tempfile
import time
from collections import Counter, defaultdict
from itertools import compress, cycle, islice
from pathlib import Path

import av
import numpy as np
import soundfile
import soxr

import instrumentfs as ifs
from instrumentfs.audio.condition import Note, condition
from instrumentfs.audio.copies import SIGNATURE_BYTES, same_sounds, signature
from instrumentfs.audio.decode import Recording, decode
from instrumentfs.data.paths import find_audio
from instrumentfs.errors import AudioError

# Container, codec, bit rate and the container's options.
FFMPEG = {
    "MP3 64": ("mp3", "libmp3lame", 64_000, {}),
    "MP3 64, no header": ("mp3", "libmp3lame", 64_000, {"write_xing": "0"}),
    "MP3 128, no header": ("mp3", "libmp3lame", 128_000, {"write_xing": "0"}),
    "MP3 320": ("mp3", "libmp3lame", 320_000, {}),
    "AAC 96": ("ipod", "aac", 96_000, {}),
    "Opus 64": ("ogg", "libopus", 64_000, {}),
}
LIBSNDFILE = {"Vorbis": ("OGG", "VORBIS"), "8 bit": ("WAV", "PCM_U8"), "16 bit": ("WAV", "PCM_16")}
ENCODINGS = [*FFMPEG, *LIBSNDFILE]


def plant(original: Recording, encoding: str, target: Path, rng: np.random.Generator) -> None:
    """Write an altered copy."""
    rate = int(rng.choice([16_000, 22_050, 44_100, 48_000]))
    samples = soxr.resample(original.samples, original.rate, rate)
    level = rng.uniform(0.5 if encoding == "8 bit" else 0.05, 0.95) * rng.choice([-1, 1])
    samples *= level / np.abs(samples).max()
    if rng.random() < 0.5:
        samples = np.pad(samples, rng.integers(0, rate, 2))
    channels = np.outer(samples, [1, 0.7] if rng.random() < 0.3 else [1]).astype(np.float32)
    if encoding in LIBSNDFILE:
        kind, subtype = LIBSNDFILE[encoding]
        soundfile.write(target, channels, rate, subtype, format=kind)
        return
    kind, codec, bit_rate, options = FFMPEG[encoding]
    layout = ["mono", "stereo"][channels.shape[1] - 1]
    with av.open(str(target), "w", kind, options) as container:
        # The default AAC coder of some FFmpeg versions never ends on digital silence.
        coding = {"b": str(bit_rate)} | ({"aac_coder": "fast"} if codec == "aac" else {})
        track = container.add_stream(
            codec, 48_000 if codec == "libopus" else rate, coding, layout=layout
        )
        frame = av.AudioFrame.from_ndarray(channels.reshape(1, -1), "flt", layout)
        frame.sample_rate, frame.pts = rate, 0
        container.mux([*track.encode(frame), *track.encode()])


def is_sustained(recording: Recording) -> bool:
    """Whether it still comes within 20 dB of its peak after 1.5 s."""
    levels = np.abs(recording.samples)
    return levels[3 * recording.rate // 2 :].max(initial=0) > levels.max() / 10


def changed(original: Recording, rng: np.random.Generator) -> Recording:
    """The recording with a quarter of a second, after its first, reversed or 12 dB softer."""
    samples, size = original.samples.copy(), original.rate // 4
    starts = np.arange(5 * size, len(samples) - size, size)
    part = samples[max(starts, key=lambda start: samples[start : start + size].std()) :][:size]
    part[:] = part[::-1] if rng.random() < 0.5 else part / 4
    return Recording(samples, original.rate)


def note_of(path: Path) -> Note:
    recording = decode(path)
    return condition(recording.samples, recording.rate)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, action="append", required=True, help="may repeat")
    parser.add_argument("--copies", type=int, default=900)
    parser.add_argument("--changed", type=int, default=180)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--many", type=int, default=100_000, help="signatures to time grouping on")
    options = parser.parse_args()
    rng = np.random.default_rng(options.seed)

    paths, signatures, seconds = [], [], []
    for path in [folder / name for folder in options.folder for name in find_audio(folder)[0]]:
        try:
            note = note_of(path)
        except AudioError:
            continue
        start = time.process_time()
        signatures.append(signature(note))
        seconds.append(time.process_time() - start)
        paths.append(path)
    print(
        f"{len(paths)} sounds; {SIGNATURE_BYTES} bytes and {np.median(seconds) * 1e3:.2f} ms each"
    )

    order = rng.permutation(len(paths))
    chosen = order[: options.copies]
    encodings = [ENCODINGS[number % len(ENCODINGS)] for number in range(len(chosen))]
    with tempfile.TemporaryDirectory() as scratch:
        copies = [Path(scratch, f"copy{number}") for number in range(len(chosen))]
        for original, encoding, copy in zip(chosen, encodings, copies, strict=True):
            plant(decode(paths[original]), encoding, copy, rng)
            try:
                signatures.append(signature(note_of(copy)))
            except AudioError:  # a tick that has become too short counts as missed
                signatures.append(bytes(SIGNATURE_BYTES))
        others = ((paths[n], decode(paths[n])) for n in order[options.copies :])
        long = ((path, x) for path, x in others if is_sustained(x))
        variants = {}
        for encoding, (path, recording) in zip(cycle(ENCODINGS), islice(long, options.changed)):
            variants[path] = Path(scratch, f"changed{len(variants)}")
            plant(changed(recording, rng), encoding, variants[path], rng)
        confirmed = ifs.duplicates([*paths, *copies, *variants.values()], cache=False)["groups"]
    group_of = {Path(path): number for number, group in enumerate(confirmed) for path in group}

    def are_grouped(one: Path, other: Path) -> bool:
        return group_of.get(one, -1) == group_of.get(other, -2)

    groups = same_sounds(signatures)
    by_signature = groups[chosen] == groups[len(paths) :]
    by_duplicates = [are_grouped(paths[n], copy) for n, copy in zip(chosen, copies, strict=True)]
    for name, is_found, numbers in [
        ("Signatures", by_signature, groups),
        ("duplicates", by_duplicates, [group_of.get(path, path) for path in paths]),
    ]:
        found = Counter(compress(encodings, is_found))
        print(f"{name} found {found.total()} of {len(chosen)} planted copies:", dict(found))
        members = defaultdict(list)
        for path, number in zip(paths, numbers, strict=False):
            members[number].append(str(path))
        print(*(" = ".join(group) for group in members.values() if len(group) > 1), sep="\n")
    joined = sum(are_grouped(*pair) for pair in variants.items())
    print(f"duplicates joined {joined} of {len(variants)} changed copies to their originals.")

    # Each made-up signature is a real one with the lowest bit of some bytes changed, so that every
    # one has near neighbours to confirm.
    real = np.frombuffer(b"".join(signatures), np.uint8).reshape(len(signatures), -1)
    many = real[rng.integers(len(real), size=options.many)]
    many ^= rng.integers(16, size=many.shape, dtype=np.uint8) == 0
    start = time.process_time()
    same_sounds([each.tobytes() for each in many])
    print(f"Grouping {options.many:,} signatures took {time.process_time() - start:.1f} s.")


if __name__ == "__main__":
    main()
