"""Measures of how well scores separate two poles, where each speaker counts as often as its weight."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from speechboard_scoring.statistics.metrics import Floats, divide


class Tally(NamedTuple):
    """The weight of each pole at each distinct score, from the highest down. A row is a weighting."""

    positive: Floats
    negative: Floats


def tally(scores: Floats, is_positive: NDArray[np.bool_], weights: Floats) -> Tally:
    if not len(scores):
        return Tally(*np.zeros((2, len(weights), 1)))
    order = np.argsort(-scores, kind="stable")
    starts = np.flatnonzero(np.diff(scores[order], prepend=np.inf))
    return Tally(
        *(np.add.reduceat(weights[:, order] * pole[order], starts, axis=1) for pole in (is_positive, ~is_positive))
    )


def auroc(counts: Tally) -> Floats:
    above = np.cumsum(counts.positive, axis=1) - counts.positive / 2  # Ties count half.
    return divide((above * counts.negative).sum(axis=1), counts.positive.sum(axis=1) * counts.negative.sum(axis=1))


def roc_curve(positive: Floats, negative: Floats) -> tuple[Floats, Floats]:
    """Returns false and true positive rates of one weighting, at the points that scikit-learn keeps by default."""
    steps = np.array([negative, positive])[:, positive + negative > 0]
    corners = np.append((steps[:, 1:] != steps[:, :-1]).any(axis=0), True)
    corners[0] = True
    totals = np.pad(np.cumsum(steps, axis=1)[:, corners], ((0, 0), (1, 0)))
    return totals[0] / totals[0, -1], totals[1] / totals[1, -1]


def equal_error_rate(counts: Tally) -> Floats:
    rates = np.full(len(counts.positive), np.nan)
    for index in np.flatnonzero(_has_both_poles(counts)):
        false_positive, true_positive = roc_curve(counts.positive[index], counts.negative[index])
        closest = np.argmin(np.abs(1 - true_positive - false_positive))
        rates[index] = (1 - true_positive[closest] + false_positive[closest]) / 2
    return rates


def oracle_f1(counts: Tally) -> Floats:
    """Thresholds lie between distinct scores, so calling every speaker positive is not among them."""
    hits, called = np.cumsum(counts.positive, axis=1), np.cumsum(counts.positive + counts.negative, axis=1)
    between = (called > 0) & (called < called[:, -1:])
    best = np.where(between, divide(2 * hits, called + hits[:, -1:]), 0).max(axis=1)
    return np.where(between.any(axis=1) & _has_both_poles(counts), best, np.nan)


def _has_both_poles(counts: Tally) -> NDArray[np.bool_]:
    return (counts.positive.sum(axis=1) > 0) & (counts.negative.sum(axis=1) > 0)
