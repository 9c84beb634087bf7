"""A range of a file's bytes, shown to a decoder as a whole file that has no name."""

import os
from typing import BinaryIO


class Window:
    """Decoders call this from C, where it cannot raise, so an error is stored until `check`."""

    def __init__(self, file: BinaryIO, part: range) -> None:
        self._file, self._part = file, part
        self._position = 0
        self._failure: BaseException | None = None

    def read(self, count: int) -> bytes:
        try:
            wanted = self._part[self._position : self._position + count]
            self._file.seek(wanted.start)
            content = self._file.read(len(wanted))
        except BaseException as failure:
            self._failure = failure
            return b""
        self._position += len(content)
        return content

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        position = offset + (0, self._position, len(self._part))[whence]
        if not 0 <= position < 1 << 63:
            return -1
        self._position = position
        return position

    def tell(self) -> int:
        return self._position

    def check(self) -> None:
        """Raise what went wrong in reading, which the decoder took for the end of the file."""
        if self._failure is not None:
            raise self._failure
