"""What every export is written from."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field

from django.utils import translation
from django.utils.translation import gettext as _

from speechboard.display.heat import HeatMap
from speechboard.display.labels import label
from speechboard.display.ranking import Ranking
from speechboard.display.rows import COUNTED, LATE, SUBSETS, UNDESCRIBED, ScoredRow
from speechboard_scoring.messages import Message, joined
from speechboard_scoring.statistics.metrics import Metric
from speechboard_scoring.statistics.ranking import ranks
from speechboard_scoring.statistics.resampling import Interval


@dataclass(frozen=True)
class Column:
    title: str
    metric: Metric
    url: str = ""
    standing: str = ""  # It says whether the scores are final or provisional.
    is_final: bool = False
    slice: str | None = None  # A column of a heat map shows the slice with this key.


@dataclass(frozen=True)
class RankedScore:
    text: str = "–"
    rank: int | None = None
    value: float | None = None
    note: str = ""  # It says why the score has no rank.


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
        return joined([self.phase, _SUBSETS[self.subset], self.standing])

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
    rating_intervals: dict[str, Interval] = field(default_factory=dict)
    links: dict[str, str] = field(default_factory=dict)

    @property
    def label(self) -> str:
        return self.noted(self.name)

    def noted(self, name: str) -> str:
        """Adds the reason why the row has no rank in the contest."""
        if self.role == COUNTED:
            return name
        return _("{name} ({reason})").format(name=name, reason=why_unranked(self.role))


def why_unranked(role: str) -> str:
    return _("no system description") if role == UNDESCRIBED else label(role, "role")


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
    has_teams: bool = True  # Without a site there are only systems.
    ranking: Ranking | None = None  # Only a board has one.
    note: str = ""  # An overall ranking says here what a missing board costs.

    @property
    def rule(self) -> str:
        return self.ranking.explanation if self.ranking else self.note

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


def board_cells(
    rows: Sequence[ScoredRow], metrics: Sequence[Metric], heat: HeatMap | None
) -> tuple[list[Column], list[SheetRow]]:
    columns = [Column("", metric) for metric in metrics]
    columns += [Column(name, metrics[0], slice=key) for key, name in (heat.values if heat else {}).items()]
    lines = []
    for row in rows:
        values = [row.score(metric.key) for metric in metrics] + (heat.scores(row) if heat else [])
        cells = [RankedScore(c.metric.format(value), row.rank, value) for c, value in zip(columns, values, strict=True)]
        facts = row.system, LATE if row.is_late else row.role, row.rank, row.rank_range, row.interval
        lines.append(
            SheetRow(
                row.team,
                cells,
                *facts,
                declarations=row.declarations,
                rating_intervals=row.rating_intervals,
                links=row.links,
            )
        )
    return columns, lines
