"""Scoring again what failed through a fault of the site."""

from django.db import transaction
from django.utils.translation import gettext as _

from speechboard.accounts.models import Viewer
from speechboard.challenges.audit import audit
from speechboard.core.errors import Refused
from speechboard.core.jobs import CHARGED, Status, Superseded
from speechboard.submissions.models import Choice, Evaluation, Submission
from speechboard.submissions.uploads.quota import quota_of
from speechboard_scoring.messages import Message, sentences


@transaction.atomic
def retry(organizer: Viewer, evaluation: Evaluation) -> None:
    """A failed upload gave its quota slot back, and the team may have used it since. So it needs one again."""
    submission = evaluation.submission
    # An upload takes the same lock, so the two cannot both win the last slot.
    team = submission.team.locked()
    if not Evaluation.objects.filter(pk=evaluation.pk, status=Status.FAILED).exists():
        raise Refused(_("{submission} is no longer failed.").format(submission=submission))
    needs_slot = not (evaluation.is_rescore or submission.check_only)
    if needs_slot:
        quota = quota_of(team, submission.phase, submission.received_at)
        if quota.is_spent:
            raise Refused(
                _(
                    '{submission} was not retried: "{team}" has used its slot for another file. To score both, give '
                    "the team an extra submission first."
                ).format(submission=submission, team=team)
            )
        Submission.objects.filter(pk=submission.pk).update(is_extra=quota.usual == 0)
        # A team that has sent a file since was told what counts without this one, so its old mark must not return.
        sent_since = team.submissions.filter(phase=submission.phase, check_only=False, evaluations__status__in=CHARGED)
        if sent_since.filter(received_at__gt=evaluation.finished_at, is_late=False).exists():
            Choice.objects.filter(submission=submission, role=Choice.Role.PRIMARY).delete()
    try:
        evaluation.move(Status.RECEIVED, queue="check", attempts=0, charged=needs_slot, waiting_since=None, reason="")
    except Superseded:
        raise Refused(_("{submission} is no longer failed.").format(submission=submission)) from None
    note = Message("The results are final, and its score may change them.") if submission.phase.is_revealed else ""
    action = Message('Retried submission {number} of "{team}".', number=submission.pk, team=team)
    audit(organizer, submission.phase.challenge, sentences(action, note))
