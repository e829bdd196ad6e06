"""Whether the site can take an upload. A database or a bucket that answers may still refuse to write."""

import os
import threading
import uuid
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress

from cachetools import TTLCache, cached
from django.core.files.storage import default_storage
from django.db import Error as DatabaseError
from django.db import OperationalError, connection, transaction
from django.utils import timezone

from speechboard.accounts.models import Tally
from speechboard.core import storage
from speechboard.core.database import release_connection
from speechboard.core.errors import DiskFull
from speechboard.core.latest import Latest

ANSWER_SECONDS = 5
STORAGE_TRIAL_SECONDS = 5  # Trials are this far apart, since anyone may ask and S3 charges for each request.

_faults: Latest[str | None] = Latest(1, lambda fault: 1)
_storage_thread = ThreadPoolExecutor(1)  # A storage that hangs must not block the caller.
_last_storage_trial: list[Future[bool]] = []


def current_fault() -> str | None:
    """Callers share a trial, but only one that began after they asked."""
    return _faults.get("site", object(), _find_fault, or_newer=True)


def try_database() -> None:
    """Commits a write that leaves nothing behind. Raises if that is refused, or takes too long."""
    with _time_limit(), transaction.atomic():
        Tally.objects.create(key=f"health/{uuid.uuid4().hex}", ends_at=timezone.now()).delete()


def try_storage() -> bool:
    """Returns whether a file comes back as it was written, and is gone once deleted."""
    content = os.urandom(32)
    key = storage.store_bytes("doctor", content)
    try:
        is_same = storage.read_bytes(key) == content
    finally:
        default_storage.delete(key)
    return is_same and not default_storage.exists(key)


def _find_fault() -> str | None:
    try:
        storage.require_space(0)
    except DiskFull:
        return "the disk is full"
    fault = "the database is not answering"
    try:
        release_connection()  # A connection that was opened read-only stays so.
        connection.ensure_connection()
        fault = "the database takes no writes"
        try_database()
    except DatabaseError:
        return fault
    finally:
        release_connection()
    try:
        return None if _storage_trial().result(ANSWER_SECONDS) else "the storage does not keep files as they are"
    except Exception:  # Whatever stops this file would stop an upload.
        return "the storage takes no files"


@cached(TTLCache(1, STORAGE_TRIAL_SECONDS))
def _storage_trial() -> Future[bool]:
    if not _last_storage_trial or _last_storage_trial[0].done():
        _last_storage_trial[:] = [_storage_thread.submit(try_storage)]
    return _last_storage_trial[0]


@contextmanager
def _time_limit() -> Iterator[None]:
    connection.ensure_connection()
    raw = connection.connection
    if connection.vendor == "sqlite":
        (usual,) = raw.execute("PRAGMA busy_timeout").fetchone()
        raw.execute(f"PRAGMA busy_timeout = {1000 * ANSWER_SECONDS:.0f}")
        try:
            yield
        finally:
            raw.execute(f"PRAGMA busy_timeout = {usual}")
        return
    # `statement_timeout` does not end a commit that waits for a missing standby. A cancel does, but as a success.
    is_late = threading.Event()

    def cancel() -> None:
        is_late.set()
        with suppress(raw.Error):
            raw.cancel_safe(timeout=ANSWER_SECONDS)

    timer = threading.Timer(ANSWER_SECONDS, cancel)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        timer.join()
    if is_late.is_set():
        raise OperationalError("The commit timed out.")
