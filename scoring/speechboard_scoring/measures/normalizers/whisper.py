"""Whisper's two normalizers, from the package whisper-normalizer."""

from collections.abc import Callable
from functools import cache, lru_cache

from speechboard_scoring.messages import Message

# Their search for a closing bracket starts again at each opening one.
MAX_BRACKET_STEPS = 20_000_000
_BRACKETS = "<[("


def basic(text: str) -> str:
    """Only brackets reach from one word to another."""
    if any(map(text.__contains__, _BRACKETS)):
        return _apply(_basic(), text)
    return " ".join(filter(None, map(_basic_word, text.split(" "))))


@lru_cache(maxsize=100_000)
def _basic_word(word: str) -> str:
    return _apply(_basic(), word)


def english(text: str) -> str:
    """The package takes some sixty passes over a text. Most words need no neighbours, and are looked up instead."""
    words = [_alone(word) for word in text.split(" ")]
    if None in words:
        return _apply(_english(), text)
    return " ".join(filter(None, words))


@lru_cache(maxsize=100_000)
def _alone(word: str) -> str | None:
    """Returns what becomes of a word wherever it stands; None for one that may be part of a number or of a bracket."""
    letters = word[:-1] if word.endswith((",", ".", "?", "!")) else word
    if not letters.isalpha():
        return None
    result = _apply(_english(), word)
    is_plain = all(part.isalpha() and part not in _number_words() for part in result.split())
    return result if is_plain else None


def _apply(normalizer: Callable[[str], str], text: str) -> str:
    if len(text) * sum(map(text.count, _BRACKETS)) > MAX_BRACKET_STEPS:
        raise ValueError(Message("it has too many brackets for its length"))
    try:
        return " ".join(normalizer(text).split())
    except (ValueError, AssertionError, ArithmeticError):
        raise ValueError(Message("it holds a number that Whisper's normalizer cannot read")) from None


@cache
def _basic() -> Callable[[str], str]:
    from whisper_normalizer.basic import BasicTextNormalizer

    return BasicTextNormalizer()


@cache
def _english() -> Callable[[str], str]:
    from whisper_normalizer.english import EnglishTextNormalizer

    return EnglishTextNormalizer()


@cache
def _number_words() -> set[str]:
    """The word "and" is left out, as it only joins others."""
    from whisper_normalizer.english import EnglishNumberNormalizer

    return set(EnglishNumberNormalizer().words) - {"and"} | {"half"}
