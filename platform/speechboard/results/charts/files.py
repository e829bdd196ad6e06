"""A board's charts as files."""

import hashlib
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from django.utils.translation import gettext as _
from django.utils.translation import pgettext

from speechboard.core.computed import for_boards
from speechboard.core.zones import zone_label
from speechboard.results.boards.board import Board
from speechboard.results.charts.inline import time_ticks
from speechboard.results.charts.progress import Timeline, best_over_time
from speechboard.results.exports.sheets import Sheet
from speechboard.results.labels import titled
from speechboard.results.visibility import Access
from speechboard_scoring.messages import reader_language, translated
from speechboard_scoring.printing.figures import ACCENT, MUTED, figure_file, short_name
from speechboard_scoring.printing.layout import metric_heading, one_line
from speechboard_scoring.statistics.metrics import Metric
from speechboard_scoring.statistics.ranking import direction

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MAX_ROWS = 40
MAX_TIME_TICKS = 8
ROW_HEIGHT = 0.24  # inches
MAX_UPRIGHT = 12  # A heat map with more columns has its figures turned, and higher rows.


def charts_of(board: Board, *, is_slice: bool) -> dict[str, str]:
    """Returns the titles of the charts that a board has, by name."""
    found = {}
    if board.subset and board.rows:
        found["ranking"] = pgettext("a chart", "Ranking")
        if not (is_slice or board.where) and any(row.rank for row in board.rows):
            found["progress"] = _("Best over time")
        if board.slice_values:
            found["heat"] = _("Heat map")
    return found


def chart_file(access: Access, board: Board, sheet: Sheet, chart: str, extension: str) -> bytes:
    """`chart` is one of `charts_of(board)`, and `sheet` is that of the board."""
    title, count = sheet.title, min(len(board.rows), MAX_ROWS)
    if chart != "progress" and count < len(board.rows):
        title = _("{title} (first {count} of {total} rows)").format(title=title, count=count, total=len(board.rows))
    timeline = best_over_time(access, board) if chart == "progress" else None
    if timeline and timeline.counted_only:
        title = _("{title} (counted submissions only)").format(title=title)

    def draw(figure: "Figure") -> None:
        axes = figure.subplots()
        if timeline:
            _draw_progress(axes, timeline)
        elif chart != "progress":
            (_draw_heat if chart == "heat" else _draw_ranking)(axes, board, count)
            _name_rows(axes, sheet, count)

    is_turned = chart == "heat" and len(board.slice_values) > MAX_UPRIGHT
    height = 3.2 if chart == "progress" else 1.1 + ROW_HEIGHT * (1.6 if is_turned else 1) * count
    notes = [*map(str, sheet.origins), *([sheet.what_is_drawn] if chart == "ranking" and sheet.what_is_drawn else [])]
    # The key is all that is drawn, so a viewer can only ever get a figure that is their own.
    drawn = title, notes, sheet.rows[:count], board.rows[:count], board.slice_column, board.slice_values
    times = timeline and (timeline.records, timeline.end, timeline.zone)
    digest = hashlib.sha256(repr((drawn, times, board.columns[0].describe())).encode()).digest()
    key = "chart", board.phase.pk, chart, extension, reader_language(), digest
    return for_boards.get(key, lambda: figure_file(title, notes, height, draw, extension), len)


def _name_rows(axes: "Axes", sheet: Sheet, count: int) -> None:
    labels = []
    for row in sheet.rows[:count]:
        name = translated(row.name)
        name = short_name(name if row.rank or not row.system else titled(name, row.system))
        labels.append(f"{row.rank}. {name}" if row.rank else row.noted(name))
    axes.set_yticks(range(count), labels)
    axes.set_ylim(count - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)


def _draw_ranking(axes: "Axes", board: Board, count: int) -> None:
    metric, rows = board.columns[0], board.rows[:count]
    for place, row in enumerate(rows):
        value, colour = row.score(metric.key), ACCENT if row.rank else MUTED
        if row.interval:
            axes.plot([_shown(metric, end) for end in row.interval], [place, place], "|-", color=colour, linewidth=1.2)
        axes.plot(_shown(metric, value), place, "o", color=colour, markerfacecolor=colour if row.rank else "white")
        axes.text(1.02, place, metric.format(value), transform=axes.get_yaxis_transform(), va="center")
    heading = _heading(metric)
    has_intervals = any(row.interval for row in rows)
    axes.set_xlabel(_("{metric}, with 95% intervals").format(metric=heading) if has_intervals else heading)
    axes.grid(axis="x")


def _draw_progress(axes: "Axes", timeline: Timeline) -> None:
    from matplotlib.dates import date2num, num2date

    *days, end = date2num([*(point.moment for point in timeline.records), timeline.end])
    values = [_shown(timeline.metric, point.value) for point in timeline.records]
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
        ylabel=_("Best {metric}").format(metric=_heading(timeline.metric)),
    )
    axes.grid(axis="y")


def _draw_heat(axes: "Axes", board: Board, count: int) -> None:
    from matplotlib.colors import LinearSegmentedColormap

    metric, names = board.columns[0], list(map(translated, board.slice_values.values()))
    scores = [[row.slices.get(key, {}).get(metric.key) for key in board.slice_values] for row in board.rows[:count]]
    # The colours have one hue, and are pale enough for black figures on every cell.
    colours = LinearSegmentedColormap.from_list("heat", ["#f3f9fa", "#3aa6b3"])
    mesh = axes.pcolormesh(
        [edge - 0.5 for edge in range(len(names) + 1)],
        [edge - 0.5 for edge in range(count + 1)],
        [[_shown(metric, score) for score in row] for row in scores],
        cmap=colours if direction(metric) > 0 else colours.reversed(),
        edgecolors="white",
    )
    turn = 90 if len(names) > MAX_UPRIGHT else 0
    for place, row in enumerate(scores):
        for column, score in enumerate(row):
            axes.text(column, place, metric.format(score), ha="center", va="center", size=7, rotation=turn)
    is_crowded = sum(map(len, names)) > 50
    axes.set_xticks(range(len(names)), [one_line(name)[:24] for name in names], rotation=90 if is_crowded else 0)
    about = _("{metric} by {column}; a stronger colour is better")
    column_name = translated(board.phase.task.scorer.slice_name(board.slice_column))
    axes.set_xlabel(about.format(metric=_heading(metric), column=column_name))
    axes.spines[:].set_visible(False)
    axes.figure.colorbar(mesh, ax=axes, pad=0.02)


def _heading(metric: Metric) -> str:
    return translated(metric_heading(metric))


def _shown(metric: Metric, value: float | None) -> float:
    return float("nan") if value is None else value * (100 if metric.percent else 1)
