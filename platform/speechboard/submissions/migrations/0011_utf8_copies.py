"""Gives each upload and reference in a legacy encoding a copy in UTF-8, which its rows then name.

The rows keep the name, the size and the hash of what was sent, and an `Original` keeps those bytes for downloads.
Each file is committed by itself, so a run that is interrupted can simply be repeated.
"""

import io
import logging
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import migrations, transaction

from speechboard.challenges.legacy_encodings import COPIES, convert, copy_key
from speechboard.core.storage import read_range, sha256_of, store_under

logger = logging.getLogger(__name__)

BUFFER_BYTES = 1 << 20


class StoredBytes(io.RawIOBase):
    """Reads a stored file in ranges. On S3, Django's own file would download all of an archive's audio."""

    def __init__(self, key: str) -> None:
        self.key, self.size, self.position = key, default_storage.size(key), 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self.position, self.size)[whence]
        if position < 0:
            raise OSError("A damaged archive points to before its start.")
        self.position = position
        return position

    def readall(self) -> bytes:
        return self.read(max(0, self.size - self.position)) or b""

    def readinto(self, buffer: Any) -> int:
        size = min(len(buffer), self.size - self.position)
        try:
            data = read_range(self.key, self.position, size) if size > 0 else b""
        except OSError as error:  # The readers of archives would take it for damage, and the file would be skipped.
            raise RuntimeError(f"The storage cannot give {self.key}. Mend that, and start again.") from error
        buffer[: len(data)] = data
        self.position += len(data)
        return len(data)


def make_copies(apps: Any, schema_editor: Any) -> None:
    submissions, setups, originals = (
        apps.get_model(name).objects for name in ("submissions.Submission", "challenges.Setup", "submissions.Original")
    )
    keys = {*submissions.values_list("file_key", flat=True), *setups.values_list("reference_key", flat=True)}
    stored = {key for key in keys if key.startswith(COPIES)}
    for key in sorted(keys - stored - {""}):
        if not (copy := store_copy(key, stored)):
            continue
        with transaction.atomic():
            for each in submissions.filter(file_key=key):
                originals.create(submission=each, sha256=each.sha256, file_key=key)
            for each in setups.filter(reference_key=key):
                originals.create(setup=each, sha256=each.reference_sha256, file_key=key)
            submissions.filter(file_key=key).update(file_key=copy)
            setups.filter(reference_key=key).update(reference_key=copy)
        stored.add(copy)


def store_copy(key: str, stored: set[str]) -> str | None:
    """Returns the key of the copy, or None if the file needs none. Rows name the copies in `stored` already."""
    try:
        stream = io.BufferedReader(StoredBytes(key), BUFFER_BYTES)
    except FileNotFoundError:
        logger.warning("The stored file %s is missing, so its encoding was not checked.", key)
        return None
    with stream, TemporaryDirectory(dir=settings.FILE_UPLOAD_TEMP_DIR) as folder:
        if not (encodings := convert(stream, path := Path(folder, "copy"))):
            return None
        with File(path.open("rb")) as file:
            if (copy := copy_key(sha256_of(file))) not in stored:
                default_storage.delete(copy)  # An interrupted run may have left a part of it.
                store_under(copy, file)
    logger.warning("The stored file %s was read as %s, and is scored from %s.", key, ", ".join(sorted(encodings)), copy)
    return copy


class Migration(migrations.Migration):
    atomic = False

    dependencies = [("submissions", "0010_original")]

    operations = [migrations.RunPython(make_copies, migrations.RunPython.noop)]
