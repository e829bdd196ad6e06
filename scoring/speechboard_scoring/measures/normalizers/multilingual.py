"""A light rule for many languages at once, modelled on that of the MLC-SLM challenge."""

import unicodedata

import regex

_PUNCTUATION = regex.compile(r"[^\P{P}'-]")
# These include the marks of length and of voicing that only kana use.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\u30fc\uff70\u3099-\u309c\uff9e\uff9f"
_WORD = regex.compile(rf"[{_UNSPACED}]|[^ {_UNSPACED}]+")


def normalize(text: str) -> str:
    """
    >>> normalize("Don't e-mail, Zoë: コーヒー。")
    "don't e-mail zoë コ ー ヒ ー"
    """
    return " ".join(_WORD.findall(_PUNCTUATION.sub("", unicodedata.normalize("NFC", text).lower())))
