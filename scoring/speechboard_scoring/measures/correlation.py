"""How well numbers agree with the true ones, where each pair counts as often as its weight.

SciPy's correlations take no weights, and a bootstrap would call them a thousand times. The tests hold these to them.
Each function does its work on the pairs once, and returns what gives a value for each weighting.
"""

from typing import NamedTuple

import numpy as np

from speechboard_scoring.statistics.metrics import Floats, Weighing, divide
from speechboard_scoring.statistics.slicing import Places

SAMPLE, FEW = 1000, 100
ROUNDING = 1e-11  # The mean of equal numbers can miss them by this share, which is no spread.


class _Moments(NamedTuple):
    shift: Floats  # It is the difference of the means.
    true_variance: Floats
    variance: Floats
    covariance: Floats


def mse(true: Floats, predicted: Floats) -> Weighing:
    squares = (true - predicted) ** 2
    return lambda weights: divide(weights @ squares, weights.sum(axis=1))


def ccc(true: Floats, predicted: Floats) -> Weighing:
    def weigh(weights: Floats) -> Floats:
        shift, true_variance, variance, covariance = _moments(true, predicted, weights)
        return divide(2 * covariance, true_variance + variance + shift**2)

    return weigh


def pearson(true: Floats, predicted: Floats) -> Weighing:
    def weigh(weights: Floats) -> Floats:
        _, true_variance, variance, covariance = _moments(true, predicted, weights)
        return divide(covariance, np.sqrt(true_variance * variance)).clip(-1, 1)

    return weigh


def spearman(true: Floats, predicted: Floats) -> Weighing:
    sides = _dense_ranks(true), _dense_ranks(predicted)

    def weigh(weights: Floats) -> Floats:
        first, second = (_mean_ranks(ranks, weights) for ranks in sides)
        return pearson(first, second)(weights)

    return weigh


def kendall(true: Floats, predicted: Floats) -> Weighing:
    """This is tau-b."""
    # Sorted by both, equal pairs lie together. They are taken as one, with all their weight.
    coarse, fine = sorted([_dense_ranks(true), _dense_ranks(predicted)], key=np.max)
    classes = int(coarse.max()) + 1
    pairs = fine * classes + coarse
    order = np.argsort(pairs)
    pairs = pairs[order]
    starts = np.flatnonzero(np.diff(pairs, prepend=-1))
    fine, coarse = np.divmod(pairs[starts], classes)

    def weigh(weights: Floats) -> Floats:
        own = np.add.reduceat(weights.take(order, axis=1), starts, axis=1)
        sums = own.sum(axis=1, keepdims=True), _totals(coarse, own), _totals(fine, own), own
        every, tied_in_coarse, tied_in_fine, tied_in_both = (np.vecdot(each, each) / 2 for each in sums)
        untied = every - tied_in_coarse - tied_in_fine + tied_in_both
        spread = np.sqrt((every - tied_in_coarse) * (every - tied_in_fine))
        return divide(untied - 2 * _inversions(coarse, own), spread).clip(-1, 1)

    return weigh


def _moments(true: Floats, predicted: Floats, weights: Floats) -> _Moments:
    """The moments are divided by N. Either side may have a row for each weighting."""
    total = weights.sum(axis=1)
    means = [divide(np.vecdot(weights, side), total) for side in (true, predicted)]
    first, second = true - means[0][:, None], predicted - means[1][:, None]
    weighted = weights * first
    variances = divide(np.vecdot(weighted, first), total), divide(np.vecdot(weights * second, second), total)
    spreads = [variance > (ROUNDING * mean) ** 2 for variance, mean in zip(variances, means, strict=True)]
    covariance = divide(np.vecdot(weighted, second), total) * spreads[0] * spreads[1]
    return _Moments(means[0] - means[1], variances[0] * spreads[0], variances[1] * spreads[1], covariance)


def _dense_ranks(values: Floats) -> Places:
    """Ratings take few values, among which a search is quicker than sorting the places."""
    if len(np.unique(values[:SAMPLE])) <= FEW:
        return np.unique(values).searchsorted(values)
    return np.unique(values, return_inverse=True)[1]


def _totals(ranks: Places, weights: Floats) -> Floats:
    return np.array([np.bincount(ranks, row) for row in weights], float)


def _mean_ranks(ranks: Places, weights: Floats) -> Floats:
    totals = _totals(ranks, weights)
    return (totals.cumsum(axis=1) - totals / 2).take(ranks, axis=1)


def _inversions(ranks: Places, weights: Floats) -> Floats:
    """Returns the weight of the pairs whose earlier rank is the larger, in one pass for each bit of the ranks.

    Such a pair is counted at the highest bit in which it differs. Ranks that agree above that bit lie together then,
    in their first order, because each pass ends by moving those with a 0 in front.
    """
    total, ranks = np.zeros(len(weights)), ranks.astype(np.min_scalar_type(ranks.max()))
    for bit in reversed(range(int(ranks.max()).bit_length())):
        higher, is_one = ranks >> bit >> 1, (ranks >> bit & 1).astype(bool)
        starts = np.flatnonzero(higher[1:] != higher[:-1]) + 1
        ones = weights * is_one
        zeros, earlier = weights - ones, ones.cumsum(axis=1)
        total += np.vecdot(zeros, earlier) - np.vecdot(np.add.reduceat(zeros, starts, axis=1), earlier[:, starts - 1])
        order = np.argsort(is_one, kind="stable")
        ranks, weights = ranks[order], weights.take(order, axis=1)
    return total
