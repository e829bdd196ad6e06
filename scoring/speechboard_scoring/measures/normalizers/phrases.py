"""Running a slow English normalizer once for each distinct word or phrase, and not once for each text.

Most words come out the same wherever they stand. The others are bound to their neighbours, as "twenty" is to "one".
A run of bound words is a phrase, and is normalized as a whole.
"""

from collections.abc import Callable, Collection
from functools import lru_cache

_REMEMBERED = 200_000
_NEIGHBOUR = "qq"  # This stands for the free word beside a phrase. No rule changes it.
# A text has single spaces and no other white space, so these two can mark its phrases and its edges.
_PHRASE, _EDGE = "\t", "\n"


def by_phrase(normalize: Callable[[str], str], bound: Collection[str]) -> Callable[[str], str]:
    """Returns what gives the same as `normalize`, for a text without brackets. `bound` lists words in lower case."""

    @lru_cache(_REMEMBERED)
    def marked(word: str) -> str:
        if word.endswith((",", ".", "?", "!")) and (letters := word[:-1]).isalpha() and marked(letters).isalpha():
            return marked(letters)
        if word.isalpha() and word not in bound:
            parts = normalize(word).split()
            if parts and all(len(part) > 1 and part.isalpha() and part not in bound for part in parts):
                return " ".join(parts)
        # An apostrophe with nothing before it is drawn to the word on its left, whichever that is.
        if "'" in word and not normalize(word.partition("'")[0]):
            return _EDGE
        return _PHRASE + word + _PHRASE

    @lru_cache(_REMEMBERED)
    def normalized(phrase: str) -> str:
        before = "" if phrase.startswith(_EDGE) else f"{_NEIGHBOUR} "
        after = "" if phrase.endswith(_EDGE) else f" {_NEIGHBOUR}"
        result = normalize(before + phrase.strip(_EDGE) + after)
        return result.removeprefix(before.strip()).removesuffix(after.strip()).strip()

    def quickly(text: str) -> str:
        joined = " ".join(map(marked, text.split(" ")))
        if _EDGE in joined or not text:
            return normalize(text)
        if _PHRASE not in joined:
            return joined
        parts = joined.replace(f"{_PHRASE} {_PHRASE}", " ").split(_PHRASE)
        if not parts[0]:
            parts[1] = _EDGE + parts[1]
        if not parts[-1]:
            parts[-2] += _EDGE
        parts[1::2] = map(normalized, parts[1::2])
        return "".join(parts).replace("  ", " ").strip()

    return quickly
