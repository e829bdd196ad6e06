"""Where each piece of an audio file starts and ends.

Streaming synthesizers join whole files end to end. Given such a file, a decoder stops after the first piece, or plays
the headers and padding of the others, or fails at a change of rate. So each piece is decoded as a file of its own.
"""

import io
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import IO, Literal, NamedTuple

from speechboard_scoring.messages import Message
from speechboard_scoring.messages.phrases import with_subject

MAX_PIECES = 20_000
UNNAMED_FILE = "It"

_SEARCH_BYTES = 2**14
_MIN_STRAY_BYTES = 256  # Fewer bytes after a WAV's stated end are ignored.

_WAV = re.compile(rb"(RIFF|RIFX|RF64)....WAVE", re.DOTALL)
_FLAC = re.compile(rb"fLaC[\x00\x80]\x00\x00\x22")
_OGG = re.compile(rb"OggS\x00\x02")
_MP3 = re.compile(rb"\xff[\xe2-\xfd][\x10-\xeb]|ID3[\x02-\x04]\x00")
_ID3 = re.compile(rb"ID3[\x02-\x04]\x00.[\x00-\x7f]{4}", re.DOTALL)
_NOT_SAMPLES = re.compile(rb"RIF[FX]|RF64|LIST|ID3|TAG|APETAGEX")
_NOT_ZERO = re.compile(rb"[^\x00]")

_OGG_LAST_PAGE = 0x4
_MIRRORED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))
_MP3_IN_WAV = b"\x55\x00"
# The keys are MPEG versions.
_MPEG_RATES = {3: (44_100, 48_000, 32_000), 2: (22_050, 24_000, 16_000), 0: (11_025, 12_000, 8000)}
_MPEG1_KILOBITS = {
    2: (32, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384),
    3: (32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320),
}  # The keys are layers.
_MPEG2_KILOBITS = (8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160)


class BadAudio(Exception):
    """Its message has a `{subject}`, which is `UNNAMED_FILE` until someone names the file."""

    def __init__(self, message: str, code: str = "bad-audio") -> None:
        super().__init__(message)
        self.code = code

    def about(self, subject: str) -> str:
        return with_subject(str(self), subject)


def not_audio() -> BadAudio:
    message = Message(
        "{subject} is not audio that can be read. Save it as WAV, FLAC, OGG or MP3.", subject=UNNAMED_FILE
    )
    return BadAudio(message, "not-audio")


def damaged() -> BadAudio:
    return BadAudio(Message("{subject} is damaged or cut short. Save it again.", subject=UNNAMED_FILE), "damaged-audio")


@dataclass(frozen=True)
class Piece:
    start: int
    end: int
    demuxer: Literal["flac", "mp3", "ogg", "wav"] | None = None  # With None, libsndfile decodes it.
    ignore_length: bool = False


def is_placeholder(claimed: int, present: int) -> bool:
    """Tells whether a length that a file falls short of is the guess of a writer that could not seek back.

    >>> is_placeholder(2_000_000_000, 96_000), is_placeholder(96_000, 48_000), is_placeholder(10**9, 9 * 10**8)
    (True, False, False)
    """
    return claimed >= 1_999_000_000 or claimed >= max(99_000_000, 10 * present)


def split(file: IO[bytes], max_seconds: float) -> Iterator[Piece]:
    """Yields the pieces in order. An MP3 is broken off after `max_seconds`, since finding its end takes time."""
    size = file.seek(0, io.SEEK_END)
    start = _skip_tags(file, 0, size)
    head = _read(file, start, 12)
    mark = _MP3 if _mp3_frame(head[:4]) else next((each for each in (_WAV, _FLAC, _OGG) if each.match(head)), None)
    if mark is None:
        yield Piece(0, size)
        return
    for _ in range(MAX_PIECES):
        piece: Piece | None
        if mark is _WAV:
            piece = _wav(file, start, size)
        elif mark is _FLAC:
            piece = Piece(start, _find(file, _FLAC, start + 1, size), "flac")
        elif mark is _OGG:
            piece = _ogg(file, start)
        else:
            start = _skip_tags(file, start, size)
            piece = _mp3(file, start, size, max_seconds)
        if piece:
            yield piece
        start = _find(file, mark, piece.end if piece else start + 1, size)
        if start == size:
            return
    raise BadAudio(
        Message("{subject} is in over {limit:,} pieces. Save it again as one.", subject=UNNAMED_FILE, limit=MAX_PIECES),
        "audio-pieces",
    )


def _read(file: IO[bytes], start: int, count: int) -> bytes:
    file.seek(start)
    return file.read(count)


def _find(file: IO[bytes], pattern: re.Pattern[bytes], start: int, size: int) -> int:
    """Returns where the next match begins, or `size`. Reads overlap, so that none splits a match."""
    for offset in range(start, size, _SEARCH_BYTES):
        if found := pattern.search(_read(file, offset, _SEARCH_BYTES + 16)):
            return offset + found.start()
    return size


def _skip_tags(file: IO[bytes], start: int, size: int) -> int:
    """Returns the offset after ID3v2 tags and their padding. A picture in a tag may look like audio."""
    for _ in range(MAX_PIECES):
        header = _read(file, start, 10)
        if not _ID3.match(header):
            break
        length = header[6] << 21 | header[7] << 14 | header[8] << 7 | header[9]
        footer = 10 if header[5] & 0x10 else 0
        if start + 10 + length > size:
            raise damaged()
        start = _find(file, _NOT_ZERO, start + 10 + length + footer, size)
    return start


