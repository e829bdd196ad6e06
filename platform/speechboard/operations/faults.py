"""Faults of the database and the storage, as a command reports them."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.db import OperationalError

from speechboard.core.errors import Refused
from speechboard.operations.diagnosis import cause

_FAULTS: list[type[Exception]] = [OperationalError, OSError]
with suppress(ImportError):  # the s3 extra
    from boto3.exceptions import Boto3Error
    from botocore.exceptions import BotoCoreError, ClientError

    _FAULTS += [Boto3Error, BotoCoreError, ClientError]


@contextmanager
def refusing_on_faults(action: str) -> Iterator[None]:
    try:
        yield
    except tuple(_FAULTS) as error:
        why = f"{error.strerror}: {error.filename or 'a file'}" if isinstance(error, OSError) else cause(error)
        raise Refused(f"The {action} stopped: {why}. Mend that and run it again; `speechboard doctor` helps.") from None
