"""What every export is written from."""

from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import reduce

from django.utils import translation
from django.utils.text import slugify
from django.utils.translation import gettext as _

from speechboard.accounts.models import Viewer
from speechboard.challenges.models import Challenge
from speechboard.results.boards.board import SUBSETS, UNDESCRIBED, standing_of
from speechboard.results.boards.counting import COUNTED
from speechboard.results.boards.overview import NO_DESCRIPTION, Column, Overview, RankedScore
from speechboard.results.boards.view import View
from speechboard.results.labels import label
from speechboard.results.visibility import Access, access
from speechboard_scoring.messages import Message
from speechboard_scoring.statistics.ranking import ranks
from speechboard_scoring.statistics.resampling import Interval


def untranslated() -> AbstractContextManager[None]:
    """Tables are downloaded in English and with the organizers' base titles, so that one link gives one file."""
    return translation.override(None)


@dataclass(frozen=True)
class Origin:
    """A reader needs these to get the same scores again."""

    phase: str
    subset: str | None
    signature: str
    reference_sha256: str | None  # It is None while the hash is withheld.
    standing: str

    @property
    def heading(self) -> str:
        return Message(
            "{phase}, {subset}, {standing}", phase=self.phase, subset=_SUBSETS[self.subset], standing=self.standing
        )

    def __str__(self) -> str:
        return Message(
            "{heading}. Signature: {signature}. Reference SHA-256: {checksum}",
            heading=self.heading,
            signature=self.signature,
            checksum=self.reference_sha256 or Message("withheld"),
        )


_SUBSETS = {None: Message("scores hidden"), "all": Message("all items"), **SUBSETS}


@dataclass(frozen=True)
class SheetRow:
    name: str
    cells: list[RankedScore]
    system: str = ""
    role: str = COUNTED
    rank: int | None = None
    rank_range: tuple[int, int] | None = None
    interval: Interval | None = None  # It belongs to the first cell.
    sources: dict[str, str] = field(default_factory=dict)  # Each citation has its URL.
    declarations: dict[str, str] = field(default_factory=dict)

    @property
    def label(self) -> str:
        return self.noted(self.name)

    def noted(self, name: str) -> str:
        """Adds the reason why the row has no rank."""
        if self.role == COUNTED:
            return name
        reason = NO_DESCRIPTION if self.role == UNDESCRIBED else label(self.role, "role")
        return _("{name} ({reason})").format(name=name, reason=reason)


@dataclass(frozen=True)
class Sheet:
    stem: str  # The file's name begins with this.
    title: str
    columns: list[Column]
    rows: list[SheetRow]
    origins: list[Origin]
    is_board: bool  # A board's rows have ranks. In an overview table, the cells do.
    slice: str | None = None
    questions: dict[str, str] = field(default_factory=dict)  # These are the declarations' titles, by slug.
    where: dict[str, str] = field(default_factory=dict)
    standing: str = ""  # Only a board has one. In an overview table, each column has its own.
    sorted_by: str = ""  # It names a metric, if the rows are not in the order of their ranks.
    what_is_drawn: str = ""  # It is set if a row has an interval.

    @property
    def is_published(self) -> bool:
        return not self.is_board and not self.origins

    def best(self, index: int) -> set[int]:
        """Returns the rows that win a column. Rows without a rank compete only where none has one."""
        metric, cells = self.columns[index].metric, [row.cells[index] for row in self.rows]
        eligible = [place for place, cell in enumerate(cells) if cell.value is not None and not cell.note]
        rivals = [place for place in eligible if cells[place].rank] or eligible
        places = ranks(metric, (cells[place].value for place in rivals))
        return {place for place, rank in zip(rivals, places, strict=True) if metric.better and rank == 1}


def board_sheet(allowed: Access, view: View, *, all_metrics: bool = False) -> Sheet:
    """With `all_metrics`, the sheet also has the metrics that a heat map would push aside."""
    board, heat = view.board, view.heat
    metrics = board.columns if all_metrics else view.columns
    columns = [Column("", metric) for metric in metrics]
    columns += [Column(name, metrics[0], slice=key) for key, name in (heat.values if heat else {}).items()]
    rows = []
    for row in board.rows + board.late:
        values = [row.score(metric.key) for metric in metrics] + (heat.scores(row) if heat else [])
        cells = [RankedScore(c.metric.format(value), row.rank, value) for c, value in zip(columns, values, strict=True)]
        facts = row.system, row.role, row.rank, row.rank_range, row.interval
        rows.append(SheetRow(row.team, cells, *facts, declarations=row.declarations))
    phase = board.phase
    drawn = phase.active_setup.what_is_drawn if phase.active_setup else {}
    slugs = [part.slug for part in (phase.challenge, phase.task.track, phase.task, phase)]
    return Sheet(
        stem="-".join(filter(None, [*slugs, *map(slugify, [view.slice_key or "", *board.where.values()])])),
        title=board_title(view),
        columns=columns,
        rows=rows,
        origins=origins_of(allowed),
        is_board=True,
        slice=view.slice_key,
        questions={question.slug: question.title for question in board.questions},
        where=board.where,
        standing=standing_of(phase),
        sorted_by=view.sort.label if view.sort else "",
        what_is_drawn=drawn.get(board.subset or "", "") if any(row.interval for row in rows) else "",
    )


def board_title(view: View) -> str:
    phase = view.board.phase
    titles = [part.local.title for part in (phase.challenge, phase.task.track, phase.task, phase)]
    parts: list[str] = list(filter(None, [*titles, view.slice_key, view.board.condition]))
    return reduce(lambda title, subtitle: _("{title}, {subtitle}").format(title=title, subtitle=subtitle), parts)


def overview_sheet(viewer: Viewer, challenge: Challenge, table: Overview) -> Sheet:
    return Sheet(
        stem=f"{challenge.slug}-{table.slug}",
        title=", ".join(filter(None, [challenge.title, table.title, table.subtitle])),
        columns=table.columns,
        rows=[SheetRow(line.name, line.cells, sources=line.sources) for line in table.lines],
        origins=[each for setup in table.setups for each in origins_of(access(viewer, setup.phase, as_public=True))],
        is_board=False,
    )


def origins_of(allowed: Access) -> list[Origin]:
    phase, setup = allowed.phase, allowed.phase.active_setup
    if setup is None:
        return []
    return [Origin(phase.path, allowed.subset(setup), setup.signature, allowed.reference_sha256, standing_of(phase))]
