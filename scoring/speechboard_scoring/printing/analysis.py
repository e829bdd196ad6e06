"""What a task makes of several systems at once: tables and figures, for a page or for a paper."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Canvas

MAX_SYSTEMS = 8  # More curves than this cannot be told apart.


class Cell(NamedTuple):
    text: str  # The text is rounded, for people.
    value: float | str | None  # The value has full precision, for programs.
    is_best: bool = False


@dataclass(frozen=True)
class Table:
    name: str  # The name is a slug, for files.
    title: str
    note: str
    headings: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    text_columns: int  # So many columns at the left name a row.
    shows_items: bool = True  # Such a table tells more of the items than a board's slices do.


@dataclass(frozen=True)
class Figure:
    name: str
    title: str
    note: str
    height: float  # The height is in inches.
    draw: Callable[["Canvas"], None]


@dataclass(frozen=True)
class Analysis:
    tables: Sequence[Table]
    figures: Sequence[Figure]

    def without_items(self) -> "Analysis":
        """Those who may not learn the reference get this. A team could read labels off a curve of its own scores."""
        return Analysis([table for table in self.tables if not table.shows_items], [])
