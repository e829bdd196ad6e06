"""The stored form of the slices that boards show: metrics by key.

The key of a value of the task's own slice is that value, such as `S0`. Any other is written as in `scenario: home`.
"""

from collections.abc import Iterable, Sequence

import pandas as pd

from speechboard_scoring.statistics.averaging import averaged_column
from speechboard_scoring.statistics.metrics import Metric
from speechboard_scoring.statistics.slicing import Values, attribute_names, slice_column, slices

MAX_VALUES = 20  # A column with more values is left to reports.
SEPARATOR = ": "


def choose(table: pd.DataFrame, average: str, own: str | None) -> list[str]:
    """Returns the columns to show beside the task's own. The averaged one comes first."""
    averaged = [] if averaged_column(table, average) is None else [average]
    columns = {name: slice_column(table, name) for name in [*averaged, *attribute_names(table)] if name != own}
    return [name for name, column in columns.items() if column is not None and 2 <= column.nunique() <= MAX_VALUES]


def compute(
    metrics: Sequence[Metric], table: pd.DataFrame, own: str | None, others: Sequence[str]
) -> dict[str, Values]:
    return {
        value if name == own else f"{name}{SEPARATOR}{value}": results
        for name, by_value in slices(metrics, table, filter(None, [own, *others])).items()
        for value, results in by_value.items()
    }


def by_column(keys: Iterable[str], own: str | None, others: Sequence[str]) -> dict[str, dict[str, str]]:
    """Returns the keys and their values for each column that has any."""
    columns: dict[str, dict[str, str]] = {name: {} for name in [own or "", *others]}
    for key in sorted(keys):
        name, separator, value = key.partition(SEPARATOR)
        if separator and name in others:
            columns[name][key] = value
        else:
            columns[own or ""][key] = key
    return {name: values for name, values in columns.items() if values}


def rows_of(key: str, table: pd.DataFrame, own: str | None, others: Sequence[str]) -> pd.DataFrame:
    ((name, values),) = by_column([key], own, others).items()
    column = slice_column(table, name)
    return table[:0] if column is None else table[column.notna() & (column.astype(str) == values[key])]
