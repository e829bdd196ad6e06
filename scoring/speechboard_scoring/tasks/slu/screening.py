"""The right answers, in each way that a released file may write them."""

from collections.abc import Iterator, Sequence
from string import ascii_uppercase

from speechboard_scoring.answers import LabelAnswer
from speechboard_scoring.tasks.slu.reference import Solution

_CODES = {
    "letter": {letter: place for place, letter in enumerate(ascii_uppercase)},
    "number from 0": {str(place): place for place in range(10)},
    "number from 1": {str(place + 1): place for place in range(10)},
}


def label_answers(solutions: Sequence[Solution]) -> Iterator[LabelAnswer]:
    for solution in solutions:
        options = list(enumerate(solution.question.options))
        codes = _CODES | {
            "text": {option: place for place, option in options},
            "letter and text": {f"{ascii_uppercase[place]}. {option}": place for place, option in options},
        }
        yield LabelAnswer((solution.question.id,), ascii_uppercase.index(solution.answer), codes)
