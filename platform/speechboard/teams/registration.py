"""Creating and joining teams, and accepting terms."""

from collections.abc import Collection

from allauth.account.models import EmailAddress
from django.db import transaction
from django.db.models import Q
from django.utils.translation import gettext as _

from speechboard.accounts.models import User, Viewer
from speechboard.challenges.models import Challenge, Question, Terms, Track
from speechboard.challenges.previews import has_preview_team
from speechboard.challenges.replies import Given, questions_of
from speechboard.core.errors import NotAllowed, Refused
from speechboard.teams.answers import (
    MEMBER,
    TEAM,
    fixed_answers,
    own_answers,
    prepared_answers,
    refuse_fixed_files,
    save_answers,
)
from speechboard.teams.models import Acceptance, Membership, Team, address_hash
from speechboard.teams.tracks import check_tracks


def membership_of(user: Viewer, challenge: Challenge) -> Membership | None:
    if not isinstance(user, User):
        return None
    if has_preview_team(user, challenge.pk):
        return Membership(pk=0, user=user, team=_preview_team(challenge), challenge=challenge, is_captain=True)
    membership = user.memberships.filter(challenge=challenge, left_at=None).select_related("team").first()
    if membership:
        membership.challenge = membership.team.challenge = challenge  # Each would otherwise fetch it again.
    return membership


def team_of(user: Viewer, challenge: Challenge) -> Team | None:
    """Every signed-in page asks this, and the ORM would take ten times as long to build the query as to run it."""
    if has_preview_team(user, challenge.pk):
        return _preview_team(challenge)
    query = """
        SELECT team.* FROM teams_team team JOIN teams_membership membership ON membership.team_id = team.id
        WHERE membership.user_id = %s AND membership.challenge_id = %s AND membership.left_at IS NULL
    """
    for team in Team.objects.raw(query, [user.pk, challenge.pk]) if isinstance(user, User) else ():
        team.challenge = challenge
        return team
    return None


def _preview_team(challenge: Challenge) -> Team:
    return Team(pk=0, challenge=challenge, name=_("Example team"))


def abandoned_team(user: User, challenge: Challenge) -> Team | None:
    """Returns the team whose last member this person was, and to which they may return."""
    past = challenge.teams.filter(memberships__user=user)
    taking_part = past.filter(status__in=Team.TAKING_PART)
    return next((team for team in taking_part if team.is_abandoned_by(user)), None)


def terms_to_accept(user: Viewer, challenge: Challenge) -> Terms | None:
    terms = None if has_preview_team(user, challenge.pk) else challenge.current_terms
    return None if terms is None or terms.acceptances.filter(user__pk=user.pk or 0).exists() else terms


def accept_terms(user: User, challenge: Challenge, version: int | None) -> None:
    """`version` is the one that the person was shown."""
    if terms := terms_to_accept(user, challenge):
        if version != terms.version:
            raise Refused(_("Read and accept the current terms. They may have changed while this page was open."))
        Acceptance.objects.get_or_create(user=user, terms=terms)


def create_team(
    user: User,
    challenge: Challenge,
    name: str,
    affiliation: str = "",
    accepted_terms: int | None = None,
    *,
    tracks: Collection[Track] | None = None,
    answers: Given | None = None,
) -> Team:
    """Without `tracks`, the team is in all of them."""
    with prepared_answers(questions_of(challenge, TEAM, MEMBER), answers or {}) as prepared, transaction.atomic():
        challenge.lock()
        if refusal := why_not_register(user, challenge):
            raise NotAllowed(refusal)
        team = Team(challenge=challenge, name=name, affiliation=affiliation, in_all_tracks=tracks is None)
        team.require_valid()
        if tracks is not None:
            check_tracks(team, tracks)
        accept_terms(user, challenge, accepted_terms)
        admitted = challenge.registration == Challenge.Registration.OPEN or _is_proven_of_domain(user, challenge)
        team.status = Team.Status.APPROVED if admitted else Team.Status.PENDING
        team.save()
        team.tracks.set(tracks or ())
        team.memberships.create(user=user, challenge=challenge, is_captain=True)
        save_answers(team, user, prepared)
    return team


