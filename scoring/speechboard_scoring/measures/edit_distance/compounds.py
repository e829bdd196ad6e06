"""Word errors where "white paper" equals "whitepaper", as kaldialign counts them under `merge_compounds`."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import add

import kaldialign
import numpy as np
from numpy.typing import NDArray

from speechboard_scoring.measures.edit_distance.edits import Edits
from speechboard_scoring.measures.edit_distance.plain import Step, align, word_edits

# kaldialign keeps 20 bytes for each pair of words, which is gigabytes for a recording of an hour.
MAX_KALDIALIGN_PAIRS = 100_000

# One number holds a path's errors, substitutions and deletions, so that the least has the fewest errors.
_BITS = 20
_INSERTION = 1 << 2 * _BITS
_SUBSTITUTION, _DELETION = _INSERTION + (1 << _BITS), _INSERTION + 1
_FAR = 1 << 61
_GAP = " "  # No word is a space.
_NOWHERE = np.empty(0, np.intp)

Row = tuple[int, NDArray[np.int64]]  # A row has the first column that is kept, and the costs from there on.


def compound_edits(reference: Sequence[str], hypothesis: Sequence[str]) -> Edits:
    """
    >>> compound_edits("a white paper".split(), "the whitepaper".split())
    Edits(insertions=0, deletions=0, substitutions=1)
    """
    if len(reference) * len(hypothesis) > MAX_KALDIALIGN_PAIRS:
        return edits_by_rows(reference, hypothesis, sum(word_edits(reference, hypothesis)))
    if reference == hypothesis or not (_may_join(reference, hypothesis) or _may_join(hypothesis, reference)):
        return word_edits(reference, hypothesis)
    counts = kaldialign.edit_distance(reference, hypothesis, merge_compounds=True)
    return Edits(int(counts["ins"]), int(counts["del"]), int(counts["sub"]))


def _may_join(words: Sequence[str], others: Sequence[str]) -> bool:
    """A compound needs two neighbours that lie within one of the other words. Most utterances have none."""
    return any(map(" ".join(others).__contains__, map(add, words, words[1:])))


def edits_by_rows(reference: Sequence[str], hypothesis: Sequence[str], max_errors: int) -> Edits:
    """Fills the table a row at a time, and keeps only the cells with at most `max_errors` errors."""
    columns: dict[str, list[int]] = {}
    for column, word in enumerate(hypothesis):
        columns.setdefault(word, []).append(column)
    starts = {word: np.array(found) for word, found in columns.items()}
    # A row maps to the free steps that end in it: how many rows and columns each spans, and where it starts.
    joins: dict[int, list[tuple[int, int, NDArray[np.intp]]]] = {}
    for first, count, word in _compounds(reference, set(hypothesis)):
        joins.setdefault(first + count, []).append((count, 1, starts[word]))
    split: dict[str, dict[int, list[int]]] = {}
    for first, count, word in _compounds(hypothesis, set(reference)):
        split.setdefault(word, {}).setdefault(count, []).append(first)
    splits = {word: [(1, count, np.array(at)) for count, at in own.items()] for word, own in split.items()}
    depth = max((count for steps in joins.values() for count, _, _ in steps), default=1)

    ramp, limit = np.arange(len(hypothesis) + 1) * _INSERTION, (max_errors + 1) * _INSERTION
    rows: list[Row] = [(0, ramp[: max_errors + 1])]
    for number, word in enumerate(reference, 1):
        free = [(1, 1, starts.get(word, _NOWHERE)), *splits.get(word, ()), *joins.get(number, ())]
        rows = [*rows[-depth:], _next_row(rows, free, ramp, limit)]
    cost = int(rows[-1][1][len(hypothesis) - rows[-1][0]])
    errors, substitutions, deletions = cost >> 2 * _BITS, (cost >> _BITS) % (1 << _BITS), cost % (1 << _BITS)
    return Edits(errors - substitutions - deletions, deletions, substitutions)


def _next_row(
    rows: Sequence[Row], free: Sequence[tuple[int, int, NDArray[np.intp]]], ramp: NDArray[np.int64], limit: int
) -> Row:
    first, above = rows[-1]
    low, high, reached = first, first + len(above) + 1, []
    for height, width, columns in free:
        start, costs = rows[-height]
        inside = columns[columns.searchsorted(start) : columns.searchsorted(start + len(costs))]
        if len(inside):
            reached.append((inside + width, costs[inside - start]))
            low, high = min(low, inside[0] + width), max(high, inside[-1] + width + 1)
    row = np.full(high - low, _FAR)
    under = row[first - low : first - low + len(above) + 1]
    np.add(above, _SUBSTITUTION, out=under[1:])
    np.minimum(under[:-1], above + _DELETION, out=under[:-1])
    for columns, costs in reached:
        row[columns - low] = np.minimum(row[columns - low], costs)
    row = row[: len(ramp) - low]
    # Each cell may also be reached by insertions from any cell on its left.
    row -= ramp[: len(row)]
    np.minimum.accumulate(row, out=row)
    row += ramp[: len(row)]
    if more := min(max(limit - 1 - int(row[-1]), 0) // _INSERTION, len(ramp) - low - len(row)):
        row = np.concatenate([row, row[-1] + ramp[1 : more + 1]])
    is_kept = row < limit
    begin, end = int(is_kept.argmax()), len(row) - int(is_kept[::-1].argmax())
    return low + begin, row[begin:end]


def _compounds(words: Sequence[str], others: set[str]) -> Iterator[tuple[int, int, str]]:
    """Yields each run of words that is one of the others when joined: its start, its length, and that other word."""
    ordered = sorted(others)
    for first in range(len(words) - 1):
        joined = words[first]
        for last in range(first + 1, len(words)):
            joined += words[last]
            nearest = bisect_left(ordered, joined)
            if nearest == len(ordered) or not ordered[nearest].startswith(joined):
                break
            if ordered[nearest] == joined:
                yield first, last - first + 1, joined


def align_compounds(reference: Sequence[str], hypothesis: Sequence[str]) -> Iterator[Step]:
    """Yields an alignment for a report. In a long text, compounds are looked for within each stretch of errors."""
    if len(reference) * len(hypothesis) <= MAX_KALDIALIGN_PAIRS:
        for wanted, given in kaldialign.align(reference, hypothesis, _GAP, merge_compounds=True):
            if _GAP in (wanted, given):
                yield Step("insertion", "", given) if wanted == _GAP else Step("deletion", wanted, "")
            else:
                is_same = wanted.replace(" ", "") == given.replace(" ", "")
                yield Step("correct" if is_same else "substitution", wanted, given)
        return
    for is_correct, run in groupby(align(reference, hypothesis), lambda step: step.kind == "correct"):
        steps = list(run)
        if is_correct or len(steps) ** 2 > MAX_KALDIALIGN_PAIRS:
            yield from steps
        else:
            yield from align_compounds(
                [step.reference for step in steps if step.reference],
                [step.hypothesis for step in steps if step.hypothesis],
            )
