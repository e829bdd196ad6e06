"""A transcript's text as it will be scored, with a warning for each slip that the normalizer leaves in it."""

import re
from collections.abc import Iterable, Sequence
from typing import Protocol

from speechboard_scoring.measures.normalizers.characters import (
    first_invisible,
    first_punctuation,
    first_unsplit_word,
    is_lone_letters,
)
from speechboard_scoring.measures.normalizers.leftovers import first_leftover
from speechboard_scoring.measures.normalizers.rules import RULES, Rule, leaves_as_split_chinese, normalizer
from speechboard_scoring.measures.normalizers.style import Style
from speechboard_scoring.messages import Message
from speechboard_scoring.messages.findings import Findings, Unreadable, quote

MAX_NORMALIZED_LENGTH = 2_000_000  # A day of speech has fewer characters.

_LATIN_WORDS = re.compile(r"[A-Za-z0-9]++(?:[ '][A-Za-z0-9]++)*+")


class Placed(Protocol):
    """A turn or an utterance. Its item is its session, or its own id."""

    @property
    def item(self) -> str: ...
    @property
    def file(self) -> str: ...
    @property
    def line(self) -> int | None: ...


class TextReader:
    def __init__(self, rule: Rule, findings: Findings, style: Style) -> None:
        self._rule, self._findings, self._style = rule, findings, style
        self._has_rule, self._normalize = rule != "none", normalizer(rule)

    def read(self, texts: list[str], places: Sequence[Placed]) -> list[str]:
        """Takes many texts, since one look at all of them mostly shows that none needs a look of its own."""
        joined = " ".join(filter(None, texts))
        is_plain = leaves_as_split_chinese(self._rule, joined) if self._has_rule else _is_plain(joined)
        if is_plain and self._style.first_misfit(joined) is None:
            return texts
        if not joined.isprintable() or "  " in f" {joined} ":
            texts = [text if is_lone_letters(text) else " ".join(text.split()) for text in texts]
        scored = list(map(self._normalized, texts, places)) if self._has_rule else texts
        has_leftover = first_leftover(joined) is not None
        joined = " ".join(filter(None, scored))
        if has_leftover or not _is_plain(joined):
            for text, result, place in zip(texts, scored, places, strict=True):
                if not (has_leftover and self._check_leftovers(text, result, place)) and not _is_plain(result):
                    self._check_marks(result, place.file, place.line)
        if self._style.first_misfit(joined):
            for result, place in zip(scored, places, strict=True):
                if misfit := self._style.first_misfit(result):
                    self._findings.warning(*misfit, place.file, place.line)
        return scored

    def _check_leftovers(self, text: str, scored: str, place: Placed) -> bool:
        """Returns whether it warned, which it does not where the rule undoes the harm."""
        leftover = first_leftover(text)
        if leftover is None or self._normalized(leftover.cleaned, place) == scored:
            return False
        self._findings.warning(leftover.kind, leftover.message, place.file, place.line)
        return True

    def _normalized(self, text: str, place: Placed) -> str:
        if len(text) > MAX_NORMALIZED_LENGTH:
            message = Message(
                "The text is over {limit:,} characters long. Look for output that repeats itself.",
                limit=MAX_NORMALIZED_LENGTH,
            )
            raise Unreadable(message, place.file, place.line, code="long-text")
        try:
            return self._normalize(text, place.item)
        except ValueError as error:
            message = Message(
                "The rule {rule} cannot normalize {text}, because {error}. Correct the text.",
                rule=self._rule,
                text=quote(text),
                error=error,
            )
            self._findings.error("not-normalized", message, place.file, place.line)
            return ""

    def _check_marks(self, text: str, file: str, line: int | None) -> None:
        if not self._style.is_unsplit and (word := first_unsplit_word(text)):
            message = Message(
                "{word} is scored as one word, but Chinese is scored by character. Put a space between the characters.",
                word=quote(word),
            )
            self._findings.warning("unsplit", message, file, line)
        if not self._style.is_punctuated and (mark := first_punctuation(text, RULES[self._rule].kept_marks)):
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


def report_no_words(texts: Iterable[str], findings: Findings) -> None:
    if not (any(texts) or findings.has_errors):
        message = Message(
            "Every text is empty, so all words are deletions. Check that the system's output was written to the file."
        )
        findings.warning("no-words", message)


def _is_plain(text: str) -> bool:
    """Such a text has nothing to tidy, and no mark to warn of."""
    return is_lone_letters(text) or _LATIN_WORDS.fullmatch(text) is not None
