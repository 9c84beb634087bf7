"""From a file or an array to mono samples."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from numbers import Real
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from ..errors import AudioError
from ..util.output import PathLike
from .limits import MAX_NOTE_SECONDS, MAX_RECORDING_SECONDS, check_format, check_not_too_long
from .streams import CUT_OFF, Stream, failures_as_audio_errors, open_stream

if TYPE_CHECKING:
    from .loudness import Meter

CHANNELS_CANCEL = "the channels cancel when mixed; the strongest one was used"

_MIXED_AT_ONCE = 1 << 20  # samples
_WINDOW_SECONDS = 0.1
_CANCELLED, _MOSTLY_CANCELLED = 0.003, 0.1  # of the channels' energy, left in their sum
_FAINT = 1e-5  # of the loudest window's energy


@dataclass
class Recording:
    """Mono float32 samples at the file's own rate."""

    samples: np.ndarray
    rate: int
    format: str = "array"
    warnings: list[str] = field(default_factory=list)


def decode(path: PathLike, max_seconds: float = MAX_NOTE_SECONDS) -> Recording:
    """Read a whole file as mono. Raises `AudioError`, as `open_stream` does, if it is unusable."""
    warnings: list[str] = []
    with failures_as_audio_errors(path):
        with open_stream(path, max_seconds) as stream:
            samples, strongest = _mix(stream.blocks(), stream.rate, max_seconds, warnings)
        if strongest is not None:
            with open_stream(path, max_seconds) as again:
                samples = np.concatenate([block[:, strongest].copy() for block in again.blocks()])
    if stream.cut_off:
        warnings.append(CUT_OFF)
    return Recording(samples, stream.rate, f"{stream.format} {stream.rate} Hz", warnings)


def from_array(samples: ArrayLike, rate: int) -> Recording:
    """Mix an array as `decode` mixes a file."""
    block, warnings = channels_of(samples, rate), list[str]()
    mono, strongest = _mix([block], rate, MAX_NOTE_SECONDS, warnings)
    return Recording(mono if strongest is None else block[:, strongest], rate, warnings=warnings)


def channels_of(samples: ArrayLike, rate: int) -> np.ndarray:
    """An array as float32 frames x channels. Of two axes, the shorter holds the channels."""
    block = _as_floats(samples)
    if block.ndim not in (1, 2) or not block.size:
        raise AudioError(f"expected frames, or frames x channels, but got the shape {block.shape}")
    block = block.reshape(len(block), -1)
    if block.shape[1] > len(block):
        block = block.T
    if not isinstance(rate, Real):
        raise AudioError(f"the sample rate must be a number of Hz, not {rate!r}")
    check_format(rate, block.shape[1])
    return block


def mono_pieces(
    stream: Stream, warnings: list[str], meter: "Meter | None" = None
) -> Iterator[np.ndarray]:
    """Mix the stream in pieces long enough to tell whether its channels cancel.

    A `meter` hears the channels as they were.
    """
    waiting: list[np.ndarray] = []
    frames = mixed = 0

    def mix() -> np.ndarray:
        block = np.concatenate(waiting) if len(waiting) > 1 else waiting[0]
        waiting.clear()
        # `from_array` takes fewer frames than channels for a transposed array.
        spare = max(stream.channels - len(block), 0)
        recording = from_array(np.pad(block, [(0, spare), (0, 0)]) if spare else block, stream.rate)
        warnings.extend(recording.warnings)
        if meter:
            meter.add(block, stream.rate)
        return recording.samples

    for block in stream.blocks():
        waiting.append(block)
        frames += len(block)
        check_not_too_long(frames / stream.rate, MAX_RECORDING_SECONDS)
        if (frames - mixed) * stream.channels >= _MIXED_AT_ONCE:
            mixed = frames
            yield mix()
    if not frames:
        raise AudioError("the file holds no samples")
    if waiting:
        yield mix()


