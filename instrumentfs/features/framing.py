"""See `audio.fourier`."""

from ..audio.fourier import hann

__all__ = ["hann"]
