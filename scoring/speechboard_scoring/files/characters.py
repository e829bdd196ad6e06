"""What a text costs to score. Unicode's normal forms can make that far more than its length."""

import re
import unicodedata
from collections.abc import Sequence

from speechboard_scoring.files.budget import Budget, Unit
from speechboard_scoring.messages import Message
from speechboard_scoring.messages.findings import Unreadable

MAX_MARKS = 1000  # Normalizing sorts a run of marks, in a time that grows with the square of its length.

_STEP = 200  # Only one character in this many is tested, which no long run can escape.
# NFKC writes each of these as up to eighteen characters, and any other as four at most.
_LIGATURES = re.compile("[\u3200-\u33ff\ufdf0-\ufdff]{1,1000}")


def spend_characters(texts: Sequence[str], budget: Budget, file: str) -> None:
    """Call this before the texts are normalized."""
    budget.spend(Unit.CHARACTERS, sum(map(len, texts)), file)
    text = " ".join([text for text in texts if not text.isascii()])
    if not text or not budget.has_limit(Unit.CHARACTERS):
        return
    for start in range(0, len(text), _STEP):
        if _is_mark(text[start]) and _starts_long_run(text, start):
            message = Message(
                "The text has over {limit:,} combining marks in a row. Look for output that repeats itself.",
                limit=MAX_MARKS,
            )
            raise Unreadable(message, file, code="long-text")
    for ligatures in _LIGATURES.finditer(text):
        growth = len(unicodedata.normalize("NFKC", ligatures[0])) - len(ligatures[0])
        budget.spend(Unit.CHARACTERS, growth, file)


def _starts_long_run(text: str, start: int) -> bool:
    run = text[start : start + MAX_MARKS + 1]
    return len(run) > MAX_MARKS and all(map(_is_mark, run))


def _is_mark(character: str) -> bool:
    return unicodedata.combining(unicodedata.normalize("NFKD", character)[0]) > 0
