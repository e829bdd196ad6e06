"""Uploads, references and results in file storage. Stored names never come from users."""

import errno
import hashlib
import os
import shutil
import tempfile
import time
import uuid
import zipfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO

from django.conf import settings
from django.core.files import File
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import TemporaryUploadedFile
from django.db import models, transaction

from speechboard.core.capacity import outside_page_slot
from speechboard.core.compression import compress, compress_stream, decompressed
from speechboard.core.errors import DiskFull

NAME_BYTES = 200
RESERVED_BYTES = 128 << 20

COMPRESSED = ".zst"  # A key that ends in this names a file that is kept compressed.
COMPRESSED_SIZES = range(1 << 20, 512 << 20)
SAMPLE_BYTES = 1 << 18
MAX_COMPRESSED_SHARE = 0.7

_S3_GONE = ("NoSuchBucket", "NoSuchUpload")  # These come with 404, but say nothing of a stored file.


@dataclass(frozen=True)
class StoredFile:
    key: str
    name: str
    size: int
    sha256: str


def new_key(folder: str) -> str:
    return f"{folder}/{uuid.uuid4().hex}"


def store(folder: str, file: File) -> StoredFile:
    return store_under(new_key(folder), file)


def upload_key(folder: str, file: File) -> str:
    """Returns a key under which a long list is kept compressed. A larger file would keep its sender waiting."""
    if file.size not in COMPRESSED_SIZES:
        return new_key(folder)
    file.seek(0)
    sample = file.read(SAMPLE_BYTES)
    return new_key(folder) + (COMPRESSED if len(compress(sample)) < MAX_COMPRESSED_SHARE * len(sample) else "")


def store_under(key: str, file: File) -> StoredFile:
    """The size and the hash are those of the file as it came."""
    name, size, sha256 = plain_name(file.name or ""), file.size, sha256_of(file)
    try:
        with _compressed(file) if key.endswith(COMPRESSED) else _kept_in_place(file) as content:
            key = default_storage.save(key, content)
    except OSError:
        default_storage.delete(key)
        raise
    with suppress(NotImplementedError), open(default_storage.path(key), "rb") as saved:  # noqa: PTH123
        os.fsync(saved.fileno())  # A receipt must outlast a power cut.
    return StoredFile(key, name, size, sha256)


@contextmanager
def _compressed(file: File) -> Iterator[File]:
    with tempfile.TemporaryFile(dir=settings.FILE_UPLOAD_TEMP_DIR) as copy:
        file.seek(0)
        compress_stream(file, file.size, copy)
        copy.seek(0)
        yield File(copy, file.name)


def _kept_in_place(file: File) -> AbstractContextManager[File]:
    """A request keeps its uploaded file, since its view is called again after an outage."""
    if isinstance(file, TemporaryUploadedFile):
        return movable(Path(file.temporary_file_path()), file.name or "")
    return nullcontext(file)


@contextmanager
def movable(path: Path, name: str) -> Iterator[File]:
    """Storage may move this file away. It is a second link, so `path` stays until the caller is done with it."""
    link = Path(settings.FILE_UPLOAD_TEMP_DIR) / uuid.uuid4().hex
    link.hardlink_to(path)
    try:
        with link.open("rb") as content:
            yield _Movable(content, name)
    finally:
        link.unlink(missing_ok=True)


class _Movable(File):
    def temporary_file_path(self) -> str:
        return self.file.name if self.file else ""


def sha256_of(file: File) -> str:
    digest = hashlib.sha256()
    for chunk in file.chunks():
        digest.update(chunk)
    return digest.hexdigest()


def require_space(size: int) -> None:
    """Some space is reserved, so that uploads can never stop the database from writing."""
    if free_space() < size + RESERVED_BYTES:
        raise DiskFull


def free_space() -> int:
    """The stored files may have a disk of their own, so this returns the lesser of the two."""
    folders = [settings.FILE_UPLOAD_TEMP_DIR, *filter(Path.exists, [Path(settings.MEDIA_ROOT)])]
    return min(shutil.disk_usage(folder).free for folder in folders)


def is_disk_full(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)


