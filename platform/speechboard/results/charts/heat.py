"""The ranking metric of each row of a board on each value of its slice, with a level of colour."""

from dataclasses import dataclass

from speechboard.results.boards.board import Board
from speechboard_scoring.metrics import Metric

TOP_LEVEL = 6


@dataclass(frozen=True)
class HeatCell:
    text: str
    level: int


@dataclass(frozen=True)
class HeatMap:
    columns: list[Metric]  # those that stand beside it
    values: list[str]
    cells: dict[int, list[HeatCell]]  # by submission


def heat_map(board: Board) -> HeatMap | None:
    values = board.slice_values
    if not values:
        return None
    metric = board.columns[0]
    scores = {
        row.submission_id: [row.slices.get(value, {}).get(metric.key) for value in values]
        for row in board.rows + board.late
    }
    known = sorted(score for row in scores.values() for score in row if score is not None) or [0.0]
    worst, best = (known[-1], known[0]) if metric.better == "lower" else (known[0], known[-1])

    def cell(score: float | None) -> HeatCell:
        level = 0 if score is None or best == worst else round(TOP_LEVEL * (score - worst) / (best - worst))
        return HeatCell(metric.format(score), level)

    return HeatMap([metric], values, {pk: list(map(cell, row)) for pk, row in scores.items()})
