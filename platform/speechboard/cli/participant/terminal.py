"""Output for a person. Names and messages come from other people, so all text passes through `plain`."""

import unicodedata
from collections.abc import Iterable, Sequence
from datetime import datetime

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, ProgressColumn, Task, TextColumn, TimeRemainingColumn
from rich.table import Column, Table
from rich.text import Text

from speechboard.core.zones import time_text, zone_named
from speechboard_scoring.messages import translated
from speechboard_scoring.messages.sizes import format_size

_out = Console(markup=False, emoji=False, highlight=False)
_err = Console(markup=False, emoji=False, highlight=False, stderr=True)
_UNSAFE = ("Cc", "Cf", "Cs", "Zl", "Zp")
_UNLIMITED_WIDTH = 10_000


def plain(value: object) -> str:
    """Translates a value and escapes its control characters, so they cannot move the cursor or forge a line."""
    return "".join(ascii(each)[1:-1] if unicodedata.category(each) in _UNSAFE else each for each in translated(value))


def say(text: str, style: str = "", more: str = "") -> None:
    _out.print(Text.assemble((plain(text), style), plain(more)), soft_wrap=True)


def tell(text: str) -> None:
    """Prints to standard error, which leaves standard output to the result."""
    _err.print(plain(text), soft_wrap=True)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(*(Column(plain(each), overflow="fold") for each in headings), box=box.ROUNDED, border_style="dim")
    for row in rows:
        table.add_row(*(Text("–" if cell is None else plain(cell)) for cell in row))
    # In a pipe a row stays on one line, for grep.
    (_out if _out.is_terminal else Console(markup=False, emoji=False, width=_UNLIMITED_WIDTH)).print(table)


def progress_bar(*columns: ProgressColumn) -> Progress:
    label = TextColumn("{task.description}", markup=False)
    return Progress(label, BarColumn(), *columns, console=_err, transient=True, disable=not _err.is_terminal)


class _AmountColumn(ProgressColumn):
    """Rich's own columns write sizes by another rule than the site."""

    def render(self, task: Task) -> Text:
        speed = f"  {format_size(round(task.speed))}/s" if task.speed else ""
        return Text(f"{format_size(task.completed)} / {format_size(task.total or 0)}{speed}", "progress.download")


def transfer_bar() -> Progress:
    return progress_bar(_AmountColumn(), TimeRemainingColumn())


def number(value: float | None) -> str | None:
    return None if value is None else f"{value:.4f}"


def moment(text: str, zone: str, *, seconds: bool = False) -> str:
    return time_text(datetime.fromisoformat(text), zone_named(zone), seconds=seconds)
