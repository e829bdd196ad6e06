"""A board's ranking and its heat map, as files. Lengths are in inches."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from math import ceil
from typing import TYPE_CHECKING, Any, NamedTuple

from django.utils.translation import gettext as _

from speechboard.display.labels import titled
from speechboard.display.rows import ScoredRow
from speechboard.display.sheets import Sheet
from speechboard_scoring.messages import translated
from speechboard_scoring.printing.figures import ACCENT, LINE_HEIGHT, MUTED, WIDTH, available_height, figure_file
from speechboard_scoring.printing.labels import Label, fitted, inches, line_count
from speechboard_scoring.printing.layout import metric_heading
from speechboard_scoring.statistics.metrics import Metric
from speechboard_scoring.statistics.ranking import direction

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MAX_ROWS = 40
MIN_ROW_HEIGHT, ROW_HEIGHT = 0.145, 0.24
MIN_NAMES_WIDTH, NAMES_WIDTH = 1.9, 3.2
MAX_NAME_LINES = 3
MARGINS = 0.2  # They take so much of the width.
AXIS_HEIGHT = 0.3  # The axis takes this much, and the lines of its ticks.
TURNED_HEADING = 1.3  # The heading of a heat map's column is at most so long when it is turned.
MAX_TURNED_HEIGHT = 5.0  # Turned figures need high rows. Past this, all rows in colour tell more than a few in figures.
COLOUR_BAR_WIDTH = 0.55
CELL_SIZE, CELL_PADDING = 7, 0.05  # The size of a cell's type is in pt.


class _Layout(NamedTuple):
    names_width: float = NAMES_WIDTH
    min_row_height: float = MIN_ROW_HEIGHT
    ticks_height: float = LINE_HEIGHT


class _Columns(NamedTuple):
    """This is how a heat map sets its columns."""

    headings: list[str]
    heading_turn: int
    cell_turn: int | None  # It is None if the cells have no space for figures.


def ranking_chart(sheet: Sheet, rows: Sequence[ScoredRow], extension: str) -> bytes:
    """`rows` are the first rows of the sheet."""
    return _chart(sheet, rows, _draw_ranking, _Layout(), [sheet.rule, sheet.what_is_drawn], extension)


def heat_chart(
    sheet: Sheet, rows: Sequence[ScoredRow], column: str, values: Mapping[str, str], extension: str
) -> bytes:
    metric = sheet.columns[0].metric
    texts = [metric.format(row.slices.get(key, {}).get(metric.key)) for row in rows[:MAX_ROWS] for key in values]
    figure_width = max(inches(text, CELL_SIZE) for text in texts) + CELL_PADDING
    widest_name = max(map(inches, fitted(_labels(sheet, MAX_ROWS), NAMES_WIDTH)))
    # The names give way to the figures, as far as they can.
    names_width = max(MIN_NAMES_WIDTH, min(widest_name + 0.01, WIDTH - MARGINS - figure_width * len(values)))
    map_width = WIDTH - MARGINS - names_width
    cell_turn = _cell_turn(map_width / len(values), figure_width, min(len(rows), MAX_ROWS))
    map_width -= COLOUR_BAR_WIDTH if cell_turn is None else 0
    columns = _Columns(*_headings(list(values.values()), map_width / len(values)), cell_turn)
    layout = _Layout(
        names_width,
        figure_width if cell_turn else MIN_ROW_HEIGHT,
        max(map(inches, columns.headings)) if columns.heading_turn else LINE_HEIGHT * line_count(columns.headings),
    )
    return _chart(sheet, rows, partial(_draw_heat, column, list(values), columns), layout, [], extension)


def _cell_turn(width: float, figure_width: float, row_count: int) -> int | None:
    if round(width - figure_width, 3) >= 0:
        return 0
    return 90 if width >= LINE_HEIGHT and figure_width * row_count <= MAX_TURNED_HEIGHT else None


def _headings(names: Sequence[str], width: float) -> tuple[list[str], int]:
    """Returns the headings of columns of this width, and their angle."""
    labels = [Label(translated(name)) for name in names]
    words = (word for label in labels for word in label.name.split())
    # An upright heading may wrap between words, and between Chinese characters.
    if width >= 1 or all(inches(word if word.isascii() else word[:3]) <= width - CELL_PADDING for word in words):
        headings = fitted(labels, width - CELL_PADDING, MAX_NAME_LINES)
        if width >= 1 or not any("…" in heading for heading in headings):
            return headings, 0
    headings = fitted(labels, TURNED_HEADING, max(1, int(width / LINE_HEIGHT - 0.3)))
    step = ceil(LINE_HEIGHT / width)
    return ["" if place % step else heading for place, heading in enumerate(headings)], 90


def _chart(
    sheet: Sheet,
    rows: Sequence[ScoredRow],
    draw: Callable[["Axes", Metric, Sequence[ScoredRow]], None],
    layout: _Layout,
    notes: Sequence[str],
    extension: str,
) -> bytes:
    """Draws as many rows as a page holds. Names wrap while there is space for that, and are cut after."""

    def title(count: int) -> str:
        return _("{title} (first {count} of {total} rows)").format(title=sheet.title, count=count, total=len(rows))

    below, axis_height = [*filter(None, notes), *map(str, sheet.origins)], AXIS_HEIGHT + layout.ticks_height
    space = available_height(title(MAX_ROWS), below) - axis_height
    count = max(1, min(len(rows), MAX_ROWS, int(space / layout.min_row_height)))
    lines = max(1, min(MAX_NAME_LINES, int(space / count / LINE_HEIGHT - 0.3)))
    names = fitted(_labels(sheet, count), layout.names_width, lines)
    row_height = max(ROW_HEIGHT, layout.min_row_height, LINE_HEIGHT * (line_count(names) + 0.6))

    def fill(figure: "Figure") -> None:
        draw(axes := figure.subplots(), sheet.columns[0].metric, rows[:count])
        axes.set_yticks(range(count), names)
        axes.set_ylim(count - 0.5, -0.5)
        axes.tick_params(axis="y", length=0)

    heading = title(count) if count < len(rows) else sheet.title
    return figure_file(heading, below, axis_height + row_height * count, fill, extension)


def _labels(sheet: Sheet, count: int) -> list[Label]:
    """The system is named where the team alone does not say which entry it is."""
    rows, labels = sheet.rows[:count], []
    ranked = Counter(row.name for row in rows if row.rank)
    for row in rows:
        name = translated(row.name)
        if row.system not in ("", name) and not (row.rank and ranked[row.name] == 1):
            name = titled(name, row.system)
        before, _name, after = row.noted("\0").partition("\0")
        labels.append(Label(name, f"{row.rank}. {before}" if row.rank else before, after))
    return labels


def _draw_ranking(axes: "Axes", metric: Metric, rows: Sequence[ScoredRow]) -> None:
    for is_ranked, colour, fill in ((True, ACCENT, ACCENT), (False, MUTED, "white")):
        part = {place: row for place, row in enumerate(rows) if bool(row.rank) == is_ranked}
        # One line holds all the intervals, with a gap after each.
        ends = [axis_value(metric, end) for row in part.values() for end in (*(row.interval or (None, None)), None)]
        axes.plot(ends, [place for place in part for _end in range(3)], "|-", color=colour, linewidth=1.2)
        values = [axis_value(metric, row.score(metric.key)) for row in part.values()]
        axes.plot(values, list(part), "o", color=colour, markerfacecolor=fill)
    for place, row in enumerate(rows):
        axes.text(1.02, place, metric.format(row.score(metric.key)), transform=axes.get_yaxis_transform(), va="center")
    heading = axis_heading(metric)
    has_intervals = any(row.interval for row in rows)
    axes.set_xlabel(_("{metric}, with 95% intervals").format(metric=heading) if has_intervals else heading)
    axes.grid(axis="x")


def _draw_heat(
    column: str, keys: Sequence[str], columns: _Columns, axes: "Axes", metric: Metric, rows: Sequence[ScoredRow]
) -> None:
    from matplotlib.colors import LinearSegmentedColormap

    scores = [[row.slices.get(key, {}).get(metric.key) for key in keys] for row in rows]
    # The colours have one hue, and are pale enough for black figures on every cell.
    colours = LinearSegmentedColormap.from_list("heat", ["#f3f9fa", "#3aa6b3"])
    mesh = axes.pcolormesh(
        [edge - 0.5 for edge in range(len(keys) + 1)],
        [edge - 0.5 for edge in range(len(rows) + 1)],
        [[axis_value(metric, score) for score in row] for row in scores],
        cmap=colours if direction(metric) > 0 else colours.reversed(),
        edgecolors="white",
        linewidth=0.5,
    )
    if columns.cell_turn is None:
        axes.figure.colorbar(mesh, ax=axes, pad=0.01, fraction=0.02, aspect=40)
    else:
        style: dict[str, Any] = {
            "ha": "center",
            "va": "center_baseline",
            "size": CELL_SIZE,
            "rotation": columns.cell_turn,
        }
        for place, row in enumerate(scores):
            for across, score in enumerate(row):
                axes.text(across, place, metric.format(score), rotation_mode="anchor", in_layout=False, **style)
    axes.set_xticks(range(len(keys)), columns.headings, rotation=columns.heading_turn)
    about = _("{metric} by {column}; a stronger colour is better")
    axes.set_xlabel(about.format(metric=axis_heading(metric), column=column), loc="right")
    axes.spines[:].set_visible(False)


def axis_heading(metric: Metric) -> str:
    return translated(metric_heading(metric))


def axis_value(metric: Metric, value: float | None) -> float:
    return float("nan") if value is None else value * (100 if metric.percent else 1)
