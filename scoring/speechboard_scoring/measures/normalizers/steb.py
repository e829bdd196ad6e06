"""STEB's normalization of translations."""

import re
import string
from functools import cache
from typing import Any

from speechboard_scoring.languages import is_chinese, primary_language

_TAG = re.compile(r"\[([^\[\]\n]{1,80})\]")
_FILLER = re.compile("<unk>|<pad>|=")
_CURLY_APOSTROPHE = re.compile(r"\w’\w")


def normalize(text: str, language: str, *, for_bleu: bool) -> str:
    text = _FILLER.sub(" ", _TAG.sub(" ", text))
    if for_bleu:
        text = text.translate(_punctuation())
    text = " ".join(text.split())
    if is_chinese(language):
        return _simplifier().convert(text.replace("\0", "")).replace(" ", "")  # OpenCC stops at a NUL
    return text.lower() if primary_language(language) == "en" else text


def loses_apostrophe(text: str, language: str) -> bool:
    """BLEU deletes the curly apostrophe, as Chinese punctuation, but keeps the straight one."""
    return not is_chinese(language) and _CURLY_APOSTROPHE.search(text) is not None


@cache
def _punctuation() -> dict[int, None]:
    from zhon import hanzi

    return dict.fromkeys(map(ord, string.punctuation.replace("'", "") + hanzi.punctuation))


@cache
def _simplifier() -> Any:
    from opencc import OpenCC

    return OpenCC("t2s")
