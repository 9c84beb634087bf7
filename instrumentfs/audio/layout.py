"""Where in a file its audio lies, and whether all of it is there.

Neither decoder reports this: both silently repair or trust wrong sizes, and treat tags as damage.
"""

import os
import re
import zlib
from typing import BinaryIO, Literal, NamedTuple

# Recorders that cannot seek back leave a huge placeholder where the length belongs.
_PLACEHOLDER_BYTES = 0x7F000000
_MOST_STRAY_BYTES = 1024  # more than this after a WAV's last chunk is sound
_MOST_CHUNKS = 1000
_SEARCH_BYTES = 1 << 16

_MPEG_IN_WAV = {0x50, 0x55}
_VORBIS_IN_WAV = {0x566F, 0x674F, 0x6750, 0x6751, 0x676F, 0x6770, 0x6771}
_OGG_HEADER_BYTES, _OGG_FIRST_PAGE, _OGG_LAST_PAGE = 27, 2, 4
_BITS_REVERSED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))
_ASF = bytes.fromhex("3026b275")
_MATROSKA, _MATROSKA_SEGMENT = bytes.fromhex("1a45dfa3"), bytes.fromhex("18538067")


class Layout(NamedTuple):
    """A decoder takes each range of bytes in `parts` as a file. Only a mixed Ogg chain has many."""

    parts: list[range]
    cut_off: bool = False
    misleads_libsndfile: bool = False
    mpeg_frames: int = 0  # as a Xing header counts them
    was_finished: bool = False  # the header's size was filled in, so its duration can be trusted
    is_vorbis_in_wav: bool = False
    outruns_header: bool = False  # a WAV whose samples go on past their stated size


class _Chunks(NamedTuple):
    """How a format of the RIFF family frames its chunks."""

    first: int
    order: Literal["little", "big"]
    id_bytes: int = 4
    size_bytes: int = 4
    alignment: int = 2
    size_counts_header: bool = False


_CHUNKED = {
    b"RIFF": _Chunks(12, "little"),
    b"RF64": _Chunks(12, "little"),
    b"BW64": _Chunks(12, "little"),
    b"RIFX": _Chunks(12, "big"),
    b"FORM": _Chunks(12, "big"),
    b"caff": _Chunks(8, "big", size_bytes=8, alignment=1),
    b"riff": _Chunks(40, "little", 16, 8, alignment=8, size_counts_header=True),
}


def find_layout(file: BinaryIO) -> Layout:
    """Read the framing of a file, and decode nothing."""
    size = file.seek(0, os.SEEK_END)
    start = _after_leading_tags(file, size)
    head = _read(file, start, 64)
    if head[:4] in _CHUNKED:
        return _chunked(file, range(start, size), head)
    if head[:4] == b"OggS":
        return _ogg(file, range(start, size))
    if head.startswith(b"Creative Voice"):  # libsndfile takes its block headers for samples
        return Layout([range(start, size)], misleads_libsndfile=True)
    part = range(start, _before_trailing_tags(file, range(start, size)))
    if int.from_bytes(head[:2]) >= 0xFFE0:
        frames, stated_bytes = _xing_counts(head)
        return Layout([part], stated_bytes > size, misleads_libsndfile=True, mpeg_frames=frames)
    stated = _stated_bytes(file, part, head)
    return Layout([part], _is_overstated(stated, size - start), was_finished=stated > len(part) / 2)


def _read(file: BinaryIO, position: int, count: int) -> bytes:
    file.seek(position)
    return file.read(count)


def _is_overstated(stated: int, present: int) -> bool:
    is_placeholder = _PLACEHOLDER_BYTES <= stated <= 1 << 32 or stated >= 1 << 55
    return stated > present + 1 and not is_placeholder  # writers often leave out a pad byte


def _id3_bytes(header: bytes) -> int:
    """The whole length of an ID3v2 tag, from its header or footer."""
    body = sum(byte << 7 * place for place, byte in enumerate(reversed(header[6:10])))
    return body + (20 if header[5] & 0x10 else 10)


