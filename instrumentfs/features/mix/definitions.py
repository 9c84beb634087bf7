"""The instruments that the model for mixes knows, and the names of the `mix` features."""

from ..definitions import Feature

PITCHED = (
    *("trumpet", "horn", "trombone", "tuba", "flute", "oboe", "clarinet", "bassoon", "saxophone"),
    *("violin", "viola", "cello", "double_bass"),
    *("piano", "guitar", "bass_guitar", "organ", "voice"),
)
OTHER, DRUMS = "other", "drums"  # the first is any other pitched sound, and is never listed
INSTRUMENTS = (*PITCHED, DRUMS)
HIDDEN_UNITS, N_BANDS = 384, 28

MIX_FEATURES = (
    *(
        Feature(f"mix_{name}{ending}", "names", "", meaning.format(name.replace("_", " ")))
        for ending, meaning in (
            ("", "how much of the time the model for mixes hears {}"),
            ("_sure", "how much of the time it is sure of {}"),
            ("_often", "how surely it hears {} for a quarter of the time"),
            ("_peak", "how surely it hears {} in its clearest second"),
        )
        for name in (*PITCHED, OTHER, DRUMS)
    ),
    *(
        Feature(
            f"mix_unit{n + 1}", "units", "", f"mean of its hidden unit {n + 1}, over the pitches"
        )
        for n in range(HIDDEN_UNITS)
    ),
    *(
        Feature(f"mix_{stem}{n + 1}", "bands", "dB", f"{meaning} band {n + 1}, from low to high")
        for stem, meaning in (("level", "mean level of"), ("change", "mean change in the level of"))
        for n in range(N_BANDS)
    ),
)
