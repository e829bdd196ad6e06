"""Who leads, for the pages that are not boards."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby, islice

from django.utils.translation import gettext as _

from speechboard.accounts.models import Viewer
from speechboard.challenges.models import Phase
from speechboard.results.boards.board import Board, Row
from speechboard.results.boards.caching import current_board
from speechboard.results.visibility import access
from speechboard_scoring.messages import translated
from speechboard_scoring.statistics.metrics import Metric

PLACES = 3


@dataclass(frozen=True)
class Leader:
    phase: Phase
    team: str
    others: int  # So many other teams share the first place.
    score: str
    standing: str


@dataclass(frozen=True)
class Podium:
    """The first places of a board."""

    phase: Phase
    metric: Metric
    places: list[tuple[int, str, str]]  # Each has the rank, the team and its score.
    standing: str


def leader_of(viewer: Viewer, phase: Phase) -> Leader | None:
    if (board := _public_board(viewer, phase)) is None:
        return None
    metric, first = board.columns[0], board.leaders
    score = _("{value} {metric}").format(value=_score(metric, first[0]), metric=translated(metric.label))
    return Leader(phase, first[0].team, len(first) - 1, score, board.standing)


def podium_of(viewer: Viewer, phases: Iterable[Phase]) -> Podium | None:
    """Takes the first task that has a leader, in its last phase that has one."""
    for _task, own in groupby(phases, key=lambda phase: phase.task_id):
        for phase in reversed(list(own)):
            if board := _public_board(viewer, phase):
                metric = board.columns[0]
                places = ((row.rank, row.team, _score(metric, row)) for row in board.rows if row.rank)
                return Podium(phase, metric, list(islice(places, PLACES)), board.standing)
    return None


def _public_board(viewer: Viewer, phase: Phase) -> Board | None:
    """Returns the board as the public sees it, if someone leads there."""
    allowed = access(viewer, phase, as_public=True)
    return board if allowed.sees_board and (board := current_board(allowed)).leaders else None


def _score(metric: Metric, row: Row) -> str:
    return metric.format(row.score(metric.key)) + "%" * metric.percent
