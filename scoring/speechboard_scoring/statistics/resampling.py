"""Intervals, paired comparisons and rank ranges, by drawing whole groups with replacement.

The draws give a standard error, and Student's t turns it into all three.
docs/uncertainty.md has the method, and benchmarks/calibration.py the evidence for it.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import ndtr, stdtr, stdtrit

from speechboard_scoring.statistics.averaging import POOLED, strata
from speechboard_scoring.statistics.metrics import Floats, Metric, known
from speechboard_scoring.statistics.ranking import direction
from speechboard_scoring.statistics.slicing import Places, rows_by_code

# Stored draws are paired with new ones, so these four must never change.
SEED = 0
DRAWS = 1000
MIN_DRAWS = 200
WEIGHTS_IN_ALL = 20_000_000  # A longer table gets fewer draws, to bound the time.

WEIGHTS_AT_ONCE = 1_000_000  # This bounds the memory.
SYSTEMS_AT_ONCE = 128  # Each is compared with all that are behind it.
MAX_SYSTEMS_DRAWN = 150  # Finding the largest difference of each draw costs the square of this.
MIN_GROUPS = 10
MIN_STRATUM = 4  # Each value of an averaged column needs so many groups.
MAX_UNDEFINED_SHARE = 0.1  # This is a share of the draws.
LEVEL = 0.05
MAX_SHARE_AT_AN_END = 0.01  # A larger share of the draws piles up where few groups differ from the rest.
MIN_P = 0.001  # The draws say nothing of tails beyond this.
ROUNDING = 1e-12  # The same sum in another order can differ by this share.

Interval = tuple[float, float]


@dataclass(frozen=True)
class Draws:
    """One system's metric on the test set and on each resampled one; NaN on a draw that leaves it undefined."""

    value: float
    samples: Floats
    groups: int  # Where groups are drawn within strata, this is their effective number.

    def to_array(self) -> Floats:
        return np.concatenate([[self.value, self.groups], self.samples])

    @classmethod
    def from_array(cls, array: Floats) -> "Draws":
        return cls(float(array[0]), array[2:], int(array[1]))


@dataclass(frozen=True)
class Comparison:
    difference: float  # It is the first minus the second.
    interval: Interval
    p_value: float

    @property
    def p_text(self) -> str:
        return p_text(self.p_value)


def p_text(p_value: float) -> str:
    return f"≤ {MIN_P}" if p_value <= MIN_P else f"{p_value:.3f}"


