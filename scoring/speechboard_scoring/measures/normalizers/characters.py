"""The text of a turn: what the official rule asks of it, and the optional normalization."""

import re
import unicodedata

_HAN = "\u3005\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
_KANA_AND_HANGUL = "\u3041-\u30ff\u31f0-\u31ff\uac00-\ud7a3"
_LETTER = rf"[^\W{_HAN}]"

_MARK = re.compile(r"[^\w ]|_")
_SENTENCE_MARK = re.compile("[ ,?!。、]")
_INVISIBLE = re.compile("[\x00-\x1f\x7f-\x9f\xad\u200b\u200e\u200f\u2060\ufeff]")

# Patterns over all of Han are slow to compile and most files need none, so `re` compiles them on first use.
_CJK_CHARACTER = f"([{_HAN}{_KANA_AND_HANGUL}])"
_CHINESE_SENTENCES = "[\u4e00-\u9fff ,?!。、]*+"
_UNSPLIT = rf"[{_HAN}](?:\w|(?<=\w.))"
# These marks are part of a word, as in don't, e-mail, 3.5 and 1,000.
_INNER_MARK = rf"(?<={_LETTER}|[\u0300-\u036f])['’\-‐._&](?={_LETTER})|(?<=\d)[,:](?=\d)"


def split_characters(text: str) -> str:
    """Applies NFKC and lower case, drops punctuation, and makes a word of each CJK character."""
    text = unicodedata.normalize("NFKC", text).lower()
    if re.fullmatch(_CHINESE_SENTENCES, text):  # The usual text needs none of the slow patterns.
        return " ".join(_SENTENCE_MARK.sub("", text))
    text = _MARK.sub(lambda mark: " " if _is_punctuation(mark[0]) else mark[0], re.sub(_INNER_MARK, "", text))
    return " ".join(" ".join(re.split(_CJK_CHARACTER, text)).split())


def is_lone_letters(text: str) -> bool:
    """Tells whether single letters and single spaces alternate. This is much quicker than splitting."""
    return 2 * text.count(" ") + 1 == len(text) and text[::2].isalnum()


def first_invisible(text: str) -> str | None:
    found = _INVISIBLE.search(text)
    return found[0] if found else None


def first_unsplit_word(text: str) -> str | None:
    """Returns the first word in which a Chinese character touches another letter."""
    found = re.search(_UNSPLIT, text)
    if found is None:
        return None
    return text[text.rfind(" ", 0, found.start()) + 1 :].partition(" ")[0]


def first_punctuation(text: str, allowed: str = "") -> str | None:
    """Returns the first punctuation mark that is not part of a word."""
    for mark in _MARK.finditer(text):
        if (
            _is_punctuation(mark[0])
            and mark[0] not in allowed
            and not re.compile(_INNER_MARK).match(text, mark.start())
        ):
            return mark[0]
    return None


def _is_punctuation(character: str) -> bool:
    return unicodedata.category(character).startswith("P")
