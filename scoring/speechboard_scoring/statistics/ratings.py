"""Scores from people's ratings of clips, and their draws.

A test would come out otherwise with other items and with other listeners, so each draw resamples both, apart from each
other (Owen, 2007: the pigeonhole bootstrap). docs/uncertainty.md has the method and its evidence.
"""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from speechboard_scoring.messages import Message
from speechboard_scoring.statistics.categories import Stated
from speechboard_scoring.statistics.metrics import Metric, divide, mean
from speechboard_scoring.statistics.resampling import MAX_UNDEFINED_SHARE, MIN_GROUPS, Draws, drawn_counts

MIN_LISTENERS = 5
NOBODY = ""  # This is the listener of a score that a program computed, and of a clip that was not sent.


class Scale(Stated):
    """A question that listeners answer, or a score that is computed elsewhere."""

    key: str = Field(pattern=r"^\w{1,40}$")
    title: str = Field(min_length=1, max_length=60)
    better: Literal["higher", "lower"] = "higher"
    lowest: float | None = None
    highest: float | None = None

    @property
    def metric(self) -> Metric:
        description = Message("The mean of the clips' ratings, which the organizers have collected.")
        return Metric(self.key, self.title, description, mean(self.key), self.better)

    def admits(self, value: float) -> bool:
        return (self.lowest is None or value >= self.lowest) and (self.highest is None or value <= self.highest)

    def worst(self, ratings: pd.Series) -> float:
        """Without a stated end, it is the worst rating that any clip got."""
        stated, given = (self.lowest, ratings.min()) if self.better == "higher" else (self.highest, ratings.max())
        return float(given if stated is None else stated)

    @model_validator(mode="after")
    def _is_a_range(self) -> Self:
        if self.lowest is not None and self.highest is not None and self.lowest >= self.highest:
            raise ValueError(Message("A scale's lowest value must be below its highest"))
        return self


@dataclass(frozen=True)
class MeanOpinions:
    """Both are by system. One with too few groups or listeners has no draws."""

    values: dict[int, float]
    draws: dict[int, Draws]


def mean_opinions(ratings: pd.DataFrame) -> MeanOpinions:
    """The columns are system, item, group, listener and value. Each clip counts once, however many have rated it."""
    from scipy.sparse import csr_array

    table = ratings.sort_values(["system", "item", "listener"])  # The order of a file must move no last digit.
    table = table.assign(
        share=1 / table.groupby(["system", "item"])["value"].transform("size"),
        row=table["group"].factorize(sort=True)[0],
        column=table["listener"].where(table["listener"] != NOBODY).factorize(sort=True)[0] + 1,
    )
    shape = table["row"].max() + 1, table["column"].max() + 1
    group_counts = drawn_counts(shape[0], stream=0)
    listener_counts = np.ones((len(group_counts), shape[1]))  # The first column is nobody's, and is not drawn.
    if shape[1] > 1:
        listener_counts[:, 1:] = drawn_counts(shape[1] - 1, stream=1)

    def drawn_sums(own: pd.DataFrame, cells: pd.Series) -> np.ndarray:
        by_pair = csr_array((cells, (own["row"], own["column"])), shape=shape)
        return np.vecdot(group_counts @ by_pair, listener_counts)

    values, samples, sizes = {}, {}, []
    for system, own in table.groupby("system"):
        key, weighed = int(str(system)), own["share"] * own["value"]
        values[key] = float(weighed.sum() / own["share"].sum())
        groups, listeners = own["row"].nunique(), own["column"][own["column"] > 0].nunique()
        if groups >= MIN_GROUPS and not 0 < listeners < MIN_LISTENERS:
            drawn = divide(drawn_sums(own, weighed), drawn_sums(own, own["share"]))
            if np.isnan(drawn).mean() <= MAX_UNDEFINED_SHARE:
                samples[key] = drawn
                sizes.append(min(groups, listeners or groups))
    # The scarcer of the two limits what the draws can tell. Paired systems must agree on that number.
    return MeanOpinions(values, {key: Draws(values[key], each, min(sizes)) for key, each in samples.items()})
