"""What every format of transcript becomes."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from decimal import Decimal
from itertools import chain
from operator import attrgetter
from typing import NamedTuple

_SPAN = attrgetter("begin", "end")


class Turn(NamedTuple):
    """Times are exact, because rounding decides whether a word at the collar's edge matches."""

    speaker: str
    begin: Decimal
    end: Decimal
    text: str  # Single spaces join the words. A list of them would take twenty times the memory.

    @property
    def word_count(self) -> int:
        return self.text.count(" ") + 1 if self.text else 0


# A session's turns are sorted by begin time; those that begin together keep the order of the file.
Sessions = dict[str, list[Turn]]


def turns_in_regions(turns: Sequence[Turn], regions: Sequence[tuple[Decimal, Decimal]] | None) -> Sequence[Turn]:
    """Returns the turns that meet a region, if only at its edge. The regions are in order, and do not overlap."""
    if regions is None:
        return turns
    ends = [end for _, end in regions]
    places = (bisect_left(ends, turn.begin) for turn in turns)
    return [turn for turn, at in zip(turns, places, strict=True) if at < len(ends) and regions[at][0] <= turn.end]


def with_words(turns: Iterable[Turn]) -> list[Turn]:
    return [turn for turn in turns if turn.text]


def by_speaker(turns: Iterable[Turn]) -> dict[str, list[Turn]]:
    grouped: dict[str, list[Turn]] = {}
    for turn in turns:
        grouped.setdefault(turn.speaker, []).append(turn)
    return grouped


def written_times(turns: Iterable[Turn]) -> list[str]:
    """Returns each turn's begin and end. Through text is the quickest way from a decimal to a float."""
    return list(map(str, chain.from_iterable(map(_SPAN, turns))))


def count_words(turns: Iterable[Turn]) -> int:
    text = " ".join([turn.text for turn in turns if turn.text])
    return text.count(" ") + 1 if text else 0