def drop_scratch_files() -> None:
    """Removes what killed processes have left, once no job can still be using it."""
    oldest = time.time() - 24 * 3600 - settings.MODEL_JOB_SECONDS
    for path in [*Path(settings.FILE_UPLOAD_TEMP_DIR).iterdir(), *settings.PARTS_DIR.glob("*")]:
        with suppress(FileNotFoundError):
            if path.stat().st_ctime < oldest:
                shutil.rmtree(path) if path.is_dir() else path.unlink()


def store_bytes(folder: str, content: bytes) -> str:
    return store(folder, ContentFile(content)).key


def read_bytes(key: str) -> bytes:
    with default_storage.open(key) as file:
        return file.read()


@outside_page_slot()  # Otherwise an S3 that hangs would also stop the pages that need no file.
def read_range(key: str, start: int, size: int) -> bytes:
    with default_storage.open(key) as file:
        if remote := getattr(file, "obj", None):  # On S3, a seek would download the whole file.
            return remote.get(Range=f"bytes={start}-{start + size - 1}")["Body"].read()
        file.seek(start)
        return file.read(size)


@outside_page_slot()
def open_stream(key: str, start: int = 0) -> tuple[IO[bytes], int]:
    """Returns the bytes as they are kept, to be read once from `start`, and their size from there."""
    file = default_storage.open(key)
    if remote := getattr(file, "obj", None):  # On S3, the first read would wait for the whole file.
        answer = remote.get(Range=f"bytes={start}-") if start else remote.get()
        return answer["Body"], answer["ContentLength"]
    size = file.size
    file.seek(start)
    return file, size - start


def open_content(key: str) -> IO[bytes]:
    """Returns the file as it came, to be read once."""
    stream, _ = open_stream(key)
    return decompressed(stream) if key.endswith(COMPRESSED) else stream


def is_outage(error: BaseException) -> bool:
    """Returns whether the storage is at fault. With S3 that is every error except a missing file.

    Providers throttle with many different codes, and a key that has expired is mended as an outage is, by waiting.
    """
    package = type(error).__module__.partition(".")[0]
    if package not in ("boto3", "botocore", "s3transfer", "urllib3"):
        return isinstance(error, OSError) and error.errno in (errno.EROFS, errno.ESTALE)
    from botocore import exceptions  # It comes with the `s3` extra.

    if isinstance(error, exceptions.ClientError):
        status = error.response.get("ResponseMetadata", {}).get("HTTPStatusCode")
        return status not in (404, 416) or error.response.get("Error", {}).get("Code") in _S3_GONE
    return not isinstance(error, exceptions.ParamValidationError)


def fetch(key: str, target: Path) -> Path:
    """Puts a stored file at `target`, without copying it where both are on one disk."""
    target.parent.mkdir(parents=True, exist_ok=True)
    if key.endswith(COMPRESSED):
        with closing(open_content(key)) as content, target.open("wb") as copy:
            shutil.copyfileobj(content, copy, SAMPLE_BYTES)
        return target
    try:
        os.link(default_storage.path(key), target)
    except (NotImplementedError, OSError):
        with default_storage.open(key) as source, target.open("wb") as copy:
            if remote := getattr(source, "obj", None):  # On S3, a read would first make a temporary copy.
                remote.download_fileobj(copy)
            else:
                shutil.copyfileobj(source, copy)
    return target


def add_to_zip(key: str, archive: zipfile.ZipFile, name: str) -> None:
    with closing(open_content(key)) as source, archive.open(name, "w", force_zip64=True) as copy:
        shutil.copyfileobj(source, copy)


def plain_name(name: str) -> str:
    """Returns a name that is safe as a file name and in a header. Its end is kept, for the suffix."""
    name = "".join(filter(str.isprintable, PurePosixPath(name.replace("\\", "/")).name))
    return name.encode()[-NAME_BYTES:].decode(errors="ignore").lstrip(". ") or "upload"


def delete_after_commit(key: str) -> None:
    if key:
        transaction.on_commit(lambda: default_storage.delete(key))


def file_columns(model: type[models.Model]) -> list[str]:
    """A column whose name ends in `_key` names a stored file."""
    return [field.name for field in model._meta.get_fields() if field.concrete and field.name.endswith("_key")]
