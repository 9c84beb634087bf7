"""Decode through libsndfile."""

import math
import os
import re
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import soundfile

from .limits import BLOCK_SAMPLES
from .window import Window

_UNKNOWN_FRAMES = 1 << 62
# Commands of sndfile.h, and its structures SF_INSTRUMENT and SF_LOOP_INFO.
_GET_CUE_COUNT, _GET_INSTRUMENT, _GET_LOOP_INFO = 0x10CD, 0x10D0, 0x10E0
_INSTRUMENT, _LOOP_INFO = struct.Struct("i6Bi" + "i3I" * 16), struct.Struct("2h2ifi6i")


class _ForwardOnlyFile(soundfile.SoundFile):
    """soundfile seeks after every read of a seekable file, which a damaged one cannot do."""

    def seekable(self) -> bool:
        return False


class Libsndfile:
    """Raises `soundfile.LibsndfileError` for what it cannot open."""

    def __init__(self, file: BinaryIO, part: range, path: Path) -> None:
        self._window = Window(file, part)
        try:
            self._sound = self._open(file, part, path)
        finally:
            self._window.check()
        self.rate, self.channels = self._sound.samplerate, self._sound.channels
        self._frames = self._sound.frames if self._sound.frames < _UNKNOWN_FRAMES else 0
        self.seconds = self._frames / self.rate
        self.format = f"{self._sound.format} {self._sound.subtype}"
        self.fell_short = False

    def _open(self, file: BinaryIO, part: range, path: Path) -> soundfile.SoundFile:
        """Given a name, libsndfile would guess from its extension and read its `._` sidecar."""
        if len(part) < os.fstat(file.fileno()).st_size:
            return _ForwardOnlyFile(self._window)
        file.seek(0)
        try:
            if os.name == "nt":  # there libsndfile would close the handle, and leak the descriptor
                return _ForwardOnlyFile(file.fileno(), closefd=False)
            # A copy, since libsndfile 1.2.0 closes a file that it refuses.
            return _ForwardOnlyFile(os.dup(file.fileno()))
        except soundfile.LibsndfileError:
            if path.suffix.lower() != ".sd2":
                raise
        # Sound Designer II keeps its whole header in the sidecar.
        return _ForwardOnlyFile(os.fsencode(path) if os.name == "posix" else path)

    def blocks(self) -> Iterator[tuple[np.ndarray, int]]:
        """Float32 frames x channels, with their rate. `fell_short` is final after the last."""
        size = min(BLOCK_SAMPLES // self.channels, (self._frames or BLOCK_SAMPLES) + 1)
        # libsndfile turns 16-bit samples into floats three times slower than numpy does.
        is_16_bit = self._sound.subtype == "PCM_16"
        done, failed = 0, False
        while not failed:
            block = np.empty((size, self.channels), np.int16 if is_16_bit else np.float32)
            try:
                block = self._sound.read(out=block)
            except soundfile.LibsndfileError:
                block, failed = block[: self._position(done) - done], True
            self._window.check()
            done += len(block)
            if len(block):
                yield np.multiply(block, np.float32(2**-15)) if is_16_bit else block, self.rate
            if len(block) < size:
                break
        self.fell_short = done < self._frames if self._frames else failed or not done

    def stored(self) -> dict[str, Any]:
        """What a sampler reads in the chunks: `smpl`, `acid` and `cue` of WAV; or those of AIFF."""
        found: dict[str, Any] = {}
        if loop_info := self._ask(_GET_LOOP_INFO, _LOOP_INFO):
            tempo, root = loop_info[4:6]
            found |= {"tempo": tempo} if 0 < tempo < math.inf else {}
            found |= {"root note": root} if root > 0 else {}
        if instrument := self._ask(_GET_INSTRUMENT, _INSTRUMENT):
            found["root note"], n_loops = instrument[1], instrument[7]
            found |= {"tuning": instrument[2]} if instrument[2] else {}
            # Each has its direction, start, end and number of repeats.
            loops = np.reshape(instrument[8:], (-1, 4))[:n_loops] / [1, self.rate, self.rate, 1]
            found |= {"loop": loops.tolist()} if len(loops) else {}
        if re.search(r"^[ *]*inst : ", self._sound.extra_info, re.MULTILINE):  # it is only logged
            found["key mapping"] = True
        if (cues := self._ask(_GET_CUE_COUNT, struct.Struct("I"))) and cues[0]:
            found["set of cues"] = cues[0]
        return found

    def _ask(self, command: int, layout: struct.Struct) -> tuple[Any, ...]:
        """The answer of `sf_command`, which soundfile does not wrap; empty if there is none."""
        answer = soundfile._ffi.new("char[]", layout.size)
        is_there = soundfile._snd.sf_command(self._sound._file, command, answer, layout.size)
        return layout.unpack(soundfile._ffi.buffer(answer)) if is_there == 1 else ()

    def _position(self, at_least: int) -> int:
        try:
            return max(self._sound.tell(), at_least)
        except soundfile.LibsndfileError:
            return at_least

    def close(self) -> None:
        self._sound.close()
