"""The metrics of a table with a row for each trial."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from speechboard_scoring.measures.detection import Rates, crossing, detection_costs, error_rates
from speechboard_scoring.messages import Message
from speechboard_scoring.statistics.metrics import Floats, Metric, Staged, Weighing


def worst_case_scores(table: pd.DataFrame) -> Floats:
    """A missing trial is wrong at every threshold."""
    scores = table["score"].to_numpy(float)
    return np.where(np.isnan(scores), np.where(table["target"].to_numpy(bool), -np.inf, np.inf), scores)


def rates_of(table: pd.DataFrame) -> Callable[[Floats], Rates]:
    return error_rates(worst_case_scores(table), table["target"].to_numpy(bool))


def metrics_for(p_target: float) -> tuple[Metric, ...]:
    return (
        Metric(
            "min_dcf",
            "minDCF",
            Message(
                "The cost of misses and false alarms at the best threshold, if {percent}% of trials were targets. "
                "A system that knows nothing gets 1.",
                percent=f"{100 * p_target:g}",
            ),
            _of_rates(lambda rates: detection_costs(rates, p_target).min(axis=1)),
            "lower",
            decimals=4,
            # Its threshold is chosen on the test set, which makes it too low by more than the draws can show.
            has_interval=False,
        ),
        Metric(
            "eer",
            "EER",
            Message("The rate at which misses and false alarms are equal."),
            _of_rates(crossing),
            "lower",
            percent=True,
        ),
    )


def _of_rates(measure: Callable[[Rates], Floats]) -> Staged:
    def prepare(table: pd.DataFrame) -> Weighing:
        if table.empty:
            return lambda weights: np.full(len(weights), np.nan)
        rates = rates_of(table)
        return lambda weights: measure(rates(weights))

    return Staged(prepare)
