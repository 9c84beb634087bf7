"""How many planted copies are found by their sound, and what else is grouped.

Copies of some of the recordings are re-encoded, re-levelled, resampled, padded, flipped and made
stereo, in random combinations. Groups among the originals are listed, since some may be real.
"""

import argparse
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path

import av
import numpy as np
import soundfile
import soxr

from instrumentfs.audio.condition import Note, condition
from instrumentfs.audio.copies import SIGNATURE_BYTES, same_sounds, signature
from instrumentfs.audio.decode import Recording, decode
from instrumentfs.datasets.paths import find_audio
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
        track = container.add_stream(codec, 48_000 if codec == "libopus" else rate, layout=layout)
        track.bit_rate = bit_rate
        frame = av.AudioFrame.from_ndarray(channels.reshape(1, -1), "flt", layout)
        frame.sample_rate, frame.pts = rate, 0
        container.mux([*track.encode(frame), *track.encode()])


def note_of(path: Path) -> Note:
    recording = decode(path)
    return condition(recording.samples, recording.rate)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, action="append", required=True, help="may repeat")
    parser.add_argument("--copies", type=int, default=900)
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

    chosen = rng.permutation(len(paths))[: options.copies]
    encodings = [ENCODINGS[number % len(ENCODINGS)] for number in range(len(chosen))]
    with tempfile.TemporaryDirectory() as scratch:
        for original, encoding in zip(chosen, encodings, strict=True):
            plant(decode(paths[original]), encoding, Path(scratch, "copy"), rng)
            try:
                signatures.append(signature(note_of(Path(scratch, "copy"))))
            except AudioError:  # a tick that has become too short counts as missed
                signatures.append(bytes(SIGNATURE_BYTES))
    groups = same_sounds(signatures)
    is_found = groups[chosen] == groups[len(paths) :]
    found = Counter(np.array(encodings)[is_found])
    for encoding, planted in Counter(encodings).items():
        print(f"{encoding}: {found[encoding]} of {planted}")
    print(f"Found {is_found.sum()} of {len(chosen)} planted copies. Groups among the originals:")
    members = defaultdict(list)
    for path, group in zip(paths, groups, strict=False):
        members[group].append(str(path))
    print(*(" = ".join(group) for group in members.values() if len(group) > 1), sep="\n")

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