def _after_leading_tags(file: BinaryIO, size: int) -> int:
    start = 0
    while len(header := _read(file, start, 10)) == 10 and header[:3] == b"ID3":
        start += _id3_bytes(header)
    if start:  # taggers may pad beyond the size that they state
        following = _read(file, start, _SEARCH_BYTES)
        start += len(following) - len(following.lstrip(b"\0")) if following[4:8] != b"ftyp" else 0
    return min(start, size)


def _before_trailing_tags(file: BinaryIO, part: range) -> int:
    end = part.stop
    while end - part.start > 128:
        tail = _read(file, end - 128, 128)
        if tail[-32:-24] == b"APETAGEX":
            length = int.from_bytes(tail[-20:-16], "little") + (32 if tail[-9] & 0x80 else 0)
        elif tail[-10:-7] == b"3DI":
            length = _id3_bytes(tail[-10:])
        elif tail.endswith(b"LYRICS200") and tail[-15:-9].isdigit():
            length = int(tail[-15:-9]) + 15
        else:
            length = 128 if tail.startswith(b"TAG") else 0
        if not 0 < length <= end - part.start:
            break
        end -= length
    return end


def _xing_counts(head: bytes) -> tuple[int, int]:
    """The frames and bytes that an MP3's first frame states, or 0 for each that it does not."""
    if not (found := re.search(rb"(?:Xing|Info)\0\0\0(.)(.{4})(.{4})", head, re.DOTALL)):
        return 0, 0
    flags, frames, size = map(int.from_bytes, found.groups())
    return frames if flags & 1 else 0, size if flags & 3 == 3 else 0


def _stated_bytes(file: BinaryIO, part: range, head: bytes) -> int:
    """How long an AU, ASF, Matroska or MP4 file says that it is. 0 for any other."""
    if head[:4] == b".snd":
        stated = int.from_bytes(head[8:12])
        return stated + int.from_bytes(head[4:8]) if stated < _PLACEHOLDER_BYTES else 0
    if head[:4] == _ASF:
        header = min(int.from_bytes(head[16:24], "little"), len(part))
        return header + int.from_bytes(_read(file, part.start + header + 16, 8), "little")
    if head[:4] == _MATROSKA and (field := head.partition(_MATROSKA_SEGMENT)[2]):
        width = 9 - field[0].bit_length()
        unknown = (1 << 7 * width) - 1
        stated = int.from_bytes(field[:width]) & unknown
        return 0 if stated == unknown else len(head) - len(field) + width + stated
    end = 0
    while head[4:8] == b"ftyp" and end < len(part):
        box = _read(file, part.start + end, 16)
        length = int.from_bytes(box[8:] if box[:4] == b"\0\0\0\1" else box[:4])
        if length < 8 or (end + length > len(part) and box[4:8] not in (b"mdat", b"moov", b"moof")):
            break
        end += length
    return end


def _chunked(file: BinaryIO, part: range, head: bytes) -> Layout:
    """WAV, AIFF and their relatives."""
    chunks = _CHUNKED[head[:4]]
    form_end = part.start + 8 + int.from_bytes(head[4:8], chunks.order)
    if head[8:12] == b"AVI ":
        return Layout([part], _is_overstated(form_end - part.start - 8, len(part) - 8))
    header_bytes = chunks.id_bytes + chunks.size_bytes
    position, codec, frame_bytes, long_size = part.start + chunks.first, 0, 1, None
    for _ in range(_MOST_CHUNKS):
        if (body := position + header_bytes) > part.stop:
            break
        chunk = _read(file, position, header_bytes + 16)
        stated = int.from_bytes(chunk[chunks.id_bytes : header_bytes], chunks.order)
        stated = max(stated - header_bytes * chunks.size_counts_header, 0)
        if chunk[:4] == b"fmt ":
            codec = int.from_bytes(chunk[header_bytes : header_bytes + 2], chunks.order)
            frame_bytes = int.from_bytes(chunk[header_bytes:][12:14], chunks.order) or 1
        elif chunk[:4] == b"ds64":
            long_size = int.from_bytes(chunk[16:24], "little")
        elif chunk[:4] in (b"data", b"SSND", b"BODY"):
            stated = stated if long_size is None else long_size
            if codec in _VORBIS_IN_WAV:
                rest = range(_next_ogg_page(file, range(body, part.stop)), part.stop)
                return _ogg(file, rest)._replace(is_vorbis_in_wav=True)
            rest = range(body + stated, part.stop)
            if head[8:12] == b"WAVE" and _is_sound(file, rest, form_end, chunks):
                end = _before_trailing_tags(file, rest)
                whole_frames = range(part.start, end - (end - body) % frame_bytes)
                return Layout([whole_frames], misleads_libsndfile=True, outruns_header=True)
            return Layout([part], _is_overstated(stated, part.stop - body), codec in _MPEG_IN_WAV)
        position = body + stated + -stated % chunks.alignment
    return Layout([part])


