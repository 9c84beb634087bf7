"""Time `extract --features hf:MODEL` on a folder of notes, beside a plain transformers loop.

    python scripts/benchmarks/embeddings.py NOTES [MODEL...]

Each is a whole process, from its start until its file is written, with no features in the cache.
They take turns on the same seeded sample. The models are downloaded beforehand.
"""

import argparse
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import instrumentfs as ifs
from instrumentfs.data.paths import find_audio
from measuring import markdown_table, run_command

PLAIN_LOOP = """
import pathlib, sys
import numpy, soundfile, soxr, torch, transformers

name, folder, output = sys.argv[1:]
extractor = transformers.AutoFeatureExtractor.from_pretrained(name)
model = transformers.AutoModel.from_pretrained(name).eval()
model = model.get_encoder() if model.config.is_encoder_decoder else model
model.to("cuda" if torch.cuda.is_available() else "cpu")
rows = []
for file in sorted(pathlib.Path(folder).iterdir()):
    samples, rate = soundfile.read(file, dtype="float32", always_2d=True)
    samples = soxr.resample(samples.mean(axis=1), rate, extractor.sampling_rate)
    inputs = extractor(samples, sampling_rate=extractor.sampling_rate, return_tensors="pt")
    with torch.inference_mode():
        rows.append(model(**inputs.to(model.device)).last_hidden_state[0].mean(0).cpu().numpy())
numpy.save(output, rows)
"""


def plain_seconds(*arguments: object) -> float:
    start = time.perf_counter()
    command = [sys.executable, "-c", PLAIN_LOOP, *map(str, arguments)]
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notes", type=Path)
    defaults = ["openai/whisper-tiny", "facebook/wav2vec2-base-960h"]
    parser.add_argument("models", nargs="*", default=defaults)
    parser.add_argument("--sample", type=int, default=100, help="notes")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    files = np.random.default_rng(0).permutation(find_audio(options.notes)[0])[: options.sample]
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        (folder := Path(scratch, "notes")).mkdir()
        for number, file in enumerate(files):
            shutil.copy(options.notes / file, folder / f"{number}{Path(file).suffix}")
        for name in options.models:
            ifs.list_features(f"hf:{name}")
            ours = ["extract", folder, "--features", f"hf:{name}", "--no-cache", "-o"]
            pairs = [
                (
                    plain_seconds(name, folder, Path(scratch, "plain.npy")),
                    run_command(*ours, Path(scratch, "ours.csv")).seconds,
                )
                for _ in range(options.rounds)
            ]
            medians = [f"{statistics.median(times):.1f}" for times in zip(*pairs, strict=True)]
            ratio = statistics.median(plain / mine for plain, mine in pairs)
            rows.append([f"`{name}`", *medians, f"{ratio:.2f}"])
    print(markdown_table(["model", "a plain loop, s", "`extract`, s", "times as fast"], rows))


if __name__ == "__main__":
    main()
