"""The alignment behind a session's tcpWER, word by word."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal, NamedTuple

from speechboard_scoring.measures.edit_distance.engine_fast import paired_words
from speechboard_scoring.measures.turns import Turn, by_speaker, with_words


class Word(NamedTuple):
    text: str
    turn: Turn
    time: float  # This would be its middle if the turn's words were of equal length.

    def __str__(self) -> str:
        return self.text


class Step(NamedTuple):
    reference: Word | None
    hypothesis: Word | None

    @property
    def kind(self) -> Literal["correct", "substitution", "deletion", "insertion"]:
        if self.reference and self.hypothesis:
            return "correct" if self.reference.text == self.hypothesis.text else "substitution"
        return "deletion" if self.reference else "insertion"

    @property
    def word(self) -> Word:
        word = self.reference or self.hypothesis
        assert word
        return word


@dataclass(frozen=True)
class Pairing:
    """A reference speaker and a hypothesis speaker. One without a partner has no turns on the other side."""

    reference: list[Turn]
    hypothesis: list[Turn]
    steps: list[Step]


def align(reference: Sequence[Turn], hypothesis: Sequence[Turn], collar: Decimal) -> list[Pairing]:
    reference_speakers, hypothesis_speakers = _turns_of_speakers(reference), _turns_of_speakers(hypothesis)
    paired = paired_words(reference, hypothesis, collar) if reference_speakers and hypothesis_speakers else {}
    partners = {row: (hypothesis_speakers[column], pairs) for (row, column), pairs in paired.items()}
    pairings = []
    for row, turns in enumerate(reference_speakers):
        partner, pairs = partners.get(row, ([], []))
        pairings.append(_pairing(turns, partner, pairs))
    taken = {column for _, column in paired}
    return pairings + [
        _pairing([], turns, []) for column, turns in enumerate(hypothesis_speakers) if column not in taken
    ]


def _turns_of_speakers(turns: Sequence[Turn]) -> list[list[Turn]]:
    return list(by_speaker(with_words(turns)).values())


def _pairing(reference: list[Turn], hypothesis: list[Turn], pairs: list[tuple[int, int]]) -> Pairing:
    reference_words, hypothesis_words = list(_words(reference)), list(_words(hypothesis))
    steps: list[Step] = []
    next_row = next_column = 0
    for row, column in [*pairs, (len(reference_words), len(hypothesis_words))]:
        unpaired = [Step(word, None) for word in reference_words[next_row:row]]
        unpaired += [Step(None, word) for word in hypothesis_words[next_column:column]]
        steps += sorted(unpaired, key=lambda step: step.word.turn.begin)
        if row < len(reference_words):
            steps.append(Step(reference_words[row], hypothesis_words[column]))
        next_row, next_column = row + 1, column + 1
    return Pairing(reference, hypothesis, steps)


def _words(turns: Sequence[Turn]) -> Iterator[Word]:
    for turn in turns:
        begin, share = float(turn.begin), float(turn.end - turn.begin) / turn.word_count
        for place, text in enumerate(turn.text.split(" ")):
            yield Word(text, turn, begin + share * (place + 0.5))
