"""The option `average`: a metric as the plain mean over groups, or over the values of a column."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from speechboard_scoring.messages import Message
from speechboard_scoring.messages.phrases import NOUNS, own_words
from speechboard_scoring.statistics.metrics import Floats, Metric, Staged, Weighing, divide
from speechboard_scoring.statistics.slicing import Places, rows_by_code, slice_column, within

if TYPE_CHECKING:
    import pandas as pd

POOLED, GROUPS = "pooled", "groups"


def averaged(metric: Metric, average: str, group_noun: str) -> Metric:
    if average == POOLED:
        return metric
    over = group_noun if average == GROUPS else average
    prepare = partial(_over_groups, metric) if average == GROUPS else partial(over_values, metric.on, average)
    description = Message(
        "{description} This is the plain mean of that figure for each {noun}.",
        description=metric.description,
        noun=own_words(over, NOUNS),
    )
    return replace(metric, description=description, aggregate=Staged(prepare))


def averaged_column(table: pd.DataFrame, average: str) -> pd.Series | None:
    return None if average in (POOLED, GROUPS) else slice_column(table, average)


def strata(table: pd.DataFrame, average: str) -> Places:
    """Returns for each row the stratum within which its group is split off and drawn.

    Each value of the averaged column is one. Values that share a group are joined, since groups stay whole.
    """
    column = averaged_column(table, average)
    if column is None:
        return np.zeros(len(table), np.intp)
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    (values, names), (groups, group_names) = column.factorize(sort=True), table["group"].factorize(sort=True)
    size = len(names) + len(group_names)
    links = coo_array((np.ones(len(table)), (values, len(names) + groups)), shape=(size, size))
    return connected_components(links, directed=False)[1][values].astype(np.intp)


def over_values(prepare: Callable[[pd.DataFrame], Weighing], name: str, table: pd.DataFrame) -> Weighing:
    """A value that a weighting leaves out, as a slice may, does not count. An undefined one spoils the mean."""
    column = slice_column(table, name)
    if column is None:  # Under a preset, a reference without the column is all of one value.
        return prepare(table)
    parts = rows_by_code(column.factorize(sort=True)[0])
    if len(parts) == 1 and len(parts[0]) == len(table):
        whole = prepare(table)
        return lambda weights: np.where(weights.any(axis=1), whole(weights), np.nan)
    weighings = [prepare(table.iloc[rows]) for rows in parts]

    def weigh(weights: Floats) -> Floats:
        total, count = np.zeros((2, len(weights)))
        for rows, weighing in zip(parts, weighings, strict=True):
            own = weights[:, rows]
            present = own.any(axis=1)
            total[present] += weighing(own[present])
            count += present
        return divide(total, count)

    return weigh


def _over_groups(metric: Metric, table: pd.DataFrame) -> Weighing:
    """A group counts as often as it is drawn. One on which the metric is undefined is left out."""
    codes = table["group"].factorize(sort=True)[0]
    parts = rows_by_code(codes)
    firsts = np.array([rows[0] for rows in parts], np.intp)
    (whole,) = within([metric], table, parts)

    def weigh(weights: Floats) -> Floats:
        counts = weights[:, firsts]
        results = _mean(counts, whole)
        # A slice by an attribute of items takes only some rows of a group.
        for index in np.flatnonzero((weights != counts[:, codes]).any(axis=1)):
            own = weights[index]
            taken = rows_by_code(np.where(own > 0, codes, -1))
            (values,) = within([metric], table, taken, own)
            results[index] = _mean(np.array([[own[rows].max() for rows in taken]]), values)[0]
        return results

    return weigh


def _mean(counts: Floats, values: Floats) -> Floats:
    defined = np.isfinite(values)
    return divide(counts[:, defined] @ values[defined], counts[:, defined].sum(axis=1))
