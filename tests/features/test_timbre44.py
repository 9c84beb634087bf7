from importlib import import_module
from importlib.util import find_spec

import numpy as np
import pytest
import scipy.signal

import instrumentfs as ifs
from instrumentfs.audio.condition import condition
from instrumentfs.audio.decode import decode
from instrumentfs.features.catalogue import feature_set
from instrumentfs.features.pitch import UNPITCHED, estimate_pitch
from instrumentfs.features.study44 import frame_curves, mfcc
from signals import RATE, note, tone

TIMBRE44 = feature_set("timbre44")


def features(samples, rate=RATE, **options):
    values = TIMBRE44.compute(condition(np.float32(samples), rate, **options))
    return dict(zip(TIMBRE44.names, values, strict=True))


@pytest.fixture(scope="module")
def cello():
    recording = decode(sorted(ifs.demo_notes().glob("string/cello/*"))[3])
    return condition(recording.samples, recording.rate)


def test_names_order_and_type(cello):
    first = "ZC ZCRM ZCRD RMSM RMSD CentroidM CentroidD BandwidthM BandwidthD FluxM FluxD"
    cepstral = [f"MFCC{n}{kind}" for n in range(1, 14) for kind in "MD"]
    assert TIMBRE44.names == [*first.split(), "HC", "HD", "HS", "HV", "SC", "TC", "LAT", *cepstral]
    assert TIMBRE44.compute(cello).dtype == np.float32


def test_sine():
    found = features(tone(440, seconds=2))
    assert found["ZC"] == pytest.approx(2 * 440 * 2, abs=2)
    assert found["ZCRM"] == pytest.approx(880, rel=0.005)
    assert found["RMSM"] == pytest.approx(0.5**0.5, rel=0.002)


@pytest.mark.parametrize(("hz", "n"), [(220, 30), (1000, 11)])
def test_sawtooth(hz, n):
    amplitudes = 1 / np.arange(1, n + 1)
    found = features(tone(hz, amplitudes))
    assert found["HC"] == pytest.approx(hz * n / amplitudes.sum(), rel=0.01)
    assert found["HV"] < 1e-4


def test_equal_harmonics():
    found = features(tone(300, np.ones(30)))
    assert found["HC"] == pytest.approx(300 * 31 / 2, rel=0.005)
    assert found["HS"] == pytest.approx((29 / (3 * 31)) ** 0.5, rel=0.01)
    assert found["HD"] < 0.02


def test_alternating_harmonics():
    assert features(tone(300, [1, 0.1] * 15))["HD"] == pytest.approx(1.42, abs=0.05)


@pytest.mark.parametrize(("rise", "fall"), [(0.2, 1.0), (0.8, 0.8)])
def test_triangular_envelope(rise, fall):
    wave = tone(880, seconds=rise + fall)
    found = features(
        wave * np.interp(np.arange(len(wave)) / RATE, [0, rise, rise + fall], [0, 1, 0])
    )
    assert found["LAT"] == pytest.approx(np.log10(0.98 * rise), abs=0.025)
    assert found["TC"] == pytest.approx((2 * rise + fall) / 3, abs=0.02)


def test_white_noise_is_finite_and_flagged(rng):
    noise = condition(rng.normal(size=2 * RATE).astype(np.float32), RATE)
    values = dict(zip(TIMBRE44.names, TIMBRE44.compute(noise), strict=True))
    assert values["SC"] == pytest.approx(11_025, rel=0.01)
    assert np.isfinite(list(values.values())).all()
    assert noise.warnings == [UNPITCHED]


def test_gain_with_the_level_kept(cello):
    soft, loud = (features(gain * cello.samples, keep_level=True) for gain in (0.05, 0.5))
    assert loud["MFCC1M"] - soft["MFCC1M"] == pytest.approx(40**0.5, abs=1e-3)
    assert loud["RMSM"] == pytest.approx(10 * soft["RMSM"], rel=1e-4)
    for name in TIMBRE44.names[11:]:
        assert name == "MFCC1M" or loud[name] == pytest.approx(soft[name], rel=2e-3, abs=1e-4)


def test_perception_features_equal_librosa(cello):
    import librosa

    y, framing = cello.samples, {"hop_length": 512, "center": False}
    spectra = np.abs(librosa.stft(y, n_fft=2048, **framing))
    tracks = {
        "ZCR": librosa.feature.zero_crossing_rate(y, frame_length=2048, **framing) * RATE,
        "RMS": librosa.feature.rms(y=y, frame_length=2048, **framing),
        "Centroid": librosa.feature.spectral_centroid(S=spectra, sr=RATE),
        "Bandwidth": librosa.feature.spectral_bandwidth(S=spectra, sr=RATE, p=1),
        "Flux": np.linalg.norm(np.diff(spectra), axis=0),
    }
    ours = dict(zip(TIMBRE44.names, TIMBRE44.compute(cello), strict=True))
    for name, track in tracks.items():
        assert [ours[f"{name}M"], ours[f"{name}D"]] == pytest.approx(
            [track.mean(), track.std()], 1e-3
        )
    hz, power = scipy.signal.welch(y, RATE, "hamming", 1024, detrend=False)
    assert ours["SC"] == pytest.approx(np.average(hz, weights=np.sqrt(power)), rel=1e-3)


def test_mfcc_equals_the_auditory_toolbox(require, cello):
    require(find_spec("python_auditory_toolbox"), "the Auditory Toolbox")
    toolbox = import_module("python_auditory_toolbox.auditory_toolbox")
    # The port's pre-emphasis is a plain gain of 0.03, so it is given the real thing.
    emphasised = scipy.signal.lfilter([1, -0.97], 1, cello.samples.astype(float)) / 0.03
    theirs = toolbox.Mfcc(emphasised, RATE, 100)[0].T
    np.testing.assert_allclose(mfcc(cello.samples)[: len(theirs)], theirs, atol=2e-3)


@pytest.mark.parametrize("hz", [27.5, 41.2, 110, 523.3, 2093, 4186])
def test_pitch_covers_the_piano(hz):
    pitch = estimate_pitch(condition(tone(hz, [1, 0.6, 0.3], 1.5), RATE))
    assert pitch.is_clear
    assert pitch.hz == pytest.approx(hz, rel=0.01)


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("name", ["timbre44", "auditory44"])
def test_any_sound_gives_finite_values_whatever_its_level(name, seed):
    rng = np.random.default_rng(seed)
    rate = int(rng.choice([8_000, 22_050, 48_000, 96_000]))
    sound = note(rng.uniform(30, 450), rng.uniform(0, 3), rng.uniform(0.05, 0.5), rate)
    sound = np.float32(sound + rng.normal(size=len(sound)) * 10 ** rng.uniform(-4, 0))
    plain, scaled = (feature_set(name).compute(condition(sound * g, rate)) for g in (1, 2.0**-20))
    assert np.isfinite(plain).all()
    np.testing.assert_allclose(scaled, plain, rtol=1e-4, atol=1e-5)


def test_the_blocks_of_a_long_note_join(monkeypatch):
    sound = condition(note(seconds=1), RATE)
    whole = frame_curves(sound)
    monkeypatch.setattr("instrumentfs.audio.fourier._BLOCK_VALUES", 1)
    np.testing.assert_allclose(frame_curves(sound), whole, rtol=1e-4, atol=1e-4)
