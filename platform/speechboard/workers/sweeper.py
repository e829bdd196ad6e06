"""Wakes workers for due rows: those whose wake-up was lost, whose retry has come, or whose lease ran out.

It also starts upgrades, sends the mail, and drops abandoned uploads and unused results of models.
"""

import logging
import threading
import time
from collections.abc import Callable

import django_rq
from django.conf import settings
from django.db import Error as DatabaseError
from django.db import close_old_connections
from redis import RedisError

from speechboard.challenges.models import Phase
from speechboard.core.queues import QUEUES, wake
from speechboard.results.organizer.upgrades import finish_upgrade
from speechboard.results.reports.notifications import announce_reveals
from speechboard.submissions.model_results import drop_unused
from speechboard.submissions.parts import drop_unwanted_parts
from speechboard.submissions.rescoring import catch_up
from speechboard.submissions.resumable import clean_up
from speechboard.submissions.upgrades import begin_upgrade
from speechboard.teams.mail import send_due_mail
from speechboard.workers.runner import HANDLERS

logger = logging.getLogger(__name__)

SWEEP_SECONDS = 1
MAX_WAKE_UPS = 200


def sweep() -> None:
    if not settings.REDIS_URL:
        return
    for queue in QUEUES:
        if due := sum(model.due(queue).count() for model in HANDLERS):
            for _ in range(min(due, MAX_WAKE_UPS) - django_rq.get_queue(queue).count):
                wake(queue)


def follow_scorers() -> None:
    """Start and finish upgrades, also of phases that get no upload and after a worker died between two steps."""
    for phase in Phase.objects.exclude(active_setup=None):
        try:
            begin_upgrade(phase)
            catch_up(phase)
            finish_upgrade(phase)
        except DatabaseError:
            raise
        except Exception:  # one task's broken package must not hold up the others
            logger.exception("The scorer of %s cannot be followed.", phase)


def sweep_forever() -> None:
    # In a thread of its own, so that a mail server that hangs cannot hold up jobs.
    threading.Thread(target=_repeat, args=[_post], daemon=True).start()
    threading.Thread(target=_repeat, args=[clean_up, 600], daemon=True).start()
    threading.Thread(target=_repeat, args=[drop_unwanted_parts, 600], daemon=True).start()
    threading.Thread(target=_repeat, args=[drop_unused, 3600], daemon=True).start()
    threading.Thread(target=_repeat, args=[follow_scorers, 60], daemon=True).start()
    _repeat(sweep)


def _post() -> None:
    announce_reveals()
    send_due_mail()


def _repeat(chore: Callable[[], None], seconds: float = SWEEP_SECONDS) -> None:
    was_failing = False
    while True:
        close_old_connections()
        try:
            chore()
            was_failing = False
        except (RedisError, DatabaseError, OSError) as error:
            if not was_failing:
                logger.warning("The sweeper will keep trying: %s", error)
            was_failing = True
        time.sleep(seconds)