def join_team(user: User, team: Team, accepted_terms: int | None = None, *, answers: Given | None = None) -> None:
    """Someone who returns keeps the answers that they do not give again."""
    challenge, member, answers = team.challenge, newcomer(user, team), answers or {}
    refuse_fixed_files(member, answers)
    answered = [answer.question for answer in own_answers(member)]
    with prepared_answers(questions_on_joining(member), answers, answered) as prepared, transaction.atomic():
        challenge.lock()
        if refusal := why_not_join(user, team):
            raise NotAllowed(refusal)
        accept_terms(user, challenge, accepted_terms)
        team.memberships.exclude(left_at=None).update(is_captain=False)
        team.memberships.create(user=user, challenge=challenge, is_captain=not team.members.exists())
        save_answers(team, user, prepared)


def newcomer(user: User, team: Team) -> Membership:
    """Returns the membership that joining would make. It is not saved."""
    return Membership(user=user, team=team, challenge=team.challenge)


def questions_on_joining(member: Membership) -> list[Question]:
    """Leaving and returning replaces no file that is fixed, so nobody is asked for one."""
    fixed = {answer.question for answer in fixed_answers(member)}
    return [question for question in questions_of(member.challenge, MEMBER) if question not in fixed]


@transaction.atomic
def baseline_team(challenge: Challenge) -> Team:
    challenge.lock()
    return challenge.teams.get_or_create(is_baseline=True, defaults={"name": "Organizers"})[0]


def why_not_register(user: User, challenge: Challenge) -> str:
    """The reason is empty if this person may register a team now."""
    return _why_barred(user, challenge, None) or challenge.why_no_registration


def why_not_join(user: Viewer, team: Team) -> str:
    """The reason is empty if this person may join now. A visitor gets only the reasons that hold for everyone."""
    if team.is_baseline or not team.takes_part:
        return _("This team is no longer taking part.")
    if not (team.members.exists() or (isinstance(user, User) and team.is_abandoned_by(user))):
        return _("Everyone has left this team, so nobody can join it.")
    if isinstance(user, User) and (reason := _why_barred(user, team.challenge, team)):
        return reason
    if team.is_full:
        problem = _("This team is full: a team may have {limit} members at most.")
        return problem.format(limit=team.challenge.max_team_size)
    return ""


def _why_barred(user: User, challenge: Challenge, team: Team | None) -> str:
    if present := team_of(user, challenge):
        problem = _('You are in the team "{team}", and a person can be in only one team of a challenge.')
        return problem.format(team=present)
    if challenge.is_reviewed_by(user):
        return _("You review this challenge's system descriptions, so you cannot be in one of its teams.")
    same_person = Q(user=user) | Q(address_hash=address_hash(user))
    for past in Membership.objects.filter(same_person, challenge=challenge).exclude(team=team):
        if past.is_binding:
            problem = _('You took part with "{team}", so you cannot change teams. Ask the organizers.')
            return problem.format(team=past.team)
    if challenge.registration == Challenge.Registration.DOMAIN and not _is_of_domain(user.email, challenge):
        problem = _("This challenge is for e-mail addresses at: {domains}. Change yours under Account.")
        return problem.format(domains=", ".join(_domains(challenge)))
    return ""


def _is_proven_of_domain(user: User, challenge: Challenge) -> bool:
    """Anyone can type an address, so only a confirmed one admits a team without an organizer's look."""
    confirmed = EmailAddress.objects.filter(user=user, email__iexact=user.email, verified=True)
    return challenge.registration == Challenge.Registration.DOMAIN and confirmed.exists()


def _is_of_domain(email: str, challenge: Challenge) -> bool:
    host = "." + email.rpartition("@")[2].lower()
    return any(host.endswith(f".{domain}") for domain in _domains(challenge))


def _domains(challenge: Challenge) -> list[str]:
    return [domain.lstrip("@.*") for domain in challenge.email_domains.lower().replace(",", " ").split()]
