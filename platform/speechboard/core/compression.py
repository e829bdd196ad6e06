"""Zstandard, set for long lists of ids. Its window reaches back to an id's last use, which that of gzip does not."""

import io
from typing import IO

import zstandard

_SETTINGS = {"window_log": 25, "hash_log": 20, "min_match": 7}


def _compressor(size: int) -> zstandard.ZstdCompressor:
    parameters = zstandard.ZstdCompressionParameters.from_level(1, source_size=size, write_checksum=True, **_SETTINGS)
    return zstandard.ZstdCompressor(compression_params=parameters)


def compress(content: bytes) -> bytes:
    return _compressor(len(content)).compress(content)


def decompress(content: bytes) -> bytes:
    return zstandard.decompress(content)


def compress_stream(source: IO[bytes], size: int, target: IO[bytes]) -> None:
    _compressor(size).copy_stream(source, target, size)


def decompressed(source: IO[bytes]) -> IO[bytes]:
    """Closing it closes `source`."""
    # To hand a file to the server, Django replaces its `close`, which zstandard's own reader does not allow.
    return io.BufferedReader(zstandard.ZstdDecompressor().stream_reader(source))
