"""How often intervals hold the true value, and how often equal systems are called different. All data is synthetic.

python -m benchmarks.calibration [SCENARIO]...        (about an hour for all)
"""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, islice, product

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.calibration_ratings import listening_tests, print_category_ranges
from benchmarks.calibration_tables import attributes, emotions, ratings, recordings, spoofs
from speechboard_scoring.families.detectors import detector_metrics
from speechboard_scoring.measures.bleu import ORDERS, count_columns
from speechboard_scoring.measures.detection import Costs, nearest_eer
from speechboard_scoring.statistics import resampling
from speechboard_scoring.statistics.averaging import GROUPS, POOLED, averaged
from speechboard_scoring.statistics.metrics import Floats, Metric, mean, ratio
from speechboard_scoring.statistics.resampling import (
    LEVEL,
    MIN_GROUPS,
    compare,
    compare_together,
    interval,
    rank_ranges,
    resample,
)
from speechboard_scoring.tasks.classification.statistics import METRICS as CLASS_METRICS
from speechboard_scoring.tasks.regression.statistics import METRICS as NUMBER_METRICS
from speechboard_scoring.tasks.s2st.metrics import BLEU
from speechboard_scoring.tasks.stance.metrics import METRICS as STANCE_METRICS

TRIALS = {5: 600, MIN_GROUPS: 1000, 20: 600, 50: 600, 200: 600}  # by the number of groups
RANK_TRIALS = {5: 1000, 20: 600, 100: 200, 200: 200}  # by the number of systems
POPULATION = 200_000
MIN_COVERAGE = 0.92  # This holds wherever an interval is shown.

Random = np.random.Generator
# Yields the statistics of one system after another: all equally good, and all on one new test set.
Systems = Callable[[Random, int], Iterator[pd.DataFrame]]


def meetings(random: Random, groups: int, hardship: Floats | float = 0) -> Iterator[pd.DataFrame]:
    """The longest of ten sessions has about six times the words of the shortest."""
    words = np.ceil(random.lognormal(8, 0.6, groups)).astype(int)
    difficulty = random.normal(-0.9, 0.5, groups) + hardship
    while True:
        errors = random.binomial(words, expit(difficulty + random.normal(0, 0.2, groups)))
        yield pd.DataFrame({"group": np.arange(groups), "errors": errors, "words": words})


def scenarios(shares: Sequence[int]) -> Systems:
    """Meetings of several scenarios in these proportions, each scenario harder than the one before."""

    def systems(random: Random, groups: int) -> Iterator[pd.DataFrame]:
        scenario = np.resize(np.repeat(np.arange(len(shares)), shares), groups)
        for table in meetings(random, groups, 0.6 * scenario):
            yield table.assign(scenario=scenario)

    return systems


def typed_questions(random: Random, groups: int) -> Iterator[pd.DataFrame]:
    """Each session has questions of several types, so the draws cannot be made within a type."""
    for table in sessions(random, groups):
        yield table.assign(type=np.resize([0, 1, 0, 2, 0, 1], len(table)))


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


def enrolments(random: Random, groups: int) -> Iterator[pd.DataFrame]:
    """Each enrolled speaker has 10 targets and 30 nontargets, and is easier or harder than others."""
    group, target = np.repeat(np.arange(groups), 40), np.resize([1, 0, 0, 0], 40 * groups)
    apart = 3 * target + random.normal(0, 0.3, groups)[group] + random.normal(0, 0.8, len(group))
    while True:
        yield pd.DataFrame({"group": group, "target": target, "score": apart + random.normal(0, 0.5, len(group))})


def crossed_trials(random: Random, groups: int) -> Iterator[pd.DataFrame]:
    """As in VoxCeleb, each test recording is of an enrolled speaker, who is as easy or as hard on that side."""
    group, target = np.repeat(np.arange(groups), 40), np.resize([1, 0, 0, 0], 40 * groups)
    tested = np.where(target, group, (group + random.integers(1, groups, len(group))) % groups)
    own = random.normal(0, 0.3, groups)
    apart = 3 * target + own[group] + own[tested] + random.normal(0, 0.8, len(group))
    while True:
        yield pd.DataFrame({"group": group, "target": target, "score": apart + random.normal(0, 0.5, len(group))})


