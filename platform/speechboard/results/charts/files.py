"""A board's charts as files."""

from typing import TYPE_CHECKING

from speechboard.results.boards.board import Board
from speechboard.results.charts.progress import Timeline, best_over_time
from speechboard.results.exports.sheets import Sheet
from speechboard.results.visibility import Access
from speechboard_scoring.metrics import Metric
from speechboard_scoring.printing.figures import ACCENT, MUTED, figure_file, short_name
from speechboard_scoring.printing.layout import metric_heading, one_line

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_ROWS = 40
ROW_HEIGHT = 0.24  # inches


def charts_of(board: Board, *, is_slice: bool) -> dict[str, str]:
    """The titles of the charts that a board has, by name."""
    found = {}
    if board.subset and board.rows:
        found["ranking"] = "Ranking"
        if not is_slice and any(row.rank for row in board.rows):
            found["progress"] = "Best over time"
        if board.slice_values:
            found["heat"] = "Heat map"
    return found


def chart_file(access: Access, board: Board, sheet: Sheet, chart: str, extension: str) -> bytes:
    """`chart` is one of `charts_of(board)`, and `sheet` is that of the board."""
    title, count = sheet.title, min(len(board.rows), MOST_ROWS)
    if chart != "progress" and count < len(board.rows):
        title += f" (first {count} of {len(board.rows)} rows)"
    timeline = best_over_time(access, board) if chart == "progress" else None
    if timeline and timeline.counted_only:
        title += " (counted submissions only)"

    def draw(figure: "Figure") -> None:
        axes = figure.subplots()
        if timeline:
            _draw_progress(axes, timeline)
        elif chart != "progress":
            (_draw_heat if chart == "heat" else _draw_ranking)(axes, board, count)
            _name_rows(axes, sheet, count)

    height = 3.2 if chart == "progress" else 1.1 + ROW_HEIGHT * count
    return figure_file(title, list(map(str, sheet.origins)), height, draw, extension)


def _name_rows(axes: "Axes", sheet: Sheet, count: int) -> None:
    labels = []
    for row in sheet.rows[:count]:
        name = short_name(row.name if row.rank or not row.system else f"{row.name}: {row.system}")
        labels.append(f"{row.rank}. {name}" if row.rank else name + row.label.removeprefix(row.name))
    axes.set_yticks(range(count), labels)
    axes.set_ylim(count - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)


def _draw_ranking(axes: "Axes", board: Board, count: int) -> None:
    metric, rows = board.columns[0], board.rows[:count]
    for place, row in enumerate(rows):
        value, colour = (row.metrics or {}).get(metric.key), ACCENT if row.rank else MUTED
        if row.interval:
            axes.plot([_shown(metric, end) for end in row.interval], [place, place], "|-", color=colour, linewidth=1.2)
        axes.plot(_shown(metric, value), place, "o", color=colour, markerfacecolor=colour if row.rank else "white")
        axes.text(1.02, place, metric.format(value), transform=axes.get_yaxis_transform(), va="center")
    heading = metric_heading(metric)
    axes.set_xlabel(f"{heading}, with 95% intervals" if any(row.interval for row in rows) else heading)
    axes.grid(axis="x")


def _draw_progress(axes: "Axes", timeline: Timeline) -> None:
    from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, date2num

    *days, end = date2num([*(point.moment for point in timeline.records), timeline.end])
    values = [_shown(timeline.metric, point.value) for point in timeline.records]
    axes.step([*days, end], [*values, values[-1]], where="post", color=ACCENT)
    axes.plot(days, values, "o", color=ACCENT, markersize=4)
    margin = max((end - days[0]) * 0.03, 1 / 1440)
    axes.set_xlim(days[0] - margin, end + margin)
    locator = AutoDateLocator(minticks=3, maxticks=9)
    axes.xaxis.set_major_locator(locator)
    axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))
    axes.set(xlabel="Submitted (UTC)", ylabel=f"Best {metric_heading(timeline.metric)}")
    axes.grid(axis="y")


def _draw_heat(axes: "Axes", board: Board, count: int) -> None:
    from matplotlib.colors import LinearSegmentedColormap

    metric, names = board.columns[0], board.slice_values
    scores = [[row.slices.get(name, {}).get(metric.key) for name in names] for row in board.rows[:count]]
    # One hue, and pale enough for black figures on every cell.
    colours = LinearSegmentedColormap.from_list("heat", ["#f3f9fa", "#3aa6b3"])
    mesh = axes.pcolormesh(
        [edge - 0.5 for edge in range(len(names) + 1)],
        [edge - 0.5 for edge in range(count + 1)],
        [[_shown(metric, score) for score in row] for row in scores],
        cmap=colours.reversed() if metric.better == "lower" else colours,
        edgecolors="white",
    )
    for place, row in enumerate(scores):
        for column, score in enumerate(row):
            axes.text(column, place, metric.format(score), ha="center", va="center", size=min(7, 90 / len(names)))
    is_crowded = sum(map(len, names)) > 50
    axes.set_xticks(range(len(names)), [one_line(name)[:24] for name in names], rotation=90 if is_crowded else 0)
    axes.set_xlabel(f"{metric_heading(metric)}; a stronger colour is better")
    axes.spines[:].set_visible(False)
    axes.figure.colorbar(mesh, ax=axes, pad=0.02)


def _shown(metric: Metric, value: float | None) -> float:
    return float("nan") if value is None else value * (100 if metric.percent else 1)
