"""Who leads, for the pages that are not boards."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby

from django.utils.translation import gettext as _

from speechboard.accounts.models import Viewer
from speechboard.challenges.models import Phase
from speechboard.results.boards.caching import current_board
from speechboard.results.visibility import access
from speechboard_scoring.messages import translated


@dataclass(frozen=True)
class Leader:
    phase: Phase
    team: str
    others: int  # So many other teams share the first place.
    score: str
    standing: str


def leader_of(viewer: Viewer, phase: Phase) -> Leader | None:
    """Returns the leader as the public sees it."""
    allowed = access(viewer, phase, as_public=True)
    if not (allowed.sees_board and (first := (board := current_board(allowed)).leaders)):
        return None
    metric = board.columns[0]
    value = metric.format(first[0].score(metric.key)) + "%" * metric.percent
    score = _("{value} {metric}").format(value=value, metric=translated(metric.label))
    return Leader(phase, first[0].team, len(first) - 1, score, board.standing)


def task_leaders(viewer: Viewer, phases: Iterable[Phase], most: int) -> list[Leader]:
    """Returns the leader of each task's last phase that has one."""
    leaders: list[Leader] = []
    for _task, own in groupby(phases, key=lambda phase: phase.task_id):
        found = (leader_of(viewer, phase) for phase in reversed(list(own)))
        if len(leaders) < most and (leader := next(filter(None, found), None)):
            leaders.append(leader)
    return leaders
