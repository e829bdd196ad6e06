"""Splits a table that is too wide into panels, each with some of its columns. Lengths are in em."""

from collections.abc import Sequence
from dataclasses import dataclass

from speechboard_scoring.printing.layout import Printed
from speechboard_scoring.printing.wrapping import width, wrap

PAGE_WIDTH = 43.0  # A plain article is 345 pt wide, and the type is 8 pt.
GAP = 1.0  # This much lies between columns.

_BOLD = 1.16  # Bold text is so many times as wide.
# Cells and headings wrap at these widths. With the last pair, any five columns fit side by side.
_LIMITS = [(30.0, 16.0), (19.0, 9.0), (19.0, 4.0), (14.0, 4.0), (11.0, 4.0), (9.5, 3.0), (7.5, 3.0)]
_MAX_WORD = 9.0  # A word of a heading stays whole up to this width.


@dataclass(frozen=True)
class Wrapped:
    """A column with its heading and each of its cells as lines."""

    column: Printed
    heading: list[str]
    cells: list[list[str]]
    width: float


Panel = list[Wrapped]


def panels_of(columns: Sequence[Printed]) -> list[Panel]:
    """Prefers a single panel, then the first figure in the first panel, then the fewest lines."""
    repeated, figure = _naming_columns(columns), _first_figure(columns)
    choices = []
    for cell_limit, heading_limit in _LIMITS:
        wrapped = [_wrapped(column, cell_limit, heading_limit) for column in columns]
        if _width(wrapped) <= PAGE_WIDTH:
            return [wrapped]
        panels = _split(wrapped, repeated)
        if all(_width(panel) <= PAGE_WIDTH for panel in panels):
            choices.append(panels)
    return min(choices or [panels], key=lambda each: (len(each[0]) <= figure, sum(map(_line_count, each))))


def _naming_columns(columns: Sequence[Printed]) -> list[int]:
    """Returns the rank and the team, and the system too if those do not tell the rows apart."""
    texts = [index for index, column in enumerate(columns[: _first_figure(columns)]) if not column.is_number]
    naming = sorted({0, *texts[:1]})
    rows = list(zip(*(columns[index].texts for index in naming), strict=True))
    return naming if len(set(rows)) == len(rows) else sorted({0, *texts[:2]})


def _first_figure(columns: Sequence[Printed]) -> int:
    """Returns the place of the first column of numbers after the names. Further texts may stand at the far right."""
    after_names = (at for at in range(1, len(columns)) if columns[at].is_number and not columns[at - 1].is_number)
    return next(after_names, len(columns))


def _wrapped(column: Printed, cell_limit: float, heading_limit: float) -> Wrapped:
    cells, widest = [], 0.0
    for place, text in enumerate(column.texts):
        scale = _BOLD if place in column.bold else 1.0
        cells.append(wrap(text.replace("-", "−") if column.is_number else text, cell_limit / scale))
        widest = max(widest, scale * max(map(width, cells[-1])))
    # A track's title stands above its metric.
    parts = filter(None, column.heading.rpartition(": ")[::2])
    longest_word = min(_MAX_WORD, cell_limit)
    heading = [line for part in parts for line in wrap(part, max(widest, heading_limit), longest_word)] or [""]
    return Wrapped(column, heading, cells, max(widest, *map(width, heading)))


def _split(columns: list[Wrapped], repeated: list[int]) -> list[Panel]:
    start = max(repeated) + 1
    groups: list[list[Wrapped]] = []
    for each in columns[start:]:
        if groups and len(groups[-1]) == 1 and each.column.heading == "95% interval":
            groups[-1].append(each)  # An interval means nothing without its figure.
        else:
            groups.append([each])
    panels = [columns[:start]]
    for group in groups:
        if _width(panels[-1] + group) > PAGE_WIDTH:
            panels.append([columns[index] for index in repeated])
        panels[-1] += group
    return panels


def _width(panel: Panel) -> float:
    return sum(each.width for each in panel) + GAP * (len(panel) - 1)


def _line_count(panel: Panel) -> int:
    rows = zip(*([each.heading, *each.cells] for each in panel), strict=True)
    return 2 + sum(max(map(len, row)) for row in rows)  # The rules take about two lines.
