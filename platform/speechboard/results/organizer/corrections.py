"""What switching to another setup would do to a board, and having a board's scores checked independently."""

from dataclasses import dataclass, replace

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from speechboard.challenges.models import Setup
from speechboard.core.errors import Refused
from speechboard.core.jobs import FAULTY, Status
from speechboard.core.queues import wake
from speechboard.display.rows import COUNTED
from speechboard.results.boards.board import Board, Row, build_board
from speechboard.results.boards.counting import roles
from speechboard.results.visibility import Access
from speechboard.submissions.models import Certification, Evaluation, Submission
from speechboard_scoring.messages import Message, translated
from speechboard_scoring.options import Options
from speechboard_scoring.statistics.metrics import Metric
from speechboard_scoring.statistics.ranking import EQUAL_DIGITS


@dataclass(frozen=True)
class Move:
    team: str
    before: Row | None
    after: Row | None

    @property
    def places_gained(self) -> int | None:
        before, after = (row.rank if row else None for row in (self.before, self.after))
        return before - after if before and after else None


def moves(access: Access, setup: Setup) -> list[Move]:
    return moves_between(build_board(access, access.phase.active_setup), build_board(access, setup))


def moves_between(old: Board, new: Board) -> list[Move]:
    """Returns the teams in their new order, and then those that would leave the board."""
    before, after = ({row.team_id: row for row in board.rows if row.rank} for board in (old, new))
    staying = [Move(row.team, before.get(team), row) for team, row in after.items()]
    leaving = [Move(row.team, row, None) for team, row in before.items() if team not in after]
    return staying + leaving


@dataclass(frozen=True)
class ScoreChange:
    submission: Submission
    metric: Metric
    subset: str
    before: float | None
    after: float | None

    @property
    def label(self) -> str:
        if self.subset == "public":
            return Message("{metric} (public subset)", metric=self.metric.label)
        if self.subset == "private":
            return Message("{metric} (private subset)", metric=self.metric.label)
        return self.metric.label

    @property
    def texts(self) -> tuple[str, str]:
        """Formats both scores with as many decimals as it takes to show a difference."""
        metric = self.metric
        while metric.format(self.before) == metric.format(self.after) and metric.decimals < EQUAL_DIGITS:
            metric = replace(metric, decimals=metric.decimals + 1)
        return metric.format(self.before), metric.format(self.after)


def score_changes(access: Access, before: Setup, after: Setup) -> list[ScoreChange]:
    """Compares the submissions that are scored under both setups. Changes of the ranking metric come first."""
    old = {each.submission_id: access.all_subsets(each) for each in _scored(before)}
    new = [(each.submission, access.all_subsets(each)) for each in _scored(after).select_related("submission__team")]
    subsets = ("private", "public") if before.private_groups and after.private_groups else ("all",)
    changes = []
    for metric in before.metrics:
        for submission, scores in new:
            for subset in subsets if submission.pk in old else ():
                was, is_now = old[submission.pk][subset].get(metric.key), scores[subset].get(metric.key)
                if _rounded(was) != _rounded(is_now):
                    changes.append(ScoreChange(submission, metric, subset, was, is_now))
    return changes


def _scored(setup: Setup) -> QuerySet[Evaluation]:
    return setup.evaluations.filter(status=Status.SCORED).defer("findings", "slices", "intervals", "log")


def _rounded(value: float | None) -> float | None:
    return None if value is None else round(value, EQUAL_DIGITS)


def losses(setup: Setup) -> QuerySet[Evaluation]:
    """Returns the submissions that were accepted, and that would have no score under this setup."""
    dropped = setup.evaluations.filter(is_rescore=True, status__in=FAULTY)
    return dropped.select_related("submission__team")


def can_certify(setup: Setup | None) -> bool:
    return _cross_check(setup) is not None


def _cross_check(setup: Setup | None) -> Options | None:
    return setup.phase.task.scorer.cross_check(setup.parse_options()) if setup and setup.is_current else None


def certify(access: Access) -> int:
    """Queues the counted submissions that are not yet certified, and returns their number."""
    phase = access.phase
    if (options := _cross_check(phase.active_setup)) is None:
        raise Refused(_("There is no second implementation of this board's scorer to check against."))
    if missing := phase.task.scorer.missing_package(options):
        raise Refused(translated(missing))
    counted = [pk for pk, role in roles(phase, phase.active_setup).items() if role == COUNTED]
    Certification.objects.filter(evaluation__in=counted, status=Status.FAILED).delete()
    wanted = Evaluation.objects.filter(pk__in=counted, certification=None)
    rows = [Certification(evaluation=each, status=Status.QUEUED, queue="score") for each in wanted]
    Certification.objects.bulk_create(rows, ignore_conflicts=True)
    wake("score")
    return len(rows)
