"""Miss and false alarm rates of a detector over all its thresholds, and the figures made of them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from speechboard_scoring.statistics.metrics import Floats, divide
from speechboard_scoring.statistics.slicing import Places

STEPS_PER_STRETCH = 256


class Costs(NamedTuple):
    p_target: float
    c_miss: float = 1
    c_fa: float = 1

    def of(self, miss: Floats, false_alarm: Floats) -> Floats:
        """Each cost is divided by that of the better of accepting all and accepting nothing."""
        of_miss, of_false_alarm = self.c_miss * self.p_target, self.c_fa * (1 - self.p_target)
        return (of_miss * miss + of_false_alarm * false_alarm) / min(of_miss, of_false_alarm)

    @property
    def threshold(self) -> float:
        """A log-likelihood ratio from this on makes it cheaper to accept."""
        return float(np.log(self.c_fa * (1 - self.p_target) / (self.c_miss * self.p_target)))


class Crossing(NamedTuple):
    """The two thresholds between which the rates meet. Each row is a weighting's accepted nontargets and targets."""

    before: Floats
    after: Floats
    totals: Floats


class Curve:
    """Sorts once, for any number of weightings. Equal scores are always on one side of a threshold."""

    def __init__(self, scores: Floats, is_target: NDArray[np.bool_]) -> None:
        order = np.argsort(-scores)
        ranked, targets = scores[order], is_target[order]
        starts = np.flatnonzero(np.concatenate([[True], ranked[1:] != ranked[:-1]]))
        seen, sizes = np.concatenate([[0], targets.cumsum()]), np.diff(starts, append=len(scores))
        hits = seen[starts + sizes] - seen[starts]
        # Scores of one label in a row are one straight piece of the curve, so only its ends need a threshold.
        is_mixed, has_target = (hits > 0) & (hits < sizes), hits > 0
        starts = starts[np.concatenate([[True], is_mixed[1:] | is_mixed[:-1] | (has_target[1:] != has_target[:-1])])]
        # Each is the lowest score that is accepted, from accepting nothing to accepting all.
        self.thresholds: Floats = np.concatenate([[np.inf], ranked[np.append(starts[1:], len(scores)) - 1]])
        self._cells = np.empty(len(scores), np.intp)
        self._cells[order] = np.arange(1, len(starts) + 1).repeat(np.diff(starts, append=len(scores))) * 2 + targets

    def accepted(self, weights: Floats) -> Floats:
        """Returns the weight of the nontargets and of the targets, for each weighting and each threshold."""
        sums = np.array([np.bincount(self._cells, row, 2 * len(self.thresholds)) for row in weights], float)
        return sums.reshape(len(weights), len(self.thresholds), 2).cumsum(axis=1)

    def rates(self, weights: Floats) -> tuple[Floats, Floats]:
        """Returns the rates of misses and of false alarms, with a column for each threshold."""
        accepted = self.accepted(weights)
        return _rates(accepted, accepted[:, -1:])

    def crossing(self, weights: Floats) -> Crossing:
        accepted = self.accepted(weights)
        return _crossing(accepted, accepted[:, -1])[0]

    def crossing_of_groups(self, groups: Places) -> Callable[[Floats], Crossing]:
        """The weights are then those of the groups. Only the stretch where the rates meet is counted step by step."""
        from scipy.sparse import csr_array

        stretches, ones = len(self.thresholds) // STEPS_PER_STRETCH + 2, np.ones(len(groups))
        stretch, label = self._cells // (2 * STEPS_PER_STRETCH) + 1, self._cells % 2
        coarse = csr_array((ones, (2 * stretch + label, groups)), (2 * stretches, groups.max() + 1))
        fine = csr_array((ones, (self._cells, groups)), (2 * stretches * STEPS_PER_STRETCH, groups.max() + 1))

        def crossing(counts: Floats) -> Crossing:
            accepted = (coarse @ counts.T).T.reshape(len(counts), stretches, 2).cumsum(axis=1)
            (before, _, totals), ends = _crossing(accepted, accepted[:, -1])
            firsts = 2 * STEPS_PER_STRETCH * np.maximum(ends - 1, 0)
            sums = [
                fine[first : first + 2 * STEPS_PER_STRETCH] @ own for first, own in zip(firsts, counts, strict=True)
            ]
            steps = np.concatenate([before[:, None], np.reshape(sums, (len(counts), STEPS_PER_STRETCH, 2))], axis=1)
            return _crossing(steps.cumsum(axis=1), totals)[0]

        return crossing


def _rates(accepted: Floats, totals: Floats) -> tuple[Floats, Floats]:
    shares = divide(accepted, np.broadcast_to(totals, accepted.shape))
    return 1 - shares[..., 1], shares[..., 0]


def _crossing(accepted: Floats, totals: Floats) -> tuple[Crossing, Places]:
    miss, false_alarm = _rates(accepted, totals[:, None])
    rows, after = np.arange(len(accepted)), (miss - false_alarm <= 0).argmax(axis=1)  # The gaps fall from 1 to -1.
    return Crossing(accepted[rows, after - 1], accepted[rows, after], totals), after


def interpolated_eer(crossing: Crossing) -> Floats:
    """Returns the equal error rate, with a straight line between the thresholds."""
    (miss, false_alarm), (next_miss, next_false_alarm) = (_rates(each, crossing.totals) for each in crossing[:2])
    gap = miss - false_alarm
    return miss + gap / (gap - (next_miss - next_false_alarm)) * (next_miss - miss)


def nearest_eer(crossing: Crossing) -> Floats:
    """Returns the mean of the two rates where they are nearest, as ASVspoof does.

    Its curve has a point for each trial, and of equal scores it accepts the nontargets first.
    """
    (others_before, targets_before), (others_after, targets_after), (others, targets) = (each.T for each in crossing)
    # On each of the two legs, the rates would meet at this many accepted trials.
    on_first = divide((targets - targets_before) * others, targets).clip(others_before, others_after)
    on_second = divide((others - others_after) * targets, others).clip(targets_before, targets_after)
    points = [(others_after, np.ceil(on_second)), (others_after, np.floor(on_second))]
    points += [(np.ceil(on_first), targets_before), (np.floor(on_first), targets_before)]
    miss = np.array([divide(targets - accepted, targets) for _, accepted in points])
    false_alarm = np.array([divide(accepted, others) for accepted, _ in points])
    nearest = np.abs(miss - false_alarm).argmin(axis=0)  # Of two that are as near, it has the lower threshold.
    return ((miss + false_alarm) / 2)[nearest, np.arange(len(nearest))]


def log_costs(scores: Floats, is_target: NDArray[np.bool_]) -> Floats:
    """Returns what each log-likelihood ratio adds to Cllr, in bits."""
    with np.errstate(over="ignore"):
        return np.logaddexp(0, np.where(is_target, -scores, scores)) / np.log(2)


def shares_outranked(scores: Floats, is_target: NDArray[np.bool_]) -> Floats:
    """Returns for each trial the share of the other label's trials that lie on its wrong side. Ties count half."""
    shares = np.zeros(len(scores))
    for own, sign in ((is_target, -1), (~is_target, 1)):
        ours, theirs = sign * scores[own], np.sort(sign * scores[~own])
        shares[own] = (theirs.searchsorted(ours) + theirs.searchsorted(ours, "right")) / max(2 * len(theirs), 1)
    return shares
