"""The ranking metric of each row of a board on each value of its slice, with a level of colour."""

from collections.abc import Iterable
from dataclasses import dataclass

from speechboard.display.rows import ScoredRow
from speechboard_scoring.reporting import HEAT_LEVELS
from speechboard_scoring.statistics.metrics import Metric
from speechboard_scoring.statistics.ranking import direction

MAX_COLUMNS = 7  # So many columns of figures fit beside the names.


@dataclass(frozen=True)
class HeatCell:
    text: str
    level: int


@dataclass(frozen=True)
class HeatMap:
    columns: list[Metric]  # These stand beside the map, which shows the first of them.
    values: dict[str, str]  # The keys are those of `Row.slices`.
    worst: float
    best: float

    def scores(self, row: ScoredRow) -> list[float | None]:
        return [row.slices.get(key, {}).get(self.columns[0].key) for key in self.values]

    def cells(self, row: ScoredRow) -> list[HeatCell]:
        return [HeatCell(self.columns[0].format(score), self._level(score)) for score in self.scores(row)]

    def _level(self, score: float | None) -> int:
        if score is None or self.best == self.worst:
            return 0
        return round(HEAT_LEVELS * (score - self.worst) / (self.best - self.worst))


def heat_map(columns: list[Metric], values: dict[str, str], rows: Iterable[ScoredRow], kept: int = 1) -> HeatMap | None:
    """The first `kept` columns stay, however many values there are."""
    if not values:
        return None
    metric = columns[0]
    scores = (row.slices.get(key, {}).get(metric.key) for row in rows for key in values)
    known = [score for score in scores if score is not None] or [0.0]
    worst, best = (end(known, key=lambda score: direction(metric) * score) for end in (min, max))
    return HeatMap(columns if len(columns) + len(values) <= MAX_COLUMNS else columns[:kept], values, worst, best)
