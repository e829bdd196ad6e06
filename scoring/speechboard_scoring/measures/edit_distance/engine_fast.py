"""cpWER and tcpWER with MeetEval's totals, without aligning every pair of speakers in time."""

import sys
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from itertools import accumulate, chain, count, pairwise

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein

from speechboard_scoring.measures.assignment import best_pairs
from speechboard_scoring.measures.edit_distance.edits import Edits, WordErrors
from speechboard_scoring.measures.edit_distance.realignment import (
    Alignment,
    realigned_edits,
    realigned_pairs,
    untimed_edits,
)
from speechboard_scoring.measures.edit_distance.timed_alignment import TimedWords
from speechboard_scoring.measures.edit_distance.word_times import word_times
from speechboard_scoring.measures.turns import Turn, by_speaker, with_words

Pairs = list[tuple[int, int]]


class _Session:
    """The speakers of both sides, in the order in which they first say a word."""

    def __init__(self, reference: Sequence[Turn], hypothesis: Sequence[Turn], collar: Decimal) -> None:
        vocabulary: dict[str, int] = defaultdict(count(sys.maxunicode + 1).__next__)
        self.reference = _speakers(reference, vocabulary, None)
        self.hypothesis = _speakers(hypothesis, vocabulary, collar)
        self.reference_ids = [array("I", words.ids.tobytes()) for words in self.reference]
        self.hypothesis_ids = [array("I", words.ids.tobytes()) for words in self.hypothesis]
        self.reference_lengths = np.array([len(ids) for ids in self.reference_ids])
        self.hypothesis_lengths = np.array([len(ids) for ids in self.hypothesis_ids])
        self.distances = np.array(
            [[Levenshtein.distance(one, other) for other in self.hypothesis_ids] for one in self.reference_ids]
        )
        self._alignments: dict[tuple[int, int], Alignment] = {}

    def pair(self, row: int, column: int) -> tuple[TimedWords, TimedWords, Alignment]:
        """Returns two speakers' words and their untimed alignment, which both metrics use."""
        if (row, column) not in self._alignments:
            self._alignments[row, column] = _align(self.reference_ids[row], self.hypothesis_ids[column])
        return self.reference[row], self.hypothesis[column], self._alignments[row, column]

    def untimed(self) -> tuple[Edits, Pairs]:
        return _best_pairing(self, lambda row, column: untimed_edits(*self.pair(row, column)))

    def timed(self) -> tuple[Edits, Pairs]:
        return _best_pairing(self, lambda row, column: realigned_edits(*self.pair(row, column)))


def word_errors(reference: Sequence[Turn], hypothesis: Sequence[Turn], collar: Decimal) -> WordErrors:
    session = _Session(reference, hypothesis, collar)
    return WordErrors(cp=session.untimed()[0], tcp=session.timed()[0])


def paired_words(
    reference: Sequence[Turn], hypothesis: Sequence[Turn], collar: Decimal
) -> dict[tuple[int, int], Pairs]:
    """Returns, for each pair of speakers that tcpWER picks, the words that it pairs."""
    session = _Session(reference, hypothesis, collar)
    return {speakers: realigned_pairs(*session.pair(*speakers)) for speakers in session.timed()[1]}


def _best_pairing(session: _Session, align: Callable[[int, int], Edits]) -> tuple[Edits, Pairs]:
    """Pairs speakers for the fewest edits, with the untimed distances as lower bounds.

    Only pairs that the best pairing picks are aligned. Once it picks no new pair, no other pairing can
    do better, as their bounds already add up to at least as much. Time limits only ever add edits.
    """
    reference_lengths, hypothesis_lengths = session.reference_lengths, session.hypothesis_lengths
    saved = reference_lengths[:, None] + hypothesis_lengths - session.distances
    aligned: dict[tuple[int, int], Edits] = {}
    while True:
        rows, columns = best_pairs(saved)
        pairs = list(zip(rows, columns, strict=True))
        if all(pair in aligned for pair in pairs):
            insertions = int(hypothesis_lengths.sum() - hypothesis_lengths[columns].sum())
            deletions = int(reference_lengths.sum() - reference_lengths[rows].sum())
            parts = [Edits(insertions, deletions, substitutions=0), *(aligned[pair] for pair in pairs)]
            return Edits(*map(sum, zip(*parts, strict=True))), pairs
        for row, column in pairs:
            if (row, column) not in aligned:
                aligned[row, column] = align(row, column)
                saved[row, column] = reference_lengths[row] + hypothesis_lengths[column] - sum(aligned[row, column])


def _speakers(turns: Iterable[Turn], vocabulary: dict[str, int], collar: Decimal | None) -> list[TimedWords]:
    """All speakers go through NumPy together, as its calls cost more than its work on a short session."""
    grouped = list(by_speaker(with_words(turns)).values())
    texts = [" ".join([turn.text for turn in own]) for own in grouped]
    ids, lengths = _words(" ".join(texts), vocabulary)
    begins, ends = word_times(list(chain.from_iterable(grouped)), lengths, collar)
    edges = accumulate((text.count(" ") + 1 for text in texts), initial=0)
    return [TimedWords(ids[first:last], begins[first:last], ends[first:last]) for first, last in pairwise(edges)]


def _words(text: str, vocabulary: dict[str, int]) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
    """Returns an id and a length for each word. A lone character, as most Chinese words are here, is its own id."""
    characters = np.frombuffer(f" {text} ".encode("utf-32-le", "surrogatepass"), "<u4")
    spaces = np.flatnonzero(characters == ord(" "))
    ids, lengths = characters[spaces[:-1] + 1], np.diff(spaces) - 1
    longer = lengths > 1
    spans = zip(spaces[:-1][longer].tolist(), lengths[longer].tolist(), strict=True)
    ids[longer] = [vocabulary[text[start : start + length]] for start, length in spans]
    return ids, lengths


def _align(reference: Sequence[int], hypothesis: Sequence[int]) -> Alignment:
    steps = Levenshtein.editops(reference, hypothesis).as_list()  # Each step is a kind, a row and a column.
    rows, columns = np.ones(len(reference), bool), np.ones(len(hypothesis), bool)
    rows[[step[1] for step in steps if step[0] == "delete"]] = False
    columns[[step[2] for step in steps if step[0] == "insert"]] = False
    return Alignment(rows.nonzero()[0], columns.nonzero()[0])
