"""A team's own submissions, with as much of their scores as it may see."""

from dataclasses import dataclass

from speechboard.results.boards.counting import COUNTED, roles
from speechboard.results.visibility import Access
from speechboard.submissions.models import Evaluation, Submission
from speechboard.teams.models import Team
from speechboard_scoring.evaluation import Values


@dataclass(frozen=True)
class Entry:
    submission: Submission
    evaluation: Evaluation
    metrics: Values | None
    counts: bool
    choice: str


def history(access: Access, team: Team) -> list[Entry]:
    """Newest first."""
    phase = access.phase
    role_of = roles(phase, phase.active_setup, team)
    entries = []
    for submission in (
        phase.submissions.filter(team=team).select_related("choice").prefetch_related("evaluations__setup")
    ):
        if access.may_open(submission):
            evaluation = submission.evaluation
            counts = role_of.get(evaluation.pk) == COUNTED
            choice = submission.choice.role if hasattr(submission, "choice") else ""
            entries.append(Entry(submission, evaluation, access.metrics(evaluation), counts, choice))
    return entries
