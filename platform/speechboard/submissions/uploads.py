"""Taking an upload: store it, reserve a quota slot, wake a worker. Nothing here reads what is in the file."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Max, Min, Q
from django.utils import timezone

from speechboard.accounts.models import User
from speechboard.challenges.invalidation import invalidate_boards
from speechboard.challenges.models import Phase
from speechboard.core.errors import NotAllowed, OverLimit, Refused, TooLarge
from speechboard.core.jobs import Status
from speechboard.core.queues import wake
from speechboard.core.storage import is_outage, store
from speechboard.submissions.models import Arrival, Evaluation, Submission
from speechboard.submissions.quota import REFUNDED, limit_free_uploads, quota_of
from speechboard.submissions.reveal import LEFT_OUT
from speechboard.teams.models import Team
from speechboard.teams.registration import baseline_team, team_of, terms_to_accept
from speechboard_scoring.files.limits import MAX_UPLOAD_BYTES

logger = logging.getLogger(__name__)

REPEATED = (
    "This is the same file as your team's last submission, so it counts once. "
    "A name or notes that came with it replace the earlier ones."
)
TOO_LARGE = f"An upload may have {MAX_UPLOAD_BYTES >> 30} GiB at most. Compress it, or leave out what is not scored."


def submit(
    user: User,
    phase: Phase,
    file: File,
    system_name: str = "",
    description: str = "",
    check_only: bool = False,
    received_at: datetime | None = None,
) -> Submission:
    received_at = received_at or timezone.now()
    team = admit(user, phase, received_at)
    if file.size > MAX_UPLOAD_BYTES:
        raise TooLarge(TOO_LARGE)
    with _arriving(phase, received_at):
        stored = store("submissions", file)
        submission = Submission(
            team=team,
            phase=phase,
            user=user,
            received_at=received_at,
            file_key=stored.key,
            file_name=stored.name,
            size=stored.size,
            sha256=stored.sha256,
            system_name=system_name,
            description=description,
            check_only=check_only,
        )
        try:
            recorded = _record(submission)
        except Refused:
            default_storage.delete(stored.key)
            raise
    if recorded is not submission:
        default_storage.delete(stored.key)
    logger.info("%s: received from team %s for phase %s, SHA-256 %s", recorded, team.pk, phase.pk, stored.sha256)
    return recorded


def submit_checked(user: User, checked: Submission) -> Submission:
    """Submit a file that passed a free check, without sending it again. It is received now."""
    now, phase = timezone.now(), checked.phase
    if checked.evaluation.status != Status.CHECKED or admit(user, phase, now) != checked.team:
        raise NotAllowed("Only a file of your own team that has passed a check can be submitted this way.")
    if made := made_from(checked):
        return made
    submission = Submission.objects.get(pk=checked.pk)
    submission.pk, submission.user, submission.received_at, submission.check_only = None, user, now, False
    recorded = _record(submission)
    logger.info("%s: made from the check %s", recorded, checked.pk)
    return recorded


def made_from(checked: Submission) -> Submission | None:
    """The team's submission of the same file, if it came after this check or is the last one, and may get a score."""
    sent = checked.team.submissions.filter(phase=checked.phase, check_only=False)
    same = sent.filter(Q(pk__gt=checked.pk) | Q(pk__in=sent.values("pk")[:1]), sha256=checked.sha256)
    return next((each for each in same if each.evaluation.status not in REFUNDED), None)


@transaction.atomic
def describe(submission: Submission, system_name: str, description: str) -> None:
    invalidate_boards(submission.phase)  # first, as an upload also locks the phase before a submission
    Submission.objects.filter(pk=submission.pk).update(system_name=system_name, description=description)
    submission.system_name, submission.description = system_name, description


