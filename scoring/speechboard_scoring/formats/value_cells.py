"""What a cell of labels or numbers may hold. Each kind turns a column into numbers, with NaN for a faulty cell."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from typing import Annotated

import numpy as np
from pydantic import FailFast, TypeAdapter

from speechboard_scoring.files.record import parse_number
from speechboard_scoring.messages import Message, joined, sentences
from speechboard_scoring.messages.findings import quote
from speechboard_scoring.statistics.metrics import Floats

MAX_LABEL_LENGTH = 200
CLASSES_NAMED = 12

# It gives the numbers that `float` gives, in a third of the time.
_FLOATS = TypeAdapter[list[float]](Annotated[list[float], FailFast()])


class Cells(ABC):
    code = "bad-label"

    @abstractmethod
    def parse(self, texts: Sequence[str], decimal_comma: bool) -> Floats: ...

    @abstractmethod
    def fault(self, text: str) -> str: ...

    def fit(self, texts: Sequence[str], decimal_comma: bool = True) -> bool:
        """Returns whether a column that begins like this is of this kind, though a few of its cells may be faulty."""
        filled = list(filter(None, texts))
        return 2 * np.isfinite(self.parse(filled, decimal_comma)).sum() > len(filled)


class Numbers(Cells):
    code = "bad-number"

    def __init__(self, largest: float = np.inf) -> None:
        self._largest = largest

    def parse(self, texts: Sequence[str], decimal_comma: bool) -> Floats:
        values = None
        if "_" not in "".join(texts):  # Python would read 1_0 as ten.
            with suppress(ValueError):
                values = np.fromiter(_FLOATS.validate_python(texts), float, len(texts))
        if values is None:
            values = np.array([_number(text, decimal_comma) for text in texts], float)
        return np.where(np.abs(values) < self._largest, values, np.nan)

    def fault(self, text: str) -> str:
        if np.isfinite(_number(text, decimal_comma=False)):
            return Message("The number {value} is too large to be meant. Correct it.", value=quote(text))
        return Message("{value} is not a finite number, as in -1.25. Correct it.", value=quote(text))


def _number(text: str, decimal_comma: bool) -> float:
    try:
        return parse_number(text, decimal_comma)
    except ValueError:
        return np.nan


class Words(Cells):
    """Each of a few words, in any case, stands for a number."""

    def __init__(self, numbers: Mapping[str, int], advice: str) -> None:
        self._numbers, self._advice = numbers, advice

    def parse(self, texts: Sequence[str], decimal_comma: bool) -> Floats:
        return _coded(texts, lambda text: self._numbers.get(text.lower(), np.nan))

    def fault(self, text: str) -> str:
        return sentences(Message("The label {value} is not known.", value=quote(text)), self._advice)


class Classes(Cells):
    """A label stands for its place among the classes."""

    def __init__(self, classes: Sequence[str] = ()) -> None:
        self.places = {name: place for place, name in enumerate(classes)}
        self._has_searched = False

    def parse(self, texts: Sequence[str], decimal_comma: bool) -> Floats:
        return _coded(texts, lambda text: self.places.get(text, np.nan))

    def fault(self, text: str) -> str:
        # Findings show only the first such label in full, so only that one is worth a search.
        nearest, self._has_searched = "" if self._has_searched else self._nearest(text), True
        names = list(self.places)
        return Message(
            "The label {value} is not one of the classes; did you mean {nearest}? They are {classes}.",
            value=quote(text),
            nearest=quote(nearest),
            classes=joined([*map(quote, names[:CLASSES_NAMED]), "…" if len(names) > CLASSES_NAMED else ""]),
        )

    def _nearest(self, text: str) -> str:
        """The usual slips are the letter case, a class written out or cut short, and the decimals of a float."""
        from rapidfuzz.distance import JaroWinkler  # Only a faulty file needs it.

        given, number = text[:MAX_LABEL_LENGTH].casefold(), _number(text, decimal_comma=True)

        def likeness(name: str) -> tuple[bool, bool, float]:
            is_start = given.startswith(name.casefold()) or name.casefold().startswith(given)
            return _number(name, False) == number, is_start, JaroWinkler.similarity(given, name.casefold())

        return max(self.places, key=likeness)


class NewClasses(Classes):
    """A reference names the classes by using them."""

    def parse(self, texts: Sequence[str], decimal_comma: bool) -> Floats:
        return _coded(texts, self._place)

    def _place(self, text: str) -> float:
        is_label = 0 < len(text) <= MAX_LABEL_LENGTH and "\n" not in text
        return self.places.setdefault(text, len(self.places)) if is_label else np.nan

    def fault(self, text: str) -> str:
        return Message(
            "The label {value} is not one line of up to {limit} characters. Shorten it, or name another column.",
            value=quote(text),
            limit=MAX_LABEL_LENGTH,
        )

    def fit(self, texts: Sequence[str], decimal_comma: bool = True) -> bool:
        return any(texts)


def _coded(texts: Sequence[str], number_of: Callable[[str], float]) -> Floats:
    return np.fromiter(map(cache(number_of), texts), float, len(texts))
