"""Find the copies of one recording among many, from their signatures alone."""

from collections.abc import Iterator, Sequence
from functools import reduce

import numpy as np
import scipy

from .signatures import BANDS, LOWEST_HZ, PLACE_HZ, SIGNATURE, signature

__all__ = ["SIGNATURE_BYTES", "same_sounds", "signature"]

SIGNATURE_BYTES = SIGNATURE.itemsize

_ROUNDS, _LEAF_SIZE, _PAIRS_AT_ONCE = 8, 256, 512
_ROWS_AT_ONCE = 1_024
_FARTHEST_KEY = 0.16
_FARTHEST_ENVELOPE = 0.15

# The error that a codec may add to a partial: a share of its own amplitude and of the level around
# it, both growing with frequency, plus a floor. A mismatch is counted in these units.
_OWN_SHARE, _SURROUNDING_SHARE, _FLOOR = 0.03, 0.02, 1e-4
_SURROUNDING_BANDS = 13
_GROWTH = (LOWEST_HZ + 200) / 1000
_CLEAN_LEVEL = 3e-4  # a lower level between the partials means little coding noise
# Each limit has two values: one for the mean over all bands, and one for that over the peaks.
_BAND_MISMATCH_CAP = np.array([3, 6], np.float32)[:, None, None]
_MOST_MISMATCH = np.array([2.35, 3.3], np.float32)[:, None]
_AUDIBLE_PARTIAL = 0.015  # of the strongest: no codec drops a lone partial as high as this
_SAME_PARTIAL_TURNS = 0.06  # how far two frequencies may drift apart over the sound's spread

_DC_FILTER_HZ = 3  # Opus has a DC filter, which shifts the phases of low partials
_GRID_HZ, _LAG_SIZE, _LONGEST_LAG = 8, 4096, 0.03


