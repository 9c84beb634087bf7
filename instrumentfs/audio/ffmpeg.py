"""Decode through FFmpeg."""

import re
from collections.abc import Iterator
from itertools import chain, groupby
from typing import Any, BinaryIO

import av
import numpy as np

from ..errors import AudioError
from .layout import Layout
from .limits import BLOCK_SAMPLES, check_format
from .window import Window

# For other containers FFmpeg guesses a length from the first bit rate that it meets.
_HAVE_TRACK_LENGTH = {"mov", "flac", "ogg", "wv", "tta", "ape", "tak"}
_CHECKSUMMED = {"wv", "tta", "tak"}  # their decoders notice damage in no other way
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

    def __init__(self, file: BinaryIO, part: range, layout: Layout) -> None:
        self.damaged = False
        self._window = Window(file, part)
        self._container = self._open(layout)
        try:
            self._kind = self._container.format.name.partition(",")[0]
            self._track = self._first_track()
            frames = self._decoded()
            first = next(frames, None)
            if first is None:
                is_damaged = self.damaged or layout.cut_off
                raise AudioError("the file " + ("is damaged" if is_damaged else "holds no samples"))
        except BaseException:
            self.close()
            raise
        self._frames = chain([first], frames)
        # A header may be wrong about both, as that of HE-AAC is.
        self.rate, self.channels = first.sample_rate, first.layout.nb_channels
        self.seconds = self._stated_seconds(layout)
        codec = self._track.codec_context.name.removesuffix("float")
        self.format = f"{'MP4' if self._kind == 'mov' else self._kind} {codec}".upper()

    def _open(self, layout: Layout) -> Any:
        # With no protocol allowed, a playlist cannot make FFmpeg open another file or an address.
        options: dict[str, Any] = {"protocol_whitelist": "none"}
        if layout.outruns_header:
            options["ignore_length"] = "1"
        source: Any = self._window
        try:
            return av.open(
                source, "r", container_options=options, buffer_size=_BUFFER_BYTES, **_ANY_TAGS
            )
        except MemoryError:
            raise
        except av.FFmpegError:
            # Some of FFmpeg's errors about content are OSErrors, so none may become the cause.
            if layout.cut_off:
                raise AudioError("the file is cut off or damaged, past reading") from None
            raise AudioError("not audio that can be read (unknown format, or damaged)") from None
        finally:
            self._window.check()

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

    def _stated_seconds(self, layout: Layout) -> float:
        if frames := layout.mpeg_frames:  # two of them may be the encoder's delay and padding
            return max(frames - 2, 0) * (1152 if self.rate >= 32_000 else 576) / self.rate
        if self._kind in _HAVE_TRACK_LENGTH:
            return float((self._track.duration or 0) * self._track.time_base)
        # Matroska and ASF state only the length of their longest stream.
        if layout.was_finished and len(self._container.streams) == 1:
            start = max(self._container.start_time or 0, 0)
            return max((self._container.duration or 0) - start, 0) / av.time_base
        return 0.0

    def _decoded(self) -> Iterator[Any]:
        """Every frame that can be decoded. A bad packet is passed over."""
        # A broadcast may be joined mid-frame, and files that were joined keep their tags.
        ignore_errors = self._kind not in _HAVE_TRACK_LENGTH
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
                self.damaged, ignore_errors = self.damaged or has_failed, False
            yield from frames
        self.damaged |= has_failed and self._kind != "mp3"  # anything may be appended to an MP3
        self._window.check()

    def _packets(self) -> Iterator[Any]:
        """The track's packets, and then None, which flushes the decoder."""
        try:
            yield from (packet for packet in self._container.demux(self._track) if packet.size)
        except MemoryError:
            raise
        except av.FFmpegError:
            self.damaged = True
        except IndexError:  # PyAV's, at the end of a file in which a new stream appeared
            pass
        yield None

    def blocks(self) -> Iterator[tuple[np.ndarray, int]]:
        """Float32 frames x channels, with their rate. `damaged` is final after the last."""
        done = 0.0
        for (rate, channels, *_), frames in groupby(self._frames, _shape):
            check_format(rate, channels)
            waiting = av.AudioFifo()
            for frame in chain(frames, [None]):
                if frame is not None:
                    frame.pts = None  # the FIFO rejects discontinuous timestamps
                    waiting.write(frame)
                if waiting.samples and (not frame or waiting.samples * channels >= BLOCK_SAMPLES):
                    done += waiting.samples / rate
                    yield _as_floats(waiting.read()), rate
        self.damaged |= done < 0.95 * self.seconds - max(0.1, 2048 / self.rate)

    def stored(self) -> dict[str, Any]:
        """What the tags say of tempo, key and loop points, as text."""
        tags = {**self._container.metadata, **self._track.metadata}
        named = {key.casefold().replace("_", ""): value for key, value in tags.items()}
        found = {name: [named[x] for x in keys if x in named] for name, keys in _TAGS.items()}
        return {name: values for name, values in found.items() if values}

    def close(self) -> None:
        self._container.close()


def _as_floats(frame: Any) -> np.ndarray:
    channels = frame.layout.nb_channels
    if frame.format.name == "fltp" and channels < 8:  # PyAV may miscount eight planes or more
        return frame.to_ndarray().T
    (interleaved,) = av.AudioResampler(format="flt").resample(frame)
    return interleaved.to_ndarray().reshape(-1, channels)


def _shape(frame: Any) -> tuple[int, int, str, str]:
    layout = frame.layout
    return frame.sample_rate, layout.nb_channels, layout.name, frame.format.name
