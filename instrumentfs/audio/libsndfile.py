"""Decode through libsndfile, which reads a short file several times faster than FFmpeg."""

import math
import os
import re
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from .limits import BLOCK_SAMPLES
from .parts import Part

_UNKNOWN_FRAMES = 1 << 62
# libsndfile repairs a file silently, but for lines in its log such as "data : 900 (should be 600)".
_SAMPLES_CHUNK = r"^ *(?:data|SSND|BODY|Data Size|riff|Riff size) *: "
_WHOLE_FILE = r"^(?:RIFF|RIFX|FORM) : "
_WRONG_SIZE = r"(\d+) \(should be (\d+)\)"
_BAD_OGG_PAGE = re.compile(r"^Ogg ?: (?:Skipped|Junk after|Warning, libogg reports a hole)", re.M)
# Recorders that cannot seek back leave a huge placeholder where the size belongs.
_PLACEHOLDER_BYTES = 0x7F000000
_MOST_STRAY_BYTES = 1024  # more than this after a WAV's samples is a chunk, a tag or more samples
_HEADER_BYTES = 1 << 16
_CHUNK_OR_TAG = re.compile(rb".?\0*(?:ID3|\w[\w ]{3}...[\0-\3])", re.DOTALL)
_PLAIN_WAV = re.compile(r"(?:WAV|WAVEX|RF64) (?:PCM|FLOAT|DOUBLE|[AU]LAW)")
# Commands of sndfile.h, and its structures SF_INSTRUMENT and SF_LOOP_INFO.
_GET_CUE_COUNT, _GET_INSTRUMENT, _GET_LOOP_INFO = 0x10CD, 0x10D0, 0x10E0
_INSTRUMENT, _LOOP_INFO = struct.Struct("i6Bi" + "i3I" * 16), struct.Struct("2h2ifi6i")


class _ForwardOnlyFile(soundfile.SoundFile):
    """soundfile seeks after every read of a seekable file, which a damaged one cannot do."""

    def seekable(self) -> bool:
        return False


class Libsndfile:
    """Raises `soundfile.LibsndfileError` for what it cannot open."""

    def __init__(self, part: Part, path: Path) -> None:
        self._part = part
        try:
            self._sound = self._open(part, path)
        finally:
            part.check()
        if samples := self._samples_past_header():
            with self._sound as wav:
                form = wav.samplerate, wav.channels, wav.subtype, wav.endian, "RAW"
            self._part, self._sound = samples, _ForwardOnlyFile(samples, "r", *form)
        self.rate, self.channels = self._sound.samplerate, self._sound.channels
        self._frames = self._sound.frames if self._sound.frames < _UNKNOWN_FRAMES else 0
        self.seconds = self._frames / self.rate
        self.format = f"{self._sound.format} {self._sound.subtype}"
        self.fell_short = False

    @staticmethod
    def _open(part: Part, path: Path) -> soundfile.SoundFile:
        """Given a name, libsndfile would guess from its extension and read its `._` sidecar."""
        descriptor = part.file.fileno()
        if len(part.span) < os.fstat(descriptor).st_size:
            return _ForwardOnlyFile(part)
        part.file.seek(0)
        try:
            if os.name == "nt":  # there libsndfile would close the handle, and leak the descriptor
                return _ForwardOnlyFile(descriptor, closefd=False)
            # A copy, since libsndfile 1.2.0 closes a file that it refuses.
            return _ForwardOnlyFile(os.dup(descriptor))
        except soundfile.LibsndfileError:
            if path.suffix.lower() != ".sd2":
                raise
        # Sound Designer II keeps its whole header in the sidecar.
        return _ForwardOnlyFile(os.fsencode(path) if os.name == "posix" else path)

    @property
    def damaged(self) -> bool:
        """Whether the log tells of samples that are missing. It is final after the last block."""
        log = self._sound.extra_info
        # Long metadata may fill the log before it comes to the samples.
        is_logged = re.search(_SAMPLES_CHUNK, log, re.M)
        # Writers often omit a pad byte, or count the whole file's first 8 bytes into its size.
        size, slack = (_SAMPLES_CHUNK, 1) if is_logged else (_WHOLE_FILE, 9)
        if wrong := re.search(size + _WRONG_SIZE, log, re.M):
            stated, present = map(int, wrong.groups())
            is_placeholder = _PLACEHOLDER_BYTES <= stated <= 1 << 32 or stated >= 1 << 55
            return stated > present + slack and not is_placeholder
        return bool(_BAD_OGG_PAGE.search(log))

    def _samples_past_header(self) -> Part | None:
        """All the samples of a WAV that has more than it states, as after a recorder's crash."""
        if not _PLAIN_WAV.match(f"{self._sound.format} {self._sound.subtype}"):
            return None
        part, offsets = self._part, []
        for whence in (os.SEEK_END, os.SEEK_SET):
            self._sound.seek(0, whence)
            offsets.append(part.tell() or part.file.tell())  # whichever libsndfile was given
        end, start = offsets
        return Part(part.file, part.span[start:]) if self._has_samples_at(end) else None

    @property
    def outruns_header(self) -> bool:
        """The same of a compressed WAV, whose samples only FFmpeg can follow."""
        stated = re.search(r"^data : (\d+)$", self._sound.extra_info, re.M)
        if not stated or self._sound.format != "WAV" or _PLAIN_WAV.match(self.format):
            return False
        size = int(stated[1])
        chunk = self._peek(0, _HEADER_BYTES).find(b"data" + size.to_bytes(4, "little"))
        return chunk > 0 and self._has_samples_at(chunk + 8 + size)

    def _has_samples_at(self, offset: int) -> bool:
        following = self._peek(offset, _MOST_STRAY_BYTES + 1)
        return len(following) > _MOST_STRAY_BYTES and not _CHUNK_OR_TAG.match(following)

    def _peek(self, start: int, count: int) -> bytes:
        """libsndfile may share the file's position, so that is put back."""
        position, content = self._part.file.tell(), self._part.peek(start, count)
        self._part.file.seek(position)
        return content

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
            self._part.check()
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