def _is_sound(file: BinaryIO, rest: range, form_end: int, chunks: _Chunks) -> bool:
    """Whether what follows the stated samples is more of them, and neither a chunk nor a tag."""
    if rest.stop - rest.start <= _MOST_STRAY_BYTES:
        return False
    following = _read(file, rest.start, _MOST_STRAY_BYTES)
    end = max(rest.stop, form_end if form_end < _PLACEHOLDER_BYTES else 0)
    for pad in (0, 1, len(following) - len(following.lstrip(b"\0"))):
        name, size = following[pad : pad + 4], following[pad + 4 : pad + 8]
        fits = rest.start + pad + 8 + int.from_bytes(size, chunks.order) <= end + 1
        if name[:3] == b"ID3" or (fits and re.fullmatch(rb"\w[\w ]{3}", name)):
            return False
    return _before_trailing_tags(file, rest) - rest.start > _MOST_STRAY_BYTES


def _ogg(file: BinaryIO, part: range) -> Layout:
    """Walk the pages. A link of a chain starts with the first pages of its streams."""
    starts, ends, setups = [part.start], [part.start], [b""]
    position, in_first_pages, has_ended, has_gap = part.start, True, False, False
    while position < part.stop:
        if not (page := _ogg_page(file, position)):
            has_gap |= not has_ended or _read(file, position, 4) == b"OggS"
            position = _next_ogg_page(file, range(position + 1, part.stop))
            continue
        is_first = bool(page[5] & _OGG_FIRST_PAGE)
        if is_first and not in_first_pages:
            starts.append(position)
            ends.append(position)
            setups.append(b"")
        if is_first:
            setups[-1] += page[_OGG_HEADER_BYTES + 1 :]  # the codec, its channels and its rate
        elif (codebooks := page.find(b"\5vorbis")) >= 0:
            setups[-1] += page[codebooks:][:1024]
        ends[-1] = position = position + len(page)
        in_first_pages, has_ended = is_first, bool(page[5] & _OGG_LAST_PAGE)
    cut_off = has_gap or not has_ended
    # FFmpeg follows a chain rightly only if every link is Vorbis with the same setup.
    if len(setups) > len(set(setups)) == 1 and setups[0].startswith(b"\1vorbis") and not cut_off:
        return Layout([range(part.start, ends[-1])], misleads_libsndfile=True)
    return Layout(list(map(range, starts, ends)), cut_off)


def _ogg_page(file: BinaryIO, position: int) -> bytes:
    """The page that starts here, or nothing unless it is whole and has the right checksum."""
    header = _read(file, position, _OGG_HEADER_BYTES + 255)
    if header[:4] != b"OggS" or len(header) < _OGG_HEADER_BYTES:
        return b""
    lengths = header[_OGG_HEADER_BYTES:][: header[_OGG_HEADER_BYTES - 1]]
    page = _read(file, position, _OGG_HEADER_BYTES + len(lengths) + sum(lengths))
    # Ogg's checksum is zlib's with the bits in the other order, and with neither inversion.
    mirrored = (page[:22] + bytes(4) + page[26:]).translate(_BITS_REVERSED)
    checksum = zlib.crc32(mirrored, 0xFFFFFFFF) ^ 0xFFFFFFFF
    return page if checksum.to_bytes(4).translate(_BITS_REVERSED) == page[22:26] else b""


def _next_ogg_page(file: BinaryIO, within: range) -> int:
    for position in within[::_SEARCH_BYTES]:
        if (found := _read(file, position, _SEARCH_BYTES + 4).find(b"OggS\0")) >= 0:
            return position + found
    return within.stop
