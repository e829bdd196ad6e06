"""What every export is written from."""

from dataclasses import dataclass, field

from django.utils.text import slugify

from speechboard.accounts.models import Viewer
from speechboard.challenges.models import Challenge
from speechboard.results.boards.board import UNDESCRIBED, Board
from speechboard.results.boards.counting import COUNTED
from speechboard.results.boards.overview import Cell, Column, Table
from speechboard.results.visibility import Access, access
from speechboard_scoring.metrics import EQUAL_DIGITS
from speechboard_scoring.resampling import Interval


@dataclass(frozen=True)
class Origin:
    """What a reader needs to get the same scores again."""

    phase: str
    subset: str | None
    signature: str
    reference_sha256: str | None  # None while it is withheld

    @property
    def heading(self) -> str:
        return f"{self.phase}, {_SUBSETS[self.subset]}"

    def __str__(self) -> str:
        return f"{self.heading}. Signature: {self.signature}. Reference SHA-256: {self.reference_sha256 or 'withheld'}"


_SUBSETS = {None: "scores hidden", "all": "all items", "public": "public subset", "private": "private subset"}


@dataclass(frozen=True)
class SheetRow:
    name: str
    cells: list[Cell]
    system: str = ""
    role: str = COUNTED
    rank: int | None = None
    rank_range: tuple[int, int] | None = None
    interval: Interval | None = None  # of the first cell
    sources: dict[str, str] = field(default_factory=dict)  # citation to URL

    @property
    def label(self) -> str:
        """The name, with the reason why the row has no rank."""
        reason = "no system description" if self.role == UNDESCRIBED else self.role
        return self.name if self.role == COUNTED else f"{self.name} ({reason})"


@dataclass(frozen=True)
class Sheet:
    stem: str  # of the file's name
    title: str
    columns: list[Column]
    rows: list[SheetRow]
    origins: list[Origin]
    is_board: bool  # its rows have ranks; in an overview table, the cells do
    slice: str | None = None

    @property
    def is_published(self) -> bool:
        return not self.is_board and not self.origins

    def best(self, index: int) -> set[int]:
        """The rows that win a column. Rows without a rank compete only where none has one."""
        better = self.columns[index].metric.better
        cells = {place: row.cells[index] for place, row in enumerate(self.rows)}
        known = {place: round(cell.value, EQUAL_DIGITS) for place, cell in cells.items() if cell.value is not None}
        rivals = {place: value for place, value in known.items() if cells[place].rank} or known
        top = (min if better == "lower" else max)(rivals.values(), default=None)
        return {place for place, value in rivals.items() if better and value == top}


def board_sheet(allowed: Access, board: Board, slice_value: str | None = None) -> Sheet:
    """`slice_value` names the slice that the board was already cut to."""
    phase = board.phase
    rows = []
    for row in board.rows + board.late:
        values = [(row.metrics or {}).get(metric.key) for metric in board.columns]
        cells = [Cell(m.format(value), row.rank, value) for m, value in zip(board.columns, values, strict=True)]
        rows.append(SheetRow(row.team, cells, row.system, row.role, row.rank, row.rank_range, row.interval))
    parts = (phase.challenge, phase.task.track, phase.task, phase)
    return Sheet(
        stem="-".join(filter(None, [*(part.slug for part in parts), slugify(slice_value or "")])),
        title=", ".join(filter(None, [*(part.title for part in parts), slice_value])),
        columns=[Column("", metric) for metric in board.columns],
        rows=rows,
        origins=origins_of(allowed),
        is_board=True,
        slice=slice_value,
    )


def overview_sheet(viewer: Viewer, challenge: Challenge, table: Table) -> Sheet:
    return Sheet(
        stem=f"{challenge.slug}-{table.slug}",
        title=", ".join(filter(None, [challenge.title, table.title, table.subtitle])),
        columns=table.columns,
        rows=[SheetRow(line.name, line.cells, sources=line.sources) for line in table.lines],
        origins=[each for setup in table.setups for each in origins_of(access(viewer, setup.phase, as_public=True))],
        is_board=False,
    )


def origins_of(allowed: Access) -> list[Origin]:
    setup = allowed.phase.active_setup
    return (
        [Origin(allowed.phase.path, allowed.subset(setup), setup.signature, allowed.reference_sha256)] if setup else []
    )
