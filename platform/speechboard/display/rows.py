"""The rows of a board."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from speechboard_scoring.messages import Message
from speechboard_scoring.statistics.metrics import Metric
from speechboard_scoring.statistics.resampling import Interval
from speechboard_scoring.statistics.slicing import Values

COUNTED, CONTRASTIVE, BASELINE, LATE = "counted", "contrastive", "baseline", "late"
UNDESCRIBED = "undescribed"  # It would count, but for the missing system description.
UNQUALIFIED = "unqualified"  # It would count, but misses a threshold of the ranking rule.
OF_A_TEAM = (COUNTED, UNDESCRIBED, UNQUALIFIED)  # A team has one row with one of these roles.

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
    takes_part: bool = False  # A baseline can move the others' mean ranks, though it has no rank itself.
    rating_intervals: dict[str, Interval] = field(default_factory=dict)  # These are by scale.
    is_late: bool = False  # It came after the reveal. A permanent benchmark ranks it all the same.
    links: dict[str, str] = field(default_factory=dict)  # A benchmark may have the addresses of a `paper` and `code`.

    @property
    def is_rival(self) -> bool:
        return self.role == COUNTED or self.takes_part

    def score(self, key: str) -> float | None:
        """Returns None if the score is hidden or was not computed."""
        return (self.metrics or {}).get(key)


def columns_of(metrics: Sequence[Metric], results: Iterable[Values | None]) -> list[Metric]:
    """Returns the ranking metric, and each other one that was computed for some result."""
    computed = {key for values in results for key, value in (values or {}).items() if value is not None}
    return [metrics[0], *(metric for metric in metrics[1:] if metric.key in computed)]
