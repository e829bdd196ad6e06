"""Two submissions to one phase, compared on the same bootstrap draws."""

from dataclasses import dataclass

from django.utils.translation import gettext as _

from speechboard.core.jobs import Status
from speechboard.display.bars import Bar, bars
from speechboard.display.labels import label, titled
from speechboard.display.rows import OF_A_TEAM, columns_of
from speechboard.results.boards.board import Row
from speechboard.results.boards.caching import current_board
from speechboard.results.reports.report import computable
from speechboard.results.visibility import Access
from speechboard.submissions.models import Evaluation
from speechboard_scoring.messages import translated
from speechboard_scoring.statistics.metrics import Metric
from speechboard_scoring.statistics.ranking import direction
from speechboard_scoring.statistics.resampling import LEVEL, Comparison, Draws, compare


@dataclass(frozen=True)
class Contrast:
    metric: Metric
    first: float
    second: float
    test: Comparison | None  # It is None with too few groups, or if the metric is not tested.
    is_tested: bool

    @property
    def difference(self) -> float:
        return self.first - self.second

    @property
    def winner(self) -> int | None:
        """Returns 0 or 1, if the difference is beyond chance."""
        if self.test is None or self.test.p_value >= LEVEL:
            return None
        return 0 if direction(self.metric) * self.difference > 0 else 1

    @property
    def bar(self) -> Bar | None:
        return bars(self.metric, {0: (self.difference, self.test.interval)}, with_zero=True)[0] if self.test else None


def comparable(access: Access) -> dict[int, str]:
    """Returns a label for each submission whose scores the viewer may see: those on the board, and their own."""
    board = current_board(access)
    if board.subset is None:
        return {}
    labels = {row.submission_id: _label(row) for row in board.rows + board.late}
    if access.team or access.is_organizer:
        scored = access.phase.submissions.filter(
            evaluations__setup=access.phase.active_setup, evaluations__status=Status.SCORED
        )
        own = scored if access.is_organizer else scored.filter(team=access.team)
        for each in filter(access.may_open, own.select_related("team")):
            labels.setdefault(each.pk, numbered(titled(each.team, each.label), each.pk))
    return labels


def numbered(name: str, submission_id: int) -> str:
    return _("{name} (submission {number})").format(name=name, number=submission_id)


def _label(row: Row) -> str:
    """A team may have several rows, and on an anonymous board their systems have no names."""
    name = titled(translated(row.team), row.system) if row.system else translated(row.team)
    if row.role in OF_A_TEAM:
        return name
    values = {"name": name, "role": label(row.role, "role"), "number": row.submission_id}
    return _("{name} ({role}, submission {number})").format(**values)


def contrasts(access: Access, first_id: int, second_id: int, slice_key: str | None = None) -> list[Contrast]:
    """The ids must come from `comparable`. The ranking metric comes first."""
    evaluations = Evaluation.objects.filter(setup=access.phase.active_setup).select_related("setup")
    pair = [evaluations.get(submission=pk) for pk in (first_id, second_id)]
    first, second = ((access.slices(each).get(slice_key) if slice_key else access.metrics(each)) or {} for each in pair)
    found, ranking_key = [], access.phase.ranking_key
    for metric in columns_of(access.declared_metrics(access.phase.active_setup), [first, second]):
        one, other = first.get(metric.key), second.get(metric.key)
        if one is not None and other is not None:
            # A slice's draws are not stored, so they are made for the ranking metric alone.
            is_tested = metric.can_rank and (not slice_key or (metric.key == ranking_key and pair[0].setup.is_current))
            draws = [drawn for each in pair if is_tested and (drawn := _draws(access, each, metric, slice_key))]
            found.append(Contrast(metric, one, other, compare(*draws) if len(draws) == 2 else None, is_tested))
    return found


def _draws(access: Access, evaluation: Evaluation, metric: Metric, slice_key: str | None) -> Draws | None:
    if not slice_key:
        return access.draws(evaluation, metric.key)
    return access.slice_draws(evaluation, computable(evaluation.setup, [metric])[0], slice_key)
