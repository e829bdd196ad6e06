"""Faults of the database and the storage, as a command reports them."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from django.conf import settings
from django.db import DatabaseError, OperationalError, connection

from speechboard.core.database import is_database_outage
from speechboard.core.errors import Refused
from speechboard.core.storage import is_disk_full
from speechboard.operations.diagnosis import cause

_FAULTS: list[type[Exception]] = [DatabaseError, OSError]
with suppress(ImportError):  # Only the s3 extra installs these.
    from boto3.exceptions import Boto3Error
    from botocore.exceptions import BotoCoreError, ClientError

    _FAULTS += [Boto3Error, BotoCoreError, ClientError]


@contextmanager
def refusing_on_faults(action: str, written: Path) -> Iterator[None]:
    """`written` is the folder that the action fills."""
    try:
        yield
    except tuple(_FAULTS) as error:
        if isinstance(error, DatabaseError) and not (isinstance(error, OperationalError) or is_database_outage(error)):
            raise
        if is_disk_full(error):
            why = f"the disk of {written.resolve()} is full"
        elif isinstance(error, OSError):
            why = f"{error.strerror}: {error.filename or 'a file'}"
        elif isinstance(error, OperationalError) and connection.vendor == "sqlite":
            why = f"the database in {settings.DATA_DIR} says: {error}"
        else:
            why = cause(error)
        raise Refused(f"The {action} stopped: {why}. Mend that and run it again; `speechboard doctor` helps.") from None
