"""Wakes workers for due rows: those whose wake-up was lost, whose retry has come, or whose lease ran out.

It also starts upgrades, sends the mail, prepares data files, looks for copies, and drops what nothing needs.
"""

import logging
import threading
import time
from collections.abc import Callable
from functools import partial

from django.conf import settings
from django.contrib.sessions.backends.db import SessionStore
from django.db import Error as DatabaseError
from django.db import close_old_connections, connection
from redis import RedisError

from speechboard.accounts.throttle import drop_old_tallies
from speechboard.challenges.models import Phase
from speechboard.challenges.orphans import remove_orphans
from speechboard.core.queues import QUEUES, rq_queue, wake
from speechboard.core.storage import drop_scratch_files, is_disk_full, is_outage
from speechboard.results.organizer.upgrades import finish_upgrade
from speechboard.results.reports.notifications import announce_reveals
from speechboard.submissions.evaluations.copies import look_for_copies
from speechboard.submissions.evaluations.model_results import drop_unused_results
from speechboard.submissions.evaluations.parts import drop_unwanted_parts
from speechboard.submissions.evaluations.rescoring import catch_up
from speechboard.submissions.evaluations.upgrades import begin_upgrade
from speechboard.submissions.uploads.arrivals import drop_abandoned_arrivals
from speechboard.submissions.uploads.declarations import drop_attachments
from speechboard.submissions.uploads.resumable import drop_abandoned_uploads, finish_left_uploads
from speechboard.submissions.uploads.spare_files import remove_spare_files
from speechboard.teams.erasure import follow_erasures
from speechboard.teams.outbox import send_due_mail
from speechboard.workers.data_files import SIZE_CLASSES, follow_data_files
from speechboard.workers.older_setups import review_older_setups
from speechboard.workers.runner import HANDLERS

logger = logging.getLogger(__name__)

SWEEP_SECONDS = 1
MAX_WAKE_UPS = 200


def sweep() -> None:
    if not settings.REDIS_URL:
        return
    for queue in QUEUES:
        if due := sum(model.claimable(queue).count() for model in HANDLERS):
            for _ in range(min(due, MAX_WAKE_UPS) - rq_queue(queue).count):
                wake(queue)


def follow_scorers() -> None:
    """Starts and finishes upgrades, also of phases that get no upload and after a worker died between two steps."""
    for phase in Phase.objects.exclude(active_setup=None):
        try:
            begin_upgrade(phase)
            catch_up(phase)
            finish_upgrade(phase)
        except DatabaseError:
            raise
        except Exception:  # One task's broken package must not hold up the others.
            logger.exception("The scorer of %s cannot be followed.", phase)


def sweep_forever() -> None:
    pauses: dict[Callable[[], None], float] = {
        announce_reveals: 1,
        drop_abandoned_arrivals: 1,
        send_due_mail: 1,
        finish_left_uploads: 2,
        remove_orphans: 2,
        **{partial(follow_data_files, sizes): 2 for sizes in SIZE_CLASSES},
        look_for_copies: 5,
        follow_scorers: 60,
        review_older_setups: 60,
        remove_spare_files: 60,
        follow_erasures: 60,
        drop_abandoned_uploads: 600,
        drop_unwanted_parts: 600,
        drop_attachments: 3600,
        drop_scratch_files: 3600,
        drop_unused_results: 3600,
        drop_old_tallies: 3600,
        SessionStore.clear_expired: 24 * 3600,
    }
    # Each chore has a thread, so that a mail server that hangs holds up neither jobs nor a reveal.
    for chore, seconds in pauses.items():
        threading.Thread(target=_repeat, args=[chore, seconds], daemon=True).start()
    _repeat(sweep, SWEEP_SECONDS)


def _repeat(chore: Callable[[], None], seconds: float) -> None:
    was_failing = False
    while True:
        close_old_connections()
        pause = seconds
        try:
            chore()
            was_failing = False
        except Exception as error:
            if not (isinstance(error, RedisError | DatabaseError | OSError) or is_outage(error)):
                # Its challenge may just have been deleted.
                logger.exception("A chore of the sweeper failed.")
            elif not was_failing:
                logger.warning("The sweeper will keep trying: %s", error)
            was_failing = True
            if is_outage(error) or is_disk_full(error):
                pause = max(seconds, 30)  # A try may hash gigabytes before it fails.
        # An idle thread must not keep one of PostgreSQL's connections, nor a failing one keep a read-only one.
        if seconds > 10 or was_failing:
            connection.close()
        time.sleep(pause)
