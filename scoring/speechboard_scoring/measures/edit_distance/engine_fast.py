"""cpWER and tcpWER with MeetEval's totals, without aligning every pair of speakers in time."""

import sys
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from itertools import count

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein

from speechboard_scoring.measures.assignment import best_pairs
from speechboard_scoring.measures.edit_distance.edits import Edits, WordErrors
from speechboard_scoring.measures.edit_distance.realignment import Alignment, mended_edits, mended_pairs, untimed_edits
from speechboard_scoring.measures.edit_distance.timed_alignment import TimedWords
from speechboard_scoring.measures.edit_distance.word_times import word_times
from speechboard_scoring.measures.turns import Turn, by_speaker

Pairs = list[tuple[int, int]]


class _Session:
    """The speakers of both sides, in the order in which they first say a word."""

    def __init__(self, reference: Sequence[Turn], hypothesis: Sequence[Turn], collar: Decimal) -> None:
        vocabulary: dict[str, int] = defaultdict(count(sys.maxunicode + 1).__next__)
        self.truth, self.heard = _speakers(reference, vocabulary, None), _speakers(hypothesis, vocabulary, collar)
        self.said, self.written = (
            [array("I", words.ids.tobytes()) for words in side] for side in (self.truth, self.heard)
        )
        self.sizes = np.array([len(ids) for ids in self.said]), np.array([len(ids) for ids in self.written])
        self.distances = np.array([[Levenshtein.distance(one, other) for other in self.written] for one in self.said])
        self._alignments: dict[tuple[int, int], Alignment] = {}

    def pair(self, row: int, column: int) -> tuple[TimedWords, TimedWords, Alignment]:
        """Two speakers' words and their untimed alignment, which both metrics use."""
        if (row, column) not in self._alignments:
            self._alignments[row, column] = _align(self.said[row], self.written[column])
        return self.truth[row], self.heard[column], self._alignments[row, column]

    def untimed(self) -> tuple[Edits, Pairs]:
        return _best_pairing(self.distances, *self.sizes, lambda row, column: untimed_edits(*self.pair(row, column)))

    def timed(self) -> tuple[Edits, Pairs]:
        return _best_pairing(self.distances, *self.sizes, lambda row, column: mended_edits(*self.pair(row, column)))


def word_errors(reference: Sequence[Turn], hypothesis: Sequence[Turn], collar: Decimal) -> WordErrors:
    session = _Session(reference, hypothesis, collar)
    return WordErrors(cp=session.untimed()[0], tcp=session.timed()[0])


def paired_words(
    reference: Sequence[Turn], hypothesis: Sequence[Turn], collar: Decimal
) -> dict[tuple[int, int], Pairs]:
    """For each pair of speakers that tcpWER picks, the words that it pairs."""
    session = _Session(reference, hypothesis, collar)
    return {speakers: mended_pairs(*session.pair(*speakers)) for speakers in session.timed()[1]}


def _best_pairing(
    least: NDArray[np.int64], said: NDArray[np.int64], written: NDArray[np.int64], align: Callable[[int, int], Edits]
) -> tuple[Edits, Pairs]:
    """Pair speakers for the fewest edits, given a lower bound on the edits of each pair.

    Only pairs that the best pairing picks are aligned. Once it picks no new pair, no other pairing can
    do better, as their bounds already add up to at least as much. Time limits only ever add edits.
    """
    saved = said[:, None] + written - least
    aligned: dict[tuple[int, int], Edits] = {}
    while True:
        rows, columns = best_pairs(saved)
        pairs = list(zip(rows, columns, strict=True))
        if all(pair in aligned for pair in pairs):
            unpaired = Edits(int(written.sum() - written[columns].sum()), int(said.sum() - said[rows].sum()), 0)
            return Edits(*map(sum, zip(unpaired, *(aligned[pair] for pair in pairs), strict=True))), pairs
        for row, column in pairs:
            if (row, column) not in aligned:
                aligned[row, column] = align(row, column)
                saved[row, column] = said[row] + written[column] - sum(aligned[row, column])


def _speakers(turns: Iterable[Turn], vocabulary: dict[str, int], collar: Decimal | None) -> list[TimedWords]:
    speakers = []
    for own in by_speaker(turn for turn in turns if turn.text).values():
        ids, lengths = _words(" ".join([turn.text for turn in own]), vocabulary)
        speakers.append(TimedWords(ids, *word_times(own, lengths, collar)))
    return speakers


def _words(text: str, vocabulary: dict[str, int]) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
    """An id and a length for each word. A lone character, as most Chinese words are here, is its own id."""
    characters = np.frombuffer(f" {text} ".encode("utf-32-le", "surrogatepass"), "<u4")
    spaces = np.flatnonzero(characters == ord(" "))
    ids, lengths = characters[spaces[:-1] + 1], np.diff(spaces) - 1
    longer = lengths > 1
    spans = zip(spaces[:-1][longer].tolist(), lengths[longer].tolist(), strict=True)
    ids[longer] = [vocabulary[text[start : start + length]] for start, length in spans]
    return ids, lengths


def _align(said: Sequence[int], written: Sequence[int]) -> Alignment:
    steps = Levenshtein.editops(said, written).as_list()  # each is a kind, a row and a column
    deleted = [step[1] for step in steps if step[0] == "delete"]
    inserted = [step[2] for step in steps if step[0] == "insert"]
    return Alignment(np.delete(np.arange(len(said)), deleted), np.delete(np.arange(len(written)), inserted))
