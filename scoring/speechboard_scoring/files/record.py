"""A row of a table or an object of a JSON file."""

import json
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from speechboard_scoring.messages import Message

# The columns that a file must have: for each, the headers that serve, the preferred one first.
Columns = Mapping[str, Sequence[str]]

_LONGEST_KEY = 200
_WORD_BREAK = re.compile(r"[\s_-]+|(?<=[a-z])(?=[A-Z])")


@dataclass(slots=True)  # not frozen, which would triple the cost of making one
class Record:
    """Cells and JSON numbers are text as written. JSON also gives lists, objects, booleans and None."""

    file: str
    line: int  # In a JSON list it is an `ItemNumber`, which findings do not call a line.
    fields: dict[str, Any]
    decimal_comma: bool = False
    may_be_header: bool = False  # the first row of a table in which no header was recognized

    def get(self, *names: str) -> Any:
        """The value of the first of these fields that is present, or None."""
        for name in names:
            if name in self.fields:
                return self.fields[name]
        return None

    def text(self, *names: str) -> str:
        """As `get`, but always trimmed text, and empty for None."""
        value = self.fields.get(names[0])
        if type(value) is str and value.isascii():  # nearly every cell
            return value.strip()
        return as_text(self.get(*names))

    def number(self, *names: str) -> float | None:
        """None if absent, empty or R's `NA`. `nan` and `inf` pass; what is no number raises ValueError."""
        text = self.text(*names).replace("−", "-")
        if not text or text == "NA":
            return None
        if self.decimal_comma:
            text = text.replace(",", ".")
        try:
            return float(text.replace("_", "?"))  # Python alone reads 1_0 as ten
        except ValueError:
            raise ValueError(Message("{column} is not a number", column=names[0])) from None


def as_text(value: object) -> str:
    if value is None:
        return ""
    text = value.strip() if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    # JSON can spell half of a surrogate pair, which nothing downstream could store.
    return text if text.isascii() else text.encode(errors="replace").decode()


def field_name(header: str) -> str:
    """`Question ID`, `questionId` and `question-id` are all `question_id`."""
    return _snake_case(header) if len(header) <= _LONGEST_KEY else header


@lru_cache(maxsize=1024)
def _snake_case(header: str) -> str:
    return "_".join(filter(None, _WORD_BREAK.split(unicodedata.normalize("NFKC", header)))).lower()
