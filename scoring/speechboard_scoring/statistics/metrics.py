"""A metric is a function of a statistics table and of weights on its rows."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from speechboard_scoring.messages import Message, from_wording, wording_of

if TYPE_CHECKING:
    import pandas as pd

Floats = NDArray[np.float64]

# An aggregation takes weights of shape (weightings, rows), and gives a value for each weighting, or NaN.
# A weight says how many times a row counts: 0 or 1 for a subset, any whole number for a bootstrap draw.
Aggregation = Callable[["pd.DataFrame", Floats], Floats]
Weighing = Callable[[Floats], Floats]  # This is an aggregation that is bound to one table.


@dataclass(frozen=True)
class Staged:
    """An aggregation that does its work on the table once, however many weightings follow."""

    prepare: Callable[[pd.DataFrame], Weighing]
    # Given each row's group, this returns the same for weights on the groups, which is far quicker on a long table.
    prepare_groups: Callable[[pd.DataFrame, NDArray[np.intp]], Weighing] | None = None

    def __call__(self, table: pd.DataFrame, weights: Floats) -> Floats:
        return self.prepare(table)(weights)


@dataclass(frozen=True)
class Metric:
    key: str
    label: str
    description: str
    aggregate: Aggregation
    better: Literal["higher", "lower"] | None = "higher"  # With None, the metric cannot rank.
    percent: bool = False  # The value is kept as a fraction, and shown times 100.
    decimals: int = 2
    can_rank: bool = True
    ideal: float | None = None  # Where neither direction is better, this value is best.
    has_interval: bool = True  # It is False where the bootstrap misleads, and then there is no p-value either.
    min_groups: int = 0  # A skewed metric may need more groups for an interval than all others do.
    is_total: bool = False  # A program gives it for the whole test set alone, so nothing can be resampled.

    def __post_init__(self) -> None:
        if self.better not in ("higher", "lower", None):
            raise ValueError(f'The metric {self.key} has better={self.better!r}. Write "higher", "lower" or None.')
        if self.better is None:
            object.__setattr__(self, "can_rank", False)

    @property
    def is_ordered(self) -> bool:
        return self.better is not None or self.ideal is not None

    @property
    def arrow(self) -> str:
        return {"lower": "↓", "higher": "↑", None: ""}[self.better]

    @property
    def direction_text(self) -> str:
        return {"higher": Message("higher is better"), "lower": Message("lower is better"), None: ""}[self.better]

    @property
    def why_no_interval(self) -> str:
        if self.has_interval:
            return ""
        if self.is_total:
            return Message(
                "{metric} has no interval, p-value or rank range, as the scoring program gives only its total.",
                metric=self.label,
            )
        return Message(
            "{metric} has no interval, p-value or rank range, as resampling makes it look more certain than it is.",
            metric=self.label,
        )

    def format(self, value: float | None) -> str:
        return "–" if value is None else f"{value * (100 if self.percent else 1):.{self.decimals}f}"

    def describe(self) -> dict[str, Any]:
        """Returns all but the computation as JSON data. The description keeps its template, to be translated later."""
        left_out = {"aggregate", "min_groups"} | ({"ideal"} if self.ideal is None else set())
        left_out |= {"has_interval"} if self.has_interval else set()
        left_out |= set() if self.is_total else {"is_total"}
        values = {field.name: getattr(self, field.name) for field in fields(Metric) if field.name not in left_out}
        return values | {"description": wording_of(self.description)}

    @staticmethod
    def from_description(description: Mapping[str, Any]) -> Metric:
        """The metric that this returns shows and ranks stored values, but computes none."""
        words = {"label": Message(description["label"]), "description": from_wording(description["description"])}
        return Metric(aggregate=lambda table, weights: undefined(weights), **{**description, **words})

    def on(self, table: pd.DataFrame) -> Weighing:
        if isinstance(self.aggregate, Staged):
            return self.aggregate.prepare(table)
        return partial(self.aggregate, table)

    def on_groups(self, table: pd.DataFrame, groups: NDArray[np.intp]) -> Weighing | None:
        """Returns None unless the metric can take weights on groups."""
        if isinstance(self.aggregate, Staged) and self.aggregate.prepare_groups:
            return self.aggregate.prepare_groups(table, groups)
        return None

    def of(self, table: pd.DataFrame) -> float | None:
        """Returns the value over all rows, or None where it is undefined."""
        return known(self.aggregate(table, np.ones((1, len(table))))[0])


def known(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None


def undefined(weights: Floats) -> Floats:
    return np.full(len(weights), np.nan)


def divide(numerator: Floats, denominator: Floats) -> Floats:
    """Returns NaN where the denominator is 0."""
    return np.divide(numerator, denominator, out=np.full(np.shape(numerator), np.nan), where=denominator != 0)


def ratio(numerator: str, denominator: str) -> Aggregation:
    """Divides one column's sum by another's, as in an error rate. It is undefined if the table lacks the first."""

    def prepare(table: pd.DataFrame) -> Weighing:
        if numerator not in table:
            return undefined
        above, below = table[numerator].to_numpy(float), table[denominator].to_numpy(float)
        return lambda weights: divide(weights @ above, weights @ below)

    return Staged(prepare)


def mean(column: str) -> Aggregation:
    """Averages a column over the rows that have a value. It is undefined if the table lacks the column."""

    def aggregate(table: pd.DataFrame, weights: Floats) -> Floats:
        if column not in table:
            return undefined(weights)
        values = table[column].to_numpy(float)
        present = ~np.isnan(values)
        return divide(weights @ np.where(present, values, 0.0), weights @ present.astype(float))

    return aggregate
