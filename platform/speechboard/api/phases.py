from datetime import datetime
from typing import Any

from django.http import FileResponse, HttpRequest
from django.utils import timezone
from ninja import Field, Router, Schema
from ninja.decorators import decorate_view

from speechboard.api.auth import TOKEN_OR_VISITOR
from speechboard.challenges.models import Challenge, Phase, Question
from speechboard.http.downloads import example_attachment
from speechboard.http.loading import load_phase, with_board
from speechboard.http.page_cache import cached_for_visitors
from speechboard.results.boards.caching import current_board
from speechboard.results.visibility import Access, access
from speechboard.submissions.contest.reveal import awaited_count, awaits_ratings
from speechboard.submissions.uploads.declarations import declaration_questions
from speechboard.submissions.uploads.quota import quota_of
from speechboard.submissions.uploads.submitting import is_extended
from speechboard.teams.registration import team_of

router = Router(auth=TOKEN_OR_VISITOR, tags=["phases"])


class QuestionOut(Schema):
    slug: str
    title: str
    kind: str = Field(description="text, choice, checkbox (yes or no) or file.")
    choices: list[str]
    required: bool
    public: bool


class PhaseOut(Schema):
    id: int
    challenge: str
    track: str
    task: str
    phase: str
    kind: str
    ranking_metric: str = Field(
        description="What the final ranking is by. A rule over several metrics gives mean_rank."
    )
    main_metric: str = Field(description="The first of a submission's own metrics. Without a rule, it is the same.")
    open: bool
    opens_at: datetime | None
    closes_at: datetime | None
    time_zone: str = Field(description="The challenge's: UTC, AoE, or a name such as Asia/Tokyo.")
    feedback: str
    participants_only: bool = Field(description="Its leaderboard needs the token of an approved team.")
    benchmark: bool = Field(description="Its leaderboard has a permanent benchmark, with `?board=benchmark`.")
    declarations: list[QuestionOut] = Field(description="What a submission is asked to declare.")
    remaining: int | None = Field(description="Submissions that your team may send now. Null: no team, or no limit.")


class PhaseList(Schema):
    items: list[PhaseOut]


class RowOut(Schema):
    rank: int | None
    team: str
    system: str
    role: str = Field(
        description="counted; or, without a rank: undescribed, unqualified, contrastive, baseline or late."
    )
    received_at: datetime
    metrics: dict[str, float | None] | None = Field(description="Null while scores are hidden.")
    interval: tuple[float, float] | None = Field(
        description="95% interval of the ranking metric; null if too few to tell, or if the metric has none."
    )
    rank_range: tuple[int, int] | None = Field(description="A 95% confidence set for the rank: its best and its worst.")
    declarations: dict[str, str] = Field(description="The public ones, by slug.")
    rating_intervals: dict[str, tuple[float, float]] = Field(description="95% intervals of the ratings, by scale.")
    is_late: bool = Field(description="It came after the reveal. Only a permanent benchmark ranks it.")
    links: dict[str, str] = Field(description="On a permanent benchmark, the addresses of its `paper` and `code`.")


class GroupsOut(Schema):
    by: str = Field(description="What a group is, such as speaker or session.")
    count: int


class Leaderboard(Schema):
    items: list[RowOut]
    late: list[RowOut]
    ranking_metric: str
    ranking: dict[str, Any] | None = Field(description="The task's rule over several metrics, if it has one.")
    subset: str | None
    groups: GroupsOut | None = Field(description="What the intervals resample. Null while scores are hidden.")
    signature: str | None
    reference_sha256: str | None = Field(description="Null while the reference is hidden.")
    final: bool = Field(description="The results are revealed, and only an organizer can still move a rank.")
    uploads_left: int | None = Field(description="How many uploads the reveal still waits for; null at other times.")
    awaits_ratings: bool = Field(description="The reveal waits until the organizers have imported the ratings.")


@router.get("/phases", response=PhaseList)
def phases(request: HttpRequest) -> PhaseList:
    """Every phase that you can see. `challenge`, `track`, `task` and `phase` are slugs."""
    challenges = Challenge.objects.visible_to(request.user)
    teams = {challenge.pk: team_of(request.user, challenge) for challenge in challenges}
    asked = {challenge.pk: list(map(_question, declaration_questions(challenge))) for challenge in challenges}
    items = []
    for phase in Phase.objects.of(challenges):
        team = teams.get(phase.challenge.pk)
        items.append(
            PhaseOut(
                id=phase.pk,
                challenge=phase.challenge.slug,
                track=phase.task.track.slug,
                task=phase.task.slug,
                phase=phase.slug,
                kind=phase.task.kind,
                ranking_metric=phase.final_metric.key,
                main_metric=phase.ranking_key,
                open=phase.takes_uploads or bool(team and is_extended(team, phase)),
                opens_at=phase.opens_at,
                closes_at=team.deadline(phase) if team else phase.deadline,
                time_zone=phase.challenge.time_zone,
                feedback=phase.feedback,
                participants_only=phase.participants_only,
                benchmark=phase.has_benchmark,
                declarations=asked.get(phase.challenge.pk, []),
                remaining=quota_of(team, phase, timezone.now()).remaining if team else None,
            )
        )
    return PhaseList(items=items)


@router.get("/phases/{int:phase_id}/example")
def example(request: HttpRequest, phase_id: int) -> FileResponse:
    """A valid submission to start from. Its name is in Content-Disposition."""
    return example_attachment(access(request.user, load_phase(request.user, phase_id)))


@router.get("/phases/{int:phase_id}/leaderboard", response=Leaderboard)
@decorate_view(cached_for_visitors)
def leaderboard(request: HttpRequest, phase_id: int, board: str = "") -> Leaderboard:
    """One row a team, best first. Equal scores share a rank. `board=benchmark` gives the permanent benchmark."""
    phase = load_phase(request.user, phase_id)
    return _leaderboard(with_board(access(request.user, phase, as_public=True), board))


def _leaderboard(allowed: Access) -> Leaderboard:
    phase = allowed.phase
    board, setup = current_board(allowed), phase.active_setup
    metric = board.ranking.metric
    count = setup.group_counts.get(board.subset or "") if setup else None
    if setup and (rated := allowed.ratings(setup).get(metric.key)):
        count = rated.group_count
    return Leaderboard(
        items=[RowOut.model_validate(row) for row in board.rows],
        late=[RowOut.model_validate(row) for row in board.late],
        ranking_metric=metric.key,
        ranking=board.ranking.describe() if board.has_rule else None,
        subset=board.subset,
        groups=GroupsOut(by=setup.group_noun, count=count) if setup and count else None,
        signature=setup.signature if setup else None,
        reference_sha256=allowed.reference_sha256,
        final=phase.is_final and not board.is_benchmark,
        uploads_left=awaited_count(phase) if phase.results_wait else None,
        awaits_ratings=awaits_ratings(phase),
    )


def _question(asked: Question) -> QuestionOut:
    return QuestionOut(
        slug=asked.slug,
        title=asked.local.title,
        kind=asked.kind,
        choices=asked.choice_list,
        required=asked.required,
        public=asked.is_public,
    )
