"""Each word's share of its turn, to the very float that MeetEval computes.

MeetEval works in decimals and converts to floats last. Whole numbers with one final division give the
same floats many times faster. The few turns for which they might not are worked out in decimals.
"""

from collections.abc import Sequence
from decimal import Decimal
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray

from speechboard_scoring.measures.turns import Turn
from speechboard_scoring.metrics import Floats

TICKS = 1_000_000  # in a second
EXACT_IN_A_FLOAT = 2.0**53
# Subtracting the collar can cancel all but the rounding error of the decimals, which then decides a tie.
NEAR_ZERO = 1e-3


def word_times(turns: Sequence[Turn], lengths: NDArray[np.int64], collar: Decimal | None) -> tuple[Floats, Floats]:
    """Begins and ends: of each word's interval, or with a collar, of its midpoint widened by that.

    Every turn has a word, and `lengths` holds the characters of each word of each turn.
    """
    counts = np.array([turn.word_count for turn in turns])
    firsts = np.cumsum(counts) - counts
    spans = np.reshape([_ticks(time) for turn in turns for time in (turn.begin, turn.end)], (-1, 2))
    after = np.cumsum(lengths)
    after -= np.repeat(after[firsts] - lengths[firsts], counts)
    before, total = after - lengths, np.repeat(after[firsts + counts - 1], counts)
    begin, end = np.repeat(spans, counts, axis=0).T

    # Doubled, so that midpoints are whole numbers too.
    start, duration, unit = 2 * begin * total, end - begin, 2.0 * TICKS * total
    if collar is None:
        low, high = start + 2 * duration * before, start + 2 * duration * after
    else:
        middle, margin = start + duration * (before + after), 2 * _ticks(collar) * total
        low, high = middle - margin, middle + margin
    begins, ends = low / unit, high / unit

    trusted = high < EXACT_IN_A_FLOAT  # also false for NaN, a time finer than a tick
    if collar:
        trusted &= np.abs(begins) > NEAR_ZERO
    for index in np.flatnonzero(~np.logical_and.reduceat(trusted, firsts)).tolist():
        own = slice(firsts[index], firsts[index] + counts[index])
        begins[own], ends[own] = zip(*_in_decimals(turns[index], lengths[own].tolist(), collar), strict=True)
    return begins, ends


def _ticks(seconds: Decimal) -> float:
    numerator, denominator = seconds.as_integer_ratio()
    return np.nan if TICKS % denominator else numerator * TICKS / denominator


def _in_decimals(turn: Turn, lengths: list[int], collar: Decimal | None) -> list[tuple[float, float]]:
    step = (turn.end - turn.begin) / sum(lengths)
    edges = [turn.begin + step * count for count in accumulate(lengths, initial=0)]
    spans = pairwise(edges if len(lengths) > 1 else (turn.begin, turn.end))
    if collar is None:
        return [(float(begin), float(end)) for begin, end in spans]
    middles = ((begin + end) / 2 for begin, end in spans)
    return [(float(middle - collar), float(middle + collar)) for middle in middles]
