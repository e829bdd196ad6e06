"""Breaks text into lines by its printed width in em. By default that is an estimate for LaTeX, on the wide side."""

import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache

from speechboard_scoring.printing.layout import one_line

# These are the widths of Computer Modern at 8 pt, which is wider than Times.
_WIDTHS = {
    **dict.fromkeys("il.,:;'![]|", 0.3),
    **dict.fromkeys(" -fj", 0.36),
    **dict.fromkeys("rstI()", 0.42),
    **dict.fromkeys("cez", 0.48),
    **dict.fromkeys("0123456789ag/–↑↓", 0.54),
    **dict.fromkeys("bdhknopquvxyJS", 0.6),
    **dict.fromkeys("ABCDEFGHKLNOPQRTUVXYZw_+−", 0.84),
    **dict.fromkeys("m%", 0.9),
    **dict.fromkeys("ďľť", 0.75),
    **dict.fromkeys("©®‰…", 1.45),
}
_OTHER = 1.1  # This covers W and Chinese characters.
# A line may end after a space, a hyphen or the like, and after any Chinese or Japanese character.
_PIECE = re.compile(r".+?(?:(?<=[ |/_\u3000-\u9fff])|(?<=[^ ]-)|$)(?![ ↑↓、。，）])")


@lru_cache(maxsize=20_000)
def width(text: str) -> float:
    return sum(map(_character_width, text))


def pieces(text: str, max_width: float, measure: Callable[[str], float] = width) -> list[str]:
    """Returns the parts that stay on one line. Only one that is wider than `max_width` is cut inside a word."""
    found = []
    for piece in _PIECE.findall(one_line(text)):
        part, used = "", 0.0
        for character in piece:
            used += measure(character)
            if part and used > max_width and character != " ":
                found.append(part)
                part, used = "", measure(character)
            part += character
        found.append(part)
    return found


def wrap(text: str, max_width: float, longest_word: float = 0, measure: Callable[[str], float] = width) -> list[str]:
    """A word up to `longest_word` wide stays whole, even if its line is then wider than `max_width`.

    >>> wrap("Speech and Language Lab", 9)
    ['Speech and', 'Language Lab']
    """
    if text.isascii() and text.isprintable() and " " not in text and measure(text) <= max_width:
        return [text]  # Most cells are figures.
    lines = [""]
    for piece in pieces(text, max(max_width, longest_word), measure):
        if lines[-1] and measure(lines[-1] + piece.rstrip()) > max_width:
            lines.append("")
        lines[-1] += piece
    return [line.rstrip() for line in lines]


@lru_cache(maxsize=20_000)
def _character_width(character: str) -> float:
    letter = unicodedata.normalize("NFD", character)[0]
    if character not in _WIDTHS and letter in _WIDTHS:
        return max(_WIDTHS[letter], 0.6)  # An accent may be wider than its letter.
    return _WIDTHS.get(character, _OTHER)
