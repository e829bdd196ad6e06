"""What a team's members and captains do with their team."""

from collections.abc import Collection

from django.db import transaction
from django.urls import reverse
from django.utils import timezone
from django.utils.text import format_lazy
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from speechboard.challenges.audit import audit
from speechboard.challenges.invalidation import invalidate_boards
from speechboard.challenges.models import Challenge, Track
from speechboard.challenges.orphans import delete_rows
from speechboard.core.errors import NotAllowed, Refused
from speechboard.teams.mail import notify_organizers
from speechboard.teams.models import Membership, Team, new_invitation
from speechboard.teams.tracks import set_tracks
from speechboard_scoring.messages import Message


@transaction.atomic
def leave(member: Membership) -> None:
    member.challenge.lock()
    Membership.objects.filter(pk=member.pk, left_at=None).update(left_at=timezone.now(), is_captain=member.is_last)
    team = member.team
    successor = team.members.first()
    if successor and not team.members.filter(is_captain=True).exists():
        Membership.objects.filter(pk=successor.pk).update(is_captain=True)
    elif not successor and not team.outlives_members:
        delete_rows(Team.objects.filter(pk=team.pk))
    elif not successor:
        Team.objects.filter(pk=team.pk).update(invitation=new_invitation())


@transaction.atomic
def rename(captain: Membership, name: str | None = None, affiliation: str | None = None) -> None:
    """A value of None is left as it is."""
    captain.challenge.lock()
    team = Team.objects.get(pk=_team_of_captain(captain).pk)
    old_name = team.name
    team.name = old_name if name is None else name
    team.affiliation = team.affiliation if affiliation is None else affiliation
    team.require_valid()
    team.save(update_fields=["name", "affiliation"])
    invalidate_boards(captain.challenge)
    if team.name != old_name:
        action = Message('Renamed their team from "{old_name}" to "{team}".', old_name=old_name, team=team)
        audit(captain.user, captain.challenge, action)


@transaction.atomic
def remove_member(captain: Membership, membership_id: int) -> None:
    """The link is renewed too, or the person could walk back in."""
    member = _colleague(captain, membership_id)
    renew_invitation(captain)
    leave(member)


def make_captain(captain: Membership, membership_id: int) -> None:
    Membership.objects.filter(pk=_colleague(captain, membership_id).pk).update(is_captain=True)


def renew_invitation(captain: Membership) -> None:
    Team.objects.filter(pk=_team_of_captain(captain).pk).update(invitation=new_invitation())


@transaction.atomic
def withdraw(captain: Membership) -> Team:
    """After a reveal it would let a team pick the winner, so then it is a request to the organizers."""
    challenge = captain.challenge
    challenge.lock()
    team = Team.objects.get(pk=_team_of_captain(captain).pk)
    if not team.takes_part:
        raise Refused(_("Your team is no longer taking part."))
    if not team.is_in_revealed_results:
        team.status, team.reason = Team.Status.WITHDRAWN, ""
        invalidate_boards(challenge)
        audit(captain.user, challenge, Message('Withdrew their team "{team}".', team=team))
    elif not team.asks_to_withdraw:
        team.asks_to_withdraw = True
        audit(captain.user, challenge, Message('Asked to withdraw their team "{team}".', team=team))
        text = gettext_lazy('The team "{team}" asks to withdraw. It stays in the results until you agree.')
        path = reverse("admin:dashboard", args=[challenge.pk])
        notify_organizers(challenge, gettext_lazy("A team asks to withdraw"), format_lazy(text, team=team), path)
    team.save(update_fields=["status", "reason", "asks_to_withdraw"])
    return team


@transaction.atomic
def stay(captain: Membership) -> None:
    """Takes back the request to withdraw."""
    captain.challenge.lock()
    team = _team_of_captain(captain)
    if not Team.objects.filter(pk=team.pk, asks_to_withdraw=True).update(asks_to_withdraw=False):
        raise Refused(_("Your team has no request that still waits for an answer."))
    audit(captain.user, captain.challenge, Message('Took back the request to withdraw "{team}".', team=team))


@transaction.atomic
def choose_tracks(captain: Membership, tracks: Collection[Track]) -> None:
    captain.challenge.lock()
    team = Team.objects.get(pk=_team_of_captain(captain).pk)
    if refusal := why_tracks_are_fixed(team):
        raise NotAllowed(refusal)
    set_tracks(captain.user, team, tracks)


def why_tracks_are_fixed(team: Team) -> str:
    """A track may bring data with it, so a team enters one only in the way in which it could register."""
    challenge = team.challenge
    if not team.takes_part:
        return _("Your team is no longer taking part.")
    if challenge.why_no_registration:
        return _("Registration is not open, so only the organizers can change your team's tracks.")
    if challenge.registration != Challenge.Registration.OPEN and team.is_approved:
        return _("Your team was approved for its tracks, so only the organizers can change them.")
    return ""


def _team_of_captain(captain: Membership) -> Team:
    if not captain.is_captain:
        raise NotAllowed(_("Only a captain of the team can do this."))
    return captain.team


def _colleague(captain: Membership, membership_id: int) -> Membership:
    member = _team_of_captain(captain).members.filter(pk=membership_id).first()
    if member is None:
        raise Refused(_("This person is no longer in the team."))
    return member
