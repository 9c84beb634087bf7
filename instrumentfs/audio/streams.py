"""Open an audio file by its content, and read it in blocks.

libsndfile reads what it can read rightly, since it is quicker. FFmpeg reads everything else.
"""

import errno
import math
import os
import re
import stat
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np
import soundfile
import soxr

from ..errors import AudioError
from ..util.output import PathLike
from .libsndfile import Libsndfile
from .limits import check_format, check_not_too_long
from .not_sound import HEAD_BYTES, reason_by_content, reason_by_name, reason_in_cloud
from .parts import Part, ogg_links, share_vorbis_setup, without_tags

if TYPE_CHECKING:
    from .ffmpeg import FFmpeg

CUT_OFF = "shorter than its header says, or damaged; the part that could be read was used"

_SLACK_SECONDS = 0.03  # decoders trim the ends a little differently
# libsndfile cuts some MP3s short and prints to stderr, and takes a VOC's block headers for samples.
_MPEG_OR_VOC = re.compile(rb"\xff[\xe0-\xff]|Creative Voice")
_VORBIS_IN_WAV = re.compile(rb"RIFF....WAVE.{0,256}?fmt ....(?:[OPQopq]g|oV).*?data", re.DOTALL)


class Stream:
    """An open recording. `seconds` is the header's claim, or 0 if it can only be guessed."""

    def __init__(self, file: BinaryIO, path: Path) -> None:
        self._path = path
        whole = Part(file, range(file.seek(0, os.SEEK_END)))
        # Checked first, since FFmpeg would decode a sound inside an archive.
        if reason := reason_by_content(head := whole.peek(0, HEAD_BYTES)):
            raise AudioError(reason)
        self._parts, self.cut_off = [without_tags(whole)], False
        if vorbis_in_wav := _VORBIS_IN_WAV.match(head):
            self._parts, self.cut_off = ogg_links(Part(file, whole.span[vorbis_in_wav.end() :]))
        elif self._parts[0].peek(0, 4) == b"OggS":
            self._parts, self.cut_off = ogg_links(self._parts[0])
        try:
            self._first = first = self._first_decoder()
        except AudioError as error:
            if vorbis_in_wav:
                reason = "it is Vorbis inside WAV, of a kind that cannot be read; export it as WAV"
            elif self.cut_off:
                reason = "the file is cut off or damaged, past reading"
            raise AudioError(reason_by_name(path.name) or reason or str(error)) from None
        self.rate, self.channels = first.rate, first.channels
        self.seconds, self.format = first.seconds, first.format

    def blocks(self) -> Iterator[np.ndarray]:
        """Yield float32 blocks of frames x channels. `cut_off` is final after the last.

        If the rate or the channels change on the way, they are converted to those of the start.
        """
        with failures_as_audio_errors(self._path):
            for rate, run in groupby(self._decoded(), itemgetter(1)):
                blocks = (_with_channels(block, self.channels) for block, _ in run)
                yield from resampled(blocks, rate, self.rate)

    def stored(self) -> dict[str, Any]:
        """What the file states for a sampler, such as its `root note`, `tempo` or `loop`.

        Call it after `blocks`, since it moves through the file.
        """
        chunks = self.chunks()
        with suppress(AudioError), closing(_ffmpeg(self._parts[0])) as decoder:
            return decoder.stored() | chunks
        return chunks

    def chunks(self) -> dict[str, Any]:
        """The part of `stored` that is in a WAV's or an AIFF's chunks, which is quick to read."""
        return self._first.stored() if isinstance(self._first, Libsndfile) else {}

    def close(self) -> None:
        self._first.close()

    def _first_decoder(self) -> "Libsndfile | FFmpeg":
        first, last = self._parts[0], self._parts[-1]
        if first is last or self.cut_off or not share_vorbis_setup(self._parts):
            return self._decoder(first)
        # FFmpeg follows such a chain itself, and stored features were made from its joins.
        self._parts = [Part(first.file, range(first.span.start, last.span.stop))]
        return _ffmpeg(self._parts[0])

    def _decoder(self, part: Part) -> "Libsndfile | FFmpeg":
        if _MPEG_OR_VOC.match(part.peek(0, 16)):
            return _ffmpeg(part)
        try:
            decoder = Libsndfile(part, self._path)
        except soundfile.LibsndfileError:
            return _ffmpeg(part)
        outruns_header = decoder.outruns_header
        if "MPEG" not in decoder.format and not outruns_header:
            return decoder
        with closing(decoder):  # a compressed WAV
            self.cut_off |= decoder.damaged
        return _ffmpeg(part, outruns_header)

    def _decoded(self) -> Iterator[tuple[np.ndarray, int]]:
        first, *others = self._parts
        yield from self._blocks_of(self._first, first)
        for part in others:
            try:
                decoder = self._decoder(part)
            except AudioError:
                self.cut_off = True
                continue
            with closing(decoder):
                check_format(decoder.rate, decoder.channels)
                yield from self._blocks_of(decoder, part)

    def _blocks_of(
        self, decoder: "Libsndfile | FFmpeg", part: Part
    ) -> Iterator[tuple[np.ndarray, int]]:
        done = 0.0
        for block, rate in decoder.blocks():
            done += len(block) / rate
            yield block, rate
        self.cut_off |= decoder.damaged
        if isinstance(decoder, Libsndfile) and decoder.fell_short:
            yield from self._rest_by_ffmpeg(part, done, decoder.seconds)

    def _rest_by_ffmpeg(
        self, part: Part, done: float, stated: float
    ) -> Iterator[tuple[np.ndarray, int]]:
        """What FFmpeg finds after the first `done` seconds, at which libsndfile gave up."""
        try:
            decoder = _ffmpeg(part)
        except AudioError:
            if not done and len(self._parts) == 1:
                raise
            self.cut_off = True
            return
        reached = 0.0
        with closing(decoder):
            for block, rate in decoder.blocks():
                if len(new := block[max(round((done - reached) * rate), 0) :]):
                    yield new, rate
                reached += len(block) / rate
        self.cut_off |= decoder.damaged or reached < stated - _SLACK_SECONDS