def read_speech(random: Random, groups: int) -> Iterator[pd.DataFrame]:
    """Some speakers are harder than others, in all of their utterances."""
    group = np.repeat(np.arange(groups), 30)
    words = np.ceil(random.lognormal(2.8, 0.6, len(group))).astype(int)
    difficulty = random.normal(-2.5, 0.4, groups)[group] + random.normal(0, 0.5, len(group))
    while True:
        yield pd.DataFrame({"group": group, "errors": random.binomial(words, expit(difficulty)), "words": words})


@dataclass
class Scenario:
    name: str
    metric: Metric
    systems: Systems
    average: str = POOLED

    def __post_init__(self) -> None:
        self.shown_from = max(MIN_GROUPS, self.metric.min_groups)
        self.metric = averaged(replace(self.metric, min_groups=0), self.average, "group")

    @cached_property
    def truth(self) -> float | None:
        return self.metric.of(next(self.systems(np.random.default_rng(0), POPULATION)))

    def rates(self, groups: int, trials: int) -> tuple[float, float] | None:
        """The shares of shown intervals that hold the truth, and of pairs of equal systems called different."""
        random, covered, different = np.random.default_rng(groups), [], []
        for _ in range(trials):
            systems = self.systems(random, groups)
            pair = [draws for _ in range(2) for draws in resample([self.metric], next(systems), self.average).values()]
            covered += [low <= self.truth <= high for low, high in filter(None, map(interval, pair))]
            if len(pair) == 2:
                different.append(compare(*pair).p_value < LEVEL)
        return (float(np.mean(covered)), float(np.mean(different))) if different else None


ACCURACY = Metric("accuracy", "Accuracy", "", mean("correct"))
WER = Metric("wer", "WER", "", ratio("errors", "words"), "lower")
MIN_DCF, EER, _, _ = detector_metrics(Costs(0.05))
SPOOF_METRICS = detector_metrics(Costs(0.95, 1, 10), nearest_eer)[1:]
OF_RECORDINGS, OF_SYSTEMS = NUMBER_METRICS[:5], NUMBER_METRICS[5:]
SCENARIOS = {
    "wer": Scenario("WER, uneven sessions", WER, meetings),
    "sessions": Scenario("Accuracy, 2 to 15 questions a session", ACCURACY, sessions),
    "questions": Scenario("Accuracy, single questions", ACCURACY, questions),
    "bleu": Scenario("BLEU, utterances", BLEU, utterances),
    "auroc": Scenario("AUROC, two speakers a conversation", STANCE_METRICS[0], conversations),
    "min_dcf": Scenario("minDCF, if it had an interval", replace(MIN_DCF, has_interval=True), enrolments),
    "eer": Scenario("EER, 40 trials a speaker", EER, enrolments),
    "crossed": Scenario("EER, the same speakers on both sides", EER, crossed_trials),
    "speakers": Scenario("WER, 30 utterances a speaker", WER, read_speech),
    "groups": Scenario("WER, mean of sessions", WER, meetings, GROUPS),
    "even": Scenario("WER, mean of 5 equal scenarios", WER, scenarios([1] * 5), "scenario"),
    "uneven": Scenario("WER, mean of 3 scenarios, sized 1 : 3 : 6", WER, scenarios([1, 3, 6]), "scenario"),
    "types": Scenario("Accuracy, mean of 3 types that share sessions", ACCURACY, typed_questions, "type"),
    **{each.key: Scenario(f"{each.label}, 8 classes, 30 a speaker", each, emotions) for each in CLASS_METRICS[:2]},
    "single_f1": Scenario("Macro F1, 4 classes, single recordings", CLASS_METRICS[0], recordings),
    **{each.key: Scenario(f"{each.label}, 10 recordings a speaker", each, attributes) for each in OF_RECORDINGS},
    **{each.key: Scenario(f"{each.label}, 10 recordings a system", each, ratings) for each in OF_SYSTEMS},
    **{f"spoof_{each.key}": Scenario(f"{each.label}, spoofs, 40 a speaker", each, spoofs) for each in SPOOF_METRICS},
}


