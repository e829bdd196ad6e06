"""The board of some systems that were scored on one reference, with no site."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import pandas as pd

from speechboard.display.heat import HeatMap, heat_map
from speechboard.display.ranking import Ranking
from speechboard.display.rows import COUNTED, ScoredRow, columns_of
from speechboard.display.sheets import Origin, Sheet, board_cells
from speechboard_scoring import Result
from speechboard_scoring.messages import Message
from speechboard_scoring.options import Options
from speechboard_scoring.statistics import board_slices
from speechboard_scoring.statistics.categories import RankingRule
from speechboard_scoring.statistics.groups import what_is_drawn
from speechboard_scoring.statistics.metrics import Metric
from speechboard_scoring.statistics.ranking import direction
from speechboard_scoring.statistics.resampling import (
    LEVEL,
    Comparison,
    Draws,
    Interval,
    compare_together,
    interval,
    resample,
)
from speechboard_scoring.task import AnyTask


@dataclass(frozen=True)
class System:
    name: str
    result: Result
    statistics: pd.DataFrame
    draws: dict[str, Draws]

    @property
    def intervals(self) -> dict[str, Interval | None]:
        return {key: interval(each) for key, each in self.draws.items()}


@dataclass(frozen=True)
class PairedTest:
    metric: Metric
    first: str  # This one is ranked above the second.
    second: str
    alone: Comparison
    together: Comparison  # Its p-value allows for all the pairs on this metric.

    @property
    def winner(self) -> str | None:
        if self.together.p_value >= LEVEL:
            return None
        return self.first if direction(self.metric) * self.alone.difference > 0 else self.second


class Standings:
    def __init__(
        self,
        task: AnyTask,
        options: Options,
        results: Mapping[str, Result],
        ranking_key: str,
        rule: RankingRule,
        reference_name: str,
        reference_sha256: str,
    ) -> None:
        first = next(iter(results.values()))
        self.task, self.options, self.signature, self.group_noun = task, options, first.signature, first.group_noun
        self.reference_name, self.reference_sha256 = reference_name, reference_sha256
        metrics = sorted(task.averaged_metrics(options, first.group_noun), key=lambda each: each.key != ranking_key)
        self.computed = columns_of(metrics, (each.metrics for each in results.values()))  # These need no other system.
        self._given = [self._system(name, result) for name, result in results.items()]
        self.group_count: int = self._given[0].statistics["group"].nunique()
        self._on_boards = board_slices.choose(self._given[0].statistics, options.average, task.board_slice)
        own = [name for name in task.slices if 2 <= len(first.slices.get(name, ())) <= board_slices.MAX_VALUES]
        self._sliced = [name for name in dict.fromkeys([*self._on_boards, *own]) if name != task.board_slice]
        rows = [self._row(place, system) for place, system in enumerate(self._given)]
        self.ranking = Ranking.of(rule, metrics, rows)
        self.ranking.apply_thresholds(rows)
        self.rows = self.ranking.ranked(rows)
        self.metric, self.columns = self.ranking.metric, self.ranking.columns(rows)
        self.ranking.add_rank_ranges(self.rows, lambda row, key: self._given[row.submission_id].draws.get(key))
        for row in rows:
            row.interval = self._given[row.submission_id].intervals.get(self.metric.key)
        self.systems = [self._given[row.submission_id] for row in self.rows]

    def _system(self, name: str, result: Result) -> System:
        assert result.statistics is not None
        rankable = [metric for metric in self.computed if metric.can_rank]
        return System(name, result, result.statistics, resample(rankable, result.statistics, self.options.average))

    def _row(self, place: int, system: System) -> ScoredRow:
        return ScoredRow(
            team=system.name,
            system=system.name,
            role=COUNTED,
            submission_id=place,
            metrics=system.result.metrics,
            slices=board_slices.compute(self.computed, system.statistics, self.task.board_slice, self._sliced),
            interval=None,
        )

    @cached_property
    def heat_maps(self) -> dict[str, HeatMap]:
        """Returns one for each column that has few enough values."""
        keys = {key for row in self.rows for key in row.slices}
        found = {}
        for name, values in board_slices.by_column(keys, self.task.board_slice, self._sliced).items():
            titles = {key: self.task.slice_value(name, value) for key, value in values.items()}
            found[name] = heat_map(self.columns, titles, self.rows, len(self.ranking.rank_columns))
        return {name: heat for name, heat in found.items() if heat}

    @cached_property
    def tests(self) -> list[PairedTest]:
        """Returns every pair on every metric that has draws, with the ranking metric first."""
        tests = []
        for metric in self.columns:
            pairs = list(combinations([each for each in self.systems if metric.key in each.draws], 2))
            outcomes = compare_together([(one.draws[metric.key], other.draws[metric.key]) for one, other in pairs])
            tests += [PairedTest(metric, a.name, b.name, *each) for (a, b), each in zip(pairs, outcomes, strict=True)]
        return tests

    @property
    def main_tests(self) -> list[PairedTest]:
        """Returns those of the ranking metric or, if it has none, of the next one that has."""
        return [test for test in self.tests if test.metric is self.tests[0].metric]

    @property
    def correction(self) -> str:
        if (count := len(self.main_tests)) < 2:
            return ""
        return Message(
            "The p-values are corrected for the {count} pairs by Holm's method, and the intervals are not.", count=count
        )

    @property
    def what_is_drawn(self) -> str:
        return what_is_drawn(self.group_count, self.group_noun) if any(each.draws for each in self.systems) else ""

    @property
    def notes(self) -> Sequence[str]:
        """Says what the intervals rest on, or why there are none."""
        if self.ranking.by_categories:
            return list(filter(None, [self.ranking.explanation, self.what_is_drawn]))
        notes = [self.ranking.explanation, self.what_is_drawn, self.metric.why_no_interval]
        if self.metric.has_interval and not all(self.metric.key in each.draws for each in self.systems):
            notes.append(Message("Too few to tell: this test set is too small for intervals."))
        elif self.metric.has_interval and not all(row.interval for row in self.rows):
            notes.append(Message("A score that is the same on every draw has no interval."))
        return list(filter(None, notes))

    def sheet(self, *, all_metrics: bool) -> Sheet:
        """With `all_metrics`, the sheet also has the metrics that a heat map would push aside."""
        heat = next(filter(None, map(self.heat_maps.get, [self.task.board_slice or "", *self._on_boards])), None)
        columns, rows = board_cells(self.rows, heat.columns if heat and not all_metrics else self.columns, heat)
        return Sheet(
            stem=self.task.name,
            ranking=self.ranking,
            title=Message("{first}: {second}", first=self.task.title, second=self.reference_name),
            columns=columns,
            rows=rows,
            origins=[Origin(self.reference_name, "all", self.signature, self.reference_sha256, "")],
            is_board=True,
            what_is_drawn=self.what_is_drawn if any(row.interval for row in rows) else "",
            has_teams=False,
        )
