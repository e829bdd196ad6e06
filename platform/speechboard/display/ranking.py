"""How the rows of a board get their ranks: by the task's metric, or by an organizer's rule."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from speechboard.display.labels import clauses
from speechboard.display.rows import COUNTED, UNQUALIFIED, ScoredRow, columns_of
from speechboard_scoring.messages import Message, joined, sentences
from speechboard_scoring.statistics.categories import MEAN_RANK, Category, RankingRule, Threshold, mean_ranks
from speechboard_scoring.statistics.metrics import Floats, Metric
from speechboard_scoring.statistics.ranking import merit
from speechboard_scoring.statistics.resampling import Draws, rank_ranges
from speechboard_scoring.statistics.slicing import Values

RowT = TypeVar("RowT", bound=ScoredRow)

_TIES = {
    "1224": Message("Equal values share a rank, as in 1, 2, 2, 4."),
    "1223": Message("Equal values share a rank, as in 1, 2, 2, 3."),
    "mean": Message("Equal values get the mean of their ranks, as in 1, 2.5, 2.5, 4."),
}


@dataclass(frozen=True)
class Ranking:
    """A rule, as it applies to one board. A metric that none of its entries has is left out of the rule."""

    rule: RankingRule
    metrics: Mapping[str, Metric]  # These are all that a row may have, by key. The task's own ranking metric is first.
    present: frozenset[str]

    @classmethod
    def of(cls, rule: RankingRule, metrics: Iterable[Metric], rows: Sequence[ScoredRow]) -> "Ranking":
        """Without rows, this is the whole rule, as teams are told it beforehand."""
        by_key = {metric.key: metric for metric in metrics}
        whole = cls(rule, by_key, frozenset(by_key.keys() & rule.keys))
        entries = [row for row in rows if row.is_rival or row.role == UNQUALIFIED] or rows
        return whole._on(row.metrics for row in entries) if entries else whole

    def among(self, rows: Sequence[ScoredRow]) -> "Ranking":
        return Ranking.of(self.rule, self.metrics.values(), rows)

    def _on(self, results: Iterable[Values | None]) -> "Ranking":
        results, named = list(results), self.metrics.keys() & self.rule.keys
        has_value = (key for key in named if any((values or {}).get(key) is not None for values in results))
        return replace(self, present=frozenset(has_value))

    @cached_property
    def _keys(self) -> list[str]:
        return [key for key in self.rule.ranking_keys if key in self.present]

    @property
    def by_categories(self) -> bool:
        return self.rule.has_several_metrics and bool(self._keys)

    @property
    def metric(self) -> Metric:
        return MEAN_RANK if self.by_categories else self.metrics[next(iter([*self._keys, *self.metrics]))]

    @cached_property
    def categories(self) -> list[tuple[Category, list[Metric]]]:
        found = ((each, self._used(each.metrics)) for each in self.rule.categories if self.by_categories)
        return [(category, metrics) for category, metrics in found if metrics]

    @property
    def rank_columns(self) -> list[Metric]:
        """Returns the metric that ranks, and then each category's mean rank if there are several."""
        return [self.metric, *(_column(*each) for each in self.categories if len(self.rule.categories) > 1)]

    def columns(self, rows: Iterable[ScoredRow]) -> list[Metric]:
        """The metrics of the rule come before the others, by category."""
        named = [*(metric for _, own in self.categories for metric in own), *self._used(self.rule.keys)]
        ordered = {metric.key: metric for metric in [*self.rank_columns, *named, *self.metrics.values()]}
        return columns_of(list(ordered.values()), (row.metrics for row in rows))

    def apply_thresholds(self, rows: Iterable[ScoredRow]) -> None:
        for row in rows:
            if row.role == COUNTED and not all(each.admits(row.score(each.metric)) for each in self._thresholds):
                row.role = UNQUALIFIED

    def ranked(self, rows: Sequence[RowT]) -> list[RowT]:
        """Gives the rows that count their ranks, and returns all with the best first."""
        if self.by_categories:
            self._add_mean_ranks(rows)
        deciders = [self.metric, *self._used([self.rule.tie_break])]

        def order(row: ScoredRow) -> list[float]:
            return [-merit(metric, row.score(metric.key)) for metric in deciders]

        # Rows without a mean rank are in the order of the task's own metric.
        own = next(iter(self.metrics.values()))
        in_order = sorted(
            rows,
            key=lambda row: (
                order(row),
                -merit(own, row.score(own.key)) if row.score(self.metric.key) is None else 0,
                row.submission_id,
            ),
        )
        first_place: dict[tuple[float, ...], int] = {}
        for place, row in enumerate((row for row in in_order if row.role == COUNTED), 1):
            row.rank = first_place.setdefault(tuple(order(row)), place)
        return in_order

    def _add_mean_ranks(self, rows: Sequence[ScoredRow]) -> None:
        """A row's values are shared with other boards, so they are replaced and not changed."""
        rivals = [row for row in rows if row.is_rival]
        for row in rows:
            row.metrics = {**(row.metrics or {}), **dict.fromkeys(metric.key for metric in self.rank_columns)}
        for row, found in zip(rivals, self._mean_ranks([row.metrics or {} for row in rivals]), strict=True):
            row.metrics = {**(row.metrics or {}), **found}
        for key in {key for row in rivals for key in row.slices}:
            results = [row.slices.get(key, {}) for row in rivals]
            for row, values, found in zip(rivals, results, self._on(results)._mean_ranks(results), strict=True):
                row.slices = {**row.slices, key: {**values, **found}}

    def _mean_ranks(self, results: Sequence[Values]) -> list[Values]:
        if not (results and self._keys):
            return [{} for _ in results]
        values = {key: np.array([each.get(key) for each in results], float) for key in self._keys}
        found, shown = mean_ranks(self.rule, self.metrics, values), [metric.key for metric in self.rank_columns]
        return [{key: float(found[key][place]) for key in shown} for place in range(len(results))]

    def add_rank_ranges(self, rows: Sequence[RowT], draws_of: Callable[[RowT, str], Draws | None]) -> None:
        """Call it on ranked rows. None gets a range unless all that decide the ranks have draws."""
        counted = [row for row in rows if row.role == COUNTED]
        if self.by_categories:
            spans = self._drawn_ranges([row for row in rows if row.is_rival], draws_of) if counted else []
        else:
            drawn = [each for row in counted if (each := draws_of(row, self.metric.key))]
            spans = rank_ranges(drawn, self.metric) if drawn and len(drawn) == len(counted) else []
        for row, span in zip(counted, spans, strict=False):
            row.rank_range = span

    def _drawn_ranges(
        self, rivals: Sequence[RowT], draws_of: Callable[[RowT, str], Draws | None]
    ) -> list[tuple[int, int]]:
        """The whole ranking is made again on each draw, which gives each system's mean rank draws of its own."""
        by_key = {key: self._samples(rivals, key, draws_of) for key in self._keys}
        found = {key: each for key, each in by_key.items() if each}
        if len(found) < len(by_key):
            return []
        count, groups = min(len(each) for each, _ in found.values()), min(each for _, each in found.values())
        drawn = mean_ranks(self.rule, self.metrics, {key: each[:count] for key, (each, _) in found.items()})
        systems = [
            Draws(row.score(MEAN_RANK.key) or 0, samples, groups)
            for row, samples in zip(rivals, drawn[MEAN_RANK.key].T, strict=True)
            if row.role == COUNTED
        ]
        return rank_ranges(systems, MEAN_RANK)

    @staticmethod
    def _samples(
        rows: Sequence[RowT], key: str, draws_of: Callable[[RowT, str], Draws | None]
    ) -> tuple[Floats, int] | None:
        """Returns a column of draws for each row, and the fewest groups. A row without a value has NaN on each draw."""
        drawn = {place: draws_of(row, key) for place, row in enumerate(rows) if row.score(key) is not None}
        found = {place: each for place, each in drawn.items() if each}
        if not found or len(found) < len(drawn):
            return None
        samples = np.full((min(len(each.samples) for each in found.values()), len(rows)), np.nan)
        for place, each in found.items():
            samples[:, place] = each.samples[: len(samples)]
        return samples, min(each.groups for each in found.values())

    @property
    def explanation(self) -> str:
        """Says the rule in words. It is empty where the task's metric simply ranks everyone."""
        rule, parts = self.rule, list[str]()
        if rule.has_several_metrics:
            parts += [self._categories_in_words(), _TIES[rule.ties]]
            parts += [Message("Baselines take part.")] if rule.baselines else []
        elif rule.categories:
            parts.append(Message("{metric} ranks the systems.", metric=self._labels(rule.ranking_keys)))
        if rule.tie_break:
            parts.append(Message("{metric} breaks a tie.", metric=self._labels([rule.tie_break])))
        if limits := [text for each in rule.thresholds for text in self._limits(each)]:
            parts.append(Message("Only an entry with {limits} is ranked.", limits=joined(limits)))
        if self.left_out:
            parts.append(
                Message(
                    "This board leaves out what it has no values of: {metrics}.", metrics=self._labels(self.left_out)
                )
            )
            if rule.categories and not self._keys:
                parts.append(Message("So {metric} ranks the systems here.", metric=self.metric.label))
        return sentences(*parts)

    def describe(self) -> dict[str, Any]:
        """Returns the rule for programs, as JSON data. A category's key names its mean rank among a row's metrics."""
        rule = self.rule.model_dump(mode="json")
        categories = [{"key": each.key, **each.model_dump()} for each in self.rule.categories]
        return rule | {"categories": categories, "left_out": self.left_out, "explanation": self.explanation}

    @property
    def left_out(self) -> list[str]:
        return [key for key in self.rule.keys if key not in self.present]

    def _categories_in_words(self) -> str:
        categories = self.rule.categories
        if len(categories) == 1:
            return Message(
                "The systems are ranked on each of {metrics}, and the lowest mean of those ranks wins.",
                metrics=self._labels(categories[0].metrics),
            )
        named = [
            Message("{title} ({metrics})", title=each.title, metrics=self._labels(each.metrics)) for each in categories
        ]
        if len({each.weight for each in categories}) > 1:
            pairs = zip(named, categories, strict=True)
            named = [
                Message("{category}, with weight {weight:g}", category=name, weight=each.weight) for name, each in pairs
            ]
        return Message(
            "The systems are ranked on each metric, the ranks are averaged within each category, and the lowest "
            "mean over the categories wins: {categories}.",
            categories=clauses(named),
        )

    def _limits(self, threshold: Threshold) -> list[str]:
        is_percent = threshold.metric in self.metrics and self.metrics[threshold.metric].percent
        signs, label = {"≥": threshold.at_least, "≤": threshold.at_most}, self._labels([threshold.metric])
        texts = {
            sign: f"{100 * at:.10g}%" if is_percent else f"{at:.10g}" for sign, at in signs.items() if at is not None
        }
        return [Message("{metric} {sign} {limit}", metric=label, sign=sign, limit=text) for sign, text in texts.items()]

    def _labels(self, keys: Sequence[str]) -> str:
        """A metric that only another phase has goes by its key."""
        known = [metric.label for key, metric in self.metrics.items() if key in keys]
        return joined([*known, *(key for key in keys if key not in self.metrics)])

    @property
    def _thresholds(self) -> list[Threshold]:
        return [each for each in self.rule.thresholds if each.metric in self.present]

    def _used(self, keys: Sequence[str]) -> list[Metric]:
        return [metric for key, metric in self.metrics.items() if key in keys and key in self.present]


def _column(category: Category, metrics: Sequence[Metric]) -> Metric:
    description = Message("The mean of a system's ranks on {metrics}.", metrics=joined(each.label for each in metrics))
    label = Message("{category} rank", category=category.title)
    return replace(MEAN_RANK, key=category.key, label=label, description=description, decimals=2)
