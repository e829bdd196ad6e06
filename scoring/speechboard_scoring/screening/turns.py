"""Finding turns by their times: a begin with an end or a duration near it, in seconds or in milliseconds."""

from collections import Counter
from collections.abc import Mapping

from speechboard_scoring.answers import TurnAnswer
from speechboard_scoring.screening.blocks import Block

STEP = 0.01  # A copy may round its times to this many seconds.
NEAR = 2  # Two times may be this many numbers apart, as a speaker's number may stand between them.
# A session that a file does not name is known by this many of its turns, if they are this share of them.
MIN_UNNAMED, SHARE_OF_UNNAMED = 10, 0.8


class TurnSearch:
    """Times alone may be meant for teams, as a segmentation is. `with_text` has the turns whose text is there too."""

    def __init__(self, turns: Mapping[int, TurnAnswer]) -> None:
        self._turns = turns
        self._sizes = Counter(turn.session for turn in turns.values())
        self._names = {session: f" {' '.join(Block(session).words)} " for session in self._sizes}
        self._by_begin: dict[int, list[int]] = {}
        for answer, turn in turns.items():
            for step in {round(turn.begin / STEP + shift) for shift in (-0.51, 0, 0.51)}:
                self._by_begin.setdefault(step, []).append(answer)
        self.with_text: set[int] = set()
        self._begin_file()

    def _begin_file(self) -> None:
        self._timed: set[int] = set()
        self._worded: set[int] = set()
        self._named: set[str] = set()
        self._previous = Block("")

    def read(self, block: Block) -> None:
        if not self._turns:
            return
        numbers = self._previous.numbers[-2 * NEAR :] + block.numbers
        timed = self._timed_in(numbers) | self._timed_in([each / 1000 for each in numbers if each.is_integer()])
        if timed:
            words = self._previous.words + block.words
            text, vocabulary = f" {' '.join(words)} ", set(words)
            sessions = {self._turns[answer].session for answer in timed} - self._named
            self._named |= {session for session in sessions if self._names[session] in text}
            self._timed |= timed
            self._worded |= {each for each in timed if vocabulary.issuperset(Block(self._turns[each].text).words)}
        self._previous = block

    def end_file(self) -> set[int]:
        counts = Counter(self._turns[answer].session for answer in self._timed)
        sessions = self._named | {
            session
            for session, count in counts.items()
            if count >= max(MIN_UNNAMED, SHARE_OF_UNNAMED * self._sizes[session])
        }
        found = {answer for answer in self._timed if self._turns[answer].session in sessions}
        self.with_text |= found & self._worded
        self._begin_file()
        return found

    def _timed_in(self, numbers: list[float]) -> set[int]:
        places: dict[int, set[float]] = {}  # This maps a begin to the numbers near it.
        for at, number in enumerate(numbers):
            if (step := round(number / STEP)) in self._by_begin:
                places.setdefault(step, set()).update(numbers[max(0, at - NEAR) : at], numbers[at + 1 : at + 1 + NEAR])
        timed = set()
        for step, near in places.items():
            steps = {round(number / STEP) + shift for number in near for shift in (-1, 0, 1)}
            for answer in self._by_begin[step]:
                _, begin, end, _ = self._turns[answer]
                if round(end / STEP) in steps or round((end - begin) / STEP) in steps:
                    timed.add(answer)
        return timed
