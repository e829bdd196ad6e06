"""What every format of transcript becomes."""

from collections.abc import Iterable
from decimal import Decimal
from typing import NamedTuple


class Turn(NamedTuple):
    """Times are exact, because rounding decides whether a word at the collar's edge matches."""

    speaker: str
    begin: Decimal
    end: Decimal
    text: str  # words joined by single spaces; a list of them would take twenty times the memory

    @property
    def word_count(self) -> int:
        return self.text.count(" ") + 1 if self.text else 0


# A session's turns are sorted by begin time; those that begin together keep the order of the file.
Sessions = dict[str, list[Turn]]


def by_speaker(turns: Iterable[Turn]) -> dict[str, list[Turn]]:
    grouped: dict[str, list[Turn]] = {}
    for turn in turns:
        grouped.setdefault(turn.speaker, []).append(turn)
    return grouped
