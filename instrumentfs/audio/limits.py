"""What audio is accepted."""

from ..errors import AudioError

MIN_NOTE_SECONDS = 0.03  # of sound, for a row of a feature table
MIN_HIT_SECONDS = 0.003  # of a whole file, for a model to name it
MAX_NOTE_SECONDS = 600.0
MAX_RECORDING_SECONDS = 6 * 3600.0
MIN_RATE, MAX_RATE = 8_000, 384_000
MAX_CHANNELS = 64
BLOCK_SAMPLES = 1 << 21  # decoded at once


def check_format(rate: float, channels: int) -> None:
    """Refuse a sample rate or a channel count outside the limits."""
    if not MIN_RATE <= rate <= MAX_RATE:
        raise AudioError(f"the sample rate, {rate:g} Hz, is outside 8 to 384 kHz; resample it")
    if channels > MAX_CHANNELS:
        raise AudioError(f"{channels} channels is past the limit of {MAX_CHANNELS}; mix it down")


def check_not_too_long(seconds: float, max_seconds: float) -> None:
    """Refuse audio that lasts longer than `max_seconds`."""
    if seconds > max_seconds:
        raise AudioError(
            f"too long: it runs past the limit of {max_seconds / 60:g} minutes; "
            "cut it into shorter files"
        )


def check_not_too_short(seconds: float, min_seconds: float) -> None:
    """Refuse a sound that is briefer than `min_seconds`."""
    if seconds < min_seconds:
        raise AudioError(
            f"too short: {seconds * 1000:.1f} ms of sound, and {min_seconds * 1000:g} ms are needed"
        )
