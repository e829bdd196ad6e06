"""Whisper's two normalizers, from the package whisper-normalizer."""

from collections.abc import Callable
from functools import cache, lru_cache, partial

from whisper_normalizer.basic import BasicTextNormalizer
from whisper_normalizer.english import EnglishTextNormalizer

from speechboard_scoring.measures.normalizers.english import PARTICIPLES, number_words, without_brackets
from speechboard_scoring.measures.normalizers.phrases import by_phrase
from speechboard_scoring.messages import Message

# Their search for a closing bracket starts again at each opening one.
MAX_BRACKET_STEPS = 20_000_000
_BRACKETS = "<[("

_basic = BasicTextNormalizer()


def basic(text: str) -> str:
    """Only brackets reach from one word to another."""
    if any(map(text.__contains__, _BRACKETS)):
        return applied(_basic, text)
    return " ".join(filter(None, map(_basic_word, text.split(" "))))


@lru_cache(maxsize=100_000)
def _basic_word(word: str) -> str:
    return applied(_basic, word)


def english(text: str) -> str:
    return _english()(without_brackets(text.lower()))


@cache
def _english() -> Callable[[str], str]:
    return by_phrase(partial(applied, EnglishTextNormalizer()), {*PARTICIPLES, *number_words()})


def applied(normalizer: Callable[[str], str], text: str) -> str:
    """Runs one of the package's normalizers. Its ValueError finishes the sentence "… because"."""
    if len(text) * sum(map(text.count, _BRACKETS)) > MAX_BRACKET_STEPS:
        raise ValueError(Message("it has too many brackets for its length"))
    try:
        return " ".join(normalizer(text).split())
    except (ValueError, AssertionError, ArithmeticError):
        raise ValueError(Message("it holds a number that Whisper's normalizer cannot read")) from None