def _wav(file: IO[bytes], start: int, size: int) -> Piece:
    order: Literal["big", "little"] = "big" if _read(file, start, 4) == b"RIFX" else "little"
    at, long_length, is_mp3 = start + 12, None, False
    for _ in range(MAX_PIECES):
        chunk = _read(file, at, 24)
        name, length = chunk[:4], int.from_bytes(chunk[4:8], order)
        at += 8
        if name == b"data" or at > size:
            break
        if name == b"ds64":
            long_length = int.from_bytes(chunk[16:24], order)
        if name == b"fmt ":
            is_mp3 = chunk[8:10] == _MP3_IN_WAV
        at += length + length % 2
    if name != b"data":
        return Piece(start, size)  # libsndfile forgives some ill-formed chunks, and refuses the rest.
    if long_length is not None:
        length = long_length
    demuxer: Literal["wav"] | None = "wav" if is_mp3 else None
    if at + length > size:
        if not is_placeholder(length, size - at):
            raise damaged()
        return Piece(start, _find(file, _WAV, at, size), demuxer)
    end = _find(file, _WAV, at + length, size)
    if _samples_go_on(file, at, length, end, order):
        return Piece(start, end, "wav", ignore_length=True)
    return Piece(start, end, demuxer)


def _samples_go_on(file: IO[bytes], data: int, length: int, end: int, order: Literal["big", "little"]) -> bool:
    """Tells whether a WAV's header was written too early, with a length of 0 or that of the first samples."""
    stated_end = data + length
    if end - stated_end < (_MIN_STRAY_BYTES if length else 1):
        return False
    for at in {stated_end, stated_end + length % 2}:  # Not every writer pads an odd length.
        after = _read(file, at, 8)
        is_chunk = re.match(rb"[ -~]{4}", after) and at + 8 + int.from_bytes(after[4:], order) <= end
        if is_chunk or _NOT_SAMPLES.match(after):
            return False
    return length == 0 or _find(file, _NOT_ZERO, stated_end, end) < end


def _ogg(file: IO[bytes], start: int) -> Piece:
    """Pages are checked here, because a decoder passes over one that is damaged or missing without a sign."""
    is_vorbis = _read(file, start + 28, 7) == b"\x01vorbis"
    file.seek(start)
    next_page: dict[bytes, int] = {}  # The keys are the streams that have yet to end.
    while True:
        header = file.read(27)
        if len(header) < 27:
            raise damaged()
        flags, serial, number = header[5], header[14:18], int.from_bytes(header[18:22], "little")
        lengths = file.read(header[26])
        page = header[:22] + bytes(4) + header[26:] + lengths + file.read(sum(lengths))
        if _ogg_checksum(page) != header[22:26] or next_page.get(serial, number) != number:
            raise damaged()
        next_page[serial] = number + 1
        if flags & _OGG_LAST_PAGE:
            del next_page[serial]
        if not next_page:
            return Piece(start, file.tell(), None if is_vorbis else "ogg")


def _ogg_checksum(page: bytes) -> bytes:
    """Returns zlib's CRC-32, but with the bits of each byte in the other order, and nothing inverted."""
    checksum = zlib.crc32(page.translate(_MIRRORED), 0xFFFF_FFFF) ^ 0xFFFF_FFFF
    return checksum.to_bytes(4).translate(_MIRRORED)


class _Mp3Frame(NamedTuple):
    size: int
    seconds: float
    kind: tuple[int, int, bool]  # The layer, the rate and whether it is mono stay the same within a piece.
    xing: int  # The header that counts a piece's frames would start here.


@lru_cache(maxsize=1024)
def _mp3_frame(header: bytes) -> _Mp3Frame | None:
    if len(header) < 4 or header[0] != 0xFF or header[1] < 0xE0:
        return None
    version, layer = header[1] >> 3 & 3, 4 - (header[1] >> 1 & 3)
    bitrate_index, rate_index, padding = header[2] >> 4, header[2] >> 2 & 3, header[2] >> 1 & 1
    if version not in _MPEG_RATES or layer not in (2, 3) or bitrate_index in (0, 15) or rate_index == 3:
        return None
    is_mpeg1, is_mono = version == 3, header[3] >> 6 == 3
    rate = _MPEG_RATES[version][rate_index]
    kilobits = (_MPEG1_KILOBITS[layer] if is_mpeg1 else _MPEG2_KILOBITS)[bitrate_index - 1]
    samples = 1152 if is_mpeg1 or layer == 2 else 576
    mono_side, stereo_side = (17, 32) if is_mpeg1 else (9, 17)
    xing = 4 + (mono_side if is_mono else stereo_side)
    return _Mp3Frame(samples * kilobits * 125 // rate + padding, samples / rate, (layer, rate, is_mono), xing)


def _mp3(file: IO[bytes], start: int, size: int, max_seconds: float) -> Piece | None:
    """Returns a run of whole frames of one kind. A lone frame is a chance match in a tag, and gives None."""
    first = _mp3_frame(_read(file, start, 4))
    if first is None:
        return None
    at, frames, claimed = start, 0, 0
    while True:
        head = _read(file, at, 48)
        frame = _mp3_frame(head[:4])
        if frame is None or frame.kind != first.kind:
            break
        xing = head[frame.xing : frame.xing + 12]
        is_header = xing.startswith((b"Xing", b"Info"))
        if is_header and at > start:
            break
        if is_header and int.from_bytes(xing[4:8]) & 1:
            claimed = int.from_bytes(xing[8:12])
        if at + frame.size > size:
            break
        at += frame.size
        frames += not is_header
        if frames * frame.seconds > max_seconds + 1:
            return Piece(start, at, "mp3")
    if frames < claimed and not is_placeholder(claimed, frames):
        raise damaged()
    return Piece(start, at, "mp3") if at > start + first.size else None
