"""A board's charts as files. matplotlib is imported on first use, as most processes never draw."""

import io
import textwrap
import threading
from typing import TYPE_CHECKING, Any

from speechboard.results.boards.board import Board
from speechboard.results.charts.progress import Timeline, best_over_time
from speechboard.results.exports.layout import metric_heading, one_line
from speechboard.results.exports.sheets import Sheet
from speechboard.results.visibility import Access
from speechboard_scoring.metrics import Metric

if TYPE_CHECKING:
    from matplotlib.axes import Axes

CHART_FORMATS = ("svg", "pdf", "png")
MOST_ROWS = 40
WIDTH, ROW_HEIGHT = 7.0, 0.24  # inches; the width of a page of two columns

_ACCENT, _MUTED, _GRID = "#0b6470", "#56616b", "#e1ded6"
_CJK_FONTS = ("Noto Sans CJK SC", "Noto Sans CJK JP", "PingFang SC", "Microsoft YaHei", "WenQuanYi Zen Hei")
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # names are users' text
    "text.usetex": False,
    "font.size": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": _GRID,
    "svg.hashsalt": "speechboard",  # the same board gives the same file
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
}
_style_lock = threading.Lock()  # matplotlib's settings belong to the whole process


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
    from matplotlib import font_manager, rc_context
    from matplotlib.figure import Figure

    installed = set(font_manager.get_font_names())
    fonts = ["DejaVu Sans", *(name for name in _CJK_FONTS if name in installed)]
    origin = one_line(" ".join(map(str, sheet.origins)))
    title, count = one_line(sheet.title), min(len(board.rows), MOST_ROWS)
    if chart != "progress" and count < len(board.rows):
        title += f" (first {count} of {len(board.rows)} rows)"
    timeline = best_over_time(access, board) if chart == "progress" else None
    if timeline and timeline.counted_only:
        title += " (counted submissions only)"
    footer = textwrap.wrap(origin, 140, break_on_hyphens=False)
    height = (3.2 if chart == "progress" else 1.1 + ROW_HEIGHT * count) + 0.1 * len(footer)

    with _style_lock, rc_context(_STYLE | {"font.family": fonts}):
        figure = Figure(figsize=(WIDTH, height), layout="constrained")
        figure.suptitle(textwrap.fill(title, 90), x=0.01, ha="left", fontsize=9)
        figure.supxlabel("\n".join(footer), x=0.01, ha="left", fontsize=5.5, color=_MUTED)
        axes = figure.subplots()
        if timeline:
            _draw_progress(axes, timeline)
        elif chart != "progress":
            (_draw_heat if chart == "heat" else _draw_ranking)(axes, board, count)
            _name_rows(axes, sheet, count)
        about: dict[str, Any] = {"Title": title, "Subject" if extension == "pdf" else "Description": origin}
        undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(extension, {})
        file = io.BytesIO()
        figure.savefig(file, format=extension, dpi=200, metadata=about | undated)
    return file.getvalue()


def _name_rows(axes: "Axes", sheet: Sheet, count: int) -> None:
    labels = []
    for row in sheet.rows[:count]:
        name = one_line(row.name if row.rank or not row.system else f"{row.name}: {row.system}")
        name = name if len(name) <= 36 else f"{name[:35]}…"
        labels.append(f"{row.rank}. {name}" if row.rank else name + row.label.removeprefix(row.name))
    axes.set_yticks(range(count), labels)
    axes.set_ylim(count - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)


def _draw_ranking(axes: "Axes", board: Board, count: int) -> None:
    metric, rows = board.columns[0], board.rows[:count]
    for place, row in enumerate(rows):
        value, colour = (row.metrics or {}).get(metric.key), _ACCENT if row.rank else _MUTED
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
    axes.step([*days, end], [*values, values[-1]], where="post", color=_ACCENT)
    axes.plot(days, values, "o", color=_ACCENT, markersize=4)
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
