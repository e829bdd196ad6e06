"""A transcript's text as it will be scored, with a warning for each slip that the normalizer leaves in it."""

import re
from collections.abc import Sequence

from speechboard_scoring.measures.normalizers.characters import (
    first_invisible,
    first_punctuation,
    first_unsplit_word,
    is_lone_letters,
)
from speechboard_scoring.measures.normalizers.rules import KEPT_MARKS, Rule, is_split_chinese, normalizer
from speechboard_scoring.measures.normalizers.style import Style
from speechboard_scoring.messages import Message
from speechboard_scoring.messages.findings import Findings, Unreadable, quote

MAX_NORMALIZED_LENGTH = 2_000_000  # A day of speech has fewer characters.

_LATIN_WORDS = re.compile(r"[A-Za-z0-9]++(?:[ '][A-Za-z0-9]++)*+")


class Wording:
    def __init__(self, rule: Rule, findings: Findings, style: Style) -> None:
        self._rule, self._findings, self._style = rule, findings, style
        self._has_rule = rule != "none"

    def leaves_alone(self, texts: Sequence[str]) -> bool:
        """Tells whether `read` would neither change nor warn of any of the texts. One look at all is much quicker."""
        joined = " ".join(texts)
        if self._has_rule:
            is_plain = is_split_chinese(joined)
        else:
            is_plain = is_lone_letters(joined) or _LATIN_WORDS.fullmatch(joined) is not None
        return is_plain and self._style.first_misfit(joined) is None

    def read(self, text: str, file: str, line: int | None) -> str:
        is_plain = is_lone_letters(text)  # The usual line of Chinese has nothing to tidy or to warn of.
        if not is_plain:
            text = " ".join(text.split())
        if self._has_rule:
            text = self._normalized(text, file, line)
        if not is_plain and not is_lone_letters(text):
            self._check_marks(text, file, line)
        if misfit := self._style.first_misfit(text):
            self._findings.warning(*misfit, file, line)
        return text

    def _normalized(self, text: str, file: str, line: int | None) -> str:
        if len(text) > MAX_NORMALIZED_LENGTH:
            message = Message(
                "The text is over {limit:,} characters long. Look for output that repeats itself.",
                limit=MAX_NORMALIZED_LENGTH,
            )
            raise Unreadable(message, file, line, code="long-text")
        try:
            return normalizer(self._rule)(text)
        except ValueError as error:
            message = Message(
                "The rule {rule} cannot normalize {text}, because {error}. Correct the text.",
                rule=self._rule,
                text=quote(text),
                error=error,
            )
            self._findings.error("not-normalized", message, file, line)
            return ""

    def _check_marks(self, text: str, file: str, line: int | None) -> None:
        if not self._style.is_unsplit and (word := first_unsplit_word(text)):
            message = Message(
                "{word} is scored as one word, but Chinese is scored by character. Put a space between the characters.",
                word=quote(word),
            )
            self._findings.warning("unsplit", message, file, line)
        if not self._style.is_punctuated and (mark := first_punctuation(text, KEPT_MARKS.get(self._rule, ""))):
            message = Message(
                "The punctuation {mark} is scored as a word or as part of one, and costs errors. Remove it.",
                mark=quote(mark),
            )
            self._findings.warning("punctuation", message, file, line)
        if character := first_invisible(text):
            message = Message(
                "The invisible character U+{code:04X} is scored as text, and costs errors. Remove it.",
                code=ord(character),
            )
            self._findings.warning("invisible", message, file, line)
