"""Metrics within each value of a column of the statistics."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from speechboard_scoring.statistics.metrics import Floats, Metric, known

if TYPE_CHECKING:
    import pandas as pd

# This marks an attribute's column. Without it, an attribute `emotion` would meet the task's score of that name.
ATTRIBUTE = "attribute:"

# Many values go into one call, as pandas is slow for each call; but not all, as weights grow with the square.
VALUES_AT_ONCE = 256
WEIGHTS_AT_ONCE = 2_000_000

Places = NDArray[np.intp]
Values = dict[str, float | None]
Slices = dict[str, dict[str, Values]]


def attribute_names(table: pd.DataFrame) -> list[str]:
    return [column.removeprefix(ATTRIBUTE) for column in table.columns if column.startswith(ATTRIBUTE)]


def slice_column(table: pd.DataFrame, name: str) -> pd.Series | None:
    """Returns the attribute of this name, or else the task's own column, or None if neither has a value."""
    for column in (ATTRIBUTE + name, name):
        if column in table and table[column].notna().any():
            return table[column]
    return None


def slices(metrics: Sequence[Metric], table: pd.DataFrame, columns: Iterable[str]) -> Slices:
    """Returns the metrics for each value of each column. A column with no values is left out."""
    found: Slices = {}
    for name in columns:
        if (column := slice_column(table, name)) is not None:
            codes, values = column.factorize(sort=True)
            results = within(metrics, table, rows_by_code(codes))
            found[name] = {
                str(value): {metric.key: known(result) for metric, result in zip(metrics, own, strict=True)}
                for value, own in zip(values, results.T, strict=True)
            }
    return found


def rows_by_code(codes: Places) -> list[Places]:
    """Returns the places of the rows with each code that occurs, in order. The code -1 stands for no value."""
    order = np.argsort(codes, kind="stable")
    order = order[codes[order] >= 0]
    return np.split(order, np.flatnonzero(np.diff(codes[order])) + 1) if len(order) else []


def within(
    metrics: Sequence[Metric], table: pd.DataFrame, parts: Sequence[Places], weights: Floats | None = None
) -> Floats:
    """Returns a row for each metric, and a column for each part. `weights` has one for each row of the table."""
    results = [np.empty((len(metrics), 0))]
    for batch in _batches(parts):
        rows = np.concatenate(batch)
        owners = np.repeat(np.arange(len(batch)), list(map(len, batch)))
        inside = np.zeros((len(batch), len(rows)))
        inside[owners, np.arange(len(rows))] = 1 if weights is None else weights[rows]
        own = table.take(rows)
        results.append(np.reshape([metric.aggregate(own, inside) for metric in metrics], (len(metrics), len(batch))))
    return np.concatenate(results, axis=1)


def _batches(parts: Sequence[Places]) -> Iterator[list[Places]]:
    batch: list[Places] = []
    rows = 0
    for part in parts:
        if batch and (len(batch) == VALUES_AT_ONCE or (len(batch) + 1) * (rows + len(part)) > WEIGHTS_AT_ONCE):
            yield batch
            batch, rows = [], 0
        batch.append(part)
        rows += len(part)
    if batch:
        yield batch
