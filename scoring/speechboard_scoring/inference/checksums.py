"""Weights that come from a file or a folder are pinned by their hash, as in `/models/whisper@sha256:3f0c…`."""

import hashlib
import re
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from speechboard_scoring.files.file import file_sha256
from speechboard_scoring.messages import Message

_PIN = re.compile(r"@sha256:[0-9a-f]+$")
DIGITS = 16


class OtherWeights(Exception):
    pass


def other_weights(role: str) -> Message:
    return Message("The files of the {role} model are not those that its name is pinned to.", role=role)


def without_checksum(name: str) -> str:
    return _PIN.sub("", name)


def with_checksum(name: str, files: Iterable[Path]) -> str:
    """Returns the name with the hash of these files. Raises `OtherWeights` if it already has another."""
    digests = [_digest(path, (stat := path.stat()).st_size, stat.st_ctime_ns) for path in sorted(files)]
    pinned = f"{without_checksum(name)}@sha256:{hashlib.sha256(' '.join(digests).encode()).hexdigest()[:DIGITS]}"
    if name not in (pinned, without_checksum(name)):
        raise OtherWeights(f"{name} is asked for, and {pinned} is here.")
    return pinned


@lru_cache(1024)
def _digest(path: Path, size: int, changed_ns: int) -> str:
    """A worker asks before every job, so it reads a file again only once that has changed."""
    return file_sha256(path)
