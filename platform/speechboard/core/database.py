"""The database's clock, and how to tell that the database is out and wait for it."""

import sqlite3
import time
from datetime import UTC, datetime
from typing import Any

from django.db import DatabaseError, InterfaceError, OperationalError, connection

PAUSE_SECONDS = 0.25

_SQLITE_OUTAGES = (
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_PERM,
    sqlite3.SQLITE_PROTOCOL,
    sqlite3.SQLITE_READONLY,
)
# These are SQLSTATE codes, or their beginnings.
_POSTGRES_OUTAGES = (
    "08",  # The connection broke.
    "25006",  # It is a standby, or was set read-only.
    "25P03",  # It ended a transaction that was idle for too long.
    "25P04",  # It ended a transaction that took too long.
    "40001",  # A standby cancelled the query to catch up.
    "42501",  # Our role has lost its rights, or the server's disk is mounted read-only.
    "53",  # It lacks disk, memory or connections.
    "55P03",  # A lock was held for longer than `lock_timeout`.
    "57",  # It is shutting down, or the query was cancelled.
    "58",  # Its disk failed.
)
# These refuse all writes until a vacuum has freed transaction ids. Their code is also that of a value that is too long.
_POSTGRES_WRAPAROUND = ("GetNewTransactionId", "GetNewMultiXactId")


def database_now() -> datetime:
    """Use this for a time that one machine writes and another compares, such as the end of a lease."""
    if connection.vendor == "sqlite":
        return datetime.now(UTC)  # SQLite runs in this process, and all its users are on one machine.
    with connection.cursor() as cursor:
        cursor.execute("SELECT clock_timestamp()")
        return cursor.fetchone()[0]


def is_database_outage(error: BaseException | None) -> bool:
    """The database cannot be reached, takes no writes or stays locked. That may pass, unlike a fault in a query."""
    if not isinstance(error, DatabaseError):
        return isinstance(error, InterfaceError)
    cause: Any = error.__cause__
    if code := getattr(cause, "sqlite_errorcode", None):
        return code & 0xFF in _SQLITE_OUTAGES
    if state := getattr(cause, "sqlstate", None):
        return state.startswith(_POSTGRES_OUTAGES) or cause.diag.source_function in _POSTGRES_WRAPAROUND
    return isinstance(error, OperationalError)  # A failure to connect has no code.


def pause_for_database() -> None:
    """Waits before another try, which then gets a new connection."""
    release_connection()
    time.sleep(PAUSE_SECONDS)


def release_connection() -> None:
    """Call this before slow work, which must not hold one of a web process's few connections."""
    if not connection.in_atomic_block:
        connection.close()


def release_pooled_connection() -> None:
    """Releases the connection only if another thread could use it, which saves opening SQLite's again."""
    if connection.settings_dict["CONN_MAX_AGE"] == 0:
        release_connection()
