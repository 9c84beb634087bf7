"""A sound to be measured: a file or an array, under the name that results give it."""

from typing import Any, NamedTuple


class Samples(NamedTuple):
    """An array of samples that stands in for a file."""

    samples: Any
    rate: int


class Sound(NamedTuple):
    """It is taken whole, or `split` into all of its notes, or only for its `span` in seconds."""

    name: str
    source: str | Samples
    split: bool = False
    span: tuple[float, float] | None = None

    @property
    def file(self) -> str | None:
        return self.source if isinstance(self.source, str) else None
