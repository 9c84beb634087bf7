"""Names, units and meanings of the `robust` features."""

from ..definitions import Feature

# The features of one stem: {suffix of the name: the words that fill the gap in the meaning}.
Variants = dict[str, str]

_ONE: Variants = {"": ""}
_GROUPS: Variants = {"1": "harmonic 1", "2": "harmonic 2"} | {
    f"{low}to{high}": f"harmonics {low} to {high}" for low, high in ((3, 4), (5, 8), (9, 20))
}
_PARTS: Variants = {"Sustain": "in the sustain", "Onset": "at the onset"}
_LEVEL_AND_PITCH: Variants = {"Level": "levels", "Pitch": "pitches"}


def _numbered(numbers: range | tuple[int, ...]) -> Variants:
    return {str(n): str(n) for n in numbers}


def _ranges(*pairs: tuple[int, int]) -> Variants:
    return {f"{low}to{high}": f"{low} to {high}" for low, high in pairs}


def _third_octaves(lowest: int, count: int) -> Variants:
    return _numbered(tuple(int(float(f"{lowest * 2 ** (n / 3):.2g}")) for n in range(count)))


_HARMONICS = _numbered(range(1, 11)) | _ranges((11, 14), (15, 20))
_MOMENTS = _numbered((15, 40, 80, 160))
_RATES = _ranges((4, 8), (8, 15), (15, 29), (29, 75))
_BURST_BANDS = _ranges((0, 300), (300, 700), (700, 1500), (1500, 3000), (3000, 6000), (6000, 10000))
_RISES = {
    "To10": "from the start to 10 dB",
    "To3": "from the start to 3 dB",
    "10To3": "from 10 dB to 3 dB",
}
_CORRELATIONS = {
    "1With2": "the levels of harmonics 1 and 2",
    "Levels": "the levels of neighbouring harmonics",
    "Pitches": "the pitches of neighbouring harmonics",
    "PitchHarmonics": "the pitch and a harmonic's level",
    "PitchHarmonicsAbs": "the pitch and a harmonic's level, without its sign",
    "PitchLevel": "the pitch and the level",
    "LevelBrightness": "the level and the brightness",
}
_PULSES = {
    "Low": "of harmonics 1 to 5 in the sustain",
    "High": "of harmonics 4 to 12 in the sustain",
    "Attack": "in the attack",
    "Sustain": "of the strong harmonics in the sustain",
    "Onset": "of the strong harmonics at the onset",
}
_CHIRPS = {"All": "of harmonics 1 to 12 in the sustain"} | {n: _PULSES[n] for n in _PARTS}
_LOCKS = {"Low": _PULSES["Low"], "Sustain": "in the sustain", "Attack": "in the attack"}

Entry = tuple[str, Variants, str, str]  # stem, variants, unit, meaning


def _modulation_entries(band: str, rates: str) -> list[Entry]:
    depths = {name: name.lower() for name in ("Level", "Pitch", "Brightness")}
    entries = [
        ("Shimmer", _GROUPS, "ln dB", "mean swing in the level of {}"),
        ("Jitter", _GROUPS, "ln cents", "mean swing in the pitch of {}"),
        ("Depth", depths, "ln", "mean swing in the whole note's {}"),
        ("Scatter", _LEVEL_AND_PITCH, "ln", "swing that the harmonics' {} do not share"),
        ("ScatterShare", _LEVEL_AND_PITCH, "ln", "unshared over whole swing of the harmonics' {}"),
        ("ShimmerPerCent", _ONE, "ln dB/cent", "swing of the harmonics' levels over that of pitch"),
        ("Correlation", _CORRELATIONS, "", "correlation of {}"),
    ]
    return [(band + stem, each, unit, f"{text}, {rates}") for stem, each, unit, text in entries]


