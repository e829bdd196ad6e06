"""The rows of a board, and their ranks."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from speechboard_scoring.messages import Message
from speechboard_scoring.statistics.metrics import Metric
from speechboard_scoring.statistics.ranking import merit, ranks
from speechboard_scoring.statistics.resampling import Draws, Interval, rank_ranges
from speechboard_scoring.statistics.slicing import Values

COUNTED, CONTRASTIVE, BASELINE, LATE = "counted", "contrastive", "baseline", "late"
UNDESCRIBED = "undescribed"  # It would count, but for the missing system description.

SUBSETS: Mapping[str | None, str] = {"public": Message("public subset"), "private": Message("private subset")}


@dataclass(kw_only=True)
class ScoredRow:
    team: str
    system: str
    role: str
    submission_id: int  # Of equal scores, the one with the lower number comes first.
    metrics: Values | None
    slices: dict[str, Values]
    interval: Interval | None  # It is that of the ranking metric.
    rank: int | None = None
    rank_range: tuple[int, int] | None = None
    declarations: dict[str, str] = field(default_factory=dict)  # These are the public ones, by slug.

    def score(self, key: str) -> float | None:
        """Returns None if the score is hidden or was not computed."""
        return (self.metrics or {}).get(key)


RowT = TypeVar("RowT", bound=ScoredRow)


def columns_of(metrics: Sequence[Metric], results: Iterable[Values | None]) -> list[Metric]:
    """Returns the ranking metric, and each other one that was computed for some result."""
    computed = {key for values in results for key, value in (values or {}).items() if value is not None}
    return [metrics[0], *(metric for metric in metrics[1:] if metric.key in computed)]


def ranked(rows: Sequence[RowT], metric: Metric) -> list[RowT]:
    """Gives the rows that count their ranks, and returns all with the best first."""
    counted = [row for row in rows if row.role == COUNTED]
    for row, rank in zip(counted, ranks(metric, (row.score(metric.key) for row in counted)), strict=True):
        row.rank = rank
    return sorted(rows, key=lambda row: (-merit(metric, row.score(metric.key)), row.submission_id))


def add_rank_ranges(rows: Sequence[RowT], metric: Metric, draws_of: Callable[[RowT], Draws | None]) -> None:
    """No row gets one unless all that count have draws."""
    counted = [row for row in rows if row.role == COUNTED]
    drawn = [each for row in counted if (each := draws_of(row))]
    if drawn and len(drawn) == len(counted):
        for row, span in zip(counted, rank_ranges(drawn, metric), strict=True):
            row.rank_range = span
