"""A board's charts as files."""

import hashlib
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from django.utils.translation import gettext as _
from django.utils.translation import pgettext

from speechboard.core.computed import for_boards
from speechboard.core.zones import zone_label
from speechboard.display.charts import MAX_ROWS, axis_heading, axis_value, heat_chart, ranking_chart
from speechboard.display.sheets import Sheet
from speechboard.results.boards.board import Board
from speechboard.results.charts.inline import time_ticks
from speechboard.results.charts.progress import Timeline, best_over_time
from speechboard.results.visibility import Access
from speechboard_scoring.messages import reader_language, translated
from speechboard_scoring.printing.figures import ACCENT, figure_file

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_TIME_TICKS = 8


def charts_of(board: Board, *, is_slice: bool) -> dict[str, str]:
    """Returns the titles of the charts that a board has, by name."""
    found = {}
    if board.subset and board.rows:
        found["ranking"] = pgettext("a chart", "Ranking")
        if not (is_slice or board.where or board.has_rule) and any(row.rank for row in board.rows):
            found["progress"] = _("Best over time")
        if board.slice_values:
            found["heat"] = _("Heat map")
    return found


def chart_file(access: Access, board: Board, sheet: Sheet, chart: str, extension: str) -> bytes:
    """`chart` is one of `charts_of(board)`, and `sheet` is that of the board."""
    rows, timeline = board.rows[:MAX_ROWS], best_over_time(access, board) if chart == "progress" else None
    column = translated(board.phase.task.scorer.slice_name(board.slice_column))

    def make() -> bytes:
        if timeline:
            return _progress_chart(sheet, timeline, extension, is_benchmark=board.is_benchmark)
        if chart == "heat":
            return heat_chart(sheet, board.rows, column, board.slice_values, extension)
        return ranking_chart(sheet, board.rows, extension)

    # The key is all that is drawn, so a viewer can only ever get a figure that is their own.
    words = sheet.title, sheet.origins, sheet.what_is_drawn, sheet.rule
    drawn = words, len(board.rows), sheet.rows[:MAX_ROWS], rows, board.slice_column, board.slice_values
    times = timeline and (timeline.records, timeline.end, timeline.zone, timeline.counted_only)
    digest = hashlib.sha256(repr((drawn, times, board.columns[0].describe())).encode()).digest()
    key = "chart", board.phase.pk, chart, extension, reader_language(), digest
    return for_boards.get(key, make, len)


def _progress_chart(sheet: Sheet, timeline: Timeline, extension: str, *, is_benchmark: bool) -> bytes:
    title = sheet.title
    if timeline.counted_only and not is_benchmark:
        title = _("{title} (counted submissions only)").format(title=title)
    origins = list(map(str, sheet.origins))
    return figure_file(title, origins, 3.2, lambda figure: _draw_progress(figure.subplots(), timeline), extension)


def _draw_progress(axes: "Axes", timeline: Timeline) -> None:
    from matplotlib.dates import date2num, num2date

    *days, end = date2num([*(point.moment for point in timeline.records), timeline.end])
    values = [axis_value(timeline.metric, point.value) for point in timeline.records]
    axes.step([*days, end], [*values, values[-1]], where="post", color=ACCENT)
    axes.plot(days, values, "o", color=ACCENT, markersize=4)
    margin = max((end - days[0]) * 0.03, 1 / 1440)
    axes.set_xlim(days[0] - margin, end + margin)
    # matplotlib's own labels of dates are English alone.
    left, right = (num2date(limit).timestamp() for limit in axes.get_xlim())
    ticks = time_ticks(left, right, timeline.zone, MAX_TIME_TICKS)
    places = date2num([datetime.fromtimestamp(seconds, UTC) for seconds in ticks])
    axes.set_xticks(places, ["\n".join(texts) for texts in ticks.values()])
    axes.set(
        xlabel=_("Submitted, in {zone}").format(zone=zone_label(timeline.end.astimezone(timeline.zone))),
        ylabel=_("Best {metric}").format(metric=axis_heading(timeline.metric)),
    )
    axes.grid(axis="y")
