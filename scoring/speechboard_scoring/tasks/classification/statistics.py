"""The metrics of a table with a label and a prediction for each recording."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from speechboard_scoring.measures.classes import Counts, accuracy, counts_of, macro_f1, mean_recall
from speechboard_scoring.messages import Message
from speechboard_scoring.statistics.metrics import Floats, Metric, Staged, Weighing
from speechboard_scoring.statistics.slicing import Places


def coded(table: pd.DataFrame) -> tuple[Places, Places, list[str]]:
    """Returns the labels and the predictions as places among the classes, and those. A missing prediction is -1."""
    (labels, true), (predictions, predicted) = (table[name].factorize() for name in ("label", "prediction"))
    places = {name: place for place, name in enumerate(dict.fromkeys([*true, *predicted]))}
    return labels, np.array([*map(places.__getitem__, predicted), -1])[predictions], list(places)


def _of_counts(measure: Callable[[Counts], Floats]) -> Staged:
    def prepare(table: pd.DataFrame) -> Weighing:
        labels, predictions, classes = coded(table)
        return lambda weights: measure(counts_of(labels, predictions, len(classes), weights))

    return Staged(prepare)


METRICS = (
    Metric(
        "macro_f1",
        Message("Macro F1"),
        Message("The mean F1 of the classes, so a rare class counts as much as a common one."),
        _of_counts(macro_f1),
        percent=True,
    ),
    Metric(
        "uar",
        "UAR",
        Message("Unweighted average recall: the mean over the classes of the share that was recognized."),
        _of_counts(mean_recall),
        percent=True,
    ),
    Metric(
        "accuracy",
        Message("Accuracy"),
        Message("The share of recordings that got the right class."),
        _of_counts(accuracy),
        percent=True,
    ),
)
