"""Ranking by several metrics: an organizer's rule, and the ranks that it gives."""

import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from speechboard_scoring.messages import Message, joined
from speechboard_scoring.statistics.metrics import Floats, Metric, mean
from speechboard_scoring.statistics.ranking import EQUAL_DIGITS, direction

MAX_CATEGORIES = 12
MEAN_RANK = Metric(
    "mean_rank",
    Message("Mean rank"),
    Message("The weighted mean of a system's ranks in the categories."),
    mean("mean_rank"),
    better="lower",
    decimals=3,
    has_interval=False,
)

Key = Annotated[str, Field(min_length=1, max_length=100)]


class Stated(BaseModel):
    """Organizers write these, in the admin or in YAML."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True, str_strip_whitespace=True
    )

    def stored(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True)


class Category(Stated):
    title: str = Field(min_length=1, max_length=60)
    metrics: Annotated[list[Key], Field(min_length=1, max_length=100), AfterValidator(lambda keys: sorted(set(keys)))]
    weight: float = Field(default=1, gt=0, le=1000)

    @property
    def key(self) -> str:
        """Its mean rank has this name among a row's metrics."""
        return "rank_" + re.sub(r"\W+", "_", self.title.casefold()).strip("_")


class Threshold(Stated):
    metric: Key
    at_least: float | None = None
    at_most: float | None = None

    def admits(self, value: float | None) -> bool:
        if value is None:
            return False
        value = round(value, EQUAL_DIGITS)
        return (self.at_least is None or value >= self.at_least) and (self.at_most is None or value <= self.at_most)

    @model_validator(mode="after")
    def _has_limits(self) -> Self:
        limits = [limit for limit in (self.at_least, self.at_most) if limit is not None]
        if not limits or limits != sorted(limits):
            raise ValueError(Message("A threshold needs a lower limit, an upper one, or both with room between them"))
        return self


class RankingRule(Stated):
    """The default is no rule: the task's one metric ranks everyone."""

    categories: list[Category] = Field(default=[], max_length=MAX_CATEGORIES)
    ties: Annotated[Literal["1224", "1223", "mean"], BeforeValidator(str)] = "1224"
    tie_break: str = Field(default="", max_length=100)
    baselines: bool = False
    thresholds: list[Threshold] = Field(default=[], max_length=MAX_CATEGORIES)

    @property
    def ranking_keys(self) -> list[str]:
        return list(dict.fromkeys(key for category in self.categories for key in category.metrics))

    @property
    def has_several_metrics(self) -> bool:
        return len(self.ranking_keys) > 1

    @property
    def keys(self) -> list[str]:
        """Returns every metric that it names."""
        named = [*self.ranking_keys, self.tie_break, *(each.metric for each in self.thresholds)]
        return list(filter(None, dict.fromkeys(named)))

    @model_validator(mode="after")
    def _titles_differ(self) -> Self:
        if len({category.key for category in self.categories}) < len(self.categories):
            raise ValueError(Message("Two categories have the same title"))
        return self

    def problem(self, metrics: Sequence[Metric]) -> str:
        """Says why the rule does not fit a task that has these metrics, if it does not."""
        known = {metric.key: metric for metric in metrics}
        rankable = [key for key, metric in known.items() if metric.can_rank]
        for key in filter(None, [*self.ranking_keys, self.tie_break]):
            if key not in rankable:
                return Message(
                    'No metric "{metric}" can rank. Choose from: {metrics}.', metric=key, metrics=joined(rankable)
                )
        for each in self.thresholds:
            if each.metric not in known:
                return Message(
                    'There is no metric "{key}". Metrics: {metrics}.', key=each.metric, metrics=joined(known)
                )
            if known[each.metric].percent and (limit := max(each.at_least or 0, each.at_most or 0)) > 1:
                return Message(
                    '"{key}" is a fraction: write {fraction} for {percentage}.',
                    key=each.metric,
                    fraction=f"{limit / 100:g}",
                    percentage=f"{limit:g}%",
                )
        return ""


def mean_ranks(rule: RankingRule, metrics: Mapping[str, Metric], values: Mapping[str, Floats]) -> dict[str, Floats]:
    """Returns the ranks in each category and their weighted mean, by key.

    A metric's values have the systems on their last axis, and NaN ranks last. A metric without values is left out,
    and so is a category that has no other.
    """
    from scipy.stats import rankdata

    method = {"1224": "min", "1223": "dense", "mean": "average"}[rule.ties]
    ranks = {key: rankdata(_losses(metrics[key], each), method, axis=-1) for key, each in values.items()}
    categories = [each for each in rule.categories if not ranks.keys().isdisjoint(each.metrics)]
    found = {each.key: np.mean([ranks[key] for key in each.metrics if key in ranks], axis=0) for each in categories}
    overall = np.average(list(found.values()), axis=0, weights=[each.weight for each in categories])
    return {key: np.round(each, EQUAL_DIGITS) for key, each in {MEAN_RANK.key: overall, **found}.items()}


def _losses(metric: Metric, values: Floats) -> Floats:
    return np.where(np.isfinite(values), np.round(-direction(metric) * values, EQUAL_DIGITS), np.inf)
