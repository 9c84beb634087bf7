"""`--split-notes` on hits that follow each other closely."""

import numpy as np
import pytest
import soundfile
import soxr

import instrumentfs as ifs
from instrumentfs.audio.attacks import cut_at_attacks
from instrumentfs.audio.split import split_notes
from signals import RATE, kick, tone


def hits(names, gap, rng):
    time = np.arange(len(kick())) / RATE
    noise = rng.normal(size=len(time) + 1)
    kit = {
        "k": kick(),
        "s": (noise[1:] / 5 + np.sin(1_200 * time) / 3) * np.exp(-25 * time),
        "h": np.diff(noise) * np.exp(-60 * time) / 20,
    }
    starts = 0.1 + gap * np.arange(len(names))
    samples = np.zeros(round((starts[-1] + 0.5) * RATE))
    for start, name in zip(starts, names, strict=True):
        samples[round(start * RATE) :][: len(time)] += kit[name]
    return samples, starts


@pytest.mark.parametrize("rate", [44_100, 48_000, 96_000])
@pytest.mark.parametrize("gap", [15 / 128, 15 / 174, 0.08])
def test_every_sixteenth_is_cut_just_before_its_attack(gap, rate, rng):
    samples, starts = hits("khhhshhhkhkhshhh" * 2, gap, rng)
    table = ifs.extract(soxr.resample(samples, RATE, rate), sr=rate, split_notes=True)
    assert table["start"].tolist() == pytest.approx(starts - 0.005, abs=0.005)
    assert (table["end"][:-1].to_numpy() <= table["start"][1:].to_numpy()).all()


@pytest.mark.parametrize("names", ["ss", "sk", "ks"])
def test_two_hits_alone_are_parted(names, rng):
    samples, starts = hits(names, 0.08, rng)
    found = ifs.extract(samples, sr=RATE, split_notes=True)["start"].tolist()
    assert found == pytest.approx(starts - 0.005, abs=0.005)


def test_held_notes_are_not_cut_again(demo_files):
    pulses = [tone(hz, np.ones(60), 2) for hz in (33, 41, 55)]  # each period has a sharp edge
    swelling = tone(440, seconds=3) * (3 + np.sin(np.arange(3 * RATE) * 40 / RATE))
    for samples in [*pulses, swelling, *(soundfile.read(file)[0] for file in demo_files)]:
        spans = split_notes(samples := np.float32(samples), RATE)
        assert len(cut_at_attacks(samples, RATE, spans)) <= len(spans)


def test_spans_stay_in_order_whatever_the_sound(rng):
    for _ in range(40):
        levels = np.repeat(rng.random(30) ** 6, rng.integers(50, 5_000, 30))
        samples = np.float32(levels * rng.normal(size=len(levels)))
        edges = np.ravel(cut_at_attacks(samples, RATE, split_notes(samples, RATE)))
        assert (np.diff(edges, prepend=0, append=len(samples)) >= 0).all()
        assert (np.diff(edges)[::2] > 0).all()
