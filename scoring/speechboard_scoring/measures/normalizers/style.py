"""How a reference is written. Teams may know that much, so a submission can be held against it."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from speechboard_scoring.measures.normalizers.characters import first_punctuation, first_unsplit_word
from speechboard_scoring.measures.normalizers.scripts import first_traditional, is_simplified, simplified
from speechboard_scoring.messages import Message
from speechboard_scoring.messages.findings import quote

_SAMPLE = 1000  # About this many texts are looked at.
_STRAY_SHARE = 0.05  # A slip in a few of the texts does not make a style.


@dataclass(frozen=True)
class Style:
    is_simplified: bool = False  # It is in Simplified Chinese.
    is_composed: bool = False  # Each accented letter is one code point.
    is_unsplit: bool = False  # It is Chinese with no spaces between its characters.
    is_punctuated: bool = False
    case: Literal["lower", "upper", "mixed"] | None = None

    def first_misfit(self, text: str) -> tuple[str, str] | None:
        """Returns the kind and the message of a warning, for a text in another script, Unicode form or letter case."""
        if self.is_simplified and (character := first_traditional(text)):
            return "traditional", (
                Message(
                    "{character} is a Traditional character, but the reference is in Simplified Chinese, so it is an "
                    "error. Write {fix}; OpenCC's t2s converts a whole file.",
                    character=quote(character),
                    fix=quote(simplified(character)),
                )
            )
        if self.is_composed and not unicodedata.is_normalized("NFC", text):
            word = next((word for word in text.split() if not unicodedata.is_normalized("NFC", word)), text)
            return "decomposed", (
                Message(
                    "{word} is stored in other code points than the reference would use, such as a letter and a "
                    "separate accent, so it does not match. Convert the file to Unicode's form NFC.",
                    word=quote(word),
                )
            )
        if self.case in ("lower", "upper"):
            convert = str.lower if self.case == "lower" else str.upper
            # A tag such as <unk> keeps its own case in any reference.
            words = (word for word in text.split() if convert(word) != word and word[0] not in "<[")
            if convert(text) != text and (word := next(words, "")):
                fix = quote(convert(word))
                if self.case == "lower":
                    message = Message(
                        "The reference is in lower case, and letter case counts, so {word} is an error. Write {fix}.",
                        word=quote(word),
                        fix=fix,
                    )
                else:
                    message = Message(
                        "The reference is in upper case, and letter case counts, so {word} is an error. Write {fix}.",
                        word=quote(word),
                        fix=fix,
                    )
                return "letter-case", message
        return None


def is_composed(texts: Sequence[str]) -> bool:
    return unicodedata.is_normalized("NFC", " ".join(texts[:: len(texts) // _SAMPLE + 1]))


def style_of(texts: Sequence[str]) -> Style:
    sample = [text for text in texts[:: len(texts) // _SAMPLE + 1] if text]

    def is_common(count: int) -> bool:
        return count > _STRAY_SHARE * len(sample)

    has_upper, has_lower = (sum(text != convert(text) for text in sample) for convert in (str.lower, str.upper))
    case: Literal["lower", "upper", "mixed"] | None = None
    if is_common(has_upper) and is_common(has_lower):
        case = "mixed"
    elif is_common(has_upper + has_lower) and not (has_upper and has_lower):
        case = "upper" if has_upper else "lower"
    return Style(
        is_simplified=is_simplified(sample),
        is_composed=is_composed(sample),
        is_unsplit=is_common(sum(not text.isascii() and first_unsplit_word(text) is not None for text in sample)),
        is_punctuated=is_common(sum(first_punctuation(text) is not None for text in sample)),
        case=case,
    )
