"""A board as a query asks for it. Its page and its downloads both come from here, so they show the same table."""

from collections.abc import Mapping
from dataclasses import dataclass

from speechboard.display.heat import HeatMap, heat_map
from speechboard.results.boards.board import BENCHMARK, Board
from speechboard_scoring.statistics.metrics import Metric

WHERE = "where."  # In a query, this stands before a question's slug.
ALL_METRICS = "all"


@dataclass(frozen=True)
class View:
    whole: Board  # It is filtered, but neither cut to a slice nor sorted.
    board: Board
    slice: str  # This is the key of the slice that `board` is cut to, `ALL_METRICS`, or empty for the usual view.
    sort: Metric | None  # Without one, rows are in the order of their ranks.
    heat: HeatMap | None

    @property
    def slice_key(self) -> str | None:
        return self.slice if self.slice in self.whole.slice_values else None

    @property
    def columns(self) -> list[Metric]:
        return self.heat.columns if self.heat else self.board.columns

    @property
    def query(self) -> dict[str, str]:
        """Returns the query that asks for this view again."""
        parts = {
            "board": BENCHMARK if self.board.is_benchmark else "",
            "slice": self.slice,
            "by": "" if self.slice else self.whole.by,
            "sort": self.sort.key if self.sort else "",
        }
        parts |= {WHERE + slug: value for slug, value in self.board.where.items()}
        return {name: value for name, value in parts.items() if value}


def view_of(board: Board, query: Mapping[str, str]) -> View:
    """What the query names and the board lacks is ignored."""
    # Only public declarations can filter, or a filter would give the others away.
    declared = {each.slug: value for each in board.questions if (value := query.get(WHERE + each.slug))}
    wanted = query.get("slice", "")
    whole = board.declaring(declared).broken_down_by(board.column_of(wanted) or query.get("by", ""))
    shown = whole.of_slice(wanted) if wanted in whole.slice_values else whole
    chosen = wanted if wanted in whole.slice_values or wanted == ALL_METRICS else ""
    sort = next((each for each in shown.columns[1:] if each.key == query.get("sort") and each.is_ordered), None)
    kept = len(shown.ranking.rank_columns)
    has_heat = not chosen and (whole.by or not whole.opens_on_metrics)
    heat = heat_map(shown.columns, shown.slice_values, shown.rows + shown.late, kept) if has_heat else None
    return View(whole, shown.sorted_by(sort) if sort else shown, chosen, sort, heat)
