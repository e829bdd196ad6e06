"""The stored form of a report's details, such as turns or clips: a run of bytes for each row of the statistics.

The file holds the format, each row's offset and size, and then the bytes. So three small reads fetch any row.
"""

import hashlib
import struct
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from speechboard.core.storage import read_range

FORMAT = 1

_HEAD = struct.Struct("<Q")
_ENTRY = struct.Struct("<QQ")


@dataclass(frozen=True)
class Detail:
    key: str
    offset: int
    size: int

    def read(self, start: int = 0, size: int | None = None) -> bytes:
        return read_range(self.key, self.offset + start, self.size - start if size is None else size)


def write(path: Path, details: Iterable[bytes] | None, rows: int) -> Path | None:
    """Returns None for a task that keeps no details."""
    if details is None:
        return None
    entries = []
    entry_by_digest: dict[bytes, bytes] = {}  # Many rows may share one clip.
    with path.open("wb") as file:
        file.seek(_HEAD.size + rows * _ENTRY.size)
        for _, content in zip(range(rows), details, strict=True):
            digest = hashlib.sha256(content).digest()
            if digest not in entry_by_digest:
                entry_by_digest[digest] = _ENTRY.pack(file.tell(), len(content))
                file.write(content)
            entries.append(entry_by_digest[digest])
        file.seek(0)
        file.writelines([_HEAD.pack(FORMAT), *entries])
    return path


def read_all(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        _require_format(file.read(_HEAD.size))
        # The first row's bytes begin where the entries end.
        first_offset, _ = _ENTRY.unpack(file.read(_ENTRY.size))
        file.seek(_HEAD.size)
        for offset, size in _ENTRY.iter_unpack(file.read(first_offset - _HEAD.size)):
            file.seek(offset)
            yield file.read(size)


def find(key: str, row: int) -> Detail | None:
    if not key:
        return None
    _require_format(read_range(key, 0, _HEAD.size))
    offset, size = _ENTRY.unpack(read_range(key, _HEAD.size + row * _ENTRY.size, _ENTRY.size))
    return Detail(key, offset, size) if size else None


def _require_format(head: bytes) -> None:
    (version,) = _HEAD.unpack(head)
    if version != FORMAT:
        raise ValueError(f"These details have format {version}, from a newer Speechboard. Upgrade it.")
