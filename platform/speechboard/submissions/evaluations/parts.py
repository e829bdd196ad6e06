"""An evaluation whose model work is shared among workers.

1. A CPU worker finds which of the task's parts the cache lacks. `add_parts` queues those, and the evaluation waits.
2. Model workers claim them one at a time. After each, `follow_parts` brings the evaluation up to date.
3. The last one wakes it. The CPU worker then finds nothing lacking, and scores it from the cache.
"""

from collections.abc import Sequence
from datetime import timedelta

from django.db import transaction
from django.db.models import Max, Q, QuerySet, Sum

from speechboard.core.database import database_now
from speechboard.core.jobs import UNFINISHED, Status
from speechboard.core.queues import wake
from speechboard.core.storage import delete_after_commit
from speechboard.submissions.evaluations.turns import next_turn
from speechboard.submissions.models import Evaluation, PartJob
from speechboard_scoring.messages import Message

STAGE = Message("Running the models")
RECHECK_SECONDS = 60  # The worker of the last part may have died before it could wake the evaluation.
MAX_ROUNDS = 3
MAX_WAKE_UPS = 64  # The sweeper sends the rest.


@transaction.atomic
def add_parts(evaluation: Evaluation, stored: Sequence[tuple[str, int]]) -> None:
    """`stored` has each part's file and size."""
    last_round = evaluation.parts.aggregate(last=Max("round", default=0))["last"]
    waiting = PartJob.objects.filter(
        due_at__isnull=False, is_rescore=evaluation.is_rescore, setup__phase=evaluation.setup.phase_id
    )
    first_turn = next_turn(waiting, Q(evaluation__submission__team=evaluation.submission.team_id))
    shared = {"evaluation": evaluation, "setup": evaluation.setup, "is_rescore": evaluation.is_rescore}
    PartJob.objects.bulk_create(
        PartJob(**shared, status=Status.QUEUED, queue="gpu", round=last_round + 1, turn=turn, file_key=key, size=size)
        for turn, (key, size) in enumerate(stored, first_turn)
    )
    evaluation.write(stage=STAGE, stage_done=0, stage_total=sum(size for _, size in stored), stage_began_at=None)
    _defer(evaluation)
    for _ in stored[:MAX_WAKE_UPS]:
        wake("gpu")


def parts_are_done(evaluation: Evaluation) -> bool:
    """If the parts of a claimed evaluation are not done, it goes back to waiting, or fails with one of them."""
    if not evaluation.parts.exists():
        return True
    drop_parts(evaluation.parts.exclude(setup=evaluation.setup))
    if failed := evaluation.parts.filter(status=Status.FAILED).first():
        evaluation.move(Status.FAILED, reason=failed.reason_message, log=failed.log)
        drop_parts(evaluation.parts.all())
        return False
    if not evaluation.parts.filter(status__in=UNFINISHED).exists():
        return True
    _defer(evaluation)
    _wake_if_due(evaluation)  # The last part may have ended while this worker had the lease.
    return False


def keep_if_wanted(part: PartJob) -> bool:
    """Returns whether a claimed part is still wanted. If not, it is dropped."""
    if not _waiting_for(part).exists() or part.setup.is_outdated:
        drop_parts(PartJob.objects.filter(pk=part.pk))
        return False
    return True


def begin_part(part: PartJob) -> None:
    _waiting_for(part).filter(stage_began_at=None).update(stage_began_at=database_now())
    _waiting_for(part).filter(status=Status.QUEUED).update(status=Status.SCORING)


def follow_parts(part: PartJob) -> None:
    """Shows a part's progress or fault on its evaluation."""
    evaluation = _waiting_for(part)
    of_round = PartJob.objects.filter(evaluation=part.evaluation_id, round=part.round)
    done = of_round.filter(status=Status.SCORED).aggregate(items=Sum("size", default=0))["items"]
    fault = {"reason": part.reason, "waiting_since": part.waiting_since} | ({"log": part.log} if part.log else {})
    evaluation.update(stage_done=done, reason_wording=part.reason_wording, **fault)
    if waiting := evaluation.first():
        _wake_if_due(waiting)


def drop_parts(parts: QuerySet[PartJob]) -> None:
    keys = list(parts.values_list("file_key", flat=True))
    if keys:
        parts.delete()
    for key in keys:
        delete_after_commit(key)


def drop_unwanted_parts() -> None:
    """Drops the parts of evaluations that were cancelled or left out, if no model worker has done so."""
    drop_parts(PartJob.objects.exclude(evaluation__status__in=UNFINISHED))


def _waiting_for(part: PartJob) -> QuerySet[Evaluation]:
    return Evaluation.objects.filter(parts=part.pk, setup=part.setup_id, status__in=UNFINISHED)


def _defer(evaluation: Evaluation) -> None:
    """The evaluation is queued until a model worker begins on it, and its team can cancel it until then."""
    has_begun = evaluation.parts.exclude(status=Status.QUEUED).exists()
    due_at = database_now() + timedelta(seconds=RECHECK_SECONDS)
    evaluation.write(status=Status.SCORING if has_begun else Status.QUEUED, lease=None, due_at=due_at, attempts=0)


def _wake_if_due(evaluation: Evaluation) -> None:
    states = set(evaluation.parts.values_list("status", flat=True))
    if Status.FAILED in states or states.isdisjoint(UNFINISHED):
        Evaluation.objects.filter(pk=evaluation.pk, status__in=UNFINISHED, lease=None).update(due_at=database_now())
        wake(evaluation.queue)
