"""The ranking metric of each row of a board on each value of its slice, with a level of colour."""

from dataclasses import dataclass

from speechboard.results.boards.board import Board, Row
from speechboard_scoring.statistics.metrics import Metric
from speechboard_scoring.statistics.ranking import direction

TOP_LEVEL = 6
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

    def scores(self, row: Row) -> list[float | None]:
        return [row.slices.get(key, {}).get(self.columns[0].key) for key in self.values]

    def cells(self, row: Row) -> list[HeatCell]:
        return [HeatCell(self.columns[0].format(score), self._level(score)) for score in self.scores(row)]

    def _level(self, score: float | None) -> int:
        if score is None or self.best == self.worst:
            return 0
        return round(TOP_LEVEL * (score - self.worst) / (self.best - self.worst))


def heat_map(board: Board) -> HeatMap | None:
    values = board.slice_values
    if not values:
        return None
    metric = board.columns[0]
    scores = (row.slices.get(key, {}).get(metric.key) for row in board.rows + board.late for key in values)
    known = [score for score in scores if score is not None] or [0.0]
    worst, best = (end(known, key=lambda score: direction(metric) * score) for end in (min, max))
    return HeatMap(board.columns if len(board.columns) + len(values) <= MAX_COLUMNS else [metric], values, worst, best)
