"""One turn of a worker: claim a due row, hold its lease while it runs, and deal with faults."""

import logging
import tempfile
import threading
import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from copy import copy
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.exceptions import ObjectDoesNotExist
from django.db import Error as DatabaseError
from django.db import connection

from speechboard.challenges.models import Setup
from speechboard.core.database import database_now, is_database_outage, pause_for_database
from speechboard.core.jobs import WAITING_BEFORE, Job, Status, Superseded, storable_log
from speechboard.core.queues import QUEUES
from speechboard.core.storage import is_disk_full, is_outage
from speechboard.results.organizer.upgrades import finish_upgrade
from speechboard.results.reports.notifications import announce_outcome
from speechboard.submissions.evaluations import fitness
from speechboard.submissions.evaluations.parts import follow_parts
from speechboard.submissions.models import Certification, Evaluation, FingerprintJob, PartJob
from speechboard.workers import fingerprinting, handlers
from speechboard.workers.keepers import cpu_keeper, model_keeper, quick_keeper
from speechboard.workers.sandbox import DISK_FULL, Outage, OverLimits, StorageOutage, TooLong, Unfit
from speechboard.workers.scheduling import QUICK_BYTES, Scheduler
from speechboard.workers.workspace import Workspace
from speechboard_scoring.messages import Message, sentences

logger = logging.getLogger(__name__)

MAX_ATTEMPTS = 3
RETRY_SECONDS = 2
MIN_PAUSE_SECONDS = 10
MAX_STORAGE_PAUSE_SECONDS = 60

HANDLERS: dict[type[Job], Callable[[Any, Workspace], None]] = {
    Setup: handlers.check_setup,
    Evaluation: handlers.evaluate,
    PartJob: handlers.run_part,
    Certification: handlers.certify,
    FingerprintJob: fingerprinting.take_fingerprint,
}


_schedulers = {queue: Scheduler() for queue in QUEUES}
_quick_scheduler = Scheduler(is_quick=True)


def run_next(queue: str) -> bool:
    """This is the RQ job. It returns False if nothing was due, as after a second wake-up, or the database is out."""
    return _take_turn(_schedulers[queue], [queue])


def run_next_quick(queues: Sequence[str]) -> bool:
    """Its queues share one account, so that a small file's scoring does not wait for the checks of large ones."""
    return _take_turn(_quick_scheduler, queues)


def _take_turn(scheduler: Scheduler, queues: Sequence[str]) -> bool:
    try:
        if not connection.in_atomic_block:
            connection.close_if_unusable_or_obsolete()
        if claim := scheduler.claim(queues):
            began = time.monotonic()
            _run(claim.job, is_quick=scheduler.is_quick)
            scheduler.charge(claim.phase_id, time.monotonic() - began)
    except DatabaseError as error:
        if not is_database_outage(error):
            raise
        pause_for_database()
        return False
    return claim is not None


def _run(job: Job, *, is_quick: bool) -> None:
    try:
        _attempt_through_outages(job, is_quick=is_quick)
        logger.info("%s: %s", job, job.status)
        if isinstance(job, Evaluation):
            announce_outcome(job)
            finish_upgrade(job.setup.phase)
        elif isinstance(job, Setup):
            finish_upgrade(job.phase)
        elif isinstance(job, PartJob):
            follow_parts(job)
    except Superseded as superseded:
        logger.info("%s", superseded)
    except ObjectDoesNotExist:
        if type(job)._default_manager.filter(pk=job.pk).exists():
            raise
        logger.info("Job %s was deleted with its challenge.", job.pk)


def _attempt_through_outages(job: Job, *, is_quick: bool) -> None:
    """An outage of the database is not the job's fault. It is handed back once that can be written."""
    claimed = copy(job)
    try:
        _attempt(job, is_quick=is_quick)
    except DatabaseError as error:
        if not is_database_outage(error):
            raise
        logger.warning("Job %s waits for the database: %s", job.pk, error)
        _hand_back_when_possible(claimed)
        raise Superseded(f"Job {job.pk} starts again, as the database is back.") from None


def _hand_back_when_possible(job: Job) -> None:
    while True:
        pause_for_database()
        try:
            return job.hand_back()
        except DatabaseError as error:
            if not is_database_outage(error):
                raise


