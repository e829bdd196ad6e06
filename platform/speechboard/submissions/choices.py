"""A team's own marks on its submissions: the primary one, and contrastive ones."""

from django.db import transaction
from django.utils import timezone

from speechboard.challenges.invalidation import invalidate_boards
from speechboard.challenges.models import Phase
from speechboard.core.errors import NotAllowed, Refused
from speechboard.submissions.models import Choice, Submission
from speechboard.submissions.quota import REFUNDED
from speechboard.teams.models import Team


def choices_are_open(team: Team, phase: Phase) -> bool:
    deadline = team.deadline(phase)
    return not team.is_baseline and (deadline is None or timezone.now() <= deadline)


def can_be_chosen(submission: Submission) -> bool:
    """Also while it waits, since the queue may outlast the deadline."""
    return not (submission.check_only or submission.is_late or submission.evaluation.status in REFUNDED)


@transaction.atomic
def choose(submission: Submission, role: str) -> None:
    """An empty role takes the mark away."""
    team = Team.objects.select_for_update(no_key=True).get(pk=submission.team_id)
    if not choices_are_open(team, submission.phase):
        raise NotAllowed("The deadline has passed, so your team's choices are locked.")
    if role and (role not in Choice.Role.values or not can_be_chosen(submission)):
        raise Refused("Only a submission that is scored, or waiting to be, can be primary or contrastive.")
    own = Choice.objects.filter(submission__team=team, submission__phase=submission.phase)
    own.filter(submission=submission).delete()
    if role == Choice.Role.PRIMARY:
        own.filter(role=role).delete()
    if role:
        Choice.objects.create(submission=submission, role=role)
    invalidate_boards(submission.phase)
