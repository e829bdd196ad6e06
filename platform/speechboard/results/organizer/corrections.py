"""What switching to another setup would do to a board, and having a board's scores checked independently."""

from dataclasses import dataclass

from django.db.models import QuerySet

from speechboard.challenges.models import Setup
from speechboard.core.errors import Refused
from speechboard.core.jobs import Status
from speechboard.core.queues import wake
from speechboard.results.boards.board import Row, build_board
from speechboard.results.boards.counting import COUNTED, roles
from speechboard.results.visibility import Access
from speechboard.submissions.models import Certification, Evaluation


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
    """The teams in their new order, and then those that would leave the board."""
    before, after = _ranked_rows(access, access.phase.active_setup), _ranked_rows(access, setup)
    staying = [Move(row.team, before.get(team), row) for team, row in after.items()]
    leaving = [Move(row.team, row, None) for team, row in before.items() if team not in after]
    return staying + leaving


def _ranked_rows(access: Access, setup: Setup | None) -> dict[int, Row]:
    return {row.team_id: row for row in build_board(access, setup).rows if row.rank}


def losses(setup: Setup) -> QuerySet[Evaluation]:
    """Submissions that were accepted, and that would have no score under this setup."""
    dropped = setup.evaluations.filter(is_rescore=True, status__in=[Status.REJECTED, Status.FAILED])
    return dropped.select_related("submission__team")


def can_certify(setup: Setup | None) -> bool:
    if setup is None:
        return False
    scorer = setup.phase.task.scorer
    return scorer.cross_check(scorer.parse_options(setup.options)) is not None


def certify(access: Access) -> int:
    """Queue the counted submissions that are not yet certified, and say how many."""
    phase = access.phase
    if not can_certify(phase.active_setup):
        raise Refused("This kind of task has no second implementation to check against.")
    counted = [pk for pk, role in roles(phase, phase.active_setup).items() if role == COUNTED]
    Certification.objects.filter(evaluation__in=counted, status=Status.FAILED).delete()
    wanted = Evaluation.objects.filter(pk__in=counted, certification=None)
    rows = [Certification(evaluation=each, status=Status.QUEUED, queue="score") for each in wanted]
    Certification.objects.bulk_create(rows, ignore_conflicts=True)
    wake("score")
    return len(rows)