def _as_floats(samples: ArrayLike) -> np.ndarray:
    """Float32 samples. Integers are PCM, whose full scale becomes 1."""
    try:
        array = np.asarray(samples)
        if array.dtype == object:  # as a row of a mixed table is
            array = np.array(array.tolist())
    except (TypeError, ValueError, RuntimeError):
        array = np.array(None)
    if array.dtype.kind not in "fiu":
        raise AudioError(f"expected an array of real numbers, but got {type(samples).__name__}")
    with np.errstate(over="ignore"):  # refused later, as not finite
        floats = array.astype(np.float32, copy=False)
    if array.dtype.kind == "f":
        return floats
    bits = 8 * array.itemsize
    if bits == 64:  # Python's own integers, which do not tell the depth
        bits = 16 if np.abs(floats).max(initial=0) <= 2**15 else 32
    return floats * np.float32(2.0 ** (1 - bits)) - np.float32(array.dtype.kind == "u")


def _mix(
    blocks: Iterable[np.ndarray], rate: int, max_seconds: float, warnings: list[str]
) -> tuple[np.ndarray, int | None]:
    """The mean of the channels and, if mixing cancels the whole, the strongest one's position.

    Where it cancels only a stretch, the strongest channel fills that in.
    """
    parts, frames, is_mended = [], 0, False
    mixed_energy, channel_energy, gaps = 0.0, np.zeros(1), np.zeros(1)
    for block in blocks:
        frames += len(block)
        check_not_too_long(frames / rate, max_seconds)
        if not np.isfinite(block).all():
            raise AudioError("it holds samples that are not finite (NaN or infinity)")
        if block.shape[1] == 1:
            parts.append(block[:, 0])
            continue
        channels = np.array(block.T, dtype=np.float64, order="C")
        parts.append(channels.mean(axis=0).astype(np.float32))
        channels -= channels.mean(axis=1, keepdims=True)
        products = channels @ channels.T
        mixed_energy += products.sum()
        channel_energy = channel_energy + products.diagonal()
        size = round(_WINDOW_SECONDS * rate)
        if n_windows := len(block) // size:
            windows = channels[:, : n_windows * size].reshape(len(channels), n_windows, size)
            energies, summed = np.vecdot(windows, windows), windows.sum(axis=0)
            apart = energies.sum(axis=0)
            is_audible = apart > _FAINT * apart.max()
            gaps = gaps + ((energies < _CANCELLED * apart) & is_audible).sum(axis=1)
            left = np.vecdot(summed, summed) / (apart + 1e-30) + ~is_audible
            is_mended |= _mend(parts[-1], block, energies, left, size)
    if not parts:
        raise AudioError("the file holds no samples")
    # Unrelated channels add their energies, so less than half of that sum is cancellation.
    cancels = bool(mixed_energy < 0.5 * channel_energy.sum())
    if is_mended and gaps[channel_energy.argmax()]:  # the strongest alone would lose a stretch
        cancels = False
    mono = parts[0] if len(parts) == 1 else np.concatenate(parts)
    if cancels or is_mended:
        warnings.append(CHANNELS_CANCEL)
    return mono, int(channel_energy.argmax()) if cancels else None


def _mend(
    mono: np.ndarray, block: np.ndarray, energies: np.ndarray, left: np.ndarray, size: int
) -> bool:
    """Put the strongest channel into `mono` wherever mixing leaves almost nothing, and say if so.

    Each window of `size` has its channels' `energies`, and the share that is `left` in their sum.
    A pure note between spaced microphones may pass through opposite phase, so anything short of a
    near silence must last for a second.
    """
    n_windows = len(left)
    run = np.ones(round(1 / _WINDOW_SECONDS))
    is_long = np.convolve(np.convolve(left < _MOSTLY_CANCELLED, run) == len(run), run) > 0
    is_lost = (left < _CANCELLED) | is_long[len(run) - 1 :][:n_windows]
    if not is_lost.any():
        return False
    # The windows on either side hold the stretch's edges, so the fades lie outside those.
    is_filled = np.convolve(is_lost, np.ones(3))[1:-1] > 0
    share = np.interp(np.arange(len(mono)) / size, np.arange(n_windows) + 0.5, is_filled)
    strongest = block[:, energies[:, is_lost].sum(axis=1).argmax()]
    mono += (np.minimum(2 * share, 1) * (strongest - mono)).astype(np.float32)
    return True
