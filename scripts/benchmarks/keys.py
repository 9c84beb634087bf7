"""Find keys beside Essentia's `KeyExtractor`, and beside chroma with Krumhansl's profiles.

    python scripts/benchmarks/keys.py INDEX [--named FOLDER]

INDEX is a manifest of single notes, with `source` and `instrument`, that the model has not learnt.
Chords and loops are made up from them, by the composer that made the training sounds, which
flatters `predict`. FOLDER holds real sounds with keys in their names. Essentia is optional.
"""

import argparse
import sys
import tempfile
import warnings
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

import librosa
import numpy as np
import pandas as pd
import soundfile

import instrumentfs as ifs
from instrumentfs.audio.condition import RATE, condition
from instrumentfs.audio.decode import decode
from instrumentfs.data.paths import find_audio
from instrumentfs.recognition.keys.estimation import PROFILES
from instrumentfs.util.keys import KEYS, named_key, read_key
from measuring import markdown_table

sys.path.append(str(Path(__file__).parents[1]))
from category_model.material import players
from key_model.playing import Band
from model_sources.manifest import RECORDED, SourceNote

# The class whose parts each of the manifest's instruments plays.
STANDS_IN = {"electric_piano": "piano", "banjo": "guitar", "synth_pad": "organ"}
STANDS_IN |= {"synth_bass": "bass_guitar", "synth_lead": "accordion"}


def made_up(index: Path, count: int, folder: Path) -> dict[str, dict[Path, str]]:
    notes = []
    for row in pd.read_csv(index).itertuples():
        recording = decode(index.parent / row.path)
        samples = condition(recording.samples, recording.rate, hits=True).samples
        name = STANDS_IN.get(row.instrument, row.instrument)
        notes.append(SourceNote(samples, name, "", row.source, RECORDED))
    band, rng, found = Band(players(notes)), np.random.default_rng(0), {}
    for kind, make in {"made-up chords": band.chord, "made-up loops": band.loop}.items():
        found[kind] = {}
        for number in range(count):
            played, file = make(rng), folder / f"{kind} {number}.wav"
            soundfile.write(file, played.samples, RATE, "FLOAT")
            found[kind][file] = played.key
    return found


def by_chroma(file: Path) -> str:
    samples, rate = librosa.load(file)
    chroma = librosa.feature.chroma_cqt(y=samples, sr=rate).mean(axis=1)
    fits = [np.corrcoef(chroma, np.roll(x, tonic))[0, 1] for x in PROFILES for tonic in range(12)]
    return KEYS[np.argmax(fits)]


def by_essentia(file: Path) -> str | None:
    import essentia
    import essentia.standard as algorithms

    essentia.log.warningActive = False

    tonic, mode, _ = algorithms.KeyExtractor()(algorithms.MonoLoader(filename=str(file))())
    return read_key(f"{tonic} {mode}")


def main() -> None:
    parser = argparse.ArgumentParser(description=(__doc__ or "").partition("\n")[0])
    parser.add_argument("index", type=Path)
    parser.add_argument("--named", type=Path)
    parser.add_argument("--count", type=int, default=200, help="of chords, and of loops")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    peers: dict[str, Callable[[Path], str | None]] = {"chroma": by_chroma}
    peers |= {"Essentia": by_essentia} if find_spec("essentia") else {}
    with tempfile.TemporaryDirectory() as folder:
        sets, rows = made_up(options.index, options.count, Path(folder)), []
        if options.named:
            files = [options.named / each for each in find_audio(options.named)[0]]
            sets["named"] = {x: key for x in files if (key := named_key(x.stem))}
        for kind, truth in sets.items():
            answers = ifs.predict(list(truth), cache=False, strict=True)["predictions"]
            found = [[x["key"] for x in answers], *(list(map(x, truth)) for x in peers.values())]
            right = (np.array(found, object) == list(truth.values())).mean(axis=1)
            rows.append([kind, len(truth), *(f"{each:.0%}" for each in right)])
    print(markdown_table(["sounds", "number", "`predict`", *peers], rows))


if __name__ == "__main__":
    main()
