"""For `benchmarks.calibration`: the intervals of ratings, and the rank ranges of a rule. All is synthetic."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
import pandas as pd

from speechboard.display.ranking import Ranking
from speechboard.display.rows import COUNTED, ScoredRow
from speechboard_scoring.statistics.categories import RankingRule
from speechboard_scoring.statistics.metrics import Metric, mean
from speechboard_scoring.statistics.ratings import NOBODY, mean_opinions
from speechboard_scoring.statistics.resampling import LEVEL, compare, interval, resample

TRIALS = 1000
SIZES = ((10, 5), (50, 5), (10, 30), (50, 30), (200, 100))  # Each is a number of items and one of listeners.
SYSTEMS = 2

Random = np.random.Generator


@dataclass(frozen=True)
class Design:
    name: str
    quality: float  # This is the mean before a rating is rounded and kept within 1 to 5.
    item_spread: float
    listener_spread: float
    a_clip: int | None  # So many listeners, drawn at random, rate each clip. With None, all do.

    def ratings(self, random: Random, items: int, listeners: int) -> pd.DataFrame:
        """The systems are equally good, but each suits some items and some listeners better than the other does."""
        a_clip = min(self.a_clip or listeners, listeners)
        system, item = (np.repeat(each.ravel(), a_clip) for each in np.indices((SYSTEMS, items)))
        listener = np.argsort(random.random((SYSTEMS * items, listeners)), axis=1)[:, :a_clip].ravel()
        value = (
            random.normal(0, self.item_spread, items)[item]
            + random.normal(0, 0.3, (SYSTEMS, items))[system, item]
            + random.normal(0, self.listener_spread, listeners)[listener]
            + random.normal(0, 0.2, (SYSTEMS, listeners))[system, listener]
            + random.normal(self.quality, 0.6, len(item))
        )
        columns = {"system": system, "item": item, "group": item, "listener": listener.astype(str)}
        return pd.DataFrame(columns | {"value": value.round().clip(1, 5)})

    @cached_property
    def truth(self) -> float:
        spread = np.linalg.norm([self.item_spread, 0.3, self.listener_spread, 0.2, 0.6])
        return float(np.random.default_rng(0).normal(self.quality, spread, 10**7).round().clip(1, 5).mean())

    def rates(self, items: int, listeners: int, draws_listeners: bool = True) -> tuple[float, float]:
        """Returns the shares of intervals that hold the truth, and of pairs that are called different."""
        random, covered, different = np.random.default_rng([items, listeners]), [], []
        for _ in range(TRIALS):
            table = self.ratings(random, items, listeners)
            pair = list(mean_opinions(table if draws_listeners else table.assign(listener=NOBODY)).draws.values())
            covered += [low <= self.truth <= high for low, high in filter(None, map(interval, pair))]
            different += [compare(*pair).p_value < LEVEL] if len(pair) == SYSTEMS else []
        return float(np.mean(covered)), float(np.mean(different))


DESIGNS = (
    Design("Everyone rates every clip", 3.4, 0.4, 0.5, None),
    Design("Eight listeners a clip", 3.4, 0.4, 0.5, 8),
    Design("One listener a clip", 3.4, 0.4, 0.5, 1),
    Design("Listeners differ, and items hardly", 3.4, 0.1, 0.9, 8),
    Design("Near the top of the scale", 4.8, 0.4, 0.5, 8),
)


def listening_tests(min_coverage: float) -> list[str]:
    """Prints the table, and returns the names of the designs whose intervals are too narrow."""
    print("| Covered / called different, % |", " | ".join(f"{a} items, {b} listeners" for a, b in SIZES), "|")
    print("| --- |" + " ---: |" * len(SIZES))
    too_narrow = []
    for design, draws_listeners in [*((each, True) for each in DESIGNS), (DESIGNS[1], False)]:
        rates = [design.rates(*size, draws_listeners) for size in SIZES]
        name = design.name if draws_listeners else f"{design.name}, if only items were drawn"
        print(
            f"| {name} |", " | ".join(f"{100 * held:.1f} / {100 * apart:.1f}" for held, apart in rates), "|", flush=True
        )
        if draws_listeners and min(held for held, _ in rates) < min_coverage:
            too_narrow.append(name)
    return too_narrow


def print_category_ranges() -> None:
    """Eight systems lie evenly on `spread` standard deviations of an item, on three metrics in two categories."""
    rule = RankingRule(categories=[{"title": "A", "metrics": ["a", "b"]}, {"title": "B", "metrics": ["c"]}])
    metrics, count = [Metric(key, key, "", mean(key)) for key in "abc"], 8
    for groups, (name, spread) in product((10, 50), {"Equal": 1e-6, "Close": 0.5, "Far apart": 4}.items()):
        random, held = np.random.default_rng(groups), []
        for _ in range(TRIALS // 4):
            rows, draws = [], []
            for place, quality in enumerate(np.linspace(spread, 0, count)):
                shared = random.normal(quality, 0.7, groups)
                table = pd.DataFrame({"group": range(groups)} | {key: random.normal(shared, 0.7) for key in "abc"})
                draws.append(resample(metrics, table))
                values = {key: each.value for key, each in draws[-1].items()}
                rows.append(
                    ScoredRow(
                        team="", system="", role=COUNTED, submission_id=place, metrics=values, slices={}, interval=None
                    )
                )
            ranking = Ranking.of(rule, metrics, rows)
            ranking.add_rank_ranges(ranking.ranked(rows), lambda row, key, draws=draws: draws[row.submission_id][key])
            held += [row.rank_range[0] <= rank <= row.rank_range[1] for rank, row in enumerate(rows, 1)]
        print(
            f"Rank ranges of a rule hold the true rank, {name.lower()}, {groups} groups: {np.mean(held):.1%}",
            flush=True,
        )
