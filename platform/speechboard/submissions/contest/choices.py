"""What a team decides about its submissions: the primary one, contrastive ones, and taking one back."""

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from speechboard.accounts.models import Viewer
from speechboard.challenges.audit import audit
from speechboard.challenges.invalidation import invalidate_boards
from speechboard.challenges.models import Phase
from speechboard.core.errors import NotAllowed, Refused
from speechboard.core.jobs import Status, Superseded
from speechboard.submissions.models import Choice, Submission, Void
from speechboard.submissions.uploads.quota import REFUNDED
from speechboard.teams.models import Team
from speechboard_scoring.messages import Message


def choices_are_open(team: Team, phase: Phase) -> bool:
    deadline = team.deadline(phase)
    return not team.is_baseline and (deadline is None or timezone.now() <= deadline)


def can_be_chosen(submission: Submission) -> bool:
    """A submission can be chosen while it waits, since the queue may outlast the deadline."""
    is_out = submission.evaluation.status in REFUNDED or submission.void
    return not (submission.check_only or submission.is_late or is_out)


def marks(team: Team, phase: Phase) -> dict[int, str]:
    """Returns the roles in force, by submission. One that is void, or ended without a score, has none."""
    chosen = Choice.objects.filter(submission__team=team, submission__phase=phase).select_related("submission__phase")
    chosen = chosen.exclude(submission__in=Void.submissions_in(phase))
    alive = [each for each in chosen.order_by("pk") if each.submission.evaluation.status not in REFUNDED]
    primaries = [each for each in alive if each.role == Choice.Role.PRIMARY]
    return {each.submission_id: each.role for each in alive if each not in primaries[:-1]}


@transaction.atomic
def choose(submission: Submission, role: str) -> None:
    """An empty role takes the mark away."""
    team = submission.team.locked()
    if not choices_are_open(team, submission.phase.locked()):
        raise NotAllowed(_("The deadline has passed, so your team's choices are locked."))
    if role and submission.void:
        raise Refused(_("This submission is void, so it cannot be primary or contrastive."))
    if role and (role not in Choice.Role.values or not can_be_chosen(submission)):
        raise Refused(_("Only a submission that is scored, or waiting to be, can be primary or contrastive."))
    own = Choice.objects.filter(submission__team=team, submission__phase=submission.phase)
    # Earlier primaries stay, for the case that this one gets no score. A team that drops its primary wants none.
    if role != Choice.Role.PRIMARY and marks(team, submission.phase).get(submission.pk) == Choice.Role.PRIMARY:
        own.filter(role=Choice.Role.PRIMARY).delete()
    own.filter(submission=submission).delete()
    if role:
        Choice.objects.create(submission=submission, role=role)
    invalidate_boards(submission.phase)


def why_not_cancelled(submission: Submission, *, by_organizer: bool = False) -> str:
    """The reason is empty if it can be cancelled. That decides which other one counts, so it is a choice too."""
    if submission.evaluation.is_finished:
        return _("This submission is no longer waiting, so there is nothing to cancel.")
    if not submission.evaluation.can_be_cancelled:
        return _("Scoring has begun, so this submission can no longer be cancelled.")
    if submission.may_count and not (by_organizer or choices_are_open(submission.team, submission.phase)):
        return _("The deadline has passed, so this submission can no longer be taken back.")
    return ""


@transaction.atomic
def cancel(submission: Submission, organizer: Viewer | None = None) -> None:
    """The team cancels it, unless an organizer is named."""
    phase = submission.phase.locked()
    submission = phase.submissions.get(pk=submission.pk)
    if refusal := why_not_cancelled(submission, by_organizer=organizer is not None):
        raise Refused(refusal)
    try:
        submission.evaluation.move(Status.CANCELLED)
    except Superseded:  # A worker has just moved it on.
        cancel(submission, organizer)
        return
    if phase.results_wait:
        invalidate_boards(phase)
    if organizer:
        action = Message('Cancelled submission {number} of "{team}".', number=submission.pk, team=submission.team)
        audit(organizer, phase.challenge, action)
