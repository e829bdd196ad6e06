"""Timed words, and placing the tags of sound events among them."""

import re
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from typing import NamedTuple

# These scripts are written without spaces, so a tag may follow any character.
UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
WORD = re.compile(rf"\s*(?:[{UNSPACED}][^\w\s]*|[^\s{UNSPACED}]+)")
NOT_TAGS = str.maketrans("[]", "()")


class Word(NamedTuple):
    text: str  # It begins with the space before it, if there is one.
    start: float


class Transcript(NamedTuple):
    text: str
    words: list[Word]  # This is empty unless times were asked for.
    languages: Mapping[str, float] = {}  # Some recognizers give the probabilities of the likeliest.


def timed_words(text: str, starts: Sequence[float]) -> list[Word]:
    """`starts` has a time for each character."""
    return [Word(match[0], starts[match.end() - len(match[0].lstrip())]) for match in WORD.finditer(text.rstrip())]


def evenly_timed(text: str, seconds: float) -> Transcript:
    """Times the words as if every character took equally long, for a recognizer that gives no times."""
    return Transcript(text, timed_words(text, [seconds * place / len(text) for place in range(len(text))]))


def with_tags(words: Sequence[Word], events: Sequence[tuple[float, str]]) -> str:
    """Each tag goes after the last word that began at or before its onset, or before the first word."""
    starts = [word.start for word in words]
    # Whisper writes the odd "[Laughter]" of its own, which must not pass for a detected event.
    slots = ["", *(word.text.translate(NOT_TAGS) for word in words)]
    for onset, tag in sorted(events):
        slots[bisect_right(starts, onset)] += f" {tag} "
    return " ".join("".join(slots).split())


def with_aligned_tags(text: str, words: Sequence[tuple[str, float]], events: Sequence[tuple[float, str]]) -> str:
    """Places tags by an aligner's words and starts, as STEB does: against the word, before its punctuation.

    >>> with_aligned_tags("Well, well-known.", [("Well", 0.2), ("wellknown", 1)], [(0.5, "[Sigh]"), (2, "[Cough]")])
    'Well[Sigh], well-known[Cough].'
    """
    # An aligner's word has lost its punctuation, so it is found a character at a time.
    places, cursor = [max(0, text.find(words[0][0][0])) if words else 0], 0
    for word, _ in words:
        for character in word:
            cursor = text.find(character, cursor) + 1 or cursor
        places.append(cursor)
    starts, characters = [start for _, start in words], [*text.translate(NOT_TAGS), ""]
    before = [""] * len(characters)
    for onset, tag in events:
        before[places[bisect_right(starts, onset)]] += tag
    return "".join(tags + character for tags, character in zip(before, characters, strict=True))
