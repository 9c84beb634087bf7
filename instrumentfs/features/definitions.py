"""The `Feature` type, and the study's and librosa's features. It has no slow imports."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Feature:
    """One column of a feature table."""

    name: str
    group: str
    unit: str
    meaning: str


def _over_frames(stem: str, group: str, unit: str, meaning: str) -> list[Feature]:
    return [
        Feature(f"{stem}M", group, unit, f"mean {meaning}"),
        Feature(f"{stem}D", group, unit, f"standard deviation of the {meaning}"),
    ]


# As notes are usually measured, and with the level kept.
RMS_MEANINGS = (
    "fullness: root mean square of a frame, once the note is scaled to a peak of 1",
    "level: root mean square of a frame, as recorded",
)
_PERCEPTION = [
    ("ZCR", "1/s", "zero-crossing rate: high for noisy or high sounds"),
    ("RMS", "", RMS_MEANINGS[0]),
    ("Centroid", "Hz", "spectral centroid: brightness"),
    ("Bandwidth", "Hz", "absolute distance of the spectrum from its centroid"),
    ("Flux", "", "Euclidean distance between consecutive spectra"),
]
_MPEG7 = [
    ("HC", "Hz", "harmonic centroid: the amplitude-weighted mean frequency of the harmonics"),
    ("HD", "", "harmonic deviation: how far harmonics stray from their neighbours' level"),
    ("HS", "", "harmonic spread: the width of the harmonics around HC, relative to HC"),
    ("HV", "", "harmonic variation: 1 - cosine similarity of consecutive frames' harmonics"),
    ("SC", "Hz", "spectral centroid of the whole note"),
    ("TC", "s", "temporal centroid: the envelope's centre of mass"),
    ("LAT", "log10 s", "log attack time: from 2% of the envelope's peak to the peak"),
]
GROUP_MEANINGS = {
    "mfcc": "MFCCs, or mel-frequency cepstral coefficients, describe the shape of a spectrum.",
    "mpeg7": "MPEG-7 is a standard for describing media. Its timbre features measure a note's "
    "harmonics and its attack.",
    "perception": "The perception features measure noisiness, brightness and change.",
}
_CEPSTRAL = {1: "overall log level", 2: "spectral tilt"}

STUDY_FEATURES = (
    Feature("ZC", "perception", "count", "zero crossings in the whole note"),
    *(f for stem, *rest in _PERCEPTION for f in _over_frames(stem, "perception", *rest)),
    *(Feature(name, "mpeg7", unit, meaning) for name, unit, meaning in _MPEG7),
    *(
        feature
        for n in range(1, 14)
        for feature in _over_frames(
            f"MFCC{n}",
            "mfcc",
            "",
            f"cepstral coefficient c{n - 1}: "
            + _CEPSTRAL.get(n, f"ripple of {n - 1} half-cycles across the mel spectrum"),
        )
    ),
)


FRAME_COLUMNS = (
    "time",
    *(stem for stem, *_ in _PERCEPTION),
    *(f"MFCC{n}" for n in range(1, 14)),
)

# Each curve's stem, number of rows, group, unit and meaning.
LIBROSA_CURVES = (
    ("mfcc", 20, "mfcc", "", "mel-frequency cepstral coefficient {}"),
    ("delta", 20, "delta", "", "slope in time of cepstral coefficient {}"),
    ("chroma", 12, "tonal", "", "strength of pitch class {}, counting from C"),
    ("tonnetz", 6, "tonal", "", "tonal centroid's coordinate {}"),
    ("contrast", 7, "spectral", "dB", "peaks above the valleys in octave band {}"),
    ("rolloff", 1, "spectral", "Hz", "frequency below which 85% of the spectrum lies"),
    ("flatness", 1, "spectral", "", "spectral flatness: 1 for white noise, 0 for a pure tone"),
)
LIBROSA_FEATURES = tuple(
    Feature(
        f"librosa_{stem}{row if rows > 1 else ''}_{statistic}",
        f"librosa_{group}",
        unit,
        f"{words} {meaning.format(row)}",
    )
    for stem, rows, group, unit, meaning in LIBROSA_CURVES
    for row in range(1, rows + 1)
    for statistic, words in (("mean", "mean"), ("std", "standard deviation of the"))
)
