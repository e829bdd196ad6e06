"""What the tables of `score` and `compare` have in common."""

import io
import sys
from collections.abc import Sequence
from typing import TypeVar

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from speechboard_scoring.messages import translated
from speechboard_scoring.statistics.metrics import Metric
from speechboard_scoring.task import AnyTask

T = TypeVar("T")


def new_console(task: AnyTask) -> Console:
    """Prints the task's name first."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Not every terminal can show Chinese.
    # Ids and messages hold users' text, which must never act as markup.
    console = Console(markup=False, emoji=False, highlight=False)
    console.print(Text.assemble((translated(task.title), "bold"), (f"  {task.name}", "dim")), end="\n\n")
    return console


def new_table(first_heading: str | None = None) -> Table:
    table = Table(box=box.ROUNDED, border_style="dim")
    if first_heading is not None:
        table.add_column(first_heading, overflow="fold")
    return table


def heading_of(metric: Metric, *, with_arrow: bool = False) -> str:
    parts = translated(metric.label), "%" if metric.percent else "", metric.arrow if with_arrow else ""
    return " ".join(filter(None, parts))


def column_width(cells: Sequence[str]) -> int:
    return max(map(cell_len, cells)) + 3


def panels_of(columns: Sequence[T], widths: Sequence[int], width: int, first_width: int) -> list[list[T]]:
    """Shares columns out among tables, as a figure must never be cut short. The first table may get none."""
    panels: list[list[T]] = [[]]
    left = first_width
    for column, needed in zip(columns, widths, strict=True):
        if needed > left:
            panels.append([])
            left = width
        panels[-1].append(column)
        left -= needed
    return panels
