"""The features that papers usually take from librosa, computed by librosa itself."""

import warnings

import librosa
import numpy as np

from ..audio.condition import RATE, Note
from ..util.compiled import avoid_unwritable_cache
from .definitions import LIBROSA_CURVES
from .study44 import mean_and_deviation

_RATE = 22_050  # as `librosa.load` gives it

avoid_unwritable_cache()


def librosa_features(note: Note) -> np.ndarray:
    """The mean and deviation of each curve, with librosa's default frames."""
    y = librosa.resample(note.samples * np.float32(note.gain), orig_sr=RATE, target_sr=_RATE)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "n_fft=.* is too large|Trying to estimate tuning")
        magnitude = np.abs(librosa.stft(y))
        mel = librosa.feature.melspectrogram(S=magnitude**2, sr=_RATE)
        chroma = librosa.feature.chroma_stft(S=magnitude**2, sr=_RATE)
    mfcc = librosa.feature.mfcc(S=librosa.power_to_db(mel))
    curves = {
        "mfcc": mfcc,
        "delta": librosa.feature.delta(mfcc, mode="nearest"),  # a hit may have under nine frames
        "chroma": chroma,
        "tonnetz": librosa.feature.tonnetz(chroma=chroma),
        "contrast": librosa.feature.spectral_contrast(S=magnitude, sr=_RATE),
        "rolloff": librosa.feature.spectral_rolloff(S=magnitude, sr=_RATE),
        "flatness": librosa.feature.spectral_flatness(S=magnitude),
    }
    rows = np.vstack([curves[stem] for stem, *_ in LIBROSA_CURVES])
    return mean_and_deviation(rows.T).astype(np.float32)
