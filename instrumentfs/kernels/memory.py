"""See `util.compiled`."""

from ..util.compiled import aligned_zeros

__all__ = ["aligned_zeros"]
