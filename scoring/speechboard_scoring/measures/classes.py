"""How well classes were told apart, where each item counts as often as its weight."""

from typing import NamedTuple

import numpy as np

from speechboard_scoring.statistics.metrics import Floats, divide
from speechboard_scoring.statistics.slicing import Places


class Counts(NamedTuple):
    """Each has a row for each weighting, and a column for each class."""

    true: Floats
    predicted: Floats
    right: Floats


def counts_of(labels: Places, predictions: Places, classes: int, weights: Floats) -> Counts:
    """The prediction -1 is none. It is wrong, and adds to no class."""
    hits = np.where(labels == predictions, labels, -1)
    return Counts(
        *(
            np.reshape([np.bincount(codes, row, classes + 1)[1:] for row in weights], (len(weights), classes)).astype(
                float
            )
            for codes in (labels + 1, predictions + 1, hits + 1)
        )
    )


def accuracy(counts: Counts) -> Floats:
    return divide(counts.right.sum(axis=1), counts.true.sum(axis=1))


def macro_f1(counts: Counts) -> Floats:
    return _mean_of_classes(divide(2 * counts.right, counts.true + counts.predicted), counts)


def mean_recall(counts: Counts) -> Floats:
    return _mean_of_classes(divide(counts.right, counts.true), counts)


def _mean_of_classes(values: Floats, counts: Counts) -> Floats:
    """As in scikit-learn, a class counts if either side has it, and is 0 where its own figure is undefined."""
    return divide(np.nansum(values, axis=1), np.count_nonzero(counts.true + counts.predicted, axis=1).astype(float))
