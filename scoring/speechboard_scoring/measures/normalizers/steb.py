"""STEB's normalization of translations."""

import re
import string
from functools import cache

from speechboard_scoring.measures.languages import is_chinese, primary_language
from speechboard_scoring.measures.normalizers.scripts import simplified

_TAG = re.compile(r"\[([^\[\]\n]{1,80})\]")
_FILLER = re.compile("<unk>|<pad>|=")
_CURLY_APOSTROPHE = re.compile(r"\w’\w")


def normalize(text: str, language: str, *, for_bleu: bool) -> str:
    text = _FILLER.sub(" ", _TAG.sub(" ", text))
    if for_bleu:
        text = without_punctuation(text)
    text = " ".join(text.split())
    if is_chinese(language):
        return simplified(text).replace(" ", "")
    return text.lower() if primary_language(language) == "en" else text


def without_punctuation(text: str) -> str:
    """Deletes the marks of ASCII and of Chinese, all but the straight apostrophe."""
    return text.translate(_punctuation())


def loses_apostrophe(text: str, language: str) -> bool:
    """BLEU deletes the curly apostrophe, as Chinese punctuation, but keeps the straight one."""
    return not is_chinese(language) and _CURLY_APOSTROPHE.search(text) is not None


@cache
def _punctuation() -> dict[int, None]:
    from zhon import hanzi

    return dict.fromkeys(map(ord, string.punctuation.replace("'", "") + hanzi.punctuation))
