"""Miss and false alarm rates of a detector over all its thresholds, and the figures made of them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from speechboard_scoring.statistics.metrics import Floats, divide


class Rates(NamedTuple):
    """A row for each weighting, and a column for each threshold, from accepting nothing to accepting all."""

    miss: Floats
    false_alarm: Floats
    thresholds: Floats  # the lowest score that is accepted


def error_rates(scores: Floats, is_target: NDArray[np.bool_]) -> Callable[[Floats], Rates]:
    """Sorts once, for any number of weightings. Equal scores are always on one side of a threshold."""
    order = np.argsort(-scores)
    ranked, targets = scores[order], is_target[order]
    starts = np.flatnonzero(np.concatenate([[True], ranked[1:] != ranked[:-1]]))
    has_target, has_other = np.logical_or.reduceat(targets, starts), np.logical_or.reduceat(~targets, starts)
    # Scores of one label in a row are one straight piece of the curve, so only its ends need a threshold.
    is_mixed = has_target & has_other
    starts = starts[np.concatenate([[True], is_mixed[1:] | is_mixed[:-1] | (has_target[1:] != has_target[:-1])])]
    cells = np.empty(len(scores), np.intp)
    cells[order] = np.arange(1, len(starts) + 1).repeat(np.diff(starts, append=len(scores))) * 2 + targets
    thresholds = np.concatenate([[np.inf], ranked[np.append(starts[1:], len(scores)) - 1]])

    def rates(weights: Floats) -> Rates:
        sums = np.array([np.bincount(cells, row, 2 * len(thresholds)) for row in weights], float)
        accepted = sums.reshape(len(weights), len(thresholds), 2).cumsum(axis=1)
        shares = divide(accepted, np.broadcast_to(accepted[:, -1:], accepted.shape))
        return Rates(1 - shares[..., 1], shares[..., 0], thresholds)

    return rates


def detection_costs(rates: Rates, p_target: float) -> Floats:
    """Each cost is divided by that of the better of accepting all and accepting nothing."""
    return (p_target * rates.miss + (1 - p_target) * rates.false_alarm) / min(p_target, 1 - p_target)


def crossing(rates: Rates) -> Floats:
    """Returns the equal error rate, with straight lines between the thresholds."""
    gaps = rates.miss - rates.false_alarm  # The gaps fall from 1 to -1.
    rows, after = np.arange(len(gaps)), (gaps <= 0).argmax(axis=1)
    share = gaps[rows, after - 1] / (gaps[rows, after - 1] - gaps[rows, after])
    return rates.miss[rows, after - 1] + share * (rates.miss[rows, after] - rates.miss[rows, after - 1])
