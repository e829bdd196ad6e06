"""The alignment behind a session's tcpWER, word by word."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal, NamedTuple

from speechboard_scoring.measures.edit_distance.engine_fast import paired_words
from speechboard_scoring.measures.turns import Turn, by_speaker


class Word(NamedTuple):
    text: str
    turn: Turn
    time: float  # its middle, were the turn's words of equal length


class Step(NamedTuple):
    said: Word | None
    heard: Word | None

    @property
    def kind(self) -> Literal["correct", "substitution", "deletion", "insertion"]:
        if self.said and self.heard:
            return "correct" if self.said.text == self.heard.text else "substitution"
        return "deletion" if self.said else "insertion"

    @property
    def word(self) -> Word:
        word = self.said or self.heard
        assert word
        return word


@dataclass(frozen=True)
class Pairing:
    """A reference speaker and a hypothesis speaker. One without a partner has no turns on the other side."""

    reference: list[Turn]
    hypothesis: list[Turn]
    steps: list[Step]


def align(reference: Sequence[Turn], hypothesis: Sequence[Turn], collar: Decimal) -> list[Pairing]:
    truth, heard = (list(by_speaker(turn for turn in side if turn.text).values()) for side in (reference, hypothesis))
    paired = paired_words(reference, hypothesis, collar) if truth and heard else {}
    partners = {row: (heard[column], pairs) for (row, column), pairs in paired.items()}
    taken = {column for _, column in paired}
    return [
        *(_pairing(turns, *partners.get(row, ([], []))) for row, turns in enumerate(truth)),
        *(_pairing([], turns, []) for column, turns in enumerate(heard) if column not in taken),
    ]


def _pairing(reference: list[Turn], hypothesis: list[Turn], pairs: list[tuple[int, int]]) -> Pairing:
    said, heard = list(_words(reference)), list(_words(hypothesis))
    steps: list[Step] = []
    next_row = next_column = 0
    for row, column in [*pairs, (len(said), len(heard))]:
        unpaired = [Step(word, None) for word in said[next_row:row]]
        unpaired += [Step(None, word) for word in heard[next_column:column]]
        steps += sorted(unpaired, key=lambda step: step.word.turn.begin)
        if row < len(said):
            steps.append(Step(said[row], heard[column]))
        next_row, next_column = row + 1, column + 1
    return Pairing(reference, hypothesis, steps)


def _words(turns: Sequence[Turn]) -> Iterator[Word]:
    for turn in turns:
        begin, share = float(turn.begin), float(turn.end - turn.begin) / turn.word_count
        for place, text in enumerate(turn.text.split(" ")):
            yield Word(text, turn, begin + share * (place + 0.5))
