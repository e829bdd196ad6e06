"""What a task makes of several systems at once: tables and figures, for a page or for a paper."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

MOST_SYSTEMS = 8  # more curves than this cannot be told apart


class Cell(NamedTuple):
    text: str  # rounded, for people
    value: float | str | None  # whole, for programs
    is_best: bool = False


@dataclass(frozen=True)
class Table:
    name: str  # a slug, for files
    title: str
    note: str
    headings: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    text_columns: int  # those at the left, which name a row
    shows_items: bool = True  # it tells more of the items than a board's slices do


@dataclass(frozen=True)
class Figure:
    name: str
    title: str
    note: str
    height: float  # in inches
    draw: Callable[["Canvas"], None]


@dataclass(frozen=True)
class Analysis:
    tables: Sequence[Table]
    figures: Sequence[Figure]

    def without_items(self) -> "Analysis":
        """For those who may not learn the reference. A team could read labels off a curve of its own scores."""
        return Analysis([table for table in self.tables if not table.shows_items], [])
