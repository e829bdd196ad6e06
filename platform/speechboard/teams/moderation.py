"""What organizers do with teams."""

from datetime import timedelta

from allauth.account.forms import default_token_generator
from allauth.account.utils import user_pk_to_url_str
from django.db import transaction
from django.urls import reverse

from speechboard.accounts.models import User, Viewer
from speechboard.challenges.audit import audit
from speechboard.challenges.invalidation import invalidate_boards
from speechboard.challenges.models import Announcement, Challenge
from speechboard.core.errors import NotAllowed, Refused
from speechboard.teams.mail import notify
from speechboard.teams.models import Membership, Team


@transaction.atomic
def set_status(organizer: Viewer, team: Team, status: str, reason: str = "") -> None:
    team.challenge.lock()
    Team.objects.filter(pk=team.pk).update(status=status, reason=reason)
    invalidate_boards(team.challenge)
    outcome = Team.Status(status).label.lower()
    audit(organizer, team.challenge, f'Set the team "{team}" to {outcome}. {reason}'.strip())
    text = f'Your team "{team}" is now {outcome}.\n\n{reason}'.strip()
    notify(team.challenge, [team], f"Your team is {outcome}", text, reverse("team", args=[team.challenge.slug]))


@transaction.atomic
def announce(announcement: Announcement) -> Announcement:
    """Post and mail it. The same words again within the hour are a second click, and give the first one back."""
    challenge = announcement.challenge
    challenge.lock()
    recent = challenge.announcements.filter(created_at__gt=announcement.created_at - timedelta(hours=1))
    if posted := recent.filter(title=announcement.title, body=announcement.body).first():
        return posted
    announcement.save()
    teams = challenge.teams.filter(status__in=[Team.Status.APPROVED, Team.Status.PENDING])
    notify(challenge, teams, announcement.title, announcement.body, challenge.get_absolute_url())
    return announcement


def reset_path(organizer: Viewer, member: Membership) -> str:
    """Whoever has the link has the account, so it must open nothing that the organizer could not see anyway."""
    user = member.user
    if user is None:
        raise Refused("This account was deleted.")
    elsewhere = user.memberships.exclude(challenge__in=Challenge.objects.organized_by(organizer))
    if not organizer.is_superuser and (user.is_organizer or elsewhere.exists()):
        raise NotAllowed("This account has rights beyond your challenges. Only the site's administrator can reset it.")
    audit(organizer, member.challenge, f"Made a password reset link for {user}.")
    return password_reset_path(user)


def password_reset_path(user: User) -> str:
    key = {"uidb36": user_pk_to_url_str(user), "key": default_token_generator.make_token(user)}
    return reverse("account_reset_password_from_key", kwargs=key)
