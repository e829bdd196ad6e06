"""Each word's share of its turn, to the very float that MeetEval computes.

MeetEval works in decimals and converts to floats last. Whole numbers with one final division give the
same floats many times faster. The few turns for which they might not are worked out in decimals.
"""

from collections.abc import Sequence
from decimal import Decimal
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray

from speechboard_scoring.measures.turns import Turn, written_times
from speechboard_scoring.statistics.metrics import Floats

TICKS = 1_000_000  # A second has this many.
EXACT_IN_A_FLOAT = 2.0**53
DIGITS_IN_A_FLOAT = 15
# Subtracting the collar can cancel all but the rounding error of the decimals, which then decides a tie.
NEAR_ZERO = 1e-3


def word_times(turns: Sequence[Turn], lengths: NDArray[np.int64], collar: Decimal | None) -> tuple[Floats, Floats]:
    """Returns the begins and ends of each word's interval or, with a collar, of its midpoint widened by that.

    Every turn has a word, and `lengths` holds the characters of each word of each turn.
    """
    counts = np.array([turn.text.count(" ") + 1 for turn in turns])
    firsts = np.cumsum(counts) - counts
    spans = _ticks(written_times(turns)).reshape(-1, 2)
    after = np.cumsum(lengths)
    after -= (after[firsts] - lengths[firsts]).repeat(counts)
    before, total = after - lengths, after[firsts + counts - 1].repeat(counts)
    begin, end = spans[:, 0].repeat(counts), spans[:, 1].repeat(counts)

    # The times are doubled, so that midpoints are whole numbers too.
    start, duration, unit = 2 * begin * total, end - begin, 2.0 * TICKS * total
    if collar is None:
        low, high = start + 2 * duration * before, start + 2 * duration * after
    else:
        middle, margin = start + duration * (before + after), 2 * _ticks([str(collar)]) * total
        low, high = middle - margin, middle + margin
    begins, ends = low / unit, high / unit

    trusted = high < EXACT_IN_A_FLOAT  # This is false for NaN too, which marks a time finer than a tick.
    if collar:
        trusted &= np.abs(begins) > NEAR_ZERO
    for index in np.flatnonzero(~np.logical_and.reduceat(trusted, firsts)).tolist():
        own = slice(firsts[index], firsts[index] + counts[index])
        begins[own], ends[own] = zip(*_in_decimals(turns[index], lengths[own].tolist(), collar), strict=True)
    return begins, ends


def _ticks(times: list[str]) -> Floats:
    """Returns NaN for a time that may be finer than a tick. Two short decimals with one float are the same number."""
    seconds = np.array(list(map(float, times)))
    ticks = np.rint(seconds * TICKS)
    is_short = np.array(list(map(len, times))) <= DIGITS_IN_A_FLOAT
    return np.where(is_short & (ticks / TICKS == seconds), ticks, np.nan)


def _in_decimals(turn: Turn, lengths: list[int], collar: Decimal | None) -> list[tuple[float, float]]:
    step = (turn.end - turn.begin) / sum(lengths)
    edges = [turn.begin + step * count for count in accumulate(lengths, initial=0)]
    spans = pairwise(edges if len(lengths) > 1 else (turn.begin, turn.end))
    if collar is None:
        return [(float(begin), float(end)) for begin, end in spans]
    middles = ((begin + end) / 2 for begin, end in spans)
    return [(float(middle - collar), float(middle + collar)) for middle in middles]
