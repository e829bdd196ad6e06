"""Converts what releases up to 0.2.0 accepted in GB18030, Windows-1252 or UTF-32 to UTF-8.

Only a migration and the exports of those releases use it. Its guess gets Turkish, Polish and Czech wrong, and must
never be improved: stored files have to give the scores that they gave.
"""

import codecs
import gzip
import io
import re
import shutil
import tarfile
import zipfile
from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, cast

from speechboard_scoring.files import File
from speechboard_scoring.files.archives import Target, unpacker_for
from speechboard_scoring.messages.findings import Unreadable

COPIES = "converted/"

_AUDIO_SUFFIXES = (".wav", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".aif", ".aiff", ".pcm")
_MAX_TEXT_BYTES = 2 << 30  # No task read a larger file as text.
_OTHER_STARTS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, b"PK\x03\x04", b"%PDF-")

_SAMPLE_RUNS = 2000
_PLAIN_SHARE = 0.8
_VARIED_CHARACTERS = 20
_RUN = re.compile(rb"[\x80-\xff]{1,200}")
_WIDE = re.compile(r"[^\x00-\x7f]")
_WESTERN_MARKS = "‘’‚“”„«»–—…•·°€£§©®™±×¡¿´½¼²³µ\xa0"


def copy_key(sha256: str) -> str:
    """A stored copy is named by its own hash."""
    return COPIES + sha256


def convert(stream: IO[bytes], copy: Path) -> set[str]:
    """Returns the legacy encodings of a file's texts and names. If there are any, it writes the `copy` in UTF-8."""
    size = stream.seek(0, io.SEEK_END)
    stream.seek(0)
    head = stream.read(tarfile.BLOCKSIZE)
    if (unpacker := unpacker_for(head)) is None:
        return _convert_text(stream, copy)
    with TemporaryDirectory(dir=copy.parent) as folder:
        # Nearly every archive needs no copy, which the first pass finds out without reading any audio.
        for with_audio in (False, True):
            members = _Members(size, Path(folder), with_audio)
            stream.seek(0)
            try:
                members.fill(stream, unpacker)
            except Unreadable:  # Those releases refused it too.
                return set()
            if not members.encodings or members.archive in members.files.values():  # The second is a workbook.
                return set()
        _pack(members.files, head, copy)
    return members.encodings


class _Members(Target):
    def __init__(self, size: int, folder: Path, with_audio: bool) -> None:
        super().__init__(File("", folder), size, folder)  # So a lone gzipped file has the empty name.
        self._with_audio = with_audio
        self.encodings: set[str] = set()

    def name_of(self, path: str) -> str | None:
        raw = path.encode(errors="surrogateescape")
        encoding = "UTF-8" if _is_utf8([raw]) else "GB18030" if _guess(raw) == "GB18030" else "cp437"
        name = super().name_of(raw.decode(encoding))
        if name and encoding != "UTF-8":
            self.encodings.add(encoding)
        return name if name and (self._with_audio or not name.lower().endswith(_AUDIO_SUFFIXES)) else None

    def add(self, name: str, chunks: Iterable[bytes]) -> None:
        super().add(name, chunks)
        file = self.files[name]
        with file.path.open("rb") as stream:
            if encodings := _convert_text(stream, copy := file.path.with_suffix(".utf8")):
                self.files[name] = replace(file, path=copy)
                self.encodings |= encodings


def _pack(files: dict[str, File], head: bytes, copy: Path) -> None:
    """The copy is the same kind of archive. It holds no times, so converting again gives the same hash."""
    with copy.open("wb") as target:
        if head.startswith(b"PK"):
            with zipfile.ZipFile(target, "w") as zipped:
                for name, file in files.items():
                    (entry := zipfile.ZipInfo(name)).compress_type = zipfile.ZIP_DEFLATED
                    with file.path.open("rb") as content, zipped.open(entry, "w", force_zip64=True) as written:
                        shutil.copyfileobj(content, written)
            return
        with gzip.GzipFile("", "wb", 1, target, 0) if head.startswith(b"\x1f\x8b") else nullcontext(target) as packed:
            if "" in files:
                with files[""].path.open("rb") as content:
                    shutil.copyfileobj(content, packed)
                return
            with tarfile.open(fileobj=cast(IO[bytes], packed), mode="w", encoding="utf-8") as archive:
                for name, file in files.items():
                    (member := tarfile.TarInfo(name)).size = file.path.stat().st_size
                    with file.path.open("rb") as content:
                        archive.addfile(member, content)


