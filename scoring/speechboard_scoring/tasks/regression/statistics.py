"""The metrics of a table with a true and a predicted number for each recording and target."""

from collections.abc import Callable
from functools import partial
from typing import Literal

import numpy as np
import pandas as pd

from speechboard_scoring.formats.group_columns import SYSTEM
from speechboard_scoring.measures import correlation
from speechboard_scoring.messages import Message, sentences
from speechboard_scoring.statistics.averaging import over_values
from speechboard_scoring.statistics.metrics import Floats, Metric, Staged, Weighing, divide, undefined
from speechboard_scoring.statistics.slicing import Places

TARGET = "target"
MIN_SYSTEMS = 50  # With fewer, the intervals of the systems' MSE and Pearson hold the truth too seldom.
MEAN_DIGITS = 12  # Equal means must tie, whatever the order in which their terms were added.

Measure = Callable[[Floats, Floats], Weighing]


def sides_of(table: pd.DataFrame) -> tuple[Floats, Floats]:
    return table["value"].to_numpy(float), table["prediction"].to_numpy(float)


def system_means(systems: Places, values: Floats, weights: Floats) -> Floats:
    """A system that has no weight gets 0, which then counts for nothing."""
    sums, counts = (np.bincount(systems, terms).astype(float) for terms in (weights * values, weights))
    means = np.nan_to_num(divide(sums, counts))
    return means.round(MEAN_DIGITS - int(np.log10(np.abs(values).max() or 1)))


def _of_recordings(measure: Measure) -> Staged:
    return _over_targets(lambda table: measure(*sides_of(table)), needs="value")


def _of_systems(measure: Measure) -> Staged:
    return _over_targets(partial(_by_system_means, measure), needs=SYSTEM)


def _by_system_means(measure: Measure, table: pd.DataFrame) -> Weighing:
    """A system counts as often as it is drawn, however many recordings it has."""
    systems, sides = pd.factorize(table[SYSTEM])[0], sides_of(table)
    members = np.zeros(systems.max() + 1, np.intp)
    members[systems] = np.arange(len(table))
    of_whole = measure(*(system_means(systems, side, np.ones(len(table))) for side in sides))

    def weigh(weights: Floats) -> Floats:
        counts = weights[:, members]
        results = of_whole(counts)
        # A slice, or a group other than the system, takes only some of a system's recordings.
        for index in np.flatnonzero((weights != counts[:, systems]).any(axis=1)):
            own = weights[index]
            times = np.bincount(systems, own) / np.bincount(systems, own > 0).clip(min=1)
            results[index] = measure(*(system_means(systems, side, own) for side in sides))(times[None])[0]
        return results

    return weigh


def _over_targets(prepare: Callable[[pd.DataFrame], Weighing], needs: str) -> Staged:
    def prepare_all(table: pd.DataFrame) -> Weighing:
        if table.empty or needs not in table:
            return undefined
        # An attribute may be called "target" too, so the columns are cut down to the task's own.
        own = table[[name for name in ("value", "prediction", SYSTEM, TARGET) if name in table]]
        return over_values(prepare, TARGET, own)

    return Staged(prepare_all)


def _both_levels(
    key: str, labels: tuple[str, str], description: str, measure: Measure, min_systems: int = 0
) -> tuple[Metric, Metric]:
    better: Literal["higher", "lower"] = "lower" if measure is correlation.mse else "higher"
    of_systems = sentences(description, Message("It compares the means of the systems that were rated."))
    return (
        Metric(key, labels[0], description, _of_recordings(measure), better, decimals=4),
        Metric(
            f"system_{key}", labels[1], of_systems, _of_systems(measure), better, decimals=4, min_groups=min_systems
        ),
    )


_LEVELS = (
    _both_levels(
        "mse", ("MSE", Message("System MSE")), Message("The mean squared error."), correlation.mse, MIN_SYSTEMS
    ),
    _both_levels(
        "pearson",
        ("Pearson", Message("System Pearson")),
        Message("The linear correlation, or LCC."),
        correlation.pearson,
        MIN_SYSTEMS,
    ),
    _both_levels(
        "spearman",
        ("Spearman", Message("System Spearman")),
        Message("The correlation of the ranks, or SRCC."),
        correlation.spearman,
    ),
    _both_levels(
        "kendall",
        ("Kendall", Message("System Kendall")),
        Message("Kendall's tau-b, which counts the pairs that are in the right order."),
        correlation.kendall,
    ),
)
_CCC = Metric(
    "ccc",
    "CCC",
    Message(
        "The concordance correlation, which is 1 only for the true numbers themselves. "
        "With several targets, each metric is their mean."
    ),
    _of_recordings(correlation.ccc),
    decimals=4,
)
METRICS = (_CCC, *(of_recordings for of_recordings, _ in _LEVELS), *(of_systems for _, of_systems in _LEVELS))