def admit(user: User, phase: Phase, now: datetime) -> Team:
    """The team that `user` uploads for, or the reason why they cannot."""
    team = team_of(user, phase.challenge)
    if phase.active_setup_id is None:
        raise NotAllowed("This phase opens once the organizers have added its reference.")
    if team is None and phase.challenge.is_organized_by(user):
        return baseline_team(phase.challenge)
    if team is None:
        raise NotAllowed("Create or join a team of this challenge first.")
    if not team.is_approved:
        raise NotAllowed(f"Your team cannot submit: it is {team.get_status_display().lower()}. {team.reason}".strip())
    if terms_to_accept(user, phase.challenge):
        raise NotAllowed("The challenge's terms have changed. Accept them on your team's page, then upload again.")
    _require_open(team, phase, now)
    return team


def _require_open(team: Team, phase: Phase, now: datetime) -> None:
    deadline = team.deadline(phase)
    if deadline and now > deadline and not phase.is_late(now):
        raise NotAllowed(f"This phase closed on {deadline:%d %B %Y at %H:%M UTC}.")
    if phase.opens_at and now < phase.opens_at:
        raise NotAllowed(f"This phase opens on {phase.opens_at:%d %B %Y at %H:%M UTC}.")


def require_quota(user: User, phase: Phase, size: int) -> None:
    """An early look, which reserves nothing. A file of the last one's size may be a repeat, which needs no quota."""
    team = admit(user, phase, now := timezone.now())
    quota, last = quota_of(team, phase, now), team.submissions.filter(phase=phase, check_only=False).first()
    if quota.is_spent and not (last and last.size == size):
        raise OverLimit(quota.refusal)


def is_extended(team: Team, phase: Phase) -> bool:
    """Closed to others, and still open to this team."""
    deadline = team.deadline(phase)
    return phase.state == "closed" and deadline is not None and timezone.now() <= deadline


@contextmanager
def _arriving(phase: Phase, received_at: datetime) -> Iterator[None]:
    """After an outage of the storage the row stays, since a resumable upload comes back with the same time."""
    arrival, _ = Arrival.objects.update_or_create(
        phase=phase, received_at=received_at, defaults={"tried_at": timezone.now()}
    )
    try:
        yield
    except BaseException as error:
        if not is_outage(error):
            arrival.delete()
        raise
    arrival.delete()


@transaction.atomic
def _record(submission: Submission) -> Submission:
    # With the team's row locked, two requests cannot both win its last slot.
    team = Team.objects.select_for_update(no_key=True).get(pk=submission.team_id)
    # The phase may have been closed since it was read, and must not be revealed between this look and the record.
    phase = submission.phase = submission.phase.locked()
    if not team.is_baseline:
        _require_open(team, phase, submission.received_at)
    submission.is_late = phase.is_late(submission.received_at) and not team.is_baseline
    if repeated := _repeated(submission):
        describe(
            repeated, submission.system_name or repeated.system_name, submission.description or repeated.description
        )
        return repeated
    limit_free_uploads(submission)
    if not submission.check_only:
        quota = quota_of(team, submission.phase, submission.received_at)
        if quota.is_spent:
            raise OverLimit(quota.refusal)
        submission.is_extra = quota.usual == 0
    submission.save()
    assert phase.active_setup_id
    evaluation = submission.evaluations.create(
        setup_id=phase.active_setup_id, charged=not submission.check_only, turn=_next_turn(team)
    )
    if phase.is_revealed and submission.may_count:
        evaluation.move(Status.FAILED, reason=LEFT_OUT)
    else:
        wake(evaluation.queue)
    return submission


def _repeated(submission: Submission) -> Submission | None:
    """The team's last submission, if this is the same file again, as after a double click or a client's retry."""
    if submission.check_only or submission.team.is_baseline:
        return None
    last = submission.team.submissions.filter(phase=submission.phase, check_only=False).first()
    is_same = last and (last.sha256, last.is_late) == (submission.sha256, submission.is_late)
    return last if last and is_same and last.evaluation.status not in REFUNDED else None


def _next_turn(team: Team) -> int:
    """The round now being served, or the one after the team's last waiting upload."""
    unfinished = Evaluation.objects.filter(due_at__isnull=False, is_rescore=False)
    turns = unfinished.aggregate(current=Min("turn", default=0), own=Max("turn", filter=Q(submission__team=team)))
    return turns["current"] if turns["own"] is None else turns["own"] + 1