def same_sounds(signatures: Sequence[bytes | np.ndarray]) -> np.ndarray:
    """A group number for each `signature`, from 0. Copies of one recording share a number.

    Each round takes candidate pairs from the leaves of a random projection tree, compares them in
    full, and merges the groups of those that match.
    """
    distinct: dict[bytes, int] = {}
    positions = [distinct.setdefault(bytes(each), len(distinct)) for each in signatures]
    if any(len(each) != SIGNATURE_BYTES for each in distinct):
        raise ValueError(f"each signature must have {SIGNATURE_BYTES} bytes")
    listed, count = list(distinct), len(distinct)

    def sounds(numbers: np.ndarray) -> np.ndarray:
        return np.frombuffer(b"".join([listed[n] for n in numbers.tolist()]), SIGNATURE)

    byte_keys = np.empty((count, BANDS), np.uint8)  # 8 bits are precise enough to build the trees
    for part in np.array_split(np.arange(count), count // _ROWS_AT_ONCE + 1):
        byte_keys[part] = np.rint(255 * _keys(sounds(part)))
    groups, tried = np.arange(count), np.zeros(0, np.int64)
    rng = np.random.default_rng(0)
    for round_number in range(_ROUNDS if count > 1 else 0):
        most = 1 + round_number // 2
        leaves = _tree_leaves(byte_keys, rng)
        near = [_candidate_pairs(_keys(sounds(leaf)), leaf, groups, most) for leaf in leaves]
        pairs = np.setdiff1d(np.concatenate(near), tried)
        tried = np.concatenate([tried, pairs])
        batches = np.array_split(pairs, len(pairs) // _PAIRS_AT_ONCE + 1)
        copies = [
            each[_are_copies(sounds(each // count), sounds(each % count))] for each in batches
        ]
        ends = groups[np.array(np.divmod(np.concatenate(copies), count))]
        links = scipy.sparse.coo_array((np.ones(ends.shape[1]), tuple(ends)), (count, count))
        groups = scipy.sparse.csgraph.connected_components(links, directed=False)[1][groups]
    return groups[positions].astype(np.intp)


def _heights(sounds: np.ndarray) -> np.ndarray:
    roots = (sounds["level"] + np.float32(0.5)) / 255
    return roots * roots * roots


def _keys(sounds: np.ndarray) -> np.ndarray:
    """Unit vectors of the compressed band levels, for the search for neighbours."""
    return _unit(np.sqrt(_heights(sounds) + 0.003))


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + np.float32(1e-20))


def _tree_leaves(keys: np.ndarray, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Split at the median of random projections into small leaves, where neighbours often meet."""
    pending = [np.arange(len(keys))]
    while pending:
        members = pending.pop()
        if len(members) <= _LEAF_SIZE:
            yield np.sort(members)
            continue
        one, other = keys[members[rng.integers(len(members), size=2)]].astype(np.float32)
        parts = (members[n : n + _ROWS_AT_ONCE] for n in range(0, len(members), _ROWS_AT_ONCE))
        along = np.concatenate([keys[part].astype(np.float32) @ (one - other) for part in parts])
        order = np.argpartition(along, len(members) // 2)
        pending += np.split(members[order], [len(members) // 2])


def _candidate_pairs(
    keys: np.ndarray, leaf: np.ndarray, groups: np.ndarray, most: int
) -> np.ndarray:
    """Pair each sound with its `most` nearest of other groups, as `low * len(groups) + high`."""
    similarity = keys @ keys.T
    similarity[groups[leaf, None] == groups[leaf]] = 0
    rows, pairs = np.arange(len(leaf)), []
    for _ in range(most):
        best = similarity.argmax(axis=1)
        is_near = similarity[rows, best] > 1 - _FARTHEST_KEY**2 / 2
        similarity[rows, best] = 0
        one, other = leaf[is_near].astype(np.int64), leaf[best[is_near]]
        pairs.append(np.minimum(one, other) * len(groups) + np.maximum(one, other))
    return np.concatenate(pairs)


def _are_copies(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """For each pair, whether the partials differ by no more than a codec could make them."""
    first, second = _heights(one), _heights(other)
    shared = np.sqrt(first * second)
    gain = (np.sqrt(first) * shared).sum(axis=1) / (np.sqrt(second) * shared).sum(axis=1)
    second *= np.square(gain)[:, None]
    shared *= gain[:, None]
    allowed = _allowed_error(shared)
    # A pure tone's spectral leakage fills most bands, so the peaks are also compared on their own.
    is_peak = shared == _highest_nearby(shared)
    weights = np.array([shared**0.45, shared * is_peak])
    weights /= weights.sum(axis=2, keepdims=True)

    places = np.maximum(np.abs(one["place"].astype(np.float32) - other["place"]) - 1, 0)
    spread = np.minimum(one["spread"], other["spread"]).astype(np.float32)
    drift = places * PLACE_HZ * spread[:, None]
    errors = np.square(first - second) + np.square(shared * np.minimum(3 * drift, 0.3))
    envelopes = [_unit(each["envelope"].astype(np.float32)) for each in (one, other)]
    apart = np.linalg.norm(envelopes[0] - envelopes[1], axis=1)

    whistles = np.array([one["whistle"], other["whistle"]], np.int32)
    is_possible = ~(whistles.all(axis=0) & (np.ptp(whistles, axis=0) > 1))
    is_possible &= ~(_lacks_a_partial(first, second) | _lacks_a_partial(second, first))
    is_possible &= apart < _FARTHEST_ENVELOPE

    strictness = (1 + 3 * apart) * _strictness(shared, spread)

    def is_small(errors: np.ndarray) -> np.ndarray:
        mismatch = (weights * np.minimum(np.sqrt(errors) / allowed, _BAND_MISMATCH_CAP)).sum(axis=2)
        return is_possible & (mismatch * strictness < _MOST_MISMATCH).all(axis=0)

    left = is_small(errors)  # only these pairs get the costly comparison of phases
    heights = (shared * (drift < _SAME_PARTIAL_TURNS))[left]
    errors[left] += np.square(heights * _phase_errors(one[left], other[left], heights))
    return is_small(errors)


def _strictness(heights: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """A factor on the mismatch, higher for short or sparse sounds, whose takes are most alike."""
    filled_bands = np.square(heights.sum(axis=1)) / np.square(heights).sum(axis=1)
    return (0.2 / spread.clip(0.005, 0.2)) ** 0.06 * (22 / filled_bands.clip(15, 100)) ** 0.1


def _highest_nearby(heights: np.ndarray) -> np.ndarray:
    """The maximum within two bands on either side."""
    padded = np.pad(heights, [(0, 0), (2, 2)])
    return reduce(np.maximum, [padded[:, shift : shift + BANDS] for shift in range(5)])


def _lacks_a_partial(heights: np.ndarray, of: np.ndarray) -> np.ndarray:
    return ((of > _AUDIBLE_PARTIAL) & (of > 5 * _highest_nearby(heights))).any(axis=1)


def _allowed_error(heights: np.ndarray) -> np.ndarray:
    """The tolerance of each band: in the comparison of all bands, and in that of the peaks."""
    logs = np.log(heights)
    around = np.exp(scipy.ndimage.uniform_filter1d(logs, _SURROUNDING_BANDS, mode="nearest"))
    roughness = np.sqrt(np.exp(logs.mean(axis=1, keepdims=True)) / _CLEAN_LEVEL).clip(0.25, 1)
    own, masking = _OWN_SHARE * roughness * heights, _SURROUNDING_SHARE * around * _GROWTH
    # A peak that stands clear of its surroundings is kept well at any frequency.
    return np.array([own * _GROWTH + masking, own * _GROWTH.clip(0.3, 1) + 4 * masking]) + _FLOOR


def _phase_errors(one: np.ndarray, other: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Phase differences in radians, after cross-correlation has aligned the delay and polarity."""
    hz = LOWEST_HZ + (one["place"] + np.float32(0.5)) * PLACE_HZ
    angles = (one["phase"] - other["phase"]) * np.float32(2 * np.pi / 256)
    rows = np.arange(len(hz))
    cross = np.zeros((len(hz), _LAG_SIZE // 2 + 1), np.complex64)
    terms, cells = weights * (np.cos(angles) + 1j * np.sin(angles)), np.round(hz / _GRID_HZ)
    for band in range(BANDS):
        cross[rows, cells[:, band].astype(np.intp)] += terms[:, band]
    lags_per_second = _GRID_HZ * _LAG_SIZE
    reach = int(_LONGEST_LAG * lags_per_second)
    correlation = scipy.fft.irfft(cross)
    correlation = np.hstack([correlation[:, -reach:], correlation[:, :reach]])
    best = np.abs(correlation).argmax(axis=1)
    omega = np.float32(2 * np.pi) * hz
    angles += omega * ((best - reach) / lags_per_second).astype(np.float32)[:, None]
    angles += np.float32(np.pi) * (correlation[rows, best] < 0)[:, None]
    # One step of Newton's method finds the delay between the points of the grid.
    slope = (weights * omega * np.sin(angles)).sum(axis=1, keepdims=True)
    angles -= omega * slope / ((weights * omega * omega).sum(axis=1, keepdims=True) + 1e-20)
    angles -= np.float32(2 * np.pi) * np.round(angles / np.float32(2 * np.pi))
    return np.maximum(np.abs(angles) - _DC_FILTER_HZ / hz, 0)
