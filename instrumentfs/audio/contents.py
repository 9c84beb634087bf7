"""What a file really holds, whatever its header claims: channels, treble, bits and length."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import scipy

from .residual import frame_blocks

_HOP = 512
_BAND_EDGES_HZ = np.r_[0, 2_000 * 2 ** (np.arange(41) / 6)]
# Below the whole sound, in dB. What is clear in one copy must be at least faint in another, so
# that a level near a single limit does not part them.
_CLEAR_BAND, _FAINT_BAND = -60, -75
_CLEAR_MOMENT, _FAINT_MOMENT = -60, -72
_SAME_CHANNELS = -40
_MOST_BITS = 24


class Contents(NamedTuple):
    """Each pair has the extent of what is clear, and then that of what is at least faint."""

    channels: int  # 1 if they are all the same
    hz: tuple[float, float]
    seconds: tuple[float, float]
    bits: int | None  # those in use, or None if it is lossy
    peak: float


def measure_contents(blocks: Iterable[np.ndarray], rate: int, is_lossless: bool) -> Contents:
    """Of blocks of frames x channels. The noise of rounding counts as no sound."""
    window = np.hanning(2 * _HOP + 1)[:-1].astype(np.float32)
    spectrum, moments, side, peak, bits_set = np.zeros(_HOP + 1), [], 0.0, 0.0, 0
    for frames in frame_blocks(iter(blocks), _HOP):
        fresh = frames[..., _HOP:]
        peak = max(peak, float(np.abs(fresh).max()))
        whole = np.rint(fresh.clip(-1, 1) * 2.0 ** (_MOST_BITS - 1)).astype(np.int32)
        bits_set |= int(np.bitwise_or.reduce(whole, axis=None))
        moments.append(fresh.var(axis=2).sum(axis=1))
        side += float((fresh - fresh.mean(axis=1, keepdims=True)).var(axis=2).sum())
        spectrum += np.square(np.abs(scipy.fft.rfft(frames * window))).sum(axis=(0, 1))
    power, channels = np.concatenate(moments), frames.shape[1]
    bits = _MOST_BITS + 1 - (bits_set & -bits_set).bit_length() if is_lossless else None
    rounding = channels * 4.0 ** (1 - bits) if bits else 0.0  # at most, with any dither
    noise = rounding / 3 * (window @ window) * np.count_nonzero(power)
    frequencies = scipy.fft.rfftfreq(2 * _HOP, 1 / rate)
    bands = np.histogram(frequencies, _BAND_EDGES_HZ, weights=spectrum - noise)[0]

    def highest(level: float) -> float:
        last = np.flatnonzero(bands > spectrum.sum() * 10 ** (level / 10)).max(initial=0)
        return float(_BAND_EDGES_HZ[last + 1])

    def length(level: float, end_hops: int) -> float:
        """Sound may fill all of its first and last hop, or next to none."""
        sounding = np.flatnonzero(power > rounding + power.max() * 10 ** (level / 10))
        return float((np.ptp(sounding) - 1 + end_hops) * _HOP / rate) if len(sounding) else 0.0

    return Contents(
        channels if side > power.sum() * 10 ** (_SAME_CHANNELS / 10) else 1,
        (highest(_CLEAR_BAND), highest(_FAINT_BAND)),
        (length(_CLEAR_MOMENT, 0), length(_FAINT_MOMENT, 2)),
        bits,
        peak,
    )
