"""Plain text as people read it, which each writer escapes in its own way."""

import unicodedata
from dataclasses import dataclass

from speechboard_scoring.messages import Message
from speechboard_scoring.statistics.metrics import Metric


@dataclass(frozen=True)
class Printed:
    """This is one column of a table."""

    heading: str
    texts: list[str]
    is_number: bool = True
    bold: frozenset[int] = frozenset()  # These are the places of rows.


def metric_heading(metric: Metric) -> str:
    heading = Message("{label} (%)", label=metric.label) if metric.percent else metric.label
    return Message("{heading} {arrow}", heading=heading, arrow=metric.arrow) if metric.arrow else heading


def one_line(text: str) -> str:
    """Removes line breaks and control characters, which would end a row or a comment."""
    visible = (" " if unicodedata.category(each) == "Cc" else each for each in unicodedata.normalize("NFC", text))
    return " ".join("".join(visible).split())
