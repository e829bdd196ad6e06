"""The kinds of answer that a task can ask to have searched for."""

from collections.abc import Mapping
from typing import NamedTuple


class TextAnswer(NamedTuple):
    """A sentence is found anywhere. A text that could occur by chance is found only with its id, as a label is."""

    item: str
    text: str
    field: str = ""  # This tells apart the several texts of one item.


class LabelAnswer(NamedTuple):
    """A label is one of a few classes. `codes` names each way to write them, and gives each spelling's class."""

    ids: tuple[str, ...]
    label: int
    codes: Mapping[str, Mapping[str, int]]


class TurnAnswer(NamedTuple):
    """Times are in seconds. `text` holds the turn's words, or its speaker where no words are scored."""

    session: str
    begin: float
    end: float
    text: str


class ClipAnswer(NamedTuple):
    """A recording is found under any name, but only if its file is the very same."""

    item: str
    sha256: str


ReferenceAnswer = TextAnswer | LabelAnswer | TurnAnswer | ClipAnswer
