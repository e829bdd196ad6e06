"""The options and the metrics of a table with a label and a score for each trial."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import Field

from speechboard_scoring.measures.detection import Costs, Crossing, Curve, interpolated_eer, log_costs
from speechboard_scoring.messages import Message, sentences
from speechboard_scoring.messages.findings import Findings
from speechboard_scoring.options import Options
from speechboard_scoring.statistics.metrics import Floats, Metric, Staged, Weighing, divide, undefined
from speechboard_scoring.statistics.slicing import Places

MIN_TRIALS_JUDGED = 100
MAX_COST = 1e200  # A larger one could overflow a sum, and counts as infinite.

Labels = NDArray[np.bool_]


class CostOptions(Options):
    p_target: float = Field(0.05, gt=0, lt=1, description=Message("The prior of a target trial in minDCF."))
    c_miss: float = Field(1.0, gt=0, le=1e6, description=Message("The cost of rejecting a target."))
    c_fa: float = Field(1.0, gt=0, le=1e6, description=Message("The cost of accepting a nontarget."))

    @property
    def costs(self) -> Costs:
        return Costs(self.p_target, self.c_miss, self.c_fa)


def report_one_label(labels: Floats, findings: Findings) -> None:
    if len(labels) and labels.min() == labels.max():
        findings.error("one-label", Message("All trials have the same label. The metrics need targets and nontargets."))


def report_decisions(scores: Floats, findings: Findings) -> None:
    given = scores[~np.isnan(scores)]
    if len(given) >= MIN_TRIALS_JUDGED and ((given == given.min()) | (given == given.max())).all():
        message = Message(
            "The scores take at most two values, like decisions. Send the scores from before any threshold."
        )
        findings.warning("decisions", message)


def trials_of(table: pd.DataFrame) -> tuple[Floats, Labels]:
    """Returns the scores and the labels. A missing trial is wrong at every threshold."""
    scores, is_target = table["score"].to_numpy(float), table["target"].to_numpy(bool)
    return np.where(np.isnan(scores), np.where(is_target, -np.inf, np.inf), scores), is_target


def detector_metrics(costs: Costs, eer: Callable[[Crossing], Floats] = interpolated_eer) -> tuple[Metric, ...]:
    def are_wrong(scores: Floats, is_target: Labels) -> Floats:
        return ((scores >= costs.threshold) != is_target).astype(float)

    min_dcf_description = Message(
        "The cost of misses and false alarms at the best threshold, if {percent}% of trials were targets. "
        "A system that knows nothing gets 1.",
        percent=f"{100 * costs.p_target:g}",
    )
    if costs.c_miss != costs.c_fa:
        prices = Message("A miss costs {miss:g} and a false alarm {other:g}.", miss=costs.c_miss, other=costs.c_fa)
        min_dcf_description = sentences(min_dcf_description, prices)
    return (
        # Its threshold is chosen on the test set, which makes it too low by more than the draws can show.
        Metric("min_dcf", "minDCF", min_dcf_description, _min_cost(costs), "lower", decimals=4, has_interval=False),
        Metric(
            "eer",
            "EER",
            Message("The rate at which misses and false alarms are equal."),
            _eer(eer),
            "lower",
            percent=True,
        ),
        Metric(
            "act_dcf",
            "actDCF",
            Message(
                "The cost where scores are taken as log-likelihood ratios, and accepted from {threshold:.3g} on.",
                threshold=costs.threshold,
            ),
            _of_label_means(are_wrong, costs.of),
            "lower",
            decimals=4,
        ),
        Metric(
            "cllr",
            "Cllr",
            Message(
                "How well the scores serve as log-likelihood ratios, in bits. Scores of 0 get 1. "
                "It has no value if a trial is missing."
            ),
            _of_label_means(log_costs, lambda of_targets, of_others: (of_targets + of_others) / 2),
            "lower",
            decimals=4,
        ),
    )


def _min_cost(costs: Costs) -> Staged:
    def prepare(table: pd.DataFrame) -> Weighing:
        if table.empty:
            return undefined
        curve = Curve(*trials_of(table))
        return lambda weights: costs.of(*curve.rates(weights)).min(axis=1)

    return Staged(prepare)


def _eer(measure: Callable[[Crossing], Floats]) -> Staged:
    def prepare(table: pd.DataFrame, groups: Places | None = None) -> Weighing:
        if table.empty:
            return undefined
        curve = Curve(*trials_of(table))
        crossing = curve.crossing if groups is None else curve.crossing_of_groups(groups)
        return lambda weights: measure(crossing(weights))

    return Staged(prepare, prepare)


def _of_label_means(cost: Callable[[Floats, Labels], Floats], combine: Callable[[Floats, Floats], Floats]) -> Staged:
    """`combine` gets the mean cost of the targets, and that of the nontargets."""

    def prepare(table: pd.DataFrame, groups: Places | None = None) -> Weighing:
        scores, is_target = trials_of(table)
        costs = cost(scores, is_target)
        is_infinite = costs > MAX_COST
        costs[is_infinite] = 0
        parts = [costs * is_target, is_target, costs * ~is_target, ~is_target, is_infinite]
        terms = np.array(parts if groups is None else [np.bincount(groups, part) for part in parts], float)

        def weigh(weights: Floats) -> Floats:
            of_targets, targets, of_others, others, infinite = terms @ weights.T
            return np.where(infinite > 0, np.nan, combine(divide(of_targets, targets), divide(of_others, others)))

        return weigh

    return Staged(prepare, prepare)
