"""Uploads, references and results in file storage. Stored names never come from users."""

import hashlib
import os
import shutil
import uuid
import zipfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO

from django.conf import settings
from django.core.files import File
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import transaction

from speechboard.core.errors import DiskFull

NAME_BYTES = 200
RESERVED_BYTES = 128 << 20


@dataclass(frozen=True)
class StoredFile:
    key: str
    name: str
    size: int
    sha256: str


def store(folder: str, file: File) -> StoredFile:
    name, size, sha256 = plain_name(file.name or ""), file.size, sha256_of(file)
    key = f"{folder}/{uuid.uuid4().hex}"
    try:
        key = default_storage.save(key, file)
    except OSError:
        default_storage.delete(key)
        raise
    with suppress(NotImplementedError), open(default_storage.path(key), "rb") as saved:  # noqa: PTH123
        os.fsync(saved.fileno())  # a receipt must outlast a power cut
    return StoredFile(key, name, size, sha256)


def sha256_of(file: File) -> str:
    digest = hashlib.sha256()
    for chunk in file.chunks():
        digest.update(chunk)
    return digest.hexdigest()


def require_space(size: int) -> None:
    """Some is kept back, so that uploads can never stop the database from writing."""
    if shutil.disk_usage(settings.FILE_UPLOAD_TEMP_DIR).free < size + RESERVED_BYTES:
        raise DiskFull


def store_bytes(folder: str, content: bytes) -> str:
    return store(folder, ContentFile(content)).key


def read_bytes(key: str) -> bytes:
    with default_storage.open(key) as file:
        return file.read()


def read_range(key: str, start: int, size: int) -> bytes:
    with default_storage.open(key) as file:
        if remote := getattr(file, "obj", None):  # on S3, where a seek would download the whole file
            return remote.get(Range=f"bytes={start}-{start + size - 1}")["Body"].read()
        file.seek(start)
        return file.read(size)


def open_stream(key: str) -> tuple[IO[bytes], int]:
    """The content, to be read once from its start, and its size."""
    file = default_storage.open(key)
    if remote := getattr(file, "obj", None):  # on S3, where the first read would wait for the whole file
        answer = remote.get()
        return answer["Body"], answer["ContentLength"]
    return file, file.size


def is_outage(error: BaseException) -> bool:
    """S3 cannot be reached or is overloaded, which may pass."""
    if not type(error).__module__.startswith("botocore"):
        return False
    from botocore import exceptions  # part of an extra

    if isinstance(error, exceptions.ClientError):
        return error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0) >= 500
    return isinstance(error, exceptions.ConnectionError | exceptions.HTTPClientError)


def fetch(key: str, target: Path) -> Path:
    """Put a stored file at `target`, without copying it where both are on one disk."""
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        os.link(default_storage.path(key), target)
    except (NotImplementedError, OSError):
        with default_storage.open(key) as source, target.open("wb") as copy:
            if remote := getattr(source, "obj", None):  # on S3, where a read would first make a temporary copy
                remote.download_fileobj(copy)
            else:
                shutil.copyfileobj(source, copy)
    return target


def add_to_zip(key: str, archive: zipfile.ZipFile, name: str) -> None:
    with default_storage.open(key) as source, archive.open(name, "w", force_zip64=True) as copy:
        shutil.copyfileobj(source, copy)


def plain_name(name: str) -> str:
    """A name that is safe as a file name and in a header. Its end is kept, for the suffix."""
    name = "".join(filter(str.isprintable, PurePosixPath(name.replace("\\", "/")).name))
    return name.encode()[-NAME_BYTES:].decode(errors="ignore").lstrip(". ") or "upload"


def delete_after_commit(key: str) -> None:
    if key:
        transaction.on_commit(lambda: default_storage.delete(key))
