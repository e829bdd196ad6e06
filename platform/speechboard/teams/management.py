"""What a team's members and captains do with their team."""

from django.core.files import File
from django.db import transaction
from django.utils import timezone

from speechboard.challenges.audit import audit
from speechboard.challenges.invalidation import invalidate_boards
from speechboard.core.errors import NotAllowed, Refused, TooLarge
from speechboard.core.storage import delete_after_commit, store
from speechboard.teams.models import Membership, Team, new_invitation

MAX_DESCRIPTION_BYTES = 20 << 20


@transaction.atomic
def leave(member: Membership) -> None:
    member.challenge.lock()
    Membership.objects.filter(pk=member.pk, left_at=None).update(left_at=timezone.now(), is_captain=member.is_last)
    team = member.team
    successor = team.members.first()
    if successor and not team.members.filter(is_captain=True).exists():
        Membership.objects.filter(pk=successor.pk).update(is_captain=True)
    elif not successor and team.status != Team.Status.DISQUALIFIED and not team.submissions.exists():
        team.delete()
    elif not successor:
        Team.objects.filter(pk=team.pk).update(invitation=new_invitation())


@transaction.atomic
def rename(captain: Membership, name: str | None = None, affiliation: str | None = None) -> None:
    """None leaves one as it is."""
    captain.challenge.lock()
    team = Team.objects.get(pk=_team_of_captain(captain).pk)
    old_name = team.name
    team.name = old_name if name is None else name
    team.affiliation = team.affiliation if affiliation is None else affiliation
    team.require_valid()
    team.save(update_fields=["name", "affiliation"])
    invalidate_boards(captain.challenge)
    if team.name != old_name:
        audit(captain.user, captain.challenge, f'Renamed their team from "{old_name}" to "{team}".')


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


def withdraw(captain: Membership) -> None:
    taking_part = [Team.Status.APPROVED, Team.Status.PENDING]
    team = _team_of_captain(captain)
    if Team.objects.filter(pk=team.pk, status__in=taking_part).update(status=Team.Status.WITHDRAWN):
        invalidate_boards(captain.challenge)
        audit(captain.user, captain.challenge, f'Withdrew their team "{team}".')


def set_description(member: Membership, pdf: File | None) -> None:
    if pdf is None or b"%PDF-" not in pdf.read(1024):
        raise Refused("Choose a PDF file. Export your document as a PDF if it is in another format.")
    if pdf.size > MAX_DESCRIPTION_BYTES:
        raise TooLarge(f"A system description may have {MAX_DESCRIPTION_BYTES >> 20} MB at most.")
    Team.objects.filter(pk=member.team_id).update(description_key=store("descriptions", pdf).key)
    invalidate_boards(member.challenge)
    if not member.team.description_key:  # after a reveal, this gives the team its rank
        audit(member.user, member.challenge, f'Handed in the system description of "{member.team}".')
    delete_after_commit(member.team.description_key)


def _team_of_captain(captain: Membership) -> Team:
    if not captain.is_captain:
        raise NotAllowed("Only a captain of the team can do this.")
    return captain.team


def _colleague(captain: Membership, membership_id: int) -> Membership:
    member = _team_of_captain(captain).members.filter(pk=membership_id).first()
    if member is None:
        raise Refused("This person is no longer in the team.")
    return member
