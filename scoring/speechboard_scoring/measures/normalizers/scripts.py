"""Traditional and Simplified Chinese characters."""

from collections.abc import Sequence
from functools import cache
from typing import Any

_SAMPLE = 1000  # About this many texts are looked at.
_COMMON_SHARE = 0.9  # Traditional Chinese and Japanese have a far smaller share of common characters.


def first_traditional(text: str) -> str | None:
    """Returns a character that Simplified Chinese writes otherwise, and does not use itself."""
    try:
        text.encode("gb2312")  # GB2312 has the Simplified characters in common use, so OpenCC is seldom needed.
    except UnicodeEncodeError as error:
        return next(filter(_is_traditional, text[error.start :]), None)
    return None


def is_simplified(texts: Sequence[str]) -> bool:
    """Tells whether the texts have Chinese characters, and nearly all are Simplified ones in common use."""
    characters = "".join(filter(_is_han, set("".join(texts[:: len(texts) // _SAMPLE + 1]))))
    return len(characters.encode("gb2312", "ignore")) / 2 > _COMMON_SHARE * len(characters)


def simplified(text: str) -> str:
    return _simplifier().convert(text.replace("\0", ""))  # OpenCC stops at a NUL.


def _is_han(character: str) -> bool:
    return "\u3400" <= character <= "\u9fff"


@cache
def _is_traditional(character: str) -> bool:
    return _is_han(character) and not character.encode("gb2312", "ignore") and simplified(character) != character


@cache
def _simplifier() -> Any:
    from opencc import OpenCC

    return OpenCC("t2s")
