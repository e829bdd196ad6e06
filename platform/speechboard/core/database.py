"""The database's clock, and how to tell that the database is out and wait for it."""

import sqlite3
import time
from datetime import UTC, datetime

from django.db import InterfaceError, OperationalError, connection

PAUSE_SECONDS = 0.25

_SQLITE_OUTAGES = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN)
# A broken connection, a lack of disk or memory, a shutdown. A client that cannot connect has no code.
_POSTGRES_OUTAGES = ("08", "53", "57P")


def database_now() -> datetime:
    """For times that one machine writes and another compares, such as the end of a lease."""
    if connection.vendor == "sqlite":
        return datetime.now(UTC)  # it runs in this process, and all its users are on one machine
    with connection.cursor() as cursor:
        cursor.execute("SELECT clock_timestamp()")
        return cursor.fetchone()[0]


def is_database_outage(error: BaseException | None) -> bool:
    """The database cannot be reached, is full or stays locked. That may pass, unlike a fault in a query."""
    if not isinstance(error, OperationalError):
        return isinstance(error, InterfaceError)
    if isinstance(error.__cause__, sqlite3.Error):
        return error.__cause__.sqlite_errorcode & 0xFF in _SQLITE_OUTAGES
    code = getattr(error.__cause__, "sqlstate", None)
    return code is None or code.startswith(_POSTGRES_OUTAGES)


def pause_for_database() -> None:
    """Before another try, which then gets a new connection."""
    release_connection()
    time.sleep(PAUSE_SECONDS)


def release_connection() -> None:
    """Before slow work, such as reading a body, which must not hold one of a web process's few connections."""
    if not connection.in_atomic_block:
        connection.close()
