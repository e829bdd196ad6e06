"""The three kinds of answer that a task can ask to have searched for."""

from collections.abc import Mapping
from typing import NamedTuple


class TextAnswer(NamedTuple):
    """A sentence is found anywhere. A text that could occur by chance is found only with its id, as a label is."""

    item: str
    text: str
    field: str = ""  # tells apart the several texts of one item


class LabelAnswer(NamedTuple):
    """One of a few classes. `codes` names each way to write the classes, and gives the class of each spelling."""

    ids: tuple[str, ...]
    label: int
    codes: Mapping[str, Mapping[str, int]]


class TurnAnswer(NamedTuple):
    session: str
    begin: float  # in seconds
    end: float
    text: str  # its words, or its speaker where no words are scored


ReferenceAnswer = TextAnswer | LabelAnswer | TurnAnswer
