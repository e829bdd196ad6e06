"""The queues only wake workers. The database is the record, so a lost wake-up loses nothing."""

import logging
import shutil
from functools import cache
from typing import TYPE_CHECKING

from django.conf import settings
from django.db import transaction
from redis import RedisError

if TYPE_CHECKING:
    from rq import Queue

logger = logging.getLogger(__name__)

QUEUES = ("check", "score", "gpu")


def wake(queue: str) -> None:
    """Asks a worker to look at `queue`, once the current transaction has committed."""
    if settings.REDIS_URL:
        transaction.on_commit(lambda: _enqueue(queue))


def redis_program() -> str | None:
    """Returns the server that a site starts for itself if it is given none."""
    return shutil.which("redis-server") or shutil.which("valkey-server")


@cache
def rq_queue(name: str) -> "Queue":
    """A new queue for each wake-up would connect again, and ask for the server's version."""
    import django_rq  # It reads the settings at import, and `speechboard worker` needs QUEUES before they exist.

    return django_rq.get_queue(name)


def _enqueue(queue: str) -> None:
    try:
        # The worker enforces the time limit itself, from outside the scoring code.
        rq_queue(queue).enqueue(
            "speechboard.workers.runner.run_next", queue, job_timeout=-1, result_ttl=0, failure_ttl=3600
        )
    except RedisError as error:
        logger.warning("Redis is not answering (%s). The work is stored and starts when it is back.", error)
