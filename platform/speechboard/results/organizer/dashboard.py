"""What an organizer should keep an eye on."""

from collections import Counter
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from django.db.models import Min, QuerySet, Sum
from django.utils import timezone

from speechboard.challenges.models import Challenge, Setup
from speechboard.core.jobs import RUNNING_AFTER, UNFINISHED, WAITING_BEFORE, Status
from speechboard.core.queues import QUEUES
from speechboard.core.storage import RESERVED_BYTES, free_space
from speechboard.submissions.models import Evaluation, PartJob, Submission, WorkerSighting
from speechboard.submissions.uploads.spare_files import spare_uploads
from speechboard_scoring.files.limits import MAX_UPLOAD_BYTES

DAYS_SHOWN = 30


@dataclass(frozen=True)
class QueueState:
    name: str
    waiting: int
    running: int
    oldest: datetime | None
    workers: int


@dataclass(frozen=True)
class Space:
    """All sizes are in bytes."""

    needed: int
    spare: int
    data: int
    free: int  # This is of the web machine's disk, which all challenges share.

    @property
    def is_short(self) -> bool:
        return self.free < MAX_UPLOAD_BYTES + RESERVED_BYTES

    @property
    def is_full(self) -> bool:
        return self.free < RESERVED_BYTES


def space_of(challenge: Challenge) -> Space:
    """A file that was checked and then scored is stored once."""
    kept = Submission.objects.filter(team__challenge=challenge).exclude(file_key="")
    total, spare = (
        sum(dict(uploads.values_list("file_key", "size")).values())
        for uploads in (kept, spare_uploads().filter(team__challenge=challenge))
    )
    data = challenge.data_files.aggregate(size=Sum("size", default=0))["size"]
    return Space(total - spare, spare, data, free_space())


def evaluations_of(challenge: Challenge) -> QuerySet[Evaluation]:
    return Evaluation.objects.filter(submission__team__challenge=challenge)


def queue_states(challenge: Challenge) -> list[QueueState]:
    workers = [sighting.queues.split() for sighting in WorkerSighting.alive()]
    states = []
    for queue in QUEUES:
        unfinished = evaluations_of(challenge).filter(due_at__isnull=False, queue=queue)
        # One whose parts are still to be run is the model workers' to finish.
        in_parts = evaluations_of(challenge).filter(pk__in=PartJob.objects.exclude(due_at=None).values("evaluation"))
        unfinished = unfinished | in_parts if queue == "gpu" else unfinished.exclude(pk__in=in_parts)
        waiting = unfinished.filter(status__in=RUNNING_AFTER)
        # Rescores wait by design, and their time of receipt is long past.
        oldest = waiting.filter(is_rescore=False).aggregate(time=Min("submission__received_at"))["time"]
        running = unfinished.filter(status__in=WAITING_BEFORE).count()
        setups = Setup.objects.filter(phase__task__track__challenge=challenge, queue=queue, status__in=RUNNING_AFTER)
        setups = setups.exclude(due_at=None)  # Those wait for an approval, and not for a worker.
        states.append(
            QueueState(queue, waiting.count() + setups.count(), running, oldest, sum(queue in each for each in workers))
        )
    return states


def failures(challenge: Challenge) -> QuerySet[Evaluation]:
    """Returns the evaluations that failed, or that wait for a model, the storage or disk space."""
    own = evaluations_of(challenge)
    found = own.filter(status=Status.FAILED) | own.filter(status__in=UNFINISHED, waiting_since__isnull=False)
    return found.select_related("submission__team", "submission__phase", "setup").order_by("-id")


def submissions_by_day(challenge: Challenge) -> dict[date, int]:
    today = timezone.localdate(timezone=challenge.zone)
    days = [today - timedelta(days=back) for back in reversed(range(DAYS_SHOWN))]
    since = timezone.now() - timedelta(days=DAYS_SHOWN + 1)
    sent = Submission.objects.filter(team__challenge=challenge, check_only=False, received_at__gte=since)
    counts = Counter(
        timezone.localdate(moment, challenge.zone) for moment in sent.values_list("received_at", flat=True)
    )
    return {day: counts[day] for day in days}