_ENTRIES: dict[str, list[Entry]] = {
    "harmonics": [
        ("LogF0", _ONE, "log2 Hz", "fundamental frequency"),
        ("Aperiodicity", _ONE, "log10", "depth of YIN's dip: -4 for a steady tone, 0 for noise"),
        ("Harmonic", _HARMONICS, "dB", "share of the sustain's power in harmonic {}"),
        ("Prominence", _numbered((2, 3, 4, 6)), "dB", "harmonic {} over its neighbours' mean"),
        ("Irregularity", _ranges((2, 4), (5, 9), (10, 19)), "ln dB", "jaggedness of harmonics {}"),
        ("CentreHarmonic", _ONE, "octaves", "brightness: mean log2 of the harmonic number"),
        ("SpreadHarmonic", _ONE, "octaves", "deviation of the harmonics around CentreHarmonic"),
        ("CentreFrequency", _ONE, "log2 Hz", "CentreHarmonic as a frequency"),
        ("PeakFrequency", _ONE, "log2 Hz", "where the strongest harmonics lie"),
        ("Noise", _GROUPS, "dB", "noise beside {} in the sustain, over the harmonic power"),
        ("AttackNoise", _GROUPS, "dB", "noise beside {} in the attack, over the harmonic power"),
        ("Stretch", _GROUPS, "asinh", "how sharp of a whole multiple, in 2 cents, lie {}"),
        ("Inharmonicity", _ONE, "ln cents", "mean distance of a harmonic from a whole multiple"),
    ],
    "resonances": [
        ("Envelope", _third_octaves(100, 20), "dB", "line through the harmonics at {} Hz"),
        ("EnvelopeRipple", _numbered(range(1, 9)), "dB", "ripple of {} half-cycles in Envelope"),
        ("Edge", _numbered((6, 15, 30, 45)), "log2 Hz", "top of Envelope within {} dB of its peak"),
        ("Subharmonic", _ONE, "dB", "share of the power at 0.3 to 0.72 of the fundamental"),
        (
            "Body",
            _third_octaves(63, 13),
            "dB",
            "noise between the harmonics at {} Hz, less its mean",
        ),
    ],
    "attack": [
        (
            "Burst",
            _BURST_BANDS,
            "dB",
            "{} Hz in the first 23 ms, over its level in the first 0.3 s",
        ),
        ("Rise", _RISES, "ln s", "time {} below the early peak"),
        ("GroupRise", _GROUPS, "ln s", "rise of {} from 20 dB to 3 dB below the early peak"),
        ("Delay", _GROUPS, "asinh", "lag, in 10 ms, of the onset of {} behind the note's"),
        ("AttackBalance", _GROUPS, "dB", "share of {} in the attack, over that in the sustain"),
        ("LevelAt", _MOMENTS, "dB", "level after {} ms, relative to the peak"),
        ("BrightnessAt", _MOMENTS, "octaves", "brightness after {} ms, less the sustain's"),
        (
            "GlideAt",
            _numbered((0, 30, 70, 150)),
            "asinh",
            "mistuning, in 8 cents, {} ms from onset",
        ),
        ("Blips", _ONE, "ln dB", "summed falls of a harmonic while the note rises"),
        ("Asynchrony", _ONE, "ln dB", "how differently the harmonics rise from frame to frame"),
        ("AttackGrowth", _GROUPS, "dB/dB", "growth of the share of {} with level, in the attack"),
        ("SustainGrowth", _GROUPS, "dB/dB", "growth of the share of {} with level, afterwards"),
        ("Decay", _ONE, "asinh", "slope of the level in the sustain, in dB per 0.1 s"),
        ("EarlyDecay", _ONE, "asinh", "slope of the level for 0.2 s after the attack"),
        ("BrightnessDecay", _ONE, "asinh", "slope of the brightness, in octaves per second"),
    ],
    "modulation": [
        *_modulation_entries("Fast", "above 19 Hz"),
        *_modulation_entries("Mid", "at 3 to 19 Hz"),
        ("SlowPitch", _ONE, "ln cents", "mean wander of the pitch, below 3 Hz"),
        (
            "SlowScatter",
            _ONE,
            "ln dB",
            "wander that the harmonics' levels do not share, below 3 Hz",
        ),
        ("LevelRate", _RATES, "ln", "share of the level's movement at {} Hz"),
        ("PitchRate", _RATES, "ln", "share of the pitch's movement at {} Hz"),
        ("HarmonicRate", _RATES, "ln", "share of the movement of harmonics 1 to 4 at {} Hz"),
    ],
    "waveform": [
        ("Pulse", _PULSES, "", "cosine of the phase bend (1 for a pulse train) {}"),
        ("Chirp", _CHIRPS, "", "sine of the phase bend (highs before or after lows) {}"),
        ("PhaseLock", _LOCKS, "", "steadiness of the phase bend {}"),
        ("PhaseCoupling", _PARTS, "", "agreement of phase(k+1) - phase(k) - phase(1) over k, {}"),
        ("ShapeKept", _ONE, "", "likeness of the phase bends at the onset and in the sustain"),
        ("PhaseDrift", {n: _LOCKS[n] for n in ("Sustain", "Attack")}, "ln", "turn of the bends {}"),
    ],
}

STEMS = tuple(entry[0] for entries in _ENTRIES.values() for entry in entries)
ROBUST_FEATURES = tuple(
    Feature(stem + suffix, group, unit, meaning.format(words))
    for group, entries in _ENTRIES.items()
    for stem, variants, unit, meaning in entries
    for suffix, words in variants.items()
)
