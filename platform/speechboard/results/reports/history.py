"""A team's own submissions, with as much of their scores as it may see."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.utils.translation import gettext as _

from speechboard.challenges.models import Phase
from speechboard.display.rows import COUNTED
from speechboard.results.boards.counting import counts_best, roles
from speechboard.results.visibility import Access
from speechboard.submissions.contest.choices import marks
from speechboard.submissions.models import Choice, Evaluation, Submission, Void
from speechboard.teams.models import Team
from speechboard_scoring.messages import sentences, translated
from speechboard_scoring.statistics.slicing import Values


@dataclass(frozen=True)
class Entry:
    submission: Submission
    evaluation: Evaluation
    metrics: Values | None
    counts: bool
    choice: str
    void: Void | None


def history(access: Access, team: Team) -> list[Entry]:
    """Returns the newest first."""
    phase = access.phase
    role_of = roles(phase, phase.active_setup, team)
    entries, mark_of = [], marks(team, phase)
    voids = {void.submission_id: void for void in team.voids.filter(task=phase.task_id)}
    for submission in phase.submissions.filter(team=team).prefetch_related("evaluations__setup"):
        if access.may_open(submission):
            evaluation = submission.evaluation
            counts = role_of.get(evaluation.pk) == COUNTED
            choice = mark_of.get(submission.pk, "")
            void = voids.get(submission.pk) or voids.get(None)
            entries.append(Entry(submission, evaluation, access.metrics(evaluation), counts, choice, void))
    return entries


def what_counts(phase: Phase, entries: Sequence[Entry]) -> str:
    """Tells the team which of its submissions counts, and why."""
    counted = next((entry for entry in entries if entry.counts), None)
    primary = next((entry for entry in entries if entry.choice == Choice.Role.PRIMARY), None)
    if counted is None and phase.has_benchmark:
        sentence = _(
            "Your team has no entry in the contest. Its late submissions are ranked in the permanent benchmark."
        )
    elif counted is None:
        sentence = _("Nothing counts yet.")
    elif counted is primary:
        sentence = _("{submission} counts, as your primary.")
    elif counted.choice == Choice.Role.CONTRASTIVE:
        sentence = _("{submission} is contrastive, but is ranked for want of another.")
    elif primary:
        sentence = _("{submission} counts for now.")
    elif counts_best(phase):
        sentence = _("{submission} counts, as your best.")
    else:
        sentence = _("{submission} counts, as your latest.")
    parts = [sentence.format(submission=_named(counted)) if counted else sentence]
    if primary and primary is not counted:
        parts.append(_("Your primary, {submission}, will count once it is scored.").format(submission=_named(primary)))
    return translated(sentences(*parts))


def _named(entry: Entry) -> str:
    return _("“{name}” (submission {number})").format(name=entry.submission.label, number=entry.submission.pk)
