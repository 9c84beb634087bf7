"""The nearest thing to the 44 features in Essentia, for `runner.py`.

It is written to be quick: algorithms are built once, and one spectrum serves every feature. It
does less than `timbre44`, which conditions the note and takes four transforms.
"""

import essentia
import essentia.standard as algorithms
import numpy as np

RATE, FRAME, HOP = 44_100, 2048, 512


class EssentiaRecipe:
    def __init__(self) -> None:
        essentia.log.warningActive = False
        self.window, self.spectrum = algorithms.Windowing(type="hann"), algorithms.Spectrum()
        self.crossings, self.rms = algorithms.ZeroCrossingRate(), algorithms.RMS()
        self.centroid = algorithms.Centroid(range=RATE / 2)
        self.moments = algorithms.CentralMoments(range=RATE / 2)
        self.flux, self.mfcc = algorithms.Flux(), algorithms.MFCC()
        self.pitch = algorithms.PitchYinFFT(minFrequency=27.5, maxFrequency=4_200)
        self.peaks = algorithms.SpectralPeaks(minFrequency=20, maxFrequency=11_025)
        self.harmonics = algorithms.HarmonicPeaks(maxHarmonics=30)
        self.envelope, self.attack = algorithms.Envelope(), algorithms.LogAttackTime()

    def __call__(self, path: str) -> list[float]:
        samples = algorithms.MonoLoader(filename=path, sampleRate=RATE)()
        tracks, cepstra, harmonics = [], [], []
        for frame in algorithms.FrameGenerator(samples, FRAME, HOP, startFromZero=True):
            spectrum = self.spectrum(self.window(frame))
            shape = self.centroid(spectrum), self.moments(spectrum)[2], self.flux(spectrum)
            tracks.append([self.crossings(frame), self.rms(frame), *shape])
            cepstra.append(self.mfcc(spectrum)[1])
            found = self.harmonics(*self.peaks(spectrum), self.pitch(spectrum)[0])
            if len(found[0]) == 30:
                harmonics.append(found)
        frames, envelope = np.hstack([tracks, cepstra]), self.envelope(samples)
        whole = [self.crossings(samples), self.centroid(envelope), self.attack(envelope)[0]]
        return [*whole, *frames.mean(axis=0), *frames.std(axis=0), *_harmonic(harmonics)]


def _harmonic(frames: list[tuple[np.ndarray, np.ndarray]]) -> list[float]:
    if len(frames) < 2:
        return [0.0] * 4
    hz, amplitude = np.swapaxes(frames, 0, 1) + 1e-10
    centroid = np.average(hz, 1, amplitude)
    spread = np.sqrt(np.average((hz - centroid[:, None]) ** 2, 1, amplitude**2)) / centroid
    smooth = (amplitude[:, :-2] + amplitude[:, 1:-1] + amplitude[:, 2:]) / 3
    unit = amplitude / np.linalg.norm(amplitude, axis=1, keepdims=True)
    variation = 1 - (unit[1:] * unit[:-1]).sum(axis=1)
    deviation = np.abs(np.log(amplitude[:, 1:-1] / smooth))
    return [each.mean() for each in (centroid, deviation, spread, variation)]
