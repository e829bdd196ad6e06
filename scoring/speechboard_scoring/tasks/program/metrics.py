"""A program's columns as metrics of the statistics table."""

from __future__ import annotations

from decimal import Decimal
from typing import TYPE_CHECKING

import numpy as np

from speechboard_scoring.messages import Message
from speechboard_scoring.statistics.metrics import Aggregation, Floats, Metric, mean, ratio, undefined
from speechboard_scoring.tasks.program.options import Column

if TYPE_CHECKING:
    import pandas as pd

TOTAL = "total:"  # Such a column repeats one of the program's totals in each row.
ROW_COUNT = TOTAL  # This column repeats the number of rows. No key is empty, so it is no total's.
FLOAT_ERROR = 1e-6  # A program may add up in single precision.


def metric_of(column: Column) -> Metric:
    if column.mean:
        aggregate, about = mean(column.mean), Message("The mean of {name} over the items.", name=column.mean)
    elif column.ratio:
        above, below = column.ratio
        aggregate = ratio(above, below)
        about = Message("The sum of {above} over the items, divided by that of {below}.", above=above, below=below)
    else:
        aggregate, about = _total(column.key), Message("The organizers' scoring program computes it.")
    return Metric(
        column.key,
        column.label or column.key,
        column.description or about,
        aggregate,
        better=None if column.better == "neither" else column.better,
        percent=column.percent,
        decimals=(2 if column.percent else 4) if column.decimals is None else column.decimals,
        has_interval=bool(column.item_fields),
        is_total=not column.item_fields,
    )


def _total(key: str) -> Aggregation:
    """It holds for all rows together, and says nothing of a subset, a slice or a draw."""

    def aggregate(table: pd.DataFrame, weights: Floats) -> Floats:
        if ROW_COUNT not in table or table[ROW_COUNT].iloc[:1].tolist() != [len(table)]:
            return undefined(weights)
        return np.where((weights == 1).all(axis=1), table[TOTAL + key].to_numpy(float)[0], np.nan)

    return aggregate


def agrees(metric: Metric, from_items: float | None, total: Decimal | None) -> bool:
    """The program may have rounded its total, but to no fewer digits than the board shows."""
    if from_items is None or total is None:
        return from_items is None and total is None
    shown = -metric.decimals - (2 if metric.percent else 0)
    rounding = 0.5 * 10.0 ** min(int(total.as_tuple().exponent), shown)
    return abs(from_items - float(total)) <= rounding + FLOAT_ERROR * abs(from_items)
