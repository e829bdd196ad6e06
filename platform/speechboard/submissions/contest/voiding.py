"""An organizer takes a submission, or a team's entry to a task, off the boards, and may put it back."""

from django.db import transaction
from django.utils.text import format_lazy
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from speechboard.accounts.models import Viewer
from speechboard.challenges.audit import audit
from speechboard.challenges.invalidation import invalidate_boards
from speechboard.challenges.models import TrackTask
from speechboard.core.errors import Refused
from speechboard.core.languages import as_written
from speechboard.submissions.models import Submission, Void
from speechboard.teams.mail import notify
from speechboard.teams.models import Team
from speechboard_scoring.messages import Message


def void_submission(organizer: Viewer, submission: Submission, reason: str) -> None:
    """The team's next one counts in its place. Its quota slot stays used, since the team has seen the score."""
    _void(organizer, submission.team, submission.phase.task, submission, reason)


def void_entry(organizer: Viewer, team: Team, task: TrackTask, reason: str) -> None:
    """This holds in all phases of the task, and the team can send no more to it."""
    _void(organizer, team, task, None, reason)


@transaction.atomic
def undo_void(organizer: Viewer, void: Void) -> None:
    team = void.team
    invalidate_boards(team.challenge)
    if Void.objects.filter(pk=void.pk).delete()[0]:
        action = Message('Restored the void {void} of "{team}".', void=as_written(void), team=team)
        audit(organizer, team.challenge, action)
        subject = format_lazy(gettext_lazy("Your {void} is no longer void"), void=void)
        text = format_lazy(gettext_lazy("The organizers have restored your team's {void}."), void=void)
        notify(team.challenge, [team], subject, text)


@transaction.atomic
def _void(organizer: Viewer, team: Team, task: TrackTask, submission: Submission | None, reason: str) -> None:
    if not (reason := reason.strip()):
        raise Refused(_("Tell the team why."))
    invalidate_boards(team.challenge)
    if team.voids.filter(task=task, submission=submission, reason=reason).exists():
        return  # This was a second click.
    void = team.voids.update_or_create(task=task, submission=submission, defaults={"reason": reason})[0]
    action = Message('Voided the {void} of "{team}". {reason}', void=as_written(void), team=team, reason=reason)
    audit(organizer, team.challenge, action)
    subject = format_lazy(gettext_lazy("Your {void} is void"), void=void)
    text = gettext_lazy("The organizers have voided your team's {void}.\n\n{reason}")
    notify(team.challenge, [team], subject, format_lazy(text, void=void, reason=reason))
