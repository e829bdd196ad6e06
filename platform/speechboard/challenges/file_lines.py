"""The lines of every file in an archive, as hashes, to find a reference among data that is to be released.

This does not go through the scoring library's readers. Data may be far past their limits, and nothing is unpacked.
"""

import bz2
import codecs
import gzip
import io
import lzma
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path, PurePosixPath
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from django.conf import settings

from speechboard_scoring.files import deflate64
from speechboard_scoring.files.limits import MAX_LINE_LENGTH

CHUNK_BYTES = 4 << 20
MAX_DEPTH = 6  # a tar.gz is two levels

# Recordings are what teams are meant to get, and a speech reference holds them too.
_MEDIA = {".avi", ".flac", ".jpg", ".m4a", ".mkv", ".mov", ".mp3", ".mp4", ".ogg", ".opus", ".png", ".sph", ".wav"}
# A copy may differ in its case, spacing, line ends, separators, quotes, brackets and byte order mark.
_IGNORED = b' \t\0,;"[]{\xc2\xa0\xef\xbb\xbf\xfe\xff'
_FOLDED = bytes(range(256)).lower().replace(b"\r", b"\n")
_COMPRESSED: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh9": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_COMPRESSED |= {b"BZh%d" % level: bz2.open for level in range(1, 9)}
_CLOSED: tuple[bytes, ...] = (b"Rar!\x1a\x07", b"7z\xbc\xaf\x27\x1c", b"\x28\xb5\x2f\xfd", b"PK\x07\x08", b"PAR1")
_CLOSED += (b"\x04\x22\x4d\x18", b"\x5d\0\0", codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)  # LZ4 and LZMA first
_DAMAGE = (
    EOFError,
    OSError,
    RuntimeError,
    ValueError,
    lzma.LZMAError,
    tarfile.TarError,
    zipfile.BadZipFile,
    zlib.error,
)

Lines = Iterator[tuple[str, set[int] | None]]


def hashed_lines(path: Path, name: str) -> Lines:
    """Some lines at a time, with the name of the file that holds them. None stands for what cannot be looked into."""
    with path.open("rb") as stream:
        yield from _look_into(name, stream, depth=0)


def _look_into(name: str, stream: IO[bytes], depth: int) -> Lines:
    suffix = PurePosixPath(name).suffix.lower()
    if suffix in _MEDIA:
        return
    try:
        head = stream.read(tarfile.BLOCKSIZE)
        whole = io.BufferedReader(_Chunks(chain([head], iter(lambda: stream.read(CHUNK_BYTES), b""))))
        decompress = next((each for magic, each in _COMPRESSED.items() if head.startswith(magic)), None)
        if depth > MAX_DEPTH or head.startswith(_CLOSED):
            yield name, None
        elif decompress:
            yield from _look_into(name, decompress(whole), depth + 1)
        elif head[257:262] == b"ustar":
            yield from _tar(name, whole, depth)
        elif head.startswith(b"PK\x03\x04") and suffix != ".xlsx":  # all workbooks have some parts in common
            yield from _zip(name, whole if depth else stream, depth)
        else:
            yield from _plain(name, whole, is_json=head.lstrip(b" \t\r\n" + codecs.BOM_UTF8)[:1] in (b"[", b"{"))
    except _DAMAGE:
        yield name, None


def _tar(name: str, stream: IO[bytes], depth: int) -> Lines:
    with tarfile.open(fileobj=stream, mode="r|") as archive:
        while member := archive.next():
            archive.members.clear()  # type: ignore[attr-defined]  # or it keeps millions of them
            if member.isfile() and (content := archive.extractfile(member)):
                yield from _look_into(f"{name}/{member.name}", content, depth + 1)


def _zip(name: str, stream: IO[bytes], depth: int) -> Lines:
    with SpooledTemporaryFile(CHUNK_BYTES, dir=str(settings.FILE_UPLOAD_TEMP_DIR)) as copy:
        if depth:  # its index is at its end
            shutil.copyfileobj(stream, copy)
        with zipfile.ZipFile(copy if depth else stream) as archive:
            for member in archive.infolist():
                if not member.is_dir() and PurePosixPath(member.filename).suffix.lower() not in _MEDIA:
                    with _open_member(archive, member) as content:
                        yield from _look_into(f"{name}/{member.filename}", content, depth + 1)


def _plain(name: str, stream: IO[bytes], is_json: bool) -> Lines:
    """JSON is also cut at the end of each object, as it may be saved again with any line breaks."""
    rests = {(b"\n", b"}"): b""} | ({(b"}", b"\n"): b""} if is_json else {})
    while chunk := stream.read(CHUNK_BYTES):
        for (end, other_end), rest in rests.items():
            text = rest[-MAX_LINE_LENGTH:] + chunk.translate(_FOLDED, _IGNORED).replace(other_end, b"")
            *lines, rests[end, other_end] = text.split(end)
            yield name, set(map(hash, filter(None, lines)))
    yield name, set(map(hash, filter(None, rests.values())))


def _open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    if member.compress_type == deflate64.METHOD:
        return io.BufferedReader(_Chunks(filter(None, deflate64.inflate(archive, member))))
    return archive.open(member)


class _Chunks(io.RawIOBase):
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks, self._left = chunks, memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        left = self._left or memoryview(next(self._chunks, b""))
        taken, self._left = left[: len(buffer)], left[len(buffer) :]
        buffer[: len(taken)] = taken
        return len(taken)
