"""Two submissions to one phase, compared on the same bootstrap draws."""

from dataclasses import dataclass

from speechboard.core.jobs import Status
from speechboard.results.boards.board import columns_of
from speechboard.results.boards.caching import current_board
from speechboard.results.charts.bars import Bar, bars
from speechboard.results.visibility import Access
from speechboard.submissions.models import Evaluation
from speechboard_scoring.metrics import Metric
from speechboard_scoring.resampling import Comparison, compare


@dataclass(frozen=True)
class Contrast:
    metric: Metric
    first: float
    second: float
    test: Comparison | None  # None with too few groups, or for a metric that cannot rank

    @property
    def difference(self) -> float:
        return self.first - self.second

    @property
    def winner(self) -> int | None:
        """0 or 1, if the difference is beyond chance."""
        if self.test is None or self.test.p_value >= 0.05:
            return None
        first_wins = self.difference < 0 if self.metric.better == "lower" else self.difference > 0
        return 0 if first_wins else 1

    @property
    def bar(self) -> Bar | None:
        return bars(self.metric, {0: (self.difference, self.test.interval)}, with_zero=True)[0] if self.test else None


def comparable(access: Access) -> dict[int, str]:
    """A label for each submission whose scores the viewer may see: those on the board, and their own."""
    board = current_board(access)
    if board.subset is None:
        return {}
    labels = {row.submission_id: ": ".join(filter(None, [row.team, row.system])) for row in board.rows + board.late}
    if access.team or access.is_organizer:
        scored = access.phase.submissions.filter(
            evaluations__setup=access.phase.active_setup, evaluations__status=Status.SCORED
        )
        own = scored if access.is_organizer else scored.filter(team=access.team)
        for each in filter(access.may_open, own.select_related("team")):
            labels.setdefault(each.pk, f"{each.team}: {each.label} (submission {each.pk})")
    return labels


def contrasts(access: Access, first_id: int, second_id: int) -> list[Contrast]:
    """For ids from `comparable`. The ranking metric comes first."""
    evaluations = Evaluation.objects.filter(setup=access.phase.active_setup).select_related("setup")
    pair = [evaluations.get(submission=pk) for pk in (first_id, second_id)]
    first, second = (access.metrics(each) or {} for each in pair)
    found = []
    for metric in columns_of(access.phase.metrics, [first, second]):
        one, other = first.get(metric.key), second.get(metric.key)
        if one is not None and other is not None:
            draws = [drawn for each in pair if (drawn := access.draws(each, metric.key))]
            found.append(Contrast(metric, one, other, compare(*draws) if len(draws) == 2 else None))
    return found
