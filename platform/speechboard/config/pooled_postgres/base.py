"""PostgreSQL for a web process, whose many threads share a few connections.

Django's pool connects in the background, so its callers cannot tell an outage from a busy pool, and wait out its
time-out. Here each caller connects for itself, and fails at once. docs/performance.md says more.
"""

import math
import time
from contextlib import suppress
from queue import Empty, LifoQueue
from typing import Any

import psycopg
from django.db.backends.postgresql import base

MAX_CONNECTIONS = 12
WAIT_SECONDS = 60
RETRY_SECONDS = 0.2

# A caller that draws None may open a new connection.
_free: LifoQueue[psycopg.Connection | None] = LifoQueue()
for _ in range(MAX_CONNECTIONS):
    _free.put(None)


class DatabaseWrapper(base.DatabaseWrapper):
    connection: Any
    _failed_at = -math.inf

    def get_new_connection(self, conn_params: dict[str, Any]) -> psycopg.Connection:
        try:
            idle = _free.get(timeout=WAIT_SECONDS)
        except Empty:
            raise psycopg.OperationalError(f"No connection came free in {WAIT_SECONDS} seconds.") from None
        try:
            return idle if idle and _takes_writes(idle) else self._open(conn_params)
        except BaseException:
            _free.put(None)
            raise

    def _open(self, conn_params: dict[str, Any]) -> psycopg.Connection:
        # Otherwise each of hundreds of waiting threads would sit out its own time-out on a host that does not answer.
        if time.monotonic() - DatabaseWrapper._failed_at < RETRY_SECONDS:
            raise psycopg.OperationalError("The database did not answer a moment ago.")
        try:
            return super().get_new_connection(conn_params)
        except psycopg.OperationalError:
            DatabaseWrapper._failed_at = time.monotonic()
            raise

    def close(self) -> None:
        used = self.connection
        if used is None or self.closed_in_transaction:
            return
        if not self.in_atomic_block and used.info.transaction_status == psycopg.pq.TransactionStatus.IDLE:
            self.connection = None
            _free.put(used)
            return
        try:
            super().close()
        finally:
            _free.put(None)


def _takes_writes(idle: psycopg.Connection) -> bool:
    """After a failover, an idle connection still leads to the old server, while a new one finds the new primary."""
    with suppress(psycopg.Error):
        if idle.execute("SHOW transaction_read_only").fetchone() == ("off",):
            return True
    idle.close()
    return False