def _ffmpeg(part: Part, ignore_length: bool = False) -> "FFmpeg":
    from .ffmpeg import FFmpeg  # slow to import

    return FFmpeg(part, ignore_length)


def resampled(blocks: Iterable[np.ndarray], rate: int, new_rate: int) -> Iterator[np.ndarray]:
    """Float32 blocks of frames, or of frames x channels, at another rate."""
    if rate == new_rate:
        yield from blocks
        return
    resampler = None
    for block in blocks:
        resampler = resampler or soxr.ResampleStream(rate, new_rate, math.prod(block.shape[1:]))
        yield from filter(len, [resampler.resample_chunk(block)])
    if resampler:
        yield from filter(len, [resampler.resample_chunk(block[:0], last=True)])


@contextmanager
def open_stream(path: PathLike, max_seconds: float) -> Iterator[Stream]:
    """Open a file by its content, and refuse it from its header if it is past a limit.

    A file that cannot be used raises `AudioError`. Its `__cause__` is an `OSError` exactly when the
    fault lies outside the file's content, so that another try may succeed.
    """
    path = Path(path)
    with ExitStack() as stack:
        with failures_as_audio_errors(path):
            status = path.stat()
            if not stat.S_ISREG(status.st_mode):  # opening a pipe would wait for ever
                raise OSError(errno.EINVAL, "it is not a file")
            file = stack.enter_context(path.open("rb", buffering=0))
            if not status.st_size:
                raise AudioError("the file is empty; if it is kept in the cloud, download it first")
            stream = stack.enter_context(closing(Stream(file, path)))
        check_format(stream.rate, stream.channels)
        check_not_too_long(stream.seconds, max_seconds)
        yield stream


def unreadable(error: OSError, path: PathLike) -> AudioError:
    """The reason to give for a file that the system would not open or read."""
    if reason := reason_in_cloud(Path(path)):
        return AudioError(reason)
    if isinstance(error, FileNotFoundError):
        return AudioError("the file does not exist")
    if error.errno == errno.ENOMEM:
        return AudioError("there is not enough memory for it")
    return AudioError(f"the file cannot be opened ({error.strerror or error})")


@contextmanager
def failures_as_audio_errors(path: PathLike) -> Iterator[None]:
    """Turn system and decoder errors into `AudioError`. Any other is a bug, and propagates."""
    try:
        yield
    except MemoryError:
        cause = OSError(errno.ENOMEM, os.strerror(errno.ENOMEM))
        raise unreadable(cause, path) from cause
    except Exception as error:
        # By module, since PyAV may not be loaded. Some of its errors about content are OSErrors.
        if type(error).__module__ == "av.error" or isinstance(error, soundfile.LibsndfileError):
            raise AudioError(f"the file cannot be decoded ({error})") from None
        if isinstance(error, OSError):
            raise unreadable(error, path) from error
        raise


def _with_channels(block: np.ndarray, channels: int) -> np.ndarray:
    if block.shape[1] == channels:
        return block
    return np.repeat(block.mean(axis=1, keepdims=True), channels, axis=1)
