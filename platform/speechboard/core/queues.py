"""The queues only wake workers. The database is the record, so a lost wake-up loses nothing."""

import logging

from django.conf import settings
from django.db import transaction
from redis import RedisError

logger = logging.getLogger(__name__)

QUEUES = ("check", "score", "gpu")


def wake(queue: str) -> None:
    """Ask a worker to look at `queue`, once the current transaction has committed."""
    if settings.REDIS_URL:
        transaction.on_commit(lambda: _enqueue(queue))


def _enqueue(queue: str) -> None:
    import django_rq  # it reads the settings at import, and `speechboard worker` needs QUEUES before there are any

    try:
        # The worker enforces the time limit itself, from outside the scoring code.
        django_rq.get_queue(queue).enqueue(
            "speechboard.workers.runner.run_next", queue, job_timeout=-1, result_ttl=0, failure_ttl=3600
        )
    except RedisError as error:
        logger.warning("Redis is not answering (%s). The work is stored and starts when it is back.", error)
