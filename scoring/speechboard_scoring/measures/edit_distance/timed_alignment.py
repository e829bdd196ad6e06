"""The edit distance in which two words may be paired only if their times overlap.

Pairing two words saves one edit, and pairing equal words saves two. So give each word two symbols, one
that matches any word in time and one that matches an equal word in time: the longest common subsequence
of the symbols is the number of edits saved. A row of that table is kept as the bits of one integer, with
a 0 where the row steps up, and one addition gives the next row (Allison and Dix 1986; Hyyrö 2004).
Only the band of columns that a strip of rows can reach is ever held.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from speechboard_scoring.measures.edit_distance.edits import Edits
from speechboard_scoring.statistics.metrics import Floats

STRIP_WORDS = 96

Places = NDArray[np.intp]


class TimedWords(NamedTuple):
    ids: NDArray[np.uint32]
    begins: Floats
    ends: Floats

    def at(self, places: Places) -> "TimedWords":
        return TimedWords(self.ids[places], self.begins[places], self.ends[places])


class _Strip(NamedTuple):
    first_word: int
    first_column: int
    width: int
    rows: list[int]  # The row above the strip comes first, and then each symbol has one.
    equals: list[int]  # Each word has the matches of its second symbol.


def timed_pairs(reference: TimedWords, hypothesis: TimedWords) -> list[tuple[int, int]]:
    """Returns the places of the words that `timed_edits` pairs, in order."""
    matches: list[tuple[int, int]] = []
    timed_edits(reference, hypothesis, matches)
    equal = {word: symbol // 2 for word, symbol in matches if symbol % 2}
    # The first symbol of a correct word may have matched that of a neighbour of its partner.
    taken = set(equal.values())
    unequal = [(word, symbol // 2) for word, symbol in matches if word not in equal and symbol // 2 not in taken]
    return sorted([*equal.items(), *unequal])


def timed_edits(reference: TimedWords, hypothesis: TimedWords, matches: list[tuple[int, int]] | None = None) -> Edits:
    """Walks back through the table, to tell substitutions from insertions and deletions.

    `matches` receives each reference word that matched, with the hypothesis symbol that it matched.
    """
    saved = correct = 0
    column = 2 * len(hypothesis.ids)
    for first_word, first_column, width, rows, equals in reversed(list(_strips(reference, hypothesis))):
        if column <= first_column:
            continue
        last = 1 << min(column - first_column, width) >> 1  # This is the bit of the last unused column.
        for word in reversed(range(len(equals))):
            if equals[word] & last:  # Two equal words at the end are always best paired.
                if matches is not None:
                    matches.append((first_word + word, first_column + last.bit_length() - 1))
                last >>= 2
                saved += 2
                correct += 1
            elif last:
                for row in (2 * word + 2, 2 * word + 1):
                    # Move left to the row's last step. If the row above has none there, two symbols matched.
                    last = 1 << (~rows[row] & (last | last - 1)).bit_length() >> 1 if last else 0
                    if rows[row - 1] & last:
                        if matches is not None:
                            matches.append((first_word + word, first_column + last.bit_length() - 1))
                        last >>= 1
                        saved += 1
                        correct += row % 2 == 0
        column = first_column + last.bit_length()
    substitutions = saved - 2 * correct
    paired = correct + substitutions
    return Edits(len(hypothesis.ids) - paired, len(reference.ids) - paired, substitutions)


def reach(begins: Floats, ends: Floats, hypothesis: TimedWords) -> tuple[Places, Places]:
    """Returns, for each span of time, a range low:high of hypothesis words outside which none overlaps it."""
    lows = np.searchsorted(np.maximum.accumulate(hypothesis.ends), begins, side="right")
    return lows, np.searchsorted(np.minimum.accumulate(hypothesis.begins[::-1])[::-1], ends, side="left")


def _strips(reference: TimedWords, hypothesis: TimedWords) -> Iterator[_Strip]:
    steps = previous_low = 0
    for start, low, high in _bands(reference, hypothesis):
        full = (1 << 2 * (high - low)) - 1
        steps >>= 2 * (low - previous_low)
        row, previous_low = full ^ steps, low
        matches = _matches(reference, slice(start, start + STRIP_WORDS), hypothesis, slice(low, high))
        first_symbols = full // 3  # binary 0101...
        rows, equals = [row], []
        for match in matches:
            in_time = match & first_symbols
            equals.append(equal := match ^ in_time)
            rows.append(row := (row + (taken := row & in_time)) | (row ^ taken))
            rows.append(row := (row + (taken := row & equal)) | (row ^ taken))
        steps = full & ~row  # This drops the carries that ran past the band.
        yield _Strip(start, 2 * low, 2 * (high - low), rows, equals)


def _bands(reference: TimedWords, hypothesis: TimedWords) -> Iterator[tuple[int, int, int]]:
    """Yields, for each strip, hypothesis words outside low:high that no later or no earlier strip can pair with.

    Where a speaker's turns overlap, times run backwards. Running extremes keep the bands valid there.
    """
    starts = np.arange(0, len(reference.ids), STRIP_WORDS)
    earliest = np.minimum.accumulate(np.minimum.reduceat(reference.begins, starts)[::-1])[::-1]
    latest = np.maximum.accumulate(np.maximum.reduceat(reference.ends, starts))
    lows, highs = reach(earliest, latest, hypothesis)
    return (band for band in zip(starts.tolist(), lows.tolist(), highs.tolist(), strict=True) if band[1] < band[2])


def _matches(reference: TimedWords, rows: slice, hypothesis: TimedWords, columns: slice) -> list[int]:
    """Returns, for each word of the strip, the bits of the symbols that either of its own matches."""
    in_time = reference.begins[rows, None] < hypothesis.ends[columns]
    in_time &= reference.ends[rows, None] > hypothesis.begins[columns]
    equal = in_time & (reference.ids[rows, None] == hypothesis.ids[columns])
    # Two bytes a word put its two flags side by side, much sooner than stacking would.
    flags = (equal.astype("<u2") << 8 | in_time).astype("<u2", copy=False).view(np.uint8)
    bits = np.packbits(flags, axis=1, bitorder="little")
    return [int.from_bytes(row, "little") for row in bits.view(f"V{bits.shape[1]}").ravel().tolist()]
