"""A board's ranking and its heat map, as files."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

from django.utils.translation import gettext as _

from speechboard.display.labels import titled
from speechboard.display.rows import ScoredRow
from speechboard.display.sheets import Sheet
from speechboard_scoring.messages import translated
from speechboard_scoring.printing.figures import ACCENT, MUTED, figure_file, short_name
from speechboard_scoring.printing.layout import metric_heading, one_line
from speechboard_scoring.statistics.metrics import Metric
from speechboard_scoring.statistics.ranking import direction

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MAX_ROWS = 40
ROW_HEIGHT = 0.24  # inches
MAX_UPRIGHT = 12  # A heat map with more columns has its figures turned, and higher rows.

Draw = Callable[["Axes", Metric, Sequence[ScoredRow]], None]


def ranking_chart(sheet: Sheet, rows: Sequence[ScoredRow], extension: str) -> bytes:
    """`rows` are the first rows of the sheet."""
    return _chart(sheet, rows, _draw_ranking, ROW_HEIGHT, [sheet.rule, sheet.what_is_drawn], extension)


def heat_chart(
    sheet: Sheet, rows: Sequence[ScoredRow], column: str, values: Mapping[str, str], extension: str
) -> bytes:
    row_height = ROW_HEIGHT * (1.6 if len(values) > MAX_UPRIGHT else 1)
    return _chart(sheet, rows, partial(_draw_heat, column, values), row_height, [], extension)


def _chart(
    sheet: Sheet, rows: Sequence[ScoredRow], draw: Draw, row_height: float, notes: Sequence[str], extension: str
) -> bytes:
    title, count = sheet.title, min(len(rows), MAX_ROWS)
    if count < len(rows):
        title = _("{title} (first {count} of {total} rows)").format(title=title, count=count, total=len(rows))

    def fill(figure: "Figure") -> None:
        draw(axes := figure.subplots(), sheet.columns[0].metric, rows[:count])
        _name_rows(axes, sheet, count)

    below = [*map(str, sheet.origins), *filter(None, notes)]
    return figure_file(title, below, 1.1 + row_height * count, fill, extension)


def _name_rows(axes: "Axes", sheet: Sheet, count: int) -> None:
    labels = []
    for row in sheet.rows[:count]:
        name = translated(row.name)
        name = short_name(name if row.rank or not row.system else titled(name, row.system))
        labels.append(f"{row.rank}. {row.noted(name)}" if row.rank else row.noted(name))
    axes.set_yticks(range(count), labels)
    axes.set_ylim(count - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)


def _draw_ranking(axes: "Axes", metric: Metric, rows: Sequence[ScoredRow]) -> None:
    for place, row in enumerate(rows):
        value, colour = row.score(metric.key), ACCENT if row.rank else MUTED
        if row.interval:
            axes.plot(
                [axis_value(metric, end) for end in row.interval], [place, place], "|-", color=colour, linewidth=1.2
            )
        axes.plot(axis_value(metric, value), place, "o", color=colour, markerfacecolor=colour if row.rank else "white")
        axes.text(1.02, place, metric.format(value), transform=axes.get_yaxis_transform(), va="center")
    heading = axis_heading(metric)
    has_intervals = any(row.interval for row in rows)
    axes.set_xlabel(_("{metric}, with 95% intervals").format(metric=heading) if has_intervals else heading)
    axes.grid(axis="x")


def _draw_heat(column: str, values: Mapping[str, str], axes: "Axes", metric: Metric, rows: Sequence[ScoredRow]) -> None:
    from matplotlib.colors import LinearSegmentedColormap

    names = list(map(translated, values.values()))
    scores = [[row.slices.get(key, {}).get(metric.key) for key in values] for row in rows]
    # The colours have one hue, and are pale enough for black figures on every cell.
    colours = LinearSegmentedColormap.from_list("heat", ["#f3f9fa", "#3aa6b3"])
    mesh = axes.pcolormesh(
        [edge - 0.5 for edge in range(len(names) + 1)],
        [edge - 0.5 for edge in range(len(rows) + 1)],
        [[axis_value(metric, score) for score in row] for row in scores],
        cmap=colours if direction(metric) > 0 else colours.reversed(),
        edgecolors="white",
    )
    turn = 90 if len(names) > MAX_UPRIGHT else 0
    for place, row in enumerate(scores):
        for across, score in enumerate(row):
            axes.text(across, place, metric.format(score), ha="center", va="center", size=7, rotation=turn)
    is_crowded = sum(map(len, names)) > 50
    axes.set_xticks(range(len(names)), [one_line(name)[:24] for name in names], rotation=90 if is_crowded else 0)
    about = _("{metric} by {column}; a stronger colour is better")
    axes.set_xlabel(about.format(metric=axis_heading(metric), column=column))
    axes.spines[:].set_visible(False)
    axes.figure.colorbar(mesh, ax=axes, pad=0.02)


def axis_heading(metric: Metric) -> str:
    return translated(metric_heading(metric))


def axis_value(metric: Metric, value: float | None) -> float:
    return float("nan") if value is None else value * (100 if metric.percent else 1)
