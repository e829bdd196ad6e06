"""How often intervals hold the true value, and how often equal systems are called different. All data is synthetic.

python -m benchmarks.calibration
"""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import expit

from speechboard_scoring import resampling
from speechboard_scoring.measures.bleu import ORDERS, count_columns
from speechboard_scoring.metrics import Metric, mean, ratio
from speechboard_scoring.resampling import LEVEL, MIN_GROUPS, compare, interval, rank_ranges, resample
from speechboard_scoring.s2st.metrics import BLEU
from speechboard_scoring.stance.metrics import METRICS as STANCE_METRICS

TRIALS = {5: 600, MIN_GROUPS: 1000, 20: 600, 50: 600, 200: 600}  # by the number of groups
POPULATION = 200_000

Random = np.random.Generator
# Yields the statistics of one system after another: all equally good, and all on one new test set.
Systems = Callable[[Random, int], Iterator[pd.DataFrame]]


def meetings(random: Random, groups: int) -> Iterator[pd.DataFrame]:
    """The longest of ten sessions has about six times the words of the shortest."""
    words = np.ceil(random.lognormal(8, 0.6, groups)).astype(int)
    difficulty = random.normal(-0.9, 0.5, groups)
    while True:
        errors = random.binomial(words, expit(difficulty + random.normal(0, 0.2, groups)))
        yield pd.DataFrame({"group": np.arange(groups), "errors": errors, "words": words})


def sessions(random: Random, groups: int) -> Iterator[pd.DataFrame]:
    group = np.repeat(np.arange(groups), random.integers(2, 16, groups))
    ease = random.normal(1, 0.6, groups)[group] + random.normal(0, 1, len(group))
    while True:
        correct = random.random(len(group)) < expit(ease + random.normal(0, 0.3, groups)[group])
        yield pd.DataFrame({"group": group, "correct": correct})


def questions(random: Random, groups: int) -> Iterator[pd.DataFrame]:
    ease = random.normal(1.5, 1, groups)
    while True:
        yield pd.DataFrame({"group": np.arange(groups), "correct": random.random(groups) < expit(ease)})


def utterances(random: Random, groups: int) -> Iterator[pd.DataFrame]:
    wanted = ORDERS + np.ceil(random.lognormal(2.5, 0.6, groups)).astype(int)
    ease = random.normal(0.6, 0.6, groups)
    while True:
        length = np.maximum(ORDERS, random.binomial(2 * wanted, 0.49))
        ngrams = [length - order for order in range(ORDERS)]
        chance = expit(ease + random.normal(0, 0.4, groups))
        matched = [random.binomial(length, chance)]
        for possible in ngrams[1:]:
            matched.append(random.binomial(np.minimum(matched[-1], possible), chance))
        counts = dict(zip(count_columns("bleu"), [wanted, *matched, *ngrams], strict=True))
        yield pd.DataFrame({"group": np.arange(groups), "bleu": 0.0, **counts})


def conversations(random: Random, groups: int) -> Iterator[pd.DataFrame]:
    """Two speakers each, whose scores move together."""
    group = np.repeat(np.arange(groups), 2)
    positive = random.integers(0, 2, len(group))
    heard = 0.9 * positive + random.normal(0, 0.5, groups)[group] + random.normal(0, 0.6, len(group))
    unused = dict.fromkeys(["flip_rate", "disagreement", "signed_probability", "kept"], 0.0)
    while True:
        score = heard + random.normal(0, 0.6, len(group))
        yield pd.DataFrame({"group": group, "dimension": 0, "positive": positive, "score": score, **unused})


@dataclass
class Scenario:
    name: str
    metric: Metric
    systems: Systems

    @cached_property
    def truth(self) -> float | None:
        return self.metric.of(next(self.systems(np.random.default_rng(0), POPULATION)))

    def rates(self, groups: int, trials: int) -> tuple[float, float]:
        """The shares of intervals that hold the truth, and of pairs of equal systems that are called different."""
        random, covered, different = np.random.default_rng(groups), [], []
        for _ in range(trials):
            systems = self.systems(random, groups)
            pair = [draws for _ in range(2) for draws in resample([self.metric], next(systems)).values()]
            covered += [low <= self.truth <= high for low, high in map(interval, pair)]
            if len(pair) == 2:
                different.append(compare(*pair).p_value < LEVEL)
        return float(np.mean(covered)), float(np.mean(different))


ACCURACY = Metric("accuracy", "Accuracy", "", mean("correct"))
SCENARIOS = {
    "wer": Scenario("WER, uneven sessions", Metric("wer", "WER", "", ratio("errors", "words")), meetings),
    "sessions": Scenario("Accuracy, 2 to 15 questions a session", ACCURACY, sessions),
    "questions": Scenario("Accuracy, single questions", ACCURACY, questions),
    "bleu": Scenario("BLEU, utterances", BLEU, utterances),
    "auroc": Scenario("AUROC, two speakers a conversation", STANCE_METRICS[0], conversations),
}


def print_seconds(label: str, work: Callable[..., object], *arguments: object) -> None:
    started = time.perf_counter()
    work(*arguments)
    print(f"{label}: {time.perf_counter() - started:.2f} s")


def main() -> None:
    resampling.MIN_GROUPS = min(TRIALS)  # to show why the limit is where it is
    print("| Covered / called different, % |", " | ".join(f"{groups} groups" for groups in TRIALS), "|")
    print("| --- |" + " ---: |" * len(TRIALS))
    for scenario in SCENARIOS.values():
        rates = [scenario.rates(groups, trials) for groups, trials in TRIALS.items()]
        print(f"| {scenario.name} |", " | ".join(f"{100 * a:.1f} / {100 * b:.1f}" for a, b in rates), "|", flush=True)
    random = np.random.default_rng(0)
    for key, groups in (("bleu", 20_000), ("auroc", 36_000)):
        metric, table = SCENARIOS[key].metric, next(SCENARIOS[key].systems(random, groups))
        print_seconds(f"Draws of {metric.label}, {groups:,} groups", resample, [metric], table)
    systems = meetings(random, 50)
    board = [resample([SCENARIOS["wer"].metric], next(systems))["wer"] for _ in range(500)]
    print_seconds("Rank ranges of 500 systems", rank_ranges, board, True)


if __name__ == "__main__":
    main()