def resample(metrics: Sequence[Metric], table: pd.DataFrame, average: str = POOLED) -> dict[str, Draws]:
    """Returns draws by metric, unless it has no interval, is undefined here or on many draws, or has too few groups."""
    codes, groups = pd.factorize(table["group"], sort=True)
    stratum_of = np.zeros(len(groups), np.intp)
    stratum_of[codes] = strata(table, average)
    members = rows_by_code(stratum_of)
    sizes = np.array([len(each) for each in members])
    if len(groups) < MIN_GROUPS or sizes.min() < MIN_STRATUM:
        return {}
    wanted = [metric for metric in metrics if metric.has_interval and len(groups) >= metric.min_groups]
    by_groups = {metric.key: weigh for metric in wanted if (weigh := metric.on_groups(table, codes))}
    by_rows = {metric.key: metric.on(table) for metric in wanted if metric.key not in by_groups}

    def weigh_all(keys: Iterable[str], counts: Floats) -> list[Floats]:
        weights = counts[:, codes] if by_rows else counts
        return [by_rows[key](weights) if key in by_rows else by_groups[key](counts) for key in keys]

    keys = [metric.key for metric in wanted]
    values = (known(value) for (value,) in weigh_all(keys, np.ones((1, len(groups)))))
    if not (defined := {key: value for key, value in zip(keys, values, strict=True) if value is not None}):
        return {}
    draws = min(DRAWS, max(MIN_DRAWS, WEIGHTS_IN_ALL // len(table)))
    at_once = max(1, WEIGHTS_AT_ONCE // len(table if by_rows else groups))
    batches = [weigh_all(defined, counts) for counts in _counts(members, draws, at_once)]
    return {
        key: Draws(value, samples, _effective_groups(sizes))
        for (key, value), samples in zip(defined.items(), np.concatenate(batches, axis=1), strict=True)
        if np.mean(~np.isfinite(samples)) <= MAX_UNDEFINED_SHARE
    }


def interval(draws: Draws) -> Interval | None:
    """Returns the 95% interval. It ends at the furthest draw, so it holds no impossible value, such as a rate below 0.

    There is none if all draws agree, as for a system that makes no error: they cannot show what the test set never did.
    """
    margin = _critical_t(draws) * float(np.linalg.norm(_deviations([draws])))
    seen = np.append(draws.samples[np.isfinite(draws.samples)], draws.value)
    least, most = float(seen.min()), float(seen.max())
    # With only a few errors the standard error is itself too small, so the interval runs to the furthest draw.
    low = least if np.mean(seen == most) > MAX_SHARE_AT_AN_END else max(draws.value - margin, least)
    high = most if np.mean(seen == least) > MAX_SHARE_AT_AN_END else min(draws.value + margin, most)
    return None if math.isclose(low, high, rel_tol=ROUNDING) else (low, high)


def compare(first: Draws, second: Draws) -> Comparison:
    """Compares two systems on one reference. The interval leaves out 0 exactly when the p-value is below 0.05."""
    return _floored(_compare(first, second))


def compare_together(pairs: Sequence[tuple[Draws, Draws]]) -> list[tuple[Comparison, Comparison]]:
    """Returns each pair's comparison, and the same with its p-value corrected for all of them (Holm, 1979).

    The floor comes after the correction. Otherwise none of over 50 pairs could ever differ.
    """
    alone = [_compare(*pair) for pair in pairs]
    p_values = np.array([each.p_value for each in alone])
    order, corrected = np.argsort(p_values), np.empty(len(alone))
    corrected[order] = np.maximum.accumulate(p_values[order] * np.arange(len(alone), 0, -1)).clip(max=1)
    pairs_of = zip(alone, corrected.tolist(), strict=True)
    return [(_floored(each), _floored(replace(each, p_value=p_value))) for each, p_value in pairs_of]


def _floored(comparison: Comparison) -> Comparison:
    return replace(comparison, p_value=max(comparison.p_value, MIN_P))


def _compare(first: Draws, second: Draws) -> Comparison:
    ours, theirs = _deviations([first, second])
    error = float(np.linalg.norm(ours - theirs))
    is_tie = math.isclose(first.value, second.value, rel_tol=ROUNDING)
    difference = 0.0 if is_tie else first.value - second.value
    p_value = 1.0
    if difference:
        p_value = 2 * float(stdtr(_degrees_of_freedom(first), -abs(difference) / error)) if error else 0.0
    margin = _critical_t(first) * error
    return Comparison(difference, (difference - margin, difference + margin), p_value)


def rank_ranges(systems: Sequence[Draws], metric: Metric) -> list[tuple[int, int]]:
    """Returns a 95% confidence set for each system's rank (Mogstad, Romano, Shaikh and Wilhelm, 2023).

    It may pass any rival whose standardized difference from it is within the largest that chance would bring about.
    """
    if len(systems) < 2:
        return [(1, 1)] * len(systems)
    values = np.array([each.value for each in systems]) * direction(metric)
    order, rounding = np.argsort(-values), ROUNDING * np.abs(values).max()
    values, deviations = values[order], _deviations([systems[place] for place in order])
    deviations -= deviations.mean(axis=0)  # What all have in common cancels, and would cost precision.
    deviations = deviations.astype(np.float32)
    critical = stdtrit(_degrees_of_freedom(systems[0]), 1 - _corrected_levels(deviations) / 2)
    best, worst = np.ones(len(systems), int), np.full(len(systems), len(systems))
    for start in range(0, len(systems), SYSTEMS_AT_ONCE):
        some, behind = slice(start, start + SYSTEMS_AT_ONCE), slice(start, None)
        errors = _errors_of_differences(deviations[some], deviations[behind])
        leads = values[some, None] - values[behind] - rounding
        worst[some] -= np.count_nonzero(leads > critical[some, None] * errors, axis=1)
        best[behind] += np.count_nonzero(leads > critical[behind] * errors, axis=0)
    # Systems that share a rank share the widest of their ranges.
    tie = np.cumsum(-np.diff(values, prepend=np.inf) > rounding) - 1
    firsts = np.flatnonzero(np.diff(tie, prepend=-1))
    best, worst = np.minimum.reduceat(best, firsts)[tie], np.maximum.reduceat(worst, firsts)[tie]
    return [(int(best[place]), int(worst[place])) for place in np.argsort(order)]


def _errors_of_differences(ours: Floats, theirs: Floats) -> Floats:
    """Returns the standard error of each pair's difference, from rows of deviations."""
    squares = np.einsum("ij,ij->i", ours, ours)[:, None] + np.einsum("ij,ij->i", theirs, theirs)
    squares -= (2 * ours) @ theirs.T
    return np.sqrt(np.maximum(squares, 0, out=squares), out=squares)


def _corrected_levels(deviations: Floats) -> Floats:
    """Returns for each system the level of one comparison at which all of its comparisons hold together."""
    count, draws = deviations.shape
    sidak = 1 - (1 - LEVEL) ** (1 / (count - 1))  # This holds however the comparisons are correlated.
    if count > MAX_SYSTEMS_DRAWN:
        return np.full(count, sidak)
    errors = _errors_of_differences(deviations, deviations)
    # An error that is mere rounding, as that of a system against itself, scales nothing.
    scales = np.divide(np.sqrt(draws - 1), errors, out=np.zeros_like(errors), where=errors > 1e-3 * errors.max())
    largest = [
        np.abs((own - deviations) * scale[:, None]).max(axis=0) for own, scale in zip(deviations, scales, strict=True)
    ]
    return np.clip(2 * ndtr(-np.quantile(largest, 1 - LEVEL, axis=1)), sidak, LEVEL)


def _effective_groups(sizes: Places) -> int:
    """Returns how many groups of one stratum would tell as much as these strata. The smallest matter most."""
    if len(sizes) < 2:
        return int(sizes.sum())
    # These are Satterthwaite's degrees of freedom, scaled so that strata of one size count all their groups.
    freedom = (1 / sizes).sum() ** 2 / (1 / sizes**2.0 / (sizes - 1)).sum()
    return round(freedom * sizes.sum() / (sizes - 1).sum())


def drawn_counts(size: int, stream: int) -> Floats:
    """Returns how often each of so many units is drawn, in each draw. Another stream gives independent draws."""
    return next(_counts([np.arange(size)], DRAWS, DRAWS, SEED + stream))


def _counts(members: Sequence[Places], draws: int, at_once: int, seed: int = SEED) -> Iterator[Floats]:
    """Yields how often each group is drawn, for a few draws at a time. `members` has the groups of each stratum."""
    in_order, sizes = np.concatenate(members), np.array([len(each) for each in members])
    # Drawing all n of a small stratum would understate its variance by 1/n, so one less is drawn (Rao and Wu, 1988).
    picks = sizes if len(sizes) == 1 else sizes - 1
    starts, among = np.repeat(np.cumsum(sizes) - sizes, picks), np.repeat(sizes, picks).astype(np.uint64)
    groups = len(in_order)
    bits = np.random.PCG64(seed)  # NumPy keeps this stream the same across versions, but not that of a Generator.
    for done in range(0, draws, at_once):
        size = min(at_once, draws - done)
        picked = in_order[starts + ((bits.random_raw((size, len(among))) >> 32) * among >> 32).astype(np.intp)]
        counts = np.bincount((picked + groups * np.arange(size)[:, None]).ravel(), minlength=size * groups)
        yield counts.reshape(size, groups).astype(float)


def _deviations(systems: Sequence[Draws]) -> Floats:
    """Returns a row for each system, scaled so that its length is the standard error. An undefined draw adds 0."""
    if len({(each.groups, len(each.samples)) for each in systems}) > 1:
        raise ValueError("These systems were scored on different references, so their draws cannot be paired.")
    samples, groups = np.array([each.samples for each in systems]), systems[0].groups
    defined = np.isfinite(samples)
    count = defined.sum(axis=1, keepdims=True)
    samples[~defined] = 0
    centres = samples.sum(axis=1, keepdims=True) / count
    # The bootstrap's variance is too small by a factor of (groups - 1) / groups.
    samples -= centres
    samples[~defined] = 0
    samples *= np.sqrt(groups / (groups - 1) / (count - 1))
    return samples


def _degrees_of_freedom(draws: Draws) -> float:
    """Groups of uneven size tell about as much as half as many even ones. The draws add noise of their own."""
    return 1 / (2 / draws.groups + 1 / len(draws.samples))


def _critical_t(draws: Draws) -> float:
    return float(stdtrit(_degrees_of_freedom(draws), 1 - LEVEL / 2))
