"""What organizers do with teams."""

from datetime import timedelta

from allauth.account.forms import default_token_generator
from allauth.account.utils import user_pk_to_url_str
from django.db import transaction
from django.urls import reverse
from django.utils.text import format_lazy
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from speechboard.accounts.models import User, Viewer
from speechboard.challenges.audit import audit
from speechboard.challenges.invalidation import invalidate_boards
from speechboard.challenges.models import Announcement, Challenge
from speechboard.core.errors import NotAllowed, Refused
from speechboard.teams.mail import lazy_text, notify, paragraphs
from speechboard.teams.models import Membership, Team
from speechboard_scoring.messages import Message, sentences

_OUTCOMES: dict[str, str] = {
    Team.Status.PENDING: Message("waiting for approval"),
    Team.Status.APPROVED: Message("approved"),
    Team.Status.DECLINED: Message("declined"),
    Team.Status.WITHDRAWN: Message("withdrawn"),
    Team.Status.DISQUALIFIED: Message("disqualified"),
}


@transaction.atomic
def set_status(organizer: Viewer, team: Team, status: str, reason: str = "") -> None:
    team.challenge.lock()
    Team.objects.filter(pk=team.pk).update(status=status, reason=reason, asks_to_withdraw=False)
    invalidate_boards(team.challenge)
    outcome = _OUTCOMES[status]
    action = Message('Set the team "{team}" to {status}.', team=team, status=outcome)
    audit(organizer, team.challenge, sentences(action, reason))
    text = paragraphs(Message('Your team "{team}" is now {status}.', team=team, status=outcome), reason)
    subject = Message("Your team is {status}", status=outcome)
    notify(team.challenge, [team], subject, text)


@transaction.atomic
def answer_withdrawal(organizer: Viewer, team: Team, *, agrees: bool) -> None:
    team.challenge.lock()
    if not Team.objects.filter(pk=team.pk, asks_to_withdraw=True).update(asks_to_withdraw=False):
        raise Refused(_('The team "{team}" no longer asks to withdraw. Nothing was changed.').format(team=team))
    if agrees:
        set_status(organizer, team, Team.Status.WITHDRAWN)
        return
    audit(organizer, team.challenge, Message('Declined the request to withdraw "{team}".', team=team))
    text = format_lazy(gettext_lazy('The organizers have declined the request to withdraw "{team}".'), team=team)
    notify(team.challenge, [team], gettext_lazy("Your team stays in the results"), text)


@transaction.atomic
def announce(announcement: Announcement) -> Announcement:
    """Posts and mails it. The same words again within the hour are a second click, and return the first one."""
    challenge = announcement.challenge
    challenge.lock()
    recent = challenge.announcements.filter(created_at__gt=announcement.created_at - timedelta(hours=1))
    if posted := recent.filter(title=announcement.title, body=announcement.body).first():
        return posted
    announcement.save()
    teams = challenge.teams.filter(status__in=Team.TAKING_PART)
    title, body = lazy_text(lambda: announcement.local.title), lazy_text(lambda: announcement.local.body)
    notify(challenge, teams, title, body, challenge.get_absolute_url())
    return announcement


def reset_path(organizer: Viewer, member: Membership) -> str:
    """Whoever has the link has the account, so it must open nothing that the organizer could not see anyway."""
    user = member.user
    if user is None:
        raise Refused(_("This account was deleted."))
    own = Challenge.objects.organized_by(organizer)
    is_elsewhere = (
        user.memberships.exclude(challenge__in=own).exists() or user.reviewed_challenges.exclude(pk__in=own).exists()
    )
    if not organizer.is_superuser and (user.is_organizer or is_elsewhere):
        raise NotAllowed(
            _("This account has rights beyond your challenges. Only the site's administrator can reset it.")
        )
    audit(organizer, member.challenge, Message("Made a password reset link for {user}.", user=user))
    return password_reset_path(user)


def password_reset_path(user: User) -> str:
    key = {"uidb36": user_pk_to_url_str(user), "key": default_token_generator.make_token(user)}
    return reverse("account_reset_password_from_key", kwargs=key)
