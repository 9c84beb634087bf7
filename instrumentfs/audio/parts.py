"""What a decoder is given: a file without its tags, or each link of an Ogg chain.

Both decoders may take a tag for damage or for sound, and both silently misread a chain.
"""

import os
import re
from collections.abc import Iterator
from typing import BinaryIO

_SEARCH_BYTES = 1 << 16
_ID3V1_BYTES = 128
_OGG_PAGE = re.compile(rb"OggS\0([\0-\7])")  # and its flags
_FIRST_PAGE, _LAST_PAGE = 2, 4
_PAGE_HEADER_BYTES = 27


class Part:
    """A range of a file's bytes, as a whole file with no name from which a decoder could guess.

    Decoders call `read` from C, where it cannot raise, so an error is stored until `check`.
    """

    def __init__(self, file: BinaryIO, span: range) -> None:
        self.file, self.span = file, span
        self._position = 0
        self._failure: BaseException | None = None

    def peek(self, start: int, count: int) -> bytes:
        """Read without moving on. A negative `start` counts from the end."""
        wanted = self.span[start:][:count]
        self.file.seek(wanted.start)
        return self.file.read(len(wanted))

    def read(self, count: int) -> bytes:
        try:
            content = self.peek(self._position, count)
        except BaseException as failure:
            self._failure = failure
            return b""
        self._position += len(content)
        return content

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        position = offset + (0, self._position, len(self.span))[whence]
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


def without_tags(part: Part) -> Part:
    """What lies between the tags that any program may put at either end of any file."""
    while size := _leading_tag_bytes(part):
        part = Part(part.file, part.span[size:])
    while 0 < (size := _trailing_tag_bytes(part)) < len(part.span):
        part = Part(part.file, part.span[:-size])
    return part


def _leading_tag_bytes(part: Part) -> int:
    if not re.fullmatch(rb"ID3.{7}", header := part.peek(0, 10), re.DOTALL):
        return 0
    size = sum(byte << 7 * place for place, byte in enumerate(reversed(header[6:])))
    size += 20 if header[5] & 0x10 else 10  # it may have a footer
    following = part.peek(size, _SEARCH_BYTES)
    if following[4:8] == b"ftyp":  # an MP4 starts with zeros of its own
        return size
    return size + len(following) - len(following.lstrip(b"\0"))  # a tagger's padding


def _trailing_tag_bytes(part: Part) -> int:
    tail = part.peek(-_ID3V1_BYTES, _ID3V1_BYTES)
    if tail[-32:-24] == b"APETAGEX":
        return int.from_bytes(tail[-20:-16], "little") + (32 if tail[-9] & 0x80 else 0)
    if tail.endswith(b"LYRICS200") and tail[-15:-9].isdigit():
        return int(tail[-15:-9]) + 15
    return _ID3V1_BYTES if tail.startswith(b"TAG") else 0


def ogg_links(part: Part) -> tuple[list[Part], bool]:
    """The links of a chain, of which most files have one, and whether any of them is cut off."""
    links: list[list[tuple[int, int]]] = []
    for position, flags in _ogg_pages(part):
        # A link opens with the first page of each of its streams.
        if not links or (flags & _FIRST_PAGE and not links[-1][-1][1] & _FIRST_PAGE):
            links.append([])
        links[-1].append((position, flags))
    parts, is_cut_off = [], False
    for pages in links:
        (start, _), (last, flags) = pages[0], pages[-1]
        count = int.from_bytes(part.peek(last + _PAGE_HEADER_BYTES - 1, 1))
        end = last + _PAGE_HEADER_BYTES + count + sum(part.peek(last + _PAGE_HEADER_BYTES, count))
        parts.append(Part(part.file, part.span[start:end]))
        is_cut_off |= end > len(part.span) or not flags & _LAST_PAGE
    return parts or [part], is_cut_off


def share_vorbis_setup(links: list[Part]) -> bool:
    """Whether all are Vorbis with one rate and one set of codebooks, as FFmpeg needs of a chain."""
    setups = set()
    for link in links:
        head = link.peek(0, _SEARCH_BYTES)
        setups.add(
            tuple(head.partition(x)[2][:n] for x, n in [(b"\1vorbis", 23), (b"\5vorbis", 1024)])
        )
    return len(setups) == 1 and all(setups.pop())


def _ogg_pages(part: Part) -> Iterator[tuple[int, int]]:
    """The position and the flags of each page."""
    for start in range(0, len(part.span), _SEARCH_BYTES):
        for page in _OGG_PAGE.finditer(part.peek(start, _SEARCH_BYTES + len(b"OggS\0"))):
            yield start + page.start(), ord(page[1])
