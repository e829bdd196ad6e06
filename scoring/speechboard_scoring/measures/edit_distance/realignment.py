"""The timed alignment of two speakers, mended from their untimed one.

Time limits only take pairings away. So wherever the best untimed alignment keeps to them, it is also
the best timed one. Pauses cut the words into blocks that can be aligned apart, and only the blocks
with a pair out of time are aligned again. In usual files these hold few of the words.
"""

from typing import NamedTuple

import numpy as np

from speechboard_scoring.measures.edit_distance.edits import Edits
from speechboard_scoring.measures.edit_distance.timed_alignment import (
    Places,
    TimedWords,
    reach,
    timed_edits,
    timed_pairs,
)


class Alignment(NamedTuple):
    """The places of paired words, in order: `rows` in the reference, `columns` in the hypothesis."""

    rows: Places
    columns: Places


def untimed_edits(reference: TimedWords, hypothesis: TimedWords, alignment: Alignment) -> Edits:
    rows, columns = alignment
    substitutions = int(np.count_nonzero(reference.ids[rows] != hypothesis.ids[columns]))
    return Edits(len(hypothesis.ids) - len(rows), len(reference.ids) - len(rows), substitutions)


def realigned_edits(reference: TimedWords, hypothesis: TimedWords, untimed: Alignment) -> Edits:
    kept, rows, columns = _split(reference, hypothesis, untimed)
    outside = untimed_edits(reference, hypothesis, kept)
    inside = timed_edits(reference.at(rows), hypothesis.at(columns))
    paired = len(rows) - inside.deletions
    return Edits(outside.insertions - paired, outside.deletions - paired, outside.substitutions + inside.substitutions)


def realigned_pairs(reference: TimedWords, hypothesis: TimedWords, untimed: Alignment) -> list[tuple[int, int]]:
    """Returns the places of the words that `realigned_edits` pairs, in order."""
    kept, rows, columns = _split(reference, hypothesis, untimed)
    inside = timed_pairs(reference.at(rows), hypothesis.at(columns))
    outside = zip(kept.rows.tolist(), kept.columns.tolist(), strict=True)
    return sorted([*outside, *((int(rows[row]), int(columns[column])) for row, column in inside)])


def _split(reference: TimedWords, hypothesis: TimedWords, untimed: Alignment) -> tuple[Alignment, Places, Places]:
    """Returns the pairs that stand, and the words of each side that must be aligned again."""
    rows, columns = untimed
    lows, highs = reach(reference.begins, reference.ends, hypothesis)
    # No pair may cross a cut: neither one that time allows, nor one of the untimed alignment.
    lows[rows], highs[rows] = np.minimum(lows[rows], columns), np.maximum(highs[rows], columns + 1)
    lows, highs = np.minimum.accumulate(lows[::-1])[::-1], np.maximum.accumulate(highs)
    starts_block = np.concatenate([[False], highs[:-1] <= lows[1:]])
    row_blocks = np.cumsum(starts_block)
    column_blocks = np.searchsorted(lows[starts_block], np.arange(len(hypothesis.ids)), side="right")

    in_time = (reference.begins[rows] < hypothesis.ends[columns]) & (reference.ends[rows] > hypothesis.begins[columns])
    is_broken = np.zeros(row_blocks[-1] + 1, bool)
    is_broken[row_blocks[rows[~in_time]]] = True
    stands = ~is_broken[row_blocks[rows]]
    kept = Alignment(rows[stands], columns[stands])
    return kept, np.flatnonzero(is_broken[row_blocks]), np.flatnonzero(is_broken[column_blocks])
