"""From a path to the files that it stands for."""

import errno
import gzip
import io
import lzma
import re
import stat
import struct
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, cast

from speechboard_scoring.files import deflate64, limits
from speechboard_scoring.files.budget import Budget, Unit
from speechboard_scoring.files.file import File
from speechboard_scoring.files.members import check_count, clean_name, is_clutter, not_a_file, readable_name
from speechboard_scoring.messages import Message
from speechboard_scoring.messages.findings import Unreadable, quote
from speechboard_scoring.messages.sizes import format_size

_CHUNK = limits.MIB
_ZIP_ENCRYPTED, _ZIP_UTF8_NAME = 0x1, 0x800
_ZIP_INDEX_BYTES = 32 * limits.MIB
_ZIPS_INSIDE = (".npz", ".pt", ".pth")  # A scoring program reads the files of NumPy and torch whole.
_UNSUPPORTED = {
    "RAR": rb"Rar!\x1a\x07",
    "7z": rb"7z\xbc\xaf\x27\x1c",
    "xz": rb"\xfd7zXZ\x00",
    "bzip2": rb"BZh[1-9]1AY&SY",
    "Zstandard": rb"\x28\xb5\x2f\xfd",
}
_DAMAGE = (
    zipfile.BadZipFile,
    tarfile.TarError,
    zlib.error,
    lzma.LZMAError,
    struct.error,
    EOFError,
    IndexError,
    NotImplementedError,
    OSError,
    OverflowError,
    RecursionError,
    ValueError,
)


@contextmanager
def open_files(path: Path, budget: Budget | None = None) -> Iterator[list[File]]:
    """Gives a folder's or an archive's files by name, or the file itself. Unpacked ones last until the block ends."""
    budget = budget or Budget()
    if path.is_dir():
        yield sorted(_walk(path, budget), key=lambda file: file.name)
        return
    if not path.is_file():
        message = Message("There is no file or folder at {path}. Check the path.", path=path)
        raise Unreadable(message, code="no-such-path")
    file = File(readable_name(path.name), path, budget)
    if path.stat().st_size > limits.MAX_UPLOAD_BYTES:
        limit = format_size(limits.MAX_UPLOAD_BYTES)
        message = Message("The file is larger than {limit}. Leave out what is not to be scored.", limit=limit)
        raise Unreadable(message, file.name, code="file-too-large")
    head = file.head(tarfile.BLOCKSIZE)
    for kind, magic in _UNSUPPORTED.items():
        if re.match(magic, head):
            message = Message("{kind} archives cannot be read. Pack the files as zip or tar.gz.", kind=kind)
            raise Unreadable(message, file.name, code="unsupported-archive")
    if file.suffix in _ZIPS_INSIDE or (unpacker := unpacker_for(head)) is None:
        yield [file]
        return
    with tempfile.TemporaryDirectory(prefix="speechboard-") as folder:
        target = Target(file, path.stat().st_size, Path(folder))
        with path.open("rb") as stream:
            target.fill(stream, unpacker)
        yield sorted(target.files.values(), key=lambda file: file.name)


def unpacker_for(head: bytes) -> "Unpacker | None":
    """Chooses by a file's first 512 bytes. Returns None for a file that is not an archive."""
    if head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return _unpack_zip
    if head.startswith(b"\x1f\x8b"):
        return unpack_compressed
    return _unpack_tar if _is_tar(head) else None


def _walk(root: Path, budget: Budget) -> Iterator[File]:
    folders, seen = [root], 0
    while folders:
        for path in folders.pop().iterdir():
            check_count(seen := seen + 1)
            if is_clutter(path.name):
                continue
            name, mode = str(path.relative_to(root)), path.lstat().st_mode
            if stat.S_ISDIR(mode):
                folders.append(path)
            elif not stat.S_ISREG(mode):
                raise not_a_file(name)
            elif cleaned := clean_name(name):
                budget.spend(Unit.FILES, 1, None)
                yield File(cleaned, path, budget)


class Target:
    """Takes an archive's members. They are stored under numbers, so their own paths never reach the disk."""

    def __init__(self, archive: File, size: int, folder: Path) -> None:
        self.archive = archive
        self.files: dict[str, File] = {}
        self._folder = folder
        self._by_ratio = size * limits.MAX_COMPRESSION_RATIO
        self.capacity = min(limits.MAX_UNPACKED_BYTES, max(limits.FREE_UNPACKED_BYTES, self._by_ratio))

    def fill(self, stream: IO[bytes], unpacker: "Unpacker") -> None:
        try:
            unpacker(stream, self)
        except _DAMAGE as error:
            if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
                raise  # A full disk, for one, is not the file's fault.
            message = Message("The archive is damaged or cut short. Pack it again.")
            raise Unreadable(message, self.archive.name, code="damaged-archive") from error

    def name_of(self, path: str) -> str | None:
        return clean_name(path)

    def add_link(self, name: str) -> None:
        raise not_a_file(name)

    def check_count(self, members: int) -> None:
        check_count(members)

    def check_size(self, unpacked: int) -> None:
        if unpacked <= self.capacity:
            return
        limit, ratio = format_size(self.capacity), limits.MAX_COMPRESSION_RATIO
        if self.capacity >= self._by_ratio:
            message = Message(
                "The archive unpacks to over {limit}, which is over {ratio} times its size. "
                "Leave out what is not to be scored.",
                limit=limit,
                ratio=ratio,
            )
        else:
            message = Message("The archive unpacks to over {limit}. Leave out what is not to be scored.", limit=limit)
        raise Unreadable(message, self.archive.name, code="archive-too-large")

    def add(self, name: str, chunks: Iterable[bytes]) -> None:
        if name in self.files:
            message = Message("The archive holds {name} twice. Pack it again with one copy.", name=quote(name))
            raise Unreadable(message, name, code="repeated-member")
        self.archive.budget.spend(Unit.FILES, 1, self.archive.name)
        self.files[name] = File(name, self._folder / str(len(self.files)), self.archive.budget)
        with self.files[name].path.open("wb") as copy:
            copy.writelines(chunks)


