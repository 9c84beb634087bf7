"""The integrated loudness of ITU-R BS.1770, and the peak, of a sound of any length."""

import math
from contextlib import suppress
from typing import Any

import av
import numpy as np
from av.filter import Graph

_SILENCE = -70.0  # LUFS: the absolute gate, and the answer if nothing passes it
_STEPS_A_SECOND, _STEPS_A_BLOCK = 10, 4
_K_WEIGHTING = {"highshelf": "f=1500:g=4:t=q:w=0.7071", "highpass": "f=38:t=q:w=0.5"}
# Of 5.0, 5.1 and 7.1 in their usual order. The subwoofer does not count.
_SURROUND_WEIGHTS = {
    5: (1, 1, 1, 1.41, 1.41),
    6: (1, 1, 1, 0, 1.41, 1.41),
    8: (1, 1, 1, 0, 1.41, 1.41, 1.41, 1.41),
}


class Meter:
    """Takes blocks of frames x channels.

    FFmpeg does the filtering. Its `ebur128` filter would do the gating too, but would add a third
    to the time of `predict`, and has no value for a sound of under 0.4 s.
    """

    def __init__(self) -> None:
        self._filters, self._peak = list[Graph](), 0.0
        self._energies: list[float] = []  # of each step, as a mean square
        self._filled = 0  # samples of the last step, if it is unfinished

    def add(self, block: np.ndarray, rate: int) -> None:
        channels, step = block.shape[1], round(rate / _STEPS_A_SECOND)
        self._filters = self._filters or [_k_filter(rate) for _ in range(channels)]
        self._peak = max(self._peak, float(block.max()), -float(block.min()))
        gain = (
            1 + math.tan(38 * math.pi / rate)
        ) ** 4  # the standard's high-pass is a little over 1
        edges = np.r_[0, step - self._filled : len(block) : step]
        sums, weights = np.zeros(len(edges)), _SURROUND_WEIGHTS.get(channels, [1] * channels)
        for graph, samples, weight in zip(self._filters, block.T, weights, strict=True):
            frame = av.AudioFrame("dblp", "mono", len(samples))
            frame.sample_rate, _samples_of(frame)[:] = rate, samples
            graph.push(frame)
            del frame  # so that it is filtered in place
            filtered = _samples_of(graph.pull())
            sums += weight * np.add.reduceat(np.square(filtered, out=filtered), edges) * gain / step
        if self._filled:
            sums[0] += self._energies.pop()
        self._energies += sums.tolist()
        self._filled = (self._filled + len(block)) % step

    @property
    def peak(self) -> float:
        """The highest sample of any channel, in dBFS."""
        return float(20 * np.log10(self._peak))

    @property
    def loudness(self) -> float:
        """In LUFS. A sound that is shorter than one block is filled out with silence."""
        whole = self._energies[: max(len(self._energies) - bool(self._filled), _STEPS_A_BLOCK)]
        whole += [0.0] * (_STEPS_A_BLOCK - len(whole))
        blocks = np.convolve(whole, np.ones(_STEPS_A_BLOCK) / _STEPS_A_BLOCK, "valid")
        if not len(blocks := blocks[blocks > 10 ** ((_SILENCE + 0.691) / 10)]):
            return _SILENCE
        return float(10 * np.log10(blocks[blocks > blocks.mean() / 10].mean()) - 0.691)


def _k_filter(rate: int) -> Graph:
    graph = Graph()
    with suppress(AttributeError):  # only newer releases of PyAV can spare it a pool of threads
        graph.threads = 1
    source = graph.add("abuffer", f"sample_rate={rate}:sample_fmt=dblp:channel_layout=mono")
    filters = (graph.add(*each) for each in _K_WEIGHTING.items())
    graph.link_nodes(source, *filters, graph.add("abuffersink")).configure()
    return graph


def _samples_of(frame: Any) -> np.ndarray:
    return np.frombuffer(frame.planes[0], np.float64, frame.samples)
