"""Telling teams that there is a result to look at."""

from django.db import transaction
from django.utils import timezone

from speechboard.challenges.models import Phase
from speechboard.core.jobs import Status
from speechboard.submissions.models import Evaluation
from speechboard.teams.mail import notify
from speechboard.teams.models import Team

OUTCOMES: dict[str, str] = {
    Status.SCORED: "was scored",
    Status.REJECTED: "was rejected, and used no quota",
    Status.FAILED: "could not be scored, and used no quota",
}


def announce_outcome(evaluation: Evaluation) -> None:
    submission, outcome = evaluation.submission, OUTCOMES.get(evaluation.status)
    if outcome and not (submission.check_only or evaluation.is_rescore):
        text = f'Your team\'s submission "{submission.label}" to {submission.phase} {outcome}.'
        subject = f"Submission {submission.pk} {outcome}"
        notify(submission.phase.challenge, [submission.team], subject, text, submission.get_absolute_url())


def announce_reveals() -> None:
    for phase in Phase.objects.filter(reveal_at__lte=timezone.now(), reveal_announced=False):
        with transaction.atomic():
            if Phase.objects.filter(pk=phase.pk, reveal_announced=False).update(reveal_announced=True):
                teams = Team.objects.filter(submissions__phase=phase, status=Team.Status.APPROVED)
                text = f"The final results of {phase} are out."
                notify(phase.challenge, teams, "The final results are out", text, phase.get_absolute_url())
