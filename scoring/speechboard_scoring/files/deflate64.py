"""Members of a zip that are compressed with Deflate64, which Windows uses for large files and zipfile cannot read."""

import copy
import zipfile
import zlib
from collections.abc import Iterator
from typing import cast

METHOD = 9

_STEP = 1024  # inflate64 takes no bound on its output, and this much input gives at most about 30 MB.


def inflate(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Iterator[bytes]:
    """Yields the member's content, and never more than it declares."""
    import inflate64  # Few files need it.

    # Described as stored and with no checksum, the member is handed over still compressed.
    packed = copy.copy(member)
    packed.compress_type, packed.file_size = zipfile.ZIP_STORED, member.compress_size
    del packed.CRC
    inflater, size, checksum = inflate64.Inflater(), 0, 0
    # inflate64 1.0.4 never frees its input, so one buffer is used throughout. It ignores what follows the end mark.
    buffer = bytearray(min(_STEP, member.compress_size))
    with cast(zipfile.ZipExtFile, archive.open(packed)) as content:
        while not inflater.eof and content.readinto(buffer):
            chunk = inflater.inflate(buffer)
            size, checksum = size + len(chunk), zlib.crc32(chunk, checksum)
            if size > member.file_size:
                raise zipfile.BadZipFile("larger than declared")
            yield chunk
    if (size, checksum) != (member.file_size, member.CRC):
        raise zipfile.BadZipFile("wrong size or checksum")
