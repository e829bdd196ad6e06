"""A worker process. RQ wakes it; without Redis it looks at the database itself."""

import logging
import signal
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from types import FrameType
from typing import Any, cast

from django.conf import settings
from django.db import Error as DatabaseError
from django.db import connection
from django_rq.workers import get_worker
from redis import RedisError
from rq import Queue, SimpleWorker
from rq.job import Job
from rq.serializers import JSONSerializer

from speechboard.core.database import database_now
from speechboard.core.storage import drop_scratch_files
from speechboard.submissions.models import WorkerSighting
from speechboard.workers.keepers import cpu_keeper, model_keeper, quick_keeper, warm_up
from speechboard.workers.runner import run_next, run_next_quick

logger = logging.getLogger(__name__)

POLL_SECONDS = 0.5
QUICK_POLL_SECONDS = 2


class Worker(SimpleWorker):
    """It does not fork for a job, because the sandbox does."""

    max_connection_wait_time = 4.0
    was_told_to_stop = False

    def perform_job(self, job: Job, queue: Queue, *more: Any) -> bool:
        """Once woken, it goes on while anything is due. RQ's records of a job cost as much as checking a small file."""
        is_done = super().perform_job(job, queue, *more)
        with suppress(RedisError):
            queue.empty()  # These wake-ups are for rows that are about to be taken.
        try:
            while is_done and not self.was_told_to_stop and any(map(run_next, self.queue_names())):
                pass
        except Exception:  # The sweeper wakes it again for what is left.
            logger.exception("The worker could not go on with its queues.")
        return is_done

    def handle_warm_shutdown_request(self) -> None:
        self.was_told_to_stop = True

    def set_shutdown_requested_date(self) -> None:
        """RQ writes this from its signal handler, where a fault of Redis would be raised within the running job."""

    def subscribe(self) -> None:
        """Nothing sends RQ's commands, and their thread would outlive a worker that lost Redis."""


def work(queues: Sequence[str], *, is_quick: bool = False) -> None:
    """The first SIGTERM lets the running job finish. A second one hands it back at once."""
    drop_scratch_files()  # A machine that only runs workers has no sweeper to do this.
    with suppress(DatabaseError):
        warm_up()
    # A quick worker does not count as a worker of its queues, which could not do with it alone.
    threading.Thread(target=_report_alive, args=[["quick"] if is_quick else queues], daemon=True).start()
    cpu_keeper.reuses = True
    try:
        if is_quick:  # It would use up the wake-ups of jobs that only the others can do.
            _poll(lambda: run_next_quick(queues), QUICK_POLL_SECONDS)
        elif settings.REDIS_URL:
            _listen(queues)
        else:
            _poll(lambda: any(map(run_next, queues)), POLL_SECONDS)
    finally:
        for keeper in (cpu_keeper, quick_keeper, model_keeper):
            keeper.close()
        with suppress(DatabaseError):
            WorkerSighting.objects.filter(name=WorkerSighting.own_name()).delete()


def _report_alive(queues: Sequence[str]) -> None:
    while True:
        with suppress(DatabaseError), closing(connection):
            WorkerSighting(WorkerSighting.own_name(), " ".join(queues), database_now()).save()
        time.sleep(WorkerSighting.RENEW_SECONDS)


def _listen(queues: Sequence[str]) -> None:
    """RQ waits for Redis only while idle. It quits if Redis is away at its start or at the end of a job."""
    while True:
        worker = None
        try:
            worker = cast(Worker, get_worker(*queues, worker_class=f"{__name__}.Worker", serializer=JSONSerializer))
            worker.work(logging_level="WARNING")
        except RedisError as error:
            logger.warning("Redis is not answering (%s). The worker will keep trying.", error)
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: sys.exit())
        if worker and worker.was_told_to_stop:
            return
        time.sleep(Worker.max_connection_wait_time)


def _poll(take_turn: Callable[[], bool], seconds: float) -> None:
    stopping = False

    def stop(number: int, frame: FrameType | None) -> None:
        nonlocal stopping
        if stopping:
            sys.exit()
        stopping = True

    signal.signal(signal.SIGINT, stop)
    signal.signal(signal.SIGTERM, stop)
    while not stopping:
        if not take_turn():
            time.sleep(seconds)
