"""A row of a table or an object of a JSON file."""

import json
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from speechboard_scoring.messages import Message

# This maps each column that a file must have to the headers that serve for it, the preferred one first.
Columns = Mapping[str, Sequence[str]]

_MAX_KEY_LENGTH = 200
_WORD_BREAK = re.compile(r"[\s_-]+|(?<=[a-z])(?=[A-Z])")


@dataclass(slots=True)  # Freezing it would triple the cost of making one.
class Record:
    """Cells and JSON numbers are text as written. JSON also gives lists, objects, booleans and None."""

    file: str
    line: int  # In a JSON list it is an `ItemNumber`, which findings do not call a line.
    fields: dict[str, Any]
    decimal_comma: bool = False
    may_be_header: bool = False  # It is the first row of a table in which no header was recognized.

    def get(self, *names: str) -> Any:
        """Returns the value of the first of these fields that is present, or None."""
        for name in names:
            if name in self.fields:
                return self.fields[name]
        return None

    def text(self, *names: str) -> str:
        """Returns what `get` does as trimmed text, which is empty for None."""
        return as_text(self.get(*names))

    def number(self, *names: str) -> float | None:
        """Returns None if absent, empty or R's `NA`. `nan` and `inf` pass, and other text raises ValueError."""
        text = self.text(*names)
        if not text or text == "NA":
            return None
        try:
            return parse_number(text, self.decimal_comma)
        except ValueError:
            raise ValueError(Message("{column} is not a number", column=names[0])) from None


def parse_number(text: str, decimal_comma: bool) -> float:
    """Raises ValueError, as `float` does."""
    text = text.replace("−", "-").replace("_", "?")  # Python would read 1_0 as ten.
    return float(text.replace(",", ".") if decimal_comma else text)


def as_text(value: object) -> str:
    if value is None:
        return ""
    text = value.strip() if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    # JSON can spell half of a surrogate pair, which nothing downstream could store.
    return text if text.isascii() else text.encode(errors="replace").decode()


def field_name(header: str) -> str:
    """`Question ID`, `questionId` and `question-id` are all `question_id`."""
    return _snake_case(header) if len(header) <= _MAX_KEY_LENGTH else header


@lru_cache(maxsize=1024)
def _snake_case(header: str) -> str:
    return "_".join(filter(None, _WORD_BREAK.split(unicodedata.normalize("NFKC", header)))).lower()