def _attempt(job: Job, *, is_quick: bool) -> None:
    if job.attempts > MAX_ATTEMPTS:
        reason = Message("Its worker stopped {attempts} times while working on it.", attempts=MAX_ATTEMPTS)
        job.move(Status.FAILED, reason=reason)
        return
    lease = job.lease
    keeper = quick_keeper if is_quick else model_keeper if job.queue == "gpu" else cpu_keeper
    try:
        # The sandbox forks first, so that its child inherits no lock from the renewing thread.
        with (
            tempfile.TemporaryDirectory(prefix="job-", dir=settings.FILE_UPLOAD_TEMP_DIR) as folder,
            keeper.lend() as sandbox,
            _renewing(job, on_loss=sandbox.kill),
        ):
            HANDLERS[type(job)](job, Workspace(sandbox, Path(folder), QUICK_BYTES if is_quick else None))
    except Superseded:
        raise
    except TooLong:
        job.hand_back(is_long=True)
    except (OverLimits, handlers.CannotRun) as error:
        job.move(Status.FAILED, reason=str(error))
    except Outage as outage:
        if isinstance(outage, Unfit) and is_quick:
            job.hand_back(is_long=True)  # Another worker may have what this one lacks.
        elif isinstance(outage, Unfit) and job.queue == "gpu" and isinstance(job, Evaluation | PartJob):
            logger.warning("%s: %s\n%s", job, outage.reason, outage.log)
            fitness.leave_to_others(job, outage.reason, outage.log)
        else:
            _wait_or_fail(job, outage)
    except Exception as error:
        if is_database_outage(error):
            raise
        log = traceback.format_exc()
        if job.lease is None and type(job)._default_manager.filter(pk=job.pk, lease=lease).exists():
            job.refresh_from_db()  # The transaction that recorded its outcome was rolled back.
        if job.lease and is_outage(error):
            _wait_or_fail(job, StorageOutage(Message("The file storage cannot be reached."), log))
        elif job.lease and is_disk_full(error):
            _wait_or_fail(job, StorageOutage(DISK_FULL, log))
        else:
            _retry_or_fail(job, log)
    except (SystemExit, KeyboardInterrupt):
        # The worker was told to stop now. That is not the job's fault, so the attempt is given back.
        if job.lease:
            job.hand_back()
        raise


def _retry_or_fail(job: Job, log: str) -> None:
    log = storable_log(log)
    if job.lease is None:
        pass  # The outcome was recorded, and only the clean-up failed.
    elif job.attempts < MAX_ATTEMPTS:
        reason = Message("Something went wrong on our side. Trying again.")
        job.move(WAITING_BEFORE[job.status], delay=RETRY_SECONDS * job.attempts, reason=reason, log=log)
    else:
        reason = Message("Something went wrong on our side. The organizers can see the details.")
        job.move(Status.FAILED, reason=reason, log=log)
    logger.error("%s: attempt %d went wrong.\n%s", job, job.attempts, log)


def _wait_or_fail(job: Job, outage: Outage) -> None:
    """Waiting uses no attempt. Each pause is half the wait so far, so a long outage is tried seldom."""
    since = job.waiting_since or database_now()
    waited, log = (database_now() - since).total_seconds(), storable_log(outage.log)
    logger.warning("%s: %s\n%s", job, outage.reason, log)
    is_storage = isinstance(outage, StorageOutage)
    max_pause = MAX_STORAGE_PAUSE_SECONDS if is_storage else settings.MODEL_WAIT_SECONDS - waited
    if max_pause <= 0:
        job.move(Status.FAILED, reason=outage.reason, log=log)
        return
    job.hand_back(
        delay=min(max(waited / 2, MIN_PAUSE_SECONDS), max_pause),
        reason=sentences(outage.reason, Message("We keep trying, and the work done so far is kept.")),
        log=log,
        waiting_since=since,
    )


@contextmanager
def _renewing(job: Job, on_loss: Callable[[], None]) -> Iterator[None]:
    done = threading.Event()
    # The thread gets a copy, so that it never sees the row half-way through a change of state.
    held = copy(job)

    def renew() -> None:
        with closing(connection):
            while not done.wait(min(settings.LEASE_SECONDS / 6, 5)):
                try:
                    held.renew()
                except Superseded:
                    if job.lease:
                        on_loss()
                    return
                except DatabaseError as error:
                    logger.warning("The lease of job %s was not renewed: %s", job.pk, error)
                    connection.close()

    thread = threading.Thread(target=renew, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
