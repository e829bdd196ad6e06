"""All the text of a data file, decoded as submissions are, one member of an archive at a time."""

import bz2
import codecs
import io
import lzma
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from pathlib import Path, PurePosixPath

from speechboard_scoring.files import File, limits
from speechboard_scoring.files.archives import Target, Unpacker, unpack_compressed, unpacker_for
from speechboard_scoring.files.members import NOT_UTF8
from speechboard_scoring.files.text import NOT_TEXT, encoding_of
from speechboard_scoring.files.workbooks import workbook_sheets
from speechboard_scoring.messages.findings import Unreadable

MAX_DEPTH = 4  # Archives may be nested this deep.
CHUNK_BYTES = limits.MIB
BLOCK_LENGTH = 1 << 18
NAMES_AT_ONCE = 5000
NAMES_KEPT = 3

_MEDIA = re.compile(
    rb"(RIFF|RF64)....(WAVE|AVI |WEBP)|FORM....AIF[FC]|fLaC[\x00\x80]|OggS\x00|ID3[\x02-\x04]|\xff[\xe2-\xfb]|NIST_1A\n"
    rb"|\x00...ftyp|\x1aE\xdf\xa3|#!AMR|\.snd\x00|caff\x00|\x89PNG|\xff\xd8\xff|GIF8[79]a",
    re.DOTALL,
)
_RAW_AUDIO = (".pcm", ".raw")  # Raw audio has no header. Its NULs tell it from text in an unknown encoding.
_MACOS_CLUTTER = (b"\x00\x05\x16\x07", b"\x00\x00\x00\x01Bud1")
_DOCUMENT_PARTS = ("[Content_Types].xml", "mimetype")  # A word processor's XML may cut a word anywhere.
_COMPRESSIONS: dict[bytes, Unpacker] = {
    rb"BZh[1-9]1AY&SY": partial(unpack_compressed, decompress=bz2.open),
    rb"\xfd7zXZ\x00": partial(unpack_compressed, decompress=lzma.open),
}
_REASONS: dict[str | None, str] = {
    **dict.fromkeys(("damaged-archive", "damaged-workbook", "encrypted-archive"), "damaged"),
    **dict.fromkeys(("archive-too-large", "workbook-too-large", "too-many-files"), "limit"),
}

Reader = Callable[[str, Iterable[str]], None]  # It takes a file's name, and its text in blocks.
MediaReader = Callable[[str, Iterable[bytes]], None]


@dataclass
class Coverage:
    """Counts the files that were compared and those that were not. `examples` gives some of those with a reason."""

    texts: int = 0
    media: int = 0
    unread: int = 0
    examples: list[tuple[str, str]] = field(default_factory=list)  # A reason is "format", "damaged" or "limit".


def read_contents(file: File, read: Reader, scratch: Path, read_media: MediaReader | None = None) -> Coverage:
    """`read` also gets the names of all members, as a recording's name or folder may be its answer."""
    walk = _Walk(file, read, scratch, read_media)
    with file.path.open("rb") as stream:
        walk.visit(file.name, iter(partial(stream.read, CHUNK_BYTES), b""), depth=0)
    walk.read_names()
    return walk.coverage


