"""PostgreSQL for a web process, whose many threads share a few connections.

psycopg's own pool reconnects in the background, with pauses that double. While the server is away its callers cannot
tell that from a busy pool and hang, and they go on hanging long after it is back. Here each caller connects for itself.
"""

import math
import time
from contextlib import suppress
from queue import Empty, LifoQueue
from typing import Any

import psycopg
from django.db.backends.postgresql import base

CONNECTIONS = 12
WAIT_SECONDS = 60
QUIET_SECONDS = 0.2

_free: LifoQueue[psycopg.Connection | None] = LifoQueue()  # None is the right to open one
for _ in range(CONNECTIONS):
    _free.put(None)


class DatabaseWrapper(base.DatabaseWrapper):
    connection: Any
    _failed_at = -math.inf

    def get_new_connection(self, conn_params: dict[str, Any]) -> psycopg.Connection:
        try:
            kept = _free.get(timeout=WAIT_SECONDS)
        except Empty:
            raise psycopg.OperationalError(f"No connection came free in {WAIT_SECONDS} seconds.") from None
        try:
            return kept if kept and _takes_writes(kept) else self._open(conn_params)
        except BaseException:
            _free.put(None)
            raise

    def _open(self, conn_params: dict[str, Any]) -> psycopg.Connection:
        # Or each of hundreds of waiting threads would sit out its own time-out on a host that does not answer.
        if time.monotonic() - DatabaseWrapper._failed_at < QUIET_SECONDS:
            raise psycopg.OperationalError("The database did not answer a moment ago.")
        try:
            return super().get_new_connection(conn_params)
        except psycopg.OperationalError:
            DatabaseWrapper._failed_at = time.monotonic()
            raise

    def _close(self) -> None:
        used, self.connection = self.connection, None
        if used.info.transaction_status == psycopg.pq.TransactionStatus.IDLE:
            _free.put(used)
        else:
            used.close()
            _free.put(None)


def _takes_writes(kept: psycopg.Connection) -> bool:
    """After a failover, a kept connection still leads to the old server, while a new one finds the new primary."""
    with suppress(psycopg.Error):
        if kept.execute("SHOW transaction_read_only").fetchone() == ("off",):
            return True
    kept.close()
    return False
