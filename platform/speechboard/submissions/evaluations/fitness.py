"""Which model workers can run a setup's very models. One that cannot leaves that setup's jobs to the others."""

from datetime import timedelta

from django.db.models import Q, QuerySet

from speechboard.challenges.models import Setup
from speechboard.core.database import database_now
from speechboard.core.jobs import Job, Status, storable_log
from speechboard.submissions.models import Evaluation, PartJob, UnfitWorker, WorkerSighting
from speechboard_scoring.messages import Message, wording_of

RECHECK = timedelta(seconds=60)  # A worker that is mended needs no restart.
KEEP = timedelta(days=7)
NONE_CAN = Message(
    "No model worker has this phase's models at the moment, and the organizers can see that. "
    "This file keeps its quota slot, and is scored as soon as one has them."
)


def fit_workers(setup: Setup) -> QuerySet[WorkerSighting]:
    """One that has not tried yet counts as fit."""
    unfit = UnfitWorker.objects.filter(setup=setup).values("name")
    return WorkerSighting.alive().filter(queues__contains="gpu").exclude(name__in=unfit)


def unfit_workers(setup: Setup) -> QuerySet[UnfitWorker]:
    return UnfitWorker.objects.filter(setup=setup, name__in=WorkerSighting.alive().values("name")).order_by("name")


def left_to_others(kind: type[Job], queue: str) -> list[Q]:
    """Returns the conditions of the jobs that this worker must not claim now."""
    field = {Setup: "pk", Evaluation: "setup", PartJob: "setup"}.get(kind)
    if queue != "gpu" or field is None:
        return []
    recent = UnfitWorker.objects.filter(name=WorkerSighting.own_name(), tried_at__gt=database_now() - RECHECK)
    return [Q(**{f"{field}__in": recent.values("setup")})]


def note_fit(setup: Setup) -> None:
    UnfitWorker.objects.filter(name=WorkerSighting.own_name(), setup=setup).delete()


def note_unfit(setup: Setup, reason: str, log: str) -> None:
    UnfitWorker.objects.filter(tried_at__lt=database_now() - KEEP).delete()
    details = {"tried_at": database_now(), "reason_wording": wording_of(reason), "log": storable_log(log)}
    UnfitWorker.objects.update_or_create(name=WorkerSighting.own_name(), setup=setup, defaults=details)


def leave_to_others(job: Evaluation | PartJob, reason: str, log: str) -> None:
    """The job waits as long as it takes, as it would with no worker at all. To fail would lose a timely upload."""
    note_unfit(job.setup, reason, log)
    if fit_workers(job.setup).exists():
        job.hand_back(reason="")
        return
    job.hand_back(delay=RECHECK.total_seconds(), reason=NONE_CAN)
    # This wait must not use up the time that a later outage is given.
    waiting = {"setup": job.setup, "queue": "gpu", "status": Status.QUEUED}
    for kind in (Evaluation, PartJob):
        kind.objects.filter(**waiting).update(due_at=job.due_at, waiting_since=None)
    # A part's team reads the reason on its submission.
    told = Q(**waiting) | Q(pk__in=PartJob.objects.filter(**waiting).values("evaluation"))
    Evaluation.objects.filter(told, lease=None).update(reason=NONE_CAN, reason_wording=wording_of(NONE_CAN))