class _Walk:
    def __init__(self, root: File, read: Reader, scratch: Path, read_media: MediaReader | None) -> None:
        self._root, self._read, self._scratch, self._read_media = root, read, scratch, read_media
        self._names: list[str] = []
        self.coverage = Coverage()
        self.capacity = max(limits.FREE_UNPACKED_BYTES, limits.MAX_COMPRESSION_RATIO * root.path.stat().st_size)
        self.unpacked = 0

    def visit(self, name: str, chunks: Iterator[bytes], depth: int) -> None:
        """A fault in `chunks` is one of the archive around the file, and is left to that."""
        if depth:
            self._names.append(name)
        if len(self._names) >= NAMES_AT_ONCE:
            self.read_names()
        head = next(filter(None, chunks), b"")
        compressions = (unpacker for magic, unpacker in _COMPRESSIONS.items() if re.match(magic, head))
        if unpacker := unpacker_for(head) or next(compressions, None):
            self._visit_archive(name, chain([head], chunks), unpacker, depth)
        elif _MEDIA.match(head):
            self.coverage.media += 1
            if self._read_media:
                self._read_media(name, chain([head], chunks))
        elif not head.startswith(_MACOS_CLUTTER):
            self._visit_text(name, head, chunks)

    def read_names(self) -> None:
        if self._names:
            self._read(self._root.name, ["\n".join(self._names)])
            self._names.clear()

    def not_compared(self, name: str, reason: str) -> None:
        self.coverage.unread += 1
        if len(self.coverage.examples) < NAMES_KEPT:
            self.coverage.examples.append((name, reason))

    def _visit_archive(self, name: str, chunks: Iterator[bytes], unpacker: Unpacker, depth: int) -> None:
        if depth >= MAX_DEPTH:
            self.not_compared(name, "limit")
            return
        file = File(name, self._scratch / f"archive-{depth}") if depth else self._root
        if depth:
            with file.path.open("wb") as copy:
                copy.writelines(chunks)
        members = _Members(file, self._scratch, self, depth + 1)
        try:
            with file.path.open("rb") as stream:
                members.fill(stream, unpacker)
            if members.has_unreadable_names:  # A name may be an answer too.
                self.not_compared(name, "format")
            if members.files:  # The reader leaves a workbook whole.
                rows = (cells for sheet in workbook_sheets(file, with_hidden=True) for _, cells in sheet)
                self._read(name, _blocks(name, ("\t".join(cells) + "\n" for cells in rows)))
                self.coverage.texts += 1
        except Unreadable as fault:
            self.not_compared(name, _REASONS.get(fault.finding.code, "format"))

    def _visit_text(self, name: str, head: bytes, chunks: Iterator[bytes]) -> None:
        try:
            self._read(name, _blocks(name, _decoded(head, chunks)))
            self.coverage.texts += 1
        except UnicodeError:
            if name.lower().endswith(_RAW_AUDIO) and b"\0" in head:
                self.coverage.media += 1
            else:
                self.not_compared(name, "format")


class _Members(Target):
    """Takes what a submission may not hold as well: hidden files, links, and any number of members."""

    def __init__(self, archive: File, folder: Path, walk: _Walk, depth: int) -> None:
        super().__init__(archive, archive.path.stat().st_size, folder)
        self._walk, self._depth = walk, depth
        self.has_unreadable_names = False

    def name_of(self, path: str) -> str | None:
        path, replaced = NOT_UTF8.subn("\ufffd", path)
        self.has_unreadable_names |= replaced > 0
        return None if path.endswith("/") else str(PurePosixPath(path.replace("\\", "/").lstrip("/")))

    def add_link(self, name: str) -> None:
        pass

    def check_count(self, members: int) -> None:
        pass

    def check_size(self, unpacked: int) -> None:
        self.capacity = self._walk.capacity
        super().check_size(unpacked)

    def add(self, name: str, chunks: Iterable[bytes]) -> None:
        if name in _DOCUMENT_PARTS:
            self._walk.not_compared(self.archive.name, "format")
        # A lone compressed file comes under the archive's own name.
        is_lone = self.archive.name.lower() in (name.lower(), f"{name.lower()}.gz")
        self._walk.visit(name if is_lone else f"{self.archive.name}/{name}", self._counted(chunks), self._depth)

    def _counted(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        """All archives share one limit, or nesting would multiply it."""
        for chunk in chunks:
            self._walk.unpacked += len(chunk)
            self.check_size(self._walk.unpacked)
            yield chunk


def _decoded(head: bytes, chunks: Iterable[bytes]) -> Iterator[str]:
    """Raises UnicodeError for whatever the readers of submissions would not take for text."""
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    for text in codecs.iterdecode(chain([head], chunks), encoding_of(head)):
        if "\0" in text or head.startswith(tuple(NOT_TEXT)):
            raise UnicodeError
        yield newlines.decode(text)


def _blocks(name: str, texts: Iterable[str]) -> Iterator[str]:
    """A block ends with a line where it can. The first begins with the file's name, which may be its item's id."""
    rest = f"{name}\n"
    for text in texts:
        rest += text
        while len(rest) > BLOCK_LENGTH:
            block = rest[:BLOCK_LENGTH]
            end = block.rfind("\n") + 1 or block.rfind(",") + 1 or block.rfind(" ") + 1 or BLOCK_LENGTH
            yield block[:end]
            rest = rest[end:]
    yield rest
