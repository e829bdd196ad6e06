"""Creating and joining teams, and accepting terms."""

from collections.abc import Collection

from allauth.account.models import EmailAddress
from django.db import transaction
from django.db.models import Q
from django.utils.translation import gettext as _

from speechboard.accounts.models import User, Viewer
from speechboard.challenges.models import Challenge, Terms, Track
from speechboard.challenges.orphans import schedule_deletion
from speechboard.challenges.previews import has_preview_team
from speechboard.challenges.replies import Given, questions_of
from speechboard.core.errors import NotAllowed, Refused
from speechboard.teams.answers import MEMBER, TEAM, fixed_answers, prepared_answers, save_answers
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
        _check_may_join(user, challenge, None)
        if refusal := challenge.why_no_registration:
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
    challenge = team.challenge
    with prepared_answers(questions_of(challenge, MEMBER), answers or {}) as prepared, transaction.atomic():
        challenge.lock()
        _check_may_join(user, challenge, team)
        if team.is_baseline or team.status not in Team.TAKING_PART:
            raise Refused(_("This team is no longer taking part."))
        size = team.members.count()
        if size == 0 and not team.is_abandoned_by(user):
            raise Refused(_("Everyone has left this team, so nobody can join it."))
        if challenge.max_team_size and size >= challenge.max_team_size:
            problem = _("This team is full: a team may have {limit} members at most.")
            raise Refused(problem.format(limit=challenge.max_team_size))
        accept_terms(user, challenge, accepted_terms)
        team.memberships.exclude(left_at=None).update(is_captain=False)
        member = team.memberships.create(user=user, challenge=challenge, is_captain=size == 0)
        # Leaving and returning replaces no file that the team was approved with.
        fixed = {answer.question_id for answer in fixed_answers(member)}
        save_answers(team, user, [answer for answer in prepared if answer.question_id not in fixed])
        schedule_deletion(answer.file_key for answer in prepared if answer.question_id in fixed)


@transaction.atomic
def baseline_team(challenge: Challenge) -> Team:
    challenge.lock()
    return challenge.teams.get_or_create(is_baseline=True, defaults={"name": "Organizers"})[0]


def _check_may_join(user: User, challenge: Challenge, team: Team | None) -> None:
    if present := team_of(user, challenge):
        problem = _('You are in the team "{team}", and a person can be in only one team of a challenge.')
        raise Refused(problem.format(team=present))
    if challenge.is_reviewed_by(user):
        raise Refused(_("You review this challenge's system descriptions, so you cannot be in one of its teams."))
    same_person = Q(user=user) | Q(address_hash=address_hash(user))
    for past in Membership.objects.filter(same_person, challenge=challenge).exclude(team=team):
        if past.is_binding:
            problem = _('You took part with "{team}", so you cannot change teams. Ask the organizers.')
            raise Refused(problem.format(team=past.team))
    if challenge.registration == Challenge.Registration.DOMAIN and not _is_of_domain(user.email, challenge):
        domains = ", ".join(_domains(challenge))
        problem = _("This challenge is for e-mail addresses at: {domains}. Change yours under Account.")
        raise Refused(problem.format(domains=domains))


def _is_proven_of_domain(user: User, challenge: Challenge) -> bool:
    """Anyone can type an address, so only a confirmed one admits a team without an organizer's look."""
    confirmed = EmailAddress.objects.filter(user=user, email__iexact=user.email, verified=True)
    return challenge.registration == Challenge.Registration.DOMAIN and confirmed.exists()


def _is_of_domain(email: str, challenge: Challenge) -> bool:
    host = "." + email.rpartition("@")[2].lower()
    return any(host.endswith(f".{domain}") for domain in _domains(challenge))


def _domains(challenge: Challenge) -> list[str]:
    return [domain.lstrip("@.*") for domain in challenge.email_domains.lower().replace(",", " ").split()]
