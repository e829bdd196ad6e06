"""All teams and all scores of a challenge, for its organizers' exports, lists and API."""

from collections.abc import Iterator
from dataclasses import dataclass

from django.db.models import QuerySet

from speechboard.accounts.models import User, Viewer
from speechboard.challenges.models import Challenge, Phase
from speechboard.results.boards.caching import current_board
from speechboard.results.visibility import access
from speechboard.submissions.models import Submission, Void
from speechboard.teams.models import Team
from speechboard_scoring.statistics.slicing import Values

VOID = "void"


@dataclass(frozen=True)
class Scored:
    submission: Submission
    role: str  # It is empty if the submission is not on the board.
    rank: int | None
    ranking_key: str
    deciding_subset: str | None
    metrics: dict[str, Values]  # The keys are the subsets.
    declarations: dict[str, str]


def teams_in_full(challenge: Challenge) -> QuerySet[Team]:
    related = ("memberships__user", "tracks", "answers__question", "descriptions__task__track")
    return challenge.teams.filter(is_baseline=False).prefetch_related(*related)


def answers_of(team: Team, user: User | None) -> dict[str, str]:
    """Returns a member's personal answers or, without a user, the team's."""
    return {each.question.slug: each.value for each in team.answers.all() if each.user_id == (user and user.pk)}


def all_scores(viewer: Viewer, challenge: Challenge) -> Iterator[Scored]:
    """Yields the scores under each phase's active setup, ranked by the final scores even before the reveal."""
    for phase in Phase.objects.of([challenge]):
        allowed = access(viewer, phase)
        board, voided = current_board(allowed), Void.ids_in(phase)
        on_board = {row.submission_id: row for row in board.rows + board.late}
        sent = phase.submissions.filter(check_only=False).select_related("team").order_by("id")
        for submission in filter(
            allowed.may_open, sent.prefetch_related("evaluations__setup", "declarations__question")
        ):
            row = on_board.get(submission.pk)
            metrics = allowed.all_subsets(submission.evaluation)
            if row and row.metrics and board.subset in metrics:  # The row also has the ratings and the mean ranks.
                metrics = metrics | {board.subset: row.metrics}
            yield Scored(
                submission,
                role=row.role if row else VOID if submission.pk in voided else "",
                rank=row.rank if row else None,
                ranking_key=board.columns[0].key,
                deciding_subset=board.subset,
                metrics=metrics,
                declarations={each.question.slug: each.value for each in submission.declarations.all()},
            )