def _convert_text(stream: IO[bytes], copy: Path) -> set[str]:
    size = stream.seek(0, io.SEEK_END)
    stream.seek(0)
    head = stream.read(4096)
    is_utf32 = head.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE))
    if size > _MAX_TEXT_BYTES or (not is_utf32 and (b"\0" in head or head.startswith(_OTHER_STARTS))):
        return set()
    stream.seek(0)
    if _is_utf8(iter(partial(stream.read, 1 << 20), b"")):
        return set()
    stream.seek(0)
    data = stream.read()
    encoding = "UTF-32" if is_utf32 else None if b"\0" in data else _guess(data)
    if encoding is None or (text := _decoded(data, encoding)) is None:
        return set()
    copy.write_bytes(text.encode())
    return {encoding}


def _decoded(data: bytes, encoding: str) -> str | None:
    try:
        return data.decode(encoding)
    except UnicodeDecodeError:
        return None


def _is_utf8(chunks: Iterable[bytes]) -> bool:
    try:
        for _ in codecs.iterdecode(chunks, "utf-8"):
            pass
    except UnicodeDecodeError:
        return False
    return True


def _guess(data: bytes) -> str | None:
    """Returns GB18030 or Windows-1252, if just one of them gives likely text."""
    runs = list(islice(_RUN.finditer(data), _SAMPLE_RUNS))
    if _is_damaged_utf8(b" ".join(run[0] for run in runs)):
        return None
    chinese, western = _is_chinese(data), _is_western(data, runs)
    if chinese == western:
        return None
    return "GB18030" if chinese else "Windows-1252"


def _is_damaged_utf8(sample: bytes) -> bool:
    wide = sample.replace(b" ", b"")
    sound = sample.decode(errors="ignore").replace(" ", "").encode()
    return len(sound) >= _PLAIN_SHARE * len(wide)


def _is_chinese(data: bytes) -> bool:
    if (text := _decoded(data, "gb18030")) is None:
        return False
    codes = [match[0].encode("gb18030") for match in islice(_WIDE.finditer(text), _SAMPLE_RUNS)]
    # GB 2312's punctuation and first level make up nearly all real text, and a small part of the code space.
    common = sum(len(code) == 2 and 0xA1 <= code[0] <= 0xD7 and code[1] >= 0xA1 for code in codes)
    # Korean in EUC-KR lies in the same range, but stops halfway through it.
    korean = len(set(codes)) >= _VARIED_CHARACTERS and max(codes)[0] <= 0xC8
    return common >= _PLAIN_SHARE * len(codes) and not korean


def _is_western(data: bytes, runs: list[re.Match[bytes]]) -> bool:
    text = _decoded(data, "cp1252")
    return text is not None and sum(_fits_western(text, *run.span()) for run in runs) >= _PLAIN_SHARE * len(runs)


def _fits_western(text: str, start: int, end: int) -> bool:
    """Accented letters come alone, or as a few of one case inside a Latin word."""
    run = text[start:end]
    letters = run.strip(_WESTERN_MARKS)
    if len(run) == 1 or not letters:
        return len(run) <= 3 and (run.isalpha() or not letters)
    neighbours = text[max(start - 1, 0) : start] + text[end : end + 1]
    in_word = any(char.isalpha() for char in neighbours)
    one_case = letters.islower() or (letters.isupper() and letters == run and neighbours.isupper())
    return in_word and len(run) <= 3 and letters.isalpha() and one_case
