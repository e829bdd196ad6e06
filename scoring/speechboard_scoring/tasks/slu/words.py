"""Matching an answer in prose to an option by its words, as MMAR does."""

import re
from collections.abc import Sequence
from string import ascii_uppercase

_WORD = re.compile(r"\w+")


def choice_by_words(answer: str, options: Sequence[str]) -> str | None:
    """Returns the letter of the option whose words the answer has, if it has none that only other options have.

    >>> [choice_by_words(answer, ["A ferry", "A drill"]) for answer in ("Not a drill!", "B", "A ferry or a drill")]
    ['B', None, None]
    """
    if not (given := words_of(answer)):
        return None
    own = [words_of(option) for option in options]
    named = given & set().union(*own)
    return ascii_uppercase[own.index(named)] if named in own else None


def words_of(text: str) -> set[str]:
    return set(_WORD.findall(text.lower()))
