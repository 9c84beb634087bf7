"""Which of several copies to keep: one that holds everything that the others hold, or none."""

import math
import re
from collections.abc import Iterator, Mapping
from pathlib import PurePath
from typing import Any, NamedTuple

from ..audio.contents import Contents

_NAMED_AS_A_COPY = re.compile(
    r"(?i)(?:^|[\W_])(?:copy|kopie|copie|copia|duplicate|backup)(?:$|[\W_])|\(\d+\)$"
)
_SAME_SAMPLES, _RESAMPLED = -90, -55  # dB beyond rounding; good resampling leaves less
_SLACK_BITS = 2  # so much quieter is as good
_AS_FINE_AS_A_CODEC = 11  # bits
_SLACK_SECONDS, _CODEC_SLACK_SECONDS = 0.01, 0.045
_CD_RATE = 44_100


class Copy(NamedTuple):
    """One file of a group."""

    path: str
    rate: int
    channels: int
    bit_rate: float
    is_damaged: bool
    is_clipped: bool
    neighbours: int  # the sounds in its folder
    modified: float
    contents: Contents | None = None  # None where all the files have the same bytes
    stored: Mapping[str, Any] | None = None  # see `Stream.stored`
    residual: float = -math.inf  # in dB, against the group's first

    @property
    def is_lossless(self) -> bool:
        return self.contents is None or self.contents.bits is not None

    @property
    def resolution(self) -> float:
        """The bits that its sound spans."""
        if self.contents is None or self.contents.bits is None:
            return 0
        return self.contents.bits + math.log2(max(self.contents.peak, 1e-9))


class Advice(NamedTuple):
    """The position of the copy to keep, if any; why; and what each has that another lacks."""

    keep: int | None
    reason: str
    has: list[list[str]]


def advise(copies: list[Copy]) -> Advice:
    lacks = [
        [[] if one is other else list(_lacks(one, other)) for other in copies] for one in copies
    ]
    places = range(len(copies))
    has = [list(dict.fromkeys(x for row in lacks for x in row[n])) for n in places]
    whole = [n for n in places if not any(lacks[n])]
    if not whole:
        return Advice(None, "none holds all that the others hold", has)
    sure = [n for n in whole if all(_may_be_the_source(copies[n], each) for each in copies)]
    if not sure:
        return Advice(None, "they differ slightly, and nothing shows which is the original", has)
    merits = {n: _merits(copies[n]) for n in sure}
    best, *others = sorted(sure, key=lambda n: [*merits[n].values(), -n], reverse=True)
    if has[best] or not others:
        return Advice(best, f"it has {', '.join(has[best]) or 'all that the others have'}", has)
    reasons = (why for why, value in merits[best].items() if value != merits[others[0]][why])
    return Advice(best, next(reasons, "they are equally good"), has)


def _lacks(one: Copy, other: Copy) -> Iterator[str]:
    """What `other` has that would be lost if only `one` were kept."""
    ours, theirs = one.contents, other.contents
    if ours is None or theirs is None:
        return
    if one.is_damaged and not other.is_damaged:
        yield "no damage"
    if one.is_clipped and not other.is_clipped and other.is_lossless:  # a codec only blurs it
        yield "no clipping"
    if theirs.channels > ours.channels:
        yield "stereo" if theirs.channels == 2 else f"{theirs.channels} channels"
    if _is_wider(other, one):
        yield f"sound up to {min(theirs.hz[0], other.rate / 2) / 1000:.0f} kHz"
    if _is_longer(other, one, _SLACK_SECONDS if other.is_lossless else _CODEC_SLACK_SECONDS):
        yield f"{theirs.seconds[0]:.2f} s of sound"
    if resolution := _finer(other, one):
        yield resolution
    rounding = 0 if one.rate == other.rate else 2 / min(one.rate, other.rate)
    for name, value in (other.stored or {}).items():
        if not _are_equal((one.stored or {}).get(name), value, rounding):
            yield f"a stored {name}"


def _is_wider(one: Copy, other: Copy) -> bool:
    return bool(one.contents and other.contents and one.contents.hz[0] > other.contents.hz[1])


def _is_longer(one: Copy, other: Copy, slack: float) -> bool:
    ours, theirs = one.contents, other.contents
    return bool(ours and theirs and ours.seconds[0] > theirs.seconds[1] + slack)


def _finer(one: Copy, other: Copy) -> str:
    """In what `one` has a higher resolution than `other`, or nothing."""
    bits, other_bits = (each.contents and each.contents.bits for each in (one, other))
    if bits and other_bits:
        is_louder = one.resolution > other.resolution + _SLACK_BITS
        return f"{bits} bits" if bits > other_bits else "a fuller level" if is_louder else ""
    if bits:
        return "lossless coding"
    if other_bits:
        return "less rounding noise" if other.resolution < _AS_FINE_AS_A_CODEC else ""
    return "a higher bit rate" if one.bit_rate > 1.1 * other.bit_rate else ""


def _may_be_the_source(one: Copy, other: Copy) -> bool:
    """Whether `other` could have been made from `one`, and not the other way round.

    A file that was decoded from a lossy one, or coded again, may look as good as its source.
    """
    if one is other or one.is_lossless != other.is_lossless:
        return True
    is_same = max(one.residual, other.residual) < (
        _SAME_SAMPLES if one.rate == other.rate else _RESAMPLED
    )
    was_reduced = one.is_lossless and other.rate < min(one.rate, _CD_RATE)
    is_longer = _is_longer(one, other, _CODEC_SLACK_SECONDS)
    return is_same or was_reduced or is_longer or _is_wider(one, other)


def _are_equal(ours: Any, theirs: Any, rounding: float) -> bool:
    """Times may have been rounded to another rate's samples."""
    if isinstance(ours, list) and isinstance(theirs, list):
        pairs = zip(ours, theirs, strict=False)
        return len(ours) == len(theirs) and all(_are_equal(*each, rounding) for each in pairs)
    if isinstance(ours, float) and isinstance(theirs, float):
        return math.isclose(ours, theirs, abs_tol=rounding)
    return bool(ours == theirs)


def _merits(copy: Copy) -> dict[str, float]:
    """What decides among copies that each hold everything, most important first."""
    return {
        "it has the highest sample rate": copy.rate,
        "it is in stereo": copy.channels,
        "it is not named as a copy": not _NAMED_AS_A_COPY.search(PurePath(copy.path).stem),
        "it lies among the most sounds": copy.neighbours,
        "it is the oldest": -copy.modified,
    }