def rank_coverage(count: int, spread: float, groups: int, trials: int) -> tuple[float, float, float]:
    """The share of rank ranges that hold the true rank, that of the first and the last system, and their mean width.

    The systems lie evenly on `spread` points of WER, and some are three times as erratic as others. With a spread
    near zero they are equal to any test set, yet have an order, so a range holds only if it reaches its true rank.
    """
    random, held, widths = np.random.default_rng([count, groups]), [], []
    rates, noise = 0.25 + np.linspace(0, spread / 100, count), np.resize([0.1, 0.2, 0.3], count)
    for _ in range(trials):
        words = np.ceil(random.lognormal(8, 0.6, groups))
        shared = words * random.lognormal(-(0.35**2) / 2, 0.35, groups)
        errors = rates[:, None] * shared * random.lognormal(-(noise**2) / 2, noise, (groups, count)).T
        table = pd.DataFrame({"group": np.arange(groups), "words": words} | {f"e{n}": e for n, e in enumerate(errors)})
        metrics = [Metric(f"e{number}", "", "", ratio(f"e{number}", "words"), "lower") for number in range(count)]
        ranges = rank_ranges(list(resample(metrics, table).values()), metrics[0])
        held.append([best <= rank <= worst for rank, (best, worst) in enumerate(ranges, 1)])
        widths += [worst - best + 1 for best, worst in ranges]
    return float(np.mean(held)), float(np.mean(np.array(held)[:, [0, -1]])), float(np.mean(widths))


def print_rank_coverage() -> None:
    print("| Held / held at the ends, %; mean width | 5 systems | 20 systems | 100 systems | 200 systems |")
    print("| --- |" + " ---: |" * 4)
    for groups, (name, spread) in product((MIN_GROUPS, 50), {"Equal": 1e-9, "Close": 2, "Far apart": 20}.items()):
        results = [rank_coverage(count, spread, groups, trials) for count, trials in RANK_TRIALS.items()]
        cells = (f"{100 * held:.1f} / {100 * ends:.1f}; {width:.1f}" for held, ends, width in results)
        print(f"| {name}, {groups} groups |", " | ".join(cells), "|", flush=True)


def print_seconds(label: str, work: Callable[..., object], *arguments: object) -> None:
    started = time.perf_counter()
    work(*arguments)
    print(f"{label}: {time.perf_counter() - started:.2f} s")


def print_false_pairs() -> None:
    """Among equal systems, some pair should be called different on no more than 5% of the test sets."""
    for count, groups in product((3, 12), (MIN_GROUPS, 50, 200)):
        random, called = np.random.default_rng([count, groups]), []
        for _ in range(TRIALS[groups]):
            draws = [resample([WER], table)["wer"] for table in islice(meetings(random, groups), count)]
            called.append(any(each.p_value < LEVEL for _, each in compare_together(list(combinations(draws, 2)))))
        print(f"{count} equal systems, {groups} groups: some pair differs on {np.mean(called):.1%}", flush=True)


def print_times() -> None:
    random = np.random.default_rng(0)
    for key, groups in (("bleu", 20_000), ("auroc", 36_000)):
        metric, table = SCENARIOS[key].metric, next(SCENARIOS[key].systems(random, groups))
        print_seconds(f"Draws of {metric.label}, {groups:,} groups", resample, [metric], table)
    systems = meetings(random, 50)
    board = [resample([SCENARIOS["wer"].metric], next(systems))["wer"] for _ in range(500)]
    print_seconds("Rank ranges of 500 systems", rank_ranges, board, WER)


def main() -> None:
    wanted = sys.argv[1:] or ["boards", "categories", *SCENARIOS, "listeners", "times"]
    if "boards" in wanted:
        print_rank_coverage()
        print_false_pairs()
    if "categories" in wanted:
        print_category_ranges()
    too_narrow = listening_tests(MIN_COVERAGE) if "listeners" in wanted else []
    resampling.MIN_GROUPS = min(TRIALS)  # to show why the limit is where it is
    print("| Covered / called different, % |", " | ".join(f"{groups} groups" for groups in TRIALS), "|")
    print("| --- |" + " ---: |" * len(TRIALS))
    for key, scenario in ((key, SCENARIOS[key]) for key in wanted if key in SCENARIOS):
        rates = [scenario.rates(groups, trials) for groups, trials in TRIALS.items()]
        shown = [each[0] for groups, each in zip(TRIALS, rates, strict=True) if each and groups >= scenario.shown_from]
        if min(shown) < MIN_COVERAGE and (key != "min_dcf" or MIN_DCF.has_interval):
            too_narrow.append(scenario.name)
        cells = (f"{100 * each[0]:.1f} / {100 * each[1]:.1f}" if each else "none given" for each in rates)
        print(f"| {scenario.name} |", " | ".join(cells), "|", flush=True)
    if "times" in wanted:
        print_times()
    if too_narrow:
        sys.exit(f"These intervals are shown, and cover less than {MIN_COVERAGE:.0%}: {'; '.join(too_narrow)}.")


if __name__ == "__main__":
    main()
