"""Decode through FFmpeg."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, groupby
from typing import Any

import av
import av.logging
import numpy as np

from ..errors import AudioError
from .limits import BLOCK_SAMPLES, check_format
from .parts import Part

# FFmpeg passes over a broken container, and tells of it only in its log.
_DAMAGE = re.compile(
    "ended prematurely|invalid as first byte|CRC mismatch|partial file|moov atom not found"
    "|Packet corrupt|filesize and duration do not match"
)
_GUESSED_LENGTH, _NO_SIZE = "Estimating duration from bitrate", "Ignoring maximum wav data size"
_START_CLEANLY = {"mov", "flac", "ogg", "wv", "tta", "ape", "tak"}  # unlike a broadcast
_CHECKSUMMED = {"wv", "tta", "tak"}  # their decoders notice damage in no other way
_MP3_PADDING = 2 * 1152  # samples of the stated length that may be the encoder's own
_TAG = re.compile(rb"ID3[\2-\4]\0|TAG")
_TAGS = {
    "tempo": ("tbpm", "bpm", "tmpo", "tempo"),
    "key": ("tkey", "initialkey", "key"),
    "loop": ("loopstart", "loopend", "looplength"),
}
_RESYNC_PACKETS = 8  # fewer good packets in a row may be junk that decodes by chance
_BUFFER_BYTES = 1 << 18
# Before version 19, PyAV refuses a file whose tags are not UTF-8 unless it is told otherwise.
_ANY_TAGS: dict[str, Any] = (
    {"metadata_errors": "ignore"} if int(av.__version__.partition(".")[0]) < 19 else {}
)


class FFmpeg:
    """The first sound track that can be decoded. Raises `AudioError` if there is none."""

    def __init__(self, part: Part, ignore_length: bool = False) -> None:
        self._part, self._ignore_length = part, ignore_length
        self._kind, self._has_lost_samples = "", False
        self._log: set[str] = set()
        self._container = self._open()
        try:
            self._kind = self._container.format.name.partition(",")[0]
            self._track = self._first_track()
            frames = self._decoded()
            with self._logging():
                first = next(frames, None)
            if first is None:
                raise AudioError(
                    "the file " + ("is damaged" if self.damaged else "holds no samples")
                )
        except BaseException:
            self.close()
            raise
        self._frames = chain([first], frames)
        # A header may be wrong about both, as that of HE-AAC is.
        self.rate, self.channels = first.sample_rate, first.layout.nb_channels
        self.seconds = self._stated_seconds()
        codec = self._track.codec_context.name.removesuffix("float")
        self.format = f"{'MP4' if self._kind == 'mov' else self._kind} {codec}".upper()

    @property
    def damaged(self) -> bool:
        """Whether samples are missing. It is final after the last block."""
        log = "".join(self._log)
        if _NO_SIZE in log or self._ignore_length:  # its last packet always counts as corrupt
            return False
        if self._kind == "asf" and _GUESSED_LENGTH in log:  # its header states a larger file
            return True
        return self._has_lost_samples or bool(_DAMAGE.search(log))

    @contextmanager
    def _logging(self) -> Iterator[None]:
        """Collect FFmpeg's warnings, and then leave its log as the caller's program had it."""
        level, skips = av.logging.get_level(), av.logging.get_skip_repeated()
        with av.logging.Capture() as records:
            av.logging.set_level(av.logging.WARNING)
            av.logging.set_skip_repeated(False)
            try:
                yield
            finally:
                av.logging.set_level(level)
                av.logging.set_skip_repeated(skips)
                self._log.update(message for _, _, message in records)

    def _open(self) -> Any:
        # With no protocol allowed, a playlist cannot make FFmpeg open another file or an address.
        options: dict[str, Any] = {"protocol_whitelist": "none"}
        if self._ignore_length:  # of a WAV
            options["ignore_length"] = "1"
        source: Any = self._part
        source.seek(0)
        try:
            with self._logging():
                return av.open(
                    source, "r", container_options=options, buffer_size=_BUFFER_BYTES, **_ANY_TAGS
                )
        except MemoryError:
            raise
        except av.FFmpegError:
            # Some of FFmpeg's errors about content are OSErrors, so none may become the cause.
            if self.damaged:
                raise AudioError("the file is cut off or damaged, past reading") from None
            raise AudioError("not audio that can be read (unknown format, or damaged)") from None
        finally:
            self._part.check()

    def _first_track(self) -> Any:
        if not (tracks := self._container.streams.audio):
            raise AudioError("the file holds no audio")
        for track in tracks:
            if track.codec_context is not None:
                track.codec_context.thread_count = 1
                if self._kind in _CHECKSUMMED:
                    track.codec_context.options = {"err_detect": "crccheck+explode"}
                return track
        raise AudioError("its audio is in a codec that cannot be decoded")

    def _stated_seconds(self) -> float:
        """The track's length as the header has it, or 0."""
        if any(_GUESSED_LENGTH in message for message in self._log):
            return 0.0
        if self._kind not in ("matroska", "asf"):
            return float((self._track.duration or 0) * self._track.time_base)
        if len(self._container.streams) > 1:  # these two state only their longest stream's length
            return 0.0
        start = max(self._container.start_time or 0, 0)
        return max((self._container.duration or 0) - start, 0) / av.time_base

    def _decoded(self) -> Iterator[Any]:
        """Every frame that can be decoded. A bad packet is passed over."""
        # A broadcast may be joined mid-frame, and files that were joined keep their tags.
        ignore_errors = self._kind not in _START_CLEANLY
        good, has_failed = 0, False
        for packet in self._packets():
            try:
                frames = self._track.codec_context.decode(packet)
            except MemoryError:
                raise
            except av.FFmpegError:
                ignore_errors |= packet is not None and bool(_TAG.search(bytes(packet)))
                good, has_failed = 0, has_failed or not ignore_errors
                continue
            if (good := good + 1) == _RESYNC_PACKETS:
                self._has_lost_samples |= has_failed
                ignore_errors = False
            yield from frames
        # Anything may be appended to an MP3.
        self._has_lost_samples |= has_failed and self._kind != "mp3"
        self._part.check()

    def _packets(self) -> Iterator[Any]:
        """The track's packets, and then None, which flushes the decoder."""
        try:
            yield from (packet for packet in self._container.demux(self._track) if packet.size)
        except MemoryError:
            raise
        except av.FFmpegError:
            self._has_lost_samples = True
        except IndexError:  # PyAV's, at the end of a file in which a new stream appeared
            pass
        yield None

    def blocks(self) -> Iterator[tuple[np.ndarray, int]]:
        """Float32 frames x channels, with their rate."""
        blocks, done = _joined(self._frames), 0.0
        while True:
            with self._logging():
                block = next(blocks, None)
            if block is None:
                break
            done += block.samples / block.sample_rate
            yield _as_floats(block), block.sample_rate
        if self._kind in ("mp3", "flac"):
            slack = _MP3_PADDING / self.rate
        else:  # a container's timestamps may have gaps
            slack = 0.05 * self.seconds + max(0.1, 2048 / self.rate)
        self._has_lost_samples |= done < self.seconds - slack

    def stored(self) -> dict[str, Any]:
        """What the tags say of tempo, key and loop points, as text."""
        tags = {**self._container.metadata, **self._track.metadata}
        named = {key.casefold().replace("_", ""): value for key, value in tags.items()}
        found = {name: [named[x] for x in keys if x in named] for name, keys in _TAGS.items()}
        return {name: values for name, values in found.items() if values}

    def close(self) -> None:
        self._container.close()


def _joined(frames: Iterator[Any]) -> Iterator[Any]:
    """Long frames out of short ones, which would each cost a conversion."""
    for (rate, channels, *_), alike in groupby(frames, _shape):
        check_format(rate, channels)
        waiting = av.AudioFifo()
        for frame in alike:
            frame.pts = None  # the FIFO rejects discontinuous timestamps
            waiting.write(frame)
            if waiting.samples * channels >= BLOCK_SAMPLES:
                yield waiting.read()
        if waiting.samples:
            yield waiting.read()


def _as_floats(frame: Any) -> np.ndarray:
    channels = frame.layout.nb_channels
    if frame.format.name == "fltp" and channels < 8:  # PyAV may miscount eight planes or more
        return frame.to_ndarray().T
    (interleaved,) = av.AudioResampler(format="flt").resample(frame)
    return interleaved.to_ndarray().reshape(-1, channels)


def _shape(frame: Any) -> tuple[int, int, str, str]:
    layout = frame.layout
    return frame.sample_rate, layout.nb_channels, layout.name, frame.format.name