Unpacker = Callable[[IO[bytes], Target], None]


def _chunks(content: IO[bytes]) -> Iterator[bytes]:
    return iter(lambda: content.read(_CHUNK), b"")


class _Metered:
    """Bounds each read of a stream, since zipfile and tarfile load whatever size a header claims."""

    def __init__(self, stream: IO[bytes], target: Target, max_read: int) -> None:
        self._stream, self._target, self._max_read = stream, target, max_read
        self.last_read = b""

    def read(self, size: int = -1) -> bytes:
        if size > self._max_read:
            message = Message(
                "The archive's list of files is too long. Pack it again with at most {limit:,} files.",
                limit=limits.MAX_MEMBERS,
            )
            raise Unreadable(message, self._target.archive.name, code="too-many-files")
        self.last_read = self._stream.read(size if size >= 0 else self._max_read)
        self._target.check_size(self._stream.tell())
        return self.last_read

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def _unpack_zip(stream: IO[bytes], target: Target) -> None:
    with zipfile.ZipFile(cast(IO[bytes], _Metered(stream, target, _ZIP_INDEX_BYTES))) as archive:
        members = archive.infolist()
        target.check_count(len(members))
        named = [(name, member) for member in members if (name := _zip_name(member, target))]
        # Unpacking stops at the size that a member declares, so the sum can be trusted.
        target.check_size(sum(member.file_size for member in members))
        if "xl/workbook.xml" in archive.namelist():
            target.files[target.archive.name] = target.archive
            return
        for name, member in named:
            if member.compress_type == deflate64.METHOD:
                target.add(name, deflate64.inflate(archive, member))
            else:
                with archive.open(member) as content:
                    target.add(name, _chunks(content))


def _zip_name(member: zipfile.ZipInfo, target: Target) -> str | None:
    """Returns the name of a member that is to be unpacked, or None for one that is ignored."""
    name = member.orig_filename
    if not member.flag_bits & _ZIP_UTF8_NAME:
        # macOS and Linux write UTF-8 without the flag. zipfile's `metadata_encoding` would refuse a folder's name too.
        name = name.encode("cp437").decode(errors="surrogateescape")
    cleaned = target.name_of(name)
    if cleaned is None:
        return None
    if stat.S_ISLNK(member.external_attr >> 16):
        target.add_link(cleaned)
        return None
    if member.flag_bits & _ZIP_ENCRYPTED:
        message = Message("{name} is encrypted. Pack the archive again without a password.", name=quote(cleaned))
        raise Unreadable(message, cleaned, code="encrypted-archive")
    # zipfile unpacks bzip2 and LZMA with no bound on memory.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, deflate64.METHOD):
        message = Message(
            "{name} is compressed by a method that cannot be read. Use zip's Deflate method, or tar.gz.",
            name=quote(cleaned),
        )
        raise Unreadable(message, cleaned, code="unsupported-compression")
    return cleaned


def unpack_compressed(stream: IO[bytes], target: Target, decompress: Callable[[IO[bytes]], Any] = gzip.open) -> None:
    with decompress(stream) as content:
        head = content.read(tarfile.BLOCKSIZE)
        content.seek(0)
        if _is_tar(head):
            _unpack_tar(content, target)
        else:
            target.capacity = min(target.capacity, limits.MAX_TEXT_BYTES)  # A lone file is text or a table.
            name = re.sub(r"(?i)(?<=.)\.gz$", "", target.archive.name)
            target.add(name, _chunks(cast(IO[bytes], _Metered(content, target, _CHUNK))))


def _unpack_tar(stream: IO[bytes], target: Target) -> None:
    metered = _Metered(stream, target, _CHUNK)
    with tarfile.open(fileobj=cast(IO[bytes], metered), mode="r:", encoding="utf-8") as archive:
        for count, member in enumerate(iter(archive.next, None), 1):
            target.check_count(count)
            target.check_size(member.offset_data + member.size)
            if member.size < 0:
                raise tarfile.ReadError("negative size")
            archive.members.clear()  # type: ignore[attr-defined]  # tarfile would keep every member.
            name = target.name_of(member.name)
            if name is None or member.isdir():
                continue
            if not member.isfile() or member.issparse():
                target.add_link(name)
            if member.isfile():
                target.add(name, _chunks(cast(io.BufferedReader, archive.extractfile(member))))
    # tarfile takes a broken or absent header for the end, which would silently lose files.
    if metered.last_read != bytes(tarfile.BLOCKSIZE):
        raise tarfile.ReadError("no end mark")
    while metered.read(_CHUNK):  # gzip's checksum is at the very end.
        pass


def _is_tar(head: bytes) -> bool:
    return head[257:263] == b"ustar\x00" or head[257:265] == b"ustar  \x00"
