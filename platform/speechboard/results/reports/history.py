"""A team's own submissions, with as much of their scores as it may see."""

from collections.abc import Sequence
from dataclasses import dataclass

from speechboard.challenges.models import Phase
from speechboard.results.boards.counting import COUNTED, counts_best, roles
from speechboard.results.visibility import Access
from speechboard.submissions.choices import marks
from speechboard.submissions.models import Choice, Evaluation, Submission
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
    entries, mark_of = [], marks(team, phase)
    for submission in phase.submissions.filter(team=team).prefetch_related("evaluations__setup"):
        if access.may_open(submission):
            evaluation = submission.evaluation
            counts = role_of.get(evaluation.pk) == COUNTED
            choice = mark_of.get(submission.pk, "")
            entries.append(Entry(submission, evaluation, access.metrics(evaluation), counts, choice))
    return entries


def what_counts(phase: Phase, entries: Sequence[Entry]) -> str:
    """A sentence or two for the team."""
    counted = next((entry for entry in entries if entry.counts), None)
    primary = next((entry for entry in entries if entry.choice == Choice.Role.PRIMARY), None)
    if counted is None:
        sentence = "Nothing counts yet."
    elif counted is primary:
        sentence = f"{_named(counted)} counts, as your primary."
    elif counted.choice == Choice.Role.CONTRASTIVE:
        sentence = f"{_named(counted)} is contrastive, but is ranked for want of another."
    elif primary:
        sentence = f"{_named(counted)} counts for now."
    else:
        sentence = f"{_named(counted)} counts, as your {'best' if counts_best(phase) else 'latest'}."
    if primary and primary is not counted:
        sentence += f" Your primary, {_named(primary)}, will count once it is scored."
    return sentence


def _named(entry: Entry) -> str:
    return f"“{entry.submission.label}” (submission {entry.submission.pk})"
