from datetime import datetime

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, Router, Schema

from speechboard.api.auth import TOKEN
from speechboard.challenges.audit import audit
from speechboard.challenges.models import Challenge
from speechboard.results.organizer.listings import all_scores, answers_of, teams_in_full
from speechboard.teams.tracks import tracks_of
from speechboard_scoring.messages import Message

router = Router(auth=TOKEN, tags=["organizers"])


class MemberOut(Schema):
    name: str
    email: str
    captain: bool
    answers: dict[str, str]


class TeamOut(Schema):
    id: int
    name: str
    alias: str
    affiliation: str
    status: str
    tracks: list[str]
    members: list[MemberOut]
    answers: dict[str, str] = Field(description="By the question's slug. That of a file is its name.")
    descriptions: dict[str, str] = Field(description="By track/task: received, accepted or returned.")


class TeamList(Schema):
    items: list[TeamOut]


class ScoreOut(Schema):
    submission: int
    phase: str = Field(description="track/task/phase")
    team: str
    team_status: str
    system: str
    received_at: datetime
    status: str
    role: str = Field(description="As on the board; void; or empty for one that is not on the board.")
    rank: int | None = Field(description="By the final scores, even before the reveal.")
    final: bool = Field(description="As in the phase's leaderboard.")
    ranking_metric: str
    subset: str | None = Field(description="The one that decides the rank.")
    metrics: dict[str, dict[str, float | None]] = Field(description="By subset, with the hidden ones.")
    declarations: dict[str, str]
    signature: str


class ScoreList(Schema):
    items: list[ScoreOut]


@router.get("/challenges/{slug:slug}/teams", response=TeamList)
def teams(request: HttpRequest, slug: str) -> TeamList:
    """Every team, with its present members and its answers."""
    items = [
        TeamOut(
            id=team.pk,
            name=team.name,
            alias=team.alias,
            affiliation=team.affiliation,
            status=team.status,
            tracks=[track.slug for track in tracks_of(team)],
            members=[
                MemberOut(name=user.name, email=user.email, captain=each.is_captain, answers=answers_of(team, user))
                for each in team.memberships.all()
                if (user := each.user) and each.left_at is None
            ],
            answers=answers_of(team, None),
            descriptions={each.task.path: each.state for each in team.descriptions.all()},
        )
        for team in teams_in_full(_own_challenge(request, slug, Message("Listed the teams through the API.")))
    ]
    return TeamList(items=items)


@router.get("/challenges/{slug:slug}/scores", response=ScoreList)
def scores(request: HttpRequest, slug: str) -> ScoreList:
    """Every submission but the free checks, with all its scores."""
    challenge, items = _own_challenge(request, slug, Message("Listed the scores through the API.")), []
    for scored in all_scores(request.user, challenge):
        submission = scored.submission
        items.append(
            ScoreOut(
                submission=submission.pk,
                phase=submission.phase.path,
                team=submission.team.name,
                team_status=submission.team.status,
                system=submission.system_name,
                received_at=submission.received_at,
                status=submission.evaluation.status,
                role=scored.role,
                rank=scored.rank,
                final=submission.phase.is_final,
                ranking_metric=scored.ranking_key,
                subset=scored.deciding_subset,
                metrics=scored.metrics,
                declarations=scored.declarations,
                signature=submission.evaluation.setup.signature,
            )
        )
    return ScoreList(items=items)


def _own_challenge(request: HttpRequest, slug: str, action: Message) -> Challenge:
    challenge = get_object_or_404(Challenge.objects.organized_by(request.user), slug=slug)
    audit(request.user, challenge, action)
    return challenge
