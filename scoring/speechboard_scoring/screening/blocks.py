"""Decoded text as words, cells and numbers, without whatever a copy may write in another way."""

import html
import json
import re
import unicodedata
from functools import cached_property

_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003ffff"
_WORD = re.compile(rf"\d+\.\d+|[^\W_{_UNSPACED}]+|(?=\w)[{_UNSPACED}]")
_APOSTROPHE = re.compile("['’]")
_CODE_POINTS = re.compile(r"(?<!\\)(?:\\+u[0-9a-fA-F]{4})+")
_ESCAPED_SPACE = re.compile(r"(?<!\\)\\[nrt]")
_BACKSLASHES = re.compile(r"\\+")

_DELIMITERS = r"""\n\t,;|:="/\\<>()\[\]{}"""
_CELL = re.compile(rf"[^{_DELIMITERS}]+")
# These are the suffix of a file that is named after an item, the zeros of 1.0, and punctuation.
_TRIMMINGS = re.compile(rf"\.(?:wav|flac|mp3|ogg|opus|m4a|sph|txt|json|lab|0+)\b|[.-](?!\w)|[^\w\s.{_DELIMITERS}-]")
_TIME = re.compile(r"(?<![\w.])(?:(\d{1,2}):(?=\d\d:))?(?:(\d{1,2}):(?=\d\d))?(\d{1,9}(?:\.\d+)?)(?!\d)")
_DECIMAL_COMMA = re.compile(r"(?<![^\s;:\"])(\d+),(\d+)(?![^\s;\"])")


class Block:
    """Each view is made once, however many references are searched for."""

    def __init__(self, text: str) -> None:
        self._text = unicodedata.normalize("NFKC", _unescaped(text)).casefold()

    @cached_property
    def words(self) -> list[str]:
        """In a script that has no spaces, each character is a word."""
        return _WORD.findall(_APOSTROPHE.sub("", self._text))

    @cached_property
    def cells(self) -> list[list[str]]:
        """A cell has the words of whatever stands between two marks of a table, a path, JSON or XML."""
        return list(filter(None, map(str.split, _CELL.findall(_TRIMMINGS.sub("", self._text)))))

    @cached_property
    def joined_cells(self) -> list[str]:
        return list(map("".join, self.cells))

    @cached_property
    def cell_words(self) -> set[str]:
        return set().union(*self.cells)

    @cached_property
    def numbers(self) -> list[float]:
        """A time such as 01:02.5 is one number, of seconds."""
        times = _TIME.findall(_DECIMAL_COMMA.sub(r"\1.\2", self._text))
        return [3600 * int(hours or 0) + 60 * int(minutes or 0) + float(seconds) for hours, minutes, seconds in times]


def _unescaped(text: str) -> str:
    """This needs no parser, so it also reaches JSON that is cut short, or that stands in a table's cell."""
    if "\\" in text:
        text = _CODE_POINTS.sub(lambda run: json.loads('"' + _BACKSLASHES.sub(r"\\", run[0]) + '"'), text)
        if '"' in text:
            text = _ESCAPED_SPACE.sub(" ", text)
    try:
        return html.unescape(text)
    except ValueError:  # An entity has thousands of digits.
        return text
